//! Updates a timer from a changed row of an import.

use super::catch_up::catch_up;
use super::changes::unnamed_record;
use super::create::finish_if_at_once;
use super::prepare::Draft;
use super::records::Update;
use super::{Actor, Work, records, recount, series, timers};
use crate::calendar::DateInput;
use crate::due::{self, Inputs, Resolution};
use crate::model::{Fields, State, Timer, TimerId};
use crate::store::{KeyOwner, StoredTimer};
use crate::{Error, Result, text};

/// Writes the row's values to its record, and gives the timer of its key the row's definition.
/// Returns None if that timer has ended or was pruned.
pub fn replace(work: &mut Work, draft: Draft, actor: &Actor) -> Result<Option<Timer>> {
    let Draft { timer: mut new, changes, fingerprint, replaces } = draft;
    let id = replaces.unwrap_or_default();
    let mut record = new.record.as_deref().map(|key| records::open(work.tx, key)).transpose()?;
    // An overdue timer fires here, before its row's change as before any other.
    let change = match &mut record {
        Some(record) if !changes.is_empty() => Some(records::change(
            work,
            record,
            Update::Now(std::slice::from_ref(&changes)),
            actor,
            None,
        )?),
        Some(record) => {
            catch_up(work, record, work.tx.now)?;
            None
        }
        None => {
            fire_if_overdue(work, id)?;
            None
        }
    };
    // If it has fired meanwhile, the key has gone on to the next timer of its series.
    let holder = new.key.as_ref().map(|key| work.tx.key_use(KeyOwner::Timer, key)).transpose()?;
    let id = holder.flatten().map_or(id, |holder| holder.id);
    let mut is_live = false;
    if let Some(mut timer) = work.tx.find_timer(id)? {
        timer.check_readable()?;
        is_live = !timer.state.has_ended();
        if record.is_none() && (!changes.is_empty() || new.spec.reads_record()) {
            record = Some(unnamed_record(work, &id.to_string(), &changes, actor)?);
        }
        let mut follows_by_itself = has_same_definition(&timer, &new);
        if let Some(record) = &mut record {
            record.watch(new.spec.fields());
            new.details.read_ahead = work.tx.last_queued_change(&record.key)?;
            if timer.record.as_ref() != Some(&record.key) {
                work.tx.rebind_record(&mut timer, record.key.clone())?;
                follows_by_itself = false;
            }
        }
        timer.fingerprint = fingerprint;
        if is_live {
            timer.name = std::mem::take(&mut new.name);
        }
        if is_live && !follows_by_itself && new.spec.series().is_some() {
            let fields = record.as_ref().map(|record| work.tx.fields_with_queue(record));
            resolve_series(work, &mut new, &timer, &fields.transpose()?.unwrap_or_default())?;
        }
        // It gets its new definition first, so that the old one never sees the new values.
        if is_live && !follows_by_itself {
            redefine(work, &mut timer, *new, actor)?;
        } else {
            work.tx.save_timer(&mut timer)?;
        }
    } else if let Some(key) = &new.key {
        work.tx.save_pruned_fingerprint(key, fingerprint)?;
    }
    if let Some(record) = &mut record {
        if let Some(change) = change {
            change.pass_on(work, record)?;
        }
        catch_up(work, record, work.tx.now)?;
        work.tx.save_record(record)?;
    }
    if !is_live {
        return Ok(None);
    }
    let mut timer = work.tx.timer(id)?;
    if record.is_none() {
        finish_if_at_once(work, &mut timer)?;
    }
    Ok(Some(timer.into_timer()))
}

/// Fires an overdue timer that has no record, and so is not reached by `catch_up`.
fn fire_if_overdue(work: &mut Work, id: TimerId) -> Result<()> {
    let Some(mut timer) = work.tx.find_timer(id)? else { return Ok(()) };
    timer.check_readable()?;
    if timer.state == State::Waiting && timer.due.is_some_and(|due| due <= work.tx.now) {
        series::fire(work, &mut timer, None, None)?;
    }
    Ok(())
}

/// Works a series out again from its live timer, which may be another than when the row was read.
fn resolve_series(work: &Work, new: &mut Timer, old: &Timer, record: &Fields) -> Result<()> {
    let mut inputs = Inputs::new(work.catalog, record, None);
    let mut start = DateInput::Exact(new.started);
    due::complete_series(&mut new.spec, &mut start, &mut inputs, Some(old), work.tx.now)?;
    let resolution = due::resolve(&new.spec, start, inputs, due::earlier_answer(None));
    new.details.series.served = inputs.served;
    new.calculation = None;
    timers::apply_resolution(new, resolution, work.tx.now);
    Ok(())
}

/// Whether only the record's values differ, so that the timer follows them as it does any change.
fn has_same_definition(old: &Timer, new: &Timer) -> bool {
    old.spec == new.spec
        && old.started == new.started
        && old.spec.follow
        && old.due.is_some()
        && !due::needs_script(&old.spec, &old.setup)
}

fn redefine(work: &mut Work, timer: &mut StoredTimer, new: Timer, actor: &Actor) -> Result<()> {
    let now = work.tx.now;
    let fault = new.details.fault.map(|fault| fault.message).unwrap_or_default();
    let calculation = new.calculation.ok_or_else(|| Error::invalid(fault).into());
    let resolution = Resolution { start: new.started, setup: new.setup, calculation };
    let actor = actor.doing(text!("updated by an import", "durch einen Import geändert"));
    timers::change_timing(work.tx, timer, now, &actor, |timer| {
        timer.spec = new.spec;
        timer.details.read_ahead = new.details.read_ahead;
        timer.details.carried = None;
        timer.details.series.served = new.details.series.served;
        timer.details.revision = None;
        timers::append_log(&mut timer.details.log, new.details.log);
        recount::note_new_reading(timer, &resolution, now);
        timers::apply_resolution(timer, resolution, now)
    })
}
