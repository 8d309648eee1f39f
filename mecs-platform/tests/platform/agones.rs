//! The Agones driver, against a stand-in for the Kubernetes API. `kubernetes.rs` has a real one.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use mecs_platform::{Config, Server};
use mecs_platform_client::protocol::{
    TOKEN_ANNOTATION, TOKEN_VARIABLE, URL_ANNOTATION, URL_VARIABLE,
};
use serde_json::{Value, json};

use crate::instances::rejoin;
use crate::outages::Relay;
use crate::rig::{Kind, Rig, quick_join, until};

on_both_stores!(fleet_is_allocated_from_through_refusals_and_the_dead_are_deleted);

const ALLOCATE: &str = "POST /apis/allocation.agones.dev/v1/namespaces/games/gameserverallocations";
const CONFIG: &str = "[game.arena]\nfleet = 'arena-fleet'\nheartbeat_seconds = 0.1\nliveness_seconds = 2\njoin_wait_seconds = 45";

#[derive(Clone)]
pub struct Request {
    pub line: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

/// An HTTP server on loopback that answers with a function.
pub struct StandIn {
    pub url: String,
    pub address: SocketAddr,
    pub requests: Arc<Mutex<Vec<Request>>>,
    is_stopped: Arc<AtomicBool>,
}

impl StandIn {
    pub fn start(answer: impl FnMut(&Request) -> (u16, String) + Send + 'static) -> Self {
        let answer = Mutex::new(answer);
        Self::start_over("http", |it| it, move |it| answer.lock().unwrap()(it))
    }

    /// `wrap` puts another protocol, such as TLS, around each connection. Answers may overlap.
    pub fn start_over<S: Read + Write + Send + 'static>(
        scheme: &str,
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
        answer: impl Fn(&Request) -> (u16, String) + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let stand_in = Self {
            url: format!("{scheme}://{address}"),
            address,
            requests: Arc::default(),
            is_stopped: Arc::default(),
        };
        let (requests, is_stopped) = (stand_in.requests.clone(), stand_in.is_stopped.clone());
        let answer = Arc::new(answer);
        std::thread::spawn(move || {
            let streams = listener.incoming().flatten();
            for mut stream in streams.take_while(|_| !is_stopped.load(SeqCst)).map(wrap) {
                let (requests, answer) = (requests.clone(), answer.clone());
                // Kubernetes opens spare connections, and sends nothing on them.
                std::thread::spawn(move || {
                    let request = read_request(&mut stream)?;
                    requests.lock().unwrap().push(request.clone());
                    let (status, body) = answer(&request);
                    let head = format!("connection: close\r\ncontent-length: {}", body.len());
                    write!(stream, "HTTP/1.1 {status} \r\n{head}\r\n\r\n{body}").ok()
                });
            }
        });
        stand_in
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.is_stopped.store(true, SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn read_request(stream: impl Read) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let mut lines = lines.take_while(|line| !line.is_empty());
    let line = lines.next()?.trim_end_matches(" HTTP/1.1").to_owned();
    let split = |line: String| {
        line.split_once(": ")
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
    };
    let headers: HashMap<_, _> = lines.filter_map(split).collect();
    let length = headers.get("content-length");
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    Some(Request {
        line,
        headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
    })
}

fn fleet_is_allocated_from_through_refusals_and_the_dead_are_deleted(kind: Kind) {
    let mut rig = Rig::prepare(kind, "");
    let folder = rig.path().to_owned();
    let mut count = 0;
    let cluster = StandIn::start(move |request| {
        if request.line != ALLOCATE {
            return (200, json!({ "kind": "GameServer" }).to_string());
        }
        count += 1;
        let status = match count {
            1 => {
                return (
                    403,
                    json!({ "kind": "Status", "message": "forbidden" }).to_string(),
                );
            }
            2 => json!({ "state": "UnAllocated", "gameServerName": "", "source": "" }),
            3 | 4 => json!({ "state": "Contention", "gameServerName": "", "source": "" }),
            _ => {
                // The pod reads its annotations, perhaps before the platform has this answer.
                let notes = &request.body["spec"]["metadata"]["annotations"];
                let [url, token] =
                    [URL_ANNOTATION, TOKEN_ANNOTATION].map(|key| notes[key].as_str().unwrap());
                fs::write(
                    folder.join("pod"),
                    format!("{URL_VARIABLE}={url}\n{TOKEN_VARIABLE}={token}"),
                )
                .unwrap();
                fs::rename(folder.join("pod"), folder.join(format!("pod-{count}.env"))).unwrap();
                let ports = json!([{ "name": "metrics", "port": 7000 }, { "name": "game", "port": 7000 + count }]);
                json!({ "state": "Allocated", "gameServerName": format!("pod-{count}"), "address": "192.0.2.7", "ports": ports })
            }
        };
        (
            201,
            json!({ "kind": "GameServerAllocation", "status": status }).to_string(),
        )
    });
    fs::write(rig.path().join("namespace"), "games").unwrap();
    fs::write(rig.path().join("token"), "first\n").unwrap();
    rig.settings.config = Config::from_toml(CONFIG, rig.path()).unwrap();
    let error = Server::start(rig.settings.clone()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "`arena` has a fleet, which needs `--kubernetes` and `--url`"
    );
    let gateway = Relay::start("");
    rig.settings.url = Some(format!("http://{}", gateway.address));
    rig.settings.kubernetes = Some(cluster.url.clone());
    rig.settings.kubernetes_account = rig.path().to_owned();
    let rig = rig.start();
    gateway.point_at(&rig.replicas[0].address().to_string());

    let player = rig.guest(1);
    let seat = quick_join(&player);
    assert_eq!(seat.address, "192.0.2.7:7005");
    assert_eq!(rig.instances()[0].handle.as_deref(), Some("pod-5"));
    let first = cluster.requests.lock().unwrap()[0].clone();
    assert_eq!(first.headers["authorization"], "Bearer first");
    assert_eq!(
        (&first.body["apiVersion"], &first.body["kind"]),
        (
            &json!("allocation.agones.dev/v1"),
            &json!("GameServerAllocation")
        )
    );
    assert_eq!(
        first.body["spec"]["selectors"],
        json!([{ "matchLabels": { "agones.dev/fleet": "arena-fleet" } }])
    );

    fs::write(rig.path().join("token"), "rotated").unwrap();
    rig.fakes.all()[0].kill();
    assert_eq!(rejoin(&player, &seat).address, "192.0.2.7:7006");
    let delete = "DELETE /apis/agones.dev/v1/namespaces/games/gameservers/pod-5";
    until(|| {
        cluster
            .requests
            .lock()
            .unwrap()
            .iter()
            .any(|it| it.line == delete && it.headers["authorization"] == "Bearer rotated")
    });
}
