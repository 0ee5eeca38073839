//! `report`.

use std::io::Write;

use chrono::{Datelike, NaiveTime};

use super::context::Context;
use super::failure::Outcome;
use super::help::say;
use super::options::naming_the_option;
use super::output::headings;
use super::table_format::TableFormat;
use crate::calendar::Zone;
use crate::model::{ReportQuery, ReportRequest, SlaReport};
use crate::text::Text;
use crate::transfer::{records, report_csv};
use crate::{text, views};

#[derive(Debug, clap::Args)]
#[command(mut_arg("delimiter", |flag| flag.help(say(
    "Between the cells of CSV; a German Excel expects the semicolon, which brings decimal commas [default: ,]",
    "Zwischen den Zellen von CSV; ein deutsches Excel erwartet das Semikolon, mit dem auch Dezimalkommas gelten [Standard: ,]"
))))]
pub struct Args {
    #[arg(long, value_name = "DATE")]
    #[arg(help = say(
        "The period's start: a date, or a duration such as 30d for that long ago [default: the beginning]",
        "Der Beginn des Zeitraums: ein Datum, oder eine Dauer wie 30d für so lange zurück [Standard: von Anfang an]"
    ))]
    from: Option<String>,
    #[arg(long, value_name = "DATE")]
    #[arg(help = say(
        "The period's end, which is NOT included: March ends with --to 2027-04-01 [default: now]",
        "Das Ende des Zeitraums, das NICHT dazugehört: Der März endet mit --to 2027-04-01 [Standard: jetzt]"
    ))]
    to: Option<String>,
    #[arg(long, value_name = "MONTH", conflicts_with_all = ["from", "to"])]
    #[arg(help = say("One whole month, such as 2027-03", "Ein ganzer Monat, etwa 2027-03"))]
    month: Option<String>,
    #[arg(long, value_name = "FIELD,...")]
    #[arg(help = say(
        "Group by these record fields, or the headings they were imported from; `month` groups by the month",
        "Nach diesen Feldern gruppieren, oder nach den Überschriften, aus denen sie importiert wurden; `month` gruppiert nach Monat"
    ))]
    by: Vec<String>,
    #[arg(long, value_name = "FILTER", allow_hyphen_values = true)]
    #[arg(help = say(
        "Count only the clocks that match, such as 'sla:resolve .team:munich'",
        "Nur die passenden Uhren zählen, etwa 'sla:resolve .team:munich'"
    ))]
    filter: Option<String>,
    #[arg(long, value_name = "NAME")]
    #[arg(help = say(
        "The zone of dates and months [default: the config's console.zone, else the machine's]",
        "Die Zeitzone der Datumsangaben und Monate [Standard: console.zone der Konfiguration, sonst die des Rechners]"
    ))]
    zone: Option<String>,
    #[command(flatten)]
    format: TableFormat,
}

pub fn run(args: &Args, context: &Context) -> Outcome {
    args.format.check(context.globals.json)?;
    let zone = args.zone.as_deref().map_or(Ok(context.viewer_zone()), Zone::parse);
    let by = args.by.join(",");
    let query = ReportQuery {
        from: args.from.as_deref(),
        to: args.to.as_deref(),
        month: args.month.as_deref(),
        by: (!args.by.is_empty()).then_some(&by),
        filter: args.filter.as_deref(),
        zone: zone.map_err(|error| naming_the_option(error.at("zone")))?,
    };
    let service = context.existing_service()?;
    let mut request = query.read(service.now()).map_err(naming_the_option)?;
    records::group_by_fields(&service, &mut request)?;
    let report = service.report(&request).map_err(naming_the_option)?;

    let language = context.language();
    let mut notes = views::report_notes(&report, &request, language);
    notes.extend(last_day_is_left_out(&request).map(|note| note.get(language).to_owned()));
    if report.rows.is_empty() {
        let has_slas = !service.catalog().slas.is_empty();
        notes.insert(0, views::report_is_empty(has_slas, &request, language));
    }
    if !args.format.is_csv() && !context.globals.json {
        return print_table(&report, &request, &notes, context);
    }
    if request.from.is_some() || request.to.is_some() {
        notes.insert(0, views::report_period(&request, language));
    }
    // They come first, so that a reader who closes the pipe early is told too.
    for note in notes {
        context.note(&Text::verbatim(note));
    }
    if context.globals.json {
        return print_rows(&report, &request, context);
    }
    let mut out = context.output();
    args.format.start_csv(&mut out)?;
    out.write_all(&report_csv(&report, &request, args.format.delimiter())?)?;
    Ok(out.flush()?)
}

/// Whoever ends a period with a month's last day most likely means that day too.
fn last_day_is_left_out(request: &ReportRequest) -> Option<Text> {
    let end = request.zone.local(request.to?);
    let (last, next) = (end.date(), end.date().succ_opt()?);
    (end.time() == NaiveTime::MIN && next.day() == 1).then(|| {
        text!(
            "--to is not included, so {last} is not counted. To count it, write --to {next}.",
            "--to zählt nicht mit, daher fehlt der {last}. Mit --to {next} wird er gezählt."
        )
    })
}

/// The notes are part of the table, so that they stay with it in a file or a mail.
fn print_table(
    report: &SlaReport,
    request: &ReportRequest,
    notes: &[String],
    context: &Context,
) -> Outcome {
    let mut out = context.output();
    out.line(&views::report_period(request, context.language()))?;
    if !report.rows.is_empty() {
        out.line("")?;
    }
    out.flush()?;
    print_rows(report, request, context)?;
    if !notes.is_empty() {
        out.line("")?;
    }
    for note in notes {
        out.line(note)?;
    }
    Ok(out.flush()?)
}

fn print_rows(report: &SlaReport, request: &ReportRequest, context: &Context) -> Outcome {
    let language = context.language();
    let mut list = context.output().list(&headings(&views::report_headings(request, language)));
    for row in &report.rows {
        list.push(row, || views::report_cells(row, request, language))?;
    }
    Ok(list.flush()?)
}
