//! Random desks and tickets, and their form for the product.

use std::collections::BTreeMap;
use std::fmt::Write;

use fastrand::Rng;
use serde_json::{Map, Value, json};
use waitdeck::clock::{Duration, Timestamp};
use waitdeck::model::Fields;

use super::model::{ALERTS, Change, Kind, Sla};
use super::teams::{DAY, HOUR, Minute, SCHEDULES};
use crate::support::at;

/// All times are multiples of this, so that each alert falls on a whole minute.
const STEP: Minute = 4;
const STATES: [&str; 10] = [
    "new",
    "new",
    "open",
    "open",
    "waiting",
    "waiting",
    "resolved",
    "resolved",
    "withdrawn",
    "draft",
];
const PRIORITIES: [&str; 6] = ["P1", "P2", "P2", "P3", "P3", "P9"];
const TEAMS: [&str; 4] = ["berlin", "night", "sydney", "office"];
const WRONG_TEAMS: [&str; 3] = ["berln", "sidney", "nobody"];
/// The first target of the resolve SLA throws on any channel but these.
const CHANNELS: [&str; 3] = ["phone", "phone", "letter"];
const WRONG_CHANNELS: [&str; 2] = ["leter", "pigeon"];

#[derive(Debug)]
pub struct Desk {
    pub slas: [Sla; 2],
    /// Its conditions read the clock, so that a worker must judge each version.
    needs_worker: bool,
    /// Each ticket's changes, in the order of their times.
    pub tickets: BTreeMap<String, Vec<Change>>,
    /// A time after the last change.
    pub end: Minute,
}

pub fn instant(minute: Minute) -> Timestamp {
    at("2027-03-24T00:00:00Z") + Duration::minutes(minute)
}

pub fn field_value(path: &str, value: &str) -> Value {
    if path == "opened" { json!(instant(value.parse().unwrap())) } else { json!(value) }
}

pub fn fields(change: &Change) -> Fields {
    let mut fields = Map::new();
    for (path, value) in &change.values {
        let value = value.as_ref().map_or(Value::Null, |value| field_value(path, value));
        fields.insert((*path).to_owned(), value);
    }
    serde_json::from_value(Value::Object(fields)).unwrap()
}

impl Desk {
    pub fn random(random: &mut Rng, changes: usize) -> Self {
        let slas = [Kind::Resolve, Kind::Respond].map(|kind| Sla {
            kind,
            continues: random.bool(),
            has_start_field: random.bool(),
        });
        let mut tickets = BTreeMap::new();
        let (mut left, mut last) = (changes, 0);
        while left > 0 {
            let mut ticket = vec![first_change(random)];
            let length = random.usize(2..14).min(left);
            while ticket.len() < length {
                let change = next_change(random, slas[0], &ticket);
                // The same values at the same instant would be a repeat, and no new version.
                if !ticket.contains(&change) {
                    ticket.push(change);
                }
            }
            left -= length;
            last = last.max(ticket[length - 1].at);
            tickets.insert(format!("T{}", tickets.len()), ticket);
        }
        let end = last + STEP * random.i64(0..200);
        Self { slas, needs_worker: random.usize(..4) == 0, tickets, end }
    }

    /// Every change with its ticket's key, in the order of their times.
    pub fn in_order(&self) -> Vec<(&str, &Change)> {
        let mut changes = Vec::new();
        for (key, ticket) in &self.tickets {
            changes.extend(ticket.iter().map(|change| (key.as_str(), change)));
        }
        changes.sort_by_key(|(_, change)| change.at);
        changes
    }

    /// Every change in a random order. Those of one instant keep theirs, since it counts.
    pub fn shuffled(&self, random: &mut Rng) -> Vec<(&str, &Change)> {
        let in_order = self.in_order();
        let mut changes = in_order.clone();
        random.shuffle(&mut changes);
        let mut unplaced = in_order;
        for place in &mut changes {
            let is_alike = |other: &(&str, &Change)| (other.0, other.1.at) == (place.0, place.1.at);
            *place = unplaced.remove(unplaced.iter().position(is_alike).unwrap());
        }
        changes
    }

    pub fn config(&self) -> String {
        let mut config = format!("{SCHEDULES}\n[actions.chat]\ncommand = ['true']\n");
        let alerts = ALERTS.map(|percent| format!("{{ percent = {percent}, action = 'chat' }}"));
        let by_clock = if self.needs_worker { " && Date.now() > 0" } else { "" };
        for sla in self.slas {
            let keys = match sla.kind {
                Kind::Resolve => RESOLVE,
                Kind::Respond => RESPOND,
            };
            writeln!(config, "[slas.{}]{keys}alerts = [{}]", sla.name(), alerts.join(", "))
                .unwrap();
            writeln!(config, "pause_when = \"current.state == 'waiting'{by_clock}\"").unwrap();
            config.push_str("cancel_when = \"current.state == 'withdrawn'\"\n");
            if sla.continues {
                config.push_str("reopen = 'continue'\n");
            }
            if sla.has_start_field {
                config.push_str("start_field = 'opened'\n");
            }
        }
        config
    }
}

const RESOLVE: &str = r#"
start_when = "current.state != 'draft'"
stop_when = "current.state == 'resolved'"
targets = [
  { when = "({ phone: false, letter: true })[current.channel].valueOf()", duration = "6h" },
  { when = "current.priority == 'P1'", duration = "4h" },
  { when = "current.priority == 'P2'", duration = "8h", schedule_field = "team" },
  { when = "current.priority == 'P3'", duration = "3wd", schedule_field = "team" },
]
"#;

const RESPOND: &str = r#"
start_when = "current.state == 'new'"
stop_when = "current.state == 'open' || current.state == 'resolved'"
targets = [
  { when = "current.caller?.rank == 'vip'", duration = "1h" },
  { duration = "2h", schedule_field = "team" },
]
"#;

fn pick(random: &mut Rng, choices: &[&str]) -> String {
    choices[random.usize(..choices.len())].to_owned()
}

/// Puts a change of one field before a ticket's first, as if that had come from a later export.
pub fn add_early_change(random: &mut Rng, ticket: &mut Vec<Change>) {
    let (path, choices) =
        [("note", &["x"][..]), ("state", &STATES), ("team", &TEAMS)][random.usize(..3)];
    let values = BTreeMap::from([(path, Some(pick(random, choices)))]);
    ticket.insert(0, Change { at: ticket[0].at - STEP * random.i64(1..DAY / 2 / STEP), values });
}

fn first_change(random: &mut Rng) -> Change {
    let at = DAY + STEP * random.i64(0..9 * DAY / STEP);
    let mut values = BTreeMap::from([
        ("state", Some(pick(random, &["new", "new", "new", "open", "waiting", "draft"]))),
        ("priority", Some(pick(random, &PRIORITIES))),
        ("team", Some(pick(random, &["berlin", "night", "sydney", "office", "berlin", "berln"]))),
    ]);
    if random.usize(..8) > 0 {
        values.insert("channel", Some("phone".to_owned()));
    }
    if random.bool() {
        values.insert("opened", Some((at - STEP * random.i64(0..DAY / STEP)).to_string()));
    }
    Change { at, values }
}

fn next_change(random: &mut Rng, sla: Sla, ticket: &[Change]) -> Change {
    let last = ticket[ticket.len() - 1].at;
    let due = sla.clocks(ticket, last).last().and_then(|clock| clock.due(last));
    let at = match (random.usize(..10), due) {
        (0, _) => last,
        (1 | 2, Some(due)) if due >= last && due < 20 * DAY => due,
        (3, _) => last + STEP * random.i64(1..2 * DAY / STEP),
        _ => last + STEP * random.i64(1..8 * HOUR / STEP),
    };
    let mut values = BTreeMap::new();
    // A slip is often mended by the next change, and an export may repeat it after that.
    for earlier in ticket.iter().rev().take(2) {
        for (path, value) in &earlier.values {
            let right = match value.as_deref() {
                Some("berln") => "berlin",
                Some("sidney") => "sydney",
                Some("leter") => "letter",
                Some("nobody") => "night",
                Some("pigeon") => "phone",
                _ => continue,
            };
            match random.usize(..4) {
                0 => values.insert(*path, value.clone()),
                1 | 2 => values.insert(*path, Some(right.to_owned())),
                _ => None,
            };
        }
    }
    for _ in 0..random.usize(1..3) {
        let (path, value) = match random.usize(..23) {
            0..8 => ("state", Some(pick(random, &STATES))),
            8..11 => ("team", Some(pick(random, &TEAMS))),
            11 => ("caller.name", Some(pick(random, &["a", "b"])).filter(|_| random.bool())),
            12..15 => ("priority", Some(pick(random, &PRIORITIES))),
            15 => (["priority", "caller", "caller.rank"][random.usize(..3)], None),
            19 if random.bool() => ("caller", Some("unknown".to_owned())),
            16 | 17 => ("caller.rank", Some(pick(random, &["vip", "plain"]))),
            18 => ("team", Some(pick(random, &WRONG_TEAMS)).filter(|_| random.usize(..4) > 0)),
            20 | 21 => ("channel", Some(pick(random, &CHANNELS))),
            22 => {
                ("channel", Some(pick(random, &WRONG_CHANNELS)).filter(|_| random.usize(..4) > 0))
            }
            _ => ("note", Some(pick(random, &["x", "y"])).filter(|_| random.bool())),
        };
        values.insert(path, value);
    }
    Change { at, values }
}
