//! The interface between generated code and the runtime.
//!
//! It lists every name that the generator may emit, beside the public `primitives`, `reflect` and
//! `prelude`. The two crates are always of one version, so nothing here is promised to anyone else.

pub use crate::macros::{assert_enum, assert_layout, assert_pod_field, debug_flags, field};
pub use crate::primitives::one_of::{assert_data_enum, read_field, write_field};
pub use crate::{
    __data_enum as data_enum, __pod_struct as pod_struct, __schema as schema,
    __value_enum as value_enum, __value_flags as value_flags, __value_struct as value_struct,
    __verified as verified,
};

// The traits that `verified!` implements, and what their items are made of.
pub use crate::access::{
    Despawns, Free, Mutates, Queries, Reads, Receives, Sees, Sends, Spawns, System, Tied, Writes,
};
pub use crate::declared::{
    AssetRecord, Component, Enableable, Message, Singleton, ToClients, ToServer, ToSystems,
};
pub use crate::driver::{CallEach, CallOnce, Staged};
pub use crate::query::rows::Query;

// The safe traits, and what their items are made of.
pub use crate::context::Context;
pub use crate::declared::{
    Archetype, Bundle, HasHistory, Input, ResourceOf, Sink, Supply, Watched,
};
pub use crate::driver::{Driver, Simulation};
pub use crate::index::kind::Index;
pub use crate::index::{Grid, Keys};
pub use crate::reflect::{
    ArchetypeId, AssetId, ComponentId, IndexId, MessageId, QueryId, ScheduleId, SchemaInfo,
    Storage, SystemId,
};
pub use crate::world::ScheduleName;
pub use mecs_model::resource::make as make_resource;

// The columns in the `Schema` struct, which debuggers read.
pub use crate::storage::{Column, DenseColumn, SparseColumn};

use crate::query::Fetch;
pub use std::sync::Once;

/// The checks that the macros add.
pub mod verify {
    pub use crate::verify::{impls, tables};
}

/// This crate, since `$crate` alone cannot be imported.
pub use crate as runtime;

/// Prints a struct with these fields, as `derive(Debug)` does.
pub fn debug_struct(
    f: &mut core::fmt::Formatter<'_>,
    name: &str,
    fields: &[(&str, &dyn core::fmt::Debug)],
) -> core::fmt::Result {
    let mut shown = f.debug_struct(name);
    for (name, value) in fields {
        shown.field(name, value);
    }
    shown.finish()
}

/// The references that a fetch yields for one row.
pub type Item<'a, F> = <F as Fetch>::Item<'a>;

/// Fails the build unless the generator is of this runtime's version.
pub const fn assert_version(generator: &str) {
    assert!(
        generator.eq_ignore_ascii_case(env!("CARGO_PKG_VERSION")),
        concat!(
            "mecs-build and mecs-runtime must be the same version; the runtime is ",
            env!("CARGO_PKG_VERSION")
        )
    );
}

#[cfg(feature = "_test-switches")]
pub use crate::run::Way;

/// A world's switches, which only MECS's own tests have.
#[cfg(feature = "_test-switches")]
pub fn switches<S>(world: &mut crate::world::World<S>) -> &mut crate::schedule::Switches {
    &mut world.raw.scheduler.switches
}
