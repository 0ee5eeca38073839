//! How many timers fire in the next hour, day and week, and how the last hour went.

use chrono::Timelike;
use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, padded, rows, take_bottom, take_top, to_cells};
use super::line::{Line, blank, first_fitting, line, muted, plain, strong};
use super::parts::{bar_glyph, number, short_time, short_time_in_zone, sparkline};
use super::strip::day_label;
use crate::calendar::format_duration;
use crate::clock::Duration;
use crate::tr;
use crate::tui::forecast::CHARTS;
use crate::tui::model::{Model, Target};
use crate::tui::theme::Role;
use crate::views::Chart;

pub fn draw(canvas: &mut Canvas, model: &Model, (selected, bar): (usize, usize), area: Rect) {
    let language = model.language();
    let title = strong(language.pick("Forecast", "Prognose"));
    let mut inside =
        canvas.frame(area, Role::Border, title, muted(model.zone().abbreviation(model.now)));
    if rows(inside) >= 15 {
        let title =
            strong(language.pick("The last hour, by minute", "Die letzte Stunde, je Minute"));
        let pane = padded(canvas.pane_below(&mut inside, 2, title, Line::default()));
        canvas.lines(pane, recent(model, columns(pane)));
    }
    let shows_all = rows(inside) >= 4 * CHARTS.len();
    let height = if shows_all { rows(inside) / CHARTS.len() } else { rows(inside) };
    let titles = language.pick(
        ["Next hour", "Next day", "Next week"],
        ["Nächste Stunde", "Nächster Tag", "Nächste Woche"],
    );
    for (index, (chart, title)) in model.data.forecast.iter().zip(titles).enumerate() {
        if shows_all || index == selected {
            let mut place = padded(take_top(&mut inside, height));
            let bar = (index == selected).then_some(bar);
            canvas.put(take_top(&mut place, 1), heading(model, chart, title, bar, columns(place)));
            canvas.put(take_bottom(&mut place, 1), axis(model, chart, bar, columns(place)));
            bars(canvas, index, chart, bar, place);
        }
    }
}

fn heading(
    model: &Model,
    chart: &Chart,
    title: &str,
    selected: Option<usize>,
    room: usize,
) -> Line {
    let language = model.language();
    let zone = model.zone();
    let total = number(chart.counts.iter().sum(), language);
    let mut heading = line(if selected.is_some() { Role::Title } else { Role::Strong }, title)
        .and(Role::Muted, format!("  {total}"));
    if !fits_counts(chart, room) {
        let peak = number(peak(chart), language);
        heading = heading.and(Role::Muted, tr!(language, ", peak {peak}", ", Spitze {peak}"));
    }
    let Some(bar) = selected else { return heading };
    let Some(count) = chart.counts.get(bar) else { return heading };
    let count = line(Role::Warning, number(*count, language));
    let (from, to) = chart.bar(bar);
    let from = short_time(model, from, zone);
    let to = short_time_in_zone(model, to, zone);
    let wordings =
        [tr!(language, " from {from} to {to}", " von {from} bis {to}"), format!(" {from}")];
    let wordings = wordings.map(|span| count.clone().and(Role::Plain, span));
    let aside = first_fitting(room.saturating_sub(heading.width() + 2), wordings);
    heading.beside(aside, room)
}

/// Returns the distance between bars, and their thickness.
fn spacing(chart: &Chart, room: usize) -> (usize, usize) {
    let each = (room / chart.counts.len().max(1)).max(1);
    (each, each - usize::from(each > 1))
}

fn peak(chart: &Chart) -> u64 {
    chart.counts.iter().copied().max().unwrap_or(0)
}

/// Whether each bar can carry its count without touching its neighbour's.
fn fits_counts(chart: &Chart, room: usize) -> bool {
    peak(chart) == 0 || peak(chart).to_string().len() < spacing(chart, room).0
}

fn bars(canvas: &mut Canvas, index: usize, chart: &Chart, selected: Option<usize>, area: Rect) {
    let shows_counts = fits_counts(chart, columns(area)) && rows(area) > 1;
    let full_height = u64::from(area.height - u16::from(shows_counts));
    let (each, thickness) = spacing(chart, columns(area));
    for (bar, &count) in chart.counts.iter().enumerate() {
        let x = area.x + to_cells(bar * each);
        let column = Rect { x, width: to_cells(thickness), ..area }.intersection(area);
        let mut eighths = (count * 8 * full_height).div_ceil(peak(chart).max(1));
        let role = match count {
            _ if selected == Some(bar) => Role::Warning,
            0 => Role::Border,
            _ => Role::Accent,
        };
        for row in column.rows().rev() {
            if count == 0 {
                canvas.put(row, line(role, "·".repeat(thickness)));
            } else if eighths > 0 {
                canvas.put(row, line(role, bar_glyph(eighths).repeat(thickness)));
                eighths = eighths.saturating_sub(8);
                continue;
            } else if shows_counts {
                canvas.put(row, plain(count.to_string()));
            }
            break;
        }
        canvas.clickable(column, Target::Bar { chart: index, bar });
    }
}

fn axis(model: &Model, chart: &Chart, selected: Option<usize>, room: usize) -> Line {
    const LABEL: usize = 8;
    const BARS_A_DAY: usize = 4;
    let (each, thickness) = spacing(chart, room);
    let is_week = chart.each > Duration::hours(1);
    let every = LABEL.div_ceil(each).next_multiple_of(if is_week { BARS_A_DAY } else { 1 });
    let local = |bar| model.zone().local(chart.bar(bar).0);
    let first = (0..BARS_A_DAY).find(|bar| !is_week || local(*bar).hour() < 6).unwrap_or(0);
    let mut axis = blank(room);
    for bar in (first..chart.counts.len()).step_by(every) {
        let label = if is_week {
            day_label(local(bar).date(), model.language())
        } else {
            local(bar).format("%H:%M").to_string()
        };
        let covered = bar * each..bar * each + label.len();
        if covered.end <= room
            && !selected.is_some_and(|selected| covered.contains(&(selected * each)))
        {
            axis = axis.overwrite(covered.start, muted(label));
        }
    }
    match selected {
        Some(bar) => axis.overwrite(bar * each, line(Role::Warning, "▲".repeat(thickness))),
        None => axis,
    }
}

fn recent(model: &Model, room: usize) -> Vec<Line> {
    const LABEL: usize = 11;
    let language = model.language();
    let all = &model.data.recent;
    let shown = &all[all.len().saturating_sub(room.saturating_sub(LABEL + 18))..];
    let fired: Vec<_> = shown.iter().map(|minute| minute.completed).collect();
    let late: Vec<_> =
        shown.iter().map(|minute| minute.worst_late.as_millis().unsigned_abs()).collect();
    let worst = all.iter().map(|minute| minute.worst_late).max().unwrap_or_default();
    let worst = if worst < Duration::seconds(1) {
        format!("{} ms", worst.as_millis())
    } else {
        format_duration(worst)
    };
    let total = number(all.iter().map(|minute| minute.completed).sum(), language);
    let row = |label, values, role, words: String| {
        muted(label).pad(LABEL).then(sparkline(values, role)).and(Role::Plain, format!("  {words}"))
    };
    let total = tr!(language, "{total} in all", "{total} insgesamt");
    let worst = tr!(language, "at most {worst}", "bis zu {worst}");
    vec![
        row(language.pick("Fired", "Ausgelöst"), &fired, Role::Accent, total),
        row(language.pick("Late by", "Verspätung"), &late, Role::Warning, worst),
    ]
}
