//! The stuck list by cause.

use serde_json::json;

use super::{CONFIG, Console};
use crate::clock::Duration;
use crate::model::{Filter, RunState, Test};
use crate::tui::effect::Effect;

const TYPO: &str = r#"
[workflows.purchase]
steps = [
  { name = "route", script = "if (!current.urgent) tema" },
  { name = "await decision", timer = "30d" },
  { name = "order", log = "ordered" },
]
"#;

impl Console {
    /// Twelve runs and one timer are stuck, and one run is not.
    fn with_typo() -> Self {
        let mut console = Self::with(TYPO, |_| {});
        for number in 1..=13 {
            console.start_purchase(number, number == 13);
        }
        console.add(json!({ "name": "Vendor follow-up", "script": "answer = eod" }));
        console.pass(Duration::hours(61));
        console
    }

    fn start_purchase(&self, number: usize, is_urgent: bool) {
        let record = format!("REQ-{number}");
        let request =
            json!({ "workflow": "purchase", "record": record, "set": { "urgent": is_urgent } });
        self.service.start_run(&serde_json::from_value(request).unwrap()).unwrap();
    }
}

#[test]
fn runs_stuck_on_a_typo_are_one_row_and_go_back_to_work_in_five_keys() {
    let mut console = Console::with_typo();
    console.resize(80, 24);
    console.press("!").shows("2 causes, 13 items").hides("retry the run");
    insta::assert_snapshot!("groups", console.screen());
    console.press("m<esc>");
    assert!(matches!(console.effects[..], [Effect::EditConfig { .. }]));

    console.reload(&format!("{CONFIG}{}", TYPO.replace("tema", "current.team")));
    console.press("!").shows("has changed in the config").shows("m migrate");
    console.press("m").shows("Migrate 12 runs?").press("12y").shows("Vendor follow-up");
    assert_eq!(console.service.stuck(100).unwrap().len(), 1);
}

#[test]
fn a_group_opens_into_its_members() {
    let mut console = Console::with_typo();
    console.press("!<enter>").shows("purchase REQ-1 ").shows("purchase REQ-2").hides("Vendor");
    console.press("j<enter>").shows("Run 2 purchase").press("<esc><esc>").shows("12 runs");
}

#[test]
fn a_key_on_a_group_acts_on_the_members_that_it_had_when_the_dialog_opened() {
    for keys in ["!c", "! c"] {
        let mut console = Console::with_typo();
        console.press(keys).shows("Cancel 12 runs?");
        console.start_purchase(14, false);
        console.refresh();
        console.press("12y");
        let live = Filter::of(Test::RunState(vec![RunState::Running]));
        assert_eq!(console.service.select_runs(&live).unwrap(), [13, 14]);
    }
}

#[test]
fn a_group_whose_step_is_gone_says_why_it_cannot_migrate_and_skips_it() {
    let mut console = Console::with_typo();
    let without_step = TYPO.replace("\"route\", script", "\"note\", log");
    console.reload(&format!("{CONFIG}{without_step}"));
    console.press("!").shows("It cannot migrate").shows("m skip the step").shows("> go to step");
    console.press("m12y");
    assert_eq!(console.service.stuck(100).unwrap().len(), 1);
}

#[test]
fn a_group_whose_step_is_renamed_opens_the_migration_with_its_picker() {
    let mut console = Console::with_typo();
    let renamed = TYPO.replace("\"route\"", "\"assign\"").replace("tema", "current.team");
    console.reload(&format!("{CONFIG}{renamed}"));
    console.press("!").shows("route=assign").shows("m migrate");
    console.press("m").shows("Migrate 12 runs?").shows("assign");
}

#[test]
fn a_timer_of_its_own_is_mended_in_its_form() {
    Console::with_typo().press("!j").shows("m edit the timer").press("m").shows("answer = eod");
}

#[test]
fn the_workflow_shows_its_next_timeout_and_the_steps_that_the_config_has_lost() {
    let mut console = Console::with_typo();
    console.resize(120, 35);
    console.press("!").shows("12 stuck").shows("next in 27d 11h");
    console.reload(&format!("{CONFIG}{}", TYPO.replace("await decision", "wait")));
    let screen = console.press("!").screen();
    let lost = screen.lines().find(|line| line.contains("● await decision"));
    assert!(lost.is_some_and(|line| line.contains("no longer in the config")), "{screen}");
}
