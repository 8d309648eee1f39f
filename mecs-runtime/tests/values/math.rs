//! Floats, vectors, rotations and fixed point.

use std::f32::consts::{FRAC_PI_2, PI};

use mecs_runtime::mint;
use mecs_runtime::primitives::{Fixed, IVec2, IVec3, Quat, Vec2, Vec3, Vec4, math};

#[test]
fn min_and_max_are_defined_for_zeros_and_nan() {
    for (a, b) in [(0.0_f32, -0.0), (-0.0, 0.0)] {
        assert!(math::min(a, b).is_sign_negative() && math::max(a, b).is_sign_positive());
    }
    for (a, b) in [(f64::NAN, 2.0), (2.0, f64::NAN)] {
        assert_eq!((math::min(a, b), math::max(a, b)), (2.0, 2.0));
    }
    assert_eq!(
        [f32::NAN, -5.0, 1.5, 5.0].map(|x| math::clamp(x, 1.0, 2.0)),
        [1.0, 1.0, 1.5, 2.0]
    );
    assert_eq!(math::clamp(0.0, 3.0, 1.0), 1.0);
}

#[test]
fn each_function_is_close_to_its_namesake_in_std() {
    macro_rules! compare {
        ($($name:ident($x:literal $(, $y:literal)?)),*) => {$(
            let (wide, narrow): (f64, f32) = (math::$name($x $(, $y)?), math::$name($x $(, $y)?));
            let expected = f64::$name($x $(, $y)?);
            assert!((wide - expected).abs() < 1e-12, stringify!($name));
            assert!((f64::from(narrow) - expected).abs() < 1e-6, stringify!($name));
        )*};
    }
    compare! {
        sin(0.7), cos(0.7), tan(0.7), asin(0.7), acos(0.7), atan(0.7), atan2(0.7, -2.0), sinh(0.7),
        cosh(0.7), tanh(0.7), asinh(0.7), acosh(1.7), atanh(0.7), exp(0.7), exp2(0.7), exp_m1(0.7),
        ln(0.7), ln_1p(0.7), log2(0.7), log10(0.7), log(0.7, 3.0), powf(0.7, 1.3), powi(0.7, 5),
        powi(1.7, -3), powi(0.0, 0), cbrt(0.7), hypot(0.7, 2.0)
    }
}

#[test]
fn results_keep_their_bits() {
    let results: [f32; 5] = [
        math::sin(1.0),
        math::cos(1.0),
        math::atan2(1.0, 2.0),
        math::exp(0.5),
        math::ln(3.0),
    ];
    assert_eq!(
        results.map(f32::to_bits),
        [
            0x3f57_6aa4,
            0x3f0a_5140,
            0x3eed_6338,
            0x3fd3_094c,
            0x3f8c_9f54
        ]
    );
    assert_eq!(
        Vec4::new(1e8, 1.0, -1e8, 1.0).dot(Vec4::ONE),
        1.0,
        "sums run from x onwards"
    );
}

#[test]
fn vectors_measure_and_steer() {
    let mut v = Vec2::new(3.0, 4.0);
    assert_eq!((v.length(), v.distance_squared(Vec2::X)), (5.0, 20.0));
    assert_eq!(v.normalize_or_zero(), Vec2::new(0.6, 0.8));
    assert_eq!(
        [2.5, 9.0, -1.0].map(|limit| v.clamp_length_max(limit)),
        [v / 2.0, v, Vec2::ZERO]
    );
    assert_eq!(
        [2.5, 9.0].map(|step| Vec2::ZERO.move_towards(v, step)),
        [0.5 * v, v]
    );
    assert_eq!(
        (Vec2::Y.rotate(v), v.reflect(Vec2::X)),
        (Vec2::new(-4.0, 3.0), Vec2::new(-3.0, 4.0))
    );
    assert_eq!(Vec2::X.angle_to(Vec2::Y), FRAC_PI_2);
    v += -Vec2::ONE * 2.0;
    assert_eq!(format!("{v:?} {v:.1}"), "Vec2(1.0, 2.0) [1.0, 2.0]");
    assert_eq!(
        Vec3::new(1.0, 2.0, 3.0).cross(Vec3::new(4.0, 5.0, 7.0)),
        Vec3::new(-1.0, 5.0, -3.0)
    );
}

#[test]
fn every_vector_replaces_one_axis_and_finds_its_extremes() {
    macro_rules! check {
        ($($vector:expr => $expected:expr,)*) => {$(
            let vector = $vector;
            let seen = (vector.to_array(), vector.min_element(), vector.max_element());
            assert_eq!(seen, $expected);
        )*};
    }
    check! {
        Vec2::ONE.with_x(3.0) => ([3.0, 1.0], 1.0, 3.0),
        Vec3::ONE.with_y(-2.0).with_z(4.0) => ([1.0, -2.0, 4.0], -2.0, 4.0),
        Vec4::ONE.with_w(0.5) => ([1.0, 1.0, 1.0, 0.5], 0.5, 1.0),
        IVec2::ONE.with_y(7) => ([1, 7], 1, 7),
        IVec3::splat(-1).with_z(-5) => ([-1, -1, -5], -5, -1),
    }
    let odd = Vec3::new(f32::NAN, 0.0, -0.0);
    assert_eq!(
        [odd.min_element(), odd.max_element()].map(f32::to_bits),
        [-0.0, 0.0].map(f32::to_bits)
    );
}

#[test]
fn crosses_and_angles_agree_between_vector_types() {
    let (a, b) = (IVec3::new(1, 2, 3), IVec3::new(4, 5, 7));
    assert_eq!(a.cross(b).as_vec3(), a.as_vec3().cross(b.as_vec3()));
    assert_eq!(a.truncate().perp_dot(b.truncate()), a.cross(b).z.into());
    let low = IVec2::splat(i32::MIN);
    assert_eq!(
        low.perp_dot(low.with_x(i32::MAX)),
        i64::MAX - i64::from(i32::MAX)
    );
    assert_eq!(
        Vec2::Y.angle_between(Vec2::X),
        Vec3::Y.angle_between(Vec3::X)
    );
}

#[test]
fn a_vector_without_a_direction_normalizes_to_zero() {
    for x in [0.0, 1e-30, f32::NAN, f32::INFINITY] {
        assert_eq!(Vec3::splat(x).normalize_or_zero(), Vec3::ZERO);
    }
}

#[test]
fn conversions_through_mint_keep_each_axis() {
    let point = mint::Point3::from(Vec3::new(1.0, 2.0, 3.0));
    assert_eq!((point.x, point.y, point.z), (1.0, 2.0, 3.0));
    assert_eq!(mint::Quaternion::from(Quat::default()).s, 1.0);
    assert_eq!(IVec2::from(mint::Vector2 { x: 1, y: 2 }), IVec2::new(1, 2));
}

#[test]
fn integer_vectors_wrap_and_their_measures_do_not() {
    let (low, high) = (IVec3::splat(i32::MIN), IVec3::splat(i32::MAX));
    assert_eq!([high + 1, -low, low / -1, low.abs(), low * -1], [low; 5]);
    assert_eq!(
        (low.length_squared(), low.distance_squared(high)),
        (3 << 62, u64::MAX)
    );
    assert_eq!(
        (low.dot(low), IVec2::new(2, -3).dot(IVec2::new(5, 7))),
        (i64::MAX, -11)
    );
    assert_eq!(low.manhattan_distance(high), 3 * u64::from(u32::MAX));
}

#[test]
fn rotations_compose_and_blend() {
    let (about_x, about_z) = (
        Quat::from_rotation_x(FRAC_PI_2),
        Quat::from_rotation_z(FRAC_PI_2),
    );
    assert!((about_z * Vec3::X).abs_diff_eq(Vec3::Y, 1e-6));
    assert!((about_x * about_z * Vec3::X).abs_diff_eq(Vec3::Z, 1e-6));
    assert!((about_z.inverse() * Vec3::Y).abs_diff_eq(Vec3::X, 1e-6));
    for to in [about_z, -about_z] {
        assert!(
            Quat::IDENTITY
                .slerp(to, 0.25)
                .angle_between(Quat::from_rotation_z(PI / 8.0))
                < 1e-6
        );
    }
    assert!(about_x.slerp(about_x, 0.5).angle_between(about_x) < 1e-6);
    let from = Vec3::new(1.0, 2.0, 3.0).normalize();
    for to in [Vec3::Y, from, -from, (Vec3::X * 0.001 - from).normalize()] {
        assert!(
            (Quat::from_rotation_arc(from, to) * from).abs_diff_eq(to, 1e-3),
            "{to}"
        );
    }
}

#[test]
fn fixed_arithmetic_is_the_exact_result_truncated_and_saturated() {
    let mut rng = fastrand::Rng::with_seed(1);
    let expected = |exact: f64| Fixed::from_bits((exact * 65536.0) as i32);
    for _ in 0..20_000 {
        let [a, b] = [(); 2].map(|()| Fixed::from_bits(rng.i32(..) >> rng.u32(..32)));
        let (x, y) = (a.to_f64(), b.to_f64());
        assert_eq!(
            [
                a + b,
                a - b,
                a * b,
                a / b,
                a.sqrt(),
                a.floor(),
                a.ceil(),
                a.round()
            ],
            [
                x + y,
                x - y,
                x * y,
                x / y,
                x.sqrt(),
                x.floor(),
                x.ceil(),
                x.round()
            ]
            .map(expected),
            "{x} and {y}"
        );
        assert_eq!(Fixed::from_f64(a.to_string().parse().unwrap()), a);
    }
    assert_eq!(
        [-Fixed::MIN, Fixed::MIN.abs(), Fixed::MIN / -1],
        [Fixed::MAX; 3]
    );
    assert_eq!(Fixed::MIN.lerp(Fixed::MAX, Fixed::ONE), Fixed::MAX);
    assert_eq!(Fixed::MAX.lerp(Fixed::MIN, Fixed::MIN), Fixed::MAX);
    assert_eq!(Fixed::from_f32(0.1).to_string(), "0.1");
}
