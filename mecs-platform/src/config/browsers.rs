//! What the file says of browsers: which pages may call, and where they reach a game server.

use serde::Deserialize;
use url::Url;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Browsers {
    pub origins: Vec<Origin>,
}

/// As a browser spells it in `Origin`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Origin(pub String);

impl TryFrom<String> for Origin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok().filter(|_| !text.contains('*'));
        let origin = url.and_then(|url| {
            let origin = url.origin().ascii_serialization();
            (url.scheme().starts_with("http") && url.as_str() == format!("{origin}/"))
                .then_some(origin)
        });
        origin
            .map(Self)
            .ok_or("an origin is like `https://play.example.com`, with no path and no `*`")
    }
}

/// A WebSocket's URL, with `{port}` and perhaps `{host}` for those of a game server.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct WebAddress(String);

impl WebAddress {
    /// For the server at this `host:port`.
    pub fn of(&self, address: &str) -> String {
        let (host, port) = address.rsplit_once(':').unwrap_or_default();
        self.0.replace("{port}", port).replace("{host}", host)
    }
}

impl TryFrom<String> for WebAddress {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let pattern = Self(text);
        let sample = pattern.of("example.com:7701");
        let is_socket = |url: Url| matches!(url.scheme(), "ws" | "wss");
        let is_valid = pattern.0.contains("{port}")
            && !sample.contains(['{', '}', '#'])
            && Url::parse(&sample).is_ok_and(is_socket);
        is_valid.then_some(pattern).ok_or(
            "a `web_address` is like `wss://play.example.com/play/{port}` or `ws://{host}:{port}`",
        )
    }
}
