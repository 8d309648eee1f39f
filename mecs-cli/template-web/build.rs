fn main() {
    mecs_build::Builder::new("schema")
        .typescript("web/src/game.g.ts")
        .compile();
}
