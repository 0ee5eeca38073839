//! Which fields each form has, and in which order.

use super::field::Field;
use crate::model::{Record, Section, TimerId, TimerOption, TimerRequest};
use crate::text::Wording;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Timer,
    /// Holds the options as the form had them when it opened.
    EditTimer(TimerId, Box<TimerRequest>),
    /// Computes a due time in a schedule, and stores nothing.
    WhatIf,
    Run,
    NewRecord,
    /// Holds the record as it was when the form opened.
    EditRecord(Record),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Heading(Wording),
    Field(Field),
    /// A field of the short form does not apply, because of what is chosen in the field `by`.
    Replaced {
        field: Field,
        by: Field,
    },
}

/// Most timers need no more than these, which stand above "More options".
const SHORT_FORM: [Field; 4] = [Field::Name, Field::When, Field::Schedule, Field::Action];

impl Purpose {
    /// The form's headings and fields, without those that a choice reveals.
    pub(super) fn parts(&self) -> Vec<Part> {
        let fields: &[Field] = match self {
            Self::Timer => return timer_parts(),
            Self::EditTimer(..) => {
                return timer_parts().into_iter().filter(|part| is_in_edit(*part)).collect();
            }
            Self::WhatIf => &[
                Field::Schedule,
                Field::Zone,
                Field::Start,
                Field::BasedOn,
                Field::Wait,
                Field::Submit,
            ],
            Self::Run => &[
                Field::Workflow,
                Field::Record,
                Field::Values,
                Field::Inputs,
                Field::Schedule,
                Field::Zone,
                Field::Start,
                Field::Key,
                Field::Submit,
            ],
            Self::NewRecord => &[Field::Record, Field::Values, Field::Submit],
            Self::EditRecord(_) => &[Field::Values, Field::Submit],
        };
        fields.iter().copied().map(Part::Field).collect()
    }
}

/// The headings under "More options", each with the sections of the table that stand under it.
const HEADINGS: [(Wording, &[Section]); 3] = [
    (
        Wording("WHEN IT FIRES", "WANN ER AUSLÖST"),
        &[Section::Source, Section::Series, Section::Wait, Section::Firing],
    ),
    (Wording("RECORD AND START", "DATENSATZ UND START"), &[Section::Record, Section::Start]),
    (Wording("WHICH HOURS COUNT", "WELCHE STUNDEN ZÄHLEN"), &[Section::Hours]),
];

fn timer_parts() -> Vec<Part> {
    let mut parts = SHORT_FORM.map(Part::Field).to_vec();
    parts.push(Part::Field(Field::More));
    for (heading, sections) in HEADINGS {
        parts.push(Part::Heading(heading));
        for option in TimerOption::all().filter(|option| sections.contains(&option.row().section)) {
            let field = match option.group() {
                // The options of a group share one chooser, which stands in the place of the last.
                Some(group) if TimerOption::in_group(group).last() != Some(option) => continue,
                Some(group) => Field::Chooser(group),
                None => Field::Option(option),
            };
            if !SHORT_FORM.contains(&field) {
                parts.push(Part::Field(field));
            }
        }
    }
    parts.extend([Field::PreviewStart, Field::Submit, Field::SubmitAndAdd].map(Part::Field));
    parts
}

/// Leaves out what stands between "More options" and the buttons.
pub(super) fn without_more(mut parts: Vec<Part>) -> Vec<Part> {
    let place = |field| parts.iter().position(|part| *part == Part::Field(field));
    if let (Some(more), Some(submit)) = (place(Field::More), place(Field::Submit)) {
        parts.drain(more + 1..submit);
    }
    parts
}

fn is_in_edit(part: Part) -> bool {
    match part {
        Part::Field(Field::Option(option)) => option.is_editable(),
        Part::Field(Field::SubmitAndAdd | Field::PreviewStart) => false,
        _ => true,
    }
}
