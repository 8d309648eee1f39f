//! A test game, and what its tests and fuzz targets share.
#![forbid(unsafe_code)]

pub mod cheats;
pub mod churn;
pub mod direct;
pub mod duel;
pub mod sight;
pub mod state;
mod systems;

use std::error::Error;

/// A resource that holds any bytes.
#[derive(Clone, Default)]
pub struct Vault(pub Vec<u8>);

impl mecs_runtime::Resource for Vault {
    fn save(&self) -> Vec<u8> {
        self.0.clone()
    }

    fn load(bytes: &[u8]) -> Result<Self, Box<dyn Error + Send + Sync>> {
        Ok(Self(bytes.to_vec()))
    }
}

/// The server's schema.
pub mod field {
    mecs_runtime::include_schema!("field");
}

/// Types alone, with the same wire and none of the server's own declarations.
///
/// A client's replica can be read:
///
/// ```
/// use mecs_network_tests::viewer::*;
/// fn look(client: &mut mecs_net::Client<Schema>, unit: Entity) {
///     client.world().get::<Position>(unit);
/// }
/// ```
///
/// It cannot be changed:
///
/// ```compile_fail,E0596
/// use mecs_network_tests::viewer::*;
/// fn cheat(client: &mut mecs_net::Client<Schema>, unit: Entity) {
///     client.world().get_mut::<Position>(unit);
/// }
/// ```
///
/// ```compile_fail,E0599
/// use mecs_network_tests::viewer::*;
/// fn cheat(client: &mut mecs_net::Client<Schema>) {
///     client.world_mut();
/// }
/// ```
pub mod viewer {
    mecs_runtime::include_schema!("viewer");
}

/// Types alone, with a wire that differs in three places.
pub mod drifted {
    mecs_runtime::include_schema!("drifted");
}

/// Types alone, of the server's whole schema.
pub mod mirror {
    mecs_runtime::include_schema!("mirror");
}

/// Types alone, of `sight` with another server-only asset.
pub mod onlooker {
    mecs_runtime::include_schema!("onlooker");
}

/// Types alone, of `duel`.
pub mod spectacle {
    mecs_runtime::include_schema!("spectacle");
}

/// Types alone, of `duel` without the keys of prediction.
pub mod unpredicted {
    mecs_runtime::include_schema!("unpredicted");
}

/// The wire of the samples of format 1.
pub mod first {
    mecs_runtime::include_schema!("first");

    pub(crate) fn echo(cx: &mut EchoContext) {
        for say in cx.received::<Say>() {
            cx.send(Said::new(say.player, say.number, cx.now(), Str::default()));
        }
    }
}
