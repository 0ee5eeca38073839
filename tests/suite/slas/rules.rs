//! When a clock starts, counts, is breached and ends.

use waitdeck::ErrorKind;
use waitdeck::clock::Duration;
use waitdeck::model::{ClockState, ClockStatus, DatedChange};

use super::{DESK, OPEN, backdate, change, fields, matching, minutes_used, only_clock, week};
use crate::support::{TestStore, assert_sound};

fn opened(config: &str) -> TestStore {
    let desk = TestStore::new(config);
    change(&desk, "Mon 10:00", OPEN);
    desk
}

fn status(desk: &TestStore) -> ClockStatus {
    only_clock(desk).status(desk.clock.now())
}

#[test]
fn stopping_exactly_on_time_is_met_and_any_later_is_breached() {
    for (time, expected, used) in
        [("Tue 09:00", ClockStatus::Met, 480), ("Tue 09:30", ClockStatus::Breached, 510)]
    {
        let desk = opened(DESK);
        assert_eq!(only_clock(&desk).figures.due, Some(week("Tue 09:00")));
        change(&desk, time, "state=resolved");
        assert_eq!((status(&desk), minutes_used(&desk)), (expected, used));
        assert_eq!(only_clock(&desk).ended(), Some(week(time)));
        assert_sound(&desk.service);
    }
}

#[test]
fn a_clock_that_is_due_at_closing_time_is_breached_that_evening() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 13:00", "state=open priority=P1 team=office");
    change(&desk, "Mon 18:00", "state=resolved");
    assert_eq!((status(&desk), minutes_used(&desk)), (ClockStatus::Breached, 240));
}

#[test]
fn a_pause_moves_the_due_time_by_its_working_time() {
    let desk = opened(DESK);
    change(&desk, "Mon 12:00", "state=waiting");
    assert_eq!((status(&desk), only_clock(&desk).figures.due), (ClockStatus::Paused, None));
    change(&desk, "Tue 12:00", "state=open");
    let clock = only_clock(&desk);
    assert_eq!(clock.figures.due, Some(week("Wed 09:00")));
    assert_eq!(clock.paused(desk.clock.now()), Duration::hours(9));
}

#[test]
fn a_new_team_or_target_never_recounts_the_past() {
    let desk = opened(DESK);
    change(&desk, "Mon 16:00", "team=late");
    assert_eq!(only_clock(&desk).figures.due, Some(week("Mon 18:00")));
    assert_eq!(status(&desk), ClockStatus::AtRisk);

    let desk = opened(DESK);
    change(&desk, "Mon 16:00", "priority=P1");
    assert_eq!(
        (status(&desk), only_clock(&desk).figures.due),
        (ClockStatus::Breached, Some(week("Mon 16:00")))
    );
    change(&desk, "Mon 16:10", "priority=P3");
    assert_eq!(status(&desk), ClockStatus::Breached, "a breach stays");
}

#[test]
fn the_last_target_stays_when_none_matches() {
    let desk = opened(DESK);
    change(&desk, "Mon 16:00", "priority=none team=late");
    assert_eq!(only_clock(&desk).figures.due, Some(week("Mon 18:00")));
}

#[test]
fn working_days_end_at_the_time_of_day_of_the_start() {
    for (start, due) in [
        ("Mon 10:00", week("Thu 10:00")),
        ("Mon 07:00", week("Wed 17:00")),
        ("Sat 12:00", week("Wed 17:00") + Duration::days(7)),
    ] {
        let desk = TestStore::new(DESK);
        change(&desk, start, "state=open priority=P3 team=office");
        assert_eq!(only_clock(&desk).figures.due, Some(due), "{start}");
    }
}

#[test]
fn only_the_first_clock_counts_from_the_start_field() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 12:00", &format!("{OPEN} opened=2027-03-01T09:00"));
    change(&desk, "Mon 13:00", "state=resolved");
    change(&desk, "Tue 10:00", "state=open");
    let starts: Vec<_> =
        matching(&desk, "").iter().map(waitdeck::model::SlaClock::started).collect();
    assert_eq!(starts, [week("Mon 09:00"), week("Tue 10:00")]);
}

#[test]
fn a_stopped_clock_may_go_on_but_a_cancelled_one_does_not() {
    let desk = opened(&format!("{DESK}reopen = 'continue'"));
    change(&desk, "Mon 12:00", "state=resolved");
    change(&desk, "Tue 10:00", "state=open");
    let clock = only_clock(&desk);
    assert_eq!(
        (clock.figures.due, clock.paused(week("Tue 10:00"))),
        (Some(week("Tue 16:00")), Duration::ZERO)
    );
    change(&desk, "Tue 11:00", "state=withdrawn");
    change(&desk, "Tue 12:00", "state=open");
    let states: Vec<_> = matching(&desk, "").iter().map(waitdeck::model::SlaClock::state).collect();
    assert_eq!(states, [ClockState::Cancelled, ClockState::Running]);
}

#[test]
fn a_value_that_changed_nothing_on_arrival_counts_once_an_earlier_one_arrives() {
    let desk = TestStore::new(DESK);
    desk.clock.set(week("Tue 13:00"));
    backdate(&desk, "Tue 12:00", "state=open");
    backdate(&desk, "Mon 10:00", OPEN);
    let id = only_clock(&desk).id;
    backdate(&desk, "Mon 12:00", "state=waiting");
    backdate(&desk, "Mon 12:00", "state=waiting");
    assert_eq!(
        (only_clock(&desk).id, only_clock(&desk).figures.due),
        (id, Some(week("Wed 09:00")))
    );
    assert_eq!(desk.service.record("INC-1").unwrap().fields, fields(OPEN));
    let history = desk.service.record_history("INC-1", None, 10).unwrap();
    let times: Vec<_> = history.iter().map(|version| version.at).collect();
    assert_eq!(times, ["Mon 10:00", "Mon 12:00", "Tue 12:00"].map(week));
    assert_sound(&desk.service);
}

#[test]
fn a_time_that_lies_ahead_is_refused() {
    let desk = TestStore::new(DESK);
    let change = DatedChange { at: week("Mon 11:00"), values: fields(OPEN), actor: None };
    let error = desk.service.set_record_at("INC-1", &change).unwrap_err();
    assert_eq!((error.kind, error.field.as_deref()), (ErrorKind::Invalid, Some("at")));
    assert!(desk.service.record("INC-1").is_err());
}

#[test]
fn a_record_without_a_clock_is_told_which_condition_kept_it() {
    let desk = TestStore::new(DESK);
    for (values, why) in [
        ("state=resolved", "start_when does not hold"),
        ("state=withdrawn", "cancel_when holds"),
        ("state=open priority=P9", "No target matches"),
    ] {
        change(&desk, "Mon 10:00", values);
        let found = desk.service.record_clocks("INC-1").unwrap();
        assert!(found.clocks.is_empty() && found.idle[0].1.en.starts_with(why), "{found:?}");
    }
}

#[test]
fn deleting_a_record_takes_its_clocks_and_their_alerts_along() {
    let desk = opened(DESK);
    assert_eq!(desk.service.delete_record("INC-1", None).unwrap(), 1);
    assert!(matching(&desk, "").is_empty());
    assert_eq!(desk.service.summary().unwrap().timers.waiting, 0);
}

#[test]
fn a_working_day_of_night_shifts_is_one_shift_from_any_start() {
    let nights = DESK.replace("15:00-23:00", "22:00-06:00").replace("3wd", "1wd");
    for start in [
        "Mon 02:00",
        "Mon 12:00",
        "Mon 23:00",
        "Tue 02:00",
        "Fri 02:00",
        "Fri 23:00",
        "Sat 02:00",
        "Sat 12:00",
    ] {
        let desk = TestStore::new(&nights);
        change(&desk, start, "state=open priority=P3 team=late");
        assert_eq!(only_clock(&desk).allowed(), Some(Duration::hours(8)), "{start}");
    }
}
