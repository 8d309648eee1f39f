//! What crosses the wire. Bodies are JSON, in which bytes are base64. Moments are milliseconds
//! since the Unix epoch.

/// Gives each type the traits of a message.
macro_rules! messages {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
        $item
    )*};
}

mod accounts;
mod analytics;
mod assets;
mod directory;
mod instances;
pub mod limits;
mod persistence;
mod problem;
mod values;

pub use accounts::*;
pub use analytics::*;
pub use assets::*;
pub use directory::*;
pub use instances::*;
pub use persistence::*;
pub use problem::*;
pub use values::*;
