//! Takes in what the store has answered or done.

use strum::VariantArray;

use super::{
    config_file, files, filter, forms, holds, loading, navigate, set_field, slas, tools, undo,
};
use crate::model::{Fields, NextMove, Order, State};
use crate::service::{Report, Started};
use crate::text::{Language, excerpt};
use crate::tui::confirm::Change;
use crate::tui::effect::{Answer, Effect, Outcome, Query};
use crate::tui::form::{Field, Then};
use crate::tui::list::{Item, ListKind, Loading, NamedEvent, Row};
use crate::tui::model::{Dialog, Model, Page};
use crate::tui::theme::Role;
use crate::{Error, ErrorKind, Result, tr, views, words};

pub fn answered(model: &mut Model, query: &Query, answer: Result<Answer>) {
    if !model.in_flight.asked.contains(query) {
        return;
    }
    model.in_flight.awaited.retain(|slot| *slot != query.slot());
    model.health.failed_reads.retain(|(slot, _)| *slot != query.slot());
    match (answer, query) {
        (Ok(answer), _) => take(model, answer),
        (Err(error), Query::Trial(_)) => {
            if let Some(trial) = model.trial_mut() {
                trial.preview = Some(Err(error));
            }
        }
        (Err(error), Query::Preview(_) | Query::EditPreview(..)) => {
            if let Some(form) = model.form_mut() {
                form.preview = Some(Err(error));
            }
        }
        (Err(error), _) if error.kind == ErrorKind::Unavailable => {
            model.health.failed_reads.push((query.slot(), error));
        }
        (Err(error), Query::Timer(_) | Query::Run(_) | Query::Clock(_))
            if model.inspector().is_some() =>
        {
            model.pages.pop();
            model.complain(&error);
        }
        // Someone else has lifted the hold, or the file is no table.
        (Err(error), Query::HoldBacklog(_) | Query::Headings(_)) => {
            model.dialog = None;
            model.complain(&error);
        }
        (Err(error), Query::History { .. }) => {
            model.data.history = None;
            if model.pages.pop_if(|page| matches!(page, Page::History { .. })).is_some() {
                model.complain(&error);
            }
        }
        (Err(_), Query::Timer(_) | Query::Run(_) | Query::Clock(_) | Query::FindRuns(_)) => {}
        (Err(error), _) => model.complain(&error),
    }
}

fn take(model: &mut Model, answer: Answer) {
    let page = model.most_rows();
    match answer {
        Answer::Rows(window) => {
            model.list_mut().receive(window, page);
            count_unpaged(model);
            choose_fields(model);
        }
        Answer::Count(count) => model.list_mut().total = count,
        Answer::Groups(counts) => model.list_mut().receive_groups(counts),
        Answer::Completions(completions) => filter::take_completions(model, completions),
        Answer::Values(fields) => set_field::offer(model, fields),
        Answer::Timer(details) => {
            if model.list().source.kind == ListKind::Timers {
                let item = Item::Timer(Box::new(details.timer.clone()), details.drift.clone());
                let fields = details.record.as_ref().map(|record| &record.fields);
                model.list_mut().refresh_selected(details.timer.id, item, fields);
            }
            model.data.timer = Some(details);
        }
        Answer::Run(details) => {
            if model.list().source.kind == ListKind::Runs {
                let item = Item::Run(Box::new(details.run.clone()), details.next_move());
                let fields = details.record.as_ref().map(|record| &record.fields);
                model.list_mut().refresh_selected(details.run.id, item, fields);
            }
            model.data.run = Some(details);
        }
        Answer::Future(future) => model.data.future = Some(future),
        Answer::Clock(details) => {
            if model.list().source.kind == ListKind::Clocks {
                let found = &details.found;
                let item = Item::Clock(Box::new(found.clock.clone()));
                model.list_mut().refresh_selected(found.clock.id, item, Some(&found.fields));
            }
            model.data.clocks.details = Some(details);
        }
        Answer::RecordClocks(found) => model.data.clocks.of_record = found,
        Answer::RunCounts(counts) => model.data.run_counts = Some(counts),
        Answer::ClockCounts { counts, has_any } => {
            model.data.clocks.counts = Some(counts);
            model.data.clocks.has_any = has_any;
        }
        Answer::Attainment { met, breached } => model.data.clocks.month = Some((met, breached)),
        Answer::Report(request, report) => {
            if let Some(page) = model.report_page_mut() {
                page.receive(*request, report);
            }
        }
        Answer::ClockFields(fields) => {
            if let Some(page) = model.report_page_mut() {
                page.fields = fields;
            }
        }
        Answer::History(history) => model.data.history = Some(*history),
        Answer::Summary { summary, has_pending_deliveries, catalog, config_version } => {
            model.data.catalog = catalog;
            model.data.config_version = config_version;
            model.data.summary = Some(*summary);
            model.data.has_pending_deliveries = has_pending_deliveries;
            choose_fields(model);
        }
        Answer::Activity { today, recent } => {
            model.data.today = today;
            model.data.recent = recent;
        }
        Answer::Feed(feed) => {
            announce(model, &feed);
            model.data.feed = Some(feed);
        }
        Answer::Outdated(count) => take_outdated(model, count),
        Answer::ConfigPlan(plan) => config_file::planned(model, &plan),
        Answer::HoldBacklog(backlog) => holds::take_backlog(model, *backlog),
        Answer::RunsByStep(counts) => model.data.runs_by_step = Some(counts),
        Answer::Coverage(warnings) => model.data.coverage = warnings,
        Answer::Forecast(charts) => model.data.forecast = charts,
        Answer::Preview(preview) => {
            if let Some(form) = model.form_mut() {
                form.preview = Some(Ok(preview));
            }
        }
        Answer::Trial(answer) => {
            if let Some(trial) = model.trial_mut() {
                trial.receive(answer);
            }
        }
        Answer::FormRecord { record, run_schedule_zone } => {
            if let Some(form) = model.form_mut() {
                form.record = record;
                form.run_schedule_zone = run_schedule_zone;
            }
        }
        Answer::Offers(offers) => {
            if let Some(Dialog::Picker(picker)) = &mut model.dialog {
                picker.offers = offers;
                picker.step(0);
            }
        }
        Answer::Consequences(consequences) => {
            if let Some(Dialog::Confirm(confirm)) = &mut model.dialog {
                confirm.consequences = Some(consequences);
            }
        }
    }
}

/// The columns stand still while a filter is typed.
fn choose_fields(model: &mut Model) {
    if !matches!(model.dialog, Some(Dialog::Filter(_))) || model.list().fields.known.is_empty() {
        let catalog = model.data.catalog.clone();
        model.list_mut().choose_fields(&catalog);
    }
}

fn take_outdated(model: &mut Model, count: u64) {
    model.data.outdated = count;
    count_unpaged(model);
    let was_edited = std::mem::take(&mut model.in_flight.shows_outdated);
    if was_edited && count > 0 && model.shows_list() {
        navigate::show(model, ListKind::Drift);
    }
}

/// A list that is read whole counts its own rows, unless it is cut off and the store knows better.
fn count_unpaged(model: &mut Model) {
    let outdated = model.data.outdated;
    let list = model.list_mut();
    let Loading::Whole(limit) = list.source.kind.loading() else { return };
    let loaded = list.window.rows.len();
    if list.source.kind == ListKind::Drift && list.source.text.is_empty() && loaded == limit {
        list.total = Some(outdated.max(loaded as u64));
    } else if list.has_caught_up() {
        list.total = Some(loaded as u64);
    }
}

/// Shows a toast, and rings the bell, for timers that have fired or failed since the last feed.
fn announce(model: &mut Model, feed: &[NamedEvent]) {
    let Some(before) = &model.data.feed else { return };
    let seen = before.first().map_or(0, |named| named.event.id);
    let reached = |state| -> Vec<_> {
        feed.iter().filter(|named| named.event.id > seen && named.event.to == Some(state)).collect()
    };
    let language = model.language();
    let failed = reached(State::Error);
    let (role, events, verb) = if failed.is_empty() {
        (Role::Good, reached(State::Finished), language.pick("fired", "ausgelöst"))
    } else {
        (Role::Error, failed, language.pick("failed", "fehlgeschlagen"))
    };
    let Some(newest) = events.first() else { return };
    let mut text =
        format!("#{} {} {verb}", newest.event.timer.unwrap_or_default(), excerpt(&newest.name));
    if events.len() > 1 {
        text += language.pick(", and others", ", und weitere");
    }
    model.alert = Some(model.toast(role, text));
    if model.settings.bell {
        model.emit(Effect::Bell);
    }
}

pub fn done(model: &mut Model, outcome: Result<Outcome>) {
    model.in_flight.jobs = model.in_flight.jobs.saturating_sub(1);
    let language = model.language();
    match outcome {
        Err(error) => return failed(model, error),
        Ok(Outcome::Selected(selection)) => return tools::selected(model, selection),
        Ok(Outcome::ConfigFound(file)) => return config_file::open(model, file),
        Ok(Outcome::UndoPreview(preview)) => return undo::previewed(model, preview),
        Ok(Outcome::MarkedRecords(keys, changes)) => return set_field::ask(model, keys, changes),
        Ok(Outcome::Exported { rows, file }) => return files::exported(model, rows, &file),
        Ok(Outcome::ViewSaved(view)) => return super::views::saved(model, *view),
        Ok(Outcome::RecordsSet { done, refused }) => set_field::done(model, done, &refused),
        Ok(Outcome::Imported(import, verdict)) => files::imported(model, import, &verdict),
        Ok(Outcome::Undone(undone)) => undo::done(model, &undone),
        Ok(Outcome::Range(ids)) => {
            for id in ids {
                model.list_mut().marks.set(id, true);
            }
            return;
        }
        Ok(Outcome::Created(timer)) => {
            forms::remember_schedule(model, &timer);
            let name = excerpt(&timer.name);
            let text = tr!(language, "Created #{} {name}.", "#{} {name} angelegt.", timer.id);
            model.tell(Role::Good, text);
            select_created(model, ListKind::Timers, |order| {
                Row::new(order.timer_cursor(&timer, &Fields::default()), Item::Timer(timer, None))
            });
        }
        Ok(Outcome::Started(started)) => {
            let Started { run, is_new } = *started;
            let id = run.id;
            if is_new {
                model.tell(Role::Good, tr!(language, "Started run {id}.", "Lauf {id} gestartet."));
            } else {
                let text = tr!(
                    language,
                    "Run {id} already has this key, so nothing was started.",
                    "Lauf {id} hat diesen Schlüssel schon; nichts wurde gestartet."
                );
                model.tell(Role::Warning, text);
            }
            select_created(model, ListKind::Runs, |order| {
                let key = order.run_cursor(&run, NextMove::Unknown, &Fields::default());
                Row::new(key, Item::Run(Box::new(run), NextMove::Unknown))
            });
        }
        Ok(Outcome::Held(held)) => holds::tell_held(model, &held),
        Ok(Outcome::Released(released)) => holds::tell_released(model, &released),
        Ok(Outcome::RecordSet(changed, changes)) => {
            if model.form().is_some_and(|form| form.submitting.is_some()) {
                model.pages.pop();
            }
            slas::tell_of_saved_record(model, &changed, &changes);
        }
        Ok(Outcome::Operated { reports, can_undo }) => {
            if model.form().is_some_and(|form| form.submitting.is_some()) {
                model.pages.pop();
            }
            let is_whole = reports.iter().all(|(_, report)| report.is_whole());
            let parts: Vec<_> =
                reports.iter().map(|(change, report)| describe(change, report, language)).collect();
            let mut toast = undo::offer(model, &reports, can_undo, parts.join("; "));
            for (_, report) in &reports {
                for sentence in views::aftermath(&report.aftermath, language) {
                    toast = format!("{}. {sentence}", toast.trim_end_matches('.'));
                }
            }
            model.tell(if is_whole { Role::Good } else { Role::Warning }, toast);
        }
    }
    model.health.failed_write = None;
    loading::forget(model);
}

/// Selects a new row in its tab, and goes there unless the form stays open.
fn select_created(model: &mut Model, kind: ListKind, row: impl FnOnce(&Order) -> Row) {
    let Some(form) = model.form_mut() else { return };
    match form.submitting.take() {
        None => return,
        Some(Then::Close) => navigate::show(model, kind),
        Some(Then::AddAnother) => {
            form.set(Field::Name, "");
            form.focus_on(Field::Name);
            form.mark_untouched();
        }
    }
    if let Some(tab) = model.tabs.iter_mut().find(|tab| tab.source.kind == kind) {
        tab.select_new(row(&tab.source.order));
    }
}

fn failed(model: &mut Model, error: Error) {
    if error.kind == ErrorKind::Unavailable {
        model.health.failed_write = Some(error.clone());
    }
    model
        .dialog
        .take_if(|dialog| matches!(dialog, Dialog::Confirm(confirm) if confirm.is_selecting));
    model.dialog.take_if(|dialog| matches!(dialog, Dialog::Undo(None) | Dialog::Question(None)));
    model.in_flight.is_saving_view = false;
    match model.form_mut().filter(|form| form.submitting.is_some()) {
        Some(form) => {
            form.submitting = None;
            forms::refuse(model, error);
        }
        None => model.complain(&error),
    }
    loading::forget(model);
}

/// Words a report, such as "41 cancelled, 2 had already fired".
fn describe(change: &Change, report: &Report, language: Language) -> String {
    if let Change::Operate(spec) = change
        && let Some(words) = views::relapses_in_short(report, spec, language)
    {
        return words;
    }
    match (report.done.as_slice(), report.refused.as_slice()) {
        ([], [only]) => return only.error.message.get(language).to_owned(),
        ([_], []) => return format!("{}.", change.phrase(change.done(), &report.done, language)),
        _ => {}
    }
    let mut parts = vec![format!("{} {}", report.done.len(), change.done().get(language))];
    for state in State::VARIANTS.iter().copied().map(Some).chain([None]) {
        let mut refused = report.refused.iter().filter(|refusal| refusal.state == state);
        let Some(first) = refused.next() else { continue };
        let count = 1 + refused.count();
        parts.push(match state {
            Some(State::Finished) => {
                tr!(language, "{count} had already fired", "{count} bereits ausgelöst")
            }
            Some(State::Cancelled) => {
                tr!(language, "{count} already cancelled", "{count} bereits storniert")
            }
            Some(state) => {
                let state = words::state(state, language);
                tr!(language, "{count} left as {state}", "{count} unverändert ({state})")
            }
            None => {
                let cause = first.error.message.get(language);
                tr!(language, "{count} refused: {cause}", "{count} abgelehnt: {cause}")
            }
        });
    }
    parts.join(", ")
}
