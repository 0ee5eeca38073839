//! A form: its values, which of its fields apply, and the one in focus.

use std::collections::BTreeMap;

use ratatui::style::Style;
use ratatui_textarea::{CursorMove, TextArea};

use super::field::{Choice, Control, Field};
use super::layout::{Part, Purpose, without_more};
use super::{series, when};
use crate::calendar::{BusinessDays, Zone};
use crate::clock::Timestamp;
use crate::model::{OptionGroup, Record, Section, TimerOption, TimerRequest, ValueKind};
use crate::service::Preview;
use crate::text::Language;
use crate::tui::entry::Entry;
use crate::{Error, tr, words};

/// What happens once the submitted form is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Then {
    Close,
    AddAnother,
}

/// The values of fields that do not apply are kept, but not submitted.
#[derive(Default)]
pub struct Form {
    pub purpose: Purpose,
    pub focus: Field,
    /// "More options" is open.
    pub shows_more: bool,
    pub entries: BTreeMap<Field, Entry>,
    pub areas: BTreeMap<Field, TextArea<'static>>,
    choices: BTreeMap<Field, Choice>,
    /// The stored record that it reads.
    pub record: Option<Record>,
    /// The time in the past for which it corrects a record.
    pub dated: Option<Timestamp>,
    /// If the timer is attached to a run whose schedule has a zone, this is that zone.
    pub run_schedule_zone: Option<Zone>,
    /// The zone that the form filled in by itself, until the operator sets one.
    pub(super) followed_zone: Option<Zone>,
    pub preview: Option<Result<Box<Preview>, Error>>,
    pub preview_scroll: usize,
    /// Why the last submission was refused. It stands until the next edit.
    pub refusal: Option<Error>,
    pub submitting: Option<Then>,
    /// The values that closing the form may throw away without asking.
    untouched: Vec<(Field, String, Choice)>,
}

impl Form {
    pub fn new(purpose: Purpose) -> Self {
        let mut form = Self { purpose, ..Self::default() };
        form.focus = form.fields().first().copied().unwrap_or_default();
        form
    }

    /// A form that is filled in for a timer of one hour in `zone`.
    pub fn timer(purpose: Purpose, zone: Zone, language: Language) -> Self {
        let mut form = Self::new(purpose);
        form.set(Field::When, "1h");
        form.set(Field::Relative, BusinessDays::built_in().first().map_or("", |(name, _)| name));
        form.set(Field::Percent, "50");
        let every = TimerOption::Every;
        form.set(Field::Option(every), series::as_typed(every, "day", language));
        form.follow_zone(zone);
        form.choose(Field::ZoneFrom, Choice::From(Field::Zone));
        form
    }

    pub fn title(&self, language: Language) -> String {
        let title = match &self.purpose {
            Purpose::Timer => language.pick("New timer", "Neuer Timer"),
            Purpose::EditTimer(id, _) => {
                return tr!(language, "Edit timer #{id}", "Timer #{id} ändern");
            }
            Purpose::WhatIf => language.pick("What if", "Was wäre, wenn"),
            Purpose::Run => language.pick("Start a workflow", "Workflow starten"),
            Purpose::NewRecord => language.pick("New record", "Neuer Datensatz"),
            Purpose::EditRecord(record) => {
                if let Some(at) = self.dated {
                    let key = words::record_label(&record.key, language);
                    return tr!(language, "Correct {key} as of {at}", "{key} zum {at} korrigieren");
                }
                return words::record_title(&record.key, language);
            }
        };
        title.to_owned()
    }

    pub fn submit_label(&self, language: Language) -> &'static str {
        match self.purpose {
            Purpose::Timer | Purpose::NewRecord => Field::Submit.label(language),
            Purpose::WhatIf => language.pick("Make it a timer", "Als Timer übernehmen"),
            Purpose::Run => language.pick("Start", "Starten"),
            Purpose::EditTimer(..) | Purpose::EditRecord(_) => language.pick("Save", "Speichern"),
        }
    }

    pub fn label(&self, field: Field, language: Language) -> &'static str {
        if field == Field::Submit { self.submit_label(language) } else { field.label(language) }
    }

    /// The headings and fields that are shown now, in order.
    pub fn parts(&self) -> Vec<Part> {
        let parts = self.applying_parts();
        if self.shows_more { parts } else { without_more(parts) }
    }

    fn applying_parts(&self) -> Vec<Part> {
        let fixed = self.purpose.parts();
        let mut parts = Vec::new();
        for &part in &fixed {
            match part {
                Part::Field(field) if let Some(by) = self.replacing(field) => {
                    parts.push(Part::Replaced { field, by });
                }
                Part::Field(field) if !self.applies(field) => {}
                Part::Field(field) => {
                    parts.push(part);
                    let revealed = self.revealed(field).map(Part::Field);
                    parts.extend(revealed.filter(|revealed| !fixed.contains(revealed)));
                }
                Part::Heading(_) | Part::Replaced { .. } => parts.push(part),
            }
        }
        parts
    }

    /// The chooser that has put something else in the place of a field of the short form.
    fn replacing(&self, field: Field) -> Option<Field> {
        let chooser = match field {
            Field::When => Field::BasedOn,
            Field::Schedule => Field::ScheduleFrom,
            _ => return None,
        };
        (self.revealed(chooser) != Some(field)).then_some(chooser)
    }

    /// Whether a field makes sense beside the values of the others.
    fn applies(&self, field: Field) -> bool {
        match field {
            // A timer that is attached to a run reads the run's record.
            Field::Record => !self.is_attached(),
            Field::Wait if self.revealed(Field::BasedOn) == Some(Field::When) => {
                self.is_at_a_date()
            }
            Field::Wait => !TimerOption::UNADJUSTABLE
                .iter()
                .any(|source| self.revealed(Field::BasedOn) == Some(Field::Option(*source))),
            Field::Follow => self.reads_record(),
            Field::Option(option) if option.row().section == Section::Series => {
                self.applies_to_series(option)
            }
            _ => true,
        }
    }

    fn applies_to_series(&self, option: TimerOption) -> bool {
        let Some(field @ Field::Option(source)) = self.revealed(Field::BasedOn) else {
            return false;
        };
        let mut request = TimerRequest::default();
        request.put(source, &self.text(field)).is_ok() && request.takes(option)
    }

    fn reads_record(&self) -> bool {
        TimerOption::of_kind(ValueKind::FieldPath).into_iter().any(|option| {
            let revealed = option.group().and_then(|group| self.revealed(Field::Chooser(group)));
            revealed == Some(Field::Option(option))
        })
    }

    pub(super) fn is_at_a_date(&self) -> bool {
        matches!(when::read(&self.text(Field::When)), Ok((TimerOption::At, _)))
    }

    /// The fields that are shown now.
    pub fn fields(&self) -> Vec<Field> {
        fields_among(self.parts())
    }

    /// The fields that are submitted, whether "More options" shows them or not.
    pub fn applying_fields(&self) -> Vec<Field> {
        fields_among(self.applying_parts())
    }

    /// What a field offers now. The first is its default.
    pub fn choices(&self, field: Field) -> Vec<Choice> {
        let mut choices = field.all_choices();
        choices.retain(|choice| match choice {
            Choice::Workflow => self.is_attached(),
            // A timer that exists has its start, and does not start now.
            Choice::Default if field == Field::Chooser(OptionGroup::CountsFrom) => {
                !matches!(self.purpose, Purpose::EditTimer(..))
            }
            // A what-if has no record for a field or a script to read.
            Choice::From(Field::Source | Field::Script) => self.purpose != Purpose::WhatIf,
            _ => true,
        });
        choices
    }

    pub fn choice(&self, field: Field) -> Choice {
        let offered = self.choices(field);
        let chosen = self.choices.get(&field).filter(|choice| offered.contains(choice));
        chosen.or(offered.first()).copied().unwrap_or(Choice::Default)
    }

    pub fn choose(&mut self, field: Field, choice: Choice) {
        self.choices.insert(field, choice);
    }

    pub fn cycle(&mut self, by: isize) {
        if let Some(choice) = neighbour(&self.choices(self.focus), self.choice(self.focus), by) {
            self.choose(self.focus, choice);
        }
    }

    pub fn move_focus(&mut self, by: isize) {
        if let Some(field) = neighbour(&self.fields(), self.focus, by) {
            self.focus_on(field);
        }
    }

    /// Moves the focus to a field, and opens "More options" if that hides it.
    pub fn point_at(&mut self, field: Field) {
        self.focus = field;
        if !self.fields().contains(&field) {
            self.shows_more = true;
        }
    }

    /// Also selects the field's text, so that typing replaces it.
    pub fn focus_on(&mut self, field: Field) {
        self.point_at(field);
        if let Some(entry) = self.entries.get_mut(&field) {
            entry.is_selected = true;
        }
    }

    pub fn text(&self, field: Field) -> String {
        if let Some(entry) = self.entries.get(&field) {
            return entry.text().trim().to_owned();
        }
        self.areas.get(&field).map(|area| area.lines().join("\n")).unwrap_or_default()
    }

    pub fn set(&mut self, field: Field, text: &str) {
        if field == Field::Zone {
            self.keep_zone();
        }
        if field.control() == Control::Area {
            let mut area = TextArea::from(text.lines());
            // The terminal's own cursor is used.
            area.set_cursor_style(Style::new());
            area.set_cursor_line_style(Style::new());
            area.set_selection_style(Style::new().reversed());
            area.move_cursor(CursorMove::End);
            self.areas.insert(field, area);
        } else {
            self.entries.insert(field, Entry::selected(text));
        }
    }

    /// Stops following the schedule's zone, because the operator has set one.
    pub fn keep_zone(&mut self) {
        self.followed_zone = None;
    }

    pub(super) fn follow_zone(&mut self, zone: Zone) {
        self.set(Field::Zone, zone.name());
        self.followed_zone = Some(zone);
    }

    /// The editor of the field in focus, if that has several lines.
    pub fn area(&mut self) -> Option<&mut TextArea<'static>> {
        if self.focus.control() == Control::Area && !self.areas.contains_key(&self.focus) {
            self.set(self.focus, "");
        }
        self.areas.get_mut(&self.focus)
    }

    /// The editor of the field in focus, if that has one line.
    pub fn entry(&mut self) -> Option<&mut Entry> {
        match self.focus.control() {
            Control::Text | Control::Lookup => Some(self.entries.entry(self.focus).or_default()),
            _ => None,
        }
    }

    /// Takes the present values as those that closing may throw away unasked.
    pub fn mark_untouched(&mut self) {
        self.untouched = self.values();
    }

    pub fn is_unsaved(&self) -> bool {
        let stores_something = self.purpose != Purpose::WhatIf;
        stores_something && self.submitting.is_none() && self.values() != self.untouched
    }

    pub fn values(&self) -> Vec<(Field, String, Choice)> {
        self.applying_fields()
            .into_iter()
            .map(|field| (field, self.text(field), self.choice(field)))
            .collect()
    }

    /// The field that appears because of what is chosen in `field`.
    pub(super) fn revealed(&self, field: Field) -> Option<Field> {
        match self.choice(field) {
            Choice::From(revealed) => Some(revealed),
            _ => None,
        }
    }

    fn is_attached(&self) -> bool {
        !self.text(Field::Run).is_empty()
    }
}

fn fields_among(parts: Vec<Part>) -> Vec<Field> {
    let fields = parts.into_iter().filter_map(|part| match part {
        Part::Field(field) => Some(field),
        Part::Heading(_) | Part::Replaced { .. } => None,
    });
    fields.collect()
}

/// The item `by` places from `current`, going round.
pub fn neighbour<T: Copy + PartialEq>(items: &[T], current: T, by: isize) -> Option<T> {
    let index = items.iter().position(|item| *item == current)?;
    let moved = (index.cast_signed() + by).rem_euclid(items.len().cast_signed());
    items.get(moved.cast_unsigned()).copied()
}
