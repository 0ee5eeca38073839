//! Alerts: each once, only the highest of several, and as ordinary timers.

use waitdeck::model::{Operation, State};
use waitdeck::service::RecordImportOptions;

use super::imports::import;
use super::{DESK, OPEN, backdate, change, matching, messages, only_clock, sent, tick, week};
use crate::support::{TestStore, assert_sound};

fn opened(config: &str) -> TestStore {
    let desk = TestStore::new(config);
    change(&desk, "Mon 10:00", OPEN);
    desk
}

fn next_timer(desk: &TestStore) -> waitdeck::model::Timer {
    desk.service.timer(only_clock(desk).next_alert.unwrap().timer).unwrap()
}

#[test]
fn each_alert_is_sent_once_at_its_share_of_the_working_time() {
    let desk = opened(DESK);
    tick(&desk, "Mon 13:59");
    assert!(sent(&desk).is_empty());
    tick(&desk, "Mon 14:00");
    assert_eq!(next_timer(&desk).due, Some(week("Tue 09:00")));
    change(&desk, "Mon 15:00", "priority=P3");
    tick(&desk, "Thu 09:59");
    assert_eq!(sent(&desk), [50]);
    tick(&desk, "Thu 10:00");
    assert_eq!(sent(&desk), [50, 100]);
    let message = &messages(&desk)[1];
    assert_eq!(message["clock"]["due"], "2027-03-04T10:00:00Z");
    assert_eq!(message["record"]["fields"]["priority"], "P3");
    assert_sound(&desk.service);
}

#[test]
fn of_several_that_have_passed_only_the_highest_is_sent() {
    let after_downtime = opened(DESK);
    change(&after_downtime, "Tue 09:30", "state=resolved");
    let raised = opened(DESK);
    change(&raised, "Mon 10:00", "priority=P3");
    change(&raised, "Mon 15:00", "priority=P1");
    assert_eq!(sent(&after_downtime), [100]);
    assert_eq!(sent(&raised), [100]);
}

#[test]
fn an_alert_waits_while_its_clock_is_paused_and_ends_with_it() {
    let desk = opened(DESK);
    change(&desk, "Mon 12:00", "state=waiting");
    let timer = next_timer(&desk);
    assert_eq!(timer.state, State::Paused);
    assert_eq!(
        desk.service.operate(Operation::Resume, &[timer.id], None).unwrap().refused.len(),
        1
    );
    change(&desk, "Tue 12:00", "state=open");
    assert_eq!((next_timer(&desk).id, next_timer(&desk).due), (timer.id, Some(week("Tue 14:00"))));
    change(&desk, "Tue 13:00", "state=resolved");
    tick(&desk, "Fri 12:00");
    assert_eq!(desk.service.timer(timer.id).unwrap().state, State::Cancelled);
    assert!(sent(&desk).is_empty());
    assert_sound(&desk.service);
}

#[test]
fn a_late_version_repeats_nothing_and_a_new_clock_has_its_own_alerts() {
    let desk = opened(DESK);
    tick(&desk, "Tue 10:00");
    backdate(&desk, "Mon 11:00", "summary=printer");
    tick(&desk, "Tue 10:01");
    assert_eq!(sent(&desk), [100]);
    backdate(&desk, "Tue 09:45", "state=open");
    backdate(&desk, "Mon 12:00", "state=resolved");
    assert_eq!(matching(&desk, "").len(), 2);
    tick(&desk, "Tue 13:45");
    assert_eq!(sent(&desk), [100, 50]);
}

#[test]
fn an_operator_may_skip_an_alert_or_send_it_early() {
    let desk = opened(DESK);
    desk.service.operate(Operation::Cancel, &[next_timer(&desk).id], None).unwrap();
    assert_eq!(next_timer(&desk).name, "resolve 100% INC-1");
    desk.service.operate(Operation::Fire, &[next_timer(&desk).id], None).unwrap();
    change(&desk, "Wed 10:00", "summary=printer");
    assert_eq!((sent(&desk), only_clock(&desk).next_alert), (vec![100], None));
    assert_sound(&desk.service);
}

#[test]
fn alerts_at_one_percentage_all_go_out() {
    let config =
        DESK.replace("percent = 50, action = \"chat\"", "percent = 100, action = \"pager\"");
    let desk = opened(&format!("{config}[actions.pager]\ncommand = ['true']"));
    tick(&desk, "Tue 09:00");
    let actions: Vec<_> = messages(&desk).iter().map(|message| message["action"].clone()).collect();
    assert_eq!(actions, ["pager", "chat"]);
}

#[test]
fn an_import_holds_back_an_overdue_alert_whose_timer_was_waiting() {
    for values in [OPEN, "summary=printer", "state=resolved"] {
        let desk = opened(DESK);
        desk.clock.set(week("Mon 15:00"));
        let quiet = RecordImportOptions { skips_past_alerts: true, ..Default::default() };
        import(&desk, quiet, &[("INC-1", "", values)]).unwrap();
        tick(&desk, "Mon 16:00");
        assert!(sent(&desk).is_empty(), "{values}");
        tick(&desk, "Tue 09:00");
        assert_eq!(sent(&desk), if values == "state=resolved" { vec![] } else { vec![100] });
        assert_sound(&desk.service);
    }
}
