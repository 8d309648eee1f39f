//! Servers and clients, in virtual time unless a test is about threads or sockets.

mod network;
mod simulation;
