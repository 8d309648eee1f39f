//! Finds out whose token a request has.
//!
//! The database is the record. The shared store caches access tokens that were found good. A login
//! that is revoked or banned is marked for longer than that, and a marked one is always looked up. So
//! both hold at once on every replica.

use std::time::Duration;

use mecs_platform_client::protocol::Code;

use crate::app::App;
use crate::clock::now;
use crate::failure::{Failure, Result};
use crate::secrets::{self, ACCESS_PREFIX, SERVER_PREFIX};
use crate::store::instances::Instance;
use crate::store::{Op, accounts, queued, sql};

const CACHE_LIFE: Duration = Duration::from_secs(30);
const MARK_LIFE: Duration = Duration::from_secs(300);

pub(crate) enum Identity {
    Player(Player),
    Server(Instance),
    Operator,
}

pub(crate) struct Player {
    pub account: String,
    pub login: String,
}

pub(super) async fn identify(app: &App, token: &str) -> Result<Identity> {
    // Hashes are compared, so the time that this takes reveals nothing of the token.
    let hash = secrets::hash(token);
    let identity = if app
        .settings
        .operator_token
        .as_deref()
        .is_some_and(|it| secrets::hash(it) == hash)
    {
        Some(Identity::Operator)
    } else if let Some(login) = secrets::owner(ACCESS_PREFIX, token) {
        player(app, login, &hash).await?.map(Identity::Player)
    } else if secrets::owner(SERVER_PREFIX, token).is_some() {
        server(app, &hash).await?.map(Identity::Server)
    } else {
        None
    };
    identity.ok_or_else(refused)
}

async fn server(app: &App, hash: &str) -> Result<Option<Instance>> {
    let read = sql!("SELECT token_hash FROM instances").all(&app.database);
    // Servers share this read, so it is not queued even on a player's route.
    if !app.server_tokens.knows(hash, queued(false, read)).await? {
        return Ok(None);
    }
    let instance = sql!("SELECT * FROM instances WHERE token_hash = $1", hash);
    let instance = instance.first(&app.database).await?;
    if instance.is_none() {
        app.server_tokens.forget(hash).await;
    }
    Ok(instance)
}

async fn player(app: &App, login: &str, hash: &str) -> Result<Option<Player>> {
    let key = format!("access/{hash}");
    let known = app
        .shared
        .batch(vec![Op::get(mark_key(login)), Op::get(key.clone())])
        .await?;
    let account = match (known[0].text(), known[1].text()) {
        (None, Some(account)) => Some(account.to_owned()),
        _ => look_up(app, hash, key).await?,
    };
    let Some(account) = account else {
        return Ok(None);
    };
    let max = app.config().limits.requests_per_account;
    app.throttle(
        &format!("account/{account}"),
        max,
        "requests from this account",
    )
    .await?;
    Ok(Some(Player {
        account,
        login: login.to_owned(),
    }))
}

async fn look_up(app: &App, hash: &str, key: String) -> Result<Option<String>> {
    type Row = (
        String,
        String,
        Option<String>,
        i64,
        Option<String>,
        Option<i64>,
    );
    let found: Option<Row> = sql!(
        "SELECT logins.id, logins.account, unseen_hash, access_tokens.expires_at, reason, bans.expires_at
         FROM access_tokens JOIN logins ON logins.id = access_tokens.login
             LEFT JOIN bans ON bans.account = logins.account
         WHERE hash = $1 AND access_tokens.expires_at > $2 AND revoked = 0",
        hash,
        now(),
    )
    .first(&app.database)
    .await?;
    let Some((login, account, unseen_hash, expires_at, reason, until)) = found else {
        return Ok(None);
    };
    if let Some(ban) = accounts::ban(reason, until) {
        return Err(accounts::banned(&ban));
    }
    if unseen_hash.as_deref() == Some(hash) {
        sql!(
            "UPDATE logins SET unseen_hash = NULL WHERE id = $1 AND unseen_hash = $2",
            login,
            hash
        )
        .run(&app.database)
        .await?;
    }
    let life = CACHE_LIFE.min(Duration::from_millis(
        (expires_at - now()).max(0).unsigned_abs(),
    ));
    app.shared
        .one(Op::Put {
            key,
            value: account.clone(),
            life: life.into(),
        })
        .await?;
    Ok(Some(account))
}

/// This must come before the commit of a ban or a revocation, since the process may die in between.
pub(crate) fn distrust(login: &str) -> Op {
    Op::Put {
        key: mark_key(login),
        value: "1".to_owned(),
        life: MARK_LIFE.into(),
    }
}

fn mark_key(login: &str) -> String {
    format!("revoked/{login}")
}

pub(crate) fn refused() -> Failure {
    Failure::new(
        Code::Unauthenticated,
        "the token is wrong, expired or revoked",
    )
}
