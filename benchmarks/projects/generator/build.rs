fn main() {
    let start = std::time::Instant::now();
    mecs_build::compile("schema");
    println!("cargo::rustc-env=GENERATOR_SECONDS={}", start.elapsed().as_secs_f64());
}
