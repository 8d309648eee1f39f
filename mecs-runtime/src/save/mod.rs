//! Saves and content bundles: files that outlive the schema that wrote them.
//!
//! [`World::save`] and [`World::load`] are all that most hosts need. [`LoadOptions`] adds
//! migrations, and [`Snapshot`] opens a file without its game. `docs/saves.md` has the guide and
//! the format.
//!
//! ```
//! # use arena::schema::*;
//! let mut world = World::new(42);
//! world.spawn(Unit::default());
//! let loaded = World::load(&world.save())?;
//! assert_eq!(loaded.hash(), world.hash());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod budget;
pub(crate) mod bundle;
pub(crate) mod compare;
pub(crate) mod cursor;
mod error;
pub(crate) mod file;
pub(crate) mod frames;
pub(crate) mod messages;
pub(crate) mod migrate;
pub(crate) mod options;
pub(crate) mod read;
mod references;
mod snapshot;
pub(crate) mod tables;
mod thin;
pub(crate) mod write;

pub use compare::StateDifference;
pub use error::{LoadError, Loss};
pub use file::write_file;
pub use frames::FileKind;
pub use options::{LoadOptions, MEMORY_LIMIT_DEFAULT};
pub use snapshot::Snapshot;

use crate::content::Content;
use crate::declared::Schema;
use crate::world::World;
use std::path::Path;
use std::sync::Arc;

/// The frames of a save, in their order. Content comes between `WORLD` and `SLOTS`.
mod tag {
    pub(super) const WORLD: u8 = b'W';
    pub(super) const SLOTS: u8 = b'S';
    pub(super) const COMPONENT: u8 = b'C';
    pub(super) const THIN_SLOTS: u8 = b's';
    pub(super) const THIN_COMPONENT: u8 = b'c';
    pub(super) const SINGLETON: u8 = b'G';
    pub(super) const RESOURCE: u8 = b'R';
    pub(super) const MESSAGES: u8 = b'M';
    pub(super) const IN_RANGE: u8 = b'I';
    pub(super) const NAME: u8 = b'N';
}

/// How many bytes at the start of a save's frame say what it is about.
pub(crate) fn key_bytes(tag: u8) -> usize {
    match tag {
        tag::COMPONENT
        | tag::THIN_COMPONENT
        | tag::MESSAGES
        | tag::IN_RANGE
        | bundle::RECORD
        | bundle::PREFAB
        | bundle::FORMER_NAME => 8,
        tag::SLOTS
        | tag::THIN_SLOTS
        | tag::SINGLETON
        | tag::RESOURCE
        | tag::NAME
        | bundle::SINGLETON_VALUES => 4,
        _ => 0,
    }
}

/// Saving and loading.
impl<S: Schema> World<S> {
    /// All of the world's state, with its content and debug names. Equal states with equal names
    /// give equal bytes. It costs little more than copying the components.
    ///
    /// # Panics
    /// If a system has panicked, which leaves the world in the middle of a tick.
    pub fn save(&self) -> Vec<u8> {
        self.raw.save(Vec::new())
    }

    /// Saves to a file, as [`write_file`] writes one: a crash leaves the old save or the new one.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save_file(&self, path: impl AsRef<Path>) -> std::io::Result<()> {
        write_file(path, &self.save())
    }

    /// A world that continues exactly as the saved one. A save from an older schema is migrated.
    ///
    /// Threads and skipping are as in a new world, and no message counts as [`sent`](Self::sent).
    ///
    /// # Errors
    /// If the bytes are not a whole, sound save, if the world would take more than
    /// [`MEMORY_LIMIT_DEFAULT`], or if migrating would lose data.
    pub fn load(bytes: &[u8]) -> Result<Self, LoadError> {
        Self::load_with(bytes, &LoadOptions::new())
    }

    /// Like [`load`](Self::load), with the caller's limit and migrations.
    ///
    /// # Errors
    /// As for `load`.
    pub fn load_with(bytes: &[u8], options: &LoadOptions<S>) -> Result<Self, LoadError> {
        let mut world = read::load(bytes, S::info(), &options.raw)?;
        if let Some(today) = &options.content {
            references::check_world(&mut world, &today.records, &options.raw)?;
        }
        Ok(Self::from_raw(world))
    }

    /// Loads a file, which is itself no larger than the memory limit.
    ///
    /// # Errors
    /// If the file cannot be read, and as for [`load`](Self::load).
    pub fn load_file(path: impl AsRef<Path>, options: &LoadOptions<S>) -> Result<Self, LoadError> {
        let bytes = file::read_file(path.as_ref(), options.raw.memory_limit_bytes)?;
        Self::load_with(&bytes, options)
    }

    /// Up to `count_max` differences between this world's state, on the left, and another's. The
    /// list is empty if there are none. Values come in the order that their writers run in.
    pub fn differences(&self, other: &Self, count_max: usize) -> Vec<StateDifference> {
        compare::differences(&self.raw, &other.raw, count_max)
    }
}

/// Packing.
impl<S: Schema> Content<S> {
    /// The content as one file, with checksums and its own type table. Equal content gives equal
    /// bytes.
    pub fn to_bundle(&self) -> Vec<u8> {
        bundle::pack(S::info(), &self.records)
    }

    /// Unpacks a bundle. One from an older schema is migrated as a save is.
    ///
    /// # Errors
    /// As for [`World::load`].
    pub fn from_bundle(bytes: &[u8]) -> Result<Self, LoadError> {
        Self::from_bundle_with(bytes, &LoadOptions::new())
    }

    /// Like [`from_bundle`](Self::from_bundle), with the caller's limit and migrations.
    ///
    /// # Errors
    /// As for [`World::load`].
    pub fn from_bundle_with(bytes: &[u8], options: &LoadOptions<S>) -> Result<Self, LoadError> {
        let mut budget = budget::Budget::new(options.raw.memory_limit_bytes);
        let mut records = bundle::unpack(bytes, S::info(), &options.raw, &mut budget)?;
        if let Some(today) = &options.content {
            records = references::check_bundle(S::info(), &records, &today.records, &options.raw)?;
        }
        Ok(Self::from_records(Arc::new(records)))
    }
}
