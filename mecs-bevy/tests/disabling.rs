//! A tag that can be disabled.

#[allow(dead_code, reason = "the other tests use the rest")]
mod rig;

use mecs_bevy::{MecsPlugin, Replicated, SceneEntity};
use rig::Rig;
use shapes::schema::Marked;

#[test]
fn a_disabled_component_stays_and_says_so() {
    let mut rig = Rig::new(shapes::world(), MecsPlugin::new().component::<Marked>());
    rig.connect();
    rig.run(200);
    let (entity, marked) = rig.only::<Replicated<Marked>>();
    assert!(!marked.is_enabled());
    let handle = rig.app.world().get::<SceneEntity>(entity).unwrap().0;
    rig.server.game_mut().world_mut().enable::<Marked>(handle);
    rig.run(100);
    assert!(rig.only::<Replicated<Marked>>().1.is_enabled());
}
