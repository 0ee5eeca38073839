//! Date fields, and ServiceNow's classes for dates. Now is Monday 2027-03-01 10:00 in UTC.

use serde_json::json;

use crate::script_setting::{Setting, check};

/// Checks each script after `start`.
fn check_after(zone: &str, start: &str, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        check(zone, &[(&format!("{start} {source}"), expected)]);
    }
}

#[test]
fn a_field_without_a_time_stays_as_typed_in_every_zone() {
    for zone in ["Europe/Berlin", "America/New_York"] {
        check(
            zone,
            &[
                ("[current.day, current.tag, current.version]", "2027-03-05,05.03.2027,10.1.20"),
                (
                    "[current.getValue('day'), current.day.getDisplayValue()]",
                    "2027-03-05,2027-03-05",
                ),
                ("new GlideDateTime(current.day)", "2027-03-05 00:00:00"),
                ("new GlideDateTime(current.day.dateNumericValue()).getDate()", "2027-03-05"),
                ("current.tag.getGlideObject().getDisplayValue()", "2027-03-05"),
                ("current.day.getGlideObject().getDayOfWeekLocalTime()", "5"),
                ("var d = new Date(current.day); [d.getDate(), d.getHours()]", "5,0"),
            ],
        );
        for source in [
            "current.day == '2027-03-05' && current.version == '10.1.20'",
            "current.tag > gs.nowNoTZ() && current.tag < '2027-03-06'",
            "current.tag>=current.day&&current.tag<=current.day",
            "'04.04.2027' > (current.tag) &&\ncurrent.version < '10.2'",
            "current.priority < '10' && current.state > 'ö😀'.slice(9) && 'ö😀' > current.state",
        ] {
            assert_eq!(Setting::new(zone).condition(source).answer, Ok(true), "{source}");
        }
    }
    check("Europe/Berlin", &[("current.spelled", "2027-03-05 11:00:00")]);
}

#[test]
fn fields_take_display_values_and_milliseconds() {
    let source =
        "current.a.setDisplayValue(gs.nowDateTime()); current.setDisplayValue('b', current.tag);
        current.wait.setDateNumericValue(current.wait.dateNumericValue() + 1000);
        current.day.setDateNumericValue(current.day.dateNumericValue() + 86400000);
        current.c.setDateNumericValue(Date.now()); current.d = current.version;";
    let setting = Setting::new("Europe/Berlin");
    let ran = setting.step(source);
    let expected = json!({
        "a": "2027-03-01T10:00:00Z", "b": "05.03.2027", "c": "2027-03-01T10:00:00Z", "d": "10.1.20",
        "wait": "1970-01-02 03:00:01", "day": "2027-03-06",
    });
    assert_eq!(ran.record, setting.record_after(expected), "{:?}", ran.answer);
}

#[test]
fn weeks_start_on_sunday_and_the_first_holds_new_year() {
    for (day, week) in [
        ("2026-12-26", "52"),
        ("2026-12-27", "1"),
        ("2027-01-01", "1"),
        ("2027-01-03", "2"),
        ("2028-12-30", "53"),
    ] {
        check("GMT", &[(&format!("new GlideDateTime('{day}').getWeekOfYearUTC()"), week)]);
    }
}

#[test]
fn a_date_and_time_knows_its_zone_and_week() {
    check_after(
        "Europe/Berlin",
        "var t = new GlideDateTime('2027-07-07 13:00:00');",
        &[
            ("[t.getTime(), t.getLocalTime()]", "1970-01-01 13:00:00,1970-01-01 15:00:00"),
            ("[t.getTime().getValue(), t.getTime().getHourUTC()]", "13:00:00,1"),
            ("[t.isDST(), t.getDSTOffset(), new GlideDateTime().isDST()]", "true,3600000,false"),
            ("[t.getInternalFormattedLocalTime(), t.hasDate(), t.getErrorMsg()]", "15:00:00,true,"),
            (
                "[t.getUTCMidnight(7), t.getInternalMidnight(1)]",
                "2027-07-11 00:00:00,2027-07-05 00:00:01",
            ),
            ("new GlideDuration(t.getSpanTime(2)).getDisplayValue()", "1 Day 13 Hours"),
            ("t.setTZ('PST'); t.addSeconds(1); t.getDisplayValue()", "2027-07-07 06:00:01"),
            (
                "t.setTZ('GMT-2'); t.setDisplayValue('2027-07-07 12:00:00'); t",
                "2027-07-07 14:00:00",
            ),
            ("t.setTZ(gs.getSession().getTimeZone()); t.getTZOffset()", "7200000"),
            ("t.getUserTimeZone().getID()", "Europe/Berlin"),
            (
                "[t.subtract(t, new GlideDateTime('2027-07-09')).getDayPart(), t]",
                "1,2027-07-07 13:00:00",
            ),
            ("t.setValue('03/04/2027 08:00:00'); t", "2027-03-04 08:00:00"),
            ("t.setValue('13/04/2027'); t", "2027-04-13 00:00:00"),
            ("var d = new GlideDate(); d.setValue(t); d.equals('2027-07-07')", "true"),
        ],
    );
}

#[test]
fn a_time_of_day_has_the_offset_of_today() {
    // Lisbon was an hour ahead of UTC in 1970.
    check("Europe/Lisbon", &[("new GlideTime().getHourOfDayLocalTime()", "10")]);
    check_after(
        "Europe/Berlin",
        "var t = new GlideTime(); t.setDisplayValue('09:30:00');",
        &[(
            "[t.getValue(), t.getDisplayValue(), t.getHourOfDayLocalTime()]",
            "08:30:00,09:30:00,9",
        )],
    );
}

#[test]
fn patterns_are_read_and_written() {
    check_after(
        "Europe/Berlin",
        "var t = new GlideDateTime();",
        &[
            ("t.setDisplayValue('4-3-2027 12:00', 'dd-MM-yyyy HH:mm'); t", "2027-03-04 11:00:00"),
            ("t.setValueUTC('4-3-2027 12:00', 'MM-dd-yyyy HH:mm'); t", "2027-04-03 12:00:00"),
            ("t.setValueUTC('270304 1205', 'yyMMdd HHmm'); t", "2027-03-04 12:05:00"),
            ("t.setValueUTC('4 mar 47, 12:05 AM', 'd MMM yy, hh:mm a'); t", "1947-03-04 00:05:00"),
            (
                "t.setDisplayValue('2027-03-04T12:00-05:00', \"yyyy-MM-dd'T'HH:mmXXX\"); t",
                "2027-03-04 17:00:00",
            ),
            (
                "t.getByFormat(\"EEEE, D/w h 'o''clock' a ss.SSS X\")",
                "Monday, 60/10 10 o'clock AM 00.000 Z",
            ),
        ],
    );
    for (offset, hour) in [
        ("GMT+1", "11:00"),
        ("+01", "11:00"),
        ("-0530", "17:30"),
        ("+530", "06:30"),
        ("UTC+5:30", "06:30"),
    ] {
        let source = format!(
            "var t = new GlideDateTime(); t.setDisplayValue('2027-03-04 12:00 {offset}', 'yyyy-MM-dd HH:mm z'); t"
        );
        check("GMT", &[(&source, &format!("2027-03-04 {hour}:00"))]);
    }
    let setting = Setting::new("GMT");
    for text in ["2027-03-04", "31-02-2027", "04-03-27", "04-03-2027 x", ""] {
        let source = format!("new GlideDateTime().setDisplayValue('{text}', 'dd-MM-yyyy')");
        let fault = setting.step(&source).answer.unwrap_err();
        assert!(fault.message.en.contains("pattern dd-MM-yyyy"), "{text}: {fault:?}");
    }
}

#[test]
fn styles_follow_the_language() {
    check_after(
        "Europe/Berlin",
        "var t = new GlideDateTime(), d = new GlideDate(), g = new GlideTime();",
        &[
            ("t.getDisplayValueLang('FULL')", "Monday, March 1, 2027 11:00:00"),
            ("[d.getDisplayValueEx('short'), d.getDisplayValueEx('other')]", "3/1/27,Mar 1, 2027"),
            ("d.getDisplayValueLang('full', 'de')", "Montag, 1. März 2027"),
            ("d.getDisplayValueLang('long', 'es')", "1 de marzo de 2027"),
            ("g.getDisplayValueEx('long')", "11:00:00 AM CET"),
            (
                "t.setDisplayValueLang('4/5/2027 18:00:00', 'short', 'en-US'); t",
                "2027-04-05 16:00:00",
            ),
            ("d.setDisplayValueLang('4/5/2027', 'short', 'fr-FR'); d", "2027-05-04"),
            ("g.setDisplayValueEx('4:15:00 PM CEST', 'long'); g.getValue()", "14:15:00"),
            ("GlideDate.parseDate('5 Sep 2027', 'en', 'GB')", "2027-09-05"),
            ("GlideDate.parseDate('05.09.27', 'de', 'DE')", "2027-09-05"),
        ],
    );
}

#[test]
fn durations_are_displayed_in_words() {
    for (length, expected) in [
        ("0", "0 Seconds,0"),
        ("1000", "1 Second,0"),
        ("'2 00:01:30'", "2 Days 1 Minute,2"),
        ("'1 12:00:00'", "1 Day 12 Hours,1"),
        ("'1 12:01:00'", "1 Day 12 Hours 1 Minute,2"),
        ("'-13:00:00'", "-13 Hours,-1"),
        ("'1 Day 2 Hours'", "1 Day 2 Hours,1"),
    ] {
        let source = format!(
            "var d = new GlideDuration({length}); [d.getDisplayValue(), d.getRoundedDayPart()]"
        );
        check("GMT", &[(&source, expected)]);
    }
}

#[test]
fn periods_have_their_edges_in_the_zone_in_force() {
    check(
        "Europe/Berlin",
        &[
            ("[gs.beginningOfToday(), gs.endOfToday()]", "2027-02-28 23:00:00,2027-03-01 22:59:59"),
            ("[gs.daysAgoStart(1), gs.daysAgoEnd(-27)]", "2027-02-27 23:00:00,2027-03-28 21:59:59"),
            (
                "[gs.beginningOfLastWeek(), gs.endOfThisWeek()]",
                "2027-02-21 23:00:00,2027-03-07 22:59:59",
            ),
            (
                "[gs.monthsAgoStart(3), gs.monthsAgoEnd(0)]",
                "2026-11-30 23:00:00,2027-03-31 21:59:59",
            ),
            (
                "[gs.quartersAgoStart(1), gs.endOfNextQuarter()]",
                "2026-09-30 22:00:00,2027-06-30 21:59:59",
            ),
            (
                "[gs.beginningOfNextYear(), gs.endOfLastYear()]",
                "2027-12-31 23:00:00,2026-12-31 22:59:59",
            ),
            ("[gs.monthsAgo(-1), gs.yearsAgo(1)]", "2027-04-01 09:00:00,2026-03-01 10:00:00"),
            ("[gs.yesterday(), gs.lastWeek()]", "2027-02-28 10:00:00,2027-02-22 10:00:00"),
            ("[gs.daysAgo(-0.5), gs.daysAgoLocal(1)]", "2027-03-01 22:00:00,2027-02-28 00:00:00"),
            ("gs.dateGenerate('2027-07-01', 'end')", "2027-07-01 21:59:59"),
            ("gs.dateGenerate('2027-07-01', '08:00:00')", "2027-07-01 06:00:00"),
            (
                "[gs.isFirstDayOfWeek(gs.nowGlideDateTime()), gs.isLastDayOfWeek(current.day)]",
                "true,false",
            ),
            ("gs.isFirstDayOfYear(new GlideDateTime('2026-12-31 23:30:00'))", "true"),
            (
                "[gs.isLastDayOfMonth('2028-02-28'), gs.isLastDayOfMonth('2028-02-29')]",
                "false,true",
            ),
        ],
    );
    check(
        "Asia/Kolkata",
        &[(
            "[gs.hoursAgoStart(1), gs.minutesAgoEnd(5)]",
            "2027-03-01 08:30:00,2027-03-01 09:55:59",
        )],
    );
    let setting = Setting::new("GMT");
    for source in
        ["gs.daysAgoStart(1e30)", "gs.yearsAgo(-1e30)", "gs.hoursAgoEnd(-1e30)", "gs.daysAgo(1e30)"]
    {
        let fault = setting.step(source).answer.unwrap_err();
        assert!(fault.message.en.contains("1900 to 2399"), "{source}: {fault:?}");
    }
}

#[test]
fn a_calculator_takes_java_zones_empty_dates_and_relative_durations() {
    check_after(
        "GMT",
        "var c = new DurationCalculator(); c.setSchedule('office');",
        &[
            (
                "c.setStartDateTime(''); c.calcDuration(60); c.getEndDateTime()",
                "2027-03-01 10:01:00",
            ),
            ("c.setTimeZone('PST'); c.calcDuration(60); c.getEndDateTime()", "2027-03-01 16:01:00"),
            ("new GlideSchedule('office', 'GMT-3').whenNext()", "3600000"),
            ("c.setEndDateTime('2027-03-01 12:00:00'); c.calcScheduleDuration('', '')", "7200"),
            ("c.calcScheduleDuration('2027-03-01 07:00:00')", "7200"),
            ("c.calcDuration(1.5); [c.getSeconds(), c.getTotalSeconds()]", "1.5,1"),
            (
                "c.calcRelativeDuration('3bf802c20a0a0b52008e2859cd8abcf2'); c.getEndDateTime()",
                "2027-03-04 16:00:00",
            ),
            ("c.calcRelativeDuration('soon'); c.getEndDateTime()", "2027-03-01 12:00:00"),
        ],
    );
}

#[test]
fn js_util_converts_numbers_and_tells_empty_from_absent() {
    check(
        "GMT",
        &[
            (
                "[1, -2, 0, 'true', '1', null, true].map(JSUtil.toBoolean)",
                "true,true,false,true,false,false,true",
            ),
            ("[JSUtil.has(''), JSUtil.has(null), JSUtil.doesNotHave()]", "true,false,true"),
        ],
    );
}
