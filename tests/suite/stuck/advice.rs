//! Each command that the stuck list advises is run as it is printed.

use serde_json::{Value, json};
use waitdeck::clock::Clock;

use crate::cli::stdout;
use crate::support::Sandbox;

/// Gives the commands that follow an arrow on a page.
fn commands(sandbox: &Sandbox, page: &[&str]) -> Vec<String> {
    let printed = stdout(&sandbox.run(page));
    let lines = printed.lines().filter_map(|line| line.trim().strip_prefix("→ waitdeck "));
    lines.map(str::to_owned).collect()
}

fn advised(sandbox: &Sandbox) -> String {
    commands(sandbox, &["stuck"]).remove(0)
}

/// Runs a command, and holds that nothing is stuck after it.
fn mend(sandbox: &Sandbox, command: &str) {
    let words = shlex::split(command).unwrap();
    sandbox.json(&words.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(sandbox.json(&["stuck"]), Vec::<Value>::new(), "after {command}");
}

fn remedy(sandbox: &Sandbox) -> Value {
    sandbox.json(&["stuck"]).remove(0)["advice"]["remedy"].take()
}

const CHECK: &str = r#"
[workflows.w]
steps = [
  { name = "check", if = "tema", on = { yes = "wait", no = [] } },
  { name = "wait", timer = "1h" },
]"#;

fn with_failed_check() -> Sandbox {
    let sandbox = Sandbox::new(CHECK);
    for _ in 0..2 {
        sandbox.json(&["workflow", "start", "w"]);
    }
    sandbox
}

#[test]
fn a_renamed_step_is_mapped_and_its_mended_condition_decides() {
    let sandbox = with_failed_check();
    sandbox.write("config.toml", CHECK.replace("check", "is urgent").replace("tema", "true"));
    let command = advised(&sandbox);
    assert!(command.ends_with("--yes --map 'check=is urgent'"), "{command}");
    let printed = stdout(&sandbox.run(&["stuck"]));
    let mut prose = printed.lines().filter(|line| !line.contains('→'));
    assert!(prose.all(|line| line.chars().count() <= 80), "{printed}");
    mend(&sandbox, &command);
    assert_eq!(sandbox.json(&["list", "state:waiting"]).len(), 2);
}

#[test]
fn a_decision_that_is_gone_is_skipped_by_an_outcome() {
    let sandbox = with_failed_check();
    sandbox.write("config.toml", "[workflows.w]\nsteps = [{ name = 'wait', timer = '1h' }]");
    assert_eq!(sandbox.json(&["stuck"])[0]["advice"]["outcomes"], json!(["yes", "no"]));
    mend(&sandbox, &advised(&sandbox).replace("OUTCOME", "yes"));
}

#[test]
fn a_run_whose_condition_throws_and_whose_workflow_is_gone_is_cancelled() {
    let sandbox =
        Sandbox::new("[workflows.w]\npause_when = 'tema'\nsteps = [{ name = 'a', timer = '1h' }]");
    sandbox.json(&["workflow", "start", "w"]);
    sandbox.write("config.toml", "[properties]\na = 'b'");
    assert_eq!(advised(&sandbox), "workflow cancel 1");
    mend(&sandbox, "workflow cancel 1");
}

#[test]
fn a_series_whose_workflow_is_gone_is_announced_and_retried_once_that_is_back() {
    let closing = "[workflows.closing]\nsteps = [{ name = 'a', log = 'done' }]";
    let sandbox = Sandbox::new(closing);
    let timer = sandbox.json(&["add", "books", "--every", "2h", "--workflow", "closing"]).remove(0);
    sandbox.write("config.toml", "[properties]\na = 'b'");
    for command in ["config plan config.toml", "config check", "config apply", "doctor"] {
        let output = sandbox.run(&command.split(' ').collect::<Vec<_>>());
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains("no workflow closing, which live series start: 1."), "{said}");
    }
    let due = timer["due"].as_str().unwrap().parse().unwrap();
    sandbox.service(&Clock::manual(due)).tick().unwrap();
    assert_eq!(remedy(&sandbox), "edit_definition");
    assert!(stdout(&sandbox.run(&["stuck"])).contains("Put the workflow back"));
    assert_eq!(sandbox.run(&["retry", "1"]).status.code(), Some(1));

    sandbox.write("config.toml", closing);
    assert_eq!(remedy(&sandbox), "retry_timer");
    mend(&sandbox, &advised(&sandbox));
}

#[test]
fn only_timers_with_the_same_script_share_an_edit() {
    let sandbox = Sandbox::new("");
    for script in ["answer = hours*3600", "answer = hours*60 + 5", "answer = hours*3600"] {
        sandbox.write("script.js", script);
        sandbox.run(&["add", "ring", "--script", "script.js"]);
    }
    sandbox.write("mended.js", "answer = 3600");
    let command = advised(&sandbox).replace("FILE", "mended.js");
    let report = sandbox.json(&command.split(' ').collect::<Vec<_>>()).remove(0);
    assert_eq!(report["done"], json!([1, 3]));
    assert_eq!(advised(&sandbox), "edit 2 --script FILE");
}

#[test]
fn the_field_to_set_is_named() {
    let sandbox = Sandbox::new("");
    sandbox.write("script.js", "answer = current.grace");
    let timers = [
        ("--field due", "due"),
        ("--duration 1h --zone-field place", "place"),
        ("--duration 1h --schedule-field team", "team"),
        ("--script script.js", "grace"),
    ];
    for (options, _) in timers {
        let command = format!("add ring --record R --set a=1 {options}");
        sandbox.run(&command.split(' ').collect::<Vec<_>>());
    }
    let expected = timers.map(|(_, field)| format!("record set R {field}=VALUE"));
    assert_eq!(commands(&sandbox, &["stuck"]), expected);
    assert!(stdout(&sandbox.run(&["show", "4"])).contains("`edit --script`"));
}

fn holidays_until(sandbox: &Sandbox, year: u32, rest: &str) {
    let event = |year| {
        format!(
            "BEGIN:VEVENT\nUID:{year}\nSUMMARY:Closed\nDTSTART;VALUE=DATE:{year}0701\nEND:VEVENT\n"
        )
    };
    let events: Vec<_> = (2019..=year).map(event).collect();
    sandbox.write("days.ics", format!("BEGIN:VCALENDAR\n{}END:VCALENDAR\n", events.concat()));
    let schedule =
        "[schedules.shop]\nhours = { mon-fri = '08:00-18:00' }\nfeeds = [{ file = 'days.ics' }]";
    sandbox.write("config.toml", format!("{schedule}\n{rest}"));
}

#[test]
fn a_step_that_runs_past_its_holidays_is_retried_once_they_go_on() {
    let sandbox = Sandbox::new("");
    let workflow =
        "[workflows.w]\nsteps = [{ name = 'a', timer = { duration = '1h', schedule = 'shop' } }]";
    holidays_until(&sandbox, 2020, workflow);
    sandbox.json(&["workflow", "start", "w"]);
    assert_eq!((remedy(&sandbox), &*advised(&sandbox)), (json!("edit_definition"), "retry 1"));
    holidays_until(&sandbox, 2099, workflow);
    mend(&sandbox, "retry 1");
}

fn sla(stop_when: &str, target: &str) -> String {
    format!(
        "[slas.s]\nstart_when = 'true'\nstop_when = \"{stop_when}\"\ntargets = [{{ {target} }}]\n"
    )
}

/// Gives the remedy for clock 1, and holds that its own page says the same as the list.
fn clock_remedy(sandbox: &Sandbox) -> Value {
    let advice = sandbox.json(&["stuck"]).remove(0)["advice"].take();
    assert_eq!(commands(sandbox, &["sla", "show", "1"]), commands(sandbox, &["stuck"]));
    let page = stdout(&sandbox.run(&["sla", "show", "1"]));
    assert!(page.contains(advice["message"].as_str().unwrap()), "{page}");
    advice["remedy"].clone()
}

#[test]
fn a_clock_past_its_holidays_is_mended_in_the_config() {
    let sandbox = Sandbox::new("");
    let sla = sla("false", "duration = '8h', schedule = 'shop'");
    holidays_until(&sandbox, 2020, &sla);
    sandbox.json(&["record", "set", "A", "state=open"]);
    assert_eq!(clock_remedy(&sandbox), "edit_definition");
    holidays_until(&sandbox, 2099, &sla);
    assert_eq!(clock_remedy(&sandbox), "migrate_clock");
    mend(&sandbox, &advised(&sandbox));
}

#[test]
fn a_clock_is_migrated_once_the_property_that_it_reads_is_there() {
    let sla = sla("current.state == gs.getProperty('done').trim()", "duration = '8h'");
    let sandbox = Sandbox::new(&sla);
    sandbox.json(&["record", "set", "A", "state=open"]);
    assert_eq!(clock_remedy(&sandbox), "edit_record");
    assert!(stdout(&sandbox.run(&["stuck"])).contains("If the config is wrong"));
    sandbox.write("config.toml", format!("{sla}[properties]\ndone = 'closed'"));
    assert_eq!(clock_remedy(&sandbox), "migrate_clock");
    mend(&sandbox, &advised(&sandbox));
}

#[test]
fn a_clock_with_a_typo_is_not_migrated_for_a_change_elsewhere() {
    let sandbox = Sandbox::new(&sla("currnt.done", "duration = '8h'"));
    sandbox.json(&["record", "set", "A", "state=open"]);
    sandbox.write("config.toml", sla("currnt.done", "duration = '6h'"));
    assert_eq!(clock_remedy(&sandbox), "edit_definition");
    sandbox.write("config.toml", sla("current.done == true", "duration = '6h'"));
    assert_eq!(clock_remedy(&sandbox), "migrate_clock");
    mend(&sandbox, &advised(&sandbox));
}
