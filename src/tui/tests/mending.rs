//! Migrating, skipping and moving runs, and editing timers.

use serde_json::json;

use super::{CONFIG, Console};
use crate::model::{Operation, RunState, State};

const TYPO: &str = r#"
[workflows.order]
steps = [
  { name = "route", script = "current.team = tema" },
  { name = "split", parallel = ["pack", "pay"] },
  { name = "pack", timer = "1h", next = "meet" },
  { name = "pay", timer = "2h", next = "meet" },
  { name = "meet", join = true },
  { name = "ship", action = "notify-lead" },
]
"#;

fn stuck_on_a_typo(count: usize) -> Console {
    let mut console = Console::with(TYPO, |_| {});
    for _ in 0..count {
        let request = serde_json::from_value(json!({ "workflow": "order" })).unwrap();
        console.service.start_run(&request).unwrap();
    }
    console.resize(80, 24);
    console.refresh();
    console
}

fn mend_config(console: &mut Console, name: &str) {
    console.reload(&format!("{CONFIG}{}", TYPO.replace("tema", "1").replace("route", name)));
}

#[test]
fn a_retry_says_that_it_failed_again_and_a_migration_takes_few_keys() {
    let mut console = stuck_on_a_typo(12);
    console.press("2").hides("migrate").press("m").shows("has today's definition already");
    console.press("ty").shows("Run 1 has failed again. Step route failed");
    console.press("*t12y").shows("12 failed again. Step route failed").hides("retried");
    mend_config(&mut console, "route");
    console.press("").shows("m migrate").press("*m").shows("Migrate 12 runs?");
    console.shows("12 runs of order").shows("route → pack, pay").shows("Tried again: route");
    assert_eq!(console.count(State::Waiting), 0);
    console.press("12y").shows("12 migrated");
    assert_eq!(console.count(State::Waiting), 24);
}

#[test]
fn a_renamed_step_is_picked_from_a_list_even_by_keys_typed_ahead() {
    let mut console = stuck_on_a_typo(1);
    mend_config(&mut console, "assign");
    console.press("2m").shows("In place of route").shows("Run 1: refused").press("<esc>");
    console.type_ahead("m<down>y");
    console.press("").shows("Migrated run 1.");
}

#[test]
fn goto_needs_a_pick_and_warns_of_a_join_before_it_goes_ahead() {
    let mut console = stuck_on_a_typo(1);
    console.press("2>y").shows("Move run 1?").shows("Pick one from the list first");
    console.press("<down><down><down>").shows("route → pack");
    console.shows("Joins that can no longer complete: meet").press("y").shows("Moved run 1.");
    console.press("x").shows("Skip a step of run 1?").shows("Sent at once: notify-lead").press("y");
    assert_eq!(console.service.run(1).unwrap().state, RunState::Finished);
}

#[test]
fn a_small_window_still_shows_the_warning_about_a_join() {
    let mut console = stuck_on_a_typo(1);
    console.resize(40, 10);
    console.press("2><down><down><down>").shows("> pack").shows("A join can no longer complete.");
}

#[test]
fn the_outcome_of_a_manual_step_must_be_picked() {
    let mut console = Console::busy();
    console.press("2jx").shows("approve").shows("reject").shows("Pick one with");
    console.press("<down>").shows("decide → book").press("y").shows("Skipped a step of run 2.");
}

#[test]
fn a_timers_script_is_edited_in_its_form() {
    let mut console = Console::empty();
    let id = console.add(json!({ "name": "Vendor", "script": "answer = eod", "key": "k" }));
    console.refresh();
    console.press("E").shows("Edit timer #1").shows("ReferenceError: eod").hides("Key");
    console.press("<ctrl-s>").shows("Edit timer #1");
    console.press("<backspace><backspace><backspace>3600").shows("17:00");
    assert_eq!(console.state(id), State::Error);
    console.press("<ctrl-s>").shows("Edited timer #1.");
    assert_eq!(console.state(id), State::Waiting);
    console.press("E<ctrl-s>").shows("has these options already");
}

#[test]
fn goto_warns_of_steps_that_would_be_done_twice() {
    let mut console = stuck_on_a_typo(1);
    console.press("2xy><right><down><down>").shows("Steps that may be done twice: pay");
    console.resize(40, 10);
    console.shows("Steps may be done twice.").press("y").shows("Moved run 1.");
}

#[test]
fn a_cancel_says_that_the_join_goes_on_and_offers_no_undo() {
    let mut console = stuck_on_a_typo(1);
    console.press("2xy");
    console.service.operate(Operation::Fire, &[1], None).unwrap();
    console.press("1/is:live<enter>c").shows("the join meet goes on").shows("sends notify-lead");
    console.press("y").shows("Cancelled timer #2").hides("undoes it");
}

#[test]
fn a_skip_of_several_runs_offers_only_the_outcomes_of_the_steps_that_it_leaves() {
    let config = "[workflows.w]\nsteps = [{ name = 'split', parallel = ['test', 'wait'] },
        { name = 'test', if = 'tema', next = [] }, { name = 'wait', timer = '1h' }]";
    let mut console = Console::with(config, |_| {});
    for _ in 0..2 {
        let request = serde_json::from_value(json!({ "workflow": "w" })).unwrap();
        console.service.start_run(&request).unwrap();
    }
    console.refresh();
    console.press("2*x").shows("Outcome    yes").hides("   completed").hides("   cancelled");
}
