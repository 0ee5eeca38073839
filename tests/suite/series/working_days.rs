//! `3wd` wherever a duration stands, and dates such as `tomorrow 9:00`.

use serde_json::json;
use waitdeck::model::{NewTime, Operation};
use waitdeck::text::Language;
use waitdeck::words;

use super::{first, refusal, store};
use crate::support::{TestStore, request};

#[test]
fn working_days_stand_for_a_duration_a_field_and_a_wait() {
    let store = store();
    let deadline = |date: &str, wait: &str, days: &str| json!({ "at": date, wait: days });
    for (mut options, expected) in [
        (json!({ "duration": "3wd" }), "03-04T10:00"),
        (json!({ "duration": "3 WD", "start": "2027-03-01 07:00" }), "03-03T17:00"),
        (json!({ "duration": "3wd", "start": "2027-03-06 12:00" }), "03-10T17:00"),
        (json!({ "field": "wait", "set": { "wait": "2wd" }, "percent": 50 }), "03-02T10:00"),
        (json!({ "field": "wait", "set": { "wait": "4wd" }, "before": "1wd" }), "03-04T10:00"),
        (deadline("2027-03-09 12:00", "before", "2wd"), "03-05T12:00"),
        (deadline("2027-03-06 12:00", "before", "1wd"), "03-04T17:00"),
        (deadline("2027-03-02 12:00", "before", "5wd"), "03-01T10:00"),
        (deadline("2027-03-05 12:00", "after", "1wd"), "03-08T12:00"),
    ] {
        options["schedule"] = json!("office");
        assert_eq!(first(&store, options.clone(), 2), [expected], "{options}");
    }
    assert_eq!(first(&store, json!({ "duration": "5wd" }), 1), ["03-08T10:00"]);
    assert!(refusal(&store, json!({ "duration": "1.5wd" })).contains("whole number"));
}

#[test]
fn a_new_holiday_moves_working_days_from_any_source() {
    let config = |holidays: &str| {
        format!(
            "[schedules.shop]\nhours = {{ mon-thu = ['08:00-17:00'], fri = ['08:00-12:00'] }}\nholidays = [{holidays}]
             [workflows.wait]\nsteps = [{{ name = 'wait', timer = {{ duration = '4wd', schedule = 'shop' }} }}]
             [workflows.plain]\nsteps = [{{ name = 'wait', timer = '5wd' }}]"
        )
    };
    let store = TestStore::new(&config(""));
    store.add(json!({ "duration": "4wd", "schedule": "shop" }));
    store.add(json!({ "field": "wait", "set": { "wait": "4wd" }, "schedule": "shop" }));
    store.start("wait", json!({}));
    store.start("plain", json!({}));
    assert_eq!([1, 2, 3].map(|id| store.due(id)), ["2027-03-05T10:00:00Z"; 3]);
    assert_eq!(store.due(4), "2027-03-08T10:00:00Z");
    store.reload(&config("'2027-03-02'"));
    for id in 1..=3 {
        store.operate(Operation::Recalculate, id);
        assert_eq!(store.due(id), "2027-03-08T10:00:00Z");
    }
}

#[test]
fn the_warning_about_days_suggests_working_days() {
    let request = request(json!({ "duration": "2d", "schedule": "office" }));
    let explanation = store().service.preview(&request).unwrap().explanation;
    let account = words::account_of_request(&explanation, &request, Language::English);
    assert!(account.warnings[0].ends_with("For working days, write 2wd."), "{account:?}");
}

#[test]
fn a_typed_date_is_read_from_the_start_in_the_zone_in_force() {
    let store = store();
    for (options, expected) in [
        (json!({ "at": "tomorrow 9:00" }), "03-02T09:00"),
        (json!({ "at": "morgen 9:00", "schedule": "desk" }), "03-02T14:00"),
        // It is Tuesday there already.
        (json!({ "at": "tomorrow 9:00", "zone": "Pacific/Kiritimati" }), "03-02T19:00"),
        (json!({ "at": "Mon 9:00" }), "03-08T09:00"),
        (json!({ "at": "tomorrow 9:00", "start": "2027-06-01T12:00:00Z" }), "06-02T09:00"),
        (json!({ "at": "Di 9:00", "start": "Fri 8:00" }), "03-09T09:00"),
    ] {
        assert_eq!(first(&store, options.clone(), 1), [expected], "{options}");
    }
    assert!(refusal(&store, json!({ "at": "tomorrow" })).contains("needs a time of day"));
    let in_field = json!({ "field": "due", "set": { "due": "tomorrow 9:00" } });
    assert!(refusal(&store, in_field).contains("Write the full date"));
}

#[test]
fn a_reschedule_shifts_a_timer_in_its_own_working_time() {
    let store = store();
    let office = store.add(json!({ "at": "2027-03-05 16:00", "schedule": "office" }));
    let plain = store.add(json!({ "at": "2027-03-05 16:00" }));
    let moved = |id, text: &str| {
        store.operate(Operation::RescheduleTo(NewTime::parse(text, None).unwrap()), id);
        store.due(id)[5..16].to_owned()
    };
    assert_eq!([moved(office, "+2h"), moved(plain, "+2h")], ["03-08T09:00", "03-05T18:00"]);
    assert_eq!([moved(office, "-1wd"), moved(plain, "+1wd")], ["03-05T09:00", "03-08T18:00"]);
    assert_eq!(moved(office, "-90m"), "03-04T16:30");
    assert_eq!(moved(office, "morgen 9:00"), "03-02T09:00");

    // The hour that it has been paused still counts.
    store.operate(Operation::Pause, office);
    store.tick_at("2027-03-01T11:00:00Z");
    assert_eq!(moved(office, "+2h"), "03-02T12:00");
}

#[test]
fn the_last_night_of_three_shifts_is_no_working_day_of_its_own() {
    let store = TestStore::new(
        "[schedules.plant]\nhours = { mon-fri = ['06:00-14:00', '14:00-22:00', '22:00-06:00'] }",
    );
    let from_friday = |mut options: serde_json::Value, count| {
        (options["schedule"], options["start"]) = (json!("plant"), json!("2027-03-05 10:00"));
        first(&store, options, count)
    };
    assert_eq!(from_friday(json!({ "duration": "1wd" }), 1), ["03-08T10:00"]);
    let closings = from_friday(json!({ "every": "day", "time": "close" }), 2);
    assert_eq!(closings, ["03-06T06:00", "03-09T06:00"]);
}
