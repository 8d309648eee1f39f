//! The frame loop: it sets the input, updates the client and draws the scene.

mod effects;
mod field;
mod hud;
#[cfg(feature = "platform")]
pub mod queue;

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

use macroquad::prelude::{self as mq, Camera2D, Color, KeyCode, MouseButton};
use mecs_net::Client;
use rockets::schema::*;

use effects::Effects;

/// Metres above and below the arena, for the HUD.
const MARGIN: f32 = 1.2;

/// Keeps a window open until `screens` is done.
pub fn open(screens: impl Future<Output = crate::Result> + 'static) -> crate::Result {
    // Without a display, macroquad panics before the first frame. Say that in plain words instead.
    static HAS_OPENED: AtomicBool = AtomicBool::new(false);
    let (report, main) = (panic::take_hook(), std::thread::current().id());
    panic::set_hook(Box::new(move |panic| {
        if HAS_OPENED.load(Ordering::Relaxed) || std::thread::current().id() != main {
            report(panic);
        }
    }));
    let (finish, outcome) = mpsc::channel();
    let game = async move {
        HAS_OPENED.store(true, Ordering::Relaxed);
        // Closing the window must let `screens` end, so that the client leaves its match.
        mq::prevent_quit();
        mq::get_default_font().set_filter(mq::FilterMode::Linear);
        _ = finish.send(screens.await);
    };
    let settings = mq::Conf {
        window_title: "Rockets".into(),
        window_width: 1280,
        window_height: 816,
        ..Default::default()
    };
    match panic::catch_unwind(AssertUnwindSafe(|| {
        macroquad::Window::from_config(settings, game)
    })) {
        Ok(()) => outcome.try_recv().unwrap_or(Ok(())),
        Err(panic) if HAS_OPENED.load(Ordering::Relaxed) => panic::resume_unwind(panic),
        Err(_) => {
            Err("cannot open a window: it needs a display with OpenGL. Try --headless".into())
        }
    }
}

/// Plays until the player leaves or `update` fails.
pub async fn frames(
    client: &mut Client<Schema>,
    mut update: impl FnMut(&mut Client<Schema>) -> crate::Result,
) -> crate::Result {
    let (mut effects, mut shows_server) = (Effects::default(), false);
    while !mq::is_quit_requested() && !mq::is_key_pressed(KeyCode::Escape) {
        let camera = camera(client.scene().singleton::<Arena>().size);
        let pointer = Vec2::from_array(
            camera
                .screen_to_world(mq::mouse_position().into())
                .to_array(),
        );
        let here = own_hero(client).and_then(|hero| place(client, hero));
        client.set_input(controls(here.map_or(Vec2::ZERO, |here| pointer - here)))?;
        update(client)?;

        shows_server ^= mq::is_key_pressed(KeyCode::G);
        effects.update(client, mq::get_frame_time());
        mq::set_camera(&camera);
        field::draw(client, shows_server);
        effects.draw();
        hud::draw(client, pointer);
        mq::next_frame().await;
    }
    Ok(())
}

fn controls(aim: Vec2) -> Controls {
    // A press counts even if its release came in the same frame.
    let key = |key| mq::is_key_down(key) || mq::is_key_pressed(key);
    let mouse = |button| mq::is_mouse_button_down(button) || mq::is_mouse_button_pressed(button);
    let axis = |less, more| f32::from(key(more)) - f32::from(key(less));
    let mut buttons = Buttons::default();
    buttons.set(Buttons::ROCKET, mouse(MouseButton::Left));
    buttons.set(Buttons::RAIL, mouse(MouseButton::Right));
    buttons.set(Buttons::DASH, key(KeyCode::Space));
    let walk = Vec2::new(axis(KeyCode::A, KeyCode::D), axis(KeyCode::W, KeyCode::S));
    Controls::new(walk, aim, buttons)
}

/// Fits the arena and its margins into the window, so that everything is drawn in metres.
fn camera(arena: Vec2) -> Camera2D {
    let window = mq::vec2(mq::screen_width(), mq::screen_height()).max(mq::Vec2::ONE);
    let scale = (window / mq::vec2(arena.x, arena.y + 2.0 * MARGIN)).min_element();
    Camera2D {
        target: mq::vec2(arena.x, arena.y) / 2.0,
        zoom: 2.0 * scale / window,
        ..Default::default()
    }
}

fn own_hero(client: &Client<Schema>) -> Option<Entity> {
    let mut heroes = client.scene().query::<Scorers>();
    Some(
        heroes
            .find(|hero| Some(hero.owner.player) == client.player())?
            .entity,
    )
}

/// Where to draw an entity, whether it is predicted or not.
fn place(client: &Client<Schema>, entity: Entity) -> Option<Vec2> {
    client.interpolate(entity, |position: &Position| position.value)
}

fn color_of(scene: &World, player: PlayerId) -> Color {
    const COLORS: [u32; 6] = [0xb48cff, 0xff6b6b, 0xffc857, 0x7be08a, 0x4cc9f0, 0xff8fd0];
    let own = Color::from_hex(COLORS[player.get() as usize % COLORS.len()]);
    scene
        .singleton::<Teams>()
        .of(player)
        .map_or(own, team_color)
}

fn team_color(team: Team) -> Color {
    Color::from_hex([0xff6b6b, 0x4cc9f0][team as usize])
}

fn disc(center: Vec2, radius: f32, color: Color) {
    mq::draw_poly(center.x, center.y, 32, radius, 0.0, color);
}

fn ring(center: Vec2, radius: f32, color: Color) {
    mq::draw_poly_lines(center.x, center.y, 40, radius, 0.0, 0.06, color);
}

fn line(from: Vec2, to: Vec2, width: f32, color: Color) {
    mq::draw_line(from.x, from.y, to.x, to.y, width, color);
}

/// A gauge that is `share` full, from its left end.
fn bar(left: Vec2, size: Vec2, share: f32, color: Color) {
    line(
        left,
        left + Vec2::X * size.x,
        size.y,
        mq::WHITE.with_alpha(0.15),
    );
    line(
        left,
        left + Vec2::X * size.x * share.clamp(0.0, 1.0),
        size.y,
        color,
    );
}

/// `align` is 0 to start at `at`, 0.5 to centre on it, and 1 to end there.
fn text(words: &str, at: Vec2, height: f32, align: f32, color: Color) {
    let (font_size, font_scale) = (32, height / 32.0);
    let left = at.x - mq::measure_text(words, None, font_size, font_scale).width * align;
    let style = mq::TextParams {
        font_size,
        font_scale,
        color,
        ..Default::default()
    };
    mq::draw_text_ex(words, left, at.y + height / 4.0, style);
}
