//! What becomes of an export's scripts, notifications and exits for errors.

use serde_json::{Value, json};
use waitdeck::config::Config;
use waitdeck::model::{Run, RunState, StepKind};

use crate::servicenow::{Conversion, convert_for, findings, record};
use crate::support::{Sandbox, TestStore, eventually};

const ACTION: &str = "[actions.tell]\ncommand = [\"true\"]\n";

/// An export of the workflow `w`. Each activity leads to the next, and the last to an End.
#[derive(Default)]
struct Chain {
    records: Vec<String>,
    length: usize,
    /// The condition of the last activity's way on.
    condition: Option<&'static str>,
}

impl Chain {
    fn then(mut self, definition: &str, variables: &[(&str, &str)]) -> Self {
        let id = format!("s{}", self.length);
        let fields = format!("sys_id={id}|name={id}|workflow_version=v");
        self.records
            .push(record("wf_activity", &format!("{fields}|activity_definition={definition}")));
        for (variable, value) in variables {
            let fields = format!("document_key={id}|variable={variable}|value={value}");
            self.records.push(record("sys_variable_value", &fields));
        }
        if let Some(before) = self.length.checked_sub(1) {
            let condition = self.condition.take().unwrap_or("true");
            self = self.exit(&format!("s{before}"), condition, &id);
        }
        self.length += 1;
        self
    }

    fn when(self, condition: &'static str) -> Self {
        Self { condition: Some(condition), ..self }
    }

    fn exit(self, from: &str, condition: &str, to: &str) -> Self {
        let id = format!("{from}-{to}");
        self.with(
            "wf_condition",
            &format!("sys_id={id}|name=To {to}|activity={from}|condition={condition}"),
        )
        .with("wf_transition", &format!("from={from}|to={to}|condition={id}"))
    }

    fn with(mut self, table: &str, fields: &str) -> Self {
        self.records.push(record(table, fields));
        self
    }

    fn include(self, name: &str, code: &str) -> Self {
        self.with("sys_script_include", &format!("name={name}|api_name=x_app.{name}|script={code}"))
    }

    fn script(self, code: &str) -> Self {
        self.then("db8c65aec0a8016501d00259bc7203a4", &[("c35ddef20a0a0ba96248a7090eccd518", code)])
    }

    fn query(self, query: &str) -> Self {
        self.then(
            "98f621ca0a0a0b5900f7c291f5e45a0e",
            &[("493cba6a0a6a803f07df24b118473551", query)],
        )
    }

    fn hour(self) -> Self {
        let duration = ("c35dc0df0a0a0ba96248a7098d737925", "1970-01-01 01:00:00");
        self.then("3961a1da0a0a0b5c00ecd84822f70d85", &[duration])
    }

    fn xml(self) -> String {
        let chain = self.then("c7a66f7d0a0a0b3a004544a6d2f14076", &[]);
        let chain = chain.with("wf_workflow_version", "sys_id=v|name=w|start=s0|published=true");
        format!("<unload>{}</unload>", chain.records.concat())
    }

    /// The conversion, which must pass `config check`, and an engine with it.
    fn convert(self, action: Option<&str>) -> (Conversion, TestStore) {
        let sandbox = Sandbox::new("");
        let conversion = convert_for(action, &[sandbox.write("export.xml", self.xml())]).unwrap();
        let desk = TestStore::new(&format!("{}{ACTION}", conversion.config));
        assert_eq!(desk.sandbox.json(&["config", "check", "--strict"])[0]["workflows"], 1);
        (conversion, desk)
    }
}

/// Starts a run, and lets it go on for a few hours without an operator.
fn run(desk: &TestStore, fields: Value) -> Run {
    let id = desk.start("w", fields);
    for hour in 11..16 {
        desk.service.tick().unwrap();
        desk.clock.set(crate::support::at(&format!("2027-03-01T{hour}:00:00Z")));
    }
    let run = desk.service.run(id).unwrap();
    assert_eq!(run.fault(), None);
    run
}

fn log(run: &Run) -> Vec<&str> {
    run.progress.log.iter().map(|line| line.message.as_str()).collect()
}

/// The question of the manual step at which a run stands.
fn question(run: &Run) -> &str {
    match &run.step_of(&run.progress.branches[0]).unwrap().kind {
        StepKind::Manual(question) => question,
        other => panic!("{other:?}"),
    }
}

fn routes(conversion: &Conversion, step: &str) -> Value {
    let config = Config::parse(&conversion.config, ".".as_ref()).unwrap();
    let steps = &config.catalog.workflow("w").unwrap().steps;
    let routes = steps.iter().find(|it| it.name == step).unwrap().routes.iter();
    let names = |to: &[usize]| to.iter().map(|index| steps[*index].name.clone()).collect::<Value>();
    routes.map(|route| (route.outcome.clone(), names(&route.to))).collect()
}

#[test]
fn a_script_that_needs_the_instance_is_shown_to_an_operator() {
    for (code, reason) in [
        ("gs.info(1);\ntry { new GlideRecord('t'); } catch (e) {}", "GlideRecord (line 2)"),
        ("workflow.scratchpad.copy = total;", "total (line 1)"),
        ("for each (var x in []) {}", "SyntaxError"),
    ] {
        let (conversion, desk) =
            Chain::default().script("var total = 3;").script(code).convert(None);
        let manual = findings(&conversion, "manual");
        assert!(manual.len() == 1 && manual[0].contains(reason), "{manual:?}");
        let run = run(&desk, json!({}));
        assert!(question(&run).contains(reason) && question(&run).ends_with(code));
        let shown = desk.sandbox.run(&["workflow", "show", "1"]).stdout;
        assert!(code.lines().all(|line| String::from_utf8_lossy(&shown).contains(line)));
        desk.service.choose(run.id, None, "done", None).unwrap();
        assert_eq!(desk.service.run(run.id).unwrap().state, RunState::Finished);
    }
}

#[test]
fn a_script_too_long_for_a_question_stays_in_the_config() {
    let code = format!("new GlideRecord('t');\n{}last();", "gs.info('ä');\n".repeat(400));
    let (conversion, desk) = Chain::default().script(&code).convert(None);
    assert!(question(&run(&desk, json!({}))).ends_with("as a comment."));
    assert!(conversion.config.contains("\n# last();\n"));
}

#[test]
fn a_condition_with_an_undefined_name_is_put_to_an_operator() {
    let chain = Chain::default().script("var rows = 3;").when("rows > 1");
    let (conversion, desk) = chain.convert(None);
    assert!(findings(&conversion, "manual")[0].contains("rows (line 1)"));
    assert!(question(&run(&desk, json!({}))).ends_with("To s1: rows > 1"));
    assert_eq!(
        routes(&conversion, "s0: which exit?"),
        json!({ "To s1": ["s1"], "none of these": [] })
    );
}

#[test]
fn what_reads_the_result_of_a_manual_script_is_manual_too() {
    let (conversion, _) = Chain::default()
        .script("workflow.scratchpad.own = 1;")
        .script("workflow.scratchpad.user = new GlideRecord('user');")
        .script("workflow.scratchpad.vip = workflow.scratchpad.user.vip;")
        .script("gs.info(workflow.scratchpad.own);")
        .when("workflow.scratchpad.vip")
        .convert(None);
    let manual = findings(&conversion, "manual");
    let places: Vec<_> = manual.iter().map(|it| it.split(": Its").next().unwrap()).collect();
    assert_eq!(places, ["w / s1", "w / s2", "w / s3: which exit?"]);
    assert!(manual[1].contains("workflow.scratchpad.user"));
}

#[test]
fn script_includes_come_along_as_far_as_they_run_here() {
    let base = "var Base = Class.create();\nBase.prototype = {\n\
        initialize: function (n) { this.n = n; },\n\
        twice: function () { return this.n * 2; },\n\
        load: function () { return new GlideRecord('t'); } }";
    let tools = "var Tools = Class.create();\n\
        Tools.prototype = Object.extendsObject(x_app.Base, {\n\
        json: function () { return new global.JSON().encode([this.twice()]); } });";
    let (conversion, desk) = Chain::default()
        .include("Base", base)
        .include("Tools", tools)
        .include("Unused", "var Unused;")
        .script("gs.info(new x_app.Tools(4).json() + new Base(1).twice() + activity.name + ' x_app.Tools');")
        .script("new Tools(1).load();")
        .convert(None);
    assert_eq!(conversion.report["script_includes"], json!(["Base", "Tools"]));
    let run = run(&desk, json!({}));
    assert_eq!(log(&run), ["[8]2s0 x_app.Tools"]);
    assert!(question(&run).contains("GlideRecord (line 5 of Base)"), "{}", question(&run));
}

fn reminders() -> Chain {
    let notification = [
        ("c35db2180a0a0ba96248a709d1b6df20", "${number} is open"),
        ("c35db5a50a0a0ba96248a70938ae8de6", "Dear ${owner},\nplease look."),
        ("c35daa890a0a0ba96248a709c32994d6", "${owner.email}"),
        ("6d6816cd0a6a803f0853a8df38007572", "1"),
        ("c35dae3d0a0a0ba96248a7098ed9b4aa", "answer = current.owner // its id"),
    ];
    let event = [
        ("c35dcc7a0a0a0ba96248a70926fa68b5", "e"),
        ("c35dd0310a0a0ba96248a70936d276b3", "(function() { return current.number; }());"),
        ("c35dd3ef0a0a0ba96248a70947e35325", "new GlideRecord('t').getRowCount()"),
    ];
    Chain::default()
        .with("sysevent_register", "sys_id=e|event_name=task.late")
        .then("0a6c97790a0a0b2756919eb960284334", &notification)
        .hour()
        .then("9f680b92c0a801640026553f665b429f", &event)
        .hour()
        .script(
            "gs.eventQueue('first', current, 1); gs.eventQueue('second'); activity.result = 'ok';",
        )
        .when("activity.result.length == 2")
}

fn owned() -> Value {
    json!({ "number": "T1", "owner": { "sys_id": "u1", "name": "Desk", "email": "desk@example.com" } })
}

#[test]
fn a_chain_of_reminders_runs_to_its_end_unattended() {
    for action in [None, Some("tell")] {
        let (conversion, desk) = reminders().convert(action);
        assert_eq!(findings(&conversion, "notification").len(), 3);
        assert_eq!(findings(&conversion, "manual"), [""; 0]);
        let run = run(&desk, owned());
        assert_eq!(run.progress.visits.len(), run.workflow.steps.len());
        assert_eq!(run.state, RunState::Finished);
        assert_eq!(
            log(&run),
            ["Notification: T1 is open", "Event: task.late", "Event: first", "Event: second"]
        );
    }
}

#[test]
fn a_script_queues_events_beside_a_manual_step() {
    let chain = Chain::default().script("gs.eventQueue('e');").script("new Far();");
    let (_, desk) = chain.convert(Some("tell"));
    assert_eq!(log(&run(&desk, json!({}))), ["Event: e"]);
}

#[cfg(unix)]
#[test]
fn the_named_action_gets_each_message() {
    let action =
        "[actions.tell]\ncommand = [\"sh\", \"-c\", \"cat >> told.jsonl\"]\nconcurrency = 1";
    let sandbox = Sandbox::new(action);
    sandbox.write("export.xml", reminders().xml().replace("01:00:00", "00:00:00"));
    let import = |name| ["servicenow", "import", "export.xml", "-o", "out.toml", "--action", name];
    let refusal = sandbox.run(&import(" "));
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("name of an action"));
    assert!(!sandbox.path("out.toml").exists());
    let report = sandbox.json(&import("tell"))[0].to_string();
    assert!(report.contains("does not get its \\\"parm2\\\""), "{report}");

    sandbox.write("config.toml", format!("include = [\"out.toml\"]\n{action}"));
    let owner = ["owner.sys_id=u1", "owner.name=Desk", "owner.email=desk@example.com"];
    sandbox.json(&[&["record", "set", "T1", "number=T1"], &owner[..]].concat());
    sandbox.json(&["workflow", "start", "w", "--record", "T1"]);
    let _engine = crate::support::Running(
        sandbox.command(&["serve"]).stderr(std::process::Stdio::null()).spawn().unwrap(),
    );
    let told = eventually("four messages", || {
        let lines = std::fs::read_to_string(sandbox.path("told.jsonl")).ok()?;
        let each = lines.lines().map(|line| serde_json::from_str::<Value>(line).ok());
        each.collect::<Option<Vec<_>>>().filter(|all| all.len() == 4)
    });
    let told: Vec<_> = told.iter().map(|it| &it["record"]["fields"]["last_message"]).collect();
    for message in [
        json!({ "subject": "T1 is open", "text": "Dear Desk,\nplease look.",
            "to": "desk@example.com", "to_groups": "", "to_script": "u1" }),
        json!({ "event": "task.late", "parm1": "T1" }),
        json!({ "event": "first", "parm1": "1", "parm2": "" }),
        json!({ "event": "second", "parm1": "", "parm2": "" }),
    ] {
        assert!(told.contains(&&message), "{message} in {told:?}");
    }
}

#[test]
fn an_exit_for_errors_becomes_a_route() {
    let (fine, faulted) = ("true && activity.state != 'faulted'", "activity.state == 'faulted'");
    let retrying = |first: Chain, way_on| {
        let pause = "sys_id=pause|name=pause|workflow_version=v|activity_definition=a246173ac0a8016400a47421cd41e42c";
        let chain = first.with("wf_activity", pause).exit("s0", faulted, "pause");
        chain.exit("pause", "true", "s0").when(way_on).convert(None).0
    };
    let script = || Chain::default().script("current.tries++;");
    for (first, way_on, expected) in [
        (script(), fine, json!({ "completed": ["s1"], "error": ["pause"] })),
        (script(), "true", json!({ "completed": ["s1"], "error": ["pause", "s1"] })),
        (Chain::default().hour(), fine, json!({ "completed": ["s1"], "error": ["pause"] })),
        (
            Chain::default().query("a=1"),
            "activity.result == 'yes'",
            json!({ "yes": ["s1"], "no": [], "error": ["pause"] }),
        ),
        (
            Chain::default().script("new Far();"),
            fine,
            json!({ "done": ["s1"], "error": ["pause"] }),
        ),
    ] {
        assert_eq!(routes(&retrying(first, way_on), "s0"), expected);
    }
    let message = [("c35dbd1a0a0a0ba96248a7092864142d", "cannot fail")];
    let conversion =
        retrying(Chain::default().then("396807940a0a0b5c00afd9f67d9fd7a2", &message), fine);
    assert!(findings(&conversion, "left_out")[0].starts_with("w / pause: No run can reach"));
}

#[test]
fn a_run_does_not_finish_where_the_export_lacks_its_way_on() {
    let mut chain = Chain::default().script("gs.info(workflow.inputs.level);").hour();
    chain.records.retain(|record| !record.starts_with("<wf_transition"));
    let (conversion, desk) = chain.convert(None);
    assert!(findings(&conversion, "missing")[0].starts_with("w / s0: what follows?"));
    assert!(findings(&conversion, "assumed")[0].ends_with("--input\": level."));
    assert!(question(&run(&desk, json!({}))).contains("lacks the transitions"));
}

#[test]
fn a_query_searches_a_reference_by_name_and_finds_a_catalog_variable() {
    let id = "0123456789abcdef0123456789abcdef";
    let fields =
        json!({ "owner": { "sys_id": "u1", "name": "Desk North" }, "variables": { "size": "L" } });
    for (query, expected) in [
        ("ownerSTARTSWITHDesk^ownerENDSWITHNorth^ownerLIKEk N^ownerNOT LIKEu1^owner=u1", "yes"),
        ("ownerSTARTSWITHu", "no"),
        (&format!("variables.{id}=L"), "yes"),
    ] {
        let chain = Chain::default().with("item_option_new", &format!("sys_id={id}|name=size"));
        let (_, desk) = chain.query(query).convert(None);
        assert_eq!(run(&desk, fields.clone()).progress.visits[&0].outcome, expected, "{query}");
    }
    let (conversion, _) = Chain::default().query(&format!("variables.{id}=L")).convert(None);
    assert!(findings(&conversion, "manual")[0].contains(id));
}

#[test]
fn an_approval_action_marks_the_record() {
    let state = [("50ab35f70a6a803f76d36e1ebaf3639e", "rejected")];
    let (_, desk) = Chain::default().then("50a78fa50a6a803f66d064255f7201a5", &state).convert(None);
    assert_eq!(run(&desk, json!({})).state, RunState::Finished);
    assert_eq!(desk.service.record("R").unwrap().fields.text("approval").unwrap(), "rejected");
}
