//! The operator's subcommands, which call a running platform.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use mecs_platform_client::protocol::{Account, AccountFilter, NewBan};
use mecs_platform_client::{Operator, Platform};

use crate::Result;
use crate::list::{self, List};

const SECONDS_PER_DAY: f64 = 24.0 * 60.0 * 60.0;

#[derive(Args)]
pub struct Signature {
    /// Your name in the log [default: your user name]
    #[arg(
        long = "as",
        env = "MECS_PLATFORM_OPERATOR",
        value_name = "NAME",
        global = true
    )]
    operator: Option<String>,
}

impl Signature {
    pub fn name(&self) -> String {
        let user = || {
            ["USER", "USERNAME"]
                .iter()
                .find_map(|name| std::env::var(name).ok())
        };
        self.operator.clone().or_else(user).unwrap_or_default()
    }
}

#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// The platform
    #[arg(
        long,
        env = "MECS_PLATFORM_URL",
        default_value = "http://127.0.0.1:7700",
        global = true
    )]
    url: String,
    /// The operator's credential. Other users can see a flag, so prefer the variable
    #[arg(
        long,
        env = "MECS_PLATFORM_OPERATOR_TOKEN",
        value_name = "TOKEN",
        hide_env_values = true,
        global = true
    )]
    operator_token: Option<String>,
    #[command(flatten)]
    signature: Signature,
}

impl Connection {
    fn open(&self) -> Result<Operator> {
        let token = self.operator_token.as_deref();
        let token = token.ok_or(
            "set MECS_PLATFORM_OPERATOR_TOKEN to the token that the platform was started with",
        )?;
        Ok(Platform::new(&self.url)?
            .operator(token)
            .named(&self.signature.name()))
    }
}

#[derive(Args)]
pub struct Target {
    /// An account's id, or its username
    account: String,
    #[command(flatten)]
    connection: Connection,
}

impl Target {
    /// Anyone can take another's name as a guest, or an id as a username. So neither is mistaken for them.
    fn find(&self) -> Result<(Operator, Account)> {
        let (operator, wanted) = (self.connection.open()?, self.account.trim());
        let filter = AccountFilter::default().name(wanted);
        let found = list::all(usize::MAX, |paging| {
            operator.accounts(&list::paged(&filter, paging))
        })?;
        let (by_id, by_name): (Vec<_>, _) = found
            .into_iter()
            .partition(|it| it.account.id.as_str() == wanted);
        let record = by_id
            .into_iter()
            .chain(by_name.into_iter().filter(|it| it.username.is_some()))
            .next();
        let record = record.ok_or_else(|| {
            format!("no account has the id or the username {wanted:?}; `list accounts NAME` also finds guests")
        })?;
        Ok((operator, record.account))
    }
}

#[derive(Subcommand)]
pub enum Operation {
    /// Lists servers, matches, queues, assets, replays, accounts, bans or the log
    List {
        #[command(subcommand)]
        what: List,
        /// Prints a JSON array
        #[arg(long, global = true)]
        json: bool,
        #[command(flatten)]
        connection: Connection,
    },
    /// Gives a game's present servers no more matches, and stops each when its own have ended
    Drain {
        #[arg(required_unless_present = "server")]
        game: Option<String>,
        /// Only this one
        #[arg(long, value_name = "ID", conflicts_with = "game")]
        server: Option<String>,
        #[command(flatten)]
        connection: Connection,
    },
    /// Has a server checkpoint and exit now. Its matches move to others
    Stop {
        server: String,
        #[command(flatten)]
        connection: Connection,
    },
    /// Has a match's server finish it
    End {
        #[arg(value_name = "MATCH")]
        id: String,
        #[command(flatten)]
        connection: Connection,
    },
    /// Saves a match's recording to a new file
    Replay {
        #[arg(value_name = "MATCH")]
        id: String,
        file: PathBuf,
        /// Which server's part
        #[arg(long, default_value_t = 1)]
        epoch: u32,
        #[command(flatten)]
        connection: Connection,
    },
    /// Makes a folder, or one file, the version of the assets that new matches use
    Publish {
        game: String,
        path: PathBuf,
        #[command(flatten)]
        connection: Connection,
    },
    /// Refuses an account's requests, and takes it out of its match
    Ban {
        /// What the player is told
        #[arg(long, default_value = "", hide_default_value = true)]
        reason: String,
        /// For how long, which may have a fraction [default: until it is lifted]
        #[arg(long = "days", value_name = "DAYS", value_parser = days_in_seconds)]
        seconds: Option<u32>,
        /// Also takes it off every leaderboard, for good
        #[arg(long)]
        remove_scores: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Lifts a ban
    Unban(Target),
    /// Ends all of an account's logins
    Revoke(Target),
    /// Makes a code with which a player sets their password, once
    ResetCode(Target),
    /// Prints all that is kept about an account, as JSON
    Export(Target),
    /// Deletes an account for good, with its data, scores, ratings and events
    Delete {
        /// Without this, it only says which account that would be
        #[arg(long)]
        yes: bool,
        #[command(flatten)]
        target: Target,
    },
}

impl Operation {
    /// Gives what to print.
    pub fn run(self) -> Result<String> {
        Ok(match self {
            Self::List {
                what,
                json,
                connection,
            } => what.run(&connection.open()?, json)?,
            Self::Drain {
                server: Some(id),
                connection,
                ..
            } => {
                connection.open()?.drain(&id.into())?;
                "The server stops once its matches have ended.".into()
            }
            Self::Drain {
                game, connection, ..
            } => {
                connection.open()?.drain_game(&game.unwrap_or_default())?;
                "The present servers stop once their matches have ended.".into()
            }
            Self::Stop { server, connection } => {
                connection.open()?.stop(&server.into())?;
                "The server is stopping, and its matches move.".into()
            }
            Self::End { id, connection } => {
                connection.open()?.end_match(&id.into())?;
                "The match is ending.".into()
            }
            Self::Replay {
                id,
                file,
                epoch,
                connection,
            } => {
                let bytes = connection.open()?.replay(&id.into(), epoch)?;
                let written = File::create_new(&file).and_then(|mut it| it.write_all(&bytes));
                written.map_err(|error| format!("cannot write {}: {error}", file.display()))?;
                format!("Saved {} bytes to {}.", bytes.len(), file.display())
            }
            Self::Publish {
                game,
                path,
                connection,
            } => {
                let (operator, mut files) = (connection.open()?, BTreeMap::new());
                // A mistyped game should fail before the uploads.
                operator.queues(&game)?;
                for file in mecs_platform::read_asset_files(&path)? {
                    let (name, bytes) = file?;
                    files.insert(name, operator.upload(&bytes)?);
                }
                let release = operator.publish_uploaded(&game, files)?;
                format!(
                    "New matches use version {}. Files: {}.",
                    release.version,
                    release.files.len()
                )
            }
            Self::Ban {
                reason,
                seconds,
                remove_scores,
                target,
            } => {
                let (operator, account) = target.find()?;
                let mut ban = NewBan::default()
                    .reason(&reason)
                    .remove_scores(remove_scores);
                ban.seconds = seconds;
                operator.ban(&account.id, &ban)?;
                format!("Banned {}.", describe(&account))
            }
            Self::Unban(target) => {
                let (operator, account) = target.find()?;
                operator.unban(&account.id)?;
                format!("{} is not banned.", describe(&account))
            }
            Self::Revoke(target) => {
                let (operator, account) = target.find()?;
                operator.revoke(&account.id)?;
                format!("Ended the logins of {}.", describe(&account))
            }
            Self::ResetCode(target) => {
                let (operator, account) = target.find()?;
                let reset = operator.reset_code(&account.id)?;
                eprintln!(
                    "For {}, once, until {}:",
                    describe(&account),
                    list::moment(reset.expires_at)
                );
                list::shown(reset.code.reveal())
            }
            Self::Export(target) => {
                let (operator, account) = target.find()?;
                list::json(&operator.export(&account.id)?)?
            }
            Self::Delete { yes, target } => {
                let (operator, account) = target.find()?;
                if !yes {
                    return Err(format!(
                        "this would delete {} for good: add `--yes`",
                        describe(&account)
                    )
                    .into());
                }
                operator.delete_account(&account.id)?;
                format!("Deleted {}.", describe(&account))
            }
        })
    }
}

fn describe(account: &Account) -> String {
    format!("{:?} ({})", account.name, list::shown(account.id.as_str()))
}

fn days_in_seconds(text: &str) -> std::result::Result<u32, &'static str> {
    match text.parse::<f64>() {
        Ok(days) if days > 0.0 && days <= 36_500.0 => Ok((days * SECONDS_PER_DAY).ceil() as u32),
        _ => Err("write a number above 0, and up to 36500"),
    }
}
