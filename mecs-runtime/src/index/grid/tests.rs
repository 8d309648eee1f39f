//! The grid against a scan of every point.

mod casts;
mod waking;

use std::collections::BTreeMap;

use fastrand::Rng;

use super::segment::Segment;
use super::{Grid, Point, Table};
use crate::primitives::{Entity, Fixed, FixedVec2, FixedVec3, IVec2, IVec3, Vec2, Vec3};

const ODD_FLOATS: [f32; 14] = [
    f32::NAN,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::MAX,
    f32::MIN,
    1.5e19,
    2e19,
    -3e9,
    16_777_216.0,
    1e-23,
    -1e-30,
    0.0,
    -0.0,
    -1.0,
];
const ODD_INTEGERS: [i32; 6] = [i32::MIN, i32::MAX, i32::MAX - 1, 1 << 30, 0, -1];

/// Draws the numbers of one scenario.
struct Numbers {
    rng: Rng,
    spread: i32,
    has_odd_ones: bool,
}

impl Numbers {
    fn integer(&mut self) -> i32 {
        if self.has_odd_ones && self.rng.u32(..20) == 0 {
            return self.rng.choice(ODD_INTEGERS).unwrap();
        }
        self.rng.i32(-self.spread..=self.spread)
    }

    /// Often a multiple of a half, or one step beside it.
    fn fixed(&mut self) -> Fixed {
        let halves = self.integer().saturating_mul(Fixed::HALF.to_bits());
        let nudge = self.rng.choice([0, 0, 1, -1, 12_345]).unwrap();
        Fixed::from_bits(halves.saturating_add(nudge))
    }

    /// Often on a cell's border or one step beside it, and often at equal distances.
    fn float(&mut self) -> f32 {
        if self.has_odd_ones && self.rng.u32(..20) == 0 {
            return self.rng.choice(ODD_FLOATS).unwrap();
        }
        let half = self.rng.i32(-self.spread..=self.spread) as f32 / 2.0;
        match self.rng.u32(..5) {
            0 => half.next_up(),
            1 => half.next_down(),
            2 => half + self.rng.f32(),
            _ => half,
        }
    }
}

/// `distance` gives the squared distance of two points, if they are within a radius.
fn matches_a_scan<P: Point, D: PartialOrd>(
    point: impl Fn(&mut Numbers) -> P,
    radius: impl Fn(&mut Numbers) -> P::Radius,
    distance: impl Fn(P, P, P::Radius) -> Option<D>,
) {
    waking::wakes_all_who_could_see(&point, &radius, |a, b, radius| {
        distance(a, b, radius).is_some()
    });
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let spread = rng.choice([2, 8, 30, 200, 5000]).unwrap();
        let mut numbers = Numbers {
            rng: rng.fork(),
            spread,
            has_odd_ones: seed % 3 == 0,
        };
        let cell = rng
            .choice([1.0, 1.0, 0.1, 3.0, 8.0, 50.0, 1e-30, 1e30, 0.0])
            .unwrap();
        let slot_count = rng.choice([3, 40, 400, 400]).unwrap();
        let mut table = Table::<P>::new(cell);
        let mut model = BTreeMap::new();
        for step in 0..16 {
            if step == 0 || rng.u32(..12) == 0 {
                table.clear();
                model.clear();
                for slot in (0..slot_count).filter(|_| rng.u32(..4) > 0) {
                    let (entity, point) = (Entity::new(slot, 1), point(&mut numbers));
                    table.push([(entity, point)]);
                    model.insert(slot, (entity, point));
                }
                table.commit();
            }
            for _ in 0..rng.usize(..12) {
                let entity = Entity::new(rng.u32(..slot_count), rng.u32(1..4));
                if rng.u32(..3) == 0 {
                    table.remove(entity.slot());
                    model.remove(&entity.slot());
                } else {
                    let point = point(&mut numbers);
                    table.set(entity, point);
                    model.insert(entity.slot(), (entity, point));
                }
            }
            table.commit();
            table.expect_queries(rng.choice([0, 1000]).unwrap());
            let grid = Grid::of(table.clone());
            assert_eq!(grid.len(), model.len(), "seed {seed}, step {step}");

            for query in 0..6 {
                let held = rng.choice(model.values()).filter(|_| rng.bool());
                let center = held.map_or_else(|| point(&mut numbers), |held| held.1);
                numbers.spread = (spread >> rng.u32(..6)).max(2);
                let radius = radius(&mut numbers);
                numbers.spread = spread;
                let context = format!("seed {seed}, step {step}, {center:?}, {}", radius.into());
                let near: Vec<_> = (model.values())
                    .filter_map(|&(entity, at)| Some((distance(at, center, radius)?, entity, at)))
                    .collect();

                let expected: Vec<_> = near.iter().map(|hit| (hit.1, hit.2)).collect();
                let found = grid.within(center, radius);
                assert_eq!(found.len(), near.len(), "{context}");
                assert_eq!(
                    found.with_points().collect::<Vec<_>>(),
                    expected,
                    "{context}"
                );

                let (mut by_cell, mut visited) = (expected, Vec::new());
                by_cell.sort_by_key(|&(_, at)| {
                    let [x, y, z] = table.lattice.cell(at);
                    [z, y, x]
                });
                grid.for_each_within(center, radius, |entity, at| visited.push((entity, at)));
                assert_eq!(visited, by_cell, "{context}");

                if query == 0 {
                    let held = rng.choice(model.values()).filter(|_| rng.bool());
                    let other = held.map_or_else(|| point(&mut numbers), |held| held.1);
                    let context = format!("{context}, {other:?}");
                    boxes_and_casts_match(&grid, &model, [center, other], radius, &context);
                }

                for one_in in [1, 7] {
                    let accepts = |entity: Entity| entity.slot().is_multiple_of(one_in);
                    let expected = (near.iter().filter(|hit| accepts(hit.1)))
                        .reduce(|best, hit| if hit.0 < best.0 { hit } else { best });
                    let found = grid.nearest_where(center, radius, accepts);
                    assert_eq!(found, expected.map(|hit| hit.1), "{context}");
                }
            }
        }
    }
}

fn boxes_and_casts_match<P: Point>(
    grid: &Grid<P>,
    model: &BTreeMap<u32, (Entity, P)>,
    [from, to]: [P; 2],
    radius: P::Radius,
    context: &str,
) {
    for (min, max) in [(from, to), (to, from)] {
        let (low, high) = (min.coordinates(), max.coordinates());
        let expected = model.values().copied().filter(|(_, at)| {
            let at = at.coordinates();
            (0..3).all(|axis| low[axis] <= at[axis] && at[axis] <= high[axis])
        });
        assert!(
            grid.within_box(min, max).with_points().eq(expected),
            "{context}"
        );
    }

    // `casts` checks the test of one point. This checks that no cell is missed.
    let segment = Segment::new(from, to, radius.into());
    let mut expected: Vec<_> = (model.values())
        .filter_map(|&(entity, at)| Some((entity, segment.as_ref()?.hit(at)?)))
        .collect();
    expected.sort_by(|a, b| a.1.total_cmp(&b.1));
    assert_eq!(
        Vec::from_iter(grid.cast(from, to, radius)),
        expected,
        "{context}"
    );
    if segment.is_some() {
        let expected = grid.within(from, radius).map(|entity| (entity, 0.0));
        assert!(grid.cast(from, from, radius).eq(expected), "{context}");
    }
}

fn float_within(squared: f32, radius: f32) -> Option<f32> {
    (radius >= 0.0 && squared <= radius * radius).then_some(squared)
}

fn integer_within(a: IVec3, b: IVec3, radius: i32) -> Option<i128> {
    let gaps = a.to_array().into_iter().zip(b.to_array());
    let squared = gaps
        .map(|(a, b)| (i128::from(a) - i128::from(b)).pow(2))
        .sum();
    (radius >= 0 && squared <= i128::from(radius).pow(2)).then_some(squared)
}

fn float_radius(numbers: &mut Numbers) -> f32 {
    let radius = numbers.float();
    if numbers.rng.u32(..8) == 0 {
        radius
    } else {
        2.0 * radius.abs()
    }
}

fn integer_radius(numbers: &mut Numbers) -> i32 {
    let radius = numbers.integer();
    if numbers.rng.u32(..8) == 0 {
        radius
    } else {
        radius.saturating_abs().saturating_mul(2)
    }
}

#[test]
fn vec2_queries_match_a_scan() {
    matches_a_scan(
        |n| Vec2::new(n.float(), n.float()),
        float_radius,
        |a, b, radius| float_within(a.distance_squared(b), radius),
    );
}

#[test]
fn vec3_queries_match_a_scan() {
    matches_a_scan(
        |n| Vec3::new(n.float(), n.float(), n.float()),
        float_radius,
        |a, b, radius| float_within(a.distance_squared(b), radius),
    );
}

#[test]
fn ivec2_queries_match_a_scan() {
    matches_a_scan(
        |n| IVec2::new(n.integer(), n.integer()),
        integer_radius,
        |a, b, radius| integer_within(a.extend(0), b.extend(0), radius),
    );
}

#[test]
fn ivec3_queries_match_a_scan() {
    matches_a_scan(
        |n| IVec3::new(n.integer(), n.integer(), n.integer()),
        integer_radius,
        integer_within,
    );
}

fn fixed_radius(numbers: &mut Numbers) -> Fixed {
    let radius = numbers.fixed();
    if numbers.rng.u32(..8) == 0 {
        radius
    } else {
        radius.abs() * 2
    }
}

#[test]
fn fixed_vec2_queries_match_a_scan() {
    matches_a_scan(
        |n| FixedVec2::new(n.fixed(), n.fixed()),
        fixed_radius,
        |a, b, radius| {
            integer_within(
                a.to_bits().extend(0),
                b.to_bits().extend(0),
                radius.to_bits(),
            )
        },
    );
}

#[test]
fn fixed_vec3_queries_match_a_scan() {
    matches_a_scan(
        |n| FixedVec3::new(n.fixed(), n.fixed(), n.fixed()),
        fixed_radius,
        |a, b, radius| integer_within(a.to_bits(), b.to_bits(), radius.to_bits()),
    );
}

fn grid_of<P: Point>(cell: f32, points: impl IntoIterator<Item = P>) -> Grid<P> {
    let mut table = Table::new(cell);
    table.clear();
    table.push((0..).map(|slot| Entity::new(slot, 1)).zip(points));
    table.commit();
    Grid::of(table)
}

fn checkerboard() -> Grid<Vec2> {
    grid_of(
        1.0,
        (0..10_000).map(|index| IVec2::new(index % 100, index / 100).as_vec2()),
    )
}

#[test]
fn a_point_that_rounding_lets_in_is_found_across_a_cell_border() {
    let beyond = Vec2::new(0.5_f32.next_up(), 0.0);
    assert_eq!(
        grid_of(1.0, [beyond])
            .within(Vec2::new(-1000.0, 0.0), 1000.5)
            .len(),
        1
    );
    assert_eq!(
        grid_of(1e-30, [Vec2::new(1e-23, 0.0)])
            .within(Vec2::ZERO, 0.0)
            .len(),
        1
    );
    assert_eq!(
        grid_of(1.0, [Vec2::splat(f32::MAX)])
            .within(Vec2::splat(-1e30), 2e19)
            .len(),
        1
    );
}

#[test]
fn an_infinite_radius_asks_only_about_entities_nearby() {
    let mut asked = Vec::new();
    let found = checkerboard().nearest_where(Vec2::splat(50.0), f32::INFINITY, |entity| {
        asked.push(entity);
        entity.slot() == 5053
    });
    assert_eq!(found, Some(Entity::new(5053, 1)));
    assert!(asked.len() < 50, "{asked:?}");
    assert_eq!(
        checkerboard().nearest(Vec2::splat(-1e6), f32::INFINITY),
        Some(Entity::new(0, 1))
    );
}

#[test]
fn a_box_may_be_infinite_flat_or_empty() {
    let (grid, far) = (checkerboard(), f32::INFINITY);
    let slots = |min: [f32; 2], max: [f32; 2]| {
        Vec::from_iter(grid.within_box(min.into(), max.into()).map(Entity::slot))
    };
    assert_eq!(slots([1.0, 2.0], [2.0, 3.0]), [201, 202, 301, 302]);
    assert_eq!(slots([-far, 7.0], [far, 7.0]), Vec::from_iter(700..800));
    assert_eq!(slots([-far; 2], [far; 2]), Vec::from_iter(0..10_000));
    assert_eq!(slots([2.0, -far], [1.0, far]), []);
    assert_eq!(slots([f32::NAN, 0.0], [far; 2]), []);
}

#[test]
fn large_results_nest_and_cross_threads() {
    let grid = checkerboard();
    let (mut outer, center) = (grid.within(Vec2::ZERO, 1000.0), Vec2::splat(50.0));
    assert_eq!(outer.next(), Some(Entity::new(0, 1)));
    assert_eq!(grid.within(center, 10.0).len(), 317);
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(grid.within(center, 10.0).len(), 317));
        scope.spawn(|| assert!(outer.map(Entity::slot).eq(1..10_000)));
    });
}

#[test]
fn one_wandering_entity_neither_sorts_each_commit_nor_piles_up_tombstones() {
    let mut grid = Table::clone(&checkerboard().table);
    let mut sorts = 0;
    for step in 0..5000 {
        grid.set(Entity::new(7, 1), Vec2::new(step as f32, 3.0));
        grid.commit();
        sorts += usize::from(grid.entities.len() == 10_000);
        assert!(grid.entities.len() < 11_000);
    }
    assert!((1..10).contains(&sorts), "{sorts}");
}

#[test]
fn entities_in_rows_that_share_buckets_are_each_found_once() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let cluster: Vec<_> = (0..rng.usize(40..120))
            .map(|_| Vec2::new(rng.f32(), rng.f32()) * 5.0)
            .collect();
        let grid = grid_of(1.0, cluster.iter().copied().chain([Vec2::splat(1e6)]));
        for &center in &cluster {
            let expected = (0..)
                .zip(&cluster)
                .filter(|(_, at)| at.distance_squared(center) <= 6.25);
            let found = grid.within(center, 2.5).map(Entity::slot);
            assert!(found.eq(expected.map(|(slot, _)| slot)), "seed {seed}");
        }
    }
}
