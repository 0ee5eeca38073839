//! Reads paths, queries and bodies, within the limits, and names the field when they are wrong.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use axum::body::HttpBody;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use futures_util::StreamExt;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::limits::{self, BODY_PAUSE, BODY_TIME};
use super::problem::{Problem, Reply};
use crate::calendar::{DateInput, Zone, parse_duration};
use crate::clock::{Duration, Timestamp};
use crate::model::{Filter, Subject, limits::RECORD_DEPTH};
use crate::text::{Text, excerpt};
use crate::{Error, Result};

/// The one variable part of a path. One that does not parse names nothing, so it is a 404.
pub struct Path<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Reply<Self> {
        let found = axum::extract::Path::from_request_parts(parts, state).await;
        found.map(|path| Self(path.0)).map_err(|_| nothing_at(parts.uri.path()))
    }
}

pub fn nothing_at(path: &str) -> Problem {
    let detail = format!("There is nothing at {}. /openapi.json lists the routes.", excerpt(path));
    Problem::new(StatusCode::NOT_FOUND, detail)
}

pub struct Query<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let query = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
        query.map(Self).map_err(|error| explain_mismatch(&error))
    }
}

/// A JSON object, whatever the content type says. No body, or null, counts as `{}`.
pub struct Body<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Reply<Self> {
        let bytes = read_body(request, limits::BODY).await?;
        parse_json(if matches!(bytes.trim_ascii(), b"" | b"null") { b"{}" } else { &bytes })
    }
}

/// Takes objects alone; serde would also fill a struct from an array, by position.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Body<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Object<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Object<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_map(Object(PhantomData)).map(Self)
    }
}

/// A JSON object whose keys depend on the route. A key that is given twice is kept twice.
pub struct Entries(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collector;

        impl<'de> Visitor<'de> for Collector {
            type Value = Entries;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Entries, A::Error> {
                let entries = std::iter::from_fn(|| map.next_entry().transpose());
                entries.collect::<Result<_, _>>().map(Entries)
            }
        }

        deserializer.deserialize_map(Collector)
    }
}

impl Entries {
    /// Refuses a key that is not among `known`, or is given twice.
    pub fn check_keys(&self, known: &[&str]) -> Reply<()> {
        for (index, (key, _)) in self.0.iter().enumerate() {
            if !known.contains(&key.as_str()) {
                let unknown = Error::unknown(&Text::verbatim("key"), key, known);
                return Err(unknown.at(&excerpt(key)).into());
            }
            if self.0[..index].iter().any(|(earlier, _)| earlier == key) {
                return Err(Problem::invalid(key, format!("\"{key}\" is given twice.")));
            }
        }
        Ok(())
    }

    /// Whether the key is there, even with null.
    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(name, _)| name == key)
    }

    /// Removes a key and reads its value. Null counts as not given.
    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Reply<Option<T>> {
        let Some(index) = self.0.iter().position(|(name, _)| name == key) else { return Ok(None) };
        // The value is read under its key, so that a refusal names the whole path.
        let entry = Value::Object([self.0.swap_remove(index)].into_iter().collect());
        let mut entry: BTreeMap<String, Option<T>> =
            serde_path_to_error::deserialize(entry).map_err(|error| explain_mismatch(&error))?;
        Ok(entry.remove(key).flatten())
    }
}

/// The bytes of a batch or an import, which are parsed off the server's own thread.
pub struct BulkBody(pub Vec<u8>);

impl<S: Send + Sync> FromRequest<S> for BulkBody {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Reply<Self> {
        read_body(request, limits::BULK_BODY).await.map(Self)
    }
}

async fn read_body(request: Request, limit: usize) -> Reply<Vec<u8>> {
    let too_large = || {
        let detail = format!("The body is larger than the limit of {limit} bytes.");
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    };
    let too_slow = |_| {
        let detail =
            format!("The body must arrive within {BODY_TIME:?}, with no pause of {BODY_PAUSE:?}.");
        Problem::new(StatusCode::REQUEST_TIMEOUT, detail)
    };
    if request.body().size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let deadline = Instant::now() + BODY_TIME;
    let next_deadline = || deadline.min(Instant::now() + BODY_PAUSE);
    let mut chunks = request.into_body().into_data_stream();
    let mut bytes = Vec::new();
    while let Some(chunk) = timeout_at(next_deadline(), chunks.next()).await.map_err(too_slow)? {
        let chunk = chunk.map_err(|error| {
            Problem::new(StatusCode::BAD_REQUEST, format!("The body broke off: {error}."))
        })?;
        if bytes.len() + chunk.len() > limit {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    // Windows editors put a byte order mark before a file that is then sent as it is.
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    Ok(bytes)
}

pub fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Reply<T> {
    serde_json::from_slice(bytes).map_err(|error| {
        if error.to_string().starts_with("recursion limit") {
            let detail = format!("The body nests deeper than the limit of {RECORD_DEPTH} levels.");
            return Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail);
        }
        // Tracking the path costs time, so only a body that failed pays for it.
        let mut again = serde_json::Deserializer::from_slice(bytes);
        match serde_path_to_error::deserialize::<_, T>(&mut again) {
            Err(tracked) if error.is_data() => explain_mismatch(&tracked),
            _ => Problem::new(StatusCode::BAD_REQUEST, format!("The body is not JSON: {error}.")),
        }
    })
}

/// Rewords serde's complaint about a key or a value.
fn explain_mismatch(error: &serde_path_to_error::Error<impl fmt::Display>) -> Problem {
    let mut path: Vec<String> = error.path().iter().map(ToString::to_string).collect();
    let complaint = error.inner().to_string();
    let complaint = complaint.rsplit_once(" at line ").map_or(&*complaint, |(cause, _)| cause);
    let mut quoted = complaint.split('`').skip(1).step_by(2);
    let detail = match (complaint.split(" `").next(), quoted.next()) {
        (Some("unknown field"), Some(typed)) => {
            Error::unknown(&Text::verbatim("key"), typed, quoted).message.en
        }
        (Some("unknown variant"), Some(typed)) => {
            Error::unknown(&Text::verbatim("value"), typed, quoted).message.en
        }
        (Some(kind @ ("missing field" | "duplicate field")), Some(key)) => {
            path.push(key.to_owned());
            let fault = if kind == "missing field" { "missing" } else { "given twice" };
            format!("\"{key}\" is {fault}.")
        }
        _ => match complaint.rsplit_once(", expected ") {
            Some((found, "i64")) => format!("Expected a whole number ({}).", excerpt(found)),
            Some((found, wanted)) => format!("Expected {wanted} ({}).", excerpt(found)),
            None => format!("The value does not fit: {}.", excerpt(complaint)),
        },
    };
    let problem = Problem::new(StatusCode::BAD_REQUEST, detail);
    if path.is_empty() {
        return problem;
    }
    problem.at(&excerpt(&path.join(".").replace(['[', ']'], "")))
}

/// The zone of this name. The default is GMT, and never the machine's zone.
pub fn zone(name: Option<&str>) -> Result<Zone> {
    name.map_or(Ok(Zone::GMT), Zone::parse).map_err(|error| error.at("zone"))
}

pub fn filter(text: Option<&str>, subject: Subject, zone_name: Option<&str>) -> Result<Filter> {
    Filter::parse(text.unwrap_or_default(), subject, zone(zone_name)?)
        .map_err(|error| error.at("filter"))
}

pub fn date(field: &str, text: &str, zone: Zone) -> Result<Timestamp> {
    DateInput::parse(text).map(|date| date.in_zone(zone)).map_err(|error| error.at(field))
}

pub fn duration(field: &str, text: &str) -> Result<Duration> {
    parse_duration(text).map_err(|error| error.at(field))
}

/// Checks that a count is from 1 to `most`.
pub fn count(field: &str, given: Option<usize>, default: usize, most: usize) -> Reply<usize> {
    let count = given.unwrap_or(default);
    if !(1..=most).contains(&count) {
        return Err(Problem::invalid(field, format!("\"{field}\" must be from 1 to {most}.")));
    }
    Ok(count)
}
