//! HTTP. A route is declared once, and that gives its handler, its check of credentials, its limit
//! of size, its metrics and its part of the OpenAPI description.

mod call;
mod connections;
mod download;
pub(crate) mod identity;
mod input;
mod listen;
mod openapi;
mod origins;
mod output;
mod paging;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderValue, Method};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use mecs_platform_client::protocol::{Code, OPERATOR_HEADER};
use percent_encoding::percent_decode_str;

use crate::app::App;
use crate::failure::{Failure, Result};
use crate::secrets::SERVER_PREFIX;
use crate::store::{operator_log, queued};
pub(crate) use call::{Call, Role};
pub(crate) use download::Download;
use identity::Identity;
pub(crate) use input::{Json, Query, Raw, base64_bytes};
pub(crate) use listen::serve;
pub(crate) use output::{Redirect, Text};
pub(crate) use paging::Pager;

/// How long the rest of a refused body is read, so that its sender gets to see the refusal.
const LINGER: Duration = Duration::from_secs(10);

type Handler = Box<dyn Fn(Call, Vec<u8>) -> BoxFuture<'static, Result<Response>> + Send + Sync>;

/// Declares routes. Each has its summary and its `operationId` for OpenAPI, who may call it, and
/// its handler.
macro_rules! routes {
    ($api:ident, $(#[doc = $summary:literal] $id:ident: $line:literal for $roles:ident => $handler:path,)*) => {
        $($api.route(stringify!($id), $line, $roles, $handler, $summary.trim());)*
    };
}
pub(crate) use routes;

pub(crate) struct Api {
    router: Router<Arc<App>>,
    description: openapi::Description,
}

struct Route {
    id: &'static str,
    method: Method,
    path: &'static str,
    /// With none, anyone may call.
    roles: &'static [Role],
    body_bytes_max: usize,
    handler: Handler,
}

impl Route {
    /// Whether an operator's call goes in the log: any change, and any look at one player's data.
    /// An upload changes nothing until it is published.
    fn is_logged(&self) -> bool {
        let looks = ["exportAccount", "listAccountEvents", "getPlayerData"];
        self.method == Method::POST || looks.contains(&self.id)
    }
}

impl Api {
    pub fn new() -> Self {
        Self {
            router: Router::new(),
            description: openapi::Description::new(),
        }
    }

    /// Files the routes that follow under this heading.
    pub fn section(&mut self, name: &'static str) {
        self.description.tag = name;
    }

    /// Adds a route such as `GET /v1/me`.
    pub fn route<I, O, F>(
        &mut self,
        id: &'static str,
        line: &'static str,
        roles: &'static [Role],
        handler: fn(Call, I) -> F,
        summary: &str,
    ) where
        I: input::Input + 'static,
        O: output::Output + 'static,
        F: Future<Output = Result<O>> + Send + 'static,
    {
        let (method, path) = line
            .split_once(' ')
            .expect("a route is a method and a path");
        let route = Route {
            id,
            method: method.parse().expect("a route starts with a method"),
            path,
            roles,
            body_bytes_max: I::BODY_BYTES_MAX,
            handler: Box::new(move |call, body| {
                let answer = I::parse(call.query(), body).map(|input| handler(call, input));
                Box::pin(async move { answer?.await?.respond() })
            }),
        };
        self.add(route, summary, [I::describe, O::describe]);
    }

    fn add(&mut self, route: Route, summary: &str, parts: [openapi::Describe; 2]) {
        self.description.add(&route, summary, parts);
        let filter =
            MethodFilter::try_from(route.method.clone()).expect("the method is a usual one");
        let route = Arc::new(route);
        let path = route.path;
        let handler = move |State(app), request| answer(app, route, request);
        self.router = std::mem::take(&mut self.router).route(path, on(filter, handler));
    }

    pub fn description(self) -> serde_json::Value {
        self.description.finish()
    }

    pub fn router(self, app: Arc<App>) -> Router {
        let router = self
            .router
            .fallback(async |request: Request| {
                linger(request.into_body());
                Failure::missing("such route, or this process does not run its service")
            })
            .method_not_allowed_fallback(async || {
                Failure::new(Code::WrongMethod, "the route has no such method")
            });
        origins::guard(router, &app.config().browsers).with_state(app)
    }
}

async fn answer(app: Arc<App>, route: Arc<Route>, request: Request) -> Response {
    let start = Instant::now();
    let header = request
        .headers()
        .get(AUTHORIZATION)
        .map(HeaderValue::as_bytes);
    let token = header
        .and_then(|header| header.get("Bearer ".len()..))
        .unwrap_or_default();
    let is_server =
        route.roles.contains(&Role::Server) && token.starts_with(SERVER_PREFIX.as_bytes());
    let is_queued = route.path.starts_with("/v1/") && !is_server;
    // As a task of its own, a handler runs to its end even if the caller hangs up.
    let result = tokio::spawn(queued(
        is_queued,
        handle(app.clone(), route.clone(), request),
    ))
    .await;
    let (method, route) = (route.method.as_str(), route.path);
    let response = result
        .unwrap_or_else(|panic| Err(panic.into()))
        .unwrap_or_else(|failure| {
            match (failure.code(), &failure.cause) {
                (Code::Internal, _) => tracing::error!(method, route, %failure),
                (_, Some(_)) => tracing::warn!(method, route, %failure),
                (_, None) => {}
            }
            failure.into_response()
        });
    let (status, seconds) = (response.status(), start.elapsed().as_secs_f64());
    app.metrics
        .requests
        .with_label_values(&[method, route, status.as_str()])
        .inc();
    app.metrics
        .request_seconds
        .with_label_values(&[method, route])
        .observe(seconds);
    tracing::debug!(method, route, status = status.as_u16(), seconds, "request");
    response
}

async fn handle(app: Arc<App>, route: Arc<Route>, request: Request) -> Result<Response> {
    let (parts, body) = request.into_parts();
    let call = match Call::admit(app, parts, route.roles).await {
        Ok(call) => call,
        Err(failure) => {
            linger(body);
            return Err(failure);
        }
    };
    let body = input::read_body(body, route.body_bytes_max).await?;
    if !matches!(call.identity, Some(Identity::Operator)) || !route.is_logged() {
        return (route.handler)(call, body).await;
    }
    let name = percent_decode_str(call.header(OPERATOR_HEADER).unwrap_or_default());
    let (name, address) = (name.decode_utf8_lossy(), call.address().to_string());
    let (app, action) = (
        call.app.clone(),
        format!("{} {}", route.method, call.target()),
    );
    let entry = operator_log::begin(&app.database, (&name, &address), &action, &body).await?;
    let result = (route.handler)(call, body).await;
    let status = match &result {
        Ok(response) => response.status().as_u16(),
        Err(failure) => failure.code().status(),
    };
    operator_log::conclude(&app.database, entry, status).await;
    result
}

/// Reads and discards the rest of a refused body.
fn linger(body: Body) {
    let mut chunks = body.into_data_stream();
    tokio::spawn(tokio::time::timeout(LINGER, async move {
        while let Some(Ok(_)) = chunks.next().await {}
    }));
}
