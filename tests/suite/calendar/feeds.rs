//! iCalendar feeds, with the quirks of real producers.

use std::sync::Arc;

use waitdeck::calendar::{Schedule, Zone};
use waitdeck::config::Config;

use super::{date, hours};
use crate::config::assert_says;
use crate::support::Sandbox;

/// An event whose lines are separated by `|`.
fn event(lines: &str) -> String {
    format!("BEGIN:VEVENT\r\n{}\r\nEND:VEVENT\r\n", lines.replace('|', "\r\n"))
}

fn ics(events: &[&str]) -> String {
    let events: String = events.iter().map(|lines| event(lines)).collect();
    format!("BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{events}END:VCALENDAR\r\n")
}

pub(super) struct LoadedFeed {
    pub schedule: Arc<Schedule>,
}

fn load_with(zone: &str, ics: impl AsRef<[u8]>, options: &str) -> Result<LoadedFeed, String> {
    let sandbox = Sandbox::new(&format!(
        "[schedules.s]\n{zone}\ninclude = '24x7'\nfeeds = [{{ file = 'off.ics', {options} }}]"
    ));
    sandbox.write("off.ics", ics);
    let config = Config::load(&sandbox.path("config.toml")).map_err(|error| error.to_string())?;
    Ok(LoadedFeed { schedule: config.catalog.schedule("s").unwrap().clone() })
}

fn try_load(ics: impl AsRef<[u8]>, options: &str) -> Result<LoadedFeed, String> {
    load_with("zone = 'Europe/Berlin'", ics, options)
}

pub(super) fn load(events: &[&str], options: &str) -> LoadedFeed {
    try_load(ics(events), options).unwrap()
}

pub(super) fn refusal(events: &[&str], options: &str) -> String {
    try_load(ics(events), options).map(drop).expect_err(events[0])
}

impl LoadedFeed {
    pub fn days(&self, year: i32) -> String {
        let holidays =
            self.schedule.holidays(date(&format!("{year}-01-01")), date(&format!("{year}-12-31")));
        let days: Vec<_> = holidays.iter().map(|it| it.date.to_string()[5..].to_owned()).collect();
        days.join(" ")
    }

    /// The closed times of 2027, in Berlin.
    fn closed(&self) -> Vec<String> {
        let calendar = self.schedule.calendar(Zone::parse("Europe/Berlin").unwrap());
        let open = hours(&calendar, "2027-01-01", "2027-12-31");
        open.windows(2).map(|pair| format!("{} to {}", &pair[0][15..], &pair[1][..11])).collect()
    }

    fn last_year(&self) -> Option<i32> {
        self.schedule.coverage().map(|coverage| coverage.last_year)
    }
}

#[test]
fn every_spelling_of_one_day_closes_just_that_day() {
    for lines in [
        "DTSTART;VALUE=DATE:20270503|DTEND;VALUE=DATE:20270504",
        "DTSTART;VALUE=DATE:20270503",
        "DTSTART;VALUE=DATE:20270503|DURATION:P1D",
        "DTSTART;VALUE=DATE:20270503|DTEND;VALUE=DATE:20270503",
        "DTSTART;VALUE=DATE:20270503|RRULE:",
        "DTSTART:20270503|DTEND:20270504",
        "DTSTART;TZID=America/Los_Angeles:20270503|DTEND;TZID=America/Los_Angeles:20270504",
        "DTSTART;TZID=Asia/Tokyo:20270503T000000|DTEND;TZID=Asia/Tokyo:20270504T000000",
        "DTSTART;TZID=\"Tokyo Standard Time\":20270503T000000|DURATION:PT24H",
        "DTSTART:20270503T000000Z|DTEND:20270503T235959Z",
        "DTSTART:20270502T220000Z|DTEND:20270503T220000Z",
    ] {
        let calendar = load(&[lines], "").schedule.calendar(Zone::GMT);
        let expected = ["05-02 00:00 to 05-03 00:00", "05-04 00:00 to 05-05 00:00"];
        assert_eq!(hours(&calendar, "2027-05-02", "2027-05-04"), expected, "{lines}");
    }
}

#[test]
fn a_timed_event_closes_its_hours_in_its_own_zone() {
    let zone = "TZID=Eastern Standard Time";
    let lines = format!(
        "DTSTART;{zone}:20270305T060000|DTEND;{zone}:20270305T080000|RRULE:FREQ=WEEKLY;INTERVAL=2"
    );
    let calendar = load(&[&lines], "").schedule.calendar(Zone::GMT);
    assert_eq!(hours(&calendar, "2027-03-05", "2027-03-05")[0], "03-05 00:00 to 03-05 12:00");
    assert_eq!(hours(&calendar, "2027-03-19", "2027-03-19")[1], "03-19 13:00 to 03-20 00:00");
}

#[test]
fn rules_repeat_with_their_exceptions_and_starve_no_other() {
    let feed = load(
        &[
            "UID:1|DTSTART:20020101|RRULE:FREQ=DAILY;UNTIL=20261231T230000Z",
            "UID:2|DTSTART:20021128|RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH",
            "UID:3|DTSTART:20200704|RRULE:FREQ=YEARLY|EXDATE;VALUE=DATE:20280704|SEQUENCE:1",
            "UID:3|RECURRENCE-ID;VALUE=DATE:20270704|DTSTART:20270705|SEQUENCE:2",
            "UID:4|DTSTART:20260301|RRULE:FREQ=YEARLY;COUNT=2|RDATE;VALUE=DATE:20280302,20280303",
            "UID:5|DTSTART:20271230|DTEND:20280102",
            "UID:6|DTSTART:20270601|STATUS:CANCELLED",
        ],
        "",
    );
    assert_eq!(feed.days(2027), "03-01 07-05 11-25 12-30 12-31");
    assert_eq!(feed.days(2028), "01-01 03-02 03-03 11-23");
}

#[test]
fn events_after_the_end_count_and_so_do_folded_lines_after_a_bom() {
    let text = format!(
        "\u{feff}{}{}",
        ics(&["DTSTART:20270101|SUMMARY:New| \\, Year"]),
        event("DTSTART:20271225")
    );
    let feed = try_load(text.replace("\r\n", "\n"), "").unwrap();
    assert_eq!(feed.days(2027), "01-01 12-25");
    let first = &feed.schedule.holidays(date("2027-01-01"), date("2027-01-01"))[0];
    assert_eq!((first.name.as_str(), first.source.as_str()), ("New, Year", "off.ics"));
}

#[test]
fn trailing_blanks_hide_no_event() {
    let text = ics(&["DTSTART:20270101 |SUMMARY:New | Year", "DTSTART:20271225"]);
    let feed = try_load(text.replacen("BEGIN:VEVENT", "BEGIN:VEVENT  ", 1), "except = 'new year'")
        .unwrap();
    assert_eq!(feed.days(2027), "12-25");
}

#[test]
fn a_line_may_be_folded_within_a_character() {
    let text = ics(&["DTSTART:20270815|SUMMARY:Mariä Himmelfahrt"]).into_bytes();
    let (head, tail) = text.split_at(text.iter().position(|byte| *byte == 0xc3).unwrap() + 1);
    let feed = try_load([head, b"\r\n ", tail].concat(), "").unwrap();
    let day = date("2027-08-15");
    assert_eq!(feed.schedule.holidays(day, day)[0].name, "Mariä Himmelfahrt");
    assert_says(&try_load([head, &tail[1..]].concat(), "").map(drop).unwrap_err(), "not in UTF-8");
}

#[test]
fn a_zone_that_names_no_place_follows_the_files_rules() {
    let part = |kind, from, to, rule| {
        format!(
            "BEGIN:{kind}|DTSTART:16010101T020000|TZOFFSETFROM:{from}|TZOFFSETTO:{to}|{rule}END:{kind}|"
        )
    };
    let eastern = part("STANDARD", "-0400", "-0500", "RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11|")
        + &part("DAYLIGHT", "-0500", "-0400", "RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3|");
    let fixed = part("STANDARD", "+0530", "+0530", "");
    for (name, parts, expected) in [
        (
            "Customized Time Zone",
            eastern.clone(),
            ["03-05 15:00 to 03-05 17:00", "03-19 14:00 to 03-19 16:00"],
        ),
        ("GMT", eastern.clone(), ["03-05 15:00 to 03-05 17:00", "03-19 14:00 to 03-19 16:00"]),
        ("EST", eastern, ["03-05 15:00 to 03-05 17:00", "03-19 14:00 to 03-19 16:00"]),
        (
            "Europe/Berlin",
            fixed.clone(),
            ["03-05 09:00 to 03-05 11:00", "03-19 09:00 to 03-19 11:00"],
        ),
        (
            "(UTC+05:30) Somewhere",
            fixed,
            ["03-05 04:30 to 03-05 06:30", "03-19 04:30 to 03-19 06:30"],
        ),
    ] {
        let zone =
            format!("BEGIN:VTIMEZONE|TZID:{name}|{parts}END:VTIMEZONE|").replace('|', "\r\n");
        let lines = format!(
            "DTSTART;TZID=\"{name}\":20270305T090000|DTEND;TZID=\"{name}\":20270305T110000|RRULE:FREQ=WEEKLY;INTERVAL=2;COUNT=2"
        );
        let text = ics(&[&lines]).replace("BEGIN:VEVENT", &format!("{zone}BEGIN:VEVENT"));
        assert_eq!(try_load(text, "").unwrap().closed(), expected);
        if Zone::named(name).is_none() {
            assert_says(&refusal(&[&lines], ""), &format!("unknown time zone \"{name}\""));
        }
    }
}

#[test]
fn a_floating_schedule_closes_the_instants_of_an_event_with_a_zone() {
    let text = ics(&[
        "DTSTART;TZID=America/New_York:20270305T090000|DURATION:PT2H",
        "DTSTART:20270308T090000|DURATION:PT2H",
    ]);
    let closed = load_with("", text, "").unwrap().closed();
    assert_eq!(closed, ["03-05 15:00 to 03-05 17:00", "03-08 09:00 to 03-08 11:00"]);
}

#[test]
fn further_rules_and_dates_keep_their_times() {
    let first = "03-01 09:00 to 03-01 10:00";
    for (more, second) in [
        ("RDATE:20270303T140000", "03-03 14:00 to 03-03 15:00"),
        ("RDATE:20270303T140000Z", "03-03 15:00 to 03-03 16:00"),
        ("RDATE;VALUE=DATE:20270303", "03-03 09:00 to 03-03 10:00"),
        ("RDATE;VALUE=PERIOD:20270303T140000Z/PT3H", "03-03 15:00 to 03-03 18:00"),
        ("RDATE;VALUE=PERIOD:20270303T140000Z/20270303T143000Z", "03-03 15:00 to 03-03 15:30"),
        // The clocks go forward within these four hours.
        ("RDATE;VALUE=PERIOD:20270328T000000Z/PT4H", "03-28 01:00 to 03-28 06:00"),
        (
            "RDATE:20270303T140000,20270303T160000|EXDATE:20270303T130000Z",
            "03-03 16:00 to 03-03 17:00",
        ),
        ("RRULE:FREQ=YEARLY|RRULE:FREQ=WEEKLY;COUNT=2", "03-08 09:00 to 03-08 10:00"),
        ("RRULE:FREQ=DAILY;COUNT=2;BYHOUR=9;BYMINUTE=0", "03-02 09:00 to 03-02 10:00"),
    ] {
        let lines = format!("DTSTART;TZID=Europe/Berlin:20270301T090000|DURATION:PT1H|{more}");
        assert_eq!(load(&[&lines], "").closed(), [first, second], "{more}");
    }
}

#[test]
fn what_is_not_followed_is_refused_by_name_unless_the_event_is_left_out() {
    let timed = "DTSTART:20270301T090000|DURATION:PT1H";
    for (start, more, cause) in [
        (timed, "RRULE:FREQ=DAILY;BYHOUR=9,14", "BYHOUR"),
        (timed, "RRULE:FREQ=DAILY;BYMINUTE=30", "BYMINUTE"),
        (timed, "RRULE:FREQ=DAILY|EXRULE:FREQ=WEEKLY", "EXRULE"),
        (timed, "EXDATE:soon", "cannot be read"),
        ("DTSTART:20270301", "RDATE:20270303T140000", "RDATE"),
        ("DTSTART:20270301", "RRULE:FREQ=DAILY|EXDATE:20270303T230000Z", "EXDATE"),
        ("DTSTART:20270301T090000", "UID:1", "no end"),
    ] {
        let events = [&format!("SUMMARY:Odd|{start}|{more}"), "DTSTART:20271227"];
        assert_says(&refusal(&events, ""), cause);
        assert_eq!(load(&events, "except = 'odd'").days(2027), "12-27");
    }
    for part in ["BYEASTER=1", "INTERVAL=0", "COUNT=0", "SKIP=FORWARD"] {
        assert_says(&refusal(&[&format!("DTSTART:20270301|RRULE:FREQ=YEARLY;{part}")], ""), part);
    }
}

#[test]
fn coverage_begins_with_the_dated_events() {
    let first_day = |events: &[&str], options| {
        let calendar = load(events, options).schedule.calendar(Zone::GMT);
        let mut days = date("2020-01-01").iter_days();
        days.find(|day| calendar.check_coverage(calendar.day(*day).extent.start).is_ok()).unwrap()
    };
    let year = ["DTSTART:20270329|SUMMARY:Easter", "DTSTART:20270501", "DTSTART:20271225"];
    assert_eq!(first_day(&year, ""), date("2027-01-01"));
    assert_eq!(first_day(&year, "open_ended = true"), date("2020-01-01"));
    assert_eq!(first_day(&[&year[..], &["DTSTART:20261225"]].concat(), ""), date("2026-12-25"));
    let endless = "DTSTART:20211225|RRULE:FREQ=YEARLY";
    assert_eq!(first_day(&[endless, year[1]], ""), date("2021-01-01"));
    assert_eq!(
        first_day(&[endless, year[0], "DTSTART:20280417|SUMMARY:Easter"], ""),
        date("2027-01-01")
    );
}

#[test]
fn coverage_ends_with_the_dated_events() {
    let endless = "DTSTART:20101225|RRULE:FREQ=YEARLY";
    let easters = ["DTSTART:20270329|SUMMARY:Easter", "DTSTART:20280417|SUMMARY:Easter"];
    let one_off = "DTSTART:20330601|SUMMARY:Jubilee holiday";
    assert_eq!(load(&easters, "").last_year(), Some(2028));
    assert_eq!(load(&[endless], "").last_year(), Some(2099));
    assert_eq!(load(&[endless, easters[0], easters[1], one_off], "").last_year(), Some(2028));
    assert_eq!(load(&easters, "open_ended = true").last_year(), None);
    let spilling = ["DTSTART:20270101", easters[0], "DTSTART:20271225", "DTSTART:20280101"];
    assert_eq!(load(&spilling, "").last_year(), Some(2027));
}

#[test]
fn a_feed_that_cannot_be_trusted_is_refused() {
    let whole = ics(&["DTSTART:20270101", "DTSTART:20271225"]);
    let daily = "DTSTART:20270101|RRULE:FREQ=DAILY";
    assert!(try_load(ics(&[daily; 18]), "").is_ok());
    for (text, cause) in [
        (whole.replace("END:VCALENDAR\r\n", ""), "cut off"),
        ("<html>Sign in</html>".to_owned(), "no iCalendar file"),
        (whole.replacen("BEGIN:VEVENT\r\n", "", 1), "lacks its BEGIN:VEVENT"),
        (ics(&[]), "gives no day off"),
        (ics(&["SUMMARY:Undated"]), "\"Undated\" lacks a date"),
        (ics(&["DTSTART:20270230"]), "cannot be read"),
        (ics(&["DTSTART:20270102|DTEND:20270101"]), "ends before it starts"),
        (ics(&["DTSTART:20270101|DTEND:20290101"]), "366 days"),
        (ics(&["DTSTART:20270101|RRULE:FREQ=SECONDLY"]), "repeat rule"),
        (ics(&["DTSTART:20270101|RRULE:FREQ=OFTEN"]), "repeat rule"),
        (ics(&["DTSTART:20270206|RRULE:RSCALE=CHINESE;FREQ=YEARLY"]), "repeat rule"),
        (ics(&[daily; 19]), "500000"),
    ] {
        let message = try_load(&text, "").map(drop).expect_err(cause);
        assert_says(&message, "line 4, column 19: off.ics");
        assert_says(&message, cause);
    }
}
