//! Compiles the schemas that the targets read into.

use mecs_build::Builder;

fn main() {
    Builder::new("../conformance/schemas/content")
        .types_only()
        .compile();
    for name in ["ledger", "ledger_next"] {
        Builder::new(format!("../conformance/schemas/{name}"))
            .systems(&format!("crate::{name}::systems"))
            .compile();
    }
}
