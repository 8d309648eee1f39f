//! Compiles the game's schema.

fn main() {
    mecs_build::compile("schema");
}
