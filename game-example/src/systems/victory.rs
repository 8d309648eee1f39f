//! The score, and the beginning and end of a match.

use crate::schema::*;

pub fn scoring(cx: &mut ScoringContext) {
    if cx.singleton::<Standing>().phase != Phase::Playing {
        return;
    }
    let (earnings, kills) = (cx.received::<Earned>(), cx.received::<Killed>());
    let tallies = &mut cx.singleton_mut::<Scoreboard>().tallies;
    for earned in earnings {
        let tally = &mut tallies[earned.team.index()];
        tally.score = tally.score.saturating_add(earned.score);
    }
    for killed in kills {
        tallies[killed.killer.index()].kills += 1;
        tallies[killed.team.index()].losses += 1;
    }
}

pub fn referee(cx: &mut RefereeContext) {
    match cx.singleton::<Standing>().phase {
        Phase::Waiting => {
            if cx
                .singleton::<Roster>()
                .seats
                .iter()
                .all(|seat| seat.player.is_some())
            {
                begin(cx, Phase::Playing);
            }
        }
        Phase::Playing => {
            disband_the_defeated(cx);
            judge(cx);
        }
        Phase::Over => {}
    }
}

fn disband_the_defeated(cx: &mut RefereeContext) {
    let mut has_base = [false; MAX_TEAMS];
    for base in cx.query::<Holdings>() {
        has_base[base.owner.team.index()] = true;
    }
    for (team, _) in cx.singleton::<Roster>().sides() {
        if !has_base[team.index()] {
            cx.singleton_mut::<Standing>().defeated[team.index()] = true;
            for unit in cx.index::<Armies>().get(team) {
                cx.despawn(unit);
            }
        }
    }
}

/// The last side standing wins, or the first to lead with enough score.
fn judge(cx: &mut RefereeContext) {
    let defeated = cx.singleton::<Standing>().defeated;
    let tallies = &cx.singleton::<Scoreboard>().tallies;
    let scores = std::array::from_fn(|team| {
        if defeated[team] {
            0
        } else {
            tallies[team].score
        }
    });
    let enough = cx
        .singleton::<Rules>()
        .winning_score(cx.singleton(), cx.singleton());

    let teams = cx.singleton::<Roster>().sides().map(|(team, _)| team);
    let mut survivors = teams.filter(|team| !defeated[team.index()]);
    let winner = match (survivors.next(), survivors.next(), sole_leader(scores)) {
        (last, None, _) => last,
        (_, _, Some(leader)) if scores[leader.index()] >= enough => Some(leader),
        _ => return,
    };
    cx.singleton_mut::<Standing>().winner = winner.into();
    begin(cx, Phase::Over);
    for (team, _) in cx.singleton::<Roster>().sides() {
        let has_won = winner == Some(team);
        cx.send(Finished::new(tallies[team.index()], team, has_won));
    }
}

fn begin(cx: &mut RefereeContext, phase: Phase) {
    let now = cx.now();
    let standing = cx.singleton_mut::<Standing>();
    standing.phase = phase;
    standing.since = now;
}

/// The team that has more than every other.
pub(super) fn sole_leader(amounts: [u32; MAX_TEAMS]) -> Option<Team> {
    let most = amounts.into_iter().max()?;
    let mut leaders = Team::ALL
        .iter()
        .filter(|team| amounts[team.index()] == most);
    leaders.next().copied().filter(|_| leaders.next().is_none())
}
