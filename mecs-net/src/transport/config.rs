//! The limits and timers that an application may set.

use std::time::Duration;

use super::TicketKey;

/// One end's settings for a connection. Start from [`server`](Self::server) or
/// [`client`](Self::client).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// How long a handshake may take, and the peer stay silent. It may go twice as long without
    /// acknowledging anything, and a reliable message three times as long without progress.
    pub timeout: Duration,
    /// The pace at which sending starts.
    pub send_bytes_per_second_initial: u32,
    /// Congestion never slows sending below this.
    pub send_bytes_per_second_min: u32,
    /// The bandwidth budget. It wins over the two above.
    pub send_bytes_per_second_max: u32,
    /// How much of the reliable messages, as compressed, may wait for acknowledgement.
    pub send_queue_bytes_max: u32,
    /// Datagrams beyond this rate are dropped. The peer is told, and paces itself below it.
    pub receive_bytes_per_second_max: u32,
    /// The largest reliable message to accept, uncompressed. The peer is told.
    pub receive_message_bytes_max: u32,
}

impl Config {
    /// Sends much and accepts little.
    pub fn server() -> Self {
        Self {
            timeout: Duration::from_secs(10),
            send_bytes_per_second_initial: 256 << 10,
            send_bytes_per_second_min: 32 << 10,
            send_bytes_per_second_max: 4 << 20,
            send_queue_bytes_max: 20 << 20,
            receive_bytes_per_second_max: 256 << 10,
            receive_message_bytes_max: 64 << 10,
        }
    }

    /// Accepts much and sends little.
    pub fn client() -> Self {
        Self {
            send_queue_bytes_max: 1 << 20,
            receive_bytes_per_second_max: 128 << 20,
            receive_message_bytes_max: 16 << 20,
            ..Self::server()
        }
    }
}

/// A [`Listener`](super::Listener)'s settings.
///
/// The limits for a host count an IPv4 address or an IPv6 /64, and do not apply to loopback.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListenerConfig {
    /// Who may connect.
    pub admission: Admission,
    /// The settings of each accepted connection.
    pub connection: Config,
    /// How many connections and unanswered requests may exist.
    pub connections_max: usize,
    /// How many of them one host may have.
    pub host_connections_max: usize,
    /// How many handshakes one host may start a second, after a burst of four times as many.
    pub host_handshakes_per_second_max: u32,
}

impl ListenerConfig {
    /// The default limits.
    pub fn new(admission: Admission) -> Self {
        Self {
            admission,
            connection: Config::server(),
            connections_max: 4096,
            host_connections_max: 64,
            host_handshakes_per_second_max: 16,
        }
    }
}

/// Who may connect to a listener.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Admission {
    /// Holders of a ticket sealed with this key.
    Tickets(TicketKey),
    /// Anyone, as whoever they claim to be. Traffic is encrypted, but neither end is
    /// authenticated, so this is for a LAN or one process.
    Open,
}
