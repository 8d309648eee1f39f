//! A server and its clients on seeded bad networks.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use mecs_net::link::{Clock, Conditions, Link, LocalLink};
use mecs_net::transport::*;

use super::pair::{End, Server, connector, ms, noise};
use crate::seeds::for_seeds;

const CLIENTS: u64 = 3;
const FRAME: Duration = Duration::from_millis(16);

#[test]
fn reliable_messages_arrive_once_and_in_order_on_any_network() {
    for_seeds(50, |seed| _ = simulate(seed));
}

#[test]
fn one_seed_replays_a_whole_simulation() {
    assert_eq!(simulate(5), simulate(5));
    assert_ne!(simulate(5), simulate(6));
}

/// What one end has been given to send.
#[derive(Default)]
struct Script {
    reliable: Vec<Vec<u8>>,
    unreliable: u32,
}

impl Script {
    fn act(&mut self, end: &mut End, random: &mut Rng) {
        let message = match random.u32(..200) {
            0 => Some(noise(random, 20_000)),
            1 => Some(noise(random, 50).repeat(1000)),
            2..60 => Some(random.usize(..200)).map(|length| noise(random, length)),
            _ => None,
        };
        if let Some(message) = message {
            end.connection.send_reliable(&message).unwrap();
            self.reliable.push(message);
        }
        if random.bool() {
            end.connection
                .send_unreliable(&self.unreliable.to_le_bytes())
                .unwrap();
            self.unreliable += 1;
        }
        end.keeps = |number| number.get() % 7 != 0;
        end.payloads_due = random.usize(..3);
        end.payload_bytes = random.usize(8..=PAYLOAD_BYTES_MAX);
    }

    fn is_settled(&self, sender: &End, receiver: &End) -> bool {
        assert_eq!(sender.closed, None);
        receiver.reliable.len() >= self.reliable.len()
            && sender.payloads_due == 0
            && sender
                .offered
                .iter()
                .rev()
                .all(|number| sender.acknowledged.contains(number) || sender.lost.contains(number))
    }

    fn check(&self, sender: &End, receiver: &End) {
        assert!(
            receiver.reliable == self.reliable,
            "the reliable messages differ"
        );
        distinct(&receiver.unreliable);
        let (offered, kept) = (distinct(&sender.offered), distinct(&receiver.kept));
        assert!(distinct(&sender.acknowledged).is_subset(&kept));
        assert!(distinct(&sender.lost).is_subset(&offered));
        assert!(kept.is_subset(&offered) && !kept.is_empty() && !receiver.unreliable.is_empty());
    }
}

fn distinct<T: Ord>(items: &[T]) -> BTreeSet<&T> {
    let set = BTreeSet::from_iter(items);
    assert_eq!(set.len(), items.len(), "something came twice");
    set
}

fn conditions(random: &mut Rng) -> Conditions {
    Conditions::default()
        .loss(0.3 * random.f64())
        .burst_length(1.0 + 2.0 * random.f64())
        .latency(ms(random.u64(..=250)))
        .jitter(ms(random.u64(..=50)))
        .duplication(0.1 * random.f64())
        .reordering(0.1 * random.f64(), ms(random.u64(..200)))
        .seed(random.u64(..))
}

fn simulate(seed: u64) -> Vec<(ConnectionId, Statistics)> {
    let mut random = Rng::with_seed(seed);
    let mut entropy = Entropy::insecure_from_seed(seed);
    let key = TicketKey::generate(&mut entropy);
    let link = LocalLink::server(Clock::manual());
    let mut server = Server::new(ListenerConfig::new(Admission::Tickets(key.clone())), seed);
    let mut clients = Vec::new();
    for index in 0..CLIENTS {
        let claims = Claims::new("arena", &index.to_string(), Role::Player).unwrap();
        let ticket = key.issue(&claims, link.now() + Duration::from_secs(60), &mut entropy);
        let connector = connector(
            &link,
            Credentials::Ticket(ticket),
            index.to_string().as_bytes(),
            random.u64(..),
        );
        let scripts = <[Script; 2]>::default();
        clients.push((
            link.client(conditions(&mut random)),
            connector,
            None::<End>,
            200,
            scripts,
        ));
    }

    let deadline = link.now() + Duration::from_secs(60);
    loop {
        server.step(&link);
        let mut is_settled = true;
        for (client_link, connector, client, frames_left, [up, down]) in &mut clients {
            let Some(client) = client else {
                *client = connector
                    .drive(client_link)
                    .unwrap()
                    .map(|(connection, _)| End::new(connection));
                is_settled = false;
                continue;
            };
            let served = server
                .ends
                .iter_mut()
                .find(|end| end.connection.id() == client.connection.id())
                .unwrap();
            if *frames_left > 0 {
                *frames_left -= 1;
                up.act(client, &mut random);
                down.act(served, &mut random);
                if random.u32(..400) == 0 {
                    client_link.change_address();
                }
            }
            client.receive(client_link);
            client.flush(client_link);
            is_settled = is_settled
                && *frames_left == 0
                && up.is_settled(client, served)
                && down.is_settled(served, client);
        }
        if is_settled {
            break;
        }
        assert!(link.now() < deadline, "it never settled");
        link.clock().advance(FRAME);
    }

    assert_eq!(server.requests.len() as u64, CLIENTS);
    let check = |(_, _, client, _, [up, down]): &(_, _, Option<End>, _, [Script; 2])| {
        let client = client.as_ref().unwrap();
        let served = server
            .ends
            .iter()
            .find(|end| end.connection.id() == client.connection.id())
            .unwrap();
        up.check(client, served);
        down.check(served, client);
        (served.connection.id(), served.connection.statistics())
    };
    clients.iter().map(check).collect()
}
