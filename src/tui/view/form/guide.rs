//! Spare room under the fields shows what they take.

use ratatui::layout::Rect;

use crate::model::{NameOf, ValueKind};
use crate::text::{Language, Wording};
use crate::tr;
use crate::tui::form::{Field, Form};
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::tui::view::canvas::{Canvas, columns, padded, rows, take_top};
use crate::tui::view::line::{Line, line, muted, widest};

/// A title and three lines are the least that helps.
const LEAST_ROWS: usize = 4;

const WHEN_EXAMPLES: [(Wording, Wording); 5] = [
    (Wording("2h", "2h"), Wording("counted in the schedule", "im Zeitplan gezählt")),
    (Wording("3wd", "3wd"), Wording("working days", "Arbeitstage")),
    (Wording("tomorrow 9:00", "morgen 9:00"), Wording("or today 17:00", "oder heute 17:00")),
    (Wording("Fri 12:00", "Fr 12:00"), Wording("the next Friday", "am nächsten Freitag")),
    (Wording("2027-03-30 11:00", "30.03.2027 11:00"), Wording("any date", "jedes Datum")),
];

/// Shows the guides to all fields if they fit, and else the one to the field in focus.
pub fn draw(canvas: &mut Canvas, model: &Model, form: &Form, mut area: Rect) {
    if rows(area) < LEAST_ROWS {
        return;
    }
    let language = model.language();
    let mut guides: Vec<_> =
        form.fields().into_iter().map(|field| (field, lines_for(model, form, field))).collect();
    guides.retain(|(_, lines)| !lines.is_empty());
    if guides.iter().map(|(_, lines)| lines.len() + 2).sum::<usize>() > rows(area) + 1 {
        // The name needs no guide, and "When" comes next.
        let focus = if form.focus == Field::Name { Field::When } else { form.focus };
        guides.retain(|(field, _)| *field == focus);
    }
    for (field, mut lines) in guides {
        let label = field.label(language);
        let title = tr!(language, "\"{label}\" takes", "Möglich bei „{label}“");
        let role = if field == form.focus { Role::Title } else { Role::Muted };
        canvas.rule(take_top(&mut area, 1), line(role, title), Line::default());
        let pane = padded(take_top(&mut area, lines.len() + 1));
        if lines.len() > rows(pane) && field != Field::When {
            let more = lines.split_off(rows(pane).saturating_sub(1)).len();
            lines.push(muted(tr!(language, "and {more} more", "und {more} weitere")));
        }
        canvas.lines(pane, lines.into_iter().map(|text| text.cut(columns(pane))));
    }
}

fn lines_for(model: &Model, form: &Form, field: Field) -> Vec<Line> {
    let language = model.language();
    let values = match field.kind() {
        _ if field == Field::When => when_examples(language),
        Some(ValueKind::Name(kind)) if kind != NameOf::Zone => {
            Form::names_with_notes(kind, &model.data.catalog, model.now, language)
        }
        _ => Vec::new(),
    };
    let typed = form.text(field);
    let role = |value: &str| if value == typed { Role::Accent } else { Role::Plain };
    let (values, notes): (Vec<_>, Vec<_>) =
        values.into_iter().map(|(value, note)| (line(role(value), value), muted(note))).unzip();
    let width = widest(&values) + 2;
    values.into_iter().zip(notes).map(|(value, note)| value.pad(width).then(note)).collect()
}

fn when_examples(language: Language) -> Vec<(&'static str, String)> {
    let examples = WHEN_EXAMPLES.iter();
    examples.map(|(value, note)| (value.get(language), note.get(language).to_owned())).collect()
}
