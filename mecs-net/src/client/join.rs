//! What a client asks of a server.

use super::ClientError;
use crate::link::Conditions;
use crate::protocol::SeatToken;
use crate::transport::{Claims, Config, Credentials, Entropy, Role, Ticket};
use mecs_runtime::Content;

/// How to join. The default is a new player in the unnamed match of an open server, who takes the
/// server's content.
pub struct Join<S> {
    pub(super) content: Option<Content<S>>,
    pub(super) options: JoinOptions,
}

pub(super) struct JoinOptions {
    match_name: String,
    account: String,
    role: Role,
    pub(super) ticket: Option<Ticket>,
    pub(super) token: Option<SeatToken>,
    pub(super) conditions: Option<Conditions>,
    pub(super) memory_bytes_max: usize,
    pub(super) connection: Config,
    pub(super) entropy: Entropy,
}

impl<S> Default for Join<S> {
    fn default() -> Self {
        let options = JoinOptions {
            match_name: String::new(),
            account: String::new(),
            role: Role::Player,
            ticket: None,
            token: None,
            conditions: None,
            memory_bytes_max: 512 << 20,
            connection: Config::client(),
            entropy: Entropy::default(),
        };
        Self {
            content: None,
            options,
        }
    }
}

impl<S> Join<S> {
    fn with(mut self, set: impl FnOnce(&mut JoinOptions)) -> Self {
        set(&mut self.options);
        self
    }

    /// For a link that applies them itself.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn take_conditions(&mut self) -> Conditions {
        self.options.conditions.take().unwrap_or_default()
    }

    /// Presents a ticket, which itself says the match, the account and the role.
    #[must_use]
    pub fn ticket(self, ticket: Ticket) -> Self {
        self.with(|options| options.ticket = Some(ticket))
    }

    /// Asks an open server for the match with this name.
    #[must_use]
    pub fn match_name(self, name: &str) -> Self {
        self.with(|options| options.match_name = name.into())
    }

    /// Tells an open server who this is. Nothing checks it.
    #[must_use]
    pub fn account(self, account: &str) -> Self {
        self.with(|options| options.account = account.into())
    }

    /// Asks an open server only to watch.
    #[must_use]
    pub fn spectator(self) -> Self {
        self.with(|options| options.role = Role::Spectator)
    }

    /// Asks an open server for the seat of an earlier client. If that is no longer held, this is a
    /// new player.
    #[must_use]
    pub fn resume(self, token: SeatToken) -> Self {
        self.with(|options| options.token = Some(token))
    }

    /// Plays with this content or not at all: if the server's asset records differ, now or later,
    /// the client ends with what differs.
    #[must_use]
    pub fn pin_content(mut self, content: Content<S>) -> Self {
        self.content = Some(content);
        self
    }

    /// Makes the client's link behave like a bad network.
    #[must_use]
    pub fn conditions(self, conditions: Conditions) -> Self {
        self.with(|options| options.conditions = Some(conditions))
    }

    /// Bounds what a server can make the client hold: 512 MiB by default for the replica and its
    /// history, and a quarter as much again for each of content, the messages that wait for an
    /// update, and the messages that one update reports.
    #[must_use]
    pub fn memory_bytes_max(self, bytes: usize) -> Self {
        self.with(|options| options.memory_bytes_max = bytes)
    }

    /// Sets the connection's time-out and rates, in place of [`Config::client`].
    #[must_use]
    pub fn connection(self, config: Config) -> Self {
        self.with(|options| options.connection = config)
    }

    /// Sets where keys come from, so that a simulation can be replayed.
    #[must_use]
    pub fn entropy(self, entropy: Entropy) -> Self {
        self.with(|options| options.entropy = entropy)
    }
}

impl JoinOptions {
    pub(super) fn credentials(&self) -> Result<Credentials, ClientError> {
        match &self.ticket {
            Some(ticket) => Ok(Credentials::Ticket(ticket.clone())),
            None => Claims::new(&self.match_name, &self.account, self.role)
                .map(Credentials::Open)
                .map_err(|error| ClientError::BadName(error.to_string())),
        }
    }
}
