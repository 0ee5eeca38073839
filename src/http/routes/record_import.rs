//! Importing many records at once.

use std::io::Cursor;

use axum::http::StatusCode;
use serde::Deserialize;
use serde::de::IgnoredAny;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::Result;
use crate::http::app::Routes;
use crate::http::input::{self, Body, BulkBody, Query, parse_json};
use crate::http::limits;
use crate::http::problem::{Problem, Reply};
use crate::http::tokens::Caller;
use crate::model::Fields;
use crate::service::RecordImportOptions;
use crate::text::excerpt;
use crate::transfer::records::{self, Settings, Summary, Verdict};
use crate::transfer::{BadRow, ColumnUnit, DateOrder, Format, Mapping, ReadOptions, Source};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(import_records))
}

/// The rows, with the options of `record import`. A column is a key of the rows.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "each is an option of the import")]
struct RecordImportRequest {
    /// An absent key leaves its field as it is, and null empties it.
    #[schema(value_type = Vec<Object>)]
    rows: Vec<RowText>,
    /// The column with each record's key.
    key: String,
    /// The column with each row's time. A key may then have many rows, its history.
    at: Option<String>,
    /// The column that says who made each change of a history.
    actor: Option<String>,
    /// For dates without an offset. GMT by default.
    zone: Option<String>,
    /// These values are set on the records of an earlier import that `rows` no longer has.
    #[serde(default)]
    missing: Fields,
    /// Applies `missing` even if `rows` has none of the earlier records.
    #[serde(default)]
    allow_all_missing: bool,
    /// A name for this export, so that it finds only its own records missing.
    #[serde(default)]
    source: String,
    /// An empty string leaves its field as it is.
    #[serde(default)]
    sparse: bool,
    /// SLA alerts whose time has passed already are not sent.
    #[serde(default)]
    no_past_alerts: bool,
    /// Says what is new, changed and gone, and stores nothing.
    #[serde(default)]
    dry_run: bool,
    date_order: Option<DateOrder>,
    /// Each is `set.PATH=COLUMN` or `skip=COLUMN`.
    #[serde(default)]
    map: Vec<String>,
    /// Each is `COLUMN=UNIT`.
    #[serde(default)]
    unit: Vec<String>,
}

/// A row as one line of JSON, which takes far less memory than its values.
#[derive(Deserialize)]
#[serde(from = "Fields")]
struct RowText(String);

impl From<Fields> for RowText {
    fn from(row: Fields) -> Self {
        Self(serde_json::Value::Object(row.0).to_string())
    }
}

/// Counts a request's rows without keeping them.
#[derive(Deserialize)]
struct RowCount {
    rows: Vec<IgnoredAny>,
}

/// An option in the query would be overlooked, and `dry_run` must not be.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoQuery {}

impl RecordImportRequest {
    /// The rows as a file with one on each line, so that a line's number is its row's.
    fn file(&self) -> Source {
        let rows: Vec<&str> = self.rows.iter().map(|row| row.0.as_str()).collect();
        Source::file(Cursor::new(format!("[{}]", rows.join(",\n"))))
    }

    fn into_settings(self) -> Reply<Settings> {
        if self.actor.is_some() && self.at.is_none() {
            return Err(Problem::invalid("at", "\"actor\" needs \"at\"."));
        }
        let units: Result<_> = self.unit.iter().map(|text| ColumnUnit::parse(text)).collect();
        let mappings: Result<_> =
            self.map.iter().map(|text| Mapping::parse_for_records(text)).collect();
        Ok(Settings {
            reading: ReadOptions {
                format: Some(Format::JsonLines),
                date_order: self.date_order,
                units: units.map_err(|error| error.at("unit"))?,
                ..ReadOptions::default()
            },
            mappings: mappings.map_err(|error| error.at("map"))?,
            key: self.key,
            at: self.at,
            actor: self.actor,
            zone: Some(input::zone(self.zone.as_deref())?),
            is_sparse: self.sparse,
            options: RecordImportOptions {
                missing: self.missing,
                allows_all_missing: self.allow_all_missing,
                source: self.source,
                skips_past_alerts: self.no_past_alerts,
                dry_run: self.dry_run,
                ..RecordImportOptions::default()
            },
        })
    }
}

/// Create or update a record for each of up to 100,000 rows
///
/// A row without a key or a readable time refuses them all, and `field` names the first such row
/// from 0. A record that cannot take its rows is counted in `refused`, and the others are stored.
#[utoipa::path(post, path = "/v1/records/import",
    request_body(content = RecordImportRequest,
        example = json!({"key": "number", "rows": [{"number": "INC-1", "state": "open"}]})),
    responses((status = 200, body = Summary, description = "What became of the records.")))]
async fn import_records(caller: Caller, _: Query<NoQuery>, BulkBody(bytes): BulkBody) -> Reply {
    caller.reply(|service| {
        let count = parse_json::<Body<RowCount>>(&bytes)?.0.rows.len();
        if count > limits::IMPORTED_ROWS {
            let most = limits::IMPORTED_ROWS;
            let detail = format!("There are {count} rows; the limit is {most}. Split them, or use `waitdeck record import`.");
            return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail).at("rows"));
        }
        let Body(request) = parse_json::<Body<RecordImportRequest>>(&bytes)?;
        let file = request.file();
        match records::import(service, file, &request.into_settings()?, || {})? {
            Verdict::Accepted(summary) => Ok(summary),
            Verdict::Refused(rows) => Err(refusal(&rows)),
        }
    })
}

fn refusal(rows: &[BadRow]) -> Problem {
    let Some(BadRow { line, column, message, .. }) = rows.first() else {
        return Problem::invalid("rows", "Nothing was imported.");
    };
    let row = line - 1;
    let field = match column {
        Some(column) => format!("rows.{row}.{}", excerpt(column)),
        None => format!("rows.{row}"),
    };
    Problem::invalid(&field, format!("Nothing was imported. {}", message.en))
}
