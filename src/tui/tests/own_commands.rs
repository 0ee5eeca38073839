//! The user's own commands on keys.

use serde_json::{Value, json};

use super::Console;
use crate::config::Config;
use crate::tui::effect::Effect;

const COMMANDS: &str = r#"
[console.commands]
ticket = { key = "6", command = ["open", "https://desk.example/${record.key|url}", "${record.fields.owner}"] }
"#;

fn with_owner(owner: &str) -> Console {
    let mut console = Console::with(COMMANDS, |_| {});
    console.add(
        json!({ "name": "Call", "duration": "1h", "record": "A/B 1", "set": { "owner": owner } }),
    );
    console.refresh();
    console
}

#[test]
fn each_value_stays_one_argument() {
    let mut console = with_owner("Ann; rm x");
    console.shows("6 ticket").press("6");
    let [Effect::Run(program)] = &console.effects[..] else { panic!("{:?}", console.effects) };
    assert_eq!(program.command.arguments, ["open", "https://desk.example/A%2FB%201", "Ann; rm x"]);
    let row: Value = serde_json::from_str(&program.stdin).unwrap();
    assert_eq!([&row["timer"]["name"], &row["record"]["key"]], ["Call", "A/B 1"]);
}

#[test]
fn a_value_that_is_missing_or_looks_like_an_option_stops_the_command() {
    assert_eq!(with_owner("").press("6").shows("has no record.fields.owner").effects, []);
    assert_eq!(with_owner("--all").press("6").shows("for an option").effects, []);
}

#[test]
fn a_read_only_console_runs_none_and_sets_nothing() {
    let mut console = with_owner("Ann");
    console.model.settings.read_only = true;
    console.hides("6 ticket").hides("set a field");
    for keys in ["6", ".", "RI"] {
        console.model.notice = None;
        assert_eq!(console.press(keys).shows("read-only").effects, []);
    }
}

#[test]
fn a_value_cannot_reach_a_shell_or_name_the_program() {
    for command in [r#""sh", "-c", "open ${record.key}""#, r#""${record.fields.tool}""#] {
        let text = format!("[console.commands.x]\ncommand = [{command}]");
        let error = Config::parse(&text, ".".as_ref()).unwrap_err();
        assert!(error.to_string().contains("run as code"), "{error}");
    }
}
