//! The platform's program as the Deployment starts it, with its account's token.
//!
//! A `GameServerAllocation` is not stored: the API server checks the caller, and passes the request to
//! a server of Agones's. Here a stand-in is that server.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use mecs_platform_client::protocol::{
    QuickJoin, TOKEN_ANNOTATION, TOKEN_VARIABLE, URL_ANNOTATION, URL_VARIABLE,
};
use mecs_platform_client::{Platform, tls};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::{Deployed, cluster_file};
use crate::agones::{Request, StandIn};
use crate::fake_server::FakeServer;
use crate::instances::rejoin;
use crate::outages::Relay;
use crate::rig::{eventually, until};

const VERSION: &str = "allocation.agones.dev/v1";

struct Replica {
    child: Child,
    log: Arc<Mutex<Vec<Value>>>,
    gateway: Relay,
}

impl Replica {
    /// Only addresses, paths and timings differ from a pod's, and the stores are the embedded ones.
    fn start(deployed: &Deployed, authority: &str, token: &str) -> Self {
        let pod = &deployed.get("deployment mecs-platform")["spec"]["template"]["spec"];
        let map = pod["volumes"][0]["configMap"]["name"].as_str().unwrap();
        let files = &deployed.get(&format!("configmap {map}"))["data"];
        let config = files["platform.toml"].as_str().unwrap().replace(
            "/usr/share/skirmish",
            concat!(env!("CARGO_MANIFEST_DIR"), "/../game-example"),
        );
        let timings = "heartbeat_seconds = 0.1\nliveness_seconds = 2\njoin_wait_seconds = 45";
        fs::write(deployed.path("replica.toml"), config + timings).unwrap();
        fs::write(deployed.path("namespace"), deployed.namespace).unwrap();
        fs::write(deployed.path("token"), token).unwrap();
        fs::copy(cluster_file(authority), deployed.path("ca.crt")).unwrap();

        let gateway = Relay::start("");
        let arguments = pod["containers"][0]["args"].as_array().unwrap().iter();
        let arguments = arguments.map(|it| it.as_str().unwrap()).map(|argument| {
            let value = match argument.split('=').next().unwrap() {
                "--config" => "replica.toml".to_owned(),
                "--url" => format!("http://{}", gateway.address),
                "--kubernetes" => deployed.server_url(),
                "--metrics-listen" => "127.0.0.1:0".to_owned(),
                _ => return argument.to_owned(),
            };
            format!("{}={value}", argument.split_once('=').unwrap().0)
        });
        let mut child = Command::new(env!("CARGO_BIN_EXE_mecs-platform"))
            .current_dir(&deployed.folder)
            .args(["serve", "--listen=127.0.0.1:0", "--kubernetes-account=."])
            .args(arguments)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let log = Arc::<Mutex<Vec<Value>>>::default();
        let entries = log.clone();
        std::thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                eprintln!("{line}");
                let entry = serde_json::from_str(&line).unwrap_or_default();
                entries.lock().unwrap().push(entry);
            }
        });
        Self {
            child,
            log,
            gateway,
        }
    }

    /// Waits for an entry of the log that has this text in this field.
    #[track_caller]
    fn logged(&self, field: &str, text: &str) -> Value {
        let has_text = |entry: &&Value| entry[field].as_str().is_some_and(|it| it.contains(text));
        eventually(|| self.log.lock().unwrap().iter().find(has_text).cloned())
    }

    fn platform(&self) -> Platform {
        let entry = self.logged("message", "serving");
        let url = entry["url"].as_str().unwrap();
        self.gateway.point_at(url.trim_start_matches("http://"));
        Platform::new(url).unwrap()
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// The stand-in, while the API server passes allocations to it.
struct Allocator {
    deployed: Arc<Deployed>,
    stand_in: StandIn,
}

impl Allocator {
    fn start(deployed: &Arc<Deployed>) -> Self {
        let certificate = CertificateDer::from_pem_file(cluster_file("server.crt")).unwrap();
        let key = PrivateKeyDer::from_pem_file(cluster_file("server.key")).unwrap();
        let config = ServerConfig::builder_with_provider(tls::provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key);
        let config = Arc::new(config.unwrap());
        let wrap =
            move |stream| StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream);
        let cluster = deployed.clone();
        let stand_in = StandIn::start_over("https", wrap, move |it| answer(&cluster, it));
        deployed.run("create service externalname allocator --external-name localhost");
        let port = stand_in.address.port();
        deployed.create(&json!({
            "apiVersion": "apiregistration.k8s.io/v1",
            "kind": "APIService",
            "metadata": { "name": "v1.allocation.agones.dev" },
            "spec": {
                "group": "allocation.agones.dev",
                "version": "v1",
                "groupPriorityMinimum": 1000,
                "versionPriority": 1,
                "service": { "namespace": deployed.namespace, "name": "allocator", "port": port },
                "insecureSkipTLSVerify": true,
            },
        }));
        deployed.run("wait --for condition=Available apiservice v1.allocation.agones.dev");
        Self {
            deployed: deployed.clone(),
            stand_in,
        }
    }
}

impl Drop for Allocator {
    fn drop(&mut self) {
        let line = "delete apiservice v1.allocation.agones.dev";
        let _ = self.deployed.kubectl(line, &Value::Null);
    }
}

/// Marks the first ready `GameServer` that the request selects, and gives it the request's annotations.
fn answer(deployed: &Deployed, request: &Request) -> (u16, String) {
    let (namespace, spec) = (deployed.namespace, &request.body["spec"]);
    if request.line.split('?').next() == Some(&format!("GET /apis/{VERSION}")) {
        let resource = json!({ "name": "gameserverallocations", "namespaced": true, "kind": "GameServerAllocation", "verbs": ["create"] });
        let list = json!({ "apiVersion": "v1", "kind": "APIResourceList", "groupVersion": VERSION, "resources": [resource] });
        return (200, list.to_string());
    }
    if request.line != format!("POST /apis/{VERSION}/namespaces/{namespace}/gameserverallocations")
    {
        return (404, String::new());
    }
    // Only allocations take turns: before it answers `kubectl`, the API server may ask us for a schema.
    static ALLOCATING: Mutex<()> = Mutex::new(());
    let _turn = ALLOCATING.lock().unwrap();
    let labels = spec["selectors"][0]["matchLabels"].as_object().unwrap();
    let is_chosen = |server: &&Value| {
        let has = |(key, value): (&String, &Value)| server["metadata"]["labels"][key] == *value;
        server["status"]["state"] == "Ready" && labels.iter().all(has)
    };
    let servers = &deployed.get("gameservers")["items"];
    let Some(mut server) = servers.as_array().unwrap().iter().find(is_chosen).cloned() else {
        let status = json!({ "state": "UnAllocated", "gameServerName": "" });
        return (201, json!({ "status": status }).to_string());
    };
    server["metadata"]["annotations"] = spec["metadata"]["annotations"].clone();
    server["status"]["state"] = "Allocated".into();
    deployed.kubectl("replace --filename -", &server).unwrap();
    server["status"]["gameServerName"] = server["metadata"]["name"].take();
    (201, json!({ "status": server["status"] }).to_string())
}

/// Makes a ready `GameServer` from the fleet's template, as Agones's controller would.
fn add_server(deployed: &Deployed, name: &str, fleet: &str, port: u16) {
    let spec = &deployed.get("fleet skirmish")["spec"]["template"]["spec"];
    let ports = json!([{ "name": spec["ports"][0]["name"], "port": port }]);
    deployed.create(&json!({
        "apiVersion": "agones.dev/v1",
        "kind": "GameServer",
        "metadata": { "name": name, "labels": { "agones.dev/fleet": fleet } },
        "spec": spec,
        "status": { "state": "Ready", "address": "192.0.2.7", "ports": ports },
    }));
}

/// Waits for a `GameServer`'s annotations, and speaks for it with those.
fn run_server(deployed: &Deployed, name: &str) -> Arc<FakeServer> {
    let environment = eventually(|| {
        let notes = &deployed.get(&format!("gameserver {name}"))["metadata"]["annotations"];
        let (url, token) = (
            notes[URL_ANNOTATION].as_str()?,
            notes[TOKEN_ANNOTATION].as_str()?,
        );
        Some(format!("{URL_VARIABLE}={url}\n{TOKEN_VARIABLE}={token}"))
    });
    fs::write(deployed.path(name), environment).unwrap();
    FakeServer::start(deployed.path(name)).unwrap()
}

#[test]
#[ignore = "needs an API server: run .ci/kubernetes"]
fn driver_allocates_from_its_fleet_and_deletes_the_dead_once_it_may() {
    let deployed = Arc::new(Deployed::new("allocating"));
    let allocator = Allocator::start(&deployed);
    add_server(&deployed, "another", "another", 7000);
    let replica = Replica::start(&deployed, "ca.crt", &deployed.token());
    let player = replica.platform().guest("Ada").unwrap();
    replica.logged("cause", "the fleet `skirmish` has no ready server");

    add_server(&deployed, "first", "skirmish", 7001);
    add_server(&deployed, "second", "skirmish", 7002);
    let first = run_server(&deployed, "first");
    let seat = player.quick_join("skirmish", &QuickJoin::default());
    let seat = seat.unwrap();
    assert_eq!(seat.address, "192.0.2.7:7001");
    let requests = allocator.stand_in.requests.lock().unwrap().clone();
    let allocation = requests.iter().find(|it| it.line.starts_with("POST"));
    assert_eq!(
        allocation.unwrap().headers["x-remote-user"],
        "system:serviceaccount:allocating:mecs-platform"
    );

    first.kill();
    let second = run_server(&deployed, "second");
    assert_eq!(rejoin(&player, &seat).address, "192.0.2.7:7002");
    let names = || deployed.run("get gameservers --output jsonpath={.items[*].metadata.name}");
    until(|| names() == "another second");

    let granted = deployed.edit("platform.yaml", "verbs: [delete]", "verbs: [watch]");
    deployed.apply().unwrap();
    second.kill();
    replica.logged("failure", r#"cannot delete resource "gameservers""#);
    assert_eq!(names(), "another second");
    fs::write(deployed.path("platform.yaml"), granted).unwrap();
    deployed.apply().unwrap();
    until(|| names() == "another");
}

#[test]
#[ignore = "needs an API server: run .ci/kubernetes"]
fn driver_logs_why_it_cannot_allocate() {
    let deployed = Deployed::new("refusing");
    let token = deployed.token();
    let assert_fails = |authority: &str, token: &str, cause: &str| {
        Replica::start(&deployed, authority, token).logged("cause", cause);
        // Or the next would wait for a server that this one was about to launch.
        fs::remove_dir_all(deployed.path("platform-data")).unwrap();
    };
    assert_fails("stranger.crt", &token, "invalid peer certificate");
    assert_fails("ca.crt", "expired", "401 Unauthorized");
    // Agones is not installed. The API server says so in plain text.
    assert_fails("ca.crt", &token, "404 Not Found: 404 page not found");
    deployed.run("delete rolebinding mecs-platform");
    let cause = r#"cannot create resource "gameserverallocations""#;
    assert_fails("ca.crt", &token, cause);
}
