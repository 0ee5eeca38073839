//! Timers outside workflows, through the library.

use serde_json::{Value, json};
use waitdeck::calendar::{DateInput, Zone};
use waitdeck::clock::Duration;
use waitdeck::model::{EventKind, Fields, Filter, Operation, Page, State};
use waitdeck::text::Language;
use waitdeck::{ErrorKind, words};

use crate::support::{TestStore, at, request};

fn in_office(mut options: Value) -> Value {
    options["schedule"] = json!("office");
    options
}

#[test]
fn each_source_and_wait_gives_its_due_time() {
    let desk = TestStore::new("");
    let field = |date: &str, wait: Value| {
        let mut options = wait;
        (options["field"], options["set"]) = (json!("request.due"), json!({ "request.due": date }));
        options
    };
    let next_day = "End of next business day";
    let cases = [
        (json!({ "duration": "1d" }), "03-03T16:00"),
        (field("2027-03-05 12:00", json!({})), "03-05T12:00"),
        (field("2027-03-05 12:00", json!({ "percent": 50 })), "03-03T11:00"),
        (field("2027-03-05 12:00", json!({ "before": "1d" })), "03-02T15:00"),
        (field("2027-03-05 12:00", json!({ "after": "6h" })), "03-08T09:00"),
        (field("2027-03-05 17:00", json!({})), "03-05T17:00"),
        (field("2027-03-06 12:00", json!({})), "03-08T08:00"),
        (field("2027-03-01 09:00", json!({ "after": "3h" })), "03-01T12:00"),
        (field("4h", json!({ "percent": 150 })), "03-01T16:00"),
        (json!({ "relative": next_day }), "03-02T17:00"),
        (json!({ "relative": next_day, "before": "2h" }), "03-02T15:00"),
        (json!({ "at": "2027-03-02 09:30" }), "03-02T09:30"),
        (json!({ "script": "answer = 8 * 3600" }), "03-02T09:00"),
    ];
    for (options, due) in cases {
        let preview =
            desk.service.preview(&request(in_office(options.clone()))).unwrap().explanation;
        let stored = desk
            .service
            .timer(desk.add(in_office(options.clone())))
            .unwrap()
            .explanation()
            .unwrap();
        assert_eq!(stored.due, at(&format!("2027-{due}:00Z")), "{options}");
        assert_eq!(
            words::account(&stored, Language::English),
            words::account(&preview, Language::English)
        );
    }
}

#[test]
fn an_explanation_walks_through_holidays_and_a_clock_change() {
    let desk = TestStore::new(
        r#"[schedules.de]
           zone = "Europe/Berlin"
           hours = { mon-fri = ["08:00-17:00"] }
           holidays = ["DE"]"#,
    );
    desk.clock.set(at("2027-03-25T15:00:00Z"));
    let options = json!({ "field": "by", "percent": 50, "schedule": "de", "set": { "by": "2027-03-30 11:00" } });
    let explanation = desk.service.preview(&request(options)).unwrap().explanation;
    let account = words::account(&explanation, Language::English);
    assert_eq!(account.summary, "50% of the 4h until by, counted in de.");
    let days: Vec<_> = account
        .days
        .iter()
        .map(|it| format!("{} | {} | {}", it.days, it.hours, it.counted))
        .collect();
    assert_eq!(
        days,
        [
            "Thu 25 Mar | 16:00-17:00 | 1h",
            "Fri 26 Mar | Good Friday | skipped",
            "Sat 27 Mar - Sun 28 Mar | weekend | skipped",
            "Mon 29 Mar | Easter Monday | skipped",
            "Tue 30 Mar | 08:00-09:00 | 1h, fires",
        ]
    );
    assert_eq!(account.warnings[0], "Clocks go forward 1h on Sun 28 Mar.");
    assert_eq!(
        words::account(&explanation, Language::German).summary,
        "50% von 4h bis by, gezählt in de."
    );
}

#[test]
fn a_timer_fires_at_its_millisecond_and_not_before() {
    let desk = TestStore::new("");
    let id = desk.add(json!({ "duration": "1h" }));
    desk.tick_at("2027-03-01T10:59:59.999Z");
    assert_eq!(desk.state(id), State::Waiting);
    desk.tick_at("2027-03-01T11:00:00Z");
    let history = desk.service.inspect(id).unwrap().history;
    let told: Vec<_> =
        history.iter().map(|event| (event.from, event.to.unwrap(), &*event.actor)).collect();
    assert_eq!(
        told,
        [
            (None, State::Executing, "ops"),
            (Some(State::Executing), State::Waiting, "system"),
            (Some(State::Waiting), State::Finished, "system"),
        ]
    );
}

#[test]
fn after_downtime_each_fires_once_in_due_order_with_its_lateness() {
    let desk = TestStore::new("");
    let ids = ["3h", "1h", "2h"].map(|duration| desk.add(json!({ "duration": duration })));
    desk.tick_at("2027-03-01T14:00:00Z");
    desk.tick_at("2027-03-01T15:00:00Z");
    let events = desk.service.events(&Filter::default(), &Page::First, 100).unwrap();
    let fired: Vec<_> =
        events.iter().filter_map(|event| Some((event.timer?, event.late?))).collect();
    assert_eq!(
        fired,
        [(ids[1], Duration::hours(3)), (ids[2], Duration::hours(2)), (ids[0], Duration::hours(1))]
    );
}

#[test]
fn no_time_to_wait_completes_at_once_unless_the_start_is_ahead() {
    let desk = TestStore::new("");
    assert_eq!(desk.state(desk.add(json!({ "at": "2027-02-01T00:00:00Z" }))), State::Finished);
    assert_eq!(
        desk.state(desk.add(json!({ "duration": "0s", "start": "2027-04-01T00:00:00Z" }))),
        State::Waiting
    );
}

#[test]
fn bad_options_name_their_field_and_store_nothing() {
    let desk = TestStore::new("");
    let cases = [
        (json!({ "duration": "soon" }), "duration", "soon"),
        (json!({ "duration": "1h", "schedule": "ofice" }), "schedule", "\"office\""),
        (json!({ "duration": "1h", "zone": "Europe/Berln" }), "zone", "Europe/Berlin"),
        (json!({ "relative": "End of next day" }), "relative", "End of next business day"),
        (json!({ "at": "2027-04-01T00:00:00Z", "percent": -1 }), "percent", "-1"),
        (json!({ "duration": "1h", "percent": 50 }), "percent", "Wait"),
        (json!({ "duration": "1h", "at": "2027-04-01" }), "at", "not both"),
        (json!({ "duration": "1h", "action": "page" }), "action", "page"),
        (json!({ "duration": "1h", "schedule": "workflow" }), "schedule", "workflow run"),
        (json!({ "duration": "1h", "record": "@7" }), "record", "@7"),
        (json!({ "duration": "1h", "set": { "a..b": 1 } }), "set", "a..b"),
        (json!({ "duration": "1h", "set": { "a": "x".repeat(2 << 20) } }), "set", "limit"),
        (json!({ "duration": "1h", "set": { "a.".repeat(40) + "a": 1 } }), "set", "limit"),
        (json!({ "script": " ".repeat(1 << 20) }), "script", "limit"),
        (json!({ "duration": "1h", "key": "k".repeat(2000) }), "key", "limit"),
    ];
    for (mut options, field, words) in cases {
        options["name"] = json!("bad");
        let error = desk.service.create(&request(options)).unwrap_err();
        assert_eq!(error.field.as_deref(), Some(field), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
    assert_eq!(desk.service.last_event().unwrap(), 0);
}

#[test]
fn a_date_without_a_zone_is_refused_off_utc() {
    let desk = TestStore::new("");
    let service = desk.service.at_machine_in(Zone::parse("Europe/Berlin").unwrap());
    let error = service.preview(&request(json!({ "at": "2027-03-02 16:00" }))).unwrap_err();
    assert!(error.to_string().contains("--zone"), "{error}");
    let zoned = service
        .preview(&request(json!({ "at": "2027-03-02 16:00", "zone": "Asia/Tokyo" })))
        .unwrap();
    assert_eq!(zoned.explanation.due, at("2027-03-02T07:00:00Z"));
}

#[test]
fn a_key_returns_the_first_timer_or_conflicts() {
    let desk = TestStore::new("");
    let keyed = |duration| request(json!({ "name": "a", "duration": duration, "key": "k" }));
    let results = desk.service.create_each(&[keyed("1h"), keyed("2h"), keyed("60m")]);
    assert!(results[0].as_ref().unwrap().is_new);
    assert_eq!(results[1].as_ref().unwrap_err().kind, ErrorKind::Conflict);
    assert!(!results[2].as_ref().unwrap().is_new);
    desk.clock.advance(Duration::minutes(5));
    assert_eq!(
        desk.service.create(&keyed("1h")).unwrap().timer.due,
        Some(at("2027-03-01T11:00:00Z"))
    );
    assert_eq!(desk.matching(""), [1]);
}

#[test]
fn a_missing_field_is_an_error_until_it_is_set_and_retried() {
    let desk = TestStore::new("");
    let id = desk.add(json!({ "field": "due", "record": "R", "set": { "dou": "1h" } }));
    assert_eq!(desk.state(id), State::Error);
    assert_eq!(desk.matching("is:stuck"), [id]);
    desk.clock.advance(Duration::minutes(10));
    desk.set(json!({ "due": "2h" }));
    assert_eq!(desk.state(id), State::Error);
    desk.operate(Operation::Retry, id);
    assert_eq!(desk.due(id), "2027-03-01T12:00:00Z");
}

#[test]
fn a_pause_moves_the_due_time_by_the_working_time_paused() {
    let desk = TestStore::new("");
    let id = desk.add(in_office(json!({ "duration": "7h" })));
    desk.tick_at("2027-03-01T16:00:00Z");
    desk.operate(Operation::Pause, id);
    desk.tick_at("2027-03-02T09:00:00Z");
    assert_eq!(
        desk.service.timer(id).unwrap().progress(desk.clock.now()).unwrap().left,
        Duration::hours(1)
    );
    desk.operate(Operation::Resume, id);
    assert_eq!(desk.due(id), "2027-03-02T10:00:00Z");
}

#[test]
fn a_new_date_supersedes_pauses_and_a_new_duration_keeps_them() {
    let desk = TestStore::new("");
    desk.set(json!({ "date": "2027-03-02T10:00:00Z", "length": "5h" }));
    let [date, length, fixed, moved] = [
        json!({ "field": "date" }),
        json!({ "field": "length" }),
        json!({ "field": "date", "follow": false }),
        json!({ "field": "date" }),
    ]
    .map(|mut options| {
        options["record"] = json!("R");
        desk.add(options)
    });
    desk.service.operate(Operation::Pause, &[date, length], None).unwrap();
    desk.clock.advance(Duration::hours(1));
    desk.service.operate(Operation::Resume, &[date, length], None).unwrap();
    desk.operate(Operation::Reschedule(DateInput::parse("2027-03-09 09:00").unwrap()), moved);

    desk.set(json!({ "date": "2027-03-08T12:00:00Z", "length": "8h" }));
    assert_eq!(desk.due(date), "2027-03-08T12:00:00Z");
    assert_eq!(desk.due(length), "2027-03-01T19:00:00Z");
    assert_eq!(desk.due(fixed), "2027-03-02T10:00:00Z");
    assert_eq!(desk.due(moved), "2027-03-09T09:00:00Z");
    let last = desk.service.inspect(date).unwrap().history.pop().unwrap();
    assert_eq!((last.kind, &*last.actor), (EventKind::Moved, "ops"));

    desk.operate(Operation::Recalculate, moved);
    assert_eq!(desk.due(moved), "2027-03-08T12:00:00Z");
    desk.set(json!({ "date": "" }));
    assert_eq!(desk.state(date), State::Error);
}

#[test]
fn a_changed_schedule_flags_timers_and_moves_none_until_asked() {
    let config = |holidays| {
        format!(
            "[schedules.desk]\nhours = {{ mon-fri = ['08:00-17:00'] }}\nholidays = [{holidays}]"
        )
    };
    let desk = TestStore::new(&config(""));
    let [_today, tomorrow, scripted] = [
        json!({ "duration": "1h" }),
        json!({ "duration": "8h" }),
        json!({ "script": "answer = 9 * 3600" }),
    ]
    .map(|mut options| {
        options["schedule"] = json!("desk");
        desk.add(options)
    });
    desk.reload(&config("'2027-03-02'"));
    assert_eq!(desk.matching("is:outdated"), [tomorrow, scripted]);
    let (count, first) = desk.service.drift(1).unwrap();
    assert_eq!(
        (count, first[0].old, first[0].new),
        (2, at("2027-03-02T09:00:00Z"), at("2027-03-03T09:00:00Z"))
    );
    assert_eq!(desk.due(tomorrow), "2027-03-02T09:00:00Z");

    desk.service.operate(Operation::Recalculate, &[tomorrow, scripted], None).unwrap();
    assert_eq!(desk.due(scripted), "2027-03-03T10:00:00Z");
    assert_eq!(desk.service.drift(1).unwrap().0, 0);
}

#[test]
fn an_operation_reports_each_refusal() {
    let desk = TestStore::new("");
    let [fired, waiting] = ["1m", "1h"].map(|duration| desk.add(json!({ "duration": duration })));
    desk.tick_at("2027-03-01T10:30:00Z");
    let report =
        desk.service.operate(Operation::Cancel, &[fired, waiting, 99], Some("done")).unwrap();
    assert_eq!(report.done, [waiting]);
    let refused: Vec<_> =
        report.refused.iter().map(|it| (it.id, it.state, it.error.kind)).collect();
    assert_eq!(
        refused,
        [(fired, Some(State::Finished), ErrorKind::Conflict), (99, None, ErrorKind::NotFound)]
    );
    let denied = desk.service.read_only().operate(Operation::Cancel, &[waiting], None);
    assert_eq!(denied.unwrap_err().kind, ErrorKind::ReadOnly);
}

#[test]
fn overdue_timers_are_stuck_only_while_an_engine_has_had_time_for_them() {
    let desk = TestStore::new("");
    let id = desk.add(json!({ "duration": "1m" }));
    desk.clock.advance(Duration::hours(1));
    assert_eq!((desk.matching("is:overdue"), desk.matching("is:stuck")), (vec![id], vec![]));

    // An engine whose own clock stands still holds the lock and fires nothing.
    let frozen = waitdeck::clock::Clock::manual(at("2027-03-01T10:00:00Z"));
    let _engine = desk.sandbox.service(&frozen).start_engine("test").unwrap();
    assert_eq!(desk.matching("is:stuck"), [id]);
    assert_eq!(
        desk.service.stuck(9).unwrap()[0].cause.en,
        "It is 59m overdue, although an engine runs."
    );
}

#[test]
fn writers_that_share_a_commit_fail_alone() {
    let desk = TestStore::new("");
    std::thread::scope(|threads| {
        for thread in 0..8 {
            let service = &desk.service;
            threads.spawn(move || {
                for round in 0..25 {
                    let keyed = |duration| request(json!({ "name": "a", "duration": duration, "key": format!("{thread}-{round}") }));
                    assert!(service.create_all(&[keyed("1h"), keyed("2h")]).is_err());
                    assert!(service.set_record("@none", &Fields::default()).is_err());
                    assert!(service.create(&keyed("3h")).unwrap().is_new);
                }
            });
        }
    });
    assert_eq!(desk.matching("due:>150m"), (1..=200).collect::<Vec<_>>());
}

#[test]
fn pruning_takes_old_timers_with_their_history_and_never_reuses_an_id() {
    let desk = TestStore::new("");
    let requests = ["1h", "30d", "1h"]
        .map(|duration| request(json!({ "name": "a", "duration": duration, "set": { "a": 1 } })));
    desk.service.create_all(&requests).unwrap();
    desk.tick_at("2027-03-02T00:00:00Z");
    desk.clock.advance(Duration::days(7));
    assert_eq!(desk.service.prune(Duration::days(8)).unwrap().timers, 0);
    assert_eq!(desk.service.prune(Duration::days(6)).unwrap().timers, 2);
    assert_eq!(desk.service.inspect(2).unwrap().history.len(), 2);
    assert_eq!(desk.service.records("", None, 9).unwrap().len(), 1);
    assert_eq!(desk.add(json!({ "duration": "1h" })), 4);
}

#[test]
fn an_operators_pause_outlasts_an_error() {
    let desk = TestStore::new("");
    let id = desk.add(json!({ "field": "due", "record": "R", "set": { "due": "1h" } }));
    desk.operate(Operation::Pause, id);
    desk.set(json!({ "due": "soon" }));
    desk.set(json!({ "due": "2027-02-01T00:00:00Z" }));
    desk.operate(Operation::Retry, id);
    desk.tick_at("2027-03-02T10:00:00Z");
    assert_eq!(desk.state(id), State::Paused);
}

#[test]
fn a_repeated_key_finds_its_timer_in_any_spelling_and_after_the_config_changed() {
    let desk = TestStore::new("[actions.note]\ncommand = ['true']");
    let id =
        desk.add(json!({ "relative": "End of next business day", "action": "note", "key": "k" }));
    desk.reload("");
    assert_eq!(
        desk.add(json!({ "relative": "end of next business day", "action": "NOTE", "key": "k" })),
        id
    );
}
