//! Bad input, and the routes that every process has.

use std::collections::BTreeSet;

use mecs_platform::{Server, Service};
use mecs_platform_client::Platform;
use serde_json::Value;

use crate::rig::{Kind, OPERATOR_TOKEN, Rig, bearer, listed, request};

on_both_stores!(
    bad_input_gets_a_4xx_that_names_the_cause,
    health_and_metrics_are_served,
    a_database_that_only_reads_is_not_ready,
);

fn bad_input_gets_a_4xx_that_names_the_cause(kind: Kind) {
    let rig = Rig::new(kind, "");
    let (player, operator) = (bearer(&rig.guest(0)), format!("Bearer {OPERATOR_TOKEN}"));
    let (long, deep) = (
        "x".repeat(1 << 20),
        format!(r#"{{"x": {}"#, "[".repeat(4000)),
    );
    let cases = [
        ("POST /v1/guests", "", "", 400, "missing field `name`"),
        ("POST /v1/guests", "", "{", 400, "EOF while parsing"),
        (
            "POST /v1/guests",
            "",
            r#"{"name": 5}"#,
            400,
            "expected a string",
        ),
        (
            "POST /v1/guests",
            "",
            r#"{"name": " "}"#,
            400,
            "`name` must not be empty",
        ),
        (
            "POST /v1/guests",
            "",
            r#"{"name": "a\u0000b"}"#,
            400,
            "no control characters",
        ),
        (
            "POST /v1/guests",
            "",
            r#"{"name": "a\u202eb"}"#,
            400,
            "no control characters",
        ),
        (
            "POST /v1/guests",
            "",
            r#"{"name": "123456789012345678901234567890123"}"#,
            400,
            "at most 32 characters",
        ),
        ("POST /v1/guests", "", &deep, 400, "cannot be read"),
        ("POST /v1/guests", "", &long, 413, "the limit is 4096 bytes"),
        (
            "POST /v1/accounts",
            "",
            r#"{"username": "a b", "password": "12345678"}"#,
            400,
            "`username` must be",
        ),
        (
            "POST /v1/accounts",
            "",
            r#"{"username": "ada", "password": "1234567"}"#,
            400,
            "at least 8 characters",
        ),
        ("DELETE /v1/guests", "", "", 405, "no such method"),
        ("GET /v2/me", "", "", 404, "no such route"),
        (
            "GET /v1/accounts/a%00b",
            &player,
            "",
            400,
            "`account` must be",
        ),
        ("GET /v1/accounts/%FF", &player, "", 400, "not UTF-8"),
        (
            "GET /v1/games/chess/matches",
            &player,
            "",
            404,
            "no game `chess`",
        ),
        (
            "GET /v1/games/arena/matches?limit=0",
            &player,
            "",
            400,
            "from 1 to 200",
        ),
        (
            "GET /v1/games/arena/matches?limit=201",
            &player,
            "",
            400,
            "from 1 to 200",
        ),
        (
            "GET /v1/games/arena/matches?open=maybe",
            &player,
            "",
            400,
            "the query cannot be read",
        ),
        (
            "GET /v1/games/arena/assets/-1",
            &player,
            "",
            400,
            "`version` must be a whole number",
        ),
        (
            "GET /v1/games/arena/leaderboards/wins?after=x",
            &player,
            "",
            400,
            "`after` must be",
        ),
        (
            "GET /v1/games/arena/events?message=%00",
            &operator,
            "",
            400,
            "no NUL",
        ),
    ];
    for (line, token, body, status, cause) in cases {
        let answer = rig.request(line, &[("authorization", token)], body.as_bytes());
        let message = answer.json()["message"].as_str().unwrap().to_owned();
        assert!(
            answer.status == status && message.contains(cause),
            "{line}: {} {message}",
            answer.status
        );
    }
    assert_eq!(
        rig.request(
            "POST /v1/guests",
            &[("transfer-encoding", "chunked")],
            long.as_bytes()
        )
        .status,
        413
    );
    assert_eq!(
        rig.request(
            "POST /v1/guests",
            &[],
            "\u{feff}{\r\n\"name\": \"Ada\"}\r\n".as_bytes()
        )
        .status,
        200
    );
}

fn health_and_metrics_are_served(kind: Kind) {
    let mut rig = Rig::prepare(kind, "");
    rig.settings.metrics_listen = Some(rig.settings.listen);
    let rig = rig.start();
    let private = format!("http://{}", rig.replicas[0].metrics_address().unwrap());
    assert_eq!(rig.request("GET /metrics", &[], b"").status, 401);
    assert_eq!(request(&private, "POST /v1/guests", &[], b"").status, 404);
    assert_eq!(rig.request("GET /healthz", &[], b"").status, 200);
    rig.replica(1).ready().unwrap();
    rig.play();
    let lines = [
        r#"mecs_requests_total{method="POST",route="/v1/games/{game}/quick-join",status="200"} 1"#,
        r#"mecs_request_seconds_count{method="POST",route="/v1/guests"} 1"#,
        r#"mecs_instances{game="arena",state="ready"} 1"#,
        r#"mecs_matches{game="arena",state="running"} 1"#,
    ];
    crate::rig::until(|| {
        let metrics = request(&private, "GET /metrics", &[], b"");
        lines
            .iter()
            .all(|line| metrics.text().lines().any(|shown| shown == *line))
    });
}

fn a_database_that_only_reads_is_not_ready(kind: Kind) {
    let rig = Rig::new(kind, "");
    rig.replica(0).ready().unwrap();
    let lock = match kind {
        Kind::Embedded => "BEGIN IMMEDIATE",
        Kind::External => "BEGIN; LOCK probe IN EXCLUSIVE MODE",
    };
    let status = crate::stores::holding(&rig.settings.stores, lock, || {
        rig.request("GET /readyz", &[], b"").status
    });
    assert_eq!(status, 503);
    crate::rig::until(|| rig.replica(0).ready().is_ok());
}

#[test]
fn every_operation_has_its_own_id_and_says_whether_it_needs_a_body() {
    let description: Value = serde_json::from_str(&mecs_platform::openapi()).unwrap();
    let paths = description["paths"].as_object().unwrap().values();
    let (mut ids, mut optional) = (BTreeSet::new(), BTreeSet::new());
    for operation in paths.flat_map(|path| path.as_object().unwrap().values()) {
        let id = operation["operationId"].as_str().unwrap();
        assert!(ids.insert(id), "{id}");
        if operation
            .get("requestBody")
            .is_some_and(|body| body["required"] != true)
        {
            optional.insert(id);
        }
    }
    assert_eq!(
        optional,
        [
            "banAccount",
            "createMatch",
            "deleteAccount",
            "enterQueue",
            "finishMatch",
            "joinMatch",
            "logOut",
            "quickJoin"
        ]
        .into()
    );
}

#[test]
fn description_is_served_and_its_references_resolve() {
    let answer = Rig::new(Kind::Embedded, "").request("GET /openapi.json", &[], b"");
    let description = answer.json();
    assert_eq!(
        description,
        serde_json::from_str::<Value>(&mecs_platform::openapi()).unwrap()
    );
    let references: Vec<_> = answer.text().split(r##""$ref":"#"##).skip(1).collect();
    assert!(references.len() > 50);
    for reference in references {
        let pointer = reference.split('"').next().unwrap();
        assert!(description.pointer(pointer).is_some(), "{pointer}");
    }
}

#[test]
#[ignore = "needs Redis and Postgres: run .ci/services"]
fn each_service_runs_alone_on_redis_and_postgres() {
    let rig = Rig::new(Kind::External, "");
    let (_, seat, ..) = rig.play();
    let alone = |service| {
        let mut settings = rig.settings.clone();
        (settings.services, settings.url) = (vec![service], Some(rig.replicas[0].url()));
        Server::start(settings).unwrap()
    };
    let (auth, directory) = (alone(Service::Auth), alone(Service::Directory));
    let login = Platform::new(&auth.url())
        .unwrap()
        .guest("Ada")
        .unwrap()
        .login();
    let player = Platform::new(&directory.url()).unwrap().resume(login);
    assert_eq!(listed(&player), std::slice::from_ref(&seat.match_id));
    assert_eq!(crate::rig::quick_join(&player).match_id, seat.match_id);

    rig.operator().publish("arena", []).unwrap();
    let routes = [
        format!("GET /v1/accounts/{}", seat.account),
        "GET /v1/games/arena/matches".to_owned(),
        "GET /v1/games/arena/instances".to_owned(),
        "GET /v1/games/arena/assets/latest".to_owned(),
        format!("GET /v1/games/arena/players/{}", seat.account),
        "GET /v1/games/arena/leaderboards/wins".to_owned(),
    ];
    for (own, &service) in Service::ALL.iter().enumerate() {
        let server = alone(service);
        for (index, line) in routes.iter().enumerate() {
            let status = request(
                &server.url(),
                line,
                &[("authorization", &format!("Bearer {OPERATOR_TOKEN}"))],
                b"",
            )
            .status;
            assert_eq!(
                status,
                if index == own { 200 } else { 404 },
                "{service:?}: {line}"
            );
        }
    }
}
