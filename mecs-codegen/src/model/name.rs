//! A name from the schema, and its spellings in generated Rust.

/// An ASCII identifier. The Rust spellings carry `r#` where they need it, and those that generated
/// code uses have been checked for collisions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Name {
    /// As written in the schema.
    pub text: String,
    /// The item's own identifier: as written, but SCREAMING_SNAKE for a flag and PascalCase for a
    /// schedule.
    pub rust: String,
    /// In snake_case, for row fields, archetype fields, columns and system functions. It ends in
    /// `_` where Rust allows no raw identifier: `Crate` gives `crate_`.
    pub snake: String,
}

impl Name {
    /// Whether it names what only the runtime uses, such as `Input<T>`. No schema can refer to
    /// that, and no back end gives it a type.
    pub fn is_internal(&self) -> bool {
        self.rust.starts_with("__")
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.text)
    }
}
