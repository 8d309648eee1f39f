//! Where keys and identifiers get their randomness.

use std::fmt;

use super::cipher::{Key, mac};

/// A source of random bytes. The default is the operating system's, and panics if it has none.
///
/// It cannot be cloned, because two copies would make the same keys.
#[derive(Default)]
pub struct Entropy {
    seeded: Option<Key>,
}

impl Entropy {
    /// The same bytes for the same seed, so that a simulation can be replayed.
    ///
    /// Anyone who guesses the seed has every key: never use this on a real network.
    pub fn insecure_from_seed(seed: u64) -> Self {
        Self {
            seeded: Some(mac(&[0; 32], &[&seed.to_le_bytes()])),
        }
    }

    /// An independent source of the same kind.
    pub fn fork(&mut self) -> Self {
        Self {
            seeded: self.seeded.is_some().then(|| self.array()),
        }
    }

    pub(crate) fn fill(&mut self, bytes: &mut [u8]) {
        let Some(state) = &mut self.seeded else {
            #[cfg(target_family = "wasm")]
            return crate::page::fill_random(bytes);
            #[cfg(not(target_family = "wasm"))]
            return getrandom::fill(bytes).expect("the operating system gives no random bytes");
        };
        for chunk in bytes.chunks_mut(32) {
            chunk.copy_from_slice(&mac(state, &[b"output"])[..chunk.len()]);
            *state = mac(state, &[b"state"]);
        }
    }

    pub(crate) fn array<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.fill(&mut bytes);
        bytes
    }

    pub(crate) fn u64(&mut self) -> u64 {
        u64::from_le_bytes(self.array())
    }
}

impl fmt::Debug for Entropy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.seeded.is_some() {
            "Entropy(seeded)"
        } else {
            "Entropy(system)"
        })
    }
}
