//! What each version of a record does to its clocks for one SLA.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::figures;
use super::verdict::{RecordAt, RunCondition, Verdict, judge};
use crate::calendar::{DateInput, Schedule, time_in_working_days};
use crate::clock::{Duration, Timestamp};
use crate::due::{self, Inputs, Resolution};
use crate::model::{
    Catalog, ClockFigures, ClockState, Doubts, Fault, FieldChange, Fields, Origin, Reopen, Sla,
    SlaClock, Stretch, Terms, TimerSpec,
};
use crate::text;
use crate::text::excerpt;

/// A longer text is a description, by which nobody groups a report.
const LONGEST_KEPT_TEXT: usize = 200;

/// A later start is a mistake, such as in the year, and would count as met with no time used. A
/// history that gives only the day of each change needs this much room.
const MOST_AHEAD: Duration = Duration::days(1);

/// An SLA as one version of the store's config has it.
#[derive(Clone, Debug)]
pub struct Definition {
    pub config: i64,
    pub sla: Arc<Sla>,
    /// That config's definitions.
    pub catalog: Arc<Catalog>,
    /// Today's, for a team whose schedule was added after the clock started.
    pub latest: Arc<Catalog>,
}

/// Applies a version to the clocks that a record has for one SLA, oldest first. Only the last
/// and the stuck ones need be there. `for_new` is the definition that a new clock would have, and
/// `is_first` says that the record has never had one. Call [`finish`] on each clock afterwards.
///
/// `changes` are those of the version, if the clocks have just seen the version before it. A long
/// history then looks for missing terms only when it changes a field that they come from.
pub fn apply_version(
    clocks: &mut Vec<(SlaClock, Definition)>,
    for_new: Option<&Definition>,
    is_first: bool,
    record_at: RecordAt,
    changes: Option<&[FieldChange]>,
    run: &mut RunCondition,
) {
    let may_mend = |definition: &Definition| changes.is_none_or(|it| definition.terms_follow(it));
    let mut earlier = clocks.len();
    if let Some((clock, definition)) = clocks.last_mut()
        && can_go_on(clock, &definition.sla, for_new.is_some())
    {
        earlier -= 1;
        let known = clock.stretches.len();
        let is_mended = clock.fault.is_some() && may_mend(definition);
        go_on(clock, definition, record_at, run);
        find_terms(clock, definition, record_at.fields, if is_mended { 0 } else { known });
    } else if let Some(definition) = for_new
        && let Some(mut clock) = start(definition, is_first, record_at, run)
    {
        find_terms(&mut clock, definition, record_at.fields, 0);
        clocks.push((clock, definition.clone()));
    }
    for same in clocks[..earlier].chunk_by_mut(|one, next| one.1.config == next.1.config) {
        if may_mend(&same[0].1) {
            for (clock, definition) in same.iter_mut().filter(|(clock, _)| clock.fault.is_some()) {
                find_terms(clock, definition, record_at.fields, 0);
            }
        }
    }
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

/// A condition that fails is never read as false, so it starts a clock that is stuck.
fn start(
    definition: &Definition,
    is_first: bool,
    record_at: RecordAt,
    run: &mut RunCondition,
) -> Option<SlaClock> {
    let sla = &definition.sla;
    let mut doubts =
        Doubts { lacks_start: is_first && sla.start_field.is_some(), ..Doubts::default() };
    let (target, state, fault) = match judge(sla, None, record_at, run) {
        Ok(Verdict::Count { target, is_paused }) => (target, counting(is_paused), None),
        Ok(_) => return None,
        Err(fault) => {
            doubts.failing_since = Some((record_at.at, record_at.version));
            doubts.may_not_have_started = true;
            (0, ClockState::Running, Some(fault))
        }
    };
    Some(SlaClock {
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
        doubts,
        fault,
        figures: ClockFigures::default(),
        fields_at_end: None,
        past_alerts: Vec::new(),
        next_alert: None,
    })
}

fn counting(is_paused: bool) -> ClockState {
    if is_paused { ClockState::Paused } else { ClockState::Running }
}

fn go_on(
    clock: &mut SlaClock,
    definition: &Definition,
    record_at: RecordAt,
    run: &mut RunCondition,
) {
    let is_live = !clock.state().has_ended();
    let is_failing = clock.doubts.failing_since.is_some();
    if is_failing && !is_live {
        return;
    }
    let live_target = is_live.then_some(clock.present().target);
    match judge(&definition.sla, live_target, record_at, run) {
        Ok(Verdict::Stop) if is_live => end(clock, ClockState::Stopped, record_at),
        Ok(Verdict::Cancel) if is_live => end(clock, ClockState::Cancelled, record_at),
        // It stays stuck until the version that failed can be judged, which takes the whole history.
        _ if is_failing => {}
        Ok(Verdict::Count { target, is_paused }) => {
            let from = record_at.at.max(clock.present().from);
            let (version, state) = (record_at.version, counting(is_paused));
            clock.stretches.push(Stretch { from, version, state, target, terms: None });
            clock.fields_at_end = None;
        }
        Ok(_) => {}
        Err(fault) => {
            clock.doubts.failing_since = Some((record_at.at, record_at.version));
            clock.fault = Some(fault);
        }
    }
}

fn end(clock: &mut SlaClock, state: ClockState, record_at: RecordAt) {
    let present = clock.present().clone();
    let from = record_at.at.max(present.from);
    clock.stretches.push(Stretch { from, version: record_at.version, state, ..present });
    clock.fields_at_end = Some(Fields(without_long_texts(&record_at.fields.0)));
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

/// Gives the stretches from `first` on that lack their terms those of the record as it is now. So
/// the time with a misspelt team counts in the schedule that the spelling is corrected to.
fn find_terms(clock: &mut SlaClock, definition: &Definition, record: &Fields, first: usize) {
    if clock.doubts.failing_since.is_some() {
        return;
    }
    let found = fill_in_terms(clock, definition, record, first);
    let earlier_fault = clock.fault.take().filter(|_| first > 0);
    // A cancelled clock is in no attainment, so nobody need mend it.
    if clock.state() != ClockState::Cancelled {
        clock.fault = earlier_fault.or(found.err());
    }
    let mut latest = clock.stretches.split_off(first.saturating_sub(1));
    latest.dedup_by(|next, earlier| {
        next.state == earlier.state && next.target == earlier.target && next.terms == earlier.terms
    });
    clock.stretches.append(&mut latest);
}

fn fill_in_terms(
    clock: &mut SlaClock,
    definition: &Definition,
    record: &Fields,
    first: usize,
) -> Result<(), Fault> {
    if clock.doubts.lacks_start {
        read_start(clock, definition, record)?;
    }
    let mut first_fault = None;
    let mut failed_targets = Vec::new();
    for index in first..clock.stretches.len() {
        let stretch = &clock.stretches[index];
        if stretch.terms.is_some() || failed_targets.contains(&stretch.target) {
            continue;
        }
        match terms_of(clock, index, definition, record) {
            Ok(terms) => clock.stretches[index].terms = Some(terms),
            Err(fault) => {
                failed_targets.push(stretch.target);
                first_fault.get_or_insert(fault);
            }
        }
    }
    first_fault.map_or(Ok(()), Err)
}

/// Works out what the target of one stretch gives for `record`.
fn terms_of(
    clock: &SlaClock,
    index: usize,
    definition: &Definition,
    record: &Fields,
) -> Result<Terms, Fault> {
    let target_index = clock.stretches[index].target;
    let target = &definition.sla.targets[target_index];
    let inputs = Inputs::new(definition.catalog_for(&target.spec, record), record, None);
    let start = DateInput::Exact(clock.started());
    let Resolution { setup, calculation, .. } =
        due::resolve(&target.spec, start, inputs, due::earlier_answer(None));
    let amount = calculation?.amount.max(Duration::ZERO);
    let Some(days) = target.working_days else { return Ok(Terms { allowed: amount, setup }) };
    // Counting days is slow, and most versions leave the target and the schedule as they were.
    let before = clock.stretches[..index].last().filter(|before| before.target == target_index);
    let allowed = match before.and_then(|before| before.terms.as_ref()) {
        Some(terms) if terms.setup.counts_like(&setup) => terms.allowed,
        _ => time_in_working_days(clock.started(), days, &setup.calendar)?,
    };
    Ok(Terms { allowed, setup })
}

/// Moves the clock's start to the date in `start_field`. If that is empty, the start stays.
fn read_start(clock: &mut SlaClock, definition: &Definition, record: &Fields) -> Result<(), Fault> {
    let path = definition.sla.start_field.as_deref().unwrap_or_default();
    if let Some(value) = record.text(path) {
        let in_field =
            |error: crate::Error| error.within(text!("Field \"{}\":", "Feld „{}“:", excerpt(path)));
        let start = match DateInput::parse(value.trim()).map_err(in_field)? {
            DateInput::Exact(instant) => instant,
            DateInput::Local(local) => {
                let spec = &definition.sla.targets[clock.stretches[0].target].spec;
                let inputs = Inputs::new(definition.catalog_for(spec, record), record, None);
                match due::find_setup(spec, inputs) {
                    (setup, None) => setup.zone.instant(local),
                    (_, Some(failure)) => return Err(failure.into()),
                }
            }
        };
        if start > clock.started() + MOST_AHEAD {
            let first = clock.started();
            return Err(in_field(crate::Error::invalid(text!(
                "{start} is more than a day after {first}, when the record started the clock.",
                "{start} liegt mehr als einen Tag nach {first}, als der Datensatz die Uhr startete."
            )))
            .into());
        }
        move_start(clock, start);
    }
    clock.doubts.lacks_start = false;
    Ok(())
}

fn move_start(clock: &mut SlaClock, start: Timestamp) {
    clock.stretches[0].from = start;
    for stretch in &mut clock.stretches {
        stretch.from = stretch.from.max(start);
    }
}

/// Works out a clock's figures from its stretches.
pub fn finish(clock: &mut SlaClock, definition: &Definition) {
    // Any other fault was about the figures, and they are worked out anew.
    let lacks_terms = clock.stretches.iter().any(|stretch| stretch.terms.is_none());
    if !lacks_terms && clock.doubts.failing_since.is_none() {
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

impl Definition {
    /// Whether `changes` reach a field that gives a clock its start, a duration, a schedule or a zone.
    fn terms_follow(&self, changes: &[FieldChange]) -> bool {
        let of_targets = self.sla.targets.iter().flat_map(|target| target.spec.fields());
        let mut paths = of_targets.chain(self.sla.start_field.as_deref());
        paths.any(|path| changes.iter().any(|change| change.touches(path)))
    }

    fn catalog_for(&self, spec: &TimerSpec, record: &Fields) -> &Catalog {
        if let Origin::Field(path) = &spec.schedule
            && !Arc::ptr_eq(&self.catalog, &self.latest)
            && record.text(path).is_some_and(|name| self.catalog.schedule(name.trim()).is_err())
        {
            return &self.latest;
        }
        &self.catalog
    }

    /// Whether today's config would give its clocks the same course.
    pub fn is_current(&self) -> bool {
        let fingerprint = |catalog: &Catalog, name: &str| {
            catalog.schedule(name).ok().map(|schedule| Schedule::fingerprint(schedule))
        };
        let is_same =
            |name: &str| fingerprint(&self.catalog, name) == fingerprint(&self.latest, name);
        let has_same_schedules =
            self.sla.targets.iter().all(|target| match &target.spec.schedule {
                Origin::Named(name) => is_same(name),
                Origin::Field(_) => self.catalog.schedules.names().all(is_same),
                Origin::None | Origin::Workflow => true,
            });
        self.latest.slas.get(&self.sla.name) == Some(&self.sla)
            && has_same_schedules
            && self
                .catalog
                .relatives
                .iter()
                .all(|(name, old)| self.latest.relatives.get(name) == Some(old))
    }
}
