//! What only generated code calls. Nothing here is a stable interface.

pub use crate::macros::{assert_enum, assert_layout, assert_pod_field, debug_flags, field_size};
pub use crate::{
    __pod_struct as pod_struct, __value_enum as value_enum, __value_flags as value_flags,
    __value_struct as value_struct,
};
