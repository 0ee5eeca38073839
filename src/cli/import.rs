//! `import`.

use std::io;
use std::path::PathBuf;

use serde_json::json;

use super::context::Context;
use super::failure::{Failure, Outcome};
use super::help::say;
use super::import_file::{Reading, date_orders, dry_run_label, open, place_of_table, refuse};
use super::options::TimerOptions;
use super::output::Output;
use crate::service::{ImportOptions, Imported};
use crate::text::{Text, excerpt};
use crate::transfer::{self, Mapping, NamedRow, Overdue, Sample, Settings, Summary, Verdict};
use crate::{Result, text, tr};

#[derive(Debug, clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag of the command")]
pub struct Args {
    #[arg(help = say(
        "CSV, a workbook (.xlsx, .ods, .xls), a JSON array or JSON Lines; `-` reads stdin",
        "CSV, eine Arbeitsmappe (.xlsx, .ods, .xls), ein JSON-Array oder JSON Lines; `-` liest die Standardeingabe"
    ))]
    file: PathBuf,
    #[arg(long)]
    #[arg(help = say(
        "Check every row and store nothing",
        "Jede Zeile prüfen und nichts speichern"
    ))]
    dry_run: bool,
    #[arg(long)]
    #[arg(help = say(
        "A changed row with a known key moves its timer, and is no conflict",
        "Eine geänderte Zeile mit bekanntem Schlüssel verschiebt ihren Timer und ist kein Konflikt"
    ))]
    update: bool,
    #[arg(long, visible_alias = "yes")]
    #[arg(help = say(
        "Import rows that are already due even though their actions go out at once",
        "Bereits fällige Zeilen importieren, obwohl ihre Aktionen sofort gesendet werden"
    ))]
    fire_overdue: bool,
    #[arg(long)]
    #[arg(help = say(
        "Leave out the rows whose due date or duration is empty",
        "Zeilen mit leerer Fälligkeit oder Dauer auslassen"
    ))]
    skip_empty: bool,
    #[arg(long, value_name = "TARGET=COLUMN")]
    #[arg(help = say(
        "OPTION=COLUMN, set.PATH=COLUMN for a record field, or skip=COLUMN (repeatable)",
        "OPTION=SPALTE, set.PFAD=SPALTE für ein Feld des Datensatzes, oder skip=SPALTE (mehrfach möglich)"
    ))]
    map: Vec<String>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    options: TimerOptions,
}

pub fn run(args: Args, context: &Context) -> Outcome {
    let settings = Settings {
        reading: args.reading.options_for(&args.file)?,
        mappings: args.map.iter().map(|text| Mapping::parse(text)).collect::<Result<_>>()?,
        skip_empty: args.skip_empty,
        fire_overdue: args.fire_overdue,
        defaults: args.options.into_request()?,
        options: ImportOptions { update: args.update, dry_run: args.dry_run },
    };
    let language = context.language();
    let (source, bar) = open(&args.file, language)?;
    let needs_store = !args.dry_run || context.has_store()?;
    let service = if needs_store { context.service() } else { context.scratch_service() }?;

    let verdict = transfer::import(&service, source, &settings, |stored, total| {
        bar.set_message(language.pick("Storing", "Speichern"));
        bar.set_length(total);
        bar.set_position(stored);
    });
    bar.finish_and_clear();
    match verdict? {
        Verdict::Refused(rows) => refuse(&rows, json!({ "created": 0 }), context),
        Verdict::Unconfirmed(overdue) => ask_to_confirm(overdue, context),
        Verdict::Accepted(summary) => {
            if !args.dry_run {
                context.note_missing_engine(&service);
            }
            note_surprises(&summary, context);
            if summary.overdue.already_due_with_actions > 0 && !args.fire_overdue {
                context.note(&needs_confirmation());
            }
            let mut json = json!(summary);
            json["dry_run"] = args.dry_run.into();
            context.output().answer(&json, |out| describe(out, &summary, args.dry_run))
        }
    }
}

fn ask_to_confirm(overdue: Overdue, context: &Context) -> Outcome {
    let mut json = json!(overdue);
    json["created"] = 0.into();
    context.output().json_only(&json)?;
    let outcome = text!("Nothing was imported.", "Nichts wurde importiert.");
    Err(Failure::Usage(outcome.then(&already_due(overdue)).then(&needs_confirmation())))
}

fn already_due(overdue: Overdue) -> Text {
    let Overdue { already_due: rows, already_due_with_actions: with_actions, .. } = overdue;
    let line = overdue.first_due_line.unwrap_or_default();
    let count = text!(
        "Rows that are already due, and fire at once (the first is on line {line}): {rows}.",
        "Zeilen, die schon fällig sind und sofort auslösen (die erste ist Zeile {line}): {rows}."
    );
    if with_actions == 0 {
        return count;
    }
    count.then(&text!("With an action: {with_actions}.", "Davon mit Aktion: {with_actions}."))
}

fn needs_confirmation() -> Text {
    text!(
        "To have those actions go out, import with --fire-overdue (or --yes). Otherwise remove the rows or their action.",
        "Sollen diese Aktionen hinausgehen, importieren Sie mit --fire-overdue (oder --yes). Entfernen Sie sonst die Zeilen oder ihre Aktion."
    )
}

fn note_surprises(summary: &Summary, context: &Context) {
    let Summary { imported, skipped, notable, .. } = summary;
    if *imported == Imported::default() && *skipped == 0 {
        context.note(&text!("The file has no rows.", "Die Datei enthält keine Zeilen."));
    }
    if summary.overdue.already_due > 0 {
        context.note(&already_due(summary.overdue));
    }
    let line = summary.first_skipped_line.unwrap_or_default();
    let no_names = Sample::default();
    let surprises = [
        (
            imported.failed,
            &notable.failed,
            text!(
                "Timers in error, as their field is empty or their script failed (`waitdeck stuck` says why; --skip-empty leaves out new rows without a due date):",
                "Timer mit Fehler, weil ihr Feld leer ist oder ihr Skript scheiterte (`waitdeck stuck` nennt den Grund; --skip-empty lässt neue Zeilen ohne Fälligkeit aus):"
            ),
        ),
        (
            imported.ended,
            &notable.ended,
            text!(
                "Changed rows whose timer has ended, and stays as it is:",
                "Geänderte Zeilen, deren Timer schon beendet ist und unverändert bleibt:"
            ),
        ),
        (
            *skipped,
            &no_names,
            text!(
                "Rows left out as they give no due time (the first is on line {line}):",
                "Ausgelassene Zeilen ohne Fälligkeit (die erste ist Zeile {line}):"
            ),
        ),
        (
            notable.left_waiting.count,
            &notable.left_waiting,
            text!(
                "Of those, rows whose timer keeps its old due time until you cancel it:",
                "Davon Zeilen, deren Timer seine alte Fälligkeit behält, bis Sie ihn stornieren:"
            ),
        ),
        (
            notable.without_key.count,
            &notable.without_key,
            text!(
                "Rows without a key, which each import creates again:",
                "Zeilen ohne Schlüssel, die jeder Import erneut anlegt:"
            ),
        ),
    ];
    for (count, sample, what) in surprises.into_iter().filter(|(count, ..)| *count > 0) {
        let mut note = what.then(&Text::verbatim(format!("{count}.")));
        for NamedRow { line, name } in &sample.first {
            let name = excerpt(name);
            note = note.then(&text!("Line {line}: \"{name}\".", "Zeile {line}: „{name}“."));
        }
        if sample.count > sample.first.len() as u64 {
            note = note.then(&Text::verbatim("…".to_owned()));
        }
        context.note(&note);
    }
}

fn describe(out: &mut Output, summary: &Summary, is_dry_run: bool) -> io::Result<()> {
    let language = out.style.language;
    let Imported { created, updated, unchanged, .. } = summary.imported;
    let dry_run = dry_run_label(is_dry_run, language);
    out.line(&tr!(
        language,
        "{dry_run}{created} created, {updated} updated, {unchanged} unchanged.",
        "{dry_run}{created} angelegt, {updated} geändert, {unchanged} unverändert."
    ))?;
    let Some(layout) = &summary.layout else { return Ok(()) };
    let options = layout.options.iter().map(|(option, heading)| {
        if heading.eq_ignore_ascii_case(option) {
            (*option).to_owned()
        } else {
            format!("{heading} → {option}")
        }
    });
    let [sheet, header] = place_of_table(layout.sheet.as_deref(), layout.header_line, language);
    let units =
        layout.units.iter().map(|(heading, unit)| format!("{heading}: {}", <&str>::from(*unit)));
    let rows = [
        sheet,
        header,
        (language.pick("Options", "Optionen"), options.collect::<Vec<_>>().join(", ")),
        (language.pick("Record fields", "Datensatzfelder"), layout.fields.join(", ")),
        (
            language.pick("Due by field", "Fällig nach Feld"),
            layout.due_field.clone().unwrap_or_default(),
        ),
        date_orders(&layout.date_orders, language),
        (language.pick("Units", "Einheiten"), units.collect::<Vec<_>>().join(", ")),
    ];
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    out.rows(2, rows.map(|(label, value)| [label.to_owned(), value]))
}
