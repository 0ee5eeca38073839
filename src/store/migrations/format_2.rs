//! From format 1 to format 2.
//!
//! It reads and writes plain JSON and tuples, and none of the model's types, so that it stays true
//! to these two formats however those types change.

use rusqlite::{Connection, params};
use serde_json::{Map, Value, json};

use crate::Result;
use crate::clock::Timestamp;
use crate::store::failure;

/// A page of rows is converted at a time, so memory stays constant.
const PAGE: i64 = 1000;

pub fn migrate(db: &Connection) -> Result<()> {
    db.execute_batch(include_str!("002.sql"))?;
    convert_timers(db)?;
    convert_runs(db)?;
    convert_staged(db)?;
    db.execute_batch(
        "DROP TABLE runs_of_format_1;
         UPDATE records SET watched = '[\"\"]' WHERE key IN (
             SELECT record FROM timers WHERE state < 4 UNION ALL SELECT record FROM runs WHERE state = 0);
         INSERT OR IGNORE INTO backlog (record) SELECT record FROM runs WHERE next_move > 0;
         INSERT OR IGNORE INTO backlog (record, timer)
             SELECT record, iif(record IS NULL, id, NULL) FROM timers WHERE state = 1;
         UPDATE deliveries SET scheduled = max(created, iif(json_valid(attempts),
             ifnull(unixepoch(attempts ->> '$[#-1].at') * 1000, 0), 0)) WHERE state = 0;",
    )?;
    Ok(())
}

/// Visits the id and the JSON that `query` gives for each row above the id `?1`.
fn each_json(
    db: &Connection,
    query: &str,
    mut visit: impl FnMut(i64, String) -> Result<()>,
) -> Result<()> {
    let mut after = 0;
    loop {
        let mut statement = db.prepare_cached(&format!("{query} ORDER BY id LIMIT {PAGE}"))?;
        let rows = statement.query_map([after], |row| <(i64, String)>::try_from(row))?;
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        let Some((last, _)) = rows.last() else { return Ok(()) };
        after = *last;
        for (id, json) in rows {
            visit(id, json)?;
        }
    }
}

fn convert_timers(db: &Connection) -> Result<()> {
    let query = "SELECT id, details FROM timers WHERE id > ?1 AND details IS NOT NULL";
    each_json(db, query, |id, old| {
        let mut update = db.prepare_cached("UPDATE timers SET details = ? WHERE id = ?")?;
        update.execute(params![timer_details(old), id])?;
        Ok(())
    })
}

/// Converts a timer's details. What cannot be read is kept as it is, and fails alone when it is
/// used.
fn timer_details(json: String) -> String {
    let Ok(Value::Object(mut details)) = serde_json::from_str(&json) else { return json };
    let by_run = details.remove("paused_by_run") == Some(Value::Bool(true));
    convert_pauses(&mut details, vec![json!(if by_run { "run" } else { "operator" })]);
    without_defaults(details).to_string()
}

fn convert_runs(db: &Connection) -> Result<()> {
    each_json(db, "SELECT id, place FROM runs_of_format_1 WHERE id > ?1", |id, old| {
        let (progress, clock) = match serde_json::from_str(&old) {
            Ok(Value::Object(place)) => (run_progress(place.clone()), run_clock(&place)),
            _ => (old, None),
        };
        // The agenda was 2 for a check and 1 for a script step.
        let mut insert = db.prepare_cached(
            "INSERT INTO runs
             SELECT id, state, revision, CASE agenda WHEN 2 THEN 1 WHEN 1 THEN 2 ELSE 0 END,
                 ifnull(?2, started), paused, failed, idle_since, name, workflow, NULL, schedule,
                 zone, record, NULL, NULL, started, ended, '[\"\"]', ?3
             FROM runs_of_format_1 WHERE id = ?1",
        )?;
        insert.execute(params![id, clock, progress])?;
        Ok(())
    })
}

/// Gives the last instant at which anything moved the run.
fn run_clock(place: &Map<String, Value>) -> Option<i64> {
    let branches = place.get("branches").and_then(Value::as_array).into_iter().flatten();
    let instants = branches.filter_map(|branch| branch.get("since")).chain(place.get("changed"));
    instants.filter_map(|at| Some(at.as_str()?.parse::<Timestamp>().ok()?.as_millis())).max()
}

fn run_progress(mut place: Map<String, Value>) -> String {
    let mut reasons = Vec::new();
    if place.remove("paused_by_operator") == Some(Value::Bool(true)) {
        reasons.push(json!("operator"));
    }
    let is_on_hold = place.remove("on_hold") == Some(Value::Bool(true));
    match place.remove("fault").filter(|fault| !fault.is_null()) {
        Some(fault) => reasons.push(json!({ "fault": fault })),
        None if is_on_hold || reasons.is_empty() => reasons.push(json!("condition")),
        None => {}
    }
    convert_pauses(&mut place, reasons);
    if let Some(Value::Array(branches)) = place.get_mut("branches") {
        branches.iter_mut().filter_map(Value::as_object_mut).for_each(convert_branch);
    }
    for (old, new) in [("field_changes", "date_changes"), ("spins", "steps_without_waiting")] {
        if let Some(value) = place.remove(old) {
            place.insert(new.to_owned(), value);
        }
    }
    place.remove("unchecked");
    place.remove("changed");
    without_defaults(place).to_string()
}

/// Moves the branch's timer into its status.
fn convert_branch(branch: &mut Map<String, Value>) {
    let timer = branch.remove("timer").unwrap_or_default();
    let old = branch.remove("status").unwrap_or_default();
    let status = match (old.as_str(), old.get("failed")) {
        (Some("timer"), _) => json!({ "timer": timer }),
        (Some("condition"), _) => json!({ "condition": { "timeout": timer } }),
        (_, Some(fault)) => json!({ "failed": { "fault": fault, "timeout": timer } }),
        _ => old,
    };
    branch.insert("status".to_owned(), status);
    branch.retain(|_, value| !value.is_null());
}

/// Turns a list of pauses into an object. `reasons` are kept only if the last pause still lasts.
fn convert_pauses(object: &mut Map<String, Value>, reasons: Vec<Value>) {
    let Some(Value::Array(spans)) = object.remove("pauses") else { return };
    let Some(last) = spans.last() else { return };
    let mut pauses = json!({ "spans": spans });
    if last.get("to").is_none_or(Value::is_null) {
        pauses["reasons"] = Value::Array(reasons);
    }
    object.insert("pauses".to_owned(), pauses);
}

fn without_defaults(mut object: Map<String, Value>) -> Value {
    let defaults = [Value::Null, json!([]), json!({}), json!(0)];
    object.retain(|_, value| !defaults.contains(value));
    Value::Object(object)
}

/// A staged row in postcard: the timer's columns up to its details, those, and what follows.
type StagedRow = (Columns, Option<String>, Option<String>, Option<i64>);
type Columns =
    (Numbers, String, i64, [Option<i64>; 5], Option<String>, Option<i64>, Option<String>);
type Numbers = ([i64; 6], Option<i64>);

fn convert_staged(db: &Connection) -> Result<()> {
    let next = "SELECT id, body FROM staged WHERE format = 1 AND id > ? ORDER BY id LIMIT 1";
    let mut next = db.prepare(next)?;
    let mut after = 0;
    loop {
        let part = next.query_map([after], |row| <(i64, Vec<u8>)>::try_from(row))?.next();
        let Some((id, body)) = part.transpose()? else { return Ok(()) };
        after = id;
        let Ok(mut rows) = postcard::from_bytes::<Vec<StagedRow>>(&body) else { continue };
        for (_, details, ..) in &mut rows {
            *details = details.take().map(timer_details);
        }
        let body = postcard::to_stdvec(&rows).map_err(failure::damaged)?;
        db.execute("UPDATE staged SET body = ?, format = 2 WHERE id = ?", params![body, id])?;
    }
}
