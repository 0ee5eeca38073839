//! A config's plan in words: a few sections for the command line, and a summary for the console.

use std::collections::BTreeMap;

use super::plan_slas::sla_sections;
use super::plan_terms::{PlanSection, Reader, counts, first_rows};
use super::report::attainment;
use crate::model::{
    ChangeKind, ConfigPlan, DefinitionKind, MigrationEffects, PlannedTimer, Recalculation,
    RunGroup, RunTotals, flag_with_text,
};
use crate::text::{Language, excerpt};
use crate::tr;

/// Definitions and groups of runs are few, and each of them matters.
const GROUPS_SHOWN: usize = 20;

/// Gives a section for each thing that would change, with its first rows.
pub fn plan_sections(plan: &ConfigPlan, reader: Reader) -> Vec<PlanSection> {
    let mut sections = vec![definitions(plan, reader.language)];
    sections.extend(applying(plan, reader.language));
    let timers_now = reader.language.pick("Timers", "Timer");
    sections.extend(timers(timers_now, &plan.recalculation, reader));
    sections.extend(runs(&plan.run_totals, reader.language));
    let timers_then = reader.language.pick("Timers of migrated runs", "Timer migrierter Läufe");
    sections.extend(timers(timers_then, &plan.after_migration, reader));
    sections.extend(sla_sections(plan, reader));
    sections
}

fn definitions(plan: &ConfigPlan, language: Language) -> PlanSection {
    if plan.definitions.is_empty() {
        return PlanSection::titled(tr!(
            language,
            "No definition would change. Actions are compared by their names alone.",
            "Keine Definition würde sich ändern. Aktionen werden nur nach Namen verglichen."
        ));
    }
    let mut section = PlanSection::titled(tr!(language, "Definitions", "Definitionen"));
    for definition in plan.definitions.iter().take(GROUPS_SHOWN) {
        let change = match definition.change {
            ChangeKind::Added => language.pick("added", "neu"),
            ChangeKind::Changed => language.pick("changed", "geändert"),
            ChangeKind::Removed => language.pick("removed", "entfernt"),
        };
        let kind = kind_name(definition.kind, language);
        section.rows.push([change.to_owned(), kind.to_owned(), definition.name.clone()]);
    }
    section.note_rest(plan.definitions.len() as u64, language);
    section
}

fn kind_name(kind: DefinitionKind, language: Language) -> &'static str {
    match kind {
        DefinitionKind::Schedule => language.pick("schedule", "Zeitplan"),
        DefinitionKind::Alias => language.pick("alias", "Alias"),
        DefinitionKind::RelativeDuration => language.pick("relative duration", "relative Dauer"),
        DefinitionKind::Property => language.pick("property", "Eigenschaft"),
        DefinitionKind::Action => language.pick("action", "Aktion"),
        DefinitionKind::Workflow => language.pick("workflow", "Workflow"),
        DefinitionKind::Sla => "SLA",
        DefinitionKind::Engine => language.pick("thresholds", "Schwellenwerte"),
    }
}

fn applying(plan: &ConfigPlan, language: Language) -> Option<PlanSection> {
    if plan.definitions.is_empty() {
        return None;
    }
    let mut section =
        PlanSection::titled(tr!(language, "`config apply` by itself", "`config apply` allein"));
    section.notes.push(tr!(
        language,
        "New work follows the new definitions. What is live keeps its own, and no timer moves.",
        "Neues folgt den neuen Definitionen. Aktives behält die seinen, und kein Timer verschiebt sich."
    ));
    if plan.definitions.iter().any(|definition| {
        definition.kind == DefinitionKind::Sla && definition.change != ChangeKind::Removed
    }) {
        section.notes.push(tr!(
            language,
            "A record that has no clock for an SLA gets those of its history, without past alerts.",
            "Ein Datensatz ohne Uhr für ein SLA erhält die seines Verlaufs, ohne vergangene Warnungen."
        ));
    }
    Some(section)
}

/// `subject` says whose timers these are.
fn timers(subject: &str, plan: &Recalculation, reader: Reader) -> Vec<PlanSection> {
    let Reader { language, .. } = reader;
    let totals = &plan.timer_totals;
    let of_kind = |at_once: bool| {
        let timers = plan.timers.iter().filter(move |timer| timer.fires_at_once == at_once);
        first_rows(timers.map(|timer| timer_row(timer, reader)))
    };
    let mut sections = Vec::new();
    if totals.moving > 0 {
        let (moving, at_once) = (totals.moving, totals.firing_at_once);
        let mut section = PlanSection::titled(tr!(
            language,
            "{subject} that `recalculate` would move: {moving}",
            "{subject}, die `recalculate` verschieben würde: {moving}"
        ));
        section.rows = of_kind(false);
        section.note_rest(moving - at_once, language);
        if totals.outdated_already > 0 {
            section.notes.push(tr!(
                language,
                "Outdated under the config in force too: {}.",
                "Schon unter der geltenden Konfiguration veraltet: {}.",
                totals.outdated_already
            ));
        }
        sections.push(section);
    }
    if totals.firing_at_once > 0 {
        let mut section = PlanSection::titled(tr!(
            language,
            "Those of them that would fire at once: {}",
            "Davon würden sofort auslösen: {}",
            totals.firing_at_once
        ));
        section.rows = of_kind(true);
        section.note_rest(totals.firing_at_once, language);
        section.notes.push(sent(&totals.sends, &totals.may_send, language));
        sections.push(section);
    }
    if totals.failing > 0 {
        let mut section = PlanSection::titled(tr!(
            language,
            "{subject} that would fail to get a new time, and keep theirs: {}",
            "{subject}, die keine neue Zeit bekämen und ihre behalten: {}",
            totals.failing
        ));
        section.rows = first_rows(plan.failing_timers.iter().map(|timer| {
            [format!("#{}", timer.id), timer.name.clone(), timer.error.get(language).to_owned()]
        }));
        section.note_rest(totals.failing, language);
        sections.push(section);
    }
    sections
}

fn timer_row(timer: &PlannedTimer, reader: Reader) -> [String; 3] {
    let change = reader.change(Some(timer.old), Some(timer.new));
    [format!("#{}", timer.id), timer.name.clone(), change]
}

fn sent(
    certain: &BTreeMap<String, u64>,
    possible: &BTreeMap<String, u64>,
    language: Language,
) -> String {
    let mut sentences = Vec::new();
    if !certain.is_empty() {
        let certain = counts(certain);
        sentences.push(tr!(language, "They would send: {certain}.", "Sie senden: {certain}."));
    }
    if !possible.is_empty() {
        let possible = counts(possible);
        sentences.push(tr!(
            language,
            "Their runs may send: {possible}.",
            "Ihre Läufe senden womöglich: {possible}."
        ));
    }
    if sentences.is_empty() {
        return tr!(language, "They would send nothing.", "Sie senden nichts.");
    }
    sentences.join(" ")
}

fn runs(totals: &RunTotals, language: Language) -> Option<PlanSection> {
    if totals.outdated == 0 {
        return None;
    }
    let mut section = PlanSection::titled(tr!(
        language,
        "Runs that would be outdated: {}. `workflow migrate` can move {}, and refuses {}.",
        "Läufe, die veraltet wären: {}. `workflow migrate` kann {} umstellen und lehnt {} ab.",
        totals.outdated,
        totals.can_migrate,
        totals.cannot_migrate
    ));
    let groups = totals.groups.iter().take(GROUPS_SHOWN);
    section.rows = groups.map(|group| group_row(group, language)).collect();
    section.note_rest(totals.groups.len() as u64, language);
    if totals.retried > 0 {
        section.notes.push(tr!(
            language,
            "Runs that have failed, and are tried again when they migrate: {}.",
            "Fehlgeschlagene Läufe, die beim Migrieren erneut versucht werden: {}.",
            totals.retried
        ));
    }
    section.notes.extend(migration_effects(&totals.at_once, language));
    for group in totals.groups.iter().take(GROUPS_SHOWN).filter(|group| !group.map.is_empty()) {
        let flags: Vec<_> = group.map.iter().map(|pair| flag_with_text("map", pair)).collect();
        section.notes.push(tr!(
            language,
            "If a step of {} was renamed, migrate its runs with {}",
            "Ist ein Schritt von {} umbenannt, migrieren Sie dessen Läufe mit {}",
            group.workflow,
            flags.join(" ")
        ));
    }
    Some(section)
}

/// Gives a sentence for each thing that a migration would do at once.
fn migration_effects(effects: &MigrationEffects, language: Language) -> Vec<String> {
    let MigrationEffects { finished, cancelled, failing, failure, sends, untried } = effects;
    let mut sentences = Vec::new();
    if *cancelled > 0 {
        sentences.push(tr!(
            language,
            "Runs that the migration would cancel at once: {cancelled}.",
            "Läufe, die die Migration sofort stornieren würde: {cancelled}."
        ));
    }
    if *finished > 0 {
        sentences.push(tr!(
            language,
            "Runs that would finish at once: {finished}.",
            "Läufe, die sofort fertig würden: {finished}."
        ));
    }
    if !sends.is_empty() {
        let sends = counts(sends);
        sentences.push(tr!(
            language,
            "The migration would send at once: {sends}.",
            "Die Migration würde sofort senden: {sends}."
        ));
    }
    if let Some(failure) = failure {
        let failure = failure.get(language);
        sentences.push(tr!(
            language,
            "Runs that would fail after it: {failing}. The first: {failure}",
            "Läufe, die danach fehlschlügen: {failing}. Der erste: {failure}"
        ));
    }
    if *untried > 0 {
        sentences.push(tr!(
            language,
            "Runs whose migration was not tried, and which may end, send or fail: {untried}.",
            "Läufe, deren Migration nicht erprobt wurde und die enden, senden oder fehlschlagen können: {untried}."
        ));
    }
    sentences
}

fn group_row(group: &RunGroup, language: Language) -> [String; 3] {
    let mut ids: Vec<_> = group.first.iter().map(|id| format!("#{id}")).collect();
    if group.runs > ids.len() as u64 {
        ids.push("…".to_owned());
    }
    let verdict = match &group.cause {
        Some(cause) => cause.get(language).to_owned(),
        None => tr!(language, "They can migrate.", "Sie lassen sich migrieren."),
    };
    [group.workflow.clone(), format!("{} ({})", group.runs, ids.join(" ")), verdict]
}

/// Says in a few short sentences what would change.
pub fn plan_summary(plan: &ConfigPlan, language: Language) -> String {
    let (timers, runs) = (&plan.recalculation.timer_totals, &plan.run_totals);
    let mut sentences = vec![tr!(
        language,
        "Definitions that differ: {}.",
        "Abweichende Definitionen: {}.",
        plan.definitions.len()
    )];
    if timers.moving > 0 {
        sentences.push(tr!(
            language,
            "Timers to recalculate: {} ({} would fire at once).",
            "Neu zu berechnende Timer: {} ({} würden sofort auslösen).",
            timers.moving,
            timers.firing_at_once
        ));
    }
    if timers.failing > 0 {
        sentences.push(tr!(
            language,
            "Timers that would get no new time: {}.",
            "Timer, die keine neue Zeit bekämen: {}.",
            timers.failing
        ));
    }
    if runs.outdated > 0 {
        sentences.push(tr!(
            language,
            "Outdated runs: {} ({} cannot migrate).",
            "Veraltete Läufe: {} ({} nicht migrierbar).",
            runs.outdated,
            runs.cannot_migrate
        ));
        sentences.extend(migration_effects(&runs.at_once, language));
    }
    for sla in plan.slas.iter().take(3) {
        let [before, after] = [sla.before, sla.after].map(|figures| {
            attainment(figures.met, figures.breached, language).unwrap_or("-".to_owned())
        });
        sentences.push(tr!(
            language,
            "SLA {}: last quarter {before}, would be {after}; breached at once: {}.",
            "SLA {}: letztes Quartal {before}, wäre {after}; sofort verletzt: {}.",
            excerpt(&sla.sla),
            sla.live.breached_at_once
        ));
    }
    if !plan.warnings.is_empty() {
        sentences.push(tr!(language, "Warnings: {}.", "Warnungen: {}.", plan.warnings.len()));
    }
    sentences.join(" ")
}
