//! Remembers which definition of an SLA has judged which part of a record's history.
//!
//! A clock keeps its own definition, but a time without a clock has none to ask. If today's judged
//! it, any late version could add clocks to past reports.

use super::work::Work;
use crate::clock::{Duration, Timestamp};
use crate::model::{Era, SlaClock, UnseenHistory};
use crate::sla::Definition;
use crate::store::StoredRecord;
use crate::text::fold_case;
use crate::{ErrorKind, Result};

const INSTANT: Duration = Duration::millis(1);

/// A record's eras. Where two overlap, the later in the list holds.
pub struct Eras {
    list: Vec<Era>,
    has_changed: bool,
}

/// The eras of one SLA, each with its definition if its config had the SLA.
#[derive(Default)]
pub struct Judges(Vec<(Era, Option<Definition>)>);

impl Eras {
    pub fn load(work: &Work, record: &StoredRecord) -> Result<Self> {
        let list =
            if record.clocks_config.is_some() { work.tx.eras(&record.key)? } else { Vec::new() };
        Ok(Self { list, has_changed: false })
    }

    pub fn save(&self, work: &mut Work, record: &StoredRecord) -> Result<()> {
        if self.has_changed { work.tx.save_eras(&record.key, &self.list) } else { Ok(()) }
    }

    /// Ends an era if the SLA or its schedules have changed since the record was last judged. A
    /// record without clocks has none to migrate, so a changed SLA judges all of its history.
    pub fn note_new_config(
        &mut self,
        work: &Work,
        record: &StoredRecord,
        sla: &str,
        has_clocks: bool,
    ) -> Result<()> {
        let Some(config) = record.clocks_config.filter(|config| Some(*config) != work.config)
        else {
            return Ok(());
        };
        // Each config since then, with when the next took its place.
        let mut past = Vec::new();
        let mut config = config;
        for (next, taken_at) in work.tx.configs_after(config)? {
            past.push((config, taken_at));
            config = next;
        }
        while let Some((config, _)) = past.last()
            && is_like_today(work, *config, sla)?
        {
            past.pop();
        }
        if past.is_empty() {
            return Ok(());
        }
        if has_clocks {
            let seen_until = match record.unseen().map(|unseen| unseen.history) {
                Some(UnseenHistory::Latest) => record.updated - INSTANT,
                _ => record.updated,
            };
            for (config, replaced_at) in past {
                // A version of that very instant belongs to the config that has seen it.
                let until = seen_until.clamp(replaced_at - INSTANT, replaced_at);
                let era = Era { sla: sla.to_owned(), config, from: Timestamp::MIN, until };
                self.list.insert(0, era);
            }
            self.has_changed = true;
        } else {
            self.has_changed |= self.list.iter().any(|era| era.sla == sla);
            self.list.retain(|era| era.sla != sla);
        }
        Ok(())
    }

    pub fn judges(&self, work: &Work, sla: &str) -> Result<Judges> {
        let mut judges = Vec::new();
        for era in self.list.iter().filter(|era| era.sla == sla) {
            judges.push((era.clone(), definition(work, era.config, sla)?));
        }
        Ok(Judges(judges))
    }
}

impl Judges {
    /// The definition that may start a clock at `at`. An SLA that has left the config starts none.
    pub fn at<'a>(
        &'a self,
        at: Timestamp,
        today: Option<&'a Definition>,
    ) -> Option<&'a Definition> {
        let today = today?;
        match self.0.iter().rfind(|(era, _)| (era.from..=era.until).contains(&at)) {
            Some((_, definition)) => definition.as_ref(),
            None => Some(today),
        }
    }
}

fn is_like_today(work: &Work, config: i64, sla: &str) -> Result<bool> {
    Ok(match definition(work, config, sla)? {
        Some(definition) => definition.is_current(),
        None => work.sla_today(sla).is_none(),
    })
}

fn definition(work: &Work, config: i64, sla: &str) -> Result<Option<Definition>> {
    match work.in_force.sla_at(work.tx, config, sla) {
        Err(error) if error.kind == ErrorKind::Unavailable => Err(error),
        found => Ok(found.ok()),
    }
}

/// Has the definition of a migrated clock judge its time, and the time since the clock before it.
pub fn note_migration(work: &mut Work, record: &StoredRecord, clock: &SlaClock) -> Result<()> {
    let sla = fold_case(&clock.sla);
    let until = record.updated.max(work.tx.now - INSTANT);
    let mut era = Era { sla, config: clock.config, from: Timestamp::MIN, until };
    if let Some(ended) = clock.ended().filter(|_| !clock.is_latest) {
        era.until = ended;
    }
    if let Some(ended) = work.tx.end_of_clock_before(clock)? {
        era.from = ended;
    }
    let mut eras = work.tx.eras(&record.key)?;
    eras.retain(|old| old.sla != era.sla || old.from < era.from || old.until > era.until);
    eras.push(era);
    work.tx.save_eras(&record.key, &eras)
}
