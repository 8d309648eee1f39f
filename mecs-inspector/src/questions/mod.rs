//! The questions. The page, the MCP server and a game's own code all ask these, as JSON.

mod clients;
mod difference;
mod entities;
mod entity;
mod last_change;
mod mail;
mod map;
mod messages;
mod plot;
mod schema;
mod status;
mod systems;

use crate::error::{Error, Result};
use crate::history::History;
use serde::Deserialize;
use serde_json::Value;
use std::time::Duration;

/// A question that plays many ticks stops after this long, and says how far it got.
const PATIENCE: Duration = Duration::from_secs(20);

/// What a question is about.
pub(crate) struct Subject<'a> {
    pub(crate) name: &'a str,
    pub(crate) kind: &'static str,
    pub(crate) history: History,
    #[cfg(feature = "net")]
    pub(crate) live: Option<&'a crate::live::Live>,
}

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
enum Question {
    Status,
    Schema,
    Activity(status::Activity),
    Census(entities::Census),
    Entities(entities::Entities),
    Entity(entity::Fields),
    Records(entity::Records),
    Value(entity::ValueAt),
    Map(map::Map),
    Plot(plot::Plot),
    LastChange(last_change::LastChange),
    Messages(messages::Messages),
    Difference(difference::Difference),
    Systems(systems::Systems),
    Clients(clients::Clients),
}

pub(crate) fn answer(
    question: Value,
    subject: &Subject<'_>,
    other: Option<&Subject<'_>>,
) -> Result<Value> {
    let history = &subject.history;
    match serde_json::from_value(question).map_err(Error::new)? {
        Question::Status => Ok(status::status(subject, other)),
        Question::Schema => schema::schema(history, other.map(|it| &it.history)),
        Question::Activity(it) => Ok(it.answer(history)),
        Question::Census(it) => it.answer(history),
        Question::Entities(it) => it.answer(history),
        Question::Entity(it) => it.answer(history),
        Question::Records(it) => it.answer(history),
        Question::Value(it) => it.answer(history),
        Question::Map(it) => it.answer(history),
        Question::Plot(it) => it.answer(history),
        Question::LastChange(it) => it.answer(history),
        Question::Messages(it) => it.answer(history),
        Question::Difference(it) => it.answer(history, other.map(|it| &it.history)),
        Question::Systems(it) => it.answer(history),
        Question::Clients(it) => it.answer(subject),
    }
}
