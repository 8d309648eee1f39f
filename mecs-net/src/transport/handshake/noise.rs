//! Noise NNpsk0 by way of snow, with the caller's entropy.

use std::cell::Cell;

use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver};
use snow::types::{self, Random};
use snow::{Builder, HandshakeState};

use crate::transport::cipher::{Cipher, Key};
use crate::transport::connection::Keys;
use crate::transport::wire::Writer;
use crate::transport::{DATAGRAM_BYTES_MAX, Entropy};

const PATTERN: &str = "Noise_NNpsk0_25519_AESGCM_SHA256";
/// The pre-shared key of an open server, which everyone knows.
pub(super) const OPEN_SECRET: Key = [0; 32];

pub(super) const ACCEPTED: u8 = 0;
pub(super) const REFUSED: u8 = 1;

pub(super) struct Noise(Box<HandshakeState>);

impl Noise {
    pub fn initiator(secret: &Key, prologue: &[u8], entropy: Entropy) -> Self {
        Self::new(secret, prologue, entropy, |builder| {
            builder.build_initiator()
        })
    }

    pub fn responder(secret: &Key, prologue: &[u8], entropy: Entropy) -> Self {
        Self::new(secret, prologue, entropy, |builder| {
            builder.build_responder()
        })
    }

    fn new(
        secret: &Key,
        prologue: &[u8],
        entropy: Entropy,
        build: fn(Builder) -> Result<HandshakeState, snow::Error>,
    ) -> Self {
        let state = PATTERN.parse().and_then(|pattern| {
            let resolver = Box::new(Resolver(Cell::new(Some(entropy))));
            build(
                Builder::with_resolver(pattern, resolver)
                    .psk(0, secret)?
                    .prologue(prologue)?,
            )
        });
        Self(Box::new(
            state.expect("snow is built with this pattern's algorithms"),
        ))
    }

    /// This end's one message, around what `fill` writes.
    pub fn write(&mut self, fill: impl FnOnce(&mut Writer)) -> Vec<u8> {
        let mut plain = [0; DATAGRAM_BYTES_MAX];
        let mut writer = Writer::new(&mut plain);
        fill(&mut writer);
        let mut message = vec![0; DATAGRAM_BYTES_MAX];
        let length = self.0.write_message(writer.written(), &mut message);
        message.truncate(length.expect("it is this end's turn, and hellos are limited in size"));
        message
    }

    /// The content of the peer's message. A forged one leaves the state as it was.
    pub fn read(&mut self, message: &[u8]) -> Option<Vec<u8>> {
        let mut plain = vec![0; message.len()];
        let length = self.0.read_message(message, &mut plain).ok()?;
        plain.truncate(length);
        Some(plain)
    }

    /// The keys of a finished handshake. snow's own transport mode takes no associated data.
    pub fn keys(&mut self) -> Keys {
        let (client, server) = self.0.dangerously_get_raw_split();
        let (send, receive) = if self.0.is_initiator() {
            (client, server)
        } else {
            (server, client)
        };
        Keys {
            send: Cipher::new(&send),
            receive: Cipher::new(&receive),
        }
    }
}

struct Resolver(Cell<Option<Entropy>>);

impl CryptoResolver for Resolver {
    fn resolve_rng(&self) -> Option<Box<dyn Random>> {
        Some(Box::new(Source(self.0.take()?)))
    }

    fn resolve_dh(&self, choice: &DHChoice) -> Option<Box<dyn types::Dh>> {
        DefaultResolver.resolve_dh(choice)
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn types::Hash>> {
        DefaultResolver.resolve_hash(choice)
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn types::Cipher>> {
        DefaultResolver.resolve_cipher(choice)
    }
}

struct Source(Entropy);

impl Random for Source {
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), snow::Error> {
        self.0.fill(bytes);
        Ok(())
    }
}
