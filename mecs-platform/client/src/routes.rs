//! The routes that more than one kind of caller uses.

use crate::Error;
use crate::http::{Call, Caller};
use crate::protocol::{Account, AccountId, MatchId, MatchInfo, Page, Paging, PlayerData, Standing};

pub(crate) fn account(caller: &impl Caller, id: &AccountId) -> Result<Account, Error> {
    caller.send(Call::get(&["accounts", id.as_str()]))?.json()
}

pub(crate) fn match_info(caller: &impl Caller, id: &MatchId) -> Result<MatchInfo, Error> {
    caller.send(Call::get(&["matches", id.as_str()]))?.json()
}

pub(crate) fn player_data(
    caller: &impl Caller,
    game: &str,
    account: &AccountId,
) -> Result<PlayerData, Error> {
    let call = Call::get(&["games", game, "players", account.as_str()]);
    caller.send(call)?.json()
}

pub(crate) fn leaderboard(
    caller: &impl Caller,
    game: &str,
    board: &str,
    paging: &Paging,
) -> Result<Page<Standing>, Error> {
    let call = Call::get(&["games", game, "leaderboards", board]).query(paging);
    caller.send(call)?.json()
}
