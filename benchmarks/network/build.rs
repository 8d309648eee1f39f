//! Compiles the schema of the replicated crowd.

fn main() {
    mecs_build::compile("schema");
}
