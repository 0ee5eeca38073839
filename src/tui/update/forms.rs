//! Opens, edits and submits forms.

use crossterm::event::{KeyCode, KeyEvent};

use super::tools;
use crate::calendar::{DateInput, Zone};
use crate::model::{Catalog, Remedy, Run, Timer, Verb, command_line};
use crate::service::pin_dates;
use crate::tui::command::Command;
use crate::tui::effect::{Effect, Job};
use crate::tui::form::{Choice, Control, Field, Form, Purpose, Then};
use crate::tui::keys::Key;
use crate::tui::last_schedule;
use crate::tui::list::{Item, ListKind, field_to_edit};
use crate::tui::model::{Dialog, Model, Page};
use crate::tui::screen::Screen;
use crate::tui::targets::editable_timer;
use crate::tui::theme::Role;
use crate::{Error, Result, tr};

pub fn open(model: &mut Model, command: Command) {
    let zone = model.settings.viewer_zone;
    let language = model.language();
    let place = model.screen();
    let selected = model.selected_in_view();
    let correction = model.clock_details().and_then(|details| Form::of_correction(&details.found));
    let form = match (command, selected) {
        (Command::Edit, Some(Item::Schedule(schedule, _))) => {
            let schedule = Some(schedule.name().to_owned());
            return model.emit(Effect::Do(Job::FindConfig { schedule }));
        }
        (Command::Edit, Some(Item::Stuck(stuck))) if stuck.remedy == Remedy::EditConfig => {
            return model.emit(Effect::Do(Job::FindConfig { schedule: None }));
        }
        (Command::Edit, _) if correction.is_some() => correction,
        (Command::Edit, _) => {
            let of_run = model
                .run_details()
                .and_then(|details| details.timers.iter().find(|timer| !timer.state.has_ended()));
            let path = model.timer().or(of_run).and_then(|timer| timer.spec.source_field());
            let of_clock = model.clock_details().and_then(|details| field_to_edit(&details.found));
            model.record().map(|record| Form::of_record(record, path.or(of_clock.as_deref())))
        }
        (Command::Operate(&Verb::EDIT), _) => {
            editable_timer(model).map(|timer| Form::of_timer(timer, zone, language))
        }
        (Command::Duplicate, _) => {
            model.timer().map(|timer| Form::of_request(&timer.duplicate_request(), zone, language))
        }
        (Command::New, _)
            if matches!(place, Screen::List(ListKind::Records | ListKind::Clocks)) =>
        {
            Some(Form::new(Purpose::NewRecord))
        }
        (Command::New, _) if place == Screen::List(ListKind::Schedules) => {
            return model.emit(Effect::Do(Job::FindConfig { schedule: None }));
        }
        (Command::StartRun, _) => Some(run_form(model)),
        (Command::New, _) if place == Screen::List(ListKind::Runs) => Some(run_form(model)),
        _ => {
            let purpose = if command == Command::WhatIf { Purpose::WhatIf } else { Purpose::Timer };
            let mut form = Form::timer(purpose, zone, language);
            let schedule = match (selected, &model.last_schedule) {
                (Some(Item::Schedule(schedule, _)), _) => Some(schedule),
                (_, Some(name)) => model.data.catalog.schedule(name).ok(),
                _ => None,
            };
            form.set(Field::Schedule, schedule.map_or("", |schedule| schedule.name()));
            if place == Screen::Run
                && let Some(run) = model.run()
                && run.ended.is_none()
            {
                form.set(Field::Run, &run.id.to_string());
            }
            if command == Command::WhatIf {
                form.focus_on(Field::When);
            }
            Some(form)
        }
    };
    let Some(mut form) = form else { return tools::not_here(model, command) };
    form.follow_schedule(&model.data.catalog, zone);
    form.mark_untouched();
    model.pages.push(Page::Form(Box::new(form)));
}

/// Brings the form's zone and its "More options" up to date with its values.
pub fn settle(model: &mut Model) {
    if let Some(Page::Form(form)) = model.pages.last_mut() {
        form.follow_schedule(&model.data.catalog, model.settings.viewer_zone);
        form.show_what_matters(&model.data.catalog, model.settings.viewer_zone);
    }
}

/// Keeps the schedule of a timer that the form has created, for the next form.
pub fn remember_schedule(model: &mut Model, timer: &Timer) {
    if last_schedule::tells_of_a_choice(timer) {
        model.last_schedule = timer.setup.schedule_name().map(str::to_owned);
    }
}

fn run_form(model: &Model) -> Form {
    let mut form = Form::new(Purpose::Run);
    let first = model.data.catalog.workflows.names().next();
    form.set(Field::Workflow, model.run().map(Run::name).or(first).unwrap_or_default());
    form
}

pub fn press(model: &mut Model, key: Key) {
    let page = model.drawn.page / 2;
    let most_scroll = model.drawn.most_scroll;
    let Some(form) = model.form_mut() else { return };
    let before = form.values();
    let is_on_first_line = form.area().is_none_or(|area| area.cursor().0 == 0);
    let is_on_last_line = form.area().is_none_or(|area| area.cursor().0 + 1 == area.lines().len());
    match (key.code, form.focus.control()) {
        (KeyCode::Tab, _) | (KeyCode::Enter, Control::Text) | (KeyCode::Right, Control::Button) => {
            form.move_focus(1);
        }
        (KeyCode::BackTab, _) | (KeyCode::Left, Control::Button) => form.move_focus(-1),
        (KeyCode::PageDown, _) => {
            form.preview_scroll = (form.preview_scroll + page).min(most_scroll);
        }
        (KeyCode::PageUp, _) => {
            form.preview_scroll = form.preview_scroll.min(most_scroll).saturating_sub(page);
        }
        (KeyCode::Down, _) if is_on_last_line => form.move_focus(1),
        (KeyCode::Up, _) if is_on_first_line => form.move_focus(-1),
        (KeyCode::Right | KeyCode::Char(' '), Control::Choice) => form.cycle(1),
        (KeyCode::Left, Control::Choice) => form.cycle(-1),
        (KeyCode::Enter, Control::Choice | Control::Lookup | Control::Button)
        | (KeyCode::Char(' '), Control::Button) => {
            return activate(model);
        }
        _ => {
            if let Some(area) = form.area() {
                area.input(KeyEvent::from(key));
            } else if let Some(entry) = form.entry() {
                entry.press(key);
            }
        }
    }
    if form.values() != before {
        form.refusal = None;
    }
}

pub fn click(model: &mut Model, field: Field) {
    let Some(form) = model.form_mut() else { return };
    let was_focused = form.focus == field;
    form.focus_on(field);
    if was_focused || field.control() == Control::Button {
        activate(model);
    }
}

pub fn click_choice(model: &mut Model, field: Field, choice: Choice) {
    let Some(form) = model.form_mut() else { return };
    form.focus_on(field);
    form.choose(field, choice);
    form.refusal = None;
}

/// Presses the button in focus, or opens the picker of the field in focus.
fn activate(model: &mut Model) {
    let Some(form) = model.form() else { return };
    match (form.focus, form.focus.control()) {
        (Field::Submit, _) => submit(model, Then::Close),
        (Field::SubmitAndAdd, _) => submit(model, Then::AddAnother),
        (Field::More, _) => toggle_more(model),
        (_, Control::Choice | Control::Lookup) => {
            let picker = form.picker(&model.data.catalog, model.now, model.language());
            model.dialog = Some(Dialog::Picker(picker));
        }
        _ => {}
    }
}

fn toggle_more(model: &mut Model) {
    let language = model.language();
    let Some(Page::Form(form)) = model.pages.last_mut() else { return };
    if let Some(field) = form.toggle_more(&model.data.catalog, model.settings.viewer_zone) {
        let label = field.label(language);
        let text = tr!(
            language,
            "The options stay in view while \"{label}\" is set.",
            "Die Optionen bleiben sichtbar, solange „{label}“ gesetzt ist."
        );
        model.tell(Role::Warning, text);
    }
}

pub fn paste(model: &mut Model, text: &str) {
    let Some(form) = model.form_mut() else { return };
    form.refusal = None;
    if let Some(area) = form.area() {
        area.insert_str(text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), ""));
    } else if let Some(entry) = form.entry() {
        entry.paste(text);
    }
    if form.focus == Field::Zone {
        form.keep_zone();
    }
}

pub fn submit(model: &mut Model, then: Then) {
    let (catalog, zone) = (model.data.catalog.clone(), model.zone());
    let Some(form) = model.form_mut().filter(|form| form.submitting.is_none()) else { return };
    if then == Then::AddAnother && form.purpose != Purpose::Timer {
        return;
    }
    match job_of(form, &catalog, zone) {
        Ok(Some(job)) => {
            form.submitting = Some(then);
            model.emit(Effect::Do(job));
        }
        // A what-if becomes the form for a timer, which previews from the same start.
        Ok(None) => {
            let start = form.text(Field::Start);
            form.set(Field::PreviewStart, &start);
            form.purpose = Purpose::Timer;
            form.focus_on(Field::Name);
        }
        Err(error) => refuse(model, error),
    }
}

/// The job that stores the form. A what-if has none, because it stores nothing.
fn job_of(form: &Form, catalog: &Catalog, zone: Zone) -> Result<Option<Job>> {
    Ok(Some(match form.purpose {
        Purpose::WhatIf => return Ok(None),
        Purpose::Timer => {
            form.required(Field::Name)?;
            Job::Create(Box::new(form.timer_request()?))
        }
        Purpose::EditTimer(id, _) => Job::EditTimer(id, form.timer_edit()?),
        Purpose::Run => Job::StartRun(form.run_request()?),
        Purpose::NewRecord | Purpose::EditRecord(_) => {
            // A typo is questioned once, so a second submission keeps it.
            if let Some(typo) = form.likely_typo()
                && form.refusal.as_ref() != Some(&typo)
            {
                return Err(typo);
            }
            let (key, mut changes) = form.record_changes()?;
            pin_dates(&mut changes, catalog, |text| Ok(DateInput::parse(text)?.in_zone(zone)))?;
            Job::SetRecord(key, changes, form.dated)
        }
    }))
}

/// Shows why the form cannot be submitted, at the field that is at fault or else at the button.
pub fn refuse(model: &mut Model, error: Error) {
    let Some(form) = model.form_mut() else { return };
    let error = form.refusal.insert(error).clone();
    form.point_at(form.field_of(&error).unwrap_or(Field::Submit));
}

pub fn copy_command(model: &mut Model) {
    let Some(form) = model.form().filter(|form| form.purpose == Purpose::Timer) else { return };
    match form.required(Field::Name).and_then(|_| form.timer_request()) {
        Ok(request) => model.copy(command_line(&request)),
        Err(error) => refuse(model, error),
    }
}

pub fn open_editor(model: &mut Model) {
    let Some(form) = model.form_mut() else { return };
    if form.focus.control() != Control::Area && form.fields().contains(&Field::Script) {
        form.focus_on(Field::Script);
    }
    if form.focus.control() != Control::Area {
        return model.warn(
            "Move to a script or to the record's fields first.",
            "Wechseln Sie zuerst zu Skript oder Datensatzfeldern.",
        );
    }
    let suffix = if form.focus == Field::Script { ".js" } else { ".txt" };
    let text = form.text(form.focus);
    model.emit(Effect::EditText { text, suffix });
}

/// Takes the text back from the operator's own editor.
pub fn edited(model: &mut Model, text: &str) {
    if let Some(form) = model.form_mut() {
        form.set(form.focus, text);
        form.refusal = None;
    }
}
