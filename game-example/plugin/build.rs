//! Writes the schema's C# beside the Unity sample.

fn main() {
    mecs_build::Builder::new("../../schema")
        .types_only()
        .csharp("../../unity/Samples~/Skirmish/Skirmish.g.cs")
        .compile();
}
