//! Shapes, text and colours, in pixels and the game's own vector type.

use crate::schema::{MAX_TEAMS, Team, Vec2};
use macroquad::color::Color;
use macroquad::{shapes, text};
use std::f32::consts::TAU;

pub const BACKDROP: Color = Color::from_hex(0x0e1218);
pub const PANEL: Color = Color::from_hex(0x171d27);
pub const RAISED: Color = Color::from_hex(0x273040);
pub const INK: Color = Color::from_hex(0xe9edf2);
pub const FAINT: Color = Color::from_hex(0x93a0b2);
pub const GOLD: Color = Color::from_hex(0xffd166);
pub const GOOD: Color = Color::from_hex(0x7ce38b);
pub const BAD: Color = Color::from_hex(0xff7a6b);
pub const FROST: Color = Color::from_hex(0xb5ecff);

/// The built-in font is a bitmap at heart, and sharp only at multiples of this size.
const FONT_SIZE: f32 = 16.0;
/// The room that one character takes.
pub const CELL: Vec2 = Vec2::new(7.0, 16.0);

pub fn colour_of(team: Option<Team>) -> Color {
    const TEAMS: [u32; MAX_TEAMS] = [
        0xf25f5c, 0x4da3ff, 0x5fd068, 0xf5dd4b, 0xb083f5, 0xff9a3c, 0x45dcdc, 0xff8fcb,
    ];
    team.map_or(FAINT, |team| Color::from_hex(TEAMS[team.index()]))
}

pub fn mix(from: Color, to: Color, share: f32) -> Color {
    Color::from_vec(from.to_vec().lerp(to.to_vec(), share))
}

/// A rectangle of the window.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub corner: Vec2,
    pub size: Vec2,
}

impl Area {
    pub fn new(corner: Vec2, size: Vec2) -> Self {
        Self { corner, size }
    }

    /// From any two opposite corners.
    pub fn between(one: Vec2, other: Vec2) -> Self {
        Self::new(one.min(other), (one - other).abs())
    }

    pub fn around(centre: Vec2, size: Vec2) -> Self {
        Self::new(centre - size / 2.0, size)
    }

    pub fn end(self) -> Vec2 {
        self.corner + self.size
    }

    pub fn centre(self) -> Vec2 {
        self.corner + self.size / 2.0
    }

    pub fn contains(self, point: Vec2) -> bool {
        point.clamp(self.corner, self.end()) == point
    }

    pub fn fill(self, colour: Color) {
        shapes::draw_rectangle(
            self.corner.x,
            self.corner.y,
            self.size.x,
            self.size.y,
            colour,
        );
    }

    pub fn outline(self, colour: Color) {
        let Self { corner, size } = self;
        shapes::draw_rectangle_lines(corner.x, corner.y, size.x, size.y, 2.0, colour);
    }

    /// Fills it from the left, up to `share` of its width.
    pub fn gauge(self, share: f32, colour: Color) {
        self.fill(BACKDROP.with_alpha(0.8));
        let width = self.size.x * share.clamp(0.0, 1.0);
        Self::new(self.corner, Vec2::new(width, self.size.y)).fill(colour);
    }
}

pub fn line(from: Vec2, to: Vec2, width: f32, colour: Color) {
    shapes::draw_line(from.x, from.y, to.x, to.y, width, colour);
}

pub fn triangle(corners: [Vec2; 3], colour: Color) {
    let [a, b, c] = corners.map(|corner| corner.to_array().into());
    shapes::draw_triangle(a, b, c, colour);
}

/// A regular polygon with a corner at `angle` radians.
pub fn polygon(centre: Vec2, sides: u8, radius: f32, angle: f32, colour: Color) {
    shapes::draw_poly(
        centre.x,
        centre.y,
        sides,
        radius,
        angle.to_degrees(),
        colour,
    );
}

pub fn disc(centre: Vec2, radius: f32, colour: Color) {
    polygon(centre, sides_for(radius), radius, 0.0, colour);
}

pub fn ring(centre: Vec2, radius: f32, width: f32, colour: Color) {
    arc(centre, radius, width, 1.0, colour);
}

/// `share` of a ring, clockwise from the top.
pub fn arc(centre: Vec2, radius: f32, width: f32, share: f32, colour: Color) {
    let (sides, sweep) = (sides_for(radius), share.clamp(0.0, 1.0) * TAU);
    let edge = |side: u8| {
        let angle = sweep * f32::from(side) / f32::from(sides);
        let outward = Vec2::new(angle.sin(), -angle.cos());
        [radius - width / 2.0, radius + width / 2.0].map(|reach| centre + outward * reach)
    };
    for side in 0..sides {
        let ([a, b], [c, d]) = (edge(side), edge(side + 1));
        triangle([a, b, c], colour);
        triangle([b, c, d], colour);
    }
}

fn sides_for(radius: f32) -> u8 {
    (radius.sqrt() * 5.0).clamp(8.0, 64.0) as u8
}

/// Writes one line from its top left corner, and returns where the next word would go.
pub fn write(words: &str, corner: Vec2, colour: Color) -> Vec2 {
    write_scaled(words, corner, 1.0, colour);
    corner + Vec2::X * width_of(words)
}

/// Writes one line up to its top right corner.
pub fn write_before(words: &str, corner: Vec2, colour: Color) {
    write(words, corner - Vec2::X * width_of(words), colour);
}

pub fn write_centred(words: &str, centre: Vec2, scale: f32, colour: Color) {
    let size = Vec2::new(width_of(words), CELL.y) * scale;
    write_scaled(words, centre - size / 2.0, scale, colour);
}

pub fn width_of(words: &str) -> f32 {
    words.chars().count() as f32 * CELL.x
}

pub fn write_scaled(words: &str, corner: Vec2, scale: f32, colour: Color) {
    let baseline = (corner + Vec2::Y * 12.0 * scale).round();
    let shown: String = words.chars().map(glyph_for).collect();
    text::draw_text(shown, baseline.x, baseline.y, FONT_SIZE * scale, colour);
}

/// The font has Latin-1 alone. This also keeps other players from growing the glyph cache.
fn glyph_for(character: char) -> char {
    match character {
        ' '..='~' | '¡'..='ÿ' => character,
        '–' | '—' => '-',
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '…' => '~',
        _ => '?',
    }
}
