//! Streams a file from the database, with ETags and ranges.

use std::ops::Range;

use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::{
    ACCEPT_RANGES, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, ETAG,
};
use axum::response::{IntoResponse, Response};
use mecs_platform_client::protocol::Code;
use schemars::SchemaGenerator;
use serde_json::{Value, json};

use super::output::Output;
use super::{Call, Identity};
use crate::failure::{Failure, Result};
use crate::store::{chunks, queued};

pub(crate) struct Download {
    pub call: Call,
    /// Whose chunks to send.
    pub owner: String,
    pub size: i64,
    /// Differs whenever the bytes do.
    pub version: String,
    pub cache_control: &'static str,
}

impl Output for Download {
    fn respond(self) -> Result<Response> {
        let Self {
            call, owner, size, ..
        } = self;
        let etag = format!("\"{}\"", self.version);
        let common = [
            (ETAG, etag.as_str()),
            (ACCEPT_RANGES, "bytes"),
            (CACHE_CONTROL, self.cache_control),
        ];
        let mut known = call
            .header("if-none-match")
            .unwrap_or_default()
            .split(',')
            .map(str::trim);
        if known.any(|tag| tag == "*" || tag.trim_start_matches("W/") == etag) {
            return Ok((StatusCode::NOT_MODIFIED, common).into_response());
        }
        let is_same_file = call.header("if-range").is_none_or(|tag| tag == etag);
        let asked = call
            .header("range")
            .filter(|_| is_same_file)
            .and_then(|header| parse_range(header, size));
        let (status, content_range) = match &asked {
            None => (StatusCode::OK, None),
            Some(range) if range.is_empty() => {
                let failure = Failure::new(Code::BadRange, format!("the file has {size} bytes"));
                return Ok(([(CONTENT_RANGE, format!("bytes */{size}"))], failure).into_response());
            }
            Some(range) => {
                let text = format!("bytes {}-{}/{size}", range.start, range.end - 1);
                (StatusCode::PARTIAL_CONTENT, Some([(CONTENT_RANGE, text)]))
            }
        };
        let Range { start, end } = asked.unwrap_or(0..size);
        let is_queued = !matches!(call.identity, Some(Identity::Server(_)));
        let app = call.app;
        let pieces = futures_util::stream::try_unfold(start, move |from| {
            let (app, owner) = (app.clone(), owner.clone());
            async move {
                if from == end {
                    return Ok(None);
                }
                let mut bytes = queued(is_queued, chunks::read(&app.database, &owner, from))
                    .await
                    .map_err(|it| it.to_string())?;
                bytes.truncate((end - from) as usize);
                let next = from + bytes.len() as i64;
                Ok::<_, String>(Some((bytes, next)))
            }
        });
        let length = (end - start).to_string();
        let content = [
            (CONTENT_TYPE, "application/octet-stream"),
            (CONTENT_LENGTH, length.as_str()),
        ];
        Ok((
            status,
            common,
            content,
            content_range,
            Body::from_stream(pieces),
        )
            .into_response())
    }

    fn describe(operation: &mut Value, _: &mut SchemaGenerator) {
        let content = json!({ "application/octet-stream": {} });
        let responses = &mut operation["responses"];
        responses["200"] =
            json!({ "description": "The file, with an `ETag`.", "content": content });
        responses["206"] =
            json!({ "description": "The one range that `Range` asked for.", "content": content });
        responses["304"] = json!({ "description": "`If-None-Match` names the file." });
    }
}

/// The part of a file that one range asks for, which is empty if it lies outside. Anything else,
/// such as several ranges, gets the whole file.
fn parse_range(header: &str, size: i64) -> Option<Range<i64>> {
    let number = |text: &str| {
        let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        is_number.then(|| text.parse().unwrap_or(i64::MAX))
    };
    match header.strip_prefix("bytes=")?.trim().split_once('-')? {
        ("", count) => Some((size - number(count)?).max(0)..size),
        (first, "") => Some(number(first)?..size),
        (first, last) => {
            let (first, last) = (number(first)?, number(last)?);
            (first <= last).then(|| first..last.saturating_add(1).min(size))
        }
    }
}
