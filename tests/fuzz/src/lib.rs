//! The schemas that the targets read into, besides `field` of the network's tests.
//!
//! Samples of `ledger` and `realm` are among the seeds, and the `_next` schemas migrate them.

use mecs_runtime::save::LoadOptions;
use mecs_runtime::{Archetype, Content, Schema, World};

#[path = "../../world/tests/conformance/saves/frames.rs"]
pub mod frames;
#[allow(dead_code)]
#[path = "../../world/tests/conformance/ledger.rs"]
pub mod ledger;
#[allow(dead_code)]
#[path = "../../world/tests/conformance/ledger_next.rs"]
pub mod ledger_next;

pub mod content {
    mecs_runtime::include_schema!("content");
}

pub mod realm {
    pub use mecs_network_tests::Vault as Ledger;

    mecs_runtime::include_schema!("realm");
}

pub mod realm_next {
    mecs_runtime::include_schema!("realm_next");

    mod systems {
        use super::*;

        pub fn gather(cx: &mut GatherContext) {
            for removed in cx.received::<Removed<Aflame>>() {
                cx.singleton_mut::<Embers>().heat ^= removed.value.heat;
            }
        }
    }
}

/// Spawns each prefab of an archetype.
pub fn spawn_all<A: Archetype>(content: &Content<A::Schema>) {
    let mut world = World::new(0);
    world.set_content(content.clone());
    for (_, prefab) in content.prefabs::<A>() {
        world.spawn_prefab(prefab).unwrap();
    }
}

/// The datagrams or steps of an input. A mutation that adds a byte to one leaves the others whole.
pub fn split(mut rest: &[u8], separator: [u8; 2]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = rest.windows(2).position(|pair| pair == separator);
        let (piece, after) = rest.split_at(end.unwrap_or(rest.len()));
        let was_empty = std::mem::replace(&mut rest, after.get(2..).unwrap_or_default()).is_empty();
        (!was_empty).then_some(piece)
    })
}

/// The most memory that a file may ask for.
pub const MEMORY_BYTES_MAX: usize = 32 << 20;

pub fn options<S: Schema>() -> LoadOptions<S> {
    LoadOptions::new().memory_limit(MEMORY_BYTES_MAX)
}
