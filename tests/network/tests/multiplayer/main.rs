//! Servers and clients, in virtual time unless a test is about threads or sockets.

mod crowds;
mod format_1;
mod hostile;
mod hosting;
mod joining;
mod memory;
mod network;
mod orders;
mod playing;
mod prediction;
mod rounds;
mod secrets;
mod secrets_simulation;
#[path = "../../../../mecs-net/tests/net/seeds.rs"]
mod seeds;
mod send_rate;
mod simulation;
mod stalls;
mod state;
mod tickets;
