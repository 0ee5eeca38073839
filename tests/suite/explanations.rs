//! The days and the warnings of an explanation.

use serde_json::json;
use waitdeck::model::Operation;
use waitdeck::text::Language;
use waitdeck::words;

use crate::support::{Sandbox, TestStore};

const CONFIG: &str = r#"
[schedules.desk]
zone = "UTC"
hours = { mon-fri = ["08:00-17:00"] }
"#;

fn days(desk: &TestStore, id: i64) -> Vec<String> {
    let explanation = desk.service.timer(id).unwrap().explanation().unwrap();
    let days = words::account(&explanation, Language::English).days;
    days.iter().map(|day| format!("{} | {} | {}", day.days, day.hours, day.counted)).collect()
}

fn pause(desk: &TestStore, id: i64, from: &str, to: &str) {
    desk.tick_at(from);
    desk.operate(Operation::Pause, id);
    desk.tick_at(to);
    desk.operate(Operation::Resume, id);
}

#[test]
fn the_days_leave_out_pauses_and_end_at_the_due_time() {
    let desk = TestStore::new(CONFIG);
    let id = desk.add(json!({ "duration": "12h", "schedule": "desk" }));
    pause(&desk, id, "2027-03-01T11:00:00Z", "2027-03-01T13:00:00Z");
    desk.tick_at("2027-03-01T16:00:00Z");
    desk.operate(Operation::Pause, id);
    assert_eq!(days(&desk, id), ["Mon 1 Mar | 10:00-11:00, 13:00-16:00 (paused 2h) | 4h, paused"]);
    desk.tick_at("2027-03-04T12:00:00Z");
    desk.operate(Operation::Resume, id);
    assert_eq!(desk.due(id), "2027-03-05T11:00:00Z");
    assert_eq!(
        days(&desk, id),
        [
            "Mon 1 Mar | 10:00-11:00, 13:00-16:00 (paused 3h) | 4h",
            "Tue 2 Mar - Wed 3 Mar | paused | skipped",
            "Thu 4 Mar | 12:00-17:00 (paused 4h) | 5h",
            "Fri 5 Mar | 08:00-11:00 | 3h, fires",
        ]
    );
}

#[test]
fn folded_days_leave_out_pauses_too() {
    let desk = TestStore::new(CONFIG);
    let id = desk.add(json!({ "duration": "160h", "schedule": "desk" }));
    pause(&desk, id, "2027-03-09T08:00:00Z", "2027-03-11T08:00:00Z");
    assert_eq!(desk.due(id), "2027-03-26T17:00:00Z");
    assert_eq!(days(&desk, id)[6], "Sun 7 Mar - Sat 20 Mar | 14 days | 72h");
}

#[test]
fn the_days_of_a_rescheduled_timer_end_at_its_new_time() {
    let desk = TestStore::new(CONFIG);
    let id = desk.add(json!({ "duration": "1h", "schedule": "desk" }));
    let date = waitdeck::calendar::DateInput::Exact(crate::support::at("2027-03-02T09:00:00Z"));
    desk.operate(Operation::Reschedule(date), id);
    assert_eq!(
        days(&desk, id),
        ["Mon 1 Mar | 10:00-17:00 | 7h", "Tue 2 Mar | 08:00-09:00 | 1h, fires"]
    );
}

#[test]
fn the_days_are_headed_by_the_zone_that_they_are_in() {
    let when = ["when", "--duration", "1h", "--schedule", "desk", "--zone", "Asia/Tokyo"];
    let page = String::from_utf8(Sandbox::new(CONFIG).run(&when).stdout).unwrap();
    assert!(page.contains("Day by day (UTC)"), "{page}");
}

#[test]
fn only_a_duration_that_was_written_in_days_is_warned_about() {
    let sandbox = Sandbox::new(CONFIG);
    let warns = |command: &[&str], options: &[&str]| {
        let output = sandbox.run(&[command, options, &["--schedule", "desk"]].concat());
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().contains("A day is 24 hours")
    };
    for hours in ["27h", "48h", "PT24H", "48:00:00", "30 Stunden", "20 hours and 600 minutes"] {
        assert!(!warns(&["when"], &["--duration", hours]), "{hours}");
    }
    for days in ["1d 3h", "2 Tage", "P1D", "1w", "1 03:00:00", "0.5d"] {
        assert!(warns(&["when"], &["--duration", days]), "{days}");
    }
    assert!(warns(&["when"], &["--field", "allowed", "--set", "allowed=2d"]));
    assert!(warns(&["when"], &["--field", "allowed", "--set", "allowed=1h", "--after", "1d"]));
    assert!(warns(&["add", "days"], &["--duration", "2d"]));
    assert!(!warns(&["add", "hours"], &["--duration", "48h"]));
    assert!(!String::from_utf8(sandbox.run(&["show", "2"]).stdout).unwrap().contains("A day is"));
}
