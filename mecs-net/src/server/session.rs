//! The server's end of one client: its connection, its content and its subscription to the state.
//!
//! State is sent only after the client has loaded its first content, and only one bundle, or part
//! of one, is on its way at a time. A reliable message is never skipped: if one cannot be queued,
//! the connection is closed.

use super::bases::BaseSender;
use super::outbox::{EncodedMessage, Outbox};
use super::router::Inbox;
use super::seats::{Holder, Seats};
use crate::link::Link;
use crate::protocol::{
    BATCH_BYTES_MAX, Bundle, Columns, HeldHeader, InputLayout, LEAVING, Listing, MessageCodec,
    message_flags, to_client, to_server,
};
use crate::replication::{BitReader, Malformed, PAYLOAD_BYTES_MIN, Publisher, Subscription};
use crate::sync::lock;
use crate::transport::{
    Claims, CloseReason, Connection, Datagram, Event, PAYLOAD_BYTES_MAX, SendError, Statistics,
    Time,
};
use crate::varint::put_varint;
use mecs_runtime::delta::Viewer;
use mecs_runtime::primitives::PlayerId;
use std::net::SocketAddr;
use std::sync::Arc;

/// A client is sent one part of a large bundle at a time, so this is all that it adds to the server.
const BUNDLE_PART_BYTES_MAX: usize = 1 << 20;

/// State shares a payload with a base if that leaves it this much.
const SHARED_BYTES_MIN: usize = 128;

const _: () = assert!(PAYLOAD_BYTES_MAX >= PAYLOAD_BYTES_MIN);

/// A connected client, as its match sees it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClientInfo {
    /// From its ticket or, on an open server, its own word.
    pub account: String,
    /// `None` for a spectator.
    pub player: Option<PlayerId>,
    /// Where it is.
    pub address: SocketAddr,
    /// Round trip, loss and bytes.
    pub connection: Statistics,
    /// Inputs that missed their tick, and were applied in a later one.
    pub inputs_late: u64,
    /// Inputs that were invalid, and reached no system.
    pub inputs_refused: u64,
    /// The [corrections](crate::ClientStatistics::corrections) of its prediction, by its own word and
    /// about a second old.
    pub corrections: u64,
}

pub(super) struct Session {
    pub(super) connection: Connection,
    pub(super) inbox: Arc<Inbox>,
    pub(super) claims: Claims,
    pub(super) player: Option<PlayerId>,
    /// Whether it is a spectator from whom nothing is hidden.
    pub(super) sees_all: bool,
    pub(super) content: ClientContent,
    /// `None` until the client has its content.
    pub(super) subscription: Option<Subscription>,
    /// Whether its messages are to say their frames, as a scene needs.
    pub(super) wants_frames: bool,
    /// If it predicts.
    pub(super) bases: Option<BaseSender>,
    /// A base has kept state waiting, so the next payload has none.
    pub(super) is_states_turn: bool,
    pub(super) corrections: u64,
}

/// How what a client sends is laid out.
pub(super) struct Formats {
    pub(super) messages: MessageCodec,
    pub(super) held: InputLayout,
    pub(super) columns: Columns,
}

pub(super) struct ClientContent {
    /// Of the bundle that the client has, or was last sent.
    pub(super) hash: u64,
    pub(super) is_pinned: bool,
    pub(super) is_loading: bool,
    /// A bundle that goes in parts, and where its next part starts.
    pub(super) unsent: Option<(Arc<[u8]>, usize)>,
}

impl Session {
    /// Takes what has arrived. Returns false once the connection has ended.
    pub(super) fn receive(
        &mut self,
        seats: &mut Seats,
        formats: &Formats,
        frame: u64,
        (arrivals, scratch): (&mut Vec<(Time, Datagram)>, &mut [Vec<u8>; 2]),
    ) -> bool {
        let (codec, id) = (&formats.messages, self.connection.id());
        std::mem::swap(&mut *lock(&self.inbox), arrivals);
        for (time, datagram) in arrivals.iter() {
            let mut outcome = Ok(());
            self.connection
                .handle_datagram(*time, datagram, |_, payload| {
                    let reader = &mut BitReader::new(payload);
                    self.wants_frames = true;
                    outcome = HeldHeader::read(reader).and_then(|header| {
                        let Some(seat) = seats.held_by(self.player, id) else {
                            return Ok(());
                        };
                        let info = formats.columns.info;
                        // A client with other systems than the server's may have other columns.
                        if header.column_count == formats.columns.ids().len() && info.predicts() {
                            let bases = self.bases.get_or_insert_with(|| BaseSender::new(info));
                            bases.acknowledged = bases.acknowledged.max(header.base_frame);
                        }
                        (seat.held).receive(
                            &formats.held,
                            (reader, header.first_frame),
                            frame,
                            scratch,
                        )
                    });
                    true
                });
            self.expel_if_malformed(outcome, seats);
        }
        arrivals.clear();
        while let Some(event) = self.connection.poll_event() {
            let outcome = match event {
                Event::Acknowledged(number) | Event::Lost(number) => {
                    if let Some(subscription) = &mut self.subscription {
                        subscription.answer(number.get(), matches!(event, Event::Acknowledged(_)));
                    }
                    Ok(())
                }
                Event::Reliable(message) => self.read(&message, true, seats, codec, frame),
                Event::Unreliable(message) => self.read(&message, false, seats, codec, frame),
                Event::Closed(reason) => {
                    self.release_seat(seats, &reason);
                    return false;
                }
            };
            self.expel_if_malformed(outcome, seats);
        }
        true
    }

    fn expel_if_malformed(&mut self, outcome: Result<(), Malformed>, seats: &mut Seats) {
        if let Err(Malformed(cause)) = outcome {
            self.connection
                .abort(&format!("the client broke the protocol: {cause}"));
            if let Some(seat) = seats.held_by(self.player, self.connection.id()) {
                seat.revoke();
            }
        }
    }

    fn read(
        &mut self,
        message: &[u8],
        is_reliable: bool,
        seats: &mut Seats,
        codec: &MessageCodec,
        frame: u64,
    ) -> Result<(), Malformed> {
        match message {
            [to_server::LOADED] => self.content.is_loading = false,
            [to_server::CORRECTIONS, count @ ..] => {
                self.corrections = self.corrections.max(BitReader::new(count).varint()?);
            }
            [to_server::INPUTS, batch @ ..] if self.player.is_some() => {
                if let Some(seat) = seats.held_by(self.player, self.connection.id()) {
                    (seat.inputs).receive(codec, &mut BitReader::new(batch), is_reliable, frame)?;
                }
            }
            _ => {
                return Err(Malformed(
                    "it sent an unknown message, or inputs without a seat",
                ));
            }
        }
        Ok(())
    }

    fn release_seat(&self, seats: &mut Seats, reason: &CloseReason) {
        if let Some(seat) = seats.held_by(self.player, self.connection.id()) {
            seat.was_used |= self.connection.statistics().datagrams_received > 0;
            let is_leaving = matches!(reason, CloseReason::Peer(reason) if reason == LEAVING);
            seat.holder = match seat.was_used && !is_leaving {
                true => Holder::Reconnecting(None),
                false => Holder::Gone,
            };
        }
    }

    /// Tells the client what the match has in place of its schema or content, and closes.
    pub(super) fn report_mismatch(&mut self, kind: u8, listing: &Listing, reason: &str) {
        let message = [&[kind], listing.to_text().as_bytes()].concat();
        self.send_or_abort(|connection| connection.send_reliable(&message));
        self.connection.close(reason);
    }

    /// Sends the match's content if the client has other, one bundle at a time. State follows the
    /// first.
    pub(super) fn sync_content(&mut self, bundle: &Bundle, publisher: &Publisher) {
        if self.content.is_loading || !self.connection.is_open() {
            return;
        }
        if let Some((message, start)) = self.content.unsent.take() {
            self.send_bundle_part(message, start);
        } else if self.content.hash == bundle.hash {
            let viewer = match self.sees_all {
                true => Viewer::of_everything(),
                false => Viewer::of(self.viewer()),
            };
            self.subscription
                .get_or_insert_with(|| Subscription::new(publisher, viewer));
        } else if self.content.is_pinned {
            let listing = Listing::of_assets(&bundle.assets);
            self.report_mismatch(to_client::CONTENT_DIFFERS, &listing, "the content differs");
        } else {
            (self.content.hash, self.content.is_loading) = (bundle.hash, true);
            if self.connection.send_reliable(&bundle.message).is_err() {
                self.send_bundle_part(bundle.message.clone(), 1);
            }
        }
    }

    fn send_bundle_part(&mut self, message: Arc<[u8]>, start: usize) {
        let bytes_max = (self.connection.reliable_bytes_max() / 2).clamp(1, BUNDLE_PART_BYTES_MAX);
        let end = message.len().min(start + bytes_max);
        let is_last = end == message.len();
        let kind = if is_last {
            to_client::BUNDLE
        } else {
            to_client::BUNDLE_PART
        };
        let part = [&[kind], &message[start..end]].concat();
        self.send_or_abort(|connection| connection.send_reliable(&part));
        self.content.is_loading = true;
        self.content.unsent = (!is_last).then_some((message, end));
    }

    /// Whose sight it has, unless it sees all.
    pub(super) fn viewer(&self) -> PlayerId {
        self.player.unwrap_or(PlayerId::NONE)
    }

    pub(super) fn send_messages(
        &mut self,
        outbox: &Outbox,
        publisher: &Publisher,
        batch: &mut Vec<u8>,
    ) {
        if outbox.messages.is_empty() {
            return;
        }
        let (player, sees_all, subscription) =
            (self.player, self.sees_all, self.subscription.take());
        let viewer = self.viewer();
        let is_for_client = |message: &&EncodedMessage| match (message.recipient, message.target) {
            (Some(_), _) => message.recipient == player,
            (None, Some(target)) => {
                sees_all
                    || subscription.as_ref().is_some_and(|it| {
                        (outbox.is_witness(message, viewer))
                            .unwrap_or_else(|| it.saw(publisher, target))
                    })
            }
            (None, None) => true,
        };
        for (is_reliable, bytes_max) in [(true, BATCH_BYTES_MAX), (false, PAYLOAD_BYTES_MAX)] {
            let mut messages = (outbox.messages.iter())
                .filter(|message| message.is_reliable == is_reliable)
                .filter(is_for_client)
                .peekable();
            while let Some(frame) = messages.peek().map(|it| it.frame) {
                batch.clear();
                if self.wants_frames {
                    batch.push(to_client::TIMED_MESSAGES);
                    put_varint(batch, frame);
                } else {
                    batch.push(to_client::MESSAGES);
                }
                let mut has_secret = false;
                while let Some(message) = messages.next_if(|next| {
                    next.frame == frame && batch.len() + next.bytes.len() < bytes_max
                }) {
                    let is_predicted = self.bases.is_some() && message.predictor == player;
                    let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
                    batch.push(
                        flag(message.recipient.is_some(), message_flags::PRIVATE)
                            | flag(is_predicted, message_flags::PREDICTED),
                    );
                    batch.extend_from_slice(&outbox.bytes[message.bytes.clone()]);
                    has_secret |= message.recipient.is_some() || message.target.is_some();
                }
                if is_reliable && has_secret {
                    // Compressed, its size would tell whether other players' text matches the secret.
                    self.send_or_abort(|connection| connection.send_uncompressed(batch));
                } else if is_reliable {
                    self.send_or_abort(|connection| connection.send_reliable(batch));
                } else {
                    // It fits, so it fails only on a connection that is closing.
                    let _ = self.connection.send_unreliable(batch);
                }
            }
        }
        self.subscription = subscription;
    }

    /// A client that would miss a reliable message is dropped instead.
    fn send_or_abort(&mut self, send: impl FnOnce(&mut Connection) -> Result<(), SendError>) {
        if self.connection.is_open()
            && let Err(error) = send(&mut self.connection)
        {
            self.connection.abort(&error.to_string());
        }
    }

    pub(super) fn flush(
        &mut self,
        now: Time,
        link: &dyn Link,
        publisher: &mut Publisher,
        [out, state]: &mut [Vec<u8>; 2],
    ) {
        self.connection.flush(now, link, |number, payload| {
            let Some(subscription) = &mut self.subscription else {
                return 0;
            };
            out.clear();
            let is_states_turn = self.is_states_turn && subscription.is_due(publisher);
            if let (Some(bases), false) = (&mut self.bases, is_states_turn) {
                bases.write(out);
            }
            let (start, room) = (out.len(), payload.len() - out.len());
            if room < SHARED_BYTES_MIN || !subscription.write(publisher, state, room, number.get())
            {
                state.clear();
            }
            self.is_states_turn = start > 0 && subscription.is_due(publisher);
            payload[..start].copy_from_slice(out);
            payload[start..][..state.len()].copy_from_slice(state);
            start + state.len()
        });
    }

    pub(super) fn info(&self, seats: &Seats) -> ClientInfo {
        let seat = self.player.and_then(|player| seats.by_player.get(&player));
        ClientInfo {
            account: self.claims.account().into(),
            player: self.player,
            address: self.connection.peer(),
            connection: self.connection.statistics(),
            corrections: self.corrections,
            inputs_late: seat.map_or(0, |seat| seat.inputs.late + seat.held.late),
            inputs_refused: seat.map_or(0, |seat| seat.inputs.refused + seat.held.refused),
        }
    }
}
