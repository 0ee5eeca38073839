//! Text with `${path}` in it: the message of a `log` step, and the strings of a webhook's body.

use serde_json::Value;
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::{check_path, names};
use crate::text::Language;
use crate::{Error, Result, text};

/// Every value that an action can receive. Any path may follow `record.fields`.
pub const PAYLOAD_PATHS: &[&str] = &[
    "delivery",
    "action",
    "at",
    "timer.id",
    "timer.name",
    "timer.state",
    "timer.result",
    "timer.started",
    "timer.due",
    "timer.ended",
    "timer.source",
    "timer.schedule",
    "timer.zone",
    "timer.key",
    "timer.record",
    "timer.run",
    "timer.action",
    "timer.error",
    "timer.clock",
    "run.id",
    "run.name",
    "run.step",
    "record.key",
    RECORD_FIELDS,
    "record.updated",
    "clock.id",
    "clock.sla",
    "clock.record",
    "clock.state",
    "clock.status",
    "clock.breached",
    "clock.started",
    "clock.due",
    "clock.ended",
    "clock.target",
    "clock.used",
    "clock.paused",
    "clock.schedule",
    "clock.zone",
    "clock.error",
    "alert.percent",
    "alert.left",
];
const RECORD_FIELDS: &str = "record.fields";
const TIME_PATHS: &[&str] = &[
    "at",
    "timer.started",
    "timer.due",
    "timer.ended",
    "record.updated",
    "clock.started",
    "clock.due",
    "clock.ended",
];
const DURATION_PATHS: &[&str] = &["clock.target", "clock.used", "clock.paused", "alert.left"];

/// One part of a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Piece<'a> {
    Text(&'a str),
    /// What stands between `${` and `}`.
    Placeholder(&'a str),
    /// What follows a `${` that no `}` closes.
    Unclosed(&'a str),
}

/// Splits a template. `${$}` is a dollar sign, so `${$}{` writes `${`. Doubling the sign would not
/// do, because `$${cost}` is an amount in dollars.
pub(crate) fn pieces(template: &str) -> Vec<Piece<'_>> {
    let mut parts = template.split("${");
    let mut pieces = vec![Piece::Text(parts.next().unwrap_or_default())];
    for part in parts {
        let Some((inside, rest)) = part.split_once('}') else {
            pieces.push(Piece::Unclosed(part));
            continue;
        };
        pieces.push(match inside.trim() {
            "$" => Piece::Text("$"),
            inside => Piece::Placeholder(inside),
        });
        pieces.push(Piece::Text(rest));
    }
    pieces
}

/// What a webhook sends in place of the usual JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BodyTemplate {
    /// Its strings are templates.
    pub shape: Value,
    /// The language of weekdays and months.
    pub language: Language,
}

/// How a value is written into a body, as in `${clock.due|time}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ValueFormat {
    Time,
    Duration,
    Url,
    Exact,
}

/// A `${path}` or `${path|format}` of a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Placeholder<'a> {
    pub path: &'a str,
    pub format: Option<ValueFormat>,
}

impl<'a> Placeholder<'a> {
    /// Reads what stands between the braces, and refuses what no action could ever receive.
    pub fn parse(inside: &'a str) -> Result<Self> {
        let (path, format) = match inside.rsplit_once('|') {
            Some((path, format)) => (path.trim(), Some(parse_format(format.trim())?)),
            None => (inside, None),
        };
        check_path(path)?;
        let is_field = is_below(path, RECORD_FIELDS);
        if !is_field && !PAYLOAD_PATHS.iter().any(|known| *known == path || is_below(known, path)) {
            return Err(unknown_path(path));
        }
        let (name, fitting) = match format {
            Some(ValueFormat::Time) => ("time", TIME_PATHS),
            Some(ValueFormat::Duration) => ("duration", DURATION_PATHS),
            _ => return Ok(Self { path, format }),
        };
        if !is_field && !fitting.contains(&path) {
            return Err(Error::invalid(text!(
                "\"|{name}\" does not fit {path}. It fits a record's fields and {}.",
                "„|{name}“ passt nicht zu {path}. Es passt zu Feldern des Datensatzes und zu {}.",
                fitting.join(", ")
            )));
        }
        Ok(Self { path, format })
    }

    /// The top-level key that it reads, such as `clock`.
    pub fn part(&self) -> &'a str {
        self.path.split('.').next().unwrap_or_default()
    }
}

fn is_below(path: &str, parent: &str) -> bool {
    path.strip_prefix(parent).is_some_and(|rest| rest.starts_with('.'))
}

fn parse_format(name: &str) -> Result<ValueFormat> {
    name.parse()
        .map_err(|_| Error::unknown(&text!("format", "Das Format"), name, names::<ValueFormat>()))
}

fn unknown_path(path: &str) -> Error {
    let what = text!("path", "Der Pfad");
    let (first, rest) = path.split_once('.').unwrap_or(("", path));
    let is_typo = PAYLOAD_PATHS.iter().any(|known| strsim::damerau_levenshtein(known, path) <= 2);
    let is_in_known_part =
        first != "record" && PAYLOAD_PATHS.iter().any(|known| is_below(known, first));
    if is_typo {
        return Error::unknown(&what, path, PAYLOAD_PATHS);
    }
    if is_in_known_part {
        let siblings = PAYLOAD_PATHS.iter().filter(|known| is_below(known, first));
        return Error::unknown(&what, path, siblings);
    }
    // What is left is most likely a record's field, written as in a condition or a `log` step.
    let field = match first {
        "record" | "current" | "fields" => rest,
        _ => path,
    };
    let field = field.strip_prefix("field.").or(field.strip_prefix("fields.")).unwrap_or(field);
    let as_field = format!("{RECORD_FIELDS}.{field}");
    Error::unknown(&what, path, PAYLOAD_PATHS.iter().copied().chain([as_field.as_str()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dollar_sign_before_a_placeholder_stays_and_one_inside_is_literal() {
        use Piece::{Placeholder, Text, Unclosed};
        assert_eq!(pieces("$${ cost }!"), [Text("$"), Placeholder("cost"), Text("!")]);
        assert_eq!(pieces("${$}{cost}"), [Text(""), Text("$"), Text("{cost}")]);
        assert_eq!(pieces("a ${b ${c}"), [Text("a "), Unclosed("b "), Placeholder("c"), Text("")]);
    }

    #[test]
    fn times_and_durations_are_known_paths() {
        for path in TIME_PATHS.iter().chain(DURATION_PATHS) {
            assert!(PAYLOAD_PATHS.contains(path), "{path}");
        }
    }
}
