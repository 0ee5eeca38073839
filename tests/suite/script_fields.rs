//! A date field is one instant, however a script reads it. Now is 2027-03-01 10:00 in UTC.

use serde_json::json;
use waitdeck::clock::Duration;

use crate::script_setting::{Setting, check};

/// Ways to count the seconds from now to the field `#`.
const WAYS: [&str; 10] = [
    "gs.dateDiff(gs.nowDateTime(), #, true)",
    "-gs.dateDiff(#, gs.nowDateTime(), true)",
    "gs.dateDiff(gs.nowNoTZ(), # + '', true)",
    "gs.dateDiff(new GlideDateTime().getValue(), #, true)",
    "gs.dateDiff(gs.nowDateTime(), #.getDisplayValue(), true)",
    "(new Date(#) - new Date()) / 1000",
    "(new GlideDateTime(#).getNumericValue() - Date.now()) / 1000",
    "(new GlideDateTime(new GlideDateTime(#).getValue()).getNumericValue() - Date.now()) / 1000",
    "GlideDateTime.subtract(new GlideDateTime(), #.getGlideObject()).getNumericValue() / 1000",
    "(#.dateNumericValue() - Date.now()) / 1000",
];

#[test]
fn every_way_of_waiting_for_a_field_ends_at_its_local_time() {
    for (zone, field, hours) in [
        ("Europe/Berlin", "typed", 97),
        ("America/New_York", "typed", 103),
        ("Europe/Berlin", "day", 85),
        ("America/New_York", "day", 91),
        ("America/New_York", "tag", 91),
        ("Europe/Berlin", "clear", 55 * 24),
        // Its text in UTC is the same as that of the local time now.
        ("Europe/Berlin", "soon", 1),
    ] {
        let setting = Setting::new(zone);
        for way in WAYS {
            let source = format!("answer = {}", way.replace('#', &format!("current.{field}")));
            let answer = setting.duration(&source).answer;
            assert_eq!(answer, Ok(Duration::hours(hours)), "{zone}: {source}");
        }
    }
}

#[test]
fn one_fields_local_text_is_not_taken_for_anothers_in_utc() {
    let source =
        "gs.dateDiff(current.typed.getDisplayValue(), current.later.getDisplayValue(), true)";
    check("Europe/Berlin", &[(source, "3600")]);
}

#[test]
fn a_date_alone_stays_its_day_until_it_gets_a_time() {
    for (zone, nine) in [("Europe/Berlin", "08:00:00"), ("America/New_York", "14:00:00")] {
        let setting = Setting::new(zone);
        for (source, expected) in [
            ("[t.getDisplayValue(), t.getDate()]", "2027-03-05 00:00:00,2027-03-05"),
            ("new Date(current.day.getDisplayValue()).getTime() == t.getNumericValue()", "true"),
            ("t.addDaysUTC(30); t.getDisplayValue()", "2027-04-04 00:00:00"),
            ("t.addSeconds(9 * 3600); t", &format!("2027-03-05 {nine}")),
            ("GlideDateTime.subtract(new GlideDate(), t).getDisplayValue()", "4 Days"),
            ("var d = new GlideDate(); d.addDaysUTC(4); [t.equals(d), d.equals(t)]", "true,true"),
        ] {
            check(
                zone,
                &[(&format!("var t = new GlideDateTime(current.day); {source}"), expected)],
            );
        }
        let source = "current.day.setDateNumericValue(current.day.dateNumericValue() + 30 * 864e5)";
        let expected = setting.record_after(json!({ "day": "2027-04-04" }));
        assert_eq!(setting.step(source).record, expected);
    }
}

#[test]
fn a_field_whose_day_and_month_could_be_swapped_is_refused() {
    let setting = Setting::new("Europe/Berlin");
    let ways = WAYS.map(|way| way.replace('#', "current.either"));
    let joined = "new GlideDateTime(current.either_day + ' 09:00:00').getNumericValue()".to_owned();
    for way in ways.iter().chain([&joined]) {
        let ran = setting.duration(&format!("answer = {way}"));
        let fault = ran.answer.expect_err(way);
        assert!(fault.message.en.contains("2027-04-05 or 2027-05-04"), "{way}: {fault:?}");
    }
    let by_pattern =
        "var t = new GlideDateTime(); t.setDisplayValue(current.either, 'dd/MM/yyyy HH:mm'); t";
    check("Europe/Berlin", &[(by_pattern, "2027-04-05 10:00:00")]);
}
