//! OpenID Connect, against a stand-in provider on loopback that can misbehave. `web/tests` has a real one.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use chrono::{TimeDelta, Utc};
use mecs_platform_client::protocol::Code;
use mecs_platform_client::{Error, Player, SignIn};
use openidconnect::core::{CoreHmacKey, CoreIdToken, CoreIdTokenClaims, CoreJwsSigningAlgorithm};
use openidconnect::{PkceCodeChallenge, PkceCodeVerifier};
use serde_json::{Value, json};
use url::Url;

use crate::rig::{Kind, Rig, refusal, until};
use crate::stores::{holding, select};

on_both_stores!(
    a_subject_gets_one_account,
    a_sign_in_that_is_cut_short_leaves_no_account,
    a_link_keeps_the_guest_and_needs_the_password,
    a_token_that_is_wrong_in_any_way_logs_nobody_in,
    a_sign_in_is_finished_only_where_it_began,
);

const SECRET: &str = "the-clients-secret";

#[derive(Default)]
struct Behaviour {
    subject: String,
    /// Replaces claims of the token, or its `key`.
    fault: Value,
    /// The query of each authorization, by its code.
    codes: HashMap<String, HashMap<String, String>>,
}

struct Provider(Arc<Mutex<Behaviour>>);

fn pairs(text: &str) -> HashMap<String, String> {
    url::form_urlencoded::parse(text.as_bytes())
        .into_owned()
        .collect()
}

impl Behaviour {
    fn answer(&mut self, issuer: &str, target: &str, body: &str) -> (String, Value) {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let document = match path {
            "/.well-known/openid-configuration" => json!({
                "issuer": issuer,
                "authorization_endpoint": format!("{issuer}/authorize"),
                "token_endpoint": format!("{issuer}/token"),
                "jwks_uri": format!("{issuer}/keys"),
                "response_types_supported": ["code"],
                "subject_types_supported": ["public"],
                "id_token_signing_alg_values_supported": ["HS256"],
            }),
            "/keys" => json!({ "keys": [] }),
            "/authorize" => {
                let (query, code) = (pairs(query), format!("code+{}", fastrand::u64(..)));
                assert_eq!(query["scope"], "openid");
                let answer = if self.subject.is_empty() {
                    ("error", "access_denied")
                } else {
                    ("code", &*code)
                };
                let back = Url::parse_with_params(
                    &query["redirect_uri"],
                    [("state", &*query["state"]), answer],
                );
                self.codes.insert(code, query);
                return (
                    format!("302 Found\r\nlocation: {}", back.unwrap()),
                    Value::Null,
                );
            }
            _ => match self.token(issuer, &pairs(body)) {
                Some(token) => {
                    json!({ "access_token": "a", "token_type": "Bearer", "id_token": token })
                }
                None => {
                    return (
                        "400 Bad Request".into(),
                        json!({ "error": "invalid_grant" }),
                    );
                }
            },
        };
        ("200 OK".into(), document)
    }

    fn token(&mut self, issuer: &str, form: &HashMap<String, String>) -> Option<CoreIdToken> {
        let asked = self.codes.remove(&form["code"])?;
        let verifier = PkceCodeVerifier::new(form["code_verifier"].clone());
        if PkceCodeChallenge::from_code_verifier_sha256(&verifier).as_str()
            != asked["code_challenge"]
        {
            return None;
        }
        let mut claims = json!({
            "iss": issuer, "aud": "arena", "sub": self.subject, "nonce": asked["nonce"], "key": SECRET,
            "iat": Utc::now().timestamp(), "exp": (Utc::now() + TimeDelta::hours(1)).timestamp(),
        });
        claims
            .as_object_mut()?
            .extend(self.fault.as_object().cloned().unwrap_or_default());
        let key = CoreHmacKey::new(claims["key"].as_str()?);
        let claims: CoreIdTokenClaims = serde_json::from_value(claims).unwrap();
        CoreIdToken::new(
            claims,
            &key,
            CoreJwsSigningAlgorithm::HmacSha256,
            None,
            None,
        )
        .ok()
    }
}

fn start(kind: Kind) -> (Rig, Provider) {
    let (listener, behaviour) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        Arc::<Mutex<Behaviour>>::default(),
    );
    let (issuer, weak) = (
        format!("http://{}", listener.local_addr().unwrap()),
        Arc::downgrade(&behaviour),
    );
    let provider =
        format!("issuer = '{issuer}'\nclient_id = 'arena'\nclient_secret_file = 'secret'");
    let keys = format!(
        "[provider.id]\n{provider}\nreturn_urls = ['arena://signed-in']\n[provider.other]\n{provider}
         [browsers]\norigins = ['https://play.example.com']"
    );
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let Some(behaviour) = weak.upgrade() else {
                return;
            };
            let mut reader = BufReader::new(&stream);
            let head = Vec::from_iter(
                (&mut reader)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|it| !it.is_empty()),
            );
            let length = head
                .iter()
                .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let body = std::io::read_to_string(reader.take(length.unwrap_or(0))).unwrap();
            let (status, json) = behaviour.lock().unwrap().answer(
                &issuer,
                head[0].split(' ').nth(1).unwrap(),
                &body,
            );
            let _ = write!(
                stream,
                "HTTP/1.1 {status}\r\ncontent-type: application/json\r\nconnection: close\r\n\r\n{json}"
            );
        }
    });
    let rig = Rig::prepare(kind, &keys);
    std::fs::write(rig.path().join("secret"), format!("\u{feff}{SECRET}\r\n")).unwrap();
    (rig.start(), Provider(behaviour))
}

/// One step of a browser: where it is sent, or else the page.
fn visit(url: &str) -> String {
    let agent: ureq::Agent = ureq::Agent::config_builder()
        .max_redirects(0)
        .http_status_as_error(false)
        .proxy(None)
        .build()
        .into();
    let mut response = agent.get(url).call().unwrap();
    match response.headers().get("location") {
        Some(location) => location.to_str().unwrap().to_owned(),
        None => response.body_mut().read_to_string().unwrap(),
    }
}

impl Provider {
    /// Where the browser of `subject` comes back to.
    fn approve(&self, subject: &str, sign_in: &SignIn) -> String {
        self.0.lock().unwrap().subject = subject.into();
        visit(&visit(sign_in.url()))
    }

    fn finish(&self, subject: &str, sign_in: Result<SignIn, Error>) -> Result<Player, Error> {
        let sign_in = sign_in?;
        sign_in.finish(&self.approve(subject, &sign_in))
    }
}

fn a_subject_gets_one_account(kind: Kind) {
    let (rig, provider) = start(kind);
    assert_eq!(rig.replica(0).providers().unwrap(), ["id", "other"]);
    let sign_in = rig.replica(0).sign_in("id", "Ada", None).unwrap();
    let back = provider.approve("ada", &sign_in);
    let browser = std::thread::spawn(move || {
        // Another page's request does not end the wait.
        assert!(
            ureq::get(back.split('?').next().unwrap())
                .config()
                .proxy(None)
                .build()
                .call()
                .is_err()
        );
        visit(&back)
    });
    let ada = sign_in.wait(|| false).unwrap();
    assert!(browser.join().unwrap().starts_with("You are signed in."));
    assert_eq!(
        (&*ada.me().unwrap().name, ada.account().is_guest),
        ("Ada", false)
    );
    assert_eq!(ada.export().unwrap().identities[0].subject, "ada");

    let sign_in =
        |subject, url| provider.finish(subject, rig.replica(1).sign_in("id", "Other", Some(url)));
    assert_eq!(
        sign_in("ada", "https://play.example.com/a?b=c#d")
            .unwrap()
            .account(),
        ada.account()
    );
    assert_eq!(
        sign_in("bob", "arena://signed-in").unwrap().account().name,
        "Other"
    );
    let error = sign_in("", "https://play.example.com/?code=its-own").unwrap_err();
    assert_eq!(
        error.to_string(),
        "the provider did not sign you in: access_denied"
    );
    rig.operator()
        .ban(&ada.account().id, &Default::default())
        .unwrap();
    assert_eq!(refusal(sign_in("ada", "arena://signed-in")), Code::Banned);
    rig.operator().delete_account(&ada.account().id).unwrap();
    assert_ne!(
        sign_in("ada", "arena://signed-in").unwrap().account().id,
        ada.account().id
    );
}

fn a_link_keeps_the_guest_and_needs_the_password(kind: Kind) {
    let (rig, provider) = start(kind);
    let (guest, bob) = (
        rig.guest(0),
        rig.replica(0).sign_up("Bob", "a password").unwrap(),
    );
    let linked = provider
        .finish("ada", guest.link("id", None, None))
        .unwrap()
        .account();
    assert_eq!((&linked.id, linked.is_guest), (&guest.account().id, false));
    let sign_in = |subject| {
        provider
            .finish(subject, rig.replica(0).sign_in("id", "x", None))
            .unwrap()
            .account()
    };
    assert_eq!(sign_in("ada"), linked);

    assert_eq!(refusal(bob.link("id", None, None)), Code::Forbidden);
    let link = || bob.link("id", Some("a password"), None);
    assert_eq!(refusal(provider.finish("ada", link())), Code::Conflict);
    provider.finish("thief", link()).unwrap();
    // A reset takes the account back from a thief, with the links that they have made or begun.
    let (begun, code) = (
        link(),
        rig.operator().reset_code(&bob.account().id).unwrap().code,
    );
    rig.replica(0)
        .reset_password(code.reveal(), "Bob", "a new password")
        .unwrap();
    assert_eq!(
        refusal(provider.finish("thief 2", begun)),
        Code::Unauthenticated
    );
    assert_ne!(sign_in("thief").id, bob.account().id);
}

#[test]
#[ignore = "needs Redis and Postgres: run .ci/services"]
fn redis_and_postgres_a_sign_in_that_waits_behind_a_reset_is_refused() {
    let (rig, provider) = start(Kind::External);
    let (platform, stores, provider) = (&rig.replica(0), &rig.settings.stores, &provider);
    let bob = platform.sign_up("Bob", "a password").unwrap();
    let link = || bob.link("id", Some("a password"), None);
    provider.finish("thief", link()).unwrap();
    let code = rig.operator().reset_code(&bob.account().id).unwrap().code;
    let begun = [
        ("thief", platform.sign_in("id", "x", None)),
        ("thief 2", link()),
    ];
    let waiters = "SELECT mode FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE relation = CAST('accounts' AS regclass) AND mode = 'RowExclusiveLock' AND wait_event_type = 'Lock'";
    let results = std::thread::scope(|scope| {
        let await_waiters = |count| {
            let waiting = scope.spawn(move || until(|| select(stores, waiters).len() == count));
            waiting.join().unwrap()
        };
        let thieves = holding(stores, "BEGIN; UPDATE accounts SET name = name", || {
            scope.spawn(|| {
                platform
                    .reset_password(code.reveal(), "Bob", "a new one")
                    .unwrap()
            });
            await_waiters(1);
            let start = |((subject, sign_in), count)| {
                let thief = scope.spawn(move || provider.finish(subject, sign_in));
                await_waiters(count);
                thief
            };
            Vec::from_iter(begun.into_iter().zip(2..).map(start))
        });
        Vec::from_iter(thieves.into_iter().map(|it| it.join().unwrap().is_ok()))
    });
    assert_eq!(results, [false; 2]);
    assert_eq!(select(stores, "SELECT subject FROM identities"), [""; 0]);
}

fn a_token_that_is_wrong_in_any_way_logs_nobody_in(kind: Kind) {
    let (rig, provider) = start(kind);
    for (fault, cause) in [
        (json!({ "key": "another" }), "Signature"),
        (json!({ "aud": "another" }), "audience"),
        (json!({ "iss": "https://id.example.com" }), "issuer"),
        (json!({ "nonce": "another" }), "nonce"),
        (json!({ "exp": 1 }), "Expired"),
    ] {
        provider.0.lock().unwrap().fault = fault;
        let error = provider
            .finish("ada", rig.replica(0).sign_in("id", "Ada", None))
            .unwrap_err();
        assert!(
            error.code() == Some(Code::Forbidden) && error.to_string().contains(cause),
            "{error}"
        );
    }
    assert!(
        rig.operator()
            .accounts(&Default::default())
            .unwrap()
            .items
            .is_empty()
    );
    drop(provider);
    assert_eq!(
        refusal(rig.replica(0).sign_in("other", "Ada", None)),
        Code::Unavailable
    );
}

fn a_sign_in_is_finished_only_where_it_began(kind: Kind) {
    let (rig, provider) = start(kind);
    let begin = |url| rig.replica(0).sign_in("id", "Ada", url);
    for url in [
        "https://example.com/",
        "http://127.0.0.1.example.com/",
        "http://127.0.0.1@example.com/",
        "arena://other",
        "javascript:1",
        "blob:https://play.example.com/1",
        "",
    ] {
        assert_eq!(refusal(begin(Some(url))), Code::Invalid, "{url}");
    }
    assert_eq!(
        refusal(rig.replica(0).sign_in("id", " ", None)),
        Code::Invalid
    );
    assert_eq!(
        refusal(rig.replica(0).sign_in("none", "Ada", None)),
        Code::NotFound
    );

    let [own, others] = [None; 2].map(|url| begin(url).unwrap());
    let back = provider.approve("ada", &own);
    assert_eq!(refusal(others.finish(&back)), Code::NotFound);
    // A stolen code is of no use in another sign-in.
    let code = back.split("&code=").nth(1).unwrap();
    let other_back = provider.approve("ada", &others);
    assert_eq!(
        refusal(others.finish(&format!("{other_back}&code={code}"))),
        Code::Forbidden
    );
    assert!(visit(&visit(own.url()).replace("/id/", "/other/")).contains("no such sign-in"));
    let back = provider.approve("ada", &own);
    own.finish(&back).unwrap();
    assert_eq!(refusal(own.finish(&back)), Code::NotFound);
    assert!(begin(None).unwrap().wait(|| true).is_err());
}

fn a_sign_in_that_is_cut_short_leaves_no_account(kind: Kind) {
    let (mut rig, provider) = start(kind);
    let stores = rig.settings.stores.clone();
    crate::stores::execute(&stores, "ALTER TABLE access_tokens RENAME TO away");
    provider
        .finish("ada", rig.replica(0).sign_in("id", "Ada", None))
        .unwrap_err();
    crate::stores::execute(&stores, "ALTER TABLE away RENAME TO access_tokens");
    let left = "SELECT id FROM accounts UNION SELECT account FROM identities";
    assert!(crate::stores::select(&stores, left).is_empty());
    rig.restart();
    provider
        .finish("ada", rig.replica(0).sign_in("id", "Ada", None))
        .unwrap();
    assert_eq!(crate::stores::select(&stores, left).len(), 1);
}
