//! SLA attainment in a period, by groups.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, padded, rows, take_bottom, take_top, to_cells};
use super::line::{Line, blank, first_fitting, flagged, line, muted, plain, strong, wrap};
use super::parts::{number, share_bar};
use super::table::{Column, Table};
use crate::clock::Duration;
use crate::model::{ReportFigure, ReportRequest, ReportRow};
use crate::text::Language;
use crate::tui::model::{Model, Target};
use crate::tui::report::{FIGURES, ReportPage};
use crate::tui::theme::Role;
use crate::{tr, views, words};

const GUTTER: usize = 2;
/// A group's value is cut to this width.
const GROUP_WIDTH: usize = 24;

pub fn draw(canvas: &mut Canvas, model: &Model, page: &ReportPage, area: Rect) {
    let language = model.language();
    let zone = model.zone();
    let request = page.request(model.now, zone);
    let period = line(Role::Title, page.period.name(zone.local(model.now).date(), language));
    let title = Line::join([strong(language.pick("Report", "Bericht")), period], " · ");
    let groups = [&["SLA".to_owned()], page.by.as_slice()].concat().join(", ");
    let aside = muted(tr!(language, "by {groups}", "nach {groups}"));
    let mut inside = canvas.frame(area, Role::Border, title, aside);
    let room = columns(padded(inside));
    let Some(report) = page.report(model.now, zone) else {
        return canvas.lines(padded(inside), [muted(language.pick("Counting…", "Wird gezählt…"))]);
    };
    let mut head = Vec::new();
    if rows(inside) >= 12 {
        head.extend(wrap(Role::Muted, &views::report_period(&request, language), room));
    }
    for note in views::report_notes(report, &request, language) {
        head.extend(flagged(Role::Warning, &note, room));
    }
    head.truncate(rows(inside) / 2);
    canvas.lines(padded(take_top(&mut inside, head.len())), head);
    let Some(selected) = report.rows.get(page.row) else {
        let why = views::report_is_empty(model.has_slas(), &request, language);
        take_top(&mut inside, 1);
        return canvas.lines(padded(inside), wrap(Role::Strong, &why, room));
    };
    if rows(inside) >= 12 {
        take_top(&mut inside, 1);
        let names = [vec![selected.sla.clone()], views::report_group(selected, &request, language)];
        let meaning = in_words(selected, FIGURES[page.figure], language, room);
        let title = strong(names.concat().join(" · "));
        let below = canvas.pane_below(&mut inside, meaning.len(), title, Line::default());
        canvas.lines(padded(below), meaning);
        canvas.put(padded(take_bottom(&mut inside, 1)), total(&report.rows, language));
    }
    table(canvas, model, page, (&request, &report.rows), inside);
}

fn table(
    canvas: &mut Canvas,
    model: &Model,
    page: &ReportPage,
    (request, all): (&ReportRequest, &[ReportRow]),
    mut area: Rect,
) {
    let header = take_top(&mut area, 1);
    let top = page.row.saturating_sub(rows(area) / 2).min(all.len().saturating_sub(rows(area)));
    let shown = all.iter().skip(top).take(rows(area));
    let cells: Vec<_> = shown.map(|row| cells(model, row, request)).collect();
    let room = columns(area).saturating_sub(GUTTER + 1);
    let table = Table::fit(table_columns(model, page, request), &cells, room);
    canvas.put(header, blank(GUTTER).then(table.header()));
    // The SLA, the groups and the attainment stand before the figures.
    let first_figure = request.by.len() + 2;
    for ((row, cells), place) in (top..).zip(cells).zip(area.rows()) {
        let cursor = line(Role::Title, if row == page.row { ">" } else { "" }).pad(GUTTER);
        canvas.put(place, cursor.then(table.row(cells)));
        for figure in 0..FIGURES.len() {
            let Some((offset, width)) = table.span_of(first_figure + figure) else { continue };
            let x = place.x.saturating_add(to_cells(GUTTER + offset));
            let cell = Rect { x, width: to_cells(width), ..place }.intersection(place);
            canvas.clickable(cell, Target::Figure { row, figure });
            if (row, figure) == (page.row, page.figure) {
                canvas.select(cell, Role::Accent);
            }
        }
    }
    canvas.more(area, top > 0, top + rows(area) < all.len());
    canvas.drawn.page = rows(area);
}

/// The column under the cursor is never dropped, so a narrow window still reaches every figure.
fn table_columns(model: &Model, page: &ReportPage, request: &ReportRequest) -> Vec<Column> {
    let language = model.language();
    let is_narrow = model.size.width < 108;
    let groups = views::report_headings(request, language).into_iter().take(request.by.len() + 1);
    let mut columns: Vec<_> = groups.map(|title| Column::new(title, 3, 0)).collect();
    columns.push(Column::new(language.pick("ATTAINMENT", "QUOTE"), 5, 1));
    for (index, (figure, drop_order)) in FIGURES.into_iter().zip(2..).enumerate() {
        let title = match figure {
            ReportFigure::OpenBreaches if is_narrow => language.pick("OPEN BR.", "OFFEN"),
            ReportFigure::Met if is_narrow => language.pick("MET", "EINGEH."),
            ReportFigure::Cancelled if is_narrow => language.pick("CANC.", "ABGEBR."),
            ReportFigure::Stuck if is_narrow => language.pick("STUCK", "FEST"),
            _ => views::report_figure(figure, language),
        };
        let drop_order = if index == page.figure { 0 } else { drop_order };
        columns.push(Column::new(title, 3, drop_order).right());
    }
    columns.extend([
        Column::new("MEDIAN", 6, 7).right(),
        Column::new("P90", 6, 8).right(),
        Column::new(language.pick("PAUSED MEDIAN", "ANGEHALTEN MEDIAN"), 6, 9).right(),
        Column::new(language.pick("PAUSED P90", "ANGEHALTEN P90"), 6, 10).right(),
    ]);
    columns
}

fn cells(model: &Model, row: &ReportRow, request: &ReportRequest) -> Vec<Line> {
    let language = model.language();
    let groups = views::report_group(row, request, language);
    let mut cells: Vec<_> =
        [&row.sla].into_iter().chain(&groups).map(|name| plain(name).cut(GROUP_WIDTH)).collect();
    cells.push(attainment_bar(model, row));
    for figure in FIGURES {
        let count = row.count(figure);
        let role = match figure {
            _ if count == 0 => Role::Muted,
            ReportFigure::Met | ReportFigure::Cancelled => Role::Plain,
            ReportFigure::Breached | ReportFigure::OpenBreaches => Role::Error,
            ReportFigure::Stuck => Role::Warning,
        };
        cells.push(line(role, number(count, language)));
    }
    let times = [row.used_median, row.used_p90, row.paused_median, row.paused_p90];
    cells.extend(times.map(|amount| plain(time(amount))));
    cells
}

fn time(amount: Option<Duration>) -> String {
    amount.map_or_else(|| "-".to_owned(), words::working_time)
}

fn attainment_bar(model: &Model, row: &ReportRow) -> Line {
    let percent = views::attainment(row.met, row.breached, model.language());
    let Some((share, percent)) = row.attainment.zip(percent) else { return muted("-") };
    let cells = match model.size.width {
        ..60 => return strong(percent),
        60..96 => 4,
        96..150 => 10,
        _ => 40,
    };
    let role = match share {
        0.95.. => Role::Good,
        0.8.. => Role::Warning,
        _ => Role::Error,
    };
    share_bar(share, cells, role).and(Role::Strong, format!(" {percent:>5}"))
}

fn total(rows: &[ReportRow], language: Language) -> Line {
    let met = rows.iter().map(|row| row.met).sum();
    let breached = rows.iter().map(|row| row.breached).sum();
    let Some(share) = views::attainment(met, breached, language) else { return Line::default() };
    let (met, all) = (number(met, language), number(met + breached, language));
    let words = tr!(language, " met ({met} of {all})", " eingehalten ({met} von {all})");
    muted(language.pick("In all: ", "Insgesamt: ")).then(strong(share)).and(Role::Muted, words)
}

/// Says what the figure under the cursor counts, and gives the times, whose columns may not fit.
fn in_words(row: &ReportRow, figure: ReportFigure, language: Language, room: usize) -> Vec<Line> {
    let (english, german) = match figure {
        ReportFigure::Met => (
            "Clocks that stopped in time in this period",
            "Im Zeitraum rechtzeitig gestoppte Uhren",
        ),
        ReportFigure::Breached => {
            ("Clocks that stopped too late in this period", "Im Zeitraum zu spät gestoppte Uhren")
        }
        ReportFigure::OpenBreaches => (
            "Open breaches, which are past due and have not ended",
            "Verletzte Uhren, die noch nicht beendet sind",
        ),
        ReportFigure::Cancelled => {
            ("Clocks that were cancelled in this period", "Im Zeitraum abgebrochene Uhren")
        }
        ReportFigure::Stuck => (
            "Stuck clocks, which are in no other figure",
            "Festgefahrene Uhren, die sonst nirgends zählen",
        ),
    };
    let count = strong(number(row.count(figure), language));
    let times = |label: &str, median: Option<Duration>, p90| {
        if median.is_none() {
            return muted(label).pad(13).and(Role::Muted, "-");
        }
        let (median, p90) = (time(median), time(p90));
        let wordings = [
            tr!(
                language,
                "median {median}, 90th percentile {p90}",
                "Median {median}, 90. Perzentil {p90}"
            ),
            format!("{median} / {p90}"),
        ];
        first_fitting(room, wordings.map(|text| muted(label).pad(13).and(Role::Plain, text)))
    };
    vec![
        plain(format!("{}: ", language.pick(english, german))).then(count),
        times(language.pick("Time used", "Verbraucht"), row.used_median, row.used_p90),
        times(language.pick("Time paused", "Angehalten"), row.paused_median, row.paused_p90),
    ]
}
