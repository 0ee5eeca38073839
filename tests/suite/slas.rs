//! SLA clocks, through the library on a manual clock.

mod alerts;
mod borrowing;
mod cli;
mod configs;
mod corrections;
mod eras;
mod feedback;
mod http;
mod imports;
mod late;
mod mending;
#[cfg(unix)]
mod queues;
mod remedies;
mod reports;
mod rules;
mod sizes;
mod stores;
mod triggers;

use serde_json::Value;
use waitdeck::calendar::Zone;
use waitdeck::clock::{Duration, Timestamp};
use waitdeck::model::{DatedChange, Fields, Filter, Page, SlaClock, Subject};

use crate::support::{TestStore, at};

/// Office is Monday to Friday, 08:00 to 17:00.
pub const DESK: &str = r#"
[schedules.late]
zone = "GMT"
hours = { mon-fri = "15:00-23:00" }

[actions.chat]
command = ["true"]

[slas.resolve]
start_when = "current.state != 'resolved'"
pause_when = "current.state == 'waiting'"
stop_when = "current.state == 'resolved'"
cancel_when = "current.state == 'withdrawn'"
start_field = "opened"
targets = [
  { when = "current.priority == 'P1'", duration = "4h", schedule_field = "team" },
  { when = "current.priority == 'P2'", duration = "8h", schedule_field = "team" },
  { when = "current.priority == 'P3'", duration = "3wd", schedule_field = "team" },
]
alerts = [{ percent = 50, action = "chat" }, { percent = 100, action = "chat" }]
"#;
pub const OPEN: &str = "state=open priority=P2 team=office";

/// An instant in the week of Monday, 1 March 2027, such as `Tue 09:30`.
pub fn week(time: &str) -> Timestamp {
    let (day, time) = time.split_once(' ').unwrap();
    let day =
        ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"].iter().position(|name| *name == day);
    at(&format!("2027-03-{:02}T{time}:00Z", day.unwrap() + 1))
}

pub fn fields(assignments: &str) -> Fields {
    Fields::from_assignments(assignments.split_whitespace()).unwrap()
}

/// Moves the clock to `time`, with no engine, and changes the record `INC-1`.
pub fn change(desk: &TestStore, time: &str, assignments: &str) {
    desk.clock.set(week(time));
    desk.service.set_record("INC-1", &fields(assignments)).unwrap();
}

/// Reports a change of `INC-1` that happened at `time`.
pub fn backdate(desk: &TestStore, time: &str, assignments: &str) {
    let change = DatedChange { at: week(time), values: fields(assignments), actor: None };
    desk.service.set_record_at("INC-1", &change).unwrap();
}

pub fn filter(text: &str) -> Filter {
    Filter::parse(text, Subject::Clocks, Zone::GMT).unwrap()
}

pub fn matching(desk: &TestStore, text: &str) -> Vec<SlaClock> {
    let mut clocks = desk.service.sla_clocks(&filter(text), &Page::First, 1000).unwrap();
    clocks.sort_by_key(SlaClock::started);
    clocks
}

pub fn only_clock(desk: &TestStore) -> SlaClock {
    let mut clocks = matching(desk, "");
    assert_eq!(clocks.len(), 1, "{clocks:?}");
    clocks.remove(0)
}

pub fn minutes_used(desk: &TestStore) -> i64 {
    only_clock(desk).used(desk.clock.now()).as_millis() / Duration::minutes(1).as_millis()
}

/// What the actions were to receive, oldest first.
pub fn messages(desk: &TestStore) -> Vec<Value> {
    let database = desk.sandbox.database();
    let mut query = database.prepare("SELECT message FROM deliveries ORDER BY id").unwrap();
    let rows = query.query_map([], |row| row.get::<_, String>(0)).unwrap();
    rows.map(|message| serde_json::from_str(&message.unwrap()).unwrap()).collect()
}

pub fn sent(desk: &TestStore) -> Vec<i64> {
    messages(desk).iter().map(|message| message["alert"]["percent"].as_i64().unwrap()).collect()
}

pub fn tick(desk: &TestStore, time: &str) {
    desk.clock.set(week(time));
    desk.service.tick().unwrap();
}
