//! Every route, with every kind of credential.

use std::collections::BTreeSet;

use mecs_platform_client::protocol::{Code, MatchResult};

use crate::rig::{GAME, Kind, OPERATOR_TOKEN, Rig, bearer, eventually, refusal};

on_both_stores!(
    each_route_refuses_the_wrong_credentials,
    credentials_reach_only_their_own
);

/// Who may call: players, servers and the operator. A route with no letter needs no credential.
const ROUTES: &[(&str, &str)] = &[
    ("GET /healthz", ""),
    ("GET /readyz", ""),
    ("GET /metrics", "o"),
    ("GET /openapi.json", ""),
    ("POST /v1/guests", ""),
    ("POST /v1/accounts", ""),
    ("POST /v1/logins", ""),
    ("POST /v1/logins/refresh", ""),
    ("GET /v1/me", "p"),
    ("POST /v1/me/upgrade", "p"),
    ("POST /v1/me/password", "p"),
    ("POST /v1/me/logout", "p"),
    ("GET /v1/accounts/{account}", "pso"),
    ("POST /v1/accounts/{account}/revoke", "o"),
    ("POST /v1/logins/reset", ""),
    ("POST /v1/logins/provider", ""),
    ("GET /v1/providers", ""),
    ("POST /v1/providers/{provider}/sign-in", ""),
    ("POST /v1/providers/{provider}/link", "p"),
    ("GET /v1/providers/{provider}/callback", ""),
    ("GET /v1/accounts", "o"),
    ("GET /v1/accounts/{account}/export", "po"),
    ("GET /v1/accounts/{account}/events", "po"),
    ("POST /v1/accounts/{account}/delete", "po"),
    ("POST /v1/accounts/{account}/ban", "o"),
    ("POST /v1/accounts/{account}/unban", "o"),
    ("POST /v1/accounts/{account}/reset-code", "o"),
    ("GET /v1/log", "o"),
    ("GET /v1/me/party", "p"),
    ("POST /v1/me/party/invite", "p"),
    ("POST /v1/me/party/remove/{account}", "p"),
    ("POST /v1/me/party/leave", "p"),
    ("POST /v1/parties/{party}/accept", "p"),
    ("POST /v1/parties/{party}/decline", "p"),
    ("GET /v1/games/{game}/queues", "po"),
    ("POST /v1/games/{game}/queue", "p"),
    ("GET /v1/me/queue", "p"),
    ("POST /v1/me/queue/leave", "p"),
    ("POST /v1/matches/{match}/leave", "p"),
    ("GET /v1/games/{game}/ratings/{account}", "pso"),
    ("GET /v1/games/{game}/live-matches", "o"),
    ("GET /v1/games/{game}/assets", "o"),
    ("GET /v1/games/{game}/matches", "po"),
    ("POST /v1/games/{game}/matches", "p"),
    ("POST /v1/games/{game}/quick-join", "p"),
    ("GET /v1/matches/{match}", "po"),
    ("POST /v1/matches/{match}/join", "p"),
    ("POST /v1/matches/{match}/end", "o"),
    ("POST /v1/server/register", "s"),
    ("POST /v1/server/heartbeat", "s"),
    ("GET /v1/games/{game}/instances", "o"),
    ("POST /v1/instances/{instance}/drain", "o"),
    ("POST /v1/instances/{instance}/stop", "o"),
    ("PUT /v1/files/{sha256}", "o"),
    ("GET /v1/files/{sha256}", "pso"),
    ("POST /v1/games/{game}/assets", "o"),
    ("GET /v1/games/{game}/assets/{version}", "pso"),
    ("GET /v1/server/matches/{match}/{epoch}/checkpoint", "s"),
    ("PUT /v1/server/matches/{match}/{epoch}/checkpoint", "s"),
    (
        "PUT /v1/server/matches/{match}/{epoch}/replay/{offset}",
        "s",
    ),
    ("POST /v1/server/matches/{match}/{epoch}/player-data", "s"),
    ("POST /v1/server/matches/{match}/{epoch}/result", "s"),
    ("POST /v1/server/matches/{match}/{epoch}/events", "s"),
    ("GET /v1/games/{game}/players/{account}", "pso"),
    ("GET /v1/matches/{match}/replays", "o"),
    ("GET /v1/matches/{match}/replays/{epoch}", "o"),
    ("GET /v1/games/{game}/events", "o"),
    ("GET /v1/games/{game}/leaderboards/{board}", "pso"),
    ("GET /v1/games/{game}/leaderboards/{board}/{account}", "pso"),
    // These two end the server's credential, so they come last.
    ("POST /v1/games/{game}/drain", "o"),
    ("POST /v1/server/sign-off", "s"),
];

#[test]
fn the_table_has_every_route_and_agrees_with_the_description() {
    let description: serde_json::Value = serde_json::from_str(&mecs_platform::openapi()).unwrap();
    let mut described = BTreeSet::new();
    for (path, methods) in description["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let schemes = operation["security"].as_array().unwrap().iter();
            let letters: String = schemes
                .flat_map(|it| it.as_object().unwrap().keys())
                .map(|it| &it[..1])
                .collect();
            described.insert((format!("{} {path}", method.to_uppercase()), letters));
        }
    }
    assert_eq!(
        described,
        ROUTES
            .iter()
            .map(|&(line, who)| (line.to_owned(), who.to_owned()))
            .collect()
    );
}

fn each_route_refuses_the_wrong_credentials(kind: Kind) {
    let rig = Rig::new(kind, "");
    let (player, seat, ..) = rig.play();
    let server = rig.fakes.at(&seat.address);
    let revoked = rig.guest(1);
    revoked.log_out(false).unwrap();
    let altered = |token: &str| {
        format!(
            "{}{}",
            &token[..token.len() - 1],
            if token.ends_with('0') { 1 } else { 0 }
        )
    };
    let good = [
        ('p', bearer(&player)),
        ('s', format!("Bearer {}", server.token())),
        ('o', format!("Bearer {OPERATOR_TOKEN}")),
    ];
    let mut bad = vec![
        String::new(),
        "Bearer".to_owned(),
        format!("Basic {OPERATOR_TOKEN}"),
        bearer(&revoked),
    ];
    bad.push(format!("Bearer {}", player.login().refresh_token.reveal()));
    bad.push(format!("Bearer {}", seat.ticket.reveal()));
    bad.extend(good.iter().map(|(_, header)| altered(header)));

    let account = player.account().id;
    for (route, who) in ROUTES.iter().filter(|route| !route.1.is_empty()) {
        let line = route.replace("{game}", GAME);
        let line = if who.contains('p') && !line.contains("/party/") {
            line.replace("{account}", account.as_str())
        } else {
            line
        };
        let line: Vec<_> = line
            .split('/')
            .map(|part| if part.starts_with('{') { "1" } else { part })
            .collect();
        // The body is malformed, so that the right credential changes little.
        let status = |header: &str| {
            rig.request(&line.join("/"), &[("authorization", header)], b"?")
                .status
        };
        for header in &bad {
            assert_eq!(status(header), 401, "{route} with `{header}`");
        }
        for (letter, header) in &good {
            let status = status(header);
            let is_right = if who.contains(*letter) {
                !matches!(status, 401 | 403 | 500..)
            } else {
                status == 403
            };
            assert!(is_right, "{route} gives {letter} {status}");
        }
    }

    for token in [
        player.login().access_token.reveal(),
        server.token(),
        OPERATOR_TOKEN,
    ] {
        let body = format!(r#"{{"refresh_token": "{token}"}}"#);
        assert_eq!(
            rig.request("POST /v1/logins/refresh", &[], body.as_bytes())
                .status,
            401
        );
    }
}

fn credentials_reach_only_their_own(kind: Kind) {
    let rig = Rig::new(
        kind,
        &format!(
            "[game.other]\nservers_min = 1\ncommand = {}",
            crate::fake_server::COMMAND
        ),
    );
    let (player, _, _, tenure) = rig.play();
    let other = eventually(|| {
        rig.fakes
            .all()
            .into_iter()
            .find(|fake| fake.registration.game == "other")
    });
    let account = player.account().id;
    assert_eq!(
        refusal(other.client.player_data(GAME, &account)),
        Code::Forbidden
    );
    assert_eq!(refusal(other.client.checkpoint(&tenure)), Code::Fenced);
    assert_eq!(
        refusal(other.client.finish(&tenure, &MatchResult::default())),
        Code::Fenced
    );
    let line = format!("GET /v1/games/{GAME}/players/{account}");
    assert_eq!(
        rig.request(&line, &[("authorization", &bearer(&rig.guest(1)))], b"")
            .status,
        403
    );
}

#[test]
fn there_is_no_default_operator_token() {
    let mut rig = Rig::prepare(Kind::Embedded, "");
    rig.settings.operator_token = Some("short".to_owned());
    let error = mecs_platform::Server::start(rig.settings.clone()).unwrap_err();
    assert!(error.to_string().contains("at least 32"), "{error}");
    rig.settings.operator_token = None;
    let rig = rig.start();
    for token in ["", OPERATOR_TOKEN] {
        assert_eq!(
            refusal(rig.replica(0).operator(token).drain_game(GAME)),
            Code::Unauthenticated
        );
    }
}
