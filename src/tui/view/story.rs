//! What has happened to a record and what comes next, as entries in the order of time.

use super::line::{Line, line, muted, plain};
use super::parts::{StateStyle, countdown, short_time};
use crate::clock::Timestamp;
use crate::model::{
    ClockState, ClockStatus, Delivery, DeliveryState, Event, EventKind, Run, RunState, SlaClock,
    State, Timer, Version,
};
use crate::tui::effect::History;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{tr, views, words};

pub struct Entry<'a> {
    pub at: Timestamp,
    turn: Turn,
    pub glyph: Line,
    pub subject: Line,
    pub what: Line,
    pub actor: &'a str,
    /// A change of the record has its values here, in full.
    pub version: Option<&'a Version>,
}

/// Entries of one instant come in this order, in which causes precede their effects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Firing,
    Change(i64),
    RunGoesOn,
    Clock,
    Timer(i64),
    Delivery(i64),
    RunEnds,
    Ahead,
}

/// Both lists are sorted from the present outwards.
pub struct Story<'a> {
    pub ahead: Vec<Entry<'a>>,
    pub past: Vec<Entry<'a>>,
}

impl<'a> Story<'a> {
    pub fn of(model: &Model, history: &'a History) -> Self {
        let mut entries: Vec<_> = history.versions.iter().map(|it| of_version(model, it)).collect();
        for (timer, events) in &history.timers {
            entries.extend(of_timer(model, history.name_of(timer), timer, events));
        }
        entries.extend(history.runs.iter().flat_map(|run| of_run(model, run)));
        entries.extend(history.clocks.iter().flat_map(|clock| of_clock(model, clock)));
        entries.extend(history.deliveries.iter().flat_map(|it| of_delivery(model, it)));
        entries.sort_by_key(|entry| (entry.at, entry.turn));
        let (ahead, mut past): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.turn == Turn::Ahead);
        past.retain(|entry| history.covers(entry.at));
        past.reverse();
        Self { ahead, past }
    }
}

impl Entry<'_> {
    fn new(at: Timestamp, turn: Turn, style: StateStyle, subject: &str, what: &str) -> Self {
        let (glyph, what) = (line(style.role, style.glyph), line(style.role, what));
        Self { at, turn, glyph, subject: plain(subject), what, actor: "", version: None }
    }

    fn ahead(model: &Model, at: Timestamp, subject: &str, what: &str) -> Self {
        let style = StateStyle { role: Role::Warning, glyph: "◆", word: "" };
        let mut entry = Self::new(at, Turn::Ahead, style, subject, "");
        entry.what = if at > model.now {
            plain(format!("{what} in ")).then(countdown(at - model.now))
        } else {
            line(Role::Warning, model.language().pick("overdue", "überfällig"))
        };
        entry
    }

    fn noting(mut self, note: impl AsRef<str>) -> Self {
        self.what = Line::join([self.what, muted(note)], " · ");
        self
    }
}

fn of_version<'a>(model: &Model, version: &'a Version) -> Entry<'a> {
    let language = model.language();
    let subject = match version.version {
        1 => tr!(language, "created", "angelegt"),
        number => format!("Version {number}"),
    };
    Entry {
        at: version.at,
        turn: Turn::Change(version.version),
        glyph: plain("●"),
        subject: plain(subject),
        what: plain(words::changes(&version.changes)),
        actor: &version.actor,
        version: Some(version),
    }
}

fn of_timer<'a>(model: &Model, name: &str, timer: &Timer, events: &'a [Event]) -> Vec<Entry<'a>> {
    let language = model.language();
    let subject = format!("#{} {name}", timer.id);
    // An alert's timer only follows its clock, which has entries of its own.
    let is_alert = timer.details.clock.is_some();
    let mut entries = Vec::new();
    for event in events.iter().filter(|event| !is_alert || event.to == Some(State::Finished)) {
        let what = match (event.kind, event.from, event.to) {
            (_, _, Some(State::Executing)) => continue,
            (_, Some(State::Paused), Some(State::Waiting)) => {
                tr!(language, "resumed", "fortgesetzt")
            }
            (_, _, Some(State::Waiting)) => tr!(language, "started", "gestartet"),
            (_, _, Some(State::Paused)) => tr!(language, "paused", "angehalten"),
            (_, _, Some(State::Finished)) => tr!(language, "fired", "ausgelöst"),
            (_, _, Some(State::Cancelled)) => tr!(language, "cancelled", "abgebrochen"),
            (_, _, Some(State::Error)) => tr!(language, "failed", "fehlgeschlagen"),
            // Deliveries have entries of their own.
            (EventKind::Moved | EventKind::Edited | EventKind::Skipped, ..) => {
                words::event(event, model.zone(), language).0.to_lowercase()
            }
            _ => continue,
        };
        let has_waited = event.to == Some(State::Finished) && timer.started < event.at;
        let turn = if has_waited { Turn::Firing } else { Turn::Timer(event.id) };
        let style = StateStyle::of_state(event.to.unwrap_or(State::Waiting), language);
        let is_set = event.to == Some(State::Waiting) || event.kind == EventKind::Moved;
        let due = event.due.filter(|_| is_set).map(|due| short_time(model, due, model.zone()));
        let entry = Entry::new(event.at, turn, style, &subject, &what)
            .noting(due.map(|due| tr!(language, "due {due}", "fällig {due}")).unwrap_or_default())
            .noting(event.reason.as_ref().map_or("", |reason| reason.get(language)));
        // The engine only works out the due time of a timer that somebody else has created.
        let creation = events.first().filter(|first| first.from.is_none() && first.at == event.at);
        let cause = creation.filter(|_| event.from == Some(State::Executing)).unwrap_or(event);
        entries.push(Entry { actor: &cause.actor, ..entry });
    }
    if let (State::Waiting, Some(due)) = (timer.state, timer.due) {
        let sends = timer.spec.action.as_ref().map(|it| tr!(language, "sends {it}", "sendet {it}"));
        let entry = Entry::ahead(model, due, &subject, language.pick("fires", "fällig"));
        entries.push(entry.noting(sends.unwrap_or_default()));
    }
    entries
}

fn of_run<'a>(model: &Model, run: &Run) -> Vec<Entry<'a>> {
    let language = model.language();
    let subject = tr!(language, "run {} {}", "Lauf {} {}", run.id, run.name());
    let entry = |at, turn, like, english, german| {
        let style = StateStyle::of_state(like, language);
        Entry::new(at, turn, style, &subject, language.pick(english, german))
    };
    let mut entries = Vec::new();
    if run.started <= run.ended.unwrap_or(model.now) {
        entries.push(entry(run.started, Turn::RunGoesOn, State::Waiting, "started", "gestartet"));
    }
    for pause in run.progress.pauses.spans() {
        entries.push(entry(pause.from, Turn::RunGoesOn, State::Paused, "paused", "angehalten"));
        if let Some(at) = pause.to.filter(|at| Some(*at) != run.ended) {
            entries.push(entry(at, Turn::RunGoesOn, State::Waiting, "resumed", "fortgesetzt"));
        }
    }
    for branch in &run.progress.branches {
        let Some(fault) = branch.fault() else { continue };
        let failed = entry(branch.since, Turn::RunEnds, State::Error, "failed", "fehlgeschlagen");
        entries.push(failed.noting(run.step_name(branch)).noting(fault.message.get(language)));
    }
    entries.extend(run.ended.map(|at| match run.state {
        RunState::Cancelled => {
            entry(at, Turn::RunEnds, State::Cancelled, "cancelled", "abgebrochen")
        }
        _ => entry(at, Turn::RunEnds, State::Finished, "finished", "fertig"),
    }));
    entries
}

fn of_clock<'a>(model: &Model, clock: &SlaClock) -> Vec<Entry<'a>> {
    let language = model.language();
    let subject = format!("SLA {}", clock.sla);
    let entry = |at, like, english, german| {
        let style = StateStyle::of_clock_status(model, like);
        Entry::new(at, Turn::Clock, style, &subject, language.pick(english, german))
    };
    let is_breached = clock.is_breached(model.now);
    let mut entries = Vec::new();
    let mut before = None;
    for stretch in &clock.stretches {
        let (like, english, german) = match (before.replace(stretch.state), stretch.state) {
            (Some(was), state) if was == state => {
                (ClockStatus::Running, "new target", "neues Ziel")
            }
            (None, ClockState::Running) => (ClockStatus::Running, "started", "gestartet"),
            (_, ClockState::Running) => (ClockStatus::Running, "resumed", "fortgesetzt"),
            (_, ClockState::Paused) => (ClockStatus::Paused, "paused", "angehalten"),
            (_, ClockState::Cancelled) => (ClockStatus::Cancelled, "cancelled", "abgebrochen"),
            (_, ClockState::Stopped) if is_breached && clock.figures.due <= Some(stretch.from) => {
                (ClockStatus::Breached, "stopped late", "zu spät gestoppt")
            }
            (_, ClockState::Stopped) => (ClockStatus::Met, "met", "eingehalten"),
        };
        let terms = stretch.terms.as_ref().filter(|_| like == ClockStatus::Running);
        let allowed = terms.map(|terms| words::working_time(terms.allowed));
        let allowed = allowed.map(|time| tr!(language, "{time} in all", "{time} insgesamt"));
        entries
            .push(entry(stretch.from, like, english, german).noting(allowed.unwrap_or_default()));
    }
    match clock.figures.due {
        Some(due) if is_breached => {
            entries.push(entry(due, ClockStatus::Breached, "breached", "verletzt"));
        }
        Some(due) if clock.state() == ClockState::Running => {
            entries.push(Entry::ahead(model, due, &subject, language.pick("due", "fällig")));
        }
        _ => {}
    }
    entries
}

/// A delivery stands at its last attempt.
pub fn time_of_delivery(delivery: &Delivery) -> Timestamp {
    delivery.attempts.last().map_or(delivery.created, |attempt| attempt.at)
}

fn of_delivery<'a>(model: &Model, delivery: &Delivery) -> Vec<Entry<'a>> {
    let language = model.language();
    let style = StateStyle::of_delivery(delivery, language);
    let subject = format!("→ {}", delivery.action);
    let turn = Turn::Delivery(delivery.id);
    let entry = Entry::new(time_of_delivery(delivery), turn, style, &subject, style.word)
        .noting(delivery.attempts.last().map_or("", |attempt| &attempt.status))
        .noting(views::subject(delivery.timer, delivery.run, language).unwrap_or_default());
    let is_retried = delivery.state == DeliveryState::Pending && delivery.hold.is_none();
    let next = delivery.next_attempt.filter(|at| is_retried && *at > model.now);
    let what = language.pick("next attempt", "nächster Versuch");
    std::iter::once(entry).chain(next.map(|at| Entry::ahead(model, at, &subject, what))).collect()
}
