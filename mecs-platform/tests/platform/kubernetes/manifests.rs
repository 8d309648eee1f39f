//! What the API server makes of `deploy`.

use std::collections::BTreeSet;
use std::fs;

use mecs_platform_client::tls;
use serde_json::{Value, json};

use super::{Deployed, assert_refused, cluster_file};
use crate::rig::until;

impl Deployed {
    /// Applies the manifests with one fault, which is then taken back.
    #[track_caller]
    fn assert_refuses(&self, name: &str, (old, new): (&str, &str), cause: &str) {
        let text = self.edit(name, old, new);
        assert_refused(self.apply(), cause);
        fs::write(self.path(name), text).unwrap();
    }

    fn platform_pod(&self) -> Value {
        self.get("deployment mecs-platform")["spec"]["template"].take()
    }

    fn game_pod(&self) -> Value {
        self.get("fleet skirmish")["spec"]["template"]["spec"]["template"].take()
    }

    /// Asks whether a pod of this template would be admitted.
    fn admit(&self, mut pod: Value) -> Result<String, String> {
        (pod["apiVersion"], pod["kind"]) = ("v1".into(), "Pod".into());
        pod["metadata"]["name"] = "trial".into();
        let line = "create --filename - --validate=strict --warnings-as-errors --dry-run=server";
        self.kubectl(line, &pod)
    }
}

#[test]
#[ignore = "needs an API server: run .ci/kubernetes"]
fn manifests_are_valid_and_take_a_registrys_names() {
    let deployed = Deployed::new("valid");
    let misspelt = ("enableServiceLinks", "enableServiceLink");
    deployed.assert_refuses("platform.yaml", misspelt, "unknown field");
    let no_volume = ("- name: config", "- name: other");
    deployed.assert_refuses("platform.yaml", no_volume, "Not found");

    for name in ["mecs-platform", "skirmish"] {
        let names = ["", "example.com/"].map(|registry| format!("newName: {registry}{name}"));
        deployed.edit("kustomization.yaml", &names[0], &names[1]);
    }
    // As the autoscaler does. An upgrade must not undo it.
    deployed.run(r#"patch fleet skirmish --type merge --patch {"spec":{"replicas":9}}"#);
    deployed.apply().unwrap();
    assert_eq!(deployed.get("fleet skirmish")["spec"]["replicas"], 9);
    let pods = [deployed.platform_pod(), deployed.game_pod()];
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(
        pods.map(|mut pod| pod["spec"]["containers"][0]["image"].take()),
        ["mecs-platform", "skirmish"].map(|name| format!("example.com/{name}:{version}"))
    );
}

#[test]
#[ignore = "needs an API server, and AGONES_INSTALL: see .ci/kubernetes"]
fn fleet_and_autoscaler_fit_agones_schemas() {
    let deployed = Deployed::new("schemas");
    for (fault, cause) in [
        (("periodSeconds", "period"), "unknown field"),
        (("safe: OnUpgrade", "safe: Often"), "Unsupported value"),
        (("bufferSize", "size"), "unknown field"),
        (("seconds: 2", "seconds: 0"), "greater than"),
    ] {
        deployed.assert_refuses("fleet.yaml", fault, cause);
    }
}

#[test]
#[ignore = "needs an API server: run .ci/kubernetes"]
fn pod_templates_are_valid_and_restricted() {
    let deployed = Deployed::new("restricted");
    // A controller would make this.
    deployed.run("create serviceaccount default");
    deployed.run("label namespace restricted pod-security.kubernetes.io/enforce=restricted");
    for pod in [deployed.platform_pod(), deployed.game_pod()] {
        let changed = |key: &str, value: Value| {
            let mut pod = pod.clone();
            pod["spec"]["containers"][0][key] = value;
            deployed.admit(pod)
        };
        // Admission learns of the label a moment later.
        until(|| changed("securityContext", json!({})).is_err());
        deployed.admit(pod.clone()).unwrap();
        assert_refused(changed("securityContext", json!({})), "capabilities");
        assert_refused(changed("resource", json!({})), "unknown field");
        // Agones adds one to a game's pod, so the fleet's namespace cannot enforce the level.
        let ports = json!([{ "containerPort": 7777, "hostPort": 7001 }]);
        assert_refused(changed("ports", ports), "hostPort");
    }
}

/// Sends requests with nothing but a token.
struct Caller {
    agent: ureq::Agent,
    url: String,
    token: String,
}

impl Caller {
    fn new(deployed: &Deployed, token: &str) -> Self {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .tls_config(tls::trusting(Some(&cluster_file("ca.crt"))).unwrap());
        Self {
            agent: config.build().into(),
            url: deployed.server_url(),
            token: token.trim().to_owned(),
        }
    }

    fn send(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}/{path}", self.url))
            .header("authorization", format!("Bearer {}", self.token))
            .header("content-type", "application/json");
        let request = request.body(body.to_string()).unwrap();
        let mut answer = self.agent.run(request).unwrap();
        let body = serde_json::from_reader(answer.body_mut().as_reader());
        (answer.status().as_u16(), body.unwrap_or_default())
    }

    /// All that it may do in a namespace, by the API server's own account.
    fn rules(&self, namespace: &str) -> BTreeSet<String> {
        let path = "apis/authorization.k8s.io/v1/selfsubjectrulesreviews";
        let (_, review) = self.send("POST", path, &json!({ "spec": { "namespace": namespace } }));
        assert_eq!(review["status"]["incomplete"], false, "{review}");
        let rules = ["resourceRules", "nonResourceRules"].iter();
        let rules = rules.flat_map(|kind| review["status"][kind].as_array().unwrap());
        rules.map(Value::to_string).collect()
    }
}

#[test]
#[ignore = "needs an API server: run .ci/kubernetes"]
fn account_may_allocate_and_delete_servers_in_its_namespace_and_nothing_else() {
    let deployed = Deployed::new("roles");
    deployed.run("create serviceaccount nobody");
    let platform = Caller::new(&deployed, &deployed.token());
    let nobody = Caller::new(&deployed, &deployed.run("create token nobody"));
    let granted = |namespace| &platform.rules(namespace) - &nobody.rules(namespace);
    let rule = |verb, group, resource| {
        json!({ "verbs": [verb], "apiGroups": [group], "resources": [resource] }).to_string()
    };
    let needed = BTreeSet::from([
        rule("create", "allocation.agones.dev", "gameserverallocations"),
        rule("delete", "agones.dev", "gameservers"),
    ]);
    assert_eq!(granted("roles"), needed);
    assert_eq!(granted("default"), BTreeSet::new());

    let status = |line: &str| {
        let (method, path) = line.split_once(' ').unwrap();
        platform.send(method, path, &json!({})).0
    };
    let secret = "GET api/v1/namespaces/roles/secrets/mecs-platform";
    deployed.run("create secret generic mecs-platform");
    let delete = "DELETE apis/agones.dev/v1/namespaces/roles/gameservers/gone";
    assert_eq!(status(delete), 404);
    for line in [
        secret,
        "POST api/v1/namespaces/roles/pods",
        "POST api/v1/namespaces/roles/serviceaccounts/nobody/token",
        "GET apis/agones.dev/v1/namespaces/roles/gameservers",
        "PATCH apis/agones.dev/v1/namespaces/roles/gameservers/gone",
        "DELETE apis/agones.dev/v1/namespaces/roles/gameservers",
        "DELETE apis/agones.dev/v1/namespaces/roles/fleets/skirmish",
        "DELETE apis/agones.dev/v1/namespaces/default/gameservers/gone",
        "POST apis/allocation.agones.dev/v1/namespaces/default/gameserverallocations",
    ] {
        assert_eq!(status(line), 403, "{line}");
    }

    let wider = "rules:\n  - { apiGroups: [''], resources: [secrets], verbs: [get] }";
    deployed.edit("platform.yaml", "rules:", wider);
    deployed.apply().unwrap();
    until(|| status(secret) == 200);
    let extra = &granted("roles") - &needed;
    assert_eq!(extra, [rule("get", "", "secrets")].into());
}
