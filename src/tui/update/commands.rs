//! Carries out a command.

use super::{applies, dialogs, forms, leaving, navigate, tools, wanted};
use crate::model::{Filter, Remedy, SortKey};
use crate::tr;
use crate::tui::command::{self, Command, TABLE};
use crate::tui::effect::{Effect, Job};
use crate::tui::form::{Then, command_line, request_of};
use crate::tui::list::{Anchor, Item, Kind, List, Marks, Source, sort_label};
use crate::tui::model::{
    Dialog, Inspected, Inspector, Model, Page, Section, TABS, TimesIn, VERSIONS_AT_A_TIME,
};
use crate::tui::picker::{Offer, Pick, Picker};
use crate::tui::theme::Role;
use strum::VariantArray;

pub fn run(model: &mut Model, command: Command) {
    use Command::*;
    let language = model.language();
    if model.settings.read_only && command.changes() {
        let text = language.pick(
            "This console is read-only. Start it without --read-only to make changes.",
            "Diese Konsole ist schreibgeschützt. Starten Sie sie für Änderungen ohne --read-only.",
        );
        return model.tell(Role::Warning, text);
    }
    // From the help over a form, other screens are in reach.
    if command.opens_screen() && model.has_unsaved_form() {
        model.pages.pop_if(|page| matches!(page, Page::Help { .. }));
        return model.dialog = Some(Dialog::Discard);
    }
    match command {
        Mend | Recalculate | Retry | Skip | Resume | Cancel | CancelWorkflow | Fire
        | Reschedule | Pause | Delete => {
            tools::begin(model, command);
        }
        Choose => tools::choose_outcome(model),
        New | StartRun | Duplicate | WhatIf | Edit => forms::open(model, command),
        Submit => forms::submit(model, Then::Close),
        SubmitAndAdd => forms::submit(model, Then::AddAnother),
        ScriptEditor => forms::open_editor(model),
        CopyForm => forms::copy_command(model),
        Confirm => dialogs::confirm(model),
        Command::Filter => dialogs::open_filter(model),
        Open => open(model),
        ShowRun => match tools::run_id(model) {
            Some(id) => inspect(model, Inspected::Run(id)),
            None => tools::not_here(model, command),
        },
        History => match model.record().map(|record| record.key.clone()) {
            Some(key) => {
                model.pages.push(Page::History { key, limit: VERSIONS_AT_A_TIME, scroll: 0 })
            }
            None => tools::not_here(model, command),
        },
        Mark | MarkAll | MarkRange => mark(model, command),
        Copy => copy(model),
        Palette => palette(model),
        Sort => {
            let offers = SortKey::VARIANTS
                .iter()
                .map(|key| Offer::new(sort_label(*key, language), "", Pick::Sort(*key)));
            let current = Pick::Sort(model.list().source.sort.key);
            let picker = Picker::new(command.about(language), offers.collect(), Some(&current));
            model.dialog = Some(Dialog::Picker(picker));
        }
        Reverse => navigate::sort(model, model.list().source.sort.key),
        ShowEnded => {
            let source = &model.list().source;
            let live = source.kind.default_filter();
            let text = match source.text.contains(live) {
                true => source.text.replace(live, ""),
                false => format!("{live} {}", source.text),
            };
            set_filter(model, &text);
        }
        TimersTab | RunsTab | SchedulesTab | EventsTab => {
            navigate::to_tab(model, TABS.iter().position(|tab| tab.1 == command).unwrap_or(0));
        }
        Stuck => open_list(model, Kind::Stuck, ""),
        Outdated => open_list(model, Kind::Drift, ""),
        Records => open_list(model, Kind::Records, ""),
        Deliveries => open_list(model, Kind::Deliveries, ""),
        Forecast if model.place() == command::FORECAST => {}
        Forecast => model.pages.push(Page::Forecast { chart: 0, bar: 0 }),
        Help if model.place() == command::HELP => drop(model.pages.pop()),
        Help => model.pages.push(Page::Help { about: model.place(), scroll: 0 }),
        Zone => cycle_zone(model),
        Mouse | Bell => toggle(model, command),
        Down => navigate::vertically(model, 1),
        Up => navigate::vertically(model, -1),
        PageDown => navigate::by_page(model, 1),
        PageUp => navigate::by_page(model, -1),
        Top => navigate::to_edge(model, Anchor::Start),
        Bottom => navigate::to_edge(model, Anchor::End),
        Right => navigate::sideways(model, 1),
        Left => navigate::sideways(model, -1),
        NextTab => navigate::across_tabs(model, 1),
        PreviousTab => navigate::across_tabs(model, -1),
        NextRow | PreviousRow if !applies(model, command) => {}
        NextRow => navigate::step(model, 1),
        PreviousRow => navigate::step(model, -1),
        Back => back(model),
        Redraw => model.emit(Effect::Redraw),
        Suspend | Quit => leaving::begin(model, command),
    }
}

pub fn open_list(model: &mut Model, kind: Kind, filter: &str) {
    match Source::all(kind).filtered(filter, model.zone()) {
        Ok(source) if model.shows_list() && source == model.list().source => {}
        Ok(source) => {
            let mut list = List::new(source);
            // One comes here to recalculate them all.
            list.marks.all = kind == Kind::Drift;
            model.pages.push(Page::List(Box::new(list)));
            wanted::forget(model);
        }
        Err(error) => model.complain(&error),
    }
}

/// False, with a complaint, if the text is no filter.
pub fn set_filter(model: &mut Model, text: &str) -> bool {
    let source = model.list().source.filtered(text, model.zone());
    source
        .map(|source| model.list_mut().set_source(source))
        .map_err(|error| model.complain(&error))
        .is_ok()
}

fn inspect(model: &mut Model, of: Inspected) {
    let of_delivery = model.shows_list()
        && match model.selected() {
            Some(Item::Stuck(stuck)) => stuck.delivery.is_some(),
            item => matches!(item, Some(Item::Delivery(_))),
        };
    let section = if of_delivery { Section::Deliveries } else { Section::Overview };
    model.pages.push(Page::Inspector(Inspector { of, section, scroll: 0 }));
}

fn open(model: &mut Model) {
    let timers = match (model.pages.last(), model.inspected(), model.selected()) {
        (Some(Page::Forecast { chart, bar }), ..) => {
            let Some((from, to)) = model.data.forecast.get(*chart).map(|it| it.bar(*bar)) else {
                return;
            };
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
        (_, _, Some(Item::Record(_))) => return run(model, Command::Edit),
        (_, Inspected::Selection, _) => return,
        // In other lists the row may go or change while it is being inspected.
        (_, _, Some(Item::Timer(..) | Item::Run(..))) => {
            return inspect(model, Inspected::Selection);
        }
        (_, inspected, _) => return inspect(model, inspected),
    };
    open_list(model, Kind::Timers, &timers);
}

fn back(model: &mut Model) {
    let list = model.list();
    if model.form().is_some_and(|form| form.is_unsaved()) {
        model.dialog = Some(Dialog::Discard);
    } else if model.has_marks() && list.source.kind != Kind::Drift {
        model.list_mut().marks = Marks::default();
    } else if model.pages.pop().is_none() {
        (model.notice, model.alert) = (None, None);
        set_filter(model, model.list().source.kind.default_filter());
    }
}

fn mark(model: &mut Model, command: Command) {
    let list = model.list_mut();
    if command == Command::MarkAll {
        list.marks =
            Marks { all: !list.marks.all || !list.marks.ids.is_empty(), ..Marks::default() };
        return;
    }
    let Some(here) = list.selected().map(|row| row.key.clone()) else { return };
    let Some(last) =
        list.marks.last.replace(here.clone()).filter(|_| command == Command::MarkRange)
    else {
        list.marks.set(here.id, !list.marks.contains(here.id));
        return navigate::step(model, 1);
    };
    let rows = &list.window.rows;
    if let Some(index) = rows.iter().position(|row| row.key.id == last.id) {
        let range = index.min(list.cursor)..=index.max(list.cursor);
        rows[range].iter().for_each(|row| list.marks.set(row.key.id, true));
    } else if list.source.kind.is_paged() {
        list.marks.set(here.id, true);
        let (after, to) =
            if list.source.precedes(&last, &here) { (last, here) } else { (here, last) };
        let job = Job::Range { source: list.source.clone(), after, to };
        model.emit(Effect::Do(job));
    }
}

fn copy(model: &mut Model) {
    use serde_json::to_string_pretty as json;
    let shows_json = model.inspector().is_some_and(|it| it.section == Section::Json);
    let text = match (model.selected().filter(|_| model.shows_list()), model.timer(), model.run()) {
        (Some(Item::Event(named)), ..) => json(&named.event),
        (Some(Item::Record(record)), ..) => json(record),
        (Some(Item::Delivery(delivery)), ..) => json(delivery),
        (_, Some(timer), _) if shows_json => json(timer),
        (_, Some(timer), _) => Ok(command_line(&request_of(timer))),
        (_, _, Some(run)) => json(run),
        _ => return tools::not_here(model, Command::Copy),
    };
    to_clipboard(model, text.unwrap_or_default());
}

pub fn to_clipboard(model: &mut Model, text: String) {
    let start = crate::text::excerpt(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    model.tell(Role::Good, tr!(model.language(), "Copied: {start}", "Kopiert: {start}"));
    model.emit(Effect::Copy(text));
}

fn palette(model: &mut Model) {
    let (language, keymap) = (model.language(), &model.settings.keymap);
    let offered = TABLE
        .iter()
        .filter(|spec| spec.places & model.place() != 0 && spec.command != Command::Palette);
    let offers =
        offered.filter(|spec| !(model.settings.read_only && spec.command.changes())).map(|spec| {
            let key =
                keymap.keys(spec.command).next().map(|key| key.to_string()).unwrap_or_default();
            Offer::new(
                spec.name,
                format!("{key:<9}{}", spec.command.about(language)),
                Pick::Command(spec.command),
            )
        });
    let picker = Picker::new(language.pick("Commands", "Befehle"), offers.collect(), None);
    model.dialog = Some(Dialog::Picker(picker));
}

fn cycle_zone(model: &mut Model) {
    let (language, own) = (model.language(), model.settings.viewer_zone.name());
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
    let (language, settings) = (model.language(), &mut model.settings);
    let setting = if command == Command::Mouse { &mut settings.mouse } else { &mut settings.bell };
    *setting = !*setting;
    let state = if *setting { language.pick("on", "an") } else { language.pick("off", "aus") };
    model.tell(Role::Accent, format!("{}: {state}", command.hint(language)));
    if command == Command::Mouse {
        model.emit(Effect::Mouse(model.settings.mouse));
    }
}
