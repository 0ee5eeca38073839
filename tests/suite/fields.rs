//! Record fields in the lists of timers, runs and clocks.

use serde_json::{Value, json};
use waitdeck::calendar::Zone;
use waitdeck::clock::Duration;
use waitdeck::model::{
    Cursor, Filter, Listed, NextMove, Operation, Order, OrderKey, Page, RunOperation, Subject,
};
use waitdeck::service::Targets;

use crate::support::{TestStore, at};

const CONFIG: &str = r#"
[workflows.follow]
steps = [{ name = "wait", timer = { field = "call" } }]

[slas.answer]
start_when = "current.state != 'closed'"
stop_when = "current.state == 'closed'"
targets = [{ duration = "4h" }]
"#;
const SUBJECTS: [Subject; 3] = [Subject::Timers, Subject::Runs, Subject::Clocks];

fn set(desk: &TestStore, key: &str, fields: Value) {
    desk.service.set_record(key, &serde_json::from_value(fields).unwrap()).unwrap();
}

/// Ticket `T-n` has timer, run and clock `n`. The run of the last lacks its date, and is stuck.
fn with_tickets() -> TestStore {
    let desk = TestStore::new(CONFIG);
    let tickets = [
        json!({ "priority": "P2", "owner": "Ann Lee", "cost": 10, "call": "2027-03-03T10:00:00Z" }),
        json!({ "priority": "P1", "owner": "", "cost": 9.5, "call": "2027-03-02T10:00:00Z" }),
        json!({ "priority": "p1", "caller": { "site": "Köln" }, "call": "2027-03-05T10:00:00Z" }),
        json!({ "priority": "P1", "owner": "24\" Bob", "cost": "-3", "call": "2027-03-04T10:00:00Z" }),
        json!({ "priority": "P3", "cost": "free", "vip": true, "tags": ["Printer"] }),
    ];
    for (index, fields) in tickets.into_iter().enumerate() {
        let run =
            json!({ "workflow": "follow", "record": format!("T-{}", index + 1), "set": fields });
        desk.service.start_run(&serde_json::from_value(run).unwrap()).unwrap();
        desk.clock.advance(Duration::minutes(1));
    }
    desk
}

fn filter(text: &str, subject: Subject) -> Filter {
    Filter::parse(text, subject, Zone::UTC).unwrap()
}

fn page(
    desk: &TestStore,
    (subject, text, order): (Subject, &str, &Order),
    page: &Page<Cursor>,
    limit: usize,
) -> Vec<Cursor> {
    fn cursors<T>(rows: waitdeck::Result<Vec<Listed<T>>>) -> Vec<Cursor> {
        rows.unwrap().into_iter().map(|row| row.cursor).collect()
    }
    let filter = filter(text, subject);
    match subject {
        Subject::Timers => cursors(desk.service.list_timers(&filter, order, page, limit)),
        Subject::Runs => cursors(desk.service.list_runs(&filter, order, page, limit)),
        _ => cursors(desk.service.list_clocks(&filter, order, page, limit)),
    }
}

fn ids(desk: &TestStore, subject: Subject, text: &str, order: &str) -> Vec<i64> {
    let order = Order::parse(order, subject, desk.clock.now()).unwrap();
    page(desk, (subject, text, &order), &Page::First, 99).iter().map(|at| at.id).collect()
}

#[test]
fn field_terms_and_words_select_the_same_tickets_in_every_list() {
    let desk = with_tickets();
    let cases: [(&str, &[i64]); 13] = [
        (".priority:P1,p2", &[1, 2, 3, 4]),
        ("-.priority:P1", &[1, 5]),
        (".owner:\"\"", &[2, 3, 5]),
        ("-.owner:\"\" .cost:10", &[1]),
        (".caller.site:KÖLN", &[3]),
        (".vip:true", &[5]),
        (".Priority:P1", &[]),
        ("\"ann l\"", &[1]),
        ("\"24\"\" b\"", &[4]),
        ("kÖl", &[3]),
        ("printer", &[5]),
        ("-printer 9.5", &[2]),
        ("priority", &[]),
    ];
    for (text, expected) in cases {
        for subject in SUBJECTS {
            assert_eq!(ids(&desk, subject, text, "id"), expected, "{text} {subject:?}");
        }
        let records = desk.service.find_records(&Filter::parse_for_records(text).unwrap(), None, 9);
        let keys: Vec<_> = records.unwrap().into_iter().map(|record| record.key).collect();
        assert_eq!(keys, expected.iter().map(|id| format!("T-{id}")).collect::<Vec<_>>());
        let of_runs = desk.service.record_keys(Subject::Runs, &filter(text, Subject::Runs), None);
        assert_eq!(of_runs.unwrap(), keys);
    }
}

#[test]
fn a_timer_without_a_record_has_every_field_empty() {
    let desk = with_tickets();
    let bare = desk.add(json!({ "duration": "1h" }));
    assert_eq!(desk.matching(".priority:\"\""), [bare]);
    assert_eq!(desk.matching("-.priority:P1,P2 -printer"), [bare]);
    let keys = desk.service.record_keys(Subject::Timers, &Filter::default(), Some(&[bare, 2]));
    assert_eq!(keys.unwrap(), ["T-2"]);
}

#[test]
fn numbers_sort_by_value_and_missing_values_come_last_both_ways() {
    let desk = with_tickets();
    for subject in SUBJECTS {
        assert_eq!(ids(&desk, subject, "", ".cost"), [4, 2, 1, 5, 3]);
        assert_eq!(ids(&desk, subject, "", "-.cost"), [5, 1, 2, 4, 3]);
        assert_eq!(ids(&desk, subject, "", ".priority"), [2, 3, 4, 1, 5]);
    }
}

#[test]
fn runs_sort_by_their_next_move() {
    let desk = with_tickets();
    desk.service.operate(RunOperation::Cancel, &[2], None).unwrap();
    desk.service.operate(RunOperation::Pause, &[1], None).unwrap();
    let mut moves = Vec::new();
    let visit = |row: Listed<waitdeck::model::NextRun>| {
        moves.push((row.item.run.id, row.item.next));
        true
    };
    desk.service.each_listed_run(&Filter::default(), &Order::by(OrderKey::Due), visit).unwrap();
    let expected = [
        (5, NextMove::Problem),
        (4, NextMove::At(at("2027-03-04T10:00:00Z"))),
        (3, NextMove::At(at("2027-03-05T10:00:00Z"))),
        (1, NextMove::Unknown),
        (2, NextMove::Ended),
    ];
    assert_eq!(moves, expected);
}

#[test]
fn every_order_of_every_list_pages_both_ways_by_its_cursors() {
    let desk = with_tickets();
    set(&desk, "T-2", json!({ "state": "closed" }));
    desk.service.operate(RunOperation::Cancel, &[3], None).unwrap();
    for subject in SUBJECTS {
        let fields = ["cost", "owner", "caller", "tags.0"].map(|path| OrderKey::Field(path.into()));
        for key in OrderKey::columns(subject).into_iter().chain(fields) {
            for descending in [false, true] {
                let order = Order { key: key.clone(), descending, as_of: desk.clock.now() };
                let read = |at, limit| page(&desk, (subject, "", &order), &at, limit);
                let all = read(Page::First, 99);
                assert_eq!(all.len(), 5);
                assert!(all.is_sorted_by(|a, b| (a < b) != descending), "{subject:?} {order:?}");
                assert_eq!(read(Page::Last, 2), all[3..]);
                assert_eq!(read(Page::After(all[1].clone()), 2), all[2..4]);
                assert_eq!(read(Page::Before(all[4].clone()), 2), all[2..4]);
                assert_eq!(read(Page::After(all[2].clone()), 1), all[3..4]);
            }
        }
    }
    let left = Order::by(OrderKey::Left);
    let refusal = desk.service.list_runs(&Filter::default(), &left, &Page::First, 1).unwrap_err();
    assert_eq!(refusal.field.as_deref(), Some("sort"));
}

#[test]
fn each_group_has_the_rows_that_its_term_selects() {
    let desk = with_tickets();
    for subject in SUBJECTS {
        let groups = |path, limit| {
            desk.service.group_by_field(subject, &Filter::default(), path, limit).unwrap()
        };
        let priorities = groups("priority", 2);
        let counts: Vec<_> = priorities.values.iter().map(|it| (&*it.value, it.count)).collect();
        assert_eq!((counts, priorities.has_more), (vec![("P1", 3), ("P2", 1)], true));
        for path in ["priority", "owner", "cost", "caller", "caller.site", "tags", "no such"] {
            let all = groups(path, 9);
            assert_eq!((all.total, all.has_more), (5, false));
            for group in all.values {
                let term = Filter::field_term(path, &group.value);
                assert_eq!(ids(&desk, subject, &term, "id").len() as u64, group.count, "{term}");
            }
        }
    }
}

#[test]
fn an_ended_clock_goes_by_the_values_of_its_end() {
    let desk = with_tickets();
    set(&desk, "T-1", json!({ "state": "closed" }));
    desk.clock.advance(Duration::minutes(1));
    set(&desk, "T-1", json!({ "priority": "P9" }));
    assert_eq!(ids(&desk, Subject::Runs, ".priority:P9", "id"), [1]);
    let then = filter(".priority:P2", Subject::Clocks);
    let rows = desk.service.list_clocks(&then, &Order::by(OrderKey::Id), &Page::First, 9).unwrap();
    assert_eq!(rows[0].fields.text("priority").as_deref(), Some("P2"));
}

#[test]
fn completion_offers_the_fields_and_values_in_use() {
    let desk = with_tickets();
    for subject in SUBJECTS {
        let complete = |text| desk.service.complete_filter(text, subject).unwrap();
        assert_eq!(complete("x -.C"), ["x -.call:", "x -.cost:", "x -.caller.site:"]);
        assert_eq!(complete(".priority:"), [".priority:P1", ".priority:P2", ".priority:P3"]);
        assert_eq!(complete(".owner:x,\"ann l"), [".owner:x,\"Ann Lee\""]);
        assert_eq!(complete(".priority:P1 stat"), [".priority:P1 state:"]);
    }
}

#[test]
fn a_bulk_operation_spares_a_timer_whose_field_has_changed_since_it_was_selected() {
    let desk = with_tickets();
    let urgent = filter(".priority:P1", Subject::Timers);
    let selected = desk.service.select_timers(&urgent, None).unwrap();
    set(&desk, "T-3", json!({ "priority": "P4" }));
    let targets = Targets { ids: &selected, filter: Some(&urgent) };
    desk.service.operate(Operation::Cancel, targets, None).unwrap();
    assert_eq!(desk.matching("state:cancelled"), [2, 4]);
}
