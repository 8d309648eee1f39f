examples!("networking");

use mecs_net::MatchStatus;
use std::time::Instant;

const LOOPBACK: &str = "127.0.0.1:0";

/// Draws frames until the runner is seen to have obeyed.
fn steer_up(client: &mut Client<Schema>) {
    let (start, mut highest) = (Instant::now(), 0.0);
    while highest == 0.0 {
        assert!(start.elapsed() < Duration::from_secs(30));
        frame(client, Vec2::Y, |place| highest = place.y).unwrap();
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_client_steers_in_one_process() {
    let (_host, mut client) = start(crate::with_runner().0).unwrap();
    steer_up(&mut client);
}

#[test]
fn a_client_steers_over_udp_and_hears_why_the_match_ended() {
    let (host, mut client) = start_on(LOOPBACK, crate::with_runner().0).unwrap();
    steer_up(&mut client);
    host.matches()[0].with(|game| game.end("time is up"));
    let start = Instant::now();
    let error = loop {
        assert!(start.elapsed() < Duration::from_secs(30));
        match frame(&mut client, Vec2::Y, drop) {
            Ok(()) => std::thread::sleep(Duration::from_millis(5)),
            Err(error) => break error,
        }
    };
    assert_eq!(error.to_string(), "disconnected: time is up");
}

#[test]
fn a_ticket_admits_to_a_hosted_match_that_its_hook_ends() {
    let key = TicketKey::generate(&mut Entropy::default());
    let link = UdpLink::loopback(0).unwrap();
    let address = link.local_address();
    let (_host, game) = serve(link, key.clone(), crate::with_runner().0).unwrap();
    let mut client = Client::connect(address, admit(&key, "ada").unwrap()).unwrap();
    client.wait_until_ready(Duration::from_secs(30)).unwrap();

    let mut content = Content::new();
    content.singleton_mut::<Rules>().is_over = true;
    let saved = World::load(&swap_content(&game, content)).unwrap();
    assert_eq!(Vec::from_iter(saved.players()), [client.player().unwrap()]);
    let start = Instant::now();
    while client.update().is_ok() && start.elapsed() < Duration::from_secs(30) {
        std::thread::sleep(Duration::from_millis(5));
    }
    assert_eq!(
        game.with(|game| game.status().clone()),
        MatchStatus::Ended("the match is over".into())
    );
}

#[test]
fn a_match_in_virtual_time_repeats() {
    let [first, second] = [(); 2].map(|()| simulate(crate::with_runner().0).unwrap());
    let places = |client: &Client<Schema>| {
        Vec::from_iter(client.world().select::<&Position>().map(|(_, it)| it.value))
    };
    assert!(places(&first)[0].x > 4.0);
    assert_eq!(places(&first), places(&second));
}

#[test]
fn a_frugal_match_sends_every_third_tick() {
    let (host, _game) = Host::local(frugal(crate::with_runner().0)).unwrap();
    let mut client = host.connect(Join::default()).unwrap();
    client.wait_until_ready(Duration::from_secs(30)).unwrap();
    steer_up(&mut client);
    assert_eq!(client.world().now().get() % 3, 0);
}
