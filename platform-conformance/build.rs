//! Compiles two versions of one game's schema.

fn main() {
    for folder in ["schemas/before", "schemas/after"] {
        mecs_build::Builder::new(folder).types_only().compile();
    }
}
