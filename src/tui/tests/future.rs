//! What a run will do if nothing changes.

use serde_json::json;

use super::Console;
use crate::clock::Duration;
use crate::tui::effect::{Effect, Query};
use crate::tui::update::Message;

fn with_a_run() -> Console {
    let mut console = Console::empty();
    let fields = json!({ "resolve_by": "2027-03-30T09:00:00Z" });
    let request = json!({ "workflow": "incident-sla", "record": "INC-1", "set": fields });
    console.service.start_run(&serde_json::from_value(request).unwrap()).unwrap();
    console.refresh();
    console.press("2");
    console
}

#[test]
fn the_pane_and_the_inspector_show_it_and_follow_the_record() {
    let mut console = with_a_run();
    for (width, height) in [(80, 24), (110, 32), (200, 50)] {
        console.resize(width, height);
        console.shows("If nothing changes").shows("SLA warning fires").shows("The run finishes");
    }
    console
        .press("<enter>")
        .shows("notify · sends notify-lead")
        .shows("11:00 CEST  SLA breach fires");
    let moved = serde_json::from_value(json!({ "resolve_by": "2027-03-30T10:00:00Z" })).unwrap();
    console.service.set_record("INC-1", &moved).unwrap();
    console.refresh();
    console.shows("12:00 CEST  SLA breach fires");
}

#[test]
fn time_and_other_changes_do_not_have_it_worked_out_again() {
    let mut console = with_a_run();
    console.shows("The run finishes");
    console.add(json!({ "name": "another", "duration": "1h" }));
    console.clock.advance(Duration::minutes(5));
    console.send(Message::Tick);
    console.send(Message::StoreChanged);
    let mut loads = 0;
    while let Some(Effect::Load(query, _)) = console.pending.pop_front() {
        assert!(!matches!(query, Query::Future(_)));
        let answer = query.answer(&console.service);
        console.send(Message::Answered(query, answer));
        loads += 1;
    }
    assert!(loads > 0);
}
