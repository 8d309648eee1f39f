//! A page that shows the inside of a MECS match, save or replay, at any tick.
//!
//! Only a game's own code can run the ticks of its replays, so a game offers the page with one call:
//!
//! ```no_run
//! # use arena::schema::*;
//! mecs_inspector::run::<Schema>(&["match.replay"])?;
//! # Ok::<(), mecs_inspector::Error>(())
//! ```
//!
//! [`Inspector`] has the steps of that call, and follows a running server. `docs/inspector.md` has
//! the guide. The page shows hidden state, so it is served on loopback alone, under a secret address.

mod error;
mod field;
mod history;
mod http;
mod inspector;
mod lens;
#[cfg(feature = "net")]
mod live;
mod page;
mod questions;
mod search;
mod text;

pub use error::Error;
pub use http::Page;
pub use inspector::Inspector;

use mecs_runtime::Simulation;
use mecs_runtime::save::LoadOptions;
use std::path::Path;

/// Serves the page on a save or a replay, prints its address, and waits until the process is stopped.
/// A second file is there to compare with the first.
///
/// # Errors
/// If there is not one file or two, if one does not open, or if no port is free.
pub fn run<S: Simulation>(files: &[impl AsRef<Path>]) -> Result<(), Error> {
    let open = |path| Inspector::open(path, &LoadOptions::<S>::new());
    let inspector = match files {
        [file] => open(file)?,
        [file, other] => open(file)?.compare_with(open(other)?),
        _ => return Err(Error::new("name a save or a replay, or two to compare")),
    };
    let page = inspector.serve(0)?;
    println!("{page}");
    page.wait();
    Ok(())
}
