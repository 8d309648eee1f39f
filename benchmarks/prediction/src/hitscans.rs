//! Hitscans at the drawn centre of a bot that dodges 20 m away, over a rough network.

use std::time::Duration;

use fastrand::Rng;

use crate::games::duel::{self, Buttons, Controls, Position, Rifle, Vec2};
use crate::session::{Session, rough};

/// A head's, in metres.
const RADIUS: f32 = 0.15;
const SHOTS_PER_RUN: u32 = 200;

/// Prints the percentage of shots that miss. One that the server never fires is a miss.
pub fn report_rates() {
    for (name, misses) in distances() {
        let count = misses.iter().filter(|&&miss| miss > RADIUS).count();
        println!("{name} {}", 100.0 * count as f64 / misses.len() as f64);
    }
}

/// Prints how many millimetres from the centre the shots pass.
pub fn report_distances() {
    for (name, mut misses) in distances() {
        misses.retain(|miss| miss.is_finite());
        misses.sort_by(f32::total_cmp);
        for (suffix, percent) in [("", 99), ("/median", 50), ("/worst", 100)] {
            let miss = misses[(misses.len() - 1) * percent / 100];
            println!("{name}{suffix} {}", miss * 1e3);
        }
    }
}

fn distances() -> [(&'static str, Vec<f32>); 2] {
    let runs = (1..=5).flat_map(|seed| [30, 60, 144].map(|rate| play(seed, rate)));
    let (rewound, present) = runs.flatten().unzip();
    [("mecs", rewound), ("not-rewound", present)]
}

/// Returns each shot's distances from the centre, with rewinding and without.
fn play(seed: u64, frame_rate: u32) -> Vec<(f32, f32)> {
    let mut session = Session::<duel::Schema>::new(rough(seed));
    let mut shooter = duel::hero(session.player(), Vec2::ZERO);
    let world = session.world();
    let bot = world.join();
    let target = world.spawn(duel::hero(bot, Vec2::new(0.0, 20.0)));
    shooter.rifle.target = target;
    let shooter = world.spawn(shooter);

    let mut random = Rng::with_seed(seed);
    let (mut shots, mut sides, mut ready_at) = (Vec::new(), [1.0; 2], Default::default());
    // Two seconds pass before the first shot and after the last, and half a second between two.
    let taps = (4..4 + SHOTS_PER_RUN).map(|tap| tap * frame_rate / 2);
    let mut taps = taps.peekable();
    for frame in 0..(SHOTS_PER_RUN / 2 + 4) * frame_rate {
        // Both turn about three times a second, and keep to a lane so that the bot runs across the shots.
        for (side, hero) in sides.iter_mut().zip([shooter, target]) {
            let x = session.world().get::<Position>(hero).unwrap().value.x;
            if x * *side > 5.0 || random.u32(..frame_rate) < 3 {
                *side = -*side;
            }
        }
        let mut dodge = Controls::new(Vec2::X * sides[1], Vec2::ZERO, Buttons::default());
        if random.u32(..2 * frame_rate) == 0 {
            dodge.buttons = Buttons::DASH;
        }
        session.world().set_input(bot, dodge);
        session.wait(Duration::from_secs(1) / frame_rate);

        let drawn = session.client.interpolate(target, |at: &Position| at.value);
        let tap = taps.next_if_eq(&frame).map(|_| Buttons::HITSCAN);
        let (aim, buttons) = (drawn.unwrap_or_default(), tap.unwrap_or_default());
        let controls = Controls::new(Vec2::X * sides[0], aim, buttons);
        session.client.set_input(controls).unwrap();
        session.client.update().unwrap();

        let rifle = *session.world().get::<Rifle>(shooter).unwrap();
        if std::mem::replace(&mut ready_at, rifle.ready_at) != rifle.ready_at {
            shots.push((rifle.rewound_miss, rifle.present_miss));
        }
    }
    assert!(shots.len() <= SHOTS_PER_RUN as usize, "a tap fired twice");
    shots.resize(SHOTS_PER_RUN as usize, (f32::INFINITY, f32::INFINITY));
    shots
}
