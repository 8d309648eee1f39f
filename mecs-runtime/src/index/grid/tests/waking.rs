//! Whom changes wake, against a test of every row.

use super::*;
use crate::index::{Interest, LookLog, Woken};
use crate::primitives::{BitSet, bytes_of};

const SLOTS: u32 = 40;

/// Each entry searches around itself. Then a few change, and one more is only touched.
pub(super) fn wakes_all_who_could_see<P: Point>(
    point: impl Fn(&mut Numbers) -> P,
    radius: impl Fn(&mut Numbers) -> P::Radius,
    is_within: impl Fn(P, P, P::Radius) -> bool,
) {
    let mut witnesses = 0;
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let mut numbers = Numbers {
            rng: rng.fork(),
            spread: rng.choice([2, 8, 30]).unwrap(),
            has_odd_ones: seed % 3 == 0,
        };
        let mut table = Table::<P>::new(rng.choice([1.0, 3.0, 8.0, 50.0, 1e-30, 1e30]).unwrap());
        table.changes.is_kept = true;
        let points = Vec::from_iter((0..SLOTS).map(|_| point(&mut numbers)));
        (0..)
            .zip(&points)
            .for_each(|(slot, &at)| table.set(Entity::new(slot, 1), at));
        table.commit();

        let (log, radius, mut interest) = (
            LookLog::default(),
            radius(&mut numbers),
            Interest::default(),
        );
        let rows = Vec::from_iter((0..SLOTS).filter(|&row| {
            log.begin_search(row);
            table.note_around(&log, 1, points[row as usize], radius.into())
        }));
        log.widen(&mut interest);

        let (count, mut touched) = (table.changes.count(), BitSet::default());
        let (first, mut ends) = (rng.u32(..SLOTS - 3), Vec::new());
        for slot in first..first + 3 {
            let (from, to) = (points[slot as usize], point(&mut numbers));
            touched.insert(slot);
            ends.push(from);
            if slot == first {
                table.remove(slot);
            } else if slot == first + 1 && bytes_of(&from) != bytes_of(&to) {
                table.set(Entity::new(slot, 1), to);
                ends.push(to);
            }
        }
        table.commit();
        let mut woken = Vec::new();
        let wake = |whom| {
            if let Woken::Row(row) = whom {
                woken.push(row);
            }
            Some(())
        };
        table
            .wake_since(count, interest, &mut touched, wake)
            .unwrap();
        for row in rows {
            let center = points[row as usize];
            if row == first || ends.iter().any(|&end| is_within(end, center, radius)) {
                assert!(woken.contains(&row), "seed {seed}, row {row}");
                witnesses += 1;
            }
        }
    }
    assert!(witnesses > 1000, "{witnesses} rows prove little");
}

#[test]
fn an_entity_is_a_neighbour_only_of_the_row_that_found_it_and_only_in_that_run() {
    let (log, entity, mut interest) = (LookLog::default(), Entity::new(7, 1), Interest::default());
    log.begin_search(0);
    log.note_neighbour(entity);
    log.note_entity(0, entity);
    log.note_entity(1, entity);
    log.widen(&mut interest);
    log.note_entity(0, entity);
    assert!(interest.has_neighbours);
    assert_eq!(*log.looks(), [(1, 7), (0, 7)]);
}

#[test]
fn a_move_from_infinity_is_never_short() {
    let (mut table, far) = (Table::<Vec2>::new(1e30), Vec2::new(f32::INFINITY, 0.0));
    table.changes.is_kept = true;
    for (slot, point) in [(0, far), (1, far), (1, Vec2::ZERO)] {
        table.set(Entity::new(slot, 1), point);
    }
    table.commit();
    let (interest, mut is_woken) = (
        Interest {
            reach: 1,
            ..Interest::default()
        },
        false,
    );
    table.wake_since(2, interest, &mut BitSet::default(), |whom| {
        is_woken |= matches!(whom, Woken::Row(0));
        Some(())
    });
    assert!(is_woken);
}
