//! Choosing between the terminal and a window.

use crate::Failure;
use clap::Args;
use game_example::play::Session;
use game_example::terminal;
#[cfg(feature = "window")]
use game_example::window::run as in_window;
use std::io::{self, IsTerminal};

#[derive(Args)]
pub struct View {
    /// Show it in a window; this needs a build with `--features window`
    #[arg(long)]
    pub window: bool,
}

impl View {
    /// Opens a session, if it can be shown, and shows it until the player leaves.
    pub fn show(&self, open: impl FnOnce() -> Result<Session, Failure>) -> Result<(), Failure> {
        if self.window {
            return in_window(open()?, crate::stop::on_signal()?);
        }
        if !self.is_available() {
            return Err(
                "there is no terminal to play in: run this in one, or with `--window`".into(),
            );
        }
        terminal::run(open()?, crate::stop::on_signal()?)
    }

    /// Whether anybody could see it.
    pub fn is_available(&self) -> bool {
        self.window || (io::stdin().is_terminal() && io::stdout().is_terminal())
    }
}

#[cfg(not(feature = "window"))]
fn in_window(_: Session, _: impl Fn() -> bool) -> Result<(), Failure> {
    Err("this build has no window: add `--features window` to the cargo command".into())
}
