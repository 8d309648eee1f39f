//! The inspector's questions as MCP tools. They go to a file, or to an inspector that a game is serving.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::answer::{Failure, Result};
use crate::project::Folders;

/// The inspector gives up on a question before this.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Declares a question's request, with the fields that say whom to ask.
macro_rules! question {
    ($name:ident $ask:literal { $($(#[$attribute:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(Deserialize, Serialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            /// A save or a replay. By itself a replay has only the states of its keyframes, and no systems
            #[serde(skip_serializing_if = "Option::is_none")]
            file: Option<PathBuf>,
            /// In place of a file: the address that a game's own inspector printed, which has every tick
            #[serde(skip_serializing_if = "Option::is_none")]
            address: Option<String>,
            $($(#[$attribute])* #[serde(skip_serializing_if = "Option::is_none")] $field: $type,)*
        }

        impl $name {
            pub fn run(mut self, folders: &Folders) -> Result<Value> {
                let (file, address) = (self.file.take(), self.address.take());
                let mut question = json!(self);
                question["ask"] = $ask.into();
                ask(file, address, question, folders)
            }
        }
    };
}

question!(FindEntities "entities" {
    /// By default the last
    tick: Option<u64>,
    /// Terms that must all hold: `Unit !Dead Health.current < 50 "part of a name"`
    search: Option<String>,
    /// A field to sort by, after a `-` to put the largest first
    sort: Option<String>,
    /// Only what this player's client gets
    player: Option<u32>,
    /// How many to list: 20 by default
    limit: Option<usize>,
});

question!(ValueAt "value" {
    /// By default the last
    tick: Option<u64>,
    /// Such as `12v1`. Leave it out for a singleton
    entity: Option<String>,
    /// Such as `Health` or `Position.value.x`. By default every component
    field: Option<String>,
});

question!(LastChange "last_change" {
    /// Where to look back from: by default the last
    tick: Option<u64>,
    /// Such as `12v1`. Leave it out for a singleton
    entity: Option<String>,
    /// Such as `Health.current`. It must be given
    field: Option<String>,
});

question!(TickMessages "messages" {
    /// The state that the messages led to: by default the last
    tick: Option<u64>,
    /// Only those of this type
    name: Option<String>,
    /// Only those that name this entity
    entity: Option<String>,
});

question!(TickDifference "difference" {
    /// The first tick: by default the last that there is
    from: Option<u64>,
    /// The second, likewise
    to: Option<u64>,
    /// Only the differences of this entity
    entity: Option<String>,
    /// Only those of this component or singleton
    topic: Option<String>,
    /// How many to list: 100 by default
    limit: Option<usize>,
});

fn ask(
    file: Option<PathBuf>,
    address: Option<String>,
    question: Value,
    folders: &Folders,
) -> Result<Value> {
    match (file, address) {
        (Some(file), None) => {
            folders.admit(&file)?;
            crate::inspect::open_alone(&file)?
                .ask(question)
                .map_err(Failure::misuse)
        }
        (None, Some(address)) => ask_game(&question_url(&address)?, &question),
        _ => Err(Failure::misuse("give either `file` or `address`")),
    }
}

/// Only an address as an inspector prints it is taken, so that this tool can reach nothing else.
fn question_url(address: &str) -> Result<String> {
    let parts = || {
        let rest = address
            .split('#')
            .next()?
            .strip_prefix("http://127.0.0.1:")?;
        let (port, token) = rest.strip_suffix('/')?.split_once('/')?;
        let is_token = token.len() == 32 && token.bytes().all(|it| it.is_ascii_hexdigit());
        port.parse::<u16>().ok().zip(is_token.then_some(token))
    };
    let help = "an inspector's address is `http://127.0.0.1:PORT/TOKEN/`, as it printed it";
    let (port, token) = parts().ok_or_else(|| Failure::misuse(help))?;
    Ok(format!("http://127.0.0.1:{port}/{token}/ask"))
}

fn ask_game(url: &str, question: &Value) -> Result<Value> {
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0);
    let config = config
        .http_status_as_error(false)
        .timeout_global(Some(TIMEOUT));
    let silent = |error| Failure::refusal(format!("no inspector answers there: {error}"));
    let mut response = (config.build().new_agent().post(url))
        .send(question.to_string())
        .map_err(silent)?;
    let body = response.body_mut().read_to_vec().map_err(silent)?;
    match (
        response.status().as_u16(),
        serde_json::from_slice::<Value>(&body),
    ) {
        (200, Ok(answer)) => Ok(answer),
        (422, Ok(answer)) => Err(Failure::misuse(
            answer["error"].as_str().unwrap_or_default(),
        )),
        (status, _) => Err(Failure::refusal(format!(
            "the question was refused with status {status}; an inspector's address is new on each start"
        ))),
    }
}
