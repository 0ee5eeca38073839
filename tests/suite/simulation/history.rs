//! A random history of what people do, and how to do it to the product.

use fastrand::Rng;
use serde_json::{Value, json};
use waitdeck::clock::{Clock, Duration, Timestamp};
use waitdeck::model::{Fields, Operation, RunOperation};
use waitdeck::service::{Options, Service};

use super::hours::{HOUR, MINUTE};
use super::model::{Act, Mend, Model, Values};
use super::outcome::all_timers;
use super::workflows::{BAD, CLOSING, NAMES, config};
use crate::support::{BINARY, TestStore};

pub const RECORDS: [&str; 2] = ["A", "B"];

/// A store with both records, and the model of it.
pub fn begin() -> (TestStore, Model) {
    let desk = TestStore::new(&config(0));
    let mut model = Model::new(desk.clock.now().as_millis());
    for record in RECORDS {
        let deadline = desk.clock.now() + Duration::hours(9);
        let values = json!({ "count": 0, "effort": "150m", "gate": "open", "deadline": deadline });
        let act = Act::Set(record, serde_json::from_value(values).unwrap());
        perform(&desk, &desk.service, &act).unwrap();
        model.apply(&act);
    }
    (desk, model)
}

/// A process that has been given no config.
pub fn without_config(desk: &TestStore) -> Service {
    Service::open(&desk.sandbox.path("store.db"), options(&desk.clock)).unwrap()
}

pub fn options(clock: &Clock) -> Options {
    Options { clock: clock.clone(), script_worker: Some(BINARY.into()), ..Options::default() }
}

/// The time of the next act. It is often that of the last one, or at the very edge of a due time.
pub fn next_time(random: &mut Rng, model: &Model) -> i64 {
    match (random.u32(0..20), model.next_due()) {
        (0..4, _) => model.now,
        (4..7, Some(due)) => due - random.i64(0..2),
        (7, _) => model.now + random.i64(4..20) * HOUR,
        _ => model.now + random.i64(1..8) * 15 * MINUTE,
    }
}

/// An act that the rules allow at this point.
pub fn next_act(random: &mut Rng, model: &Model) -> Act {
    loop {
        // One record gets most, so that its runs meet.
        let record = RECORDS[usize::from(random.u32(0..4) == 0)];
        let mut possible = model.operator_acts();
        possible.extend(model.mending_acts());
        let wanted: fn(&Act) -> bool = match random.u32(0..125) {
            0..34 => return Act::Set(record, changes(random, model, 1)),
            34..52 => {
                let workflow = random.choice(NAMES).unwrap();
                return Act::Start(workflow, record, changes(random, model, 0));
            }
            52..57 | 115..120 => return Act::Configure(random.usize(0..CLOSING.len())),
            57..67 => |act| matches!(act, Act::Choose(..)),
            67..71 => |act| matches!(act, Act::Run(_, RunOperation::Pause)),
            71..72 => |act| matches!(act, Act::Run(_, RunOperation::Cancel)),
            72..78 => |act| matches!(act, Act::Run(_, RunOperation::Resume)),
            78..84 => |act| matches!(act, Act::Run(_, RunOperation::Retry)),
            84..87 => |act| matches!(act, Act::Timer(.., Operation::Retry)),
            87..91 => |act| matches!(act, Act::Timer(.., Operation::Recalculate)),
            91..94 => |act| matches!(act, Act::Timer(.., Operation::Resume)),
            94..100 => |act| matches!(act, Act::Timer(..)),
            100..107 | 120..125 => |act| matches!(act, Act::Mend(_, Mend::Migrate(_))),
            107..111 => |act| matches!(act, Act::Mend(_, Mend::Skip(..))),
            _ => |act| matches!(act, Act::Mend(_, Mend::Goto(..))),
        };
        possible.retain(wanted);
        if let Some(act) = random.choice(possible) {
            return act;
        }
    }
}

fn changes(random: &mut Rng, model: &Model, at_least: usize) -> Values {
    let mut values = Values::new();
    for _ in 0..random.usize(at_least..at_least + 3) {
        let kind = random.u32(0..13);
        let is_removed = random.u32(0..4) == 0;
        let mut one_of = |texts: &[&str]| json!(random.choice(texts));
        let (field, value) = match kind {
            0..3 => ("state", one_of(&["open", "open", "open", "open", "hold", "hold", BAD])),
            3..6 => ("reply", one_of(&["yes", "yes", "yes", "no", "no", BAD])),
            6..8 => ("gate", one_of(&["open", "open", "open", "shut", BAD, BAD])),
            8 => ("fate", one_of(&["none", "none", "none", "closed", BAD])),
            9 if is_removed => ("effort", Value::Null),
            9 | 10 => ("effort", json!(format!("{}m", random.i64(1..20) * 15))),
            _ if is_removed => ("deadline", Value::Null),
            _ => (
                "deadline",
                json!(Timestamp::from_millis(model.now + random.i64(-2 * HOUR..12 * HOUR))),
            ),
        };
        values.insert(field.to_owned(), value);
    }
    values
}

/// An operator's cancel or pause of an overdue timer stands, so with no engine it would be another
/// history. Before such an act, an empty change brings the record up to date.
pub fn prepare(service: &Service, act: &Act) {
    if let Act::Timer(run, ..) | Act::Run(run, RunOperation::Pause | RunOperation::Cancel) = act {
        service.set_record(&service.run(*run).unwrap().record, &Fields::default()).unwrap();
    }
}

pub fn perform(desk: &TestStore, service: &Service, act: &Act) -> waitdeck::Result<()> {
    let report = match act {
        Act::Set(record, values) => {
            let fields = serde_json::from_value(json!(values)).unwrap();
            return service.set_record(record, &fields).map(drop);
        }
        Act::Start(workflow, record, values) => {
            let request = json!({ "workflow": workflow, "record": record, "set": values });
            return service.start_run(&serde_json::from_value(request).unwrap()).map(drop);
        }
        Act::Choose(run, outcome) => return service.choose(*run, None, outcome, None).map(drop),
        Act::Configure(edition) => {
            desk.reload(&config(*edition));
            return Ok(());
        }
        Act::Run(run, operation) => service.operate_runs(*operation, &[*run], None)?,
        Act::Mend(run, mend) => super::mending::perform(service, *run, *mend)?,
        Act::Timer(run, index, operation) => {
            let timer =
                all_timers(service).into_iter().filter(|it| it.run == Some(*run)).nth(*index);
            service.operate(*operation, &[timer.unwrap().id], None)?
        }
    };
    assert_eq!(report.refused, [], "{act:?}");
    Ok(())
}
