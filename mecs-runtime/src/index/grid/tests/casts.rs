//! Casts against geometry that is worked out another way, and at their extremes.

use std::sync::Arc;

use super::*;

/// The distance along the segment, by the nearest spot on it as a fraction with exact parts.
fn hit(from: IVec3, to: IVec3, radius: i32, point: IVec3) -> Option<f32> {
    let (offset, gap) = (to - from, point - from);
    let whole = offset.dot(offset).max(1);
    let part = gap.dot(offset).clamp(0, whole);
    let axes = gap.to_array().into_iter().zip(offset.to_array());
    let squared: i128 = axes
        .map(|(gap, offset)| i128::from(i64::from(gap) * whole - i64::from(offset) * part).pow(2))
        .sum();
    let is_near = squared <= i128::from(i64::from(radius) * whole).pow(2);
    is_near.then_some((part as f64 / (whole as f64).sqrt()) as f32)
}

/// Thin casts through many points, so that they go by cells. Whole numbers suit every point type.
fn casts_match_geometry<P: Point>(
    convert: impl Fn(IVec3) -> P,
    radius_of: impl Fn(i32) -> P::Radius,
) {
    let mut by_cells = 0;
    for seed in 0..24 {
        let mut rng = Rng::with_seed(seed);
        let spread = rng.choice([4, 12, 40]).unwrap();
        let any = |rng: &mut Rng, spread: i32| {
            let point = IVec3::ZERO.map(|_| rng.i32(-spread..=spread));
            if P::AXES == 2 { point.with_z(0) } else { point }
        };
        let mut points: Vec<_> = (0..600).map(|_| any(&mut rng, spread)).collect();
        // A point far from the rest makes the buckets hashed.
        points[0].x += 5000 * i32::from(seed % 3 == 0);
        let cell = rng.choice([0.7, 1.0, 2.0, 2.0, 6.0]).unwrap();
        let mut grid = grid_of(cell, points.iter().map(|&point| convert(point)));
        for step in 0..24 {
            if step >= 12 {
                let slot = rng.usize(1..points.len());
                points[slot] = any(&mut rng, spread + 6);
                Arc::make_mut(&mut grid.table)
                    .set(Entity::new(slot as u32, 1), convert(points[slot]));
                Arc::make_mut(&mut grid.table).commit();
            }
            let (from, radius) = (any(&mut rng, spread), rng.i32(0..4));
            let length = rng.choice([1, 1, 3, 9, 100]).unwrap();
            let to = from + any(&mut rng, 1 + step % 3 * 4) * length;
            let mut expected: Vec<_> = (points.iter().zip(0..))
                .filter_map(|(&at, slot)| Some((Entity::new(slot, 1), hit(from, to, radius, at)?)))
                .collect();
            expected.sort_by(|a, b| a.1.total_cmp(&b.1));
            let (from, to) = (convert(from), convert(to));
            let found: Vec<_> = grid.cast(from, to, radius_of(radius)).collect();
            assert_eq!(found, expected, "seed {seed}, step {step}");
            by_cells += usize::from(tested(&grid, from, to, radius.into()) < points.len());
        }
    }
    assert!(by_cells > 200, "{by_cells}");
}

/// How many entries a cast looks at.
fn tested<P: Point>(grid: &Grid<P>, from: P, to: P, radius: f64) -> usize {
    let mut count = 0;
    grid.table
        .candidates_along(&Segment::new(from, to, radius).unwrap(), |range| {
            count += range.len()
        });
    count
}

fn slots<P: Point>(grid: &Grid<P>, from: P, to: P, radius: P::Radius) -> Vec<u32> {
    grid.cast(from, to, radius)
        .map(|hit| hit.0.slot())
        .collect()
}

#[test]
fn every_point_type_matches_geometry() {
    casts_match_geometry(|it| it.truncate().as_vec2(), |radius| radius as f32);
    casts_match_geometry(IVec3::as_vec3, |radius| radius as f32);
    casts_match_geometry(IVec3::truncate, |radius| radius);
    casts_match_geometry(|it| it, |radius| radius);
    casts_match_geometry(|it| it.truncate().as_fixed_vec2(), Fixed::from_int);
    casts_match_geometry(IVec3::as_fixed_vec3, Fixed::from_int);
}

#[test]
fn a_cast_along_a_cell_border_finds_both_sides() {
    let (from, to) = (Vec2::new(3.0, 0.5), Vec2::new(1.0, 0.5));
    assert_eq!(
        slots(&checkerboard(), from, to, 0.5),
        [3, 103, 2, 102, 1, 101]
    );
    assert_eq!(slots(&checkerboard(), from, to, 0.5_f32.next_down()), []);
}

#[test]
fn a_cast_far_longer_than_the_world_is_exact_and_looks_only_nearby() {
    let (grid, start) = (checkerboard(), Vec2::splat(2.0));
    let diagonal = Vec::from_iter((0..100).map(|step| step * 101));
    for far in [1e3, 1e9, 1e30, f32::MAX].map(Vec2::splat) {
        assert_eq!(slots(&grid, start, far, 0.5), diagonal[2..]);
        assert_eq!(slots(&grid, -far, far, 0.0), diagonal);
        assert_eq!(slots(&grid, -far, start, 0.5), diagonal[..3]);
        assert!(tested(&grid, start, far, 0.5) < 1000);
        assert!(tested(&grid, -far, far, 0.5) <= grid.len());
    }
    let (from, to) = (Vec2::new(0.1, 7.0), Vec2::new(1e30, 7.0));
    assert_eq!(slots(&grid, from, to, 0.0), Vec::from_iter(701..800));
}

#[test]
fn a_crowd_that_many_cells_lead_to_is_not_scanned_for_each() {
    let ends = [Vec2::new(0.0, -500.0), Vec2::new(0.0, 500.0)];
    let mut grid = grid_of(1.0, ends);
    (2..5000).for_each(|slot| Arc::make_mut(&mut grid.table).set(Entity::new(slot, 1), Vec2::ZERO));
    assert!(tested(&grid, ends[0], ends[1], 0.0) <= 2 * grid.len());
    assert_eq!(
        slots(&grid, ends[0], ends[1], 0.0),
        Vec::from_iter([0].into_iter().chain(2..5000).chain([1]))
    );
}

#[test]
fn integer_casts_are_exact_across_the_whole_range() {
    let (low, high) = (IVec3::splat(i32::MIN), IVec3::splat(i32::MAX));
    let corner = low.with_x(i32::MAX);
    let grid = grid_of(1.0, [high, IVec3::splat(-5), IVec3::X, corner, low]);
    assert_eq!(slots(&grid, low, high, 0), [4, 1, 0]);
    assert_eq!(slots(&grid, low, high, i32::MAX), [4, 1, 2, 0]);
    assert_eq!(
        slots(&grid, low.with_y(-1), corner.with_y(-1), i32::MAX),
        [4, 1, 3]
    );
    assert_eq!(slots(&grid, low.with_y(0), corner.with_y(0), i32::MAX), [1]);
}

#[test]
fn arguments_that_describe_no_shape_find_nothing() {
    let grid = checkerboard();
    for odd in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY].map(|x| Vec2::new(x, 0.0)) {
        for (from, to) in [(Vec2::ONE, odd), (odd, Vec2::ONE), (odd, odd)] {
            assert_eq!(slots(&grid, from, to, 5.0), []);
        }
    }
    let count = |radius| grid.cast(Vec2::ZERO, Vec2::X, radius).len();
    assert_eq!(
        [-1.0, f32::NAN, -0.0, f32::INFINITY].map(count),
        [0, 0, 2, 10_000]
    );
    assert_eq!(
        slots(&Grid::new(1.0), Vec2::ZERO, Vec2::X, f32::INFINITY),
        []
    );
}
