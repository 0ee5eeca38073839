//! Takes in what the store has answered or done.

use super::{commands, config_file, tools, wanted};
use crate::model::{Cursor, State};
use crate::service::{Report, Started};
use crate::text::{Language, excerpt};
use crate::tui::confirm::Deed;
use crate::tui::effect::{Answer, Effect, Outcome, Query};
use crate::tui::form::{Field, Then};
use crate::tui::list::{Item, Kind, NamedEvent, Row, Source};
use crate::tui::model::{Dialog, Model, Page};
use crate::tui::picker::{Offer, Pick};
use crate::tui::theme::Role;
use crate::{Error, ErrorKind, Result, tr, words};
use strum::VariantArray;

pub fn answered(model: &mut Model, query: &Query, answer: Result<Answer>) {
    if !model.traffic.asked.contains(query) {
        return;
    }
    model.traffic.awaited.retain(|slot| *slot != query.slot());
    model.health.failed_reads.retain(|(slot, _)| *slot != query.slot());
    match (answer, query) {
        (Ok(answer), _) => take(model, answer),
        (Err(error), Query::Preview(_)) => {
            if let Some(form) = model.form_mut() {
                form.preview = Some(Err(error));
            }
        }
        (Err(error), _) if error.kind == ErrorKind::Unavailable => {
            model.health.failed_reads.push((query.slot(), error));
        }
        (Err(error), Query::Timer(_) | Query::Run(_)) if model.inspector().is_some() => {
            model.pages.pop();
            model.complain(&error);
        }
        (Err(error), Query::History { .. }) => {
            model.data.history = None;
            if model.pages.pop_if(|page| matches!(page, Page::History { .. })).is_some() {
                model.complain(&error);
            }
        }
        (Err(_), Query::Timer(_) | Query::Run(_) | Query::FindRuns(_)) => {}
        (Err(error), _) => model.complain(&error),
    }
}

fn take(model: &mut Model, answer: Answer) {
    let page = model.most_rows();
    match answer {
        Answer::Rows(window) => {
            model.list_mut().receive(window, page);
            count_unpaged(model);
        }
        Answer::Count(count) => model.list_mut().total = Some(count),
        Answer::Timer(it) => {
            if model.list().source.kind == Kind::Timers {
                let item = Item::Timer(Box::new(it.timer.clone()), it.drift.clone());
                model.list_mut().refresh_selected(it.timer.id, item);
            }
            model.data.timer = Some(it);
        }
        Answer::Run(it) => {
            if model.list().source.kind == Kind::Runs {
                model.list_mut().refresh_selected(
                    it.run.id,
                    Item::Run(Box::new(it.run.clone()), !it.stuck.is_empty()),
                );
            }
            model.data.run = Some(it);
        }
        Answer::History(history) => model.data.history = Some(history),
        Answer::Summary { summary, has_pending_deliveries, catalog, config_version } => {
            model.data.catalog = catalog;
            model.data.config_version = config_version;
            model.data.summary = Some(*summary);
            model.data.has_pending_deliveries = has_pending_deliveries;
        }
        Answer::Activity { today, recent } => {
            (model.data.today, model.data.recent) = (today, recent)
        }
        Answer::Feed(feed) => {
            announce(model, &feed);
            model.data.feed = Some(feed);
        }
        Answer::Outdated(count) => {
            model.data.outdated = count;
            count_unpaged(model);
            if std::mem::take(&mut model.traffic.shows_outdated) && count > 0 && model.shows_list()
            {
                commands::open_list(model, Kind::Drift, "");
            }
        }
        Answer::Coverage(warnings) => model.data.coverage = warnings,
        Answer::Forecast(charts) => model.data.forecast = charts,
        Answer::Preview(preview) => {
            if let Some(form) = model.form_mut() {
                form.preview = Some(Ok(preview));
            }
        }
        Answer::FormRecord { record, run_schedule_zone } => {
            if let Some(form) = model.form_mut() {
                form.record = record;
                form.run_schedule_zone = run_schedule_zone;
            }
        }
        Answer::Records(records) => {
            let offers = records.into_iter().map(|record| {
                let names: Vec<_> = record.fields.0.keys().take(8).map(String::as_str).collect();
                Offer::new(
                    &record.key,
                    names.join(", "),
                    Pick::Text(Field::Record, record.key.clone()),
                )
            });
            offer(model, offers.collect());
        }
        Answer::Runs(runs) => {
            let offers = runs.iter().map(|run| {
                let pick = Pick::Text(Field::Run, run.id.to_string());
                Offer::new(format!("{} {}", run.id, run.name()), &run.record, pick)
            });
            offer(model, offers.collect());
        }
        Answer::Consequences(consequences) => {
            if let Some(Dialog::Confirm(confirm)) = &mut model.dialog {
                confirm.consequences = Some(consequences);
            }
        }
    }
}

/// A list that is read whole counts its own rows, unless it is cut off and the store knows better.
fn count_unpaged(model: &mut Model) {
    let outdated = model.data.outdated;
    let list = model.list_mut();
    let (Source { kind, text, .. }, loaded) = (&list.source, list.window.rows.len());
    if *kind == Kind::Drift && text.is_empty() && loaded == kind.limit() {
        list.total = Some(outdated.max(loaded as u64));
    } else if !kind.is_paged() && list.is_settled() {
        list.total = Some(loaded as u64);
    }
}

fn offer(model: &mut Model, offers: Vec<Offer>) {
    if let Some(Dialog::Picker(picker)) = &mut model.dialog {
        picker.offers = offers;
        picker.step(0);
    }
}

/// A toast, and the bell, for timers that have fired or failed since the last feed.
fn announce(model: &mut Model, feed: &[NamedEvent]) {
    let Some(before) = &model.data.feed else { return };
    let seen = before.first().map_or(0, |it| it.event.id);
    let reached = |state| -> Vec<_> {
        feed.iter().filter(|it| it.event.id > seen && it.event.to == Some(state)).collect()
    };
    let (failed, fired, language) =
        (reached(State::Error), reached(State::Finished), model.language());
    let (role, events, verb) = match failed.is_empty() {
        true => (Role::Good, fired, language.pick("fired", "ausgelöst")),
        false => (Role::Error, failed, language.pick("failed", "fehlgeschlagen")),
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
    model.traffic.jobs = model.traffic.jobs.saturating_sub(1);
    let language = model.language();
    match outcome {
        Err(error) => return failed(model, error),
        Ok(Outcome::Selected(selection)) => return tools::selected(model, selection),
        Ok(Outcome::ConfigFound(file)) => return config_file::open(model, file),
        Ok(Outcome::Range(ids)) => {
            let marks = &mut model.list_mut().marks;
            return ids.into_iter().for_each(|id| marks.set(id, true));
        }
        Ok(Outcome::Created(timer)) => {
            let (id, name) = (timer.id, excerpt(&timer.name));
            model
                .tell(Role::Good, tr!(language, "Created #{id} {name}.", "#{id} {name} angelegt."));
            let key = Cursor::of(&timer, model.tabs[0].source.sort);
            created(model, 0, Row { key, item: Item::Timer(timer, None) });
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
            created(
                model,
                1,
                Row {
                    key: Cursor { id, ..Cursor::default() },
                    item: Item::Run(Box::new(run), false),
                },
            );
        }
        Ok(Outcome::RecordSet(record)) => {
            model
                .pages
                .pop_if(|page| matches!(page, Page::Form(form) if form.submitting.is_some()));
            let key = excerpt(&record.key);
            model.tell(
                Role::Good,
                tr!(language, "Saved record {key}.", "Datensatz {key} gespeichert."),
            );
        }
        Ok(Outcome::Operated(reports)) => {
            let is_whole = reports.iter().all(|(_, report)| report.refused.is_empty());
            let parts: Vec<_> =
                reports.iter().map(|(deed, it)| report(deed, it, language)).collect();
            model.tell(if is_whole { Role::Good } else { Role::Warning }, parts.join("; "));
        }
    }
    model.health.failed_write = None;
    wanted::forget(model);
}

/// Selects a new row in its tab, and goes there unless the form stays open.
fn created(model: &mut Model, tab: usize, row: Row) {
    let Some(form) = model.form_mut() else { return };
    match form.submitting.take() {
        None => return,
        Some(Then::Close) => (model.tab, model.pages) = (tab, Vec::new()),
        Some(Then::AddAnother) => {
            form.set(Field::Name, "");
            form.focus_on(Field::Name);
            form.mark_untouched();
        }
    }
    model.tabs[tab].select_new(row);
}

fn failed(model: &mut Model, error: Error) {
    if error.kind == ErrorKind::Unavailable {
        model.health.failed_write = Some(error.clone());
    }
    model
        .dialog
        .take_if(|dialog| matches!(dialog, Dialog::Confirm(confirm) if confirm.is_selecting));
    match model.form_mut().filter(|form| form.submitting.is_some()) {
        Some(form) => {
            form.submitting = None;
            super::forms::refuse(model, error);
        }
        None => model.complain(&error),
    }
    wanted::forget(model);
}

/// Such as "41 cancelled, 2 had already fired".
fn report(deed: &Deed, report: &Report, language: Language) -> String {
    let verb = deed.verb(language).1;
    match (report.done.as_slice(), report.refused.as_slice()) {
        ([], [only]) => return only.error.message.get(language).to_owned(),
        ([_], []) => {
            let (mut verb, target) = (verb.to_owned(), deed.targets(&report.done, language));
            if let Some(first) = verb.get_mut(..1).filter(|_| language == Language::English) {
                first.make_ascii_uppercase();
            }
            return tr!(language, "{verb} {target}.", "{target} {verb}.");
        }
        _ => {}
    }
    let mut parts = vec![format!("{} {verb}", report.done.len())];
    for state in State::VARIANTS.iter().copied().map(Some).chain([None]) {
        let mut refused = report.refused.iter().filter(|refusal| refusal.state == state);
        let Some(first) = refused.next() else { continue };
        let count = 1 + refused.count();
        parts.push(match state {
            Some(State::Finished) => {
                tr!(language, "{count} had already fired", "{count} bereits ausgelöst")
            }
            Some(State::Cancelled) => {
                tr!(language, "{count} already cancelled", "{count} bereits abgebrochen")
            }
            Some(state) => tr!(
                language,
                "{count} left as {}",
                "{count} unverändert ({})",
                words::state(state, language)
            ),
            None => tr!(
                language,
                "{count} refused: {}",
                "{count} abgelehnt: {}",
                first.error.message.get(language)
            ),
        });
    }
    parts.join(", ")
}
