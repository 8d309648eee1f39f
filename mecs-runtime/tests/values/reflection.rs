//! Checking, comparing and printing values through the tables.

use mecs_runtime::bytemuck::{bytes_of, cast_slice};
use mecs_runtime::primitives::{Asset, Entity, List, Opt, Padding, Str, Vec2};
use mecs_runtime::reflect::{
    FieldInfo, Kind, Scalar, TypeId, TypeInfo, Types, ValueRef, VariantInfo,
};

use crate::schema::{Buttons, DEFAULT_HERO, Hero, Slot, TYPES};

const SLOT: Slot = Slot {
    locked: true,
    _pad0: Padding::ZERO,
    count: -2,
    weight: 1.5,
};
const HERO: Hero = Hero {
    buttons: Buttons::FIRE.union(Buttons::DUCK),
    name: Str::__from_str("a\x1b\""),
    slots: List::__from_slice(&[SLOT; 2]),
    score: Opt::some(0.25),
    target: Entity::from_bits(1 << 32 | 12),
    weapon: Asset::named("a"),
    ..DEFAULT_HERO
};

fn id(name: &str) -> TypeId {
    TYPES.find(name).unwrap()
}

#[test]
fn a_value_prints_by_name_with_control_characters_escaped() {
    assert_eq!(
        ValueRef::new(TYPES, id("Hero"), bytes_of(&HERO))
            .unwrap()
            .to_string(),
        "Hero { team: Blue, buttons: Fire | Duck, name: \"a\\u{1b}\\\"\", \
         health: Health { current: 80, max: 100 }, \
         slots: [Slot { locked: true, count: -2, weight: 1.5 }, \
         Slot { locked: true, count: -2, weight: 1.5 }], score: Some(0.25), \
         facing: [Quat(0.0, 0.0, 0.0, 1.0), Quat(0.0, 0.0, 0.0, 1.0)], goal: Vec2(0.0, 0.0), \
         target: 12v1, weapon: Asset(0xe40c292c) }"
    );
}

#[test]
fn fields_and_elements_are_reached_by_name_and_index() {
    let hero = ValueRef::new(TYPES, id("Hero"), bytes_of(&HERO)).unwrap();
    let slots = hero.field("slots").unwrap();
    assert_eq!(
        slots.element(1).unwrap().field("count").unwrap().scalar(),
        Some(Scalar::Signed(-2))
    );
    assert!(
        slots.element(2).is_none() && slots.scalar().is_none() && hero.field("_pad0").is_none()
    );
}

#[test]
fn each_kind_of_fault_is_named_with_its_field() {
    for (offset, byte, message) in [
        (0, 2, " at `team`: there is no variant 2 in an enum of 2"),
        (1, 9, " at `buttons`: bits 0x8 belong to no flag"),
        (2, 0xff, " at `name`: the text is not UTF-8"),
        (7, b'x', " at `name`: unused capacity is not zero"),
        (
            12,
            4,
            " at `slots`: a length of 4 is over the capacity of 3",
        ),
        (24, 2, " at `slots[1].locked`: a bool is 0 or 1, not 2"),
        (25, 1, " at `slots[1]`: padding is not zero"),
        (32, 2, " at `slots`: unused capacity is not zero"),
        (41, 1, " at `score`: an Opt's tag is 0 or 1, not 257"),
        (40, 0, " at `score`: unused capacity is not zero"),
        (111, 1, ": padding is not zero"),
    ] {
        let mut bytes = bytes_of(&HERO).to_vec();
        bytes[offset] = byte;
        let error = TYPES.check(id("Hero"), &bytes).unwrap_err();
        assert_eq!(error.to_string(), format!("invalid `Hero`{message}"));
    }
    let error = TYPES.check(id("Hero"), &[0; 5]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "invalid `Hero`: it takes 112 bytes, not 5"
    );
}

/// The rules, one value at a time.
fn is_valid(id: TypeId, bytes: &[u8]) -> bool {
    let info = TYPES.get(id);
    let all_valid = |item, bytes: &[u8]| {
        bytes
            .chunks(TYPES.get(item).size)
            .all(|bytes| is_valid(item, bytes))
    };
    let is_zero = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
    let counted = |item, header: usize| {
        let used = usize::from(bytes[0]) * TYPES.get(item).size;
        is_zero(&bytes[1..header])
            && (bytes[header..].split_at_checked(used))
                .is_some_and(|(used, rest)| all_valid(item, used) && is_zero(rest))
    };
    match info.kind {
        Kind::Bool => bytes[0] < 2,
        Kind::Enum(variants) => usize::from(bytes[0]) < variants.len(),
        Kind::Flags(flags) => bytes[0] >> flags.len() == 0,
        Kind::Str => {
            str::from_utf8(bytes).is_ok_and(|text| !text.trim_end_matches('\0').contains('\0'))
        }
        Kind::Array { item, .. } => all_valid(item, bytes),
        Kind::Opt { item } => counted(item, info.align),
        Kind::List { item, .. } => counted(item, 4),
        Kind::Struct(fields) => {
            let mut rest = bytes.to_vec();
            fields.iter().all(|field| {
                let range = field.offset..field.offset + TYPES.get(field.type_id).size;
                rest[range.clone()].fill(0);
                is_valid(field.type_id, &bytes[range])
            }) && is_zero(&rest)
        }
        _ => true,
    }
}

#[test]
fn any_changed_byte_is_judged_as_the_rules_say_and_is_seen() {
    let party = [HERO, DEFAULT_HERO, HERO, HERO, DEFAULT_HERO];
    let original: &[u8] = cast_slice(&party);
    for offset in 0..original.len() {
        for flip in [1, 2, 0x80] {
            let mut bytes = original.to_vec();
            bytes[offset] ^= flip;
            let result = TYPES.check(id("Party"), &bytes);
            assert_eq!(
                result.is_ok(),
                is_valid(id("Party"), &bytes),
                "byte {offset} ^ {flip}"
            );
            let path = match result {
                Ok(()) => {
                    TYPES
                        .first_difference(id("Party"), original, &bytes)
                        .unwrap()
                        .path
                }
                Err(error) => error.path().to_owned(),
            };
            assert!(
                path.starts_with(&format!("[{}]", offset / 112)),
                "byte {offset}: {path}"
            );
        }
    }
}

fn hero_with_nans(payload: u32) -> Hero {
    let mut hero = HERO;
    hero.slots[1].weight = f32::from_bits(0x7fc0_0000 ^ payload);
    hero.score
        .set(f64::from_bits((0x7ff8_0000 ^ u64::from(payload)) << 32));
    hero.facing[1].z = hero.slots[1].weight;
    hero.goal = Vec2::new(f32::NEG_INFINITY, -0.0);
    hero.target = Entity::from_bits(u64::MAX);
    hero
}

#[test]
fn only_nans_are_canonicalized() {
    let heroes = [hero_with_nans(1), HERO, hero_with_nans(0x8000_0002)];
    let mut bytes = cast_slice(&heroes).to_vec();
    TYPES.canonicalize_nans(id("Hero"), &mut bytes);
    assert_eq!(
        bytes,
        cast_slice::<_, u8>(&[hero_with_nans(0), HERO, hero_with_nans(0)])
    );
    assert_eq!(
        ["Hero", "Opt<f64>", "Health", "Entity"].map(|name| TYPES.has_floats(id(name))),
        [true, true, false, false]
    );
}

#[test]
fn the_first_nan_is_found_by_path() {
    let find = |hero: Hero| TYPES.find_nan(id("Hero"), bytes_of(&hero));
    assert_eq!(find(hero_with_nans(1)).unwrap(), "slots[1].weight");
    assert_eq!(
        find(Hero {
            score: Opt::some(f64::NAN),
            ..HERO
        })
        .unwrap(),
        "score"
    );
    assert_eq!(
        find(Hero {
            goal: Vec2::splat(f32::INFINITY),
            ..HERO
        }),
        None
    );
}

#[test]
fn differences_ignore_nan_payloads_but_not_the_sign_of_zero() {
    let compare = |a: Hero, b: Hero| {
        TYPES
            .first_difference(id("Hero"), bytes_of(&a), bytes_of(&b))
            .map(|found| found.to_string())
    };
    let mut other = hero_with_nans(2);
    assert_eq!(compare(hero_with_nans(1), other), None);
    other.goal.y = 0.0;
    assert_eq!(
        compare(hero_with_nans(1), other).unwrap(),
        "`goal` is Vec2(-inf, -0.0) against Vec2(-inf, 0.0)"
    );
    assert_eq!(
        compare(
            HERO,
            Hero {
                score: Opt::NONE,
                ..HERO
            }
        )
        .unwrap(),
        "`score` is Some(0.25) against None"
    );
}

#[test]
fn a_16_mib_map_is_handled_in_place() {
    let map = id("Map");
    let mut bytes = vec![0xff; 1 << 24];
    TYPES.write_default(map, &mut bytes);
    assert!(bytes == [0, 0, 1, 0, 0, 0, 0, 0].repeat(1 << 21));
    let text = ValueRef::new(TYPES, map, &bytes).unwrap().to_string();
    assert!(
        text.len() < 10_000 && text.ends_with("... 1048490 more]"),
        "{text}"
    );
    let mut other = bytes.clone();
    other[(1 << 24) - 6] = 9;
    let difference = TYPES.first_difference(map, &bytes, &other).unwrap();
    assert_eq!(
        difference.to_string(),
        "`[1048575][1].count` is 1 against 9"
    );
}

#[test]
fn a_table_built_at_run_time_handles_wide_and_empty_types() {
    let names: Vec<_> = (0..1000).map(|index| format!("V{index}\n")).collect();
    let variants: Vec<_> = names.iter().map(|name| VariantInfo::new(name)).collect();
    let fields = [
        FieldInfo::new("nothing", 0, TypeId::new(3)),
        FieldInfo::new("kind", 0, TypeId::new(0)),
    ];
    let table = [
        TypeInfo::enumeration("Wide", &variants),
        TypeInfo::flags("Full", &variants[..64]),
        TypeInfo::structure("Empty", 0, 1, &[]),
        TypeInfo::array("[Empty; 2]", 0, 1, TypeId::new(2), 2),
        TypeInfo::structure("Both", 2, 2, &fields),
    ];
    let types = Types::new(&table);
    let value = ValueRef::new(types, TypeId::new(4), &[0xe7, 3]).unwrap();
    assert_eq!(
        value.to_string(),
        "Both { nothing: [Empty, Empty], kind: V999\\n }"
    );
    assert_eq!(
        types.check(TypeId::new(4), &[0xe8, 3]).unwrap_err().path(),
        "kind"
    );
    assert_eq!(types.check(TypeId::new(1), &[0xff; 8]), Ok(()));
    assert_eq!(
        [0, 8, 9, 17, 33].map(|count| TypeInfo::flags("", &variants[..count]).size),
        [1, 1, 2, 4, 8]
    );
}
