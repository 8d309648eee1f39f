use super::*;

fn entry(size: usize, rating: i64, window: i64) -> Entry {
    Entry {
        size,
        rating,
        window,
    }
}

fn matches(shape: (usize, usize), entries: &[Entry]) -> Vec<Vec<Vec<usize>>> {
    let groups = group(shape, entries, &mut [], |_, _| false).into_iter();
    let teams = groups.map(|group| match group {
        Group::New(teams) => teams,
        Group::Backfill { .. } => panic!("there is no vacancy"),
    });
    teams.collect()
}

/// Whether some of `sizes` fill `rooms` exactly, by trying everything.
fn can_fill(rooms: &mut [usize], sizes: &[usize]) -> bool {
    let Some((&size, rest)) = sizes.split_first() else {
        return rooms.iter().all(|&room| room == 0);
    };
    can_fill(rooms, rest)
        || (0..rooms.len()).any(|team| {
            let Some(left) = rooms[team].checked_sub(size) else {
                return false;
            };
            rooms[team] = left;
            let is_filled = can_fill(rooms, rest);
            rooms[team] += size;
            is_filled
        })
}

#[test]
fn teams_are_whole_and_within_the_window_and_no_possible_match_is_left() {
    let mut made = 0;
    for seed in 0..1500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (teams, team_size) = (random.usize(1..=3), random.usize(1..=5));
        let entries = (0..random.usize(..10)).map(|_| {
            entry(
                random.usize(1..=team_size + 1),
                random.i64(0..100),
                random.i64(0..120),
            )
        });
        let entries = Vec::from_iter(entries);
        let is_near = |first: usize, other: usize| {
            (entries[first].rating - entries[other].rating).abs() <= entries[first].window
        };
        let mut left = BTreeSet::from_iter(0..entries.len());
        for found in matches((teams, team_size), &entries) {
            let sizes = found
                .iter()
                .map(|team| team.iter().map(|&it| entries[it].size).sum());
            assert_eq!(
                sizes.collect::<Vec<usize>>(),
                vec![team_size; teams],
                "seed {seed}"
            );
            for index in found.concat() {
                assert!(
                    left.remove(&index) && is_near(found[0][0], index),
                    "seed {seed}"
                );
            }
            made += 1;
        }
        for &first in left.iter().filter(|&&it| entries[it].size <= team_size) {
            let mut rooms = vec![team_size; teams];
            rooms[0] -= entries[first].size;
            let others = left.iter().filter(|&&it| it != first && is_near(first, it));
            let sizes = Vec::from_iter(others.map(|&it| entries[it].size));
            assert!(
                !can_fill(&mut rooms, &sizes),
                "seed {seed}: {first} has a match"
            );
        }
    }
    assert!(made > 1000);
}

#[test]
fn the_oldest_gets_the_nearest_and_the_teams_are_even() {
    let entries = [50, 0, 41, 62, 58, 99].map(|rating| entry(1, rating, 100));
    assert_eq!(matches((2, 2), &entries), [[[0, 4], [3, 2]]]);
}

#[test]
fn a_nearer_player_alone_does_not_keep_two_pairs_apart() {
    let entries = [entry(2, 0, 50), entry(1, 1, 50), entry(2, 40, 50)];
    assert_eq!(matches((2, 2), &entries), [[[0], [2]]]);
}

#[test]
fn backfill_comes_first_and_goes_to_the_shortest_team_of_the_nearest_match() {
    let vacancy = |rating, free: [usize; 2]| Vacancy {
        rating,
        free: free.into(),
    };
    let mut vacancies = [
        vacancy(0, [0, 1]),
        vacancy(20, [1, 2]),
        vacancy(500, [2, 2]),
    ];
    let entries =
        [(1, 15), (2, 15), (1, 15), (1, 15), (1, 15), (1, 15)].map(|it| entry(it.0, it.1, 100));
    let groups = group((2, 2), &entries, &mut vacancies, |entry, vacancy| {
        (entry, vacancy) == (2, 1)
    });
    let backfill = |entry, vacancy, team| Group::Backfill {
        entry,
        vacancy,
        team,
    };
    // The pair fits in no vacancy, so it makes a match with the next two.
    let new = Group::New(vec![vec![1], vec![2, 3]]);
    assert_eq!(
        groups,
        [backfill(0, 1, 1), new, backfill(4, 1, 0), backfill(5, 1, 1)]
    );
    let groups = group(
        (2, 2),
        &entries[..1],
        &mut [vacancy(15, [1, 0]), vacancy(0, [0, 1])],
        |_, it| it == 0,
    );
    assert_eq!(groups, [backfill(0, 1, 1)]);
}

#[test]
fn the_largest_matches_are_made_and_hopeless_pools_are_given_up() {
    let crowd =
        |size, count| Vec::from_iter((0..count).map(|rating| entry(size, rating, i64::MAX)));
    assert_eq!(matches((1024, 1), &crowd(1, 2500)).len(), 2);
    assert_eq!(matches((2, 512), &crowd(16, 130)).len(), 2);
    assert_eq!(matches((25, 4), &crowd(3, 3000)).len(), 0);
}
