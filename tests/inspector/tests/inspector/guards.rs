//! Who may ask.

use super::*;
use mecs_inspector::Page;
use std::io::{Read, Write};
use std::net::TcpStream;

/// The page's own host and token.
fn parts(page: &Page) -> (&str, &str) {
    let rest = page.address().strip_prefix("http://").unwrap();
    rest.strip_suffix('/').unwrap().split_once('/').unwrap()
}

/// Sends a request to the page's own socket, and gives the whole response.
fn send(page: &Page, line: &str, headers: &str, body: &str) -> String {
    let mut stream = TcpStream::connect(parts(page).0).unwrap();
    let head = format!(
        "{line} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {}",
        body.len()
    );
    stream
        .write_all(format!("{head}\r\n\r\n{body}").as_bytes())
        .unwrap();
    let mut response = String::new();
    // A refusal may close the connection while some of the body is unread.
    _ = stream.read_to_string(&mut response);
    response
}

#[test]
fn only_the_token_from_the_pages_own_host_and_origin_is_answered() {
    let page = replay().serve(0).unwrap();
    let (host, token) = parts(&page);
    assert!(host.starts_with("127.0.0.1:") && token.len() == 32);
    let (own, ask) = (format!("Host: {host}\r\n"), format!("POST /{token}/ask"));
    let near_miss = format!(
        "POST /{}{}/ask",
        &token[..31],
        if token.ends_with('0') { 1 } else { 0 }
    );
    for (line, headers, status) in [
        (ask.as_str(), own.clone(), 200),
        (&ask, format!("{own}Origin: http://{host}\r\n"), 200),
        (
            &ask,
            "Host: localhost:9\r\nOrigin: http://localhost:9\r\n".into(),
            200,
        ),
        (&ask, String::new(), 403),
        (&ask, "Host: game.invalid\r\n".into(), 403),
        (&ask, "Host: localhost.game.invalid\r\n".into(), 403),
        (&ask, "Host: localhost:1@game.invalid\r\n".into(), 403),
        (&ask, format!("{own}Origin: http://game.invalid\r\n"), 403),
        (&ask, format!("{own}Origin: http://127.0.0.1:9\r\n"), 403),
        (&ask, format!("{own}Origin: null\r\n"), 403),
        (&near_miss, own.clone(), 403),
        ("POST //ask", own.clone(), 403),
        ("POST /ask", own.clone(), 403),
        ("GET /", own.clone(), 403),
        ("GET /main.js", own.clone(), 403),
        (&format!("GET /{token}/ask"), own.clone(), 404),
        (&format!("GET /{token}/../Cargo.toml"), own.clone(), 404),
    ] {
        let body = if line.starts_with("POST") {
            r#"{"ask":"value"}"#
        } else {
            ""
        };
        let response = send(&page, line, &headers, body);
        assert!(
            response.starts_with(&format!("HTTP/1.1 {status}")),
            "{line} {headers}: {response}"
        );
        assert_eq!(response.contains("Score"), status == 200);
        assert!(!response.contains(token) && response.contains("default-src 'none'"));
    }
    assert!(!format!("{page:?}").contains(token));
}

#[test]
fn a_bad_question_gets_its_cause() {
    let page = replay().serve(0).unwrap();
    let (host, token) = parts(&page);
    for (body, expected) in [
        ("{", "EOF while parsing"),
        (r#"{"ask":"why"}"#, "unknown variant `why`"),
        (r#"{"ask":"value","tik":3}"#, "unknown field `tik`"),
        (
            r#"{"ask":"value","entity":"hero"}"#,
            "is no entity; write one as in 12v1",
        ),
        (
            r#"{"ask":"value","field":"Health"}"#,
            "`Health` is a component, so name an entity",
        ),
        (
            r#"{"ask":"value","entity":"4000000000v1"}"#,
            "is not alive at tick 300",
        ),
        (r#"{"ask":"entities","limit":1001}"#, "at most 1000 rows"),
        (&"[".repeat(999), "recursion limit"),
        (&" ".repeat(65537), "at most 64 KiB"),
    ] {
        let response = send(
            &page,
            &format!("POST /{token}/ask"),
            &format!("Host: {host}\r\n"),
            body,
        );
        assert!(
            response.starts_with("HTTP/1.1 4") && response.contains(expected),
            "{response}"
        );
    }
}

#[test]
fn each_page_has_its_own_token_and_port_until_it_is_dropped() {
    let [first, second] = [(); 2].map(|()| replay().serve(0).unwrap());
    assert_ne!(parts(&first).1, parts(&second).1);
    let (host, token) = parts(&first);
    let port: u16 = host.split_once(':').unwrap().1.parse().unwrap();
    let error = replay().serve(port).unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("cannot serve on port {port}: ")),
        "{error}"
    );

    let mut stream = TcpStream::connect(host).unwrap();
    write!(
        stream,
        "GET /{token}/icon.svg HTTP/1.1\r\nHost: {host}\r\n\r\n"
    )
    .unwrap();
    stream.read_exact(&mut [0; 12]).unwrap();
    drop(first);
    stream
        .set_read_timeout(Some(Duration::from_secs(20)))
        .unwrap();
    stream.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn every_file_of_the_page_is_served() {
    let page = replay().serve(0).unwrap();
    let (host, token) = parts(&page);
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../mecs-inspector/page");
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        let response = send(
            &page,
            &format!("GET /{token}/{name}"),
            &format!("Host: {host}\r\n"),
            "",
        );
        let text = std::fs::read_to_string(entry.path()).unwrap();
        assert_eq!(
            response.ends_with(&text),
            !name.ends_with(".d.ts"),
            "{name}"
        );
    }
}
