//! Ratings, by Weng and Lin's Bayesian approximation (the method of OpenSkill).

use mecs_platform_client::protocol::{Rating, RatingFields};
use skillratings::MultiTeamOutcome;
use skillratings::weng_lin::{WengLinConfig, WengLinRating, weng_lin_multi_team};

use crate::failure::{Failure, Result};
use crate::store::matches::Match;
use crate::store::{Database, Transaction, sql};

/// Ratings are kept as whole numbers, of which this many make a point.
pub(crate) const POINT: f64 = 1000.0;
pub(crate) const FIRST: Skill = Skill {
    rating: 1_500_000,
    deviation: 500_000,
};
/// How far skill may wander between two matches. Without it, ratings would freeze.
const DRIFT: f64 = 5.0;
const CONFIG: WengLinConfig = WengLinConfig {
    beta: 250.0,
    // One result at most halves a variance, however many teams it has.
    uncertainty_tolerance: 0.5,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Skill {
    pub rating: i64,
    pub deviation: i64,
}

impl Skill {
    pub fn describe(self, game: &str, queue: &str, matches: i64) -> Rating {
        let fields = RatingFields {
            game: game.to_owned(),
            queue: queue.to_owned(),
            rating: self.rating as f64 / POINT,
            deviation: self.deviation as f64 / POINT,
            matches: matches.unsigned_abs(),
        };
        fields.into()
    }
}

/// Changes the skills of teams that came in these places.
pub(super) fn rate(teams: &mut [Vec<Skill>], places: &[u32]) {
    let drifted = |skill: &Skill| WengLinRating {
        rating: skill.rating as f64 / POINT,
        uncertainty: (skill.deviation as f64 / POINT).hypot(DRIFT),
    };
    let old = Vec::from_iter(
        teams
            .iter()
            .map(|team| Vec::from_iter(team.iter().map(drifted))),
    );
    let places = places
        .iter()
        .map(|&place| MultiTeamOutcome::new(place as usize));
    let results = Vec::from_iter(old.iter().map(Vec::as_slice).zip(places));
    let new = weng_lin_multi_team(&results, &CONFIG);
    // The method takes each opponent for a separate match, which overshoots when there are many.
    let weight = (teams.len() as f64 - 1.0).max(1.0).sqrt().recip();
    let changes = old.iter().flatten().zip(new.iter().flatten());
    for (skill, (old, new)) in teams.iter_mut().flatten().zip(changes) {
        skill.rating += ((new.rating - old.rating) * weight * POINT).round() as i64;
        skill.deviation = (new.uncertainty * POINT).round() as i64;
    }
}

/// Rates those whom the match began with, even if they left. A backfill had no say in how it began.
pub(crate) async fn apply(
    transaction: &mut Transaction,
    row: &Match,
    places: &[u32],
) -> Result<()> {
    let Some(queue) = row.queue.as_deref().filter(|_| !places.is_empty()) else {
        return Ok(());
    };
    // Rows are locked in one order, so that two results cannot deadlock.
    let roster = sql!(
        "SELECT account, team, rating, deleted_at FROM rosters JOIN accounts ON id = account
         WHERE match_id = $1 AND is_backfill = 0 ORDER BY account",
        &row.id
    );
    let roster: Vec<(String, i64, i64, Option<i64>)> = roster.all(&mut *transaction).await?;
    let count = roster.iter().map(|it| it.1 as usize + 1).max().unwrap_or(0);
    if places.len() != count {
        let message = format!(
            "`places` has {} teams, and the match has {count}",
            places.len()
        );
        return Err(Failure::invalid(message));
    }
    let (mut teams, mut accounts) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for (account, team, rating, deleted_at) in roster {
        let lock = sql!(
            "INSERT INTO ratings (account, game, queue, rating, deviation, matches) VALUES ($1, $2, $3, $4, $5, 1)
             ON CONFLICT (account, game, queue) DO UPDATE SET matches = ratings.matches + 1
             RETURNING rating, deviation",
            &account,
            &row.game,
            queue,
            FIRST.rating,
            FIRST.deviation,
        );
        let stored = match deleted_at {
            None => lock.first(&mut *transaction).await?,
            Some(_) => None,
        };
        let (rating, deviation) = stored.unwrap_or((rating, FIRST.deviation));
        teams[team as usize].push(Skill { rating, deviation });
        accounts[team as usize].push(account);
    }
    rate(&mut teams, places);
    for (account, skill) in accounts.iter().flatten().zip(teams.iter().flatten()) {
        let update = sql!(
            "UPDATE ratings SET rating = $4, deviation = $5 WHERE account = $1 AND game = $2 AND queue = $3",
            account,
            &row.game,
            queue,
            skill.rating,
            skill.deviation,
        );
        update.run(&mut *transaction).await?;
    }
    Ok(())
}

/// An account's ratings in the queues in which it has a result.
pub(crate) async fn of(database: &Database, account: &str) -> Result<Vec<Rating>> {
    let select = sql!(
        "SELECT game, queue, rating, deviation, matches FROM ratings WHERE account = $1 ORDER BY game, queue",
        account
    );
    let describe = |(game, queue, rating, deviation, matches): (String, String, i64, i64, i64)| {
        Skill { rating, deviation }.describe(&game, &queue, matches)
    };
    Ok(select
        .all(database)
        .await?
        .into_iter()
        .map(describe)
        .collect())
}
