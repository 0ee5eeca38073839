//! A series in the engine: lateness, downtime, operators, workflows and changed schedules.

use serde_json::json;
use waitdeck::calendar::DateInput;
use waitdeck::clock::Duration;
use waitdeck::model::{Filter, Operation, Page, RunState, State, TimerEdit, TimerOption};

use super::{CONFIG, due, fired, live, skips, store, timers};
use crate::support::{TestStore, at, request};

#[test]
fn lateness_never_shifts_a_series_and_times_end_it() {
    let store = store();
    let series = store.add(json!({ "every": "1h", "times": 3, "action": "note" }));
    for now in ["11:20", "12:59", "13:00", "18:00"] {
        store.tick_at(&format!("2027-03-01T{now}:00Z"));
    }
    assert_eq!(fired(&store, series), ["03-01T11:00", "03-01T12:00", "03-01T13:00"]);
    assert_eq!(store.matching("is:live"), [0; 0]);
    for timer in timers(&store, series, State::Finished) {
        assert_eq!(store.service.inspect(timer.id).unwrap().deliveries.len(), 1);
    }
}

#[test]
fn after_downtime_one_timer_fires_and_records_the_rest() {
    let store = store();
    let series = store.add(json!({ "every": "1h" }));
    store.tick_at("2027-03-01T15:30:00Z");
    let [timer] = &timers(&store, series, State::Finished)[..] else { panic!("one fires") };
    assert_eq!(json!(timer)["missed"], 4);
    assert_eq!(skips(&store, timer.id), ["4 occurrences: passed before it fired"]);
    let next = live(&store, series);
    assert_eq!((due(&next), json!(next)["occurrence"].as_u64()), ("03-01T16:00".into(), Some(6)));
}

#[test]
fn a_long_downtime_costs_no_more_than_a_short_one() {
    for rule in [json!({ "every": "1s" }), json!({ "cron": "* * * * * *" })] {
        let store = store();
        let series = store.add(rule);
        store.tick_at("2037-03-01T10:00:00.500Z");
        assert_eq!(live(&store, series).due, Some(at("2037-03-01T10:00:01Z")));
        assert_eq!(live(&store, series).details.series.earlier, 3653 * 86_400);
    }
}

#[test]
fn all_fires_each_in_due_order_up_to_a_thousand() {
    for options in [json!({}), json!({ "record": "R" })] {
        let store = store();
        let mut options = options;
        (options["every"], options["missed"]) = (json!("1m"), json!("all"));
        let series = store.add(options);
        let other = store.add(json!({ "duration": "150s" }));
        store.tick_at("2027-03-01T10:03:00Z");
        assert_eq!(fired(&store, series), ["03-01T10:01", "03-01T10:02", "03-01T10:03"]);
        let last_event = |id| store.service.inspect(id).unwrap().history.pop().unwrap().id;
        let first = timers(&store, series, State::Finished);
        assert!((last_event(first[1].id)..last_event(first[2].id)).contains(&last_event(other)));

        store.tick_at("2027-03-02T10:03:00Z");
        let all = timers(&store, series, State::Finished);
        assert_eq!((all.len(), all[1002].details.series.missed), (1003, 440));
        assert_eq!(due(&live(&store, series)), "03-02T10:04");
    }
}

#[test]
fn skip_fires_none_that_is_over_a_minute_late() {
    let store = store();
    let series = store.add(json!({ "every": "1h", "missed": "skip", "times": 7 }));
    store.tick_at("2027-03-01T13:01:00Z");
    assert_eq!(fired(&store, series), ["03-01T13:00"]);
    assert_eq!(skips(&store, series), ["2 occurrences: over a minute late"]);
    store.tick_at("2027-03-01T14:01:01Z");
    assert_eq!(due(&live(&store, series)), "03-01T15:00");
    store.tick_at("2027-03-02T00:00:00Z");
    assert_eq!(fired(&store, series).len(), 1);
    assert_eq!(timers(&store, series, State::Cancelled).len(), 1);
}

#[test]
fn a_pause_moves_nothing_and_catches_nothing_up() {
    let store = store();
    let series = store.add(json!({ "every": "1h", "missed": "all" }));
    for (until, expected) in [("10:30", "03-01T11:00"), ("13:30", "03-01T14:00")] {
        store.operate(Operation::Pause, series);
        store.tick_at(&format!("2027-03-01T{until}:00Z"));
        store.operate(Operation::Resume, series);
        store.service.tick().unwrap();
        assert_eq!(due(&live(&store, series)), expected);
    }
    assert_eq!(fired(&store, series), [""; 0]);
    assert_eq!(skips(&store, series), ["3 occurrences: passed while it was paused"]);
}

#[test]
fn fire_and_reschedule_affect_one_occurrence_and_cancel_ends_the_series() {
    let store = store();
    let series = store.add(json!({ "every": "1h", "missed": "all" }));
    let reschedule = |time: &str| {
        let date = DateInput::Exact(at(&format!("2027-03-01T{time}:00Z")));
        store.operate(Operation::Reschedule(date), live(&store, series).id);
        store.tick_at(&format!("2027-03-01T{time}:00Z"));
        due(&live(&store, series))
    };
    store.operate(Operation::Fire, series);
    assert_eq!(due(&live(&store, series)), "03-01T12:00");
    assert_eq!(reschedule("10:30"), "03-01T13:00");
    assert_eq!(reschedule("13:45"), "03-01T14:00");
    // Those that it was moved past do not come back in a burst.
    assert_eq!(reschedule("16:30"), "03-01T17:00");
    assert_eq!(fired(&store, series).len(), 4);
    store.operate(Operation::Cancel, live(&store, series).id);
    store.tick_at("2027-03-02T00:00:00Z");
    assert_eq!(store.matching("is:live"), [0; 0]);
}

#[test]
fn each_firing_starts_a_run_unless_the_one_before_is_live() {
    for (record, is_shared) in [(json!("R"), true), (json!(null), false)] {
        let store = store();
        let options = json!({ "every": "1h", "workflow": "Closing", "record": record, "set": { "team": "a" } });
        let series = store.add(options);
        let runs = || store.service.runs(&Filter::default(), &Page::First, 10).unwrap();
        store.tick_at("2027-03-01T11:00:00Z");
        let second = live(&store, series).id;
        store.tick_at("2027-03-01T12:00:00Z");
        assert_eq!(skips(&store, second), ["no run was started, because run 1 is still live"]);
        store.service.choose(1, None, "done", None).unwrap();
        store.tick_at("2027-03-01T13:00:00Z");
        let runs = runs();
        assert_eq!((runs.len(), runs[0].record == runs[1].record), (2, is_shared));
        let record = store.service.record(&runs[0].record).unwrap();
        assert_eq!(record.fields.text("team").as_deref(), Some("a"));
    }
}

#[test]
fn catching_up_starts_a_run_for_each_occurrence_if_they_end_at_once() {
    for record in [json!("R"), json!(null)] {
        let store = store();
        store.add(json!({ "every": "1h", "workflow": "quick", "missed": "all", "record": record }));
        store.tick_at("2027-03-01T13:00:00Z");
        let runs = store.service.runs(&Filter::default(), &Page::First, 10).unwrap();
        assert_eq!(runs.iter().map(|run| run.state).collect::<Vec<_>>(), [RunState::Finished; 3]);
    }
}

#[test]
fn a_workflow_that_has_left_the_config_holds_the_series_until_it_is_back() {
    let store = store();
    let series = store.add(json!({ "every": "1h", "workflow": "quick" }));
    let other = store.add(json!({ "every": "1h" }));
    store.reload("");
    store.tick_at("2027-03-01T11:00:00Z");
    assert_eq!((store.state(series), store.state(other)), (State::Error, State::Finished));
    store.reload(CONFIG);
    store.operate(Operation::Retry, series);
    store.service.tick().unwrap();
    assert_eq!(fired(&store, series), ["03-01T11:00"]);
    assert_eq!(store.service.run(1).unwrap().state, RunState::Finished);
}

fn shop(holidays: &str) -> String {
    format!("[schedules.shop]\nhours = {{ mon-fri = ['08:00-17:00'] }}\nholidays = [{holidays}]")
}

#[test]
fn a_changed_schedule_flags_the_waiting_timer_and_holds_for_the_next() {
    let store = TestStore::new(&shop(""));
    let daily = json!({ "every": "day", "time": "09:00", "schedule": "shop" });
    let [kept, moved] = [store.add(daily.clone()), store.add(daily)];
    store.reload(&shop("'2027-03-02', '2027-03-03'"));
    assert_eq!(store.matching("is:outdated"), [kept, moved]);
    store.operate(Operation::Recalculate, moved);
    store.tick_at("2027-03-02T09:00:00Z");
    assert_eq!((fired(&store, kept).len(), fired(&store, moved).len()), (1, 0));
    assert_eq!([kept, moved].map(|series| due(&live(&store, series))), ["03-04T09:00"; 2]);
}

#[test]
fn past_the_coverage_of_its_holidays_it_goes_to_error_unless_it_has_ended() {
    let feed = |years: &[u32]| {
        let event = |year| {
            format!(
                "BEGIN:VEVENT\nUID:{year}\nDTSTART;VALUE=DATE:{year}1225\nSUMMARY:Feast\nEND:VEVENT\n"
            )
        };
        let events: String = years.iter().map(event).collect();
        format!("BEGIN:VCALENDAR\n{events}END:VCALENDAR\n")
    };
    let config = shop("") + "\nfeeds = [{ file = 'feed.ics' }]";
    let store = TestStore::new("");
    store.sandbox.write("feed.ics", feed(&[2026, 2027]));
    store.reload(&config);
    store.tick_at("2027-12-31T08:00:00Z");
    let daily = store.add(json!({ "every": "day", "time": "09:00", "schedule": "shop" }));
    for every in ["day", "5h"] {
        let mut options = json!({ "every": every, "schedule": "shop", "until": "2027-12-31" });
        options["start"] = json!("2027-12-31 07:00");
        store.add(options);
    }
    store.tick_at("2027-12-31T16:00:00Z");
    let failed = live(&store, daily);
    assert_eq!(store.matching("is:live"), [failed.id]);
    assert!(failed.details.fault.unwrap().message.en.contains("2027"));

    store.sandbox.write("feed.ics", feed(&[2026, 2027, 2028]));
    store.reload(&config);
    store.operate(Operation::Retry, failed.id);
    assert_eq!(store.due(failed.id), "2028-01-03T09:00:00Z");
}

#[test]
fn a_series_follows_the_field_that_names_its_schedule() {
    let store = store();
    let options = json!({ "every": "day", "schedule_field": "team", "record": "R", "set": { "team": "office" } });
    let series = store.add(options);
    store.tick_at("2027-03-02T08:00:00Z");
    store.set(json!({ "team": "nights" }));
    store.tick_at("2027-03-03T22:00:00Z");
    assert_eq!(fired(&store, series), ["03-02T08:00", "03-03T22:00"]);
    assert_eq!(due(&live(&store, series)), "03-04T22:00");
}

#[test]
fn a_key_finds_the_latest_timer_and_never_starts_a_second_series() {
    let store = store();
    let options = json!({ "name": "duty", "every": "1h", "key": "duty", "until": "Fri 9:00" });
    let series = store.add(options.clone());
    store.tick_at("2027-03-02T11:00:00Z");
    let again = store.service.create(&request(options)).unwrap();
    assert_eq!((again.is_new, again.timer.id), (false, live(&store, series).id));
}

#[test]
fn the_forecast_counts_later_occurrences() {
    let store = store();
    for _ in 0..2 {
        store.add(json!({ "every": "4h", "schedule": "office" }));
    }
    store.add(json!({ "cron": "0 0 * * *", "times": 3 }));
    store.add(json!({ "duration": "1h" }));
    let counts = store.service.forecast(at("2027-03-01T00:00:00Z"), Duration::days(1), 6).unwrap();
    // The first has 1, 3, 2, 2 and 2 occurrences a day, and none on Saturday.
    assert_eq!(counts, [2 + 1, 6 + 1, 4 + 1, 4 + 1, 4, 0]);
}

#[test]
fn skip_passes_over_one_occurrence_and_can_be_undone() {
    let store = store();
    let series = store.add(json!({ "every": "1h", "times": 2 }));
    let single = store.add(json!({ "duration": "1h" }));
    let report = store.service.operate(Operation::Skip, &[series, single], Some("audit")).unwrap();
    assert!(report.refused[0].error.message.en.contains("does not repeat"));
    assert_eq!(due(&live(&store, series)), "03-01T12:00");
    assert_eq!(skips(&store, series), ["1 occurrence: audit"]);
    store.operate(Operation::Skip, series);
    assert_eq!(store.state(series), State::Cancelled);

    store.service.undo(None, None).unwrap();
    assert_eq!(due(&live(&store, series)), "03-01T12:00");
}

#[test]
fn a_timer_that_has_fired_names_the_one_that_took_its_place() {
    let store = store();
    let series = store.add(json!({ "every": "1h" }));
    store.tick_at("2027-03-01T11:00:00Z");
    let report = store.service.operate(Operation::Cancel, &[series], None).unwrap();
    let message = &report.refused[0].error.message.en;
    assert_eq!(message, "Timer 1 has already fired. Its series goes on as timer 2.");
}

#[test]
fn an_edited_rule_counts_from_now_and_keeps_the_series() {
    let store = store();
    let series = store.add(json!({ "every": "day", "time": "16:30", "missed": "all" }));
    store.tick_at("2027-03-01T16:30:00Z");
    store.tick_at("2027-03-02T12:00:00Z");
    let edited = |option, value: &str| {
        let mut edit = TimerEdit::default();
        edit.set(option, value).unwrap();
        let report = store.service.operate(edit, &[live(&store, series).id], None).unwrap();
        assert_eq!(report.refused, []);
        store.service.tick().unwrap();
        due(&live(&store, series))
    };
    assert_eq!(edited(TimerOption::Action, "note"), "03-02T16:30");
    assert_eq!(edited(TimerOption::Time, "9:00"), "03-03T09:00");
    assert_eq!(edited(TimerOption::Every, "5h"), "03-02T17:00");
    assert_eq!(edited(TimerOption::At, "tomorrow 8:00"), "03-03T08:00");
    assert_eq!(fired(&store, series).len(), 1);
}
