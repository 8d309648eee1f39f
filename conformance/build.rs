//! Compiles every test schema.

fn main() {
    mecs_build::Builder::new("schemas/arena")
        .systems("crate::arena::systems")
        .compile();
}
