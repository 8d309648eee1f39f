//! The ids of players and assets.

use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

/// A player of one world, which never gives the same id to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct PlayerId(u32);

impl PlayerId {
    /// No player: number 0, and the default.
    pub const NONE: Self = Self(0);

    /// The player with this number.
    #[inline]
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// The player's number.
    #[inline]
    pub const fn get(self) -> u32 {
        self.0
    }

    /// Whether this is [`PlayerId::NONE`].
    #[inline]
    pub const fn is_none(self) -> bool {
        self.0 == 0
    }

    /// Whether this is anything but [`PlayerId::NONE`].
    #[inline]
    pub const fn is_some(self) -> bool {
        self.0 != 0
    }
}

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Refers to a read-only record of type `T` by the hash of its name.
#[repr(transparent)]
pub struct Asset<T> {
    id: u32,
    record: PhantomData<fn() -> T>,
}

impl<T> Asset<T> {
    /// No asset: id 0, and the default.
    pub const NONE: Self = Self::from_id(0);

    /// The asset with this name. Its id is the 32-bit FNV-1a hash of the name's UTF-8, or 1 where
    /// that is 0.
    pub const fn named(name: &str) -> Self {
        let bytes = name.as_bytes();
        let mut hash = 0x811c_9dc5_u32;
        let mut index = 0;
        while index < bytes.len() {
            hash = (hash ^ bytes[index] as u32).wrapping_mul(0x0100_0193);
            index += 1;
        }
        Self::from_id(if hash == 0 { 1 } else { hash })
    }

    /// The inverse of [`id`](Self::id).
    #[inline]
    pub const fn from_id(id: u32) -> Self {
        Self {
            id,
            record: PhantomData,
        }
    }

    /// The number that stands for the asset in state.
    #[inline]
    pub const fn id(self) -> u32 {
        self.id
    }

    /// Whether this is [`Asset::NONE`].
    #[inline]
    pub const fn is_none(self) -> bool {
        self.id == 0
    }

    /// Whether this is anything but [`Asset::NONE`]. The content may lack the record.
    #[inline]
    pub const fn is_some(self) -> bool {
        self.id != 0
    }
}

// Derives would demand each trait of `T`.
impl<T> Clone for Asset<T> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Asset<T> {}

impl<T> Default for Asset<T> {
    #[inline]
    fn default() -> Self {
        Self::NONE
    }
}

impl<T> PartialEq for Asset<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for Asset<T> {}

impl<T> PartialOrd for Asset<T> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Asset<T> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl<T> Hash for Asset<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl<T> fmt::Debug for Asset<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.id {
            0 => f.write_str("Asset(none)"),
            id => write!(f, "Asset({id:#010x})"),
        }
    }
}
