//! Logins and their tokens.
//!
//! The database is the record. The shared store caches access tokens that were found good, and marks
//! revoked logins for longer than it caches, so a revocation holds at once on every replica.

use std::time::Duration;

use mecs_platform_client::protocol::LoginFields;
use mecs_platform_client::protocol::{Account, Code, Login};

use crate::app::App;
use crate::clock::{millis, now};
use crate::failure::{Failure, Result};
use crate::secrets::{self, ACCESS_PREFIX, REFRESH_PREFIX, SERVER_PREFIX};
use crate::store::{Op, Transaction, sql};
use crate::web::Identity;

const CACHE_LIFE: Duration = Duration::from_secs(30);
const REVOKED_MARK_LIFE: Duration = Duration::from_secs(300);

pub(crate) struct Player {
    pub account: String,
    pub login: String,
}

/// Whose token this is.
pub(crate) async fn identify(app: &App, token: &str) -> Result<Identity> {
    // Comparing hashes takes a time that tells nothing of the token.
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
        let instance = sql!("SELECT * FROM instances WHERE token_hash = $1", hash);
        instance.first(&app.database).await?.map(Identity::Server)
    } else {
        None
    };
    identity.ok_or_else(refused)
}

async fn player(app: &App, login: &str, hash: &str) -> Result<Option<Player>> {
    let key = format!("access/{hash}");
    let known = app
        .shared
        .batch(vec![
            Op::Get {
                key: revoked_key(login),
            },
            Op::Get { key: key.clone() },
        ])
        .await?;
    let account = match (known[0].text(), known[1].text()) {
        (Some(_), _) => None,
        (None, Some(account)) => Some(account.to_owned()),
        (None, None) => look_up(app, hash, key).await?,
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
    let found: Option<(String, String, Option<String>, i64)> = sql!(
        "SELECT logins.id, account, unseen_hash, access_tokens.expires_at
         FROM access_tokens JOIN logins ON logins.id = access_tokens.login
         WHERE hash = $1 AND access_tokens.expires_at > $2 AND revoked = 0",
        hash,
        now(),
    )
    .first(&app.database)
    .await?;
    let Some((login, account, unseen_hash, expires_at)) = found else {
        return Ok(None);
    };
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

/// Logs in, and commits.
pub(super) async fn begin(
    app: &App,
    mut transaction: Transaction,
    account: Account,
) -> Result<Login> {
    let id = secrets::id();
    let tokens = Tokens::new(&id);
    sql!(
        "INSERT INTO logins (id, account, refresh_hash, expires_at) VALUES ($1, $2, $3, $4)",
        &id,
        &account.id,
        secrets::hash(&tokens.refresh),
        now() + millis(app.config().logins.refresh),
    )
    .run(&mut transaction)
    .await?;
    tokens.grant(app, transaction, &id, account).await
}

/// The token before the newest works too, until the newest pair is used: its answer may have been
/// lost. After that, only a thief or their victim would have it, so the login ends.
pub(super) async fn refresh(app: &App, token: &str) -> Result<Login> {
    let id = secrets::owner(REFRESH_PREFIX, token).ok_or_else(refused)?;
    let (hash, tokens) = (secrets::hash(token), Tokens::new(id));
    let found: Option<(String, Option<String>)> = sql!(
        "SELECT account, previous_hash FROM logins WHERE id = $1",
        id
    )
    .first(&app.database)
    .await?;
    let (account, previous_hash) = found.ok_or_else(refused)?;
    let account = super::account(&app.database, &account).await?;
    let mut transaction = app.database.begin().await?;
    let rotate = sql!(
        "UPDATE logins SET previous_hash = $2, refresh_hash = $3, unseen_hash = $4, expires_at = $5
         WHERE id = $1 AND revoked = 0 AND expires_at > $6
             AND (refresh_hash = $2 OR (previous_hash = $2 AND unseen_hash IS NOT NULL))",
        id,
        &hash,
        secrets::hash(&tokens.refresh),
        secrets::hash(&tokens.access),
        now() + millis(app.config().logins.refresh),
        now(),
    );
    if rotate.run(&mut transaction).await? {
        return tokens.grant(app, transaction, id, account).await;
    }
    drop(transaction);
    if previous_hash == Some(hash) {
        tracing::warn!(account = %account.id, "a spent refresh token was used again, so its login ends");
        revoke(app, id).await?;
    }
    Err(refused())
}

pub(super) async fn revoke(app: &App, login: &str) -> Result<()> {
    sql!("UPDATE logins SET revoked = 1 WHERE id = $1", login)
        .run(&app.database)
        .await?;
    app.shared.one(mark_revoked(login)).await.map(drop)
}

/// Ends an account's logins but for `spared`, and commits.
pub(super) async fn revoke_all(
    app: &App,
    mut transaction: Transaction,
    account: &str,
    spared: &str,
) -> Result<()> {
    let logins: Vec<(String,)> = sql!(
        "UPDATE logins SET revoked = 1 WHERE account = $1 AND id <> $2 RETURNING id",
        account,
        spared
    )
    .all(&mut transaction)
    .await?;
    transaction.commit().await?;
    app.shared
        .batch(logins.iter().map(|login| mark_revoked(&login.0)).collect())
        .await
        .map(drop)
}

struct Tokens {
    access: String,
    refresh: String,
}

impl Tokens {
    fn new(login: &str) -> Self {
        Self {
            access: secrets::token(ACCESS_PREFIX, login),
            refresh: secrets::token(REFRESH_PREFIX, login),
        }
    }

    async fn grant(
        self,
        app: &App,
        mut transaction: Transaction,
        login: &str,
        account: Account,
    ) -> Result<Login> {
        let life = app.config().logins.access;
        sql!(
            "INSERT INTO access_tokens (hash, login, expires_at) VALUES ($1, $2, $3)",
            secrets::hash(&self.access),
            login,
            now() + millis(life),
        )
        .run(&mut transaction)
        .await?;
        transaction.commit().await?;
        Ok(LoginFields {
            account,
            access_token: self.access.into(),
            access_seconds: life.as_secs(),
            refresh_token: self.refresh.into(),
        }
        .into())
    }
}

fn mark_revoked(login: &str) -> Op {
    Op::Put {
        key: revoked_key(login),
        value: "1".to_owned(),
        life: REVOKED_MARK_LIFE.into(),
    }
}

fn revoked_key(login: &str) -> String {
    format!("revoked/{login}")
}

fn refused() -> Failure {
    Failure::new(
        Code::Unauthenticated,
        "the token is wrong, expired or revoked",
    )
}
