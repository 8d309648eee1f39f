//! What the operator does to accounts, and the log of all that the operator does.

use mecs_platform_client::protocol::{
    AccountFilter, AccountRecord, AccountRecordFields, LogEntry, NewBan, Page, Paging, ResetCode,
    ResetCodeFields,
};
use sqlx::AssertSqlSafe;

use super::logins;
use crate::app::App;
use crate::clock::{millis, now};
use crate::failure::{Failure, Result};
use crate::secrets;
use crate::services::OPERATOR;
use crate::services::analytics::leaderboards;
use crate::store::accounts::{self, columns};
use crate::store::{Argument, Database, Statement, Topic, Transaction, operator_log, parties, sql};
use crate::text::check_shown;
use crate::web::{Api, Call, Json, Pager, Query, routes};

const REASON_CHARACTERS_MAX: usize = 256;

pub(super) fn routes(api: &mut Api) {
    routes! { api,
        /// Accounts, by name or by whether they are banned
        listAccounts: "GET /v1/accounts" for OPERATOR => list,
        /// Ends all of an account's logins
        revokeLogins: "POST /v1/accounts/{account}/revoke" for OPERATOR => revoke,
        /// Refuses an account's requests, and takes it out of its match
        banAccount: "POST /v1/accounts/{account}/ban" for OPERATOR => ban,
        /// Lifts a ban
        unbanAccount: "POST /v1/accounts/{account}/unban" for OPERATOR => unban,
        /// Makes a code that sets an account's password once
        issueResetCode: "POST /v1/accounts/{account}/reset-code" for OPERATOR => issue_reset_code,
        /// What operators have done, newest first
        getLog: "GET /v1/log" for OPERATOR => log,
    }
}

async fn list(
    call: Call,
    Query(filter): Query<AccountFilter>,
) -> Result<Json<Page<AccountRecord>>> {
    let pager = Pager::new(filter.after, filter.limit)?;
    let mut arguments: Vec<Argument> = vec![(&pager.after).into(), pager.wanted().into()];
    let mut condition = "id > $1".to_owned();
    if filter.banned {
        arguments.push(now().into());
        condition += " AND reason IS NOT NULL AND (expires_at IS NULL OR expires_at > $3)";
    }
    if let Some(name) = filter.name {
        // An account with a username has that as its name.
        arguments.push(name.trim().into());
        condition += &format!(
            " AND (id = ${0} OR LOWER(name) = LOWER(${0}))",
            arguments.len()
        );
    }
    let found = records(
        &call.database,
        &format!("{condition} ORDER BY id LIMIT $2"),
        arguments,
    )
    .await?;
    Ok(Json(pager.page(
        found.into_iter().map(|it| (it.account.id.to_string(), it)),
    )))
}

/// `condition` is SQL, whose values are all among `arguments`.
pub(super) async fn records(
    database: &Database,
    condition: &str,
    arguments: Vec<Argument>,
) -> Result<Vec<AccountRecord>> {
    type Row = (
        String,
        String,
        i64,
        Option<String>,
        i64,
        Option<String>,
        Option<i64>,
    );
    let text = format!(
        "SELECT {}, username, created_at, reason, expires_at FROM accounts LEFT JOIN bans ON account = id
         WHERE deleted_at IS NULL AND {condition}",
        columns!()
    );
    let record = |(id, name, is_guest, username, created_at, reason, until): Row| {
        let fields = AccountRecordFields {
            account: accounts::from_row((id, name, is_guest)),
            username,
            created_at: created_at.unsigned_abs(),
            ban: accounts::ban(reason, until),
        };
        fields.into()
    };
    let rows = Statement::new(AssertSqlSafe(text), arguments)
        .all(database)
        .await?;
    Ok(rows.into_iter().map(record).collect())
}

async fn revoke(call: Call, (): ()) -> Result<()> {
    let mut transaction = begin(&call).await?;
    logins::revoke_all(&call, &mut transaction, call.path("account"), "").await?;
    transaction.commit().await
}

/// Logins are kept, since a guest has no other way back when the ban ends.
async fn ban(call: Call, Json(ban): Json<NewBan>) -> Result<()> {
    check_shown(&ban.reason, REASON_CHARACTERS_MAX, "`reason`")?;
    if ban.seconds == Some(0) {
        return Err(Failure::invalid("`seconds` must be at least 1"));
    }
    let (account, mut transaction) = (call.path("account"), begin(&call).await?);
    let upsert = sql!(
        "INSERT INTO bans (account, reason, banned_at, expires_at) VALUES ($1, $2, $3, $4)
         ON CONFLICT (account) DO UPDATE SET reason = $2, banned_at = $3, expires_at = $4",
        account,
        ban.reason,
        now(),
        ban.seconds.map(|seconds| now() + 1000 * i64::from(seconds)),
    );
    upsert.run(&mut transaction).await?;
    if ban.remove_scores {
        leaderboards::remove(&mut transaction, account).await?;
    }
    expel(&call, transaction, account).await
}

/// Commits a ban or a deletion, and takes its account out of its party, queue and match.
pub(super) async fn expel(app: &App, mut transaction: Transaction, account: &str) -> Result<()> {
    parties::leave(&mut transaction, account).await?;
    for text in [
        "DELETE FROM invitations WHERE account = $1",
        "DELETE FROM queued WHERE account = $1",
        "UPDATE rosters SET is_seated = 0 WHERE account = $1 AND is_seated = 1",
    ] {
        sql!(text, account).run(&mut transaction).await?;
    }
    logins::distrust_all(app, &mut transaction, account).await?;
    transaction.commit().await?;
    app.shared.announce(Topic::Player(account)).await;
    tell_servers(app).await
}

async fn unban(call: Call, (): ()) -> Result<()> {
    let mut transaction = begin(&call).await?;
    let delete = sql!("DELETE FROM bans WHERE account = $1", call.path("account"));
    delete.run(&mut transaction).await?;
    transaction.commit().await?;
    tell_servers(&call).await
}

/// Spectators take no seat, so only the servers know where an account is.
async fn tell_servers(app: &App) -> Result<()> {
    let servers: Vec<(String,)> = sql!("SELECT id FROM instances").all(&app.database).await?;
    let topics = Vec::from_iter(servers.iter().map(|server| Topic::Instance(&server.0)));
    app.shared.announce_all(topics).await;
    Ok(())
}

async fn issue_reset_code(call: Call, (): ()) -> Result<Json<ResetCode>> {
    let (code, expires_at) = (secrets::code(), now() + millis(call.config().logins.reset));
    let mut transaction = begin(&call).await?;
    let upsert = sql!(
        "INSERT INTO reset_codes (account, hash, expires_at) VALUES ($1, $2, $3)
         ON CONFLICT (account) DO UPDATE SET hash = $2, expires_at = $3",
        call.path("account"),
        secrets::hash_code(&code),
        expires_at,
    );
    upsert.run(&mut transaction).await?;
    transaction.commit().await?;
    let (code, expires_at) = (code.into(), expires_at.unsigned_abs());
    Ok(Json(ResetCodeFields { code, expires_at }.into()))
}

async fn log(call: Call, Query(paging): Query<Paging>) -> Result<Json<Page<LogEntry>>> {
    let pager = Pager::new(paging.after, paging.limit)?;
    let before = Some(pager.after_number()?)
        .filter(|&id| id != 0)
        .unwrap_or(i64::MAX);
    Ok(Json(pager.page(
        operator_log::list(&call.database, before, pager.wanted()).await?,
    )))
}

/// Begins a change to the path's account.
async fn begin(call: &Call) -> Result<Transaction> {
    let mut transaction = call.database.begin().await?;
    accounts::lock(&mut transaction, call.path("account")).await?;
    Ok(transaction)
}
