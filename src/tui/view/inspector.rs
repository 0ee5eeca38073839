//! One timer or run, in sections.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, padded, rows, take_top};
use super::line::{Line, first_fitting, flagged, line, muted, paragraphs, plain, strong, wrap};
use super::parts::{StateStyle, countdown, number, own_time, progress_bar, short_time_in_zone};
use super::{detail, events, future, sections, steps, why};
use crate::calendar::Zone;
use crate::model::{Record, Remedy, Run, State, Stuck, Timer};
use crate::text::Language;
use crate::tui::model::{Inspected, Inspector, Model, Related, Section, Target};
use crate::tui::theme::Role;
use crate::{tr, views, words};

/// From this width on, a timer's overview has two columns.
const WIDE: usize = 90;

#[derive(Clone, Copy)]
enum Subject<'a> {
    Timer(&'a Timer),
    Run(&'a Run),
}

pub fn draw(canvas: &mut Canvas, model: &Model, page: &Inspector, area: Rect) {
    let language = model.language();
    let subject = model.timer().map(Subject::Timer).or(model.run().map(Subject::Run));
    let (name, zone) = match subject {
        Some(Subject::Timer(timer)) => (format!("#{} {}", timer.id, timer.name), timer.setup.zone),
        Some(Subject::Run(run)) => (steps::title(run, language), run.zone_in_force()),
        None => ("…".to_owned(), model.zone()),
    };
    let trail =
        muted(format!("{} › ", model.list().source.kind.title().get(language))).then(strong(&name));
    let title = first_fitting(columns(area).saturating_sub(16), [trail, strong(name)]);
    let mut inside = canvas.frame(area, Role::Border, title, position(model, page));
    let Some(subject) = subject else { return };
    let zone = model.zone_for(zone);
    let room = columns(padded(inside));
    let related = model.related();
    let mut head = match subject {
        Subject::Timer(timer) => timer_head(model, timer, zone, room),
        Subject::Run(run) => run_head(model, run, zone),
    };
    let head_height = match rows(inside) {
        23.. => 3,
        10.. => 2,
        _ => 1,
    };
    head.resize(head_height, Line::default());
    canvas.lines(padded(take_top(&mut inside, head.len())), head);
    tabs(canvas, model, page.section, padded(take_top(&mut inside, 1)));
    let mut lines = match (page.section, subject) {
        (Section::Overview | Section::Record, _) => {
            return overview(canvas, model, (subject, &related, zone), page.scroll, inside);
        }
        (Section::Definition, Subject::Timer(timer)) => {
            sections::rows(views::timer_definition(timer, language), room)
        }
        (Section::Definition, Subject::Run(run)) => sections::run_definition(run, language, room),
        (Section::History, _) => related
            .history
            .iter()
            .flat_map(|event| events::in_full(model, event, zone, room))
            .collect(),
        (Section::Log, _) => sections::log(model, related.log, zone, room),
        (Section::Deliveries, _) => paragraphs(
            related.deliveries.iter().rev().map(|sent| sections::delivery(model, sent, room)),
        ),
        (Section::Json, Subject::Timer(timer)) => sections::json(timer, room),
        (Section::Json, Subject::Run(run)) => sections::json(run, room),
    };
    let has_times = matches!(page.section, Section::History | Section::Log);
    let aside = muted(if has_times { zone.abbreviation(model.now) } else { String::new() });
    canvas.rule(take_top(&mut inside, 1), Line::default(), aside);
    if lines.is_empty() {
        lines.push(muted(language.pick("Nothing here.", "Keine Einträge.")));
    }
    canvas.scrolling(padded(inside), lines, page.scroll);
}

/// Says which row of the list is inspected, if the rows before it are known.
pub fn position(model: &Model, page: &Inspector) -> Line {
    let language = model.language();
    let list = model.list();
    let is_known = page.of == Inspected::Selection && list.window.at_start;
    match list.total {
        Some(total) if is_known && total > list.cursor as u64 => {
            muted(tr!(language, "{} of {}", "{} von {}", list.cursor + 1, number(total, language)))
        }
        _ => Line::default(),
    }
}

fn state(style: StateStyle) -> Line {
    line(style.role, format!("{} {}", style.glyph, style.word.to_uppercase()))
}

fn timer_head(model: &Model, timer: &Timer, zone: Zone, room: usize) -> Vec<Line> {
    let language = model.language();
    let style = StateStyle::of_timer(model, timer);
    let (verb, at, left) = match timer.due {
        Some(due) if timer.state == State::Waiting => {
            (language.pick("Fires ", "Fällig "), due, muted("in ").then(countdown(due - model.now)))
        }
        _ => (language.pick("since ", "seit "), timer.since, Line::default()),
    };
    let exact = plain(verb).then(strong(words::instant(at, zone, language)));
    let own = match own_time(model, at, &timer.spec, &timer.setup) {
        own if own.is_empty() => Line::default(),
        own => muted(format!(" ({own})")),
    };
    let wordings = [exact.clone().then(own), exact, strong(short_time_in_zone(model, at, zone))];
    let when =
        first_fitting(room.saturating_sub(state(style).width() + left.width() + 5), wordings);
    let first = Line::join([state(style), when], "   ").beside(left, room);
    let second = timer.progress(model.now).map(|progress| {
        let bar = progress_bar(progress.fraction(), room / 4, style.role);
        bar.and(Role::Plain, format!("  {}", views::counted(progress, language)))
            .beside(muted(detail::next_break(model, timer)), room)
    });
    vec![first, second.unwrap_or_default()]
}

fn run_head(model: &Model, run: &Run, zone: Zone) -> Vec<Line> {
    let language = model.language();
    let time = |label: &str, at| muted(label).and(Role::Plain, short_time_in_zone(model, at, zone));
    let ended = run.ended.map(|at| time(language.pick("ended ", "beendet "), at));
    let start = match (views::start_timer(run), run.started > model.now) {
        (Some(_), _) => language.pick("starts ", "startet "),
        (None, true) => language.pick("planned for ", "geplant für "),
        (None, false) => language.pick("started ", "gestartet "),
    };
    let style = StateStyle::of_run(run, !model.related().stuck.is_empty(), language);
    let parts = [state(style), steps::current_steps(run, language), time(start, run.started)];
    vec![
        Line::join(parts.into_iter().chain(ended), "   "),
        muted(run.workflow.description.as_deref().unwrap_or_default()),
    ]
}

pub fn tabs(canvas: &mut Canvas, model: &Model, current: Section, mut row: Rect) {
    let language = model.language();
    let sections = Section::all_on(model.screen());
    let tab = |section| {
        let name = match section {
            Section::Overview => language.pick("Overview", "Übersicht"),
            Section::Definition => "Definition",
            Section::Record => language.pick("Record", "Datensatz"),
            Section::History => language.pick("History", "Verlauf"),
            Section::Log => language.pick("Script log", "Protokoll"),
            Section::Deliveries => language.pick("Deliveries", "Zustellungen"),
            Section::Json => "JSON",
        };
        if section == current {
            line(Role::Title, format!("[{name}]"))
        } else {
            plain(format!(" {name} "))
        }
    };
    let width: usize = sections.iter().map(|section| tab(*section).width()).sum();
    let all_fit = width + 4 <= columns(row);
    for &section in sections.iter().filter(|section| all_fit || **section == current) {
        canvas.button(&mut row, tab(section), Some(Target::Section(section)));
    }
    canvas.put(row, muted("  ←→"));
}

fn overview(
    canvas: &mut Canvas,
    model: &Model,
    (subject, related, zone): (Subject, &Related, Zone),
    scroll: usize,
    mut inside: Rect,
) {
    let language = model.language();
    let is_run = matches!(subject, Subject::Run(_));
    let title = if is_run {
        language.pick("Steps", "Schritte")
    } else {
        language.pick("Why this time", "Warum dieser Zeitpunkt")
    };
    canvas.rule(take_top(&mut inside, 1), strong(title), Line::default());
    if rows(inside) >= 19 {
        let height = (rows(inside) / 5).min(related.history.len()).max(1);
        let aside = muted(zone.abbreviation(model.now));
        let title = strong(language.pick("History", "Verlauf"));
        let pane = padded(canvas.pane_below(&mut inside, height, title, aside));
        let latest = &related.history[related.history.len().saturating_sub(height)..];
        canvas.lines(pane, events::history(model, latest, zone, is_run, columns(pane)));
    }
    let run = model.run_of_timer();
    let has_columns =
        columns(inside) >= WIDE && !is_run && (run.is_some() || related.record.is_some());
    let side_title = match (run, related.record) {
        (Some(run), _) => {
            strong(tr!(language, "Workflow {}, run {}", "Workflow {}, Lauf {}", run.name(), run.id))
        }
        (None, record) => record_title(record, language),
    };
    let width = columns(inside) * 55 / 100;
    let main = padded(if has_columns {
        canvas.pane_left(&mut inside, width, side_title.clone())
    } else {
        inside
    });
    let side = padded(inside);
    let room = columns(main);
    // A timer's own fault stands in place of its times.
    let is_fault = |stuck: &Stuck| matches!(stuck.remedy, Remedy::RetryTimer | Remedy::CancelTimer);
    let causes = related.stuck.iter().filter(|stuck| is_run || !is_fault(stuck));
    let causes = causes
        .flat_map(|stuck| {
            let mut lines = flagged(Role::Warning, stuck.cause.get(language), room);
            lines.extend(sections::advice(stuck, language, room));
            lines
        })
        .collect();
    let (body, place) = match subject {
        Subject::Timer(timer) => (
            paragraphs([
                explanation_lines(model, timer, room, rows(main)),
                series_lines(model, timer, zone, room),
            ]),
            run.map(|run| step_in_run(model, run, timer, columns(side))),
        ),
        Subject::Run(run) => {
            let steps = steps::diagram(model, run, model.timers_of_run(), None, room).lines;
            (paragraphs([steps, future::paragraph(model, run, room)]), None)
        }
    };
    let record = related.record.map(|record| {
        let title = run.is_some().then(|| record_title(Some(record), language));
        title.into_iter().chain(sections::fields(&record.fields, columns(side))).collect()
    });
    let mut beside = paragraphs(place.into_iter().chain(record));
    if has_columns {
        canvas.scrolling(side, std::mem::take(&mut beside), scroll);
    } else if !beside.is_empty() {
        beside.insert(0, side_title);
    }
    canvas.scrolling(main, paragraphs([causes, body, beside]), scroll);
}

fn record_title(record: Option<&Record>, language: Language) -> Line {
    strong(words::record_title(record.map_or("", |record| &record.key), language))
}

fn explanation_lines(model: &Model, timer: &Timer, room: usize, height: usize) -> Vec<Line> {
    let zone = model.zone_for(timer.setup.zone);
    let account = views::timer_account_in(timer, model.run_of_timer(), zone, model.language());
    let (Some(explanation), Some(account)) = (timer.explanation(), account) else {
        return sections::fault(model, timer, room);
    };
    let drift = model.timer_details().and_then(|details| details.drift.as_ref());
    let drift =
        drift.map(|drift| wrap(Role::Warning, &detail::drift_note(model, timer, drift), room));
    let steps = why::steps(model, &explanation, &account, room);
    let most = height.saturating_sub(steps.len() + 2).max(7);
    let days = match views::Timeline::of(timer, model.now) {
        Some(_) if timer.series().is_some() => Vec::new(),
        Some(timeline) if room >= 44 && timer.setup.schedule.is_some() => {
            why::grid(model, &timer.setup, timeline, most, room)
        }
        _ => why::days(model, &explanation.setup, &account, room),
    };
    paragraphs([drift.unwrap_or_default(), steps, days, why::warnings(&account, room)])
}

/// Shows the next and the past firings of the timer's series.
fn series_lines(model: &Model, timer: &Timer, zone: Zone, room: usize) -> Vec<Line> {
    let language = model.language();
    let Some(series) = model.timer_details().map(|details| &details.series) else {
        return Vec::new();
    };
    let goes_on = views::series_goes_on(timer.id, series, language);
    let live = views::live_timer(series).and_then(Timer::explanation);
    let past = views::past_firings(series, zone, language);
    paragraphs([
        goes_on.map(|text| wrap(Role::Accent, &text, room)).unwrap_or_default(),
        live.map(|live| why::next_firings(model, &live, room)).unwrap_or_default(),
        why::firings(model, language.pick("Past firings", "Bisher ausgelöst"), &past, zone, room),
    ])
}

/// Shows the timer's step in its run, and what follows each way that it can end.
fn step_in_run(model: &Model, run: &Run, timer: &Timer, room: usize) -> Vec<Line> {
    let follows = sections::rows(views::outcome_rows(run, timer, model.language()), room);
    let diagram = steps::diagram(model, run, std::slice::from_ref(timer), Some(timer), room);
    paragraphs([diagram.around_current(7), follows])
}
