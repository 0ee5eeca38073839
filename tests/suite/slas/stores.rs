//! Clocks in a store that is shared, copied or upgraded.

use waitdeck::clock::Clock;
use waitdeck::model::{DatedChange, Filter, Page};

use super::{DESK, OPEN, change, fields, matching, minutes_used, only_clock, sent, tick, week};
use crate::support::{Sandbox, TestStore, assert_sound, at};

#[test]
fn two_services_that_write_and_fire_at_once_agree_on_one_clock() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", OPEN);
    desk.clock.set(week("Mon 16:00"));
    std::thread::scope(|threads| {
        for (config, state, offset) in [("config.toml", "waiting", 1), ("none.toml", "open", 2)] {
            let service = desk.sandbox.service_with(config, &desk.clock);
            threads.spawn(move || {
                for pair in (0..20).rev() {
                    let at = week(&format!("Mon 11:{:02}", pair * 2 + offset));
                    let values = fields(&format!("state={state}"));
                    service
                        .set_record_at("INC-1", &DatedChange { at, values, actor: None })
                        .unwrap();
                    service.tick().unwrap();
                }
            });
        }
    });
    assert_eq!((minutes_used(&desk), sent(&desk)), (340, vec![50]));
}

#[test]
fn a_backup_goes_on_with_its_clocks_their_definitions_and_their_alerts() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", OPEN);
    tick(&desk, "Mon 14:00");
    let config = DESK.replace("8h", "6h");
    desk.reload(&config);
    let sandbox = Sandbox::new(&config);
    let backup = sandbox.path("backup.db");
    desk.service.backup(&backup).unwrap();
    sandbox.service_with("none.toml", &desk.clock).restore(&backup).unwrap();
    let copy =
        TestStore { service: sandbox.service(&desk.clock), sandbox, clock: desk.clock.clone() };
    assert_eq!(only_clock(&copy), only_clock(&desk));
    tick(&copy, "Tue 08:59");
    assert_eq!((sent(&copy), matching(&copy, "is:outdated").len()), (vec![50], 1));
    tick(&copy, "Tue 09:00");
    assert_eq!(sent(&copy), [50, 100]);
}

#[test]
fn the_records_of_the_first_format_get_clocks() {
    let sandbox = Sandbox::new(
        "[slas.any]
        start_when = 'true'
        stop_when = 'current.done == true'
        targets = [{ duration = '30d' }]",
    );
    sandbox.write("store.db", std::fs::read(crate::format::STORE).unwrap());
    let service = sandbox.service(&Clock::manual(at("2027-03-01T13:00:00Z")));
    service.tick().unwrap();
    let mut records = service.records("", None, 100).unwrap();
    records.retain(|record| !record.key.starts_with('@'));
    let mut clocks = service.sla_clocks(&Filter::default(), &Page::First, 100).unwrap();
    clocks.sort_by(|one, other| one.record.cmp(&other.record));
    let starts: Vec<_> = clocks.iter().map(|clock| (&clock.record, clock.started())).collect();
    assert_eq!(starts, records.iter().map(|it| (&it.key, it.updated)).collect::<Vec<_>>());

    let done = DatedChange { at: records[0].updated, values: fields("done=true"), actor: None };
    service.set_record_at(&records[0].key, &done).unwrap();
    assert_eq!(service.sla_clock(clocks[0].id).unwrap().ended(), Some(done.at));
    assert_sound(&service);
}
