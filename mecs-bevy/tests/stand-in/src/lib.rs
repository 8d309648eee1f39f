//! Bevy's real app and ECS, with look-alikes of the little else that the template uses. It draws
//! nothing, holds D down, and exits once a sprite has gone east. `.ci/bevy real` checks against Bevy itself.

pub mod prelude {
    pub use bevy_app::prelude::*;
    pub use bevy_ecs::prelude::*;
    use std::time::Duration;

    #[derive(Default)]
    pub struct Vec3(f32, f32);
    pub struct Vec2;
    pub struct Color;

    #[derive(Component)]
    pub struct Camera2d;

    #[derive(Component, Default)]
    pub struct Transform {
        pub translation: Vec3,
    }

    #[derive(Component)]
    #[require(Transform)]
    pub struct Sprite;

    #[derive(PartialEq)]
    pub enum KeyCode {
        KeyA,
        KeyD,
        KeyS,
        KeyW,
    }

    #[derive(Resource)]
    pub struct ButtonInput<T: Send + Sync + 'static>(T);

    impl Vec3 {
        pub fn new(x: f32, y: f32, _: f32) -> Self {
            Self(x, y)
        }
    }

    impl Vec2 {
        pub fn splat(_: f32) -> Self {
            Self
        }
    }

    impl Color {
        pub fn hsl(_: f32, _: f32, _: f32) -> Self {
            Self
        }
    }

    impl Sprite {
        pub fn from_color(_: Color, _: Vec2) -> Self {
            Self
        }
    }

    impl ButtonInput<KeyCode> {
        pub fn pressed(&self, key: KeyCode) -> bool {
            self.0 == key
        }
    }

    pub struct DefaultPlugins;

    impl Plugin for DefaultPlugins {
        fn build(&self, app: &mut App) {
            let frame = Duration::from_millis(5);
            app.add_plugins(bevy_app::ScheduleRunnerPlugin::run_loop(frame))
                .insert_resource(ButtonInput(KeyCode::KeyD))
                .add_systems(Last, watch);
        }
    }

    fn watch(sprites: Query<&Transform, With<Sprite>>, mut exit: MessageWriter<AppExit>) {
        if (sprites.iter()).any(|it| it.translation.0 > 40.0 && it.translation.1 == 0.0) {
            println!("template: a key moved the player's sprite (against a stand-in for Bevy)");
            exit.write(AppExit::Success);
        }
    }
}
