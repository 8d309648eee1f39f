//! What the scene's messages look like. Each arrives once, however often its tick is run again.

use macroquad::prelude::{Color, ORANGE, WHITE};
use mecs_net::Client;
use rockets::schema::*;

use super::{color_of, disc, line, place, ring, text};

const SECONDS: f32 = 0.5;

#[derive(Default)]
pub struct Effects(Vec<Effect>);

struct Effect {
    shape: Shape,
    at: Vec2,
    color: Color,
    /// From 0 to 1.
    age: f32,
}

enum Shape {
    Beam { to: Vec2 },
    Burst { radius: f32 },
    Label(String),
}

impl Effects {
    pub fn update(&mut self, client: &Client<Schema>, seconds: f32) {
        self.0.retain_mut(|effect| {
            effect.age += seconds / SECONDS;
            effect.age < 1.0
        });
        let mut add = |shape, at: Option<Vec2>, color| {
            self.0.extend(at.map(|at| Effect {
                shape,
                at,
                color,
                age: 0.0,
            }));
        };
        let (scene, view) = (client.scene(), client.scene().view());
        for beam in view.messages::<Beam>() {
            add(
                Shape::Beam { to: beam.to },
                Some(beam.from),
                color_of(scene, beam.by),
            );
        }
        for blast in view.messages::<Blast>() {
            add(
                Shape::Burst {
                    radius: BLAST_RADIUS,
                },
                Some(blast.at),
                ORANGE,
            );
        }
        for hit in view.messages::<Hit>() {
            add(
                Shape::Label(hit.damage.to_string()),
                place(client, hit.victim),
                color_of(scene, hit.by),
            );
        }
        for killed in view.messages::<Killed>() {
            add(
                Shape::Burst { radius: 4.0 },
                place(client, killed.victim),
                WHITE,
            );
        }
    }

    pub fn draw(&self) {
        for &Effect {
            ref shape,
            at,
            color,
            age,
        } in &self.0
        {
            let left = 1.0 - age;
            match *shape {
                Shape::Beam { to } => {
                    line(at, to, 0.3 * left, color.with_alpha(0.6 * left));
                    line(at, to, 0.08 * left, WHITE.with_alpha(left));
                    disc(to, 0.3 * left, WHITE.with_alpha(left));
                }
                Shape::Burst { radius } => {
                    let radius = radius * (1.0 - left.powi(4));
                    disc(at, radius, color.with_alpha(0.4 * left * left));
                    ring(at, radius, color.with_alpha(left));
                    for spark in 0..12 {
                        let way = Vec2::from_angle(at.x + spark as f32 * 2.4) * radius;
                        line(
                            at + way * (0.5 + age / 2.0),
                            at + way,
                            0.07,
                            WHITE.with_alpha(left),
                        );
                    }
                }
                Shape::Label(ref words) => text(words, at - Vec2::Y * (1.4 + age), 0.8, 0.5, color),
            }
        }
    }
}
