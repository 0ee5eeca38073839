//! Between a form and the request that it stands for.

use ratatui_textarea::CursorMove;
use serde_json::Value;

use super::field::{Choice, Chooser, Field};
use super::layout::Purpose;
use super::state::Form;
use super::{series, when};
use crate::calendar::{TimeValue, Zone};
use crate::model::{
    Fields, OptionValue, Record, RunId, RunRequest, TimerOption, TimerRequest, ValueKind,
    parse_run_id, value_text,
};
use crate::service::ClockInspection;
use crate::text::{Language, Text, excerpt, printable};
use crate::{Error, Result, text, tr};

impl Form {
    /// A timer's form that is filled in so that it gives `request`.
    pub fn of_request(request: &TimerRequest, viewer_zone: Zone, language: Language) -> Self {
        let mut form = Self::timer(Purpose::Timer, viewer_zone, language);
        form.choose(Field::ZoneFrom, Choice::Default);
        for (option, value) in request.given() {
            form.show(option, value, language);
        }
        form
    }

    fn show(&mut self, option: TimerOption, value: OptionValue, language: Language) {
        let field = Field::of(option);
        if let Some(group) = option.group() {
            let is_from_run = Chooser::of(group).from_run.is_some_and(|from_run| {
                from_run.option == option && value == OptionValue::Text(from_run.value)
            });
            if is_from_run {
                return self.choose(Field::Chooser(group), Choice::Workflow);
            }
            self.choose(Field::Chooser(group), Choice::From(field));
        }
        match value {
            OptionValue::Text(text) if let ValueKind::Word(words) = option.kind() => {
                let word = words.iter().find(|word| word.eq_ignore_ascii_case(text));
                self.choose(field, word.map_or(Choice::Default, |word| Choice::Word(word)));
            }
            OptionValue::Text(text) => self.set(field, series::as_typed(option, text, language)),
            OptionValue::Run(id) => self.set(field, &id.to_string()),
            OptionValue::Values(fields) => self.set(field, &lines_of(fields).join("\n")),
            OptionValue::Switch(is_on) => {
                if matches!(option.kind(), ValueKind::Switch { default, .. } if default != is_on) {
                    self.choose(field, Choice::Opposite);
                }
            }
        }
    }

    /// A form that edits a record. The value at `path` is selected, so that typing replaces it.
    pub fn of_record(record: &Record, path: Option<&str>) -> Self {
        let mut form = Self::new(Purpose::EditRecord(record.clone()));
        let mut lines = lines_of(&record.fields);
        let Some(path) = path else {
            form.set(Field::Values, &lines.join("\n"));
            return form;
        };
        let label = format!("{path} = ");
        let row = lines.iter().position(|line| line.starts_with(&label)).unwrap_or(lines.len());
        if row == lines.len() {
            lines.push(label.clone());
        }
        form.set(Field::Values, &lines.join("\n"));
        if let Some(area) = form.area()
            && let (Ok(row), Ok(column)) = (row.try_into(), label.chars().count().try_into())
        {
            area.move_cursor(CursorMove::Jump(row, column));
            area.start_selection();
            area.move_cursor(CursorMove::End);
        }
        form
    }

    /// A form for the dated change that a stuck clock needs, if it needs one. It shows the field at
    /// fault as it was then.
    pub fn of_correction(found: &ClockInspection) -> Option<Self> {
        let correction = found.clock.correction.as_ref()?;
        let (at, path) = (correction.at?, correction.field.as_deref());
        let mut fields = found.fields_at(at);
        if let Some(path) = path {
            let value = fields.get(path).cloned().unwrap_or_default();
            fields = Fields::default();
            fields.put(path, &value).ok()?;
        }
        let mut form = Self::of_record(&Record { fields, ..found.record.clone() }, path);
        form.dated = Some(at);
        Some(form)
    }

    /// Finds a date or duration that was edited into something else, which would fail its timers.
    pub fn likely_typo(&self) -> Option<Error> {
        let Purpose::EditRecord(record) = &self.purpose else { return None };
        let was_time = |path: &str| {
            record
                .fields
                .get(path)
                .and_then(Value::as_str)
                .is_some_and(|old| TimeValue::parse(old).is_ok())
        };
        let changes = self.record_changes().ok()?.1;
        let mut edited = changes.0.iter().filter(|(path, new)| !new.is_null() && was_time(path));
        let error = edited.find_map(|(_, new)| TimeValue::parse(&value_text(new)).err())?;
        let way_out =
            text!("Save again to keep it anyway.", "Erneutes Speichern übernimmt es trotzdem.");
        Some(Error::invalid(error.message.then(&way_out)).at(Field::Values.key()))
    }

    pub fn timer_request(&self) -> Result<TimerRequest> {
        let mut request = TimerRequest::default();
        for field in self.applying_fields() {
            match field {
                Field::When => {
                    let typed = self.required(field)?;
                    let (option, value) =
                        when::read(&typed).map_err(|error| error.at(field.key()))?;
                    request.put(option, value)?;
                }
                Field::Option(option) => self.read(option, &mut request)?,
                Field::Chooser(group) if self.choice(field) == Choice::Workflow => {
                    if let Some(from_run) = Chooser::of(group).from_run {
                        request.put(from_run.option, from_run.value)?;
                    }
                }
                _ => {}
            }
        }
        request.with_fixed_dates().spec()?;
        Ok(request)
    }

    fn read(&self, option: TimerOption, request: &mut TimerRequest) -> Result<()> {
        let field = Field::Option(option);
        match option.kind() {
            ValueKind::Values => request.set = self.assignments(field)?,
            ValueKind::Run => request.run = self.run()?,
            ValueKind::Switch { default, .. } => {
                if self.choice(field) == Choice::Opposite {
                    request.put(option, &(!default).to_string())?;
                }
            }
            // The first word is the default, which needs no option.
            ValueKind::Word(words) => {
                if let Choice::Word(word) = self.choice(field)
                    && words.first() != Some(&word)
                {
                    request.put(option, word)?;
                }
            }
            // What was chosen from a group must be filled in, unless being empty has a meaning.
            _ if option.group().is_some() && !matches!(field, Field::Start | Field::Schedule) => {
                request.put(option, &self.required(field)?)?;
            }
            _ => {
                if let Some(text) = self.optional(field) {
                    request.put(option, &text)?;
                }
            }
        }
        Ok(())
    }

    /// The request for the preview. It lacks the name, so that typing one runs no script again.
    pub fn preview_request(&self) -> Result<TimerRequest> {
        let mut request = TimerRequest { name: None, ..self.timer_request()? };
        if let Some(start) = self.optional(Field::PreviewStart) {
            request.start = Some(start);
            request.from = None;
        }
        Ok(request)
    }

    pub fn run_request(&self) -> Result<RunRequest> {
        Ok(RunRequest {
            workflow: self.required(Field::Workflow)?,
            record: self.optional(Field::Record),
            set: self.assignments(Field::Values)?,
            inputs: self.assignments(Field::Inputs)?,
            schedule: self.optional(Field::Schedule),
            zone: self.optional(Field::Zone),
            key: self.optional(Field::Key),
            start: self.optional(Field::Start),
        })
    }

    /// The record's key and the values that were edited. The others are left out, so that they
    /// keep their type, and so that what someone else changed meanwhile stands.
    pub fn record_changes(&self) -> Result<(String, Fields)> {
        let mut changes = self.assignments(Field::Values)?;
        let Purpose::EditRecord(record) = &self.purpose else {
            return Ok((self.required(Field::Record)?, changes));
        };
        for (path, before) in parse_lines(lines_of(&record.fields))?.0 {
            match changes.0.get(&path) {
                Some(now) if *now == before => changes.0.remove(&path),
                Some(_) => None,
                None => changes.0.insert(path, Value::Null),
            };
        }
        // The line that was added for a missing field may have been left empty.
        changes.0.retain(|path, new| *new != "" || record.fields.get(path).is_some());
        Ok((record.key.clone(), changes))
    }

    /// The stored record with the typed values over it.
    pub fn record_fields(&self) -> Fields {
        let mut fields =
            self.record.as_ref().map(|record| record.fields.clone()).unwrap_or_default();
        // Half-typed values are reported at their own field.
        let _ = self.assignments(Field::Values).and_then(|values| fields.apply(&values));
        fields
    }

    pub fn run(&self) -> Result<Option<RunId>> {
        let Some(text) = self.optional(Field::Run) else { return Ok(None) };
        parse_run_id(&text).map(Some).map_err(|_| {
            let message = text!(
                "\"{}\" is not the number of a run. Press enter to pick one.",
                "„{}“ ist keine Nummer eines Laufs. Wählen Sie mit Enter einen aus.",
                excerpt(&text)
            );
            Error::invalid(message).at(Field::Run.key())
        })
    }

    pub fn required(&self, field: Field) -> Result<String> {
        self.optional(field).ok_or_else(|| {
            let message = |language: Language| {
                tr!(language, "Fill in \"{}\".", "Füllen Sie „{}“ aus.", field.label(language))
            };
            Error::invalid(Text::each(message)).at(field.key())
        })
    }

    fn optional(&self, field: Field) -> Option<String> {
        let text = self.text(field);
        if text.trim().is_empty() { None } else { Some(text) }
    }

    fn assignments(&self, field: Field) -> Result<Fields> {
        let at_field = |error| Error { field: Some(field.key().to_owned()), ..error };
        parse_lines(self.text(field).lines()).map_err(at_field)
    }
}

fn lines_of(fields: &Fields) -> Vec<String> {
    let line = |(path, value)| printable(&format!("{path} = {}", value_text(value))).into_owned();
    fields.leaves().into_iter().map(line).collect()
}

fn parse_lines<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> Result<Fields> {
    let lines = lines.into_iter().filter(|line| !line.as_ref().trim().is_empty());
    Fields::from_assignments(lines.map(|line| match line.as_ref().split_once('=') {
        Some((path, value)) => format!("{path}={}", value.trim()),
        None => line.as_ref().to_owned(),
    }))
}
