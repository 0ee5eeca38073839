//! The lines under the header: counts, and warnings about the whole store.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, padded, rows, take_top};
use super::clocks;
use super::line::{Line, first_fitting, flagged, line, muted};
use super::parts::{key_of, number, short_time};
use crate::model::{Hold, Summary};
use crate::text::excerpt;
use crate::tr;
use crate::tui::command::Command;
use crate::tui::list::ListKind;
use crate::tui::model::{Model, Target};
use crate::tui::run_counts::RunCounts;
use crate::tui::theme::Role;

const SHOW_STUCK: Command = Command::Show(ListKind::Stuck);

struct Banner {
    role: Role,
    text: String,
    leads_to: Command,
}

pub fn draw(canvas: &mut Canvas, model: &Model, body: &mut Rect) {
    let room = columns(padded(*body));
    if model.pages.is_empty() && rows(*body) >= 12 {
        let counts = if model.shows(ListKind::Clocks) {
            Some(clocks::counts(model, room))
        } else if model.shows(ListKind::Runs) {
            model.data.run_counts.map(|counts| run_counts(model, counts))
        } else {
            model.data.summary.as_ref().map(|summary| counts(model, summary, room))
        };
        canvas.put(padded(take_top(body, 1)), counts.unwrap_or_default());
    }
    let mut banners = failures(model);
    let shows_in_full = model.shows(ListKind::Stuck);
    if model.pages.is_empty() || shows_in_full {
        banners.extend(warnings(model));
    }
    // A failure ends with its way out, which must not be cut off.
    let has_failure = banners.iter().any(|banner| banner.role == Role::Error);
    let share = match (shows_in_full, has_failure) {
        (true, _) => 3,
        (false, true) => 4,
        (false, false) => 7,
    };
    let mut left = rows(*body) / share;
    for Banner { role, text, leads_to } in banners {
        let wraps = role == Role::Error || shows_in_full;
        let lines =
            if wraps { flagged(role, &text, room) } else { vec![line(role, format!("! {text}"))] };
        let area = take_top(body, lines.len().min(left));
        left -= rows(area);
        canvas.lines(padded(area), lines);
        canvas.clickable(area, Target::Command(leads_to));
    }
}

fn labelled_count(model: &Model, label: &str, count: u64, role: Role) -> Line {
    let role = if count == 0 { Role::Muted } else { role };
    line(role, format!("{label} {}", number(count, model.language())))
}

fn run_counts(model: &Model, counts: RunCounts) -> Line {
    let language = model.language();
    let parts = [
        labelled_count(model, language.pick("Live runs", "Aktive Läufe"), counts.live, Role::Good),
        labelled_count(model, language.pick("Paused", "Angehalten"), counts.paused, Role::Paused),
        labelled_count(model, language.pick("Stuck", "Blockiert"), counts.stuck, Role::Error),
    ];
    Line::join(parts, "   ")
}

fn counts(model: &Model, summary: &Summary, room: usize) -> Line {
    let language = model.language();
    let count = |label, count, role| labelled_count(model, label, count, role);
    let waiting = count(language.pick("Waiting", "Warten"), summary.timers.waiting, Role::Good);
    let off_hours = match summary.off_hours {
        0 => Line::default(),
        count => {
            muted(tr!(language, " ({} off-hours)", " ({} in Ruhezeit)", number(count, language)))
        }
    };
    let paused = count(language.pick("Paused", "Angehalten"), summary.timers.paused, Role::Paused);
    let overdue = count(language.pick("Overdue", "Überfällig"), summary.overdue, Role::Warning);
    let error = count(language.pick("Error", "Fehler"), summary.timers.error, Role::Error);
    let completed = number(model.data.today.completed, language);
    let cancelled = number(model.data.today.cancelled, language);
    let today = [
        tr!(
            language,
            "Today: {completed} completed, {cancelled} cancelled",
            "Heute: {completed} abgeschlossen, {cancelled} abgebrochen"
        ),
        tr!(language, "Today: {completed} completed", "Heute: {completed} fertig"),
    ];
    let whole = Line::join(
        [waiting.clone().then(off_hours), paused, overdue.clone(), error.clone()],
        "   ",
    );
    let counts = first_fitting(room, [whole, Line::join([waiting, overdue, error], "  ")]);
    let today = first_fitting(room.saturating_sub(counts.width() + 2), today.map(muted));
    counts.beside(today, room)
}

/// Returns the banners that show on every screen.
fn failures(model: &Model) -> Vec<Banner> {
    let language = model.language();
    let mut texts = Vec::new();
    let store_error = model.health.store_error();
    if let Some(error) = store_error {
        texts.push(error.message.get(language).to_owned());
    }
    if let Some(error) = &model.health.config_error {
        let cause = error.message.get(language);
        texts.push(tr!(
            language,
            "The config is broken; the last good one stays in force. {cause}",
            "Die Konfiguration ist fehlerhaft; die letzte gültige bleibt in Kraft. {cause}"
        ));
    }
    // The engine's own failure is an obstacle too, and must not be told twice.
    if store_error.is_none() {
        let obstacles = model.data.summary.iter().flat_map(|summary| &summary.obstacles);
        texts.extend(obstacles.map(|obstacle| obstacle.message.get(language).to_owned()));
    }
    let banner = |text| Banner { role: Role::Error, text, leads_to: SHOW_STUCK };
    texts.into_iter().map(banner).collect()
}

/// Says what is held. The key comes before the details, which a narrow window cuts off.
fn of_holds(model: &Model) -> Option<String> {
    let language = model.language();
    let describe = |hold: &Hold| {
        let name = hold.scope.name();
        let reason = hold.reason.as_ref().map(|reason| format!(", \"{}\"", excerpt(reason)));
        let since = short_time(model, hold.since, model.zone());
        format!("{}{}, {}, {since}", name.get(language), reason.unwrap_or_default(), hold.actor)
    };
    let holds: Vec<_> = model.data.holds().iter().map(describe).collect();
    if holds.is_empty() {
        return None;
    }
    let holds = holds.join("; ");
    if model.settings.read_only {
        return Some(tr!(language, "On hold: {holds}", "Gesperrt: {holds}"));
    }
    let key = if Command::Hold.works_on(model.screen()) {
        key_of(model, Command::Hold)
    } else {
        format!(":{}", Command::Hold.name())
    };
    Some(tr!(language, "On hold ({key} releases): {holds}", "Gesperrt ({key} gibt frei): {holds}"))
}

fn warnings(model: &Model) -> Vec<Banner> {
    let language = model.language();
    let Some(summary) = &model.data.summary else { return Vec::new() };
    let mut banners = Vec::new();
    let mut warn = |text, leads_to| banners.push(Banner { role: Role::Warning, text, leads_to });
    if model.settings.read_only && summary.engine.is_none() && summary.timers.waiting > 0 {
        let text = tr!(
            language,
            "No engine is running, so nothing fires. Start \"waitdeck serve\".",
            "Es läuft keine Engine, nichts wird ausgelöst. Starten Sie „waitdeck serve“."
        );
        warn(text, SHOW_STUCK);
    }
    if let Some(text) = of_holds(model) {
        warn(text, Command::Hold);
    }
    if summary.stuck > 0 && !model.shows(ListKind::Stuck) {
        let more = if summary.stuck >= Summary::MOST_COUNTED as u64 { "+" } else { "" };
        let count = number(summary.stuck, language) + more;
        let key = key_of(model, SHOW_STUCK);
        let text = tr!(
            language,
            "{count} stuck. Press {key} to list what needs attention.",
            "{count} blockiert. {key} zeigt, was Aufmerksamkeit braucht."
        );
        warn(text, SHOW_STUCK);
    }
    if model.data.outdated > 0 {
        let count = number(model.data.outdated, language);
        let key = key_of(model, Command::Show(ListKind::Drift));
        let text = tr!(
            language,
            "{count} would move under today's definitions. Press {key} to review and recalculate.",
            "{count} mit veralteter Definition. Mit {key} prüfen und neu berechnen."
        );
        warn(text, Command::Show(ListKind::Drift));
    }
    for warning in model.data.coverage.iter().chain(&model.config.warnings) {
        warn(warning.get(language).to_owned(), SHOW_STUCK);
    }
    banners
}
