//! AES-256-GCM and HMAC-SHA-256, in the forms that the transport uses.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use snow::params::CipherChoice;
use snow::resolvers::{CryptoResolver, DefaultResolver};

use super::wire::Writer;

pub(crate) const TAG_BYTES: usize = 16;

pub(crate) type Key = [u8; 32];

/// Seals or opens under one key. The caller never seals twice with one counter.
///
/// It goes through snow because aes-gcm is generic: used directly, it would be compiled as part of
/// this crate, and no profile override could make it fast in a debug build.
pub(crate) struct Cipher(Box<dyn snow::types::Cipher>);

impl Cipher {
    pub fn new(key: &Key) -> Self {
        let cipher = DefaultResolver.resolve_cipher(&CipherChoice::AESGCM);
        let mut cipher = cipher.expect("snow is built with AES-GCM");
        cipher.set(key);
        Self(cipher)
    }

    /// Appends `plain`, encrypted, and a tag that also covers what `writer` already holds.
    pub fn seal(&self, counter: u64, plain: &[u8], writer: &mut Writer) {
        let (header, spare) = writer.split();
        let length = self.0.encrypt(counter, header, plain, spare);
        writer.advance(length);
    }

    /// Decrypts the body of `message` into `plain`, if the message is authentic and fits.
    pub fn open<'a>(
        &self,
        counter: u64,
        message: &[u8],
        header_bytes: usize,
        plain: &'a mut [u8],
    ) -> Option<&'a [u8]> {
        let (header, sealed) = message.split_at_checked(header_bytes)?;
        let plain = plain.get_mut(..sealed.len().checked_sub(TAG_BYTES)?)?;
        self.0.decrypt(counter, header, sealed, plain).ok()?;
        Some(plain)
    }
}

/// The HMAC of `parts`, joined.
pub(crate) fn mac(key: &Key, parts: &[&[u8]]) -> Key {
    keyed(key, parts).finalize().into_bytes().into()
}

/// Checks, in constant time, the first bytes of an HMAC.
pub(crate) fn mac_starts_with(key: &Key, parts: &[&[u8]], prefix: &[u8]) -> bool {
    keyed(key, parts).verify_truncated_left(prefix).is_ok()
}

fn keyed(key: &Key, parts: &[&[u8]]) -> Hmac<Sha256> {
    let mut state = Hmac::new_from_slice(key).expect("HMAC takes a key of any length");
    for part in parts {
        Mac::update(&mut state, part);
    }
    state
}
