use std::time::Instant;

use super::*;

fn hold(member: &str, life: i64) -> Op {
    Op::Hold {
        key: "seats".into(),
        member: member.into(),
        life: Span(life),
        capacity: 1,
    }
}

#[test]
fn lease_lapses_and_is_never_shortened() {
    let (mut memory, start) = (memory::Memory::default(), Instant::now());
    let mut is_given =
        |at, op| memory.apply(vec![op], start + Duration::from_millis(at))[0].is_yes();
    assert!(is_given(0, hold("first", 100)));
    assert!(is_given(10, hold("first", 1)));
    assert!(!is_given(99, hold("second", 100)));
    assert!(is_given(100, hold("second", 100)));
    assert!(!is_given(101, hold("first", 100)));
}

#[test]
fn count_starts_again_after_its_window() {
    let (mut memory, start) = (memory::Memory::default(), Instant::now());
    let counts = [0, 60, 99, 100].map(|at| {
        let count = Op::Count {
            key: "rate".into(),
            window: Span(100),
        };
        memory
            .apply(vec![count], start + Duration::from_millis(at))
            .remove(0)
            .0
    });
    assert_eq!(
        counts,
        [["1", "100"], ["2", "40"], ["3", "1"], ["1", "100"]]
    );
}

#[tokio::test]
#[ignore = "needs Redis and Postgres: run .ci/services"]
async fn memory_replies_as_the_store_of_redis_and_postgres_does() {
    let redis = Shared::redis(&std::env::var("MECS_TEST_REDIS").unwrap())
        .await
        .unwrap();
    let (memory, run, mut random) = (Shared::memory(), secrets::id(), fastrand::Rng::with_seed(3));
    for step in 0..2000 {
        let mut word = || {
            random
                .choice(["a", "b", "é\"", "10", "9"])
                .unwrap()
                .to_owned()
        };
        let (slot, member, value, life) = (word(), word(), word(), Span(600_000));
        let key = |kind: &str| format!("{run}/{kind}/{slot}");
        let score = random
            .choice([0, 1, -1, (1_i64 << 53) - 1])
            .unwrap()
            .to_string();
        let op = match random.u8(..13) {
            0 => Op::Get { key: key("text") },
            1 => Op::Put {
                key: key("text"),
                value,
                life,
            },
            2 => Op::PutNew {
                key: key("text"),
                value,
                life,
            },
            3 => Op::Delete {
                key: key("text"),
                only: if random.bool() { value } else { String::new() },
            },
            4 => Op::Count {
                key: key("count"),
                window: life,
            },
            5 => Op::Hold {
                key: key("set"),
                member,
                life,
                capacity: random.u32(1..5),
            },
            6 => Op::Release {
                key: key("set"),
                member,
            },
            7 => Op::Holders { key: key("set") },
            8 => Op::Held { key: key("set") },
            9 => {
                let from = random.choice(["", "1", "2"]).unwrap().to_owned();
                Op::Rank {
                    key: key("rank"),
                    from,
                    to: random.u8(1..3).to_string(),
                    scores: vec![(
                        member,
                        if random.u8(..4) == 0 {
                            String::new()
                        } else {
                            score
                        },
                    )],
                    life,
                }
            }
            10 => Op::Places {
                key: key("rank"),
                start: random.u32(..4),
                count: random.u32(1..4),
            },
            11 => {
                let (prefix, spare) = (
                    format!("{run}/set/"),
                    format!("{value}/{}", random.u8(1..4)),
                );
                Op::HoldAny {
                    key: key("list"),
                    prefix,
                    members: [member]
                        .into_iter()
                        .chain(random.bool().then(|| "friend".into()))
                        .collect(),
                    life,
                    spare,
                    spare_life: life,
                }
            }
            _ => Op::Place {
                key: key("rank"),
                member,
            },
        };
        let mut replies = [
            memory.one(op.clone()).await.unwrap(),
            redis.one(op.clone()).await.unwrap(),
        ];
        for Reply(reply) in &mut replies {
            match op {
                Op::Holders { .. } => reply.sort(),
                Op::Count { .. } => reply.truncate(1),
                _ => {}
            }
        }
        assert_eq!(replies[0], replies[1], "step {step}: {op:?}");
    }
}

#[tokio::test]
#[ignore = "needs Redis and Postgres: run .ci/services"]
async fn announcement_reaches_another_replica_on_redis_and_postgres() {
    let url = std::env::var("MECS_TEST_REDIS").unwrap();
    let (here, there) = (
        Shared::redis(&url).await.unwrap(),
        Shared::redis(&url).await.unwrap(),
    );
    let mut listener = there.listen(Topic::Match("one"));
    // The other's subscription may not stand yet.
    for _ in 0..600 {
        here.announce(Topic::Match("one")).await;
        if tokio::time::timeout(Duration::from_millis(50), listener.0.changed())
            .await
            .is_ok()
        {
            return;
        }
    }
    panic!("nothing arrived");
}
