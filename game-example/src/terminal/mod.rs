//! The terminal client.
//!
//! [`Screen`] is the whole client, and draws to any ratatui backend. [`run`] gives it a real
//! terminal.

// A view is no part of the simulation, so it may read clocks and use the platform's mathematics.
#![allow(clippy::disallowed_methods, clippy::disallowed_types)]

mod battlefield;
mod camera;
mod input;
mod layout;
mod palette;
mod panel;
mod tty;

pub use tty::run;

use crate::play::{Controls, Event, Session, SessionError};
use crate::schema::*;
use camera::Camera;
use ratatui::layout::Rect;
use std::time::Duration;

/// A session, as a terminal shows it and steers it.
pub struct Screen {
    session: Session,
    controls: Controls,
    camera: Camera,
    /// The place that keys act on, in paces.
    cursor: Vec2,
    /// Where a box selection began.
    anchor: Option<Vec2>,
    page: Page,
    scroll: u16,
    shows_help: bool,
    /// The next of the stops that Tab goes round, and of the kinds that `k` does.
    next_landmark: usize,
    next_kind: usize,
    has_ordered: bool,
    /// Where the last frame had the things that a click acts on.
    offers_area: Rect,
    progress_area: Rect,
    has_quit: bool,
}

/// What the side panel shows.
#[derive(Clone, Copy, PartialEq)]
enum Page {
    Game,
    Entity,
    Systems,
}

impl Screen {
    /// A screen that has drawn nothing yet.
    pub fn new(session: Session) -> Self {
        Self {
            session,
            controls: Controls::default(),
            camera: Camera::default(),
            cursor: Terrain::centre_of(IVec2::ZERO, IVec2::splat(MAP_TILES as i32 / 2)),
            anchor: None,
            page: Page::Game,
            scroll: 0,
            shows_help: false,
            next_landmark: 0,
            next_kind: 0,
            has_ordered: false,
            offers_area: Rect::ZERO,
            progress_area: Rect::ZERO,
            has_quit: false,
        }
    }

    /// Brings the match up to now. `elapsed` is the time since the last call.
    ///
    /// # Errors
    /// If the session has ended.
    pub fn update(&mut self, elapsed: Duration) -> Result<(), SessionError> {
        self.session.update(elapsed)?;
        self.controls.update(&self.session, elapsed);
        if self
            .session
            .events()
            .iter()
            .any(|event| matches!(event, Event::Began(_)))
        {
            // A round begins one key away from a good first move.
            self.next_landmark = 0;
            self.visit_landmark(1);
        }
        Ok(())
    }

    /// Whether the player has asked to leave.
    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    /// The match that it shows.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The player's selection and log.
    pub fn controls(&self) -> &Controls {
        &self.controls
    }

    /// The column and row in which the last frame showed a place, if it did.
    pub fn cell_of(&self, place: Vec2) -> Option<(u16, u16)> {
        self.camera.cell_of(place).map(Into::into)
    }
}
