//! AES-256-GCM and HMAC-SHA-256, in the forms that the transport uses.

use aes_gcm::aead::inout::InOutBuf;
use aes_gcm::{AeadInOut, Aes256Gcm, KeyInit};
use hmac::{Hmac, Mac};
use sha2::Sha256;

pub(crate) const TAG_BYTES: usize = 16;

pub(crate) type Key = [u8; 32];

/// Seals or opens under one key. The caller never seals twice with one counter.
pub(crate) struct Cipher(Box<Aes256Gcm>);

impl Cipher {
    pub fn new(key: &Key) -> Self {
        Self(Box::new(Aes256Gcm::new(key.into())))
    }

    /// Encrypts in place what lies between the header and the last [`TAG_BYTES`] of `message`.
    pub fn seal(&self, counter: u64, message: &mut [u8], header_bytes: usize) {
        let (header, rest) = message.split_at_mut(header_bytes);
        let (body, tag) = rest.split_at_mut(rest.len() - TAG_BYTES);
        let sealed = self
            .0
            .encrypt_inout_detached(&nonce(counter).into(), header, body.into());
        tag.copy_from_slice(&sealed.expect("a datagram is far below the cipher's size limit"));
    }

    /// Decrypts the body of `message` into `plain`, if the message is authentic and fits.
    pub fn open<'a>(
        &self,
        counter: u64,
        message: &[u8],
        header_bytes: usize,
        plain: &'a mut [u8],
    ) -> Option<&'a [u8]> {
        let (header, rest) = message.split_at_checked(header_bytes)?;
        let (body, tag) = rest.split_last_chunk::<TAG_BYTES>()?;
        let plain = plain.get_mut(..body.len())?;
        let buffers = InOutBuf::new(body, plain).ok()?;
        self.0
            .decrypt_inout_detached(&nonce(counter).into(), header, buffers, tag.into())
            .ok()?;
        Some(plain)
    }
}

/// The layout that Noise gives AES-GCM nonces.
fn nonce(counter: u64) -> [u8; 12] {
    let mut nonce = [0; 12];
    nonce[4..].copy_from_slice(&counter.to_be_bytes());
    nonce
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
