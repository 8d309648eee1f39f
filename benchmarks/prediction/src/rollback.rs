//! The rollback in MECS, and what it would cost by cloning the world.

use std::hint::black_box;

use bench_workloads::crowd::milliseconds_of;
use bench_workloads::rollback::{self, DEPTH_TICKS, SHOVE, SQUAD, TICK};
use mecs_net::link::Conditions;

use crate::games::squad::{self, Controls, Entity, Owner, Position, Vec2, World};
use crate::session::Session;

pub fn report(count: usize) {
    rollback::report("mecs", count, |count, latency| {
        let mut session = Session::new(Conditions::default().latency(latency));
        let player = session.player();
        let members = squad::populate(session.world(), player, SQUAD, count);
        Squad { session, members }
    });
}

/// Prints the microseconds to clone a world into another, and run the ticks there.
pub fn report_clone(count: usize) {
    let (mut world, mut copy) = (World::new(1), World::new(1));
    let player = world.join();
    let members = squad::populate(&mut world, player, SQUAD, count);
    world.tick();
    for _ in 0..200 {
        let milliseconds = milliseconds_of(|| {
            copy.clone_from(black_box(&world));
            for _ in 0..DEPTH_TICKS {
                copy.set_input(player, Controls::new(Vec2::X));
                copy.tick();
            }
        });
        println!("clone-and-run {}", milliseconds * 1e3);
    }
    for member in members {
        assert_ne!(copy.get::<Position>(member), world.get::<Position>(member));
    }
}

struct Squad {
    session: Session<squad::Schema>,
    members: Vec<Entity>,
}

impl rollback::Session for Squad {
    fn shove(&mut self) {
        let world = self.session.world();
        for &member in &self.members {
            let place = world.get::<Position>(member).unwrap().value;
            world.insert(member, Position::new(place + Vec2::X * SHOVE));
        }
    }

    fn serve(&mut self) {
        self.session.wait(TICK);
    }

    fn frame(&mut self, stick: [f32; 2]) {
        let client = &mut self.session.client;
        client.set_input(Controls::new(stick.into())).unwrap();
        client.update().unwrap();
    }

    fn rollbacks(&self) -> (u64, u64) {
        let statistics = self.session.client.statistics();
        (statistics.rollbacks, statistics.rollback_ticks)
    }

    fn arrived(&mut self) -> usize {
        self.session.client.scene().entities().count()
    }

    fn squads(&mut self) -> [Vec<[f32; 2]>; 2] {
        let Session { server, client, .. } = &self.session;
        [server.game().world(), &**client.scene()].map(|world| {
            let members = world.select::<(&Owner, &Position)>();
            members.map(|(_, (_, at))| at.value.into()).collect()
        })
    }
}
