use super::*;

const START: i64 = 1_000_000;

fn server(id: usize, state: InstanceState, seen_at: Option<i64>) -> Instance {
    Instance {
        id: id.to_string(),
        game: String::new(),
        ticket_key: String::new(),
        state,
        region: None,
        handle: None,
        address: None,
        changed_at: START,
        seen_at,
    }
}

fn game_on(instance: Option<usize>, state: MatchState) -> Match {
    Match {
        id: String::new(),
        game: String::new(),
        mode: String::new(),
        queue: None,
        region: None,
        title: String::new(),
        private: false,
        players_max: 8,
        seed: 0,
        assets: None,
        state,
        instance: instance.map(|id| id.to_string()),
        epoch: 1,
        failures: 0,
        outcome: None,
        has_started: true,
        created_at: START,
        changed_at: START,
        empty_since: None,
    }
}

/// The first of these seconds in which a pass takes a step that `is_wanted`.
fn first_second(
    matches: &[Match],
    server: Instance,
    mut seconds: impl Iterator<Item = i64>,
    is_wanted: fn(&Step) -> bool,
) -> Option<i64> {
    let (game, servers, mut timers) = (Game::default(), [server], Timers::default());
    seconds.find(|second| {
        plan(
            &game,
            None,
            matches,
            &servers,
            &mut timers,
            START + 1000 * second,
        )
        .iter()
        .any(is_wanted)
    })
}

#[test]
fn start_up_liveness_and_stopping_have_their_own_deadlines() {
    let declared_dead = |state, seen_at| {
        first_second(&[], server(0, state, seen_at), 0..100, |step| {
            matches!(step, Step::DeclareDead(..))
        })
    };
    assert_eq!(declared_dead(InstanceState::Starting, None), Some(61));
    assert_eq!(declared_dead(InstanceState::Ready, Some(START)), Some(11));
    assert_eq!(
        declared_dead(InstanceState::Draining, Some(START)),
        Some(11)
    );
    assert_eq!(
        declared_dead(InstanceState::Stopping, Some(START)),
        Some(21)
    );
}

#[test]
fn silence_while_the_platform_was_away_does_not_count() {
    let silent = server(0, InstanceState::Ready, Some(START));
    assert_eq!(
        first_second(&[], silent, (0..5).chain(500..600), |step| matches!(
            step,
            Step::DeclareDead(..)
        )),
        Some(511)
    );
}

#[test]
fn live_server_loses_a_match_that_it_does_not_run_or_finish() {
    let live = || server(0, InstanceState::Ready, Some(2 * START));
    let taken = |state| first_second(&[game_on(Some(0), state)], live(), 0..400, |_| true);
    assert_eq!(
        [MatchState::Waiting, MatchState::Ending, MatchState::Running].map(taken),
        [Some(61), Some(61), None]
    );
    assert_eq!(
        first_second(&[], live(), 0..400, |step| matches!(step, Step::Stop(_))),
        Some(301)
    );
}

#[test]
fn matches_are_packed_and_only_what_is_needed_is_launched() {
    use InstanceState::{Draining, Ready, Starting, Stopping};
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let game = Game {
            matches_per_server: random.u16(1..5),
            servers_max: random.u16(1..7),
            ..Game::default()
        };
        let capacity = usize::from(game.matches_per_server);
        let state = |random: &mut fastrand::Rng| {
            random
                .choice([Starting, Ready, Ready, Draining, Stopping])
                .unwrap()
        };
        let servers: Vec<_> = (0..random.usize(..6))
            .map(|id| server(id, state(&mut random), Some(START)))
            .collect();
        let before: Vec<_> = servers
            .iter()
            .map(|it| {
                if it.state == Starting {
                    0
                } else {
                    random.usize(..=capacity)
                }
            })
            .collect();
        let mut waiting = random.usize(..12);
        let running = before
            .iter()
            .enumerate()
            .flat_map(|(id, &load)| (0..load).map(move |_| game_on(Some(id), MatchState::Running)));
        let matches: Vec<_> = running
            .chain((0..waiting).map(|_| game_on(None, MatchState::Waiting)))
            .collect();

        let (mut after, mut launched) = (before.clone(), 0);
        for step in plan(
            &game,
            None,
            &matches,
            &servers,
            &mut Timers::default(),
            START,
        ) {
            match step {
                Step::Place(placed, server) => {
                    assert_eq!(server.state, Ready, "seed {seed}");
                    after[server.id.parse::<usize>().unwrap()] += placed.len();
                    waiting -= placed.len();
                }
                Step::Launch => launched += 1,
                _ => {}
            }
        }
        let ready: Vec<_> = (0..servers.len())
            .filter(|&id| servers[id].state == Ready)
            .collect();
        for &id in &ready {
            assert!(
                after[id] <= capacity && (waiting == 0 || after[id] == capacity),
                "seed {seed}"
            );
            let passed_over = ready
                .iter()
                .any(|&other| before[other] > before[id] && after[other] < capacity);
            assert!(after[id] == before[id] || !passed_over, "seed {seed}");
        }
        let coming = launched + servers.iter().filter(|it| it.state == Starting).count();
        let (active, max) = (ready.len() + coming, usize::from(game.servers_max));
        assert!(coming * capacity >= waiting || active >= max, "seed {seed}");
        assert!(
            launched == 0 || (active <= max && (coming - 1) * capacity < waiting),
            "seed {seed}"
        );
    }
}

#[test]
fn a_match_runs_in_its_region_whose_replica_starts_the_server() {
    let game = Game {
        servers_max: 1,
        ..Game::default()
    };
    let steps = |replica, wanted: Option<&str>, of_server: Option<&str>| {
        let (mut row, mut server) = (
            game_on(None, MatchState::Waiting),
            server(0, InstanceState::Ready, Some(START)),
        );
        (row.region, server.region) = (wanted.map(Into::into), of_server.map(Into::into));
        let (matches, servers) = ([row], [server]);
        let steps = plan(
            &game,
            replica,
            &matches,
            &servers,
            &mut Timers::default(),
            START,
        );
        let word = |step: &Step| match step {
            Step::Place(..) => "place",
            Step::Launch => "launch",
            _ => "other",
        };
        Vec::from_iter(steps.iter().map(word)).join(" ")
    };
    let (eu, us) = (Some("eu"), Some("us"));
    assert_eq!(steps(eu, us, eu), "");
    assert_eq!([steps(us, us, eu), steps(None, us, eu)], ["launch"; 2]);
    assert_eq!(
        [
            steps(us, eu, eu),
            steps(us, None, eu),
            steps(None, us, None)
        ],
        ["place"; 3]
    );
}
