//! The SLAs tab: its counts, its columns, and the pane below it.

use super::line::{
    Line, first_fitting, flagged, labelled_rows, line, muted, paragraphs, plain, strong, wrap,
};
use super::panes::{Pane, Space};
use super::parts::{StateStyle, command_hint, number, progress_bar, short_time};
use super::timeline;
use crate::model::{ClockStatus, OwnColumn, Remedy, Sla, SlaClock, Verb};
use crate::tui::command::Command;
use crate::tui::list::ListKind;
use crate::tui::model::Model;
use crate::tui::targets::applies;
use crate::tui::theme::Role;
use crate::views::{self, ClockAccount};
use crate::{tr, words};

/// Draws the share used. Near its end it warns, however late the SLA puts a clock at risk.
pub fn bar(model: &Model, clock: &SlaClock, cells: usize) -> Line {
    let share = clock.share_used(model.now).filter(|_| clock.fault.is_none());
    let Some(share) = share else { return Line::default() };
    let role = match clock.status(model.now) {
        ClockStatus::Met => Role::Muted,
        ClockStatus::Running if share * 100.0 >= Sla::AT_RISK => Role::Warning,
        ClockStatus::Running => Role::Good,
        _ => StateStyle::of_clock(model, clock).role,
    };
    progress_bar(share, cells, role)
}

pub fn counts(model: &Model, room: usize) -> Line {
    let language = model.language();
    let Some(counts) = model.data.clocks.counts else { return Line::default() };
    let count = |english, german, count: u64, role| {
        let text = format!("{} {}", language.pick(english, german), number(count, language));
        line(if count == 0 { Role::Muted } else { role }, text)
    };
    let parts = [
        count("Running", "Laufen", counts.running, Role::Accent),
        count("At risk", "Gefährdet", counts.at_risk, Role::Warning),
        count("Breached", "Verletzt", counts.breached, Role::Error),
        count("Paused", "Angehalten", counts.paused, Role::Paused),
    ];
    let wordings = [
        Line::join(parts.clone(), "   "),
        Line::join(parts.clone(), "  "),
        Line::join(parts[1..3].to_vec(), "  "),
    ];
    let counts = first_fitting(room, wordings);
    let month = first_fitting(room.saturating_sub(counts.width() + 2), this_month(model));
    counts.beside(month, room)
}

/// Words this month's attainment, from the longest wording to the shortest.
fn this_month(model: &Model) -> Vec<Line> {
    let language = model.language();
    let Some((met, breached)) = model.data.clocks.month else { return Vec::new() };
    let label = muted(language.pick("This month: ", "Dieser Monat: "));
    let Some(share) = views::attainment(met, breached, language) else {
        return vec![label.and(Role::Muted, language.pick("none stopped", "keine gestoppt"))];
    };
    let (met, all) = (number(met, language), number(met + breached, language));
    let brief = label.then(strong(&share));
    let worded = brief.clone().and(Role::Muted, language.pick(" met", " eingehalten"));
    let whole =
        worded.clone().and(Role::Muted, tr!(language, " ({met} of {all})", " ({met} von {all})"));
    vec![whole, worded, brief, muted(language.pick("Month: ", "Monat: ")).then(strong(share))]
}

pub fn cell(model: &Model, clock: &SlaClock, column: OwnColumn, bar_cells: usize) -> Option<Line> {
    let style = StateStyle::of_clock(model, clock);
    let has_ended = clock.ended().is_some();
    let text = |text: &str| line(if has_ended { Role::Muted } else { Role::Plain }, text);
    let due_in = || views::clock_due_in(clock, model.now);
    Some(match column {
        OwnColumn::Name => text(&clock.sla).cut(18),
        // A narrow list has one column for the state and the countdown, so that the SLA still fits.
        OwnColumn::State => match due_in().filter(|_| model.size.width < 46) {
            Some(left) => line(style.role, format!("{} {left}", style.glyph)),
            None => style.line(),
        },
        OwnColumn::DueIn => match due_in() {
            Some(left) if style.role == Role::Accent => strong(left),
            Some(left) => line(style.role, left),
            None if has_ended => muted(model.language().pick("ended", "beendet")),
            None => return None,
        },
        OwnColumn::Due => text(&short_time(model, clock.figures.due?, model.zone())),
        OwnColumn::Progress => {
            let percent = views::clock_share(clock, model.now)?;
            bar(model, clock, bar_cells).then(text(&format!(" {percent:>4}")))
        }
        OwnColumn::Used => {
            let allowed = clock.allowed().filter(|_| clock.fault.is_none())?;
            let used = words::working_time(clock.used(model.now));
            muted(format!("{used} / {}", words::working_time(allowed)))
        }
        _ => return None,
    })
}

/// Gives the record's timeline, and how the clock's figures come about.
pub fn panes(model: &Model, clock: &SlaClock, space: Space) -> Vec<Pane> {
    let language = model.language();
    let room = space.width;
    let usage = views::clock_usage(clock, model.now, language).unwrap_or_default();
    let details = model.clock_details();
    let aside = if details.is_some_and(|details| details.found.is_outdated) {
        line(Role::Warning, language.pick("outdated", "veraltet"))
    } else {
        muted(model.zone().name())
    };
    let summary = plain(summary_for_title(model).unwrap_or_default());
    let title =
        Line::join([strong(&clock.record), plain(&clock.sla), plain(usage), summary], " · ");
    let title = title.cut(room.saturating_sub(aside.width() + 5));
    let pane = |lines: Vec<Line>| Pane { least: lines.len(), lines, title, aside };
    let most_clocks = space.rows.saturating_sub(timeline::OTHER_LINES).max(1);
    let Some(details) = details else {
        // The list stands still while the details come.
        let clocks = model.data.catalog.slas.names().count().clamp(1, most_clocks);
        return vec![pane(vec![Line::default(); clocks + timeline::OTHER_LINES])];
    };
    let account = views::clock_account(&details.found, model.now, model.zone(), language);
    if let Some(fault) = &clock.fault {
        let mut lines = flagged(Role::Error, fault.message.get(language), room);
        lines.extend(advice(&account, room));
        lines.truncate(space.rows.saturating_sub(1));
        lines.push(remedy(model, &account));
        return vec![pane(lines)];
    }
    let why = strong(language.pick("Why", "Warum"));
    vec![
        pane(timeline::draw(model, details, model.zone(), most_clocks, room)),
        Pane::new(why, steps(&account, room)).with_least(6),
    ]
}

/// A narrow list may have no column for the summary, so the pane gives the selected row's.
fn summary_for_title(model: &Model) -> Option<&str> {
    let list = model.list();
    let path = list.fields.summary.as_ref().filter(|_| model.size.width < 96)?;
    list.selected()?.fields.get(path).map(String::as_str)
}

pub fn steps(account: &ClockAccount, room: usize) -> Vec<Line> {
    labelled_rows(account.steps.iter().map(|step| (muted(&step.label), step.text.clone())), room)
}

pub fn advice(account: &ClockAccount, room: usize) -> Vec<Line> {
    account.advice.iter().flat_map(|advice| wrap(Role::Plain, advice, room)).collect()
}

/// Names the key that mends a stuck clock, or that brings an outdated one up to date.
pub fn remedy(model: &Model, account: &ClockAccount) -> Line {
    let (command, remedy) = match account.remedy {
        Some(Remedy::EditRecord) => (Command::Edit, Remedy::EditRecord),
        _ => (Command::Operate(&Verb::MIGRATE), Remedy::MigrateClock),
    };
    if !applies(model, command) {
        return Line::default();
    }
    command_hint(model, command, words::remedy(remedy, model.language()))
}

/// Says for each SLA that has never given the listed record a clock which condition did not hold.
pub fn without_clock(model: &Model, room: usize) -> Vec<Line> {
    let Some(found) = model.clocks_of_record() else { return Vec::new() };
    let has_none =
        |sla: &str| found.clocks.iter().all(|clock| !clock.sla.eq_ignore_ascii_case(sla));
    let idle = found.idle.iter().filter(|(sla, _)| has_none(sla));
    labelled_rows(idle.map(|(sla, why)| (strong(sla), why.get(model.language()).to_owned())), room)
}

pub fn why_empty(model: &Model, room: usize) -> Vec<Line> {
    let language = model.language();
    let source = &model.list().source;
    let records = Command::Show(ListKind::Records);
    let (sentence, commands) = if !model.has_slas() {
        (views::no_slas(language).to_owned(), Vec::new())
    } else if let Some(found) = model.clocks_of_record() {
        let key = &found.record.key;
        let sentence = tr!(language, "{key} has no clock.", "{key} hat keine Uhr.");
        return paragraphs([wrap(Role::Strong, &sentence, room), without_clock(model, room)]);
    } else if !source.is_default() && !source.text.is_empty() {
        let sentence =
            language.pick("Nothing matches this filter.", "Nichts passt zu diesem Filter.");
        let ended = source.without_live().map(|_| Command::ShowEnded);
        (sentence.to_owned(), ended.into_iter().chain([Command::Filter]).collect())
    } else if model.data.clocks.has_any {
        let sentence = language.pick("No clock is live.", "Keine Uhr läuft.");
        (sentence.to_owned(), vec![Command::ShowEnded, Command::Report])
    } else {
        let sentence =
            language.pick("No ticket has a clock yet.", "Noch hat kein Ticket eine Uhr.");
        (sentence.to_owned(), vec![Command::Import, Command::New, records])
    };
    let hints = commands.into_iter().filter(|command| applies(model, *command)).map(|command| {
        let about = match command {
            Command::New => language.pick("Create a ticket by hand", "Ein Ticket von Hand anlegen"),
            _ => command.about(language),
        };
        command_hint(model, command, &format!(" {about}"))
    });
    paragraphs([wrap(Role::Strong, &sentence, room), hints.collect()])
}
