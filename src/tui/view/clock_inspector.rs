//! One SLA clock, in sections.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, padded, rows, take_top};
use super::line::{Line, first_fitting, flagged, line, muted, paragraphs, plain, strong};
use super::parts::StateStyle;
use super::table::{Column, Table, wrapped};
use super::{clocks, history, inspector, sections, timeline};
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::SlaClock;
use crate::service::ClockInspection;
use crate::tui::effect::ClockDetails;
use crate::tui::model::{Inspector, Model, Section};
use crate::tui::theme::Role;
use crate::views::{self, ClockAccount, StretchRow};
use crate::{tr, words};

const MOST_CLOCKS: usize = 8;
/// From this width on, the record's fields stand beside the overview.
const WIDE: usize = 150;

pub fn draw(canvas: &mut Canvas, model: &Model, page: &Inspector, area: Rect) {
    let language = model.language();
    let name = strong(model.clock().map_or_else(|| "…".to_owned(), SlaClock::name));
    let list = model.list().source.kind.title().get(language);
    let trail = muted(format!("{list} › ")).then(name.clone());
    let title = first_fitting(columns(area).saturating_sub(16), [trail, name]);
    let mut inside = canvas.frame(area, Role::Border, title, inspector::position(model, page));
    let Some(details) = model.clock_details() else { return };
    let found = &details.found;
    let terms = found.clock.present().terms.as_ref();
    let zone = terms.map_or(model.zone(), |terms| model.zone_for(terms.setup.zone));
    let account = views::clock_account(found, model.now, zone, language);
    let room = columns(padded(inside));
    let mut head = head(model, found, &account, zone, room);
    head.truncate(if rows(inside) >= 10 { 2 } else { 1 });
    canvas.lines(padded(take_top(&mut inside, head.len())), head);
    inspector::tabs(canvas, model, page.section, padded(take_top(&mut inside, 1)));
    canvas.rule(take_top(&mut inside, 1), Line::default(), muted(&account.zone));
    let lines = match page.section {
        Section::Record => sections::fields(&found.record.fields, room),
        Section::History => {
            let newest_first = found.versions.iter().rev();
            paragraphs(newest_first.map(|version| history::in_full(model, version, room)))
        }
        Section::Json => sections::json(&found.clock.json(model.now), room),
        _ if columns(inside) >= WIDE => {
            let width = columns(inside) * 3 / 4;
            let main = padded(canvas.pane_left(&mut inside, width, strong(&found.record.key)));
            let side = padded(inside);
            canvas.lines(side, sections::fields(&found.record.fields, columns(side)));
            let lines = overview(model, details, &account, zone, columns(main));
            return canvas.scrolling(main, lines, page.scroll);
        }
        _ => overview(model, details, &account, zone, room),
    };
    canvas.scrolling(padded(inside), lines, page.scroll);
}

fn head(
    model: &Model,
    found: &ClockInspection,
    account: &ClockAccount,
    zone: Zone,
    room: usize,
) -> Vec<Line> {
    let language = model.language();
    let clock = &found.clock;
    let since = found.stuck_since.unwrap_or(clock.state_since());
    let style = StateStyle::of_clock(model, clock);
    let status = views::clock_status_and_state(clock, model.now, language).to_uppercase();
    let status = line(style.role, format!("{} {status}", style.glyph));
    let (label, at) = match (clock.ended(), clock.figures.due) {
        (Some(ended), _) => (language.pick("Ended ", "Beendet "), ended),
        (None, Some(due)) => (language.pick("Due ", "Fällig "), due),
        (None, None) => (language.pick("since ", "seit "), since),
    };
    let when = plain(label).then(strong(words::instant(at, zone, language)));
    let left = line(style.role, views::clock_due_in(clock, model.now).unwrap_or_default());
    let wordings = [Line::join([status.clone(), when], "   "), status];
    let first = first_fitting(room.saturating_sub(left.width() + 2), wordings);
    let bar = clocks::bar(model, clock, room / 8);
    vec![first.beside(left, room), Line::join([bar, plain(&account.summary)], "  ")]
}

fn overview(
    model: &Model,
    details: &ClockDetails,
    account: &ClockAccount,
    zone: Zone,
    room: usize,
) -> Vec<Line> {
    let language = model.language();
    let is_stuck = details.found.clock.fault.is_some();
    let role = if is_stuck { Role::Error } else { Role::Warning };
    let mut warnings: Vec<_> =
        account.warnings.iter().flat_map(|warning| flagged(role, warning, room)).collect();
    warnings.extend(clocks::advice(account, room));
    if is_stuck || details.found.is_outdated {
        warnings.push(clocks::remedy(model, account));
    }
    let picture =
        if is_stuck { Vec::new() } else { timeline::draw(model, details, zone, MOST_CLOCKS, room) };
    let titled = |title: String, lines: Vec<Line>| {
        if lines.is_empty() { lines } else { [vec![strong(title)], lines].concat() }
    };
    paragraphs([
        warnings,
        picture,
        clocks::steps(account, room),
        titled(
            tr!(language, "How it counted", "Wie sie zählte"),
            stretches(model, account, zone, room),
        ),
        titled(
            tr!(language, "Who changed what", "Wer was änderte"),
            versions(model, account, zone, room),
        ),
        titled(tr!(language, "Alerts", "Warnungen"), alerts(account, room)),
    ])
}

fn stretches(model: &Model, account: &ClockAccount, zone: Zone, room: usize) -> Vec<Line> {
    let language = model.language();
    let headings = StretchRow::headings(language).into_iter().zip([0, 0, 2, 1, 3, 4]);
    let columns = headings.map(|(title, drop_order)| Column::new(title, 4, drop_order)).collect();
    let cells = |row: &StretchRow| {
        let mut cells = row.cells(zone, language).map(plain).to_vec();
        cells[0] = brief_time(model, row.from, zone);
        cells
    };
    let rows: Vec<_> = account.stretches.iter().map(cells).collect();
    let table = Table::fit(columns, &rows, room);
    [table.header()].into_iter().chain(rows.into_iter().map(|cells| table.row(cells))).collect()
}

/// The steps above give the year and the zone.
fn brief_time(model: &Model, at: Timestamp, zone: Zone) -> Line {
    let local = zone.local(at);
    plain(format!("{} {}", words::day(local.date(), model.language()), local.format("%H:%M")))
}

fn versions(model: &Model, account: &ClockAccount, zone: Zone, room: usize) -> Vec<Line> {
    let headings: Vec<_> = account
        .versions
        .iter()
        .map(|row| (format!("v{}", row.version), brief_time(model, row.at, zone).text()))
        .collect();
    let rows = account.versions.iter().zip(&headings).map(|(row, (number, time))| {
        vec![
            (Role::Muted, number.as_str()),
            (Role::Plain, time.as_str()),
            (Role::Muted, row.actor.as_str()),
            (Role::Accent, row.effect.as_str()),
            (Role::Plain, row.text.as_str()),
        ]
    });
    let columns = vec![
        Column::new("", 2, 2),
        Column::new("", 8, 0),
        Column::new("", 4, 1),
        Column::new("", 4, 3),
        Column::new("", 16, 0).stretching(),
    ];
    wrapped(columns, &rows.collect::<Vec<_>>(), room)
}

fn alerts(account: &ClockAccount, room: usize) -> Vec<Line> {
    let cells: Vec<_> = account.alerts.iter().map(views::AlertRow::cells).collect();
    let rows =
        cells.iter().map(|row| row.iter().map(|cell| (Role::Plain, cell.as_str())).collect());
    let columns = vec![
        Column::new("", 4, 0).right(),
        Column::new("", 4, 1),
        Column::new("", 16, 0).stretching(),
    ];
    wrapped(columns, &rows.collect::<Vec<_>>(), room)
}
