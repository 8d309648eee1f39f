//! Beginning, refreshing and revoking logins.

use mecs_platform_client::protocol::{Account, Code, Login, LoginFields};

use crate::app::App;
use crate::clock::{millis, now};
use crate::failure::Result;
use crate::secrets::{self, ACCESS_PREFIX, REFRESH_PREFIX};
use crate::store::{Transaction, accounts, sql};
use crate::web::identity::{distrust, refused};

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
    let account = match accounts::find(&app.database, &account).await {
        // `kept_guest` makes a new guest on this refusal, and on no other.
        Err(failure) if failure.code() == Code::NotFound => return Err(refused()),
        found => found?,
    };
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
    app.shared.one(distrust(login)).await?;
    let update = sql!("UPDATE logins SET revoked = 1 WHERE id = $1", login);
    update.run(&app.database).await.map(drop)
}

/// Ends an account's logins but for `spared`.
pub(super) async fn revoke_all(
    app: &App,
    transaction: &mut Transaction,
    account: &str,
    spared: &str,
) -> Result<()> {
    let update = sql!(
        "UPDATE logins SET revoked = 1 WHERE account = $1 AND id <> $2",
        account,
        spared
    );
    update.run(&mut *transaction).await?;
    distrust_all(app, transaction, account).await
}

pub(super) async fn distrust_all(
    app: &App,
    transaction: &mut Transaction,
    account: &str,
) -> Result<()> {
    let logins = sql!("SELECT id FROM logins WHERE account = $1", account);
    let logins: Vec<(String,)> = logins.all(transaction).await?;
    let marks = logins.iter().map(|login| distrust(&login.0));
    app.shared.batch(marks.collect()).await.map(drop)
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
        if let Some(ban) = accounts::ban_of(&mut transaction, &account.id).await? {
            return Err(accounts::banned(&ban));
        }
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
