//! Peers that lie about time, input and bases.

use super::*;
use crate::hostile::random_bytes;
use mecs_net::ClientError;
use mecs_net::transport::{
    Arrival, Claims, Config, Connection, Connector, Credentials, Datagram, Listener, Role,
};
use mecs_runtime::Schema as _;

fn varints(numbers: &[u64]) -> Vec<u8> {
    let groups =
        |number: u64| (0..=number.max(1).ilog2() / 7).map(move |group| number >> (7 * group));
    let bytes = numbers.iter().flat_map(|&number| groups(number));
    bytes
        .map(|rest| rest as u8 & 0x7f | u8::from(rest > 0x7f) << 7)
        .collect()
}

/// The player of a bare connection.
struct Cheat {
    link: LocalLink,
    connection: Connection,
}

impl Cheat {
    fn join(duel: &mut Duel) -> Self {
        let link = duel.link.client(path(0));
        let hello = [&[1], &Schema::info().fingerprint.to_le_bytes()[..], &[0; 9]].concat();
        let claims = Credentials::Open(Claims::new("", "cheat", Role::Player).unwrap());
        let (now, server) = (link.now(), duel.link.local_address());
        let mut connector = Connector::new(
            now,
            server,
            claims,
            &hello,
            Config::client(),
            duel.entropy.fork(),
        )
        .unwrap();
        loop {
            if let Some((connection, _)) = connector.drive(&link).unwrap() {
                return Self { link, connection };
            }
            duel.pass(TICK);
        }
    }

    /// Sends a payload, and lets a tick pass.
    fn send(&mut self, duel: &mut Duel, mut payload: &[u8]) {
        self.connection
            .receive_from(&self.link, |_, _| true)
            .unwrap();
        while self.connection.poll_event().is_some() {}
        self.connection
            .flush(self.link.now(), &self.link, |_, out| {
                out[..payload.len()].copy_from_slice(payload);
                std::mem::take(&mut payload).len()
            });
        duel.pass(TICK);
    }
}

/// A payload with one sample, and then so many repeats of it.
fn samples(first_frame: u64, behind: u32, controls: Controls, repeats: usize) -> Vec<u8> {
    let sample = [&behind.to_le_bytes(), controls.as_wire_bytes()].concat();
    let groups = sample.chunks(8).flat_map(|group| [&[0xff], group].concat());
    let start = varints(&[0, 0, first_frame]).into_iter().chain([0b111]);
    start.chain(groups).chain(vec![0; repeats]).collect()
}

#[test]
fn no_claim_about_time_rewinds_beyond_the_history() {
    let mut duel = Duel::new(World::new(7));
    let target = duel.world().spawn(Dummy {
        velocity: Velocity::new(Vec2::X),
        ..Dummy::default()
    });
    let mut cheat = Cheat::join(&mut duel);
    duel.pass(milliseconds(2000));
    for (lateness, behind, granted) in
        [(50, 0, 32.0), (9, 0, 9.0), (0, u32::MAX, 32.0), (0, 0, 0.0)]
    {
        let (now, place) = (
            duel.world().now().get(),
            duel.world().get::<Position>(target).unwrap().value,
        );
        cheat.send(
            &mut duel,
            &samples(now - lateness, behind, pressing(Buttons::ZAP), 0),
        );
        let drawn = Vec::from_iter(duel.world().sent::<Zapped>().map(|it| it.drawn.x));
        assert_eq!(drawn, [place.x - granted], "{lateness}, {behind}");
    }
}

#[test]
fn inputs_for_other_ticks_make_no_hero_quicker_and_invalid_ones_reach_no_system() {
    let mut duel = Duel::new(World::new(7));
    let mut cheat = Cheat::join(&mut duel);
    duel.pass(milliseconds(2000));
    let (hero, now) = (
        hero_of(duel.world(), PlayerId::new(1)).unwrap(),
        duel.world().now().get(),
    );
    cheat.send(
        &mut duel,
        &samples(now - 100, 0, walking(Vec2::splat(f32::INFINITY)), 50),
    );
    cheat.send(&mut duel, &samples(u64::MAX, 0, walking(Vec2::X), 9));
    assert_eq!(
        duel.server.game().clients().next().unwrap().inputs_refused,
        11
    );
    assert_eq!(duel.world().get(hero), Some(&Position::default()));

    cheat.send(&mut duel, &samples(now - 100, 0, walking(Vec2::X), 1000));
    assert_eq!(duel.world().get(hero), Some(&Position::new(Vec2::X * STEP)));
    // The server keeps three seconds of those, and the last repeats.
    duel.pass(milliseconds(6000));
    assert_eq!(
        duel.world().get(hero),
        Some(&Position::new(Vec2::X * STEP * 195.0))
    );
}

#[test]
fn random_payloads_from_clients_leave_the_match_running() {
    let (mut duel, random) = (Duel::at(0), &mut fastrand::Rng::with_seed(1));
    for _ in 0..50 {
        let mut cheat = Cheat::join(&mut duel);
        for _ in 0..3 {
            let start = varints(&[
                random.u64(..16),
                random.u64(..) >> random.u8(..64),
                duel.world().now().get(),
            ]);
            cheat.send(&mut duel, &[start, random_bytes(random, 12)].concat());
        }
        duel.frame();
    }
    duel.tap(Buttons::FIRE);
    duel.run_until(|duel| duel.on_server::<Gun>().last.is_some());
}

/// What becomes of a client whose server sends this snapshot as its base, frame after frame.
fn outcome_of(snapshot: &[u8]) -> Result<Client<Schema>, ClientError> {
    let link = LocalLink::server(Clock::manual());
    let mut listener = Listener::new(ListenerConfig::new(Admission::Open), Entropy::default());
    let join = Join::default().memory_bytes_max(16 << 20);
    let mut client = Client::new(link.client(path(0)), link.local_address(), join)?;
    // An LZ4 block of literals alone.
    let block = [&[0xf0, snapshot.len() as u8 - 15], snapshot].concat();
    let (mut datagram, mut connections) = (Datagram::default(), Vec::<Connection>::new());
    for frame in 1..12 {
        client.update()?;
        while link.receive(&mut datagram, TICK).unwrap() {
            match listener.handle_datagram(link.now(), &mut datagram) {
                Arrival::Reply => link.send(&datagram).unwrap(),
                Arrival::Routed(_) => {
                    connections[0].handle_datagram(link.now(), &datagram, |_, _| true)
                }
                Arrival::Request(request) => {
                    let welcome = [&[16, 1, 0, 0, 0][..], &[0; 16]].concat();
                    connections.push(request.accept(link.now(), &welcome).unwrap());
                }
                _ => {}
            }
        }
        let header = varints(&[
            0,
            frame,
            frame,
            frame,
            snapshot.len() as u64,
            block.len() as u64,
            0,
        ]);
        let mut payload = [&header[..], &block, &varints(&[frame, frame, 0, 0])].concat();
        for connection in &mut connections {
            connection.flush(link.now(), &link, |_, out| {
                out[..payload.len()].copy_from_slice(&payload);
                std::mem::take(&mut payload).len()
            });
        }
        link.clock().advance(TICK);
    }
    Ok(client)
}

#[test]
fn a_damaged_base_never_panics_or_outgrows_the_limit() {
    let columns = Schema::info()
        .components
        .iter()
        .filter(|it| it.replicate || it.input.is_some() || it.name.contains('<'));
    let cell = |name: &str, value: &[u8]| {
        let number = columns.clone().position(|it| it.name == name).unwrap() as u16;
        [&(number << 1).to_le_bytes(), value].concat()
    };
    let hero = Entity::new(3, 1);
    let snapshot = [
        vec![0; 16],
        [&[0; 4][..], &(1_u64 << 3).to_le_bytes(), &[1, 0, 0, 0]].concat(),
        cell("Controls", Controls::default().as_wire_bytes()),
        cell("Origin<Entity>", &[1; 16]),
        cell("Owner", Owner::new(PlayerId::new(1)).as_wire_bytes()),
        cell("Position", &[0; 8]),
        cell("Velocity", Velocity::new(Vec2::X).as_wire_bytes()),
        vec![0xff; 2],
    ]
    .concat();
    let client = outcome_of(&snapshot).unwrap();
    assert!(client.scene().get::<Position>(hero).unwrap().value.x > 0.0);

    let mut errors = std::collections::BTreeSet::new();
    for (at, byte) in (0..snapshot.len()).flat_map(|at| [(at, 0x7f), (at, 0xff)]) {
        let mut damaged = snapshot.clone();
        damaged[at] = byte;
        errors.extend(outcome_of(&damaged).err().map(|error| error.to_string()));
    }
    for cause in [
        "a base is out of range",
        "this client's limit",
        "`Controls`",
    ] {
        assert!(
            errors.iter().any(|it| it.contains(cause)),
            "{cause}: {errors:#?}"
        );
    }
}
