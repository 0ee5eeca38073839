//! Where a series goes on after its timer.

use std::sync::Arc;

use super::calculate::{Read, calculate};
use super::revise::{is_stale, revised_setup};
use super::{Failure, Inputs, Resolution, find_setup};
use crate::clock::Timestamp;
use crate::model::{Catalog, Fields, Series, Timer};

/// What follows the occurrence that a timer stands for.
#[derive(Clone)]
pub struct Following {
    /// How many occurrences are passed over.
    pub passed: u64,
    /// The next timer's figures. It is None if the series ends.
    pub next: Option<Resolution>,
}

/// Finds the first occurrence after the timer's own that is later than `pass_until`. Like any new
/// timer, it takes today's schedule and reads today's record.
pub fn following(
    timer: &Timer,
    series: &Series,
    catalog: &Catalog,
    record: &Fields,
    pass_until: Timestamp,
) -> Following {
    let spec = &timer.spec;
    let mut setup = timer.setup.clone();
    if is_stale(spec, &setup, catalog) {
        setup = Arc::new(revised_setup(timer, catalog));
    }
    let mut failure = None;
    if spec.reads_record() {
        let inputs = Inputs { pinned: Some(&setup), ..Inputs::new(catalog, record, None) };
        let (found, cause) = find_setup(spec, inputs);
        setup = Arc::new(found);
        failure = cause;
    }
    let left = series.left_after(&timer.details.series);
    let own = timer.calculation.map_or(timer.started, |calculation| calculation.due);
    let occurrences = series.occurrences(&setup.calendar, setup.zone);
    let (passed, start) =
        if failure.is_some() { (0, own) } else { occurrences.count(own, pass_until, left) };
    if passed >= left {
        return Following { passed, next: None };
    }
    let next = match failure {
        Some(failure) => Some(Err(failure)),
        None => occurrences.next(start).map_err(Failure::from).transpose(),
    };
    let calculation =
        next.map(|next| Ok(calculate(spec, &setup.calendar, start, None, Read::Date(next?))?));
    let next = calculation.map(|calculation| Resolution { start, setup, calculation });
    Following { passed, next }
}
