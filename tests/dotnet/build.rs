//! Compiles the test schema for both languages, and the archers' for a client that does not predict.

fn main() {
    mecs_build::Builder::new("schema")
        .csharp("dotnet/Types/Shapes.g.cs")
        .compile();
    mecs_build::Builder::new("archers/schema")
        .types_only()
        .compile();
}
