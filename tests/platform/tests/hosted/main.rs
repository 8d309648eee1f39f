//! Games on an embedded platform, in one binary so that it links once.
// The tests signal processes, and use a shell.
#![cfg(unix)]

mod agones;
mod embedding;
mod format_1;
mod guide;
mod http;
mod merging;
mod moving;
mod playing;
mod profiles;
mod queueing;
mod stage;
