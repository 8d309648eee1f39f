//! The queue and the ratings beside random pairing, in virtual time. `--nocapture` prints the figures.
//!
//! Each player has a true skill that the platform never sees. Its spread is 300 points, and a team
//! wins by the logistic curve of the difference in sums, ten to one for 400 points a player.

use fastrand::Rng;

use super::grouping::{self, Entry, Group};
use super::ratings::{self, FIRST, POINT, Skill};
use crate::config::Queue;

const PLAYERS: usize = 1000;
const MATCH_SECONDS: i64 = 240;
/// The first half lets ratings settle, and is not counted.
const SECONDS: i64 = 60 * 300;

#[derive(Debug)]
struct Figures {
    /// How often the stronger team would win, on average.
    favourite: f64,
    /// The share of matches in which that is over 75%.
    lopsided: f64,
    /// The mean distance in true skill between a match's best and worst.
    spread: f64,
    wait_mean: f64,
    wait_max: i64,
}

fn true_skills(random: &mut Rng, count: usize) -> Vec<f64> {
    let mut normal = || (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
    (0..count).map(|_| 1500.0 + 300.0 * normal()).collect()
}

fn simulate(team_size: usize, is_random: bool) -> Figures {
    let mut random = Rng::with_seed(1);
    let (truth, mut skills) = (true_skills(&mut random, PLAYERS), vec![FIRST; PLAYERS]);
    // A fifth of the players come in pairs, where teams have room for them.
    let pairs = if team_size > 1 { PLAYERS / 10 } else { 0 };
    let parties = (0..pairs)
        .map(|it| 2 * it..2 * it + 2)
        .chain((2 * pairs..PLAYERS).map(|it| it..it + 1));
    let parties = Vec::from_iter(parties);
    let mut queued_at = Vec::from_iter(parties.iter().map(|_| random.i64(0..300)));
    let (rules, mut chances, mut spreads, mut waits) =
        (Queue::default(), Vec::new(), 0.0, Vec::new());
    for now in 0..SECONDS {
        let mut waiting = Vec::from_iter((0..parties.len()).filter(|&it| queued_at[it] <= now));
        waiting.sort_by_key(|&it| queued_at[it]);
        let entries = waiting.iter().map(|&party| {
            let members = &skills[parties[party].clone()];
            let rating = members.iter().map(|it| it.rating).sum::<i64>() / members.len() as i64;
            let window = (rules.window(1000 * (now - queued_at[party])) * POINT) as i64;
            // With equal ratings it pairs in the order of arrival, which is random.
            Entry {
                size: members.len(),
                rating: if is_random { 0 } else { rating },
                window,
            }
        });
        for group in grouping::group((2, team_size), &Vec::from_iter(entries), &mut [], |_, _| {
            false
        }) {
            let Group::New(teams) = group else {
                unreachable!()
            };
            let players = |team: &Vec<usize>| {
                Vec::from_iter(team.iter().flat_map(|&it| parties[waiting[it]].clone()))
            };
            let sides = [players(&teams[0]), players(&teams[1])];
            let [left, right] = sides
                .each_ref()
                .map(|side| side.iter().map(|&it| truth[it]).sum::<f64>());
            let chance = 1.0 / (1.0 + 10_f64.powf((right - left) / team_size as f64 / 400.0));
            let places = if random.f64() < chance {
                [1, 2]
            } else {
                [2, 1]
            };
            let mut rated = sides
                .each_ref()
                .map(|side| Vec::from_iter(side.iter().map(|&it| skills[it])));
            ratings::rate(&mut rated, &places);
            for (player, skill) in sides.concat().into_iter().zip(rated.concat()) {
                skills[player] = skill;
            }
            if now >= SECONDS / 2 {
                let all = || sides.iter().flatten().map(|&it| truth[it]);
                spreads += all().fold(f64::MIN, f64::max) - all().fold(f64::MAX, f64::min);
                chances.push(chance.max(1.0 - chance));
                waits.extend(
                    teams
                        .concat()
                        .iter()
                        .map(|&it| now - queued_at[waiting[it]]),
                );
            }
            for entry in teams.concat() {
                queued_at[waiting[entry]] = now + MATCH_SECONDS + random.i64(0..120);
            }
        }
    }
    let count = chances.len() as f64;
    Figures {
        favourite: chances.iter().sum::<f64>() / count,
        lopsided: chances.iter().filter(|&&chance| chance > 0.75).count() as f64 / count,
        spread: spreads / count,
        wait_mean: waits.iter().sum::<i64>() as f64 / waits.len() as f64,
        wait_max: waits.into_iter().max().unwrap(),
    }
}

#[test]
fn queues_make_closer_matches_than_chance_does() {
    for team_size in [1, 2, 5] {
        let [queue, chance] = [false, true].map(|is_random| simulate(team_size, is_random));
        println!("teams of {team_size}\n  queue  {queue:.3?}\n  random {chance:.3?}");
        assert!(queue.favourite - 0.5 < 0.85 * (chance.favourite - 0.5));
        assert!(queue.lopsided < 0.6 * chance.lopsided && queue.spread < 0.85 * chance.spread);
        assert!(queue.wait_mean < 10.0 && queue.wait_max < 120);
    }
}

#[test]
fn ratings_find_the_true_order_with_few_teams_or_many() {
    for teams in [2, 8, 100] {
        let mut random = Rng::with_seed(2);
        let (truth, mut skills) = (true_skills(&mut random, 200), vec![FIRST; 200]);
        let mut players = Vec::from_iter(0..200);
        for _ in 0..30 {
            random.shuffle(&mut players);
            for players in players.chunks(teams) {
                let luck = true_skills(&mut random, teams);
                let places = players
                    .iter()
                    .zip(luck)
                    .map(|(&it, luck)| (9000.0 - truth[it] - luck / 2.0) as u32);
                let mut rated: Vec<Vec<Skill>> =
                    players.iter().map(|&it| vec![skills[it]]).collect();
                ratings::rate(&mut rated, &Vec::from_iter(places));
                players
                    .iter()
                    .zip(rated)
                    .for_each(|(&it, skill)| skills[it] = skill[0]);
            }
        }
        let pairs = (0..200).flat_map(|left| (0..left).map(move |right| (left, right)));
        let wrong =
            pairs.filter(|&(a, b)| (truth[a] < truth[b]) != (skills[a].rating < skills[b].rating));
        let (wrong, farthest) = (
            wrong.count(),
            skills
                .iter()
                .map(|it| (it.rating - FIRST.rating).abs())
                .max(),
        );
        assert!(
            wrong < 2000 && farthest < Some(3_000_000),
            "{teams} teams: {wrong} pairs, {farthest:?}"
        );
    }
}
