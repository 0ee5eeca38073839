//! `config plan` through the binary.

use std::process::Output;

use serde_json::json;

use super::timers::SHOP;
use crate::slas::DESK;
use crate::support::Sandbox;

pub fn shop() -> Sandbox {
    let sandbox = Sandbox::new(SHOP);
    sandbox.json(&["add", "Restock", "--duration", "40h", "--schedule", "shop"]);
    sandbox
}

fn printed(output: &Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout.clone()).unwrap()
}

#[test]
fn the_stores_own_file_is_planned_without_being_published_while_another_writes() {
    let sandbox = shop();
    sandbox.write("config.toml", SHOP.replace("12:00", "18:00"));
    let writer = sandbox.database();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    for flags in [&[][..], &["--read-only"]] {
        let plan = sandbox.json(&[&["config", "plan", "config.toml"], flags].concat()).remove(0);
        assert_eq!(plan["in_force"]["version"], 1);
        assert_eq!(plan["timers"][0]["id"], 1);
        assert_eq!([&plan["runs"], &plan["slas"]], [&json!([]), &json!([])]);
    }
    writer.execute_batch("COMMIT").unwrap();
    let count = writer.query_row("SELECT count(*) FROM configs", [], |row| row.get(0));
    assert_eq!(count, Ok(1));
}

#[test]
fn the_commands_that_it_prints_leave_nothing_to_plan() {
    let sandbox =
        Sandbox::new(&format!("{SHOP}{}", DESK.replace("[actions.chat]", "[actions.other]")));
    sandbox.json(&["add", "Restock", "--duration", "40h", "--schedule", "shop"]);
    sandbox.json(&["record", "set", "INC-1", "state=open", "priority=P3", "team=shop"]);
    sandbox.json(&["workflow", "start", "order"]);
    let config = std::fs::read_to_string(sandbox.path("config.toml")).unwrap();
    sandbox.write("next one.toml", config.replace("10:00-12:00", "13:00-18:00"));

    let text = printed(&sandbox.run(&["config", "plan", "next one.toml"]));
    for words in ["changed  schedule  shop", "would move: 2", "No clock stopped in this period"] {
        assert!(text.contains(words), "{words} in {text}");
    }
    let commands: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix("  waitdeck ")).collect();
    assert_eq!(commands.len(), 4, "{text}");
    for command in commands {
        let words = shlex::split(command).unwrap();
        printed(&sandbox.run(&words.iter().map(String::as_str).collect::<Vec<_>>()));
    }
    let text = printed(&sandbox.run(&["config", "plan", "next one.toml", "--lang", "de"]));
    assert_eq!(text.lines().count(), 3, "{text}");
    assert!(text.contains("Keine Definition würde sich ändern."), "{text}");
    assert!(sandbox.json(&["--config", "next one.toml", "sla", "list", "is:outdated"]).is_empty());
}

#[test]
fn a_broken_file_gives_the_errors_of_config_check() {
    let sandbox = shop();
    let broken = [
        "[schedules.shop]\nholydays = []".to_owned(),
        SHOP.replace("current.vip", "current.vip =="),
        "[console.keys]\nnothing = 'x'".to_owned(),
    ];
    for config in broken {
        sandbox.write("new.toml", config);
        let plan = sandbox.run(&["config", "plan", "new.toml"]);
        assert_eq!(plan.status.code(), Some(1));
        assert_eq!(plan, sandbox.run(&["--config", "new.toml", "config", "check"]));
    }
}

#[test]
fn a_missing_file_and_a_wrong_period_are_refused_and_a_missing_store_is_not_made() {
    let sandbox = Sandbox::new(SHOP);
    let refusals: [(&[&str], &str); 3] = [
        (&["typo.toml"], "Cannot read typo.toml"),
        (&["config.toml", "--from", "soon"], "--from:"),
        (&["config.toml", "--from", "2027-02-01", "--to", "2027-01-01"], "--to:"),
    ];
    for (arguments, words) in refusals {
        let output = sandbox.run(&[&["config", "plan"], arguments].concat());
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
    }
    let plan = sandbox.json(&["config", "plan", "config.toml"]).remove(0);
    assert_eq!(
        plan["definitions"][0],
        json!({"kind": "schedule", "name": "shop", "change": "added"})
    );
    assert!(!sandbox.path("store.db").exists());
}
