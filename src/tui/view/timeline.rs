//! A record's timeline: a line for each of its clocks, its changes, and the alerts.

use super::axis::Axis;
use super::line::{Line, blank, first_fitting, line, muted, plain, strong, widest};
use super::markers::{Markers, Pointer};
use super::parts::StateStyle;
use crate::calendar::{Interval, Zone};
use crate::clock::{Duration, Timestamp};
use crate::model::{ClockState, ClockStatus, FieldChange, SlaClock, State, Version, value_text};
use crate::service::ClockInspection;
use crate::text::{Language, excerpt};
use crate::tr;
use crate::tui::effect::ClockDetails;
use crate::tui::model::Model;
use crate::tui::theme::Role;

/// Besides the clocks there are the scale, the record, the alerts and the legend.
pub const OTHER_LINES: usize = 4;

/// The blocks are less than full height, so that the lines of two clocks stay apart.
pub const COUNTED: &str = "▆";
pub const PAUSED: &str = "‖";
pub const TO_COUNT: &str = "▃";
pub const CLOSED: &str = "·";
pub const DUE: &str = "◆";
const BREACHED: &str = "×";
const STOPPED_LATE: &str = "]";

/// A clock did one thing throughout this stretch of working time.
struct Piece {
    time: Interval,
    glyph: &'static str,
}

/// Draws the selected clock and up to `most_clocks - 1` others of its record.
pub fn draw(
    model: &Model,
    details: &ClockDetails,
    zone: Zone,
    most_clocks: usize,
    room: usize,
) -> Vec<Line> {
    let language = model.language();
    let ClockDetails { found, of_record } = details;
    let selected = of_record.iter().position(|clock| clock.id == found.clock.id).unwrap_or(0);
    let first = selected.min(of_record.len().saturating_sub(most_clocks));
    let clocks: Vec<_> = of_record.iter().skip(first).take(most_clocks).collect();
    let mut names = vec![Line::default()];
    for clock in &clocks {
        names.push(if clock.id == found.clock.id { strong(&clock.sla) } else { muted(&clock.sla) });
    }
    names.push(muted(language.pick("record", "Datensatz")));
    names.push(muted(language.pick("alerts", "Warnungen")));
    let indent = widest(&names).min(room / 5) + 2;

    let pieces: Vec<_> = clocks.iter().map(|clock| pieces(clock, model.now)).collect();
    let start = clocks.iter().map(|clock| clock.started()).min().unwrap_or(model.now);
    let end = clocks.iter().map(|clock| reach(clock, model.now)).max().unwrap_or(model.now);
    let whole = Interval { start, end: end.max(start + Duration::minutes(1)) };
    let open = pieces.iter().flatten().map(|piece| piece.time).collect();
    let axis = Axis::new(whole, open, room.saturating_sub(indent));

    let mut strips = vec![axis.scale(model.now, zone, language)];
    for (clock, pieces) in clocks.iter().zip(&pieces) {
        strips.push(strip(model, clock, pieces, &axis));
    }
    strips.push(changes(found, &clocks, &axis, language));
    strips.push(alerts(found, &axis, language));
    let rows = names.into_iter().zip(strips);
    let mut lines: Vec<_> =
        rows.map(|(name, strip)| name.cut(indent - 2).pad(indent).then(strip)).collect();
    let hidden = of_record.len() - clocks.len();
    lines.push(blank(indent).then(legend(hidden, language, axis.cells)));
    lines
}

/// Returns the last instant that the clock's line shows.
fn reach(clock: &SlaClock, now: Timestamp) -> Timestamp {
    clock.ended().unwrap_or_else(|| clock.figures.due.unwrap_or(now).max(now))
}

fn pieces(clock: &SlaClock, now: Timestamp) -> Vec<Piece> {
    let mut spans = Vec::new();
    for (stretch, end) in clock.spans(now) {
        match stretch.state {
            ClockState::Running => spans.push((stretch, stretch.from, end, COUNTED)),
            ClockState::Paused => spans.push((stretch, stretch.from, end, PAUSED)),
            ClockState::Stopped | ClockState::Cancelled => {}
        }
    }
    if clock.state() == ClockState::Running {
        let present = clock.present();
        spans.push((present, now.max(present.from), reach(clock, now), TO_COUNT));
    }
    let mut pieces = Vec::new();
    for (stretch, from, to, glyph) in spans {
        if let Some(terms) = stretch.terms.as_ref().filter(|_| from < to) {
            let open = terms.setup.calendar.intervals(from, to);
            pieces.extend(open.into_iter().map(|time| Piece { time, glyph }));
        }
    }
    pieces
}

/// Draws one clock on an axis that others share.
pub fn clock_strip(model: &Model, clock: &SlaClock, axis: &Axis) -> Line {
    strip(model, clock, &pieces(clock, model.now), axis)
}

/// Each cell shows what the clock did for most of the cell's working time.
fn strip(model: &Model, clock: &SlaClock, pieces: &[Piece], axis: &Axis) -> Line {
    let status = clock.status(model.now);
    let style = StateStyle::of_clock(model, clock);
    let life = Interval { start: clock.started(), end: reach(clock, model.now) };
    let breach = clock.figures.due.filter(|_| clock.is_breached(model.now));
    let mut strip = Line::default();
    let mut closed_cells = Vec::new();
    for cell in 0..axis.cells {
        let time = axis.time_of(cell);
        let share = |glyph: &&str| -> i64 {
            let pieces = pieces.iter().filter(|piece| piece.glyph == *glyph);
            let shared = pieces.filter_map(|piece| piece.time.overlap(time));
            shared.map(|shared| shared.length().as_millis()).sum()
        };
        let glyphs = [TO_COUNT, PAUSED, COUNTED].into_iter().filter(|glyph| share(glyph) > 0);
        strip = match glyphs.max_by_key(share) {
            Some(PAUSED) => strip.and(Role::Paused, PAUSED),
            Some(TO_COUNT) => strip.and(Role::Muted, TO_COUNT),
            Some(_) if breach.is_some_and(|at| time.end <= at) => strip.and(Role::Warning, COUNTED),
            Some(_) if status == ClockStatus::Paused => strip.and(Role::Accent, COUNTED),
            Some(_) => strip.and(style.role, COUNTED),
            None if life.overlap(time).is_some() => {
                closed_cells.push(cell);
                strip.and(Role::Border, CLOSED)
            }
            None => strip.and(Role::Plain, " "),
        };
    }
    for gap in closed_cells.chunk_by(|cell, next| cell + 1 == *next) {
        let name = holiday_in(clock, gap, axis, model.language());
        if let Some(name) = name.filter(|name| name.width() <= gap.len() || gap.len() >= 8) {
            let name = name.cut(gap.len());
            strip = strip.overwrite(gap[(gap.len() - name.width()) / 2], name);
        }
    }
    let end = match (status, clock.ended()) {
        (ClockStatus::Breached, ended) => ended.map(|at| (at, Role::Error, STOPPED_LATE)),
        (_, Some(at)) => Some((at, style.role, style.glyph)),
        (_, None) => clock.figures.due.map(|at| (at, Role::Warning, DUE)),
    };
    for (at, role, glyph) in end.into_iter().chain(breach.map(|at| (at, Role::Error, BREACHED))) {
        if let Some(cell) = axis.cell_of(at) {
            strip = strip.overwrite(cell, line(role, glyph));
        }
    }
    strip
}

/// Names the first holiday in a run of closed cells.
fn holiday_in(clock: &SlaClock, gap: &[usize], axis: &Axis, language: Language) -> Option<Line> {
    let start = axis.time_of(*gap.first()?).start;
    let end = axis.time_of(*gap.last()?).end;
    let stretch = clock.stretches.iter().rfind(|stretch| stretch.from <= start)?;
    let calendar = &stretch.terms.as_ref().filter(|_| !stretch.state.has_ended())?.setup.calendar;
    let days = calendar.zone().local(start).date().iter_days().map(|date| calendar.day(date));
    let mut closed =
        days.take_while(|day| day.extent.start < end).filter(|day| day.open.is_empty());
    closed.find_map(|day| day.note).map(|name| muted(name.get(language)))
}

/// The changes that a clock answered to come first. The others get the room that is left.
fn changes(found: &ClockInspection, clocks: &[&SlaClock], axis: &Axis, language: Language) -> Line {
    let moves_a_clock = |version: &&Version| {
        clocks.iter().flat_map(|clock| &clock.stretches).any(|it| it.version == version.version)
    };
    let (deciding, others): (Vec<_>, Vec<_>) = found.versions.iter().partition(moves_a_clock);
    let pointer = |version: &Version| {
        let text = change_in_brief(found, version, language);
        Some(Pointer { cell: axis.cell_of(version.at)?, role: Role::Plain, text })
    };
    let mut markers = Markers::new(axis.cells);
    markers.point(deciding.into_iter().filter_map(pointer).collect());
    for Pointer { cell, text, .. } in others.into_iter().filter_map(pointer) {
        markers.put(cell, muted(format!("^{text}")));
    }
    markers.into_line()
}

/// Words a new state as `waiting`, a new target as `P3 → P2`, and anything else by its field.
fn change_in_brief(found: &ClockInspection, version: &Version, language: Language) -> String {
    if version.version == 1 {
        return tr!(language, "created", "angelegt");
    }
    let sla = &found.sla;
    let shown = |value| match excerpt(&value_text(value)) {
        text if text.is_empty() => "-".to_owned(),
        text => text,
    };
    let decides_target = |change: &FieldChange| {
        sla.targets.iter().any(|target| {
            target.when.as_deref().is_some_and(|when| when.contains(&change.path))
                || target.spec.fields().any(|path| change.touches(path))
        })
    };
    let conditions = sla.conditions();
    let mut parts = Vec::new();
    for change in &version.changes {
        if decides_target(change) {
            parts.push(format!("{} → {}", shown(&change.old), shown(&change.new)));
        } else if conditions.iter().any(|(_, source)| source.contains(&change.path)) {
            parts.push(change_in_a_word(change));
        }
    }
    if parts.is_empty() {
        parts.extend(version.changes.first().map(|change| excerpt(&change.path)));
    }
    parts.join(", ")
}

/// Gives the new value if that is a word, such as `waiting`, and else the field.
pub fn change_in_a_word(change: &FieldChange) -> String {
    let word = change.new.as_str().filter(|it| it.starts_with(char::is_alphabetic));
    excerpt(word.unwrap_or(&change.path))
}

fn alerts(found: &ClockInspection, axis: &Axis, language: Language) -> Line {
    let mut pointers = Vec::new();
    let mut point = |at, role, text| {
        pointers.extend(axis.cell_of(at).map(|cell| Pointer { cell, role, text }));
    };
    for alert in &found.clock.past_alerts {
        let percent = alert.percent;
        if alert.timer.is_some() {
            point(alert.at, Role::Warning, tr!(language, "{percent}% sent", "{percent}% gesendet"));
        } else {
            let text = tr!(language, "{percent}% passed over", "{percent}% übergangen");
            point(alert.at, Role::Muted, text);
        }
    }
    let waiting = found.timer.as_ref().filter(|timer| timer.state == State::Waiting);
    if let Some((next, due)) = found.clock.next_alert.zip(waiting.and_then(|timer| timer.due)) {
        point(due, Role::Plain, tr!(language, "{}% next", "{}% folgt", next.percent));
    }
    if pointers.is_empty() {
        return muted(language.pick("none sent", "keine gesendet"));
    }
    let mut markers = Markers::new(axis.cells);
    markers.point(pointers);
    markers.into_line()
}

fn legend(hidden_clocks: usize, language: Language, room: usize) -> Line {
    let entry = |role, glyph, english, german| {
        line(role, glyph).and(Role::Muted, format!(" {}", language.pick(english, german)))
    };
    let more = match hidden_clocks {
        0 => String::new(),
        count => tr!(language, "clocks not shown: {count}", "weitere Uhren: {count}"),
    };
    let entries = [
        plain(more),
        entry(Role::Accent, COUNTED, "counted", "gezählt"),
        entry(Role::Paused, PAUSED, "paused", "angehalten"),
        entry(Role::Border, CLOSED, "closed", "geschlossen"),
        entry(Role::Muted, TO_COUNT, "to count", "zu zählen"),
        entry(Role::Warning, DUE, "due", "fällig"),
        entry(Role::Error, BREACHED, "breached", "verletzt"),
        entry(Role::Good, "✓", "met", "eingehalten"),
    ];
    let shorter =
        (1..=entries.len()).rev().map(|count| Line::join(entries[..count].to_vec(), "  "));
    first_fitting(room, shorter)
}
