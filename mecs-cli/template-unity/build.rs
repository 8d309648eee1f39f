fn main() {
    mecs_build::Builder::new("schema")
        .csharp("unity/Assets/Game.g.cs")
        .csharp_namespace("Game")
        .compile();
}
