//! Listing, making and ending matches, and the ways into them.

mod parties;
mod queues;
mod seating;

use mecs_platform_client::protocol::{
    JoinMatch, MatchFilter, MatchInfo, MatchState, NewMatch, Page, Paging, QuickJoin, Seat,
};

use super::{OPERATOR, PLAYER, PLAYER_OR_OPERATOR};
use crate::config::Game;
use crate::failure::{Failure, Result};
use crate::leases;
use crate::store::matches::Match;
use crate::store::{Op, sql};
use crate::text::check_shown;
use crate::web::{Api, Call, Json, Pager, Query, routes};
use seating::{Intent, Joiner};

const TITLE_CHARACTERS_MAX: usize = 64;
const ENTRIES_PER_READ: usize = 256;

pub(super) fn routes(api: &mut Api) {
    routes! { api,
        /// Running, public matches
        listMatches: "GET /v1/games/{game}/matches" for PLAYER_OR_OPERATOR => list,
        /// The matches that have not ended, private ones too
        listLiveMatches: "GET /v1/games/{game}/live-matches" for OPERATOR => list_live,
        /// Makes a match, and reserves a seat in it
        createMatch: "POST /v1/games/{game}/matches" for PLAYER => create,
        /// Takes a seat in any match
        quickJoin: "POST /v1/games/{game}/quick-join" for PLAYER => quick_join,
        /// One match, in any state
        getMatch: "GET /v1/matches/{match}" for PLAYER_OR_OPERATOR => show,
        /// Takes a seat in one match, or takes it back
        joinMatch: "POST /v1/matches/{match}/join" for PLAYER => join,
        /// Has a match's server finish it
        endMatch: "POST /v1/matches/{match}/end" for OPERATOR => end,
    }
    parties::routes(api);
    queues::routes(api);
}

async fn list(call: Call, Query(filter): Query<MatchFilter>) -> Result<Json<Page<MatchInfo>>> {
    let pager = Pager::new(filter.after, filter.limit)?;
    let title = filter.title.unwrap_or_default().to_lowercase();
    let mut ids = call
        .shared
        .one(Op::holders(leases::listed_key(call.path("game"))))
        .await?
        .0;
    ids.retain(|id| *id > pager.after);
    ids.sort_unstable();
    let mut found = Vec::new();
    for ids in ids.chunks(ENTRIES_PER_READ) {
        let mut ops = Vec::new();
        for id in ids {
            ops.extend([
                Op::get(leases::entry_key(id)),
                Op::held(leases::seats_key(id)),
            ]);
        }
        for pair in call.shared.batch(ops).await?.chunks(2) {
            let Some(entry) = pair[0].text() else {
                continue;
            };
            let mut info: MatchInfo = serde_json::from_str(entry)?;
            info.players = pair[1].number(0) as u32;
            if filter.mode.as_ref().is_none_or(|mode| *mode == info.mode)
                && filter
                    .open
                    .is_none_or(|open| open == (info.players < info.players_max))
                && info.title.to_lowercase().contains(&title)
            {
                found.push((info.id.to_string(), info));
            }
        }
        if found.len() >= pager.wanted() as usize {
            break;
        }
    }
    Ok(Json(pager.page(found)))
}

async fn list_live(call: Call, Query(paging): Query<Paging>) -> Result<Json<Page<MatchInfo>>> {
    let pager = Pager::new(paging.after, paging.limit)?;
    let select = sql!(
        "SELECT * FROM matches WHERE game = $1 AND state <> 'ended' AND id > $2 ORDER BY id LIMIT $3",
        call.path("game"),
        &pager.after,
        pager.wanted(),
    );
    let rows: Vec<Match> = select.all(&call.database).await?;
    let counts = rows.iter().map(|row| Op::held(leases::seats_key(&row.id)));
    let counts = call.shared.batch(counts.collect()).await?;
    let infos = rows.iter().zip(counts);
    let infos = infos.map(|(row, taken)| (row.id.clone(), row.info(taken.number(0) as u32)));
    Ok(Json(pager.page(infos)))
}

async fn create(call: Call, Json(new): Json<NewMatch>) -> Result<Json<MatchInfo>> {
    let joiner = joiner(&call, new.mode.as_deref())?;
    check_shown(&new.title, TITLE_CHARACTERS_MAX, "`title`")?;
    let max = joiner.game.players_max;
    if new
        .players_max
        .is_some_and(|count| !(1..=max).contains(&count))
    {
        return Err(Failure::invalid(format!(
            "`players_max` must be from 1 to {max}"
        )));
    }
    let (key, limits) = (format!("create/{}", joiner.account), &call.config().limits);
    let what = "new matches from this account";
    (call.throttle(&key, limits.matches_per_account, what)).await?;
    (call.throttle_network("create-from", limits.matches_per_address, "new matches")).await?;
    Ok(Json(joiner.create(&new).await?.info(1)))
}

async fn quick_join(call: Call, Json(request): Json<QuickJoin>) -> Result<Json<Seat>> {
    joiner(&call, request.mode.as_deref())?
        .quick_join()
        .await
        .map(Json)
}

async fn show(call: Call, (): ()) -> Result<Json<MatchInfo>> {
    let row = Match::find(&call.database, call.path("match")).await?;
    let taken = call
        .shared
        .one(Op::held(leases::seats_key(&row.id)))
        .await?
        .number(0);
    Ok(Json(row.info(if row.state == MatchState::Ended {
        0
    } else {
        taken as u32
    })))
}

async fn join(call: Call, Json(how): Json<JoinMatch>) -> Result<Json<Seat>> {
    let id = call.path("match");
    let watched = seating::watch(&call, id)
        .await?
        .ok_or_else(|| Match::missing(id))?;
    let (game, mode) = (watched.0.game.clone(), watched.0.mode.clone());
    let joiner = Joiner::new(&call, &game, &mode)?;
    let intent = if how.spectator {
        Intent::Watch
    } else {
        Intent::Play
    };
    joiner.join(watched, intent).await.map(Json)
}

async fn end(call: Call, (): ()) -> Result<()> {
    let row = Match::find(&call.database, call.path("match")).await?;
    row.request_end(&call.database, "an operator ended the match")
        .await?;
    leases::remove(&call, &row).await;
    Ok(())
}

fn joiner<'a>(call: &'a Call, mode: Option<&'a str>) -> Result<Joiner<'a>> {
    let Game { modes, .. } = call.game(call.path("game"))?;
    Joiner::new(
        call,
        call.path("game"),
        choose(mode, modes.iter(), "`mode`")?,
    )
}

/// One of the names that the file gives: by default, the first.
fn choose<'a>(
    wanted: Option<&str>,
    names: impl Iterator<Item = &'a String>,
    what: &str,
) -> Result<&'a str> {
    let names = Vec::from_iter(names.map(String::as_str));
    let found = names
        .iter()
        .find(|&&name| wanted.is_none_or(|it| it == name));
    found.copied().ok_or_else(|| match names.is_empty() {
        true => Failure::invalid(format!("the game has no {what} to choose")),
        false => Failure::invalid(format!("{what} must be one of: {}", names.join(", "))),
    })
}
