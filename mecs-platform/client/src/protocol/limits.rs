//! The sizes past which the platform refuses a request.

use std::time::Duration;

/// The items of a page, if the request does not say.
pub const PAGE_ITEMS_DEFAULT: u32 = 50;
/// The items of a page.
pub const PAGE_ITEMS_MAX: u32 = 200;
/// The name of a game, a mode or a leaderboard: ASCII letters, digits, `-` and `_`.
pub const NAME_BYTES_MAX: usize = 64;
/// The players of a match.
pub const PLAYERS_MAX: u32 = 1024;
/// The members of a party, with those whom it has invited.
pub const PARTY_MEMBERS_MAX: usize = 16;
/// How long a player has to sign in at a provider.
pub const SIGN_IN_LIFE: Duration = Duration::from_secs(600);
/// The address that a provider sends the browser back to.
pub const SIGN_IN_ANSWER_BYTES_MAX: usize = 8 << 10;
/// One asset file.
pub const FILE_BYTES_MAX: usize = 64 << 20;
/// The files of one version of a game's assets.
pub const FILES_MAX: usize = 4096;
/// The save in a checkpoint.
pub const CHECKPOINT_BYTES_MAX: usize = 32 << 20;
/// One addition to a replay.
pub const REPLAY_PART_BYTES_MAX: usize = 4 << 20;
/// The replay of one epoch of a match.
pub const REPLAY_BYTES_MAX: u64 = 1 << 30;
/// One player's data in one game.
pub const PLAYER_DATA_BYTES_MAX: usize = 256 << 10;
/// The changes to players' data in one checkpoint or result.
pub const WRITES_MAX: usize = 16_384;
/// The events of a batch.
pub const BATCH_EVENTS_MAX: usize = 4096;
/// A batch's type table and values together.
pub const BATCH_BYTES_MAX: usize = 4 << 20;
/// One event's fields as JSON, in which names are repeated for each value.
pub const EVENT_JSON_BYTES_MAX: usize = 64 << 10;
/// A batch's fields as JSON.
pub const BATCH_JSON_BYTES_MAX: usize = 32 << 20;
/// The scores of one result.
pub const SCORES_MAX: usize = 4096;
/// How far a score may be from zero. Sums stop here.
pub const SCORE_MAX: i64 = (1 << 53) - 1;
/// What is kept of a match's outcome.
pub const OUTCOME_CHARACTERS_MAX: usize = 256;
/// The bits of a match's seed that travel as one number.
#[doc(hidden)]
pub const SEED_BITS: u32 = 53;
