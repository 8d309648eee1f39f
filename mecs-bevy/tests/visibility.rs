//! Sight, components that come and go, and messages to the server.

mod rig;

use bevy_ecs::prelude::*;
use cards::schema::{Gold, Hand, IVec2, Position, Schema, Walk, Walked};
use mecs_bevy::*;
use rig::Rig;

/// For each despawn, whether it only left sight.
#[derive(Resource, Default)]
struct Gone(Vec<bool>);

/// The app's player, who sees the chest, and then another.
fn two_players() -> Rig<Schema> {
    let plugin = MecsPlugin::new().component::<Position>().blended::<Gold>();
    let mut rig = Rig::new(
        cards::world(1),
        plugin.component::<Hand>().message::<Walked>(),
    );
    rig.connect();
    rig.run(200);
    let other = rig.client();
    rig.others.push(other);
    rig.run(200);
    rig
}

fn other_walks(rig: &mut Rig<Schema>, x: i32) {
    rig.others[0].send(Walk::new(IVec2::new(x, 0))).unwrap();
    rig.run(100);
}

#[test]
fn a_hero_leaves_sight_returns_and_dies_and_its_hand_is_never_shown() {
    let mut rig = two_players();
    let note =
        |despawn: On<Despawn, SceneEntity>, left: Query<&LeftSight>, mut gone: ResMut<Gone>| {
            gone.0.push(left.contains(despawn.entity));
        };
    rig.app.init_resource::<Gone>().add_observer(note);
    let (own, _) = rig.only::<Replicated<Hand>>();
    assert_eq!(rig.all::<Replicated<Position>>().len(), 2);
    other_walks(&mut rig, 50);
    assert_eq!(rig.only::<Replicated<Position>>().0, own);

    other_walks(&mut rig, 5);
    let places = rig.all::<Replicated<Position>>();
    let (back, position) = places.into_iter().find(|it| it.0 != own).unwrap();
    assert_eq!((position.tile.x, position.is_enabled()), (5, true));
    assert_eq!(rig.only::<Replicated<Hand>>().0, own);
    let handle = rig.app.world().get::<SceneEntity>(back).unwrap().0;
    rig.server.game_mut().world_mut().despawn(handle);
    rig.run(100);
    assert_eq!(rig.app.world().resource::<Gone>().0, [true, false]);
}

#[test]
fn a_message_goes_to_the_server_and_its_answer_names_the_hero() {
    let mut rig = two_players();
    rig.listen::<Received<Walked>>();
    rig.connection().send(Walk::new(IVec2::new(3, 4))).unwrap();
    rig.run(100);
    let (own, _) = rig.only::<Replicated<Hand>>();
    let (world, heard) = (rig.app.world(), rig.heard::<Received<Walked>>());
    let entities = world.resource::<SceneEntities<Schema>>();
    assert_eq!(
        Vec::from_iter(heard.iter().map(|it| entities.get(it.hero))),
        [Some(own)]
    );
    assert_eq!(
        world.get::<Replicated<Position>>(own).unwrap().tile,
        IVec2::new(3, 4)
    );
}

#[test]
fn a_component_comes_and_goes_with_its_blend() {
    let mut rig = two_players();
    let (own, _) = rig.only::<Replicated<Hand>>();
    let handle = rig.app.world().get::<SceneEntity>(own).unwrap().0;
    let gold = |rig: &Rig<Schema>| {
        let own = rig.app.world().entity(own);
        let whole = own.get::<Replicated<Gold>>().map(|it| it.amount);
        (whole, own.get::<Blended<Gold>>().map(|it| it.amount))
    };
    (rig.server.game_mut().world_mut()).insert(handle, Gold::new(7));
    rig.run(100);
    assert_eq!(gold(&rig), (Some(7), Some(7)));
    rig.server.game_mut().world_mut().remove::<Gold>(handle);
    rig.run(100);
    assert_eq!(gold(&rig), (None, None));
}

#[test]
fn an_entity_that_the_game_has_despawned_stays_gone() {
    let mut rig = two_players();
    for (entity, _) in rig.all::<Replicated<Position>>() {
        rig.app.world_mut().despawn(entity);
    }
    for x in [5, 50] {
        rig.others[0].send(Walk::new(IVec2::new(x, 0))).unwrap();
        (0..100).for_each(|_| rig.step());
        assert!(rig.all::<Replicated<Position>>().is_empty());
    }
    // Until it comes into sight anew.
    rig.others[0].send(Walk::new(IVec2::X)).unwrap();
    (0..100).for_each(|_| rig.step());
    assert_eq!(rig.only::<Replicated<Position>>().1.tile, IVec2::X);
}
