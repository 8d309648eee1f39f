//! What a game server reports, and the orders that it gets back.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use mecs_platform_client::protocol::limits::{PLAYERS_MAX, SEED_BITS};
use mecs_platform_client::protocol::{
    AccountId, Assignment, AssignmentFields, Code, Heartbeat, InstanceState, MatchReport,
    MatchState, Orders, Register, Registration, Tenure, WebTerms,
};

use crate::app::Phase;
use crate::clock::{millis, now};
use crate::config::Game;
use crate::failure::{Failure, Result, at_most};
use crate::leases;
use crate::store::instances::Instance;
use crate::store::matches::Match;
use crate::store::{Op, Topic, accounts, rosters, sql};
use crate::text::check_name;
use crate::web::{Call, Json};
use crate::{manager, secrets};

const HEARTBEAT_BYTES_MAX: usize = 4 << 20;

pub(super) async fn register(
    call: Call,
    Json(register): Json<Register>,
) -> Result<Json<Registration>> {
    let server = call.server()?;
    let game = call.game(&server.game)?;
    if register.port == 0 {
        return Err(Failure::invalid(
            "`port` must be the one that was bound, not 0",
        ));
    }
    let update = sql!(
        "UPDATE instances SET port = COALESCE(port, $2), token_hash = COALESCE($3, token_hash)
         WHERE id = $1 AND host IS NOT NULL",
        &server.id,
        u32::from(register.port),
        register.next_token_sha256.as_deref(),
    );
    if !update.run(&call.database).await? {
        return Err(Failure::new(
            Code::NotReady,
            "the server's allocation has not been answered yet",
        ));
    }
    let milliseconds = |duration| millis(duration).unsigned_abs();
    Ok(Json(Registration {
        instance: server.id.as_str().into(),
        game: server.game.clone(),
        ticket_key: server.ticket_key.as_str().into(),
        heartbeat_ms: milliseconds(game.heartbeat),
        liveness_ms: milliseconds(game.liveness),
        checkpoint_ms: milliseconds(game.checkpoint),
        web: game.web_address.is_some().then(|| WebTerms {
            origins: call
                .config()
                .browsers
                .origins
                .iter()
                .map(|it| it.0.clone())
                .collect(),
            trusted_proxies: call
                .settings
                .trusted_proxies
                .iter()
                .map(|it| it.to_string())
                .collect(),
        }),
    }))
}

pub(super) async fn heartbeat(
    call: Call,
    Json(beat): Json<Heartbeat, HEARTBEAT_BYTES_MAX>,
) -> Result<Json<Orders>> {
    let server = call.server()?;
    let game = call.game(&server.game)?;
    if server.address.is_none() {
        return Err(Failure::new(
            Code::Conflict,
            "register before the first heartbeat",
        ));
    }
    for report in &beat.matches {
        at_most(report.seats.len(), PLAYERS_MAX as usize, "seats")?;
        report
            .seats
            .iter()
            .try_for_each(|account| check_name(account.as_str(), "a seat's account"))?;
    }
    let deadline = Instant::now() + game.heartbeat;
    let mut listener = call.shared.listen(Topic::Instance(&server.id));
    sql!(
        "UPDATE instances SET seen_at = $2, state = CASE state WHEN 'starting' THEN 'ready' ELSE state END
         WHERE id = $1",
        &server.id,
        now(),
    )
    .run(&call.database)
    .await?;
    if server.state == InstanceState::Starting {
        tracing::info!(
            game = server.game,
            instance = server.id,
            address = server.address,
            "server ready"
        );
        call.shared.announce(Topic::Manager).await;
    }
    take_reports(&call, game, &beat.matches).await?;
    loop {
        let orders = orders(&call).await?;
        let left = deadline.saturating_duration_since(Instant::now());
        if beat.waits_on.as_ref() != Some(&orders.revision)
            || left.is_zero()
            || call.has_reached(Phase::Closing)
        {
            return Ok(Json(orders));
        }
        tokio::select! {
            () = listener.wait(left) => {}
            () = call.reached(Phase::Closing) => {}
        }
    }
}

/// Renews the leases of the matches that a server runs, and notes which have started or emptied.
async fn take_reports(call: &Call, game: &Game, reports: &[MatchReport]) -> Result<()> {
    let server = call.server()?;
    let key = |id: &str, epoch| Tenure {
        match_id: id.into(),
        epoch,
    };
    let reports: HashMap<_, _> = reports
        .iter()
        .map(|report| (&report.tenure, &report.seats))
        .collect();
    let (mut ops, mut running, mut used) = (Vec::new(), Vec::new(), Vec::new());
    for row in Match::assigned_to(&call.database, &server.id)
        .await?
        .into_iter()
        .filter(|row| !row.is_over())
    {
        match reports.get(&key(&row.id, row.epoch)) {
            Some(seats) if server.state != InstanceState::Stopping => {
                leases::renew(&row, seats, game.liveness, &mut ops)?;
                used.extend(seats.first().map(|_| row.id.clone()));
                running.push((row, ops.len() - 1));
            }
            // If it is not reported again in time, the manager moves it.
            _ if row.state == MatchState::Running => {
                change_state(call, &[&row], "running", "waiting").await?;
                leases::remove(call, &row).await;
            }
            _ => {}
        }
    }
    let replies = call.shared.batch(ops).await?;
    if !used.is_empty() {
        let forget = sql!("DELETE FROM unused_matches WHERE match_id IN").among(used);
        forget.run(&call.database).await?;
    }
    let mut offers = Vec::new();
    for (row, count) in &running {
        let taken = replies[*count].number(0);
        let is_open =
            server.state == InstanceState::Ready && !row.private && taken < row.players_max.into();
        offers.push(if is_open {
            leases::offer(&row.into(), game.liveness)
        } else {
            leases::withdraw(&row.into())
        });
    }
    call.shared.batch(offers).await?;
    let started = running.iter().map(|(row, _)| row);
    let started: Vec<_> = started
        .filter(|row| row.state == MatchState::Waiting)
        .collect();
    if !started.is_empty() {
        change_state(call, &started, "waiting", "running").await?;
    }
    for row in started {
        call.shared.announce(Topic::Match(&row.id)).await;
    }
    for (row, count) in &running {
        note_emptiness(call, row, replies[*count].number(0) == 0, game.empty).await?;
        let playing = reports[&key(&row.id, row.epoch)];
        if playing.len() < row.players_max as usize {
            free_absent_seats(call, game, row, playing).await?;
        }
    }
    Ok(())
}

/// Opens to backfill the seats of players who have gone, or never came.
async fn free_absent_seats(
    call: &Call,
    game: &Game,
    row: &Match,
    playing: &[AccountId],
) -> Result<()> {
    let queue = row.queue.as_ref().and_then(|name| game.queues.get(name));
    let Some((claim, backfill)) = queue.and_then(|queue| Some((queue.claim, queue.backfill?)))
    else {
        return Ok(());
    };
    // After a start or a move, everyone needs time to connect.
    let before = now() - millis(claim);
    if row.state == MatchState::Running
        && row.changed_at < before
        && row.created_at + millis(backfill) > now()
    {
        let holders = Op::holders(leases::seats_key(&row.id));
        let holders = call.shared.one(holders).await?;
        // The shared store may have been emptied since these leases were renewed.
        let mut present = BTreeSet::from_iter(playing.iter().map(AccountId::as_str));
        present.extend(holders.0.iter().map(String::as_str));
        rosters::unseat_absent(&call.database, &row.id, before, present).await?;
    }
    Ok(())
}

async fn change_state(call: &Call, matches: &[&Match], from: &str, to: &str) -> Result<bool> {
    sql!(
        "UPDATE matches SET state = $3, started_at = COALESCE(started_at, $4), changed_at = $4
         WHERE instance = $1 AND state <> 'ended' AND state = $2 AND id || '/' || epoch IN",
        &call.server()?.id,
        from,
        to,
        now(),
    )
    .among(
        matches
            .iter()
            .map(|row| format!("{}/{}", row.id, row.epoch)),
    )
    .run(&call.database)
    .await
}

async fn note_emptiness(
    call: &Call,
    row: &Match,
    is_empty: bool,
    time_allowed: Duration,
) -> Result<()> {
    if is_empty != row.empty_since.is_some() {
        let update = sql!(
            "UPDATE matches SET empty_since = $2 WHERE id = $1",
            &row.id,
            is_empty.then(now)
        );
        update.run(&call.database).await?;
    } else if row
        .empty_since
        .is_some_and(|since| since + millis(time_allowed) < now())
    {
        row.request_end(&call.database, "the match stood empty")
            .await?;
        leases::remove(call, row).await;
    }
    Ok(())
}

async fn orders(call: &Call) -> Result<Orders> {
    let server = call.server()?;
    let (id, game) = (&server.id, call.game(&server.game)?);
    let matches = Match::assigned_to(&call.database, id).await?;
    let mut rosters = match matches.iter().any(|row| row.queue.is_some()) {
        true => rosters::on_server(&call.database, id).await?,
        false => HashMap::new(),
    };
    // A join that was admitted just before a ban may still get a ticket, and an answer may be lost.
    let reach = millis(game.join_wait + game.ticket + game.liveness);
    let since = server.seen_at.unwrap_or_else(now) - reach;
    let barred = accounts::barred_since(&call.database, since).await?;
    let matches = matches.into_iter().map(|row| AssignmentFields {
        roster: rosters.remove(&row.id).unwrap_or_default(),
        end: row.outcome.clone().filter(|_| row.is_over()),
        tenure: Tenure {
            match_id: row.id.into(),
            epoch: row.epoch,
        },
        mode: row.mode,
        title: row.title,
        queue: row.queue,
        players_max: row.players_max,
        seed: row.seed % (1 << SEED_BITS),
        seed_high: (row.seed >> SEED_BITS) as u32,
        assets: row.assets,
        resumes: row.epoch > 1,
    });
    let matches: Vec<_> = matches.map(Assignment::from).collect();
    let replaced = || Failure::new(Code::Unauthenticated, "this server has been replaced");
    let state = Instance::find(&call.database, id)
        .await?
        .ok_or_else(replaced)?
        .state;
    let revision = secrets::hash(&serde_json::to_string(&(&matches, &barred, state))?);
    Ok(Orders {
        revision,
        matches,
        barred,
        state,
    })
}

pub(super) async fn sign_off(call: Call, (): ()) -> Result<()> {
    manager::retire(&call, &call.server()?.id, None)
        .await
        .map(drop)
}
