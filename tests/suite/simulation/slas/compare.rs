//! Holds what a store says against what the model says.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use waitdeck::clock::Duration;
use waitdeck::model::{ReportRequest, SlaClock};

use super::model::{Change, Clock, State, values_after};
use super::teams::{APRIL, Minute};
use super::tickets::{Desk, field_value, instant};
use crate::support::TestStore;

fn expected_figures(clock: &Clock, now: Minute) -> Value {
    let mut figures = json!({
        "state": format!("{:?}", clock.state),
        "started": instant(clock.started),
        "ended": clock.ended.map(instant),
    });
    figures["stuck"] = json!(clock.is_stuck);
    if !clock.is_stuck && !clock.is_given_up {
        figures["counted"] = json!({
            "breached": clock.breached_at.is_some(),
            "due": clock.due(now).map(instant),
            "target": Duration::minutes(clock.allowed),
            "used": Duration::minutes(clock.used),
            "paused": Duration::minutes(clock.paused),
        });
    }
    figures
}

fn actual_figures(clock: &SlaClock, now: Minute) -> Value {
    let now = instant(now);
    let mut figures = json!({
        "state": format!("{:?}", clock.state()),
        "started": clock.started(),
        "ended": clock.ended(),
    });
    figures["stuck"] = json!(clock.fault.is_some());
    if clock.fault.is_none() && clock.allowed().is_some() {
        // The rules give no due time to a clock that ended in time.
        let has_due = clock.ended().is_none() || clock.is_breached(now);
        figures["counted"] = json!({
            "breached": clock.is_breached(now),
            "due": clock.figures.due.filter(|_| has_due),
            "target": clock.allowed(),
            "used": clock.used(now),
            "paused": clock.paused(now),
        });
    }
    figures
}

/// Compares one record and its clocks, given the changes that the store has had.
pub fn assert_ticket(store: &TestStore, desk: &Desk, key: &str, changes: &[Change], now: Minute) {
    let found = store.service.record_clocks(key).unwrap();
    let mut values = BTreeMap::new();
    for (path, value) in found.record.fields.leaves() {
        if !value.is_object() {
            values.insert(path, value.clone());
        }
    }
    let mut expected_values = BTreeMap::new();
    for (path, value) in values_after(changes) {
        expected_values.insert(path.clone(), field_value(&path, &value));
    }
    assert_eq!(values, expected_values, "{key} after {changes:?}");

    for sla in desk.slas {
        let clocks = found.clocks.iter().filter(|clock| clock.sla == sla.name());
        let mut actual: Vec<_> =
            clocks.map(|clock| actual_figures(clock, now).to_string()).collect();
        let clocks = sla.clocks(changes, now);
        let mut expected: Vec<_> =
            clocks.iter().map(|clock| expected_figures(clock, now).to_string()).collect();
        actual.sort();
        expected.sort();
        assert_eq!(actual, expected, "{key} under {sla:?} at {now} after {changes:?}");
    }
}

/// All that a store says of a record and its clocks, apart from ids and alerts.
pub fn whole_ticket(store: &TestStore, key: &str) -> String {
    let found = store.service.record_clocks(key).unwrap();
    let mut lines = Vec::new();
    for clock in &found.clocks {
        let mut line = json!(clock.json(store.clock.now()));
        line["id"].take();
        line["fields_at_end"] = json!(clock.fields_at_end);
        lines.push(line.to_string());
    }
    lines.sort();
    format!("{}\n{}", json!(found.record.fields), lines.join("\n"))
}

#[derive(Default)]
struct Group {
    /// Met, breached, open breaches, cancelled and stuck.
    counts: [u64; 5],
    used: Vec<i64>,
    paused: Vec<i64>,
}

/// The count of the report that a clock belongs to, and the time that gives its month.
fn place_in_report(clock: &Clock, from: Minute, to: Minute) -> Option<(usize, Minute)> {
    if clock.is_stuck {
        return (clock.started < to).then_some((4, clock.started));
    }
    let Some(ended) = clock.ended else {
        return clock.breached_at.filter(|at| *at < to).map(|at| (2, at));
    };
    let count = match clock.state {
        State::Cancelled => 3,
        _ => usize::from(clock.breached_at.is_some()),
    };
    (from..to).contains(&ended).then_some((count, ended))
}

fn median_and_p90(minutes: &mut [i64]) -> [Option<Duration>; 2] {
    if minutes.is_empty() {
        return [None, None];
    }
    minutes.sort_unstable();
    let count = minutes.len();
    let median = i64::midpoint(minutes[(count - 1) / 2], minutes[count / 2]);
    let covers_nine_in_ten =
        |limit: &&i64| minutes.iter().filter(|other| other <= limit).count() * 10 >= count * 9;
    let p90 = *minutes.iter().find(covers_nine_in_ten).unwrap();
    [median, p90].map(|minutes| Some(Duration::minutes(minutes)))
}

/// Compares the report of a random period and grouping, at the desk's end.
pub fn assert_report(store: &TestStore, desk: &Desk, random: &mut Rng) {
    let changes = desk.in_order();
    let from = if random.bool() { 0 } else { changes[random.usize(..changes.len() / 2)].1.at };
    let to = changes[random.usize(changes.len() / 2..changes.len())].1.at.max(from + 1);
    let to = if random.bool() { desk.end + 1 } else { to };
    let mut by = vec!["caller.rank", "month", "priority", "team"];
    by.retain(|_| random.usize(..3) == 0);

    let mut groups = BTreeMap::<String, Group>::new();
    for (sla, changes) in
        desk.slas.iter().flat_map(|sla| desk.tickets.values().map(move |changes| (sla, changes)))
    {
        for clock in sla.clocks(changes, desk.end) {
            let Some((count, at)) = place_in_report(&clock, from, to) else { continue };
            let mut values = clock.values.clone();
            let month = match at {
                ..APRIL => "2027-03",
                _ if instant(at) < crate::support::at("2027-05-01T00:00:00Z") => "2027-04",
                _ => "2027-05",
            };
            values.insert("month".into(), month.into());
            let values: BTreeMap<_, _> = by.iter().map(|path| (path, values.get(*path))).collect();
            let group = groups.entry(json!([sla.name(), values]).to_string()).or_default();
            group.counts[count] += 1;
            if clock.state == State::Stopped && !clock.is_stuck {
                group.used.push(clock.used);
                group.paused.push(clock.paused);
            }
        }
    }
    let mut expected = BTreeMap::new();
    for (name, mut group) in groups {
        let [met, breached, ..] = group.counts;
        let attainment = (met + breached > 0).then(|| met as f64 / (met + breached) as f64);
        let times = [median_and_p90(&mut group.used), median_and_p90(&mut group.paused)];
        expected.insert(name, (group.counts, attainment, times));
    }

    let request = ReportRequest {
        from: Some(instant(from)),
        to: Some(instant(to)),
        by: by.iter().map(|path| (*path).to_owned()).collect(),
        ..ReportRequest::default()
    };
    let mut actual = BTreeMap::new();
    for row in store.service.report(&request).unwrap().rows {
        let counts = [row.met, row.breached, row.open_breaches, row.cancelled, row.stuck];
        let times = [[row.used_median, row.used_p90], [row.paused_median, row.paused_p90]];
        actual.insert(json!([row.sla, row.by]).to_string(), (counts, row.attainment, times));
    }
    assert_eq!(actual, expected, "from {from} to {to}");
}
