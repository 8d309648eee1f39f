//! Being asked to stop.

use crate::Failure;
use std::sync::mpsc::channel;

/// Catches Ctrl-C and termination. The result tells whether one has come since it was last asked.
pub fn on_signal() -> Result<impl Fn() -> bool, Failure> {
    let (sender, receiver) = channel();
    ctrlc::set_handler(move || {
        // With no receiver, the program is ending already.
        let _ = sender.send(());
    })?;
    Ok(move || receiver.try_recv().is_ok())
}
