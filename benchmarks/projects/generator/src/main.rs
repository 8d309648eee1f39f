fn main() {
    println!(env!("GENERATOR_SECONDS"));
}
