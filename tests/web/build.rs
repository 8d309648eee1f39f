//! Compiles the test game, and writes its types and those of the game with every field type.

use mecs_build::Builder;

fn main() {
    Builder::new("schema")
        .typescript("../../web/tests/meadow.g.ts")
        .compile();
    Builder::new("../dotnet/schema")
        .types_only()
        .typescript("../../web/tests/shapes.g.ts")
        .compile();
}
