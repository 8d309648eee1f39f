//! What every process answers.

use std::sync::LazyLock;

use mecs_platform_client::protocol::Code;
use serde_json::Value;

use super::ANYONE;
use crate::Service;
use crate::app::Phase;
use crate::failure::{Failure, Result};
use crate::store::sql;
use crate::web::{Api, Call, Json, Text};

pub(super) fn routes(api: &mut Api) {
    api.section("health");
    api.route("GET /healthz", ANYONE, alive, "Whether the process answers");
    api.route(
        "GET /readyz",
        ANYONE,
        ready,
        "Whether it reaches its stores, and is not stopping",
    );
    api.route("GET /metrics", ANYONE, metrics, "Metrics for Prometheus");
    api.route("GET /openapi.json", ANYONE, description, "This description");
}

async fn alive(_: Call, (): ()) -> Result<Text> {
    Ok(Text("alive\n".to_owned()))
}

async fn ready(call: Call, (): ()) -> Result<Text> {
    if call.has_reached(Phase::StoppingServers) {
        return Err(Failure::new(Code::Unavailable, "this process is stopping"));
    }
    call.shared.batch(Vec::new()).await?;
    sql!("SELECT 1").run(&call.database).await?;
    Ok(Text("ready\n".to_owned()))
}

async fn metrics(call: Call, (): ()) -> Result<Text> {
    call.metrics.text().map(Text)
}

async fn description(_: Call, (): ()) -> Result<Json<&'static Value>> {
    static DESCRIPTION: LazyLock<Value> = LazyLock::new(|| super::api(Service::ALL).description());
    Ok(Json(&DESCRIPTION))
}
