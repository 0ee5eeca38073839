//! Holding and releasing actions.

use super::Console;
use crate::clock::Duration;
use crate::model::{DeliveryState, HoldScope, RunOperation};

const ORDER: &str = r#"
[workflows.order]
steps = [{ name = "tell", action = "notify-lead" }, { name = "wait", timer = "1d" }]
"#;

#[test]
fn a_hold_shows_in_the_header_and_its_release_can_drop_what_was_cancelled() {
    let mut console = Console::with(ORDER, |_| {});
    console.press("Hnotify<enter>").shows("Hold notify-lead?").press("outage<enter>y");
    console.shows("‖ HOLD notify-lead").shows("H releases").shows("outage");
    let request = serde_json::from_value(serde_json::json!({ "workflow": "order" })).unwrap();
    for _ in 0..3 {
        console.service.start_run(&request).unwrap();
    }
    console.service.operate(RunOperation::Cancel, &[1, 2], None).unwrap();
    console.pass(Duration::hours(2));
    console.resize(80, 24);
    console.press("D").shows("on hold since");

    console.press("H<enter>").shows("3 will be sent").press("<enter>1");
    insta::assert_snapshot!("release", console.screen());
    console.press("y").shows("1 to be sent, 2 dropped").hides("HOLD");
    assert_eq!(console.service.count_deliveries(DeliveryState::Skipped), Ok(2));
}

#[test]
fn a_reason_that_starts_like_the_answer_releases_nothing() {
    let mut console = Console::empty();
    console.press("H<enter>y").shows("‖ HOLD all").press("H<enter>");
    console.type_ahead("yesterday");
    console.press("").shows("yesterday").press("<esc>").shows("‖ HOLD all");
}

#[test]
fn a_read_only_console_shows_a_hold_and_cannot_lift_it() {
    let mut console = Console::with("", |launch| {
        launch.service.hold(&HoldScope::All, None).unwrap();
        launch.service = launch.service.read_only();
    });
    console.press("H").shows("‖ HOLD").shows("read-only").hides("Hold or release");
}
