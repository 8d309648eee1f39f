//! Measures what a server's tick spends in the transport, beside the bare cipher.
//!
//! `cargo run --release -p mecs-net --example transport_cost`

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use mecs_net::transport::*;
use snow::params::CipherChoice;
use snow::resolvers::{CryptoResolver, DefaultResolver};

const CLIENTS: usize = 64;
const DATAGRAMS: usize = 40;
const TICKS: usize = 300;

fn main() -> Result<(), Box<dyn Error>> {
    let mut now = Time::from_unix(Duration::from_secs(1));
    let mut config = ListenerConfig::new(Admission::Open);
    config.connection.send_bytes_per_second_initial = config.connection.send_bytes_per_second_max;
    let mut listener = Listener::new(config, Entropy::default());
    let mut pairs = (0..CLIENTS)
        .map(|_| connect(now, &mut listener))
        .collect::<Result<Vec<_>, _>>()?;

    let cipher = DefaultResolver
        .resolve_cipher(&CipherChoice::AESGCM)
        .ok_or("no AES-GCM")?;
    let (state, mut sealed) = ([1; PAYLOAD_BYTES_MAX], [0; DATAGRAM_BYTES_MAX]);
    let mut sent = vec![Datagram::default(); DATAGRAMS + 1];
    let mut ack = Datagram::default();
    let (mut transport, mut sealing) = (Vec::new(), Vec::new());
    for _ in 0..TICKS {
        now += Duration::from_secs(1) / 60;
        for (server, client) in &mut pairs {
            assert!(client.poll_transmit(now, &mut ack, |_, _| 0));

            let start = Instant::now();
            black_box(listener.handle_datagram(now, &mut ack));
            server.handle_datagram(now, &ack, |_, _| true);
            while black_box(server.poll_event()).is_some() {}
            for datagram in &mut sent[..DATAGRAMS] {
                assert!(server.poll_transmit(now, datagram, |_, space| {
                    space.copy_from_slice(&state);
                    space.len()
                }));
            }
            transport.push(start.elapsed());

            let start = Instant::now();
            for _ in 0..DATAGRAMS {
                black_box(cipher.encrypt(0, &[0; 13], &state, &mut sealed));
            }
            sealing.push(start.elapsed());

            if server.poll_transmit(now, &mut sent[DATAGRAMS], |_, _| 0) {
                client.handle_datagram(now, &sent[DATAGRAMS], |_, _| true);
            }
            for datagram in &sent[..DATAGRAMS] {
                client.handle_datagram(now, datagram, |_, _| true);
            }
        }
    }
    println!("{CLIENTS} clients, {DATAGRAMS} full datagrams each, from the median client");
    for (name, mut times) in [("transport", transport), ("sealing alone", sealing)] {
        times.sort();
        let median = times[times.len() / 2];
        println!(
            "{name}: {:.2?} a tick, {:.0?} a datagram",
            median * CLIENTS as u32,
            median / DATAGRAMS as u32
        );
    }
    Ok(())
}

/// The server's end and the client's.
fn connect(now: Time, listener: &mut Listener) -> Result<(Connection, Connection), Box<dyn Error>> {
    let mut datagram = Datagram::default();
    let credentials = Credentials::Open(Claims::new("match", "player", Role::Player)?);
    let mut connector = Connector::new(
        now,
        datagram.peer,
        credentials,
        b"",
        Config::client(),
        Entropy::default(),
    )?;
    while connector.poll_transmit(now, &mut datagram)? {
        let mut server = None;
        if let Arrival::Request(request) = listener.handle_datagram(now, &mut datagram) {
            server
                .insert(request.accept(now, b"")?)
                .poll_transmit(now, &mut datagram, |_, _| 0);
        }
        if let (Some(server), Some((client, _))) =
            (server, connector.handle_datagram(now, &datagram)?)
        {
            return Ok((server, client));
        }
    }
    Err("the handshake did not finish".into())
}
