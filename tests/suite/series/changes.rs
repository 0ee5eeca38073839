//! No change of a schedule, a record or a rule doubles an occurrence, or makes one up.

use serde_json::{Value, json};
use waitdeck::model::{NewTime, Operation, TimerEdit, TimerOption};
use waitdeck::service::ImportOptions;

use super::{due, fired, live, store};
use crate::support::{TestStore, request};

fn shop(hours: &str, holidays: &str) -> String {
    format!("[schedules.shop]\nhours = {{ mon-fri = ['{hours}'] }}\nholidays = [{holidays}]")
}

fn in_shop(mut options: Value) -> Value {
    options["schedule"] = json!("shop");
    options
}

fn edit(store: &TestStore, series: i64, option: TimerOption, value: &str) -> Result<(), String> {
    let mut edit = TimerEdit::default();
    edit.set(option, value).unwrap();
    let mut report = store.service.operate(edit, &[live(store, series).id], None).unwrap();
    store.service.tick().unwrap();
    report.refused.pop().map_or(Ok(()), |refusal| Err(refusal.error.to_string()))
}

#[test]
fn a_period_has_one_occurrence_whenever_its_schedule_changes() {
    let usual = shop("08:00-17:00", "");
    let closed = shop("08:00-17:00", "'2027-03-15', '2027-03-31', '2027-04-01'");
    let longer = shop("08:00-18:00", "");
    let cron = |closed| json!({ "cron": "0 9 15 * *", "closed": closed });
    for (rule, before, after, once) in [
        (cron("previous"), &closed, &usual, "03-12T09:00"),
        (cron("next"), &usual, &closed, "03-15T09:00"),
        (json!({ "every": "month", "day": -1 }), &closed, &usual, "03-30T08:00"),
        (json!({ "every": "month" }), &usual, &closed, "04-01T08:00"),
        (json!({ "every": "week", "time": "close" }), &usual, &longer, "03-01T17:00"),
    ] {
        for changes_first in [true, false] {
            let store = TestStore::new(before);
            let series = store.add(in_shop(rule.clone()));
            if changes_first {
                store.reload(after);
            }
            store.tick_at(&format!("2027-{once}:00Z"));
            store.reload(after);
            store.operate(Operation::Recalculate, live(&store, series).id);
            store.clock.advance(waitdeck::clock::Duration::days(5));
            store.service.tick().unwrap();
            assert_eq!(fired(&store, series), [once], "{rule}");
        }
    }
}

#[test]
fn an_occurrence_that_a_recalculation_moves_into_the_past_fires_once() {
    for missed in ["skip", "all"] {
        let store =
            TestStore::new(&shop("08:00-17:00", "'2027-03-02', '2027-03-03', '2027-03-04'"));
        let series = store.add(in_shop(json!({ "every": "day", "missed": missed })));
        store.tick_at("2027-03-04T12:00:00Z");
        store.reload(&shop("08:00-17:00", ""));
        store.operate(Operation::Recalculate, series);
        store.service.tick().unwrap();
        assert_eq!(fired(&store, series), ["03-02T08:00"]);
        assert_eq!(due(&live(&store, series)), "03-05T08:00");
    }
}

#[test]
fn a_new_schedule_in_the_record_makes_nothing_up() {
    let store = store();
    store.tick_at("2027-03-05T16:30:00Z");
    let options = json!({ "every": "1h", "missed": "all", "schedule_field": "team", "record": "R", "set": { "team": "office" } });
    let series = store.add(options);
    store.tick_at("2027-03-08T06:00:00Z");
    store.set(json!({ "team": "24x7" }));
    store.service.tick().unwrap();
    assert_eq!(
        (fired(&store, series).len(), due(&live(&store, series))),
        (0, "03-08T07:00".into())
    );
}

#[test]
fn a_new_time_of_day_repeats_no_duty_that_is_done_or_skipped() {
    for (rule, option, later) in [
        (json!({ "every": "day", "time": "11:00" }), TimerOption::Time, "12:00"),
        (json!({ "cron": "0 11 * * *" }), TimerOption::Cron, "0 12 * * *"),
    ] {
        for is_skipped in [false, true] {
            let store = store();
            let series = store.add(rule.clone());
            if is_skipped {
                store.operate(Operation::Skip, series);
            } else {
                store.tick_at("2027-03-01T11:30:00Z");
            }
            edit(&store, series, option, later).unwrap();
            assert_eq!(due(&live(&store, series)), "03-02T12:00", "{rule}");
        }
    }
}

#[test]
fn a_monthly_duty_that_becomes_daily_goes_on_the_next_day() {
    let store = store();
    let series = store.add(json!({ "every": "month", "time": "11:00" }));
    store.tick_at("2027-03-01T11:00:00Z");
    edit(&store, series, TimerOption::Every, "day").unwrap();
    assert_eq!(due(&live(&store, series)), "03-02T11:00");
}

#[test]
fn an_edit_of_its_end_keeps_a_reschedule_and_cannot_end_it_in_the_past() {
    let store = store();
    let series = store.add(json!({ "every": "1h" }));
    store.tick_at("2027-03-01T11:00:00Z");
    let later = NewTime::parse("+30m", None).unwrap();
    store.operate(Operation::RescheduleTo(later), live(&store, series).id);
    edit(&store, series, TimerOption::Until, "2027-04-01").unwrap();
    assert_eq!(due(&live(&store, series)), "03-01T12:30");
    let refusal = edit(&store, series, TimerOption::Times, "1").unwrap_err();
    assert!(refusal.contains("has had 1 occurrences"), "{refusal}");
}

#[test]
fn an_import_updates_a_series_whose_timer_is_overdue() {
    let store = store();
    let series = store.add(json!({ "name": "old", "key": "duty", "every": "1h" }));
    store.clock.advance(waitdeck::clock::Duration::minutes(90));
    let options = ImportOptions { update: true, ..ImportOptions::default() };
    let mut import = store.service.import(options).unwrap();
    import.push(&request(json!({ "name": "new", "key": "duty", "every": "5h" }))).unwrap();
    assert_eq!(import.commit(|_| {}).unwrap().updated, 1);
    let timer = live(&store, series);
    assert_eq!((due(&timer), timer.name), ("03-01T16:30".into(), "new".into()));
}

#[test]
fn a_run_may_change_the_field_that_its_series_reads() {
    let store =
        TestStore::new("[workflows.swap]\nsteps = [{ name = 's', set = { team = '24x7' } }]");
    let options = json!({ "every": "day", "workflow": "swap", "schedule_field": "team", "record": "R", "set": { "team": "office" } });
    let series = store.add(options);
    store.tick_at("2027-03-02T08:00:00Z");
    assert_eq!(fired(&store, series), ["03-02T08:00"]);
    assert_eq!(due(&live(&store, series)), "03-03T00:00");
}

#[test]
fn a_new_team_whose_time_has_passed_still_owes_the_period() {
    let store = store();
    let options = json!({ "every": "month", "start": "2027-02-20T00:00:00Z", "missed": "skip", "schedule_field": "team", "record": "R", "set": { "team": "desk" } });
    let series = store.add(options);
    store.set(json!({ "team": "office" }));
    store.service.tick().unwrap();
    assert_eq!(fired(&store, series), ["03-01T08:00"]);
    assert_eq!(due(&live(&store, series)), "04-01T08:00");
}

#[test]
fn working_days_keep_their_rhythm_when_their_time_is_edited() {
    let store = store();
    let series = store.add(json!({ "every": "10wd", "time": "16:00" }));
    store.tick_at("2027-03-15T16:00:00Z");
    store.tick_at("2027-03-29T09:00:00Z");
    edit(&store, series, TimerOption::Time, "16:30").unwrap();
    assert_eq!(due(&live(&store, series)), "03-29T16:30");
}

#[test]
fn a_cron_with_several_times_a_day_loses_no_day_when_its_zone_moves_west() {
    let store = store();
    let options = json!({ "cron": "0 */6 * * *", "zone_field": "zone", "record": "R", "set": { "zone": "Europe/Berlin" } });
    let series = store.add(options);
    store.tick_at("2027-03-01T22:00:00Z");
    store.tick_at("2027-03-01T23:00:00Z");
    store.set(json!({ "zone": "America/Chicago" }));
    store.tick_at("2027-03-02T00:00:00Z");
    assert_eq!(due(&live(&store, series)), "03-02T06:00");
}
