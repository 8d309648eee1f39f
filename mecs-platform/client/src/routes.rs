//! The routes that more than one kind of caller uses.

use crate::Error;
use crate::http::{Call, Caller};
use crate::protocol::limits::PAGE_ITEMS_MAX;
use crate::protocol::{
    Account, AccountId, Code, Deletion, Export, MatchId, MatchInfo, Page, Paging, PlayerData,
    QueueInfo, Standing, StoredEvent,
};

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

pub(crate) fn queues(caller: &impl Caller, game: &str) -> Result<Vec<QueueInfo>, Error> {
    caller.send(Call::get(&["games", game, "queues"]))?.json()
}

pub(crate) fn export(caller: &impl Caller, account: &AccountId) -> Result<Export, Error> {
    let under = |last| Call::get(&["accounts", account.as_str(), last]);
    let mut export: Export = caller.send(under("export"))?.json()?;
    let mut paging = Paging::default().limit(PAGE_ITEMS_MAX);
    loop {
        let page: Page<StoredEvent> = match caller.send(under("events").query(&paging)) {
            // There may be more pages than a minute allows, so starting again would never finish.
            Err(error) if error.code() == Some(Code::Throttled) => {
                std::thread::sleep(error.retry_after().ok_or(error)?);
                continue;
            }
            answer => answer?.json()?,
        };
        export.events.extend(page.items);
        paging.after = page.next;
        if paging.after.is_none() {
            return Ok(export);
        }
    }
}

pub(crate) fn delete_account(
    caller: &impl Caller,
    account: &AccountId,
    password: Option<&str>,
) -> Result<(), Error> {
    let password = password.map(Into::into);
    let call = Call::post(&["accounts", account.as_str(), "delete"]);
    caller.send(call.json(&Deletion { password }))?.done()
}
