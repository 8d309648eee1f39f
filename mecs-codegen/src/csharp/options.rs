//! What a caller may choose about the C# output.

use super::names::{escaped, pascal};
use crate::Diagnostic;
use crate::limits::NAME_LENGTH;
use crate::model::Schema;

/// Namespaces whose types the schema's would collide with.
const TAKEN: [&str; 4] = ["Mecs", "System", "UnityEditor", "UnityEngine"];

/// How to generate C#. By default the namespace is the schema's name in PascalCase.
#[derive(Clone, Debug, Default)]
pub struct Options {
    namespace: Option<String>,
}

impl Options {
    /// Puts the types in a namespace such as `Studio.Arena`.
    ///
    /// # Errors
    /// If that is not ASCII identifiers between dots, or belongs to MECS, .NET or Unity.
    pub fn with_namespace(namespace: &str) -> Result<Self, Diagnostic> {
        let is_identifier = |part: &str| {
            part.trim_start_matches('_')
                .starts_with(|c: char| c.is_ascii_alphabetic())
                && !part.starts_with("__")
                && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let help = if !namespace.split('.').all(is_identifier) {
            "write names of ASCII letters, digits and `_` between dots, such as `Studio.Arena`"
                .into()
        } else if namespace.len() > NAME_LENGTH {
            format!("use at most {NAME_LENGTH} characters")
        } else if TAKEN.contains(&namespace) {
            "it belongs to a library: pick another".into()
        } else {
            let parts: Vec<_> = namespace.split('.').map(escaped).collect();
            return Ok(Self {
                namespace: Some(parts.join(".")),
            });
        };
        let message = format!("`{}` cannot be the C# namespace", namespace.escape_debug());
        Err(Diagnostic::error(message).with_help(help))
    }

    pub(super) fn namespace_of(&self, schema: &Schema) -> String {
        self.namespace.clone().unwrap_or_else(|| {
            let name = pascal(&schema.name);
            if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
                format!("Game{name}")
            } else if TAKEN.contains(&name.as_str()) {
                format!("{name}Game")
            } else {
                name
            }
        })
    }
}
