//! What the file says of an OpenID Connect provider.

use std::path::PathBuf;

use openidconnect::IssuerUrl;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use url::{Host, Url};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Provider {
    #[serde(deserialize_with = "issuer")]
    pub issuer: IssuerUrl,
    pub client_id: String,
    pub client_secret_file: Option<PathBuf>,
    /// How browsers reach the platform, if not as game servers do.
    pub platform_url: Option<Url>,
    #[serde(default)]
    pub return_urls: Vec<Url>,
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

fn issuer<'de, D: Deserializer<'de>>(deserializer: D) -> Result<IssuerUrl, D::Error> {
    let issuer = IssuerUrl::deserialize(deserializer)?;
    match issuer.url().scheme() {
        "https" => Ok(issuer),
        "http" if is_loopback(issuer.url()) => Ok(issuer),
        _ => Err(D::Error::custom(
            "an `issuer` must start with `https://`, except on loopback",
        )),
    }
}
