//! Answers a browser only from the origins that the operator has named.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, IF_NONE_MATCH, ORIGIN, RANGE};
use axum::http::{HeaderValue, Method};
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use mecs_platform_client::protocol::Code;
use tower_http::cors::{Any, CorsLayer};

use crate::app::App;
use crate::config::Browsers;
use crate::failure::Failure;

pub(super) fn guard(router: Router<Arc<App>>, browsers: &Browsers) -> Router<Arc<App>> {
    let origins = browsers.origins.iter().map(|origin| origin.0.parse());
    let origins: Result<Vec<HeaderValue>, _> = origins.collect();
    let origins = origins.expect("an origin is visible ASCII");
    let cors = CorsLayer::new()
        .allow_origin(origins.clone())
        .allow_methods([Method::GET, Method::POST])
        .allow_headers([AUTHORIZATION, CONTENT_TYPE, IF_NONE_MATCH, RANGE])
        .expose_headers(Any)
        .max_age(Duration::from_secs(3600));
    // CORS alone only hides the answer. Any page could still make accounts from its visitors' addresses.
    let refuse_others = move |request: Request, next: Next| {
        let mut named = request.headers().get_all(ORIGIN).iter();
        let is_allowed = named.all(|origin| origins.contains(origin));
        async move {
            if is_allowed {
                return next.run(request).await;
            }
            super::linger(request.into_body());
            let cause = "this page's origin is not among the platform's `[browsers]` `origins`";
            Failure::new(Code::Forbidden, cause).into_response()
        }
    };
    router.layer(cors).layer(from_fn(refuse_others))
}
