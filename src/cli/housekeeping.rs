//! `doctor`, `backup`, `restore`, `prune`, `completions` and `man`.

use std::io::Write;
use std::path::Path;

use clap::CommandFactory;
use serde_json::json;

use super::commands::Arguments;
use super::config;
use super::context::Context;
use super::failure::{Outcome, cannot_read, cannot_write};
use super::options::naming_the_option;
use super::output::report_written;
use crate::calendar::parse_duration;
use crate::model::{Finding, Verdict};
use crate::service::Pruned;
use crate::text::Text;
use crate::{Error, Result, text};

pub fn doctor(repair: bool, context: &mut Context) -> Outcome {
    if repair {
        context.existing_service()?.repair()?;
    }
    let mut findings = examine_config(context).unwrap_or_else(|error| failed("config", error));
    findings.extend(examine_store(context).unwrap_or_else(|error| failed("store", error)));
    let failures: Vec<_> =
        findings.iter().filter(|finding| finding.verdict == Verdict::Failed).collect();
    let json = json!({ "ok": failures.is_empty(), "findings": findings });
    let printed = context.output().answer(&json, |out| {
        let language = out.style.language;
        let rows = findings.iter().map(|finding| {
            let verdict = match finding.verdict {
                Verdict::Ok => "ok",
                Verdict::Warning => language.pick("warning", "Warnung"),
                Verdict::Failed => language.pick("FAILED", "FEHLER"),
            };
            [verdict, finding.check, finding.message.get(language)].map(str::to_owned)
        });
        out.rows(0, rows)
    });
    let Some(first) = failures.first() else { return printed };
    let checks = failures.iter().map(|finding| finding.check).collect::<Vec<_>>().join(", ");
    let summary = text!("Failed checks: {checks}.", "Fehlgeschlagene Prüfungen: {checks}.");
    Err(Error::unavailable(summary.then(&first.message)).into())
}

fn failed(check: &'static str, error: Error) -> Vec<Finding> {
    vec![Finding { check, verdict: Verdict::Failed, message: error.message }]
}

fn examine_config(context: &mut Context) -> Result<Vec<Finding>> {
    context.load_config()?;
    let finding = |verdict, message| Finding { check: "config", verdict, message };
    let loaded = config::load_status(&context.config_path()?);
    let mut findings = vec![finding(Verdict::Ok, loaded)];
    for warning in &context.config.warnings {
        findings.push(finding(Verdict::Warning, warning.clone()));
    }
    for error in config::errors(context)? {
        findings.push(finding(Verdict::Failed, error));
    }
    Ok(findings)
}

fn examine_store(context: &Context) -> Result<Vec<Finding>> {
    let (verdict, message, service) = if context.has_store()? {
        let path = Text::verbatim(context.store_path()?.display().to_string());
        (Verdict::Ok, path.then(&text!("opens.", "lässt sich öffnen.")), context.service()?)
    } else {
        (Verdict::Warning, context.no_store()?, context.scratch_service()?)
    };
    let mut findings = vec![Finding { check: "store", verdict, message }];
    findings.extend(service.doctor()?);
    Ok(findings)
}

pub fn backup(file: &Path, context: &Context) -> Outcome {
    if !context.has_store()? {
        return Err(Error::not_found(context.no_store()?).into());
    }
    context.service()?.backup(file)?;
    report_written(file, context.output())
}

pub fn restore(file: &Path, context: &Context) -> Outcome {
    // Before the store is opened, so that a mistyped name creates none.
    std::fs::metadata(file).map_err(|error| cannot_read(file, &error))?;
    let service = context.service()?;
    service.restore(file)?;
    let timers = service.summary()?.timers.total();
    let path = service.path().display().to_string();
    let sentence =
        text!("Restored {path}. Timers: {timers}.", "{path} wiederhergestellt. Timer: {timers}.");
    context.output().sentence(&json!({ "path": path, "timers": timers }), &sentence)
}

pub fn prune(older_than: &str, context: &Context) -> Outcome {
    let age =
        parse_duration(older_than).map_err(|error| naming_the_option(error.at("older_than")))?;
    let pruned = context.existing_service()?.prune(age)?;
    let Pruned { timers, runs, versions, clocks } = pruned;
    let sentence = text!(
        "Deleted timers: {timers}, runs: {runs}, versions of records: {versions}, SLA clocks: {clocks}.",
        "Gelöschte Timer: {timers}, Läufe: {runs}, Versionen von Datensätzen: {versions}, SLA-Uhren: {clocks}."
    );
    context.output().sentence(&pruned, &sentence)
}

pub fn completions(shell: clap_complete::Shell, context: &Context) -> Outcome {
    // The generator panics when a write fails, as it does in a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "waitdeck", &mut script);
    let mut out = context.output();
    out.write_all(&script)?;
    Ok(out.flush()?)
}

pub fn man(folder: Option<&Path>, context: &Context) -> Outcome {
    if let Some(folder) = folder {
        let written = std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(Arguments::command(), folder));
        return Ok(written.map_err(|error| cannot_write(folder, &error))?);
    }
    let mut out = context.output();
    clap_mangen::Man::new(Arguments::command()).render(&mut out)?;
    Ok(out.flush()?)
}
