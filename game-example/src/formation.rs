//! Where the members of a group stand.

use crate::schema::*;

/// Offsets from a group's centre, nearest first. They lie like the seeds of a sunflower, so any
/// number of them makes an even disc, with a little more than a pace between neighbours.
pub(crate) fn offsets() -> impl Iterator<Item = Vec2> {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    const SPACING: f32 = 0.68;
    (0_u32..).map(|place| {
        let place = place as f32;
        Vec2::from_angle(place * GOLDEN_ANGLE) * (SPACING * place.sqrt())
    })
}
