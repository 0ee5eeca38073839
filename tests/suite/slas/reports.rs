//! Attainment, and the filters that find the clocks behind it.

use serde_json::json;
use waitdeck::clock::Duration;
use waitdeck::model::{ReportFigure, ReportRequest};

use super::imports::{history, import};
use super::{DESK, OPEN, matching, week};
use crate::support::TestStore;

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
