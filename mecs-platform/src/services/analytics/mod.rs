//! Events: a game's messages, stored as JSON by way of its type table.

mod decode;
pub(super) mod leaderboards;

use mecs_platform_client::protocol::StoredEventFields;
use mecs_platform_client::protocol::limits::{BATCH_BYTES_MAX, BATCH_EVENTS_MAX};
use mecs_platform_client::protocol::{Event, EventBatch, EventFilter, MatchId, Page, StoredEvent};
use sqlx::AssertSqlSafe;

use super::{ANY_TOKEN, OPERATOR, SERVER, fenced};
use crate::clock;
use crate::failure::{Result, at_most, exact};
use crate::store::{Argument, Statement, sql};
use crate::text::check_name;
use crate::web::{Api, Call, Json, Pager, Query, base64_bytes};

const BODY_BYTES_MAX: usize = base64_bytes(BATCH_BYTES_MAX) + 256 * BATCH_EVENTS_MAX;
const ROWS_PER_INSERT: usize = 64;

pub(super) fn routes(api: &mut Api) {
    api.route(
        "POST /v1/server/matches/{match}/{epoch}/events",
        SERVER,
        store,
        "Stores a batch of events, once",
    );
    api.route(
        "GET /v1/games/{game}/events",
        OPERATOR,
        list,
        "A game's events",
    );
    api.route(
        "GET /v1/games/{game}/leaderboards/{board}",
        ANY_TOKEN,
        leaderboards::list,
        "A leaderboard, best first",
    );
    api.route(
        "GET /v1/games/{game}/leaderboards/{board}/{account}",
        ANY_TOKEN,
        leaderboards::find,
        "One account's place",
    );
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
    for event in &batch.events {
        exact(event.tick, "`tick`")?;
        event
            .account
            .iter()
            .try_for_each(|account| check_name(account.as_str(), "`account`"))?;
    }
    let (fields, batch) = tokio::task::spawn_blocking(|| (decode::fields(&batch), batch)).await?;
    let rows: Vec<(Event, String)> = batch.events.into_iter().zip(fields?).collect();

    let (mut transaction, held) = fenced(&call).await?;
    let claim = sql!(
        "INSERT INTO batches (match_id, epoch, sequence) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        &held.id,
        held.epoch,
        sequence,
    );
    if !claim.run(&mut transaction).await? {
        return Ok(());
    }
    let json = call.database.json_type();
    for rows in rows.chunks(ROWS_PER_INSERT) {
        let mut arguments: Vec<Argument> = vec![
            (&held.game).into(),
            (&held.id).into(),
            held.epoch.into(),
            clock::now().into(),
        ];
        let mut values = Vec::new();
        for (event, fields) in rows {
            let [tick, message, account, text] =
                [1, 2, 3, 4].map(|offset| arguments.len() + offset);
            values.push(format!(
                "($1, $2, $3, $4, ${tick}, ${message}, ${account}, CAST(${text} AS {json}))"
            ));
            let account = event.account.as_ref().map(|account| account.as_str());
            arguments.extend([
                event.tick.cast_signed().into(),
                (&event.message).into(),
                account.into(),
                fields.into(),
            ]);
        }
        let columns = "game, match_id, epoch, received_at, tick, message, account, fields";
        let text = format!(
            "INSERT INTO events ({columns}) VALUES {}",
            values.join(", ")
        );
        Statement::new(AssertSqlSafe(text), arguments)
            .run(&mut transaction)
            .await?;
    }
    transaction.commit().await?;
    call.metrics
        .events
        .with_label_values(&[&held.game])
        .inc_by(rows.len() as u64);
    Ok(())
}

async fn list(call: Call, Query(filter): Query<EventFilter>) -> Result<Json<Page<StoredEvent>>> {
    type Row = (i64, String, i64, i64, String, Option<String>, String);
    let pager = Pager::new(filter.after, filter.limit)?;
    let mut arguments: Vec<Argument> = vec![
        call.path("game").into(),
        pager.after_number::<i64>()?.into(),
        pager.wanted().into(),
    ];
    let mut conditions = String::new();
    for (column, value) in [
        ("match_id", filter.match_id.as_ref().map(MatchId::as_str)),
        ("message", filter.message.as_deref()),
    ] {
        if let Some(value) = value {
            arguments.push(value.into());
            conditions += &format!(" AND {column} = ${}", arguments.len());
        }
    }
    let text = format!(
        "SELECT id, match_id, epoch, tick, message, account, CAST(fields AS TEXT) FROM events
         WHERE game = $1 AND id > $2{conditions} ORDER BY id LIMIT $3"
    );
    let rows: Vec<Row> = Statement::new(AssertSqlSafe(text), arguments)
        .all(&call.database)
        .await?;
    let mut events = Vec::new();
    for (id, match_id, epoch, tick, message, account, fields) in rows {
        let event = StoredEventFields {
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
