//! Servers and clients, in virtual time unless a test is about threads or sockets.

mod format_1;
mod hostile;
mod hosting;
mod joining;
mod memory;
mod network;
mod playing;
mod simulation;
mod state;
