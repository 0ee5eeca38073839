//! SLA definitions and their workflows, converted and run.

use std::path::Path;

use serde_json::{Value, json};
use waitdeck::clock::Duration;
use waitdeck::config::Config;
use waitdeck::model::ClockState;

use crate::servicenow::{Conversion, convert_for, findings, record};
use crate::slas::{change, matching, only_clock, sent, tick, week};
use crate::support::{Sandbox, TestStore};

const ACTION: &str = "\n[actions.tell]\ncommand = [\"true\"]\n";
const WEEKDAYS: &str = "schedule_source=sla_definition|schedule=08fcd0830a0a0b2600079f56b1adb9ae";
const OPEN: &str = "active=true state=1 priority=2 opened_at=2027-03-01T09:00:00Z";

fn desk_export(action: Option<&str>) -> Conversion {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/servicenow-slas");
    convert_for(action, &[path]).unwrap()
}

fn running(conversion: &Conversion) -> TestStore {
    TestStore::new(&format!("{}{ACTION}", conversion.config))
}

/// The definition `s`, of 8 hours, in which `changes` replace the usual fields.
fn definition(changes: &str) -> String {
    let usual = "sys_id=s|name=s|active=true|collection=incident|duration=1970-01-01 08:00:00\
        |schedule_source=no_schedule|start_condition=active=true^EQ|stop_condition=state=6^EQ";
    let is_changed = |field: &&str| {
        changes.split('|').any(|change| change.split('=').next() == field.split('=').next())
    };
    let kept: Vec<_> = usual.split('|').filter(|field| !is_changed(field)).collect();
    record("contract_sla", &format!("{changes}|{}", kept.join("|")))
}

fn convert(records: &[String]) -> Conversion {
    let sandbox = Sandbox::new("");
    let path = sandbox.write("export.xml", format!("<unload>{}</unload>", records.concat()));
    let conversion = convert_for(Some("tell"), &[path]).unwrap();
    let config = Config::parse(&format!("{}{ACTION}", conversion.config), Path::new("."));
    assert_eq!(config.unwrap().warnings, []);
    conversion
}

/// The keys of the SLA `s`.
fn keys(conversion: &Conversion) -> Value {
    toml::from_str::<Value>(&conversion.config).unwrap()["slas"]["s"].clone()
}

#[track_caller]
fn assert_finding(conversion: &Conversion, kind: &str, words: &str) {
    let found = findings(conversion, kind).iter().any(|finding| finding.contains(words));
    assert!(found, "{kind}: {words}: {:#}", conversion.report);
}

/// The definition `s` with the workflow `w`. `ways` has its transitions, such as `begin>50`. An
/// activity's name gives its kind, and that of a percentage timer is its percentage.
fn with_workflow(ways: &str) -> Conversion {
    let mut records = vec![
        definition("workflow=w"),
        record("wf_workflow_version", "sys_id=v|workflow=w|name=w|published=true"),
    ];
    for way in ways.split_whitespace() {
        let (from, to) = way.split_once('>').unwrap();
        let condition = if from == "if" { "activity.result == 'yes'" } else { "true" };
        let exit = format!("sys_id={from}|activity={from}|condition={condition}");
        records.push(record("wf_condition", &exit));
        records.push(record("wf_transition", &format!("from={from}|to={to}|condition={from}")));
        records.extend([from, to].into_iter().flat_map(activity));
    }
    convert(&records)
}

fn activity(name: &str) -> Vec<String> {
    let (kind, variable, value) = match name.trim_end_matches('\'') {
        "begin" => ("c7a5e32c0a0a0b3a002377c24ed8ea76", "", ""),
        "end" => ("c7a66f7d0a0a0b3a004544a6d2f14076", "", ""),
        "join" => ("7c9a2ba9c0a801650021ada408de0ebd", "", ""),
        "tell" => ("0a6c97790a0a0b2756919eb960284334", "", ""),
        "if" => ("98f621ca0a0a0b5900f7c291f5e45a0e", "493cba6a0a6a803f07df24b118473551", "a=1"),
        "set" => ("1ca8d7cf0a0a0b265e9a000c2c08248c", "1cb38c8f0a0a0b266fb48e08de35f507", "a=1"),
        "approval" => ("approval", "", ""),
        "lost" => return Vec::new(),
        percent => {
            ("8e291a23ac1464262f4366bb3182d840", "c36369760a0a0ba973b49249d16250b3", percent)
        }
    };
    let fields = format!("sys_id={name}|name={name}|workflow_version=v|activity_definition={kind}");
    let setting = format!("document_key={name}|variable={variable}|value={value}");
    vec![record("wf_activity", &fields), record("sys_variable_value", &setting)]
}

fn percentages(conversion: &Conversion) -> Value {
    let alerts = keys(conversion)["alerts"].as_array().cloned().unwrap_or_default();
    alerts.iter().map(|alert| alert["percent"].clone()).collect()
}

#[test]
fn a_desk_becomes_a_tidy_config() {
    let conversion = desk_export(Some("tell"));
    insta::assert_snapshot!(conversion.config);
    assert_eq!(conversion.report["slas"], json!(["P1 resolution", "P2 resolution"]));
    assert_eq!(conversion.report["workflows"], json!([]));
    assert_finding(&conversion, "assumed", "\"P1 resolution\", \"P2 resolution\" differ only in");
    assert_finding(&conversion, "left_out", "Retired: The SLA definition is not active");
    let config = Config::parse(&format!("{}{ACTION}", conversion.config), Path::new("."));
    assert_eq!(config.unwrap().warnings, []);
}

#[test]
fn a_ticket_is_due_and_alerted_at_the_times_of_its_definition() {
    let desk = running(&desk_export(Some("tell")));
    // One day is 24 working hours from 09:00: 8 on Monday, 9 on Tuesday and 7 on Wednesday.
    change(&desk, "Mon 10:00", OPEN);
    assert_eq!(only_clock(&desk).figures.due, Some(week("Wed 15:00")));
    change(&desk, "Mon 12:00", "state=3");
    change(&desk, "Mon 13:00", "state=2");
    assert_eq!(only_clock(&desk).figures.due, Some(week("Wed 16:00")));
    for (time, expected) in [
        ("Tue 12:59", &[][..]),
        ("Tue 13:00", &[50]),
        ("Wed 09:59", &[50]),
        ("Wed 10:00", &[50, 75]),
        ("Wed 15:59", &[50, 75]),
        ("Wed 16:00", &[50, 75, 100]),
    ] {
        tick(&desk, time);
        assert_eq!(sent(&desk), expected, "{time}");
    }
    // The start condition fails too, but stopping comes first.
    change(&desk, "Wed 16:30", "state=7 active=false");
    assert_eq!(only_clock(&desk).state(), ClockState::Stopped);
    assert!(only_clock(&desk).is_breached(desk.clock.now()));
}

#[test]
fn a_new_priority_cancels_one_clock_and_starts_another() {
    let desk = running(&desk_export(Some("tell")));
    change(&desk, "Mon 10:00", OPEN);
    change(&desk, "Mon 10:30", "priority=1");
    assert_eq!(matching(&desk, "state:cancelled")[0].sla, "P2 resolution");
    let live = matching(&desk, "is:live");
    assert_eq!(live.len(), 1);
    assert_eq!((&*live[0].sla, live[0].figures.due), ("P1 resolution", Some(week("Mon 13:00"))));
}

#[test]
fn without_an_action_the_alerts_are_comments() {
    let conversion = desk_export(None);
    assert!(conversion.config.contains("#   { percent = 75, action = \"NAME\" },"));
    assert_finding(&conversion, "notification", "convert again with --action");
    let desk = TestStore::new(&conversion.config);
    change(&desk, "Mon 10:00", OPEN);
    assert!(only_clock(&desk).next_alert.is_none());
}

#[test]
fn an_sla_keeps_to_its_table() {
    let problems = definition("sys_id=p|name=p|collection=problem");
    let (one, two) = (convert(&[definition("")]), convert(&[definition(""), problems]));
    for (conversion, class, expected) in [
        (&one, "", &["s"][..]),
        (&one, "sys_class_name=problem", &[]),
        (&two, "", &[]),
        (&two, "sys_class_name=problem", &["p"]),
    ] {
        let desk = running(conversion);
        change(&desk, "Mon 10:00", &format!("{OPEN} {class}"));
        let started: Vec<_> = matching(&desk, "").into_iter().map(|clock| clock.sla).collect();
        assert_eq!(started, expected, "{class}");
    }
}

#[test]
fn only_the_fields_that_the_form_shows_count() {
    let cancel = "cancel_condition=state=8^EQ|when_to_cancel";
    let pause = "pause_condition=state=3^EQ|when_to_resume";
    for (changes, key, expected) in [
        (format!("{cancel}=no_match"), "cancel_when", json!("!(current.active == 'true')")),
        (format!("{cancel}=on_condition"), "cancel_when", json!("current.state == '8'")),
        (format!("{cancel}=never"), "cancel_when", Value::Null),
        ("when_to_cancel=on_condition".into(), "cancel_when", Value::Null),
        (
            format!("{pause}=no_match|resume_condition=a=1"),
            "pause_when",
            json!("current.state == '3'"),
        ),
        (
            format!("{pause}=on_condition|resume_condition=state!=3"),
            "pause_when",
            json!("current.state == '3'"),
        ),
        (
            format!("{pause}=no_match|duration_type=2 business days by 4pm"),
            "pause_when",
            Value::Null,
        ),
        ("retroactive=false|set_start_to=work_end".into(), "start_field", Value::Null),
        ("stop_condition=^EQ".into(), "stop_when", json!("false")),
        (
            "schedule=stale|duration=1970-01-03 00:30:00".into(),
            "targets",
            json!([{ "duration": "48h 30m" }]),
        ),
    ] {
        let keys = keys(&convert(&[definition(&changes)]));
        assert!(keys.is_object(), "{changes}");
        assert_eq!(keys[key], expected, "{changes}");
    }
}

#[test]
fn an_empty_schedule_or_zone_field_falls_back_as_in_servicenow() {
    let conversion = convert(&[
        definition(&format!("sys_id=other|name=other|start_condition=a=1|{WEEKDAYS}")),
        definition("schedule_source=task_field|schedule_source_field=cmdb_ci.schedule"),
        record("sys_properties", "name=glide.sys.default.tz|value=Europe/Berlin"),
    ]);
    let schedule = "cmdb_ci.schedule=08fcd0830a0a0b2600079f56b1adb9ae";
    for (fields, due) in [
        (String::new(), "Mon 18:00"),
        (schedule.to_owned(), "Tue 09:00"),
        (format!("{schedule} caller_id.time_zone=US/Eastern"), "Mon 21:00"),
    ] {
        let desk = running(&conversion);
        change(&desk, "Mon 10:00", &format!("{OPEN} {fields}"));
        assert_eq!(only_clock(&desk).figures.due, Some(week(due)), "{fields}");
    }
}

#[test]
fn the_standard_schedule_of_all_hours_needs_no_export() {
    let all_hours = "schedule_source=sla_definition|schedule=38fa64edc0a8016400f4a5724b0434b8";
    let conversion = convert(&[definition(all_hours)]);
    assert_eq!(keys(&conversion)["targets"], json!([{ "duration": "8h" }]));
    assert_finding(&conversion, "assumed", "every hour counts");
}

#[test]
fn a_zone_is_never_guessed() {
    let conversion = convert(&[definition(WEEKDAYS)]);
    assert_finding(&conversion, "missing", "stuck while caller_id.time_zone is empty");
    let desk = running(&conversion);
    change(&desk, "Mon 10:00", OPEN);
    assert_eq!(matching(&desk, "is:stuck").len(), 1);
}

#[test]
fn the_standard_relative_durations_need_no_export() {
    let in_gmt = format!("{WEEKDAYS}|timezone_source=sla.timezone|timezone=GMT");
    for (relative, due) in [
        ("End of next business day", "Tue 17:00"),
        ("5d3bf3e5eb5322002a7a666cd206fe8e", "Thu 12:00"),
    ] {
        let desk = running(&convert(&[definition(&format!("{in_gmt}|duration_type={relative}"))]));
        change(&desk, "Mon 10:00", &format!("{OPEN} due_date=2027-03-04T12:00:00Z"));
        assert_eq!(only_clock(&desk).figures.due, Some(week(due)), "{relative}");
    }
}

#[test]
fn an_sla_that_would_count_wrongly_is_commented_out() {
    let resumes = "pause_condition=state=3|when_to_resume=on_condition";
    let script = "calculator.calcRelativeDueDate(calculator.startDateTime, 1, '12:00:00');";
    let relative = record("cmn_relative_duration", &format!("sys_id=r|name=Noon|script={script}"));
    for (changes, kind, words) in [
        ("reset_condition=a=1|reset_action=cancel", "left_out", "cancels the clock and starts"),
        (resumes, "left_out", "a paused clock stays paused"),
        (&format!("{resumes}|resume_condition=state=2"), "left_out", "until \"state=2\" holds"),
        ("stop_condition=stateCHANGESTO6", "left_out", "\"stateCHANGESTO6\" cannot be"),
        ("start_condition=a=javascript:getMyGroups()", "left_out", "getMyGroups"),
        ("condition_class=SLAConditionSimple", "left_out", "condition rule"),
        ("service_commitment=true", "left_out", "service offerings"),
        ("sys_domain=north", "left_out", "domain \"north\""),
        ("duration_type=r", "left_out", "\"Noon\" is a script"),
        ("duration_type=unknown", "missing", "lacks its relative duration"),
        ("duration=", "missing", "duration"),
        ("retroactive=true", "missing", "set_start_to"),
        ("when_to_cancel=sometimes", "missing", "when_to_cancel"),
        ("schedule_source=task_field", "missing", "schedule_source_field"),
        (&format!("{WEEKDAYS}|timezone_source=sla.timezone"), "missing", "the instance's zone"),
    ] {
        let conversion = convert(&[definition(changes), relative.clone()]);
        assert_eq!(conversion.report["slas"], json!([]), "{changes}");
        assert!(conversion.config.contains("\n# [slas.s]\n"), "{changes}");
        assert_finding(&conversion, kind, "s: The SLA is commented out.");
        assert_finding(&conversion, kind, words);
    }
}

#[test]
fn percentages_add_up_along_each_branch() {
    for (ways, expected) in [
        ("begin>tell tell>12.5 12.5>tell' tell'>end", json!([0, 12.5])),
        (
            "begin>50 begin>80 50>tell 80>tell' tell>join tell'>join join>40 40>tell''",
            json!([50, 80, 120]),
        ),
        ("begin>50 50>tell tell>end 50>25 25>tell'", json!([50])),
    ] {
        let conversion = with_workflow(ways);
        assert_eq!(percentages(&conversion), expected, "{ways}");
        assert_eq!(conversion.report["workflows"], json!([]), "{ways}");
    }
}

#[test]
fn a_workflow_that_does_more_than_notify_is_kept_and_reported() {
    for (ways, expected, kind, words) in [
        ("begin>50 50>set set>tell tell>end", json!([50]), "left_out", "do not do that: \"set\""),
        ("begin>50 50>if if>tell tell>end", json!([50]), "differs", "depend on \"if\""),
        (
            "begin>tell tell>approval approval>50 50>tell'",
            json!([0]),
            "left_out",
            "follows \"approval\"",
        ),
        ("begin>25 25>tell tell>25", json!([]), "left_out", "It loops"),
        ("begin>half half>tell", json!([]), "left_out", "percentage \"half\""),
        ("begin>50 50>lost", json!([]), "left_out", "lacks what follows \"50\""),
    ] {
        let conversion = with_workflow(ways);
        assert_eq!(percentages(&conversion), expected, "{ways}");
        assert_eq!(conversion.report["workflows"], json!(["w"]), "{ways}");
        assert_finding(&conversion, kind, words);
    }
}

#[test]
fn of_the_workflows_and_flows_that_an_export_lacks_only_the_defaults_give_alerts() {
    let standard = "workflow=4b6570360a0a0b3000bbacab877713f2";
    for (changes, expected, kind, words) in [
        (standard, json!([50, 75, 100]), "assumed", "taken to notify"),
        (
            "flow=828f267973333300e289235f04f6a7a3",
            json!([50, 75, 100]),
            "assumed",
            "taken to notify",
        ),
        (&format!("{standard}|flow=own"), json!([]), "left_out", "own: Flows are not converted"),
        ("workflow=own", json!([]), "missing", "own: The export lacks this SLA workflow"),
    ] {
        let conversion = convert(&[definition(changes)]);
        assert_eq!(percentages(&conversion), expected, "{changes}");
        assert_finding(&conversion, kind, words);
    }
}

#[test]
fn a_notification_before_any_timer_is_sent_as_the_clock_starts() {
    let desk = running(&with_workflow("begin>tell tell>end"));
    change(&desk, "Mon 10:00", OPEN);
    tick(&desk, "Mon 10:00");
    assert_eq!(sent(&desk), [0]);
    assert_eq!(only_clock(&desk).allowed(), Some(Duration::hours(8)));
}
