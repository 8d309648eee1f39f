//! The columns of a world, and the edits that keep their invariants.
//!
//! Only a live slot is present in a component's column, and a singleton's one value is at slot 0. A
//! column is in `touched_columns` exactly when it has touched slots. The typed methods rely on `T`
//! being of the store's schema, which the bounds of `World` and `Context` make sure of.
#![allow(unsafe_code)]

use super::relations::Relations;
use super::resources::Resources;
use super::{Allocator, Column, Entities, PAGE_SLOTS, Shape};
use crate::declared::{Component, Singleton};
use crate::primitives::{BitSet, Bits, Entity, bytes_of, slot_at, word_and_bit};
use crate::reflect::{ComponentId, SchemaInfo, Storage};

/// Every entity, component and singleton of a world.
pub struct Store {
    pub(crate) entities: Entities,
    /// By component id. Never resized.
    pub(crate) columns: Vec<Column>,
    /// The columns that have touched slots.
    pub(crate) touched_columns: Vec<ComponentId>,
    /// By page, sorted: the columns that ever had a value there. A despawn visits only these.
    page_columns: Vec<Vec<ComponentId>>,
    /// The columns that have a `Watch`.
    pub(crate) watched: Vec<ComponentId>,
    pub(crate) relations: Relations,
    pub(crate) resources: Resources,
}

impl Store {
    pub(crate) fn new(info: &SchemaInfo<'_>) -> Self {
        let columns = info.components.iter().map(|component| {
            let size = info[component.ty].size;
            let mut column = Column::new(Shape {
                size,
                storage: component.storage,
                enableable: component.enableable,
            });
            column.watch = component.reactions.map(|_| Box::default());
            column.takes_any_bytes =
                component.replicate && info.types.takes_any_bytes(component.ty);
            column.has_only_bits = column.watch.is_none()
                && !component.enableable
                && component.storage != Storage::Sparse;
            if component.storage == Storage::Singleton {
                column.reserve_page(0);
                column.present.insert(0);
                // SAFETY: the slot is now present, and nothing else refers to the new column.
                let bytes =
                    unsafe { std::slice::from_raw_parts_mut(column.value(column.shape, 0), size) };
                info.types.write_default(component.ty, bytes);
            }
            column
        });
        Self {
            entities: Entities::default(),
            columns: columns.collect(),
            touched_columns: Vec::new(),
            page_columns: Vec::new(),
            watched: (info.components().filter(|(_, it)| it.reactions.is_some()))
                .map(|(id, _)| id)
                .collect(),
            relations: Relations::new(info),
            resources: Resources::new(info),
        }
    }

    #[inline(always)]
    pub(crate) fn column(&self, id: ComponentId) -> &Column {
        &self.columns[id.index()]
    }

    /// The column of `T`. A bounds check here would stop the compiler from dropping unused reads.
    #[inline(always)]
    pub(crate) fn column_of<T: Component>(&self) -> &Column {
        debug_assert_eq!(self.column(T::ID).shape, Shape::of::<T>());
        // SAFETY: `T` is of this store's schema, which has a column for each component.
        unsafe { self.columns.get_unchecked(T::ID.index()) }
    }

    #[inline(always)]
    pub(crate) fn has<T: Component>(&self, entity: Entity) -> bool {
        self.entities.matches(entity) && self.column_of::<T>().present.contains(entity.slot())
    }

    #[inline(always)]
    pub(crate) fn is_enabled<T: Component>(&self, entity: Entity) -> bool {
        self.entities.matches(entity) && self.column_of::<T>().active().contains(entity.slot())
    }

    /// Where an entity's `T` is, if it has one.
    #[inline(always)]
    pub(crate) fn locate<T: Component>(&self, entity: Entity) -> Option<*mut T> {
        // SAFETY: the shape is the column's, and the slot is present.
        self.has::<T>(entity).then(|| unsafe {
            self.column_of::<T>()
                .value(Shape::of::<T>(), entity.slot())
                .cast()
        })
    }

    #[inline(always)]
    pub(crate) fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        // SAFETY: a present slot holds a valid `T`. Whoever writes values through a shared store
        // must see to it that no reference from here is alive.
        self.locate(entity).map(|value| unsafe { &*value })
    }

    #[inline(always)]
    pub(crate) fn locate_singleton<T: Singleton>(&self) -> *mut T {
        // SAFETY: `T` is a singleton of this store's schema, so its column has slot 0.
        unsafe {
            self.columns
                .get_unchecked(T::ID.index())
                .value(Shape::singleton::<T>(), 0)
                .cast()
        }
    }

    #[inline(always)]
    pub(crate) fn singleton<T: Singleton>(&self) -> &T {
        // SAFETY: as for `get`.
        unsafe { &*self.locate_singleton() }
    }

    /// Returns whether the entity is alive.
    #[inline(always)]
    pub(crate) fn insert<T: Component>(&mut self, entity: Entity, value: T) -> bool {
        let alive = self.entities.is_alive(entity);
        if alive {
            // SAFETY: the slot is alive.
            unsafe { self.put(entity.slot(), value) };
        }
        alive
    }

    /// Sets a slot's value. A new one starts enabled; one that is replaced stays as it was.
    ///
    /// # Safety
    /// `shape` is the column's, `bytes` is a valid value of it, and the slot is alive.
    #[inline(always)]
    pub(crate) unsafe fn write(&mut self, id: ComponentId, shape: Shape, slot: u32, bytes: &[u8]) {
        // SAFETY: the caller's promise covers both calls, and a slot that was just added has
        // memory.
        unsafe {
            match self.try_add(id, shape, slot) {
                Some(value) => value.copy_from_nonoverlapping(bytes.as_ptr(), shape.size),
                None => self.write_anywhere(id, slot, bytes),
            }
        }
    }

    /// Like `write`, for a value that can stay in registers.
    ///
    /// # Safety
    /// The slot is alive.
    #[inline(always)]
    pub(crate) unsafe fn put<T: Component>(&mut self, slot: u32, value: T) {
        // SAFETY: the shape and the bytes are `T`'s, and a slot that was just added has memory.
        unsafe {
            match self.try_add(T::ID, Shape::of::<T>(), slot) {
                Some(place) => place.cast::<T>().write(value),
                // A reference to `value` itself would force it onto the stack in the quick arm too.
                None => self.write_anywhere(T::ID, slot, bytes_of(&{ value })),
            }
        }
    }

    /// The quick path of a write: the slot lacks the component, and its word has both present and
    /// touched slots. If so, marks the slot as both, and returns where its value is to go.
    ///
    /// # Safety
    /// `shape` is the column's, and the slot is alive.
    #[inline(always)]
    unsafe fn try_add(&mut self, id: ComponentId, shape: Shape, slot: u32) -> Option<*mut u8> {
        let (word, bit) = word_and_bit(slot);
        // SAFETY: the caller knows the column's shape, so the column exists.
        let column = unsafe { self.columns.get_unchecked_mut(id.index()) };
        let (present, touched) = (
            column.present.begun_word(word)?,
            column.touched.begun_word(word)?,
        );
        if *present & bit != 0 || shape.storage == Storage::Sparse {
            return None;
        }
        (*present, *touched) = (*present | bit, *touched | bit);
        if shape.enableable {
            column.enabled.insert_word(word, bit);
        }
        // SAFETY: the slot is now present.
        Some(unsafe { column.value(shape, slot) })
    }

    /// # Safety
    /// As for `write`.
    #[inline(never)]
    unsafe fn write_anywhere(&mut self, id: ComponentId, slot: u32, bytes: &[u8]) {
        let (shape, (word, bit)) = (self.column(id).shape, word_and_bit(slot));
        let present = self.column(id).present.word(word);
        if present == 0 {
            self.open_word(id, slot);
        }
        let column = &mut self.columns[id.index()];
        let is_new = present & bit == 0;
        if is_new {
            if shape.storage == Storage::Sparse {
                column.take_place(slot);
            }
            column.present.insert_word(word, bit);
            if shape.enableable {
                column.enabled.insert_word(word, bit);
            }
        }
        // SAFETY: the slot is present, and `&mut self` excludes every other reference to it.
        let value =
            unsafe { std::slice::from_raw_parts_mut(column.value(shape, slot), shape.size) };
        if overwrite(value, bytes) || is_new {
            self.touch(id, word, bit);
        }
    }

    /// Gives one value to those of a word's `bits` that have the component.
    ///
    /// # Safety
    /// The bytes are a value of the component.
    pub(crate) unsafe fn fill(&mut self, id: ComponentId, word: usize, bits: u64, bytes: &[u8]) {
        let (column, mut changed) = (self.column(id), 0);
        for bit in Bits(bits & column.present.word(word)) {
            // SAFETY: the slot is present, and `&mut self` excludes every other reference to it.
            let value = unsafe {
                std::slice::from_raw_parts_mut(
                    column.value(column.shape, slot_at(word, bit)),
                    bytes.len(),
                )
            };
            changed |= u64::from(overwrite(value, bytes)) << bit;
        }
        self.touch(id, word, changed);
    }

    /// Readies a column for its first value in a word.
    pub(super) fn open_word(&mut self, id: ComponentId, slot: u32) {
        self.columns[id.index()].reserve_page(slot);
        let page = slot as usize / PAGE_SLOTS;
        if page >= self.page_columns.len() {
            self.page_columns.resize_with(page + 1, Vec::new);
        }
        if let Err(position) = self.page_columns[page].binary_search(&id) {
            self.page_columns[page].insert(position, id);
        }
    }

    #[inline(always)]
    pub(crate) fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let value = *self.get::<T>(entity)?;
        // SAFETY: `T` is of this store's schema, which has a column for each component.
        let column = unsafe { self.columns.get_unchecked_mut(T::ID.index()) };
        Self::erase_from(
            column,
            &mut self.touched_columns,
            T::ID,
            Shape::of::<T>(),
            entity,
        );
        Some(value)
    }

    /// Takes a component from a slot, if it has it. `shape` is the column's.
    #[inline(always)]
    pub(crate) fn erase(&mut self, id: ComponentId, shape: Shape, slot: u32) {
        let entity = Entity::new(slot, self.entities.stamp(slot));
        Self::erase_from(
            &mut self.columns[id.index()],
            &mut self.touched_columns,
            id,
            shape,
            entity,
        );
    }

    #[inline(always)]
    fn erase_from(
        column: &mut Column,
        touched_columns: &mut Vec<ComponentId>,
        id: ComponentId,
        shape: Shape,
        entity: Entity,
    ) {
        let slot = entity.slot();
        let (word, bit) = word_and_bit(slot);
        if !column.present.remove_word(word, bit) {
            return;
        }
        if column.watch.is_some() {
            // SAFETY: the slot was present until now, so it still has its memory and its value.
            let value =
                unsafe { std::slice::from_raw_parts(column.value(shape, slot), shape.size) };
            column
                .watch
                .iter_mut()
                .for_each(|watch| watch.erase(entity, value));
        }
        if shape.enableable {
            column.enabled.remove_word(word, bit);
        }
        if shape.storage == Storage::Sparse {
            column.release_place(slot);
        }
        Self::touch_in(column, touched_columns, id, word, bit);
    }

    /// Enables or disables an entity's component. Returns whether it has the component.
    pub(crate) fn set_enabled(&mut self, id: ComponentId, entity: Entity, enabled: bool) -> bool {
        let column = &mut self.columns[id.index()];
        let present = self.entities.matches(entity) && column.present.contains(entity.slot());
        if present && column.enabled.contains(entity.slot()) != enabled {
            let (word, bit) = word_and_bit(entity.slot());
            if enabled {
                column.enabled.insert_word(word, bit);
            } else {
                column.enabled.remove_word(word, bit);
            }
            self.touch(id, word, bit);
        }
        present
    }

    /// Returns whether the entity was alive.
    #[inline(always)]
    pub(crate) fn despawn(&mut self, entity: Entity, allocator: &mut Allocator) -> bool {
        if !self.entities.is_alive(entity) {
            return false;
        }
        let slot = entity.slot();
        if let Some(ids) = self.page_columns.get(slot as usize / PAGE_SLOTS) {
            for &id in ids {
                let column = &mut self.columns[id.index()];
                if !column.try_erase(slot) {
                    Self::erase_anywhere(column, &mut self.touched_columns, id, entity);
                }
            }
        }
        self.entities.kill(entity);
        allocator.release(entity);
        true
    }

    #[inline(never)]
    #[cold]
    fn erase_anywhere(
        column: &mut Column,
        touched: &mut Vec<ComponentId>,
        id: ComponentId,
        entity: Entity,
    ) {
        Self::erase_from(column, touched, id, column.shape, entity);
    }

    #[inline(always)]
    pub(crate) fn touch(&mut self, id: ComponentId, word: usize, bits: u64) {
        Self::touch_in(
            &mut self.columns[id.index()],
            &mut self.touched_columns,
            id,
            word,
            bits,
        );
    }

    #[inline(always)]
    fn touch_in(
        column: &mut Column,
        touched_columns: &mut Vec<ComponentId>,
        id: ComponentId,
        word: usize,
        bits: u64,
    ) {
        if column.touched.insert_word(word, bits) && !column.listed {
            column.listed = true;
            touched_columns.push(id);
        }
    }

    /// Takes note that a driver has marked these `words` of a group as touched.
    #[inline]
    pub(crate) fn close_marks(&mut self, id: ComponentId, group: usize, words: u64) {
        let column = &mut self.columns[id.index()];
        column.touched.raw_parts(0).0[group] |= words;
        if !std::mem::replace(&mut column.listed, true) {
            self.touched_columns.push(id);
        }
    }

    /// Whether anything was touched since the last publication.
    #[inline]
    pub(crate) fn has_touches(&self) -> bool {
        self.entities.any_touched || !self.touched_columns.is_empty()
    }

    /// Tells watches and relations of the touches that are about to be published.
    #[inline]
    pub(crate) fn note_touches(&mut self) {
        for id in &self.watched {
            if let Column {
                watch: Some(watch),
                touched,
                listed: true,
                ..
            } = &mut self.columns[id.index()]
            {
                watch.touched.union(touched);
            }
        }
        if !self.relations.is_empty() {
            self.relations.note(&self.columns, &self.entities);
        }
    }

    /// For when values have come without touches, from a file or another store.
    pub(crate) fn forget_links(&mut self) {
        self.relations.forget(&self.columns);
    }

    /// For after a panic, when a driver may have marked slots that it never reported.
    pub(crate) fn forget_touches(&mut self) {
        for column in &mut self.columns {
            column.touched = BitSet::default();
        }
    }

    /// The columns that ever had a value in a slot's page, in id order.
    #[inline]
    pub(crate) fn columns_near(&self, slot: u32) -> &[ComponentId] {
        (self.page_columns.get(slot as usize / PAGE_SLOTS)).map_or(&[], |ids| ids)
    }

    /// The components that a live slot has, in id order.
    pub(crate) fn components_at(&self, slot: u32) -> impl Iterator<Item = ComponentId> {
        let ids = self.columns_near(slot).iter().copied();
        ids.filter(move |&id| self.column(id).present.contains(slot))
    }

    /// Copies a store of the same schema, reusing this one's memory.
    pub(crate) fn clone_from(&mut self, source: &Self) {
        self.entities.clone_from(&source.entities);
        self.columns.clone_from_slice(&source.columns);
        self.touched_columns.clone_from(&source.touched_columns);
        self.page_columns.clone_from(&source.page_columns);
        self.resources.clone_from(&source.resources);
        self.forget_links();
    }
}

/// Returns whether that changed anything. Most values are too small to be worth two library calls.
#[inline(always)]
fn overwrite(value: &mut [u8], bytes: &[u8]) -> bool {
    match (value.as_chunks_mut::<4>(), bytes.as_chunks::<4>().0) {
        ((words, []), new) if words.len() < 8 => (words.iter_mut().zip(new))
            .fold(false, |any, (word, new)| {
                any | (std::mem::replace(word, *new) != *new)
            }),
        _ => {
            let differs = value != bytes;
            value.copy_from_slice(bytes);
            differs
        }
    }
}
