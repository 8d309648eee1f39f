//! Who may be in a match, by the platform's last orders.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use mecs_net::Match;
use mecs_net::transport::Role;
use mecs_runtime::Simulation;

use crate::protocol::{AccountId, Assignment};

const BARRED: &str = "this account has been banned or deleted";
const UNSEATED: &str = "this account has no seat in the match";

#[derive(Clone, PartialEq)]
pub(super) struct Access {
    /// Each player's team, if a queue gives out the seats.
    teams: Option<BTreeMap<AccountId, u32>>,
    barred: Arc<BTreeSet<AccountId>>,
}

impl Access {
    pub fn new(assignment: &Assignment, barred: &Arc<BTreeSet<AccountId>>) -> Self {
        let teams = (assignment.roster.iter()).map(|member| (member.account.clone(), member.team));
        Self {
            teams: assignment.queue.is_some().then(|| teams.collect()),
            barred: barred.clone(),
        }
    }

    pub fn team_of(&self, account: &AccountId) -> Option<u32> {
        self.teams.as_ref()?.get(account).copied()
    }

    pub fn refusal(&self, account: &AccountId, role: Role) -> Option<&'static str> {
        if self.barred.contains(account) {
            return Some(BARRED);
        }
        let has_seat = self.teams.is_none() || self.team_of(account).is_some();
        (role == Role::Player && !has_seat).then_some(UNSEATED)
    }

    pub fn enforce<S: Simulation>(&self, game: &mut Match<S>) {
        let access = self.clone();
        game.refuse(move |account, role| access.refusal(&account.into(), role));
    }
}
