//! The two stores.
//!
//! The database holds everything that is promised to last. The shared store holds leases, counters
//! and caches, and may be emptied at any moment: all of it comes back from the database and from
//! heartbeats.

pub(crate) mod accounts;
pub(crate) mod chunks;
mod database;
pub(crate) mod instances;
pub(crate) mod matches;
pub(crate) mod operator_log;
pub(crate) mod parties;
mod queue;
pub(crate) mod rosters;
mod server_tokens;
mod shared;
mod statement;

pub(crate) use database::{Database, Transaction, resolve_certificates, sqlite_url};
pub(crate) use queue::queued;
pub(crate) use server_tokens::ServerTokens;
pub(crate) use shared::{Listener, Op, Reply, Shared, Topic};
use statement::state;
pub(crate) use statement::{Argument, Place, ROWS_PER_STATEMENT, Statement, sql};
