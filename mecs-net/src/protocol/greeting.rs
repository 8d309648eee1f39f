//! What the two ends put in the transport's handshake.

use crate::replication::{BitReader, Malformed};
use crate::varint::put_varint;
use mecs_runtime::primitives::PlayerId;
use std::fmt;

/// The version of everything that `docs/wire-replication.md` describes.
const VERSION: u8 = 1;

/// A player and a token, which are more than any varint.
const SEAT_BYTES: usize = 20;

/// The secret with which a client of an open server takes its seat again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SeatToken(u128);

impl SeatToken {
    /// The token as bytes, to keep across a restart.
    pub fn to_bytes(self) -> [u8; 16] {
        self.0.to_le_bytes()
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(u128::from_le_bytes(bytes))
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Self, Malformed> {
        Ok(Self(
            u128::from(reader.bits(64)?) | u128::from(reader.bits(64)?) << 64,
        ))
    }
}

impl fmt::Debug for SeatToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SeatToken(..)")
    }
}

pub(crate) struct Hello {
    pub(crate) fingerprint: u64,
    /// The hash of the bundle that the client has.
    pub(crate) content_hash: u64,
    /// Whether it takes no other.
    pub(crate) is_pinned: bool,
    pub(crate) token: Option<SeatToken>,
}

impl Hello {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![VERSION];
        bytes.extend(self.fingerprint.to_le_bytes());
        bytes.extend(self.content_hash.to_le_bytes());
        bytes.push(self.is_pinned.into());
        bytes.extend(self.token.into_iter().flat_map(SeatToken::to_bytes));
        bytes
    }

    /// The error is the reason for refusing.
    pub(crate) fn read(bytes: &[u8]) -> Result<Self, String> {
        let read = |reader: &mut BitReader<'_>| -> Result<Self, Malformed> {
            Ok(Self {
                fingerprint: reader.bits(64)?,
                content_hash: reader.bits(64)?,
                is_pinned: reader.bits(8)? != 0,
                token: SeatToken::read(reader).ok(),
            })
        };
        match bytes {
            [VERSION, rest @ ..] => read(&mut BitReader::new(rest))
                .map_err(|Malformed(cause)| format!("the client's hello is malformed: {cause}")),
            [version, ..] => Err(format!(
                "the server speaks replication version {VERSION} and this client {version}"
            )),
            [] => Err("the client's hello is empty".into()),
        }
    }
}

/// The answer to a hello whose schema and content will do. Any other gets an empty answer, and
/// then a message with what differs.
pub(crate) struct Welcome {
    /// `None` for a spectator.
    pub(crate) seat: Option<(PlayerId, SeatToken)>,
    pub(crate) inputs_per_tick_max: usize,
    /// State comes only for the frames that are multiples of this.
    pub(crate) send_interval: u64,
}

impl Welcome {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        put_varint(&mut bytes, self.inputs_per_tick_max as u64);
        if let Some((player, token)) = self.seat {
            bytes.extend(player.get().to_le_bytes());
            bytes.extend(token.to_bytes());
        }
        if self.send_interval > 1 {
            put_varint(&mut bytes, self.send_interval);
        }
        bytes
    }

    pub(crate) fn read(bytes: &[u8]) -> Result<Self, Malformed> {
        let reader = &mut BitReader::new(bytes);
        Ok(Self {
            inputs_per_tick_max: reader.length()?,
            seat: match bytes.len() - reader.position() / 8 < SEAT_BYTES {
                true => None,
                false => Some((
                    PlayerId::new(reader.bits(32)? as u32),
                    SeatToken::read(reader)?,
                )),
            },
            send_interval: if reader.is_empty() {
                1
            } else {
                reader.varint()?
            },
        })
    }
}
