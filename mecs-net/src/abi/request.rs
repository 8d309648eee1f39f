//! What a caller asks for when it opens a client.

use super::memory;
use super::status::{Failure, Status};
use crate::transport::Ticket;
use crate::{Join, SeatToken};
use mecs_runtime::Schema;

/// Grows when the ABI does. No signature, struct or number ever changes, so a library serves callers
/// of its own version and of every earlier one, and refuses later ones.
pub const VERSION: u32 = 3;

/// Bytes that the library reads during one call. Text is UTF-8 and needs no NUL.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Bytes {
    /// It may be null if the length is 0.
    pub start: *const u8,
    /// How many.
    pub length: usize,
}

/// The arguments of [`connect`](super::connect) and [`host`](super::host). Empty bytes mean none.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Request {
    /// The caller's [`VERSION`]. If that is refused, nothing after it is read.
    pub version: u32,
    /// Not 0 for [`Join::spectator`].
    pub is_spectator: u32,
    /// The wire fingerprint of the schema that the caller's types come from.
    pub fingerprint: u64,
    /// The server's address, or the settings of a server to start.
    pub target: Bytes,
    /// For [`Join::ticket`], as text.
    pub ticket: Bytes,
    /// For [`Join::match_name`].
    pub match_name: Bytes,
    /// For [`Join::account`].
    pub account: Bytes,
    /// For [`Join::resume`]: 16 bytes.
    pub seat_token: Bytes,
}

impl Request {
    /// The target, and how to join. It has the ABI's contract.
    pub(super) unsafe fn read<'a, S: Schema>(
        request: *const Self,
    ) -> Result<(&'a str, Join<S>), Failure> {
        memory::check(request, "request")?;
        // SAFETY: a request of any version starts with that version.
        let version = unsafe { request.cast::<u32>().read_unaligned() };
        if !(1..=VERSION).contains(&version) {
            let text = format!(
                "the caller has version {version} of the C ABI, and the library {VERSION}: \
                 take both from one release of MECS"
            );
            return Err(Failure::new(Status::Mismatch, text));
        }
        // SAFETY: it is not null, and is the same in all of these versions.
        let request = unsafe { request.read_unaligned() };
        let (info, theirs) = (S::info(), request.fingerprint);
        if theirs != info.fingerprint {
            let text = format!(
                "the caller's types have the fingerprint {theirs:016x}, and the library's schema \
                 `{}` has {:016x}: build both from one schema",
                info.name, info.fingerprint
            );
            return Err(Failure::new(Status::Mismatch, text));
        }
        // SAFETY: by the contract.
        let bytes = |bytes: Bytes, name| unsafe { memory::read(bytes.start, bytes.length, name) };
        let text = |text, name| {
            str::from_utf8(bytes(text, name)?)
                .map_err(|_| Failure::invalid(format!("`{name}` is not UTF-8")))
        };
        let mut join = Join::default()
            .match_name(text(request.match_name, "match_name")?)
            .account(text(request.account, "account")?);
        if request.is_spectator != 0 {
            join = join.spectator();
        }
        if request.ticket.length > 0 {
            let ticket = text(request.ticket, "ticket")?.parse::<Ticket>();
            join = join.ticket(ticket.map_err(Failure::invalid)?);
        }
        if request.seat_token.length > 0 {
            let token = bytes(request.seat_token, "seat_token")?.try_into();
            let token = token.map_err(|_| Failure::invalid("a seat token has 16 bytes"))?;
            join = join.resume(SeatToken::from_bytes(token));
        }
        Ok((text(request.target, "target")?, join))
    }
}
