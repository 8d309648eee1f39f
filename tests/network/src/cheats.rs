//! A client and a server of `duel` that have a connection's keys, and send any payloads.

use crate::duel::*;
use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::{
    Arrival, Claims, Config, Connection, Connector, Credentials, Datagram, Entropy, Listener,
    ListenerConfig, PAYLOAD_BYTES_MAX, Role,
};
use mecs_net::{Admission, Client, ClientError, Join};
use mecs_runtime::Schema as _;
use std::time::Duration;

/// The time of one tick.
pub const TICK: Duration = Duration::from_nanos(1_000_000_000_u64.div_ceil(60));

/// Numbers as a payload has them.
pub fn varints(numbers: &[u64]) -> Vec<u8> {
    let groups =
        |number: u64| (0..=number.max(1).ilog2() / 7).map(move |group| number >> (7 * group));
    let bytes = numbers.iter().flat_map(|&number| groups(number));
    bytes
        .map(|rest| rest as u8 & 0x7f | u8::from(rest > 0x7f) << 7)
        .collect()
}

fn send(connection: &mut Connection, link: &LocalLink, payload: &[u8]) {
    let mut payload = &payload[..payload.len().min(PAYLOAD_BYTES_MAX)];
    connection.flush(link.now(), link, |_, out| {
        out[..payload.len()].copy_from_slice(payload);
        std::mem::take(&mut payload).len()
    });
}

/// The player of a bare connection.
pub struct Cheat {
    link: LocalLink,
    connection: Connection,
}

impl Cheat {
    /// `pass` is to let the server's time pass.
    pub fn join(server: &LocalLink, entropy: Entropy, mut pass: impl FnMut()) -> Self {
        let link = server.client(Conditions::default());
        let hello = [&[1], &Schema::info().fingerprint.to_le_bytes()[..], &[0; 9]].concat();
        let claims = Credentials::Open(Claims::new("", "cheat", Role::Player).unwrap());
        let (now, address) = (link.now(), server.local_address());
        let mut connector =
            Connector::new(now, address, claims, &hello, Config::client(), entropy).unwrap();
        loop {
            if let Some((connection, _)) = connector.drive(&link).unwrap() {
                return Self { link, connection };
            }
            pass();
        }
    }

    /// Sends a payload, and ignores all that has arrived.
    pub fn send(&mut self, payload: &[u8]) {
        (self.connection.receive_from(&self.link, |_, _| true)).unwrap();
        while self.connection.poll_event().is_some() {}
        send(&mut self.connection, &self.link, payload);
    }
}

/// A payload with one sample, and then so many repeats of it.
pub fn samples(first_frame: u64, behind: u32, controls: Controls, repeats: usize) -> Vec<u8> {
    let sample = [&behind.to_le_bytes(), controls.as_wire_bytes()].concat();
    let groups = sample.chunks(8).flat_map(|group| [&[0xff], group].concat());
    let start = varints(&[0, 0, first_frame]).into_iter().chain([0b111]);
    start.chain(groups).chain(vec![0; repeats]).collect()
}

/// A server without a world, and the client that it has seated as player 1.
pub struct FalseServer {
    /// It may take 16 MiB.
    pub client: Client<Schema>,
    link: LocalLink,
    connection: Connection,
}

impl FalseServer {
    /// The client has asked to join, and its next updates bring the welcome.
    pub fn start() -> Self {
        let (link, mut entropy) = (
            LocalLink::server(Clock::manual()),
            Entropy::insecure_from_seed(1),
        );
        let mut listener = Listener::new(ListenerConfig::new(Admission::Open), entropy.fork());
        let join = Join::default().entropy(entropy).memory_bytes_max(16 << 20);
        let (path, mut datagram) = (link.client(Conditions::default()), Datagram::default());
        let mut client = Client::new(path, link.local_address(), join).unwrap();
        loop {
            client.update().unwrap();
            assert!(link.receive(&mut datagram, TICK).unwrap());
            match listener.handle_datagram(link.now(), &mut datagram) {
                Arrival::Reply => link.send(&datagram).unwrap(),
                Arrival::Request(request) => {
                    let welcome = [&[16, 1, 0, 0, 0][..], &[0; 16]].concat();
                    let connection = request.accept(link.now(), &welcome).unwrap();
                    return Self {
                        client,
                        link,
                        connection,
                    };
                }
                _ => {}
            }
        }
    }

    /// Sends a payload, lets a tick pass, and updates the client.
    pub fn send(&mut self, payload: &[u8]) -> Result<(), ClientError> {
        (self.connection.receive_from(&self.link, |_, _| true)).unwrap();
        send(&mut self.connection, &self.link, payload);
        self.link.clock().advance(TICK);
        self.client.update()
    }
}

/// A payload with a snapshot as the base of a frame, and with that frame's state, which is empty.
/// The server has had no input for `late` frames.
pub fn base(frame: u64, late: u64, snapshot: &[u8]) -> Vec<u8> {
    // An LZ4 block of literals alone.
    let mut block = vec![(snapshot.len().min(15) as u8) << 4];
    if let Some(more) = snapshot.len().checked_sub(15) {
        block.extend(vec![0xff; more / 255]);
        block.push((more % 255) as u8);
    }
    block.extend(snapshot);
    let [size, compressed_size] = [snapshot.len(), block.len()].map(|it| it as u64);
    let header = varints(&[0, frame, frame, late.min(frame), size, compressed_size, 0]);
    [header, block, varints(&[frame, frame, 0, 0])].concat()
}

/// The one entity of a [`snapshot`].
pub const HERO: Entity = Entity::new(3, 1);

/// A snapshot of tick 0, in which player 1 has a hero that drifts along x and can shoot.
pub fn snapshot() -> Vec<u8> {
    let columns = (Schema::info().components.iter())
        .filter(|it| it.replicate || it.input.is_some() || it.name.contains('<'));
    let cell = |name: &str, value: &[u8]| {
        let number = columns.clone().position(|it| it.name == name).unwrap() as u16;
        [&(number << 1).to_le_bytes(), value].concat()
    };
    [
        vec![0; 16],
        [&[0; 4][..], &(1_u64 << 3).to_le_bytes(), &[1, 0, 0, 0]].concat(),
        cell("Controls", Controls::default().as_wire_bytes()),
        cell("Gun", Gun::default().as_wire_bytes()),
        cell("Origin<Entity>", &[1; 16]),
        cell("Owner", Owner::new(PlayerId::new(1)).as_wire_bytes()),
        cell("Position", &[0; 8]),
        cell("Velocity", Velocity::new(Vec2::X).as_wire_bytes()),
        vec![0xff; 2],
    ]
    .concat()
}
