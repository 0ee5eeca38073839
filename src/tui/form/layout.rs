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
}

/// These say what the timer is about, and stand above the first heading.
const AT_THE_TOP: [TimerOption; 4] =
    [TimerOption::Name, TimerOption::Record, TimerOption::Set, TimerOption::Run];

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

/// The headings of the timer's form, each with the sections of the table that stand under it.
const HEADINGS: [(Wording, &[Section]); 3] = [
    (
        Wording("HOW LONG", "WIE LANGE"),
        &[Section::Source, Section::Wait, Section::Record, Section::Start],
    ),
    (Wording("WHICH HOURS COUNT", "WELCHE STUNDEN ZÄHLEN"), &[Section::Hours]),
    (Wording("WHEN IT FIRES", "BEIM AUSLÖSEN"), &[Section::Firing]),
];

fn timer_parts() -> Vec<Part> {
    let mut parts = AT_THE_TOP.map(|option| Part::Field(Field::Option(option))).to_vec();
    for (heading, sections) in HEADINGS {
        parts.push(Part::Heading(heading));
        for option in TimerOption::all().filter(|option| sections.contains(&option.row().section)) {
            // The options of a group share one chooser.
            let part = Part::Field(option.group().map_or(Field::Option(option), Field::Chooser));
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
    }
    parts.extend([Field::Submit, Field::SubmitAndAdd, Field::PreviewStart].map(Part::Field));
    parts
}

fn is_in_edit(part: Part) -> bool {
    match part {
        Part::Field(Field::Option(option)) => option.is_editable(),
        Part::Field(Field::SubmitAndAdd | Field::PreviewStart) => false,
        _ => true,
    }
}
