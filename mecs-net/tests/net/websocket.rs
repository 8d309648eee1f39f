//! The WebSocket link, with tungstenite in a browser's place. `web/tests` has real browsers.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use mecs_net::link::{Link, UdpLink, WebSocketConfig, WebSocketLink};
use mecs_net::transport::{DATAGRAM_BYTES_MAX, Datagram};
use tungstenite::{ClientRequestBuilder, Message};

const PATIENCE: Duration = Duration::from_secs(30);

type Page = tungstenite::WebSocket<TcpStream>;

fn try_listen(config: WebSocketConfig) -> std::io::Result<WebSocketLink> {
    WebSocketLink::new(UdpLink::loopback(0)?, ([127, 0, 0, 1], 0).into(), config)
}

fn listen(adjust: impl FnOnce(&mut WebSocketConfig)) -> WebSocketLink {
    let mut config = WebSocketConfig::default();
    adjust(&mut config);
    try_listen(config).unwrap()
}

fn dial(link: &WebSocketLink) -> TcpStream {
    let stream = TcpStream::connect(link.web_address()).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

fn try_open(link: &WebSocketLink, headers: &[(&str, &str)]) -> Option<Page> {
    let request =
        ClientRequestBuilder::new(format!("ws://{}", link.web_address()).parse().unwrap());
    let request = (headers.iter()).fold(request, |it, &(name, value)| it.with_header(name, value));
    Some(tungstenite::client(request, dial(link)).ok()?.0)
}

fn open(link: &WebSocketLink, headers: &[(&str, &str)]) -> Page {
    try_open(link, headers).unwrap()
}

fn receive(link: &WebSocketLink) -> Datagram {
    let mut datagram = Datagram::default();
    assert!(link.receive(&mut datagram, PATIENCE).unwrap());
    datagram
}

/// The address under which the link hears the page.
fn greet(link: &WebSocketLink, page: &mut Page) -> SocketAddr {
    page.send(Message::binary(&b"hello"[..])).unwrap();
    let datagram = receive(link);
    assert_eq!(datagram.bytes(), b"hello");
    datagram.peer
}

fn send(link: &WebSocketLink, peer: SocketAddr, bytes: &[u8]) {
    link.send(&Datagram::new(peer, bytes).unwrap()).unwrap();
}

#[track_caller]
fn assert_closed(mut page: Page, code: u16, reason: &str) {
    let Message::Close(Some(frame)) = page.read().unwrap() else {
        panic!("the socket is open");
    };
    assert_eq!(u16::from(frame.code), code, "{frame}");
    assert!(frame.reason.contains(reason), "{frame}");
}

#[test]
fn browsers_and_udp_clients_each_get_their_own_datagrams() {
    let link = listen(|_| {});
    let mut pages = [open(&link, &[]), open(&link, &[])];
    let peers = pages.each_mut().map(|page| greet(&link, page));
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    udp.send_to(b"native", link.local_address()).unwrap();
    let native = receive(&link);
    assert_eq!(native.peer, udp.local_addr().unwrap());

    link.send(&native).unwrap();
    assert_eq!(udp.recv(&mut [0; 16]).unwrap(), 6);
    for ((page, peer), byte) in pages.iter_mut().zip(peers).zip(1..) {
        let full = [byte; DATAGRAM_BYTES_MAX];
        page.send(Message::binary(full.to_vec())).unwrap();
        let datagram = receive(&link);
        assert_eq!((datagram.peer, datagram.bytes()), (peer, &full[..]));
        link.send(&datagram).unwrap();
        assert_eq!(page.read().unwrap().into_data(), &full[..]);
    }
}

#[test]
fn only_the_named_origins_connect_and_by_default_only_local_ones() {
    let site = "https://play.example.com";
    for (origins, allowed, refused) in [
        (
            &[][..],
            "http://localhost:5173",
            &[site, "null", "http://localhost.example.com"][..],
        ),
        (
            &[site],
            site,
            &[
                "http://localhost",
                "http://play.example.com",
                "https://play.example.com:1",
            ],
        ),
        (&["*"], "null", &[]),
    ] {
        let link = try_listen(WebSocketConfig::for_origins(origins.iter().copied())).unwrap();
        greet(&link, &mut open(&link, &[("Origin", allowed)]));
        for origin in refused {
            assert_closed(open(&link, &[("Origin", origin)]), 1008, "origin");
        }
    }
    for bad in [
        "",
        "example.com",
        "https://a.example/",
        "https://a.example:443",
        "https://*.example",
    ] {
        let error = try_listen(WebSocketConfig::for_origins([bad]))
            .err()
            .expect(bad);
        assert!(error.to_string().contains("is not an origin"), "{error}");
    }
}

#[test]
fn a_message_that_is_no_datagram_closes_its_socket() {
    let link = listen(|_| {});
    for (message, code, reason) in [
        (
            Message::binary(vec![0; DATAGRAM_BYTES_MAX + 1]),
            1009,
            "larger",
        ),
        (Message::text("hello"), 1003, "not binary"),
    ] {
        let mut page = open(&link, &[]);
        page.send(message).unwrap();
        assert_closed(page, code, reason);
    }
}

#[test]
fn a_socket_that_sends_too_fast_is_closed_and_others_go_on() {
    let link = listen(|config| config.receive_bytes_per_second_max = 2000);
    let (mut flood, mut other) = (open(&link, &[]), open(&link, &[]));
    (0..200).for_each(|_| flood.write(Message::Pong(Default::default())).unwrap());
    flood.flush().unwrap();
    assert_closed(flood, 1008, "too fast");
    greet(&link, &mut other);
}

#[test]
fn sockets_that_never_open_or_are_never_used_are_closed() {
    let link = listen(|config| config.handshake_timeout = Duration::from_millis(50));
    for start in ["", "GET / HTTP/1.1\r\n", "GET / HTTP/1.1\r\n\r\n", "\0\0"] {
        let mut stream = dial(&link);
        stream.write_all(start.as_bytes()).unwrap();
        let end = stream.read(&mut [0]).map_err(|error| error.kind());
        assert!(
            matches!(end, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)),
            "{end:?}"
        );
    }
    let link = listen(|config| config.idle_timeout = Duration::from_millis(50));
    assert_closed(open(&link, &[]), 1001, "idle");
}

#[test]
fn sockets_are_limited_in_all_and_for_each_host_behind_a_trusted_proxy() {
    let link = listen(|config| (config.sockets_max, config.host_sockets_max) = (3, 1));
    let from = |entries| open(&link, &[("X-Forwarded-For", entries)]);
    let mut first = from("192.0.2.1");
    assert_eq!(
        greet(&link, &mut first).ip().to_canonical().to_string(),
        "192.0.2.1"
    );
    assert_closed(from("192.0.2.9, 192.0.2.1"), 1013, "too many");
    let mut second = from("2001:db8::1");
    greet(&link, &mut second);
    assert_closed(from("2001:db8::2"), 1013, "too many");
    let _third = open(&link, &[]);
    assert!(try_open(&link, &[]).is_none());

    // The end of the stream shows that the link has let go of it.
    first.close(None).unwrap();
    first.get_mut().read_to_end(&mut Vec::new()).unwrap();
    greet(&link, &mut from("192.0.2.1"));

    let link = listen(|config| config.trusted_proxies.clear());
    let peer = greet(&link, &mut open(&link, &[("X-Forwarded-For", "192.0.2.1")]));
    assert!(peer.ip().to_canonical().is_loopback());
}

/// Reads up to a datagram that is sent now, and gives those before it.
fn backlog(link: &WebSocketLink, page: &mut Page) -> Vec<tungstenite::Bytes> {
    let (start, mut backlog) = (Instant::now(), Vec::new());
    let pause = Some(Duration::from_millis(20));
    page.get_ref().set_read_timeout(pause).unwrap();
    while start.elapsed() < PATIENCE {
        match page.read().map(Message::into_data) {
            Ok(bytes) if bytes == "now" => return backlog,
            Ok(bytes) => backlog.push(bytes),
            Err(_) => send(link, greet(link, page), b"now"),
        }
    }
    panic!("the socket did not recover");
}

#[test]
fn a_socket_that_is_not_read_queues_little_and_recovers() {
    let link = listen(|_| {});
    let mut page = open(&link, &[]);
    for _ in 0..20 {
        let peer = greet(&link, &mut page);
        (0..1000).for_each(|_| send(&link, peer, &[7; 1000]));
    }
    // Of 20 MB, it is only what the page's own system took.
    let backlog = backlog(&link, &mut page);
    assert!((1..400).contains(&backlog.len()), "{}", backlog.len());
    assert!(backlog.iter().all(|datagram| **datagram == [7; 1000]));
}

#[test]
fn a_silent_page_is_sent_nothing_until_it_speaks() {
    let link = listen(|_| {});
    let mut page = open(&link, &[]);
    let peer = greet(&link, &mut page);
    std::thread::sleep(Duration::from_millis(700));
    send(&link, peer, b"old");
    assert_eq!(backlog(&link, &mut page), [""; 0]);
}
