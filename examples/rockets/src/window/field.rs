//! Draws the arena, the heroes and the rockets.

use macroquad::prelude::{self as mq, Color, WHITE};
use mecs_net::Client;
use rockets::schema::*;

use super::{bar, color_of, disc, line, own_hero, place, ring};

pub const BACKGROUND: Color = Color::from_hex(0x10141f);

pub fn draw(client: &Client<Schema>, shows_server: bool) {
    let scene = client.scene();
    draw_arena(scene.singleton::<Arena>());
    for rocket in scene.query::<Rockets>() {
        let Some(at) = place(client, rocket.entity) else {
            continue;
        };
        let color = color_of(scene, rocket.owner.player);
        for puff in 0..8 {
            let back = puff as f32 / 8.0;
            let center = at - rocket.heading.value * back * 1.3;
            disc(center, 0.22 - 0.14 * back, color.with_alpha(1.0 - back));
        }
        disc(at, 0.13, WHITE);
    }
    for (hero, (owner, health)) in scene.select::<(&Owner, &Health)>().without::<Dead>() {
        let heading = client.interpolate(hero, |heading: &Heading| heading.value);
        let Some((at, heading)) = place(client, hero).zip(heading) else {
            continue;
        };
        let color = color_of(scene, owner.player);
        disc(at, HERO_RADIUS * 1.5, color.with_alpha(0.12));
        line(at, at + heading.normalize_or_zero() * 0.85, 0.22, WHITE);
        disc(at, HERO_RADIUS, color);
        if Some(owner.player) == client.player() {
            ring(at, HERO_RADIUS, WHITE);
        }
        let share = f32::from(health.points) / f32::from(HEALTH_MAX);
        bar(
            at - Vec2::new(0.6, 0.95),
            Vec2::new(1.2, 0.12),
            share,
            color,
        );
    }
    // `world()` is the server's last word: the soonest that a client could show without predicting.
    let on_server = own_hero(client).and_then(|hero| client.server_entity(hero));
    if shows_server
        && let Some(position) = on_server.and_then(|it| client.world().get::<Position>(it))
    {
        ring(position.value, HERO_RADIUS, WHITE.with_alpha(0.5));
    }
}

fn draw_arena(arena: &Arena) {
    let (size, grid) = (arena.size, Color::from_hex(0x1b2233));
    mq::clear_background(BACKGROUND);
    for x in (0..size.x as u32).step_by(2) {
        mq::draw_rectangle(x as f32, 0.0, 0.05, size.y, grid);
    }
    for y in (1..size.y as u32).step_by(2) {
        mq::draw_rectangle(0.0, y as f32, size.x, 0.05, grid);
    }
    for (inset, color) in [(0.0, 0x56658c), (0.06, 0x2b3450)] {
        for wall in arena.walls.iter() {
            let (corner, size) = (
                wall.min + Vec2::splat(inset),
                wall.max - wall.min - Vec2::splat(2.0 * inset),
            );
            mq::draw_rectangle(corner.x, corner.y, size.x, size.y, Color::from_hex(color));
        }
    }
}
