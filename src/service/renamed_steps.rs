//! Guesses what today's definition calls the steps at which a run stands.

use crate::model::{Catalog, Run, Step};

/// Stands in for a step's new name where several could be meant.
const UNKNOWN: &str = "NEW_STEP";

/// Gives a pair `OLD=NEW` for each live step that today's definition lacks. It gives none unless
/// each of them has a new step of its kind that could be it.
pub fn likely_map(run: &Run, catalog: &Catalog) -> Vec<String> {
    let Some(today) = catalog.workflows.get(run.name()) else { return Vec::new() };
    let mut pairs = Vec::new();
    for (step, mut others) in run.unmatched_steps(today) {
        others.retain(|other| run.workflow.step_named(&other.name).is_none());
        let place = run.workflow.step_named(&step.name);
        let is_in_its_place = |other: &&&Step| today.step_named(&other.name) == place;
        let name = match others.as_slice() {
            [] => return Vec::new(),
            [only] => &only.name,
            several => several.iter().find(is_in_its_place).map_or(UNKNOWN, |other| &other.name),
        };
        pairs.push(format!("{}={name}", step.name));
    }
    pairs.sort();
    pairs.dedup();
    pairs
}
