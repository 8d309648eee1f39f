//! Events: a game's messages, stored as JSON by way of its type table.
//!
//! A batch is staged when it arrives, made final by the next checkpoint or the result, and then
//! published to the `events` table. So that table never has an event of a tick that is played again.

mod decode;
pub(crate) mod leaderboards;
mod names;

use mecs_platform_client::protocol::limits::{BATCH_BYTES_MAX, BATCH_EVENTS_MAX};
use mecs_platform_client::protocol::{
    AccountId, EventBatch, EventFilter, MatchId, MatchState, Page, Paging, StoredEvent,
    StoredEventFields,
};
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;

use super::{ANY_TOKEN, OPERATOR, PLAYER_OR_OPERATOR, SERVER, fenced};
use crate::app::App;
use crate::clock;
use crate::failure::{Result, at_most, exact};
use crate::store::{Argument, ROWS_PER_STATEMENT, Statement, Transaction, accounts, sql};
use crate::text::tidy;
use crate::web::{Api, Call, Json, Pager, Query, base64_bytes, routes};

/// The names get as much room as the events have once they are decoded.
const BODY_BYTES_MAX: usize = base64_bytes(BATCH_BYTES_MAX) + 256 * BATCH_EVENTS_MAX + (32 << 20);

#[derive(Serialize, Deserialize)]
struct StagedEvent {
    tick: u64,
    message: String,
    account: Option<AccountId>,
    /// As JSON.
    fields: String,
}

pub(super) fn routes(api: &mut Api) {
    routes! { api,
        /// Stores a batch of events, which counts from the next checkpoint or the result
        sendEvents: "POST /v1/server/matches/{match}/{epoch}/events" for SERVER => store,
        /// A game's events
        listEvents: "GET /v1/games/{game}/events" for OPERATOR => list,
        /// The events that concern an account, for no other player
        listAccountEvents: "GET /v1/accounts/{account}/events" for PLAYER_OR_OPERATOR => list_own,
        /// A leaderboard, best first
        getLeaderboard: "GET /v1/games/{game}/leaderboards/{board}" for ANY_TOKEN => leaderboards::list,
        /// One account's place
        getStanding: "GET /v1/games/{game}/leaderboards/{board}/{account}" for ANY_TOKEN => leaderboards::find,
    }
}

async fn store(call: Call, Json(batch): Json<EventBatch, BODY_BYTES_MAX>) -> Result<()> {
    let sequence = exact(batch.sequence, "`sequence`")?;
    at_most(batch.events.len(), BATCH_EVENTS_MAX, "events in a batch")?;
    let value_bytes: usize = batch.events.iter().map(|event| event.value.len()).sum();
    at_most(
        batch.tables.len() + value_bytes,
        BATCH_BYTES_MAX,
        "bytes in a batch",
    )?;
    let (fields, batch) = tokio::task::spawn_blocking(|| (decode::fields(&batch), batch)).await?;
    let (mut events, mut faults) = (Vec::new(), Vec::new());
    for (event, fields) in batch.events.into_iter().zip(fields?) {
        match fields {
            Ok(fields) => events.push(StagedEvent {
                tick: event.tick,
                message: event.message,
                account: event.account,
                fields,
            }),
            Err(cause) => faults.push((event, cause)),
        }
    }
    let events = serde_json::to_string(&events)?;

    let (mut transaction, row) = fenced(&call).await?;
    let claim = sql!(
        "INSERT INTO batches (match_id, epoch, sequence) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        &row.id,
        row.epoch,
        sequence,
    );
    if claim.run(&mut transaction).await? {
        let stage = sql!(
            "INSERT INTO staged_events (match_id, epoch, sequence, game, is_final, received_at, events)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
            &row.id,
            row.epoch,
            sequence,
            &row.game,
            row.state == MatchState::Ended,
            clock::now(),
            events,
        );
        stage.run(&mut transaction).await?;
        if let Some((event, cause)) = faults.first() {
            let first = format!(
                "`{}` of tick {}: {cause}",
                tidy(&event.message, 100),
                event.tick
            );
            tracing::warn!(
                game = row.game,
                "match" = row.id,
                count = faults.len(),
                first,
                "invalid events are left out"
            );
        }
    }
    transaction.commit().await?;
    publish(&call, &row.id).await
}

/// Moves a match's final batches to `events`. Each has its own transaction, since an outage can
/// leave very many.
pub(crate) async fn publish(app: &App, match_id: &str) -> Result<()> {
    loop {
        let mut transaction = app.database.begin().await?;
        let oldest = sql!(
            "DELETE FROM staged_events WHERE match_id = $1 AND (epoch, sequence) IN
                 (SELECT epoch, sequence FROM staged_events WHERE match_id = $1 AND is_final = 1
                  ORDER BY epoch, sequence LIMIT 1)
             RETURNING game, epoch, received_at, events",
            match_id
        );
        let oldest: Option<(String, i64, i64, String)> = oldest.first(&mut transaction).await?;
        let Some((game, epoch, received_at, events)) = oldest else {
            return Ok(());
        };
        let mut events: Vec<StagedEvent> = serde_json::from_str(&events)?;
        let named = Vec::from_iter(
            events
                .iter()
                .filter_map(|it| Some(it.account.as_ref()?.as_str())),
        );
        let deleted = accounts::deleted_among(&mut transaction, named.into_iter()).await?;
        events.retain(|it| {
            it.account
                .as_ref()
                .is_none_or(|id| !deleted.contains(id.as_str()))
        });
        // Without this lock a lower id could commit after a higher, and a reader would page past it.
        let lock =
            "INSERT INTO event_locks (game) VALUES ($1) ON CONFLICT (game) DO UPDATE SET game = $1";
        sql!(lock, &game).run(&mut transaction).await?;
        for events in events.chunks(ROWS_PER_STATEMENT) {
            let common = vec![
                (&game).into(),
                match_id.into(),
                epoch.into(),
                received_at.into(),
            ];
            insert(&mut transaction, app.database.json_type(), common, events).await?;
        }
        transaction.commit().await?;
        let counter = app.metrics.events.with_label_values(&[&game]);
        counter.inc_by(events.len() as u64);
    }
}

/// Publishes what no request did: its process died, or the match ended without a result.
pub(crate) async fn publish_leftovers(app: &App) -> Result<()> {
    let matches = sql!("SELECT DISTINCT match_id FROM staged_events WHERE is_final = 1");
    for (id,) in matches.all::<(String,)>(&app.database).await? {
        publish(app, &id).await?;
    }
    Ok(())
}

/// `arguments` are the first four columns, which all the rows share.
async fn insert(
    transaction: &mut Transaction,
    json_type: &str,
    mut arguments: Vec<Argument>,
    events: &[StagedEvent],
) -> Result<()> {
    let mut values = Vec::new();
    for event in events {
        let [tick, message, account, text] = [1, 2, 3, 4].map(|offset| arguments.len() + offset);
        values.push(format!(
            "($1, $2, $3, $4, ${tick}, ${message}, ${account}, CAST(${text} AS {json_type}))"
        ));
        arguments.extend([
            event.tick.cast_signed().into(),
            (&event.message).into(),
            event.account.as_ref().map(AccountId::as_str).into(),
            (&event.fields).into(),
        ]);
    }
    let columns = "game, match_id, epoch, received_at, tick, message, account, fields";
    let text = format!(
        "INSERT INTO events ({columns}) VALUES {}",
        values.join(", ")
    );
    let insert = Statement::new(AssertSqlSafe(text), arguments);
    insert.run(transaction).await.map(drop)
}

async fn list(call: Call, Query(filter): Query<EventFilter>) -> Result<Json<Page<StoredEvent>>> {
    let columns = [
        ("game", Some(call.path("game"))),
        ("match_id", filter.match_id.as_ref().map(MatchId::as_str)),
        ("message", filter.message.as_deref()),
    ];
    select(&call, Pager::new(filter.after, filter.limit)?, &columns).await
}

async fn list_own(call: Call, Query(paging): Query<Paging>) -> Result<Json<Page<StoredEvent>>> {
    let columns = [("account", Some(call.own_account()?))];
    select(&call, Pager::new(paging.after, paging.limit)?, &columns).await
}

/// A page of the events that have these values, where they are given.
async fn select(
    app: &App,
    pager: Pager,
    columns: &[(&'static str, Option<&str>)],
) -> Result<Json<Page<StoredEvent>>> {
    type Row = (
        i64,
        String,
        String,
        i64,
        i64,
        String,
        Option<String>,
        String,
    );
    let mut arguments: Vec<Argument> =
        vec![pager.after_number::<i64>()?.into(), pager.wanted().into()];
    let mut conditions = String::new();
    for &(column, value) in columns {
        if let Some(value) = value {
            arguments.push(value.into());
            conditions += &format!(" AND {column} = ${}", arguments.len());
        }
    }
    let text = format!(
        "SELECT id, game, match_id, epoch, tick, message, account, CAST(fields AS TEXT) FROM events
         WHERE id > $1{conditions} ORDER BY id LIMIT $2"
    );
    let rows: Vec<Row> = Statement::new(AssertSqlSafe(text), arguments)
        .all(&app.database)
        .await?;
    let mut events = Vec::new();
    for (id, game, match_id, epoch, tick, message, account, fields) in rows {
        let event = StoredEventFields {
            game,
            match_id: match_id.into(),
            epoch: epoch as u32,
            tick: tick.unsigned_abs(),
            message,
            account: account.map(Into::into),
            fields: serde_json::from_str(&fields)?,
        }
        .into();
        events.push((id.to_string(), event));
    }
    Ok(Json(pager.page(events)))
}
