//! Live work whose definition the new config lacks.

use crate::calendar::Zone;
use crate::model::{Catalog, ChangeKind, DefinitionChange, DefinitionKind, Filter, Subject};
use crate::service::Service;
use crate::text::{Text, fold_case};
use crate::{Result, text};

impl Service {
    /// Gives a sentence for each missing action, and each removed definition that is in use.
    pub(super) fn stranded_work(
        &self,
        changes: &[DefinitionChange],
        old: &Catalog,
        new: &Catalog,
    ) -> Result<Vec<Text>> {
        let mut warnings = self.definitions_missing_from(new)?;
        warnings.extend(self.without_alert_actions(old, new)?);
        for DefinitionChange { kind, name, change } in changes {
            if *change != ChangeKind::Removed {
                continue;
            }
            warnings.extend(match kind {
                // An alias may have taken over its name.
                DefinitionKind::Schedule if new.schedule(name).is_err() => {
                    self.without_schedule(name)?
                }
                DefinitionKind::Workflow => self.without_workflow(name)?,
                DefinitionKind::Sla => self.without_sla(name)?,
                _ => None,
            });
        }
        Ok(warnings)
    }

    fn without_schedule(&self, name: &str) -> Result<Option<Text>> {
        let timers = count_of(name, self.schedule_usage()?);
        Ok((timers > 0).then(|| text!(
            "The schedule {name} is removed, and live timers count in it: {timers}. They keep it, but new work fails if its record names it.",
            "Der Zeitplan {name} entfällt, und aktive Timer zählen darin: {timers}. Sie behalten ihn, doch Neues schlägt fehl, wenn sein Datensatz ihn nennt."
        )))
    }

    fn without_workflow(&self, name: &str) -> Result<Option<Text>> {
        let live = self.read(|view| view.live_workflows())?.into_iter();
        let runs = count_of(name, live.map(|(_, workflow, runs)| (workflow.name.clone(), runs)));
        Ok((runs > 0).then(|| text!(
            "The workflow {name} is removed, and has live runs: {runs}. They go on as they started, and cannot migrate.",
            "Der Workflow {name} entfällt und hat aktive Läufe: {runs}. Sie laufen weiter wie begonnen und lassen sich nicht migrieren."
        )))
    }

    /// Only a clock's next alert is a timer, so its later ones are not among the missing actions.
    fn without_alert_actions(&self, old: &Catalog, new: &Catalog) -> Result<Vec<Text>> {
        let mut warnings = Vec::new();
        for (name, sla) in old.slas.iter() {
            let mut actions = sla.alerts.iter().map(|alert| &alert.action);
            let Some(action) = actions.find(|action| new.action_name(action).is_err()) else {
                continue;
            };
            let clocks = self.live_clocks_of(name)?;
            warnings.extend((clocks > 0).then(|| text!(
                "The action {action} is removed, and live clocks of the SLA {name} keep it for their alerts until they are migrated: {clocks}.",
                "Die Aktion {action} entfällt, und aktive Uhren des SLA {name} behalten sie für ihre Warnungen, bis sie migriert werden: {clocks}."
            )));
        }
        Ok(warnings)
    }

    fn live_clocks_of(&self, sla: &str) -> Result<u64> {
        let live = format!("is:live sla:{}", Filter::quote(sla));
        self.count_sla_clocks(&Filter::parse(&live, Subject::Clocks, Zone::GMT)?)
    }

    fn without_sla(&self, name: &str) -> Result<Option<Text>> {
        let clocks = self.live_clocks_of(name)?;
        Ok((clocks > 0).then(|| text!(
            "The SLA {name} is removed, and has live clocks: {clocks}. They run to their end, unless `sla migrate` removes them.",
            "Das SLA {name} entfällt und hat aktive Uhren: {clocks}. Sie laufen bis zu ihrem Ende, sofern `sla migrate` sie nicht entfernt."
        )))
    }
}

fn count_of(name: &str, counts: impl IntoIterator<Item = (String, u64)>) -> u64 {
    let name = fold_case(name);
    counts.into_iter().filter(|(known, _)| fold_case(known) == name).map(|(_, count)| count).sum()
}
