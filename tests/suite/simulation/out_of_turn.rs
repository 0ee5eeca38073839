//! Short histories in which someone acts while a timer is overdue, with and without an engine.

use serde_json::json;
use waitdeck::calendar::DateInput;
use waitdeck::model::{EventKind, Filter, Operation, Page};

use super::outcome::{RecordOutcome, all_timers};
use crate::support::{TestStore, at};

const CONFIG: &str = "
    [workflows.fork]
    steps = [
        { name = 'split', parallel = ['short', 'long'] },
        { name = 'short', timer = '1h' },
        { name = 'again', timer = '30m' },
        { name = 'mark', set = { by = 'short' }, next = [] },
        { name = 'long', timer = '9h', on = { cancelled = 'note' } },
        { name = 'note', set = { by = 'long' } },
        { name = 'rest', timer = '4h' },
    ]
    [workflows.scripted]
    steps = [
        { name = 'wait', timer = '1h' },
        { name = 'think', script = 'workflow.scratchpad.done = true' },
        { name = 'ask', manual = 'Done?' },
    ]";

fn outcome(operation: Operation, has_engine: bool) -> RecordOutcome {
    let desk = TestStore::new(CONFIG);
    desk.start("fork", json!({}));
    if has_engine {
        desk.tick_at("2027-03-01T11:00:00Z");
        desk.tick_at("2027-03-01T11:30:00Z");
    }
    desk.clock.set(at("2027-03-01T12:00:00Z"));
    let long = all_timers(&desk.service).into_iter().find(|timer| timer.name == "long R");
    desk.operate(operation, long.unwrap().id);
    desk.service.tick().unwrap();
    RecordOutcome::read(&desk.service, "R")
}

#[test]
fn what_follows_an_operators_act_counts_from_that_act() {
    let into_the_past = Operation::Reschedule(DateInput::Exact(at("2027-03-01T10:30:00Z")));
    for operation in [Operation::Fire, Operation::Cancel, into_the_past] {
        let expected = outcome(operation, true);
        assert_eq!(expected.runs[&1].timers[3].start, at("2027-03-01T12:00:00Z"));
        outcome(operation, false).assert_is(&expected, &format!("{operation:?}"));
    }
}

#[test]
fn a_change_is_in_the_history_of_the_only_run_that_sees_it() {
    let desk = TestStore::new(CONFIG);
    let first = desk.start("scripted", json!({}));
    // The first run's overdue script makes the second run and its change wait their turn.
    desk.clock.set(at("2027-03-01T12:00:00Z"));
    desk.start("scripted", json!({ "owner": "sales" }));
    let events = desk.service.events(&Filter::default(), &Page::After(0), usize::MAX).unwrap();
    let changes = events.iter().filter(|event| event.kind == EventKind::RecordChanged);
    assert_eq!(changes.map(|event| event.run).collect::<Vec<_>>(), [Some(first)]);
}
