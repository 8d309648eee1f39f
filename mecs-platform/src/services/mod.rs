//! The routes, by service. Services meet only in the stores, so any of them can run alone.

pub(crate) mod analytics;
pub(crate) mod assets;
pub(crate) mod auth;
mod directory;
mod health;
mod instances;
mod persistence;

use crate::Service;
use crate::failure::Result;
use crate::store::Transaction;
use crate::store::matches::Match;
use crate::web::{Api, Call, Role};

const ANYONE: &[Role] = &[];
const PLAYER: &[Role] = &[Role::Player];
const SERVER: &[Role] = &[Role::Server];
const OPERATOR: &[Role] = &[Role::Operator];
const PLAYER_OR_OPERATOR: &[Role] = &[Role::Player, Role::Operator];
const ANY_TOKEN: &[Role] = &[Role::Player, Role::Server, Role::Operator];

pub(crate) fn api(services: &[Service]) -> Api {
    let mut api = Api::new();
    health::routes(&mut api);
    for service in Service::ALL
        .iter()
        .filter(|service| services.contains(service))
    {
        api.section(service.name());
        match service {
            Service::Auth => auth::routes(&mut api),
            Service::Directory => directory::routes(&mut api),
            Service::Instances => instances::routes(&mut api),
            Service::Assets => assets::routes(&mut api),
            Service::Persistence => persistence::routes(&mut api),
            Service::Analytics => analytics::routes(&mut api),
        }
    }
    api
}

/// What `--metrics-listen` serves.
pub(crate) fn metrics_api() -> Api {
    let mut api = Api::new();
    health::open_metrics_route(&mut api);
    api
}

/// Begins a transaction for the `match` and `epoch` of a server's path, if they are still its own.
async fn fenced(call: &Call) -> Result<(Transaction, Match)> {
    let (instance, epoch) = (&call.server()?.id, call.path_number("epoch")?);
    let mut transaction = call.database.begin().await?;
    let row = Match::fence(&mut transaction, call.path("match"), instance, epoch).await?;
    Ok((transaction, row))
}
