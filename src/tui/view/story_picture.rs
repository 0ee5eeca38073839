//! A record's timeline as a picture: a line for each of its clocks, runs and timers, and below them
//! its changes and deliveries.

use std::cmp::Reverse;

use super::axis::Axis;
use super::line::{Line, blank, line, muted, plain, widest};
use super::markers::{Markers, Pointer};
use super::parts::StateStyle;
use super::story::{Story, time_of_delivery};
use super::timeline::{self, CLOSED, COUNTED, DUE, PAUSED, TO_COUNT};
use crate::calendar::{Calendar, Interval};
use crate::clock::{Duration, Timestamp};
use crate::model::{DeliveryState, Pause, Run, SlaClock, State, Timer, Version};
use crate::tr;
use crate::tui::effect::History;
use crate::tui::model::Model;
use crate::tui::theme::Role;

/// In a narrower pane the list says it better.
const LEAST_ROOM: usize = 50;
/// The picture goes back only so far that each moment has about this many cells.
const CELLS_PER_MOMENT: usize = 4;
/// A line shows this many of the timers or runs of its name: those nearest to the present.
const MOST_IN_LANE: usize = 30;

#[derive(Clone, Copy)]
enum Member<'a> {
    Clock(&'a SlaClock),
    Run(&'a Run),
    Timer(&'a Timer),
}

/// Timers of one name share a line, so that a series or a loop takes only one.
struct Lane<'a> {
    name: &'a str,
    members: Vec<Member<'a>>,
}

impl Member<'_> {
    fn kind(self) -> u8 {
        match self {
            Self::Clock(_) => 0,
            Self::Run(_) => 1,
            Self::Timer(_) => 2,
        }
    }

    fn ended(self) -> Option<Timestamp> {
        match self {
            Self::Clock(clock) => clock.ended(),
            Self::Run(run) => run.ended,
            Self::Timer(timer) => timer.ended(),
        }
    }

    fn life(self, now: Timestamp) -> Interval {
        let (start, due) = match self {
            Self::Clock(clock) => (clock.started(), clock.figures.due),
            Self::Run(run) => (run.started, None),
            Self::Timer(timer) => {
                (timer.started, timer.due.filter(|_| timer.state == State::Waiting))
            }
        };
        let end = self.ended().unwrap_or(due.unwrap_or(now).max(now));
        Interval { start: start.min(end), end }
    }
}

/// Draws at most `height` lines, or none if they would say nothing that the list does not.
pub fn draw(
    model: &Model,
    history: &History,
    story: &Story,
    room: usize,
    height: usize,
) -> Vec<Line> {
    let language = model.language();
    let has_deliveries = !history.deliveries.is_empty();
    let most_lanes = height.saturating_sub(2 + usize::from(has_deliveries));
    let mut lanes = lanes(model, history);
    if room < LEAST_ROOM || most_lanes == 0 || lanes.is_empty() {
        return Vec::new();
    }
    let hidden = lanes.len().saturating_sub(most_lanes);
    lanes.truncate(most_lanes);
    lanes.sort_by_key(|lane| (lane.members[0].kind(), lane.members[0].life(model.now).start));

    let more = tr!(language, "{hidden} more", "{hidden} weitere");
    let mut names = vec![muted(if hidden > 0 { more.as_str() } else { "" })];
    for lane in &lanes {
        let is_live = lane.members[0].ended().is_none();
        names.push(line(if is_live { Role::Plain } else { Role::Muted }, lane.name));
    }
    names.push(muted(language.pick("record", "Datensatz")));
    names.extend(has_deliveries.then(|| muted(language.pick("sent", "gesendet"))));
    let indent = widest(&names).min(room / 4) + 2;
    let cells = room - indent;

    let moments = moments(model, story, &lanes, cells);
    let axis = Axis::between(&moments, cells);
    let mut strips = vec![axis.scale_of_moments(model, &moments)];
    strips.extend(lanes.iter().map(|lane| strip(model, lane, &axis)));
    strips.push(changes(model, &history.versions, &axis));
    strips.push(deliveries(model, history, &axis));
    let rows = names.into_iter().zip(strips);
    rows.map(|(name, strip)| name.cut(indent - 2).pad(indent).then(strip)).collect()
}

/// What is live comes first, and then what ended last.
fn lanes<'a>(model: &Model, history: &'a History) -> Vec<Lane<'a>> {
    let clocks = history.clocks.iter().map(|clock| (clock.sla.as_str(), Member::Clock(clock)));
    let runs = history.runs.iter().map(|run| (run.name(), Member::Run(run)));
    let timers = history.timers.iter().filter(|(timer, _)| timer.details.clock.is_none());
    let timers = timers.map(|(timer, _)| (history.name_of(timer), Member::Timer(timer)));
    let urgency = |member: &Member| match member.ended() {
        // A run's line says least, since its timers have their own.
        None => (member.kind() == 1, None, member.life(model.now).end),
        Some(at) => (true, Some(Reverse(at)), at),
    };
    let mut members: Vec<_> = clocks.chain(runs).chain(timers).collect();
    members.retain(|(_, member)| history.covers(member.life(model.now).end));
    members.sort_by_key(|(name, member)| (member.kind(), *name, urgency(member)));
    let mut lanes = Vec::new();
    for alike in members.chunk_by(|one, next| one.0 == next.0 && one.1.kind() == next.1.kind()) {
        let members = alike.iter().take(MOST_IN_LANE).map(|(_, member)| *member).collect();
        lanes.push(Lane { name: alike[0].0, members });
    }
    lanes.sort_by_key(|lane| urgency(&lane.members[0]));
    lanes
}

/// Lists the instants that the axis keeps apart, in their order.
fn moments(model: &Model, story: &Story, lanes: &[Lane], cells: usize) -> Vec<Timestamp> {
    let mut moments: Vec<_> = story.past.iter().map(|entry| entry.at).collect();
    // What follows within a second is one happening.
    moments.dedup_by(|earlier, later| {
        let is_one = *later - *earlier < Duration::seconds(1);
        *later = if is_one { *earlier } else { *later };
        is_one
    });
    let is_whole = moments.len() <= cells / CELLS_PER_MOMENT;
    moments.truncate(cells / CELLS_PER_MOMENT);
    moments.extend(story.past.first().map(|latest| latest.at));
    for member in lanes.iter().map(|lane| lane.members[0]) {
        let life = member.life(model.now);
        moments.extend(is_whole.then_some(life.start));
        if member.ended().is_none() {
            moments.extend([model.now, life.end]);
        }
    }
    moments.sort_unstable();
    moments.dedup();
    moments
}

fn strip(model: &Model, lane: &Lane, axis: &Axis) -> Line {
    if let Member::Clock(clock) = lane.members[0] {
        return timeline::clock_strip(model, clock, axis);
    }
    let mut cells = vec![(Role::Plain, " "); axis.cells];
    let mut ends = Vec::new();
    for member in lane.members.iter().rev() {
        let life = member.life(model.now);
        let (style, pauses, calendar) = match member {
            Member::Timer(timer) => {
                let style = StateStyle::of_state(timer.state, model.language());
                (style, timer.details.pauses.spans(), Some(&timer.setup.calendar))
            }
            Member::Run(run) => (
                StateStyle::of_run(run, false, model.language()),
                run.progress.pauses.spans(),
                None,
            ),
            Member::Clock(_) => continue,
        };
        let Some(last) = axis.cell_of(life.end) else { continue };
        let first = axis.cell_of(life.start).unwrap_or(0);
        for (index, cell) in cells.iter_mut().enumerate().take(last + 1).skip(first) {
            let time = axis.time_of(index).overlap(life).unwrap_or(life);
            *cell = cell_in(model, time, style.role, pauses, calendar);
        }
        ends.push(match member {
            Member::Timer(timer) if timer.state == State::Waiting => (last, Role::Warning, DUE),
            _ => (last, style.role, style.glyph),
        });
    }
    for (cell, role, glyph) in ends {
        cells[cell] = (role, glyph);
    }
    cells.into_iter().fold(Line::default(), |strip, (role, glyph)| strip.and(role, glyph))
}

/// Shows what a timer did in the middle of `time`. A run has no `calendar`, and is a thin line.
fn cell_in(
    model: &Model,
    time: Interval,
    role: Role,
    pauses: &[Pause],
    calendar: Option<&Calendar>,
) -> (Role, &'static str) {
    let middle = time.start + Duration::millis(time.length().as_millis() / 2);
    let role = if role == Role::Paused { Role::Accent } else { role };
    if pauses.iter().any(|pause| pause.from <= middle && pause.to.is_none_or(|to| middle < to)) {
        return (Role::Paused, PAUSED);
    }
    match calendar {
        None => (role, "─"),
        Some(calendar) if calendar.between(time.start, time.end) == Duration::ZERO => {
            (Role::Border, CLOSED)
        }
        Some(_) if middle > model.now => (Role::Muted, TO_COUNT),
        Some(_) => (role, COUNTED),
    }
}

fn changes(model: &Model, versions: &[Version], axis: &Axis) -> Line {
    let pointer = |version: &Version| {
        let cell = axis.cell_of(version.at)?;
        let text = match version.version {
            1 => tr!(model.language(), "created", "angelegt"),
            _ => version.changes.first().map(timeline::change_in_a_word).unwrap_or_default(),
        };
        Some(Pointer { cell, role: Role::Plain, text })
    };
    let mut markers = Markers::new(axis.cells);
    markers.point(versions.iter().rev().filter_map(pointer).collect());
    markers.into_line()
}

/// Sets the glyph of each delivery's state, and its action where there is room.
fn deliveries(model: &Model, history: &History, axis: &Axis) -> Line {
    let mut deliveries: Vec<_> = history.deliveries.iter().collect();
    // Trouble comes first, so that a success in the same cell does not hide it.
    deliveries.sort_by_key(|delivery| delivery.state == DeliveryState::Delivered);
    let mut glyphs: Vec<(usize, Line, &String)> = Vec::new();
    for delivery in deliveries {
        let Some(cell) = axis.cell_of(time_of_delivery(delivery)) else { continue };
        if glyphs.iter().all(|(taken, ..)| *taken != cell) {
            let style = StateStyle::of_delivery(delivery, model.language());
            glyphs.push((cell, line(style.role, style.glyph), &delivery.action));
        }
    }
    let mut markers = Markers::new(axis.cells);
    for (cell, glyph, _) in &glyphs {
        markers.write(*cell, glyph.clone());
    }
    for (cell, _, action) in glyphs {
        let before = cell.checked_sub(plain(action).width() + 1);
        if !markers.put(cell + 2, muted(action))
            && let Some(start) = before
        {
            markers.put(start, muted(action));
        }
    }
    markers.into_line()
}

pub fn legend(model: &Model) -> Line {
    let language = model.language();
    let entries = [
        (Role::Accent, COUNTED, language.pick("counted", "gezählt")),
        (Role::Paused, PAUSED, language.pick("paused", "angehalten")),
        (Role::Border, CLOSED, language.pick("closed", "geschlossen")),
        (Role::Muted, TO_COUNT, language.pick("to count", "zu zählen")),
        (Role::Warning, DUE, language.pick("due", "fällig")),
    ];
    let entries =
        entries.map(|(role, glyph, word)| line(role, glyph).then(blank(1)).then(muted(word)));
    Line::join(entries, "  ")
}
