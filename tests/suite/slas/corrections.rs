//! What counts as the correction of a value that a clock cannot use, and what does not.

use serde_json::json;
use waitdeck::clock::Timestamp;
use waitdeck::model::{Correction, DatedChange};

use super::imports::{history, import};
use super::{DESK, OPEN, backdate, change, fields, matching, minutes_used, only_clock, week};
use crate::support::{Sandbox, TestStore, assert_sound};

pub fn on_friday(config: &str) -> TestStore {
    let desk = TestStore::new(config);
    desk.clock.set(week("Fri 12:00"));
    desk
}

type Place = (Option<String>, Option<Timestamp>);

pub fn correction(field: &str, time: Option<&str>) -> Place {
    (Some(field.to_owned()), time.map(week))
}

/// The field and the time of the change that the only clock asks for.
pub fn asked_for(desk: &TestStore) -> Place {
    let Correction { field, at, .. } = only_clock(desk).correction.unwrap();
    (field, at)
}

#[test]
fn a_reassignment_does_not_correct_a_misspelt_team() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", OPEN);
    change(&desk, "Mon 11:00", "team=ofice");
    change(&desk, "Mon 16:00", "team=late");
    change(&desk, "Mon 17:00", "team=office");
    change(&desk, "Mon 18:00", "state=resolved");
    let stuck = only_clock(&desk);
    assert_eq!(stuck.allowed(), None);
    assert_eq!(asked_for(&desk), correction("team", Some("Mon 11:00")));
    let cause = stuck.fault.unwrap().message.en;
    assert!(cause.contains("\"team\" was \"ofice\" from 2027-03-01T11:00:00Z to"), "{cause}");

    backdate(&desk, "Mon 11:00", "team=office");
    assert_eq!((minutes_used(&desk), only_clock(&desk).correction), (420, None));
    assert_sound(&desk.service);
}

#[test]
fn one_dated_correction_mends_all_the_rows_that_repeat_the_value() {
    let desk = on_friday(DESK);
    let rows = [
        ("INC-1", "Mon 10:00", "state=open priority=P2 team=nobody"),
        ("INC-1", "Mon 11:00", "state=waiting priority=P2 team=nobody"),
        ("INC-1", "Mon 12:00", "state=open priority=P2 team=nobody"),
    ];
    import(&desk, history(), &rows).unwrap();
    assert_eq!(asked_for(&desk), correction("team", Some("Mon 10:00")));
    backdate(&desk, "Mon 10:00", "team=office");
    backdate(&desk, "Mon 13:00", "state=open priority=P1 team=nobody");
    backdate(&desk, "Mon 14:00", "state=resolved priority=P1 team=nobody");
    import(&desk, history(), &rows).unwrap();
    assert_eq!((minutes_used(&desk), matching(&desk, "is:met .team:office").len()), (180, 1));
}

#[test]
fn a_team_that_is_filled_in_counts_from_when_it_was_missing() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", "state=open priority=P2");
    assert_eq!(asked_for(&desk), correction("team", None));
    change(&desk, "Mon 11:00", "team=ofice");
    assert_eq!(asked_for(&desk), correction("team", Some("Mon 11:00")));
    change(&desk, "Mon 12:00", "team=office");
    assert_eq!((minutes_used(&desk), only_clock(&desk).fault), (120, None));
}

#[test]
fn a_typo_that_is_close_to_two_schedules_needs_a_dated_correction() {
    let desk =
        TestStore::new(&format!("{DESK}[schedules.lane]\nhours = {{ mon = '08:00-09:00' }}"));
    change(&desk, "Mon 10:00", "state=open priority=P2 team=lame");
    change(&desk, "Mon 11:00", "team=late");
    assert_eq!(matching(&desk, "is:stuck").len(), 1);
}

#[test]
fn a_later_value_does_not_correct_a_zone_a_duration_or_what_a_condition_threw_on() {
    let throwing = "when = '({ high: true, low: false })[current.x].valueOf()', duration = '8h'";
    for (target, wrong, other, right) in [
        ("when = 'true', duration = '8h', zone_field = 'x'", "Mars", "Asia/Tokyo", "Europe/Berlin"),
        ("when = 'true', field = 'x'", "soon", "2h", "8h"),
        (throwing, "hgih", "low", "high"),
    ] {
        let desk =
            TestStore::new(&DESK.replace("targets = [", &format!("targets = [{{ {target} }},")));
        change(&desk, "Mon 10:00", &format!("{OPEN} x={wrong}"));
        change(&desk, "Mon 11:00", &format!("x={other}"));
        assert_eq!(asked_for(&desk), correction("x", Some("Mon 10:00")), "{wrong}");
        backdate(&desk, "Mon 10:00", &format!("x={right}"));
        assert_eq!((minutes_used(&desk), only_clock(&desk).fault), (60, None), "{wrong}");
    }
}

#[test]
fn no_value_corrects_a_misspelt_variable() {
    let pause_when = "current.state == 'waiting' || !current.owner && curent.held";
    let desk = TestStore::new(&DESK.replace("current.state == 'waiting'", pause_when));
    change(&desk, "Mon 10:00", OPEN);
    change(&desk, "Mon 11:00", "owner=network held=true");
    assert_eq!((matching(&desk, "is:stuck").len(), only_clock(&desk).correction), (1, None));
}

#[test]
fn a_dated_correction_reaches_a_field_that_the_condition_does_not_name() {
    let pause_when = "(ticket => JSON.parse(ticket.hold))(current)";
    let desk = TestStore::new(&DESK.replace("current.state == 'waiting'", pause_when));
    change(&desk, "Mon 10:00", OPEN);
    let at = Some(week("Mon 10:00"));
    assert_eq!(asked_for(&desk), (None, at));
    desk.clock.set(week("Mon 11:00"));
    backdate(&desk, "Mon 10:00", "hold=false");
    assert_eq!((minutes_used(&desk), only_clock(&desk).fault), (60, None));
}

#[test]
fn a_clock_that_stopped_on_a_wrong_row_is_grouped_by_its_correction() {
    let corrections: [fn(&TestStore); 3] = [
        |desk| backdate(desk, "Mon 12:00", "team=office"),
        |desk| change(desk, "Fri 13:00", "team=office"),
        |desk| {
            import(desk, history(), &[("INC-1", "Mon 12:00", "state=resolved team=office")])
                .unwrap();
        },
    ];
    for correct in corrections {
        let desk = on_friday(DESK);
        backdate(&desk, "Mon 10:00", OPEN);
        backdate(&desk, "Mon 12:00", "state=resolved team=ofice kind=mial");
        correct(&desk);
        assert_eq!(matching(&desk, "is:met .team:office").len(), 1);
        change(&desk, "Fri 14:00", "team=late");
        backdate(&desk, "Mon 12:00", "kind=mail");
        assert_eq!(matching(&desk, "is:met .team:office .kind:mail").len(), 1);
    }
}

#[test]
fn the_printed_remedy_mends_the_clock() {
    let desk = Sandbox::new(DESK);
    for (time, values) in [("10", "team=ofice"), ("12", "team=late"), ("16", "state=resolved")] {
        let line =
            format!("record set A state=open priority=P2 {values} --at 2020-03-02T{time}:00Z");
        desk.json(&line.split(' ').collect::<Vec<_>>());
    }
    let remedy = "record set A team=VALUE --at 2020-03-02T10:00:00Z";
    for command in [&["stuck"][..], &["sla", "show", "1"]] {
        let printed = String::from_utf8(desk.run(command).stdout).unwrap();
        assert!(printed.contains(remedy), "{printed}");
    }
    desk.json(&remedy.replace("VALUE", "office").split(' ').collect::<Vec<_>>());
    assert_eq!(desk.json(&["sla", "list", "is:met"])[0]["used"].as_f64(), Some(10_800.0));
}

#[test]
fn a_reported_actor_cannot_pass_for_a_user_of_the_program() {
    let desk = on_friday(DESK);
    let service = desk.service.acting_as("desk (api)");
    for (hour, name) in (10..).zip(["Ann", " ", "root (cli)", "System"]) {
        let at = week(&format!("Mon {hour}:00"));
        let change =
            DatedChange { at, values: fields(&format!("n={hour}")), actor: Some(name.into()) };
        service.set_record_at("A", &change).unwrap();
    }
    let versions = service.record_history("A", None, 10).unwrap();
    let actors: Vec<_> = versions.iter().map(|version| &version.actor).collect();
    let expected =
        ["Ann", "desk (api)", "\"root (cli)\" via desk (api)", "\"System\" via desk (api)"];
    assert_eq!(json!(actors), json!(expected));
}
