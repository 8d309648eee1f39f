//! Opens a managed server to browsers, when the platform says so.

use mecs_net::link::{Link, UdpLink};

use crate::Error;
use crate::protocol::WebTerms;

#[cfg(feature = "websocket")]
pub(super) fn admit(udp: UdpLink, terms: &WebTerms) -> Result<Box<dyn Link>, Error> {
    use mecs_net::link::{WebSocketConfig, WebSocketLink};

    let mut config = WebSocketConfig::for_origins(&terms.origins);
    let proxies: Result<_, _> = terms.trusted_proxies.iter().map(|it| it.parse()).collect();
    config.trusted_proxies =
        proxies.map_err(|_| Error::BadAnswer("a proxy is no network".into()))?;
    let address = udp.local_address();
    Ok(Box::new(WebSocketLink::new(udp, address, config)?))
}

#[cfg(not(feature = "websocket"))]
pub(super) fn admit(_: UdpLink, _: &WebTerms) -> Result<Box<dyn Link>, Error> {
    Err(Error::Setup(
        "the game has a `web_address`, so build its server with the `websocket` feature of \
         `mecs-platform-client`"
            .into(),
    ))
}
