//! Derives from the model what has to be loaded, so that no command needs to ask.

use std::path::is_separator;

use crate::clock::Duration;
use crate::model::{Operation, Order, OrderKey, RunOperation};
use crate::tui::effect::{Effect, FutureBasis, Query, Urgency};
use crate::tui::forecast::{CHARTS, RECENT_MINUTES};
use crate::tui::form::{Field, Purpose};
use crate::tui::list::{Anchor, Item, ListKind, Source};
use crate::tui::model::{Dialog, Inspected, Model, Page};
use crate::tui::picker::Asking;
use crate::tui::report::Period;
use crate::views::round_down;

/// Loads what the screen now needs and has not asked for.
pub fn ask(model: &mut Model) {
    let wanted = wanted(model);
    let in_flight = &mut model.in_flight;
    let is_wanted = |slot: &_| wanted.iter().any(|query| query.slot() == *slot);
    in_flight.awaited.retain(is_wanted);
    model.health.failed_reads.retain(|(slot, _)| is_wanted(slot));
    for query in wanted.iter().filter(|query| !in_flight.asked.contains(query)) {
        if !in_flight.awaited.contains(&query.slot()) {
            in_flight.awaited.push(query.slot());
        }
        in_flight.effects.push(Effect::Load(query.clone(), Urgency::Asked));
    }
    in_flight.asked = wanted;
}

/// Loads again what `urgency` may have changed, and what failed.
pub fn reload(model: &mut Model, urgency: Urgency) {
    let has_failed =
        |query: &Query| model.health.failed_reads.iter().any(|(slot, _)| *slot == query.slot());
    let affected = model
        .in_flight
        .asked
        .iter()
        .filter(|query| query.is_affected_by(urgency) || has_failed(query));
    model.in_flight.effects.extend(affected.map(|query| Effect::Load(query.clone(), urgency)));
}

/// Treats every answer as out of date. A report is too slow for that, and follows in its own time.
pub fn forget(model: &mut Model) {
    model.in_flight.asked.retain(Query::is_report);
}

fn wanted(model: &Model) -> Vec<Query> {
    let list = model.list();
    let kind = list.source.kind;
    let anchor = if kind.is_paged() { list.anchor.clone() } else { Anchor::Start };
    let mut wanted =
        vec![Query::Rows { source: list.source.clone(), anchor, reach: 2 * model.most_rows() }];
    if model.inspector().is_some()
        || matches!(kind, ListKind::Timers | ListKind::Runs | ListKind::Clocks | ListKind::Stuck)
    {
        match model.inspected() {
            Inspected::Timer(id) => wanted.push(Query::Timer(id)),
            Inspected::Run(id) => wanted.push(Query::Run(id)),
            Inspected::Clock(id) => wanted.push(Query::Clock(id)),
            Inspected::Selection => {}
        }
    }
    wanted.extend([Query::Summary, Query::Feed]);
    wanted.extend(model.record_of_list().map(|key| Query::RecordClocks(key.to_owned())));
    wanted.extend(config_to_plan(model));
    wanted.extend(of_page(model));
    if let Some(record) = model.record_beside_list() {
        wanted.push(Query::History { key: record.key.clone(), limit: model.most_rows() });
    }
    wanted.extend(of_dialog(model));
    if let Some(Dialog::Confirm(confirm)) = &model.dialog {
        wanted.extend(confirm.trial_request().map(Query::Trial));
    }
    // What may be slow starts only once the store has answered at all.
    if model.data.summary.is_some() {
        let midnight = model.midnight();
        let minute = Duration::minutes(1);
        let recent_from = round_down(model.now, minute, model.zone())
            - Duration::minutes(i64::from(RECENT_MINUTES) - 1);
        wanted.extend([
            Query::Activity { midnight, recent_from },
            Query::Outdated,
            Query::Coverage { midnight, config_version: model.data.config_version },
        ]);
        wanted.extend(future_of_run(model));
        if let Some(Item::Run(run, _)) = model.selected_in_view() {
            wanted.push(Query::RunsByStep(run.name().to_owned()));
        }
        // These stay wanted under other pages, so that coming back does not count again.
        if model.tabs[model.tab].source.kind == ListKind::Clocks || kind == ListKind::Clocks {
            let month = Period::THIS_MONTH.request(model.now, model.zone());
            wanted.extend([Query::ClockCounts, Query::Attainment(Box::new(month))]);
        }
        if kind == ListKind::Runs {
            wanted.push(Query::RunCounts);
        }
        if kind.is_paged() {
            // One order stands for all, so that sorting does not count again.
            let order = Order::by(OrderKey::Id);
            wanted.push(Query::Count(Source { order, ..list.source.clone() }));
        }
        if let (Some(subject), Some(group)) = (kind.subject(), &list.source.group) {
            let filter = list.source.filter_of_all_groups();
            wanted.push(Query::Groups(subject, filter, group.path.clone()));
        }
    }
    wanted
}

fn future_of_run(model: &Model) -> Option<Query> {
    let details = model.run_details().filter(|details| details.run.is_live())?;
    let is_shown = model.inspector().is_some() || model.list().source.kind == ListKind::Runs;
    let basis = || FutureBasis::of(details, model.data.config_version, model.data.holds());
    is_shown.then(|| Query::Future(Box::new(basis())))
}

fn config_to_plan(model: &Model) -> Option<Query> {
    Some(Query::ConfigPlan(model.in_flight.config_to_plan.clone()?, model.zone()))
}

fn of_page(model: &Model) -> Vec<Query> {
    match model.pages.last() {
        Some(Page::Forecast { .. }) => {
            vec![Query::Forecast(CHARTS.map(|(each, _)| round_down(model.now, each, model.zone())))]
        }
        Some(Page::Report(page)) => {
            vec![Query::Report(Box::new(page.request(model.now, model.zone()))), Query::ClockFields]
        }
        Some(Page::Form(form)) => {
            let mut queries = Vec::new();
            let key = form.text(Field::Record);
            let run = form.run().ok().flatten();
            if !key.is_empty() || run.is_some() {
                queries.push(Query::FormRecord { key, run });
            }
            if matches!(form.purpose, Purpose::Timer | Purpose::WhatIf)
                && let Ok(request) = form.preview_request()
            {
                queries.push(Query::Preview(Box::new(request)));
            }
            if let (Purpose::EditTimer(id, _), Ok(edit)) = (&form.purpose, form.timer_edit()) {
                queries.push(Query::EditPreview(*id, edit));
            }
            queries
        }
        Some(Page::History { key, limit, .. }) => {
            vec![Query::History { key: key.clone(), limit: *limit }]
        }
        Some(Page::List(_)) => match model.selected() {
            Some(Item::Record(record)) => {
                vec![Query::History { key: record.key.clone(), limit: model.most_rows() }]
            }
            item => {
                let workflow = item.and_then(|item| item.stuck()?.workflow.clone());
                Vec::from_iter(workflow.map(Query::RunsByStep))
            }
        },
        _ => Vec::new(),
    }
}

fn of_dialog(model: &Model) -> Option<Query> {
    match model.dialog.as_ref()? {
        Dialog::Picker(picker) => {
            let typed = picker.entry.text().trim().to_owned();
            match picker.asking.as_ref()? {
                Asking::FormField(Field::Record) => Some(Query::FindRecords(typed)),
                Asking::FormField(Field::Run) => Some(Query::FindRuns(typed)),
                Asking::Assignment => Some(Query::Values(model.list().source.kind)),
                Asking::FileToImport => {
                    let folder = typed.trim_end_matches(|letter| !is_separator(letter));
                    Some(Query::Files(folder.to_owned()))
                }
                Asking::KeyColumn(file) => Some(Query::Headings(file.clone())),
                _ => None,
            }
        }
        Dialog::Filter(prompt) => {
            Some(Query::Completions(model.list().source.kind, prompt.to_complete.clone()?))
        }
        Dialog::Hold(dialog) if dialog.is_release => Some(Query::HoldBacklog(dialog.scope.clone())),
        Dialog::Confirm(confirm) if confirm.consequences.is_none() => {
            let timers = confirm.ids_of(Operation::Cancel).to_vec();
            let runs = confirm.ids_of(RunOperation::Cancel).to_vec();
            (timers.len() + runs.len() > 0).then_some(Query::Consequences { timers, runs })
        }
        _ => None,
    }
}
