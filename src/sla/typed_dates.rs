//! Turns typed dates that SLAs read into instants, so that they do not depend on a ticket's team.

use crate::Result;
use crate::calendar::{DateInput, TimeValue};
use crate::clock::Timestamp;
use crate::model::{Catalog, Fields};

/// Replaces each date without an offset that `changes` give to a `start_field` or to a target's
/// `field` by what `read` makes of its text. Returns the paths with their instants.
pub fn pin_dates(
    changes: &mut Fields,
    catalog: &Catalog,
    read: impl Fn(&str) -> Result<Timestamp>,
) -> Result<Vec<(String, Timestamp)>> {
    let slas = || catalog.slas.iter().map(|(_, sla)| sla);
    let mut pinned = Vec::new();
    for (path, value) in &mut changes.0 {
        let Some(text) = value.as_str().map(str::trim) else { continue };
        let is_start = slas().any(|sla| sla.start_field.as_ref() == Some(path));
        let mut targets = slas().flat_map(|sla| &sla.targets);
        // As in an import, a target's day without a time stays a day.
        let is_target =
            text.contains(':') && targets.any(|target| target.spec.source_field() == Some(path));
        let is_local = matches!(TimeValue::parse(text), Ok(TimeValue::Date(DateInput::Local(_))));
        if is_local && (is_start || is_target) {
            let instant = read(text)?;
            *value = instant.to_string().into();
            pinned.push((path.clone(), instant));
        }
    }
    Ok(pinned)
}
