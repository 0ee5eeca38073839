//! Converting ServiceNow exports: containers, bad files, and a workflow that runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use waitdeck::clock::{Clock, Duration};
use waitdeck::config::Config;
use waitdeck::model::{Fields, RunRequest, RunState, Source, StepKind};

use crate::script_setting::Setting;
use crate::support::{Sandbox, at};

/// What `servicenow import` wrote, and its report as JSON.
#[derive(Debug)]
pub struct Conversion {
    pub config: String,
    pub report: Value,
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/servicenow").join(name)
}

/// A record. Its fields are written as `name=value|name=value`.
pub fn record(table: &str, fields: &str) -> String {
    let fields = fields.split('|').filter_map(|field| field.split_once('='));
    let fields = fields.map(|(name, value)| format!("<{name}><![CDATA[{value}]]></{name}>"));
    format!("<{table} action=\"INSERT_OR_UPDATE\">{}</{table}>\n", fields.collect::<String>())
}

/// Runs `servicenow import`, and gives the config and stdout, or else stderr.
fn import(paths: &[PathBuf], flags: &[&str]) -> Result<(String, String), String> {
    let sandbox = Sandbox::new("");
    let mut command = sandbox.command(&["servicenow", "import", "--out", "out.toml"]);
    let output = command.args(flags).args(paths).output().unwrap();
    if !output.status.success() {
        assert!(!sandbox.path("out.toml").exists());
        return Err(String::from_utf8(output.stderr).unwrap());
    }
    let config = std::fs::read_to_string(sandbox.path("out.toml")).unwrap();
    Ok((config, String::from_utf8(output.stdout).unwrap()))
}

pub fn convert_for(action: Option<&str>, paths: &[PathBuf]) -> Result<Conversion, String> {
    let mut flags = vec!["--json"];
    if let Some(action) = action {
        flags.extend(["--action", action]);
    }
    let (config, report) = import(paths, &flags)?;
    Ok(Conversion { config, report: serde_json::from_str(&report).unwrap() })
}

fn convert(paths: &[PathBuf]) -> Result<Conversion, String> {
    convert_for(None, paths)
}

fn convert_bytes(xml: impl AsRef<[u8]>) -> Result<Conversion, String> {
    let sandbox = Sandbox::new("");
    convert(&[sandbox.write("export.xml", xml)])
}

pub fn convert_records(records: &[String]) -> (Conversion, Config) {
    let conversion = convert_bytes(format!("<unload>{}</unload>", records.concat())).unwrap();
    let config = Config::parse(&conversion.config, Path::new(".")).unwrap();
    (conversion, config)
}

pub fn findings(conversion: &Conversion, kind: &str) -> Vec<String> {
    let all = conversion.report["findings"].as_array().unwrap();
    let line = |finding: &Value| {
        format!("{}: {}", finding["place"].as_str().unwrap(), finding["message"].as_str().unwrap())
    };
    all.iter().filter(|finding| finding["kind"] == kind).map(line).collect()
}

#[test]
fn an_application_becomes_a_tidy_config() {
    let conversion = convert(&[fixture("application")]).unwrap();
    let (_, printed) = import(&[fixture("application")], &[]).unwrap();
    let (report, _) = printed.split_once("Wrote out.toml").unwrap();
    let all = format!("{}\n{report}", conversion.config);
    insta::assert_snapshot!(all);
    assert_eq!(Config::parse(&conversion.config, Path::new(".")).unwrap().warnings, []);
    for private in ["audit.user", "not for the config"] {
        assert!(!format!("{conversion:?}").contains(private));
    }
}

#[test]
fn every_container_gives_the_same_config() {
    let expected = convert(&[fixture("application")]).unwrap().config;
    let single = ["wf_workflow_version_v2.xml", "sys_properties.xml"]
        .map(|name| format!("application/update/{name}"));
    for names in [&["update_set.xml"][..], &["list.xml", &single[0], &single[1]], &[""]] {
        let paths: Vec<_> = names.iter().map(|name| fixture(name)).collect();
        assert_eq!(convert(&paths).unwrap().config, expected, "{names:?}");
    }
    let text = std::fs::read_to_string(fixture("update_set.xml")).unwrap();
    let from_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = from_windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [from_windows.as_bytes(), &utf16] {
        assert_eq!(convert_bytes(bytes).unwrap().config, expected);
    }
}

#[test]
fn the_latest_state_of_a_record_counts() {
    let state = |id, name, day| {
        record(
            "cmn_schedule",
            &format!("sys_id={id}|name={name}|sys_updated_on=2024-01-0{day} 00:00:00"),
        )
    };
    let deleted = state("b", "Gone", 1).replace("INSERT_OR_UPDATE", "DELETE");
    let mut records = [state("a", "New", 2), state("a", "Old", 1), deleted, state("b", "Gone", 1)];
    for _ in 0..2 {
        assert_eq!(convert_records(&records).0.report["schedules"], json!(["New"]));
        records.reverse();
    }
}

#[test]
fn a_bad_file_is_named_with_its_line() {
    let in_payload = "<unload>\n<sys_update_xml><payload><![CDATA[<record_update>\n\n<a></b>]]></payload></sys_update_xml></unload>";
    let entities = "<!DOCTYPE unload [<!ENTITY a \"aa\"><!ENTITY b \"&a;&a;\">]>\n<unload><cmn_schedule><name>&b;</name></cmn_schedule></unload>";
    let deep = format!("<unload>{}", "<a>".repeat(100_000));
    for (xml, words) in [
        (&b"<unload>\n<a>\n</b></unload>"[..], "export.xml, line 3"),
        (b"<unload>\n<cmn_schedule><name>x", "export.xml, line 2"),
        (b"<unload>\n<cmn_schedule><name>B\xfcro</name></cmn_schedule></unload>", "UTF-8"),
        (in_payload.as_bytes(), "export.xml, line 4"),
        (entities.as_bytes(), "line 2: The entity &b;"),
        (deep.as_bytes(), "deeper than"),
        (b"name,state\n", "holds no ServiceNow export"),
        (b"<html/>", "holds no ServiceNow export"),
        (b"<unload><sys_hub_flow/></unload>", "Flow Designer"),
    ] {
        let error = convert_bytes(xml).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
    assert!(convert(&[fixture("absent.xml")]).unwrap_err().contains("absent.xml"));
}

#[test]
fn gaps_in_a_workflow_are_reported_and_it_still_loads() {
    let (conversion, config) = convert_records(&[
        record("wf_workflow_version", "sys_id=v|name=Gaps\u{1b}[2J|start=a|published=true"),
        record(
            "wf_activity",
            "sys_id=a|name=Twin|workflow_version=v|activity_definition=db8c65aec0a8016501d00259bc7203a4",
        ),
        record(
            "sys_variable_value",
            "document_key=a|variable=c35ddef20a0a0ba96248a7090eccd518|value=gs.getProperty('p');\nnew GlideRecord('task');",
        ),
        record("wf_transition", "from=a|to=b|condition=lost"),
        record(
            "wf_activity",
            "sys_id=b|name=twin|workflow_version=v|activity_definition=98f621ca0a0a0b5900f7c291f5e45a0e",
        ),
        record(
            "sys_variable_value",
            "document_key=b|variable=493cba6a0a6a803f07df24b118473551|value=stateCHANGESTO3^EQ",
        ),
        record("wf_condition", "sys_id=c|activity=b|name=Yes|condition=activity.result == 'yes'"),
        record("wf_transition", "from=b|to=absent|condition=c"),
    ]);
    let steps = &config.catalog.workflow("Gaps[2J").unwrap().steps;
    let kinds: Vec<_> = steps.iter().map(|step| (step.name.as_str(), step.kind.name())).collect();
    assert_eq!(kinds, [("Twin", "manual"), ("twin 2", "manual"), ("absent", "manual")]);
    assert!(findings(&conversion, "manual")[0].contains("GlideRecord (line 2)"));
    assert!(findings(&conversion, "manual")[1].contains("stateCHANGESTO3"));
    assert_eq!(findings(&conversion, "missing").len(), 2);
}

#[test]
fn queries_hold_for_the_records_that_they_describe() {
    let setting = Setting::new("GMT");
    for (query, expected) in [
        ("active=false^ORpriority!=5^EQ", true),
        ("active=true^flag=false^count=0^caller.nameISNOTEMPTY^missing.idISEMPTY", true),
        ("flag=true^active=false^ORpriority=2", false),
        ("flag=true^NQstateINnew,on hold^priorityNOT IN1,3", true),
        ("missing<3", false),
        ("variables.days<10^priorityBETWEEN1@2^due>2027-03-05 10:59:59", true),
        ("stateLIKEn h^stateSTARTSWITHon^stateENDSWITHld^stateNOT LIKEx^dueNSAMEASstate", true),
        ("variables.9fISEMPTY^due>javascript:gs.nowNoTZ()", true),
    ] {
        let (_, config) = convert_records(&[
            record("wf_workflow_version", "sys_id=v|name=w|start=a"),
            record(
                "wf_activity",
                "sys_id=a|name=a|workflow_version=v|activity_definition=d93a02ae0a0a0aa30077abad3fdac035",
            ),
            record(
                "sys_variable_value",
                &format!("document_key=a|variable=c35dc4cd0a0a0ba96248a70990c1ac54|value={query}"),
            ),
        ]);
        let kind = &config.catalog.workflow("w").unwrap().steps[0].kind;
        let StepKind::WaitFor { condition, .. } = kind else { panic!("{kind:?}") };
        assert_eq!(setting.condition(condition).answer, Ok(expected), "{query}");
    }
}

#[test]
fn an_imported_workflow_runs_to_its_end() {
    let sandbox = Sandbox::new("include = [\"imported.toml\"]");
    sandbox.write("imported.toml", convert(&[fixture("update_set.xml")]).unwrap().config);
    // Monday, 16:00 in Berlin. The next day is a holiday.
    let clock = Clock::manual(at("2027-03-01T15:00:00Z"));
    let service = sandbox.service(&clock);
    let fields = |pairs: &[&str]| Fields::from_assignments(pairs).unwrap();
    let request = RunRequest {
        workflow: "Escalation".into(),
        record: Some("INC1".into()),
        set: fields(&["priority=4", "caller.vip=true", "cost=500"]),
        ..RunRequest::default()
    };
    let id = service.start_run(&request).unwrap().id;
    let waits_at = || {
        service.tick().unwrap();
        let run = service.run(id).unwrap();
        assert_eq!(run.fault(), None);
        let steps = run.progress.branches.iter().map(|it| run.step_of(it).unwrap().name.clone());
        steps.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>()
    };
    for due in ["2027-03-03T08:00:00Z", "2027-03-03T10:00:00Z"] {
        assert_eq!(waits_at(), ["Ask the manager", "Wait two hours"]);
        let timer = service
            .run(id)
            .unwrap()
            .progress
            .branches
            .iter()
            .find_map(waitdeck::model::Branch::timer)
            .unwrap();
        assert_eq!(service.timer(timer).unwrap().due, Some(at(due)));
        clock.set(at(due));
    }
    assert_eq!(waits_at(), ["Ask the manager", "Join"]);
    service.choose(id, None, "skipped", None).unwrap();
    assert_eq!(waits_at(), ["Until closed"]);
    service.set_record("INC1", &fields(&["state=resolved"])).unwrap();
    assert_eq!(waits_at(), [""; 0]);

    let run = service.run(id).unwrap();
    assert_eq!(run.state, RunState::Finished);
    assert_eq!(run.progress.log.last().unwrap().message, "Closed at stage 4");
    let record = service.record("INC1").unwrap().fields;
    let texts = ["reminders", "escalated", "vetted"].map(|path| record.text(path).unwrap());
    assert_eq!(texts, ["2", "true", "true"]);
}

/// The log of a run through one activity, whose exits each lead to a step that logs the exit's name.
fn exits_taken(definition: &str, variables: &[(&str, &str)], exits: &[&str]) -> Vec<String> {
    let activity = |id: &str, definition: &str| {
        record(
            "wf_activity",
            &format!("sys_id={id}|name={id}|workflow_version=v|activity_definition={definition}"),
        )
    };
    let variable = |id: &str, (variable, value): (&str, &str)| {
        record(
            "sys_variable_value",
            &format!("document_key={id}|variable={variable}|value={value}"),
        )
    };
    let mut records =
        vec![record("wf_workflow_version", "sys_id=v|name=w|start=a"), activity("a", definition)];
    records.extend(variables.iter().map(|it| variable("a", *it)));
    for (index, exit) in exits.iter().enumerate() {
        let id = format!("e{index}");
        let code = format!("gs.info('{id}'); current.n = 0;");
        records.extend([
            record(
                "wf_condition",
                &format!(
                    "sys_id={id}|name={id}|activity=a|order={index}|else_flag={}|condition={exit}",
                    *exit == "else"
                ),
            ),
            record("wf_transition", &format!("from=a|to={id}|condition={id}")),
            activity(&id, RUN_SCRIPT.0),
            variable(&id, (RUN_SCRIPT.1, &code)),
        ]);
    }
    let sandbox = Sandbox::new(&convert_records(&records).0.config);
    let service = sandbox.service(&Clock::manual(at("2027-03-01T10:00:00Z")));
    let set = Fields::from_assignments(["n=5"]).unwrap();
    let request =
        RunRequest { workflow: "w".into(), inputs: set.clone(), set, ..RunRequest::default() };
    let id = service.start_run(&request).unwrap().id;
    service.tick().unwrap();
    let run = service.run(id).unwrap();
    assert_eq!(run.state, RunState::Finished, "{:?}", run.fault());
    let mut log: Vec<_> = run.progress.log.into_iter().map(|line| line.message).collect();
    log.sort();
    log
}

const RUN_SCRIPT: (&str, &str) =
    ("db8c65aec0a8016501d00259bc7203a4", "c35ddef20a0a0ba96248a7090eccd518");

#[test]
fn every_exit_that_holds_is_taken() {
    let script = [(RUN_SCRIPT.1, "answer = true; activity.result = 'odd';")];
    let cases: [(&[&str], &[&str]); 10] = [
        (&["current.n > 1", "current.n > 2", "current.n == 0", "else"], &["e0", "e1"]),
        (&["current.n > 8", "current.n > 9", "else"], &["e2"]),
        (&["activity.result == 'odd'", "current.n > 9", "else"], &["e0"]),
        (&["activity.result == 'even'", "current.n > 9", "else"], &["e2"]),
        (&["true", "activity.result == 'odd' && current.n == 5 // both"], &["e0", "e1"]),
        (&["answer==false", "answer==true"], &["e1"]),
        (&["true && activity.state != 'faulted'", "activity.state == 'faulted'"], &["e0"]),
        (&["false", "current.n", "false", "current.n == 5", "false", "else"], &["e1", "e3"]),
        (&["false", "false", "false", "false", "false", "else"], &["e5"]),
        (&["True", "activity.state == 'finished'", "current.n"], &["e0", "e1", "e2"]),
    ];
    for (exits, expected) in cases {
        assert_eq!(exits_taken(RUN_SCRIPT.0, &script, exits), expected, "{exits:?}");
    }
}

#[test]
fn a_scripted_exit_sees_the_result_of_an_if() {
    let query = [("493cba6a0a6a803f07df24b118473551", "n=5")];
    let exits = ["activity.result == 'yes' && current.n > 1", "activity.result != 'yes'"];
    assert_eq!(exits_taken("98f621ca0a0a0b5900f7c291f5e45a0e", &query, &exits), ["e0"]);
}

#[test]
fn a_wait_gets_its_timeout_only_when_that_is_switched_on() {
    for (switch, timeout) in [("1", Some(Duration::hours(27))), ("0", None)] {
        let variable = |id: &str, value: &str| {
            record("sys_variable_value", &format!("document_key=a|variable={id}|value={value}"))
        };
        let (conversion, config) = convert_records(&[
            record("wf_workflow_version", "sys_id=v|name=w|start=a"),
            record(
                "wf_activity",
                "sys_id=a|name=a|workflow_version=v|activity_definition=d93a02ae0a0a0aa30077abad3fdac035",
            ),
            variable("c35dc4cd0a0a0ba96248a70990c1ac54", "state=3^EQ"),
            variable("switch", switch),
            variable("length", "1970-01-02 03:00:00"),
        ]);
        let step = &config.catalog.workflow("w").unwrap().steps[0];
        assert_eq!(
            step.kind.timer().map(|spec| spec.source.clone()),
            timeout.map(Source::Duration)
        );
        let assumed = findings(&conversion, "assumed");
        assert_eq!(
            assumed.iter().any(|finding| finding.contains("timeout of 1d 3h")),
            timeout.is_some()
        );
    }
}

#[test]
fn a_switch_and_a_log_message_read_their_data() {
    let switch =
        [("f85385830a0a3c18008599b17b971cbd", "field"), ("f8575c7d0a0a3c1800b8f4d25403c852", "n")];
    let exits = ["activity.result == '4'", "activity.result == '5'"];
    assert_eq!(exits_taken("f84eda480a0a3c1800a6fa8c7badf346", &switch, &exits), ["e1"]);
    let message = [(
        "c35dbd1a0a0a0ba96248a7092864142d",
        "it's ${n}, ${workflow.inputs.n}${workflow.scratchpad.a.b} ${",
    )];
    assert_eq!(exits_taken("396807940a0a0b5c00afd9f67d9fd7a2", &message, &[]), ["it's 5, 5 ${"]);
}

#[test]
fn personal_schedules_are_counted_but_not_named() {
    let (conversion, _) = convert_records(&[
        record("cmn_schedule", "sys_id=a|name=Some User Personal Schedule"),
        record("cmn_schedule_span", "schedule=a|start_date_time=20270104|end_date_time=20270105"),
        record("cmn_schedule", "sys_id=b|name=Desk"),
    ]);
    assert!(!format!("{conversion:?}").contains("Some User"));
    assert!(findings(&conversion, "left_out")[0].ends_with(": 1."));
}
