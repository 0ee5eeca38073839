//! When a clock takes a value from another version, and that it says so.

use waitdeck::model::Borrowed;

use super::corrections::{asked_for, correction, on_friday};
use super::imports::{history, import};
use super::{DESK, OPEN, backdate, change, matching, minutes_used, only_clock, week};
use crate::support::{TestStore, assert_sound};

const OPENED: &str = "opened=2027-03-01T09:00:00Z";

#[test]
fn a_change_before_the_first_export_takes_what_it_lacks_from_that() {
    let export = format!("{OPEN} {OPENED}");
    let changes = [("Mon 12:00", "owner=network"), ("Tue 10:00", export.as_str())];
    for order in [[0, 1], [1, 0]] {
        let desk = on_friday(DESK);
        for (time, values) in order.map(|index| changes[index]) {
            backdate(&desk, time, values);
        }
        let clock = only_clock(&desk);
        assert_eq!(
            (clock.started(), clock.figures.due),
            (week("Mon 09:00"), Some(week("Mon 17:00")))
        );
        let (needed_at, given_at) = (week("Mon 12:00"), week("Tue 10:00"));
        let borrowed = Borrowed { field: "opened".into(), value: None, needed_at, given_at };
        assert_eq!(clock.borrowed, [borrowed]);

        backdate(&desk, "Tue 10:00", "opened=2027-03-01T08:00:00Z");
        assert_eq!(only_clock(&desk).figures.due, Some(week("Mon 16:00")));
        assert_sound(&desk.service);
    }
}

#[test]
fn a_pause_before_the_first_export_counts_from_its_own_time() {
    let desk = on_friday(DESK);
    backdate(&desk, "Mon 14:00", &format!("{OPEN} {OPENED}"));
    backdate(&desk, "Mon 12:00", "state=waiting");
    let clock = only_clock(&desk);
    assert_eq!((clock.started(), clock.figures.due), (week("Mon 09:00"), Some(week("Tue 10:00"))));
    assert_sound(&desk.service);
}

#[test]
fn versions_before_the_start_fields_own_date_take_nothing() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 08:00", "state=open");
    change(&desk, "Wed 10:00", &format!("{OPEN} opened=2027-03-03T09:00:00Z"));
    let clock = only_clock(&desk);
    assert_eq!((clock.started(), clock.borrowed), (week("Wed 09:00"), vec![]));
}

#[test]
fn an_emptied_team_is_filled_only_by_the_one_from_before() {
    for (next, stuck) in [("office", 0), ("late", 1)] {
        let desk = TestStore::new(DESK);
        change(&desk, "Mon 10:00", OPEN);
        change(&desk, "Mon 11:00", "team=");
        assert_eq!(asked_for(&desk), correction("team", Some("Mon 11:00")));
        change(&desk, "Mon 12:00", &format!("team={next}"));
        assert_eq!(matching(&desk, "is:stuck").len(), stuck);
        assert_eq!(only_clock(&desk).borrowed.len(), 1 - stuck);
    }
}

#[test]
fn one_dated_correction_covers_the_empty_rows_after_it() {
    for first in ["team=office", "team="] {
        let desk = on_friday(DESK);
        let opening = format!("state=open priority=P2 {first}");
        let rows = [
            ("INC-1", "Mon 10:00", opening.as_str()),
            ("INC-1", "Mon 11:00", "state=open team="),
            ("INC-1", "Mon 12:00", "state=open team="),
            ("INC-1", "Mon 15:00", "state=resolved team=late"),
        ];
        import(&desk, history(), &rows).unwrap();
        backdate(&desk, if first == "team=" { "Mon 10:00" } else { "Mon 11:00" }, "team=office");
        assert_eq!((minutes_used(&desk), only_clock(&desk).fault), (300, None), "{first}");
    }
}

#[test]
fn a_correction_reaches_the_group_of_a_clock_whose_target_needs_no_team() {
    let config = DESK.replace("\"4h\", schedule_field = \"team\"", "\"4h\"");
    for time in ["Mon 10:00", "Fri 12:00"] {
        let desk = on_friday(&config);
        backdate(&desk, "Mon 10:00", "state=open priority=P1 team=ofice");
        backdate(&desk, "Mon 11:00", "state=resolved priority=P1 team=ofice");
        backdate(&desk, time, "team=office");
        assert_eq!(matching(&desk, "is:met .team:office").len(), 1, "{time}");
    }
}

#[test]
fn a_later_value_of_a_sound_field_does_not_lead_past_a_wrong_one() {
    let pause_when = "!!current.reason || JSON.parse(current.held)";
    let desk = TestStore::new(&DESK.replace("current.state == 'waiting'", pause_when));
    change(&desk, "Mon 10:00", &format!("{OPEN} held=N"));
    change(&desk, "Mon 12:00", "reason=vendor");
    assert_eq!(asked_for(&desk), (None, Some(week("Mon 10:00"))));
    backdate(&desk, "Mon 10:00", "held=false");
    assert_eq!((minutes_used(&desk), only_clock(&desk).fault), (120, None));
}

#[test]
fn typos_do_not_add_up_to_another_name() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", "state=open priority=P2 team=lime");
    change(&desk, "Mon 11:00", "team=lame");
    change(&desk, "Mon 12:00", "team=late");
    assert_eq!(asked_for(&desk), correction("team", Some("Mon 10:00")));
}

#[test]
fn a_correction_is_found_behind_any_number_of_wrong_values() {
    let desk = on_friday(DESK);
    for number in 0..110 {
        backdate(&desk, "Mon 10:00", &format!("state=open priority=P2 team=t{number}"));
    }
    backdate(&desk, "Mon 10:00", "team=office");
    assert_eq!(only_clock(&desk).fault, None);
}

#[test]
fn emptying_a_bad_start_does_not_correct_it() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", &format!("{OPEN} opened=junk"));
    change(&desk, "Mon 11:00", "opened=");
    assert_eq!(asked_for(&desk), correction("opened", Some("Mon 10:00")));
}

#[test]
fn a_cancelled_clock_takes_its_corrected_start_at_once() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", &format!("{OPEN} opened=junk"));
    change(&desk, "Mon 11:00", "state=withdrawn");
    change(&desk, "Mon 12:00", OPENED);
    assert_eq!(only_clock(&desk).started(), week("Mon 09:00"));
}

#[test]
fn a_pause_that_the_export_does_not_tell_of_counts_from_its_own_time() {
    let config = DESK.replace("current.state == 'waiting'", "current.hold == 'yes'");
    for earlier in ["hold=yes", "owner=network"] {
        let desk = on_friday(&config);
        backdate(&desk, "Mon 14:00", &format!("{OPEN} {OPENED}"));
        backdate(&desk, "Mon 13:00", "hold=yes");
        backdate(&desk, "Mon 12:00", earlier);
        assert_eq!(minutes_used(&desk), if earlier == "hold=yes" { 180 } else { 240 });
    }
}
