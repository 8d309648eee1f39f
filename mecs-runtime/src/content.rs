//! Read-only records that a world is given: the values behind `Asset<T>` fields.
#![allow(unsafe_code)]

use crate::declared::{AssetRecord, Schema};
use crate::primitives::Asset;
use crate::reflect::{AssetId, SchemaInfo};
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

/// A set of named asset records, for [`World::set_content`](crate::World::set_content).
pub struct Content<S> {
    pub(crate) records: Records,
    schema: PhantomData<fn() -> S>,
}

impl<S: Schema> Content<S> {
    /// Content without records.
    pub fn new() -> Self {
        Self {
            records: Records::new(S::info()),
            schema: PhantomData,
        }
    }

    /// Adds or replaces a record, and returns its id.
    ///
    /// # Errors
    /// If another record of this type has a name with the same id.
    pub fn insert<T: AssetRecord<Schema = S>>(
        &mut self,
        name: &str,
        record: T,
    ) -> Result<Asset<T>, IdCollision> {
        *self.entry(name)? = record;
        Ok(Asset::named(name))
    }

    /// The record with this name, added with its defaults if it is new. A large record can be
    /// filled in through this without passing through the stack.
    ///
    /// # Errors
    /// If another record of this type has a name with the same id.
    pub fn entry<T: AssetRecord<Schema = S>>(&mut self, name: &str) -> Result<&mut T, IdCollision> {
        let record = self.records.tables[T::ID.index()]
            .entry(Asset::<T>::named(name).id())
            .or_insert_with(|| {
                let mut storage = vec![0; size_of::<T>().div_ceil(8)];
                S::info().types.write_default(
                    T::TYPE,
                    &mut bytemuck::cast_slice_mut(&mut storage)[..size_of::<T>()],
                );
                Record {
                    name: name.into(),
                    storage,
                }
            });
        if record.name != name {
            return Err(IdCollision {
                existing: record.name.clone(),
                added: name.into(),
            });
        }
        // SAFETY: the table of `T` holds only valid values of `T`, aligned to 8.
        Ok(unsafe { &mut *record.storage.as_mut_ptr().cast() })
    }

    /// The record with this id.
    pub fn get<T: AssetRecord<Schema = S>>(&self, id: Asset<T>) -> Option<&T> {
        self.records.get(id)
    }
}

impl<S: Schema> Default for Content<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S> Clone for Content<S> {
    fn clone(&self) -> Self {
        Self {
            records: self.records.clone(),
            schema: PhantomData,
        }
    }
}

/// Content with its types erased.
#[derive(Clone)]
pub(crate) struct Records {
    /// By asset id, then by record id.
    tables: Vec<BTreeMap<u32, Record>>,
}

#[derive(Clone, PartialEq)]
struct Record {
    name: String,
    /// In `u64`s, for their alignment.
    storage: Vec<u64>,
}

impl Records {
    pub(crate) fn new(info: &SchemaInfo<'_>) -> Self {
        Self {
            tables: vec![BTreeMap::new(); info.assets.len()],
        }
    }

    /// `T` is of this content's schema.
    #[inline]
    pub(crate) fn get<T: AssetRecord>(&self, id: Asset<T>) -> Option<&T> {
        // SAFETY: the table of `T` holds only valid values of `T`, aligned to 8.
        self.tables[T::ID.index()]
            .get(&id.id())
            .map(|record| unsafe { &*record.storage.as_ptr().cast() })
    }

    pub(crate) fn differ_in(&self, other: &Self, asset: AssetId) -> bool {
        self.tables[asset.index()] != other.tables[asset.index()]
    }

    /// One asset's records by id, each with its name and its `size` bytes.
    pub(crate) fn records(
        &self,
        asset: AssetId,
        size: usize,
    ) -> impl ExactSizeIterator<Item = (&str, &[u8])> {
        let records = self.tables[asset.index()].values();
        records.map(move |record| {
            (
                record.name.as_str(),
                &bytemuck::cast_slice(&record.storage)[..size],
            )
        })
    }
}

/// Two records of one type have names that give the same id.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IdCollision {
    /// The name that was there first.
    pub existing: String,
    /// The name that was refused.
    pub added: String,
}

impl fmt::Display for IdCollision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the names {:?} and {:?} give the same id; rename one",
            self.existing, self.added
        )
    }
}

impl std::error::Error for IdCollision {}
