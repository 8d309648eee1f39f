//! Who fights whom, and who has won.

use crate::schema::*;

impl Teams {
    pub fn of(&self, player: PlayerId) -> Option<Team> {
        let member = self.members.iter().find(|member| member.player == player);
        member.map(|member| member.team)
    }

    /// Whether `player` may harm the hero that has this owner.
    pub fn is_enemy(&self, player: PlayerId, owner: Option<&Owner>) -> bool {
        let is_friend = |other| self.of(player).is_some() && self.of(player) == self.of(other);
        owner.is_some_and(|owner| owner.player != player && !is_friend(owner.player))
    }
}

impl Contest {
    pub fn has_teams(&self) -> bool {
        self.goal > 0
    }

    /// The team with more kills.
    pub fn leader(&self) -> Option<Team> {
        let [red, blue] = self.kills;
        (red != blue).then_some(if red > blue { Team::Red } else { Team::Blue })
    }

    /// Whether a team leads with enough kills, or time is up.
    pub fn is_over(&self, now: Tick) -> bool {
        let is_won = (self.leader()).is_some_and(|team| self.kills[team as usize] >= self.goal);
        self.has_teams() && (is_won || now >= self.ends_at)
    }
}
