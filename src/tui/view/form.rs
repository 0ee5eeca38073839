//! A form: its fields, a preview beside them, and help below.

use ratatui::layout::{Position, Rect};
use ratatui::widgets::Widget;
use ratatui_textarea::TextArea;

use super::canvas::{Canvas, columns, padded, rows, take_left, take_top, to_cells};
use super::line::{Line, blank, line, muted, plain, strong, width};
use super::preview;
use crate::calendar::TimeValue;
use crate::model::{Section, ValueKind, command_line};
use crate::text::Language;
use crate::tui::form::{Control, Field, Form, Part, Purpose};
use crate::tui::model::{Model, Target};
use crate::tui::theme::Role;
use crate::{Error, tr, words};

/// From this width on, the preview stands beside the fields.
const WIDE_COLUMNS: usize = 76;

/// One line of the column of fields.
enum FormLine {
    /// An empty line, which is dropped when room is short.
    Gap,
    Text(Line),
    /// A field, and which of its lines this is.
    Field(Field, usize),
}

pub fn draw(canvas: &mut Canvas, model: &Model, form: &Form, area: Rect) {
    let language = model.language();
    let busy = muted(if form.submitting.is_some() {
        language.pick("saving…", "speichert…")
    } else {
        ""
    });
    let mut inside = canvas.frame(area, Role::Border, strong(form.title(language)), busy);
    if rows(inside) >= 12 {
        let pane = padded(canvas.pane_below(&mut inside, 2, Line::default(), Line::default()));
        canvas.lines(pane, help(form, language, columns(pane)));
    }
    let fields = if columns(inside) >= WIDE_COLUMNS {
        let share = (columns(inside) * 54 / 100).clamp(44, 72);
        let title =
            [strong(language.pick("Preview", "Vorschau")), preview::other_start(form, language)];
        let fields = canvas.pane_left(&mut inside, share, Line::join(title, " "));
        let mut pane = padded(inside);
        let lines = preview::lines(model, form, columns(pane), rows(pane));
        take_top(&mut pane, usize::from(lines.len() < rows(inside)));
        canvas.scrolling(pane, lines, form.preview_scroll);
        fields
    } else {
        let foot = Rect { y: area.bottom().saturating_sub(1), ..padded(area) };
        canvas.titles(foot, preview::headline(model, form), Line::default());
        inside
    };
    draw_fields(canvas, model, form, Rect { width: fields.width.saturating_sub(1), ..fields });
}

fn help(form: &Form, language: Language, room: usize) -> Vec<Line> {
    let label = line(Role::Accent, format!("{}: ", label(form, form.focus, language)));
    let mut lines = label.labelling(Role::Plain, form.focus.help(language), room);
    if let (Purpose::Timer, Ok(request)) = (&form.purpose, form.timer_request()) {
        lines.push(
            muted(language.pick("As a command: ", "Als Befehl: "))
                .and(Role::Muted, command_line(&request)),
        );
    }
    lines
}

fn label(form: &Form, field: Field, language: Language) -> &'static str {
    if field == Field::Submit { form.submit_label(language) } else { field.label(language) }
}

fn draw_fields(canvas: &mut Canvas, model: &Model, form: &Form, area: Rect) {
    let labelled = form.fields().into_iter().filter(|field| field.control() != Control::Button);
    let indents = labelled.map(|field| width(field.label(model.language())) + 3);
    let indent = indents.filter(|indent| *indent < columns(area) * 9 / 20).max().unwrap_or(0) + 1;
    let mut lines = layout(model, form, indent, area);
    while lines.len() > rows(area)
        && let Some(gap) = least_needed_gap(&lines)
    {
        lines.remove(gap);
    }
    let focus = if form.focus == Field::SubmitAndAdd { Field::Submit } else { form.focus };
    let is_focus =
        |form_line: &FormLine| matches!(form_line, FormLine::Field(field, _) if *field == focus);
    let first = lines.iter().position(is_focus).unwrap_or(0);
    let last = lines.iter().rposition(is_focus).unwrap_or(0);
    // Three lines below the focus stay in view, for its error.
    let top = (last + 4).min(lines.len()).saturating_sub(rows(area)).min(first);
    canvas.more(area, top > 0, top + rows(area) < lines.len());
    for (form_line, row) in lines.into_iter().skip(top).zip(area.rows()) {
        match form_line {
            FormLine::Text(text) => canvas.lines(row, [text]),
            FormLine::Field(Field::Submit, _) => draw_buttons(canvas, form, model.language(), row),
            // A field whose first lines have scrolled away is drawn in the lines that are left.
            FormLine::Field(field, index) if index == 0 || row.y == area.y => {
                let lines_left = height(model, form, field, indent, area) - index;
                let height = to_cells(lines_left).min(area.bottom() - row.y);
                draw_field(canvas, model, form, field, indent, Rect { height, ..row });
            }
            FormLine::Field(..) | FormLine::Gap => {}
        }
    }
}

/// The gap at the top goes first, and then the others from the bottom up.
fn least_needed_gap(lines: &[FormLine]) -> Option<usize> {
    let is_gap = |form_line: &FormLine| matches!(form_line, FormLine::Gap);
    if lines.first().is_some_and(is_gap) { Some(0) } else { lines.iter().rposition(is_gap) }
}

fn layout(model: &Model, form: &Form, indent: usize, area: Rect) -> Vec<FormLine> {
    let language = model.language();
    let error = error_at_field(form);
    let mut lines = vec![FormLine::Gap];
    for part in form.parts() {
        let field = match part {
            Part::Heading(heading) => {
                lines.push(FormLine::Gap);
                lines.push(FormLine::Text(line(
                    Role::Accent,
                    format!(" {}", heading.get(language)),
                )));
                continue;
            }
            Part::Field(Field::SubmitAndAdd) => continue,
            Part::Field(field) => field,
        };
        if field == Field::Submit {
            lines.push(FormLine::Gap);
        }
        lines.extend(
            (0..height(model, form, field, indent, area))
                .map(|index| FormLine::Field(field, index)),
        );
        let under = match error.as_ref().filter(|(at, _)| *at == field) {
            Some((_, error)) => line(Role::Error, "  × ").labelling(
                Role::Error,
                error.message.get(language),
                columns(area),
            ),
            None => note(model, form, field)
                .map(|note| blank(indent).then(muted(note)))
                .into_iter()
                .collect(),
        };
        lines.extend(under.into_iter().map(FormLine::Text));
    }
    lines
}

/// A field that is still empty is only complained about once the form is submitted.
fn error_at_field(form: &Form) -> Option<(Field, Error)> {
    let error = form.refusal.clone().or_else(|| preview::problem(form))?;
    let field = form.field_of(&error)?;
    if form.refusal.is_none() && form.text(field).is_empty() {
        return None;
    }
    Some((field, error))
}

/// The line under a field that says what its value stands for.
fn note(model: &Model, form: &Form, field: Field) -> Option<String> {
    let text = form.text(field);
    match field {
        Field::Schedule => Some(model.data.catalog.schedule(&text).ok()?.summary(model.language())),
        _ if field.kind() == Some(ValueKind::FieldPath) => {
            let value = form.record_fields().text(&text)?;
            let read = match (&form.preview, TimeValue::parse(&value)) {
                (Some(Ok(preview)), Ok(TimeValue::Date(date))) => {
                    let zone = preview.explanation.setup.zone;
                    words::instant(date.in_zone(zone), zone, model.language())
                }
                _ => value,
            };
            Some(format!("= {read}"))
        }
        _ => None,
    }
}

fn height(model: &Model, form: &Form, field: Field, indent: usize, area: Rect) -> usize {
    let most = match form.purpose {
        Purpose::EditRecord(_) | Purpose::NewRecord => rows(area).saturating_sub(3),
        _ if form.focus == field => rows(area) / 2,
        _ => 3,
    };
    let least = if field == Field::Script { 2 } else { 1 };
    line_count(form, field).max(least).min(most).max(1)
        + usize::from(is_below_label(model, form, field, indent))
}

/// Text of several lines gets the whole width, and so does a label that is too long for its column.
fn is_below_label(model: &Model, form: &Form, field: Field, indent: usize) -> bool {
    let is_long =
        field.control() != Control::Button && width(field.label(model.language())) + 4 > indent;
    let is_record = matches!(form.purpose, Purpose::EditRecord(_)) && field == Field::Values;
    is_long || is_record || field == Field::Script || line_count(form, field) > 1
}

/// How many lines of text a field of several lines holds. Any other field gives 0.
fn line_count(form: &Form, field: Field) -> usize {
    form.areas.get(&field).map_or(0, |area| area.lines().len())
}

fn draw_field(
    canvas: &mut Canvas,
    model: &Model,
    form: &Form,
    field: Field,
    indent: usize,
    area: Rect,
) {
    let language = model.language();
    let has_focus = form.focus == field;
    canvas.clickable(area, Target::Field(field));
    let name = if has_focus {
        line(Role::Title, format!("> {}", field.label(language)))
    } else {
        blank(2).then(plain(field.label(language)))
    };
    let mut value = area;
    let mut margin = Rect::ZERO;
    if is_below_label(model, form, field, indent) {
        let head = take_top(&mut value, 1);
        let count = line_count(form, field);
        let is_cut = count > rows(value).max(1);
        let total =
            if is_cut { tr!(language, "{count} lines", "{count} Zeilen") } else { String::new() };
        canvas.put(head, Line::join([name, muted(total)], "  "));
        margin = take_left(&mut value, count.to_string().len().max(2) + 2);
    } else {
        canvas.put(take_left(&mut value, indent), name.cut(indent.saturating_sub(1)));
    }

    let is_typed_in = has_focus && model.dialog.is_none();
    let mut top_line = 0;
    if field.control() == Control::Choice {
        draw_choice(canvas, field.choice_label(form.choice(field), language), has_focus, value);
    } else if let Some(text) = form.areas.get(&field)
        && !text.is_empty()
        && !value.is_empty()
    {
        if has_focus {
            top_line = draw_editor(canvas, text, is_typed_in, value);
        } else {
            canvas.lines(value, text.lines().iter().map(plain));
        }
    } else {
        let entry = form.entries.get(&field).cloned().unwrap_or_default();
        if entry.text().is_empty() {
            canvas.put(value, muted(placeholder(form, field, language)));
        }
        canvas.entry(value, &entry, is_typed_in);
    }
    if field.control() == Control::Area {
        draw_margin(canvas, form, field, top_line, margin);
    }
}

fn draw_choice(canvas: &mut Canvas, words: &str, has_focus: bool, area: Rect) {
    let words_role = if has_focus { Role::Strong } else { Role::Plain };
    let arrow_role = if has_focus { Role::Title } else { Role::Border };
    let words = line(words_role, words).cut(columns(area).saturating_sub(4));
    canvas.put(area, line(arrow_role, "‹ ").then(words).and(arrow_role, " ›"));
}

/// Draws the bar beside a text of several lines. A script has numbers, as its errors name a line.
fn draw_margin(canvas: &mut Canvas, form: &Form, field: Field, top_line: usize, margin: Rect) {
    let numbered = if field == Field::Script { line_count(form, field) } else { 0 };
    let bar_role = if form.focus == field { Role::Accent } else { Role::Border };
    let bars = (top_line + 1..).map(|number| {
        let number = if number <= numbered { number.to_string() } else { String::new() };
        muted(number).pad_left(columns(margin).saturating_sub(2)).and(bar_role, "│ ")
    });
    canvas.lines(margin, bars);
}

/// Draws the text that is being edited, and returns the index of the first line in view.
fn draw_editor(canvas: &mut Canvas, text: &TextArea, is_typed_in: bool, area: Rect) -> usize {
    text.render(area, canvas.buffer);
    let cursor = text.screen_cursor();
    let (top, left) = text.scroll_offset();
    // Only the cursor's line scrolls sideways, or one long line would push all others out of view.
    for ((index, words), row) in text.lines().iter().enumerate().skip(top.into()).zip(area.rows()) {
        if index != cursor.row && (left > 0 || width(words) > columns(row)) {
            canvas.put(row, plain(words).pad(columns(row)));
        }
    }
    let offset = |at: usize, scrolled: u16| to_cells(at.saturating_sub(scrolled.into()));
    let at = Position::new(
        area.x.saturating_add(offset(cursor.col, left)),
        area.y.saturating_add(offset(cursor.row, top)),
    );
    canvas.drawn.cursor = if is_typed_in && area.contains(at) { Some(at) } else { None };
    top.into()
}

fn placeholder(form: &Form, field: Field, language: Language) -> &'static str {
    match field {
        Field::Values | Field::Inputs => language.pick("name = value", "Name = Wert"),
        Field::Script => "answer = 60;",
        Field::Start | Field::PreviewStart => language.pick("now", "jetzt"),
        Field::Schedule | Field::Zone if form.purpose == Purpose::Run => {
            language.pick("as in the workflow", "wie im Workflow")
        }
        Field::Record | Field::Run | Field::Action | Field::Key
            if form.purpose != Purpose::NewRecord =>
        {
            "optional"
        }
        _ if let Some(ValueKind::Word([usual, ..])) = field.kind() => usual,
        Field::Option(option) if option.row().section == Section::Series => "optional",
        _ => "…",
    }
}

fn draw_buttons(canvas: &mut Canvas, form: &Form, language: Language, mut row: Rect) {
    for field in form.fields().into_iter().filter(|field| field.control() == Control::Button) {
        canvas.append(&mut row, line(Role::Title, if form.focus == field { "> " } else { "  " }));
        let text = strong(format!("[ {} ]", label(form, field, language)));
        let covered = canvas.button(&mut row, text, Some(Target::Field(field)));
        if form.focus == field {
            canvas.select(covered, Role::Accent);
        }
    }
}
