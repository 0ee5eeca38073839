//! Operators' acts and their undo, through the library on a manual clock.

mod acts;
#[cfg(unix)]
mod interfaces;
mod meanwhile;
mod runs;

use waitdeck::model::{AnyOperation, Event, Filter, Page};
use waitdeck::service::Undo;

use crate::support::TestStore;

const CONFIG: &str = r#"
[actions.mail]
command = ["true"]

[schedules.late]
zone = "GMT"
hours = { mon-fri = "15:00-23:00" }

[workflows.chain]
steps = [
  { name = "first", timer = "1h" },
  { name = "tell", action = "mail" },
  { name = "second", timer = "2h" },
]

[workflows.fork]
steps = [
  { name = "split", parallel = ["short", "long", "quick"] },
  { name = "short", timer = "1h", next = "meet" },
  { name = "long", timer = "3h", next = "meet" },
  { name = "quick", log = "here", next = "meet" },
  { name = "meet", join = true },
  { name = "ask", manual = "Done?" },
]

[workflows.routed]
steps = [
  { name = "wait", timer = "1h", next = [], on = { cancelled = "tell" } },
  { name = "tell", action = "mail" },
  { name = "rest", timer = "1h" },
]

[workflows.guarded]
pause_when = "current.state == 'hold'"
cancel_when = "current.state == 'closed'"
steps = [
  { name = "wait", timer = { field = "due", action = "mail" } },
  { name = "reply", wait_for = "current.reply == 'yes'" },
  { name = "rest", timer = "1h" },
]

[workflows.teams]
steps = [
  { name = "half", timer = { duration = "4h", schedule_field = "team" } },
  { name = "whole", timer = { duration = "8h", schedule_field = "team", from = "run" } },
]

[workflows.triggered]
start_when = "current.state == 'requested'"
steps = [{ name = "wait", timer = "1h" }]
"#;

/// Carries out an operation that must succeed on every id, and returns the id of the act.
fn act(desk: &TestStore, operation: impl Into<AnyOperation>, ids: &[i64]) -> i64 {
    let report = desk.service.operate(operation, ids, None).unwrap();
    assert_eq!(report.refused, []);
    report.operation.unwrap()
}

/// Undoes an act, none of which may be refused.
#[track_caller]
fn undo(desk: &TestStore, act: i64) -> Undo {
    let undo = desk.service.undo(Some(act), None).unwrap();
    assert_eq!(undo.refused, []);
    undo
}

/// Gives the cause for which all of an act is refused, by the preview and by the undo.
#[track_caller]
fn refusal(desk: &TestStore, act: i64) -> String {
    let last_event = desk.service.last_event();
    let preview = desk.service.preview_undo(Some(act)).unwrap();
    let undo = desk.service.undo(Some(act), None).unwrap();
    assert_eq!(preview.refused, undo.refused);
    assert!(undo.restored.done.is_empty());
    assert_eq!(desk.service.last_event(), last_event);
    undo.refused[0].error.to_string()
}

fn events(desk: &TestStore) -> Vec<Event> {
    desk.service.events(&Filter::default(), &Page::After(0), usize::MAX).unwrap()
}
