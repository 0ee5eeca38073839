//! The search index gives what reading every row gives, however far behind it is.

use fastrand::Rng;
use serde_json::{Value, json};
use waitdeck::calendar::Zone;
use waitdeck::clock::Duration;
use waitdeck::model::{
    AnyOperation, Cursor, Fields, Filter, Listed, Operation, Order, Page, RunOperation, Subject,
    TimerEdit, TimerOption,
};
use waitdeck::service::Service;

use crate::support::{TestStore, eventually, request};

const CONFIG: &str = r#"
[workflows.follow]
steps = [{ name = "wait", timer = { field = "wait" } }]

[slas.answer]
start_when = "current.state == 'open'"
stop_when = "current.state == 'closed'"
targets = [{ duration = "400h" }]
"#;
/// This is more than a block of the index.
const TICKETS: i64 = 4700;
const FILTERS: [&str; 24] = [
    "",
    "ali",
    "0.00001",
    "is:live",
    "printer",
    "is:live RÜCKRUF",
    "T-421",
    "4217",
    "absent",
    "-printer is:ended",
    "ΟΔΟΣ",
    "true",
    "toner 50%",
    "renamed",
    "later",
    ".priority:p1 is:live",
    ".priority:P1,P2 -.owner:ann",
    ".owner:\"\"",
    "-.owner:\"\" .cost:7",
    ".caller.site:KÖLN",
    ".caller:\"\" .state:closed",
    ".tags:\"[\"\"toner\"\"]\"",
    ".priority:P9",
    ".priority:p1 started:<1d",
];
const ORDERS: [&str; 9] =
    ["started", "due", "-due", "-id", "name", "-record", ".cost", "-.owner", ".tags"];

fn ticket(random: &mut Rng) -> Value {
    let mut pick = |values: Value| values[random.usize(..values.as_array().unwrap().len())].clone();
    let mut ticket = json!({
        "state": "open",
        "priority": pick(json!(["P1", "p1", "P2", "P3", "P3", "P3"])),
        "owner": pick(json!(["Ann", "bob", "Änne", "", null])),
        "summary": pick(json!(["Printer jam", "Rückruf", "οδος 5", "50% off", "VPN", "ALİ", "Disk"])),
        "cost": pick(json!([7, "7", 10, -2.5, 0.000_012, "free", true, null])),
        "tags": pick(json!([["toner"], [{ "a": "later" }], "none", null, null])),
        "caller": pick(json!([{ "site": "Köln" }, "nobody", null])),
    });
    ticket["wait"] = json!(format!("{}m", random.u32(1..3000)));
    if random.u32(..1500) == 0 {
        ticket["notes"] = json!("too long for the index ".repeat(4000));
    }
    ticket
}

fn fields(value: Value) -> Fields {
    serde_json::from_value(value).unwrap()
}

fn open_tickets(desk: &TestStore, numbers: std::ops::RangeInclusive<i64>, random: &mut Rng) {
    for n in numbers {
        let run =
            json!({ "workflow": "follow", "record": format!("T-{n}"), "set": ticket(random) });
        desk.service.start_run(&serde_json::from_value(run).unwrap()).unwrap();
    }
}

fn page(
    service: &Service,
    (subject, filter, order): (Subject, &Filter, &Order),
    page: &Page<Cursor>,
) -> Vec<Cursor> {
    fn cursors<T>(rows: waitdeck::Result<Vec<Listed<T>>>) -> Vec<Cursor> {
        rows.unwrap().into_iter().map(|row| row.cursor).collect()
    }
    match subject {
        Subject::Runs => cursors(service.list_runs(filter, order, page, 7)),
        Subject::Clocks => cursors(service.list_clocks(filter, order, page, 7)),
        _ => cursors(service.list_timers(filter, order, page, 7)),
    }
}

/// Gives each filter's count, and some pages of it in two of the orders.
fn answers(service: &Service) -> Vec<String> {
    let mut answers = Vec::new();
    let mut orders = ORDERS.iter().cycle();
    for subject in [Subject::Timers, Subject::Runs, Subject::Clocks] {
        for text in FILTERS {
            let filter = Filter::parse(text, subject, Zone::UTC).unwrap();
            let keys = service.record_keys(subject, &filter, None).unwrap();
            answers.push(format!("{subject:?} {text}: {keys:?}"));
            let other = if text.is_empty() { "-.owner" } else { orders.next().unwrap() };
            for sort in ["due", other] {
                let order = Order::parse(sort, subject, service.now()).unwrap();
                let list = (subject, &filter, &order);
                let first = page(service, list, &Page::First);
                let next = first.last().map(|last| page(service, list, &Page::After(last.clone())));
                let back = next
                    .iter()
                    .flatten()
                    .last()
                    .map(|it| page(service, list, &Page::Before(it.clone())));
                answers.push(format!("{subject:?} {text} by {sort}: {first:?} {next:?} {back:?}"));
            }
        }
    }
    answers
}

fn count(desk: &TestStore, rows: &str) -> i64 {
    desk.sandbox
        .database()
        .query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0))
        .unwrap()
}

/// Makes every kind of change that the index has to hear of.
fn change_much(desk: &TestStore, random: &mut Rng) {
    let service = &desk.service;
    service.undo(None, None).unwrap();
    desk.clock.advance(Duration::hours(2));
    service.tick().unwrap();
    for _ in 0..60 {
        let key = format!("T-{}", random.i64(1..=TICKETS));
        let changes = [ticket(random), json!({ "state": "closed", "priority": "P9" })];
        service.set_record(&key, &fields(changes[random.usize(..2)].clone())).unwrap();
    }
    let mut rename = TimerEdit::default();
    rename.set(TimerOption::Name, "Renamed").unwrap();
    let live = desk.matching("is:live")[500];
    assert_eq!(service.operate(AnyOperation::Edit(rename), &[live], None).unwrap().done, [live]);
    service.operate_runs(RunOperation::Cancel, &[421], None).unwrap();
    service.delete_record("T-421", None).unwrap();
    open_tickets(desk, TICKETS + 1..=TICKETS + 20, random);
}

#[test]
fn lists_are_the_same_with_a_fresh_index_a_stale_one_and_none() {
    let desk = TestStore::new(CONFIG);
    let (service, mut random) = (&desk.service, Rng::with_seed(7));
    open_tickets(&desk, 1..=TICKETS, &mut random);
    desk.clock.advance(Duration::hours(8));
    service.tick().unwrap();
    let closed: Vec<_> = (1..300).map(|n| format!("T-{}", n * 7)).collect();
    service.set_records(&closed, &fields(json!({ "state": "closed" })));
    service.operate_runs(RunOperation::Cancel, &(1..100).collect::<Vec<_>>(), None).unwrap();
    service.update_search_index().unwrap();
    assert_eq!(count(&desk, "search_lists WHERE until >= 4096"), 3);

    change_much(&desk, &mut random);
    assert!(count(&desk, "search_changes") > 100);
    let stale = answers(service);
    service.repair().unwrap();
    assert_eq!(count(&desk, "search_parts"), 0);
    let without = answers(service);
    service.update_search_index().unwrap();
    for with in [stale, answers(service)] {
        with.iter().zip(&without).for_each(|(with, without)| assert_eq!(with, without));
    }
}

/// Three blocks have mostly ended, and the fourth is mostly live.
#[test]
fn a_history_is_sorted_as_if_every_timer_were_read() {
    let desk = TestStore::new("");
    let (service, mut random) = (&desk.service, Rng::with_seed(11));
    let timers = (0..14_000).map(|n| {
        let is_long = n > 12_300 || random.u32(..50) == 0;
        let start = service.now() + Duration::seconds(i64::try_from(n).unwrap() * 100 - random.i64(0..90_000));
        let seconds = random.u32(1..100_000) + if is_long { 4_000_000 } else { 0 };
        let schedule = ["office", "24x7"][n % 2];
        let name = if n % 41 == 0 { "rare" } else { ["call", "mail", "visit"][n % 3] };
        request(json!({ "name": name, "start": start, "duration": format!("{seconds}s"), "schedule": schedule }))
    });
    service.create_all(&timers.collect::<Vec<_>>()).unwrap();
    let operate = |operation: Operation, filter: &str, every: usize| {
        let ids: Vec<_> = desk.matching(filter).into_iter().step_by(every).collect();
        assert!(!service.operate(operation, &ids, None).unwrap().done.is_empty());
    };
    operate(Operation::Pause, "is:live", 101);
    desk.clock.advance(Duration::days(45));
    service.tick().unwrap();
    operate(Operation::Cancel, "is:live", 5);
    service.update_search_index().unwrap();
    assert_eq!(count(&desk, "search_ranges"), 4 * 4);
    service.undo(None, None).unwrap();
    operate(Operation::Cancel, "is:live", 7);
    // These are ranges as another build might have found them.
    let other_rules =
        "UPDATE search_ranges SET tzdb = 'old', low = 5, high = 5 WHERE sort > 1 AND block = 0";
    assert_eq!(desk.sandbox.database().execute(other_rules, []), Ok(2));

    for text in ["", "is:ended", "-visit", "rare", "schedule:office -state:finished"] {
        let filter = Filter::parse(text, Subject::Timers, Zone::UTC).unwrap();
        let by_id = Order::parse("id", Subject::Timers, service.now()).unwrap();
        let all = service.list_timers(&filter, &by_id, &Page::First, 20_000).unwrap();
        for sort in ["due", "started", "left", "progress", "name"] {
            let order = Order::parse(sort, Subject::Timers, service.now()).unwrap();
            let mut places: Vec<_> =
                all.iter().map(|row| order.timer_cursor(&row.item, &row.fields)).collect();
            places.sort();
            let (list, count) = ((Subject::Timers, &filter, &order), places.len());
            assert_eq!(page(service, list, &Page::First), places[..7], "{text} by {sort}");
            assert_eq!(page(service, list, &Page::Last), places[count - 7..], "{text} by {sort}");
            for at in [7, count / 2, count - 200] {
                let after = page(service, list, &Page::After(places[at].clone()));
                let before = page(service, list, &Page::Before(places[at].clone()));
                assert_eq!([before, after], [&places[at - 7..at], &places[at + 1..at + 8]]);
            }
        }
    }
}

#[test]
fn a_timer_that_is_live_again_is_in_each_order_of_the_live_ones() {
    let desk = TestStore::new("");
    let service = &desk.service;
    let first =
        desk.add(json!({ "name": "a", "duration": "1m", "record": "A", "set": { "n": 1 } }));
    let other = request(json!({ "name": "b", "duration": "1h" }));
    service.create_all(&vec![other; 5000]).unwrap();
    desk.operate(Operation::Cancel, first);
    service.update_search_index().unwrap();
    service.undo(None, None).unwrap();
    let live = Filter::parse("is:live", Subject::Timers, Zone::UTC).unwrap();
    for sort in ["name", "-record", ".n", "started", "left", "due"] {
        let order = Order::parse(sort, Subject::Timers, service.now()).unwrap();
        assert_eq!(
            page(service, (Subject::Timers, &live, &order), &Page::First)[0].id,
            first,
            "{sort}"
        );
    }
}

#[test]
fn the_engine_builds_it_and_takes_out_what_was_deleted() {
    let desk = TestStore::new("");
    let timer = |n| request(json!({ "name": format!("timer {n}"), "duration": "1h" }));
    let secret = desk.add(json!({ "duration": "1h", "record": "R", "set": { "note": "secret" } }));
    desk.service.create_all(&(0..5000).map(timer).collect::<Vec<_>>()).unwrap();
    let copies = || count(&desk, "search_columns WHERE instr(text, 'secret')");
    let _engine = desk.service.start_engine("test").unwrap();
    eventually("the index", || (copies() == 1).then_some(()));
    desk.operate(Operation::Cancel, secret);
    desk.service.delete_record("R", None).unwrap();
    assert_eq!(desk.matching("secret"), [0; 0]);
    eventually("the index without the record", || (copies() == 0).then_some(()));
}

#[test]
fn every_order_is_that_of_the_rows_own_cursors() {
    let desk = TestStore::new(CONFIG);
    let service = &desk.service;
    open_tickets(&desk, 1..=200, &mut Rng::with_seed(3));
    desk.clock.advance(Duration::hours(3));
    service.operate_runs(RunOperation::Pause, &[5, 50, 150], None).unwrap();
    service.tick().unwrap();
    for (subject, sort) in [
        (Subject::Runs, "next"),
        (Subject::Timers, "state"),
        (Subject::Timers, "left"),
        (Subject::Timers, "progress"),
    ] {
        let order = Order::parse(sort, subject, service.now()).unwrap();
        let list = (subject, &Filter::default(), &order);
        let mut all = page(service, list, &Page::First);
        while let more @ [_, ..] =
            &page(service, list, &Page::After(all.last().unwrap().clone()))[..]
        {
            assert_eq!(page(service, list, &Page::Before(more[0].clone())), all[all.len() - 7..]);
            all.extend_from_slice(more);
        }
        assert!(all.len() == 200 && all.is_sorted(), "{sort}: {all:?}");
    }
}
