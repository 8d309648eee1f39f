//! `mecs-platform list`.

use chrono::DateTime;
use clap::Subcommand;
use mecs_platform_client::protocol::limits::PAGE_ITEMS_MAX;
use mecs_platform_client::protocol::{AccountFilter, AccountRecord, Page, Paging};
use mecs_platform_client::{Error, Operator};
use serde::Serialize;

use crate::Result;

#[derive(Subcommand)]
pub enum List {
    /// A game's servers
    Servers { game: String },
    /// A game's matches that have not ended
    Matches { game: String },
    /// A game's queues, and how many wait in each
    Queues { game: String },
    /// The versions of a game's assets
    Assets { game: String },
    /// A match's recordings
    Replays {
        #[arg(value_name = "MATCH")]
        id: String,
    },
    /// The accounts with an id, a username or a guest's name
    Accounts { name: String },
    /// The accounts that are banned
    Bans,
    /// What operators have done, newest first
    Log {
        /// How many entries
        #[arg(long, default_value_t = 50)]
        count: usize,
    },
}

impl List {
    pub fn run(self, operator: &Operator, is_json: bool) -> Result<String> {
        let every = usize::MAX;
        let accounts = |filter: AccountFilter| {
            let records = all(every, |paging| operator.accounts(&paged(&filter, paging)))?;
            print(
                is_json,
                &records,
                ["ID", "NAME", "KIND", "CREATED", "BANNED UNTIL", "REASON"],
                account,
            )
        };
        match self {
            Self::Servers { game } => {
                let servers = all(every, |paging| operator.instances(&game, paging))?;
                print(
                    is_json,
                    &servers,
                    ["ID", "STATE", "REGION", "ADDRESS", "PROCESS", "MATCHES"],
                    |it| {
                        let [region, address, handle] =
                            [&it.region, &it.address, &it.handle].map(or_blank);
                        [
                            it.id.to_string(),
                            word(it.state),
                            region,
                            address,
                            handle,
                            it.matches.len().to_string(),
                        ]
                    },
                )
            }
            Self::Matches { game } => {
                let matches = all(every, |paging| operator.live_matches(&game, paging))?;
                print(
                    is_json,
                    &matches,
                    ["ID", "STATE", "MODE", "QUEUE", "REGION", "PLAYERS", "TITLE"],
                    |it| {
                        let [queue, region] = [&it.queue, &it.region].map(or_blank);
                        let players = format!("{}/{}", it.players, it.players_max);
                        [
                            it.id.to_string(),
                            word(it.state),
                            it.mode.clone(),
                            queue,
                            region,
                            players,
                            it.title.clone(),
                        ]
                    },
                )
            }
            Self::Queues { game } => print(
                is_json,
                &operator.queues(&game)?,
                ["NAME", "MODE", "TEAMS", "TEAM SIZE", "WAITING"],
                |it| {
                    let [teams, size] = [it.teams, it.team_size].map(|count| count.to_string());
                    [
                        it.name.clone(),
                        it.mode.clone(),
                        teams,
                        size,
                        it.players.to_string(),
                    ]
                },
            ),
            Self::Assets { game } => {
                let releases = all(every, |paging| operator.releases(&game, paging))?;
                print(
                    is_json,
                    &releases,
                    ["VERSION", "PUBLISHED", "LIVE MATCHES"],
                    |it| {
                        [
                            it.version.to_string(),
                            moment(it.created_at),
                            it.matches.to_string(),
                        ]
                    },
                )
            }
            Self::Replays { id } => {
                let replays = all(every, |paging| {
                    operator.replays(&id.as_str().into(), paging)
                })?;
                print(is_json, &replays, ["EPOCH", "BYTES"], |it| {
                    [it.epoch.to_string(), it.bytes.to_string()]
                })
            }
            Self::Accounts { name } => accounts(AccountFilter::default().name(&name)),
            Self::Bans => accounts(AccountFilter::default().banned(true)),
            Self::Log { count } => {
                let entries = all(count, |paging| operator.log(paging))?;
                print(
                    is_json,
                    &entries,
                    ["TIME", "OPERATOR", "ADDRESS", "STATUS", "ACTION", "DETAIL"],
                    |it| {
                        let [operator, address, action, detail] =
                            [&it.operator, &it.address, &it.action, &it.detail].map(Clone::clone);
                        [
                            moment(it.at),
                            operator,
                            address,
                            or_blank(&it.status),
                            action,
                            detail,
                        ]
                    },
                )
            }
        }
    }
}

fn account(record: &AccountRecord) -> [String; 6] {
    let kind = match (&record.username, record.account.is_guest) {
        (Some(_), _) => "password",
        (None, true) => "guest",
        (None, false) => "provider",
    };
    let ban = record.ban.as_ref();
    [
        record.account.id.to_string(),
        record.account.name.clone(),
        kind.to_owned(),
        moment(record.created_at),
        or_blank(&ban.map(|ban| ban.until.map_or("no end".to_owned(), moment))),
        or_blank(&ban.map(|ban| &ban.reason)),
    ]
}

/// The first `count` items, from as many pages as that takes.
pub fn all<T>(
    count: usize,
    read: impl Fn(&Paging) -> std::result::Result<Page<T>, Error>,
) -> Result<Vec<T>> {
    let (mut items, mut paging) = (Vec::new(), Paging::default().limit(PAGE_ITEMS_MAX));
    loop {
        let page = read(&paging)?;
        items.extend(page.items);
        paging.after = page.next;
        if paging.after.is_none() || items.len() >= count {
            items.truncate(count);
            return Ok(items);
        }
    }
}

pub fn paged(filter: &AccountFilter, paging: &Paging) -> AccountFilter {
    let mut filter = filter.clone();
    (filter.after, filter.limit) = (paging.after.clone(), paging.limit);
    filter
}

fn print<T: Serialize, const COLUMNS: usize>(
    is_json: bool,
    items: &[T],
    headings: [&str; COLUMNS],
    cells: impl Fn(&T) -> [String; COLUMNS],
) -> Result<String> {
    if is_json {
        return json(&items);
    } else if items.is_empty() {
        return Ok("There are none.".into());
    }
    let rows = items
        .iter()
        .map(|item| cells(item).map(|cell| shown(&cell)));
    let rows = Vec::from_iter([headings.map(str::to_owned)].into_iter().chain(rows));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; COLUMNS]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned()
    };
    Ok(Vec::from_iter(rows.iter().map(line)).join("\n"))
}

/// Text from the platform, fit for a terminal.
pub fn shown(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// JSON that is fit for a terminal. The format itself escapes only the controls below a space.
pub fn json(value: &impl Serialize) -> Result<String> {
    let mut text = String::new();
    for character in serde_json::to_string_pretty(value)?.chars() {
        match character {
            '\u{7f}'..='\u{9f}' => text += &format!("\\u{:04x}", u32::from(character)),
            _ => text.push(character),
        }
    }
    Ok(text)
}

pub fn moment(unix_ms: u64) -> String {
    let time = DateTime::from_timestamp_millis(unix_ms.cast_signed());
    time.map_or("never".to_owned(), |time| {
        time.format("%Y-%m-%d %H:%M:%SZ").to_string()
    })
}

fn word(state: impl std::fmt::Debug) -> String {
    format!("{state:?}").to_lowercase()
}

fn or_blank(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}
