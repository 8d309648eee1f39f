//! Gives a running world new content.
#![allow(unsafe_code)]

use super::records::{Records, SingletonValues, fields_of, id_of};
use crate::reflect::{ComponentId, Kind, TypeId, Types};
use crate::world::RawWorld;
use std::sync::Arc;

impl RawWorld {
    /// Also writes singleton values. Restoring a world assigns `content` instead.
    pub(crate) fn set_content(&mut self, content: Arc<Records>) {
        if !Arc::ptr_eq(&content, &self.content) {
            self.record_content(&content, |world| world.replace_content(&content));
        }
    }

    fn replace_content(&mut self, content: &Arc<Records>) {
        self.begin_edit();
        let old = std::mem::replace(&mut self.content, content.clone());
        for (asset, _) in self.info.assets() {
            if content.differ_in(&old, asset) {
                self.scheduler.wake_readers(self.info, asset);
            }
        }
        // A call that finds its prefab spawns, so it is awake anyway. Only a miss can be asleep.
        for (name, prefab) in content.prefabs() {
            if old.prefab(prefab.archetype(), id_of(name)).is_none() {
                self.scheduler.wake_spawners(self.info, prefab.archetype());
            }
        }
        for (id, new) in content.singletons() {
            if old.singleton(id) != Some(new) {
                self.write_singleton(id, old.singleton(id), new);
            }
        }
    }

    fn write_singleton(
        &mut self,
        id: ComponentId,
        old: Option<&SingletonValues>,
        new: &SingletonValues,
    ) {
        let column = self.store.column(id);
        self.journal.record_word(id, column, 0, 1);
        // SAFETY: a singleton's slot 0 is present, and `&mut self` excludes every other reference.
        // Only whole fields of a valid value of the same type are copied in.
        let live = unsafe {
            std::slice::from_raw_parts_mut(column.value(column.shape, 0), column.shape.size)
        };
        for (position, field) in fields_of(self.info, id).iter().enumerate() {
            if new.given[position] {
                let old = old.filter(|old| old.given[position]);
                let change = Change {
                    types: self.info.types,
                    old: old.map(|old| old.value.bytes()),
                    new: new.value.bytes(),
                };
                change.write(field.type_id, field.offset, live);
            }
        }
    }
}

/// A singleton in the previous content and in the new one.
struct Change<'a> {
    types: Types<'a>,
    old: Option<&'a [u8]>,
    new: &'a [u8],
}

impl Change<'_> {
    /// Writes the field at `offset` where it differs, going into structs field by field.
    fn write(&self, ty: TypeId, offset: usize, live: &mut [u8]) {
        let info = self.types.get(ty);
        let range = offset..offset + info.size;
        let new = &self.new[range.clone()];
        match (self.old, info.kind) {
            (Some(_), Kind::Struct(fields)) => {
                for field in fields {
                    self.write(field.type_id, offset + field.offset, live);
                }
            }
            // All NaNs are alike here as in the hash, so that equal hashes behave alike.
            (Some(old), _) if self.is_same(ty, &old[range.clone()], new) => {}
            _ => live[range].copy_from_slice(new),
        }
    }

    fn is_same(&self, ty: TypeId, old: &[u8], new: &[u8]) -> bool {
        old == new
            || self.types.has_floats(ty) && self.types.first_difference(ty, old, new).is_none()
    }
}
