//! Taking over a real terminal, and giving it back.

use super::Screen;
use crate::play::{Session, SessionError};
use ratatui::crossterm::event::{self, DisableMouseCapture, EnableMouseCapture, Event};
use ratatui::crossterm::{cursor, execute};
use std::io::{self, stdout};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_millis(33);
const EVENTS_WAITING_MAX: usize = 1024;

/// Plays a session in the terminal until the player quits, or `is_stopped`. The terminal is
/// restored afterwards, and before a panic's message.
///
/// # Errors
/// If the terminal fails, or the session ends.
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
    let input = read_input()?;

    let mut last_frame = Instant::now();
    while !screen.has_quit() && !is_stopped() {
        let now = Instant::now();
        screen.update(now - last_frame)?;
        last_frame = now;
        terminal.draw(|frame| screen.draw(frame))?;
        // A slow frame still takes the input that has piled up.
        while let Ok(event) = input.recv_timeout(FRAME.saturating_sub(now.elapsed())) {
            screen.handle(&event?);
        }
    }
    Ok(())
}

/// Reads on a thread of its own, because crossterm's read never returns once the terminal has hung
/// up, and the program must still end then.
fn read_input() -> io::Result<Receiver<io::Result<Event>>> {
    let (sender, receiver) = sync_channel(EVENTS_WAITING_MAX);
    let thread = std::thread::Builder::new().name("input".into());
    thread.spawn(move || while sender.send(event::read()).is_ok() {})?;
    Ok(receiver)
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
