//! The `rosters` table, which decides who may play in a match that a queue made.

use std::collections::{BTreeSet, HashMap};

use mecs_platform_client::protocol::{Matched, MatchedFields, TeamMember, TeamMemberFields};

use super::{Database, Place, sql};
use crate::failure::Result;

/// The query for [`matched`].
macro_rules! select_matched {
    () => {
        "SELECT game, queue, id, team FROM rosters JOIN matches ON id = match_id WHERE account = $1"
    };
}

fn matched((game, queue, id, team): (String, String, String, i64)) -> Matched {
    let fields = MatchedFields {
        game,
        queue,
        match_id: id.into(),
        team: team as u32,
    };
    fields.into()
}

/// An account's seat in a match that still admits players.
pub(crate) async fn seat<'a>(
    place: impl Into<Place<'a>>,
    account: &str,
) -> Result<Option<Matched>> {
    let text = concat!(
        select_matched!(),
        " AND is_seated = 1 AND state IN ('waiting', 'running')"
    );
    Ok(sql!(text, account).first(place).await?.map(matched))
}

pub(crate) async fn history(database: &Database, account: &str) -> Result<Vec<Matched>> {
    let rows = sql!(concat!(select_matched!(), " ORDER BY id"), account);
    Ok(rows.all(database).await?.into_iter().map(matched).collect())
}

/// Those who have seats in each of a server's matches.
pub(crate) async fn on_server(
    database: &Database,
    instance: &str,
) -> Result<HashMap<String, Vec<TeamMember>>> {
    let select = sql!(
        "SELECT id, account, team FROM matches JOIN rosters ON match_id = id
         WHERE instance = $1 AND state <> 'ended' AND is_seated = 1 ORDER BY team, account",
        instance
    );
    let mut rosters: HashMap<_, Vec<_>> = HashMap::new();
    for (id, account, team) in select.all::<(String, String, i64)>(database).await? {
        let (account, team) = (account.into(), team as u32);
        (rosters.entry(id).or_default()).push(TeamMemberFields { account, team }.into());
    }
    Ok(rosters)
}

/// Frees the seats in a match that were given before a moment, but for those of `present`.
pub(crate) async fn unseat_absent(
    database: &Database,
    id: &str,
    before: i64,
    present: BTreeSet<&str>,
) -> Result<()> {
    let update = sql!(
        "UPDATE rosters SET is_seated = 0
         WHERE match_id = $1 AND is_seated = 1 AND seated_at < $2 AND account NOT IN",
        id,
        before
    );
    // The list may not be empty.
    let present = present.into_iter().chain([""]);
    update.among(present).run(database).await.map(drop)
}
