//! Routes keys, pastes and clicks. A key that acts on a row waits until that row is known, so that
//! a burst of keys does what it would do if typed slowly.

use crossterm::event::{
    Event, KeyCode, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::{Position, Size};

use super::{arrange, commands, dialogs, forms, navigate, picks, slas};
use crate::clock::Duration;
use crate::tui::command::Command;
use crate::tui::confirm::Focus;
use crate::tui::effect::Query;
use crate::tui::form::Control;
use crate::tui::keys::Key;
use crate::tui::model::{Dialog, Model, Page, Target};
use crate::tui::screen::Screen;

const ESCAPE: Key = Key::plain(KeyCode::Esc);
/// Someone who types a word presses its second letter within this time.
const NEXT_LETTER: Duration = Duration::millis(400);

pub fn receive(model: &mut Model, event: Event) {
    match event {
        Event::Resize(width, height) => model.size = Size::new(width, height),
        Event::Key(key) if key.kind == KeyEventKind::Release => {}
        Event::Key(key) => {
            let key = Key::from(key);
            let leaves = key == ESCAPE
                || model.settings.keymap.command(key, Screen::Prompt) == Some(Command::Quit);
            if leaves && model.keys_are_stalled() {
                model.in_flight.typed_ahead.clear();
                model.warn("Dropped the keys that waited.", "Wartende Tasten verworfen.");
                return press(model, key);
            }
            hold(model, event);
        }
        Event::Mouse(MouseEvent { kind: MouseEventKind::Moved, .. })
        | Event::FocusGained
        | Event::FocusLost => {}
        Event::Paste(_) | Event::Mouse(_) => hold(model, event),
    }
}

fn hold(model: &mut Model, event: Event) {
    if model.in_flight.typed_ahead.is_empty() {
        model.in_flight.typed_ahead_since = model.now;
    }
    model.in_flight.typed_ahead.push_back(event);
}

/// Handles the oldest event that was typed ahead, unless it has to go on waiting.
pub fn release(model: &mut Model) -> bool {
    if model.in_flight.typed_ahead.front().is_some_and(|event| must_wait(model, event)) {
        return false;
    }
    match meaning_of_confirm_key(model) {
        ConfirmKey::NotKnownYet => return false,
        ConfirmKey::StartsReason => match &mut model.dialog {
            Some(Dialog::Confirm(confirm)) => confirm.focus = Focus::Reason,
            Some(Dialog::Hold(dialog)) => dialog.is_at_reason = true,
            _ => {}
        },
        ConfirmKey::AsBound => {}
    }
    match model.in_flight.typed_ahead.pop_front() {
        Some(Event::Key(key)) => press(model, key.into()),
        Some(Event::Paste(text)) => {
            let text = text.replace("\r\n", "\n").replace('\r', "\n");
            if model.dialog.is_some() {
                dialogs::paste(model, &text);
            } else {
                forms::paste(model, &text);
            }
        }
        Some(Event::Mouse(mouse)) => point(model, mouse),
        _ => return false,
    }
    true
}

#[derive(PartialEq, Eq)]
enum ConfirmKey {
    AsBound,
    StartsReason,
    NotKnownYet,
}

/// Whether the next key may yet turn out to be a letter, so that time alone releases it.
pub fn awaits_next_letter(model: &Model) -> bool {
    meaning_of_confirm_key(model) == ConfirmKey::NotKnownYet
}

/// The key that confirms may also start a reason such as "yesterday's copy". Before something is
/// destroyed, the next key tells: a vowel makes it a word.
fn meaning_of_confirm_key(model: &Model) -> ConfirmKey {
    let typed_ahead = &model.in_flight.typed_ahead;
    let Some(Event::Key(key)) = typed_ahead.front() else { return ConfirmKey::AsBound };
    let (reason, is_final) = match &model.dialog {
        Some(Dialog::Confirm(confirm)) => (&confirm.reason, confirm.is_destructive()),
        // What a release sends cannot be recalled.
        Some(Dialog::Hold(dialog)) => (&dialog.reason, dialog.is_release),
        _ => return ConfirmKey::AsBound,
    };
    let key = Key::from(*key);
    let may_start_reason = key.letter().is_some()
        && command_for(model, key) == Some(Command::Confirm)
        && reason.text().is_empty()
        && is_final;
    if !may_start_reason {
        return ConfirmKey::AsBound;
    }
    let is_vowel = |key: Key| key.letter().is_some_and(|letter| "aeiou".contains(letter));
    match typed_ahead.get(1) {
        Some(Event::Key(next)) if is_vowel(Key::from(*next)) => ConfirmKey::StartsReason,
        None if (model.now - model.in_flight.typed_ahead_since).abs() < NEXT_LETTER => {
            ConfirmKey::NotKnownYet
        }
        _ => ConfirmKey::AsBound,
    }
}

/// Returns the screen that keys go to, and whether letters are text there.
fn focus(model: &Model) -> (Screen, bool) {
    match &model.dialog {
        Some(Dialog::Confirm(confirm)) if confirm.focus == Focus::Answer => (Screen::Confirm, true),
        Some(Dialog::Hold(dialog)) if !dialog.is_at_reason => (Screen::Confirm, true),
        Some(Dialog::Discard | Dialog::Leave(_) | Dialog::Undo(_) | Dialog::Question(_)) => {
            (Screen::Confirm, true)
        }
        Some(_) => (Screen::Prompt, true),
        None => (model.screen(), model.screen() == Screen::Form),
    }
}

fn command_for(model: &Model, key: Key) -> Option<Command> {
    let (place, takes_text) = focus(model);
    let command = model.settings.keymap.command(key, place)?;
    let is_text = takes_text && key.letter().is_some() && command != Command::Confirm;
    if is_text { None } else { Some(command) }
}

fn needs_list(command: Command) -> bool {
    use Command as C;
    matches!(
        command,
        C::Report
            | C::Open
            | C::Mark
            | C::MarkRange
            | C::WhatIf
            | C::Sort
            | C::Columns
            | C::GroupBy
            | C::Export
    )
}

fn needs_selected_row(command: Command) -> bool {
    use Command as C;
    command.is_tool()
        || matches!(
            command,
            C::Choose
                | C::Edit
                | C::Duplicate
                | C::Copy
                | C::ShowRun
                | C::ShowClocks
                | C::History
                | C::SetField
                | C::Own(_)
        )
}

fn must_wait(model: &Model, event: &Event) -> bool {
    use Command as C;
    let is_submitting = model.form().is_some_and(|form| form.submitting.is_some());
    let Event::Key(key) = event else { return is_submitting };
    let key = Key::from(*key);
    let awaits = |is_meant: fn(&Query) -> bool| {
        let in_flight = &model.in_flight;
        in_flight
            .asked
            .iter()
            .any(|query| is_meant(query) && in_flight.awaited.contains(&query.slot()))
    };
    let awaits_record = awaits(|query| matches!(query, Query::FormRecord { .. }));
    let lacks_row = model.in_flight.jobs > 0 || !model.list().has_caught_up();
    let lacks_definitions =
        model.data.summary.is_none() && awaits(|query| matches!(query, Query::Summary));
    match (command_for(model, key), &model.dialog) {
        (Some(C::Back | C::Redraw), _) | (_, Some(Dialog::Leave(_))) => false,
        // Whether to ask first depends on what the keys before it have done.
        (Some(C::Quit | C::Suspend), _) => {
            model.in_flight.jobs > 0
                || (model.runs_engine() && awaits(|query| matches!(query, Query::Summary)))
        }
        (Some(C::Confirm), Some(Dialog::Hold(_))) => {
            awaits(|query| matches!(query, Query::HoldBacklog(_)))
        }
        (command, Some(Dialog::Confirm(confirm))) => {
            // Nothing is confirmed before its preview is there.
            let needs_trial = command == Some(C::Confirm) || confirm.lacks_lists();
            let awaits_trial = needs_trial && awaits(|query| matches!(query, Query::Trial(_)));
            (confirm.is_selecting || awaits_trial) && key != ESCAPE
        }
        (_, Some(Dialog::Undo(preview))) => preview.is_none() && key != ESCAPE,
        (_, Some(Dialog::Question(question))) => question.is_none() && key != ESCAPE,
        // The job before it may be the one to undo.
        (Some(C::Undo), _) => model.in_flight.jobs > 0,
        (_, Some(Dialog::Picker(_))) => {
            let moves = matches!(
                key.code,
                KeyCode::Enter
                    | KeyCode::Tab
                    | KeyCode::BackTab
                    | KeyCode::Down
                    | KeyCode::Up
                    | KeyCode::PageDown
                    | KeyCode::PageUp
            );
            moves && awaits(Query::finds_offers)
        }
        (_, Some(Dialog::Filter(_))) => {
            key.code == KeyCode::Tab && awaits(|query| matches!(query, Query::Completions(..)))
        }
        _ if is_submitting => true,
        // The record or the run may name the schedule, and so decide the zone.
        (Some(C::Submit | C::SubmitAndAdd | C::CopyForm), _) => awaits_record || lacks_definitions,
        (Some(C::Hold), _) => {
            model.in_flight.jobs > 0 || awaits(|query| matches!(query, Query::Summary))
        }
        // The form starts with a workflow or a schedule from the store's config.
        (Some(C::StartRun | C::New), _) => lacks_definitions,
        (None, None) => {
            let control = model.form().map(|form| form.focus.control());
            let picks_or_submits = matches!(control, Some(Control::Lookup | Control::Button));
            picks_or_submits && key.code == KeyCode::Enter && (awaits_record || lacks_definitions)
        }
        (Some(C::Open), _) if matches!(model.pages.last(), Some(Page::Forecast { .. })) => {
            model.data.forecast.is_empty()
        }
        (Some(C::Open | C::Down | C::Up), _) if model.screen() == Screen::Report => {
            let report = model.report_page().and_then(|page| page.report(model.now, model.zone()));
            report.is_none() && awaits(|query| matches!(query, Query::Report(_)))
        }
        (Some(C::GroupBy), _) if model.screen() == Screen::Report => {
            awaits(|query| matches!(query, Query::ClockFields))
        }
        (Some(C::Left | C::Right), _) if model.shows_list() => {
            awaits(|query| matches!(query, Query::Groups(..)))
        }
        // The view that is being saved may be the next to open.
        (Some(C::Views), _) => model.in_flight.jobs > 0,
        (Some(command), _) if needs_list(command) => !model.list().has_caught_up(),
        (Some(command), _) if needs_selected_row(command) => {
            lacks_row
                || awaits(|query| {
                    matches!(
                        query,
                        Query::Rows { .. } | Query::Timer(_) | Query::Run(_) | Query::Clock(_)
                    )
                })
        }
        _ => false,
    }
}

fn press(model: &mut Model, key: Key) {
    if let Some(command) = command_for(model, key) {
        return commands::run(model, command);
    }
    // In one burst, esc and a letter look like alt and that letter.
    let moves_by_word = focus(model).1 && matches!(key.code, KeyCode::Char('b' | 'f'));
    if key.modifiers.contains(KeyModifiers::ALT) && key.code.as_char().is_some() && !moves_by_word {
        let letter = Key { modifiers: key.modifiers - KeyModifiers::ALT, ..key };
        for key in [letter, ESCAPE] {
            model.in_flight.typed_ahead.push_front(Event::Key(key.into()));
        }
    } else if key.code == KeyCode::Enter && matches!(model.dialog, Some(Dialog::Picker(_))) {
        picks::choose(model, None);
    } else if model.dialog.is_some() {
        dialogs::press(model, key);
    } else {
        slas::explain_timer_key(model, key);
        forms::press(model, key);
    }
}

fn point(model: &mut Model, mouse: MouseEvent) {
    let by = match mouse.kind {
        MouseEventKind::ScrollDown => 1,
        MouseEventKind::ScrollUp => -1,
        MouseEventKind::Down(MouseButton::Left) => {
            let at = Position::new(mouse.column, mouse.row);
            let hit = model.drawn.targets.iter().rev().find(|(area, _)| area.contains(at));
            if let Some(&(_, target)) = hit {
                click(model, target);
            }
            return;
        }
        _ => return,
    };
    match &mut model.dialog {
        Some(Dialog::Picker(picker)) => picker.step(by),
        Some(_) => {}
        None => navigate::vertically(model, by),
    }
}

fn click(model: &mut Model, target: Target) {
    match (target, model.pages.last_mut()) {
        (Target::Command(command), _) => commands::run(model, command),
        (Target::Column(index), _) => arrange::sort_by_column(model, index),
        (Target::Group(index), _) => arrange::show_group(model, index),
        (Target::Field(field), _) => forms::click(model, field),
        (Target::Choice(field, choice), _) => forms::click_choice(model, field, choice),
        (Target::Offer(index), _) => picks::choose(model, Some(index)),
        (Target::Section(section), Some(Page::Inspector(inspector))) => {
            inspector.section = section;
            inspector.scroll = 0;
        }
        (Target::Bar { chart, bar }, Some(page @ Page::Forecast { .. })) => {
            *page = Page::Forecast { chart, bar };
        }
        (Target::Figure { row, figure }, _) => slas::click_figure(model, row, figure),
        (Target::Row(id), _) => {
            let list = model.list();
            match list.window.rows.iter().position(|row| row.key.id == id) {
                Some(index) if index == list.cursor => commands::run(model, Command::Open),
                Some(index) => {
                    navigate::step(model, index.cast_signed() - list.cursor.cast_signed());
                }
                None => {}
            }
        }
        _ => {}
    }
}
