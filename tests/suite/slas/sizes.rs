//! Long histories of one record. `WAITDECK_VERSIONS` sets their length.

use waitdeck::clock::Duration;
use waitdeck::model::DatedChange;
use waitdeck::service::RecordRow;

use super::imports::history;
use super::{DESK, fields, filter, week};
use crate::support::TestStore;

fn length() -> u64 {
    std::env::var("WAITDECK_VERSIONS").map_or(400, |count| count.parse().unwrap())
}

/// Imports a record whose state goes to and fro between `open` and `other`, once a minute.
fn to_and_fro(config: &str, team: &str, other: &str) -> TestStore {
    let desk = TestStore::new(config);
    desk.clock.set(week("Mon 10:00") + Duration::minutes(length().cast_signed()));
    let mut import = desk.service.import_records(history()).unwrap();
    for number in 0..length() {
        let state = if number % 2 == 0 { "open" } else { other };
        let values = fields(&format!("state={state} priority=P2 team={team} summary=s{number}"));
        let at = Some(week("Mon 10:00") + Duration::minutes(number.cast_signed()));
        import.push(&RecordRow { number, key: "A".into(), values, at, actor: None }).unwrap();
    }
    assert_eq!(import.commit(|_, _| {}).unwrap().new, 1);
    desk
}

fn count(desk: &TestStore, text: &str) -> u64 {
    desk.service.count_sla_clocks(&filter(text)).unwrap()
}

fn change_at_the_beginning(desk: &TestStore) {
    let change = DatedChange { at: week("Mon 09:00"), values: fields("owner=x"), actor: None };
    desk.service.set_record_at("A", &change).unwrap();
}

#[test]
fn many_clocks_keep_their_ids_when_they_are_worked_out_again() {
    let desk = to_and_fro(DESK, "office", "resolved");
    change_at_the_beginning(&desk);
    let clocks = desk.service.record_clocks("A").unwrap().clocks;
    assert!(clocks.iter().map(|clock| clock.id.cast_unsigned()).eq(1..=length() / 2));
    assert_eq!(count(&desk, "is:met"), length() / 2);
}

#[test]
fn one_clock_may_pause_many_times() {
    let desk = to_and_fro(DESK, "24x7", "waiting");
    change_at_the_beginning(&desk);
    let used = super::minutes_used(&desk);
    assert_eq!(used.cast_unsigned(), length() / 2);
}

#[test]
fn one_correction_mends_a_long_history_with_an_unknown_team() {
    for (other, clocks) in [("resolved", length() / 2), ("waiting", 1)] {
        let desk = to_and_fro(DESK, "ofice", other);
        assert_eq!(count(&desk, "is:stuck"), clocks);
        desk.service.set_record("A", &fields("team=office")).unwrap();
        assert_eq!((count(&desk, "is:stuck"), count(&desk, "")), (0, clocks));
    }
}

#[test]
fn conditions_that_need_a_worker_for_each_version_get_through_a_long_history() {
    let config = DESK.replace("when = \"current", "when = \"Date.now() > 0 && current");
    assert_eq!(count(&to_and_fro(&config, "office", "resolved"), "is:met"), length() / 2);
}
