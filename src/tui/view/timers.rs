//! The columns of the list of timers.

use super::line::{Line, line, muted, plain};
use super::parts::{
    StateStyle, countdown, in_zone, progress_bar, share_of, short_time, short_time_in_zone,
};
use super::table::Column;
use crate::model::{Drift, SortKey, State, Timer};
use crate::tui::model::{Model, TimesIn};
use crate::tui::theme::Role;
use crate::words;

pub fn columns(model: &Model) -> Vec<Column> {
    let language = model.language();
    let fires_at = language.pick("FIRES AT", "FÄLLIG");
    let fires_at = if model.settings.times_in == TimesIn::Timer {
        fires_at.to_owned()
    } else {
        in_zone(model, fires_at)
    };
    let (fires_in, least_name) =
        if is_narrow(model) { ("IN", 10) } else { (language.pick("FIRES IN", "FÄLLIG IN"), 16) };
    let mut columns = vec![
        Column::new("ID", 2, 1).right().sorting(SortKey::Id),
        Column::new("TIMER", least_name, 0).stretching().sorting(SortKey::Name),
    ];
    if is_wide(model) {
        columns.push(Column::new(language.pick("RECORD", "DATENSATZ"), 12, 6));
        columns.push(Column::new(language.pick("SCHEDULE", "ZEITPLAN"), 12, 5));
        columns.push(Column::new(language.pick("ACTION", "AKTION"), 12, 7));
    }
    columns.extend([
        Column::new(language.pick("STATE", "STATUS"), 9, 0).sorting(SortKey::State),
        Column::new(fires_in, 7, 0).right().sorting(SortKey::Due),
        Column::new(fires_at, 14, 2).sorting(SortKey::Due),
        Column::new(language.pick("WORK LEFT", "RESTZEIT"), 8, 3).right().sorting(SortKey::Left),
        Column::new(language.pick("PROGRESS", "FORTSCHRITT"), bar_cells(model) + 5, 4)
            .sorting(SortKey::Progress),
    ]);
    columns
}

fn is_narrow(model: &Model) -> bool {
    model.size.width < 56
}

fn is_wide(model: &Model) -> bool {
    model.size.width >= 150
}

fn bar_cells(model: &Model) -> usize {
    if model.size.width < 96 { 5 } else { 10 }
}

pub fn cells(model: &Model, timer: &Timer, drift: Option<&Drift>) -> Vec<Line> {
    let style = StateStyle::of_timer(model, timer);
    let name = if timer.state.has_ended() { muted(&timer.name) } else { plain(&timer.name) };
    let mut cells = vec![
        muted(timer.id.to_string()),
        line(Role::Warning, if drift.is_some() { "~ " } else { "" })
            .and(Role::Accent, if timer.series().is_some() { "↻ " } else { "" })
            .then(name),
    ];
    if is_wide(model) {
        let names =
            [timer.record.as_deref(), timer.setup.schedule_name(), timer.spec.action.as_deref()];
        cells.extend(names.map(|name| name.map_or_else(dash, |name| plain(name).cut(20))));
    }
    cells.push(style.line());
    match &timer.details.fault {
        // A failed timer has no times, so its cause gets their columns.
        Some(fault) if timer.state == State::Error && !is_narrow(model) => {
            cells.push(line(Role::Error, fault.message.get(model.language())));
        }
        _ => cells.extend(times(model, timer, style)),
    }
    cells
}

fn dash() -> Line {
    muted("-")
}

fn times(model: &Model, timer: &Timer, style: StateStyle) -> [Line; 4] {
    let time = |at| match model.settings.times_in {
        TimesIn::Timer => short_time_in_zone(model, at, timer.setup.zone),
        _ => short_time(model, at, model.zone()),
    };
    let (fires_in, fires_at) = match (timer.state, timer.due) {
        (State::Waiting, Some(due)) => (countdown(due - model.now), plain(time(due))),
        (State::Finished, _) => (dash(), muted(time(timer.since))),
        _ => (dash(), dash()),
    };
    let progress = match timer.progress(model.now) {
        Some(progress) if timer.state != State::Error => progress,
        _ => return [fires_in, fires_at, dash(), dash()],
    };
    let counts_work = timer.setup.schedule.is_some() || timer.state == State::Paused;
    let shows_work = counts_work && !timer.state.has_ended();
    let work_left = if shows_work { plain(words::working_time(progress.left)) } else { dash() };
    let percent = muted(format!(" {:>3}%", share_of(100, progress.fraction())));
    let bar = progress_bar(progress.fraction(), bar_cells(model), style.role);
    [fires_in, fires_at, work_left, bar.then(percent)]
}
