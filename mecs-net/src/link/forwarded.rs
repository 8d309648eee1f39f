//! Who is behind the proxies of an HTTP request.

use std::net::{IpAddr, SocketAddr};

/// The client's address, from the connection's and the values of `X-Forwarded-For`. Each proxy
/// appends the address that it saw, so only a trusted proxy's entry is believed.
pub fn client_address<'a>(
    peer: IpAddr,
    headers: impl DoubleEndedIterator<Item = &'a [u8]>,
    is_trusted: impl Fn(&IpAddr) -> bool,
) -> IpAddr {
    let mut entries = headers.flat_map(|header| header.split(|&byte| byte == b','));
    let mut address = peer.to_canonical();
    while is_trusted(&address)
        && let Some(earlier) = entries.next_back().and_then(parse)
    {
        address = earlier.to_canonical();
    }
    address
}

/// Some proxies add the port.
fn parse(entry: &[u8]) -> Option<IpAddr> {
    let entry = str::from_utf8(entry).ok()?.trim();
    let with_port = || entry.parse::<SocketAddr>().ok().map(|it| it.ip());
    entry.parse().ok().or_else(with_port)
}
