//! Which schedule, zone and relative duration a timer counts with.

use serde_json::json;
use waitdeck::calendar::DateInput;
use waitdeck::model::{Operation, State};

use super::start;
use crate::support::{TestStore, request};
use crate::workflows::workflow;

const MORNINGS: &str = "[schedules.mornings]\nhours = { mon-fri = ['08:00-12:00'] }\n";

#[test]
fn recalculating_a_timer_that_was_rescheduled_out_of_an_error_finds_its_schedule() {
    for (source, value) in [("duration", "20h"), ("script", "answer = 72000"), ("field", "limit")] {
        let desk = TestStore::new("");
        let set = json!({ "team": "mornings", "limit": "20h" });
        let options = json!({ source: value, "schedule_field": "team", "record": "R", "set": set });
        let timer = desk.add(options.clone());
        assert_eq!(desk.state(timer), State::Error);
        let date = DateInput::parse("2027-03-20T12:00:00Z").unwrap();
        desk.operate(Operation::Reschedule(date), timer);
        let too_soon = desk.service.operate(Operation::Recalculate, &[timer], None).unwrap();
        assert_eq!(too_soon.refused.len(), 1, "{source}");
        assert_eq!(desk.due(timer), "2027-03-20T12:00:00Z");

        desk.reload(MORNINGS);
        desk.operate(Operation::Recalculate, timer);
        assert_eq!(desk.due(timer), "2027-03-08T10:00:00Z", "{source}");
        let preview = desk.service.preview(&request(options)).unwrap();
        assert_eq!(preview.explanation.due.to_string(), desk.due(timer));
    }
}

#[test]
fn a_changed_relative_duration_outdates_its_timers_even_if_it_equalled_a_built_in_one() {
    let desk = TestStore::new("[relative.SLA]\ndays = 1");
    let own = desk.add(json!({ "relative": "SLA" }));
    let built_in = desk.add(json!({ "relative": "End of next business day" }));
    assert_eq!(desk.due(own), desk.due(built_in));
    desk.reload("[relative.SLA]\ndays = 5");
    assert_eq!(desk.matching("is:outdated"), [own]);
    assert_eq!(desk.due(own), "2027-03-02T17:00:00Z");
    desk.operate(Operation::Recalculate, own);
    assert_eq!(desk.due(own), "2027-03-08T17:00:00Z");
    assert_eq!(desk.matching("is:outdated"), [0; 0]);
}

#[test]
fn a_floating_schedule_counts_in_the_zone_of_its_run() {
    let keys = "schedule = 'mornings'\nzone = 'America/Chicago'";
    for schedule in ["workflow", "mornings"] {
        let step = format!("name = 'a', timer = {{ duration = '1h', schedule = '{schedule}' }}");
        let desk = TestStore::new(&(MORNINGS.to_owned() + &workflow(keys, &[&step])));
        desk.start("w", json!({}));
        assert_eq!(desk.due(1), "2027-03-01T15:00:00Z");
        start(&desk, json!({ "workflow": "w", "zone": "Asia/Tokyo" }));
        assert_eq!(desk.due(2), "2027-03-02T00:00:00Z");
        desk.operate(Operation::Recalculate, 1);
        assert_eq!(desk.due(1), "2027-03-01T15:00:00Z");
        let check = desk.sandbox.run(&["config", "check"]);
        let said = String::from_utf8([check.stdout, check.stderr].concat()).unwrap();
        assert!(check.status.success() && !said.contains("GMT"), "{said}");
    }
}
