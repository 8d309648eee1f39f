//! Entering and leaving queues. [`crate::matchmaking`] empties them.

use std::collections::HashMap;
use std::time::Duration;

use mecs_platform_client::protocol::{
    AccountId, Code, QueueInfo, QueueInfoFields, QueuePoll, QueueStatus, QueueStatusFields,
    QueueWish, Rating, Waiting, WaitingFields,
};

use super::choose;
use crate::app::{App, Phase};
use crate::clock::{millis, now};
use crate::config::Queue;
use crate::failure::{Failure, Result};
use crate::matchmaking::{presence, ratings};
use crate::services::{ANY_TOKEN, PLAYER, PLAYER_OR_OPERATOR};
use crate::store::matches::Match;
use crate::store::{Topic, accounts, parties, rosters, sql};
use crate::web::{Api, Call, Json, Query, routes};
use crate::{leases, secrets};

const POLL_WAIT: Duration = Duration::from_secs(10);

type Answer = Result<Json<QueueStatus>>;

pub(super) fn routes(api: &mut Api) {
    routes! { api,
        /// A game's queues
        listQueues: "GET /v1/games/{game}/queues" for PLAYER_OR_OPERATOR => list,
        /// Enters a queue
        enterQueue: "POST /v1/games/{game}/queue" for PLAYER => enter,
        /// Where the caller is in matchmaking. Ask at least every 15 seconds, or be passed over
        pollQueue: "GET /v1/me/queue" for PLAYER => poll,
        /// Leaves the queue, unless a match has been found
        leaveQueue: "POST /v1/me/queue/leave" for PLAYER => leave,
        /// Gives up a seat that a queue gave
        leaveMatch: "POST /v1/matches/{match}/leave" for PLAYER => leave_match,
        /// An account's rating in each of a game's queues
        getRatings: "GET /v1/games/{game}/ratings/{account}" for ANY_TOKEN => show_ratings,
    }
}

async fn list(call: Call, (): ()) -> Result<Json<Vec<QueueInfo>>> {
    let (name, game) = (call.path("game"), call.game(call.path("game"))?);
    let counts = sql!(
        "SELECT queue, COUNT(*) FROM queued WHERE game = $1 GROUP BY queue",
        name
    );
    let counts: HashMap<String, i64> = counts.all(&call.database).await?.into_iter().collect();
    let infos = game.queues.iter().map(|(name, queue)| {
        let fields = QueueInfoFields {
            name: name.clone(),
            mode: game.mode_of(queue).to_owned(),
            teams: queue.teams,
            team_size: queue.team_size,
            regions: game.regions.clone(),
            players: counts.get(name).map_or(0, |count| count.unsigned_abs()),
        };
        fields.into()
    });
    Ok(Json(infos.collect()))
}

async fn enter(call: Call, Json(wish): Json<QueueWish>) -> Answer {
    let (me, name) = (&call.player()?.account, call.path("game"));
    let game = call.game(name)?;
    // The file's queues have no order, so none is the first.
    let wanted = wish
        .queue
        .as_deref()
        .or((game.queues.len() > 1).then_some(""));
    let queue_name = choose(wanted, game.queues.keys(), "`queue`")?;
    let region = match wish.region.is_none() && game.regions.is_empty() {
        true => "",
        false => choose(wish.region.as_deref(), game.regions.iter(), "`region`")?,
    };
    let queue = &game.queues[queue_name];
    call.shared.one(presence::renew(me)).await?;

    let mut transaction = call.database.begin().await?;
    if let Some((_, members)) = parties::members(&mut transaction, me).await? {
        check_party(members.len(), queue)?;
        parties::touch(&mut transaction, me).await?;
    }
    let upsert = sql!(
        "INSERT INTO queued (account, id, game, queue, region, rating, network, queued_at, expires_at)
         VALUES ($1, $2, $3, $4, $5,
             COALESCE((SELECT rating FROM ratings WHERE account = $1 AND game = $3 AND queue = $4), $6), $7, $8, $9)
         ON CONFLICT (account) DO UPDATE SET id = $2, game = $3, queue = $4, region = $5, rating = excluded.rating,
             network = $7, queued_at = $8, expires_at = $9
         WHERE queued.game <> $3 OR queued.queue <> $4 OR queued.region <> $5 OR queued.expires_at <= $8",
        me,
        secrets::id(),
        name,
        queue_name,
        region,
        ratings::FIRST.rating,
        // A load test's bots queue from loopback, and are meant to fill the servers.
        (!call.address().is_loopback()).then(|| call.network()).as_deref(),
        now(),
        now() + millis(queue.timeout),
    );
    upsert.run(&mut transaction).await?;
    // This comes after the write, which waits for any matcher that has the old row. So it sees that match.
    if let Some(seat) = rosters::seat(&mut transaction, me).await? {
        if (seat.game.as_str(), seat.queue.as_str()) != (name, queue_name) {
            let message = format!(
                "you have a seat in match `{}`: join it or leave it first",
                seat.match_id
            );
            return Err(Failure::new(Code::Conflict, message));
        }
        let (waiting, matched) = (None, Some(seat));
        return Ok(Json(QueueStatusFields { waiting, matched }.into()));
    }
    // This can only be in a match that is ending.
    let unseat = sql!(
        "UPDATE rosters SET is_seated = 0 WHERE account = $1 AND is_seated = 1",
        me
    );
    unseat.run(&mut transaction).await?;
    transaction.commit().await?;
    status(&call, me).await
}

fn check_party(members: usize, queue: &Queue) -> Result<()> {
    if members > queue.team_size as usize {
        return Err(Failure::invalid(format!(
            "the party has {members} members, and this queue's teams have {}",
            queue.team_size
        )));
    }
    Ok(())
}

async fn poll(call: Call, Query(QueuePoll { wait }): Query<QueuePoll>) -> Answer {
    let me = &call.player()?.account;
    let mut listener = call.shared.listen(Topic::Player(me));
    call.shared.one(presence::renew(me)).await?;
    let first = status(&call, me).await?;
    if !wait || first.0.waiting.is_none() {
        return Ok(first);
    }
    tokio::select! {
        () = listener.wait(POLL_WAIT) => {}
        () = call.reached(Phase::Closing) => {}
    }
    status(&call, me).await
}

async fn leave(call: Call, (): ()) -> Answer {
    let me = &call.player()?.account;
    sql!("DELETE FROM queued WHERE account = $1", me)
        .run(&call.database)
        .await?;
    call.shared.announce(Topic::Player(me)).await;
    status(&call, me).await
}

async fn leave_match(call: Call, (): ()) -> Result<()> {
    let (me, row) = (
        &call.player()?.account,
        Match::find(&call.database, call.path("match")).await?,
    );
    // Each time spoils a match for the others.
    let max = call.config().limits.matches_per_account;
    (call.throttle(&format!("leave/{me}"), max, "matches left")).await?;
    let unseat = sql!(
        "UPDATE rosters SET is_seated = 0 WHERE match_id = $1 AND account = $2",
        &row.id,
        me
    );
    if !unseat.run(&call.database).await? {
        return Err(Failure::new(
            Code::Conflict,
            "no queue gave you a seat in that match",
        ));
    }
    // Left to stand empty, such matches would let a few accounts fill the servers.
    let seated = sql!(
        "SELECT account FROM rosters WHERE match_id = $1 AND is_seated = 1",
        &row.id
    );
    if seated.value::<String>(&call.database).await?.is_none() {
        row.request_end(&call.database, "everyone left the match")
            .await?;
        leases::remove(&call, &row).await;
    }
    call.shared.one(leases::release(&row.id, me)).await?;
    (call
        .shared
        .announce_all(row.instance.as_deref().map(Topic::Instance)))
    .await;
    Ok(())
}

async fn show_ratings(call: Call, (): ()) -> Result<Json<Vec<Rating>>> {
    let (name, account) = (call.path("game"), call.path("account"));
    accounts::find(&call.database, account).await?;
    let stored = ratings::of(&call.database, account).await?;
    let ratings = call.game(name)?.queues.keys().map(|queue| {
        let found = stored
            .iter()
            .find(|it| it.game == name && it.queue == *queue);
        found
            .cloned()
            .unwrap_or_else(|| ratings::FIRST.describe(name, queue, 0))
    });
    Ok(Json(ratings.collect()))
}

/// The queue is read first, so a player who is matched between the two reads is seen in the second.
async fn status(app: &App, account: &str) -> Answer {
    let waiting = waiting(app, account).await?;
    let matched = match waiting {
        Some(_) => None,
        None => rosters::seat(&app.database, account).await?,
    };
    Ok(Json(QueueStatusFields { waiting, matched }.into()))
}

async fn waiting(app: &App, account: &str) -> Result<Option<Waiting>> {
    type Row = (String, String, String, i64, Option<String>, Option<i64>);
    // A row for each other member of the party, with when they entered the same queue.
    let select = sql!(
        "SELECT own.game, own.queue, own.region, own.queued_at, other.account, theirs.queued_at FROM queued AS own
             LEFT JOIN party_members AS member ON member.account = own.account
             LEFT JOIN party_members AS other ON other.party = member.party AND other.account <> own.account
             LEFT JOIN queued AS theirs ON theirs.account = other.account AND theirs.game = own.game
                 AND theirs.queue = own.queue AND theirs.region = own.region
         WHERE own.account = $1 ORDER BY other.position",
        account
    );
    let rows: Vec<Row> = select.all(&app.database).await?;
    let Some((game, queue, region, queued_at, ..)) = rows.first().cloned() else {
        return Ok(None);
    };
    let others = Vec::from_iter(
        rows.iter()
            .filter_map(|row| Some((row.4.as_deref()?, row.5))),
    );
    let present = presence::of(app, others.iter().map(|other| other.0)).await?;
    let absent = others
        .iter()
        .zip(present)
        .filter(|(other, is_present)| !is_present || other.1.is_none());
    let waited = now()
        - others
            .iter()
            .filter_map(|other| other.1)
            .fold(queued_at, i64::max);
    let rules = app
        .game(&game)
        .ok()
        .and_then(|game| game.queues.get(&queue));
    // It may have grown since they entered, and would then wait in vain.
    rules.map_or(Ok(()), |rules| check_party(others.len() + 1, rules))?;
    let fields = WaitingFields {
        seconds: waited.max(0).unsigned_abs() / 1000,
        window: rules.map_or(0, |rules| rules.window(waited) as u32),
        absent: absent.map(|(other, _)| AccountId::from(other.0)).collect(),
        region: Some(region).filter(|region| !region.is_empty()),
        game,
        queue,
    };
    Ok(Some(fields.into()))
}
