//! Compiles the squad's types.

fn main() {
    let builder = mecs_build::Builder::new("../schemas/squad");
    builder.types_only().compile();
}
