//! The REST side of the Agones SDK: a sidecar on the pod's loopback.

use std::collections::BTreeMap;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::shared::NO_MATCH_TIMEOUT;
use crate::protocol::{TOKEN_ANNOTATION, URL_ANNOTATION};
use crate::{Error, GameServer, Platform};

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
/// Agones wants a ping every 5 seconds, unless the fleet says otherwise.
const HEALTH_INTERVAL: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(200);
const CALL_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(super) struct Sidecar {
    agent: ureq::Agent,
    url: String,
}

/// A server that Agones takes for healthy. Dropping it asks for the pod's deletion.
pub(super) struct Pod {
    sidecar: Sidecar,
    /// The pings end when the sender is dropped.
    health: Option<(Sender<()>, JoinHandle<()>)>,
}

/// As much of `GET /gameserver` as matters. Its int64 fields, which arrive as text, do not.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    #[serde(alias = "objectMeta")]
    object_meta: Option<Metadata>,
    status: Option<Status>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    annotations: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    state: String,
}

impl Resource {
    fn state(&self) -> &str {
        self.status.as_ref().map_or("", |status| &status.state)
    }
}

impl Sidecar {
    pub fn from_environment() -> Result<Option<Self>, Error> {
        let Some(port) = std::env::var_os(PORT_VARIABLE) else {
            return Ok(None);
        };
        let port: u16 = (port.to_string_lossy().trim().parse())
            .map_err(|_| Error::Setup(format!("`{PORT_VARIABLE}` must be a port, not {port:?}")))?;
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .timeout_global(Some(CALL_TIMEOUT));
        Ok(Some(Self {
            agent: config.build().into(),
            url: format!("http://127.0.0.1:{port}"),
        }))
    }

    pub fn start(self) -> Result<Pod, Error> {
        let (sidecar, (sender, receiver)) = (self.clone(), channel());
        let thread = thread::Builder::new().name("mecs-agones".into());
        let thread = thread.spawn(move || {
            loop {
                // Agones itself judges the pings that go missing.
                let _ = sidecar.post("health");
                if receiver.recv_timeout(HEALTH_INTERVAL) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        })?;
        Ok(Pod {
            sidecar: self,
            health: Some((sender, thread)),
        })
    }

    fn post(&self, route: &str) -> Result<(), Box<dyn std::error::Error>> {
        let request = self.agent.post(format!("{}/{route}", self.url));
        let answer = request.content_type("application/json").send("{}")?;
        answer.into_body().read_to_vec()?;
        Ok(())
    }

    fn resource(&self) -> Result<Resource, Box<dyn std::error::Error>> {
        let answer = self.agent.get(format!("{}/gameserver", self.url)).call()?;
        Ok(serde_json::from_slice(&answer.into_body().read_to_vec()?)?)
    }
}

impl Pod {
    /// Says that it is ready, and waits for as long as it takes. Gives `None` if it is stopped first.
    pub fn await_allocation(
        &self,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<Option<GameServer>, Error> {
        let (mut is_ready, mut last_answer) = (false, Instant::now());
        while !is_stopped() {
            let mut look = || {
                let resource = self.sidecar.resource()?;
                // A second `Ready` would undo an allocation, and the first may have lost only its answer.
                is_ready |= matches!(resource.state(), "RequestReady" | "Ready" | "Allocated");
                if !is_ready {
                    self.sidecar.post("ready")?;
                    is_ready = true;
                }
                Ok::<_, Box<dyn std::error::Error>>(resource)
            };
            match look() {
                Ok(resource) => match resource.state() {
                    "Allocated" => {
                        return credential(&resource.object_meta.unwrap_or_default()).map(Some);
                    }
                    "Shutdown" => break,
                    _ => last_answer = Instant::now(),
                },
                // The sidecar may start after the server does.
                Err(_) if last_answer.elapsed() < NO_MATCH_TIMEOUT => {}
                Err(error) => {
                    let url = &self.sidecar.url;
                    return Err(Error::Setup(format!("cannot use Agones at {url}: {error}")));
                }
            }
            thread::sleep(POLL_INTERVAL);
        }
        Ok(None)
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.health.take() {
            drop(sender);
            let _ = thread.join();
        }
        // Failing that, the missing pings have the pod deleted.
        let _ = self.sidecar.post("shutdown");
    }
}

fn credential(metadata: &Metadata) -> Result<GameServer, Error> {
    let read = |name| {
        metadata.annotations.get(name).ok_or_else(|| {
            Error::Setup(format!(
                "this server was allocated without the annotation `{name}`, so not by the platform"
            ))
        })
    };
    Ok(Platform::new(read(URL_ANNOTATION)?)?.game_server(read(TOKEN_ANNOTATION)?))
}
