//! What `record import` says about the SLA clocks of its records.

use super::context::Context;
use super::import_file::Detail;
use super::sections::show_clocks_command;
use crate::service::RecordsImported;
use crate::text::{Language, Text, excerpt, steers};
use crate::transfer::records::{ClockExample, ClockSummary, Summary};
use crate::{text, tr};

pub fn details(clocks: &ClockSummary, is_dry_run: bool, language: Language) -> Vec<Detail> {
    let ClockSummary { started, stuck, records_without_clock, records_unknown, .. } = clocks;
    let mut counts = if is_dry_run {
        tr!(language, "{started} would start", "{started} würden starten")
    } else {
        tr!(language, "{started} started", "{started} gestartet")
    };
    if clocks.started_by_sla.len() > 1 && *started > 0 {
        let each = clocks.started_by_sla.iter().map(|(sla, count)| format!("{sla} {count}"));
        counts = format!("{counts} ({})", each.collect::<Vec<_>>().join(", "));
    }
    let ClockSummary { ended, removed, .. } = clocks;
    if *ended > 0 {
        counts += &tr!(language, ", {ended} earlier ones ended", ", {ended} frühere beendet");
    }
    if *removed > 0 {
        counts += &tr!(language, ", {removed} removed", ", {removed} entfernt");
    }
    counts += &tr!(
        language,
        ", {stuck} stuck; records without a clock: {records_without_clock}",
        ", {stuck} festgefahren; Datensätze ohne Uhr: {records_without_clock}"
    );
    let not_counted = match (records_unknown, is_dry_run) {
        (0, _) => String::new(),
        (count, true) => tr!(
            language,
            "records that the dry run did not try: {count}",
            "im Probelauf nicht geprüfte Datensätze: {count}"
        ),
        (count, false) => tr!(
            language,
            "records that the engine is still working on: {count}",
            "Datensätze, an denen die Engine noch arbeitet: {count}"
        ),
    };
    vec![
        (language.pick("Clocks", "Uhren"), counts),
        (language.pick("Not counted", "Nicht gezählt"), not_counted),
    ]
}

pub fn note_problems(summary: &Summary, context: &Context) {
    let clocks = summary.clocks.as_ref();
    let count = summary.stuck.or(clocks.map(|clocks| clocks.stuck)).unwrap_or_default();
    let message = if summary.dry_run {
        text!(
            "SLA clocks that would be stuck: {count}.",
            "SLA-Uhren, die festhängen würden: {count}."
        )
    } else {
        text!(
            "SLA clocks that are stuck: {count}. `waitdeck stuck` says why.",
            "SLA-Uhren, die festhängen: {count}. `waitdeck stuck` nennt den Grund."
        )
    };
    match clocks.and_then(|clocks| clocks.first_stuck.as_ref()) {
        Some(example) => context.warn(&with_example(&message, example)),
        None if count > 0 => context.warn(&message),
        None => {}
    }
    if let Some(clocks) = clocks {
        note_records_without_clock(summary, clocks, context);
    }
}

/// Some closed tickets without a clock are usual. A file that gives none at all is suspect.
fn note_records_without_clock(summary: &Summary, clocks: &ClockSummary, context: &Context) {
    let Some(example) = &clocks.first_without_clock else { return };
    let count = clocks.records_without_clock;
    let mut message =
        text!("Records without an SLA clock: {count}.", "Datensätze ohne SLA-Uhr: {count}.");
    let RecordsImported { new, changed, unchanged, .. } = summary.counts;
    // A changed record that was not counted may well have a clock.
    let uncounted_new = if changed == 0 { clocks.records_unknown } else { 0 };
    let has_none_at_all = count + uncounted_new == new + changed + unchanged;
    if has_none_at_all {
        message = message.then(&text!(
            "Check that the conditions use the names and values of the file's fields; --map renames a column.",
            "Prüfen Sie, ob die Bedingungen die Namen und Werte der Felder aus der Datei nennen; --map benennt eine Spalte um."
        ));
    }
    if !summary.dry_run {
        let command = show_clocks_command(&example.key);
        message = message.then(&text!("`{command}` says why.", "`{command}` nennt den Grund."));
    }
    let message = with_example(&message, example);
    if has_none_at_all { context.warn(&message) } else { context.note(&message) }
}

fn with_example(message: &Text, example: &ClockExample) -> Text {
    let key = excerpt(&example.key);
    Text::each(|language| {
        let mut lines = vec![message.get(language).to_owned()];
        for cause in &example.causes {
            // A thrown message must not pass for a line of this program's own.
            let line = format!("  {key}, {}: {}", cause.sla, cause.why.get(language));
            lines.push(line.replace(steers, " "));
        }
        lines.join("\n")
    })
}
