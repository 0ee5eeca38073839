//! Which of a feed's events are days off.

use waitdeck::calendar::Zone;
use waitdeck::config::Config;

use super::feeds::{load, refusal};
use super::{date, hours};
use crate::config::assert_says;
use crate::support::Sandbox;

/// Two days off with the first mark, and between them a day with the second.
fn marked(day_off: &str, other: &str) -> [String; 3] {
    [
        format!("DTSTART:20270104|SUMMARY:One|{day_off}"),
        format!("DTSTART:20270609|SUMMARY:Two|{other}"),
        format!("DTSTART:20271228|SUMMARY:Three|{day_off}"),
    ]
}

fn as_strs(events: &[String]) -> Vec<&str> {
    events.iter().map(String::as_str).collect()
}

#[test]
fn known_marks_tell_days_off_from_observances() {
    for (day_off, other) in [
        (
            "DESCRIPTION:Public holiday",
            "DESCRIPTION:Observance\\nTo hide these\\, see the settings",
        ),
        ("DESCRIPTION:Gesetzlicher Feiertag", "DESCRIPTION:Gedenktag in Bremen\\, Hessen"),
        ("DESCRIPTION:Public holiday", "DESCRIPTION:Observance in Ohio"),
        ("CATEGORIES:Holidays", "CATEGORIES:Holidays,Observance"),
        ("X-APPLE-SPECIAL-DAY:WORK-HOLIDAY", "UID:2"),
    ] {
        assert_eq!(
            load(&as_strs(&marked(day_off, other)), "").days(2027),
            "01-04 12-28",
            "{other}"
        );
    }
    for names in [["Neujahr (§)", "Nikolaus"], ["New Year", "Pancakes [Not a public holiday]"]] {
        let events = [0, 1].map(|it| format!("DTSTART:2027010{}|SUMMARY:{}", it + 1, names[it]));
        assert_eq!(load(&as_strs(&events), "").days(2027), "01-01");
    }
}

#[test]
fn kinds_in_any_language_are_refused_until_the_config_chooses() {
    for (day_off, other, kind) in [
        ("DESCRIPTION:Jour férié", "DESCRIPTION:Fête civile", "Jour férié"),
        ("DESCRIPTION:祝日", "DESCRIPTION:祭日\\n設定で非表示にできます", "祝日"),
        ("CATEGORIES:Kalendarz,Wolne", "CATEGORIES:Kalendarz,Nietypowe", "Wolne"),
        ("DESCRIPTION:Public holiday", "DESCRIPTION:Public holiday\\nFrom noon", "Public holiday"),
        ("DESCRIPTION:Public holiday", "DESCRIPTION:Season", "Public holiday"),
        ("TRANSP:OPAQUE", "TRANSP:TRANSPARENT", ""),
        ("CLASS:PUBLIC", "DESCRIPTION:Ricorrenza", ""),
    ] {
        let events = marked(day_off, other);
        let events = as_strs(&events);
        assert_says(&refusal(&events, ""), &format!("\"{kind}\""));
        assert_eq!(load(&events, &format!("kinds = ['{kind}']")).days(2027), "01-04 12-28");
        assert_eq!(load(&events, "except = 'two'").days(2027), "01-04 12-28");
        assert_eq!(load(&events, "all_days_off = true").days(2027), "01-04 06-09 12-28");
        assert_says(&refusal(&events, "kinds = 'none such'"), "Unknown kind");
    }
}

#[test]
fn an_unmarked_feed_with_signs_of_observances_is_refused() {
    let new_year = "DTSTART:20270101|SUMMARY:New Year’s Day";
    for (event, cause) in [
        ("DTSTART:20271030|SUMMARY:Halloween", "lists \"Halloween\""),
        ("DTSTART:20270214|SUMMARY:Ystävänpäivä", "lists \"Ystävänpäivä\""),
        ("DTSTART:20270509|SUMMARY:母の日", "lists \"母の日\""),
        ("DTSTART:20271224|SUMMARY:Christmas Eve (half-day)", "half day"),
    ] {
        assert_says(&refusal(&[new_year, event], ""), cause);
        assert_eq!(load(&[new_year, event], "only = \"new year's\"").days(2027), "01-01");
    }
    let many: Vec<_> =
        (11..30).map(|day| format!("DTSTART:202708{day}|SUMMARY:Day {day}")).collect();
    assert_says(&refusal(&as_strs(&many), ""), "19 occasions");
    assert_says(&refusal(&[new_year], "except = 'New Yaer’s Day'"), "mean \"New Year’s Day\"");
}

#[test]
fn an_unknown_day_among_public_holidays_is_refused_in_any_language() {
    for label in ["", "|CATEGORIES:Feiertag"] {
        let new_year = format!("DTSTART:20270101|SUMMARY:Uusi vuosi{label}");
        for name in ["Festa del papà", "節分", "Christmas Eve (iltapäivä)"] {
            let other = format!("DTSTART:20270303|SUMMARY:{name}{label}");
            assert_says(&refusal(&[&new_year, &other], ""), &format!("days off: \"{name}\"."));
            assert_eq!(load(&[&new_year, &other], "all_days_off = true").days(2027), "01-01 03-03");
        }
    }
    assert_says(&refusal(&["DTSTART:20271114|SUMMARY:Isänpäivä"], ""), "Isänpäivä");
}

#[test]
fn an_event_that_speaks_against_a_whole_day_off_is_refused() {
    for (event, cause) in [
        ("SUMMARY:Veille de Noël (demi-journée)", "half day"),
        ("SUMMARY:Office closed from 1pm", "half day"),
        ("SUMMARY:Día del Padre", "no day off"),
        ("SUMMARY:Halloween|CATEGORIES:Public holiday", "no day off"),
        (
            "SUMMARY:Flag Day|DESCRIPTION:Flag Day is not a public holiday. Shops open.",
            "description",
        ),
    ] {
        assert_says(&refusal(&[&format!("DTSTART:20270303|{event}")], ""), cause);
    }
}

#[test]
fn holidays_that_are_known_by_name_or_by_place_need_no_choice() {
    let company = [
        "DTSTART:20270101|SUMMARY:New Year's Day",
        "DTSTART:20270705|SUMMARY:Independence Day (observed)",
        "DTSTART:20271126|SUMMARY:Day after Thanksgiving",
        "DTSTART:20271230|SUMMARY:Winter shutdown",
    ];
    assert_eq!(load(&company, "").days(2027), "01-01 07-05 11-26 12-30");
    let french = ["0101", "0329", "0501", "0508", "0714", "1111", "1225"]
        .map(|day| format!("DTSTART:2027{day}|SUMMARY:Fête {day}"));
    let mut events = as_strs(&french);
    assert_eq!(load(&events, "").days(2027), "01-01 03-29 05-01 05-08 07-14 11-11 12-25");
    events.push("DTSTART:20270202|SUMMARY:Chandeleur");
    assert_says(&refusal(&events, ""), "Chandeleur");
}

#[test]
fn a_plain_list_of_closures_needs_no_choice() {
    let events = [
        "DTSTART:20270611|SUMMARY:Outing|DESCRIPTION:The bus leaves from the main gate at eight",
        "DTSTART:20271031|SUMMARY:Reformation Day|DESCRIPTION:Reformation Day",
        "DTSTART:20271112T140000|DURATION:PT2H|SUMMARY:Assembly|CATEGORIES:Staff",
    ];
    assert_eq!(load(&events, "").days(2027), "06-11 10-31 11-12");
}

#[test]
fn a_make_up_day_has_a_mondays_hours() {
    let sandbox = Sandbox::new("[schedules.s]\ninclude = 'office'\nfeeds = [{ file = 'off.ics' }]");
    let event = |day, mark| {
        format!("BEGIN:VEVENT\nDTSTART:2027030{day}\nX-APPLE-SPECIAL-DAY:{mark}\nEND:VEVENT\n")
    };
    let events = event(5, "WORK-HOLIDAY") + &event(7, "ALTERNATE-WORKDAY");
    sandbox.write("off.ics", format!("BEGIN:VCALENDAR\n{events}END:VCALENDAR\n"));
    let config = Config::load(&sandbox.path("config.toml")).unwrap();
    let calendar = config.catalog.schedule("s").unwrap().calendar(Zone::GMT);
    assert_eq!(hours(&calendar, "2027-03-05", "2027-03-07"), ["03-07 08:00 to 03-07 17:00"]);
    assert_eq!(calendar.day(date("2027-03-07")).note.unwrap().en, "make-up working day");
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
    assert_eq!(load(&events, "region = []").days(2027), "01-01 10-03");
    assert_says(&refusal(&events, ""), "one of: \"BE\", \"BW\", \"BY\"");
    assert_says(&refusal(&events, "region = 'Virgina'"), "mean \"Virginia\"");
    for places in [["USA", "USA"], ["Head office", ""]] {
        let events = [1, 2].map(|day| format!("DTSTART:2027010{day}|LOCATION:{}", places[day - 1]));
        assert_eq!(load(&as_strs(&events), "").days(2027), "01-01 01-02");
    }
}

#[test]
fn a_region_with_a_long_name_can_be_chosen() {
    let region = "The Autonomous Region of the Northern Islands and of the Coast Beside Them";
    let event = format!(
        "SUMMARY:Epiphany|DTSTART;VALUE=DATE:20270106|DESCRIPTION:Public holiday in {region}"
    );
    assert_eq!(load(&[&event], &format!("region = '{region}'")).days(2027), "01-06");
}
