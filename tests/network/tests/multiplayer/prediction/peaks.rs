//! Memory after a match has had far more entities.

use super::*;
use crate::memory;

const CROWD: usize = 30_000;

fn bytes_of<T>(value: T) -> usize {
    let before = memory::held();
    drop(value);
    (before - memory::held()) as usize
}

/// The memory of the server and of its client, once a crowd has come and gone.
fn memory_after(crowd: usize) -> [usize; 2] {
    let mut duel = Duel::at(0);
    let crowd = duel.world().spawn_batch(vec![Dummy::default(); crowd]);
    let last = *crowd.last().unwrap();
    duel.run_until(|duel| duel.me().client.scene().is_alive(last));
    duel.run_for(1000);
    for entity in crowd {
        duel.world().despawn(entity);
    }
    duel.me().controls = walking(Vec2::X);
    duel.run_for(15_000);
    duel.me().assert_exact();
    let client = duel.players.remove(0).client;
    [bytes_of(duel.server), bytes_of(client)]
}

#[test]
fn both_ends_keep_only_a_few_bytes_for_each_slot_of_a_crowd_that_has_gone() {
    let (fresh, after) = (memory_after(1), memory_after(CROWD));
    let [server, client] = [0, 1].map(|end| (after[end] - fresh[end]) / CROWD);
    assert!(server < 32 && client < 48, "{server} and {client} bytes");
}
