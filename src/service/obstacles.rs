//! What keeps the whole store from working: the config, or the engine.

use std::time::{Duration, Instant};

use super::Service;
use crate::clock::Clock;
use crate::engine::SILENCE;
use crate::model::{Catalog, Obstacle};
use crate::store::{Badge, MissingAction, View};
use crate::text::Text;
use crate::{Result, text};

/// An engine that works writes many heartbeats within this time.
const WAIT_FOR_HEARTBEAT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(20);

impl Service {
    pub(super) fn obstacles(&self, view: &View) -> Result<Vec<Obstacle>> {
        let refusal = if self.is_read_only { None } else { self.core.configs.refusal(view)? };
        let badge = self.core.store.engine_badge();
        let failure = badge.as_ref().and_then(failure_on_badge);
        let messages = [refusal, failure, badge.and_then(|badge| badge.not_delivering)];
        Ok(messages.into_iter().flatten().map(|message| Obstacle { message }).collect())
    }

    /// Tells why the process that runs the engine fires no timers. It is None if that process does
    /// fire them, or if there is none.
    pub(crate) fn engine_failure(&self) -> Option<Text> {
        failure_on_badge(&self.core.store.engine_badge()?)
    }

    /// Waits for the engine's next heartbeat, and then tells why it fires no timers, if it does
    /// not.
    pub(super) fn probe_engine(&self) -> Option<Text> {
        let first = self.core.store.engine_badge()?;
        let began = Instant::now();
        while began.elapsed() < WAIT_FOR_HEARTBEAT {
            let badge = self.core.store.engine_badge()?;
            if badge.heartbeat != first.heartbeat {
                return failure_on_badge(&badge);
            }
            std::thread::sleep(POLL);
        }
        Some(not_answering(&first))
    }

    /// Lists the actions that live work needs and that the store's config lacks.
    pub(super) fn missing_actions(&self, view: &View) -> Result<Vec<MissingAction>> {
        if !view.config()?.is_some_and(|config| config.lacks_actions) {
            return Ok(Vec::new());
        }
        view.missing_actions(&*self.core.configs.in_force(view)?)
    }

    /// Gives one sentence for each action that live work needs, and each workflow that a series
    /// starts, if `catalog` lacks it.
    pub(crate) fn definitions_missing_from(&self, catalog: &Catalog) -> Result<Vec<Text>> {
        self.read(|view| {
            let mut missing: Vec<_> =
                view.missing_actions(catalog)?.iter().map(missing_action).collect();
            missing.extend(missing_workflows(&view, catalog)?);
            Ok(missing)
        })
    }
}

/// Gives one sentence for each workflow that a live series starts and that `catalog` lacks.
pub(super) fn missing_workflows(view: &View, catalog: &Catalog) -> Result<Vec<Text>> {
    let mut used = view.series_by_workflow()?;
    used.retain(|name, _| catalog.workflows.get(name).is_none());
    let sentences = used.iter().map(|(name, series)| text!(
        "The config has no workflow {name}, which live series start: {series}. Each goes to error when it is next due, unless the config has it again.",
        "Die Konfiguration enthält keinen Workflow {name}, den aktive Serien starten: {series}. Jede schlägt bei ihrer nächsten Fälligkeit fehl, sofern er nicht wieder eingetragen ist."
    ));
    Ok(sentences.collect())
}

fn failure_on_badge(badge: &Badge) -> Option<Text> {
    let silence = Clock::system().now() - badge.heartbeat;
    if silence > crate::clock::Duration::from_seconds(SILENCE.as_secs_f64()) {
        return Some(not_answering(badge));
    }
    let pid = badge.info.pid;
    let failing =
        text!("The engine in process {pid} is failing.", "Die Engine in Prozess {pid} scheitert.");
    badge.failure.as_ref().map(|cause| failing.then(cause))
}

fn not_answering(badge: &Badge) -> Text {
    let pid = badge.info.pid;
    text!(
        "Process {pid} holds the engine but does not answer, so no timer fires. It may be stopped: continue it, or end it.",
        "Prozess {pid} hält die Engine, antwortet aber nicht; daher löst kein Timer aus. Er ist vielleicht angehalten: Setzen Sie ihn fort, oder beenden Sie ihn."
    )
}

pub(super) fn missing_action(action: &MissingAction) -> Text {
    let MissingAction { name, timers, runs, deliveries } = action;
    text!(
        "The config has no action {name}, which live work needs (timers: {timers}, runs: {runs}, deliveries: {deliveries}). Its deliveries wait until the config has it again.",
        "Die Konfiguration enthält keine Aktion {name}, die noch gebraucht wird (Timer: {timers}, Läufe: {runs}, Zustellungen: {deliveries}). Ihre Zustellungen warten, bis sie wieder eingetragen ist."
    )
}
