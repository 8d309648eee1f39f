//! Who may be in a match, by the platform's last orders.

use std::collections::BTreeMap;
use std::sync::Arc;

use mecs_net::Match;
use mecs_net::transport::Role;
use mecs_runtime::Simulation;

use crate::protocol::{AccountId, Assignment};

const UNSEATED: &str = "this account has no seat in the match";

#[derive(Clone, PartialEq)]
pub(super) struct Access {
    /// Each player's team, if a queue gives out the seats.
    teams: Option<BTreeMap<AccountId, u32>>,
    barred: Arc<BTreeMap<AccountId, String>>,
}

impl Access {
    pub fn new(assignment: &Assignment, barred: &Arc<BTreeMap<AccountId, String>>) -> Self {
        let teams = (assignment.roster.iter()).map(|member| (member.account.clone(), member.team));
        Self {
            teams: assignment.queue.is_some().then(|| teams.collect()),
            barred: barred.clone(),
        }
    }

    pub fn team_of(&self, account: &AccountId) -> Option<u32> {
        self.teams.as_ref()?.get(account).copied()
    }

    pub fn refusal(&self, account: &AccountId, role: Role) -> Option<String> {
        if let Some(reason) = self.barred.get(account) {
            return Some(reason.clone());
        }
        let has_seat = self.teams.is_none() || self.team_of(account).is_some();
        (role == Role::Player && !has_seat).then(|| UNSEATED.to_owned())
    }

    pub fn enforce<S: Simulation>(&self, game: &mut Match<S>) {
        let access = self.clone();
        game.refuse(move |account, role| access.refusal(&account.into(), role));
    }
}
