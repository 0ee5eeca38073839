//! Puts the parts of a plan together, with the commands that would carry it out.

use std::sync::Arc;

use crate::model::{Catalog, ConfigPlan, Filter, MigrationEffects, PlanRequest, ReportRequest};
use crate::service::Service;
use crate::service::health::ending_holidays;
use crate::service::slas::check_request;
use crate::text::Text;
use crate::{Result, text};

impl Service {
    /// Says what `new` would change against the store's config. It writes nothing and holds up no
    /// engine, so a read-only handle may ask. A syntax error in one of its scripts is an error.
    ///
    /// ```
    /// use waitdeck::config::Config;
    /// use waitdeck::model::{PlanRequest, TimerRequest};
    /// use waitdeck::service::{Options, Service};
    ///
    /// let service = Service::in_memory(Options::default())?;
    /// let timer = service.create(&TimerRequest {
    ///     name: Some("Review".into()),
    ///     duration: Some("60h".into()),
    ///     schedule: Some("office".into()),
    ///     ..TimerRequest::default()
    /// })?;
    ///
    /// let mornings = "[schedules.office]\nhours = { mon-fri = '08:00-12:00' }";
    /// let config = Config::parse(mornings, ".".as_ref())?;
    /// let plan = service.plan_config(&config.catalog, &PlanRequest::default())?;
    /// let moving = &plan.recalculation.timers[0];
    /// assert!(moving.id == timer.timer.id && moving.new > moving.old);
    /// # Ok::<(), waitdeck::Error>(())
    /// ```
    pub fn plan_config(&self, new: &Catalog, request: &PlanRequest) -> Result<ConfigPlan> {
        let (from, to) = request.period(self.now());
        check_request(&ReportRequest { from, to, ..ReportRequest::default() })?;
        let seen = self.read(|view| self.core.configs.seen_in(&view))?;
        let in_force = seen.stored.as_ref().map(|stored| stored.version.clone());
        // Until the store has a config, this process's own stands in, and that is not in force.
        let old = if in_force.is_some() { seen.catalog.clone() } else { Arc::default() };
        let for_scripts = Arc::new(within_script_limits_of(&old, new));
        if let Some(error) = self.syntax_errors(&for_scripts).into_iter().next() {
            return Err(error);
        }

        let definitions = old.changes_to(new);
        let mut plan = ConfigPlan { in_force, definitions, from, to, ..ConfigPlan::default() };
        plan.warnings = self.stranded_work(&plan.definitions, &old, new)?;
        plan.warnings.extend(ending_holidays(new, self.now()));
        plan.recalculation = self.plan_timers(&old, new, request.limit)?;
        self.plan_runs(&for_scripts, request.limit, &mut plan)?;
        plan.warnings.extend(migration_warning(&plan.run_totals.at_once));
        self.plan_slas(&old, &for_scripts, &mut plan)?;
        plan.commands = commands(&plan);
        Ok(plan)
    }
}

/// A config that is only being tried must not give its scripts more time or memory.
fn within_script_limits_of(old: &Catalog, new: &Catalog) -> Catalog {
    let mut limited = new.clone();
    let policy = &mut limited.policy;
    policy.script_timeout = policy.script_timeout.min(old.policy.script_timeout);
    policy.script_memory_mib = policy.script_memory_mib.min(old.policy.script_memory_mib);
    limited
}

fn migration_warning(effects: &MigrationEffects) -> Option<Text> {
    let MigrationEffects { finished, cancelled, failing, sends, .. } = effects;
    let sends: u64 = sends.values().sum();
    (finished + cancelled + failing + sends > 0).then(|| text!(
        "`workflow migrate` has no undo, and would do at least this at once (runs cancelled: {cancelled}, finished: {finished}, failing: {failing}; deliveries: {sends}). Try it with --dry-run first.",
        "`workflow migrate` lässt sich nicht zurücknehmen und würde sofort mindestens dies bewirken (Läufe abgebrochen: {cancelled}, fertig: {finished}, fehlgeschlagen: {failing}; Zustellungen: {sends}). Prüfen Sie es zuerst mit --dry-run."
    ))
}

/// Runs migrate before the recalculation, since that can outdate their timers.
fn commands(plan: &ConfigPlan) -> Vec<String> {
    let mut commands = Vec::new();
    if !plan.definitions.is_empty() {
        commands.push("config apply".to_owned());
    }
    if plan.run_totals.can_migrate > 0 {
        if !plan.run_totals.at_once.is_quiet() {
            commands.push("workflow migrate --filter is:outdated --dry-run".to_owned());
        }
        commands.push("workflow migrate --filter is:outdated --yes".to_owned());
    }
    if plan.recalculation.timer_totals.moving + plan.after_migration.timer_totals.moving > 0 {
        commands.push("recalculate --filter is:outdated --yes".to_owned());
    }
    // Not `is:outdated`, which does not see a change in what conditions look up.
    let slas = plan.slas.iter().filter(|planned| planned.to_migrate > 0);
    let names: Vec<_> = slas.map(|planned| Filter::quote(&planned.sla)).collect();
    if !names.is_empty() {
        let filter = format!("sla:{}", names.join(","));
        let filter = shlex::try_quote(&filter).unwrap_or_default();
        commands.push(format!("sla migrate --filter {filter} --yes"));
    }
    commands
}
