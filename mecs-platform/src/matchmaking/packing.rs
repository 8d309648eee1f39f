//! Fits parties into teams, by their sizes alone.

use std::collections::{HashMap, HashSet};

/// Past this, a search gives up. Its caller then offers more parties, which makes the next easier.
const STEPS_MAX: u32 = 10_000;

/// How many parties there are of each size.
pub(super) type Counts = Vec<u32>;

/// The sizes of the parties in each team.
pub(super) type Packing = Vec<Vec<usize>>;

/// Remembers its answers, since a queue asks the same few questions again and again.
pub(super) struct Packer {
    teams: usize,
    team_size: usize,
    answers: HashMap<(usize, Counts), Option<Packing>>,
}

impl Packer {
    pub fn new(teams: usize, team_size: usize) -> Self {
        let answers = HashMap::new();
        Self {
            teams,
            team_size,
            answers,
        }
    }

    /// Fills every seat with one party of the size `first`, which comes first, and some of `others`.
    pub fn pack(&mut self, first: usize, others: &Counts) -> Option<&Packing> {
        let (teams, team_size) = (self.teams, self.team_size);
        let answer = self
            .answers
            .entry((first, others.clone()))
            .or_insert_with(|| {
                let mut search = Search {
                    team_size,
                    left: others.clone(),
                    chosen: vec![first],
                    dead_ends: HashSet::new(),
                    steps: 0,
                };
                search
                    .fill(teams * team_size - first, team_size)
                    .then(|| search.teams())
            });
        answer.as_ref()
    }
}

struct Search {
    team_size: usize,
    left: Counts,
    /// Team after team.
    chosen: Vec<usize>,
    /// What was left at the start of a team, each time that the rest could not be filled.
    dead_ends: HashSet<Counts>,
    steps: u32,
}

impl Search {
    /// Large parties go first, since small ones fit anywhere.
    fn fill(&mut self, seats: usize, size_max: usize) -> bool {
        if seats == 0 {
            return true;
        }
        self.steps += 1;
        let (room, size_max) = match seats % self.team_size {
            0 if !self.dead_ends.insert(self.left.clone()) => return false,
            0 => (self.team_size, self.team_size),
            room => (room, size_max),
        };
        for size in (1..=room.min(size_max).min(self.left.len() - 1)).rev() {
            if self.left[size] > 0 && self.steps < STEPS_MAX {
                self.left[size] -= 1;
                self.chosen.push(size);
                if self.fill(seats - size, size) {
                    return true;
                }
                self.chosen.pop();
                self.left[size] += 1;
            }
        }
        false
    }

    fn teams(&self) -> Packing {
        let (mut teams, mut seats): (Packing, usize) = (Vec::new(), 0);
        for &size in &self.chosen {
            teams.resize(seats / self.team_size + 1, Vec::new());
            teams[seats / self.team_size].push(size);
            seats += size;
        }
        teams
    }
}
