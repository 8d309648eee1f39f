//! Reliable and unreliable messages.

use std::time::Duration;

use fastrand::Rng;
use mecs_net::link::Conditions;
use mecs_net::transport::*;

use super::pair::{Pair, drain, ms, noise};

#[test]
fn reliable_sizes_around_one_and_two_datagrams_arrive_whole() {
    let mut pair = Pair::new(Conditions::default());
    let mut random = Rng::with_seed(1);
    for size in (0..70).chain(500..520).chain(1130..1210).chain(2300..2350) {
        for message in [noise(&mut random, size), vec![7; size]] {
            pair.server().connection.send_reliable(&message).unwrap();
            pair.run_until(|pair| !pair.client.reliable.is_empty());
            assert_eq!(
                std::mem::take(&mut pair.client.reliable),
                [message],
                "size {size}"
            );
        }
    }
}

#[test]
fn every_size_of_payload_shares_datagrams_with_messages() {
    let mut pair = Pair::new(Conditions::default());
    let mut random = Rng::with_seed(2);
    let mut sent = Vec::new();
    for size in (8..16).chain(1080..=PAYLOAD_BYTES_MAX) {
        sent.push(noise(&mut random, size));
        let server = pair.server();
        (server.payloads_due, server.payload_bytes) = (1, size);
        server
            .connection
            .send_reliable(&sent[sent.len() - 1])
            .unwrap();
        server
            .connection
            .send_unreliable(&sent[sent.len() - 1])
            .unwrap();
        pair.client.connection.send_unreliable(b"ack me").unwrap();
        pair.run(ms(30));
    }
    assert!(pair.client.reliable == sent && pair.client.unreliable == sent);
    assert_eq!(pair.client.kept.len(), sent.len());
    assert_eq!(pair.server().acknowledged.len(), sent.len());
}

#[test]
fn small_messages_share_a_datagram() {
    let mut pair = Pair::new(Conditions::default());
    let before = pair.client.connection.statistics().datagrams_sent;
    for index in 0..50 {
        pair.client.connection.send_reliable(&[index; 10]).unwrap();
        pair.client.connection.send_unreliable(&[index; 5]).unwrap();
    }
    pair.client.flush(&pair.client_link);
    assert_eq!(
        pair.client.connection.statistics().datagrams_sent,
        before + 1
    );
    pair.step(ms(1));
    assert_eq!(
        (pair.server().reliable.len(), pair.server().unreliable.len()),
        (50, 50)
    );
}

#[test]
fn a_large_bundle_is_compressed_and_crosses_a_lossy_link() {
    let mut pair = Pair::new(Conditions::default().loss(0.3).latency(ms(50)));
    let mut random = Rng::with_seed(3);
    let bundle: Vec<u8> = (0..3000)
        .flat_map(|_| noise(&mut random, 100).repeat(10))
        .collect();
    pair.server().connection.send_reliable(&bundle).unwrap();
    let took = pair.run_until(|pair| !pair.client.reliable.is_empty());
    assert!(pair.client.reliable[0] == bundle);
    assert!(pair.server().connection.statistics().bytes_sent < bundle.len() as u64 / 4);
    assert!(took < Duration::from_secs(8), "{took:?}");
}

#[test]
fn a_message_of_the_limit_passes_and_one_byte_more_is_refused() {
    let mut pair = Pair::new(Conditions::default().loss(0.1).jitter(ms(30)));
    let client = &mut pair.client.connection;
    let bytes_max = Config::server().receive_message_bytes_max as usize;
    assert_eq!(client.reliable_bytes_max(), bytes_max);
    assert_eq!(
        client.send_reliable(&vec![0; bytes_max + 1]),
        Err(SendError::TooLarge {
            bytes: bytes_max + 1,
            bytes_max
        })
    );
    assert_eq!(
        client.send_unreliable(&[0; 1161]),
        Err(SendError::TooLarge {
            bytes: 1161,
            bytes_max: 1160
        })
    );
    let message = noise(&mut Rng::with_seed(4), bytes_max);
    for _ in 0..4 {
        client.send_reliable(&message).unwrap();
    }
    pair.run_until(|pair| pair.server().reliable.len() == 4);
    assert!(
        pair.server()
            .reliable
            .iter()
            .all(|received| *received == message)
    );
}

#[test]
fn a_full_queue_refuses_a_message_and_later_takes_it() {
    let mut pair = Pair::with(Conditions::default(), |config| {
        config.send_queue_bytes_max = 1000
    });
    let server = &mut pair.server().connection;
    assert!(matches!(
        server.send_reliable(&noise(&mut Rng::with_seed(5), 2000)),
        Err(SendError::TooLarge { .. })
    ));
    server.send_reliable(&[1; 400]).unwrap();
    server.send_reliable(&[2; 400]).unwrap();
    assert_eq!(server.send_reliable(&[3; 400]), Err(SendError::QueueFull));
    pair.run(ms(50));
    pair.server().connection.send_reliable(&[3; 400]).unwrap();
    pair.run(ms(50));
    assert_eq!(pair.client.reliable, [[1; 400], [2; 400], [3; 400]]);
}

#[test]
fn resends_back_off_exponentially() {
    let mut pair = Pair::new(Conditions::default().latency(ms(20)));
    pair.run(Duration::from_secs(5));
    pair.client.connection.send_reliable(&[1; 300]).unwrap();
    let mut sent_at = Vec::new();
    for _ in 0..8000 {
        pair.client.flush(&pair.client_link);
        if drain(&pair.server_link)
            .iter()
            .any(|datagram| datagram.bytes().len() > 300)
        {
            sent_at.push(pair.clock.now());
        }
        pair.clock.advance(ms(1));
    }
    let gaps: Vec<_> = sent_at
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).as_millis())
        .collect();
    assert!(gaps.len() >= 6 && gaps[0] < 150, "{gaps:?}");
    for gap in gaps.windows(2) {
        assert!(gap[1].abs_diff((2 * gap[0]).min(2000)) <= 2, "{gaps:?}");
    }
}

#[test]
fn a_receiver_that_does_not_poll_holds_bounded_memory_and_loses_nothing() {
    let mut pair = Pair::new(Conditions::default());
    let message = noise(&mut Rng::with_seed(6), 10_000);
    for _ in 0..40 {
        pair.client.connection.send_reliable(&message).unwrap();
    }
    for _ in 0..400 {
        pair.client.receive(&pair.client_link);
        pair.client.flush(&pair.client_link);
        let server = &mut pair.host.ends[0].connection;
        server.receive_from(&pair.server_link, |_, _| true).unwrap();
        server.flush(pair.clock.now(), &pair.server_link, |_, _| 0);
        pair.clock.advance(ms(10));
    }
    let held = pair.server().connection.statistics().reassembly_bytes;
    assert!((100_000..=128 << 10).contains(&held), "{held}");
    pair.run_until(|pair| pair.server().reliable.len() == 40);
    assert!(
        pair.server()
            .reliable
            .iter()
            .all(|received| *received == message)
    );
}

#[test]
fn waiting_unreliable_messages_give_way_to_newer_ones() {
    let mut pair = Pair::new(Conditions::default());
    for index in 0..2000_u16 {
        pair.client
            .connection
            .send_unreliable(&index.to_le_bytes())
            .unwrap();
    }
    pair.run(ms(100));
    assert_eq!(
        pair.server().unreliable,
        Vec::from_iter((1488..2000_u16).map(u16::to_le_bytes))
    );
}
