//! The game's content.

use crate::schema::*;

const MAP: [&str; MAP_TILES] = [
    "...............................",
    "...............#...............",
    "...............#...............",
    ".........1.....#.....2.........",
    "....##........###........##....",
    "....###.................###....",
    ".....##.................##.....",
    "...............................",
    "...........#...*...#...........",
    "...8......##.......##......3...",
    ".........###.......###.........",
    "........###.........###........",
    "..............###..............",
    "...............................",
    "....#.......#.....#.......#....",
    ".####...*...#..*..#...*...####.",
    "....#.......#.....#.......#....",
    "...............................",
    "..............###..............",
    "........###.........###........",
    ".........###.......###.........",
    "...7......##.......##......4...",
    "...........#...*...#...........",
    "...............................",
    ".....##.................##.....",
    "....###.................###....",
    "....##........###........##....",
    ".........6.....#.....5.........",
    "...............#...............",
    "...............#...............",
    "...............................",
];

/// The map, the rules, and the kinds of unit with their weapons.
pub fn content() -> Content {
    build().expect("no two names collide")
}

fn build() -> Result<Content, Box<dyn std::error::Error>> {
    let mut content = Content::new();
    let melee = Weapon {
        range: 1.0,
        sight: 7.0,
        reload_ticks: 48,
        ..Default::default()
    };
    let pike = Weapon {
        range: 1.5,
        damage: 12,
        bonus: 18,
        bonus_against: Classes::MOUNTED,
        slow: Opt::some(Slow::new(0.5, 60)),
        ..melee
    };
    let bow = Weapon {
        range: 5.5,
        damage: 9,
        bonus: 15,
        bonus_against: Classes::INFANTRY,
        projectile_speed: Opt::some(18.0),
        ..melee
    };
    let sabre = Weapon {
        damage: 14,
        bonus: 16,
        bonus_against: Classes::RANGED,
        ..melee
    };
    let frost = Weapon {
        range: 6.5,
        reload_ticks: 24,
        damage: 20,
        projectile_speed: Opt::some(14.0),
        slow: Opt::some(Slow::new(0.4, 120)),
        ..melee
    };
    let mut unit_kinds = List::new();
    for (name, weapon, health, classes, speed, beats) in [
        ("pikeman", pike, 110, Classes::INFANTRY, 3.5, "rider"),
        ("archer", bow, 60, Classes::RANGED, 3.5, "pikeman"),
        ("rider", sabre, 110, Classes::MOUNTED, 6.0, "archer"),
    ] {
        let armament = Armament::new(Tick::ZERO, content.insert(name, weapon)?);
        let (health, body) = (Health::new(health, health), Body::new(0.5, classes));
        content.insert_prefab(
            name,
            Unit {
                armament,
                health,
                body,
                ..Default::default()
            },
        )?;
        let kind = UnitKind::new(
            Str::truncated(name),
            Prefab::named(name),
            speed,
            30,
            45,
            Asset::named(beats),
        );
        unit_kinds
            .push(content.insert(name, kind)?)
            .expect("there is room");
    }
    let armament = Armament::new(Tick::ZERO, content.insert("frost", frost)?);
    let (health, body) = (Health::new(1500, 1500), Body::new(1.5, Classes::BUILDING));
    let income = Income::new(Tick::ZERO, 12, 1);
    content.insert_prefab(
        "base",
        Base {
            armament,
            health,
            body,
            income,
            ..Default::default()
        },
    )?;
    let control = Control {
        radius: 4.0,
        counts_to_capture: 4,
        ..Default::default()
    };
    let income = Income::new(Tick::ZERO, 6, 2);
    content.insert_prefab(
        "shrine",
        CapturePoint {
            control,
            income,
            ..Default::default()
        },
    )?;
    let map = content.insert("crossroads", Map::new(MAP.map(Str::truncated)))?;
    let (base, point) = (Prefab::named("base"), Prefab::named("shrine"));
    *content.singleton_mut() = Rules::new(map, base, point, unit_kinds, 90, 60, 200);
    Ok(content)
}
