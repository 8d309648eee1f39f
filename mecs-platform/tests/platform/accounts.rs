use std::sync::{Arc, Mutex};

use mecs_platform_client::protocol::{Code, Login};

use crate::rig::{Kind, Rig, at_once, refusal, until};
use crate::stores::select;

on_both_stores!(
    guest_upgrades_and_keeps_its_id,
    one_of_many_gets_a_username,
    expired_access_token_is_refreshed_and_kept,
    spent_refresh_token_ends_the_login,
    refresh_whose_answer_was_lost_can_be_repeated,
    revocation_holds_at_once_on_every_replica,
    new_password_ends_the_other_logins,
    restart_neither_logs_out_nor_revives,
    guesses_are_throttled_by_username_and_address,
    sign_ups_and_requests_are_throttled,
    only_named_proxies_are_believed,
    a_name_must_show_something,
    database_holds_no_password_or_token,
);

const PASSWORD: &str = "correct horse";

/// The status that an access token gets, with no refresh behind it.
fn status(rig: &Rig, replica: usize, login: &Login) -> u16 {
    let header = format!("Bearer {}", login.access_token.reveal());
    crate::rig::request(
        rig.replica(replica).url(),
        "GET /v1/me",
        &[("authorization", &header)],
        b"",
    )
    .status
}

fn guest_upgrades_and_keeps_its_id(kind: Kind) {
    let rig = Rig::new(kind, "");
    let guest = rig.replica(0).guest(" Zoë'); -- 🎮 ").unwrap();
    let before = guest.me().unwrap();
    assert_eq!(
        (before.name.as_str(), before.is_guest),
        ("Zoë'); -- 🎮", true)
    );

    rig.replica(1).sign_up("Taken", PASSWORD).unwrap();
    assert_eq!(
        guest.upgrade("taKEN", PASSWORD).unwrap_err().to_string(),
        "the username `taKEN` is taken"
    );
    let after = guest.upgrade("Zoe", PASSWORD).unwrap();
    assert_eq!((&after.id, after.is_guest), (&before.id, false));
    assert_eq!(guest.me().unwrap(), after);
    assert_eq!(refusal(guest.upgrade("Again", PASSWORD)), Code::Conflict);

    assert_eq!(
        rig.replica(1).log_in("zoe", PASSWORD).unwrap().account(),
        after
    );
    let wrong = rig.replica(1).log_in("zoe", "wrong password").unwrap_err();
    assert_eq!(wrong.code(), Some(Code::Unauthenticated));
    assert_eq!(
        rig.replica(1)
            .log_in("nobody", PASSWORD)
            .unwrap_err()
            .to_string(),
        wrong.to_string()
    );
    assert_eq!(rig.guest(1).account_of(&after.id).unwrap(), after);
}

fn one_of_many_gets_a_username(kind: Kind) {
    let rig = Rig::new(kind, "");
    let results = at_once(0..6, |index| rig.replica(index).sign_up("ada", PASSWORD));
    let refusals: Vec<_> = results
        .iter()
        .filter_map(|result| result.as_ref().err()?.code())
        .collect();
    assert_eq!(refusals, [Code::Conflict; 5]);
}

fn expired_access_token_is_refreshed_and_kept(kind: Kind) {
    let rig = Rig::new(kind, "[logins]\naccess_seconds = 2");
    let kept = Arc::new(Mutex::new(None));
    let slot = kept.clone();
    let player = rig
        .guest(0)
        .keep_login(move |login| *slot.lock().unwrap() = Some(login.clone()));
    let first = player.login();
    until(|| status(&rig, 1, &first) == 401);
    assert!(
        at_once(0..4, |_| player.me().unwrap())
            .iter()
            .all(|me| *me == first.account)
    );
    assert_ne!(player.login().refresh_token, first.refresh_token);
    assert_eq!(kept.lock().unwrap().clone(), Some(player.login()));
}

fn spent_refresh_token_ends_the_login(kind: Kind) {
    let rig = Rig::new(kind, "");
    let player = rig.guest(0);
    let copy = rig.replica(1).resume(player.login());
    player.refresh().unwrap();
    player.me().unwrap();
    assert_eq!(refusal(copy.refresh()), Code::Unauthenticated);
    assert_eq!(refusal(player.me()), Code::Unauthenticated);
}

fn refresh_whose_answer_was_lost_can_be_repeated(kind: Kind) {
    let rig = Rig::new(kind, "");
    let player = rig.guest(0);
    let lost = rig.replica(1).resume(player.login());
    lost.refresh().unwrap();
    player.refresh().unwrap();
    assert_eq!(refusal(lost.refresh()), Code::Unauthenticated);
    player.me().unwrap();
    player.refresh().unwrap();
}

fn revocation_holds_at_once_on_every_replica(kind: Kind) {
    let rig = Rig::new(kind, "");
    let first = rig.replica(0).sign_up("ada", PASSWORD).unwrap();
    let [second, third] = [(); 2].map(|()| rig.replica(0).log_in("ada", PASSWORD).unwrap());
    let guest = rig.guest(0);
    let statuses =
        || [&first, &second, &third, &guest].map(|player| status(&rig, 1, &player.login()));
    assert_eq!(statuses(), [200, 200, 200, 200]);
    first.log_out(false).unwrap();
    assert_eq!(statuses(), [401, 200, 200, 200]);
    second.log_out(true).unwrap();
    assert_eq!(statuses(), [401, 401, 401, 200]);
    rig.operator().revoke(&guest.account().id).unwrap();
    assert_eq!(statuses(), [401; 4]);
    for player in [first, second, third, guest] {
        assert_eq!(refusal(player.refresh()), Code::Unauthenticated);
    }
}

fn new_password_ends_the_other_logins(kind: Kind) {
    let rig = Rig::new(kind, "");
    let here = rig.replica(0).sign_up("ada", PASSWORD).unwrap();
    let there = rig.replica(1).log_in("ada", PASSWORD).unwrap();
    assert_eq!(
        refusal(here.change_password("a wrong one", "battery staple")),
        Code::Forbidden
    );
    there.me().unwrap();
    here.change_password(PASSWORD, "battery staple").unwrap();
    here.me().unwrap();
    assert_eq!(refusal(there.me()), Code::Unauthenticated);
    assert_eq!(
        refusal(rig.replica(1).log_in("ada", PASSWORD)),
        Code::Unauthenticated
    );
    rig.replica(1).log_in("ada", "battery staple").unwrap();
}

fn restart_neither_logs_out_nor_revives(kind: Kind) {
    let mut rig = Rig::new(kind, "");
    let (stays, leaves) = (rig.guest(0), rig.guest(1));
    leaves.log_out(false).unwrap();
    if let mecs_platform::Stores::External { redis, .. } = &rig.settings.stores {
        crate::stores::redis_command::<()>(redis, &["FLUSHDB"]);
    }
    rig.restart();
    assert_eq!(
        [&stays, &leaves].map(|player| status(&rig, 0, &player.login())),
        [200, 401]
    );
    rig.replica(1).resume(stays.login()).refresh().unwrap();
    assert_eq!(
        refusal(rig.replica(1).resume(leaves.login()).refresh()),
        Code::Unauthenticated
    );
}

fn guesses_are_throttled_by_username_and_address(kind: Kind) {
    let mut rig = Rig::prepare(kind, "[limits]\npasswords_per_username = 1");
    rig.settings.trusted_proxies = vec!["127.0.0.1/32".parse().unwrap()];
    let rig = rig.start();
    rig.replica(0).sign_up("ada", PASSWORD).unwrap();
    let attempt = |replica, from: &str, password: &str| {
        let body = format!(r#"{{"username": "ADA", "password": "{password}"}}"#);
        crate::rig::request(
            rig.replica(replica).url(),
            "POST /v1/logins",
            &[("x-forwarded-for", from)],
            body.as_bytes(),
        )
    };
    assert_eq!(attempt(0, "2001:db8::1", "a wrong one").status, 401);
    // The same /64, whatever the caller itself put in front.
    let throttled = attempt(1, "192.0.2.9, 2001:db8::2", PASSWORD);
    assert_eq!(throttled.status, 429);
    assert!((1..=61).contains(&throttled.header("retry-after").parse::<u32>().unwrap()));
    assert_eq!(
        [0, 1].map(|replica| attempt(replica, "192.0.2.1", PASSWORD).status),
        [200, 200]
    );
    let spread =
        [2, 3, 4, 5, 6].map(|host| attempt(host, &format!("192.0.2.{host}"), "a wrong one").status);
    assert_eq!(spread, [401, 401, 401, 401, 429]);
}

fn sign_ups_and_requests_are_throttled(kind: Kind) {
    let rig = Rig::new(
        kind,
        "[limits]\nsign_ups_per_address = 2\nrequests_per_account = 3\nlogins_per_address = 1",
    );
    let (busy, calm) = (rig.guest(0), rig.guest(1));
    // With no proxy declared, the header counts for nothing.
    let third = rig.request(
        "POST /v1/guests",
        &[("x-forwarded-for", "192.0.2.1")],
        br#"{"name": "third"}"#,
    );
    assert_eq!(
        third.json()["message"],
        "too many new accounts from this address: the limit is 2 a minute"
    );
    assert_eq!(
        [0, 1, 2, 3].map(|replica| status(&rig, replica, &busy.login())),
        [200, 200, 200, 429]
    );
    calm.me().unwrap();
    calm.refresh().unwrap();
    assert_eq!(refusal(calm.refresh()), Code::Throttled);
}

fn database_holds_no_password_or_token(kind: Kind) {
    let rig = Rig::new(kind, "");
    let login = rig.replica(0).sign_up("ada", PASSWORD).unwrap().login();
    let query = "SELECT password_hash || ' ' || refresh_hash || ' ' || hash FROM accounts, logins, access_tokens";
    let stored = select(&rig.settings.stores, query).concat();
    assert!(stored.starts_with("$argon2id$"), "{stored}");
    for secret in [
        PASSWORD,
        login.access_token.reveal(),
        login.refresh_token.reveal(),
    ] {
        assert!(!stored.contains(secret.rsplit('_').next().unwrap()));
    }
}

fn only_named_proxies_are_believed(kind: Kind) {
    let statuses = |proxies: &[&str], headers: &[&str]| {
        let mut rig = Rig::prepare(kind, "[limits]\nsign_ups_per_address = 1");
        rig.settings.trusted_proxies = proxies.iter().map(|it| it.parse().unwrap()).collect();
        let (rig, body) = (rig.start(), br#"{"name": "Ada"}"#);
        let sign_up = |header: &&str| {
            rig.request("POST /v1/guests", &[("x-forwarded-for", header)], body)
                .status
        };
        headers.iter().map(sign_up).collect::<Vec<_>>()
    };
    assert_eq!(
        statuses(&["10.0.0.0/8"], &["192.0.2.1", "192.0.2.2"]),
        [200, 429]
    );
    // The balancer adds its own address after the player's, and the player may put anything before.
    let headers = [
        "192.0.2.1, 10.1.2.3",
        "192.0.2.2:4000,10.1.2.3",
        "192.0.2.3, 192.0.2.1, 10.1.2.3",
        "10.0.0.9, ::ffff:192.0.2.2, 10.1.2.3",
    ];
    assert_eq!(
        statuses(&["127.0.0.1/32", "10.0.0.0/8"], &headers),
        [200, 200, 429, 429]
    );
}

fn a_name_must_show_something(kind: Kind) {
    let platform = Rig::new(kind, "");
    let guest = |name| platform.replica(0).guest(name);
    for name in [
        "\u{200b}",
        "\u{3164}",
        "\u{2800} \u{ffa0}",
        "\u{301}\u{fe0f}",
        "\u{e0041}\u{115f}\u{ad}",
    ] {
        assert_eq!(refusal(guest(name)), Code::Invalid, "{name:?}");
    }
    for name in ["👩\u{200d}🚀", "نامه\u{200c}ای", "e\u{301}", "."] {
        assert_eq!(guest(name).unwrap().account().name, name);
    }
}

#[test]
fn a_login_with_a_password_is_kept_in_a_file_until_it_ends() {
    let rig = Rig::new(Kind::Embedded, "");
    let (platform, file) = (rig.replica(0), rig.path().join("login"));
    let made = platform
        .kept(&file, || platform.sign_up("Ada", "a password"))
        .unwrap();
    let again = || platform.kept(&file, || platform.log_in("Ada", "a wrong one"));
    assert_eq!(again().unwrap().me().unwrap(), made.account());
    made.log_out(false).unwrap();
    assert_eq!(refusal(again()), Code::Unauthenticated);
}
