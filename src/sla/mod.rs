//! From a record's versions to its SLA clocks. Pure: conditions are run by the caller.
//!
//! `docs/slas.md` has the rules. The same routine takes one new version or a whole history, so
//! the order in which versions arrive cannot matter.

mod corrections;
mod course;
mod definition;
mod figures;
mod first_values;
mod report;
mod terms;
mod typed_dates;
mod typos;
mod verdict;

pub use corrections::Corrections;
pub use course::{apply_version, finish};
pub use definition::Definition;
pub use figures::{held_back_alert, next_alert, passed_alert};
pub use first_values::complete_first_versions;
pub use report::ReportBuilder;
pub use typed_dates::pin_dates;
pub use verdict::{RecordAt, RunCondition, why_no_start};
