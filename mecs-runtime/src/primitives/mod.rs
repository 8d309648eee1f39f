//! The types that fields are made of, and random numbers.

pub(crate) mod bit_set;
pub(crate) mod frame_list;
mod lerp;
pub(crate) mod one_of;
mod random;
mod sip_hash;

pub(crate) use bit_set::{
    BitSet, Bits, DENSE_GROUP_WORDS, Group, Runs, WORD_BITS, filled, filled_mask, grow_gently,
    slot_at, word_and_bit,
};
pub use lerp::Lerp;
pub use mecs_model::primitives::*;
pub use one_of::{DataEnum, OneOf};
pub use random::{Random, RandomInteger, RandomRange};
