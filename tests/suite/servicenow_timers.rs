//! Each option of ServiceNow's Timer, and each kind of span, after conversion.

use serde_json::{Value, json};
use waitdeck::calendar::Zone;
use waitdeck::clock::Duration;
use waitdeck::model::TimerSpec;

use crate::servicenow::{Conversion, convert_records, findings, record};
use crate::support::{at, request};

/// Each variable's name and id, and the stale value that it has unless a case sets it.
const VARIABLES: [(&str, &str, &str); 15] = [
    ("timer_type", "21f80cd00a0a0b2101fcd5b5defc0810", ""),
    ("duration", "c35dc0df0a0a0ba96248a7098d737925", "1970-01-02 03:00:00"),
    ("relative_duration", "220cd53d0a0a0b214103bdc2ec5c7ab4", "3bf802c20a0a0b52008e2859cd8abcf2"),
    ("field", "21fd462c0a0a0b211c997276d7806c03", "request.due_date"),
    ("script", "293493710a0a0b2115e3e5b4fce1d12a", "answer = 5;"),
    ("modifier", "220dc5a40a0a0b2109fbd28b8c4b6213", ""),
    ("percentage", "292b2f0e0a0a0b215aa2dd2cbc578dc5", "12.5"),
    ("time_before", "292bd15e0a0a0b215a040c701033e3c5", "1970-01-01 01:00:00"),
    ("time_after", "292c91070a0a0b212543d91ffde5014c", "1970-01-01 00:00:30"),
    ("schedule_type", "4cba34da0a0a0b5200798c86eafe1203", ""),
    ("schedule", "4cc4a4030a0a0b52007334f001376dc5", "08fcd0830a0a0b2600079f56b1adb9ae"),
    ("schedule_field", "4cc6788c0a0a0b5200e6743c94001b16", "hours"),
    ("timezone_type", "4cbfe48a0a0a0b5200cf8b82cc6685f1", ""),
    ("timezone", "4cc836da0a0a0b520083ebc07da2f47c", "PST"),
    ("timezone_field", "4cc740fe0a0a0b520025dcf8e2ff78e7", "place.zone"),
];

/// `settings` are variables, and fields of the workflow that start with `@`.
fn timer(settings: &str) -> (Option<TimerSpec>, Conversion) {
    let own: Vec<_> = settings.split('|').filter_map(|it| it.strip_prefix('@')).collect();
    let mut records = vec![
        record("wf_workflow_version", &format!("sys_id=v|name=w|start=a|{}", own.join("|"))),
        record(
            "wf_activity",
            "sys_id=a|name=t|workflow_version=v|activity_definition=3961a1da0a0a0b5c00ecd84822f70d85",
        ),
        record(
            "cmn_relative_duration",
            "sys_id=r|name=An hour|script=calculator.calcDuration(3600);",
        ),
        record("cmn_relative_duration", "sys_id=q|name=Looked up|script=new GlideRecord('t');"),
    ];
    for (name, id, stale) in VARIABLES {
        let value = settings.split('|').find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
        let fields = format!("document_key=a|variable={id}|value={}", value.unwrap_or(stale));
        records.push(record("sys_variable_value", &fields));
    }
    let (conversion, config) = convert_records(&records);
    (config.catalog.workflow("w").unwrap().steps[0].kind.timer().cloned(), conversion)
}

#[test]
fn only_the_selected_options_count() {
    let (field, two_days) = ("request.due_date", "2 business days by 4pm");
    let cases: [(&str, Value); 17] = [
        ("", json!({ "duration": "27h" })),
        ("modifier=before", json!({ "duration": "27h" })),
        ("timer_type=script|modifier=percentage", json!({ "script": "answer = 5;" })),
        ("timer_type=field", json!({ "field": field })),
        ("timer_type=field|modifier=percentage", json!({ "field": field, "percent": 12.5 })),
        ("timer_type=field|modifier=percentage|percentage=", json!({ "field": field })),
        ("timer_type=field|modifier=before", json!({ "field": field, "before": "1h" })),
        (
            "timer_type=relative_duration|modifier=after",
            json!({ "relative": two_days, "after": "30s" }),
        ),
        ("timer_type=relative_duration|relative_duration=r", json!({ "relative": "An hour" })),
        (
            "schedule_type=workflow_schedule|timezone_type=workflow_timezone",
            json!({ "duration": "27h" }),
        ),
        (
            "schedule_type=workflow_schedule|@schedule=090eecae0a0a0b260077e1dfa71da828",
            json!({ "duration": "27h", "schedule": "workflow" }),
        ),
        (
            "schedule_type=user_specified_schedule",
            json!({ "duration": "27h", "schedule": "8-5 weekdays" }),
        ),
        (
            "schedule_type=from_field_schedule",
            json!({ "duration": "27h", "schedule_field": "hours" }),
        ),
        (
            "timezone_type=workflow_timezone|@timezone=US/Pacific",
            json!({ "duration": "27h", "zone": "workflow" }),
        ),
        (
            "timezone_type=user_specified_timezone",
            json!({ "duration": "27h", "zone": "America/Los_Angeles" }),
        ),
        (
            "timezone_type=user_specified_timezone|timezone=GMT-2",
            json!({ "duration": "27h", "zone": "Etc/GMT+2" }),
        ),
        (
            "timezone_type=from_field_timezone",
            json!({ "duration": "27h", "zone_field": "place.zone" }),
        ),
    ];
    for (settings, options) in cases {
        let (spec, conversion) = timer(settings);
        assert_eq!(
            spec,
            Some(TimerSpec { follow: false, ..request(options).spec().unwrap() }),
            "{settings}"
        );
        assert_eq!(findings(&conversion, "missing"), [""; 0], "{settings}");
    }
}

#[test]
fn a_timer_that_cannot_be_converted_is_left_to_an_operator() {
    for settings in [
        "duration=soon",
        "timer_type=relative_duration|relative_duration=absent",
        "timer_type=field|field=",
        "timer_type=field|modifier=percentage|percentage=half",
        "schedule_type=user_specified_schedule|schedule=",
        "timezone_type=workflow_timezone|@timezone=Mars/Olympus",
    ] {
        let (spec, conversion) = timer(settings);
        assert_eq!(spec, None, "{settings}");
        assert!(conversion.config.contains("manual = "), "{settings}");
        assert!(findings(&conversion, "missing").iter().any(|it| it.starts_with("w / t")));
    }
    let (_, conversion) = timer("schedule_type=user_specified_schedule|schedule=absent");
    assert!(findings(&conversion, "missing")[0].starts_with("w / t"));
    assert!(conversion.config.contains("incomplete = "));
}

#[test]
fn a_timer_whose_script_needs_the_instance_is_a_manual_step() {
    for settings in [
        "timer_type=script|script=answer = 60; try { new GlideRecord('t'); } catch (e) {}",
        "timer_type=relative_duration|relative_duration=q",
    ] {
        let (spec, conversion) = timer(settings);
        assert_eq!(spec, None, "{settings}");
        assert!(findings(&conversion, "manual")[0].contains("GlideRecord (line 1)"));
    }
}

#[test]
fn timers_that_fire_otherwise_are_named() {
    let differences = |settings| findings(&timer(settings).1, "differs");
    assert_eq!(differences("schedule_type=user_specified_schedule"), [""; 0]);
    let adjusted =
        "timer_type=relative_duration|modifier=before|schedule_type=user_specified_schedule";
    assert!(differences(adjusted)[0].starts_with("w / t: Its Wait adjustment counts working time"));
}

/// The working time of a schedule with one span from 2027-03-01 to 2027-03-14, or in all of 2027.
fn open_times(span: &str, whole_year: bool) -> String {
    let stale = "start_date_time=20100104T090000|end_date_time=20100104T100000|days_of_week=1|\
        repeat_count=1|monthly_type=dom|yearly_type=doy|month=1|float_week=1|float_day=1|\
        repeat_until=00000000|override_start_date=00000000";
    let fifth = span.split('|').find_map(|it| it.strip_prefix("fifth=")).unwrap_or_default();
    let (_, config) = convert_records(&[
        record("sys_properties", &format!("name=glide.schedules.fifth|value={fifth}")),
        record("cmn_schedule", "sys_id=s|name=S"),
        record("cmn_schedule_span", &format!("schedule=s|{span}|{stale}")),
    ]);
    let (from, to) = if whole_year { ("01-01", "12-31") } else { ("03-01", "03-15") };
    let day = |day| at(&format!("2027-{day}T00:00:00Z"));
    let open =
        config.catalog.schedule("s").unwrap().calendar(Zone::GMT).intervals(day(from), day(to));
    let each = open.iter().map(|it| {
        let start = it.start.to_utc().format(if whole_year { "%m-%d" } else { "%-d" });
        match (it.end - it.start).as_millis() / Duration::hours(1).as_millis() {
            1 => start.to_string(),
            hours => format!("{start}+{hours}h"),
        }
    });
    each.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_kind_of_span_opens_its_days() {
    let from_march = "start_date_time=20270302T090000|end_date_time=20270302T100000";
    for (span, expected) in [
        (from_march, "2"),
        ("all_day=true|start_date_time=20270302T090000|end_date_time=20270304T100000", "2+72h"),
        ("start_date_time=20270305T180000|end_date_time=20270308T060000", "5+60h"),
        ("repeat_type=daily|repeat_until=20270303", "1 2 3"),
        (&format!("repeat_type=daily|repeat_count=5|{from_march}"), "2 7 12"),
        ("repeat_type=weekly|days_of_week=37", "3 7 10 14"),
        (&format!("repeat_type=weekly|days_of_week=24|repeat_count=2|{from_march}"), "2 4"),
        (
            "repeat_type=weekly|days_of_week=5|start_date_time=20100108T220000|end_date_time=20100109T060000",
            "5+8h 12+8h",
        ),
        ("repeat_type=weekly|end_date_time=20100105T090000", "1+24h 8+24h"),
        ("repeat_type=weekdays|repeat_count=3", "1 2 3 4 5 8 9 10 11 12"),
        ("repeat_type=weekends|all_day=true", "6+48h 13+48h"),
        ("repeat_type=weekMWF|override_start_date=20270304|repeat_until=20991231", "5 8 10 12"),
        ("repeat_type=weekTT|end_date_time=20100104T235959", "2+15h 4+15h 9+15h 11+15h"),
        ("repeat_type=daily|start_date_time=20990104T090000|end_date_time=20990104T100000", ""),
    ] {
        assert_eq!(open_times(span, false), expected, "{span}");
    }
    let fifth_friday = "repeat_type=monthly|monthly_type=nth|repeat_until=20270430|\
        start_date_time=20270129T090000|end_date_time=20270129T100000";
    for (span, expected) in [
        (fifth_friday, "01-29 02-26 03-26 04-30"),
        (&format!("{fifth_friday}|fifth=strict"), "01-29 04-30"),
        ("repeat_type=yearly|yearly_type=float|month=2|float_week=5|float_day=2", "02-22"),
        ("repeat_type=monthly|repeat_count=6", "01-04 07-04"),
        ("repeat_type=monthly|monthly_type=nth|repeat_until=20270331", "01-04 02-01 03-01"),
        ("repeat_type=monthly|monthly_type=ldom|repeat_until=20270331", "01-31 02-28 03-31"),
        ("repeat_type=monthly|monthly_type=lwdom|repeat_until=20270331", "01-25 02-22 03-29"),
        ("repeat_type=yearly|all_day=true|end_date_time=20100105T235959", "01-04+48h"),
        ("repeat_type=yearly|repeat_count=2", ""),
        ("repeat_type=yearly|yearly_type=float|month=11|float_week=4|float_day=5", "11-25"),
        ("repeat_type=yearly|yearly_type=float|month=5|float_week=last|float_day=2", "05-31"),
    ] {
        assert_eq!(open_times(span, true), expected, "{span}");
    }
}

/// When four working hours from Monday 2027-03-01 10:00 are over, on a schedule with these parts.
fn four_hours_with(parts: &[String]) -> Result<String, String> {
    let hours = "schedule=s|repeat_type=daily|start_date_time=20100104T080000|end_date_time=20100104T170000";
    let own = [record("cmn_schedule", "sys_id=s|name=Desk"), record("cmn_schedule_span", hours)];
    let (_, config) = convert_records(&[&own, parts].concat());
    let calendar = config.catalog.schedule("s").unwrap().calendar(Zone::GMT);
    let end = calendar.add(at("2027-03-01T10:00:00Z"), Duration::hours(4));
    end.map(|end| end.to_utc().format("%d %H:%M").to_string()).map_err(|error| error.to_string())
}

#[test]
fn parents_and_children_apply_or_block() {
    let other = || record("cmn_schedule", "sys_id=o|name=Other");
    let lunch = |kind| {
        let times =
            "repeat_type=daily|start_date_time=20100104T120000|end_date_time=20100104T130000";
        record("cmn_schedule_span", &format!("schedule=o|type={kind}|{times}"))
    };
    let child =
        |kind| record("cmn_other_schedule", &format!("schedule=s|child_schedule=o|type={kind}"));
    let through_a_group = record("cmn_schedule", "sys_id=g|name=Group")
        + &record("cmn_other_schedule", "schedule=s|child_schedule=g")
        + &record("cmn_other_schedule", "schedule=g|child_schedule=o");
    let desk = |more| record("cmn_schedule", &format!("sys_id=s|{more}|name=Desk"));
    for (parts, expected) in [
        (vec![], "01 14:00"),
        (vec![desk("time_zone=Asia/Tokyo")], "02 03:00"),
        (vec![desk("time_zone=US/Pacific-New")], "01 20:00"),
        (vec![desk("time_zone=GMT+05:30")], "02 05:00"),
        (vec![other(), lunch("exclude"), child("include")], "01 15:00"),
        (vec![other(), lunch(""), child("exclude")], "01 15:00"),
        (vec![other(), lunch("exclude"), desk("parent=o")], "01 15:00"),
        (vec![other(), lunch("exclude"), through_a_group], "01 15:00"),
    ] {
        assert_eq!(four_hours_with(&parts).as_deref(), Ok(expected), "{parts:?}");
    }
    let specific =
        "schedule=s|repeat_type=specific|start_date_time=20100104|end_date_time=20100105";
    for (parts, words) in [
        (vec![child("include")], "lacks this schedule"),
        (vec![other(), child("include")], "none of its spans"),
        (vec![desk("parent=s")], "circular"),
        (vec![desk("time_zone=Mars/Olympus")], "Mars/Olympus"),
        (vec![desk("name=Desk excluding holidays")], "no holidays"),
        (vec![record("cmn_schedule_span", specific)], "specific"),
    ] {
        let error = four_hours_with(&parts).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}
