//! Between paces and cells. A cell is taken to be twice as tall as it is wide.

use crate::schema::*;
use ratatui::layout::{Position as Cell, Rect};

/// At the closest, a row is this many paces.
const ROW_PACES_MIN: f32 = 1.0;

#[derive(Default)]
pub(super) struct Camera {
    /// The cells that show the battlefield.
    pub area: Rect,
    /// The place at the area's top left corner.
    origin: Vec2,
    cell_size: Vec2,
    /// How often the view of the whole battlefield has been doubled.
    zoom: i32,
    is_zoom_new: bool,
}

impl Camera {
    /// Fits a battlefield into `room`. When zoomed in, it scrolls to keep `focus` in view.
    pub fn frame(&mut self, room: Rect, size: Vec2, focus: Vec2) {
        let cells = Vec2::new(room.width.into(), room.height.into()).max(Vec2::ONE);
        let whole = (size.y / cells.y).max(2.0 * size.x / cells.x);
        let row_at = |zoom: i32| whole / (1_u32 << zoom) as f32;
        while self.zoom > 0 && row_at(self.zoom - 1) <= ROW_PACES_MIN {
            self.zoom -= 1;
        }
        self.cell_size = Vec2::new(0.5, 1.0) * row_at(self.zoom);
        let used = (size / self.cell_size).round().min(cells);
        let (width, height) = (used.x as u16, used.y as u16);
        let centred = Rect::new(
            room.x + room.width.saturating_sub(width) / 2,
            room.y + room.height.saturating_sub(height) / 2,
            width,
            height,
        );
        self.area = centred.intersection(room);

        let span = used * self.cell_size;
        if std::mem::take(&mut self.is_zoom_new) {
            self.origin = focus - span / 2.0;
        }
        let origin = self.origin.min(focus - span * 0.1).max(focus - span * 0.9);
        let origin = origin.min(size - span).max(Vec2::ZERO);
        // Whole cells, so that walls keep their shape while it scrolls.
        self.origin = (origin / self.cell_size).round() * self.cell_size;
    }

    pub fn zoom_by(&mut self, steps: i32) {
        self.zoom = (self.zoom + steps).clamp(0, 16);
        self.is_zoom_new = true;
    }

    pub fn cell_size(&self) -> Vec2 {
        self.cell_size
    }

    pub fn cell_of(&self, place: Vec2) -> Option<Cell> {
        let offset = ((place - self.origin) / self.cell_size).floor();
        let is_inside = (0.0..self.area.width.into()).contains(&offset.x)
            && (0.0..self.area.height.into()).contains(&offset.y);
        is_inside.then(|| Cell::new(self.area.x + offset.x as u16, self.area.y + offset.y as u16))
    }

    /// The place in the middle of a cell.
    pub fn place_of(&self, cell: Cell) -> Vec2 {
        let point = |x: u16, y: u16| Vec2::new(x.into(), y.into());
        self.origin
            + (point(cell.x, cell.y) - point(self.area.x, self.area.y) + 0.5) * self.cell_size
    }
}
