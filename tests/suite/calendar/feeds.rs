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

struct Loaded {
    schedule: Arc<Schedule>,
    warnings: String,
}

fn try_load(ics: &str, options: &str) -> Result<Loaded, String> {
    let sandbox = Sandbox::new(&format!(
        "[schedules.s]\nzone = 'Europe/Berlin'\ninclude = '24x7'\nfeeds = [{{ file = 'off.ics', {options} }}]"
    ));
    sandbox.write("off.ics", ics);
    let config = Config::load(&sandbox.path("config.toml")).map_err(|error| error.to_string())?;
    let warnings = config.warnings.iter().map(|warning| warning.en.as_str()).collect();
    Ok(Loaded { schedule: config.catalog.schedule("s").unwrap().clone(), warnings })
}

fn load(events: &[&str], options: &str) -> Loaded {
    try_load(&ics(events), options).unwrap()
}

impl Loaded {
    fn days(&self, year: i32) -> String {
        let holidays =
            self.schedule.holidays(date(&format!("{year}-01-01")), date(&format!("{year}-12-31")));
        let days: Vec<_> = holidays.iter().map(|it| it.date.to_string()[5..].to_owned()).collect();
        days.join(" ")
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
    let feed = try_load(&text.replace("\r\n", "\n"), "").unwrap();
    assert_eq!(feed.days(2027), "01-01 12-25");
    let first = &feed.schedule.holidays(date("2027-01-01"), date("2027-01-01"))[0];
    assert_eq!((first.name.as_str(), first.source.as_str()), ("New, Year", "off.ics"));
}

#[test]
fn trailing_blanks_hide_no_event() {
    let text = ics(&["DTSTART:20270101 |SUMMARY:New | Year", "DTSTART:20271225"]);
    let feed = try_load(&text.replacen("BEGIN:VEVENT", "BEGIN:VEVENT  ", 1), "except = 'new year'")
        .unwrap();
    assert_eq!((feed.days(2027).as_str(), feed.warnings.as_str()), ("12-25", ""));
}

#[test]
fn marked_observances_and_working_days_are_not_days_off() {
    let events = [
        "DTSTART:20270101|SUMMARY:New Year|DESCRIPTION:Public holiday",
        "DTSTART:20270214|SUMMARY:Roses|DESCRIPTION:Observance\\nTo hide these\\, see the settings",
        "DTSTART:20270215|SUMMARY:Flags|CATEGORIES:Holidays,Observance",
        "DTSTART:20270216|SUMMARY:Pancakes [Not a public holiday]",
        "DTSTART:20270220|SUMMARY:Spring festival|X-APPLE-SPECIAL-DAY:ALTERNATE-WORKDAY",
    ];
    assert_eq!(load(&events, "").days(2027), "01-01");
    let statutory = ["DTSTART:20270101|SUMMARY:Neujahr (§)", "DTSTART:20271206|SUMMARY:Nikolaus"];
    assert_eq!(load(&statutory, "").days(2027), "01-01");
}

#[test]
fn unmarked_observances_draw_a_warning_and_yield_to_name_filters() {
    let events = ["DTSTART:20270101|SUMMARY:New Year’s Day", "DTSTART:20271031|SUMMARY:Halloween"];
    assert_says(&load(&events, "").warnings, "\"Halloween\" counts as a day off");
    for options in ["only = \"new year's\"", "except = ['halloween']"] {
        let feed = load(&events, options);
        assert_eq!((feed.days(2027).as_str(), feed.warnings.as_str()), ("01-01", ""));
    }
    assert_says(&load(&events, "except = 'Haloween'").warnings, "mean \"Halloween\"");
}

#[test]
fn regions_come_from_the_location_the_description_or_the_name() {
    let events = [
        "DTSTART:20270101|LOCATION:Alle Bundesländer",
        "DTSTART:20270106|LOCATION:BW\\,BY\\,ST",
        "DTSTART:20270120|DESCRIPTION:Public holiday in Maryland\\, Virginia",
        "DTSTART:20270308|SUMMARY:Frauentag (BE\\, MV)",
        "DTSTART:20271003|LOCATION:Germany",
    ];
    assert_eq!(load(&events, "region = 'de-by'").days(2027), "01-01 01-06 10-03");
    assert_eq!(load(&events, "region = ['virginia', 'MV']").days(2027), "01-01 01-20 03-08 10-03");
    assert_eq!(load(&events, "").days(2027), "01-01 10-03");
    assert_says(&load(&events, "").warnings, "regional holidays");
    assert_eq!(load(&events, "region = []").warnings, "");
    assert_says(&load(&events, "region = 'Virgina'").warnings, "mean \"Virginia\"");
    for places in [["USA", "USA"], ["Head office", ""]] {
        let events = [1, 2].map(|day| format!("DTSTART:2027010{day}|LOCATION:{}", places[day - 1]));
        assert_eq!(load(&[&events[0], &events[1]], "").days(2027), "01-01 01-02");
    }
}

#[test]
fn coverage_ends_with_the_dated_events() {
    let endless = "DTSTART:20101225|RRULE:FREQ=YEARLY";
    let easters = ["DTSTART:20270329|SUMMARY:Easter", "DTSTART:20280417|SUMMARY:Easter"];
    let one_off = "DTSTART:20330601|SUMMARY:Jubilee";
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
    assert!(try_load(&ics(&[daily; 18]), "").is_ok());
    for (text, cause) in [
        (whole.replace("END:VCALENDAR\r\n", ""), "cut off"),
        ("<html>Sign in</html>".to_owned(), "no iCalendar file"),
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
