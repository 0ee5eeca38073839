//! One field of a form: how many lines it takes, and what they show.

use ratatui::layout::{Position, Rect};
use ratatui::widgets::Widget;
use ratatui_textarea::TextArea;

use super::choice::{self, Options};
use crate::model::{Section, TimerOption};
use crate::text::Language;
use crate::tr;
use crate::tui::form::{Control, Field, Form, Purpose};
use crate::tui::model::{Model, Target};
use crate::tui::theme::Role;
use crate::tui::view::canvas::{Canvas, columns, rows, take_left, take_top, to_cells};
use crate::tui::view::line::{Line, blank, first_fitting, line, muted, plain, strong, width};

/// A value that stands below its label starts in this column.
const MARGIN: usize = 4;

/// Which choices may take further lines to show all their options.
#[derive(Clone, Copy)]
pub enum Spread {
    Always,
    InFocus,
    Never,
}

/// What the fields of one column have in common.
pub struct Fields<'a> {
    pub model: &'a Model,
    pub form: &'a Form,
    pub area: Rect,
    /// A value that stands beside its label starts in this column.
    pub indent: usize,
    pub spread: Spread,
}

impl<'a> Fields<'a> {
    pub fn new(model: &'a Model, form: &'a Form, area: Rect) -> Self {
        let labelled = form.fields().into_iter().filter(|field| field.control() != Control::Button);
        let indents = labelled.map(|field| width(field.label(model.language())) + 3);
        let indent = indents.filter(|indent| *indent < columns(area) * 9 / 20).max();
        Self { model, form, area, indent: indent.unwrap_or(0) + 1, spread: Spread::Always }
    }

    pub fn height(&self, field: Field) -> usize {
        let Self { form, area, .. } = *self;
        let is_below = self.is_below_label(field);
        let most = match form.purpose {
            Purpose::EditRecord(_) | Purpose::NewRecord => rows(area).saturating_sub(3),
            _ if form.focus == field || rows(area) >= 40 => rows(area) / 2,
            _ => 3,
        };
        let least = if field == Field::Script { 2 } else { 1 };
        let of_value = match self.options(field, is_below) {
            Some(options) => options.len(),
            None => line_count(form, field).max(least).min(most).max(1),
        };
        of_value + usize::from(is_below)
    }

    /// Text of several lines gets the whole width. So does the value of a label that is too long for
    /// its column, and a choice whose options fit only then.
    fn is_below_label(&self, field: Field) -> bool {
        let Self { model, form, indent, .. } = *self;
        match field.control() {
            Control::Button => false,
            _ if width(field.label(model.language())) + 4 > indent => true,
            Control::Choice => {
                self.options(field, false).is_none() && self.options(field, true).is_some()
            }
            _ => {
                let is_record = matches!(form.purpose, Purpose::EditRecord(_));
                is_record || field == Field::Script || line_count(form, field) > 1
            }
        }
    }

    /// All options of a choice, if they fit and may take the lines that they need.
    fn options(&self, field: Field, is_below: bool) -> Option<Options> {
        if field.control() != Control::Choice {
            return None;
        }
        let room = columns(self.area).saturating_sub(if is_below { MARGIN } else { self.indent });
        let options = choice::arrange(self.form, field, self.model.language(), room)?;
        let may_spread = match self.spread {
            Spread::Always => true,
            Spread::InFocus => self.form.focus == field,
            Spread::Never => false,
        };
        (may_spread || (options.len() == 1 && !is_below)).then_some(options)
    }

    /// Stands where a field of the short form would, and names what the choice `by` has in its place.
    pub fn replaced(&self, field: Field, by: Field) -> Line {
        let language = self.model.language();
        let label = format!("  {} ", field.label(language));
        let label = muted(&label).pad(self.indent.max(width(&label)));
        label.and(Role::Muted, format!("↓ {}", by.choice_label(self.form.choice(by), language)))
    }

    pub fn draw(&self, canvas: &mut Canvas, field: Field, area: Rect) {
        let Self { model, form, .. } = *self;
        let language = model.language();
        match field {
            Field::Submit => return draw_buttons(canvas, form, language, area),
            Field::More => return draw_more(canvas, form, language, area),
            _ => canvas.clickable(area, Target::Field(field)),
        }
        let (margin, value) = self.draw_label(canvas, field, area);
        let has_focus = form.focus == field;
        let is_typed_in = has_focus && model.dialog.is_none();
        let mut top_line = 0;
        if let Some(options) = self.options(field, self.is_below_label(field))
            && options.len() <= rows(value)
        {
            choice::draw_all(canvas, field, options, value);
        } else if field.control() == Control::Choice {
            choice::draw_chosen(canvas, form, field, language, value);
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

    /// Returns the margin of a value that stands below the label, and the place of the value.
    fn draw_label(&self, canvas: &mut Canvas, field: Field, mut area: Rect) -> (Rect, Rect) {
        let language = self.model.language();
        let name = if self.form.focus == field {
            line(Role::Title, format!("> {}", field.label(language)))
        } else {
            blank(2).then(plain(field.label(language)))
        };
        if !self.is_below_label(field) {
            canvas.put(take_left(&mut area, self.indent), name.cut(self.indent - 1));
            return (Rect::ZERO, area);
        }
        let head = take_top(&mut area, 1);
        let count = line_count(self.form, field);
        let is_cut = count > rows(area).max(1);
        let total =
            if is_cut { tr!(language, "{count} lines", "{count} Zeilen") } else { String::new() };
        canvas.put(head, Line::join([name, muted(total)], "  "));
        let margin = take_left(&mut area, MARGIN.max(count.to_string().len() + 2));
        (margin, area)
    }
}

/// How many lines of text a field of several lines holds. Any other field gives 0.
fn line_count(form: &Form, field: Field) -> usize {
    form.areas.get(&field).map_or(0, |area| area.lines().len())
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
        Field::When => language.pick("2h, or tomorrow 9:00", "2h oder morgen 9:00"),
        Field::Values | Field::Inputs => language.pick("name = value", "Name = Wert"),
        Field::Script => "answer = 60;",
        Field::Start | Field::PreviewStart => language.pick("now", "jetzt"),
        Field::Schedule | Field::Zone if form.purpose == Purpose::Run => {
            language.pick("as in the workflow", "wie im Workflow")
        }
        Field::Schedule => language.pick("none: all time counts", "keiner: jede Stunde zählt"),
        Field::Record | Field::Run | Field::Action | Field::Key
            if form.purpose != Purpose::NewRecord =>
        {
            "optional"
        }
        Field::Option(TimerOption::Cron) => "0 9 15 * *",
        Field::Option(option) if option.row().section == Section::Series => "optional",
        _ => "…",
    }
}

fn focus_mark(form: &Form, field: Field) -> Line {
    line(Role::Title, if form.focus == field { "> " } else { "  " })
}

/// While it is closed, it names what it hides.
fn draw_more(canvas: &mut Canvas, form: &Form, language: Language, mut row: Rect) {
    canvas.clickable(row, Target::Field(Field::More));
    canvas.append(&mut row, focus_mark(form, Field::More));
    let sign = if form.shows_more { "[-]" } else { "[+]" };
    let label = line(Role::Accent, format!("{sign} {}", Field::More.label(language)));
    let covered = canvas.append(&mut row, label);
    if form.focus == Field::More {
        canvas.select(covered, Role::Accent);
    }
    if !form.shows_more {
        let hidden = language.pick(
            ["  repeat, script, record, start, time zone", "  repeat, script, zone…", ""],
            ["  Serie, Skript, Datensatz, Start, Zeitzone", "  Serie, Skript…", ""],
        );
        canvas.put(row, first_fitting(columns(row), hidden.map(muted)));
    }
}

fn draw_buttons(canvas: &mut Canvas, form: &Form, language: Language, mut row: Rect) {
    let is_button = |field: &Field| matches!(field, Field::Submit | Field::SubmitAndAdd);
    for field in form.fields().into_iter().filter(is_button) {
        canvas.append(&mut row, focus_mark(form, field));
        let text = strong(format!("[ {} ]", form.label(field, language)));
        let covered = canvas.button(&mut row, text, Some(Target::Field(field)));
        if form.focus == field {
            canvas.select(covered, Role::Accent);
        }
    }
}
