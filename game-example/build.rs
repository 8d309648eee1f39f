//! Turns the schema into Rust.

fn main() {
    mecs_build::compile("../schema");
}
