//! Checking a recording.

use crate::view::View;
use crate::{Failure, report, unreadable};
use game_example::play::Session;
use game_example::schema::Schema;
use mecs_runtime::replay::Replay;
use mecs_runtime::save::LoadOptions;
use std::io::Write;
use std::path::Path;

pub fn run(path: &Path, out: &mut impl Write) -> Result<(), Failure> {
    let mut replay = open(path)?;
    replay.play()?;

    report::outcome(replay.world(), out)?;
    let ticks = replay.end().since(replay.start());
    writeln!(
        out,
        "{ticks} ticks from tick {} on went as recorded.",
        replay.start()
    )?;
    if !replay.is_finished() {
        writeln!(out, "The recording was cut off there.")?;
    }
    Ok(report::hash(replay.world(), out)?)
}

pub fn watch(path: &Path, view: &View) -> Result<(), Failure> {
    let replay = open(path)?;
    view.show(|| Ok(Session::replay(replay)))
}

fn open(path: &Path) -> Result<Replay<Schema>, Failure> {
    Replay::open_file(path, &LoadOptions::new()).map_err(|error| unreadable(path, error))
}
