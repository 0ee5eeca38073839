//! The SLAs of a config's plan in words.

use super::plan_terms::{PlanSection, Reader, counts, first_rows};
use super::report::{attainment, report_notes, report_period};
use crate::model::{ConfigPlan, PeriodFigures, PlannedSla, ReportRequest, SlaReport};
use crate::text::{Language, excerpt};
use crate::tr;

pub fn sla_sections(plan: &ConfigPlan, reader: Reader) -> Vec<PlanSection> {
    if plan.slas.is_empty() {
        return Vec::new();
    }
    let mut sections = vec![attainments(plan, reader)];
    sections.extend(plan.slas.iter().map(|sla| live_clocks(sla, reader)));
    sections
}

fn attainments(plan: &ConfigPlan, Reader { language, zone }: Reader) -> PlanSection {
    let request = ReportRequest { from: plan.from, to: plan.to, zone, ..ReportRequest::default() };
    let mut section = PlanSection::titled(tr!(
        language,
        "Attainment, as it is and with all clocks migrated",
        "Quote, wie sie ist und mit allen Uhren migriert"
    ));
    section.notes.push(report_period(&request, language));
    for PlannedSla { sla, before, after, .. } in &plan.slas {
        let would_be = format!("→ {}", figures(after, language));
        section.rows.push([sla.clone(), figures(before, language), would_be]);
    }
    let is_empty = |sla: &PlannedSla| sla.before.attainment.or(sla.after.attainment).is_none();
    if plan.slas.iter().all(is_empty) {
        section.notes.push(tr!(
            language,
            "No clock stopped in this period, or would have. --from and --to choose another.",
            "In diesem Zeitraum stoppte keine Uhr, auch nicht neu gerechnet. --from und --to wählen einen anderen."
        ));
    }
    let report = SlaReport { pruned_before: plan.pruned_before, ..SlaReport::default() };
    section.notes.extend(report_notes(&report, &request, language));
    section
}

fn figures(figures: &PeriodFigures, language: Language) -> String {
    let PeriodFigures { met, breached, .. } = *figures;
    match attainment(met, breached, language) {
        Some(share) => tr!(
            language,
            "{share} ({met} met, {breached} breached)",
            "{share} ({met} eingehalten, {breached} verletzt)"
        ),
        None => tr!(language, "none stopped", "keine gestoppt"),
    }
}

fn live_clocks(sla: &PlannedSla, reader: Reader) -> PlanSection {
    let Reader { language, .. } = reader;
    let (name, live) = (excerpt(&sla.sla), &sla.live);
    let command = if sla.to_migrate > 0 { "sla migrate" } else { "config apply" };
    let mut section = PlanSection::titled(tr!(
        language,
        "Live clocks of {name} after `{command}`: {} with another due time, {} breached at once",
        "Aktive Uhren von {name} nach `{command}`: {} mit anderer Fälligkeit, {} sofort verletzt",
        live.moving,
        live.breached_at_once
    ));
    let mut clocks: Vec<_> = sla.clocks.iter().collect();
    clocks.sort_by_key(|clock| !clock.breached_at_once);
    section.rows = first_rows(clocks.into_iter().map(|clock| {
        let mut change = reader.change(clock.old, clock.new);
        if clock.breached_at_once {
            change.push_str(language.pick(", breached", ", verletzt"));
        }
        let id = clock.id.map_or(tr!(language, "new", "neu"), |id| format!("#{id}"));
        [id, clock.record.clone(), change]
    }));
    let others = [
        (live.no_longer_breached, language.pick("No longer breached", "Nicht mehr verletzt")),
        (live.starting, language.pick("New live clocks", "Neue aktive Uhren")),
        (live.ending, language.pick("No longer live", "Nicht mehr aktiv")),
    ];
    for (count, label) in others.into_iter().filter(|(count, _)| *count > 0) {
        section.notes.push(format!("{label}: {count}."));
    }
    if !live.sends.is_empty() {
        let sends = counts(&live.sends);
        section.notes.push(tr!(
            language,
            "Alerts that would be sent at once: {sends}.",
            "Warnungen, die sofort gesendet würden: {sends}."
        ));
    }
    section.notes.extend(stuck(sla, language));
    section
}

fn stuck(sla: &PlannedSla, language: Language) -> Vec<String> {
    if sla.stuck == 0 {
        return Vec::new();
    }
    let mut notes = vec![tr!(
        language,
        "Clocks that would be stuck, and in no attainment: {}.",
        "Uhren, die festgefahren und in keiner Quote wären: {}.",
        sla.stuck
    )];
    for stuck in &sla.stuck_causes {
        let (clocks, record) = (stuck.clocks, excerpt(&stuck.record));
        let cause = stuck.cause.get(language);
        notes.push(tr!(
            language,
            "  {clocks}, such as on {record}: {cause}",
            "  {clocks}, etwa bei {record}: {cause}"
        ));
    }
    notes
}
