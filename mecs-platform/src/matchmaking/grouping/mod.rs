//! Decides who plays whom, in one queue and region. It has no I/O and no clock.
//!
//! The party that has waited longest chooses first. It takes a free place in a running match if one
//! is within its window, or else the nearest parties in its window that make up whole teams.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::packing::{Counts, Packer, Packing};

/// A party, or a player alone.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub size: usize,
    /// The mean of its members'.
    pub rating: i64,
    pub window: i64,
}

/// A running match that has free seats.
#[derive(Clone, Debug)]
pub(super) struct Vacancy {
    pub rating: i64,
    /// By team.
    pub free: Vec<usize>,
}

/// Entries and vacancies are named by their indexes.
#[derive(Debug, PartialEq)]
pub(super) enum Group {
    /// The entries of each team. The very first is the one that chose.
    New(Vec<Vec<usize>>),
    Backfill {
        entry: usize,
        vacancy: usize,
        team: usize,
    },
}

/// Indexes, ordered by rating.
type Ladder = BTreeSet<(i64, usize)>;

/// `entries` come oldest first, and so do the groups. `has_left` says whether someone in an entry has
/// been in a vacancy's match.
pub(super) fn group(
    (teams, team_size): (usize, usize),
    entries: &[Entry],
    vacancies: &mut [Vacancy],
    has_left: impl Fn(usize, usize) -> bool,
) -> Vec<Group> {
    let size_max = entries.iter().map(|entry| entry.size).max().unwrap_or(0);
    let mut pool = Pool {
        entries,
        seats: teams * team_size,
        by_size: vec![Ladder::new(); size_max + 1],
        packer: Packer::new(teams, team_size),
    };
    for (index, entry) in entries
        .iter()
        .enumerate()
        .filter(|it| it.1.size <= team_size)
    {
        pool.by_size[entry.size].insert((entry.rating, index));
    }
    let mut open: Ladder = vacancies.iter().map(|it| it.rating).zip(0..).collect();
    let mut groups = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        if !pool.by_size[entry.size].remove(&(entry.rating, index)) {
            continue;
        }
        let place = nearest(&open, entry).find_map(|(_, vacancy)| {
            let free = vacancies[vacancy].free.iter().enumerate();
            let (team, &free) = free.min_by_key(|team| Reverse(team.1))?;
            (free >= entry.size && !has_left(index, vacancy)).then_some((vacancy, team))
        });
        if let Some((vacancy, team)) = place {
            let Vacancy { rating, free } = &mut vacancies[vacancy];
            free[team] -= entry.size;
            if free.iter().all(|&free| free == 0) {
                open.remove(&(*rating, vacancy));
            }
            groups.push(Group::Backfill {
                entry: index,
                vacancy,
                team,
            });
        } else if let Some(teams) = pool.take_around(index) {
            groups.push(Group::New(teams));
        } else {
            pool.by_size[entry.size].insert((entry.rating, index));
        }
    }
    groups
}

/// The distance and index of all that is within an entry's window, nearest first.
fn nearest<'a>(ladder: &'a Ladder, entry: &Entry) -> impl Iterator<Item = (i64, usize)> + use<'a> {
    let Entry { rating, window, .. } = *entry;
    let measure = move |&(other, index): &(i64, usize)| ((other - rating).abs(), index);
    let mut below = ladder.range(..(rating, 0)).rev().map(measure).peekable();
    let mut above = ladder.range((rating, 0)..).map(measure).peekable();
    let both = std::iter::from_fn(move || match (below.peek(), above.peek()) {
        (Some(low), Some(high)) if low < high => below.next(),
        (_, Some(_)) => above.next(),
        (_, None) => below.next(),
    });
    both.take_while(move |&(distance, _)| distance <= window)
}

struct Pool<'a> {
    entries: &'a [Entry],
    seats: usize,
    /// The entries that have no group yet.
    by_size: Vec<Ladder>,
    packer: Packer,
}

impl Pool<'_> {
    /// Makes the match for `first` whose farthest member is nearest, if there is any.
    fn take_around(&mut self, first: usize) -> Option<Vec<Vec<usize>>> {
        let entry = &self.entries[first];
        let (wanted, mut near) = (self.seats - entry.size, Vec::new());
        for (size, ladder) in self.by_size.iter().enumerate().skip(1) {
            near.extend(nearest(ladder, entry).take(wanted / size));
        }
        near.sort_unstable();
        let (mut counts, mut players): (Counts, usize) = (vec![0; self.by_size.len()], 0);
        let mut offered = near.iter().map(|it| self.entries[it.1].size);
        let packing = loop {
            if players >= wanted
                && let Some(packing) = self.packer.pack(entry.size, &counts)
            {
                break packing.clone();
            }
            let size = offered.next()?;
            counts[size] += 1;
            players += size;
        };

        counts.fill(0);
        packing.iter().flatten().for_each(|&size| counts[size] += 1);
        let mut chosen = Vec::new();
        for index in [first].into_iter().chain(near.iter().map(|it| it.1)) {
            let Entry { size, rating, .. } = self.entries[index];
            if counts[size] > 0 {
                counts[size] -= 1;
                self.by_size[size].remove(&(rating, index));
                chosen.push(index);
            }
        }
        let mut teams = balance(self.entries, chosen, packing);
        teams
            .iter_mut()
            .for_each(|team| team.sort_by_key(|&index| index != first));
        teams.sort_by_key(|team| team[0] != first);
        Some(teams)
    }
}

/// Deals parties to the places of their size, largest and best first. Each goes to the team with the
/// most such places left, and of those to the weakest.
fn balance(entries: &[Entry], mut chosen: Vec<usize>, mut places: Packing) -> Vec<Vec<usize>> {
    chosen.sort_by_key(|&index| Reverse((entries[index].size, entries[index].rating)));
    let (mut teams, mut sums) = (vec![Vec::new(); places.len()], vec![0; places.len()]);
    for index in chosen {
        let Entry { size, rating, .. } = entries[index];
        let count = |team: usize| places[team].iter().filter(|&&it| it == size).count();
        let team = (0..places.len()).min_by_key(|&team| (Reverse(count(team)), sums[team]));
        let team = team.expect("a match has a team");
        let place = places[team].iter().position(|&it| it == size);
        places[team].swap_remove(place.expect("each party has a place"));
        teams[team].push(index);
        sums[team] += rating * size as i64;
    }
    teams
}

#[cfg(test)]
mod tests;
