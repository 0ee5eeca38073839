//! Replies: JSON on success, and RFC 9457 problem documents otherwise.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use crate::{Error, ErrorKind};

pub const PROBLEM_TYPE: &str = "application/problem+json";

pub type Reply<T = Response> = Result<T, Problem>;

/// Why a request was refused (RFC 9457).
#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Problem {
    /// Always `about:blank`: the status tells the kind.
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// The cause and the way out.
    detail: String,
    /// The key, parameter or header at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: detail.into(),
            field: None,
        }
    }

    pub fn invalid(field: &str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail).at(field)
    }

    #[must_use]
    pub fn at(mut self, field: &str) -> Self {
        self.field = Some(field.to_owned());
        self
    }

    /// Names the line of an import, in the detail and in the field: `3.duration`.
    #[must_use]
    pub fn on_line(mut self, line: usize) -> Self {
        self.detail = format!("Line {line}: {}", self.detail.replace(" at line 1 ", " at "));
        let field = self.field.as_ref().map_or(line.to_string(), |key| format!("{line}.{key}"));
        self.at(&field)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error.kind {
            ErrorKind::Invalid => StatusCode::BAD_REQUEST,
            ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            // Trying again will not help, and the rest of the store works.
            ErrorKind::Conflict | ErrorKind::Damaged => StatusCode::CONFLICT,
            ErrorKind::ReadOnly => {
                let detail = "This token is read-only. Use a full token to make changes.";
                return Self::new(StatusCode::FORBIDDEN, detail);
            }
            ErrorKind::Unavailable => {
                tracing::error!(%error, "a request failed");
                StatusCode::SERVICE_UNAVAILABLE
            }
        };
        Self { field: error.field, ..Self::new(status, error.message.en) }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or_default();
        let mut response = json(status, &self);
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(PROBLEM_TYPE));
        if status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

pub fn json(status: StatusCode, body: &impl Serialize) -> Response {
    // Not axum's `Json`: it turns on serde_json's `raw_value`, which gives one key of users' records
    // a meaning of its own.
    let content_type = [(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))];
    match serde_json::to_vec(body) {
        Ok(bytes) => (status, content_type, bytes).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// The reply for something that can be read again at `location`.
pub fn created(location: String, body: &impl Serialize) -> Response {
    ([(header::LOCATION, location)], json(StatusCode::CREATED, body)).into_response()
}
