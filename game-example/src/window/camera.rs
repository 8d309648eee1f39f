//! Which part of the battlefield the window shows.

use crate::schema::Vec2;

const PIXELS_PER_PACE_MAX: f32 = 64.0;

/// Maps paces to pixels. Its centre stays on the battlefield, and zooming out stops at the whole.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    centre: Vec2,
    pixels_per_pace: f32,
    /// The part of the window that shows the battlefield.
    corner: Vec2,
    size: Vec2,
    field: Vec2,
}

impl Camera {
    /// Shows the whole of a battlefield, in a rectangle of the window.
    pub fn new(field: Vec2, corner: Vec2, size: Vec2) -> Self {
        let mut camera = Self {
            centre: field / 2.0,
            pixels_per_pace: 0.0,
            corner,
            size,
            field,
        };
        camera.fit(field, corner, size);
        camera
    }

    /// Follows the sizes of the battlefield and the window. A view of the whole stays one.
    pub fn fit(&mut self, field: Vec2, corner: Vec2, size: Vec2) {
        if self.pixels_per_pace <= self.pixels_per_pace_min() {
            self.pixels_per_pace = 0.0;
        }
        (self.field, self.corner, self.size) = (field, corner, size.max(Vec2::ONE));
        self.set_scale(self.pixels_per_pace);
        self.look_at(self.centre);
    }

    pub fn scale(&self) -> f32 {
        self.pixels_per_pace
    }

    pub fn pixel_of(&self, place: Vec2) -> Vec2 {
        self.corner + self.size / 2.0 + (place - self.centre) * self.pixels_per_pace
    }

    pub fn place_of(&self, pixel: Vec2) -> Vec2 {
        self.centre + (pixel - self.corner - self.size / 2.0) / self.pixels_per_pace
    }

    /// The north-west and south-east corners of what is in view, which may be off the battlefield.
    pub fn bounds(&self) -> (Vec2, Vec2) {
        (
            self.place_of(self.corner),
            self.place_of(self.corner + self.size),
        )
    }

    /// Whether any of a circle may be in view.
    pub fn sees(&self, place: Vec2, radius: f32) -> bool {
        let (min, max) = self.bounds();
        place.clamp(min - radius, max + radius) == place
    }

    /// Centres on a place, or as near as it can without showing more beyond the edge than it must.
    pub fn look_at(&mut self, place: Vec2) {
        let margin = (self.size / self.pixels_per_pace).min(self.field) / 2.0;
        self.centre = place.max(margin).min(self.field - margin);
    }

    pub fn pan(&mut self, pixels: Vec2) {
        self.look_at(self.centre + pixels / self.pixels_per_pace);
    }

    /// Magnifies, and keeps what is under `pixel` there.
    pub fn zoom(&mut self, factor: f32, pixel: Vec2) {
        let held = self.place_of(pixel);
        self.set_scale(self.pixels_per_pace * factor);
        self.look_at(self.centre + held - self.place_of(pixel));
    }

    fn set_scale(&mut self, pixels_per_pace: f32) {
        let capped = pixels_per_pace.min(PIXELS_PER_PACE_MAX);
        self.pixels_per_pace = capped.max(self.pixels_per_pace_min());
    }

    fn pixels_per_pace_min(&self) -> f32 {
        (self.size.x / self.field.x).min(self.size.y / self.field.y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIELD: Vec2 = Vec2::splat(60.0);
    const CORNER: Vec2 = Vec2::new(0.0, 40.0);

    fn camera() -> Camera {
        Camera::new(FIELD, CORNER, Vec2::new(800.0, 600.0))
    }

    #[test]
    fn new_camera_centres_the_whole_field() {
        assert_eq!(camera().pixel_of(Vec2::ZERO), Vec2::new(100.0, 40.0));
        assert_eq!(camera().place_of(Vec2::new(700.0, 640.0)), FIELD);
    }

    #[test]
    fn zoom_holds_the_place_under_the_pointer() {
        let (mut camera, pointer) = (camera(), Vec2::new(300.0, 200.0));
        let before = camera.place_of(pointer);
        camera.zoom(3.0, pointer);
        assert_eq!(camera.scale(), 30.0);
        assert!(camera.place_of(pointer).distance(before) < 1e-3);
    }

    #[test]
    fn zoom_stops_at_both_limits() {
        let mut camera = camera();
        camera.zoom(1e6, Vec2::ZERO);
        assert_eq!(camera.scale(), PIXELS_PER_PACE_MAX);
        camera.zoom(1e-6, Vec2::ZERO);
        assert_eq!(camera.scale(), 10.0);
    }

    #[test]
    fn pan_stops_at_the_edge() {
        let mut camera = camera();
        camera.zoom(2.0, Vec2::ZERO);
        camera.pan(Vec2::splat(1e6));
        assert_eq!(camera.bounds(), (Vec2::new(20.0, 30.0), FIELD));
        assert!(camera.sees(Vec2::new(19.5, 40.0), 1.0));
        assert!(!camera.sees(Vec2::new(18.5, 40.0), 1.0));
    }

    #[test]
    fn whole_view_survives_shrinking_the_window_to_nothing() {
        let mut camera = camera();
        camera.fit(FIELD, CORNER, Vec2::new(-200.0, 0.0));
        assert!(camera.place_of(Vec2::ZERO).is_finite());
        camera.fit(FIELD, CORNER, Vec2::splat(300.0));
        assert_eq!(camera.bounds(), (Vec2::ZERO, FIELD));
    }
}
