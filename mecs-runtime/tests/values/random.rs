//! The random stream. Changing a pinned value here breaks every recording.

use mecs_runtime::primitives::Random;

#[test]
fn the_stream_is_splitmix64() {
    let mut random = Random::new(0);
    assert_eq!(
        [random.u64(), random.u64()],
        [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]
    );
}

#[test]
fn each_method_follows_the_specification() {
    let mut random = Random::new(42);
    assert_eq!(random.u32(), 3_184_996_902);
    assert_eq!(random.f32(), 2_682_851.0 / 16_777_216.0);
    assert_eq!(random.below(1000), 278);
    assert_eq!(random.range(-50..=50), -16);
    let mut items = [0, 1, 2, 3, 4, 5];
    random.shuffle(&mut items);
    assert_eq!(items, [1, 3, 2, 5, 4, 0]);
}

#[test]
fn the_integer_type_does_not_change_the_draw() {
    for seed in 0..100 {
        let mut random = [Random::new(seed); 4];
        let drawn = random[0].below(200_u8);
        assert_eq!(random[1].below(200_usize), drawn.into());
        assert_eq!(
            random[2].range(-100..100_i8),
            (i16::from(drawn) - 100) as i8
        );
        assert_eq!(random[3].pick(&Vec::from_iter(0..200)), Some(&drawn));
    }
}

#[test]
#[allow(clippy::reversed_empty_ranges)]
fn an_empty_range_gives_its_start_and_draws_nothing() {
    let mut random = Random::new(1);
    assert_eq!(
        [
            random.below(0),
            random.below(-3),
            random.range(5..5),
            random.range(5..=2)
        ],
        [0, 0, 5, 5]
    );
    assert_eq!(
        [random.range(2.0..1.0), random.range(2.0..f32::NAN)],
        [2.0; 2]
    );
    assert_eq!(random.pick::<u8>(&[]), None);
    assert_eq!(random, Random::new(1));
}

#[test]
fn the_widest_and_narrowest_ranges_hold_their_draws() {
    let mut random = Random::new(2);
    assert_eq!(random.range(0..=u64::MAX), Random::new(2).u64());
    for _ in 0..1000 {
        assert_eq!(random.range(1.0..1.0_f32.next_up()), 1.0);
        assert!(random.range(f32::MIN..f32::MAX).is_finite());
        assert!(random.chance(1.0) && !random.chance(0.0));
        assert!((random.unit_vec2().length() - 1.0).abs() < 1e-6);
    }
}

#[test]
fn a_count_that_does_not_divide_the_stream_is_unbiased() {
    // Without the redraw, multiples of three would be half of all draws.
    let mut random = Random::new(3);
    let multiples = (0..9000)
        .filter(|_| random.below(3_u64 << 62).is_multiple_of(3))
        .count();
    assert!((2800..3200).contains(&multiples), "{multiples}");
}
