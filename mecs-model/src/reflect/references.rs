//! Finds the `Asset` and `Prefab` ids in a value, and the entities that it names.

use std::collections::BTreeSet;

use crate::primitives::Entity;

use super::{Kind, TypeId, TypeInfo, Types, unsigned};

fn is_reference(info: &TypeInfo<'_>) -> bool {
    matches!(info.kind, Kind::Asset { .. } | Kind::Prefab { .. })
}

impl<'a> Types<'a> {
    /// Whether a value of the type can hold an `Asset` or a `Prefab`.
    #[doc(hidden)]
    pub fn has_references(self, id: TypeId) -> bool {
        self.holds(id, is_reference)
    }

    /// Visits the kind and the offset of each id in consecutive values.
    #[doc(hidden)]
    pub fn for_each_reference<Bytes: AsRef<[u8]>>(
        self,
        id: TypeId,
        bytes: Bytes,
        mut visit: impl FnMut(Kind<'a>, usize, &mut Bytes),
    ) {
        self.walk_all(id, bytes, &mut |info, column, bytes| {
            if is_reference(info) {
                column
                    .offsets()
                    .for_each(|offset| visit(info.kind, offset, bytes));
            }
        });
    }

    /// Whether a value of the type can hold an `Entity`.
    #[doc(hidden)]
    pub fn has_entities(self, id: TypeId) -> bool {
        self.holds(id, |info| info.kind == Kind::Entity)
    }

    /// Replaces each `Entity` in a value, other than none.
    #[doc(hidden)]
    pub fn map_entities(self, id: TypeId, bytes: &mut [u8], map: &dyn Fn(Entity) -> Entity) {
        self.walk_all(id, bytes, &mut |info, column, bytes| {
            for offset in column.offsets().take_while(|_| info.kind == Kind::Entity) {
                let field = &mut bytes[offset..][..size_of::<Entity>()];
                let entity = Entity::from_bits(unsigned(field));
                if entity.is_some() {
                    field.copy_from_slice(&map(entity).to_bits().to_le_bytes());
                }
            }
        });
    }

    /// Takes the ids at these offsets out of the lists and `Opt`s whose items they are.
    #[doc(hidden)]
    pub fn remove_references(self, id: TypeId, bytes: &mut [u8], offsets: &BTreeSet<usize>) {
        self.walk_all(id, bytes, &mut |info, column, bytes| {
            let Some(items) = info
                .items()
                .filter(|it| it.offset > 0 && is_reference(self.get(it.item)))
            else {
                return;
            };
            for start in column.offsets() {
                let (header, rest) = bytes[start..][..info.size].split_at_mut(items.offset);
                let (ids, mut kept) = (rest.as_chunks_mut::<4>().0, 0);
                for index in 0..unsigned(header) as usize {
                    if !offsets.contains(&(start + items.offset + 4 * index)) {
                        ids[kept] = ids[index];
                        kept += 1;
                    }
                }
                ids[kept..].fill([0; 4]);
                header.copy_from_slice(&(kept as u32).to_le_bytes());
            }
        });
    }

    /// The path of the field that holds a byte.
    #[doc(hidden)]
    pub fn path_to(self, id: TypeId, offset: usize) -> String {
        self.locate(id, offset).path
    }
}
