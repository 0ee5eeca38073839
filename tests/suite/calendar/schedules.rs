use chrono::Datelike;
use waitdeck::calendar::{BusinessDays, Calendar, Schedule, Zone};
use waitdeck::clock::{Duration, Timestamp};

use super::{calendar, date, hours};
use crate::config::{assert_says, load};
use crate::support::at;

const OFFICE: &str = "hours.mon-fri = '08:00-17:00'";

/// The days of 2027 that a rule closes, as `day.month`.
fn closed_by(rule: &str) -> String {
    let calendar = calendar(&format!("include = '24x7'\nrules = [{{ closed = true, {rule} }}]"));
    let days = date("2027-01-01").iter_days().take(365);
    let closed = days.filter(|day| calendar.day(*day).open.is_empty());
    closed.map(|day| format!("{}.{}", day.day(), day.month())).collect::<Vec<_>>().join(" ")
}

#[test]
fn rules_pick_their_days() {
    for (rule, days) in [
        ("date = 2027-06-12", "12.6"),
        ("date = '24.12.'", "24.12"),
        ("date = '12-30..01-02'", "1.1 2.1 30.12 31.12"),
        ("date = '02-29'", ""),
        ("date = '2027-08-06..2027-08-10', weekdays = 'mon-fri'", "6.8 9.8 10.8"),
        ("date = '2026-12-30', days = 4", "1.1 2.1"),
        ("easter = -48, days = 2", "8.2 9.2"),
        ("easter = 60", "27.5"),
        ("month = 11, weekdays = 'thu', nth = 4", "25.11"),
        ("month = 5, weekdays = 'mon', nth = -1", "31.5"),
        ("weekdays = 'mon-fri', nth = -1, until = 2027-03-31", "29.1 26.2 31.3"),
        ("day = -1, until = 2027-03-30", "31.1 28.2"),
        ("every = 'month', from = 2027-01-31, until = 2027-05-31", "31.1 31.3 31.5"),
        ("every = '5 months', day = 1, from = 2026-11-15", "1.4 1.9"),
        ("every = '100 days', from = 2026-12-31", "10.4 19.7 27.10"),
        ("every = '2 weeks', from = 2027-12-04", "4.12 18.12"),
        ("every = '2 weeks', weekdays = ['mon', 'sun'], from = 2027-12-08", "12.12 20.12 26.12"),
        ("every = '2 years', from = 2025-07-04", "4.7"),
        ("every = '2 years', from = 2026-07-04", ""),
    ] {
        assert_eq!(closed_by(rule), days, "{rule}");
    }
}

#[test]
fn timed_rules_open_and_close_across_days() {
    let calendar = calendar(&format!(
        "{OFFICE}
        special.2027-05-10 = '06:00-12:00'
        rules = [
          {{ name = 'Move', closed = '14:00-10:00+3', date = 2027-05-07 }},
          {{ open = '22:00-02:00', weekdays = 'mon,tue' }},
        ]"
    ));
    let expected = [
        "05-07 08:00 to 05-07 14:00",
        "05-10 10:00 to 05-10 12:00",
        "05-11 08:00 to 05-11 17:00",
        "05-11 22:00 to 05-12 00:00",
    ];
    assert_eq!(hours(&calendar, "2027-05-07", "2027-05-11"), expected);
    assert_eq!(calendar.day(date("2027-05-07")).note.unwrap().en, "Move");
}

#[test]
fn every_closure_beats_every_opening_and_parts_keep_their_zones() {
    let calendar = calendar(
        "include = ['days', 'tokyo', 'off']
        exclude = 'maintenance'
        special.2027-03-04 = '10:00-11:00'
        [schedules.days]
        hours.mon-fri = '10:00-17:00'
        [schedules.tokyo]
        zone = 'Asia/Tokyo'
        hours.tue-wed = '09:00-10:00'
        [schedules.off]
        holidays = ['2027-03-03..2027-03-05']
        until = 2027-03-04
        [schedules.maintenance]
        hours.tue = '12:00-14:00'",
    );
    let expected = [
        "03-02 00:00 to 03-02 01:00",
        "03-02 10:00 to 03-02 12:00",
        "03-02 14:00 to 03-02 17:00",
        "03-04 10:00 to 03-04 11:00",
        "03-05 10:00 to 03-05 17:00",
    ];
    assert_eq!(hours(&calendar, "2027-03-02", "2027-03-05"), expected);
}

#[test]
fn long_durations_cross_many_blocks() {
    let (office, start) = (calendar(OFFICE), at("2027-03-01T10:00:00Z"));
    let (worked, due) = (Duration::hours(45 * 5000), start + Duration::days(7 * 5000));
    assert_eq!(office.add(start, worked), Ok(due));
    assert_eq!(office.add(due, -worked), Ok(start));
    assert_eq!(office.between(due, start), -worked);
    assert_eq!(office.open_until(start), Some(at("2027-03-01T17:00:00Z")));
    assert_eq!(calendar("include = '24x7'").open_until(start), None);
}

#[test]
fn what_cannot_be_known_is_an_error() {
    let start = at("2027-03-01T10:00:00Z");
    let failure = |toml: &str, hours| {
        calendar(toml).add(start, Duration::hours(hours)).unwrap_err().to_string()
    };
    assert_says(&failure("hours = {}", 1), "no working time ahead");
    assert_says(&failure(&format!("{OFFICE}\nuntil = 2027-03-01"), 8), "no working time ahead");
    assert_says(
        &failure(&format!("{OFFICE}\nholidays = 'LK'"), 3000),
        "of LK in the schedule \"s\" end with 2027",
    );
    let gap =
        format!("{OFFICE}\nexclude = 'child'\n[schedules.child]\nincomplete = 'not exported'");
    assert_says(&failure(&gap, 0), "\"child\" is incomplete: not exported");
    assert!(calendar(&gap).check_coverage(start).is_err());
    assert!(BusinessDays::built_in()[0].1.target(start, &calendar(&gap)).is_err());
    for calendar in [calendar("include = '24x7'"), Calendar::elapsed(Zone::GMT)] {
        assert!(calendar.add(Timestamp::MAX, Duration::millis(1)).is_err());
        assert!(
            calendar.add(Timestamp::from_millis(i64::MIN), Duration::millis(i64::MAX)).is_err()
        );
        assert!(calendar.add(start, Duration::millis(i64::MIN)).is_err());
    }
}

#[test]
fn business_days_respect_cutoffs_holidays_and_night_shifts() {
    let relatives = BusinessDays::built_in();
    let (next_close, two_by_four) = (relatives[0].1, relatives[2].1);
    let none = Calendar::elapsed(Zone::GMT);
    let easter = calendar(&format!("{OFFICE}\nholidays = 'DE'"));
    let nights = calendar("hours.mon-fri = '22:00-06:00'");
    for (relative, calendar, start, target) in [
        (two_by_four, &none, "03-01T10:00:00", "03-03T16:00:00"),
        (two_by_four, &none, "03-01T10:00:01", "03-04T16:00:00"),
        (two_by_four, &none, "03-06T12:00:00", "03-10T16:00:00"),
        (next_close, &none, "03-06T12:00:00", "03-08T17:00:00"),
        (next_close, &easter, "03-25T09:00:00", "03-30T17:00:00"),
        (next_close, &nights, "03-05T23:00:00", "03-09T06:00:00"),
        (next_close, &calendar("include = '24x7'"), "03-05T23:00:00", "03-07T00:00:00"),
    ] {
        let instant = |time| at(&format!("2027-{time}Z"));
        assert_eq!(relative.target(instant(start), calendar), Ok(instant(target)), "from {start}");
    }
}

#[test]
fn a_pinned_schedule_is_whole_and_its_fingerprint_follows_its_content() {
    let schedule = |holidays| {
        let config = load(&format!("[schedules.s]\ninclude = 'office'\nholidays = [{holidays}]"));
        config.catalog.schedule("s").unwrap().clone()
    };
    let munich = schedule("'DE-BY'");
    let pinned: Schedule = serde_json::from_str(&serde_json::to_string(&munich).unwrap()).unwrap();
    assert_eq!(pinned.fingerprint(), munich.fingerprint());
    let day = pinned.calendar(Zone::GMT).day(date("2028-08-15"));
    assert_eq!((day.open.len(), day.note.unwrap().de.as_str()), (0, "Mariä Himmelfahrt"));
    let nuremberg = schedule("{ preset = 'DE-BY', except = 'Mariä Himmelfahrt' }");
    assert_ne!(nuremberg.fingerprint(), munich.fingerprint());
    assert!(nuremberg.calendar(Zone::GMT).is_open(at("2028-08-15T10:00:00Z")));
}

#[test]
fn a_listing_pinned_without_the_optional_fields_keeps_its_form_and_its_times() {
    let json = concat!(
        r#"{"name":"s","zone":null,"hours":[[{"start":0,"end":3600}],[],[],[],[],[],[]],"#,
        r#""special":{},"rules":[],"listings":[{"source":"GB","last_year":2075,"#,
        r#""names":[{"en":"Off","de":"Frei"}],"#,
        r#""closures":[{"date":"2027-03-01","name":0,"hours":null}]}],"#,
        r#""from":null,"until":null,"include":[],"exclude":[],"incomplete":null}"#
    );
    let pinned: Schedule = serde_json::from_str(json).unwrap();
    assert_eq!(serde_json::to_string(&pinned).unwrap(), json);
    let next_open = |from| pinned.calendar(Zone::GMT).next_open(at(from));
    assert_eq!(next_open("2027-02-28T00:00:00Z"), Ok(at("2027-03-08T00:00:00Z")));
    assert_eq!(next_open("1999-03-02T00:00:00Z"), Ok(at("1999-03-08T00:00:00Z")));
}
