//! Taking back a slip.

use super::Console;
use crate::clock::Duration;
use crate::model::{Operation, State};

#[test]
fn the_toast_names_the_key_that_previews_and_y_undoes() {
    let mut console = Console::numbered(12);
    console.resize(80, 24);
    console.press("*c12y").shows("12 cancelled. U undoes it.");
    console.pass(Duration::seconds(150));
    insta::assert_snapshot!("undo", console.press("U").screen());
    console.press("<esc>").hides("Undo operation");
    assert_eq!(console.count(State::Cancelled), 12);
    console.press("Uy").shows("Brought back: 12 timers.");
    assert_eq!(console.count(State::Waiting), 12);
    console.press("U").shows("has been undone already").hides("Undo operation");
}

#[test]
fn keys_that_are_typed_ahead_undo_the_change_before_them() {
    let mut console = Console::numbered(2);
    console.press("cy");
    console.type_ahead("jr2h<enter>yUy");
    console.run_pending();
    assert_eq!(console.state(1), State::Cancelled);
    assert_eq!(console.service.act(2).unwrap().undone, 1);
}

#[test]
fn a_fire_is_not_offered_and_nothing_older_is_undone_in_its_place() {
    let mut console = Console::numbered(2);
    console.press("cyjfy").hides("undoes it");
    console.press("U").shows("cannot be undone");
    assert_eq!(console.state(1), State::Cancelled);
}

#[test]
fn a_preview_of_refusals_alone_offers_no_yes() {
    let mut console = Console::numbered(1);
    console.press("r2h<enter>y").shows("U undoes it.");
    console.service.acting_as("desk").operate(Operation::Fire, &[1], None).unwrap();
    console.press("U").shows("Nothing can be undone.").shows("Timer 1 has fired since.");
    console.hides("y yes");
}

#[test]
fn a_read_only_console_does_not_undo() {
    let mut console = Console::with("", |launch| launch.service = launch.service.read_only());
    console.press("U").shows("This console is read-only.");
}
