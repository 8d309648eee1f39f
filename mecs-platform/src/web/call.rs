//! A request, and who made it.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::request::Parts;
use mecs_platform_client::protocol::Code;

use super::identity::{self, Identity, Player};
use crate::app::App;
use crate::failure::{Failure, Result};
use crate::store::instances::Instance;
use crate::text::check_name;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Player,
    Server,
    Operator,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Player => "player",
            Self::Server => "server",
            Self::Operator => "operator",
        }
    }
}

pub(crate) struct Call {
    pub app: Arc<App>,
    /// `None` on a route that anyone may call.
    pub identity: Option<Identity>,
    parts: Parts,
    parameters: Vec<(String, String)>,
}

impl std::ops::Deref for Call {
    type Target = App;

    fn deref(&self) -> &App {
        &self.app
    }
}

impl Call {
    /// Checks the credential and the path.
    pub(super) async fn admit(app: Arc<App>, mut parts: Parts, roles: &[Role]) -> Result<Self> {
        let parameters = RawPathParams::from_request_parts(&mut parts, &()).await;
        let mut call = Self {
            app,
            identity: None,
            parts,
            parameters: Vec::new(),
        };
        if !roles.is_empty() {
            call.identity = Some(call.identify(roles).await?);
        }
        for (name, value) in &parameters.map_err(|_| Failure::invalid("the path is not UTF-8"))? {
            check_name(value, &format!("`{name}`"))?;
            if name == "game" {
                call.game(value)?;
                if matches!(&call.identity, Some(Identity::Server(server)) if server.game != value)
                {
                    return Err(Failure::new(
                        Code::Forbidden,
                        "this is a server of another game",
                    ));
                }
            }
            call.parameters.push((name.to_owned(), value.to_owned()));
        }
        Ok(call)
    }

    async fn identify(&self, roles: &[Role]) -> Result<Identity> {
        let header = self
            .header("authorization")
            .and_then(|header| header.split_once(' '));
        let Some((_, token)) = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        else {
            return Err(Failure::new(
                Code::Unauthenticated,
                "send a token as `Authorization: Bearer TOKEN`",
            ));
        };
        let identity = identity::identify(self, token.trim()).await?;
        let role = match identity {
            Identity::Player(_) => Role::Player,
            Identity::Server(_) => Role::Server,
            Identity::Operator => Role::Operator,
        };
        if !roles.contains(&role) {
            let names: Vec<_> = roles.iter().map(|role| role.name()).collect();
            let message = format!(
                "this route takes {} tokens, not {} tokens",
                names.join(" or "),
                role.name()
            );
            return Err(Failure::new(Code::Forbidden, message));
        }
        Ok(identity)
    }

    pub fn is_player(&self) -> bool {
        matches!(self.identity, Some(Identity::Player(_)))
    }

    pub fn player(&self) -> Result<&Player> {
        match &self.identity {
            Some(Identity::Player(player)) => Ok(player),
            _ => Err(Failure::internal("a player's route admits others")),
        }
    }

    /// The path's `account`, which for a player must be their own.
    pub fn own_account(&self) -> Result<&str> {
        let account = self.path("account");
        match &self.identity {
            Some(Identity::Player(player)) if player.account != account => Err(Failure::new(
                Code::Forbidden,
                "a player may reach only their own data",
            )),
            _ => Ok(account),
        }
    }

    pub fn server(&self) -> Result<&Instance> {
        match &self.identity {
            Some(Identity::Server(server)) => Ok(server),
            _ => Err(Failure::internal("a server's route admits others")),
        }
    }

    /// A part of the path, which is a plain name. `game` is one that exists.
    pub fn path(&self, name: &str) -> &str {
        let found = self.parameters.iter().find(|parameter| parameter.0 == name);
        &found.expect("the route has this parameter").1
    }

    pub fn path_number(&self, name: &str) -> Result<i64> {
        let number = self.path(name).parse::<u32>().map(i64::from);
        number.map_err(|_| Failure::invalid(format!("`{name}` must be a whole number below 2^32")))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.parts.headers.get(name)?.to_str().ok()
    }

    pub(super) fn target(&self) -> &str {
        self.parts.uri.path()
    }

    pub fn query(&self) -> &str {
        self.parts.uri.query().unwrap_or_default()
    }

    /// Counts one more of `what` from the caller's network, and refuses more than `max` a minute.
    pub async fn throttle_network(&self, key: &str, max: u32, what: &str) -> Result<()> {
        let (key, what) = (
            format!("{key}/{}", self.network()),
            format!("{what} from this address"),
        );
        self.throttle(&key, max, &what).await
    }

    /// The caller's network, for throttling: an IPv4 address, or the /64 of an IPv6 one.
    pub fn network(&self) -> String {
        match self.address() {
            IpAddr::V4(address) => address.to_string(),
            IpAddr::V6(address) => format!("{:x}", address.to_bits() >> 64),
        }
    }

    pub fn address(&self) -> IpAddr {
        let peer = self.parts.extensions.get::<SocketAddr>();
        let headers = self.parts.headers.get_all("x-forwarded-for").iter();
        let proxies = &self.settings.trusted_proxies;
        mecs_net::link::client_address(
            peer.expect("the listener notes each peer").ip(),
            headers.map(|header| header.as_bytes()),
            |address| proxies.iter().any(|proxy| proxy.contains(address)),
        )
    }
}
