//! A transcript is the same each time and on each machine.

use std::collections::BTreeSet;

use super::{START, assert_has};
use crate::cli::stdout;
use crate::support::Sandbox;

/// Of the records that draw together, the first has the slowest script.
const CONFIG: &str = r#"
[schedules.shop]
hours = { mon-fri = ["08:00-17:00"] }

[actions.note]
command = ["true"]

[workflows.lottery]
start_when = "current.effort >= 0"
steps = [
  { name = "together", timer = "1h" },
  { name = "draw", script = "for (var i = 0; i < current.effort; i++); current.lot = Math.random()" },
  { name = "tell", log = "lot ${lot}" },
  { name = "note", action = "note" },
  { name = "rest", timer = { script = "answer = Math.random() * 3600" } },
]
"#;

fn transcript_on(variables: &[(&str, &str)]) -> String {
    let sandbox = Sandbox::new(CONFIG);
    sandbox.write("rows.csv", "key,effort\nA,3000\nB,0\nC,0\nD,500\n");
    let story = format!(
        "{START} record import rows.csv --key key
         +0 add one --script-text 'answer = Math.random() * 600'
         +0 add two --script-text 'answer = Math.random() * 600'
         +0 add local --at '2027-03-01 16:00'
         +0 workflow show 1
         +0 schedule list
         +0 schedule show shop
         +1h record set A seen=true --at '2027-03-01 11:00'
         +0 status
         +0 delivery list --json
         +0 config apply
         +1d events"
    );
    sandbox.write("a.story", story);
    let story = sandbox.path("a.story");
    let mut command = sandbox.command(&["simulate", story.to_str().unwrap()]);
    stdout(&command.envs(variables.iter().copied()).output().unwrap())
}

#[test]
fn neither_the_machine_nor_chance_shows_in_a_transcript() {
    let text = transcript_on(&[("USER", "first")]);
    let elsewhere = [("USER", "second"), ("TZ", "Asia/Tokyo"), ("LC_ALL", "de_DE.UTF-8")];
    assert_eq!(text, transcript_on(&elsewhere));

    let told = text.lines().filter(|line| line.starts_with("  * run"));
    let lots: BTreeSet<_> =
        told.filter_map(|line| Some(line.split_once("tell: lot ")?.1)).collect();
    assert_eq!(lots.len(), 4, "{text}");
    let due = |name: &str| text.split(name).nth(1).unwrap().lines().next().unwrap();
    assert_ne!(due("one: waiting, fires"), due("two: waiting, fires"));
    assert_has(&text, "Sun 7 Mar");
}
