//! Which definition a late version gets after the config has changed.

use waitdeck::clock::Duration;
use waitdeck::model::Remedy;

use super::{DESK, OPEN, backdate, change, matching, week};
use crate::support::TestStore;

/// A ticket that was opened on Monday, and a config that has changed on Wednesday.
fn changed_on_wednesday(ticket: &str, config: &str) -> TestStore {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", ticket);
    desk.clock.set(week("Wed 12:00"));
    desk.reload(config);
    desk.clock.set(week("Fri 12:00"));
    desk
}

#[test]
fn a_clock_gets_the_definition_of_its_time_in_any_order_of_arrival() {
    for (reopened, hours) in [("Tue 10:00", 8), ("Thu 10:00", 100)] {
        let changes = [("Mon 12:00", "state=resolved"), (reopened, "state=open")];
        for order in [[0, 1], [1, 0]] {
            let desk = changed_on_wednesday(OPEN, &DESK.replace("8h", "100h"));
            for (time, values) in order.map(|index| changes[index]) {
                backdate(&desk, time, values);
            }
            let targets: Vec<_> =
                matching(&desk, "").iter().map(|it| it.allowed().unwrap()).collect();
            assert_eq!(targets, [8, hours].map(Duration::hours), "{reopened} {order:?}");
        }
    }
}

#[test]
fn a_wider_definition_starts_no_clock_before_its_time() {
    let desk = changed_on_wednesday(OPEN, &DESK.replace("'P3'", "'P4'"));
    backdate(&desk, "Mon 11:00", "state=resolved");
    backdate(&desk, "Tue 10:00", "state=open priority=P4");
    backdate(&desk, "Tue 11:00", "note=x");
    assert_eq!(matching(&desk, "").len(), 1);
    change(&desk, "Fri 13:00", "note=y");
    assert_eq!(matching(&desk, "is:live")[0].started(), week("Fri 13:00"));
}

#[test]
fn a_late_reopening_counts_in_the_schedule_of_its_time() {
    let ticket = "state=open priority=P2 team=late";
    let desk = changed_on_wednesday(ticket, &DESK.replace("15:00-23:00", "12:00-13:00"));
    backdate(&desk, "Mon 16:00", "state=resolved");
    backdate(&desk, "Tue 15:00", "state=open");
    assert_eq!(matching(&desk, "is:live")[0].figures.due, Some(week("Tue 23:00")));
}

#[test]
fn a_migration_is_the_remedy_only_if_the_config_has_changed_the_cause() {
    let (bad_team, bad_date) = ("state=open priority=P2 team=north", format!("{OPEN} opened=junk"));
    let with_north = format!("{DESK}[schedules.north]\nhours = {{ mon = '08:00-09:00' }}");
    for (ticket, config, remedy) in [
        (bad_team, DESK.replace("8h", "6h"), Remedy::EditRecord),
        (&bad_date, DESK.replace("8h", "6h"), Remedy::EditRecord),
        (bad_team, with_north, Remedy::MigrateClock),
        (&bad_date, DESK.replace("\"opened\"", "\"created\""), Remedy::MigrateClock),
    ] {
        let desk = changed_on_wednesday(ticket, &config);
        let id = matching(&desk, "is:stuck")[0].id;
        let advice = desk.service.inspect_sla_clock(id).unwrap().advice.unwrap();
        assert_eq!(advice.remedy, remedy, "{config}");
    }
}

#[test]
fn a_schedule_that_was_added_during_a_clocks_life_stays_as_it_was_at_first() {
    let with_team = |hours| format!("[schedules.new]\nhours = {{ mon-fri = '{hours}' }}\n{DESK}");
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", OPEN);
    desk.reload(&with_team("14:00-17:00"));
    change(&desk, "Mon 11:00", "team=new");
    change(&desk, "Mon 16:00", "state=resolved");
    desk.clock.set(week("Fri 12:00"));
    desk.reload(&with_team("08:00-17:00"));
    backdate(&desk, "Mon 12:00", "note=x");
    assert_eq!(matching(&desk, "is:outdated")[0].used(desk.clock.now()), Duration::hours(3));
}
