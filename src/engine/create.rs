//! Stores new timers, many at a time.

use std::collections::HashMap;

use super::pauses::note_new_reading;
use super::prepare::{Draft, key_conflict, live_run, take_branch};
use super::timers::{adopt, append_log, completes_at_once, fault_reason, transition};
use super::{By, Work, refusable};
use crate::calendar::DateInput;
use crate::due::{self, Inputs, Resolution};
use crate::model::{
    Branch, BranchStatus, Fields, Relative, RunId, Source, State, Timer, TimerId, UNNAMED,
};
use crate::store::Held;
use crate::{Error, Result, text};

#[derive(Clone, Debug)]
pub struct Created {
    /// It may be in `error`.
    pub timer: Timer,
    /// False when its key was known.
    pub is_new: bool,
}

/// What the drafts so far have claimed.
#[derive(Default)]
struct Batch {
    keys: HashMap<String, (TimerId, Option<i64>)>,
    attached: HashMap<RunId, usize>,
}

enum Admission {
    New,
    /// The key is that of this timer, which may be earlier in the same batch.
    Known(TimerId),
}

impl Work<'_, '_> {
    /// One result for each draft. A refused draft leaves nothing behind.
    pub fn create(&mut self, drafts: Vec<Draft>, by: &By) -> Result<Vec<Result<Created>>> {
        let mut batch = Batch::default();
        let mut admissions = Vec::with_capacity(drafts.len());
        let mut new = Vec::with_capacity(drafts.len());
        for mut draft in drafts {
            let admission = refusable(self.admit(&mut draft, &mut batch))?;
            if matches!(admission, Ok(Admission::New)) {
                new.push(draft);
            }
            admissions.push(admission);
        }
        self.announce_records(None, by)?;
        let mut stored = self.insert(new, by)?.into_iter();
        let mut results = Vec::with_capacity(admissions.len());
        for admission in admissions {
            results.extend(match admission {
                Ok(Admission::New) => stored
                    .next()
                    .map(|timer| Ok(Created { timer: timer.into_timer(), is_new: true })),
                Ok(Admission::Known(id)) => {
                    Some(Ok(Created { timer: self.tx.timer(id)?.into_timer(), is_new: false }))
                }
                Err(refusal) => Some(Err(refusal)),
            });
        }
        Ok(results)
    }

    /// Checks what may have changed since the draft was made, and gives it its id and its record.
    fn admit(&mut self, draft: &mut Draft, batch: &mut Batch) -> Result<Admission> {
        let timer = &mut draft.timer;
        if let Some(key) = &timer.key {
            let stored = self.tx.timer_with_key(key)?.map(|known| (known.id, known.fingerprint));
            if let Some((id, fingerprint)) = stored.or(batch.keys.get(key).copied()) {
                return if fingerprint == draft.fingerprint {
                    Ok(Admission::Known(id))
                } else {
                    Err(key_conflict(key, id))
                };
            }
        }
        if let Some(run) = timer.run {
            take_branch(&live_run(self.tx, run)?, &mut batch.attached)?;
        }
        if let Some(key) = timer.record.as_ref().filter(|_| !draft.changes.is_empty()) {
            self.write_record(key, &draft.changes)?;
        }
        timer.id = self.tx.new_timer_id()?;
        // One that lacks its field gets a record too, so that an operator can supply the value.
        if timer.record.is_none() && (!draft.changes.is_empty() || timer.spec.reads_record()) {
            timer.record = Some(self.unnamed_record(&timer.id.to_string(), &draft.changes)?);
        } else if timer.record.is_some() {
            draft.changes = Fields::default();
        }
        batch.keys.extend(timer.key.clone().map(|key| (key, (timer.id, draft.fingerprint))));
        Ok(Admission::New)
    }

    pub(super) fn unnamed_record(&mut self, name: &str, changes: &Fields) -> Result<String> {
        let (key, mut fields) = (format!("{UNNAMED}{name}"), Fields::default());
        fields.apply(changes)?;
        self.tx.save_record(&key, &fields)?;
        Ok(key)
    }

    fn insert(&mut self, mut drafts: Vec<Draft>, by: &By) -> Result<Vec<Held>> {
        let now = self.tx.now;
        // All creations are logged before all their outcomes, so that each kind shares its rows.
        let created = transition(by, None, State::Executing);
        for Draft { timer, changes, .. } in &mut drafts {
            // A shared record may have changed since the draft read it. Changes are left only
            // in a draft that has a record to itself.
            if changes.is_empty()
                && timer.record.is_some()
                && timer.spec.reads_record()
                && (timer.spec.follow || timer.state == State::Error)
                && !failed_in_script(timer)
            {
                let resolution = self.reread(timer)?;
                timer.state = adopt(timer, resolution, now);
            }
            timer.since = now;
            self.tx.log(&created, timer)?;
        }
        let mut outcome = transition(&By::system(), Some(State::Executing), State::Waiting);
        let mut stored = Vec::with_capacity(drafts.len());
        for Draft { mut timer, fingerprint, .. } in drafts {
            (outcome.to, outcome.reason) = (Some(timer.state), fault_reason(&timer));
            self.tx.log(&outcome, &mut timer)?;
            stored.push(self.tx.insert_timer(timer, fingerprint)?);
        }
        // Every attached timer has its branch before any of them can end the run.
        for timer in &stored {
            self.attach(timer)?;
        }
        for timer in stored.iter_mut().filter(|it| it.run.is_some() || completes_at_once(it, now)) {
            *timer = self.tx.timer(timer.id)?;
            self.proceed(timer)?;
        }
        Ok(stored)
    }

    fn attach(&mut self, timer: &Timer) -> Result<()> {
        let Some(run) = timer.run else { return Ok(()) };
        let mut run = self.tx.run(run)?;
        let ready = Branch::ready(None, self.tx.now);
        run.place.branches.push(Branch {
            status: BranchStatus::Timer,
            timer: Some(timer.id),
            ..ready
        });
        self.tx.save_run(&mut run)
    }

    /// The timer resolved again from its record as it is now, with the definitions that it pinned.
    pub(super) fn reread(&self, timer: &Timer) -> Result<Resolution> {
        let record = self.tx.fields(timer.record.as_deref())?;
        let run = timer.run.map(|run| self.tx.run(run)).transpose()?;
        let inputs = Inputs {
            catalog: self.catalog,
            record: &record,
            run: run.as_ref(),
            pinned: Some(&timer.setup),
        };
        Ok(due::resolve(
            &timer.spec,
            DateInput::Exact(timer.started),
            inputs,
            due::earlier_answer(timer.reckoning),
        ))
    }

    /// Gives a live timer the definition of an import's changed row. None if it has ended.
    /// Its record's other readers hear of the change with the next [`Work::create`].
    pub(super) fn replace(&mut self, draft: Draft, by: &By) -> Result<Option<Timer>> {
        let Draft { timer: new, changes, fingerprint, replaces, .. } = draft;
        let (id, new) = (replaces.unwrap_or_default(), *new);
        if self.tx.find_timer(id)?.is_none_or(|timer| timer.state.has_ended()) {
            return Ok(None);
        }
        let record = match new.record {
            Some(key) => {
                self.write_record(&key, &changes)?;
                Some(key)
            }
            None if changes.is_empty() => None,
            None => Some(self.unnamed_record(&id.to_string(), &changes)?),
        };
        let mut timer = self.tx.timer(id)?;
        if let Some(record) = record.filter(|record| Some(record) != timer.record.as_ref()) {
            self.tx.rebind_record(&mut timer, record)?;
        }
        (timer.name, timer.spec, timer.fingerprint) = (new.name, new.spec, fingerprint);
        append_log(&mut timer.extras.log, new.extras.log);
        let reckoning = new.reckoning.ok_or_else(|| {
            let message = new.extras.fault.map(|fault| fault.message).unwrap_or_default();
            Error::invalid(message).into()
        });
        let resolution = Resolution { start: new.started, setup: new.setup, reckoning };
        self.retime(
            &mut timer,
            &by.doing(text!("updated by an import", "durch einen Import geändert")),
            |timer, now| {
                note_new_reading(timer, &resolution, now);
                adopt(timer, resolution, now)
            },
        )?;
        self.proceed(&mut timer)?;
        Ok(Some(timer.into_timer()))
    }
}

/// Reading the record again cannot mend such a timer, because it has no answer to reuse.
fn failed_in_script(timer: &Timer) -> bool {
    let is_scripted = matches!(timer.spec.source, Source::Script(_))
        || matches!(timer.setup.relative, Some(Relative::Script(_)));
    is_scripted && timer.reckoning.is_none()
}
