//! Taking over a real terminal, and giving it back.

use super::Screen;
use crate::play::{Session, SessionError};
use ratatui::crossterm::event::{self, DisableMouseCapture, EnableMouseCapture};
use ratatui::crossterm::{cursor, execute};
use std::io::stdout;
use std::time::Duration;

const FRAME: Duration = Duration::from_millis(33);

/// Plays a session in the terminal until the player quits, or `is_stopped`. The terminal is
/// restored afterwards, and before a panic's message.
///
/// # Errors
/// If the terminal fails, or the session ends.
#[allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "no system sees this clock"
)]
pub fn run(session: Session, is_stopped: impl Fn() -> bool) -> Result<(), SessionError> {
    let mut screen = Screen::new(session);
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        release_pointer();
        report_panic(panic);
    }));
    let _restorer = Restorer;
    // This adds a hook of its own, for the screen and the keyboard.
    let mut terminal = ratatui::try_init()?;
    execute!(stdout(), EnableMouseCapture)?;

    let mut last_frame = std::time::Instant::now();
    while !screen.has_quit() && !is_stopped() {
        let now = std::time::Instant::now();
        screen.update(now - last_frame)?;
        last_frame = now;
        terminal.draw(|frame| screen.draw(frame))?;
        // A slow frame still takes the input that has piled up.
        while event::poll(FRAME.saturating_sub(now.elapsed()))? {
            screen.handle(&event::read()?);
        }
    }
    Ok(())
}

struct Restorer;

impl Drop for Restorer {
    fn drop(&mut self) {
        // After a panic the hooks have done it, and leaving the screen twice would move the cursor.
        if !std::thread::panicking() {
            release_pointer();
            let _ = ratatui::try_restore();
        }
    }
}

fn release_pointer() {
    // A terminal that has gone needs no restoring.
    let _ = execute!(stdout(), DisableMouseCapture, cursor::Show);
}
