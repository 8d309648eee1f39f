//! Listing, draining and stopping game servers.

mod reports;

use mecs_platform_client::protocol::{InstanceInfo, InstanceInfoFields, Page, Paging};

use super::{OPERATOR, SERVER};
use crate::failure::{Failure, Result};
use crate::leases;
use crate::store::instances::Instance;
use crate::store::matches::Match;
use crate::store::{Topic, sql};
use crate::web::{Api, Call, Json, Pager, Query, routes};

pub(super) fn routes(api: &mut Api) {
    routes! { api,
        /// Says which port a new server has bound
        registerServer: "POST /v1/server/register" for SERVER => reports::register,
        /// Reports a server's matches, and gets its orders
        sendHeartbeat: "POST /v1/server/heartbeat" for SERVER => reports::heartbeat,
        /// Gives up a server's token and its matches
        signOff: "POST /v1/server/sign-off" for SERVER => reports::sign_off,
        /// A game's servers
        listInstances: "GET /v1/games/{game}/instances" for OPERATOR => list,
        /// Drains all of a game's present servers
        drainGame: "POST /v1/games/{game}/drain" for OPERATOR => drain_game,
        /// Stops a server once its matches have ended
        drainInstance: "POST /v1/instances/{instance}/drain" for OPERATOR => drain,
        /// Stops a server now, and moves its matches
        stopInstance: "POST /v1/instances/{instance}/stop" for OPERATOR => stop,
    }
}

async fn list(call: Call, Query(paging): Query<Paging>) -> Result<Json<Page<InstanceInfo>>> {
    let pager = Pager::new(paging.after, paging.limit)?;
    let servers: Vec<Instance> = sql!(
        "SELECT * FROM instances WHERE game = $1 AND id > $2 ORDER BY id LIMIT $3",
        call.path("game"),
        &pager.after,
        pager.wanted(),
    )
    .all(&call.database)
    .await?;
    let mut items = Vec::new();
    for server in servers {
        let matches = Match::assigned_to(&call.database, &server.id).await?;
        let info = InstanceInfoFields {
            id: server.id.as_str().into(),
            state: server.state,
            address: server.address,
            region: server.region,
            handle: server.handle,
            matches: matches.into_iter().map(|row| row.id.into()).collect(),
        };
        items.push((server.id, info.into()));
    }
    Ok(Json(pager.page(items)))
}

async fn drain_game(call: Call, (): ()) -> Result<()> {
    let ids: Vec<(String,)> = sql!(
        "SELECT id FROM instances WHERE game = $1",
        call.path("game")
    )
    .all(&call.database)
    .await?;
    for (id,) in ids {
        start_draining(&call, &id).await?;
    }
    Ok(())
}

async fn drain(call: Call, (): ()) -> Result<()> {
    start_draining(&call, &named(&call).await?.id).await
}

async fn stop(call: Call, (): ()) -> Result<()> {
    let server = named(&call).await?;
    Instance::request_stop(&call.database, &server.id).await?;
    withdraw_matches(&call, &server.id).await
}

async fn start_draining(call: &Call, id: &str) -> Result<()> {
    sql!(
        "UPDATE instances SET state = 'draining' WHERE id = $1 AND state IN ('starting', 'ready')",
        id
    )
    .run(&call.database)
    .await?;
    withdraw_matches(call, id).await
}

/// Keeps quick-joins off a server at once, not from its next heartbeat.
async fn withdraw_matches(call: &Call, id: &str) -> Result<()> {
    let matches = Match::assigned_to(&call.database, id).await?;
    let withdrawals = matches.iter().map(|row| leases::withdraw(&row.into()));
    call.shared.batch(withdrawals.collect()).await?;
    call.shared.announce(Topic::Instance(id)).await;
    call.shared.announce(Topic::Manager).await;
    Ok(())
}

async fn named(call: &Call) -> Result<Instance> {
    let id = call.path("instance");
    Instance::find(&call.database, id)
        .await?
        .ok_or_else(|| Failure::missing(format!("server `{id}`")))
}
