//! The operator's tools, and the dialogs that guard them.

use crossterm::event::Event;
use serde_json::json;

use super::{CONFIG, Console};
use crate::clock::Duration;
use crate::model::{
    Argument, ArgumentKind, DeliveryState, Operation, OperationSpec, RunOperation, RunState, State,
    TargetKind,
};
use crate::text::Wording;
use crate::tui::confirm::{Batch, Change, Confirm, Focus};
use crate::tui::effect::{Effect, Job};
use crate::tui::entry::Entry;
use crate::tui::model::Dialog;
use crate::tui::update::Message;
use crate::{Error, text};

#[test]
fn only_y_confirms() {
    let mut console = Console::numbered(2);
    console.press("cc<enter><enter> ").shows("Cancel timer #1?");
    assert_eq!(console.state(1), State::Waiting);
    console.press("y").shows("Cancelled timer #1.");
    assert_eq!((console.state(1), console.state(2)), (State::Cancelled, State::Waiting));
}

#[test]
fn a_reason_is_optional_and_is_kept() {
    let mut console = Console::numbered(1);
    console.press("c<tab>they say no<enter>y");
    let event = console.service.inspect(1).unwrap().history.pop().unwrap();
    assert_eq!(
        (&*event.actor, event.reason.unwrap().en.as_str()),
        ("ops1 (console)", "they say no")
    );
}

#[test]
fn typing_at_the_question_goes_into_the_reason() {
    for reason in [
        "already fixed",
        "not needed today",
        "queue is empty",
        "2 days old",
        "Yes, why",
        "yesterday's copy",
    ] {
        let mut console = Console::numbered(2);
        console.press("c").press(reason).shows("Cancel timer #1?").shows(reason);
        assert_eq!((console.count(State::Waiting), &console.effects[..]), (2, &[][..]));
        console.press("<enter>y");
        let event = console.service.inspect(1).unwrap().history.pop().unwrap();
        assert_eq!((event.to, &*event.reason.unwrap().en), (Some(State::Cancelled), reason));
    }
}

#[test]
fn digits_are_the_count_where_one_is_asked_for_and_other_text_is_the_reason() {
    let mut console = Console::numbered(12);
    console.press("*c12").send(Message::Input(Event::Paste("only 3 days".into())));
    console.press(" early<enter>y").shows("12 cancelled");
    let event = console.service.inspect(1).unwrap().history.pop().unwrap();
    assert_eq!(event.reason.unwrap().en, "only 3 days early");
}

#[test]
fn a_tool_offers_only_the_marked_timers_that_it_applies_to() {
    let mut console = Console::numbered(200);
    console.service.operate(Operation::Cancel, &[1, 2], None).unwrap();
    console.service.operate(Operation::Pause, &[3], None).unwrap();
    for marking in ["/state:cancelled<enter>g  ", "<esc>*"] {
        console.press(marking).hides("cancel 2 marked").hides("u resume");
        console.press("u").hides("Resume").shows("applies to none of the marked rows");
    }
    console.press("/timer<enter>*").shows("200 marked").press("u").shows("Resume timer #3?");
    console.shows("│ timer 3 ").shows("does not apply to: 199.").press("y");
    assert_eq!((console.state(3), console.count(State::Cancelled)), (State::Waiting, 2));
}

#[test]
fn a_tool_offers_only_the_marked_runs_and_deliveries_that_it_applies_to() {
    let mut console = Console::busy();
    console.press("2*u").shows("applies to none").press("t").hides("Retry");
    console.service.operate_runs(RunOperation::Pause, &[2], None).unwrap();
    console.press("u").shows("Resume run 2?").press("<esc>p").shows("Pause run 1?");
    console.press("<esc>D*x").shows("Skip delivery 1?").press("y*x").hides("Skip delivery");
    console.press("t").shows("Retry delivery 1?");
}

#[test]
fn a_burst_of_keys_does_what_slow_keys_do() {
    let mut console = Console::numbered(200);
    console.type_ahead("nnew one<ctrl-s>cyGpyuy/timer 77<enter>fy<enter><alt-q>y");
    assert!(console.effects.is_empty());
    console.run_pending();
    assert_eq!(
        [201, 200, 77].map(|id| console.state(id)),
        [State::Cancelled, State::Waiting, State::Finished]
    );
    assert_eq!(console.service.inspect(200).unwrap().history.len(), 4);
    assert_eq!(console.effects, [Effect::Quit]);
}

#[test]
fn keys_do_not_wait_for_a_store_that_hangs() {
    let mut console = Console::numbered(3);
    console.type_ahead("j?");
    console.shows("On this screen").type_ahead("<esc>cy");
    console.clock.advance(Duration::seconds(1));
    console.send(Message::Tick);
    console.shows("Waiting for the store").type_ahead("qy");
    assert_eq!(console.effects, [Effect::Quit]);
    console.run_pending();
    assert_eq!(console.count(State::Cancelled), 0);
}

#[test]
fn all_matches_are_frozen_counted_and_reported() {
    let mut console = Console::numbered(300);
    console.press("* c").shows("Cancel 299 timers?").press("y").shows("Type 299 first.");
    assert_eq!(console.count(State::Cancelled), 0);
    let latecomer = console.add(json!({ "name": "latecomer", "duration": "9h" }));
    console.pass(Duration::minutes(3));
    console.press("299y").shows("297 cancelled, 2 had already fired").hides("marked");
    assert_eq!(console.state(latecomer), State::Waiting);
}

#[test]
fn a_range_reaches_beyond_the_loaded_rows() {
    let mut console = Console::numbered(300);
    console.press("jj Gkv").shows("297 marked").press("p297y");
    assert_eq!(
        [2, 3, 299, 300].map(|id| console.state(id)),
        [State::Waiting, State::Paused, State::Paused, State::Waiting]
    );
}

#[test]
fn marks_do_not_outlive_their_filter() {
    let mut console = Console::numbered(5);
    console.press("  ").shows("2 marked").press("/timer 4<enter>").hides("marked").press("cy");
    assert_eq!((console.count(State::Cancelled), console.state(4)), (1, State::Cancelled));
}

#[test]
fn a_new_time_is_a_date_in_the_zone_on_screen_or_a_duration() {
    let mut console = Console::numbered(1);
    let due = |console: &Console| console.service.timer(1).unwrap().due.unwrap().to_string();
    assert_eq!(due(console.press("r2027-04-01 09:00<enter>y")), "2027-04-01T07:00:00Z");
    assert_eq!(due(console.press("r2h<enter>y")), "2027-03-25T17:00:00Z");
    assert_eq!(due(console.press("rsoon<enter>y").shows("New time")), "2027-03-25T17:00:00Z");
}

#[test]
fn cancelling_a_workflow_says_what_goes_with_it() {
    let mut console = Console::busy();
    console.press("jjjjC").shows("Cancel run 1?").shows("Timers cancelled with it: 1.").press("y");
    assert_eq!(
        (console.service.run(1).unwrap().state, console.state(1)),
        (RunState::Cancelled, State::Cancelled)
    );
}

#[test]
fn one_key_mends_what_is_stuck() {
    let mut console = Console::busy();
    console.press("!/vendor<enter>e2h<ctrl-s>");
    assert_eq!(console.state(9), State::Error);
    console.press("m");
    assert_eq!(console.state(9), State::Waiting);
    console.press("/notify<enter>m");
    assert_eq!(console.service.count_deliveries(DeliveryState::Pending).unwrap(), 1);
}

#[test]
fn a_failed_delivery_can_be_skipped() {
    let mut console = Console::busy();
    console.press("Dxy");
    assert_eq!(console.service.count_deliveries(DeliveryState::Skipped).unwrap(), 1);
}

#[test]
fn an_operator_chooses_the_outcome_of_a_manual_step() {
    let mut console = Console::busy();
    console.press("2jorej<enter>").shows("decide → reject").press("y");
    assert_eq!(console.service.run(2).unwrap().state, RunState::Finished);
}

#[test]
fn an_edited_schedule_shows_what_would_move_before_anything_does() {
    let mut console = Console::busy();
    let due = |console: &Console| console.service.timer(1).unwrap().due.unwrap().to_string();
    assert!(matches!(
        console.press("3jje").effects[..],
        [Effect::EditConfig { line: Some(_), .. }]
    ));
    console.send(Message::Edited(Ok(None)));
    console.reload(&CONFIG.replace(r#"["DE-BY"]"#, r#"["DE-BY", "2027-03-30"]"#));
    assert_eq!(due(console.shows("Timers that would move")), "2027-03-30T07:00:00Z");
    assert_eq!(due(console.press("=y").shows("2 recalculated")), "2027-03-25T15:30:00Z");
}

#[test]
fn a_broken_config_leaves_the_last_good_one() {
    let mut console = Console::busy();
    console.send(Message::Config(Err(Error::invalid(text!(
        "Line 3 is wrong.",
        "Zeile 3 ist falsch."
    )))));
    console.press("3").shows("Line 3 is wrong.").shows("office-de").reload(CONFIG);
    console.hides("Line 3 is wrong.");
}

#[test]
fn a_read_only_console_says_so_and_offers_no_changes() {
    let mut console = Console::with("", |launch| {
        launch
            .service
            .create(&serde_json::from_value(json!({ "name": "a", "duration": "1h" })).unwrap())
            .unwrap();
        launch.service = launch.service.read_only();
    });
    console.send(Message::Engine(None));
    console.press("").shows("READ-ONLY").shows("No engine is running").hides("c cancel");
    console.press("c").shows("This console is read-only.").press("y");
    assert_eq!(console.state(1), State::Waiting);
}

#[test]
fn cancelling_a_timers_workflow_names_the_run() {
    Console::busy().press("jjjjC").shows("Cancel run 1?").shows("│ incident-sla · INC-2207");
}

#[test]
fn a_stuck_timer_offers_its_record_for_mending() {
    let mut console = Console::busy();
    console.press("!/vendor<enter>").shows("m edit the record").hides("retry the timer");
    console.press("m").shows("Record PO-7").press("<esc>e").shows("Record PO-7");
}

#[test]
fn a_selected_delivery_permits_what_a_marked_one_does() {
    let mut console = Console::busy();
    console.press("Dxy").shows("Skipped delivery 1.");
    console.press("x").shows("has nothing to act on here");
    console.press("ty").shows("Retried delivery 1.");
    assert_eq!(console.service.count_deliveries(DeliveryState::Pending).unwrap(), 1);
}

#[test]
fn a_run_refuses_in_the_words_of_the_service() {
    let mut console = Console::busy();
    console.press("2ju").shows("Run 2 is not paused.");
    console.press("t").shows("Nothing in run 2 has failed.");
}

#[test]
fn the_dialog_asks_for_each_argument_of_an_operation() {
    static OWNER: Argument = Argument {
        name: "owner",
        kind: ArgumentKind::Text,
        is_required: true,
        label: Wording("New owner", "Neuer Besitzer"),
        help: crate::text::Wording("", ""),
        example: "",
    };
    let mut console = Console::numbered(1);
    console.press("r");
    let Some(Dialog::Confirm(confirm)) = &mut console.model.dialog else { panic!("no dialog") };
    confirm.arguments.push((&OWNER, Entry::default()));
    // Without the owner, `y` goes back to its line.
    console.press("2h<enter><enter>y").shows("New owner").press("night shift<enter>");
    console.type_ahead("y");
    let Some(Effect::Do(Job::Operate { values, .. })) = console.pending.front() else {
        panic!("no job")
    };
    assert_eq!(values.get(&OWNER), Some("night shift"));
    console.run_pending();
    let due = console.service.timer(1).unwrap().due;
    assert_eq!(due, Some(console.clock.now() + Duration::hours(2)));
}

#[test]
fn a_date_is_not_called_wrong_before_it_is_typed() {
    let mut console = Console::busy();
    console.press("gr").shows("Reschedule timer #").hides("is neither a date");
    console.press("soon").shows("\"soon\" is neither a date");
}

#[test]
fn a_dialog_stays_open_when_the_operation_refuses_its_arguments() {
    let mut console = Console::numbered(1);
    let reschedule = OperationSpec::find(TargetKind::Timer, "reschedule").unwrap();
    let plan = vec![Batch { change: Change::Operate(reschedule), ids: vec![1] }];
    let mut confirm = Confirm::new(plan, Vec::new(), console.model.zone());
    // Without its field, the dialog cannot find by itself that the date is missing.
    confirm.arguments.clear();
    confirm.focus = Focus::Answer;
    console.model.dialog = Some(Dialog::Confirm(Box::new(confirm)));
    console.press("y").shows("Reschedule timer #1?").shows("is missing.");
    assert!(console.model.notice.is_none());
}
