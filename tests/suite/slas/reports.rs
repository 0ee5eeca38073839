//! Attainment, and the filters that find the clocks behind it.

use serde_json::json;
use waitdeck::clock::Duration;
use waitdeck::model::{ReportFigure, ReportRequest};

use super::imports::{history, import};
use super::{DESK, OPEN, fields, matching, week};
use crate::support::{TestStore, at};

fn week_of_tickets() -> TestStore {
    let desk = TestStore::new(DESK);
    desk.clock.set(week("Fri 12:00"));
    let opened = ["A", "B", "C", "D", "E", "F"].map(|key| (key, "Mon 10:00", OPEN));
    let later = [
        ("A", "Mon 11:00", "state=resolved owner=Net vip=true"),
        ("A", "Thu 11:00", "owner=apps"),
        ("B", "Mon 14:00", "state=resolved owner=net vip=false"),
        ("C", "Tue 10:00", "state=resolved owner=net"),
        ("D", "Tue 10:00", "state=withdrawn"),
        ("E", "Tue 10:00", "owner=apps"),
        ("F", "Mon 11:00", "team=nobody"),
    ];
    import(&desk, history(), &[&opened[..], &later].concat()).unwrap();
    desk
}

#[test]
fn attainment_is_grouped_by_the_values_at_the_stop() {
    let desk = week_of_tickets();
    let request = ReportRequest { by: vec!["owner".into()], ..ReportRequest::default() };
    let rows = desk.service.report(&request).unwrap().rows;
    let figures: Vec<_> = rows
        .iter()
        .map(|row| [row.met, row.breached, row.open_breaches, row.cancelled, row.stuck])
        .collect();
    assert_eq!(figures, [[0, 0, 0, 1, 1], [0, 0, 1, 0, 0], [2, 1, 0, 0, 0]]);
    assert_eq!((&rows[0].by["owner"], &rows[1].by["owner"]), (&json!(null), &json!("apps")));
    let net = &rows[2];
    assert_eq!(net.attainment, Some(2.0 / 3.0));
    assert_eq!(
        (net.used_median, net.used_p90),
        (Some(Duration::hours(4)), Some(Duration::hours(9)))
    );
}

#[test]
fn a_period_includes_its_start_and_not_its_end() {
    let desk = week_of_tickets();
    let request = ReportRequest {
        from: Some(week("Mon 14:00")),
        to: Some(week("Tue 10:00")),
        ..ReportRequest::default()
    };
    let row = &desk.service.report(&request).unwrap().rows[0];
    assert_eq!([row.met, row.breached, row.cancelled], [1, 0, 0]);
}

#[test]
fn each_figure_has_a_filter_that_finds_exactly_its_clocks() {
    use ReportFigure::{Breached, Cancelled, Met, OpenBreaches, Stuck};
    let desk = week_of_tickets();
    for by in [&[][..], &["owner"], &["month", "vip"]] {
        for from in [None, Some(week("Mon 12:00")), Some(week("Wed 12:00"))] {
            let by = by.iter().map(|name| (*name).to_owned()).collect();
            let rows = desk
                .service
                .report(&ReportRequest { from, by, ..ReportRequest::default() })
                .unwrap()
                .rows;
            assert!(!rows.is_empty());
            for row in rows {
                for figure in [Met, Breached, OpenBreaches, Cancelled, Stuck] {
                    let filter = row.filter_for(figure);
                    assert_eq!(
                        matching(&desk, &filter).len() as u64,
                        row.count(figure),
                        "{filter}"
                    );
                }
            }
        }
    }
}

#[test]
fn the_counts_of_live_clocks_follow_the_time() {
    let desk = TestStore::new(DESK);
    super::change(&desk, "Mon 10:00", OPEN);
    for (time, expected) in [
        ("Mon 15:59", [1, 0, 0]),
        ("Mon 16:00", [1, 1, 0]),
        ("Tue 09:00", [1, 1, 0]),
        ("Tue 09:01", [1, 0, 1]),
    ] {
        desk.clock.set(week(time));
        let (_, counts) = desk.service.sla_counts().unwrap().remove(0);
        assert_eq!([counts.running, counts.at_risk, counts.breached], expected, "{time}");
        let found = ["state:running", "is:at-risk", "is:breached"]
            .map(|text| matching(&desk, text).len() as u64);
        assert_eq!(found, expected, "{time}");
    }
}

#[test]
fn a_figures_filter_keeps_any_value_and_any_name_of_a_field() {
    let desk = TestStore::new(DESK);
    let values = json!(["a\"b", "ab", "\"", "\"ab\"", "a\", b\"\"", "a:b\n\\", ["a", "b"], null]);
    let values = values.as_array().unwrap();
    for (number, value) in values.iter().enumerate() {
        let mut record = fields(OPEN);
        record.0.insert("cf: \"size\"".into(), value.clone());
        desk.service.set_record(&format!("INC-{number}"), &record).unwrap();
        desk.service.set_record(&format!("INC-{number}"), &fields("state=resolved")).unwrap();
    }
    let request = ReportRequest { by: vec!["cf: \"size\"".into()], ..ReportRequest::default() };
    let rows = desk.service.report(&request).unwrap().rows;
    assert_eq!(rows.len(), values.len());
    for row in rows {
        let filter = row.filter_for(ReportFigure::Met);
        let number = values.iter().position(|value| *value == row.by[&request.by[0]]).unwrap();
        assert_eq!(records(&desk, &filter), [format!("INC-{number}")], "{filter}");
    }
}

#[test]
fn a_period_may_lie_before_1970() {
    let desk = week_of_tickets();
    let (from, to) = (Some(at("1969-01-01T00:00:00Z")), Some(at("1969-12-31T00:00:00Z")));
    let rows = |from, to| {
        desk.service.report(&ReportRequest { from, to, ..ReportRequest::default() }).unwrap().rows
    };
    assert_eq!(rows(None, to), []);
    assert_eq!(rows(from, to), []);
    assert_eq!(rows(from, None)[0].met, 2);
    assert_eq!(matching(&desk, "ended:<1969-12-31").len(), 0);
    assert_eq!(matching(&desk, "started:>1969-12-31").len(), 6);
}

#[test]
fn a_word_searches_the_records_values_but_not_the_names_of_its_fields() {
    let desk = week_of_tickets();
    let values = json!({ "summary": "Core \"Störung\"", "site": { "racks": [4711, "north"] } });
    desk.service.set_record("E", &serde_json::from_value(values).unwrap()).unwrap();
    for word in ["core", "STÖRUNG", r#""e ""St""#, "4711", "north", "apps"] {
        assert_eq!(records(&desk, word), ["E"], "{word}");
    }
    for word in ["summary", "racks", "owner", "%", "{"] {
        assert_eq!(records(&desk, word), [""; 0], "{word}");
    }
    assert_eq!(records(&desk, "net"), ["A", "B", "C"]);
    assert_eq!(records(&desk, "true"), ["A"]);
    assert_eq!(records(&desk, "-net -core"), ["D", "F"]);

    desk.sandbox.database().execute("UPDATE records SET fields = '{' WHERE key = 'F'", []).unwrap();
    assert_eq!(records(&desk, "core"), ["E"]);
    desk.service.delete_record("F", None).unwrap();
}

fn records(desk: &TestStore, filter: &str) -> Vec<String> {
    let mut keys: Vec<_> = matching(desk, filter).into_iter().map(|clock| clock.record).collect();
    keys.sort();
    keys
}
