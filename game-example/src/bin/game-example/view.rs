//! Choosing between the terminal and a window.

use crate::Failure;
use clap::Args;
use game_example::play::Session;
#[cfg(feature = "window")]
use game_example::window::run as in_window;

#[derive(Args)]
pub struct View {
    /// Show it in a window; this needs a build with `--features window`
    #[arg(long)]
    pub window: bool,
}

impl View {
    /// Shows a session until the player leaves it.
    pub fn show(&self, session: Session) -> Result<(), Failure> {
        if self.window {
            return in_window(session);
        }
        Err("this build has no terminal client".into())
    }
}

#[cfg(not(feature = "window"))]
fn in_window(_: Session) -> Result<(), Failure> {
    Err("this build has no window: add `--features window` to the cargo command".into())
}
