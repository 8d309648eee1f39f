//! Finds the `Asset` and `Prefab` ids in a value.

use super::walk::{Column, unsigned};
use super::{Kind, TypeId, Types};

impl<'a> Types<'a> {
    /// Visits each id that is not none, with its kind and offset.
    pub(crate) fn for_each_reference(
        self,
        id: TypeId,
        bytes: &[u8],
        visit: &mut dyn FnMut(Kind<'a>, u32, usize),
    ) {
        self.walk(id, Column::packed(bytes.len(), 1), &mut |info, column| {
            if matches!(info.kind, Kind::Asset { .. } | Kind::Prefab { .. }) {
                for offset in column.offsets() {
                    match unsigned(&bytes[offset..][..info.size]) {
                        0 => {}
                        target => visit(info.kind, target as u32, offset),
                    }
                }
            }
        });
    }

    /// The path of the field that holds a byte.
    pub(crate) fn path_to(self, id: TypeId, offset: usize) -> String {
        self.locate(id, offset).path
    }
}
