//! Dates, durations and schedules in scripts. Now is Monday 2027-03-01 10:00 in UTC.

use crate::script_setting::check;

#[test]
fn date_is_right_around_changes_of_the_clocks() {
    let spring = "var d = new Date(2027, 2, 14);";
    check(
        "America/New_York",
        &[
            ("Date.now()", "1803895200000"),
            ("new Date(2027, 2, 14, 4).toISOString()", "2027-03-14T08:00:00.000Z"),
            ("new Date(2027, 2, 14, 2, 30).toISOString()", "2027-03-14T07:30:00.000Z"),
            ("new Date(2027, 10, 7, 1, 30).toISOString()", "2027-11-07T05:30:00.000Z"),
            ("new Date(2027, 10, 7, 3).toISOString()", "2027-11-07T08:00:00.000Z"),
            (&format!("{spring} d.setHours(4); d.toISOString()"), "2027-03-14T08:00:00.000Z"),
            (&format!("{spring} d.setMinutes(240); d.toISOString()"), "2027-03-14T08:00:00.000Z"),
            ("var d = new Date(); d.setDate(14); d.toISOString()", "2027-03-14T09:00:00.000Z"),
            (
                "new Date(Date.parse('2027-03-14 04:00:00')).toISOString()",
                "2027-03-14T08:00:00.000Z",
            ),
            ("new Date('2027-03-14T04:00').toISOString()", "2027-03-14T08:00:00.000Z"),
            ("new Date('March 14, 2027 04:00:00').toISOString()", "2027-03-14T08:00:00.000Z"),
            ("new Date('2027-03-14').toISOString()", "2027-03-14T00:00:00.000Z"),
            ("new Date(2027, 2, 14, 4)", "Sun Mar 14 2027 04:00:00 GMT-0400"),
            ("new Date(String(new Date(2027, 2, 14, 4))).getUTCHours()", "8"),
            ("Date()", "Mon Mar 01 2027 05:00:00 GMT-0500"),
            ("new Date(current.due).toISOString()", "2027-03-05T11:00:00.000Z"),
            (
                "[new Date('soon'), new Date(NaN).setHours(1), new Date(9e15, 1)]",
                "Invalid Date,NaN,Invalid Date",
            ),
            ("new Date() instanceof Date && new Date().constructor === Date", "true"),
        ],
    );
}

#[test]
fn date_fields_read_as_utc() {
    check(
        "Europe/Berlin",
        &[
            ("[current.due, current.typed]", "2027-03-05 11:00:00,2027-03-05 11:00:00"),
            (
                "[current.due.getDisplayValue(), current.getDisplayValue('due')]",
                "2027-03-05 12:00:00,2027-03-05 12:00:00",
            ),
            ("current.due.dateNumericValue()", "1804244400000"),
            ("current.due.getGlideObject().getDayOfWeekLocalTime()", "5"),
            ("[current.wait, current.wait.getDisplayValue()]", "1970-01-02 03:00:00,1 Day 3 Hours"),
            (
                "[current.wait.dateNumericValue(), current.short.dateNumericValue()]",
                "97200000,5400000",
            ),
            ("current.wait.getGlideObject().getDayPart()", "1"),
        ],
    );
}

#[test]
fn glide_dates_and_durations() {
    let eve = "var t = new GlideDateTime('2027-03-27 23:30:00');";
    check(
        "Europe/Berlin",
        &[
            ("new GlideDateTime()", "2027-03-01 10:00:00"),
            ("new GlideDateTime('2027-03-02').getDisplayValue()", "2027-03-02 01:00:00"),
            ("new GlideDateTime(current.due).getNumericValue()", "1804244400000"),
            (
                "var t = new GlideDateTime(); t.setDisplayValue('2027-07-01 12:00:00'); t",
                "2027-07-01 10:00:00",
            ),
            (
                "var a = new GlideDateTime(), b = new GlideDateTime(a); [b.addSeconds(60), a, b]",
                ",2027-03-01 10:00:00,2027-03-01 10:01:00",
            ),
            (&format!("{eve} t.addDaysLocalTime(1); t"), "2027-03-28 22:30:00"),
            (&format!("{eve} t.addDaysUTC(1); t"), "2027-03-28 23:30:00"),
            (&format!("{eve} t.addWeeksLocalTime(-1); t.addYearsUTC(1); t"), "2028-03-20 23:30:00"),
            (&format!("{eve} [t.getDayOfWeekLocalTime(), t.getDayOfWeekUTC()]"), "7,6"),
            (
                &format!("{eve} [t.getDate(), t.getTime(), t.getLocalDate()]"),
                "2027-03-27,1970-01-01 23:30:00,2027-03-28",
            ),
            (&format!("{eve} t.getDate().getByFormat('EEE d.MM.yyyy')"), "Sat 27.03.2027"),
            (
                &format!("{eve} t.add(new GlideDuration('1 03:00:00')); t.subtract(1000); t"),
                "2027-03-29 02:29:59",
            ),
            (
                "var t = new GlideDateTime('2027-01-31'); t.addMonthsUTC(1); t",
                "2027-02-28 00:00:00",
            ),
            (
                "var t = new GlideDateTime(), g = new GlideTime(); g.setValue('00:00:20'); t.add(g); t",
                "2027-03-01 10:00:20",
            ),
            (
                &format!(
                    "{eve} var n = new GlideDateTime(); [n.compareTo(t), n.before(t), n.after(t)]"
                ),
                "-1,true,false",
            ),
            (
                "GlideDateTime.subtract(new GlideDateTime(), current.due).getDisplayValue()",
                "4 Days 1 Hour",
            ),
            (
                "GlideDateTime.subtract(current.due, new GlideDateTime()).getNumericValue()",
                "-349200000",
            ),
            ("new GlideDuration(97200000).getValue()", "1970-01-02 03:00:00"),
            (
                "new GlideDuration(current.wait).add(new GlideDuration(1000)).getDurationValue()",
                "1 03:00:01",
            ),
            ("[new GlideDate(), new GlideDateTime(current.missing).isValid()]", "2027-03-01,false"),
        ],
    );
}

#[test]
fn schedules_and_calculators_use_the_calendar() {
    let office =
        "var s = new GlideSchedule('0123456789abcdef0123456789abcdef'), now = new GlideDateTime();";
    let calculator = "var c = new DurationCalculator(); c.setSchedule('office');";
    check(
        "GMT",
        &[
            (&format!("{office} s.add(now, new GlideDuration(86400000))"), "2027-03-04 16:00:00"),
            (&format!("{office} s.duration(now, current.due).getDisplayValue()"), "1 Day 4 Hours"),
            (
                &format!("{office} [s.isInSchedule(now), s.whenNext(now), s.getName()]"),
                "true,0,office",
            ),
            (&format!("{office} s.whenNext(new GlideDateTime('2027-03-01 07:00:00'))"), "3600000"),
            (
                "new GlideSchedule('Office', 'America/New_York').isInSchedule(new GlideDateTime())",
                "false",
            ),
            ("new GlideSchedule('nowhere').isValid()", "false"),
            (
                &format!(
                    "{calculator} c.calcDuration(8 * 3600); [c.getEndDateTime(), c.getSeconds(), c.getTotalSeconds()]"
                ),
                "2027-03-02 09:00:00,28800,82800",
            ),
            (
                &format!(
                    "{calculator} c.calcScheduleDuration('2027-03-01 16:00:00', '2027-03-02 09:00:00')"
                ),
                "7200",
            ),
            (
                "var c = new DurationCalculator(); c.calcDuration(86400); c.endDateTime",
                "2027-03-02 10:00:00",
            ),
        ],
    );
}
