//! Game servers. `GameServer` describes their life.

use std::collections::BTreeMap;

use super::{AccountId, InstanceId, MatchId, Secret, TeamMember};

/// The environment variable in which a launched process finds the platform's address.
#[doc(hidden)]
pub const URL_VARIABLE: &str = "MECS_PLATFORM_URL";
/// The environment variable in which a launched process finds its own credential.
#[doc(hidden)]
pub const TOKEN_VARIABLE: &str = "MECS_SERVER_TOKEN";
/// The environment variable with the UDP address to bind, as `ip:port`. The port may be 0. Under
/// Agones, the fleet's manifest sets it.
#[doc(hidden)]
pub const BIND_VARIABLE: &str = "MECS_SERVER_BIND";
/// The annotation that an allocation puts on an Agones `GameServer`: the platform's address.
#[doc(hidden)]
pub const URL_ANNOTATION: &str = "mecs-platform-url";
/// The annotation that an allocation puts on an Agones `GameServer`: its own credential.
#[doc(hidden)]
pub const TOKEN_ANNOTATION: &str = "mecs-server-token";

answers! {
    /// A match for a server to run.
    pub struct Assignment from AssignmentFields {
        /// The match's id is its name in `mecs-net`.
        pub tenure: Tenure,
        /// One of the game's modes.
        pub mode: String,
        /// What its creator called it.
        pub title: String,
        /// The seats.
        pub players_max: u32,
        /// The queue that made it, if one did.
        pub queue: Option<String>,
        /// Whom that queue has given the seats. Backfill changes it, and each `Arrival` has its own team.
        #[serde(default)]
        pub roster: Vec<TeamMember>,
        /// For a new world. It is random, the same in every epoch, and told to no player. It is below
        /// 2^53, except that an `Instance` of a schema with hidden information gives its game all 64 bits.
        pub seed: u64,
        /// The 11 bits above those 53. They travel apart, since readers of JSON round larger numbers.
        #[serde(default)]
        pub seed_high: u32,
        /// The version of the assets to load, if the game has any.
        pub assets: Option<u32>,
        /// Whether it has had a server before, so that there may be a checkpoint to resume from.
        pub resumes: bool,
        /// If set, finish the match now with this outcome: it stood empty, or an operator ended it.
        pub end: Option<String>,
    }

    /// A game server, as an operator sees it.
    pub struct InstanceInfo from InstanceInfoFields {
        /// Its id.
        pub id: InstanceId,
        /// Where it is in its life.
        pub state: InstanceState,
        /// Where players reach it, once that is known.
        pub address: Option<String>,
        /// The `--region` of the replica that started it.
        pub region: Option<String>,
        /// Its process id, or the name of its Agones `GameServer`.
        pub handle: Option<String>,
        /// The matches that it has been given and has not finished.
        pub matches: Vec<MatchId>,
    }
}

messages! {
    /// One server's right to run a match and write for it. Each move to a server starts a new
    /// epoch, and whatever is then written under an older one is refused as `fenced`.
    #[derive(Eq, Hash)]
    pub struct Tenure {
        /// The match.
        #[serde(rename = "match")]
        pub match_id: MatchId,
        /// From 1.
        pub epoch: u32,
    }

    /// Where a game server is in its life.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    #[non_exhaustive]
    pub enum InstanceState {
        /// Launched, and yet to send a heartbeat.
        Starting,
        /// It takes matches.
        Ready,
        /// It runs the matches that it has, and takes no more.
        Draining,
        /// It has been told to exit.
        Stopping,
    }
}

internal! {
    /// Says that a launched server has bound its socket.
    pub struct Register {
        /// The UDP port. The platform knows the host, and under Agones the outer port too.
        pub port: u16,
        /// The SHA-256 of the token that the server will use from now on: the present one with a
        /// secret added. For a server whose launch token others can read.
        pub next_token_sha256: Option<String>,
    }

    /// What a game server needs to begin.
    pub struct Registration {
        /// Its own id.
        pub instance: InstanceId,
        /// The game that it serves.
        pub game: String,
        /// The text of the `mecs-net` key of its tickets. No other server has the same.
        pub ticket_key: Secret,
        /// The longest that it should leave between heartbeats.
        pub heartbeat_ms: u64,
        /// After so long without one, it is taken for dead.
        pub liveness_ms: u64,
        /// How often it should checkpoint each match.
        pub checkpoint_ms: u64,
        /// If set, it must also listen for WebSockets, on the TCP port with its UDP port's number.
        pub web: Option<WebTerms>,
    }

    /// Which browsers a game server admits.
    pub struct WebTerms {
        /// The origins of their pages.
        pub origins: Vec<String>,
        /// The networks of the proxies whose `X-Forwarded-For` is believed.
        pub trusted_proxies: Vec<String>,
    }

    /// Shows that a server lives, and renews its matches' entries in the directory.
    #[derive(Default)]
    pub struct Heartbeat {
        /// The matches that admit players now.
        pub matches: Vec<MatchReport>,
        /// The `revision` of the last orders. While they stay the same, the answer is held back for
        /// up to `heartbeat_ms`, so a server that calls in a loop hears of a new match at once.
        pub waits_on: Option<String>,
    }

    /// A running match.
    pub struct MatchReport {
        /// As it was assigned.
        pub tenure: Tenure,
        /// Who has a seat, connected or not.
        pub seats: Vec<AccountId>,
    }

    /// All that a server should be doing.
    pub struct Orders {
        /// Differs whenever the rest does.
        pub revision: String,
        /// The matches to run. One that is not here has finished or moved: drop it.
        pub matches: Vec<Assignment>,
        /// The accounts that were banned or deleted so lately that they may be here, or have a ticket,
        /// with what to tell each.
        #[serde(default)]
        pub barred: BTreeMap<AccountId, String>,
        /// Draining servers get no more matches, and are stopping once theirs have ended. A stopping
        /// one checkpoints what it runs, sends what it has queued, signs off and exits.
        pub state: InstanceState,
    }
}
