//! The `accounts` table, and the bans and deletions that keep an account out.

use std::collections::{BTreeMap, HashSet};

use mecs_platform_client::protocol::{Account, AccountFields, AccountId, Ban, BanFields, Code};

use super::{Database, Place, ROWS_PER_STATEMENT, Transaction, sql};
use crate::clock::now;
use crate::failure::{Failure, Result};
use crate::text::check_name;

/// The columns of a [`Row`].
macro_rules! columns {
    () => {
        "accounts.id, accounts.name, CAST(CASE WHEN username IS NULL AND NOT EXISTS
             (SELECT 1 FROM identities WHERE identities.account = accounts.id) THEN 1 ELSE 0 END AS BIGINT)"
    };
}
pub(crate) use columns;

pub(crate) type Row = (String, String, i64);

pub(crate) fn from_row((id, name, is_guest): Row) -> Account {
    let (id, is_guest) = (id.into(), is_guest != 0);
    AccountFields { id, name, is_guest }.into()
}

pub(crate) async fn find<'a>(place: impl Into<Place<'a>>, id: &str) -> Result<Account> {
    let text = concat!(
        "SELECT ",
        columns!(),
        " FROM accounts WHERE id = $1 AND deleted_at IS NULL"
    );
    let row = sql!(text, id).first(place).await?;
    row.map(from_row).ok_or_else(|| missing(id))
}

/// Keeps an account from being changed or deleted by others until the transaction ends.
pub(crate) async fn lock(transaction: &mut Transaction, id: &str) -> Result<()> {
    let lock = sql!(
        "UPDATE accounts SET name = name WHERE id = $1 AND deleted_at IS NULL",
        id
    );
    lock.run(transaction)
        .await?
        .then_some(())
        .ok_or_else(|| missing(id))
}

/// Whether what a match writes for an account is to be kept. It may have been deleted in mid-match.
pub(crate) async fn is_kept(transaction: &mut Transaction, id: &AccountId) -> Result<bool> {
    check_name(id.as_str(), "`account`")?;
    let found = sql!("SELECT deleted_at FROM accounts WHERE id = $1", id);
    let deleted_at: Option<Option<i64>> = found.value(transaction).await?;
    Ok(deleted_at.ok_or_else(|| missing(id.as_str()))?.is_none())
}

pub(crate) async fn deleted_among<'a>(
    transaction: &mut Transaction,
    ids: impl Iterator<Item = &'a str>,
) -> Result<HashSet<String>> {
    let mut deleted = HashSet::new();
    for ids in Vec::from_iter(ids.collect::<HashSet<_>>()).chunks(ROWS_PER_STATEMENT) {
        let select = sql!("SELECT id FROM accounts WHERE deleted_at IS NOT NULL AND id IN");
        let rows: Vec<(String,)> = select
            .among(ids.iter().copied())
            .all(&mut *transaction)
            .await?;
        deleted.extend(rows.into_iter().map(|row| row.0));
    }
    Ok(deleted)
}

/// The accounts that were banned or deleted after a moment, with what to tell each.
pub(crate) async fn barred_since(
    database: &Database,
    since: i64,
) -> Result<BTreeMap<AccountId, String>> {
    let barred = sql!(
        "SELECT account, reason FROM bans WHERE banned_at > $1 AND (expires_at IS NULL OR expires_at > $2)
         UNION ALL SELECT account, NULL FROM deletions WHERE deleted_at > $1",
        since,
        now(),
    );
    let told = |(account, reason): (String, Option<String>)| match ban(reason, None) {
        Some(ban) => (account.into(), banned(&ban).to_string()),
        None => (account.into(), "this account has been deleted".to_owned()),
    };
    Ok(barred.all(database).await?.into_iter().map(told).collect())
}

pub(crate) async fn ban_of(transaction: &mut Transaction, id: &AccountId) -> Result<Option<Ban>> {
    let select = sql!("SELECT reason, expires_at FROM bans WHERE account = $1", id);
    let (reason, until) = select.first(transaction).await?.unwrap_or_default();
    Ok(ban(reason, until))
}

/// From the columns of `bans`, which may have no row or one that has lapsed.
pub(crate) fn ban(reason: Option<String>, expires_at: Option<i64>) -> Option<Ban> {
    let reason = reason.filter(|_| expires_at.is_none_or(|at| at > now()))?;
    let until = expires_at.map(i64::unsigned_abs);
    Some(BanFields { reason, until }.into())
}

/// What a banned player is told.
pub(crate) fn banned(ban: &Ban) -> Failure {
    let mut message = "this account is banned".to_owned();
    if let Some(until) = ban.until {
        let minutes = until.saturating_sub(now().unsigned_abs()).div_ceil(60_000);
        message += &match minutes {
            ..120 => format!(" for another {minutes} min"),
            _ => format!(" for another {} h", minutes.div_ceil(60)),
        };
    }
    if !ban.reason.is_empty() {
        message += &format!(": {}", ban.reason);
    }
    Failure::new(Code::Banned, message)
}

fn missing(id: &str) -> Failure {
    Failure::missing(format!("account `{id}`"))
}
