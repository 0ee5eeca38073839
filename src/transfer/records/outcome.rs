//! What became of an import of records.

use serde::Serialize;
use utoipa::ToSchema;

use super::clocks::ClockSummary;
use crate::clock::Timestamp;
use crate::model::FieldChange;
use crate::service::{RecordOutcome, RecordsImported};
use crate::text::Text;
use crate::transfer::outcome::BadRow;
use crate::transfer::table::DateOrder;

/// How many records of each kind a summary names.
const EXAMPLES: usize = 5;

#[derive(Debug)]
pub enum Verdict {
    Accepted(Box<Summary>),
    /// Nothing was stored.
    Refused(Vec<BadRow>),
}

/// What an import did to the records.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = RecordImportSummary)]
pub struct Summary {
    #[serde(flatten)]
    pub counts: RecordsImported,
    pub dry_run: bool,
    /// How many of the store's SLA clocks are stuck afterwards. It is null in a dry run.
    pub stuck: Option<u64>,
    /// It is null if the config has no SLA, or the store could not be read afterwards.
    pub clocks: Option<ClockSummary>,
    /// Totals and a row of units, which are no records.
    pub skipped: u64,
    pub first_skipped_line: Option<u64>,
    pub first: Examples,
    /// It is null if the file has nothing in it.
    pub layout: Option<Layout>,
}

/// The first five records of each kind, by key.
#[derive(Debug, Default, Serialize, ToSchema)]
#[schema(as = RecordImportExamples)]
pub struct Examples {
    pub new: Vec<Example>,
    pub changed: Vec<Example>,
    pub unchanged: Vec<Example>,
    pub gone: Vec<Example>,
    pub refused: Vec<Example>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = RecordImportExample)]
pub struct Example {
    pub key: String,
    /// What happened to its present values. There is nothing if only its past has changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<FieldChange>,
    /// Why it was refused.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "in_english")]
    #[schema(value_type = Option<String>)]
    pub error: Option<Text>,
}

#[expect(clippy::ref_option, reason = "serde passes a reference to the field")]
fn in_english<S: serde::Serializer>(text: &Option<Text>, to: S) -> Result<S::Ok, S::Error> {
    text.as_ref().map(|text| &text.en).serialize(to)
}

impl Examples {
    pub(super) fn add(&mut self, key: &str, outcome: &RecordOutcome) {
        let (list, changes, error) = match outcome {
            RecordOutcome::New => (&mut self.new, &[][..], None),
            RecordOutcome::Changed(changes) => (&mut self.changed, &changes[..], None),
            RecordOutcome::Unchanged => (&mut self.unchanged, &[][..], None),
            RecordOutcome::Gone => (&mut self.gone, &[][..], None),
            RecordOutcome::Refused(error) => (&mut self.refused, &[][..], Some(&error.message)),
        };
        if list.len() < EXAMPLES {
            let changes = changes.to_vec();
            list.push(Example { key: key.to_owned(), changes, error: error.cloned() });
        }
    }
}

/// How the columns were understood. Each is named by its heading.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = RecordImportLayout)]
pub struct Layout {
    pub sheet: Option<String>,
    pub header_line: u64,
    pub key: String,
    pub at: Option<String>,
    /// The time of a history's first row, as it was understood.
    pub first_time: Option<Timestamp>,
    pub actor: Option<String>,
    /// Each heading with the path of its field.
    #[schema(value_type = Vec<Vec<String>>)]
    pub fields: Vec<(String, String)>,
    /// The columns that proved whether their dates have the day or the month first.
    #[schema(value_type = Vec<Vec<String>>)]
    pub date_orders: Vec<(String, DateOrder)>,
    /// The columns with dates that were read in the import's zone.
    pub without_offset: Vec<String>,
    /// The columns with dates that stay text, because their order is not known.
    pub without_order: Vec<String>,
}
