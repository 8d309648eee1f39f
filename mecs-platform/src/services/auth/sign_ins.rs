//! Signing in through an OpenID Connect provider.
//!
//! The provider sends the browser to the platform, which passes it on to the game. Finishing takes
//! both the provider's code, which reaches only the device that the player used, and the token of
//! whoever began. So a link that somebody else began logs nobody in.

use std::collections::HashMap;

use mecs_platform_client::protocol::limits::{SIGN_IN_ANSWER_BYTES_MAX, SIGN_IN_LIFE};
use mecs_platform_client::protocol::{BeginSignIn, Code, FinishSignIn, Login, SignInStart};
use url::Url;

use super::{logins, passwords, shown_name, throttle_login, throttle_sign_up};
use crate::clock::{millis, now};
use crate::config::is_loopback;
use crate::failure::{Failure, Result};
use crate::oidc::{self, Challenge};
use crate::secrets::{self, SIGN_IN_PREFIX};
use crate::services::{ANYONE, PLAYER};
use crate::store::{Transaction, accounts, sql};
use crate::web::identity::refused;
use crate::web::{Api, Call, Json, Redirect, routes};

const FINISH_BYTES_MAX: usize = SIGN_IN_ANSWER_BYTES_MAX + 1024;
/// What is passed on to the game, in place of any that the `return_url` has itself.
const ANSWER_KEYS: [&str; 3] = ["state", "code", "error"];

pub(super) fn routes(api: &mut Api) {
    routes! { api,
        /// The providers that players may sign in with
        listProviders: "GET /v1/providers" for ANYONE => list,
        /// Begins a sign-in
        beginSignIn: "POST /v1/providers/{provider}/sign-in" for ANYONE => sign_in,
        /// Begins a sign-in that ties the provider's account to the caller's
        beginLink: "POST /v1/providers/{provider}/link" for PLAYER => link,
        /// Where the provider sends the browser, which goes on to the sign-in's `return_url`
        passSignInOn: "GET /v1/providers/{provider}/callback" for ANYONE => pass_on,
        /// Finishes a sign-in, and logs in
        finishSignIn: "POST /v1/logins/provider" for ANYONE => finish,
    }
}

async fn list(call: Call, (): ()) -> Result<Json<Vec<String>>> {
    Ok(Json(call.config().providers.keys().cloned().collect()))
}

async fn sign_in(call: Call, Json(request): Json<BeginSignIn>) -> Result<Json<SignInStart>> {
    begin(&call, &request.return_url, shown_name(&request.name)?, None).await
}

async fn link(call: Call, Json(request): Json<BeginSignIn>) -> Result<Json<SignInStart>> {
    passwords::confirm(&call, request.password.as_ref(), "the password").await?;
    begin(&call, &request.return_url, "", Some(&call.player()?.login)).await
}

async fn begin(
    call: &Call,
    return_url: &str,
    name: &str,
    login: Option<&str>,
) -> Result<Json<SignInStart>> {
    let provider = call.providers.get(call.path("provider"))?;
    let is_allowed = |url: &Url| {
        let (origin, origins) = (
            url.origin().ascii_serialization(),
            &call.config().browsers.origins,
        );
        (url.scheme() == "http" && is_loopback(url))
            || (url.scheme().starts_with("http") && origins.iter().any(|it| it.0 == origin))
            || provider.config.return_urls.contains(url)
    };
    let return_url = Url::parse(return_url).ok().filter(is_allowed).ok_or_else(|| {
        Failure::invalid("`return_url` must be on loopback, a page of the `[browsers]` `origins`, or one of the provider's `return_urls`")
    })?;
    throttle_login(call).await?;
    let (
        url,
        Challenge {
            state,
            nonce,
            verifier,
        },
    ) = provider.authorize().await?;
    let token = secrets::token(SIGN_IN_PREFIX, &secrets::id());
    let insert = sql!(
        "INSERT INTO sign_ins (state, token_hash, provider, return_url, nonce, verifier, name, login, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        &state,
        secrets::hash(&token),
        call.path("provider"),
        return_url.as_str(),
        nonce,
        verifier,
        name,
        login,
        now() + millis(SIGN_IN_LIFE),
    );
    insert.run(&call.database).await?;
    let token = token.into();
    Ok(Json(SignInStart { url, state, token }))
}

async fn pass_on(call: Call, (): ()) -> Result<Redirect> {
    let answer = parameters(call.query());
    // Each provider has its own route, so that one cannot answer for another.
    let find = sql!(
        "SELECT return_url FROM sign_ins WHERE state = $1 AND provider = $2 AND expires_at > $3",
        answer.get("state").map_or("", String::as_str),
        call.path("provider"),
        now(),
    );
    let url: String = find.value(&call.database).await?.ok_or_else(lapsed)?;
    let mut url = Url::parse(&url).map_err(Failure::internal)?;
    let own = url.query_pairs().into_owned();
    let own = Vec::from_iter(own.filter(|(key, _)| !ANSWER_KEYS.contains(&key.as_str())));
    let passed = ANSWER_KEYS.map(|key| Some((key, answer.get(key)?)));
    (url.query_pairs_mut().clear())
        .extend_pairs(own)
        .extend_pairs(passed.into_iter().flatten());
    Ok(Redirect(url))
}

async fn finish(
    call: Call,
    Json(request): Json<FinishSignIn, FINISH_BYTES_MAX>,
) -> Result<Json<Login>> {
    throttle_login(&call).await?;
    let url = request
        .returned_url
        .reveal()
        .split('#')
        .next()
        .unwrap_or_default();
    let mut answer = parameters(url.split_once('?').unwrap_or_default().1);
    let state = answer.remove("state").unwrap_or_default();
    let spend = sql!(
        "DELETE FROM sign_ins WHERE state = $1 AND token_hash = $2 AND expires_at > $3
         RETURNING provider, nonce, verifier, name, login",
        &state,
        secrets::hash(request.token.reveal()),
        now(),
    );
    let found: Option<(String, String, String, String, Option<String>)> =
        spend.first(&call.database).await?;
    let (provider, nonce, verifier, name, login) = found.ok_or_else(lapsed)?;
    let provider = call.providers.get(&provider)?;
    let Some(code) = answer.remove("code") else {
        return Err(oidc::refused(
            &answer
                .get("error")
                .map_or("it gave no code", String::as_str),
        ));
    };
    let subject = provider
        .identify(
            code,
            Challenge {
                state,
                nonce,
                verifier,
            },
        )
        .await?;
    let identity = (provider.config.issuer.as_str(), subject.as_str());

    let find_owner = || {
        let text = "SELECT account FROM identities WHERE issuer = $1 AND subject = $2";
        sql!(text, identity.0, identity.1)
    };
    let owner: Option<String> = find_owner().value(&call.database).await?;
    if owner.is_none() && login.is_none() {
        throttle_sign_up(&call).await?;
    }
    let mut transaction = call.database.begin().await?;
    let id = match (&owner, &login) {
        (_, Some(login)) => account_of(&mut transaction, login).await?,
        (Some(owner), None) => owner.clone(),
        (None, None) => super::insert(&mut transaction, &name, None)
            .await?
            .id
            .to_string(),
    };
    accounts::lock(&mut transaction, &id).await?;
    // A reset may have had the lock first, and ended the login or untied the provider.
    if let Some(login) = &login {
        account_of(&mut transaction, login).await?;
    }
    if find_owner().value(&mut transaction).await? != owner {
        return Err(lapsed());
    }
    let tie = sql!(
        "INSERT INTO identities (issuer, subject, account) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        identity.0,
        identity.1,
        &id
    );
    if owner.as_ref() != Some(&id) && !tie.run(&mut transaction).await? {
        return Err(Failure::new(
            Code::Conflict,
            "the provider's account is tied to another account here",
        ));
    }
    let account = accounts::find(&mut transaction, &id).await?;
    logins::begin(&call, transaction, account).await.map(Json)
}

/// A login that has been revoked since it asked for a link gets none.
async fn account_of(transaction: &mut Transaction, login: &str) -> Result<String> {
    let find = sql!(
        "SELECT account FROM logins WHERE id = $1 AND revoked = 0",
        login
    );
    find.value(transaction).await?.ok_or_else(refused)
}

fn parameters(query: &str) -> HashMap<String, String> {
    url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect()
}

fn lapsed() -> Failure {
    Failure::missing("such sign-in: it may have lapsed or been finished, so begin again")
}
