fn main() {
    mecs_build::Builder::new("schema")
        .typescript("web/src/rockets.g.ts")
        .compile();
}
