//! Compiles the schema for both languages.

fn main() {
    mecs_build::Builder::new("schema")
        .csharp("../dotnet/Types/Archers.g.cs")
        .compile();
}
