//! Works out what undoing an act does to one run, or to one timer outside any run. It only reads,
//! so a preview and the undo itself come to the same result.

use super::undo_missed::Missed;
use super::{resolve, series, timers};
use crate::clock::Timestamp;
use crate::model::{
    Act, Catalog, Fields, NextAlert, PauseReason, Run, RunId, RunState, SlaClock, State,
    TargetKind, Timer, Verb,
};
use crate::store::{
    ActPlace, Earlier, EarlierTimer, RunImage, StoredRecord, StoredTimer, View, clock_mark,
};
use crate::text::{Text, excerpt, fold_case};
use crate::{Error, Result, text};

/// Timers and their run as they are to be again. Nothing of it has been saved.
#[derive(Default)]
pub struct Reversal {
    /// The rows of the act that it undoes.
    pub places: Vec<ActPlace>,
    pub timers: Vec<ReturningTimer>,
    /// The run of the timers, also if the act left it as it was.
    pub run: Option<ReturningRun>,
    pub alert: Option<ReturningAlert>,
    pub record: Option<StoredRecord>,
    /// The actions that come back into use, and that the config no longer has.
    pub missing_actions: Vec<String>,
}

pub struct ReturningTimer {
    pub timer: StoredTimer,
    /// Its state and due time in the store.
    pub stored: (State, Option<Timestamp>),
    /// It was cancelled or rescheduled or had other options, and so has not followed these fields.
    has_missed_changes: bool,
    /// A field that it follows has become unusable.
    pub has_failed: bool,
    /// How often it fires at once. An overdue series may do so several times, or not at all.
    pub firings: u64,
}

#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct ReturningRun {
    pub image: RunImage,
    pub had_ended: bool,
    pub was_paused: bool,
    /// The act changed the run itself, and not only its timers.
    pub is_put_back: bool,
    /// Its record has changed since, and it checks its conditions before anything else.
    pub is_checked_again: bool,
}

/// A clock that waits for a cancelled alert again.
pub struct ReturningAlert {
    pub clock: SlaClock,
    /// The timer of the following alert, which the cancel had started.
    pub successor: Option<StoredTimer>,
}

impl ReturningTimer {
    pub fn is_overdue(&self, now: Timestamp) -> bool {
        self.timer.state == State::Waiting && self.timer.due.is_some_and(|due| due <= now)
    }
}

/// What is the same for every row of one undo.
#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub view: &'a View<'a>,
    pub catalog: &'a Catalog,
    pub act: &'a Act,
    pub now: Timestamp,
}

impl Planner<'_> {
    /// Plans for the rows of one run, or for one row without a run. An error is the refusal of all
    /// of them. The result has no places if they have been undone meanwhile.
    pub fn plan(&self, places: &[ActPlace]) -> Result<Reversal> {
        let mut reversal = Reversal::default();
        let mut seen_version = 0;
        // From the last, because each row begins where the one before it ended.
        for place in places.iter().rev() {
            let Some(earlier) = self.view.earlier(self.act.id, place)? else { continue };
            seen_version = earlier.record_version;
            self.put_back(&mut reversal, place, earlier)?;
            reversal.places.insert(0, *place);
        }
        let Some(first) = reversal.places.first().copied() else { return Ok(reversal) };
        reversal.timers.sort_by_key(|it| it.timer.id);
        if let Some(returning) = &reversal.run {
            let run = &returning.image.run;
            if reversal.timers.iter().any(|it| run.branch_of(it.timer.id).is_none()) {
                return Err(moved_on(run));
            }
            if returning.had_ended {
                self.check_no_successor(run)?;
                self.check_is_latest_of_series(run)?;
            }
            if self.act.target == TargetKind::Timer && self.act.verb == Verb::PAUSE.name {
                for it in &mut reversal.timers {
                    keep_pauses_of_run(&mut it.timer, run, self.act.at);
                }
            }
        }
        self.show_record(&mut reversal, seen_version)
            .map_err(|error| error.within(self.name(&first)))?;
        let no_fields = Fields::default();
        let fields = reversal.record.as_ref().map_or(&no_fields, |record| &record.fields);
        for it in reversal.timers.iter_mut().filter(|it| it.is_overdue(self.now)) {
            it.firings = series::firings_at_once(&it.timer, self.catalog, fields, self.now);
        }
        reversal.missing_actions = self.missing_actions(&reversal);
        Ok(reversal)
    }

    fn name(&self, place: &ActPlace) -> Text {
        let id = place.target;
        match self.act.target {
            TargetKind::Run => text!("Run {id}:", "Lauf {id}:"),
            _ => text!("Timer {id}:", "Timer {id}:"),
        }
    }

    fn put_back(&self, reversal: &mut Reversal, place: &ActPlace, earlier: Earlier) -> Result<()> {
        let Earlier { timers, run, clock_mark, .. } = earlier;
        if timers.is_empty() && run.is_none() {
            let why = text!(
                "It could not be read at the time, so nothing of it was kept.",
                "Er war damals nicht lesbar, daher wurde nichts von ihm aufbewahrt."
            );
            return Err(Error::conflict(why).within(self.name(place)));
        }
        if let (None, Some(id)) = (&reversal.run, place.run) {
            reversal.run = Some(self.load_run(id)?);
        }
        if let (Some(returning), Some(earlier)) = (&mut reversal.run, run) {
            if !self.view.put_run_back(&mut returning.image, earlier)? {
                return Err(moved_on(&returning.image.run));
            }
            returning.is_put_back = true;
        }
        for earlier in timers {
            let returning = self.put_timer_back(earlier)?;
            if returning.stored.0 == State::Cancelled && returning.timer.details.clock.is_some() {
                reversal.alert = Some(self.put_alert_back(&returning.timer, clock_mark)?);
            }
            reversal.timers.push(returning);
        }
        Ok(())
    }

    fn load_run(&self, id: RunId) -> Result<ReturningRun> {
        let image = self.view.run_image(id)?.ok_or_else(|| {
            Error::not_found(text!("Run {id} was pruned.", "Lauf {id} wurde aufgeräumt."))
        })?;
        image.run.check_readable()?;
        let (had_ended, was_paused) = (!image.run.is_live(), image.run.is_paused());
        Ok(ReturningRun {
            image,
            had_ended,
            was_paused,
            is_put_back: false,
            is_checked_again: false,
        })
    }

    fn put_timer_back(&self, earlier: EarlierTimer) -> Result<ReturningTimer> {
        let id = earlier.id;
        let mut timer = self.view.find_timer(id)?.ok_or_else(|| {
            Error::not_found(text!("Timer {id} was pruned.", "Timer {id} wurde aufgeräumt."))
        })?;
        timer.check_readable()?;
        let stored = (timer.state, timer.due);
        let has_not_followed = timer.state.has_ended() || timer.details.rescheduled.is_some();
        let had_revision = timer.details.revision.is_some();
        if !self.view.put_timer_back(&mut timer, earlier)? {
            return Err(self.changed_since(&timer));
        }
        let has_old_options_again = !had_revision && timer.details.revision.is_some();
        let has_missed_changes = has_not_followed || has_old_options_again;
        Ok(ReturningTimer { timer, stored, has_missed_changes, has_failed: false, firings: 0 })
    }

    fn changed_since(&self, timer: &Timer) -> Error {
        let id = timer.id;
        let what = match timer.state {
            State::Finished => {
                text!("Timer {id} has fired since.", "Timer {id} hat inzwischen ausgelöst.")
            }
            State::Cancelled if !self.act.is_cancel() => {
                text!("Timer {id} was cancelled since.", "Timer {id} wurde inzwischen storniert.")
            }
            _ => text!("Timer {id} has changed since.", "Timer {id} hat sich inzwischen geändert."),
        };
        if timer.state.has_ended() {
            return Error::conflict(what);
        }
        let what = match (timer.run, timer.record.as_deref().map(excerpt)) {
            (Some(run), Some(key)) => what.then(&text!(
                "It belongs to run {run} on the record \"{key}\".",
                "Er gehört zu Lauf {run} mit dem Datensatz „{key}“."
            )),
            (None, Some(key)) => what
                .then(&text!("It reads the record \"{key}\".", "Er liest den Datensatz „{key}“.")),
            (_, None) => what,
        };
        Error::conflict(match self.other_way_back(timer) {
            Some(command) => what.then(&text!(
                "`waitdeck show {id}` tells how it has changed. In place of the undo, use `waitdeck {command}`.",
                "`waitdeck show {id}` zeigt die Änderung. Statt des Zurücknehmens hilft `waitdeck {command}`."
            )),
            None => what,
        })
    }

    /// The command that comes closest to the undo, for a live timer that has changed.
    fn other_way_back(&self, timer: &Timer) -> Option<String> {
        if self.act.is_cancel() {
            return None;
        }
        let verb = match (self.act.verb.as_str(), timer.state) {
            (verb, State::Paused | State::Error) if verb == Verb::PAUSE.name => Verb::RESUME.name,
            (verb, State::Waiting) if verb == Verb::RESUME.name => Verb::PAUSE.name,
            (verb, _) if verb == Verb::PAUSE.name || verb == Verb::RESUME.name => return None,
            _ => return Some(format!("reschedule {} --at DATE", timer.id)),
        };
        Some(match (self.act.target, timer.run) {
            (TargetKind::Run, Some(run)) => format!("workflow {verb} {run}"),
            _ => format!("{verb} {}", timer.id),
        })
    }

    /// The cancel made the clock pass over this alert, and start the timer of the next.
    fn put_alert_back(&self, timer: &Timer, mark: Option<i64>) -> Result<ReturningAlert> {
        let id = timer.id;
        let refusal = || {
            Error::conflict(text!(
                "Timer {id} is an alert of an SLA clock that has moved on since.",
                "Timer {id} ist die Warnung einer SLA-Uhr, die inzwischen weiter ist."
            ))
        };
        let clock = timer.details.clock.map(|id| self.view.find_clock(id)).transpose()?;
        let mut clock = clock.flatten().ok_or_else(refusal)?;
        if Some(clock_mark(&clock)?) != mark {
            return Err(refusal());
        }
        let successor = clock.next_alert.map(|next| self.view.timer(next.timer)).transpose()?;
        let successor = successor.filter(|timer| !timer.state.has_ended());
        let was_operated_on = |timer: &StoredTimer| {
            timer.details.rescheduled.is_some() || timer.details.pauses.has(&PauseReason::Operator)
        };
        if successor.as_ref().is_some_and(was_operated_on) {
            return Err(refusal());
        }
        let passed = clock.past_alerts.pop().ok_or_else(refusal)?;
        clock.next_alert = Some(NextAlert { percent: passed.percent, timer: id });
        Ok(ReturningAlert { clock, successor })
    }

    /// A workflow with `start_when` runs once at a time on a record, and must not do its job twice.
    fn check_no_successor(&self, run: &Run) -> Result<()> {
        let today = self.catalog.workflow(run.name()).ok();
        if run.workflow.start_when.is_none() && today.is_none_or(|it| it.start_when.is_none()) {
            return Ok(());
        }
        let id = run.id;
        for (other, name, state) in self.view.runs_on_after(&run.record, self.act.last_run)? {
            if fold_case(&name) != fold_case(run.name()) {
                continue;
            }
            let taken = text!(
                "Run {other} has taken the place of run {id} on its record.",
                "Lauf {other} hat auf dem Datensatz den Platz von Lauf {id} eingenommen."
            );
            let way_out = text!(
                "Cancel run {other}, and then undo operation {}.",
                "Stornieren Sie Lauf {other}, und machen Sie dann Vorgang {} rückgängig.",
                self.act.id
            );
            let is_live = state == RunState::Running;
            return Err(Error::conflict(if is_live { taken.then(&way_out) } else { taken }));
        }
        Ok(())
    }

    /// A series waits only for its latest run, so an earlier one would be live beside the next.
    fn check_is_latest_of_series(&self, run: &Run) -> Result<()> {
        let Some(series) = run.progress.series else { return Ok(()) };
        let latest = self.view.timers_of_series(series, 1)?.pop();
        let id = run.id;
        match latest.and_then(|timer| timer.details.series.run) {
            Some(other) if other != id => Err(Error::conflict(text!(
                "Series {series} has started run {other} since, which has taken the place of run {id}.",
                "Serie {series} hat inzwischen Lauf {other} gestartet, der den Platz von Lauf {id} eingenommen hat."
            ))),
            _ => Ok(()),
        }
    }

    /// Lets the timers and the run see what has happened to their record since the version `seen`.
    fn show_record(&self, reversal: &mut Reversal, seen: i64) -> Result<()> {
        let key = match &reversal.run {
            Some(returning) => Some(&returning.image.run.record),
            None => reversal.timers.first().and_then(|it| it.timer.record.as_ref()),
        };
        let Some(key) = key else { return Ok(()) };
        let record = self.view.stored_record(key)?;
        record.check_readable()?;
        let missed = Missed::read(self.view, &record, seen, self.act.at, self.now)?;
        if let Some(returning) = reversal.run.as_mut().filter(|it| it.is_put_back) {
            returning.is_checked_again =
                missed.show_to_run(&mut returning.image.run, returning.had_ended);
        }
        let run = reversal.run.as_ref().map(|it| &it.image.run);
        for returning in reversal.timers.iter_mut().filter(|it| it.has_missed_changes) {
            let timer = &mut returning.timer;
            let was_in_error = timer.state == State::Error;
            let fields = resolve::fields_for(self.view, timer, &record)?;
            missed.show_to_timer(timer, self.catalog, &fields, run);
            returning.has_failed = timer.state == State::Error && !was_in_error;
        }
        reversal.record = Some(record);
        Ok(())
    }

    fn missing_actions(&self, reversal: &Reversal) -> Vec<String> {
        let timers = reversal.timers.iter().filter(|it| it.stored.0 == State::Cancelled);
        let of_timers = timers.filter_map(|it| it.timer.spec.action.as_deref());
        let run = reversal.run.iter().filter(|it| it.had_ended);
        let actions = of_timers.chain(run.flat_map(|it| it.image.run.workflow.actions()));
        actions.filter(|name| self.catalog.action_name(name).is_err()).map(str::to_owned).collect()
    }
}

/// While an operator kept the timer paused, a pause of its run came and went without a trace in it.
fn keep_pauses_of_run(timer: &mut Timer, run: &Run, since: Timestamp) {
    for pause in run.progress.pauses.ended_after(since).spans() {
        let Some(to) = pause.to.filter(|_| Some(pause.from) < timer.due) else { continue };
        let from = pause.from.max(timer.counts_from());
        timer.details.pauses.add(PauseReason::Run, from);
        timer.details.pauses.remove(&PauseReason::Run, to);
        timer.since = to;
        timer.state = timers::update_due(timer, to);
    }
}

fn moved_on(run: &Run) -> Error {
    let id = run.id;
    Error::conflict(match run.state {
        RunState::Running => text!(
            "Run {id} has moved on or changed since.",
            "Lauf {id} ist inzwischen weiter oder hat sich geändert."
        ),
        RunState::Finished => text!(
            "Run {id} has moved on since, and has finished.",
            "Lauf {id} ist inzwischen weitergelaufen und fertig."
        ),
        RunState::Cancelled => {
            text!("Run {id} was cancelled since.", "Lauf {id} wurde inzwischen storniert.")
        }
    })
}
