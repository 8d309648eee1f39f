//! The rollback in lightyear, over in-process channels with no encryption.

use std::time::Duration;

use bench_workloads::rollback::{self, SHOVE, SQUAD, Session, TICK, start};
use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::TimeUpdateStrategy;
use lightyear::crossbeam::CrossbeamIo;
use lightyear::prelude::client::input::InputSystems;
use lightyear::prelude::client::{ClientPlugins, RawClient};
use lightyear::prelude::input::native::{ActionState, InputMarker, InputPlugin};
use lightyear::prelude::server::{RawServer, ServerPlugins};
use lightyear::prelude::*;
use mock_instant::global::MockClock;
use serde::{Deserialize, Serialize};

/// How many entities the server spawns in a tick, which keeps its messages small.
const SPAWNS_PER_TICK: usize = 500;

fn main() -> Result<(), &'static str> {
    let count = std::env::args().nth(2).and_then(|it| it.parse().ok());
    rollback::report("lightyear", count.ok_or("no such measure")?, Apps::connect);
    Ok(())
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Position([f32; 2]);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Velocity([f32; 2]);

#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
struct Stick([f32; 2]);

impl MapEntities for Stick {
    fn map_entities<M: EntityMapper>(&mut self, _: &mut M) {}
}

#[derive(Resource, Default)]
struct Gamepad(Stick);

/// Only the squad's first member carries input, so the client sends and keeps one copy.
fn movement<Squad: Component>(
    stick: Single<&ActionState<Stick>>,
    mut squad: Query<(&mut Position, &mut Velocity), With<Squad>>,
) {
    for (mut position, mut velocity) in &mut squad {
        (position.0, velocity.0) = rollback::steer(position.0, velocity.0, stick.0.0);
    }
}

fn read_gamepad(gamepad: Res<Gamepad>, mut stick: Single<&mut ActionState<Stick>>) {
    stick.0 = gamepad.0;
}

fn take_control(added: On<Add, Controlled>, mut commands: Commands) {
    let marker = InputMarker::<Stick>::default();
    commands.entity(added.entity).insert(marker);
}

fn app(side: impl PluginGroup) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, side))
        .add_plugins(InputPlugin::<Stick>::default())
        .insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
    app.component::<Position>().replicate().predict();
    app.component::<Velocity>().replicate().predict();
    app.finish();
    app.cleanup();
    app
}

/// Marks the squad on the server.
#[derive(Component)]
struct Member;

struct Apps {
    server: App,
    client: App,
}

impl Apps {
    fn connect(count: usize, latency: Duration) -> Self {
        let link = || {
            let conditions = LinkConditionerConfig::default().with_incoming_latency(latency);
            Link::default().with_conditioner(RecvLinkConditioner::new(conditions))
        };
        let (near, far) = CrossbeamIo::new_pair();
        let tick_duration = TICK;

        let mut server = app(ServerPlugins { tick_duration });
        server.add_systems(FixedUpdate, movement::<Member>);
        let world = server.world_mut();
        let entity = world.spawn((RawServer, Linked)).id();
        world.flush();
        let peer = (LinkOf { server: entity }, link(), far, Linked);
        let owner = world.spawn((peer, ReplicationSender)).id();

        let mut client = app(ClientPlugins { tick_duration });
        let read_gamepad = read_gamepad.in_set(InputSystems::WriteClientInputs);
        client
            .init_resource::<Gamepad>()
            .init_resource::<PredictionManager>()
            .add_systems(FixedPreUpdate, read_gamepad)
            .add_systems(FixedUpdate, movement::<Predicted>)
            .add_observer(take_control);
        let world = client.world_mut();
        let peer = (Client, RawClient, link(), near, ReplicationReceiver);
        let entity = world.spawn(peer).id();
        world.trigger(Connect { entity });

        let mut apps = Self { server, client };
        (0..120).for_each(|_| apps.idle());
        for index in 0..count {
            apps.spawn(index, owner);
            if (index + 1) % SPAWNS_PER_TICK == 0 {
                apps.idle();
            }
        }
        apps
    }

    fn spawn(&mut self, index: usize, owner: Entity) {
        let mut entity = self.server.world_mut().spawn((
            Position(start(index)),
            Velocity([0.0; 2]),
            Replicate::to_clients(NetworkTarget::All),
        ));
        if index < SQUAD {
            entity.insert((Member, PredictionTarget::to_clients(NetworkTarget::All)));
        }
        if index == 0 {
            let lifetime = default();
            entity.insert(ControlledBy { owner, lifetime });
        }
    }

    fn idle(&mut self) {
        self.serve();
        self.frame([0.0; 2]);
    }
}

fn positions<Squad: Component>(app: &mut App) -> Vec<[f32; 2]> {
    let mut squad = app.world_mut().query_filtered::<&Position, With<Squad>>();
    squad.iter(app.world()).map(|position| position.0).collect()
}

impl Session for Apps {
    fn shove(&mut self) {
        let world = self.server.world_mut();
        let mut squad = world.query_filtered::<&mut Position, With<Member>>();
        squad.iter_mut(world).for_each(|mut at| at.0[0] += SHOVE);
    }

    fn serve(&mut self) {
        MockClock::advance(TICK);
        self.server.update();
    }

    fn frame(&mut self, stick: [f32; 2]) {
        self.client.world_mut().resource_mut::<Gamepad>().0 = Stick(stick);
        self.client.update();
    }

    fn rollbacks(&self) -> (u64, u64) {
        let metrics = self.client.world().resource::<PredictionMetrics>();
        (metrics.rollbacks.into(), metrics.rollback_ticks.into())
    }

    fn arrived(&mut self) -> usize {
        let world = self.client.world_mut();
        world.query::<&Position>().iter(world).len()
    }

    fn squads(&mut self) -> [Vec<[f32; 2]>; 2] {
        [
            positions::<Member>(&mut self.server),
            positions::<Predicted>(&mut self.client),
        ]
    }
}
