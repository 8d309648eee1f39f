//! Making a world that is ready to play.

use crate::schema::*;
use std::fmt;

/// The most units that a match may start with.
pub const MAX_UNITS: u32 = 1_000_000;

/// A match before its first tick. It begins once a player has joined for each team.
///
/// # Errors
/// If the setup is out of range, or the content lacks something that it needs.
pub fn new_match(seed: u64, setup: Setup, content: Content) -> Result<World, SetupError> {
    if !(2..=MAX_TEAMS).contains(&usize::from(setup.teams)) {
        return Err(SetupError::Teams(setup.teams));
    }
    if setup.units > MAX_UNITS {
        return Err(SetupError::Units(setup.units));
    }
    let mut world = World::new(seed);
    world.set_content(content);
    *world.singleton_mut::<Setup>() = setup;

    let rules = world.singleton::<Rules>();
    let unset = [
        ("map", rules.map.is_none()),
        ("base", rules.base.is_none()),
        ("capture_point", rules.capture_point.is_none()),
        ("unit_kinds", rules.unit_kinds.is_empty()),
    ];
    if let Some((field, _)) = unset.into_iter().find(|&(_, is_unset)| is_unset) {
        return Err(SetupError::Rule(field));
    }
    let map = world.asset(rules.map).ok_or(SetupError::Rule("map"))?;
    match setup
        .sides()
        .map(|team| setup.site_of(team))
        .find(|&site| map.find(site).next().is_none())
    {
        Some(site) => Err(SetupError::Site(site.into())),
        None => Ok(world),
    }
}

/// Why a match cannot be set up.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SetupError {
    /// There are too few teams, or too many.
    Teams(u8),
    /// There are more than [`MAX_UNITS`].
    Units(u32),
    /// The content leaves this field of `Rules` empty.
    Rule(&'static str),
    /// The map lacks this digit, and a team would have its base there.
    Site(char),
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Teams(count) => write!(f, "a match has 2 to {MAX_TEAMS} teams, not {count}"),
            Self::Units(count) => write!(
                f,
                "a match starts with at most {MAX_UNITS} units, not {count}"
            ),
            Self::Rule(field) => write!(f, "the content does not set `{field}` of `Rules`"),
            Self::Site(digit) => write!(
                f,
                "the map has no `{digit}`, which a team needs for its base"
            ),
        }
    }
}

impl std::error::Error for SetupError {}
