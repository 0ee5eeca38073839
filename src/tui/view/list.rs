//! A list in its frame, with the panes that fit.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, padded, rows, take_left, take_top, to_cells};
use super::line::{
    Line, blank, first_fitting, line, muted, paragraphs, plain, strong, widest, wrap,
};
use super::parts::{StateStyle, command_hint, key_of, number};
use super::table::Table;
use super::{clocks, groups, layout, slips, stuck, tables};
use crate::model::State;
use crate::tr;
use crate::tui::command::Command;
use crate::tui::list::{Item, List, ListKind, Loading, order_label};
use crate::tui::model::{Dialog, Model, Target};
use crate::tui::targets::applies;
use crate::tui::theme::Role;

pub fn draw(canvas: &mut Canvas, model: &Model, area: Rect) {
    let list = model.list();
    let inside = canvas.frame(area, Role::Border, Line::default(), Line::default());
    ways_on(canvas, model, padded(Rect { y: inside.bottom(), height: 1, ..inside }));
    let Some(mut inside) = layout::draw_panes(canvas, model, inside) else { return };
    title(canvas, model, layout::line_above(inside));
    if list.source.group.is_some() {
        groups::draw(canvas, model, list, padded(take_top(&mut inside, 1)));
    }
    if let Some(Dialog::Filter(prompt)) = &model.dialog
        && let Some(error) = &prompt.error
        && prompt.completions.is_empty()
    {
        let lines = wrap(Role::Error, error.message.get(model.language()), columns(padded(inside)));
        canvas.lines(padded(take_top(&mut inside, lines.len())), lines);
    }
    canvas.drawn.page = rows(inside);
    if !list.window.rows.is_empty() {
        table(canvas, model, list, inside);
    } else if list.has_caught_up() {
        let mut place = padded(inside);
        let slips = slips::lines(list, model.language(), columns(place));
        let lines = paragraphs([why_empty(model, list, columns(place)), slips]);
        take_top(&mut place, rows(inside).saturating_sub(lines.len()) / 3);
        take_left(&mut place, columns(inside).saturating_sub(widest(&lines) + 2) / 2);
        canvas.lines(place, lines);
    }
}

/// Writes over the bottom border what else the list offers, and where the other lists are.
fn ways_on(canvas: &mut Canvas, model: &Model, mut row: Rect) {
    use Command::{Columns, Export, GroupBy, Import, Show, Views, Zoom};
    let [records, deliveries] = [Show(ListKind::Records), Show(ListKind::Deliveries)];
    let ways = [records, deliveries, Views, Columns, GroupBy, Zoom, Import, Export];
    let screen = model.screen();
    for command in ways {
        let is_here = command == Show(model.list().source.kind);
        let is_offered = command.works_on(screen) && model.settings.keymap.is_bound(command);
        let hint = command_hint(model, command, command.hint(model.language()));
        let hint = blank(1).then(hint).then(blank(1));
        if is_offered && !is_here && applies(model, command) && hint.width() <= columns(row) {
            canvas.button(&mut row, hint, Some(Target::Command(command)));
        }
    }
}

fn title(canvas: &mut Canvas, model: &Model, row: Rect) {
    let language = model.language();
    let list = model.list();
    let of_page = if model.pages.is_empty() { "" } else { list.source.kind.title().get(language) };
    let name = strong(list.view.as_deref().unwrap_or(of_page));
    let key = key_of(model, Command::Filter);
    let aside = aside(model, list, columns(row) / 2);
    let label = Line::join([name, line(Role::Title, format!("{key} "))], "  ");
    if let Some(Dialog::Filter(prompt)) = &model.dialog {
        let live = if prompt.adds_live() { list.source.kind.default_filter() } else { "" };
        let label = label.then(muted(live)).then(blank(live.len().min(1)));
        let room = columns(row).saturating_sub(aside.width() + 8);
        let mut place = canvas.titles(row, label.clone().pad(room), aside);
        take_left(&mut place, label.width());
        return canvas.entry(place, &prompt.entry, true);
    }
    let filter = match list.source.text.as_str() {
        "" => muted(language.pick("all", "alle")),
        text => line(if list.source.is_default() { Role::Plain } else { Role::Title }, text),
    };
    let place = canvas.titles(row, label.then(filter), aside);
    canvas.clickable(place, Target::Command(Command::Filter));
}

fn aside(model: &Model, list: &List, room: usize) -> Line {
    let language = model.language();
    let is_timers = list.source.kind == ListKind::Timers;
    let all = model.data.summary.as_ref().map(|summary| summary.timers.total());
    let count = match (list.total, all, list.source.kind.loading()) {
        _ if !list.has_caught_up() => "…".to_owned(),
        (Some(count), Some(all), _) if is_timers && count < all => {
            tr!(language, "{} of {}", "{} von {}", number(count, language), number(all, language))
        }
        (Some(count), _, Loading::Whole(limit)) if count == limit as u64 => {
            format!("{}+", number(count, language))
        }
        (Some(count), ..) => number(count, language),
        (None, ..) if list.source.kind == ListKind::Events => String::new(),
        (None, ..) => "…".to_owned(),
    };
    let count = stuck::totals(model, list).unwrap_or(count);
    let marked = match list.marked_count() {
        Some(0) => String::new(),
        Some(count) => tr!(language, "{} marked", "{} markiert", number(count, language)),
        None => tr!(language, "all marked", "alle markiert"),
    };
    let mut parts = vec![plain(count), line(Role::Warning, marked)];
    if list.source.kind.viewed().is_some() {
        let key = order_label(&list.source.order.key, list.source.kind, language);
        let arrow = if list.source.order.descending { " ↓" } else { "" };
        parts.push(muted(tr!(language, "by {key}{arrow}", "nach {key}{arrow}")));
    }
    let wordings = [&parts[..], &parts[..2], &parts[1..2]];
    first_fitting(room, wordings.map(|parts| Line::join(parts.to_vec(), " · ")))
}

fn table(canvas: &mut Canvas, model: &Model, list: &List, mut area: Rect) {
    let has_header = rows(area) > 2;
    let header = take_top(&mut area, has_header.into());
    let top = list.top_for(rows(area));
    let shown = || list.window.rows.iter().enumerate().skip(top).take(rows(area));
    let gutter = if columns(area) < 54 { 2 } else { 3 };
    let room = columns(area).saturating_sub(gutter + 1);
    let in_view = &list.window.rows[top..list.window.rows.len().min(top + rows(area))];
    let cells = tables::cells(model, list, in_view, room);
    let table = Table::fit(tables::columns(model, list, room), &cells, room);
    canvas.put(header, blank(gutter).then(table.header()));
    for (index, (column, _)) in list.ranked_columns().into_iter().enumerate() {
        let Some((offset, width)) = table.span_of(index) else { continue };
        let place =
            Rect { x: header.x + to_cells(gutter + offset), width: to_cells(width), ..header };
        canvas.clickable(place, Target::Column(canvas.drawn.columns.len()));
        canvas.drawn.columns.push(column);
    }
    for (((index, row), cells), place) in shown().zip(cells).zip(area.rows()) {
        let cursor = line(Role::Title, if index == list.cursor { ">" } else { " " });
        let mark = if list.marks.contains(row.key.id) { "*" } else { " " };
        canvas.put(place, cursor.and(Role::Warning, mark).pad(gutter).then(table.row(cells)));
        canvas.clickable(place, Target::Row(row.key.id));
        if index == list.cursor {
            // Reverse video has one colour, and a failure must still look like one.
            let role = match &row.item {
                Item::Timer(timer, _) if timer.state == State::Error => Role::Error,
                Item::Clock(clock) => StateStyle::of_clock(model, clock).role,
                _ => Role::Accent,
            };
            canvas.select(place, role);
        }
    }
    let goes_on = top + rows(area) < list.window.rows.len() || !list.window.at_end;
    canvas.more(area, top > 0 || !list.window.at_start, goes_on);
    canvas.drawn.page = rows(area);
}

/// Says why a list is empty, and how to go on.
fn why_empty(model: &Model, list: &List, room: usize) -> Vec<Line> {
    use Command::{Filter, Help, New, Show, ShowEnded, StartRun};
    let language = model.language();
    let is_new = model.data.summary.as_ref().is_some_and(|summary| summary.timers.total() == 0);
    let (english, german, commands): (_, _, &[Command]) = match list.source.kind {
        ListKind::Clocks => return clocks::why_empty(model, room),
        ListKind::Timers if is_new => (
            "No timers yet.",
            "Noch keine Timer.",
            &[New, StartRun, Show(ListKind::Schedules), Help],
        ),
        _ if !list.source.is_default() && list.source.without_live().is_some() => (
            "Nothing live matches this filter.",
            "Nichts Laufendes passt zu diesem Filter.",
            &[ShowEnded, Filter],
        ),
        _ if !list.source.is_default() && !list.source.text.is_empty() => {
            ("Nothing matches this filter.", "Nichts passt zu diesem Filter.", &[Filter])
        }
        ListKind::Timers => ("No timer is waiting.", "Kein Timer wartet.", &[New, ShowEnded]),
        ListKind::Runs if model.data.catalog.workflows.names().next().is_none() => (
            "No workflow is defined. \"waitdeck config init\" writes a config with examples.",
            "Kein Workflow ist definiert. „waitdeck config init“ schreibt eine Konfiguration mit Beispielen.",
            &[],
        ),
        ListKind::Runs => {
            ("No workflow is running.", "Kein Workflow läuft.", &[StartRun, ShowEnded])
        }
        ListKind::Stuck => ("Nothing is stuck.", "Nichts ist blockiert.", &[]),
        ListKind::Drift => (
            "Every timer agrees with today's schedules.",
            "Alle Timer passen zu den heutigen Zeitplänen.",
            &[],
        ),
        ListKind::Records => ("No records yet.", "Noch keine Datensätze.", &[Command::Import]),
        ListKind::Schedules | ListKind::Events | ListKind::Deliveries => {
            ("Nothing here yet.", "Hier gibt es noch nichts.", &[])
        }
    };
    let mut lines = wrap(Role::Strong, language.pick(english, german), room);
    lines.push(Line::default());
    for command in commands.iter().filter(|command| applies(model, **command)) {
        let about = if *command == New {
            language.pick("Create a timer", "Einen Timer anlegen")
        } else {
            command.about(language)
        };
        lines.push(command_hint(model, *command, &format!(" {about}")));
    }
    if is_new && list.source.kind == ListKind::Timers {
        let tip = language
            .pick("To look around first, run \"waitdeck demo\".", "Zum Umsehen: „waitdeck demo“.");
        lines.push(Line::default());
        lines.extend(wrap(Role::Muted, tip, room));
    }
    lines
}
