//! Compiles each schema, with its systems in the module of the same name.

fn main() {
    for name in ["duel", "plain", "squad"] {
        let builder = mecs_build::Builder::new(format!("schemas/{name}"));
        builder.systems(&format!("crate::games::{name}")).compile();
    }
}
