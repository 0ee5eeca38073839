//! Attainment and live clocks.

use std::collections::BTreeMap;

use waitdeck::clock::Duration;
use waitdeck::model::{
    ChangeKind, ClockOperation, ConfigPlan, DatedChange, LiveClockTotals, PeriodFigures,
    PlanRequest, ReportRequest, SlaClock,
};

use super::{deliveries, plan, try_plan};
use crate::slas::{DESK, OPEN, fields, filter, matching};
use crate::support::{TestStore, at};

const RESPOND: &str = r#"
[slas.respond]
start_when = "current.state == 'open'"
stop_when = "current.state != 'open'"
targets = [{ duration = "3h", schedule = "late" }]
alerts = [{ percent = 100, action = "chat" }]
"#;

/// Sixty tickets from September 2026 on. The last third begin in the days before the present.
fn desk(config: &str) -> TestStore {
    let desk = TestStore::new(config);
    let states = ["waiting", "open", "resolved", "open", "withdrawn", "resolved", "open"];
    let teams = ["office", "late", "office", "24x7"];
    for ticket in 0..60_usize {
        let number = i64::try_from(ticket).unwrap();
        let mut time = match number {
            ..40 => at("2026-09-25T09:00:00Z") + Duration::hours(number * 61),
            _ => at("2027-02-25T06:00:00Z") + Duration::hours((number - 40) * 4),
        };
        let (priority, team) = (1 + ticket % 3, teams[ticket % 4]);
        let mut changes = vec![format!("state=open priority=P{priority} team={team}")];
        let later = (0..ticket % 5).map(|step| states[(ticket + step) % states.len()]);
        changes.extend(later.map(|state| format!("state={state}")));
        if ticket < 40 && ticket % 8 != 0 {
            changes.push("state=resolved".to_owned());
        }
        for change in changes {
            let change = DatedChange { at: time, values: fields(&change), actor: None };
            desk.service.set_record_at(&format!("INC-{ticket}"), &change).unwrap();
            time = time + Duration::minutes(70 + 37 * (number % 6));
        }
    }
    desk.service.tick().unwrap();
    desk
}

fn reported(desk: &TestStore, plan: &ConfigPlan, sla: &str) -> PeriodFigures {
    let request = ReportRequest { from: plan.from, to: plan.to, ..ReportRequest::default() };
    let rows = desk.service.report(&request).unwrap().rows;
    let row = rows.into_iter().find(|row| row.sla == sla).unwrap_or_default();
    PeriodFigures {
        met: row.met,
        breached: row.breached,
        attainment: row.attainment,
        open_breaches: row.open_breaches,
        cancelled: row.cancelled,
        stuck: row.stuck,
    }
}

fn live_clocks(desk: &TestStore, sla: &str) -> BTreeMap<String, SlaClock> {
    let live = matching(desk, &format!("sla:{sla} is:live"));
    live.into_iter().map(|clock| (clock.record.clone(), clock)).collect()
}

fn differences(
    desk: &TestStore,
    before: &BTreeMap<String, SlaClock>,
    after: &BTreeMap<String, SlaClock>,
) -> LiveClockTotals {
    let now = desk.clock.now();
    let mut totals = LiveClockTotals::default();
    for (record, new) in after {
        let old = before.get(record);
        let was_breached = old.is_some_and(|old| old.is_breached(now));
        totals.starting += u64::from(old.is_none());
        totals.moving += u64::from(old.is_some_and(|old| old.figures.due != new.figures.due));
        totals.breached_at_once += u64::from(new.is_breached(now) && !was_breached);
        totals.no_longer_breached += u64::from(!new.is_breached(now) && was_breached);
    }
    totals.ending = before.keys().filter(|record| !after.contains_key(*record)).count() as u64;
    totals
}

/// Plans `config`, carries the plan's commands out, and compares every figure.
fn planned_and_done(desk: &TestStore, config: &str, request: &PlanRequest) -> ConfigPlan {
    let plan = try_plan(desk, config, request).unwrap();
    let sent = |desk| deliveries(desk).values().sum::<u64>();
    let sent_before = sent(desk);
    let mut live_before = Vec::new();
    for planned in &plan.slas {
        assert_eq!(planned.before, reported(desk, &plan, &planned.sla), "{config}");
        live_before.push(live_clocks(desk, &planned.sla));
    }

    desk.reload(config);
    for command in plan.commands.iter().filter(|command| command.starts_with("sla migrate")) {
        let filter = filter(&shlex::split(command).unwrap()[3]);
        let ids = desk.service.select_targets(&ClockOperation::Migrate.into(), &filter).unwrap();
        assert_eq!(desk.service.operate(ClockOperation::Migrate, &ids, None).unwrap().refused, []);
    }
    desk.service.tick().unwrap();

    for (planned, before) in plan.slas.iter().zip(&live_before) {
        assert_eq!(planned.after, reported(desk, &plan, &planned.sla), "{config}");
        let after = live_clocks(desk, &planned.sla);
        let without_sends = LiveClockTotals { sends: BTreeMap::new(), ..planned.live.clone() };
        assert_eq!(without_sends, differences(desk, before, &after), "{config}");
        for clock in &planned.clocks {
            assert_eq!(clock.new, after[&clock.record].figures.due, "{config}");
        }
        let stuck = matching(desk, &format!("sla:{} is:stuck", planned.sla));
        assert_eq!(planned.stuck, stuck.len() as u64, "{config}");
    }
    let planned_sends: u64 = plan.slas.iter().flat_map(|sla| sla.live.sends.values()).sum();
    assert_eq!(planned_sends, sent(desk) - sent_before, "{config}");
    assert_eq!(matching(desk, "is:outdated"), [], "{config}");
    plan
}

#[test]
fn a_tighter_target_lowers_last_quarters_attainment_and_breaches_live_clocks() {
    let tighter = DESK.replace("3wd", "2h").replace("8h", "90m");
    let plan = planned_and_done(&desk(DESK), &tighter, &PlanRequest::default());
    assert_eq!(plan.from, Some(at("2026-10-01T00:00:00Z")));
    assert_eq!(plan.to, Some(at("2027-01-01T00:00:00Z")));
    let [sla] = &plan.slas[..] else { panic!("{plan:?}") };
    assert!(sla.after.met < sla.before.met && sla.after.breached > sla.before.breached, "{sla:?}");
    assert!(sla.live.moving > 0 && sla.live.breached_at_once > 0, "{sla:?}");
    assert!(sla.live.sends["chat"] > 0, "{sla:?}");
    assert_eq!(plan.commands[1], "sla migrate --filter sla:resolve --yes");
}

#[test]
fn each_kind_of_change_agrees_with_applying_and_migrating_it() {
    let both = format!("{DESK}{RESPOND}");
    let changes = [
        both.clone(),
        both.replace("15:00-23:00", "06:00-09:00"),
        both.replace("start_field =", "reopen = 'continue'\nstart_field ="),
        both.replace(
            "stop_when = \"current.state == 'resolved'",
            "stop_when = \"current.state == 'waiting'",
        ),
        both.replace("cancel_when =", "# cancel_when =").replace("\"4h\"", "\"400d\""),
        both.replace(
            "start_when = \"current.state != 'resolved'",
            "start_when = \"current.team == 'late'",
        ),
        // The tickets of that team are stuck, and then mended by the next change.
        both.replace("schedules.late", "schedules.night").replace("\"late\"", "\"night\""),
        both.replace("3h", "5h"),
    ];
    let desk = desk(DESK);
    let half_year = PlanRequest { from: Some(at("2026-09-01T00:00:00Z")), ..Default::default() };
    for (index, config) in changes.iter().enumerate() {
        let request = if index % 2 == 0 { PlanRequest::default() } else { half_year.clone() };
        let plan = planned_and_done(&desk, config, &request);
        assert!(plan.slas.iter().any(|sla| sla.before != sla.after), "{config}");
    }
}

#[test]
fn a_new_sla_needs_no_migration_and_leaves_the_others_out() {
    let plan = planned_and_done(&desk(DESK), &format!("{DESK}{RESPOND}"), &PlanRequest::default());
    let [sla] = &plan.slas[..] else { panic!("{plan:?}") };
    assert_eq!((sla.sla.as_str(), sla.change), ("respond", ChangeKind::Added));
    assert!(sla.before.attainment.is_none() && sla.after.met > 0 && sla.live.starting > 0);
    assert_eq!(plan.commands, ["config apply"]);
}

#[test]
fn a_condition_that_throws_is_named_with_the_clocks_that_it_makes_stuck() {
    let throwing = DESK.replace("current.state == 'waiting'", "current.state == 'waiting' && nope");
    let plan = planned_and_done(&desk(DESK), &throwing, &PlanRequest::default());
    let sla = &plan.slas[0];
    assert!(sla.stuck > 0 && sla.after.stuck > 0, "{sla:?}");
    assert_eq!(sla.stuck_causes[0].clocks, sla.stuck);
    assert!(sla.stuck_causes[0].cause.en.contains("nope"), "{sla:?}");
}

#[test]
fn a_property_that_a_condition_reads_counts_as_a_change_of_the_sla() {
    let reading = DESK.replace("== 'waiting'", "== gs.getProperty('pause')");
    let with = |state: &str| format!("{reading}[properties]\npause = '{state}'");
    let plan = planned_and_done(&desk(&with("waiting")), &with("open"), &PlanRequest::default());
    assert!(plan.slas[0].after.met > plan.slas[0].before.met, "{plan:?}");
}

#[test]
fn pruning_is_reported_where_it_has_cut_into_the_period() {
    let desk = desk(DESK);
    desk.service.prune(Duration::days(110)).unwrap();
    let config = format!("{}{RESPOND}", DESK.replace("8h", "2h"));
    let recent = PlanRequest { from: Some(at("2026-12-01T00:00:00Z")), ..Default::default() };
    assert_eq!(try_plan(&desk, &config, &recent).unwrap().pruned_before, None);
    let plan = planned_and_done(&desk, &config, &PlanRequest::default());
    assert_eq!(plan.pruned_before, Some(at("2026-11-11T10:00:00Z")));
}

#[test]
fn a_change_that_no_sla_uses_replays_nothing_and_a_damaged_record_is_named() {
    let desk = TestStore::new(DESK);
    desk.service.set_record("INC-1", &fields(OPEN)).unwrap();
    let set_fields = |json: &str| {
        desk.sandbox.database().execute("UPDATE records SET fields = ?", [json]).unwrap();
    };
    set_fields("damaged");
    let unrelated =
        plan(&desk, &format!("{DESK}[schedules.shop]\nhours = {{ sat = '9:00-12:00' }}"));
    assert!(unrelated.slas.is_empty() && unrelated.warnings.is_empty(), "{unrelated:?}");
    let related = plan(&desk, &DESK.replace("8h", "2h"));
    assert!(related.warnings[0].en.starts_with("Records that cannot be read"), "{related:?}");
    set_fields(&serde_json::to_string(&fields(OPEN)).unwrap());
}

#[test]
fn a_condition_that_never_ends_gives_an_error_within_the_limits_in_force() {
    let desk = TestStore::new(&format!("{DESK}[engine]\nscript_timeout = '200ms'"));
    for ticket in 0..5 {
        desk.service.set_record(&format!("INC-{ticket}"), &fields(OPEN)).unwrap();
    }
    let spinning = DESK
        .replace("current.state == 'waiting'", "while (true) /(a*)*b/.test('aaaaaaaaaaaaaaaa')");
    let config = format!("{spinning}[engine]\nscript_timeout = '10m'");
    let error = try_plan(&desk, &config, &PlanRequest::default()).unwrap_err();
    assert!(error.message.en.contains("gave no answer 3 times"), "{error}");
}

#[test]
fn the_removed_action_of_a_later_alert_is_named() {
    let paging = DESK.replace("100, action = \"chat\"", "100, action = \"pager\"");
    let desk = TestStore::new(&format!("{paging}[actions.pager]\ncommand = ['true']"));
    desk.service.set_record("INC-1", &fields(OPEN)).unwrap();
    let warnings = plan(&desk, DESK).warnings;
    assert!(warnings.len() == 1 && warnings[0].en.contains("action pager"), "{warnings:?}");
}
