//! One end of an established connection.
//!
//! Every datagram has a new number, which is also its nonce, and none is ever sent again: what a
//! lost one carried goes into a later one, or is left to the application.

mod frame;
#[cfg(any(test, feature = "fuzzing"))]
pub(super) mod fuzzing;
mod pacer;
mod path;
mod receive;
mod receive_stream;
mod replay_window;
mod send_stream;
mod sent_log;
mod statistics;
#[cfg(test)]
mod tests;
mod transmit;

use std::collections::VecDeque;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use self::pacer::Pacer;
use self::path::Path;
use self::receive_stream::ReceiveStream;
use self::replay_window::ReplayWindow;
use self::send_stream::SendStream;
use self::sent_log::SentLog;
use self::statistics::Estimate;
pub use self::statistics::Statistics;
use super::bucket::Bucket;
use super::cipher::Cipher;
use super::wire::{Reader, Writer, clip_reason};
use super::{
    CloseReason, Config, ConnectionId, Datagram, DatagramNumber, Entropy, PAYLOAD_BYTES_MAX,
    SendError, Time,
};

// Counters travel as their low 32 bits. Both start just short of the wrap, so that every
// connection and every test crosses it.
const FIRST_NUMBER: u64 = (1 << 32) - 16;
const FIRST_OFFSET: u64 = (1 << 32) - 1024;
/// How many datagram numbers each end remembers.
const WINDOW: u64 = 4096;
/// Unreliable messages that wait, in either direction. Beyond it the oldest is dropped.
const UNRELIABLE_QUEUE_MAX: usize = 512;
/// How many times the time-out a reliable message may go without progress.
const STALL_TIMEOUTS: u32 = 3;

/// One end of an encrypted connection. It owns all that it needs, so it can move between threads.
///
/// Each frame or tick, pass it what arrived, drain [`poll_event`](Self::poll_event), and call
/// [`flush`](Self::flush) or drain [`poll_transmit`](Self::poll_transmit).
///
/// | Carries | Size | If lost |
/// |---|---|---|
/// | Reliable messages | Up to the peer's limit | Resent; they arrive once and in order |
/// | Unreliable messages | Up to [`PAYLOAD_BYTES_MAX`] | Gone |
/// | Payloads, written straight into a datagram | Up to [`PAYLOAD_BYTES_MAX`] | The sender is told |
pub struct Connection {
    id: ConnectionId,
    config: Config,
    keys: Keys,
    state: State,
    path: Path,
    window: ReplayWindow,
    sent_log: SentLog,
    pacer: Pacer,
    receive_allowance: Bucket,
    send_stream: SendStream,
    receive_stream: ReceiveStream,
    unreliable_out: VecDeque<Vec<u8>>,
    unreliable_in: VecDeque<Vec<u8>>,
    /// [`Event::Acknowledged`] and [`Event::Lost`].
    deliveries: VecDeque<Event>,
    deferred: Option<Box<Datagram>>,
    /// Whether the peer is known to have the keys.
    confirmed: bool,
    /// Whether a payload left no room for messages in the last datagram. The next then has no payload.
    messages_are_owed: bool,
    reliable_goes_first: bool,
    /// The latest time seen.
    now: Time,
    heard_at: Time,
    heartbeat_at: Time,
    round_trip: Estimate,
    totals: Statistics,
}

/// What a [`Connection`] has to tell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The peer's next reliable message.
    Reliable(Vec<u8>),
    /// An unreliable message. None arrives twice.
    Unreliable(Vec<u8>),
    /// The peer's application kept this datagram's payload. It comes at most once, and may follow
    /// `Lost`.
    Acknowledged(DatagramNumber),
    /// This datagram's payload was declined or is presumed lost. It comes at most once.
    Lost(DatagramNumber),
    /// The last event. Nothing more will be sent, so the connection can be dropped.
    Closed(CloseReason),
}

enum State {
    Open,
    /// Waiting for the reliable messages to be acknowledged.
    Draining {
        reason: CloseReason,
        deadline: Time,
    },
    /// Telling the peer.
    Closing {
        reason: CloseReason,
        copies_left: u8,
        next_at: Time,
    },
    Closed {
        unreported: Option<CloseReason>,
    },
}

pub(crate) struct Keys {
    pub send: Cipher,
    pub receive: Cipher,
}

pub(crate) enum Side {
    Client,
    /// The listener routes to the connection for as long as `_route` lives.
    Server {
        entropy: Entropy,
        _route: Arc<()>,
    },
}

/// What each end tells the other in the handshake.
#[derive(Clone, Copy)]
pub(crate) struct PeerLimits {
    message_bytes_max: u32,
    bytes_per_second_max: u32,
}

impl Connection {
    pub(crate) fn new(
        now: Time,
        id: ConnectionId,
        peer: SocketAddr,
        side: Side,
        keys: Keys,
        config: &Config,
        limits: PeerLimits,
    ) -> Self {
        Self {
            id,
            config: config.clone(),
            keys,
            state: State::Open,
            confirmed: matches!(side, Side::Client),
            path: Path::new(peer, side),
            window: ReplayWindow::new(),
            sent_log: SentLog::new(now),
            pacer: Pacer::new(now, config, limits.bytes_per_second_max),
            receive_allowance: Bucket::FULL,
            send_stream: SendStream::new(limits.message_bytes_max, config.send_queue_bytes_max),
            receive_stream: ReceiveStream::new(config.receive_message_bytes_max),
            unreliable_out: VecDeque::new(),
            unreliable_in: VecDeque::new(),
            deliveries: VecDeque::new(),
            deferred: None,
            messages_are_owed: false,
            reliable_goes_first: false,
            now,
            heard_at: now,
            heartbeat_at: now,
            round_trip: Estimate::default(),
            totals: Statistics::default(),
        }
    }

    /// Queues a message to arrive once and in order. A large one is compressed now.
    pub fn send_reliable(&mut self, message: &[u8]) -> Result<(), SendError> {
        self.check_open()?;
        self.send_stream.push(message, true)
    }

    /// Like [`send_reliable`](Self::send_reliable), for a message whose size must not depend on its
    /// content.
    pub(crate) fn send_uncompressed(&mut self, message: &[u8]) -> Result<(), SendError> {
        self.check_open()?;
        self.send_stream.push(message, false)
    }

    /// Lets an ack wait for a datagram that has more to carry, until this long after the last one.
    pub(crate) fn set_ack_interval(&mut self, interval: Duration) {
        self.window.ack_interval = interval;
    }

    /// Queues a message to be sent once. If 512 are waiting, the oldest is dropped.
    pub fn send_unreliable(&mut self, message: &[u8]) -> Result<(), SendError> {
        self.check_open()?;
        SendError::check_size(message.len(), PAYLOAD_BYTES_MAX)?;
        push_unreliable(&mut self.unreliable_out, message);
        Ok(())
    }

    /// The next event. Messages of different kinds are not ordered with each other.
    pub fn poll_event(&mut self) -> Option<Event> {
        if let Some(delivery) = self.deliveries.pop_front() {
            return Some(delivery);
        }
        match self.receive_stream.pop() {
            Ok(Some(message)) => return Some(Event::Reliable(message)),
            Ok(None) => {}
            Err(violation) => self.start_closing(CloseReason::Violation(violation)),
        }
        if let Some(message) = self.unreliable_in.pop_front() {
            return Some(Event::Unreliable(message));
        }
        match &mut self.state {
            State::Closed { unreported } => unreported.take().map(Event::Closed),
            _ => None,
        }
    }

    /// Delivers the queued reliable messages, for at most the time-out, then tells the peer
    /// `reason`. Keep driving the connection until [`Event::Closed`].
    pub fn close(&mut self, reason: &str) {
        if self.is_open() {
            self.state = State::Draining {
                reason: local(reason),
                deadline: self.now + self.config.timeout,
            };
        }
    }

    /// Like [`close`](Self::close), but gives up what is queued: the next datagram tells the peer.
    pub fn abort(&mut self, reason: &str) {
        self.start_closing(local(reason));
    }

    /// Whether neither end has begun to close.
    pub fn is_open(&self) -> bool {
        matches!(self.state, State::Open)
    }

    /// The id, which is the same at both ends.
    pub fn id(&self) -> ConnectionId {
        self.id
    }

    /// The peer's last proven address.
    pub fn peer(&self) -> SocketAddr {
        self.path.peer
    }

    /// The largest reliable message that the peer accepts.
    pub fn reliable_bytes_max(&self) -> usize {
        self.send_stream.message_bytes_max
    }

    /// The figures as of now.
    pub fn statistics(&self) -> Statistics {
        Statistics {
            round_trip: self.round_trip.mean(),
            jitter: self.round_trip.deviation(),
            receive_loss: self.window.loss,
            send_bytes_per_second: self.pacer.rate() as u32,
            reliable_bytes_queued: self.send_stream.queued_bytes(),
            reassembly_bytes: self.receive_stream.buffered_bytes(),
            ..self.totals
        }
    }

    fn check_open(&self) -> Result<(), SendError> {
        if self.is_open() {
            Ok(())
        } else {
            Err(SendError::Closed)
        }
    }

    fn is_exchanging(&self) -> bool {
        matches!(self.state, State::Open | State::Draining { .. })
    }

    fn start_closing(&mut self, reason: CloseReason) {
        if self.is_exchanging() {
            self.state = State::Closing {
                reason,
                copies_left: transmit::CLOSE_COPIES,
                next_at: self.now,
            };
        }
    }

    /// When the connection counts as [`CloseReason::Stalled`] unless something moves.
    fn stall_deadline(&self) -> Time {
        let waiting_since = self
            .send_stream
            .waiting_since
            .min(self.receive_stream.waiting_since);
        let timeout: Duration = self.config.timeout.saturating_mul(STALL_TIMEOUTS);
        (self.sent_log.acknowledged_at + self.config.timeout.saturating_mul(2))
            .min(waiting_since + timeout)
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Connection")
            .field("id", &self.id)
            .field("peer", &self.path.peer)
            .finish_non_exhaustive()
    }
}

impl PeerLimits {
    pub fn of(config: &Config) -> Self {
        Self {
            message_bytes_max: config.receive_message_bytes_max,
            bytes_per_second_max: config.receive_bytes_per_second_max,
        }
    }

    pub fn read(reader: &mut Reader) -> Option<Self> {
        Some(Self {
            message_bytes_max: reader.u32()?,
            bytes_per_second_max: reader.u32()?,
        })
    }

    pub fn write(self, writer: &mut Writer) {
        writer.u32(self.message_bytes_max);
        writer.u32(self.bytes_per_second_max);
    }
}

fn local(reason: &str) -> CloseReason {
    CloseReason::Local(clip_reason(reason).to_owned())
}

fn push_unreliable(queue: &mut VecDeque<Vec<u8>>, message: &[u8]) {
    if queue.len() == UNRELIABLE_QUEUE_MAX {
        queue.pop_front();
    }
    queue.push_back(message.to_vec());
}
