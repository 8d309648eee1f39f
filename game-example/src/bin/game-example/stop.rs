//! Being asked to stop.

// Nothing here is part of the simulation.
#![allow(clippy::disallowed_types)]

use crate::Failure;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag::register;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Catches Ctrl-C, termination and a closed terminal. The result tells whether one has come since it
/// was last asked.
pub fn on_signal() -> Result<impl Fn() -> bool, Failure> {
    let has_come = Arc::new(AtomicBool::new(false));
    register(SIGINT, has_come.clone())?;
    register(SIGTERM, has_come.clone())?;
    // Catching this with no terminal would undo `nohup`.
    #[cfg(unix)]
    if std::io::IsTerminal::is_terminal(&std::io::stderr()) {
        register(signal_hook::consts::SIGHUP, has_come.clone())?;
    }
    Ok(move || has_come.swap(false, Ordering::Relaxed))
}
