//! The inspector's answers, its server and its hold on a running match. `web/tests/inspector/` tests the page.

mod entities;
mod files;
mod guards;
mod live;
mod time;

use mecs_inspector::Inspector;
use mecs_runtime::save::LoadOptions;
use serde_json::{Value, json};
use std::path::Path;
use std::time::{Duration, Instant};
use yard::schema::*;
use yard::{HERO, LANTERN, RIVAL};

fn open(path: &Path) -> Inspector {
    Inspector::open(path, &LoadOptions::<Schema>::new()).unwrap()
}

/// Opens what `write` puts at a path.
fn of_file(write: impl FnOnce(&Path), open: impl FnOnce(&Path) -> Inspector) -> Inspector {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    write(&path);
    open(&path)
}

fn alone(path: &Path) -> Inspector {
    Inspector::read(path).unwrap()
}

fn replay() -> Inspector {
    of_file(|path| yard::record(path, 30, false), open)
}

fn handle(entity: Entity) -> Value {
    json!(entity.is_some().then(|| entity.to_string()))
}

fn value(inspector: &Inspector, tick: u64, entity: Entity, field: &str) -> Value {
    let question =
        json!({ "ask": "value", "tick": tick, "entity": handle(entity), "field": field });
    inspector.ask(question).unwrap()["value"].take()
}

fn last_change(inspector: &Inspector, tick: u64, entity: Entity, field: &str) -> Value {
    let question =
        json!({ "ask": "last_change", "tick": tick, "entity": handle(entity), "field": field });
    inspector.ask(question).unwrap()
}

fn refusal(inspector: &Inspector, question: Value) -> String {
    inspector.ask(question).unwrap_err().to_string()
}

/// One key of each object in a list.
fn each(list: &Value, key: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|it| it[key].clone())
        .collect()
}

/// Asks until the answer passes a test.
fn until(inspector: &Inspector, ask: &str, is_done: impl Fn(&Value) -> bool) -> Value {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        let answer = inspector.ask(json!({ "ask": ask }));
        match answer {
            Ok(answer) if is_done(&answer) => return answer,
            _ => assert!(Instant::now() < deadline, "{answer:?}"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
