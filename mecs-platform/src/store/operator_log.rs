//! The `operator_log` table. An entry is written before its action begins, so no action can lack one.

use mecs_platform_client::protocol::{LogEntry, LogEntryFields};

use super::{Database, sql};
use crate::clock::now;
use crate::failure::{Failure, Result};
use crate::text::tidy;

pub(crate) const INSERT: &str = "INSERT INTO operator_log (at, operator, address, action, detail)
     VALUES ($1, $2, $3, $4, $5) RETURNING id";
pub(crate) const CONCLUDE: &str = "UPDATE operator_log SET status = $2 WHERE id = $1";
pub(crate) const NAME_CHARACTERS_MAX: usize = 64;
const DETAIL_BYTES_MAX: usize = 1024;

/// Gives the entry's id.
pub(crate) async fn begin(
    database: &Database,
    (operator, address): (&str, &str),
    action: &str,
    body: &[u8],
) -> Result<i64> {
    let operator = tidy(operator, NAME_CHARACTERS_MAX);
    let detail = String::from_utf8_lossy(&body[..body.len().min(DETAIL_BYTES_MAX)]);
    let detail = tidy(&detail, DETAIL_BYTES_MAX);
    tracing::info!(operator, address, action, "operator action");
    let insert = sql!(INSERT, now(), operator, address, action, detail);
    let id = insert.value(database).await?;
    id.ok_or_else(|| Failure::internal("a new entry has no row"))
}

pub(crate) async fn conclude(database: &Database, id: i64, status: u16) {
    // The action stands, so its answer must not say otherwise.
    if let Err(failure) = sql!(CONCLUDE, id, u32::from(status)).run(database).await {
        tracing::warn!(%failure, status, "cannot log how an operator's action ended");
    }
}

/// The entries before the one with this id, newest first, each with its id.
pub(crate) async fn list(
    database: &Database,
    before: i64,
    count: u32,
) -> Result<Vec<(String, LogEntry)>> {
    type Row = (i64, i64, String, String, String, String, Option<i64>);
    let select = sql!(
        "SELECT id, at, operator, address, action, detail, status FROM operator_log
         WHERE id < $1 ORDER BY id DESC LIMIT $2",
        before,
        count
    );
    let entry = |(id, at, operator, address, action, detail, status): Row| {
        let fields = LogEntryFields {
            at: at.unsigned_abs(),
            operator,
            address,
            action,
            detail,
            status: status.map(|status| status as u16),
        };
        (id.to_string(), fields.into())
    };
    Ok(select.all(database).await?.into_iter().map(entry).collect())
}
