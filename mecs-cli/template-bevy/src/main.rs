//! A window with a square for each player. W, A, S and D move yours.

use std::error::Error;

use bevy::prelude::*;
use mecs_bevy::{Blended, Connection, Ended, MecsPlugin, Replicated, SendInput};
use mecs_net::{Admission, Client, Host, Join};

// By name, since Bevy has a `World`, an `Entity` and a `Vec2` too.
use my_game::schema::{self, Content, Controls, Owner, Position, Schema};

const PIXELS_PER_METRE: f32 = 40.0;

fn main() -> Result<AppExit, Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    // The server runs until `host` is dropped.
    let (host, _game) = match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [] => Host::local(new_world()?)?,
        ["host", address] => Host::listen(address, Admission::Open, new_world()?)?,
        ["join", address] => return Ok(play(Client::connect(address, Join::default())?)),
        _ => return Err("give no arguments, `host ADDRESS` or `join ADDRESS`".into()),
    };
    Ok(play(host.connect(Join::default())?))
}

fn new_world() -> Result<schema::World, Box<dyn Error>> {
    // Whoever knows the seed can work out every random number, so players must not be able to guess it.
    let mut world = schema::World::new(getrandom::u64()?);
    let content = concat!(env!("CARGO_MANIFEST_DIR"), "/content");
    world.set_content(Content::from_folder(content)?);
    Ok(world)
}

fn play(client: Client<Schema>) -> AppExit {
    let mirror = MecsPlugin::new().component::<Owner>().blended::<Position>();
    App::new()
        .add_plugins((DefaultPlugins, mirror))
        .insert_resource(Connection::new(client))
        .add_systems(Startup, |mut commands: Commands| {
            commands.spawn(Camera2d);
        })
        .add_systems(SendInput, steer)
        .add_systems(Update, ((add_sprites, move_sprites).chain(), quit))
        .run()
}

fn steer(keys: Res<ButtonInput<KeyCode>>, mut connection: ResMut<Connection<Schema>>) -> Result {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let x = axis(KeyCode::KeyA, KeyCode::KeyD);
    let y = axis(KeyCode::KeyS, KeyCode::KeyW);
    Ok(connection.set_input(Controls::new(schema::Vec2::new(x, y)))?)
}

fn add_sprites(
    new: Query<(Entity, &Replicated<Owner>), Added<Replicated<Owner>>>,
    mut commands: Commands,
) {
    for (entity, owner) in &new {
        let color = Color::hsl(owner.player.get() as f32 * 137.5 % 360.0, 0.8, 0.6);
        let sprite = Sprite::from_color(color, Vec2::splat(PIXELS_PER_METRE));
        commands.entity(entity).insert(sprite);
    }
}

fn move_sprites(mut sprites: Query<(&Blended<Position>, &mut Transform)>) {
    for (position, mut transform) in &mut sprites {
        let [x, y] = (position.value * PIXELS_PER_METRE).to_array();
        transform.translation = Vec3::new(x, y, 0.0);
    }
}

fn quit(mut ended: MessageReader<Ended>, mut exit: MessageWriter<AppExit>) {
    for Ended { reason } in ended.read() {
        eprintln!("{reason}");
        exit.write(AppExit::error());
    }
}
