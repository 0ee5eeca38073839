//! What each version of a record does to its clocks for one SLA.

use serde_json::{Map, Value};

use super::corrections::{Corrections, Flaw};
use super::definition::Definition;
use super::verdict::{RecordAt, RunCondition, Verdict, judge};
use super::{figures, terms};
use crate::model::{ClockFigures, ClockState, Doubts, Fields, Reopen, Sla, SlaClock, Stretch};

/// A longer text is a description, by which nobody groups a report.
const LONGEST_KEPT_TEXT: usize = 200;

/// Applies a version to the clocks that a record has for one SLA, oldest first. Only the last need
/// be there. `for_new` is the definition that a new clock would have, and `is_first` says that the
/// record has never had one. Call [`finish`] on each clock afterwards.
pub fn apply_version(
    clocks: &mut Vec<(SlaClock, Definition)>,
    for_new: Option<&Definition>,
    is_first: bool,
    record_at: RecordAt,
    corrections: &mut Corrections,
    run: &mut RunCondition,
) {
    if let Some((clock, definition)) = clocks.last_mut()
        && can_go_on(clock, &definition.sla, for_new.is_some())
    {
        go_on(clock, definition, record_at, corrections, run);
    } else if let Some(definition) = for_new
        && let Some(clock) = start(definition, is_first, record_at, corrections, run)
    {
        clocks.push((clock, definition.clone()));
    }
    // A correction of the version that ended a clock is a later version of the same instant.
    if let Some((clock, definition)) = clocks.last_mut()
        && clock.ended().is_some_and(|ended| record_at.at <= ended)
    {
        // A report groups by the team, even if this clock's target has no need of it.
        let specs = definition.sla.targets.iter().map(|target| &target.spec);
        let record = terms::correct(specs, definition, record_at, corrections);
        clock.fields_at_end = Some(Fields(without_long_texts(&record.fields.0)));
    }
    let last = clocks.last_mut().map(|(clock, _)| clock);
    let concerned = last.filter(|clock| clock.ended().is_none_or(|ended| record_at.at <= ended));
    corrections.hand_over(record_at.at, concerned.map(|clock| &mut clock.borrowed));
}

/// An SLA that has left the config lets its live clocks end, and takes up no stopped one.
fn can_go_on(clock: &SlaClock, sla: &Sla, is_in_config: bool) -> bool {
    match clock.state() {
        // Nobody can tell what followed, so no other clock starts until this one is mended.
        _ if clock.doubts.failing_since.is_some() => true,
        ClockState::Running | ClockState::Paused => true,
        ClockState::Stopped => sla.reopen == Reopen::Continue && is_in_config,
        ClockState::Cancelled => false,
    }
}

fn judge_corrected(
    sla: &Sla,
    live_target: Option<usize>,
    record_at: RecordAt,
    corrections: &mut Corrections,
    run: &mut RunCondition,
) -> Result<Verdict, Flaw> {
    let mut correction = None;
    let verdict = judge(sla, live_target, record_at, &mut |source, record_at| {
        corrections.run(source, record_at, run).map_err(|flaw| {
            correction = flaw.correction;
            flaw.fault
        })
    });
    verdict.map_err(|fault| Flaw { fault, correction })
}

/// A condition that fails is never read as false, so it starts a clock that is stuck.
fn start(
    definition: &Definition,
    is_first: bool,
    record_at: RecordAt,
    corrections: &mut Corrections,
    run: &mut RunCondition,
) -> Option<SlaClock> {
    let sla = &definition.sla;
    let (target, state, flaw) = match judge_corrected(sla, None, record_at, corrections, run) {
        Ok(Verdict::Count { target, is_paused }) => (target, counting(is_paused), None),
        Ok(_) => return None,
        Err(flaw) => (0, ClockState::Running, Some(flaw)),
    };
    let mut clock = SlaClock {
        id: 0,
        sla: sla.name.clone(),
        record: String::new(),
        config: definition.config,
        is_latest: true,
        stretches: vec![Stretch {
            from: record_at.at,
            version: record_at.version,
            state,
            target,
            terms: None,
        }],
        doubts: Doubts {
            lacks_start: is_first && sla.start_field.is_some(),
            may_not_have_started: flaw.is_some(),
            ..Doubts::default()
        },
        fault: None,
        correction: None,
        borrowed: Vec::new(),
        figures: ClockFigures::default(),
        fields_at_end: None,
        past_alerts: Vec::new(),
        next_alert: None,
    };
    match flaw {
        Some(flaw) => fail(&mut clock, flaw, record_at),
        None => find_terms(&mut clock, definition, record_at, corrections),
    }
    Some(clock)
}

fn counting(is_paused: bool) -> ClockState {
    if is_paused { ClockState::Paused } else { ClockState::Running }
}

fn go_on(
    clock: &mut SlaClock,
    definition: &Definition,
    record_at: RecordAt,
    corrections: &mut Corrections,
    run: &mut RunCondition,
) {
    let is_live = !clock.state().has_ended();
    let is_failing = clock.doubts.failing_since.is_some();
    if is_failing && !is_live {
        return;
    }
    let live_target = is_live.then_some(clock.present().target);
    match judge_corrected(&definition.sla, live_target, record_at, corrections, run) {
        Ok(Verdict::Stop) if is_live => end(clock, ClockState::Stopped, record_at),
        Ok(Verdict::Cancel) if is_live => end(clock, ClockState::Cancelled, record_at),
        // It stays stuck until the version that failed can be judged, which takes the whole history.
        _ if is_failing => {}
        Ok(Verdict::Count { target, is_paused }) => {
            let from = record_at.at.max(clock.present().from);
            let (version, state) = (record_at.version, counting(is_paused));
            clock.stretches.push(Stretch { from, version, state, target, terms: None });
            clock.fields_at_end = None;
            find_terms(clock, definition, record_at, corrections);
        }
        Ok(_) => {}
        Err(flaw) => fail(clock, flaw, record_at),
    }
}

fn fail(clock: &mut SlaClock, flaw: Flaw, record_at: RecordAt) {
    clock.doubts.failing_since = Some((record_at.at, record_at.version));
    clock.fault = Some(flaw.fault);
    clock.correction = flaw.correction.map(|correction| *correction);
}

fn end(clock: &mut SlaClock, state: ClockState, record_at: RecordAt) {
    let present = clock.present().clone();
    let from = record_at.at.max(present.from);
    clock.stretches.push(Stretch { from, version: record_at.version, state, ..present });
    // A cancelled clock is in no attainment, so nobody need mend its terms.
    if state == ClockState::Cancelled && clock.doubts.failing_since.is_none() {
        clock.fault = None;
        clock.correction = None;
    }
}

fn without_long_texts(fields: &Map<String, Value>) -> Map<String, Value> {
    let mut kept = Map::new();
    for (name, value) in fields {
        let value = match value {
            Value::String(text) if text.len() > LONGEST_KEPT_TEXT => continue,
            Value::Object(inner) => Value::Object(without_long_texts(inner)),
            other => other.clone(),
        };
        kept.insert(name.clone(), value);
    }
    kept
}

/// Completes the stretch that has just begun, and drops it if it changes nothing.
fn find_terms(
    clock: &mut SlaClock,
    definition: &Definition,
    record_at: RecordAt,
    corrections: &mut Corrections,
) {
    if let Err(flaw) = terms::find(clock, definition, record_at, corrections)
        && clock.fault.is_none()
    {
        clock.fault = Some(flaw.fault);
        clock.correction = flaw.correction.map(|correction| *correction);
    }
    if let [.., earlier, next] = clock.stretches.as_slice()
        && (next.state, next.target, &next.terms) == (earlier.state, earlier.target, &earlier.terms)
    {
        clock.stretches.pop();
    }
}

/// Works out a clock's figures from its stretches.
pub fn finish(clock: &mut SlaClock, definition: &Definition) {
    // Any other fault was about the figures, and they are worked out anew.
    if !clock.lacks_terms() && clock.doubts.failing_since.is_none() {
        clock.fault = None;
    }
    let (figures, fault) = figures::count(&clock.stretches, definition.sla.at_risk);
    clock.figures = figures;
    if clock.fault.is_none() && clock.state() != ClockState::Cancelled {
        clock.fault = fault;
    }
    if clock.fault.is_some() && !figures.was_breached {
        clock.figures.due = None;
        clock.figures.at_risk = None;
    }
}
