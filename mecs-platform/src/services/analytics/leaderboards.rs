//! Leaderboards.
//!
//! Scores change in the database, in the transaction of a match's result, and each change takes the
//! board's next revision. The ranking in the shared store is a cache that a read brings up to date
//! by those revisions, so no failure between the two stores can lose a score or count it twice.

use std::time::Duration;

use mecs_platform_client::protocol::limits::{SCORE_MAX, SCORES_MAX};
use mecs_platform_client::protocol::{Page, Paging, Score, ScoreRule, Standing, StandingFields};

use crate::failure::{Failure, Result, at_most};
use crate::store::{Op, Reply, Transaction, accounts, sql};
use crate::text::check_name;
use crate::web::{Call, Json, Pager, Query};

const RANKING_LIFE: Duration = Duration::from_secs(24 * 60 * 60);
const SCORES_PER_READ: u32 = 1000;

pub(crate) async fn apply(
    transaction: &mut Transaction,
    game: &str,
    mut scores: Vec<Score>,
) -> Result<()> {
    at_most(scores.len(), SCORES_MAX, "scores")?;
    // Boards are locked in one order, so that two results cannot deadlock.
    scores.sort_by(|left, right| left.board.cmp(&right.board));
    for Score {
        board,
        account,
        value,
        rule,
    } in scores
    {
        check_name(&board, "`board`")?;
        if !(-SCORE_MAX..=SCORE_MAX).contains(&value) {
            return Err(Failure::invalid("a score must be less than 2^53 from zero"));
        }
        // The match that got a cheat banned must not put them back on the boards.
        if !accounts::is_kept(transaction, &account).await?
            || accounts::ban_of(transaction, &account).await?.is_some()
        {
            continue;
        }
        let revision = next_revision(transaction, game, &board).await?;
        let old: Option<i64> = sql!(
            "SELECT score FROM scores WHERE game = $1 AND board = $2 AND account = $3",
            game,
            &board,
            &account
        )
        .value(&mut *transaction)
        .await?;
        let score = match (rule, old) {
            (ScoreRule::Add, Some(old)) => (old + value).clamp(-SCORE_MAX, SCORE_MAX),
            (ScoreRule::Best, Some(old)) => old.max(value),
            _ => value,
        };
        sql!(
            "INSERT INTO scores (game, board, account, score, revision) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (game, board, account) DO UPDATE SET score = excluded.score, revision = excluded.revision",
            game,
            board,
            &account,
            score,
            revision,
        )
        .run(&mut *transaction)
        .await?;
    }
    Ok(())
}

/// Takes an account off every board.
pub(crate) async fn remove(transaction: &mut Transaction, account: &str) -> Result<()> {
    let boards = sql!("SELECT game, board FROM scores WHERE account = $1", account);
    let mut boards: Vec<(String, String)> = boards.all(&mut *transaction).await?;
    boards.sort();
    for (game, board) in boards {
        let revision = next_revision(transaction, &game, &board).await?;
        let text = "DELETE FROM scores WHERE game = $1 AND board = $2 AND account = $3";
        sql!(text, &game, &board, account)
            .run(&mut *transaction)
            .await?;
        let text =
            "INSERT INTO removed_scores (game, board, account, revision) VALUES ($1, $2, $3, $4)";
        sql!(text, game, board, account, revision)
            .run(&mut *transaction)
            .await?;
    }
    Ok(())
}

/// This also locks the board.
async fn next_revision(
    transaction: &mut Transaction,
    game: &str,
    board: &str,
) -> Result<Option<i64>> {
    let next = sql!(
        "INSERT INTO boards (game, board, revision) VALUES ($1, $2, 1)
         ON CONFLICT (game, board) DO UPDATE SET revision = boards.revision + 1 RETURNING revision",
        game,
        board,
    );
    next.value(transaction).await
}

pub(super) async fn list(call: Call, Query(paging): Query<Paging>) -> Result<Json<Page<Standing>>> {
    let pager = Pager::new(paging.after, paging.limit)?;
    let (start, count) = (pager.after_number()?, pager.wanted());
    let reply = read(&call, |key| Op::Places { key, start, count }).await?;
    let places = reply
        .0
        .get(1..)
        .unwrap_or_default()
        .chunks_exact(2)
        .zip(u64::from(start) + 1..);
    let mut standings: Vec<_> = places
        .map(|(place, rank)| standing(rank, &place[0], &place[1]))
        .collect::<Result<_>>()?;
    add_names(&call, &mut standings).await?;
    Ok(Json(
        pager.page(
            standings
                .into_iter()
                .map(|standing| (standing.rank.to_string(), standing)),
        ),
    ))
}

pub(super) async fn find(call: Call, (): ()) -> Result<Json<Option<Standing>>> {
    let account = call.path("account");
    let reply = read(&call, |key| Op::Place {
        key,
        member: account.to_owned(),
    })
    .await?;
    let Some(score) = reply.0.get(2) else {
        return Ok(Json(None));
    };
    let mut found = standing(reply.number(1).unsigned_abs() + 1, account, score)?;
    add_names(&call, std::slice::from_mut(&mut found)).await?;
    Ok(Json(Some(found)))
}

/// Queries the cached ranking, once it has every score that was stored before this call.
async fn read(call: &Call, question: impl Fn(String) -> Op) -> Result<Reply> {
    let (game, board) = (call.path("game"), call.path("board"));
    let key = format!("ranking/{game}/{board}");
    let wanted = sql!(
        "SELECT revision FROM boards WHERE game = $1 AND board = $2",
        game,
        board
    );
    let wanted: i64 = wanted.value(&call.database).await?.unwrap_or(0);
    loop {
        let reply = call.shared.one(question(key.clone())).await?;
        if reply.number(0) >= wanted {
            return Ok(reply);
        }
        let changes: Vec<(String, Option<i64>, i64)> = sql!(
            "SELECT account, score, revision FROM scores WHERE game = $1 AND board = $2 AND revision > $3
             UNION ALL SELECT account, NULL, revision FROM removed_scores WHERE game = $1 AND board = $2 AND revision > $3
             ORDER BY revision LIMIT $4",
            game,
            board,
            reply.number(0),
            SCORES_PER_READ,
        )
        .all(&call.database)
        .await?;
        // There are none only if someone has deleted rows.
        let Some(to) = changes.last().map(|change| change.2.to_string()) else {
            return Ok(reply);
        };
        let from = reply.text().unwrap_or_default().to_owned();
        let scores = changes
            .into_iter()
            .map(|(account, score, _)| {
                (account, score.map_or_else(String::new, |it| it.to_string()))
            })
            .collect();
        call.shared
            .one(Op::Rank {
                key: key.clone(),
                from,
                to,
                scores,
                life: RANKING_LIFE.into(),
            })
            .await?;
    }
}

fn standing(rank: u64, account: &str, score: &str) -> Result<Standing> {
    let score = score.parse().map_err(Failure::internal)?;
    Ok(StandingFields {
        rank,
        account: account.into(),
        name: String::new(),
        score,
    }
    .into())
}

async fn add_names(call: &Call, standings: &mut [Standing]) -> Result<()> {
    if standings.is_empty() {
        return Ok(());
    }
    let ids = standings.iter().map(|standing| &standing.account);
    let names = sql!("SELECT id, name FROM accounts WHERE id IN").among(ids);
    let names: Vec<(String, String)> = names.all(&call.database).await?;
    let mut names: std::collections::HashMap<_, _> = names.into_iter().collect();
    for standing in standings {
        standing.name = names.remove(standing.account.as_str()).unwrap_or_default();
    }
    Ok(())
}
