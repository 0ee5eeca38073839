//! Drives single timers and one linear workflow beside a simple model, with random operations,
//! imports, restarts and jumps of the clock in both directions, and compares them after each step.

use std::collections::BTreeMap;
use strum::VariantArray;

use serde_json::json;
use waitdeck::calendar::DateInput;
use waitdeck::clock::{Duration, Timestamp};
use waitdeck::model::{
    DeliveryState, Filter, Operation, Page, RunOperation, RunState, Sort, SortKey, State,
};
use waitdeck::service::ImportOptions;

use super::hours::{HOUR, Hours};
use crate::support::{TestStore, assert_sound, request};

const EPISODE: usize = 250;
const CONFIG: &str = "
    [actions.note]
    command = ['true']
    [workflows.pair]
    steps = [{ name = 'a', timer = { duration = '2h' } }, { name = 'b', timer = { duration = '3h', action = 'note' } }]";

#[derive(Clone, Debug)]
struct ExpectedTimer {
    state: State,
    hours: Hours,
    start: i64,
    /// When it last got a due time. One in the past takes its turn from then.
    since: i64,
    /// The due time without pauses.
    base: i64,
    paused_for: i64,
    paused_at: i64,
    /// Whether it reads the deadline in the record `R`.
    follows: bool,
    /// Its record: 0 for `R`, or else the run that has it.
    record: Option<i64>,
    has_action: bool,
    /// Its run, and whether it is the run's first step.
    step: Option<(i64, bool)>,
}

impl ExpectedTimer {
    fn new(in_office: bool, start: i64, amount: i64) -> Self {
        let hours = if in_office { Hours::Until(17) } else { Hours::Always };
        let base = hours.add(start, amount);
        Self {
            state: State::Waiting,
            hours,
            start,
            since: start,
            base,
            paused_for: 0,
            paused_at: 0,
            follows: false,
            record: None,
            has_action: false,
            step: None,
        }
    }

    fn due(&self) -> i64 {
        self.hours.add(self.base, self.paused_for)
    }

    fn move_to(&mut self, base: i64, now: i64) {
        let before = self.due();
        self.base = base;
        self.paused_for = 0;
        self.paused_at = now.max(self.start);
        if self.due() != before {
            self.since = now;
        }
    }
}

struct Simulation {
    desk: TestStore,
    random: fastrand::Rng,
    timers: BTreeMap<i64, ExpectedTimer>,
    runs: Vec<RunState>,
    deadline: i64,
    deliveries: u64,
    /// Each timer's state by the events seen so far, and the last of those.
    replayed: (BTreeMap<i64, State>, i64),
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let desk = TestStore::new(CONFIG);
        let deadline = desk.clock.now() + Duration::days(1);
        desk.set(json!({ "deadline": deadline }));
        let random = fastrand::Rng::with_seed(seed);
        Self {
            desk,
            random,
            timers: BTreeMap::new(),
            runs: Vec::new(),
            deadline: deadline.as_millis(),
            deliveries: 0,
            replayed: Default::default(),
        }
    }

    fn now(&self) -> i64 {
        self.desk.clock.now().as_millis()
    }

    fn expect(&mut self, timer: ExpectedTimer) -> i64 {
        let id = super::last_id(self.timers.len()) + 1;
        let at_once = timer.base == timer.start;
        self.timers.insert(id, timer);
        if at_once {
            self.end(id, State::Finished);
        }
        id
    }

    /// Fires what is due and `is_meant`, in due order.
    fn fire_due(&mut self, is_meant: impl Fn(&ExpectedTimer) -> bool) -> Vec<i64> {
        let now = self.now();
        let mut fired = Vec::new();
        loop {
            let waiting =
                self.timers.iter().filter(|(_, it)| it.state == State::Waiting && is_meant(it));
            let next = waiting.map(|(id, it)| (it.due(), *id)).min();
            let Some((due, id)) = next.filter(|(due, _)| *due <= now) else { return fired };
            self.end_at(id, State::Finished, due.max(self.timers[&id].since).min(now));
            fired.push(id);
        }
    }

    fn end(&mut self, id: i64, state: State) {
        self.end_at(id, state, self.now());
    }

    fn end_at(&mut self, id: i64, state: State, at: i64) {
        let timer = self.timers.get_mut(&id).unwrap();
        timer.state = state;
        self.deliveries += u64::from(state == State::Finished && timer.has_action);
        match (timer.step, state) {
            (Some((run, true)), State::Finished) => {
                self.expect(ExpectedTimer {
                    step: Some((run, false)),
                    record: Some(run),
                    has_action: true,
                    ..ExpectedTimer::new(false, at, 3 * HOUR)
                });
            }
            (Some((run, _)), State::Finished) => {
                self.runs[super::index_of(run)] = RunState::Finished;
            }
            (Some((run, _)), _) => self.runs[super::index_of(run)] = RunState::Cancelled,
            (None, _) => {}
        }
    }

    fn step(&mut self) {
        let now = self.now();
        match self.random.u32(0..100) {
            0..20 => self.create(),
            20..25 => {
                let id = self.desk.add(json!({ "field": "deadline", "record": "R" }));
                assert_eq!(
                    id,
                    self.expect(ExpectedTimer {
                        follows: true,
                        record: Some(0),
                        ..ExpectedTimer::new(false, now, self.deadline - now)
                    })
                );
                if self.deadline <= now {
                    self.fire_due(|it| it.record == Some(0));
                }
            }
            25..30 => {
                self.runs.push(RunState::Running);
                let request = serde_json::from_value(json!({ "workflow": "pair" })).unwrap();
                let run = self.desk.service.start_run(&request).unwrap().id;
                self.expect(ExpectedTimer {
                    step: Some((run, true)),
                    record: Some(run),
                    ..ExpectedTimer::new(false, now, 2 * HOUR)
                });
            }
            30..62 => self.operate(),
            62..66 => {
                self.fire_due(|it| it.record == Some(0));
                self.deadline = now + self.random.i64(-HOUR..48 * HOUR);
                self.desk.set(json!({ "deadline": Timestamp::from_millis(self.deadline) }));
                for timer in
                    self.timers.values_mut().filter(|it| it.follows && !it.state.has_ended())
                {
                    timer.move_to(self.deadline.max(timer.start), now);
                }
                self.fire_due(|it| it.record == Some(0));
            }
            66..68 => {
                let run = self.random.i64(1..=super::last_id(self.runs.len()) + 1);
                let live = self.timers.iter().find(|(_, it)| {
                    it.step.is_some_and(|step| step.0 == run) && !it.state.has_ended()
                });
                let report =
                    self.desk.service.operate_runs(RunOperation::Cancel, &[run], None).unwrap();
                assert_eq!(report.done.len(), usize::from(live.is_some()));
                if let Some((&id, _)) = live {
                    self.end(id, State::Cancelled);
                }
            }
            68..80 => self.desk.clock.advance(Duration::millis(self.random.i64(0..6 * HOUR))),
            80..83 => {
                self.desk.clock.advance(Duration::millis(self.random.i64(-12 * HOUR..12 * HOUR)));
            }
            83..87 => {
                // To the very edge of a due time.
                let next = self
                    .timers
                    .values()
                    .filter(|it| it.state == State::Waiting)
                    .map(ExpectedTimer::due)
                    .min();
                self.desk
                    .clock
                    .set(Timestamp::from_millis(next.unwrap_or(now) - self.random.i64(0..2)));
                self.tick();
            }
            87..98 => self.tick(),
            _ => self.desk.service = self.desk.sandbox.service(&self.desk.clock),
        }
    }

    /// One timer, or an import of a few that may have a bad row.
    fn create(&mut self) {
        let mut import =
            self.random.bool().then(|| self.desk.service.import(ImportOptions::default()).unwrap());
        let mut made = Vec::new();
        for _ in 0..if import.is_some() { 2 } else { 1 } {
            let (in_office, has_action) = (self.random.bool(), self.random.bool());
            let amount = self.random.i64(-HOUR..10 * HOUR).max(0);
            let options = json!({
                "name": "timer",
                "duration": format!("{}s", amount as f64 / 1000.0),
                "schedule": in_office.then_some("office"),
                "action": has_action.then_some("note"),
            });
            match &mut import {
                Some(import) => import.push(&request(options)).unwrap(),
                None => _ = self.desk.add(options),
            }
            made.push(ExpectedTimer {
                has_action,
                ..ExpectedTimer::new(in_office, self.now(), amount)
            });
        }
        if let Some(mut import) = import {
            if self.random.u32(0..4) == 0 {
                import.push(&request(json!({ "name": "bad", "duration": "soon" }))).unwrap_err();
                made.clear();
            }
            assert_eq!(import.commit(drop).is_ok(), !made.is_empty());
        }
        for timer in made {
            self.expect(timer);
        }
    }

    fn operate(&mut self) {
        let (now, count) = (self.now(), super::last_id(self.timers.len()));
        let id = self.random.i64((count - 12).max(0)..=count);
        let target = now + self.random.i64(-HOUR..9 * HOUR);
        let reschedule = Operation::Reschedule(DateInput::Exact(Timestamp::from_millis(target)));
        let choices = [
            Operation::Cancel,
            Operation::Fire,
            Operation::Pause,
            Operation::Pause,
            Operation::Resume,
            Operation::Resume,
            reschedule,
        ];
        let operation = self.random.choice(choices).unwrap();
        let done = self.desk.service.operate(operation, &[id], None).unwrap().done;
        // A resume, an early firing or a move into the past comes after what was due on the record.
        let is_sent_back = (operation == Operation::Fire
            || operation == reschedule && target <= now)
            && self.timers.get(&id).is_some_and(|it| it.due() > now);
        let record = self.timers.get(&id).and_then(|it| it.record);
        if (operation == Operation::Resume || is_sent_back) && record.is_some() {
            self.fire_due(|it| it.record == record);
        }
        let Some(timer) = self.timers.get_mut(&id).filter(|it| !it.state.has_ended()) else {
            return assert_eq!(done, [0; 0]);
        };
        match (operation, timer.state) {
            (Operation::Cancel, _) => self.end(id, State::Cancelled),
            (Operation::Fire, _) => self.end(id, State::Finished),
            (Operation::Pause, State::Waiting) => {
                (timer.state, timer.paused_at) = (State::Paused, now.max(timer.start));
            }
            (Operation::Resume, State::Paused) => {
                timer.paused_for += timer.hours.between(timer.paused_at, now);
                timer.since = now;
                timer.state = State::Waiting;
            }
            (Operation::Reschedule(_), _) => {
                timer.move_to(target, now);
                timer.follows = false;
            }
            _ => return assert_eq!(done, [0; 0]),
        }
        assert_eq!(done, [id]);
    }

    fn tick(&mut self) {
        let before = self.desk.service.last_event().unwrap();
        self.desk.service.tick().unwrap();
        let due = self.fire_due(|_| true);
        let due: Vec<_> = due.into_iter().map(|id| (self.timers[&id].due(), id)).collect();
        let events =
            self.desk.service.events(&Filter::default(), &Page::After(before), usize::MAX).unwrap();
        let fired: Vec<_> = events
            .iter()
            .filter_map(|it| Some((self.now() - it.late?.as_millis(), it.timer?)))
            .collect();
        assert_eq!(fired, due, "exactly what is due fires, in due order");
    }

    fn compare(&mut self) {
        let (service, everything) = (&self.desk.service, Filter::default());
        let (states, last) = &mut self.replayed;
        for event in service.events(&everything, &Page::After(*last), usize::MAX).unwrap() {
            assert_eq!(event.id, *last + 1);
            *last = event.id;
            if let (Some(timer), Some(to)) = (event.timer, event.to) {
                assert_eq!(states.insert(timer, to), event.from, "each transition happens once");
            }
        }
        let stored =
            service.timers(&everything, Sort::by(SortKey::Id), &Page::First, usize::MAX).unwrap();
        assert_eq!(stored.len(), self.timers.len());
        for (timer, (id, expected)) in stored.iter().zip(&self.timers) {
            let found = (timer.id, timer.state, states[id], timer.due);
            assert_eq!(
                found,
                (*id, expected.state, expected.state, Some(Timestamp::from_millis(expected.due()))),
                "{expected:?}"
            );
        }
        let runs = service.runs(&everything, &Page::First, usize::MAX).unwrap();
        assert_eq!(runs.iter().rev().map(|run| run.state).collect::<Vec<_>>(), self.runs);
        assert_eq!(service.count_deliveries(DeliveryState::Pending), Ok(self.deliveries));
        let counts = service.summary().unwrap().timers;
        for state in State::VARIANTS {
            assert_eq!(
                counts.of(*state),
                self.timers.values().filter(|it| it.state == *state).count() as u64
            );
        }
    }
}

#[test]
fn timers_agree_with_the_model() {
    for seed in super::seeds(2000, EPISODE) {
        let mut simulation = Simulation::new(seed);
        for _ in 0..EPISODE {
            simulation.step();
            simulation.compare();
        }
        assert_sound(&simulation.desk.service);
    }
}
