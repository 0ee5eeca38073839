//! Carries out a command.

use super::{
    arrange, dialogs, files, filter, forms, holds, leaving, navigate, own_commands, set_field,
    slas, tools, undo, views,
};
use crate::model::{Filter, Remedy, Verb, command_line};
use crate::tr;
use crate::tui::command::Command;
use crate::tui::effect::{Effect, Job};
use crate::tui::form::{Form, Then};
use crate::tui::list::{Anchor, Item, ListKind, Marks, Zoom};
use crate::tui::model::{
    Dialog, Inspected, Inspector, Model, Page, Section, TimesIn, VERSIONS_AT_A_TIME,
};
use crate::tui::picker::{Offer, Pick, Picker};
use crate::tui::report::Period;
use crate::tui::screen::Screen;
use crate::tui::targets;
use crate::tui::theme::Role;

pub fn run(model: &mut Model, command: Command) {
    use Command as C;
    if model.settings.read_only && command.changes() {
        return model.warn(
            "This console is read-only. Start it without --read-only to make changes.",
            "Diese Konsole ist schreibgeschützt. Starten Sie sie für Änderungen ohne --read-only.",
        );
    }
    // From the help over a form, other screens are in reach.
    if command.opens_screen() && model.has_unsaved_form() {
        model.pages.pop_if(|page| matches!(page, Page::Help { .. }));
        model.dialog = Some(Dialog::Discard);
        return;
    }
    // A message of several lines would cover the next screen.
    if command.opens_screen() || matches!(command, C::History | C::Open) {
        model.notice = None;
    }
    match command {
        C::Mend => mend(model),
        C::Hold => holds::pick(model),
        C::New | C::StartRun | C::Duplicate | C::WhatIf | C::Edit | C::Operate(&Verb::EDIT) => {
            forms::open(model, command);
        }
        C::Operate(_) | C::CancelWorkflow | C::Delete => tools::begin(model, command),
        C::Choose => tools::choose_outcome(model),
        C::Submit => forms::submit(model, Then::Close),
        C::SubmitAndAdd => forms::submit(model, Then::AddAnother),
        C::ScriptEditor => forms::open_editor(model),
        C::CopyForm => forms::copy_command(model),
        C::Undo => undo::begin(model),
        C::Confirm => dialogs::confirm(model),
        C::Filter => filter::open(model),
        C::Open if model.screen() == Screen::Report => slas::open_figure(model),
        C::Open => open(model),
        C::ShowClocks => slas::show_clocks_of_record(model),
        C::Report => slas::open_report(model),
        C::PreviousPeriod => slas::change_period(model, Period::previous),
        C::NextPeriod => slas::change_period(model, Period::next),
        C::Period => slas::pick_period(model),
        C::GroupBy if model.screen() == Screen::Report => slas::pick_group(model),
        C::GroupBy => arrange::pick_group(model),
        C::Columns => arrange::pick_columns(model, None),
        C::Views => views::pick(model),
        C::View(index) => views::open(model, index),
        C::Own(index) => own_commands::run(model, index),
        C::SetField => set_field::begin(model),
        C::Import => files::pick_file(model, ""),
        C::Export => files::ask_for_export_file(model),
        C::ShowRun => match targets::run_id(model) {
            Some(id) => inspect(model, Inspected::Run(id)),
            None => tools::not_here(model, command),
        },
        C::History => match model.record().map(|record| record.key.clone()) {
            Some(key) => {
                model.pages.push(Page::History { key, limit: VERSIONS_AT_A_TIME, scroll: 0 });
            }
            None => tools::not_here(model, command),
        },
        C::Mark | C::MarkRange => mark(model, command == C::MarkRange),
        C::MarkAll => {
            let marks = &mut model.list_mut().marks;
            *marks = Marks { all: !marks.all || !marks.ids.is_empty(), ..Marks::default() };
        }
        C::Copy => copy(model),
        C::Palette => palette(model),
        C::Sort => arrange::pick_sort(model),
        C::Reverse => arrange::sort(model, model.list().source.order.key.clone()),
        C::Zoom => {
            let panes = model.drawn.panes;
            let list = model.list_mut();
            list.zoom = list.zoom.next(panes);
        }
        C::ShowEnded => toggle_ended(model),
        C::Show(kind) => navigate::show(model, kind),
        C::Forecast if model.screen() == Screen::Forecast => {}
        C::Forecast => model.pages.push(Page::Forecast { chart: 0, bar: 0 }),
        C::Help if model.screen() == Screen::Help => drop(model.pages.pop()),
        C::Help => model.pages.push(Page::Help { about: model.screen(), scroll: 0 }),
        C::Zone => cycle_zone(model),
        C::Mouse | C::Bell => toggle(model, command),
        C::Down => navigate::vertically(model, 1),
        C::Up => navigate::vertically(model, -1),
        C::PageDown => navigate::by_page(model, 1),
        C::PageUp => navigate::by_page(model, -1),
        C::Top => navigate::to_edge(model, Anchor::Start),
        C::Bottom => navigate::to_edge(model, Anchor::End),
        C::Right | C::Left if model.shows_list() && model.list().source.kind.viewed().is_some() => {
            arrange::step_group(model, if command == C::Right { 1 } else { -1 });
        }
        C::Right => navigate::sideways(model, 1),
        C::Left => navigate::sideways(model, -1),
        C::NextTab => navigate::across_tabs(model, 1),
        C::PreviousTab => navigate::across_tabs(model, -1),
        C::NextRow | C::PreviousRow if !targets::applies(model, command) => {}
        C::NextRow => navigate::step(model, 1),
        C::PreviousRow => navigate::step(model, -1),
        C::Back => back(model),
        C::Redraw => model.emit(Effect::Redraw),
        C::Suspend | C::Quit => leaving::begin(model, command),
    }
}

/// Some remedies need a choice or an edit, and so cannot be applied to several rows at once.
fn mend(model: &mut Model) {
    let selected = model.selected().filter(|_| !model.has_marks());
    let is_group = matches!(selected, Some(Item::StuckGroup(_)));
    match selected.and_then(Item::stuck).map(|stuck| stuck.advice.remedy) {
        Some(Remedy::EditConfig | Remedy::EditWorkflow | Remedy::EditDefinition) => {
            model.emit(Effect::Do(Job::FindConfig { schedule: None }));
        }
        Some(remedy) if is_group && remedy.is_for_one() => open(model),
        Some(Remedy::ChooseOutcome) => tools::choose_outcome(model),
        Some(Remedy::EditRecord) => forms::open(model, Command::Edit),
        Some(Remedy::MigrateRun) => run(model, Command::Operate(&Verb::MIGRATE)),
        Some(Remedy::SkipStep) => run(model, Command::Operate(&Verb::SKIP)),
        Some(Remedy::EditTimer) => run(model, Command::Operate(&Verb::EDIT)),
        _ => tools::begin(model, Command::Mend),
    }
}

fn toggle_ended(model: &mut Model) {
    let source = &model.list().source;
    let text = match source.without_live() {
        Some(rest) => rest,
        None => format!("{} {}", source.kind.default_filter(), source.text),
    };
    navigate::set_filter(model, &text);
}

fn inspect(model: &mut Model, of: Inspected) {
    let section = match model.selected_in_view() {
        Some(Item::Stuck(stuck)) if stuck.delivery.is_some() => Section::Deliveries,
        Some(Item::Delivery(_)) => Section::Deliveries,
        _ => Section::Overview,
    };
    model.pages.push(Page::Inspector(Inspector { of, section, scroll: 0 }));
}

fn open(model: &mut Model) {
    let filter = match (model.pages.last(), model.inspected(), model.selected()) {
        (Some(Page::Forecast { chart, bar }), ..) => {
            let Some(chart) = model.data.forecast.get(*chart) else { return };
            let (from, to) = chart.bar(*bar);
            format!("state:waiting due:{from}..{to}")
        }
        (Some(Page::Inspector(_)), Inspected::Run(id), _) => format!("run:{id}"),
        (Some(Page::Inspector(_)), ..) => return,
        (_, _, Some(Item::Schedule(schedule, _))) => {
            format!("is:live schedule:{}", Filter::quote(schedule.name()))
        }
        (_, _, Some(Item::Stuck(stuck))) if stuck.remedy == Remedy::EditConfig => {
            format!("is:live action:{}", Filter::quote(&stuck.name))
        }
        (_, _, Some(Item::StuckGroup(group))) => {
            let members = format!("cause:{} {}", group.id, model.list().source.text);
            return navigate::open_list(model, ListKind::Stuck, &members);
        }
        (_, _, Some(Item::Record(_))) => return run(model, Command::Edit),
        (_, Inspected::Selection, _) => return,
        // In other lists the row may go or change while it is being inspected.
        (_, _, Some(Item::Timer(..) | Item::Run(..) | Item::Clock(_))) => {
            return inspect(model, Inspected::Selection);
        }
        (_, inspected, _) => return inspect(model, inspected),
    };
    navigate::open_list(model, ListKind::Timers, &filter);
}

fn back(model: &mut Model) {
    let list = model.list();
    if model.form().is_some_and(Form::is_unsaved) {
        model.dialog = Some(Dialog::Discard);
    } else if model.shows_list() && list.zoom != Zoom::None {
        model.list_mut().zoom = Zoom::None;
    } else if model.has_marks() && list.source.kind != ListKind::Drift {
        model.list_mut().marks = Marks::default();
    } else if model.pages.pop().is_none() {
        model.notice = None;
        model.alert = None;
        arrange::undo_last_layer(model);
    }
}

/// Toggles the selected row's mark, or marks everything from the last mark to it.
fn mark(model: &mut Model, is_range: bool) {
    let list = model.list_mut();
    let Some(here) = list.selected().map(|row| row.key.clone()) else { return };
    let previous = list.marks.last.replace(here.clone());
    let (true, Some(previous)) = (is_range, previous) else {
        list.marks.set(here.id, !list.marks.contains(here.id));
        return navigate::step(model, 1);
    };
    let rows = &list.window.rows;
    if let Some(index) = rows.iter().position(|row| row.key.id == previous.id) {
        let range = index.min(list.cursor)..=index.max(list.cursor);
        for row in &rows[range] {
            list.marks.set(row.key.id, true);
        }
    } else if list.source.kind.is_paged() {
        list.marks.set(here.id, true);
        let (after, to) = if list.source.precedes(&previous, &here) {
            (previous, here)
        } else {
            (here, previous)
        };
        let job = Job::Range { source: list.source.clone(), after, to };
        model.emit(Effect::Do(job));
    }
}

fn copy(model: &mut Model) {
    use serde_json::to_string_pretty as json;
    let shows_json = model.inspector().is_some_and(|inspector| inspector.section == Section::Json);
    let text = match (model.selected_in_view(), model.timer(), model.run()) {
        (Some(Item::Event(named)), ..) => json(&named.event),
        (Some(Item::Record(record)), ..) => json(record),
        (Some(Item::Delivery(delivery)), ..) => json(delivery),
        (_, Some(timer), _) if shows_json => json(timer),
        (_, Some(timer), _) => Ok(command_line(&timer.duplicate_request())),
        (_, _, Some(run)) => json(run),
        _ => match model.clock() {
            Some(clock) => json(&clock.json(model.now)),
            None => return tools::not_here(model, Command::Copy),
        },
    };
    model.copy(text.unwrap_or_default());
}

fn palette(model: &mut Model) {
    let language = model.language();
    let mut offers = Vec::new();
    let screen = model.screen();
    // The keys of these mean something else on some screens, where their names still work.
    let is_offered = |command: &Command| {
        command.works_on(screen)
            || (*command == Command::Report && screen != Screen::Report)
            || *command == Command::Hold
            || (*command == Command::Operate(&Verb::MIGRATE) && model.shows(ListKind::Stuck))
    };
    let config = &model.config;
    for command in Command::all_with(config).filter(is_offered) {
        if command == Command::Palette || (model.settings.read_only && command.changes()) {
            continue;
        }
        let keymap = &model.settings.keymap;
        let key =
            if command.works_on(screen) { keymap.first_key_name(command) } else { String::new() };
        let note = format!("{key:<9}{}", command.about_in(config, language));
        offers.push(Offer::new(command.name_in(config), note, Pick::Command(command)));
    }
    let picker = Picker::new(language.pick("Commands", "Befehle"), offers, None);
    model.dialog = Some(Dialog::Picker(picker));
}

fn cycle_zone(model: &mut Model) {
    let language = model.language();
    let own = model.settings.viewer_zone.name();
    let (times_in, zone) = match model.settings.times_in {
        TimesIn::Viewer => {
            (TimesIn::Timer, language.pick("each timer's zone", "der Zeitzone jedes Timers"))
        }
        TimesIn::Timer => (TimesIn::Utc, "UTC"),
        TimesIn::Utc => (TimesIn::Viewer, own),
    };
    model.settings.times_in = times_in;
    model.tell(Role::Accent, tr!(language, "Times are in {zone}.", "Zeiten stehen in {zone}."));
}

fn toggle(model: &mut Model, command: Command) {
    let language = model.language();
    let settings = &mut model.settings;
    let setting = if command == Command::Mouse { &mut settings.mouse } else { &mut settings.bell };
    *setting = !*setting;
    let state = if *setting { language.pick("on", "an") } else { language.pick("off", "aus") };
    model.tell(Role::Accent, format!("{}: {state}", command.hint(language)));
    if command == Command::Mouse {
        model.emit(Effect::Mouse(model.settings.mouse));
    }
}
