//! Origins, and the address for browsers. `web/tests` plays through them in Chromium.

use mecs_platform::Config;

use crate::rig::{Kind, Rig, config, quick_join};

const SITE: &str = "https://play.example.com";
const ORIGINS: &str = "[browsers]\norigins = ['https://Play.example.com:443/']\n";

#[test]
fn a_browser_is_answered_only_from_a_named_origin() {
    let rig = Rig::new(
        Kind::Embedded,
        &format!("{ORIGINS}[limits]\nsign_ups_per_address = 1"),
    );
    let guest = |rig: &Rig, origin| {
        rig.request(
            "POST /v1/guests",
            &[("Origin", origin)],
            br#"{"name": "Ada"}"#,
        )
    };
    let preflight = |origin| {
        let headers = [("Origin", origin), ("Access-Control-Request-Method", "GET")];
        rig.request("OPTIONS /v1/me", &headers, b"")
    };
    for origin in ["https://example.com", "http://play.example.com", "null"] {
        for answer in [guest(&rig, origin), preflight(origin)] {
            assert_eq!(
                (answer.status, &answer.json()["code"]),
                (403, &"forbidden".into())
            );
            assert!(!answer.headers.contains_key("access-control-allow-origin"));
        }
    }
    let asked = preflight(SITE);
    assert!(
        asked
            .header("access-control-allow-headers")
            .contains("authorization")
    );
    // The refused requests made no account, and the page can read a refusal too.
    for (answer, status) in [
        (asked, 200),
        (guest(&rig, SITE), 200),
        (guest(&rig, SITE), 429),
    ] {
        assert_eq!(answer.status, status);
        assert_eq!(answer.header("access-control-allow-origin"), SITE);
    }
    assert_eq!(guest(&Rig::new(Kind::Embedded, ""), SITE).status, 403);
}

#[test]
fn a_seat_has_both_addresses_and_its_server_learns_the_origins() {
    let keys = format!("web_address = 'wss://play.example.com/{{host}}/{{port}}'\n{ORIGINS}");
    let mut rig = Rig::prepare(Kind::Embedded, &keys);
    rig.settings.trusted_proxies = vec!["10.0.0.0/8".parse().unwrap()];
    let rig = rig.start();
    let seat = quick_join(&rig.guest(0));
    let expected = format!("wss://play.example.com/{}", seat.address.replace(':', "/"));
    assert_eq!(seat.web_address, Some(expected));
    let terms = rig
        .fakes
        .at(&seat.address)
        .registration
        .web
        .clone()
        .unwrap();
    assert_eq!(terms.origins, [SITE]);
    assert_eq!(terms.trusted_proxies, ["10.0.0.0/8"]);

    let rig = Rig::new(Kind::Embedded, ORIGINS);
    let seat = quick_join(&rig.guest(0));
    assert_eq!(seat.web_address, None);
    assert_eq!(rig.fakes.at(&seat.address).registration.web, None);
}

#[test]
fn a_mistake_in_the_file_is_explained() {
    let origins = [
        "*",
        "example.com",
        "https://*.example.com",
        "https://example.com/game",
        "ws://a",
    ];
    let origins = origins.map(|it| {
        (
            format!("[browsers]\norigins = ['{it}']"),
            "an origin is like",
        )
    });
    let addresses = [
        "wss://example.com",
        "https://a/{port}",
        "ws://{name}:{port}",
        "{port}",
    ];
    let addresses =
        addresses.map(|it| (format!("web_address = '{it}'\n{ORIGINS}"), "is like `wss:"));
    let alone = (
        "web_address = 'ws://{host}:{port}'".into(),
        "needs `origins`",
    );
    for (keys, cause) in origins.into_iter().chain(addresses).chain([alone]) {
        let error = Config::from_toml(&config(&keys), ".").unwrap_err();
        assert!(error.to_string().contains(cause), "{keys}: {error}");
    }
}
