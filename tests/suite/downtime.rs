//! What is done while no engine runs comes out as it would have with one.

use serde_json::{Value, json};
use waitdeck::calendar::DateInput;
use waitdeck::clock::Duration;
use waitdeck::model::{Filter, Operation, Page, State};
use waitdeck::service::{ImportOptions, Imported};

use crate::support::{TestStore, at, request};

const CONFIG: &str = r#"
[actions.note]
command = ["true"]
[properties]
mode = "old"
[workflows.closer]
steps = [{ name = "wait", timer = "9h" }, { name = "close", set = { state = "closed" } }]
[workflows.breach]
cancel_when = "current.state == 'closed'"
steps = [{ name = "wait", timer = "1h" }, { name = "tell", action = "note" }]
[workflows.fork]
steps = [
  { name = "fork", parallel = ["long", "short"] },
  { name = "long", timer = "9h", next = "after" },
  { name = "after", timer = "2h", next = "join" },
  { name = "short", timer = "1h", next = "join" },
  { name = "join", join = true },
]
[workflows.setter]
steps = [{ name = "wait", timer = "1h" }, { name = "set", set = { wait = "5h", seconds = 500 } }]
[workflows.reader]
steps = [
  { name = "wait", timer = "1h" },
  { name = "read", script = "current.seen = gs.getProperty('mode')" },
]
[schedules.team]
hours = { mon-fri = ["08:00-18:00"] }
[workflows.handover]
steps = [
  { name = "wait", timer = "1h" },
  { name = "work", timer = { duration = "4h", schedule_field = "team" } },
]
[workflows.daily]
[[workflows.daily.steps]]
name = "wait"
timer = { script = "answer = (864e5 - (Date.now() - 11 * 36e5) % 864e5) % 864e5 / 1000" }
next = "wait"
"#;

fn deliveries(desk: &TestStore) -> usize {
    desk.service.deliveries(None, &Page::First, 100).unwrap().len()
}

fn import(desk: &TestStore, rows: impl IntoIterator<Item = Value>) -> Imported {
    let mut import = desk.service.import(ImportOptions { update: true, dry_run: false }).unwrap();
    rows.into_iter().for_each(|row| import.push(&request(row)).unwrap());
    import.commit(drop).unwrap()
}

#[test]
fn a_timer_that_is_moved_into_the_past_does_not_overtake_an_overdue_one() {
    let desk = TestStore::new(CONFIG);
    desk.start("closer", json!({}));
    desk.start("breach", json!({}));
    desk.clock.advance(Duration::hours(2));
    desk.operate(Operation::Reschedule(DateInput::Exact(at("2020-01-01T00:00:00Z"))), 1);
    desk.set(json!({ "other": 1 }));
    assert_eq!((desk.state(2), deliveries(&desk)), (State::Finished, 1));
}

#[test]
fn the_step_after_an_operators_firing_counts_from_that_firing() {
    let desk = TestStore::new(CONFIG);
    desk.start("fork", json!({}));
    desk.clock.advance(Duration::hours(4));
    desk.operate(Operation::Fire, desk.matching("long")[0]);
    assert_eq!(desk.due(desk.matching("after")[0]), "2027-03-01T16:00:00Z");
}

#[test]
fn a_timer_that_reads_its_record_once_sees_what_was_overdue() {
    let once = json!({ "record": "R", "field": "wait", "follow": false });
    let script = json!({ "record": "R", "script": "answer = current.seconds" });
    for (options, due) in [(once, "2027-03-01T17:00:00Z"), (script, "2027-03-01T12:08:20Z")] {
        let desk = TestStore::new(CONFIG);
        desk.start("setter", json!({ "wait": "1h", "seconds": 100 }));
        desk.clock.advance(Duration::hours(2));
        assert_eq!(desk.due(desk.add(options)), due);
    }
}

#[test]
fn steps_that_were_due_before_a_new_property_read_the_old_one() {
    let desk = TestStore::new(CONFIG);
    desk.start("reader", json!({}));
    desk.clock.advance(Duration::hours(2));
    desk.reload(&CONFIG.replace("\"old\"", "\"new\""));
    desk.service.tick().unwrap();
    assert_eq!(desk.service.record("R").unwrap().fields.text("seen").unwrap(), "old");
}

#[test]
fn a_step_that_was_due_before_a_schedule_changed_counts_in_the_old_one() {
    let desk = TestStore::new(CONFIG);
    desk.start("handover", json!({ "team": "team" }));
    desk.clock.advance(Duration::hours(2));
    desk.reload(&CONFIG.replace("18:00", "13:00"));
    desk.service.tick().unwrap();
    assert_eq!(desk.due(2), "2027-03-01T15:00:00Z");
}

#[test]
fn an_operators_firing_comes_after_what_was_overdue_on_the_record() {
    let desk = TestStore::new(CONFIG);
    desk.start("setter", json!({ "wait": "1h" }));
    let id = desk.add(json!({ "record": "R", "duration": "9h" }));
    desk.clock.advance(Duration::hours(2));
    desk.operate(Operation::Fire, id);
    assert_eq!(desk.state(1), State::Finished);
}

#[test]
fn an_import_does_not_move_a_timer_that_is_overdue() {
    for record in [None, Some("R")] {
        let desk = TestStore::new(CONFIG);
        let row =
            |at| json!({ "name": "n", "key": "k", "action": "note", "at": at, "record": record });
        import(&desk, [row("2027-03-01T11:00:00Z")]);
        desk.clock.advance(Duration::hours(2));
        assert_eq!(import(&desk, [row("2030-01-01T00:00:00Z")]).ended, 1);
        assert_eq!(deliveries(&desk), 1);
    }
}

#[test]
fn changes_that_queue_behind_a_condition_all_arrive_in_order() {
    let desk = TestStore::new(CONFIG);
    desk.start("breach", json!({ "state": "open" }));
    let rows = |round: u32| {
        (0..50).map(move |n| {
            let set = json!({ "state": format!("{round}-{n}"), format!("f{n}"): round });
            json!({ "name": "n", "key": n, "duration": "9h", "record": "R", "set": set })
        })
    };
    import(&desk, rows(1));
    assert_eq!(import(&desk, rows(2)).updated, 50);
    let fields = desk.service.record("R").unwrap().fields;
    assert_eq!(fields.text("state").unwrap(), "2-49");
    assert!((0..50).all(|n| fields.text(&format!("f{n}")).unwrap() == "2"));
}

#[test]
fn timers_of_one_instant_fire_by_id_though_a_record_fires_its_own_together() {
    let desk = TestStore::new(CONFIG);
    desk.add(json!({ "duration": "1h", "record": "R", "action": "note" }));
    desk.add(json!({ "duration": "1h", "record": "R" }));
    desk.add(json!({ "duration": "1h" }));
    desk.add(json!({ "duration": "1h", "action": "note" }));
    let before = desk.service.last_event().unwrap();
    desk.tick_at("2027-03-01T11:00:00Z");
    let events = desk.service.events(&Filter::default(), &Page::After(before), 10).unwrap();
    assert_eq!(events.iter().filter_map(|it| it.timer).collect::<Vec<_>>(), [1, 2, 3, 4]);
}

#[test]
fn a_looping_script_that_aims_at_the_present_is_asked_again_from_just_after() {
    let desk = TestStore::new(CONFIG);
    desk.start("daily", json!({}));
    desk.tick_at("2027-03-03T12:00:00Z");
    assert_eq!(desk.matching("state:finished").len(), 3);
    assert_eq!(desk.due(desk.matching("state:waiting")[0]), "2027-03-04T11:00:00Z");
}
