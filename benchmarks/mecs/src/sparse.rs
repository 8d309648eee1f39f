//! A large component that few entities have.

use bench_workloads::motion;

use schema::*;

mod schema {
    mecs_runtime::include_schema!("sparse");
}

/// A world in which a few villagers keep a journal of 1 KiB.
pub struct Journals(World);

impl Journals {
    /// Spawns `villagers`, and gives `holders` of them, chosen at random, a journal.
    pub fn new(villagers: usize, holders: usize) -> Self {
        let mut world = World::new(1);
        let entities = (0..villagers)
            .map(|_| world.spawn(Villager::default()))
            .collect();
        for &entity in &motion::shuffled(entities)[..holders] {
            world.insert(entity, Journal::new([1; 1024]));
        }
        world.tick();
        Self(world)
    }

    /// How many journals the world holds intact.
    pub fn count(&self) -> usize {
        let journals = self.0.select::<(&Journal,)>();
        journals
            .filter(|(_, (journal,))| journal.bytes == [1; 1024])
            .count()
    }
}
