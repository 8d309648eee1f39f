//! What the macros give generated types.

use mecs_runtime::bytemuck::{self, Zeroable};
use mecs_runtime::primitives::{Opt, Variants};

use crate::schema::{self, Buttons, DEFAULT_HERO, Health, Hero, TYPES, Team};

#[test]
fn structs_convert_to_and_from_bytes() {
    assert_eq!(
        bytemuck::cast::<[u8; 4], Health>([1, 1, 2, 0]),
        Health {
            current: 257,
            max: 2
        }
    );
    assert_eq!(bytemuck::bytes_of(&Hero::zeroed()), [0; 112]);
    assert_eq!(bytemuck::bytes_of(&schema::r#match::zeroed()), [0; 42]);
}

#[test]
fn the_tables_default_equals_the_rust_default() {
    let mut bytes = [0xff; 112];
    TYPES.write_default(TYPES.find("Hero").unwrap(), &mut bytes);
    assert_eq!(bytes, bytemuck::bytes_of(&DEFAULT_HERO));
}

#[test]
fn variants_are_listed_and_named_whatever_they_are_called() {
    assert_eq!(Team::ALL, [Team::Red, Team::Blue]);
    assert_eq!(Team::from_name("Blue"), Some(Team::Blue));
    assert_eq!(Team::from_name("blue"), None);
    let names: Vec<_> = <schema::Option as Variants>::ALL
        .iter()
        .map(|v| v.name())
        .collect();
    assert_eq!(names, ["ALL", "name", "gen", "Align"]);
    assert_eq!(
        bytemuck::bytes_of(&Opt::some(schema::Option::r#gen)),
        [1, 0, 2, 0]
    );
}

#[test]
fn flags_never_hold_an_unknown_bit() {
    assert_eq!((!Buttons::FIRE).bits(), 0b110);
    assert_eq!(
        Buttons::from_bits(0b101),
        Some(Buttons::FIRE | Buttons::DUCK)
    );
    assert_eq!(Buttons::from_bits(0b1001), None);
    assert_eq!(Buttons::from_bits_truncate(0xff), Buttons::all());
    assert_eq!(schema::r#move::all().bits(), 1 << 63 | 1);
}

#[test]
fn flags_act_as_sets() {
    let mut held = Buttons::FIRE;
    held.set(Buttons::JUMP, true);
    assert!(held.contains(Buttons::FIRE | Buttons::JUMP) && !held.contains(Buttons::all()));
    assert!(held.intersects(Buttons::all()) && !held.intersects(Buttons::DUCK));
    held ^= Buttons::JUMP | Buttons::DUCK;
    assert_eq!(held & !Buttons::FIRE, Buttons::DUCK);
    held.toggle(Buttons::all());
    assert_eq!(held, Buttons::JUMP);
    held.set(Buttons::JUMP, false);
    assert!(held.is_empty());
}

#[test]
fn flags_print_their_schema_names() {
    assert_eq!(
        format!("{:?}", Buttons::all() - Buttons::JUMP),
        "Buttons(Fire | Duck)"
    );
    assert_eq!(format!("{:?}", schema::r#move::EMPTY), "move(empty)");
}
