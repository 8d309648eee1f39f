//! The operator's file: games, limits and retention.

mod browsers;
mod provider;
mod queue;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mecs_model::Source;
use mecs_platform_client::protocol::limits::PLAYERS_MAX;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::StartError;
use crate::text::check_name;
pub(crate) use browsers::Browsers;
use browsers::WebAddress;
pub(crate) use provider::{Provider, is_loopback};
pub(crate) use queue::Queue;

const FILE_BYTES_MAX: u64 = 1 << 20;
const SEAT_SLACK: Duration = Duration::from_millis(500);
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// The games, limits and retention of a platform. `docs/hosting.md` lists the keys.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(rename = "game")]
    pub(crate) games: BTreeMap<String, Game>,
    pub(crate) browsers: Browsers,
    #[serde(rename = "provider")]
    pub(crate) providers: BTreeMap<String, Provider>,
    pub(crate) logins: Logins,
    pub(crate) limits: Limits,
    pub(crate) retention: Retention,
    /// Where relative paths start, and commands run.
    #[serde(skip)]
    pub(crate) folder: PathBuf,
}

impl Config {
    /// Reads a file. Its paths are relative to its folder.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, StartError> {
        let path = path.as_ref();
        let fail =
            |cause: &dyn std::fmt::Display| StartError::new(format!("{}: {cause}", path.display()));
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(FILE_BYTES_MAX + 1).read_to_end(&mut bytes))
            .map_err(|error| fail(&error))?;
        if bytes.len() as u64 > FILE_BYTES_MAX {
            return Err(fail(&"it is larger than 1 MiB"));
        }
        let source = Source::from_bytes("", &bytes)
            .map_err(|_| fail(&"it is not text; save it as UTF-8"))?;
        let folder = path.parent().unwrap_or(path);
        Self::from_toml(source.text(), folder).map_err(|error| fail(&error))
    }

    /// Reads the text of a file that lies in `folder`.
    pub fn from_toml(text: &str, folder: impl AsRef<Path>) -> Result<Self, StartError> {
        let mut config: Self = toml::from_str(text).map_err(StartError::new)?;
        config.folder =
            std::path::absolute(Path::new(".").join(folder)).map_err(StartError::new)?;
        for (name, game) in &config.games {
            let fail = |cause| StartError::new(format!("[game.{}]: {cause}", name.escape_debug()));
            game.check(name).map_err(fail)?;
            if game.web_address.is_some() && config.browsers.origins.is_empty() {
                return Err(fail(
                    "a `web_address` needs `origins` under `[browsers]`".into(),
                ));
            }
        }
        for name in config.providers.keys() {
            check_name(name, "a provider's name").map_err(StartError::new)?;
        }
        Ok(config)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Game {
    pub command: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub fleet: Option<String>,
    pub web_address: Option<WebAddress>,
    pub assets: Option<PathBuf>,
    pub modes: Vec<String>,
    #[serde(rename = "queue")]
    pub queues: BTreeMap<String, Queue>,
    pub regions: Vec<String>,
    #[serde(rename = "matching_seconds", deserialize_with = "seconds")]
    pub matching: Duration,
    pub players_max: u32,
    pub matches_per_server: u16,
    pub servers_min: u16,
    pub servers_max: u16,
    pub address_share: f64,
    #[serde(rename = "startup_seconds", deserialize_with = "seconds")]
    pub startup: Duration,
    #[serde(rename = "heartbeat_seconds", deserialize_with = "seconds")]
    pub heartbeat: Duration,
    #[serde(rename = "liveness_seconds", deserialize_with = "seconds")]
    pub liveness: Duration,
    #[serde(rename = "stop_seconds", deserialize_with = "seconds")]
    pub stop: Duration,
    #[serde(rename = "idle_seconds", deserialize_with = "seconds")]
    pub idle: Duration,
    #[serde(rename = "empty_seconds", deserialize_with = "seconds")]
    pub empty: Duration,
    #[serde(rename = "checkpoint_seconds", deserialize_with = "seconds")]
    pub checkpoint: Duration,
    #[serde(rename = "ticket_seconds", deserialize_with = "seconds")]
    pub ticket: Duration,
    #[serde(rename = "join_wait_seconds", deserialize_with = "seconds")]
    pub join_wait: Duration,
}

impl Default for Game {
    fn default() -> Self {
        Self {
            command: Vec::new(),
            environment: BTreeMap::new(),
            fleet: None,
            web_address: None,
            assets: None,
            modes: vec!["default".to_owned()],
            queues: BTreeMap::new(),
            regions: Vec::new(),
            matching: Duration::from_secs(1),
            players_max: 8,
            matches_per_server: 16,
            servers_min: 0,
            servers_max: 8,
            address_share: 0.75,
            startup: Duration::from_secs(60),
            heartbeat: Duration::from_secs(2),
            liveness: Duration::from_secs(10),
            stop: Duration::from_secs(20),
            idle: Duration::from_secs(300),
            empty: Duration::from_secs(60),
            checkpoint: Duration::from_secs(10),
            ticket: Duration::from_secs(30),
            join_wait: Duration::from_secs(20),
        }
    }
}

impl Game {
    /// How long a seat is reserved: until a ticket used at the last moment has shown in a heartbeat.
    pub fn seat_life(&self) -> Duration {
        self.ticket + 2 * self.heartbeat + SEAT_SLACK
    }

    pub fn mode_of<'a>(&'a self, queue: &'a Queue) -> &'a str {
        queue.mode.as_deref().unwrap_or(&self.modes[0])
    }

    fn check(&self, name: &str) -> Result<(), String> {
        let names = ([(name, "a game's name")].into_iter())
            .chain(self.modes.iter().map(|it| (it.as_str(), "a mode")))
            .chain(self.regions.iter().map(|it| (it.as_str(), "a region")))
            .chain(self.queues.keys().map(|it| (it.as_str(), "a queue's name")));
        for (name, what) in names {
            check_name(name, what).map_err(|failure| failure.to_string())?;
        }
        let rules = [
            (
                self.command.is_empty() != self.fleet.is_none(),
                "give either a `command` or an Agones `fleet`",
            ),
            (
                self.fleet.is_none() || self.environment.is_empty(),
                "a fleet's `environment` belongs in its manifest",
            ),
            (!self.modes.is_empty(), "`modes` must name at least one"),
            (
                (1..=PLAYERS_MAX).contains(&self.players_max),
                "`players_max` must be from 1 to 1024",
            ),
            (
                (1..=1024).contains(&self.matches_per_server),
                "`matches_per_server` must be from 1 to 1024",
            ),
            (
                self.servers_max >= self.servers_min.max(1),
                "`servers_max` must be at least 1, and at least `servers_min`",
            ),
            (
                self.address_share > 0.0 && self.address_share <= 1.0,
                "`address_share` must be more than 0, and at most 1",
            ),
            (
                self.heartbeat <= Duration::from_secs(30),
                "`heartbeat_seconds` must be at most 30",
            ),
            (
                self.liveness >= 3 * self.heartbeat,
                "`liveness_seconds` must be at least 3 times `heartbeat_seconds`",
            ),
            (
                self.join_wait <= Duration::from_secs(45),
                "`join_wait_seconds` must be at most 45",
            ),
        ];
        match rules.into_iter().find(|rule| !rule.0) {
            Some((_, rule)) => Err(rule.to_owned()),
            None => self.queues.iter().try_for_each(|(name, queue)| {
                (queue.check(&self.modes, self.players_max))
                    .map_err(|rule| format!("queue `{name}`: {rule}"))
            }),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Logins {
    #[serde(rename = "access_seconds", deserialize_with = "seconds")]
    pub access: Duration,
    #[serde(rename = "refresh_days", deserialize_with = "days")]
    pub refresh: Duration,
    #[serde(rename = "reset_days", deserialize_with = "days")]
    pub reset: Duration,
}

impl Default for Logins {
    fn default() -> Self {
        Self {
            access: Duration::from_secs(900),
            refresh: 365 * DAY,
            reset: DAY,
        }
    }
}

/// Counts for each minute.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    pub sign_ups_per_address: u32,
    pub logins_per_address: u32,
    pub passwords_per_username: u32,
    pub requests_per_account: u32,
    pub matches_per_account: u32,
    pub matches_per_address: u32,
    pub invitations_per_account: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            sign_ups_per_address: 60,
            logins_per_address: 120,
            passwords_per_username: 5,
            requests_per_account: 600,
            matches_per_account: 10,
            matches_per_address: 60,
            invitations_per_account: 30,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Retention {
    #[serde(rename = "events_days", deserialize_with = "days")]
    pub events: Duration,
    #[serde(rename = "replays_days", deserialize_with = "days")]
    pub replays: Duration,
    #[serde(rename = "matches_days", deserialize_with = "days")]
    pub matches: Duration,
    #[serde(rename = "assets_days", deserialize_with = "days")]
    pub assets: Duration,
    #[serde(rename = "parties_days", deserialize_with = "days")]
    pub parties: Duration,
    #[serde(rename = "log_days", deserialize_with = "days")]
    pub log: Duration,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            events: 90 * DAY,
            replays: 30 * DAY,
            matches: 90 * DAY,
            assets: 30 * DAY,
            parties: DAY / 2,
            log: 365 * DAY,
        }
    }
}

fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    match f64::deserialize(deserializer)? {
        seconds @ 0.01..=1e8 => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(D::Error::custom(
            "this must be from 0.01 to 100,000,000 seconds",
        )),
    }
}

fn days<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    match f64::deserialize(deserializer)? {
        days if days > 0.0 => Ok(DAY.mul_f64(days.min(1e7))),
        _ => Err(D::Error::custom(
            "this must be more than 0 days, or `inf` for ever",
        )),
    }
}
