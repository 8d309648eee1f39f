//! The driver that allocates game servers from an Agones fleet, through the Kubernetes API.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use mecs_platform_client::protocol::{TOKEN_ANNOTATION, URL_ANNOTATION};
use mecs_platform_client::tls;
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::{Method, Request};

use super::launch::Launch;
use crate::StartError;
use crate::app::{App, Phase};
use crate::failure::{Failure, Result};
use crate::store::sql;
use crate::text::tidy;

const TIMEOUT: Duration = Duration::from_secs(15);
const CONTENTION_TRIES: u32 = 5;
const CONTENTION_PAUSE: Duration = Duration::from_millis(50);
/// The pause doubles from a second, so they span 17 minutes.
const DELETE_TRIES: u32 = 11;

pub(super) struct Agones {
    agent: ureq::Agent,
    url: String,
    namespace: String,
    /// Kubernetes replaces it while the pod runs.
    token_file: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    state: String,
    game_server_name: String,
    address: String,
    ports: Option<Vec<Port>>,
}

#[derive(Deserialize)]
struct Port {
    #[serde(default)]
    name: String,
    port: u16,
}

impl Agones {
    pub fn new(url: &str, account: &Path) -> Result<Self, StartError> {
        let read = |name| {
            let path = account.join(name);
            fs::read_to_string(&path)
                .map_err(|error| StartError::new(format!("{}: {error}", path.display())))
        };
        read("token")?;
        let mut config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_global(Some(TIMEOUT));
        if url.starts_with("https:") {
            let tls = tls::trusting(Some(&account.join("ca.crt")));
            config = config.tls_config(tls.map_err(StartError::new)?);
        }
        Ok(Self {
            agent: config.build().into(),
            url: url.trim_end_matches('/').to_owned(),
            namespace: read("namespace")?.trim().to_owned(),
            token_file: account.join("token"),
        })
    }

    /// Takes a ready server from the fleet, and gives it its credential as an annotation. If the
    /// answer is lost, so is the credential, and a server that got it exits when it is refused.
    pub async fn allocate(self: Arc<Self>, launch: &Launch) -> Result<()> {
        let Launch { app, id, token, .. } = launch;
        let fleet = app.game(&launch.game)?.fleet.as_deref().unwrap_or_default();
        let path = format!(
            "allocation.agones.dev/v1/namespaces/{}/gameserverallocations",
            self.namespace
        );
        let body = json!({
            "apiVersion": "allocation.agones.dev/v1",
            "kind": "GameServerAllocation",
            "spec": {
                "selectors": [{ "matchLabels": { "agones.dev/fleet": fleet } }],
                "scheduling": "Packed",
                "metadata": { "annotations": { URL_ANNOTATION: app.url, TOKEN_ANNOTATION: token } },
            },
        });
        for attempt in 1..=CONTENTION_TRIES {
            let mut answer = self
                .clone()
                .send(Method::POST, path.clone(), body.to_string())
                .await?;
            let status: Status = serde_json::from_value(
                answer
                    .get_mut("status")
                    .map(Value::take)
                    .unwrap_or_default(),
            )
            .map_err(|error| {
                Failure::invalid(format!("the allocation's status cannot be read: {error}"))
            })?;
            // All three come with HTTP 201.
            match status.state.as_str() {
                "Allocated" => {
                    let ports = status.ports.unwrap_or_default();
                    let port = ports
                        .iter()
                        .find(|port| port.name == "game")
                        .or(ports.first());
                    let Some(port) = port.filter(|_| !status.address.is_empty()) else {
                        self.delete(&status.game_server_name).await;
                        return Err(Failure::invalid(
                            "the allocated server has no address or no port",
                        ));
                    };
                    let update = sql!(
                        "UPDATE instances SET handle = $2, host = $3, port = $4 WHERE id = $1",
                        id,
                        status.game_server_name,
                        status.address,
                        u32::from(port.port),
                    );
                    return update.run(&app.database).await.map(drop);
                }
                "Contention" => tokio::time::sleep(CONTENTION_PAUSE * attempt).await,
                "UnAllocated" => {
                    return Err(Failure::invalid(format!(
                        "the fleet `{fleet}` has no ready server"
                    )));
                }
                other => {
                    return Err(Failure::invalid(format!(
                        "the allocation's state is `{}`",
                        tidy(other, 40)
                    )));
                }
            }
        }
        Err(Failure::invalid("every allocation met contention"))
    }

    /// Deletes a dead `GameServer`, and waits out an outage of Kubernetes to do so. A server whose
    /// match hangs still pings Agones, so nothing else would ever remove it.
    pub async fn remove(self: Arc<Self>, app: Arc<App>, name: String) {
        for attempt in 0..DELETE_TRIES {
            if self.clone().delete(&name).await {
                return;
            }
            tokio::select! {
                () = tokio::time::sleep(Duration::from_secs(1 << attempt)) => {}
                () = app.reached(Phase::StoppingServers) => return,
            }
        }
    }

    /// Returns whether the `GameServer` is gone. Its fleet then replaces it.
    async fn delete(self: Arc<Self>, name: &str) -> bool {
        let path = format!(
            "agones.dev/v1/namespaces/{}/gameservers/{name}",
            self.namespace
        );
        self.send(Method::DELETE, path, "{}".to_owned())
            .await
            .inspect_err(|failure| tracing::warn!(name, %failure, "cannot delete a GameServer"))
            .is_ok()
    }

    async fn send(self: Arc<Self>, method: Method, path: String, body: String) -> Result<Value> {
        let exchange = move || -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
            let request = Request::builder()
                .method(&method)
                .uri(format!("{}/apis/{path}", self.url))
                .header(
                    "authorization",
                    format!("Bearer {}", fs::read_to_string(&self.token_file)?.trim()),
                )
                .header("content-type", "application/json")
                .header("accept", "application/json")
                .body(body)?;
            let mut response = self.agent.run(request)?;
            let (status, text) = (response.status(), response.body_mut().read_to_string()?);
            let answer = serde_json::from_str::<Value>(&text);
            if status.is_success() || (method == Method::DELETE && status == 404) {
                return Ok(answer?);
            }
            // Agones's own faults come as plain text, and so does the news that it is away.
            let answer = answer.unwrap_or_default();
            let message = answer["message"].as_str().unwrap_or(text.trim());
            Err(format!("HTTP {status}: {}", tidy(message, 300)).into())
        };
        tokio::task::spawn_blocking(exchange)
            .await?
            .map_err(|error| Failure::unavailable("Kubernetes", error))
    }
}
