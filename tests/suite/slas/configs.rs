//! SLAs, actions and holidays that leave the config or run out.

use waitdeck::clock::Timestamp;
use waitdeck::model::{ClockOperation, ClockStatus, SlaClock};

use super::{DESK, OPEN, backdate, change, fields, matching, only_clock, sent, tick, week};
use crate::support::{TestStore, at};

fn without_slas() -> &'static str {
    DESK.split("[slas").next().unwrap()
}

fn migrate(desk: &TestStore, clock: &SlaClock) {
    let report = desk.service.operate(ClockOperation::Migrate, &[clock.id], None).unwrap();
    assert_eq!(report.refused, []);
}

#[test]
fn a_renamed_sla_lets_its_live_clocks_end_and_revives_none() {
    let config = format!("{DESK}reopen = 'continue'");
    let desk = TestStore::new(&config);
    change(&desk, "Mon 10:00", OPEN);
    desk.reload(&config.replace("slas.resolve", "slas.fix"));
    change(&desk, "Mon 11:00", "state=resolved");
    change(&desk, "Mon 12:00", "state=open");
    for is_worked_out_again in [false, true] {
        if is_worked_out_again {
            backdate(&desk, "Mon 10:30", "owner=network");
        }
        assert_eq!(matching(&desk, "sla:resolve")[0].ended(), Some(week("Mon 11:00")));
        assert_eq!(matching(&desk, "sla:fix is:live").len(), 1);
    }
}

#[test]
fn an_sla_that_comes_back_does_not_count_its_old_clocks_twice() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", OPEN);
    change(&desk, "Mon 11:00", "state=resolved");
    change(&desk, "Mon 12:00", "state=open");
    desk.reload(without_slas());
    migrate(&desk, &matching(&desk, "is:live")[0]);
    assert_eq!(matching(&desk, "").len(), 1);
    desk.reload(DESK);
    assert_eq!((matching(&desk, "is:met").len(), matching(&desk, "is:live").len()), (1, 1));
}

#[test]
fn a_clock_that_ended_as_it_began_keeps_its_definition() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", OPEN);
    change(&desk, "Mon 10:00", "state=resolved");
    change(&desk, "Mon 12:00", "owner=network");
    let before = only_clock(&desk);
    for config in [&DESK.replace("8h", "6h"), without_slas()] {
        desk.reload(config);
        backdate(&desk, "Mon 11:00", &format!("note={}", config.len()));
        assert_eq!(only_clock(&desk), before);
    }
}

#[test]
fn an_alert_whose_action_has_left_the_config_is_on_the_stuck_list() {
    let with =
        |alerts: &str| format!("{}alerts = [{alerts}]\n", DESK.split("alerts =").next().unwrap());
    let chat = "{ percent = 50, action = 'chat' }";
    // It is the action of the present timer, of a later one, or the second of one timer.
    for percent in [25, 100, 50] {
        let alerts = format!("{chat}, {{ percent = {percent}, action = 'pager' }}");
        let desk = TestStore::new(&format!("{}[actions.pager]\ncommand = ['true']", with(&alerts)));
        change(&desk, "Mon 10:00", OPEN);
        desk.reload(&with(chat));
        tick(&desk, if percent == 25 { "Mon 11:00" } else { "Mon 14:00" });
        let stuck = desk.service.stuck(10).unwrap();
        assert!(stuck.len() == 1 && stuck[0].cause.en.contains("pager"), "{percent}: {stuck:?}");
        desk.reload(&format!("{}[actions.pager]\ncommand = ['true']", with(chat)));
        assert!(desk.service.stuck(10).unwrap().is_empty());
    }
}

#[test]
fn a_clock_is_stuck_beyond_its_holidays_until_they_reach_further() {
    let config = |year: i32| {
        format!(
            "{DESK}[schedules.bavaria]
            hours = {{ mon-fri = '08:00-17:00' }}
            holidays = [{{ preset = 'DE-BY', last_year = {year} }}]"
        )
    };
    let desk = TestStore::new(&config(2027));
    desk.clock.set(at("2027-12-31T12:00:00Z"));
    for key in ["quick", "slow"] {
        desk.service.set_record(key, &fields("state=open priority=P2 team=bavaria")).unwrap();
    }
    desk.tick_at("2027-12-31T13:00:00Z");
    desk.service.set_record("quick", &fields("state=resolved")).unwrap();
    let stuck = desk.service.stuck(10).unwrap();
    assert!(stuck.len() == 2 && stuck[0].cause.en.contains("2027"), "{stuck:?}");

    desk.reload(&config(2028));
    for clock in matching(&desk, "is:stuck") {
        migrate(&desk, &clock);
    }
    assert_eq!(matching(&desk, "record:quick")[0].status(desk.clock.now()), ClockStatus::Met);
    assert_eq!(matching(&desk, "is:live")[0].figures.due, Some(at("2028-01-03T11:00:00Z")));
    desk.tick_at("2027-12-31T16:00:00Z");
    assert_eq!(sent(&desk), [50]);
}

/// A ticket that was open with P2, P4, P2 and P4 for an hour each. P4 has no target.
fn desk_with_gaps() -> TestStore {
    let desk = TestStore::new(DESK);
    for (hour, priority) in [(8, "P2"), (10, "P4"), (12, "P2"), (14, "P4")] {
        change(&desk, &format!("Mon {hour:02}:00"), &format!("{OPEN} priority={priority}"));
        change(&desk, &format!("Mon {:02}:00", hour + 1), "state=resolved");
    }
    desk.clock.set(week("Tue 09:00"));
    desk.reload(&DESK.replace("'P3'", "'P4'"));
    desk
}

fn starts(desk: &TestStore) -> Vec<Timestamp> {
    matching(desk, "").iter().map(SlaClock::started).collect()
}

#[test]
fn a_late_version_does_not_have_the_past_judged_by_todays_definition() {
    let desk = desk_with_gaps();
    change(&desk, "Tue 10:00", "state=open");
    let before = matching(&desk, "");
    assert_eq!(starts(&desk), ["Mon 08:00", "Mon 12:00", "Tue 10:00"].map(week));
    backdate(&desk, "Tue 09:30", "owner=network");
    assert_eq!(matching(&desk, "")[..2], before[..2]);
    desk.reload(&DESK.replace("'P3'", "'P4'").replace("8h", "6h"));
    backdate(&desk, "Mon 08:30", "owner=desk");
    assert_eq!(starts(&desk), ["Mon 08:00", "Mon 12:00", "Tue 10:00"].map(week));

    backdate(&desk, "Mon 10:00", "priority=P2");
    let added = &matching(&desk, "")[1];
    assert_eq!((added.started(), added.config), (week("Mon 10:00"), before[0].config));
}

#[test]
fn a_migration_reaches_back_to_the_clock_before_and_lasts() {
    let desk = desk_with_gaps();
    change(&desk, "Tue 10:00", "state=open");
    migrate(&desk, &matching(&desk, "is:live")[0]);
    let expected = ["Mon 08:00", "Mon 12:00", "Mon 14:00", "Tue 10:00"].map(week);
    assert_eq!(starts(&desk), expected);
    backdate(&desk, "Mon 08:30", "owner=desk");
    assert_eq!(starts(&desk), expected);
}

#[test]
fn a_clock_that_a_migration_has_removed_does_not_come_back() {
    for (migrated, remaining) in [(0, "Mon 12:00"), (1, "Mon 08:00")] {
        let desk = desk_with_gaps();
        desk.reload(&DESK.replace("'P2'", "'P5'"));
        migrate(&desk, &matching(&desk, "")[migrated]);
        backdate(&desk, "Mon 08:30", "owner=desk");
        desk.reload(&DESK.replace("8h", "6h"));
        backdate(&desk, "Mon 08:40", "owner=network");
        assert_eq!(starts(&desk), [week(remaining)]);
    }
}
