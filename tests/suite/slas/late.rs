//! Changes that arrive late, twice or at one instant.

use serde_json::json;

use super::{DESK, OPEN, backdate, change, matching, minutes_used, only_clock, sent, tick, week};
use crate::support::TestStore;

fn on_friday() -> TestStore {
    let desk = TestStore::new(DESK);
    desk.clock.set(week("Fri 12:00"));
    desk
}

fn values(desk: &TestStore) -> serde_json::Value {
    json!(desk.service.record("INC-1").unwrap().fields)
}

#[test]
fn a_part_of_an_earlier_change_of_the_same_instant_is_no_repeat() {
    let desk = on_friday();
    for assignments in [OPEN, "state=waiting", "state=open", "state=waiting", OPEN] {
        backdate(&desk, "Mon 10:00", assignments);
    }
    assert_eq!(values(&desk)["state"], "open");
    assert_eq!(desk.service.record_history("INC-1", None, 10).unwrap().len(), 3);
}

#[test]
fn a_nested_field_that_replaces_a_text_says_nothing_of_its_neighbours() {
    let desk = on_friday();
    backdate(&desk, "Mon 10:00", "caller=unknown");
    backdate(&desk, "Mon 12:00", "caller.name=a");
    backdate(&desk, "Mon 11:00", "caller.vip=true");
    assert_eq!(values(&desk), json!({ "caller": { "name": "a", "vip": true } }));
}

#[test]
fn a_clock_that_is_split_off_repeats_no_alert() {
    let desk = on_friday();
    backdate(&desk, "Wed 10:00", OPEN);
    backdate(&desk, "Mon 10:00", OPEN);
    backdate(&desk, "Mon 11:00", "state=resolved");
    tick(&desk, "Fri 13:00");
    assert_eq!((matching(&desk, "").len(), sent(&desk)), (2, vec![100]));
}

#[test]
fn a_clock_that_is_set_back_undoes_nothing_and_keeps_the_order() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", OPEN);
    tick(&desk, "Mon 14:00");
    change(&desk, "Mon 15:00", "state=waiting");
    change(&desk, "Mon 11:00", "state=open");
    tick(&desk, "Mon 14:30");
    assert_eq!((minutes_used(&desk), sent(&desk)), (300, vec![50]));
    assert_eq!(only_clock(&desk).figures.due, Some(week("Tue 09:00")));
    tick(&desk, "Tue 09:00");
    assert_eq!(sent(&desk), [50, 100]);
}

#[test]
fn the_pages_of_a_history_hold_each_change_once_in_the_order_of_time() {
    let desk = on_friday();
    for minute in (0..30).map(|n| n * 7 % 30) {
        backdate(&desk, &format!("Mon 10:{minute:02}"), &format!("n={}", minute / 2));
    }
    let (mut times, mut before) = (Vec::new(), None);
    loop {
        let page = desk.service.record_history("INC-1", before, 4).unwrap();
        let Some(first) = page.first() else { break };
        before = Some(first.version);
        times.splice(..0, page.iter().map(|version| version.at));
    }
    let expected: Vec<_> = (0..15).map(|n| week(&format!("Mon 10:{:02}", n * 2))).collect();
    assert_eq!(times, expected);
}

#[test]
fn a_step_that_changes_the_record_counts_at_its_own_time_even_after_downtime() {
    let config = format!(
        "{DESK}[workflows.close]
        start_when = \"current.state == 'open'\"
        steps = [{{ name = 'wait', timer = '5h' }}, {{ name = 'close', set = {{ state = 'resolved' }} }}]"
    );
    for time in ["Mon 15:00", "Fri 12:00"] {
        let desk = TestStore::new(&config);
        change(&desk, "Mon 10:00", OPEN);
        tick(&desk, time);
        assert_eq!((only_clock(&desk).ended(), sent(&desk)), (Some(week("Mon 15:00")), vec![50]));
        assert_eq!(matching(&desk, "is:met").len(), 1);
    }
}

#[test]
fn a_clock_that_is_removed_and_brought_back_repeats_no_alert() {
    let desk =
        TestStore::new(&DESK.replace("!= 'resolved'", "!= 'resolved' && current.kind != 'task'"));
    desk.clock.set(week("Wed 10:00"));
    backdate(&desk, "Mon 10:00", OPEN);
    backdate(&desk, "Mon 08:00", "kind=task");
    assert!(matching(&desk, "").is_empty());
    backdate(&desk, "Mon 09:00", "kind=incident");
    assert_eq!((matching(&desk, "").len(), sent(&desk)), (1, vec![100]));
}
