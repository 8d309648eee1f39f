//! One browser's socket, made to lose datagrams where TCP would queue them.
//!
//! The transport takes a dropped datagram for a lost one, and later sends the newest values in its
//! place. So a browser that comes back from a stall does not have to read its way through the past.

use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;

use mio::net::TcpStream;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::protocol::{CloseFrame, WebSocketConfig};
use tungstenite::{Bytes, Error, Message, WebSocket};

use crate::link::Clock;
use crate::transport::{Bucket, DATAGRAM_BYTES_MAX, Time};

/// A client speaks at least every 250 ms. One that has not for this long is not reading either, and
/// what it is sent would wait in buffers that only it and its proxies know of.
const SILENCE_MAX: Duration = Duration::from_millis(600);
/// What handling a message costs, as bytes toward the socket's rate.
const MESSAGE_COST_BYTES: usize = 128;

pub(super) struct Socket {
    websocket: WebSocket<Metered>,
    heard_at: Time,
    pub(super) sent_at: Time,
}

/// A stream that fails when it is read faster than a rate. That also bounds what the WebSocket's own
/// loops read, such as a message in endless empty fragments.
pub(super) struct Metered {
    stream: TcpStream,
    bucket: Bucket,
    bytes_per_second: f64,
}

/// Why a socket is to be closed, in words for its page. With none, it has closed by itself.
pub(super) struct Closing(pub Option<(CloseCode, &'static str)>);

pub(super) fn limits() -> WebSocketConfig {
    WebSocketConfig::default()
        .read_buffer_size(4096)
        .write_buffer_size(0)
        .max_write_buffer_size(2 * DATAGRAM_BYTES_MAX)
        .max_message_size(Some(DATAGRAM_BYTES_MAX))
        .max_frame_size(Some(DATAGRAM_BYTES_MAX))
}

impl Socket {
    pub(super) fn new(websocket: WebSocket<Metered>, now: Time) -> Self {
        Self {
            websocket,
            heard_at: now,
            sent_at: now,
        }
    }

    /// Drops the datagram if the peer is silent, or an earlier one is still waiting. The reader
    /// notices a failure.
    pub(super) fn send(&mut self, datagram: &[u8], now: Time) {
        if now - self.heard_at <= SILENCE_MAX && self.websocket.flush().is_ok() {
            self.sent_at = now;
            let _ = (self.websocket).send(Message::Binary(Bytes::copy_from_slice(datagram)));
        }
    }

    /// Writes the rest of a datagram that did not fit.
    pub(super) fn flush(&mut self) {
        let _ = self.websocket.flush();
    }

    /// The next datagram, if one has come.
    pub(super) fn receive(&mut self, now: Time) -> Result<Option<Bytes>, Closing> {
        loop {
            let message = self.websocket.read();
            self.websocket.get_mut().bucket.spend(MESSAGE_COST_BYTES);
            let fault = match message {
                Ok(Message::Binary(datagram)) => {
                    self.heard_at = now;
                    return Ok(Some(datagram));
                }
                Ok(Message::Text(_)) => (CloseCode::Unsupported, "a message is not binary"),
                Ok(_) => continue,
                Err(Error::Capacity(_)) => (CloseCode::Size, "a message is larger than a datagram"),
                Err(Error::Io(error)) => match error.kind() {
                    ErrorKind::WouldBlock => return Ok(None),
                    ErrorKind::Interrupted => continue,
                    ErrorKind::QuotaExceeded => (CloseCode::Policy, "the client sends too fast"),
                    _ => return Err(Closing(None)),
                },
                Err(_) => return Err(Closing(None)),
            };
            return Err(Closing(Some(fault)));
        }
    }

    /// Tells the page why, if that can be done without waiting.
    pub(super) fn close(&mut self, Closing(fault): Closing) {
        let _ = self.websocket.close(fault.map(|(code, reason)| CloseFrame {
            code,
            reason: reason.into(),
        }));
    }
}

impl Metered {
    pub(super) fn new(stream: TcpStream, bytes_per_second: u32) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        // Left alone, the system would hold megabytes for a peer that has stopped reading.
        let options = socket2::SockRef::from(&stream);
        #[cfg(any(target_os = "linux", target_os = "android"))]
        options.set_tcp_notsent_lowat(16 << 10)?;
        #[cfg(not(any(target_os = "linux", target_os = "android")))]
        options.set_send_buffer_size(128 << 10)?;
        Ok(Self {
            stream,
            bucket: Bucket::FULL,
            bytes_per_second: bytes_per_second.into(),
        })
    }
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let rate = self.bytes_per_second;
        if !self.bucket.refill(Clock::real().now(), rate, rate) {
            return Err(ErrorKind::QuotaExceeded.into());
        }
        (self.stream.read(buffer)).inspect(|&length| self.bucket.spend(length))
    }
}

impl Write for Metered {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
