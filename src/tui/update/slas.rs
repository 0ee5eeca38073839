//! Leads to a record's clocks, tells what moves them, and steers the report.

use super::{navigate, set_field, tools};
use crate::clock::Duration;
use crate::model::{ClockStatus, Fields, Filter, ReportRequest, limits};
use crate::service::{ClockChange, ClockEffect, RecordChange};
use crate::text::excerpt;
use crate::tui::command::Command;
use crate::tui::keys::Key;
use crate::tui::list::ListKind;
use crate::tui::model::{Dialog, Model, Page};
use crate::tui::picker::{Offer, Pick, Picker};
use crate::tui::report::{FIGURES, Period, ReportPage};
use crate::tui::screen::Screen;
use crate::tui::theme::Role;
use crate::{tr, views, words};

/// The picker offers this many months. The keys reach further back.
const OFFERED_MONTHS: u32 = 24;

/// Due times take longer to read than the usual message.
const READING_TIME: Duration = Duration::seconds(12);

/// Says that a record was saved, and what that did to its clocks.
pub fn tell_of_saved_record(model: &mut Model, changed: &RecordChange, fields: &Fields) {
    let language = model.language();
    model.has_set_field = true;
    let key = excerpt(&words::record_label(&changed.record.key, language));
    let what = match fields.leaves().len() {
        1 => format!(": {}", set_field::describe(fields)),
        _ => String::new(),
    };
    let saved = tr!(language, "Saved record {key}{what}.", "Datensatz {key} gespeichert{what}.");
    let mut sentences = vec![saved];
    if model.has_slas() || !changed.clocks.is_empty() {
        sentences.extend(views::clock_changes(changed, model.now, model.zone(), language));
    }
    let is_bad = |change: &ClockChange| {
        let status = change.clock.status(model.now);
        change.effect != ClockEffect::Removed
            && matches!(status, ClockStatus::Stuck | ClockStatus::Breached)
    };
    let role = if changed.clocks.iter().any(is_bad) { Role::Warning } else { Role::Good };
    let mut toast = model.toast(role, sentences.join(" "));
    if !changed.clocks.is_empty() {
        toast.until = model.now + READING_TIME;
    }
    model.notice = Some(toast);
}

/// Says why a key that pauses, cancels or moves a timer does nothing to a clock.
pub fn explain_timer_key(model: &mut Model, key: Key) {
    let is_on_clocks = matches!(model.screen(), Screen::List(ListKind::Clocks) | Screen::Clock);
    let on_timers = model.settings.keymap.command(key, Screen::List(ListKind::Timers));
    if !is_on_clocks || !on_timers.is_some_and(Command::is_tool) {
        return;
    }
    let language = model.language();
    let mut text = tr!(
        language,
        "A clock follows its record: it pauses, stops and moves as the fields change.",
        "Eine Uhr folgt ihrem Datensatz: Seine Felder halten sie an, stoppen und verschieben sie."
    );
    let edit = model.settings.keymap.first_key_name(Command::SetField);
    if !model.settings.read_only && !edit.is_empty() {
        text += &tr!(language, " Press \"{edit}\" to set one.", " Mit „{edit}“ setzen Sie eines.");
    }
    model.tell(Role::Warning, text);
}

pub fn show_clocks_of_record(model: &mut Model) {
    let Some(key) = model.record().map(|record| record.key.clone()) else {
        return tools::not_here(model, Command::ShowClocks);
    };
    navigate::open_list(model, ListKind::Clocks, &format!("record:{}", Filter::quote(&key)));
}

fn telling_fields(model: &Model) -> &[String] {
    let list = Some(model.list()).filter(|list| list.source.kind == ListKind::Clocks);
    list.or(model.tab_of(ListKind::Clocks)).map_or(&[], |list| &list.fields.short)
}

/// The report starts out grouped by the list's most telling field.
pub fn open_report(model: &mut Model) {
    let first = telling_fields(model).iter().take(1);
    let page = ReportPage::new(first.map(|path| group_of(path)).collect());
    model.pages.push(Page::Report(Box::new(page)));
}

/// A field that is called `month` needs a dot, or it would be the calendar's month.
fn group_of(path: &str) -> String {
    if ReportRequest::field(path).is_none() { format!(".{path}") } else { path.to_owned() }
}

pub fn change_period(model: &mut Model, change: impl FnOnce(Period) -> Period) {
    if let Some(page) = model.report_page_mut() {
        page.period = change(page.period);
    }
}

pub fn pick_period(model: &mut Model) {
    let Some(page) = model.report_page() else { return };
    let language = model.language();
    let today = model.zone().local(model.now).date();
    let usual =
        [Period::THIS_MONTH, Period::MonthsAgo(1), Period::Quarter, Period::Year, Period::All];
    let periods = usual.into_iter().chain((2..OFFERED_MONTHS).map(Period::MonthsAgo));
    let offer = |period: Period| Offer::new(period.name(today, language), "", Pick::Period(period));
    let title = Command::Period.about(language);
    let picker = Picker::new(title, periods.map(offer).collect(), Some(&Pick::Period(page.period)));
    model.dialog = Some(Dialog::Picker(picker));
}

pub fn pick_group(model: &mut Model) {
    let Some(page) = model.report_page() else { return };
    let language = model.language();
    let telling = telling_fields(model).iter();
    let mut groups = page.by.clone();
    let fields = telling.chain(&page.fields).map(|path| group_of(path));
    for group in [ReportRequest::MONTH.to_owned()].into_iter().chain(fields) {
        if !groups.contains(&group) {
            groups.push(group);
        }
    }
    let offers = groups.into_iter().map(|group| {
        let note = match ReportRequest::field(&group) {
            _ if page.by.contains(&group) => language
                .pick("in use; choose it to remove it", "gewählt; erneut wählen entfernt es"),
            None => {
                language.pick("the month in which a clock ended", "Monat, in dem eine Uhr endete")
            }
            Some(_) => "",
        };
        Offer::new(group.clone(), note, Pick::Group(group))
    });
    let picker = Picker::new(Command::GroupBy.about(language), offers.collect(), None);
    model.dialog = Some(Dialog::Picker(picker));
}

pub fn toggle_group(model: &mut Model, group: String) {
    let language = model.language();
    let Some(page) = model.report_page_mut() else { return };
    let most = limits::REPORT_FIELDS;
    if page.by.contains(&group) {
        page.by.retain(|other| *other != group);
    } else if page.by.len() < most {
        page.by.push(group);
    } else {
        let text = tr!(
            language,
            "A report can be grouped by {most} fields at most.",
            "Ein Bericht lässt sich nach höchstens {most} Feldern gruppieren."
        );
        model.tell(Role::Warning, text);
    }
}

/// Lists the clocks behind the figure under the cursor.
pub fn open_figure(model: &mut Model) {
    let Some(page) = model.report_page() else { return };
    let report = page.report(model.now, model.zone());
    let Some(row) = report.and_then(|report| report.rows.get(page.row)) else { return };
    let filter = row.filter_for(FIGURES[page.figure]);
    navigate::open_list(model, ListKind::Clocks, &filter);
}

/// A click moves the cursor to a figure, and a second click opens it.
pub fn click_figure(model: &mut Model, row: usize, figure: usize) {
    let Some(page) = model.report_page_mut() else { return };
    if (page.row, page.figure) == (row, figure) {
        open_figure(model);
    } else {
        page.row = row;
        page.figure = figure;
    }
}
