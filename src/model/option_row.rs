//! The columns of the table of timer options.

use strum::VariantArray;

use crate::text::Wording;

/// Everything that the interfaces know about one option. No column has a default, so that a new
/// option cannot leave one out.
#[derive(Debug)]
pub struct OptionRow {
    pub kind: ValueKind,
    pub section: Section,
    /// The options that it excludes, and what the form calls the choice of this one among them.
    pub group: Option<(OptionGroup, Wording)>,
    /// Whether the timer of a workflow step may have it.
    pub in_steps: bool,
    /// The column of an export that gives it back when that export is imported.
    pub export_column: Option<&'static str>,
    /// Whether ticket exports often have a column of this name that was never meant as an option.
    pub may_be_data: bool,
    /// A valid value that is not the default. The tests send it through every interface.
    pub example: &'static str,
    /// Its line in `--help`.
    pub flag_help: Wording,
    /// Its name in the console. The German ones are those of ServiceNow's Timer activity.
    pub label: Wording,
    /// What the form says after the label while the field has the focus.
    pub help: Wording,
}

/// What an option holds. This decides its flag, its control in the form, and how a cell is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Text,
    /// The key that makes a request repeatable.
    Key,
    /// The key of a record.
    Record,
    /// The id of a workflow run.
    Run,
    Duration,
    Date,
    Percent,
    /// A whole number.
    Number,
    /// The path of a record field.
    FieldPath,
    /// JavaScript source text.
    Script,
    /// Values for record fields, each as `PATH=VALUE`.
    Values,
    Name(NameOf),
    /// One of these words.
    Word(&'static [&'static str]),
    /// True or false. The form calls its default `usual`, and the other value `opposite`.
    Switch {
        default: bool,
        usual: Wording,
        opposite: Wording,
    },
}

/// The kind of definition that a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameOf {
    Relative,
    Schedule,
    Zone,
    Action,
    Workflow,
}

/// Where an option stands in `--help` and in the form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// These tell one timer from another, so no default gives them to all rows of an import.
    Identity,
    Source,
    /// These go only with a source that repeats.
    Series,
    Wait,
    Hours,
    Record,
    Start,
    Firing,
}

/// Options that exclude each other. In an import, any of them in a row replaces the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, VariantArray)]
pub enum OptionGroup {
    /// A timer needs exactly one of these.
    Source,
    Wait,
    ScheduleFrom,
    ZoneFrom,
    CountsFrom,
}
