//! Which queued players are still asking for their match.
//!
//! One who is not is passed over but keeps their place, so an emptied shared store drops nobody.

use std::time::Duration;

use crate::app::App;
use crate::failure::Result;
use crate::store::Op;

const LIFE: Duration = Duration::from_secs(15);
const KEYS_PER_READ: usize = 1000;

pub(crate) fn renew(account: &str) -> Op {
    Op::Put {
        key: key(account),
        value: String::new(),
        life: LIFE.into(),
    }
}

pub(crate) async fn of(app: &App, accounts: impl Iterator<Item = &str>) -> Result<Vec<bool>> {
    let reads = Vec::from_iter(accounts.map(|account| Op::get(key(account))));
    let mut present = Vec::new();
    for reads in reads.chunks(KEYS_PER_READ) {
        let replies = app.shared.batch(reads.to_vec()).await?;
        present.extend(replies.iter().map(|reply| reply.text().is_some()));
    }
    Ok(present)
}

fn key(account: &str) -> String {
    format!("present/{account}")
}
