//! The column of a form's fields: which lines it has, and which of them are in view.

use ratatui::layout::Rect;

use super::field::{Fields, Spread};
use crate::calendar::TimeValue;
use crate::model::ValueKind;
use crate::tui::form::{Control, Field, Form, Part};
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::tui::view::canvas::{Canvas, columns, rows, to_cells};
use crate::tui::view::line::{Line, blank, line, muted};
use crate::{Error, words};

/// A column with fewer rows shows one option of a choice at a time.
const ROWS_TO_SPREAD: usize = 10;

enum FormLine {
    /// An empty line, which is dropped when room is short.
    Gap,
    Text(Line),
    /// A field, and which of its lines this is.
    Field(Field, usize),
    /// A note or an error under a field.
    Under(Field, Line),
}

/// Returns how many rows it has used.
pub fn draw(canvas: &mut Canvas, model: &Model, form: &Form, area: Rect) -> usize {
    let mut fields = Fields::new(model, form, area);
    let mut lines = layout(&fields);
    if lines.len() > rows(area) {
        fields.spread = if rows(area) >= ROWS_TO_SPREAD { Spread::InFocus } else { Spread::Never };
        lines = layout(&fields);
    }
    let focus = if form.focus == Field::SubmitAndAdd { Field::Submit } else { form.focus };
    let is_focus = |form_line: &FormLine| matches!(form_line, FormLine::Field(field, _) | FormLine::Under(field, _) if *field == focus);
    let first = lines.iter().position(is_focus).unwrap_or(0);
    let last = lines.iter().rposition(is_focus).unwrap_or(0);
    // Two more lines stay in view, so that a field shows as soon as a choice reveals it.
    let top = (last + 3).min(lines.len()).saturating_sub(rows(area)).min(first);
    let used = lines.len().min(rows(area));
    canvas.more(area, top > 0, top + rows(area) < lines.len());
    for (form_line, row) in lines.into_iter().skip(top).zip(area.rows()) {
        match form_line {
            FormLine::Text(text) | FormLine::Under(_, text) => canvas.lines(row, [text]),
            // A field whose first lines have scrolled away is drawn in the lines that are left.
            FormLine::Field(field, index) if index == 0 || row.y == area.y => {
                let height = to_cells(fields.height(field) - index).min(area.bottom() - row.y);
                fields.draw(canvas, field, Rect { height, ..row });
            }
            FormLine::Field(..) | FormLine::Gap => {}
        }
    }
    used
}

fn layout(fields: &Fields) -> Vec<FormLine> {
    let Fields { model, form, area, .. } = *fields;
    let complaint = form.complaint(&model.data.catalog);
    let mut lines = vec![FormLine::Gap];
    for part in form.parts() {
        match part {
            Part::Heading(heading) => {
                let heading = format!(" {}", heading.get(model.language()));
                lines.extend([FormLine::Gap, FormLine::Text(line(Role::Accent, heading))]);
            }
            Part::Replaced { field, by } => lines.push(FormLine::Text(fields.replaced(field, by))),
            // Both buttons share a line.
            Part::Field(Field::SubmitAndAdd) => {}
            Part::Field(field) => {
                if field.control() == Control::Button {
                    lines.push(FormLine::Gap);
                }
                lines.extend((0..fields.height(field)).map(|index| FormLine::Field(field, index)));
                let under = match &complaint {
                    Some((at, error)) if *at == field => error_lines(fields, field, error),
                    _ if rows(area) < ROWS_TO_SPREAD => Vec::new(),
                    _ => Vec::from_iter(note(fields, field)),
                };
                lines.extend(under.into_iter().map(|text| FormLine::Under(field, text)));
            }
        }
    }
    while lines.len() > rows(area)
        && let Some(gap) = least_needed_gap(&lines)
    {
        lines.remove(gap);
    }
    lines
}

/// The gap at the top goes first, and then the others from the bottom up.
fn least_needed_gap(lines: &[FormLine]) -> Option<usize> {
    let is_gap = |form_line: &FormLine| matches!(form_line, FormLine::Gap);
    if lines.first().is_some_and(is_gap) { Some(0) } else { lines.iter().rposition(is_gap) }
}

fn error_lines(fields: &Fields, field: Field, error: &Error) -> Vec<Line> {
    let Fields { model, form, area, indent, .. } = *fields;
    // What is still being typed is not wrong yet.
    let is_being_typed = form.focus == field && form.refusal.is_none();
    let role = if is_being_typed { Role::Warning } else { Role::Error };
    let indent = if columns(area) >= indent + 40 { indent - 2 } else { 2 };
    let mark = blank(indent).and(role, "× ");
    mark.labelling(role, error.message.get(model.language()), columns(area))
}

/// The line under a field that says what its value stands for.
fn note(fields: &Fields, field: Field) -> Option<Line> {
    let Fields { model, form, indent, .. } = *fields;
    let text = form.text(field);
    let note = match field {
        Field::Schedule => model.data.catalog.schedule(&text).ok()?.summary(model.language()),
        _ if field.kind() == Some(ValueKind::FieldPath) => {
            let value = form.record_fields().text(&text)?;
            let read = match (&form.preview, TimeValue::parse(&value)) {
                (Some(Ok(preview)), Ok(TimeValue::Date(date))) => {
                    let zone = preview.explanation.setup.zone;
                    words::instant(date.in_zone(zone), model.zone_for(zone), model.language())
                }
                _ => value,
            };
            format!("= {read}")
        }
        _ => return None,
    };
    Some(blank(indent).then(muted(note)))
}
