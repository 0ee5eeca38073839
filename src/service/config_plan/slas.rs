//! Tries the new and changed SLAs on each record's history, one record at a time.

use std::sync::Arc;

use super::scripts::TrialScripts;
use super::sla_tally::SlaTally;
use crate::clock::Timestamp;
use crate::engine::{condition_call, has_other_slas, have_same_lookups, reads_config, try_slas};
use crate::model::{Catalog, ChangeKind, ConfigPlan, SlaClock, Timeline};
use crate::service::Service;
use crate::sla::{Definition, RecordAt};
use crate::store::{Snapshot, StoredRecord, View};
use crate::text::fold_case;
use crate::{ErrorKind, Result, text};

/// The number of keys that are read at a time.
const KEYS: usize = 1000;

/// Finds the SLAs that are new or would count otherwise.
fn affected(old: &Arc<Catalog>, new: &Arc<Catalog>) -> Vec<Definition> {
    let mut affected = Vec::new();
    for (name, sla) in new.slas.iter() {
        let definition = Definition {
            config: 0,
            sla: sla.clone(),
            catalog: new.clone(),
            extended: new.clone(),
            latest: new.clone(),
        };
        let is_same = old.slas.get(name).is_some_and(|kept| {
            Definition {
                sla: kept.clone(),
                catalog: old.clone(),
                extended: old.clone(),
                ..definition.clone()
            }
            .is_current()
        });
        let looks_up = sla.conditions().iter().any(|(_, source)| reads_config(source));
        if !is_same || (looks_up && !have_same_lookups(old, new)) {
            affected.push(definition);
        }
    }
    affected
}

/// A record with its stored clocks for each SLA that is tried.
struct Ticket {
    record: StoredRecord,
    clocks: Vec<Vec<SlaClock>>,
    /// It is None if the record cannot be read.
    history: Option<Timeline>,
}

impl Service {
    pub(super) fn plan_slas(
        &self,
        old: &Arc<Catalog>,
        new: &Arc<Catalog>,
        plan: &mut ConfigPlan,
    ) -> Result<()> {
        let definitions = affected(old, new);
        if definitions.is_empty() {
            return Ok(());
        }
        let now = self.now();
        let judges_all_records = has_other_slas(old, new);
        let mut tallies = Vec::new();
        for Definition { sla, .. } in &definitions {
            let is_new = old.slas.get(&sla.name).is_none();
            let change = if is_new { ChangeKind::Added } else { ChangeKind::Changed };
            tallies.push(SlaTally::new(&sla.name, change, plan, now));
        }
        let mut scripts = TrialScripts::new(&self.core.scripts);
        let mut pruned_before = self.read(|view| view.clocks_pruned_before())?;
        let mut unreadable = 0;
        self.each_ticket(&definitions, judges_all_records, |ticket| {
            let Ticket { record, clocks, history } = ticket;
            pruned_before = pruned_before.max(record.pruned_until);
            let Some(history) = history else {
                unreadable += 1;
                for (tally, clocks) in tallies.iter_mut().zip(&clocks) {
                    tally.add_unchanged(clocks);
                }
                return Ok(());
            };
            let mut run = |source: &str, record_at: RecordAt| {
                scripts.evaluate(condition_call(source, record_at, new)).verdict()
            };
            let tried = try_slas(&record, &history, &definitions, &clocks, now, &mut run);
            for ((tally, clocks), tried) in tallies.iter_mut().zip(&clocks).zip(&tried) {
                tally.add(&record.key, clocks, tried);
            }
            scripts.check()
        })?;
        plan.slas = tallies.into_iter().map(|tally| tally.planned).collect();
        plan.pruned_before = pruned_before.filter(|before| plan.from < Some(*before));
        if unreadable > 0 {
            plan.warnings.push(text!(
                "Records that cannot be read, and whose clocks count as they are: {unreadable}. `waitdeck doctor` tells more.",
                "Nicht lesbare Datensätze, deren Uhren unverändert zählen: {unreadable}. `waitdeck doctor` sagt mehr."
            ));
        }
        Ok(())
    }

    /// `visit` runs between the reads, so that no read lasts while a script runs.
    fn each_ticket(
        &self,
        slas: &[Definition],
        with_those_without_clocks: bool,
        mut visit: impl FnMut(Ticket) -> Result<()>,
    ) -> Result<()> {
        let snapshot = Snapshot::new(self.core.store.clone())?;
        let mut after = String::new();
        loop {
            let mut keys = snapshot.read(|view| view.named_keys(&after, KEYS))?;
            for key in &keys {
                let read = |view: View| read_ticket(view, key, slas, with_those_without_clocks);
                if let Some(ticket) = snapshot.read(read)? {
                    visit(ticket)?;
                }
            }
            let Some(last) = keys.pop() else { return Ok(()) };
            after = last;
        }
    }
}

fn read_ticket(
    view: View,
    key: &str,
    slas: &[Definition],
    even_without_clocks: bool,
) -> Result<Option<Ticket>> {
    let mut stored = view.clocks_on(key, true)?;
    let mut clocks: Vec<Vec<SlaClock>> = Vec::new();
    for definition in slas {
        let name = fold_case(&definition.sla.name);
        clocks.push(stored.extract_if(.., |clock| fold_case(&clock.sla) == name).collect());
    }
    if !even_without_clocks && clocks.iter().all(Vec::is_empty) {
        return Ok(None);
    }
    let record = view.stored_record(key)?;
    if !record.exists() {
        return Ok(None);
    }
    let since = record.pruned_until.unwrap_or(Timestamp::MIN);
    let history = match record.check_readable().and_then(|()| view.timeline(&record, since)) {
        Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
        other => other.ok(),
    };
    Ok(Some(Ticket { record, clocks, history }))
}
