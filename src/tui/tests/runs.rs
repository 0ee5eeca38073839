//! Starting runs, their steps, and tools on all that match.

use serde_json::{Value, json};

use super::Console;
use crate::clock::Duration;
use crate::model::{Filter, Operation, RunOperation, RunState, State};
use crate::text::Language;

/// From the workflow to the start. The key comes next.
const TO_START: &str = "<backtab><backtab><backtab>";

#[test]
fn a_key_starts_one_run() {
    let mut console = Console::empty();
    let form = format!("w{TO_START}<tab>order-7");
    console.press(&form).press("<ctrl-s>").shows("Started run 1.");
    console.press(&form).press("<ctrl-s>").shows("Run 1 already has this key");
    console.press(&form).press("<backtab>2027-04-01 09:00<ctrl-s>").shows("> Key").shows("×");
    assert_eq!(console.service.count_runs(&Filter::default()).unwrap(), 1);
}

#[test]
fn a_start_that_lies_ahead_is_shown_as_that() {
    let mut console = Console::empty();
    console.press(&format!("w{TO_START}soon<ctrl-s>")).shows("> Start").shows("×");
    console.press("<ctrl-w>2027-03-25T17:00:00Z<ctrl-s>").shows("not started");
    insta::assert_snapshot!("start_ahead", console.press("<enter>").screen());
    console
        .press("1")
        .shows("the start of workflow approval")
        .press("c")
        .shows("the workflow is cancelled");
    console.press("<esc>f").shows("the workflow starts").press("y2").shows("needs an outcome");
}

#[test]
fn a_step_that_took_its_error_route_shows_as_failed() {
    let config = r#"[workflows.guarded]
steps = [
  { name = "wait", timer = { field = "due" }, on = { error = "ask" } },
  { name = "done", end = true },
  { name = "ask", manual = "What now?", on = { close = "done" } },
]"#;
    let mut console = Console::with(config, |_| {});
    console.press("wguarded<ctrl-s>").shows("×     wait").shows("├─?─╮ error → ask");
    insta::assert_snapshot!("error_route", console.screen());
    let request = json!({ "workflow": "guarded", "set": { "due": "2027-04-01T09:00:00Z" } });
    console.service.start_run(&serde_json::from_value(request).unwrap()).unwrap();
    console.press("1<enter>").shows("If it fails   on to step 3 ask");
}

#[test]
fn a_timer_that_stops_matching_while_the_dialog_is_open_is_spared() {
    let mut console = Console::numbered(3);
    console.press("/state:waiting<enter>*c").shows("Cancel 3 timers?");
    console.service.operate(Operation::Pause, &[2], None).unwrap();
    console.press("y").shows("2 cancelled").shows("no longer matches");
    assert_eq!(
        [1, 2, 3].map(|id| console.state(id)),
        [State::Cancelled, State::Paused, State::Cancelled]
    );
}

#[test]
fn a_timer_that_was_marked_by_hand_is_not_spared() {
    let mut console = Console::numbered(3);
    console.press("/state:waiting<enter>  c").shows("Cancel 2 timers?");
    console.service.operate(Operation::Pause, &[2], None).unwrap();
    console.press("y");
    assert_eq!(console.count(State::Cancelled), 2);
}

#[test]
fn a_run_that_stops_matching_is_spared_too() {
    let mut console = Console::empty();
    console.press("w<ctrl-s>w<ctrl-s>/-is:paused<enter>*c").shows("Cancel 2 runs?");
    console.service.operate_runs(RunOperation::Pause, &[1], None).unwrap();
    console.press("y");
    let states = [1, 2].map(|id| console.service.run(id).unwrap().state);
    assert_eq!(states, [RunState::Running, RunState::Cancelled]);
}

impl Console {
    /// With the example of an approval as `purchase`, and that of dunning, at 80x24.
    pub fn with_examples() -> Self {
        let approval = include_str!("../../../assets/examples/approval.toml");
        let dunning = include_str!("../../../assets/examples/dunning.toml");
        let config = approval.replace("workflows.approval", "workflows.purchase") + dunning;
        let mut console = Self::with(&config, |_| {});
        console.resize(80, 24);
        console
    }

    pub fn start(&self, workflow: &str, record: &str, fields: &Value) {
        let request = json!({ "workflow": workflow, "record": record, "set": fields });
        self.service.start_run(&serde_json::from_value(request).unwrap()).unwrap();
    }

    /// With one run of a workflow that has these steps, at 80x24.
    fn with_steps(steps: impl Iterator<Item = String>) -> Self {
        let steps = steps.collect::<Vec<_>>().join(",\n");
        let mut console = Self::with(&format!("[workflows.long]\nsteps = [{steps}]"), |_| {});
        console.start("long", "A", &json!({}));
        console.resize(80, 24);
        console.refresh();
        console
    }
}

#[test]
fn a_run_is_a_tree_with_its_loop_its_outcomes_and_its_place() {
    let mut console = Console::with_examples();
    console.start("purchase", "REQ-1", &json!({ "approval": "open" }));
    console.pass(Duration::days(6));
    console.press("2").shows("remind  ↺ await decision").shows("round 2");
    let english = console.screen();
    console.model.settings.language = Language::German;
    console.model.settings.ascii = true;
    insta::assert_snapshot!("tree", [english, console.screen()].join("\n\n"));
}

#[test]
fn the_other_live_runs_are_a_column_of_the_tree_or_a_pane_beside_it() {
    let mut console = Console::with_examples();
    for (record, due) in [("INV-1", "2027-03-20"), ("INV-2", "2027-03-24"), ("INV-3", "2027-03-25")]
    {
        console.start("dunning", record, &json!({ "status": "open", "due_date": due }));
    }
    console.start("dunning", "INV-4", &json!({ "status": "open" }));
    console.pass(Duration::minutes(1));
    console.press("2j").shows("live runs: 4").shows("3 runs, 1 stuck");
    console.resize(200, 50);
    console.hides("live runs: 4").shows("dunning: where its 4 live runs are");
    console.shows("1 stuck, next in 1d 12h");
}

#[test]
fn a_long_run_keeps_its_place_in_view_and_counts_the_steps_around_it() {
    let step = |number| match number {
        150 => "{ name = 'wait for the supplier', timer = '2h' }".to_owned(),
        _ => format!("{{ name = 'note {number}', log = 'x' }}"),
    };
    let mut console = Console::with_steps((1..=200).map(step));
    console.press("2").shows("▸ wait for the supplier").shows("✓ note 149").shows("○ note 151");
    assert_eq!(console.screen().matches("more steps").count(), 2);
    console.press("+").shows("▸ wait for the supplier").shows("All steps");
    console.press("G").shows("note 200");
}

#[test]
fn nested_choices_leave_room_for_the_names() {
    let choice = |level| {
        format!(
            "{{ name = 'check level {level}', if = 'true', on = {{ no = 'leave level {level}' }} }}"
        )
    };
    let leave = |level| format!("{{ name = 'leave level {level}', log = 'x' }}");
    let innermost = "{ name = 'ask the innermost operator', manual = 'Go on?' }".to_owned();
    let steps = (1..=40).map(choice).chain([innermost]).chain((1..=40).rev().map(leave));
    let mut console = Console::with_steps(steps);
    console.press("2").shows("ask the innermost operator").shows("needs an outcome");
    console.shows("check level 40");
}

#[test]
fn an_ended_timer_on_a_named_record_finds_its_step() {
    let mut console = Console::busy();
    console.service.operate(Operation::Fire, &[1], None).unwrap();
    console.press("/<ctrl-u>id:1<enter>").shows("step 2 of 4").press("<enter>");
    let screen = console.screen();
    let marked = screen.lines().find(|line| line.contains("this timer"));
    assert!(marked.is_some_and(|line| line.contains("✓ SLA warning")), "{screen}");
}
