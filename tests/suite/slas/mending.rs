//! Stuck clocks, changed definitions, damage and pruning.

use waitdeck::ErrorKind;
use waitdeck::clock::Duration;
use waitdeck::model::{ClockOperation, ClockStatus, DatedChange, Remedy, ReportRequest};

use super::imports::{history, import};
use super::{
    DESK, OPEN, backdate, change, fields, matching, minutes_used, only_clock, sent, tick, week,
};
use crate::support::{TestStore, assert_sound};

fn migrate(desk: &TestStore) {
    let report =
        desk.service.operate(ClockOperation::Migrate, &[only_clock(desk).id], None).unwrap();
    assert_eq!(report.refused, []);
}

#[test]
fn an_unknown_team_holds_one_clock_until_it_is_corrected() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", "state=open priority=P2 team=ofice");
    desk.service.set_record("INC-2", &fields(OPEN)).unwrap();
    let stuck = desk.service.stuck(10).unwrap();
    assert_eq!((stuck.len(), stuck[0].remedy), (1, Remedy::EditRecord));
    assert!(stuck[0].cause.en.contains("Did you mean \"office\""), "{stuck:?}");
    change(&desk, "Mon 12:00", "state=resolved");
    assert_eq!(matching(&desk, "is:stuck").len(), 1, "it must not count as met unmeasured");
    change(&desk, "Mon 15:00", "team=office");
    let met = matching(&desk, "is:met");
    assert_eq!(met[0].used(week("Mon 15:00")), Duration::hours(2));
    assert_eq!(desk.service.summary().unwrap().stuck, 0);
}

#[test]
fn a_condition_that_throws_is_not_read_as_false() {
    for condition in ["start_when", "pause_when", "stop_when", "cancel_when"] {
        let broken =
            DESK.replace(&format!("{condition} = \"current."), &format!("{condition} = \"curent."));
        let desk = TestStore::new(&broken);
        change(&desk, "Mon 10:00", OPEN);
        tick(&desk, "Mon 16:00");
        let stuck = desk.service.stuck(10).unwrap();
        assert!(stuck[0].cause.en.starts_with(condition) && sent(&desk).is_empty(), "{stuck:?}");

        desk.reload(DESK);
        assert_eq!(desk.service.stuck(10).unwrap()[0].remedy, Remedy::MigrateClock);
        migrate(&desk);
        assert_eq!((minutes_used(&desk), sent(&desk)), (360, vec![50]));
        assert_sound(&desk.service);
    }
}

#[test]
fn a_ticket_that_moves_on_does_not_mend_a_condition() {
    for broken in ["curent.state == 'waiting'", "current.state == 'waiting' && curent.reason"] {
        for last in ["resolved", "withdrawn"] {
            let desk = TestStore::new(&DESK.replace("current.state == 'waiting'", broken));
            change(&desk, "Mon 10:00", OPEN);
            change(&desk, "Mon 11:00", "state=waiting");
            change(&desk, "Wed 11:00", "state=open");
            change(&desk, "Wed 12:00", &format!("state={last}"));
            assert_eq!(only_clock(&desk).status(week("Wed 12:00")), ClockStatus::Stuck);
            assert!(desk.service.stuck(10).unwrap()[0].cause.en.starts_with("pause_when"));

            desk.reload(DESK);
            migrate(&desk);
            assert_eq!((minutes_used(&desk), only_clock(&desk).fault), (120, None));
            assert_sound(&desk.service);
        }
    }
}

#[test]
fn a_corrected_field_mends_the_versions_on_which_a_condition_threw() {
    let config = DESK.replace("current.priority == 'P1'", "JSON.parse(current.extra).length > 0");
    for wrong in ["", "extra=nope"] {
        let desk = TestStore::new(&config);
        change(&desk, "Mon 10:00", &format!("{OPEN} {wrong}"));
        change(&desk, "Mon 11:00", "state=waiting");
        change(&desk, "Wed 11:00", "state=open");
        change(&desk, "Wed 12:00", "state=resolved");
        let stuck = matching(&desk, "is:stuck");
        change(&desk, "Thu 10:00", "extra=0");
        if !wrong.is_empty() {
            assert_eq!(matching(&desk, "is:stuck").len(), 1, "it may be a real change");
            backdate(&desk, "Mon 10:00", "extra=0");
        }
        let met = matching(&desk, "is:met");
        assert_eq!((met[0].id, minutes_used(&desk)), (stuck[0].id, 120), "{wrong}");
        assert_sound(&desk.service);
    }
}

#[test]
fn a_start_far_ahead_is_stuck_until_it_is_corrected() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", &format!("{OPEN} opened=2028-03-01T08:00:00Z"));
    change(&desk, "Mon 11:00", "state=resolved");
    assert!(desk.service.stuck(10).unwrap()[0].cause.en.contains("more than a day after"));
    change(&desk, "Mon 12:00", "opened=2027-03-01T08:00:00Z");
    assert_eq!((minutes_used(&desk), only_clock(&desk).fault), (180, None));
}

#[test]
fn pruning_one_sla_leaves_another_its_start_field() {
    let respond = DESK
        .replace("slas.resolve", "slas.respond")
        .replace("!= 'resolved'", "== 'new'")
        .replace("== 'resolved'", "!= 'new'");
    let desk = TestStore::new(&respond);
    change(&desk, "Mon 10:00", "state=new priority=P2 team=office opened=2027-03-01T09:00:00Z");
    change(&desk, "Mon 11:00", "state=open");
    desk.clock.set(week("Thu 10:00"));
    assert_eq!(desk.service.prune(Duration::hours(1)).unwrap().clocks, 1);
    desk.reload(DESK);
    assert_eq!(only_clock(&desk).started(), week("Mon 09:00"));
}

#[test]
fn a_late_change_after_the_last_pruned_version_has_its_place() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", OPEN);
    change(&desk, "Mon 11:00", "state=resolved");
    desk.clock.set(week("Thu 10:00"));
    assert_eq!(desk.service.prune(Duration::hours(1)).unwrap().clocks, 1);
    backdate(&desk, "Tue 10:00", "state=open");
    assert_eq!(only_clock(&desk).started(), week("Tue 10:00"));
}

#[test]
fn a_clock_is_stuck_since_the_version_that_made_it_so() {
    let desk = TestStore::new(DESK);
    let assert_stuck_since = |time| {
        assert_eq!(desk.service.stuck(10).unwrap()[0].since, week(time));
        let found = desk.service.inspect_sla_clock(only_clock(&desk).id).unwrap();
        assert_eq!(found.stuck_since, Some(week(time)));
    };
    change(&desk, "Mon 10:00", "state=open priority=P2 team=ofice opened=2027-01-26T10:00:00Z");
    assert_stuck_since("Mon 10:00");
    change(&desk, "Mon 11:00", "state=waiting");
    assert_stuck_since("Mon 10:00");
    change(&desk, "Mon 12:00", "team=office");
    change(&desk, "Mon 13:00", "team=nobody");
    change(&desk, "Mon 14:00", "owner=net");
    assert_stuck_since("Mon 13:00");
}

#[test]
fn an_unreadable_start_is_mended_by_a_readable_one() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", &format!("{OPEN} opened=yesterday-ish"));
    assert_eq!(only_clock(&desk).status(week("Mon 10:00")), ClockStatus::Stuck);
    change(&desk, "Mon 11:00", "opened=2027-03-01T08:00:00Z");
    assert_eq!(minutes_used(&desk), 180);
}

#[test]
fn a_clock_keeps_its_definition_until_it_is_migrated() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", OPEN);
    desk.reload(&DESK.replace("8h", "6h"));
    change(&desk, "Mon 11:00", "summary=printer");
    backdate(&desk, "Mon 10:30", "owner=network");
    assert_eq!(only_clock(&desk).figures.due, Some(week("Tue 09:00")));
    assert_eq!(matching(&desk, "is:outdated").len(), 1);
    migrate(&desk);
    assert_eq!(only_clock(&desk).figures.due, Some(week("Mon 16:00")));
    assert!(matching(&desk, "is:outdated").is_empty());
}

#[test]
fn a_new_sla_reaches_old_records_without_sending_what_has_passed() {
    let desk = TestStore::new(DESK.split("[slas").next().unwrap());
    change(&desk, "Mon 10:00", OPEN);
    change(&desk, "Mon 11:00", "state=waiting");
    change(&desk, "Mon 12:00", "state=open");
    desk.clock.set(week("Mon 16:00"));
    desk.reload(DESK);
    assert_eq!(minutes_used(&desk), 300);
    tick(&desk, "Tue 10:00");
    assert_eq!(sent(&desk), [100]);
    assert_sound(&desk.service);
}

#[test]
fn a_damaged_clock_is_worked_out_again() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", OPEN);
    desk.sandbox.database().execute("UPDATE clocks SET course = 'x'", []).unwrap();
    desk.service.repair().unwrap();
    assert_eq!(desk.service.stuck(10).unwrap()[0].remedy, Remedy::MigrateClock);
    change(&desk, "Mon 12:00", "summary=printer");
    assert_eq!((minutes_used(&desk), only_clock(&desk).fault), (120, None));
    tick(&desk, "Mon 14:00");
    assert_eq!(sent(&desk), [50]);
}

#[test]
fn pruning_spares_the_history_that_a_clock_needs_and_shows_in_the_report() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", &format!("{OPEN} opened=2027-03-01T09:00:00Z"));
    change(&desk, "Mon 11:00", "state=waiting");
    desk.clock.set(week("Wed 10:00"));
    assert_eq!(desk.service.prune(Duration::hours(1)).unwrap().versions, 0);
    change(&desk, "Wed 10:00", "state=resolved");
    desk.clock.set(week("Thu 10:00"));
    let pruned = desk.service.prune(Duration::hours(1)).unwrap();
    assert_eq!((pruned.clocks, pruned.versions), (1, 2));
    let cut = |from| {
        desk.service
            .report(&ReportRequest { from, ..ReportRequest::default() })
            .unwrap()
            .pruned_before
    };
    assert_eq!((cut(None), cut(Some(week("Thu 09:00")))), (Some(week("Thu 09:00")), None));

    let too_old = DatedChange { at: week("Tue 10:00"), values: fields("state=open"), actor: None };
    assert_eq!(
        desk.service.set_record_at("INC-1", &too_old).unwrap_err().kind,
        ErrorKind::Conflict
    );
    let rows = [("INC-1", "Mon 10:00", OPEN), ("INC-1", "Tue 10:00", OPEN)];
    assert_eq!(import(&desk, history(), &rows).unwrap().pruned, 2);
    change(&desk, "Thu 11:00", "state=open");
    backdate(&desk, "Thu 10:30", "state=open");
    assert_eq!(only_clock(&desk).started(), week("Thu 10:30"));
}
