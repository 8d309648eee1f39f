//! The small types that other messages are made of.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        messages! {
            $(#[$doc])*
            #[derive(Eq, Hash, PartialOrd, Ord)]
            pub struct $name(String);
        }

        impl $name {
            /// The id as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.to_owned())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids! {
    /// Names an account for life. It is the account of a `mecs-net` ticket.
    AccountId,
    /// Names a match, on whichever server. It is the match name of a `mecs-net` ticket.
    MatchId,
    /// Names one run of a game server.
    InstanceId,
    /// Names a party.
    PartyId,
}

/// A password, token, key or ticket. `Debug` hides it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Secret(String);

impl Secret {
    /// The secret itself.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// Parses it, as a `Ticket` or a `TicketKey` of `mecs-net`, say.
    pub fn parse<T: std::str::FromStr>(&self) -> Result<T, T::Err> {
        self.0.parse()
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// Bytes, as padded base64.
#[derive(Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Bytes(#[cfg_attr(feature = "schemas", schemars(with = "String"))] pub Vec<u8>);

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }
}

impl std::ops::Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} bytes>", self.0.len())
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = BASE64.decode(String::deserialize(deserializer)?);
        let explain = |error| serde::de::Error::custom(format!("bytes must be base64: {error}"));
        bytes.map(Self).map_err(explain)
    }
}

answers! {
    /// Part of a list.
    #[cfg_attr(feature = "schemas", schemars(rename = "{T}Page"))]
    pub struct Page<T> from PageFields {
        /// In the list's order.
        pub items: Vec<T>,
        /// The `after` of the next page, unless this is the last.
        pub next: Option<String>,
    }
}

requests! {
    /// Which part of a list to give.
    pub struct Paging {
        /// The `next` of the page before.
        pub after: Option<String> = &str,
        /// From 1 to 200, and 50 by default.
        pub limit: Option<u32> = u32,
    }
}
