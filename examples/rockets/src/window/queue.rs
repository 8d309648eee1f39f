//! The screens around a rated match: the wait before it, and the result after it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;

use macroquad::prelude::{self as mq, GRAY, KeyCode, WHITE};
use rockets::schema::*;

use super::{camera, field, frames, text};
use crate::Result;
use crate::platform::session::{CANCELLED, Session};

pub async fn rounds(session: Session) -> Result {
    let mut screen = Screen::default();
    while !screen.is_closing {
        let result = round(&session, &mut screen).await;
        screen.words = result.unwrap_or_else(|error| format!("No match\n{error}"));
        while !screen.is_closing && !mq::is_key_pressed(KeyCode::Enter) {
            screen.is_closing = screen.show("Enter queues again, Esc quits").await;
        }
    }
    Ok(())
}

async fn round(session: &Session, screen: &mut Screen) -> Result<String> {
    screen.words = "Entering the queue".into();
    let this = session.clone();
    let found = screen.wait("Esc cancels", move |words, is_cancelled| {
        let say = |text: &str| _ = words.send(text.to_owned());
        this.find_match(say, || is_cancelled.load(Ordering::Relaxed))
    });
    let Some((mut client, mut seat)) = found.await? else {
        return Ok(CANCELLED.into());
    };
    let mut ending = Ok(());
    if !screen.is_closing {
        ending = frames(&mut client, |client| seat.update(client)).await;
        screen.is_closing = mq::is_quit_requested();
    }
    screen.words = "One moment".into();
    let this = session.clone();
    let result = screen.wait("", move |_, _| this.finish(client, &seat, ending));
    result.await
}

#[derive(Default)]
struct Screen {
    words: String,
    is_closing: bool,
}

impl Screen {
    /// Draws frames while another thread calls the platform. That may send words, and see a cancel.
    async fn wait<T: Send + 'static>(
        &mut self,
        keys: &str,
        job: impl FnOnce(Sender<String>, Arc<AtomicBool>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let ((words, news), is_cancelled) = (mpsc::channel(), Arc::<AtomicBool>::default());
        let shared = is_cancelled.clone();
        let thread = thread::spawn(move || job(words, shared));
        while !thread.is_finished() {
            if let Some(words) = news.try_iter().last() {
                self.words = words;
            }
            is_cancelled.fetch_or(self.show(keys).await, Ordering::Relaxed);
        }
        thread.join().map_err(|_| "a call has panicked")?
    }

    /// Draws one frame, and says whether the player wants out.
    async fn show(&mut self, keys: &str) -> bool {
        let arena = Arena::default();
        mq::set_camera(&camera(arena.size));
        mq::clear_background(field::BACKGROUND);
        for (row, line) in self.words.lines().enumerate() {
            let at = arena.size / 2.0 + Vec2::Y * (1.6 * row as f32 - 2.0);
            // A letter is about half as wide as it is high, and a long error must fit.
            let height = f32::min(1.4, 2.0 * arena.size.x / line.len() as f32);
            text(line, at, height, 0.5, WHITE);
        }
        text(keys, arena.size * Vec2::new(0.5, 0.8), 0.8, 0.5, GRAY);
        mq::next_frame().await;
        self.is_closing |= mq::is_quit_requested();
        self.is_closing || mq::is_key_pressed(KeyCode::Escape)
    }
}
