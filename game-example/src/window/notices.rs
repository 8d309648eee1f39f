//! Draws the text that lies over the battlefield: chat, the outcome and the debug overlay.

use super::Game;
use super::layout::MARGIN;
use super::paint::*;
use crate::play::{Controls, Session};
use crate::schema::*;
use macroquad::color::Color;
use std::time::Duration;

const LOG_LINES: usize = 8;
const LOG_SECONDS: f32 = 12.0;
const OVERLAY_COLUMNS: usize = 52;
/// Figures that change with every frame cannot be read.
const OVERLAY_PERIOD: Duration = Duration::from_millis(200);

pub fn draw(game: &Game) {
    let field = game.layout.field;
    log(&game.controls, field);
    if game.controls.shows_overlay {
        game.overlay.draw(field);
    }
    match (&game.failure, game.session.banner()) {
        (Some(failure), _) => banner(
            "The match has stopped",
            &format!("{failure}. Press Q to quit."),
            BAD,
            field,
        ),
        (None, Some(title)) => {
            let winner = game.session.world().singleton::<Standing>().winner.get();
            banner(
                &title,
                "",
                winner.map_or(INK, |team| colour_of(Some(team))),
                field,
            );
        }
        (None, None) => {}
    }
}

fn log(controls: &Controls, field: Area) {
    let mut pen = Vec2::new(MARGIN, field.end().y - MARGIN);
    let mut put = |text: &str, colour: Color| {
        for row in wrap(text, columns_in(field)).iter().rev() {
            pen.y -= CELL.y + 2.0;
            let size = Vec2::new(width_of(row) + 8.0, CELL.y + 2.0);
            Area::new(pen, size).fill(BACKDROP.with_alpha(0.75 * colour.a));
            write(row, pen + Vec2::new(4.0, 1.0), colour);
        }
    };
    if let Some(draft) = controls.draft() {
        put(&format!("Say: {draft}_"), GOLD);
    }
    for line in controls.log().rev().take(LOG_LINES) {
        let colour = line.team.map_or(INK, |team| colour_of(Some(team)));
        let seconds_left = LOG_SECONDS - line.age.as_secs_f32();
        let opacity = if controls.draft().is_some() {
            1.0
        } else {
            seconds_left.clamp(0.0, 1.0)
        };
        put(&line.text, colour.with_alpha(opacity));
    }
}

fn banner(title: &str, details: &str, colour: Color, field: Area) {
    let rows = wrap(details, columns_in(field));
    let size = Vec2::new(field.size.x, 80.0 + CELL.y * rows.len() as f32);
    let band = Area::new(Vec2::Y * field.size.y * 0.2, size);
    band.fill(BACKDROP.with_alpha(0.8));
    let scale = (field.size.x / width_of(title)).floor().clamp(1.0, 3.0);
    let mut centre = Vec2::new(band.centre().x, band.corner.y + 40.0);
    write_centred(title, centre, scale, colour);
    centre.y += CELL.y;
    for row in rows {
        centre.y += CELL.y;
        write_centred(&row, centre, 1.0, INK);
    }
}

/// The debug overlay's text, as last read.
#[derive(Default)]
pub struct Overlay {
    /// The figures on the left, and the picked entity on the right.
    panes: [Vec<String>; 2],
    age: Duration,
    frames: u32,
}

impl Overlay {
    pub fn advance(&mut self, session: &Session, controls: &Controls, elapsed: Duration) {
        self.age += elapsed;
        self.frames += 1;
        if self.age < OVERLAY_PERIOD {
            return;
        }
        let rate = self.frames as f32 / self.age.as_secs_f32();
        *self = Self::default();
        if controls.shows_overlay {
            let pace = vec![format!("{rate:.0} frames a second")];
            let figures = [pace, session.network_lines(), session.system_lines()].concat();
            let entity = session.entity_lines(controls.inspected());
            self.panes = [
                figures,
                entity
                    .iter()
                    .flat_map(|line| wrap(line, OVERLAY_COLUMNS))
                    .collect(),
            ];
        }
    }

    fn draw(&self, field: Area) {
        let mut left = MARGIN;
        for rows in self.panes.iter().filter(|rows| !rows.is_empty()) {
            let width = rows.iter().map(|row| width_of(row)).fold(0.0, f32::max);
            let size = Vec2::new(width, CELL.y * rows.len() as f32) + MARGIN;
            let x = if left == MARGIN {
                left
            } else {
                left.max(field.end().x - MARGIN - size.x)
            };
            let pane = Area::new(Vec2::new(x, MARGIN), size);
            pane.fill(BACKDROP.with_alpha(0.85));
            for (index, row) in rows.iter().enumerate() {
                let corner = pane.corner + MARGIN / 2.0 + Vec2::Y * CELL.y * index as f32;
                let (first, rest) = row.split_at(row.find(' ').unwrap_or(row.len()));
                write(rest, write(first, corner, FROST), INK);
            }
            left = pane.end().x + MARGIN;
        }
    }
}

fn columns_in(field: Area) -> usize {
    ((field.size.x - 3.0 * MARGIN) / CELL.x) as usize
}

/// Breaks a line into rows, at spaces where it can. Such a space starts the next row.
fn wrap(text: &str, columns: usize) -> Vec<String> {
    let (mut rows, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let end = match rest.char_indices().nth(columns.max(1)) {
            Some((limit, _)) => rest[..limit]
                .rfind(' ')
                .filter(|&space| space > 0)
                .unwrap_or(limit),
            None => rest.len(),
        };
        rows.push(rest[..end].to_owned());
        rest = &rest[end..];
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::wrap;

    #[test]
    fn long_lines_break_at_spaces_or_between_characters() {
        assert_eq!(wrap("hold the bridge", 10), ["hold the", " bridge"]);
        assert_eq!(wrap(" ééééé", 3), [" éé", "ééé"]);
        assert_eq!(wrap("ab", 0), ["a", "b"]);
    }
}
