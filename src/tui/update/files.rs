//! Leads through an import of records, and through the export of a list.

use std::path::{Path, PathBuf};

use super::set_field::describe_refusals;
use crate::model::ListColumn;
use crate::service::RecordsImported;
use crate::text::{Language, excerpt};
use crate::tr;
use crate::transfer::records::{Example, Summary, Verdict};
use crate::tui::command::Command;
use crate::tui::effect::{Effect, Export, Import, Job, path_of};
use crate::tui::entry::Entry;
use crate::tui::model::{Dialog, Model, Question};
use crate::tui::picker::{Asking, Picker};
use crate::tui::theme::Role;
use crate::words;

/// The dialog has room for this many bad rows or changed records.
const SHOWN: usize = 3;

/// `folder` is what stands in the picker at first.
pub fn pick_file(model: &mut Model, folder: &str) {
    let title = Command::Import.about(model.language());
    let mut picker = Picker::new(title, Vec::new(), None).asking(Asking::FileToImport);
    picker.entry = Entry::new(folder);
    model.dialog = Some(Dialog::Picker(picker));
}

pub fn pick_key_column(model: &mut Model, file: &str) {
    let title = model
        .language()
        .pick("Which column has each record's key?", "Welche Spalte enthält den Schlüssel?");
    let picker = Picker::new(title, Vec::new(), None).asking(Asking::KeyColumn(path_of(file)));
    model.dialog = Some(Dialog::Picker(picker));
}

pub fn try_import(model: &mut Model, file: PathBuf, key: String) {
    let import = Import { file, key, zone: model.settings.viewer_zone, is_dry_run: true };
    model.emit(Effect::Do(Job::Import(import)));
    model.dialog = Some(Dialog::Question(None));
}

pub fn imported(model: &mut Model, import: Import, verdict: &Verdict) {
    let language = model.language();
    let name = excerpt(&import.file.file_name().unwrap_or_default().to_string_lossy());
    let is_awaited = matches!(model.dialog, Some(Dialog::Question(None)));
    let (title, paragraphs, job) = match verdict {
        _ if import.is_dry_run && !is_awaited => return,
        Verdict::Refused(rows) => {
            let complaints = rows.iter().take(SHOWN).map(|row| row.complaint());
            let mut paragraphs: Vec<_> =
                complaints.map(|text| (Role::Error, text.get(language).to_owned())).collect();
            paragraphs.push((Role::Plain, more_options(language)));
            (tr!(language, "Nothing was imported", "Nichts wurde importiert"), paragraphs, None)
        }
        Verdict::Accepted(summary) if import.is_dry_run => {
            let paragraphs = preview(summary, &import, language);
            let job = Job::Import(Import { is_dry_run: false, ..import });
            (tr!(language, "Import {name}?", "{name} importieren?"), paragraphs, Some(job))
        }
        Verdict::Accepted(summary) => {
            let mut text = tr!(language, "Imported {name}: ", "{name} importiert: ");
            text += &counts(summary, language);
            let problems = problems(summary, language);
            let role = if problems.is_empty() { Role::Good } else { Role::Warning };
            return model.tell(role, [vec![text], problems].concat().join(" "));
        }
    };
    let question = Question { title, paragraphs, count: None, job };
    model.dialog = Some(Dialog::Question(Some(Box::new(question))));
}

fn more_options(language: Language) -> String {
    tr!(
        language,
        "\"waitdeck record import --help\" lists the options for other encodings, sheets, date orders and histories.",
        "„waitdeck record import --help“ nennt Optionen für andere Kodierungen, Blätter, Datumsfolgen und Verläufe."
    )
}

fn counts(summary: &Summary, language: Language) -> String {
    let RecordsImported { new, changed, unchanged, .. } = summary.counts;
    tr!(
        language,
        "{new} new, {changed} changed, {unchanged} unchanged.",
        "{new} neu, {changed} geändert, {unchanged} unverändert."
    )
}

fn preview(summary: &Summary, import: &Import, language: Language) -> Vec<(Role, String)> {
    let mut paragraphs = vec![(Role::Strong, counts(summary, language))];
    for Example { key, changes, .. } in summary.first.changed.iter().take(SHOWN) {
        let changes = words::changes(&changes[..changes.len().min(SHOWN)]);
        paragraphs.push((Role::Muted, format!("{}: {changes}", excerpt(key))));
    }
    if let Some(count @ 1..) = summary.clocks.as_ref().map(|clocks| clocks.started) {
        let text = tr!(
            language,
            "SLA clocks that start: {count}. Alerts whose time has passed are sent at once.",
            "SLA-Uhren, die starten: {count}. Warnungen, deren Zeit vorbei ist, gehen sofort hinaus."
        );
        paragraphs.push((Role::Plain, text));
    }
    if let Some(layout) = summary.layout.as_ref().filter(|it| !it.without_offset.is_empty()) {
        let (zone, columns) = (import.zone, excerpt(&layout.without_offset.join(", ")));
        let text = tr!(
            language,
            "Dates are read in {zone}: {columns}.",
            "Datumsangaben gelten in {zone}: {columns}."
        );
        paragraphs.push((Role::Plain, text));
    }
    paragraphs.extend(problems(summary, language).into_iter().map(|text| (Role::Warning, text)));
    paragraphs
}

fn problems(summary: &Summary, language: Language) -> Vec<String> {
    let mut problems = Vec::new();
    if let Some(Example { key, error: Some(error), .. }) = summary.first.refused.first() {
        problems.push(describe_refusals(summary.counts.refused, key, error, language));
    }
    if let Some(count @ 1..) = summary.clocks.as_ref().map(|clocks| clocks.stuck) {
        problems.push(tr!(language, "Stuck clocks: {count}.", "Blockierte Uhren: {count}."));
    }
    if let Some(layout) = summary.layout.as_ref().filter(|it| !it.without_order.is_empty()) {
        let columns = excerpt(&layout.without_order.join(", "));
        problems.push(tr!(
            language,
            "Dates that may have the day or the month first stay text: {columns}.",
            "Daten, bei denen Tag oder Monat vorn stehen kann, bleiben Text: {columns}."
        ));
        problems.push(more_options(language));
    }
    problems
}

pub fn ask_for_export_file(model: &mut Model) {
    let time = model.zone().local(model.now).format("%Y-%m-%d-%H%M%S");
    let list = Command::Show(model.list().source.kind).name();
    let title = model.language().pick("Export the list to", "Liste exportieren nach");
    let mut picker = Picker::new(title, Vec::new(), None).asking(Asking::FileToExport);
    picker.entry = Entry::selected(format!("{list}-{time}.csv"));
    model.dialog = Some(Dialog::Picker(picker));
}

/// The file gets the fields that were picked as columns, or else those that are in use.
pub fn export(model: &mut Model, file: &str) {
    let list = model.list();
    let picked = list.columns.iter().filter_map(ListColumn::field).map(str::to_owned);
    let paths = (!list.columns.is_empty()).then(|| picked.collect());
    // A German spreadsheet has commas in its numbers, and so semicolons between its cells.
    let delimiter = model.language().pick(b',', b';');
    let export = Export { source: list.source.clone(), paths, file: path_of(file), delimiter };
    model.emit(Effect::Do(Job::Export(Box::new(export))));
    model.tell(Role::Accent, model.language().pick("Exporting…", "Exportiere…"));
}

pub fn exported(model: &mut Model, rows: u64, file: &Path) {
    let file = file.display();
    let text =
        tr!(model.language(), "Rows written to {file}: {rows}.", "Zeilen in {file}: {rows}.");
    model.tell(Role::Good, text);
}
