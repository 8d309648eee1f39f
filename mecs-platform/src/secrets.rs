//! Random ids and tokens.

use mecs_platform_client::protocol::FileInfo;

use crate::clock;

pub(crate) const ACCESS_PREFIX: &str = "mecs_a_";
pub(crate) const REFRESH_PREFIX: &str = "mecs_r_";
pub(crate) const SIGN_IN_PREFIX: &str = "mecs_i_";
pub(crate) const SERVER_PREFIX: &str = "mecs_s_";

/// Sorts by age, and cannot be guessed.
pub(crate) fn id() -> String {
    format!("{:012x}{}", clock::now(), hex::encode(random::<10>()))
}

/// A token that also names the row that it belongs to.
pub(crate) fn token(prefix: &str, owner: &str) -> String {
    format!("{prefix}{owner}_{}", hex::encode(random::<32>()))
}

/// The row that a token claims to belong to.
pub(crate) fn owner<'a>(prefix: &str, token: &'a str) -> Option<&'a str> {
    let (owner, _) = token.strip_prefix(prefix)?.split_once('_')?;
    hex::decode_to_slice(owner, &mut [0; 16])
        .is_ok()
        .then_some(owner)
}

/// What is stored and compared in place of a token.
pub(crate) fn hash(token: &str) -> String {
    FileInfo::of(token.as_bytes()).sha256
}

/// A secret for a person to type, with 80 bits.
pub(crate) fn code() -> String {
    Vec::from_iter(random::<10>().chunks(2).map(hex::encode)).join("-")
}

/// The hash of a code, however it was spaced.
pub(crate) fn hash_code(code: &str) -> String {
    hash(
        &code
            .replace(|it: char| !it.is_ascii_alphanumeric(), "")
            .to_lowercase(),
    )
}

/// It is the key of a match's random streams.
pub(crate) fn seed() -> u64 {
    u64::from_le_bytes(random())
}

pub(crate) fn random<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}
