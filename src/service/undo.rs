//! The log of operators' acts, and undoing them.

use std::collections::{BTreeSet, HashSet};

use super::handle::Service;
use super::operations::{Refusal, Report};
use crate::clock::Timestamp;
use crate::engine::{self, Restored, UndonePart};
use crate::model::{Act, ActId, DeliverySince, Page, RunId, RunState, State};
use crate::store::{CommitMode, View};
use crate::text::Text;
use crate::{Error, Result, text, tr};

/// The interfaces through which one person at a machine acts.
const OWN_INTERFACES: [&str; 2] = [" (cli)", " (console)"];
/// Whether an undo would work is checked for operations up to this size.
const MOST_CHECKED: usize = 1000;
/// The timers that are read at a time.
const BATCH: usize = 1000;

/// What undoing an act has done, or would do.
#[derive(Clone, Debug)]
pub struct Undo {
    /// The act, as it was before this undo.
    pub act: Act,
    /// Nothing was changed.
    pub is_preview: bool,
    pub restored: Restored,
    /// The targets that stay as they are. Another undo tries them again.
    pub refused: Vec<Refusal>,
    /// What has been sent, queued or skipped for the targets since the act. An undo changes none.
    pub deliveries: Vec<DeliverySince>,
    /// The runs that came back and were cancelled again, because their record had changed.
    pub ended_again: Vec<RunId>,
    /// The runs that came back, and have gone on to their end.
    pub finished: Vec<RunId>,
}

impl Undo {
    fn new(view: &View, act: Act, is_preview: bool) -> Result<Self> {
        Ok(Self {
            deliveries: view.deliveries_since(&act)?,
            act,
            is_preview,
            restored: Restored::default(),
            refused: Vec::new(),
            ended_again: Vec::new(),
            finished: Vec::new(),
        })
    }

    fn add(&mut self, part: UndonePart) {
        self.restored.append(part.restored);
        let refusals = part.refused.into_iter();
        self.refused.extend(refusals.map(|(id, error)| Refusal {
            id,
            state: None,
            error,
            obstacle: None,
        }));
    }

    /// Notes how the runs have fared, and that a timer does not fire whose run has ended or paused.
    fn note_what_followed(&mut self, view: &View, now: Timestamp) -> Result<()> {
        let restored = &mut self.restored;
        let checked: BTreeSet<_> = restored.checked_again.iter().copied().collect();
        let runs: BTreeSet<_> = restored.runs.iter().chain(&checked).copied().collect();
        for id in runs {
            match view.find_run(id)?.map(|run| run.state) {
                Some(RunState::Cancelled) if checked.contains(&id) => self.ended_again.push(id),
                Some(RunState::Finished) => self.finished.push(id),
                _ => {}
            }
        }
        let mut stopped = HashSet::new();
        for ids in restored.overdue.chunks(BATCH) {
            for timer in view.timers_by_id(ids)? {
                let is_due = timer.state == State::Waiting && timer.due <= Some(now);
                if !is_due && timer.state != State::Finished {
                    stopped.insert(timer.id);
                }
            }
        }
        restored.overdue.retain(|id| !stopped.contains(id));
        Ok(())
    }

    /// Rows have their turn in the order of their due times, and are reported by id.
    fn sort_by_id(&mut self) {
        self.restored.done.sort_unstable();
        self.restored.timers.sort_unstable();
        self.restored.runs.sort_unstable();
        self.refused.sort_by_key(|refusal| refusal.id);
    }
}

impl Service {
    /// Gives one page of operators' acts, newest first.
    pub fn acts(&self, page: &Page<ActId>, limit: usize) -> Result<Vec<Act>> {
        self.read(|view| view.acts(page, limit))
    }

    /// Reads one act by the id that its [`Report`](super::Report) gave.
    pub fn act(&self, id: ActId) -> Result<Act> {
        self.read(|view| view.act(id))
    }

    /// Tells what [`Service::undo`] would do, and changes nothing.
    pub fn preview_undo(&self, act: Option<ActId>) -> Result<Undo> {
        let catalog = self.catalog();
        self.read(|view| {
            let mut undo = Undo::new(&view, self.act_to_undo(&view, act)?, true)?;
            let places = view.act_places(undo.act.id)?;
            let part = engine::preview_undo(&view, &catalog, &undo.act, &places, self.now())?;
            undo.add(part);
            undo.sort_by_id();
            Ok(undo)
        })
    }

    /// Whether to offer an undo of what was just done. A run may have moved on because of it.
    pub(crate) fn is_worth_undoing(&self, report: &Report) -> bool {
        let Some(id) = report.operation else { return false };
        if report.done.len() > MOST_CHECKED {
            return self.act(id).is_ok_and(|act| act.reversible);
        }
        self.preview_undo(Some(id)).is_ok_and(|undo| !undo.restored.done.is_empty())
    }

    /// Undoes a cancel, pause, resume, reschedule or recalculation: the act with this id, or else
    /// this actor's last. Each run is undone whole or refused. It commits in parts, with the
    /// earliest due times first.
    ///
    /// ```
    /// use waitdeck::model::{Operation, State, TimerRequest};
    /// use waitdeck::service::{Options, Service};
    ///
    /// let service = Service::in_memory(Options::default())?;
    /// let hour = TimerRequest { duration: Some("1h".into()), ..TimerRequest::default() };
    /// let id = service.create(&TimerRequest { name: Some("Call".into()), ..hour })?.timer.id;
    /// let report = service.operate(Operation::Cancel, &[id], None)?;
    /// service.undo(report.operation, Some("the wrong timer"))?;
    /// assert_eq!(service.timer(id)?.state, State::Waiting);
    /// # Ok::<(), waitdeck::Error>(())
    /// ```
    pub fn undo(&self, act: Option<ActId>, reason: Option<&str>) -> Result<Undo> {
        let actor = self.actor(reason)?;
        let (mut undo, places) = self.read(|view| {
            let act = self.act_to_undo(&view, act)?;
            let places = view.act_places(act.id)?;
            Ok((Undo::new(&view, act, false)?, places))
        })?;
        let mut rest = places.as_slice();
        let mut tasks = Vec::new();
        while !rest.is_empty() {
            let committed = self
                .core
                .commit(CommitMode::Bulk, |work| engine::undo_part(work, &undo.act, rest, &actor));
            let (part, following) = match committed {
                Ok(committed) => committed,
                Err(error) => {
                    self.core.await_tasks(tasks);
                    return Err(stopped(&undo, error));
                }
            };
            rest = &rest[part.rows..];
            tasks.extend(following);
            undo.add(part);
        }
        self.core.await_tasks(tasks);
        self.read(|view| undo.note_what_followed(&view, self.now()))?;
        undo.sort_by_id();
        Ok(undo)
    }

    /// Finds the act, and fails unless something of it is left to undo.
    fn act_to_undo(&self, view: &View, id: Option<ActId>) -> Result<Act> {
        let act = view.act(match id {
            Some(id) => id,
            None => self.last_act(view)?,
        })?;
        let cause = if !act.reversible {
            text!(
                "cannot be undone. Only a cancel, pause, resume, reschedule, recalculation or skipped occurrence can.",
                "lässt sich nicht rückgängig machen. Das geht nur mit Stornieren, Anhalten, Fortsetzen, Verschieben und Neuberechnen."
            )
        } else if act.undone >= act.count {
            text!("has been undone already.", "wurde schon rückgängig gemacht.")
        } else {
            return Ok(act);
        };
        let named = Text::each(|language| {
            let (number, summary) = (act.id, act.summary(language));
            match id {
                Some(_) => {
                    tr!(language, "Operation {number} ({summary})", "Vorgang {number} ({summary})")
                }
                None => tr!(
                    language,
                    "Your last operation, {number} ({summary}),",
                    "Ihr letzter Vorgang, {number} ({summary}),"
                ),
            }
        });
        Err(Error::conflict(named.then(&cause)))
    }

    /// A person's last act may have been in the console or on the command line.
    fn last_act(&self, view: &View) -> Result<ActId> {
        let actor = self.actor_name();
        let mut last = view.last_act_of(actor)?;
        if let Some(person) = OWN_INTERFACES.iter().find_map(|suffix| actor.strip_suffix(suffix)) {
            for suffix in OWN_INTERFACES {
                last = last.max(view.last_act_of(&format!("{person}{suffix}"))?);
            }
        }
        last.ok_or_else(|| {
            Error::not_found(text!(
                "There is no operation by {actor} to undo. `waitdeck operations` lists everybody's.",
                "Es gibt keinen Vorgang von {actor}, der sich rückgängig machen ließe. `waitdeck operations` listet alle auf."
            ))
        })
    }
}

fn stopped(undo: &Undo, error: Error) -> Error {
    let id = undo.act.id;
    match undo.restored.done.len() {
        0 => error,
        done => error.within(text!(
            "Stopped after {done} were undone. Undo operation {id} again for the rest.",
            "Nach {done} zurückgenommenen abgebrochen. Machen Sie Vorgang {id} für den Rest erneut rückgängig."
        )),
    }
}
