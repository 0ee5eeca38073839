//! The stuck list by cause, and its advice.
#![cfg(unix)]

mod advice;
mod kinds;

use serde_json::{Value, json};
use waitdeck::calendar::Zone;
use waitdeck::clock::Duration;
use waitdeck::model::{Filter, Operation, Remedy, RunOperation, Subject, TargetKind};

use crate::http::client::Serve;
use crate::support::{Sandbox, TestStore};

const TYPO: &str = r#"
[actions.chat]
command = ["false"]
attempts = 1

[workflows.approval]
steps = [
  { name = "route", script = "if (!current.urgent) tema" },
  { name = "decide", manual = "Approve it?", on = { yes = [], no = [] } },
]
"#;

fn mended() -> String {
    TYPO.replace("tema", "current.team")
}

fn start(desk: &TestStore, record: &str, set: Value) -> i64 {
    let mut request = json!({ "workflow": "approval", "record": record });
    request["set"] = set;
    desk.service.start_run(&serde_json::from_value(request).unwrap()).unwrap().id
}

fn set_later(desk: &TestStore, record: &str, changes: Value) {
    desk.clock.advance(Duration::minutes(1));
    desk.service.set_record(record, &serde_json::from_value(changes).unwrap()).unwrap();
}

/// Gives the size and the advised remedy of each group.
fn groups(desk: &TestStore) -> Vec<(u64, Remedy)> {
    let groups = desk.service.stuck_groups().unwrap();
    groups.iter().map(|group| (group.count, group.first.advice.remedy)).collect()
}

fn advice(desk: &TestStore) -> String {
    desk.service.stuck(1).unwrap()[0].advice.message.en.clone()
}

#[test]
fn causes_that_differ_in_a_key_an_age_or_an_attempt_are_one() {
    let script = "if (current.bad) throw new Error('No owner for ' + current.number)";
    let config = TYPO.replace("if (!current.urgent) tema", script);
    let desk = TestStore::new(&config);
    let began = desk.clock.now();
    for (index, is_bad) in [true, true, true, false, false].into_iter().enumerate() {
        let key = format!("INC-{index}");
        start(&desk, &key, json!({ "number": key, "bad": is_bad }));
        desk.clock.advance(Duration::days(1));
    }
    for attempts in [1, 2] {
        desk.reload(&config.replace("attempts = 1", &format!("attempts = {attempts}")));
        desk.add(json!({ "duration": "0s", "action": "chat" }));
        for _ in 0..attempts {
            desk.service.deliver().unwrap();
            desk.clock.advance(Duration::days(4));
        }
    }

    let expected =
        [(3, Remedy::EditWorkflow), (2, Remedy::ChooseOutcome), (2, Remedy::RetryDelivery)];
    assert_eq!(groups(&desk), expected);
    let failed = &desk.service.stuck_groups().unwrap()[0];
    assert!(failed.cause().en.ends_with("No owner for …"), "{}", failed.cause());
    assert_eq!((failed.since, failed.ids(TargetKind::Run)), (began, &[1, 2, 3][..]));
    let counts = desk.service.runs_by_step("approval").unwrap();
    let steps: Vec<_> = counts.steps.iter().map(|it| (&*it.step, it.runs, it.stuck)).collect();
    assert_eq!((counts.runs, steps), (5, vec![("route", 3, 3), ("decide", 2, 2)]));
}

#[test]
fn a_typo_is_retried_only_after_a_change_that_its_script_reads() {
    let desk = TestStore::new(TYPO);
    let runs = ["A", "B", "C"].map(|record| start(&desk, record, json!({})));
    set_later(&desk, "A", json!({ "note": "unrelated" }));
    assert_eq!(groups(&desk), [(3, Remedy::EditWorkflow)]);
    let cause = desk.service.stuck_groups().unwrap().remove(0).id;

    set_later(&desk, "B", json!({ "urgent": true }));
    assert_eq!(groups(&desk), [(2, Remedy::EditWorkflow), (1, Remedy::RetryRun)]);
    let select = |id: &str| {
        let filter = Filter::parse(&format!("cause:{id}"), Subject::Runs, Zone::UTC).unwrap();
        desk.service.select_runs(&filter).unwrap()
    };
    for group in desk.service.stuck_groups().unwrap() {
        assert_eq!(select(&group.id), group.ids(TargetKind::Run));
    }
    assert_eq!((select(&cause), select("unknown")), (runs.to_vec(), Vec::new()));
    desk.service.operate(RunOperation::Retry, &[runs[1]], None).unwrap();
    assert_eq!(groups(&desk), [(2, Remedy::EditWorkflow)]);
}

#[test]
fn a_changed_workflow_is_offered_as_a_migration_where_that_can_help() {
    let desk = TestStore::new(TYPO);
    start(&desk, "A", json!({}));
    desk.reload(&TYPO.replace("Approve it?", "Approve?"));
    assert_eq!(groups(&desk), [(1, Remedy::EditWorkflow)]);
    assert!(advice(&desk).contains("not at this place"));

    desk.reload(&mended().replace("\"route\"", "\"assign\""));
    assert_eq!(groups(&desk), [(1, Remedy::MigrateRun)]);
    assert_eq!(desk.service.stuck(1).unwrap()[0].advice.map, ["route=assign"]);

    desk.reload(&TYPO.replace("\"route\"", "\"assign\""));
    assert_eq!(groups(&desk), [(1, Remedy::EditWorkflow)], "only the name is new");
    assert_eq!(desk.service.stuck(1).unwrap()[0].advice.map, ["route=assign"]);

    desk.reload(&TYPO.replace("\"route\", script", "\"note\", log"));
    assert_eq!(groups(&desk), [(1, Remedy::SkipStep)]);
    assert!(advice(&desk).contains("cannot migrate: It is at the step \"route\""));

    desk.reload(&mended());
    assert_eq!(groups(&desk), [(1, Remedy::MigrateRun)]);
}

#[test]
fn a_timer_is_retried_once_its_field_or_schedule_is_there() {
    let desk = TestStore::new("");
    let options = json!({ "field": "due", "schedule_field": "team", "record": "R", "set": { "team": "office" } });
    let timer = desk.add(options);
    assert_eq!(groups(&desk), [(1, Remedy::EditRecord)]);
    set_later(&desk, "R", json!({ "due": "2h", "team": "nights" }));
    assert_eq!(groups(&desk), [(1, Remedy::EditRecord)]);

    desk.reload("[schedules.nights]\nhours = { mon-fri = '20:00-23:00' }");
    assert_eq!(groups(&desk), [(1, Remedy::RetryTimer)]);
    desk.operate(Operation::Retry, timer);
    assert_eq!(groups(&desk), []);
}

#[test]
fn each_failure_of_a_timers_script_has_its_own_remedy() {
    let scripts = [
        ("answer = eod", Remedy::EditTimer),
        ("answer = eval('1 +')", Remedy::EditTimer),
        ("answer = current.wait", Remedy::EditRecord),
        ("while (true) {}", Remedy::RetryTimer),
    ];
    for (script, remedy) in scripts {
        let desk = TestStore::new("[engine]\nscript_timeout = '1s'");
        desk.add(json!({ "script": script, "record": "R", "set": { "a": 1 } }));
        assert_eq!(groups(&desk), [(1, remedy)], "{script}: {:?}", desk.service.stuck(1));
    }
}

#[test]
fn a_typo_in_an_sla_is_mended_in_the_config() {
    let sla =
        "[slas.resolve]\nstart_when = 'true'\nstop_when = 'done'\ntargets = [{ duration = '8h' }]";
    let desk = TestStore::new(sla);
    desk.set(json!({ "state": "open" }));
    assert_eq!(groups(&desk), [(1, Remedy::EditDefinition)]);
    desk.reload(&sla.replace("'done'", "'current.done == true'"));
    assert_eq!(groups(&desk), [(1, Remedy::MigrateClock)]);
}

/// Runs the command of the first group as it is printed.
fn paste(sandbox: &Sandbox) -> Value {
    let group = sandbox.json(&["stuck", "--groups"]).remove(0);
    let words = shlex::split(group["command"].as_str().unwrap()).unwrap();
    let words: Vec<_> = words.iter().skip(1).map(String::as_str).collect();
    sandbox.json(&words).remove(0)
}

#[test]
fn the_command_of_a_group_mends_exactly_its_members() {
    let sandbox = Sandbox::new(TYPO);
    for urgent in ["urgent=false", "urgent=true", "urgent=false"] {
        sandbox.json(&["workflow", "start", "approval", "--set", urgent]);
    }
    let printed = String::from_utf8(sandbox.run(&["stuck"]).stdout).unwrap();
    assert!(printed.contains("2 runs: approval, step \"route\""), "{printed}");
    assert!(printed.contains("Mend the workflow in the config"), "{printed}");
    let entries = sandbox.json(&["stuck"]);
    assert_eq!((entries.len(), &entries[0]["remedy"]), (2, &json!("retry_run")));
    assert_eq!(entries[0]["advice"]["remedy"], "edit_workflow");

    sandbox.write("config.toml", mended().replace("\"route\"", "\"assign\""));
    assert_eq!(paste(&sandbox)["done"], json!([1, 3]));
    assert_eq!(sandbox.json(&["stuck"]), Vec::<Value>::new());
}

#[test]
fn groups_of_timers_and_of_clocks_have_commands_that_work() {
    let sla = "[slas.resolve]\nstart_when = '!!current.team'\nstop_when = 'false'\n\
               targets = [{ duration = '8h', schedule_field = 'team' }]\n";
    let sandbox = Sandbox::new(sla);
    for (key, team) in [("A", "team=nights"), ("B", "team=office"), ("C", "team=nights")] {
        sandbox.json(&["record", "set", key, team]);
        sandbox.run(&["add", key, "--duration", "1h", "--record", key, "--schedule-field", "team"]);
    }
    let remedies = || -> Vec<Value> {
        sandbox.json(&["stuck", "--groups"]).iter().map(|group| group["remedy"].clone()).collect()
    };
    assert_eq!(remedies(), ["edit_record", "edit_record"]);
    assert_eq!(paste(&sandbox)["record"], "A");

    sandbox.write(
        "config.toml",
        format!("{sla}[schedules.nights]\nhours = {{ mon-fri = '20:00-23:00' }}"),
    );
    assert_eq!(remedies(), ["retry_timer", "migrate_clock"]);
    assert_eq!(paste(&sandbox)["done"], json!([1, 3]));
    assert_eq!(paste(&sandbox)["done"], json!([1, 3]));
    assert_eq!(remedies(), Vec::<Value>::new());
}

#[test]
fn failed_deliveries_are_grouped_over_http_and_retried_by_their_cause() {
    let sandbox =
        Sandbox::new(&format!("{TYPO}\n[actions.mail]\ncommand = ['false']\nattempts = 1"));
    for action in ["chat", "mail", "chat"] {
        sandbox.json(&["add", "ring", "--duration", "0s", "--action", action]);
    }
    sandbox.service(&waitdeck::clock::Clock::default()).deliver().unwrap();
    sandbox.json(&["hold", "--all"]);
    let (_serve, client) = Serve::listening(&sandbox);
    let groups = client.get("/v1/stuck/groups?limit=1").json(200);
    let first = &groups["items"][0];
    assert_eq!((&groups["count"], &first["count"]), (&json!(2), &json!(2)));
    assert!(first["advice"].as_str().unwrap().contains("on hold"));
    let members =
        client.get(&format!("/v1/stuck?cause={}", first["id"].as_str().unwrap())).json(200);
    assert_eq!(members["items"][1]["delivery"], 3);
    assert_eq!(paste(&sandbox)["done"], json!([1, 3]));
}
