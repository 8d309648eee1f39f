//! The manifests and the Agones driver on a real API server, which `.ci/kubernetes` starts. It has no
//! nodes and no controllers, so nothing runs a pod. Each check is also shown to refuse a fault.

mod driver;
mod manifests;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A file of the API server's, such as `ca.crt`.
fn cluster_file(name: &str) -> PathBuf {
    let folder = std::env::var_os("MECS_TEST_KUBERNETES").expect("run .ci/kubernetes");
    Path::new(&folder).join(name)
}

/// A copy of `deploy`, applied in a namespace of its own.
struct Deployed {
    namespace: &'static str,
    folder: TempDir,
}

impl Deployed {
    fn new(namespace: &'static str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/deploy")).unwrap() {
            let entry = entry.unwrap();
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
        let deployed = Self { namespace, folder };
        deployed.run(&format!("create namespace {namespace}"));
        let line = format!("namespace: {namespace}");
        deployed.edit("kustomization.yaml", "namespace: default", &line);
        deployed.apply().unwrap();
        deployed
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Returns the file's former text.
    #[track_caller]
    fn edit(&self, name: &str, old: &str, new: &str) -> String {
        let text = fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(old), "{name} has no `{old}`");
        fs::write(self.path(name), text.replacen(old, new, 1)).unwrap();
        text
    }

    fn apply(&self) -> Result<String, String> {
        let line = "apply -k . --validate=strict --warnings-as-errors";
        self.kubectl(line, &Value::Null)
    }

    fn get(&self, what: &str) -> Value {
        serde_json::from_str(&self.run(&format!("get {what} --output json"))).unwrap()
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        self.kubectl(line, &Value::Null).unwrap()
    }

    #[track_caller]
    fn create(&self, object: &Value) {
        self.kubectl("create --filename -", object).unwrap();
    }

    fn kubectl(&self, line: &str, input: &Value) -> Result<String, String> {
        let mut child = Command::new("kubectl")
            .current_dir(&self.folder)
            // Never the user's own cluster.
            .env("KUBECONFIG", cluster_file("config"))
            .args(["--namespace", self.namespace])
            .args(line.split(' '))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // Most commands exit without reading it.
        let _ = write!(child.stdin.take().unwrap(), "{input}");
        let output = child.wait_with_output().unwrap();
        match output.status.success() {
            true => Ok(String::from_utf8(output.stdout).unwrap()),
            false => Err(String::from_utf8(output.stderr).unwrap()),
        }
    }

    fn server_url(&self) -> String {
        self.run("config view --output jsonpath={.clusters[0].cluster.server}")
    }

    /// A token of the account that the Deployment's pods have.
    fn token(&self) -> String {
        let pod = &self.get("deployment mecs-platform")["spec"]["template"]["spec"];
        let account = pod["serviceAccountName"].as_str().unwrap();
        let token = self.run(&format!("create token {account}"));
        token.trim().to_owned()
    }
}

#[track_caller]
fn assert_refused(result: Result<String, String>, cause: &str) {
    let error = result.unwrap_err();
    assert!(error.contains(cause), "no `{cause}` in: {error}");
}
