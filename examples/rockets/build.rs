fn main() {
    mecs_build::compile("schema");
}
