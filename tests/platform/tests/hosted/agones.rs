//! A server in a fleet. A stand-in answers for the sidecar and for Kubernetes, as Agones's
//! source does.

use crate::http::{Request, StandIn, response};
use crate::stage::*;
use serde_json::{Value, json};
use std::io::Read;
use std::net::{TcpListener, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

const ALLOCATE: &str = "POST /apis/allocation.agones.dev/v1/namespaces/games/gameserverallocations";

struct Cluster {
    state: &'static str,
    annotations: Value,
    port: u16,
    /// The sidecar's calls, with those that it was not yet up for.
    calls: Vec<String>,
}

impl Cluster {
    fn answer(&mut self, request: &Request) -> Vec<u8> {
        let ports = json!([{ "name": "game", "port": self.port }]);
        if request.route == ALLOCATE {
            if self.state != "Ready" {
                return response(201, &json!({ "status": { "state": "UnAllocated" } }));
            }
            let allocation: Value = serde_json::from_slice(&request.body).unwrap();
            self.annotations = allocation["spec"]["metadata"]["annotations"].clone();
            self.state = "Allocated";
            let status = json!({ "state": "Allocated", "gameServerName": "one", "address": "127.0.0.1", "ports": ports });
            return response(201, &json!({ "status": status }));
        }
        let is_first = self.count(&request.route) == 0;
        self.calls.push(request.route.clone());
        let is_json = request.body == b"{}" && request.head.contains("application/json");
        match &*request.route {
            // The first call is lost, and then the answer to the second.
            "POST /ready" if is_first => return Vec::new(),
            "POST /ready" if is_json => {
                self.state = "Ready";
                return Vec::new();
            }
            "POST /shutdown" if is_json => self.state = "Shutdown",
            "POST /health" if is_json => {}
            "GET /gameserver" => {
                let metadata = json!({ "name": "one", "generation": "1", "creation_timestamp": "1700000000", "annotations": self.annotations });
                let status = json!({ "state": self.state, "ports": ports, "players": null });
                return response(200, &json!({ "object_meta": metadata, "status": status }));
            }
            _ => return response(404, &json!({})),
        }
        response(200, &json!({}))
    }

    fn count(&self, route: &str) -> usize {
        self.calls.iter().filter(|call| *call == route).count()
    }
}

/// Skirmish's server beside its sidecar.
struct Pod {
    process: Child,
    cluster: Arc<Mutex<Cluster>>,
    stand_in: StandIn,
    _home: tempfile::TempDir,
}

impl Pod {
    fn start() -> Self {
        let address = UdpSocket::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let cluster = Arc::new(Mutex::new(Cluster {
            state: "Scheduled",
            annotations: json!({}),
            port: address.port(),
            calls: Vec::new(),
        }));
        let shared = cluster.clone();
        let stand_in = StandIn::start(move |request| shared.lock().unwrap().answer(&request));
        let home = tempfile::tempdir().unwrap();
        // As in a container whose root is read-only, there can be no cache.
        std::fs::write(home.path().join("assets"), "").unwrap();
        let process = Command::new(PROGRAM)
            .arg("instance")
            .env("AGONES_SDK_HTTP_PORT", stand_in.address.port().to_string())
            .env("MECS_SERVER_BIND", address.to_string())
            .env("SKIRMISH_HOME", home.path())
            .stderr(Stdio::piped())
            .spawn();
        let pod = Self {
            process: process.unwrap(),
            cluster,
            stand_in,
            _home: home,
        };
        until(|| (pod.cluster.lock().unwrap().state == "Ready").then_some(()));
        pod
    }

    fn count(&self, route: &str) -> usize {
        self.cluster.lock().unwrap().count(route)
    }

    /// Whether it exited with success, and what it logged. It must have asked for its deletion.
    fn end(mut self) -> (bool, String) {
        let (status, mut log) = (until(|| self.process.try_wait().unwrap()), String::new());
        let mut stderr = self.process.stderr.take().unwrap();
        stderr.read_to_string(&mut log).unwrap();
        assert_eq!(self.cluster.lock().unwrap().state, "Shutdown", "{log}");
        assert_eq!(self.count("POST /ready"), 2);
        (status.success(), log)
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn a_fleets_server_is_allocated_stays_healthy_through_a_match_and_shuts_down() {
    let pod = Pod::start();
    let stage = Stage::with("fleet = 'skirmish'\nplayers_max = 2", |settings, folder| {
        std::fs::write(folder.join("token"), "a token for the stand-in").unwrap();
        std::fs::write(folder.join("namespace"), "games").unwrap();
        let (url, account) = (pod.stand_in.url(), folder.into());
        let spare = TcpListener::bind("127.0.0.1:0").unwrap();
        settings.listen = spare.local_addr().unwrap();
        settings.url = Some(format!("http://{}", settings.listen));
        (settings.kubernetes, settings.kubernetes_account) = (Some(url), account);
    });
    let (_, mut ada) = stage.seat("Ada");
    // Whoever reads the annotation cannot act as the server.
    let token = pod.cluster.lock().unwrap().annotations["mecs-server-token"].clone();
    let reader = stage.platform.game_server(token.as_str().unwrap());
    assert_eq!(
        reader.register(1).unwrap_err().code().unwrap().status(),
        401
    );
    let pings = pod.count("POST /health");
    play_until([&mut ada], |_| pod.count("POST /health") > pings);
    stage.operator.drain_game(GAME).unwrap();
    stage.operator.end_match(&match_of(&ada)).unwrap();
    until(|| ada.update(Default::default()).err());
    let (is_success, log) = pod.end();
    assert!(is_success && log.ends_with("stopped\n"), "{log}");
}

#[test]
fn a_server_that_is_terminated_while_it_waits_shuts_down() {
    let pod = Pod::start();
    signal("TERM", &pod.process.id().to_string());
    assert_eq!(pod.end(), (true, String::new()));
}

#[test]
fn a_server_that_something_else_allocates_says_so() {
    let pod = Pod::start();
    pod.cluster.lock().unwrap().state = "Allocated";
    let (is_success, log) = pod.end();
    assert!(!is_success && log.contains("not by the platform"), "{log}");
}
