//! Takes in what the store has answered.

use super::{config_file, filter, holds, navigate, picks, set_field};
use crate::model::State;
use crate::service::{Inspection, RunInspection};
use crate::text::excerpt;
use crate::tui::effect::{Answer, ClockDetails, Effect, Query};
use crate::tui::list::{Item, ListKind, Loading, NamedEvent};
use crate::tui::model::{Dialog, Model, Page};
use crate::tui::theme::Role;
use crate::{ErrorKind, Result};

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
            filter::choose_fields(model);
        }
        Answer::Count(count) => model.list_mut().total = count,
        Answer::Groups(counts) => model.list_mut().receive_groups(counts),
        Answer::Completions(completions) => filter::take_completions(model, completions),
        Answer::Values(fields) => set_field::offer(model, fields),
        Answer::Timer(details) => take_timer(model, details),
        Answer::Run(details) => take_run(model, details),
        Answer::Future(future) => model.data.future = Some(future),
        Answer::Clock(details) => take_clock(model, details),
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
            filter::choose_fields(model);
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
        Answer::Offers(offers) => picks::replace_offers(model, offers),
        Answer::Consequences(consequences) => {
            if let Some(Dialog::Confirm(confirm)) = &mut model.dialog {
                confirm.consequences = Some(consequences);
            }
        }
    }
}

/// The details are newer than the selected row, which may no longer match the filter.
fn take_timer(model: &mut Model, details: Box<Inspection>) {
    if model.list().source.kind == ListKind::Timers {
        let item = Item::Timer(Box::new(details.timer.clone()), details.drift.clone());
        let fields = details.record.as_ref().map(|record| &record.fields);
        model.list_mut().refresh_selected(details.timer.id, item, fields);
    }
    model.data.timer = Some(details);
}

fn take_run(model: &mut Model, details: Box<RunInspection>) {
    if model.list().source.kind == ListKind::Runs {
        let item = Item::Run(Box::new(details.run.clone()), details.next_move());
        let fields = details.record.as_ref().map(|record| &record.fields);
        model.list_mut().refresh_selected(details.run.id, item, fields);
    }
    model.data.run = Some(details);
}

fn take_clock(model: &mut Model, details: Box<ClockDetails>) {
    if model.list().source.kind == ListKind::Clocks {
        let found = &details.found;
        let item = Item::Clock(Box::new(found.clock.clone()));
        model.list_mut().refresh_selected(found.clock.id, item, Some(&found.fields));
    }
    model.data.clocks.details = Some(details);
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
