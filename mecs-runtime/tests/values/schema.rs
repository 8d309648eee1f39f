//! Types and tables in the form that the generator emits, some with awkward names.
#![allow(non_camel_case_types, clippy::upper_case_acronyms)]

use mecs_runtime::primitives::{Asset, Entity, List, Opt, Padding, Quat, Str, Vec2};
use mecs_runtime::reflect::{FieldInfo, TypeId, TypeInfo, Types, VariantInfo};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Team {
    Red,
    Blue,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Buttons {
    bits: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Health {
    pub current: u16,
    pub max: u16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Slot {
    pub locked: bool,
    pub _pad0: Padding<1>,
    pub count: i16,
    pub weight: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Hero {
    pub team: Team,
    pub buttons: Buttons,
    pub name: Str<6>,
    pub health: Health,
    pub slots: List<Slot, 3>,
    pub score: Opt<f64>,
    pub facing: [Quat; 2],
    pub goal: Vec2,
    pub target: Entity,
    pub weapon: Asset<Health>,
    pub _pad0: Padding<4>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct __value;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct flags;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct r#match {
    pub r#type: u8,
    pub __value: u8,
    pub size: [Team; 40],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub enum Option {
    ALL,
    name,
    r#gen,
    Align,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct r#move {
    bits: u64,
}

mod impls {
    ::mecs_runtime::__private::value_enum!(super::Team: u8 { Red, Blue });
    ::mecs_runtime::__private::value_flags!(super::Buttons: u8 {
        /// The trigger.
        FIRE = 0 "Fire",
        JUMP = 1 "Jump",
        DUCK = 2 "Duck",
    });
    ::mecs_runtime::__private::pod_struct!(super::Health: size 4, align 2 { current: 0, max: 2 });
    ::mecs_runtime::__private::value_struct!(super::Slot: size 8, align 4 {
        locked: 0, _pad0: 1, count: 2, weight: 4,
    });
    ::mecs_runtime::__private::value_struct!(super::Hero: size 112, align 8 {
        team: 0, buttons: 1, name: 2, health: 8, slots: 12, score: 40, facing: 56, goal: 88,
        target: 96, weapon: 104, _pad0: 108,
    });
    ::mecs_runtime::__private::pod_struct!(super::__value: size 0, align 1 {});
    ::mecs_runtime::__private::value_struct!(super::flags: size 0, align 1 {});
    ::mecs_runtime::__private::value_struct!(super::r#match: size 42, align 1 {
        r#type: 0, __value: 1, size: 2,
    });
    ::mecs_runtime::__private::value_enum!(super::Option: u16 { ALL, name, r#gen, Align });
    ::mecs_runtime::__private::value_flags!(super::r#move: u64 { ALL = 0 "all", EMPTY = 63 "empty" });
}

pub static TYPES: Types = Types::new(&[
    TypeInfo::BOOL,
    TypeInfo::U16,
    TypeInfo::I16,
    TypeInfo::F32,
    TypeInfo::F64,
    TypeInfo::QUAT,
    TypeInfo::VEC2,
    TypeInfo::ENTITY,
    TypeInfo::enumeration("Team", &[VariantInfo::new("Red"), VariantInfo::new("Blue")]),
    TypeInfo::flags(
        "Buttons",
        &[
            VariantInfo::new("Fire").with_doc("The trigger."),
            VariantInfo::new("Jump"),
            VariantInfo::new("Duck"),
        ],
    ),
    TypeInfo::str("Str<6>", 6),
    TypeInfo::structure(
        "Health",
        4,
        2,
        &[
            FieldInfo::new("current", 0, TypeId::new(1)).with_default(&[80]),
            FieldInfo::new("max", 2, TypeId::new(1))
                .with_default(&[100])
                .with_renamed_from(&["top"]),
        ],
    ),
    TypeInfo::structure(
        "Slot",
        8,
        4,
        &[
            FieldInfo::new("locked", 0, TypeId::new(0)),
            FieldInfo::new("count", 2, TypeId::new(2)).with_default(&[1]),
            FieldInfo::new("weight", 4, TypeId::new(3)),
        ],
    ),
    TypeInfo::list("List<Slot, 3>", 28, 4, TypeId::new(12), 3),
    TypeInfo::opt("Opt<f64>", 16, 8, TypeId::new(4)),
    TypeInfo::array("[Quat; 2]", 32, 4, TypeId::new(5), 2),
    TypeInfo::asset("Asset<Health>", "Health"),
    TypeInfo::structure(
        "Hero",
        112,
        8,
        &[
            FieldInfo::new("team", 0, TypeId::new(8)).with_default(&[1]),
            FieldInfo::new("buttons", 1, TypeId::new(9)),
            FieldInfo::new("name", 2, TypeId::new(10)).with_default(b"Ada"),
            FieldInfo::new("health", 8, TypeId::new(11)),
            FieldInfo::new("slots", 12, TypeId::new(13)),
            FieldInfo::new("score", 40, TypeId::new(14)),
            FieldInfo::new("facing", 56, TypeId::new(15)),
            FieldInfo::new("goal", 88, TypeId::new(6)),
            FieldInfo::new("target", 96, TypeId::new(7)),
            FieldInfo::new("weapon", 104, TypeId::new(16)),
        ],
    ),
    TypeInfo::array("[Slot; 2]", 16, 4, TypeId::new(12), 2),
    TypeInfo::array("Map", 1 << 24, 4, TypeId::new(18), 1 << 20),
    TypeInfo::array("Party", 560, 8, TypeId::new(17), 5),
]);

pub const DEFAULT_HERO: Hero = Hero {
    team: Team::Blue,
    buttons: Buttons::empty(),
    name: Str::__from_str("Ada"),
    health: Health {
        current: 80,
        max: 100,
    },
    slots: List::__from_slice(&[]),
    score: Opt::NONE,
    facing: [Quat::IDENTITY; 2],
    goal: Vec2::ZERO,
    target: Entity::NONE,
    weapon: Asset::NONE,
    _pad0: Padding::ZERO,
};
