//! Scores and the network's figures above the arena, and the hero's gauges below.

use macroquad::prelude::{GRAY, LIGHTGRAY, WHITE};
use mecs_net::Client;
use rockets::schema::*;

use super::{MARGIN, bar, color_of, own_hero, ring, team_color, text};

const KEYS: &str = "WASD walk, G server's view, Esc leave";

pub fn draw(client: &Client<Schema>, pointer: Vec2) {
    let (scene, figures) = (client.scene(), client.statistics());
    let size = scene.singleton::<Arena>().size;
    let (top, bottom) = (-MARGIN / 2.0, size.y + MARGIN / 2.0);

    let mut heroes = Vec::from_iter(scene.query::<Scorers>());
    heroes.sort_by_key(|hero| std::cmp::Reverse(hero.score.kills));
    for (rank, hero) in heroes.iter().take(6).enumerate() {
        let (player, kills) = (hero.owner.player, hero.score.kills);
        let score = match Some(player) == client.player() {
            true => format!("You {kills}"),
            false => format!("P{} {kills}", player.get()),
        };
        text(
            &score,
            Vec2::new(0.5 + 3.0 * rank as f32, top),
            0.8,
            0.0,
            color_of(scene, player),
        );
    }
    let round_trip = figures
        .connection
        .round_trip
        .unwrap_or_default()
        .as_millis();
    let network = format!(
        "round trip {round_trip} ms   corrections {}",
        figures.corrections
    );
    text(&network, Vec2::new(size.x - 0.5, top), 0.6, 1.0, LIGHTGRAY);
    text(KEYS, Vec2::new(size.x - 0.5, bottom), 0.55, 1.0, GRAY);
    ring(pointer, 0.25, WHITE);

    // Only its owner gets a hero's launcher, rail and dash, so one hero has all of these.
    let now = client.predicted_tick().unwrap_or_default();
    let charge =
        |ready_at: Tick, ticks: u64| 1.0 - (ready_at.get() as f64 - now) as f32 / ticks as f32;
    for (_, (owner, health, launcher, rail, dash)) in
        scene.select::<(&Owner, &Health, &Launcher, &Rail, &Dash)>()
    {
        let gauges = [
            (
                format!("Health {}", health.points),
                f32::from(health.points) / f32::from(HEALTH_MAX),
            ),
            (
                format!("Rockets {} (click)", launcher.rockets),
                f32::from(launcher.rockets) / f32::from(ROCKETS_MAX),
            ),
            (
                "Rail (right click)".into(),
                charge(rail.ready_at, RAIL_TICKS),
            ),
            ("Dash (space)".into(), charge(dash.ready_at, DASH_TICKS)),
        ];
        for (index, (label, share)) in gauges.into_iter().enumerate() {
            let left = Vec2::new(0.5 + 5.5 * index as f32, bottom);
            text(&label, left - Vec2::Y * 0.2, 0.55, 0.0, WHITE);
            bar(
                left + Vec2::Y * 0.25,
                Vec2::new(5.0, 0.25),
                share,
                color_of(scene, owner.player),
            );
        }
    }
    let contest = scene.singleton::<Contest>();
    if contest.has_teams() {
        draw_contest(contest, now, Vec2::new(size.x / 2.0, top));
    }
    if own_hero(client).is_some_and(|hero| scene.has::<Dead>(hero)) {
        text(
            "Respawning",
            Vec2::new(size.x / 2.0, size.y / 3.0),
            1.6,
            0.5,
            WHITE,
        );
    }
}

/// Each team's kills, on either side of the time that is left.
fn draw_contest(contest: &Contest, now: f64, at: Vec2) {
    let seconds = (contest.ends_at.get() as f64 - now) as u32 / TICK_RATE;
    let clock = format!("{}:{:02}", seconds / 60, seconds % 60);
    text(&clock, at, 0.8, 0.5, WHITE);
    for (team, side) in [(Team::Red, -1.0), (Team::Blue, 1.0)] {
        let kills = format!("{}/{}", contest.kills[team as usize], contest.goal);
        text(
            &kills,
            at + Vec2::X * side * 2.4,
            1.1,
            0.5,
            team_color(team),
        );
    }
}
