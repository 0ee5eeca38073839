//! The cells of the list of timers.

use super::line::{Line, line, muted, plain};
use super::parts::{
    StateStyle, countdown, in_zone, progress_bar, share_of, short_time, short_time_in_zone,
};
use crate::model::{OwnColumn, State, Timer};
use crate::tui::model::{Model, TimesIn};
use crate::tui::theme::Role;
use crate::words;

pub fn due_title(model: &Model) -> String {
    let title = model.language().pick("FIRES AT", "FÄLLIG");
    if model.settings.times_in == TimesIn::Timer { title.to_owned() } else { in_zone(model, title) }
}

pub fn cause(model: &Model, timer: &Timer) -> Option<Line> {
    let fault = timer.details.fault.as_ref().filter(|_| timer.state == State::Error)?;
    Some(line(Role::Error, fault.message.get(model.language())))
}

/// A step's or an alert's name ends in its record's key, which need not be said twice.
pub fn name(timer: &Timer, is_outdated: bool, is_beside_record: bool) -> Line {
    let key = timer.record.as_deref().filter(|_| is_beside_record);
    let short = key.and_then(|key| timer.name.strip_suffix(key)?.strip_suffix(' '));
    let role = if timer.state.has_ended() { Role::Muted } else { Role::Plain };
    line(Role::Warning, if is_outdated { "~ " } else { "" })
        .and(Role::Accent, if timer.series().is_some() { "↻ " } else { "" })
        .and(role, short.unwrap_or(&timer.name))
}

pub fn cell(model: &Model, timer: &Timer, column: OwnColumn, bar_cells: usize) -> Option<Line> {
    let time = |at| match model.settings.times_in {
        TimesIn::Timer => short_time_in_zone(model, at, timer.setup.zone),
        _ => short_time(model, at, model.zone()),
    };
    let due = timer.due.filter(|_| timer.state == State::Waiting);
    let progress = || timer.progress(model.now).filter(|_| timer.state != State::Error);
    Some(match column {
        OwnColumn::Schedule => plain(timer.setup.schedule_name()?).cut(20),
        OwnColumn::Action => plain(timer.spec.action.as_ref()?).cut(20),
        OwnColumn::State => StateStyle::of_timer(model, timer).line(),
        OwnColumn::DueIn => countdown(due? - model.now),
        OwnColumn::Due if timer.state == State::Finished => muted(time(timer.since)),
        OwnColumn::Due => plain(time(due?)),
        OwnColumn::Left => {
            let counts_work = timer.setup.schedule.is_some() || timer.state == State::Paused;
            if !counts_work || timer.state.has_ended() {
                return None;
            }
            plain(words::working_time(progress()?.left))
        }
        OwnColumn::Progress => {
            let fraction = progress()?.fraction();
            let bar = progress_bar(fraction, bar_cells, StateStyle::of_timer(model, timer).role);
            bar.and(Role::Muted, format!(" {:>3}%", share_of(100, fraction)))
        }
        _ => return None,
    })
}
