//! Filters, orders and pages.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use strum::VariantArray;
use waitdeck::calendar::Zone;
use waitdeck::clock::Duration;
use waitdeck::model::{Catalog, Cursor, Filter, Operation, Page, Sort, SortKey, Subject};

use crate::support::TestStore;

fn with_sample_timers() -> TestStore {
    let desk = TestStore::new("");
    desk.add(json!({ "name": "Invoice 100%", "duration": "1h" }));
    desk.add(json!({ "name": "Überweisung", "duration": "3h", "schedule": "office", "key": "k2" }));
    desk.add(json!({ "name": "invoice_b", "field": "none", "record": "INC-7" }));
    desk.add(
        json!({ "name": "tokyo", "duration": "1h", "schedule": "office", "zone": "Asia/Tokyo" }),
    );
    desk.operate(Operation::Pause, desk.add(json!({ "name": "held", "duration": "30m" })));
    desk.operate(Operation::Cancel, desk.add(json!({ "name": "gone", "duration": "30m" })));
    desk
}

#[test]
fn filters_select_what_they_say() {
    let desk = with_sample_timers();
    let cases: [(&str, &[i64]); 19] = [
        ("INVOICE", &[1, 3]),
        ("%", &[1]),
        ("_", &[3]),
        ("\"invoice 1\"", &[1]),
        ("überWEIS", &[2]),
        ("-invoice -state:cancelled", &[2, 4, 5]),
        ("inc-7", &[3]),
        ("#4", &[4]),
        ("state:waiting,error", &[1, 2, 3, 4]),
        ("due:<2h is:live", &[1]),
        ("due:2027-03-01T12:00..2027-03-02", &[2]),
        ("ended:<5m", &[6]),
        ("started:>5m", &[]),
        ("schedule:OFFICE -zone:asia/tokyo", &[2]),
        ("-schedule:office is:live", &[1, 3, 5]),
        ("-key:k2 source:duration is:paused,ended", &[5, 6]),
        ("is:off-hours", &[4]),
        ("is:stuck record:INC-7", &[3]),
        ("');DROP/**/TABLE/**/timers;--", &[]),
    ];
    for (text, expected) in cases {
        let filter = Filter::parse(text, Subject::Timers, Zone::UTC).unwrap();
        assert_eq!(desk.matching(text), expected, "{text}");
        assert_eq!(desk.service.count_timers(&filter).unwrap(), expected.len() as u64, "{text}");
        let mut listed: Vec<_> = desk
            .service
            .timers(&filter, Sort::by(SortKey::Due), &Page::First, 9)
            .unwrap()
            .iter()
            .map(|it| it.id)
            .collect();
        listed.sort_unstable();
        assert_eq!(listed, expected, "{text}");
    }
}

#[test]
fn a_slip_in_a_filter_is_named_and_completion_offers_the_rest() {
    let refusal = |text| Filter::parse(text, Subject::Timers, Zone::UTC).unwrap_err().to_string();
    assert!(refusal("stat:waiting").contains("\"state\""));
    assert!(refusal("state:wating").contains("\"waiting\""));
    assert!(refusal("due:2h").contains("due:<2h"));
    assert!(refusal(&"a ".repeat(100)).contains("64"));
    let complete = |text| Filter::complete(text, Subject::Timers, &Catalog::default());
    assert_eq!(complete("x -state:error,wa"), ["x -state:error,waiting"]);
    assert_eq!(complete("sch"), ["schedule:"]);
}

#[test]
fn every_order_pages_both_ways_without_gap_or_repeat() {
    let desk = with_sample_timers();
    for index in 0..20 {
        desk.add(json!({ "name": format!("Tie {}", index % 3), "duration": format!("{}h", 1 + index % 2) }));
    }
    desk.clock.advance(Duration::minutes(20));
    for text in ["", "due:>30m", "-gone"] {
        let filter = Filter::parse(text, Subject::Timers, Zone::UTC).unwrap();
        for (&key, descending) in
            SortKey::VARIANTS.iter().flat_map(|key| [(key, false), (key, true)])
        {
            let sort = Sort { key, descending, as_of: desk.clock.now() };
            let page = |page: Page<Cursor>| {
                let timers = desk.service.timers(&filter, sort, &page, 4).unwrap();
                timers.iter().map(|timer| Cursor::of(timer, sort)).collect::<Vec<_>>()
            };
            let mut expected: Vec<_> = desk
                .matching(text)
                .iter()
                .map(|id| Cursor::of(&desk.service.timer(*id).unwrap(), sort))
                .collect();
            expected.sort_by(|a, b| if descending { b.cmp(a) } else { a.cmp(b) });

            let (mut forwards, mut backwards) = (page(Page::First), page(Page::Last));
            for _ in 0..=(expected.len() / 4) {
                forwards.extend(page(Page::After(forwards.last().unwrap().clone())));
                backwards.splice(..0, page(Page::Before(backwards[0].clone())));
            }
            assert_eq!((&forwards, &backwards), (&expected, &expected), "{text} {sort:?}");
        }
    }
}

#[test]
fn events_page_through_shared_rows() {
    let desk = TestStore::new("");
    let requests = vec![crate::support::request(json!({ "name": "a", "duration": "1m" })); 700];
    desk.service.create_all(&requests).unwrap();
    desk.tick_at("2027-03-01T11:00:00Z");
    let ids = |text, page| {
        let filter = Filter::parse(text, Subject::Events, Zone::UTC).unwrap();
        desk.service
            .events(&filter, &page, 3)
            .unwrap()
            .iter()
            .map(|event| event.id)
            .collect::<Vec<_>>()
    };
    assert_eq!(ids("", Page::After(511)), [512, 513, 514]);
    assert_eq!(ids("", Page::Before(514)), [511, 512, 513]);
    assert_eq!(ids("", Page::Last), [2098, 2099, 2100]);
    assert_eq!(ids("", Page::After(2100)), [0; 0]);
    assert_eq!(ids("to:finished actor:system", Page::First), [1401, 1402, 1403]);
    assert_eq!(ids("timer:600", Page::After(600)), [1300, 2000]);
}

#[test]
fn any_filter_is_refused_or_runs() {
    let desk = with_sample_timers();
    let term = "-?((state|is|due|started|ended|id|run|zone|key|workflow|timer|at|actor):)?\
                ([<>\"#,%_\\\\'*\\[\\]^ä.]|waiting|stuck|off-hours|outdated|2h|2027-03-01|9{1,22}|\\PC){0,4}";
    let config = Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    proptest!(config, |(terms in prop::collection::vec(term, 0..4))| {
        let text = terms.join(" ");
        if let Ok(filter) = Filter::parse(&text, Subject::Timers, Zone::UTC) {
            let listed = desk.service.timers(&filter, Sort::by(SortKey::Due), &Page::Last, 9).unwrap();
            prop_assert_eq!(listed.len() as u64, desk.service.count_timers(&filter).unwrap());
        }
        if let Ok(filter) = Filter::parse(&text, Subject::Runs, Zone::UTC) {
            prop_assert_eq!(desk.service.count_runs(&filter), Ok(0));
        }
        if let Ok(filter) = Filter::parse(&text, Subject::Events, Zone::UTC) {
            prop_assert!(desk.service.events(&filter, &Page::Last, 9).is_ok());
        }
        Filter::complete(&text, Subject::Timers, &desk.service.catalog());
    });
}

#[test]
fn case_folds_beyond_ascii_in_filters_and_in_sorting() {
    let desk = TestStore::new("[schedules.'Österreich']\nhours = { mon-fri = ['08:00-17:00'] }");
    desk.add(json!({ "name": "Ärger", "duration": "1h", "schedule": "Österreich" }));
    desk.add(json!({ "name": "Äxte", "duration": "1h", "schedule": "office" }));
    desk.add(json!({ "name": "ähnlich", "duration": "1h" }));
    assert_eq!(desk.matching("-schedule:österreich"), [2, 3]);
    assert_eq!(desk.matching("schedule:ÖSTERREICH"), [1]);
    let sorted = desk.service.timers(&Filter::default(), Sort::by(SortKey::Name), &Page::First, 9);
    assert_eq!(sorted.unwrap().iter().map(|timer| timer.id).collect::<Vec<_>>(), [3, 1, 2]);
}

#[test]
fn a_bulk_operation_spares_what_has_left_its_filter_since_it_was_selected() {
    let desk = TestStore::new("");
    let [kept, moved] = [(); 2].map(|()| desk.add(json!({ "duration": "1h" })));
    let filter = Filter::parse("due:<2h", Subject::Timers, Zone::UTC).unwrap();
    let ids = desk.service.select_timers(&filter, None).unwrap();
    let far_off = waitdeck::calendar::DateInput::parse("2030-01-01T00:00:00Z").unwrap();
    desk.operate(Operation::Reschedule(far_off), moved);

    let targets = waitdeck::service::Targets { ids: &ids, filter: Some(&filter) };
    let report = desk.service.operate(Operation::Cancel, targets, None).unwrap();
    assert_eq!((report.done, report.refused[0].id), (vec![kept], moved));
    assert!(report.refused[0].error.to_string().contains("no longer matches"));
    assert_eq!(desk.matching("state:waiting"), [moved]);
}
