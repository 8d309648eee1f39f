//! The platform's answers as words.

use crate::protocol::{Account, MatchInfo, PartyStatus, QueueInfo, QueueStatus, Rating};

pub(super) type Words = Vec<String>;

macro_rules! words {
    ($($word:expr),*) => { vec![$($word.to_string()),*] };
}

/// A question's word, unless it is empty.
pub(super) fn given(word: &str) -> Option<&str> {
    (!word.is_empty()).then_some(word)
}

pub(super) fn list<T>(items: Vec<T>, each: impl Fn(T) -> Words) -> Words {
    let mut words = words![items.len()];
    words.extend(items.into_iter().flat_map(each));
    words
}

pub(super) fn one(word: impl ToString) -> Words {
    words![word]
}

pub(super) fn account(it: Account) -> Words {
    words![it.id, it.name, it.is_guest]
}

pub(super) fn match_info(it: MatchInfo) -> Words {
    words![it.id, it.mode, it.title, it.players, it.players_max]
}

pub(super) fn party(status: PartyStatus) -> Words {
    let party = (status.party).map(|it| (it.id.to_string(), it.members, it.invited));
    let (id, members, invited) = party.unwrap_or_default();
    let invitations = list(status.invitations, |it| {
        [one(it.party), account(it.from), one(it.expires_at)].concat()
    });
    let (members, invited) = (list(members, account), list(invited, account));
    [one(id), members, invited, invitations].concat()
}

pub(super) fn queue(it: QueueInfo) -> Words {
    let words = words![it.name, it.mode, it.teams, it.team_size, it.players];
    [words, list(it.regions, one)].concat()
}

pub(super) fn queue_status(status: QueueStatus) -> Words {
    match (status.waiting, status.matched) {
        (Some(it), _) => {
            let region = it.region.unwrap_or_default();
            let words = words!["waiting", it.game, it.queue, region, it.seconds, it.window];
            [words, list(it.absent, one)].concat()
        }
        (None, Some(it)) => words!["matched", it.game, it.queue, it.match_id, it.team],
        (None, None) => one("none"),
    }
}

pub(super) fn rating(it: Rating) -> Words {
    words![it.queue, it.rating, it.deviation, it.matches]
}
