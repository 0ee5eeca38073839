//! An operation followed by its undo changes only the history, at once and for all that comes later.
//!
//! Two stores get the same history. One of them also gets slips, each of which is undone.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};
use waitdeck::calendar::DateInput;
use waitdeck::clock::{Duration, Timestamp};
use waitdeck::model::{Filter, Operation, Page, RunOperation, State};
use waitdeck::service::{Service, Undo};

use super::history::{self, RECORDS, perform};
use super::hours::HOUR;
use super::model::{Act, Model};
use super::outcome::{RecordOutcome, all_timers};
use crate::support::TestStore;

const EPISODE: usize = 60;
const UNDONE: [&str; 9] = [
    "cancel timer",
    "pause timer",
    "resume timer",
    "reschedule timer",
    "recalculate timer",
    "cancel run",
    "pause run",
    "resume run",
    "a refusal",
];

/// All that the store holds apart from its events and acts. Timers' ids are left out, since they
/// depend on which record's script answers first.
fn contents(service: &Service) -> Vec<Value> {
    let mut timers = all_timers(service);
    timers.sort_by_key(|timer| timer.run);
    let timers = timers.into_iter().map(|mut timer| {
        timer.id = 0;
        let schedule = timer.setup.schedule.as_ref().map(|it| it.fingerprint());
        json!([timer, timer.since, timer.due, timer.calculation, timer.details, schedule])
    });
    let runs = service.runs(&Filter::default(), &Page::First, usize::MAX).unwrap();
    let runs = runs.iter().map(|run| {
        let schedules: Vec<_> = run.pinned.schedules.iter().map(|it| it.1.fingerprint()).collect();
        let branches = run.progress.branches.iter();
        let branches: Vec<_> = branches.map(|it| (it.step, it.status.name(), it.since)).collect();
        json!([run.state, branches, run.progress.pauses.spans(), run.progress.visits, schedules])
    });
    timers.chain(runs).chain([json!(service.summary().unwrap().timers)]).collect()
}

fn assert_same(slipping: &TestStore, plain: &TestStore) {
    let (found, expected) = (contents(&slipping.service), contents(&plain.service));
    for (found, expected) in found.iter().zip(&expected) {
        assert_eq!(found, expected);
    }
    assert_eq!(found.len(), expected.len());
    for record in RECORDS {
        let expected = RecordOutcome::read(&plain.service, record);
        RecordOutcome::read(&slipping.service, record).assert_is(&expected, record);
    }
}

fn is_reversible(act: &Act) -> bool {
    use Operation::{Cancel, Pause, Recalculate, Resume};
    matches!(
        act,
        Act::Timer(.., Cancel | Pause | Resume | Recalculate)
            | Act::Run(_, RunOperation::Cancel | RunOperation::Pause | RunOperation::Resume)
    )
}

/// Makes one or more acts that the model knows nothing of, and that no undo may refuse.
fn slip_in_bulk(random: &mut Rng, service: &Service) -> Vec<i64> {
    let timers = all_timers(service).into_iter().filter(|it| !it.state.has_ended());
    let timers: Vec<_> = timers.filter(|it| it.state != State::Executing).map(|it| it.id).collect();
    let runs = service.runs(&Filter::default(), &Page::First, usize::MAX).unwrap();
    let runs: Vec<_> = runs.iter().map(|run| run.id).collect();
    let mut acts = Vec::new();
    for _ in 0..random.usize(1..4) {
        let date = DateInput::Exact(service.now() + Duration::hours(random.i64(30..90)));
        let report = match random.u32(0..4) {
            0 => service.operate(Operation::Reschedule(date), &timers, None),
            1 => service.operate(Operation::Pause, &timers, None),
            2 => service.operate(RunOperation::Pause, &runs, None),
            _ => service.operate(RunOperation::Cancel, &runs, None),
        };
        acts.extend(report.unwrap().operation);
    }
    acts
}

/// Undoes an act, and checks that its preview was right and changed nothing.
fn undo(service: &Service, act: i64) -> Undo {
    let last_event = service.last_event();
    let preview = service.preview_undo(Some(act)).unwrap();
    assert_eq!(service.last_event(), last_event);
    let undo = service.undo(Some(act), None).unwrap();
    assert_eq!(preview.refused, undo.refused);
    assert_eq!(preview.restored.done, undo.restored.done);
    assert_eq!(preview.restored.timers, undo.restored.timers);
    undo
}

fn episode(seed: u64) -> BTreeSet<String> {
    let random = &mut Rng::with_seed(seed);
    let (plain, mut model) = history::begin();
    let (slipping, _) = history::begin();
    let mut reached = BTreeSet::new();
    let pass_time = |model: &mut Model, to: i64| {
        model.advance(to);
        for desk in [&plain, &slipping] {
            desk.clock.set(Timestamp::from_millis(to));
        }
    };
    let catch_up = || [&plain, &slipping].map(|desk| desk.service.tick().unwrap());
    for _ in 0..EPISODE {
        let now = history::next_time(random, &model);
        pass_time(&mut model, now);
        catch_up();
        let act = history::next_act(random, &model);
        println!("{} {act:?}", Timestamp::from_millis(now));
        for desk in [&plain, &slipping] {
            perform(desk, &desk.service, &act).unwrap();
        }
        model.apply(&act);
        catch_up();

        let service = &slipping.service;
        let mut possible = model.operator_acts();
        possible.retain(is_reversible);
        // Most timers are neither paused nor outdated, so those that are go first.
        let is_rare = |act: &&Act| {
            matches!(act, Act::Timer(.., Operation::Resume | Operation::Recalculate))
                || matches!(act, Act::Run(_, RunOperation::Resume))
        };
        let rare = random.choice(possible.iter().filter(is_rare).cloned().collect::<Vec<_>>());
        let slip = rare.filter(|_| random.bool()).or_else(|| random.choice(possible));
        let acts = match slip.filter(|_| random.u32(0..4) > 0) {
            None => slip_in_bulk(random, service),
            Some(slip) => {
                println!("  slip: {slip:?}");
                perform(&slipping, service, &slip).unwrap();
                let preview = service.preview_undo(None).unwrap();
                if preview.refused.is_empty() {
                    vec![preview.act.id]
                } else {
                    // The workflow has moved on, so the slip stands and the undo must do nothing.
                    assert!(undo(service, preview.act.id).restored.done.is_empty());
                    perform(&plain, &plain.service, &slip).unwrap();
                    model.apply(&slip);
                    reached.insert("a refusal".to_owned());
                    Vec::new()
                }
            }
        };
        // The slip is noticed at some time before anything else happens.
        let quiet_until = model.next_due().map_or(now + HOUR, |due| due - 1).min(now + HOUR);
        if !acts.is_empty() {
            pass_time(&mut model, random.i64(now..=quiet_until.max(now)));
        }
        for act in acts.into_iter().rev() {
            let undo = undo(service, act);
            assert_eq!(undo.refused, [], "{:?}", undo.act);
            let target = json!(undo.act)["target"].as_str().unwrap().to_owned();
            reached.insert(format!("{} {target}", undo.act.verb));
        }
        assert_same(&slipping, &plain);
    }
    let end = model.now + 72 * HOUR;
    pass_time(&mut model, end);
    catch_up();
    assert_same(&slipping, &plain);
    reached
}

#[test]
fn an_operation_and_its_undo_change_only_the_history() {
    let reached: BTreeSet<_> = super::seeds(240, EPISODE).flat_map(episode).collect();
    let missed: Vec<_> = UNDONE.iter().filter(|it| !reached.contains(**it)).collect();
    assert!(missed.is_empty(), "no history reached {missed:?}");
}
