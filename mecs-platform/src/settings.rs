//! How one process of the platform is run.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use ipnet::IpNet;

use crate::Config;

/// What the flags of `mecs-platform serve` say.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// Where to serve HTTP.
    pub listen: SocketAddr,
    /// Where state is kept.
    pub stores: Stores,
    /// The games and the limits, which all replicas share.
    pub config: Config,
    /// What this process runs.
    pub services: Vec<Service>,
    /// At least 32 characters. Without one, nobody is the operator.
    pub operator_token: Option<String>,
    /// How game servers reach the platform. By default, at `listen`.
    pub url: Option<String>,
    /// The proxies whose entries in `X-Forwarded-For` are believed.
    pub trusted_proxies: Vec<IpNet>,
    /// Where to serve `/metrics` with no credential. At `listen` it needs the operator's.
    pub metrics_listen: Option<SocketAddr>,
    /// The name or address at which players reach this machine's game servers.
    pub game_host: String,
    /// The address that this machine's game servers bind.
    pub game_bind: IpAddr,
    /// Their UDP ports. By default the system chooses.
    pub game_ports: Option<RangeInclusive<u16>>,
    /// The region of the game servers that this process starts. With none, they take any match.
    pub region: Option<String>,
    /// The Kubernetes API server of the games that name a fleet.
    pub kubernetes: Option<String>,
    /// A folder with a service account's `token` and `namespace`, and for `https` its `ca.crt`. By
    /// default, the pod's.
    pub kubernetes_account: PathBuf,
}

impl Settings {
    /// Every service and no game, on a spare loopback port, with its data in a folder.
    pub fn embedded(data: impl Into<PathBuf>) -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            stores: Stores::Embedded(data.into()),
            config: Config::default(),
            services: Service::ALL.to_vec(),
            operator_token: None,
            url: None,
            trusted_proxies: Vec::new(),
            metrics_listen: None,
            game_host: Ipv4Addr::LOCALHOST.to_string(),
            game_bind: Ipv4Addr::LOCALHOST.into(),
            game_ports: None,
            region: None,
            kubernetes: None,
            kubernetes_account: "/var/run/secrets/kubernetes.io/serviceaccount".into(),
        }
    }
}

/// Where state is kept.
#[derive(Clone)]
#[non_exhaustive]
pub enum Stores {
    /// In memory and in an SQLite file in this folder, for one process.
    Embedded(PathBuf),
    /// In servers that any number of processes share.
    External {
        /// A `redis://` or `rediss://` URL.
        redis: String,
        /// A `postgres://` URL.
        postgres: String,
    },
}

/// A part of the platform that can run alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Service {
    /// Accounts and logins.
    Auth,
    /// Parties, queues, and finding and joining matches.
    Directory,
    /// Starting and watching game servers.
    Instances,
    /// Versions of games' files.
    Assets,
    /// Checkpoints, replays, players' data and results.
    Persistence,
    /// Events and leaderboards.
    Analytics,
}

impl Service {
    /// Every service.
    pub const ALL: &[Self] = &[
        Self::Auth,
        Self::Directory,
        Self::Instances,
        Self::Assets,
        Self::Persistence,
        Self::Analytics,
    ];

    /// What `--services` and the OpenAPI description call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auth => "auth",
            Self::Directory => "directory",
            Self::Instances => "instances",
            Self::Assets => "assets",
            Self::Persistence => "persistence",
            Self::Analytics => "analytics",
        }
    }
}
