//! Deliveries through long outages and jumps of the clock.

use std::collections::BTreeSet;

use serde_json::json;
use waitdeck::clock::Duration;
use waitdeck::model::DeliveryState;

use crate::deliveries::{only_delivery, receiver};
use crate::support::{TestStore, eventually};

#[test]
fn the_usual_attempts_last_three_days_and_are_spread_at_random() {
    let desk = TestStore::new("[actions.down]\ncommand = ['false']");
    desk.add(json!({ "duration": "0s", "action": "down" }));
    let began = desk.clock.now();
    let mut pauses = Vec::new();
    desk.service.deliver().unwrap();
    while let Some(next) = only_delivery(&desk).next_attempt {
        pauses.push(next - desk.clock.now());
        desk.clock.set(next);
        assert_eq!(desk.service.deliver(), Ok(1));
    }
    assert_eq!(only_delivery(&desk).state, DeliveryState::Failed);
    assert!((Duration::days(3)..Duration::days(4)).contains(&(desk.clock.now() - began)));
    let longest: BTreeSet<_> = pauses.iter().filter(|it| **it >= Duration::minutes(54)).collect();
    assert!(longest.len() > 50 && longest.last() <= Some(&&Duration::hours(1)), "{pauses:?}");
}

#[test]
fn retry_after_holds_back_the_whole_action_and_no_other() {
    let (url, _requests) =
        receiver(&["429 Slow down\r\nretry-after: 60", "200 OK", "200 OK", "200 OK"]);
    let desk = TestStore::new(&format!(
        "[actions.page]\nwebhook = '{url}'\nconcurrency = 1\n[actions.note]\ncommand = ['true']"
    ));
    let ring = |action| desk.add(json!({ "duration": "0s", "action": action }));
    ring("page");
    ring("page");
    assert_eq!(desk.service.deliver(), Ok(1));

    desk.clock.advance(Duration::seconds(59));
    ring("PAGE");
    ring("note");
    assert_eq!(desk.sandbox.service(&desk.clock).deliver(), Ok(1));
    desk.clock.advance(Duration::seconds(1));
    assert_eq!(desk.service.deliver(), Ok(3));
    assert_eq!(desk.service.count_deliveries(DeliveryState::Delivered), Ok(4));
}

#[test]
fn a_delivery_that_failed_while_the_clock_was_ahead_is_tried_when_it_returns() {
    for keeps_running in [true, false] {
        let (url, _requests) = receiver(&["503 Busy\r\nretry-after: 60", "200 OK"]);
        let desk = TestStore::new(&format!("[actions.page]\nwebhook = '{url}'"));
        let right_time = desk.clock.now();
        desk.add(json!({ "duration": "0s", "action": "page" }));
        desk.clock.advance(Duration::days(365));
        let mut engine = desk.service.start_engine("test").unwrap();
        eventually("the failure", || (only_delivery(&desk).failures == 1).then_some(()));

        if !keeps_running {
            drop(engine);
            desk.clock.set(right_time);
            engine = desk.service.start_engine("test").unwrap();
        }
        desk.clock.set(right_time);
        eventually("the delivery", || {
            (only_delivery(&desk).state == DeliveryState::Delivered).then_some(())
        });
        drop(engine);
    }
}
