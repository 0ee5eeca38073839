//! Whether a run is behind today's definition of its workflow, and what it becomes under that.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Branch, BranchStatus, Catalog, FaultKind, Pinned, Run, Step, Workflow};
use crate::calendar::Schedule;
use crate::text::{excerpt, fold_case};
use crate::{Error, Result, text};

/// The new names of steps that were renamed, by their old names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepMap(BTreeMap<String, String>);

impl StepMap {
    /// Reads pairs of the form `OLD=NEW`.
    pub fn parse<S: AsRef<str>>(pairs: impl IntoIterator<Item = S>) -> Result<Self> {
        let mut map = BTreeMap::new();
        for pair in pairs {
            let (old, new) = pair.as_ref().split_once('=').unwrap_or_default();
            let (old, new) = (old.trim(), new.trim());
            if old.is_empty() || new.is_empty() {
                let pair = excerpt(pair.as_ref());
                return Err(Error::invalid(text!(
                    "\"{pair}\" is not of the form OLD=NEW, with the names of two steps.",
                    "„{pair}“ hat nicht die Form ALT=NEU mit den Namen zweier Schritte."
                )));
            }
            if map.insert(old.to_owned(), new.to_owned()).is_some() {
                let old = excerpt(old);
                return Err(Error::invalid(text!(
                    "The step \"{old}\" is mapped twice.",
                    "Der Schritt „{old}“ ist zweimal zugeordnet."
                )));
            }
        }
        Ok(Self(map))
    }
}

impl Run {
    /// Whether it is live, and would take another course if it had started under `catalog`: its
    /// workflow, or a schedule or relative duration that it keeps, has changed or is gone.
    pub fn is_outdated(&self, catalog: &Catalog) -> bool {
        if !self.is_live() || self.is_damaged {
            return false;
        }
        let Some(today) = catalog.workflows.get(self.name()) else { return true };
        let has_changed = |name: &str, kept: &Schedule| {
            catalog.schedule(name).is_ok_and(|today| today.fingerprint() != kept.fingerprint())
        };
        let Pinned { schedules, relatives } = &*self.pinned;
        !runs_alike(&self.workflow, today)
            || self.schedule.as_ref().is_some_and(|kept| has_changed(kept.name(), kept))
            || schedules.iter().any(|(name, kept)| has_changed(name, kept))
            || relatives
                .iter()
                .any(|(name, kept)| catalog.relative(name).is_ok_and(|it| it != kept))
    }

    /// Gives the run as it is on today's definition, or the cause for which it cannot migrate.
    /// That cause does not name the run, so it is the same for runs that are alike. The branches
    /// keep their order and their status.
    pub fn migrated(&self, catalog: &Catalog, map: &StepMap) -> Result<Self> {
        self.check_can_be_mended()?;
        let Some(today) = catalog.workflows.get(self.name()) else {
            let name = excerpt(self.name());
            return Err(Error::conflict(text!(
                "The config no longer has the workflow \"{name}\".",
                "Die Konfiguration enthält den Workflow „{name}“ nicht mehr."
            )));
        };
        if !self.is_outdated(catalog) {
            return Err(Error::conflict(text!(
                "It has today's definition already.",
                "Er hat schon die heutige Definition."
            )));
        }
        let matches = match_steps(&self.workflow, today, map).map_err(|error| error.at("map"))?;
        let mut run = self.clone();
        for branch in &mut run.progress.branches {
            branch.just_fired.clear();
            if let Some((index, step)) = branch.step.zip(self.step_to_match(branch)) {
                branch.step = Some(check_match(step, matches[index], today)?);
            }
        }
        let visits = self.progress.visits.iter();
        run.progress.visits = visits
            .filter_map(|(index, visit)| Some(((*matches.get(*index)?)?, visit.clone())))
            .collect();
        run.schedule = self.schedule_under(today, catalog);
        if self.zone == self.workflow.zone {
            run.zone = today.zone;
        }
        run.pinned = Arc::new(catalog.pin(today, &Pinned::default()));
        run.workflow = today.clone();
        Ok(run)
    }

    /// The live steps that today's definition lacks by name, each with those that could take its
    /// place: the steps of its kind, and of those first the ones that are new.
    pub(crate) fn unmatched_steps<'a>(&self, today: &'a Workflow) -> Vec<(&Step, Vec<&'a Step>)> {
        let mut unmatched = Vec::new();
        for step in self.progress.branches.iter().filter_map(|branch| self.step_to_match(branch)) {
            let is_alike = |other: &&Step| other.kind.name() == step.kind.name();
            let namesake = today.step_named(&step.name).map(|index| &today.steps[index]);
            if !namesake.is_some_and(|namesake| is_alike(&namesake)) {
                let mut others: Vec<_> = today.steps.iter().filter(is_alike).collect();
                others.sort_by_key(|other| self.workflow.step_named(&other.name).is_some());
                unmatched.push((step, others));
            }
        }
        unmatched
    }

    /// The step at which a branch stands. A run that has not started yet stands at none.
    pub(crate) fn entered_step(&self, branch: &Branch) -> Option<&Step> {
        match branch.status {
            BranchStatus::Queued | BranchStatus::Starting(_) => None,
            _ => self.step_of(branch),
        }
    }

    /// A run that is held or paused before its first step has none to match. It will enter today's first.
    fn step_to_match(&self, branch: &Branch) -> Option<&Step> {
        let is_paused_at_start = branch.status == BranchStatus::Ready
            && branch.step == Some(0)
            && self.progress.visits.is_empty();
        self.entered_step(branch).filter(|_| !is_paused_at_start && !branch.is_held_at_start())
    }

    pub(crate) fn check_can_be_mended(&self) -> Result<()> {
        if !self.is_live() {
            return Err(Error::conflict(text!("It has already ended.", "Er ist schon beendet.")));
        }
        self.check_readable()
    }

    /// A schedule that the run was started with in place of its workflow's stays its own.
    fn schedule_under(&self, today: &Workflow, catalog: &Catalog) -> Option<Arc<Schedule>> {
        let own = self.schedule.as_deref().map(Schedule::name);
        let named = self.workflow.schedule.as_deref();
        // The workflow may name its schedule by an alias.
        let of_workflow = named.map(|name| catalog.schedule(name).map_or(name, |it| it.name()));
        let follows_workflow = own.map(fold_case) == of_workflow.map(fold_case);
        let name = if follows_workflow { today.schedule.as_deref() } else { own };
        catalog.schedule(name?).ok().or(self.schedule.as_ref()).cloned()
    }
}

impl Branch {
    /// Whether its workflow's `start_when` threw.
    pub(crate) fn is_held_at_start(&self) -> bool {
        self.fault().is_some_and(|fault| fault.kind() == FaultKind::StartCondition)
    }
}

impl Workflow {
    /// Finds the index of a step. Letter case counts only where it tells two steps apart.
    pub fn step_named(&self, name: &str) -> Option<usize> {
        let exact = self.steps.iter().position(|step| step.name == name);
        exact.or_else(|| {
            let name = fold_case(name);
            self.steps.iter().position(|step| fold_case(&step.name) == name)
        })
    }

    /// As [`Workflow::step_named`], with an error that lists the steps.
    pub(crate) fn find_step(&self, name: &str) -> Result<usize> {
        let names = self.steps.iter().map(|step| &step.name);
        self.step_named(name).ok_or_else(|| Error::unknown(&text!("step", "Schritt"), name, names))
    }
}

/// The description and `start_when` mean nothing to a run that has started.
fn runs_alike(old: &Workflow, new: &Workflow) -> bool {
    // Every field is named, so that a new one cannot be forgotten.
    let Workflow {
        name: _,
        description: _,
        start_when: _,
        schedule,
        zone,
        pause_when,
        cancel_when,
        steps,
    } = old;
    (schedule, zone, steps) == (&new.schedule, &new.zone, &new.steps)
        && (pause_when, cancel_when) == (&new.pause_when, &new.cancel_when)
}

/// For each old step, the index of the new one that takes its place.
fn match_steps(old: &Workflow, new: &Workflow, map: &StepMap) -> Result<Vec<Option<usize>>> {
    let mut matches: Vec<_> = old.steps.iter().map(|step| new.step_named(&step.name)).collect();
    for (from, to) in &map.0 {
        let in_old = text!("In the run's definition:", "In der Definition des Laufs:");
        let in_new = text!("In today's definition:", "In der heutigen Definition:");
        let from = old.find_step(from).map_err(|error| error.within(in_old))?;
        matches[from] = Some(new.find_step(to).map_err(|error| error.within(in_new))?);
    }
    Ok(matches)
}

fn check_match(step: &Step, found: Option<usize>, today: &Workflow) -> Result<usize> {
    let name = excerpt(&step.name);
    let Some(index) = found else {
        return Err(Error::conflict(text!(
            "It is at the step \"{name}\", which today's definition does not have. Map that step to another with --map \"{name}=STEP\", or move the run on first.",
            "Er steht beim Schritt „{name}“, den die heutige Definition nicht hat. Ordnen Sie ihm mit --map \"{name}=SCHRITT\" einen anderen zu, oder bewegen Sie den Lauf zuerst weiter."
        )));
    };
    let new = &today.steps[index];
    let (old_kind, new_kind) = (step.kind.name(), new.kind.name());
    if old_kind == new_kind {
        return Ok(index);
    }
    let new_name = excerpt(&new.name);
    Err(Error::conflict(text!(
        "It is at the {old_kind} step \"{name}\", and today's \"{new_name}\" is of another kind: {new_kind}. Map that step to another with --map \"{name}=STEP\", or move the run on first.",
        "Er steht beim {old_kind}-Schritt „{name}“, und der heutige Schritt „{new_name}“ ist von anderer Art: {new_kind}. Ordnen Sie ihm mit --map \"{name}=SCHRITT\" einen anderen zu, oder bewegen Sie den Lauf zuerst weiter."
    )))
}
