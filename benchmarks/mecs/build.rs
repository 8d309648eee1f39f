//! Compiles one schema for each module.

fn main() {
    for name in [
        "batches",
        "battle",
        "bodies",
        "changes",
        "creatures",
        "fragmented",
        "heavy",
        "hierarchy",
        "lookers",
        "particles",
        "reactions",
        "scatter",
        "sparse",
    ] {
        mecs_build::Builder::new(format!("schemas/{name}"))
            .systems(&format!("crate::{name}::systems"))
            .compile();
    }
}
