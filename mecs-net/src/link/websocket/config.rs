//! Whom a WebSocket link serves, and its limits.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use ipnet::IpNet;
use tungstenite::http::Uri;

/// A [`WebSocketLink`](super::WebSocketLink)'s settings. By default it serves only the pages of
/// the browser's own machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WebSocketConfig {
    /// The pages that may connect, each like `https://play.example.com`, or `*` for any. With none,
    /// those at `localhost`, `127.0.0.1` and `[::1]` may. A program that is no browser always may.
    pub origins: Vec<String>,
    /// The proxies whose entries in `X-Forwarded-For` are believed: by default, this machine.
    pub trusted_proxies: Vec<IpNet>,
    /// How many sockets may be open, or opening.
    pub sockets_max: usize,
    /// How many of them an IPv4 address or an IPv6 /64 may have, unless it is loopback.
    pub host_sockets_max: usize,
    /// How long a socket may take to open.
    pub handshake_timeout: Duration,
    /// An open socket is closed when nothing has been sent on it for this long.
    pub idle_timeout: Duration,
    /// A socket that sends more, after a second's burst, is closed. Each message counts as 128
    /// bytes more than it has.
    pub receive_bytes_per_second_max: u32,
}

impl Default for WebSocketConfig {
    fn default() -> Self {
        let loopback: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        Self {
            origins: Vec::new(),
            trusted_proxies: loopback.map(IpNet::from).into(),
            sockets_max: 4096,
            host_sockets_max: 64,
            handshake_timeout: Duration::from_secs(5),
            idle_timeout: Duration::from_secs(30),
            receive_bytes_per_second_max: 1 << 20,
        }
    }
}

impl WebSocketConfig {
    /// The default limits, for pages from these [`origins`](Self::origins).
    pub fn for_origins(origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            origins: origins.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    /// An origin with a path, or with its scheme's own port, would never match what a browser sends.
    pub(super) fn check(&self) -> io::Result<()> {
        let is_origin = |text: &str| {
            let uri = text.parse::<Uri>().unwrap_or_default();
            let parts = uri.scheme_str().zip(uri.authority());
            parts.is_some_and(|(scheme, authority)| {
                text.eq_ignore_ascii_case(&format!("{scheme}://{authority}"))
                    && !text.contains(['*', '@'])
                    && !matches!(
                        (scheme, uri.port_u16()),
                        ("http", Some(80)) | ("https", Some(443))
                    )
            })
        };
        match self.origins.iter().find(|it| *it != "*" && !is_origin(it)) {
            Some(text) => Err(io::Error::new(
                ErrorKind::InvalidInput,
                format!(
                    "{text:?} is not an origin: write one like `https://play.example.com`, with no path"
                ),
            )),
            None => Ok(()),
        }
    }

    pub(super) fn allows(&self, origin: &[u8]) -> bool {
        if self.origins.is_empty() {
            let uri = Uri::try_from(origin).unwrap_or_default();
            return matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
        }
        (self.origins.iter()).any(|it| it == "*" || it.as_bytes().eq_ignore_ascii_case(origin))
    }

    pub(super) fn trusts(&self, address: &IpAddr) -> bool {
        self.trusted_proxies.iter().any(|it| it.contains(address))
    }
}
