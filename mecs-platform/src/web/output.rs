//! What a handler gives.

use axum::http::header::{
    CACHE_CONTROL, CONTENT_TYPE, LOCATION, REFERRER_POLICY, RETRY_AFTER, WWW_AUTHENTICATE,
};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Value, json};

use super::Json;
use crate::failure::{Failure, Result};

pub(crate) trait Output {
    fn respond(self) -> Result<Response>;

    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator);
}

impl Output for () {
    fn respond(self) -> Result<Response> {
        Ok(StatusCode::NO_CONTENT.into_response())
    }

    fn describe(operation: &mut Value, _: &mut SchemaGenerator) {
        operation["responses"]["204"] = json!({ "description": "Done." });
    }
}

impl<T: Serialize + JsonSchema> Output for Json<T> {
    fn respond(self) -> Result<Response> {
        Ok(json_response(StatusCode::OK, serde_json::to_vec(&self.0)?))
    }

    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        let content = json!({ "application/json": { "schema": schemas.subschema_for::<T>() } });
        operation["responses"]["200"] = json!({ "description": "Done.", "content": content });
    }
}

pub(crate) struct Text(pub String);

impl Output for Text {
    fn respond(self) -> Result<Response> {
        Ok(self.0.into_response())
    }

    fn describe(operation: &mut Value, _: &mut SchemaGenerator) {
        operation["responses"]["200"] =
            json!({ "description": "Done.", "content": { "text/plain": {} } });
    }
}

pub(crate) struct Redirect(pub url::Url);

impl Output for Redirect {
    fn respond(self) -> Result<Response> {
        let headers = [
            (LOCATION, self.0.as_str()),
            (CACHE_CONTROL, "no-store"),
            (REFERRER_POLICY, "no-referrer"),
        ];
        Ok((StatusCode::SEE_OTHER, headers).into_response())
    }

    fn describe(operation: &mut Value, _: &mut SchemaGenerator) {
        operation["responses"]["303"] = json!({ "description": "The browser goes on." });
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status =
            StatusCode::from_u16(self.code().status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = json_response(
            status,
            serde_json::to_vec(&self.problem).unwrap_or_default(),
        );
        if let Some(seconds) = self.problem.retry_after_seconds {
            response.headers_mut().insert(RETRY_AFTER, seconds.into());
        }
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

fn json_response(status: StatusCode, body: Vec<u8>) -> Response {
    (
        status,
        [
            (CONTENT_TYPE, "application/json"),
            (CACHE_CONTROL, "no-store"),
        ],
        body,
    )
        .into_response()
}
