//! A player's data: a value of one of the schema's archetypes.
//!
//! It is stored as a bundle with one prefab. So it has a save's type table, checksums and
//! migrations, but none of the singletons that a saved world would bring along.

use mecs_runtime::primitives::Prefab;
use mecs_runtime::save::LoadOptions;
use mecs_runtime::{Archetype, Content, Schema, World};

use super::PlayError;

const PREFAB: &str = "player";

/// Reads [a player's data](crate::protocol::PlayerData) as an archetype's components. A player who
/// has none gets the defaults, and data from an older schema migrates as a save does.
///
/// # Errors
/// If the bytes are damaged, or hold anything for which `A` has no place.
pub fn read_profile<A: Archetype + Default + Copy>(
    bytes: &[u8],
    options: &LoadOptions<A::Schema>,
) -> Result<A, PlayError> {
    let mut profile = A::default();
    if bytes.is_empty() {
        return Ok(profile);
    }
    let info = A::Schema::info();
    let archetype = &info[A::ID];
    let refuse = |cause| PlayError::Unreadable(format!("the player's data does not load: {cause}"));
    let content = Content::from_bundle_with(bytes, options);
    let mut world = World::new(0);
    world.set_content(content.map_err(|error| refuse(error.to_string()))?);
    let entity = world
        .spawn_prefab_with(Prefab::named(PREFAB), |stored: &mut A| profile = *stored)
        .and_then(|entity| world.inspect(entity))
        .ok_or_else(|| refuse(format!("it is not a `{}`", archetype.name)))?;
    let has_place = |name| archetype.components.iter().any(|&id| info[id].name == name);
    match entity.components().find(|part| !has_place(part.info.name)) {
        Some(part) => Err(refuse(format!(
            "it has `{}`, which `{}` lacks: put that back, or list it in the schema's `removed`",
            part.info.name, archetype.name
        ))),
        None => Ok(profile),
    }
}

/// The bytes that [`read_profile`] reads.
pub fn write_profile<A: Archetype>(profile: A) -> Vec<u8> {
    let mut content = Content::new();
    content
        .insert_prefab(PREFAB, profile)
        .expect("empty content has no name to collide with");
    content.to_bundle()
}
