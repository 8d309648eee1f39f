//! A row that costs far more to compute than to load, for timing threads.

/// The value that row `number` starts with.
pub fn seed(number: usize) -> u64 {
    number as u64 + 1
}

/// Scrambles a value in a chain of dependent steps. It never returns zero or settles.
#[inline(always)]
pub fn churn(mut value: u64) -> u64 {
    for _ in 0..100 {
        value ^= value >> 29;
        value = value.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    value
}
