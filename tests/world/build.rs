//! Compiles every test schema.

use mecs_build::Builder;

fn main() {
    compile("arena");
    compile("chaos");
    compile("churn");
    compile("sizes");
    compile("commands");
    compile("content");
    compile("faults");
    compile("huge");
    compile("ledger");
    compile("ledger_lossy");
    compile("ledger_next");
    compile("looks");
    compile("mail");
    compile("neighbours");
    compile("realm");
    compile("realm_next");
    compile("sight");
    compile("sleep");
    compile("tour");
    compile("traces");
    Builder::new("schemas/viewer").types_only().compile();
}

/// Compiles `schemas/<name>`, for systems in `crate::<name>::systems`.
fn compile(name: &str) {
    Builder::new(format!("schemas/{name}"))
        .systems(&format!("crate::{name}::systems"))
        .compile();
}
