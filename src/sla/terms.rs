//! What a record's fields give a clock: its start, its target's time and its schedule.

use std::borrow::Cow;

use super::corrections::{Corrections, Flaw, Held};
use super::definition::Definition;
use super::verdict::RecordAt;
use crate::calendar::DateInput;
use crate::clock::{Duration, Timestamp};
use crate::due::{self, Inputs, Resolution};
use crate::model::{Correction, Fault, Fields, SlaClock, Source, Terms, TimerSpec, value_text};
use crate::text::excerpt;
use crate::{Error, text};

/// A later start is a mistake, such as in the year, and would count as met with no time used. A
/// history that gives only the day of each change needs this much room.
const MOST_AHEAD: Duration = Duration::days(1);

/// A record as a target reads it.
pub struct Corrected<'a> {
    pub fields: Cow<'a, Fields>,
    /// The first field that the target cannot use and that nothing corrects.
    unusable: Option<(&'a str, Held)>,
}

impl Corrected<'_> {
    fn flaw(&self, fault: Fault) -> Flaw {
        match &self.unusable {
            Some((path, held)) => held.flaw(path, fault),
            None => fault.into(),
        }
    }
}

/// Puts corrections in the place of the values that the targets with these `specs` cannot use.
pub fn correct<'a>(
    specs: impl IntoIterator<Item = &'a TimerSpec>,
    definition: &Definition,
    record_at: RecordAt<'a>,
    corrections: &mut Corrections,
) -> Corrected<'a> {
    let mut record = Corrected { fields: Cow::Borrowed(record_at.fields), unusable: None };
    for spec in specs {
        // The order is that in which a target reads them, so the first is the one that a fault names.
        for path in spec.calendar_fields().chain(spec.source_field()) {
            if definition.can_use(spec, path, &record.fields) {
                continue;
            }
            let stand_ins = corrections.stand_ins(path, record_at, &definition.schedule_names());
            let mut fields = record.fields.as_ref().clone();
            let correction = stand_ins.values.iter().find(|held| {
                fields.put(path, &held.value).is_ok() && definition.can_use(spec, path, &fields)
            });
            if let Some(held) = correction {
                corrections.borrow(path, held, record_at.at);
                record.fields = Cow::Owned(fields);
            } else {
                record.unusable.get_or_insert((path, stand_ins.last));
            }
        }
    }
    record
}

/// Gives the clock's present stretch its terms, and a new clock its start.
pub fn find(
    clock: &mut SlaClock,
    definition: &Definition,
    record_at: RecordAt,
    corrections: &mut Corrections,
) -> Result<(), Flaw> {
    let spec = &definition.sla.targets[clock.present().target].spec;
    let mut record = correct([spec], definition, record_at, corrections);
    // The fault names the value that is to be corrected. A field that cannot take it keeps its own.
    if let Some((path, held)) = &record.unusable {
        let _ = record.fields.to_mut().put(path, &held.value);
    }
    if clock.doubts.lacks_start {
        // Only the version that started the clock gives its start, and that one has failed.
        if clock.fault.is_some() {
            return Ok(());
        }
        clock.stretches[0].from = read_start(spec, definition, &record, record_at, corrections)?;
        clock.doubts.lacks_start = false;
    }
    let index = clock.stretches.len() - 1;
    let terms = terms_of(clock, index, definition, &record.fields);
    clock.stretches[index].terms = Some(terms.map_err(|fault| record.flaw(fault))?);
    Ok(())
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
    // Counting days is slow, and most versions leave the target and the schedule as they were.
    if let Source::WorkingDays(_) = target.spec.source
        && let Some(before) = clock.stretches[..index].last()
        && before.target == target_index
        && let Some(terms) = &before.terms
        && let (setup, None) = due::find_setup(&target.spec, inputs)
        && terms.setup.counts_like(&setup)
    {
        return Ok(Terms { allowed: terms.allowed, setup: setup.into() });
    }
    let start = DateInput::Exact(clock.started());
    let Resolution { setup, calculation, .. } =
        due::resolve(&target.spec, start, inputs, due::earlier_answer(None));
    let allowed = calculation?.amount.max(Duration::ZERO);
    Ok(Terms { allowed, setup })
}

/// Reads a new clock's start from `start_field`. If that is empty, the start stays. A ticket is
/// opened only once, so any date that follows an unusable one is its correction.
fn read_start(
    spec: &TimerSpec,
    definition: &Definition,
    record: &Corrected,
    record_at: RecordAt,
    corrections: &mut Corrections,
) -> Result<Timestamp, Flaw> {
    let path = definition.sla.start_field.as_deref().unwrap_or_default();
    let correction = Correction {
        field: Some(path.to_owned()),
        at: Some(corrections.time_of_start_field(record_at.at)),
        wrong: None,
        is_start: true,
    };
    let read = |value: &str| read_date(value, &correction, record_at.at, spec, definition, record);
    let mut stand_in = corrections.replacement(path, record_at);
    let mut start = match &stand_in {
        Some(held) if held.is_empty() => Ok(record_at.at),
        Some(held) => read(&value_text(&held.value)),
        None => read(&record.fields.text(path).unwrap_or_default()),
    };
    if start.is_err() {
        let later = corrections.later_values(path, record_at.version);
        for held in later.into_iter().filter(|held| !held.is_empty()) {
            start = read(&value_text(&held.value));
            stand_in = Some(held);
            if start.is_ok() {
                break;
            }
        }
    }
    if let Some(held) = stand_in.filter(|_| start.is_ok()) {
        corrections.borrow(path, &held, record_at.at);
    }
    start
}

/// `first` is the time of the version that started the clock.
fn read_date(
    value: &str,
    correction: &Correction,
    first: Timestamp,
    spec: &TimerSpec,
    definition: &Definition,
    record: &Corrected,
) -> Result<Timestamp, Flaw> {
    if value.trim().is_empty() {
        return Ok(first);
    }
    let path = correction.field.as_deref().unwrap_or_default();
    let in_field = |error: Error| Flaw {
        fault: error.within(text!("Field \"{}\":", "Feld „{}“:", excerpt(path))).into(),
        correction: Some(Box::new(correction.clone())),
    };
    let start = match DateInput::parse(value.trim()).map_err(in_field)? {
        DateInput::Exact(instant) => instant,
        DateInput::Local(local) => {
            let fields = &record.fields;
            let inputs = Inputs::new(definition.catalog_for(spec, fields), fields, None);
            match due::find_setup(spec, inputs) {
                (setup, None) => setup.zone.instant(local),
                (_, Some(failure)) => return Err(record.flaw(failure.into())),
            }
        }
    };
    if start > first + MOST_AHEAD {
        return Err(in_field(Error::invalid(text!(
            "{start} is more than a day after {first}, when the record started the clock.",
            "{start} liegt mehr als einen Tag nach {first}, als der Datensatz die Uhr startete."
        ))));
    }
    Ok(start)
}
