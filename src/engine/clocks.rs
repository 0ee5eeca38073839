//! Keeps a record's SLA clocks in line with its versions.

use std::collections::{BTreeMap, VecDeque};

use super::actor::Actor;
use super::alerts;
use super::eras::{self, Eras, Judges};
use super::work::Work;
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{
    Catalog, ClockId, ClockState, EventKind, Fields, Percent, SlaClock, Timeline, Unseen,
    UnseenHistory,
};
use crate::script::{Call, Purpose, Scope};
use crate::sla::{self, Corrections, Definition, RecordAt, RunCondition};
use crate::store::{StoredRecord, Task};
use crate::text::{Text, excerpt, fold_case};
use crate::{Error, Result, text};

/// The clocks of one SLA on one record, oldest first.
struct Course {
    /// All of them if they are worked out anew, and else the latest and the stuck ones.
    old: Vec<(SlaClock, Definition)>,
    new: Vec<(SlaClock, Definition)>,
    /// The SLA as today's config has it, if it does.
    today: Option<Definition>,
    /// The definitions for the times without a clock.
    judges: Judges,
    is_replayed: bool,
    /// The record had earlier clocks for this SLA, which were pruned.
    was_pruned: bool,
}

/// How an attempt to work out a record's clocks has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Done,
    NeedsScript,
    /// The latest version has a value that a clock cannot use, and the history may correct it.
    NeedsHistory,
}

/// Describes the call of a condition that sees a record and nothing else.
pub fn condition_call<'a>(
    source: &'a str,
    record_at: RecordAt<'a>,
    catalog: &'a Catalog,
) -> Call<'a> {
    static NOTHING: std::sync::LazyLock<Fields> = std::sync::LazyLock::new(Fields::default);
    let scope = Scope {
        now: record_at.at,
        zone: Zone::GMT,
        schedule: None,
        record: record_at.fields,
        scratchpad: &NOTHING,
        inputs: &NOTHING,
        previous: None,
        catalog,
    };
    Call { purpose: Purpose::Condition, source, scope, turn: None }
}

/// Whether the record has yet to be judged by today's SLAs.
pub fn is_new_to_config(work: &Work, record: &StoredRecord) -> bool {
    !work.catalog.slas.is_empty() && record.is_named() && record.clocks_config != work.config
}

/// Has the clocks see what they have not, and tells whether they have. If a condition has yet to
/// be run, nothing is changed. Without `unseen`, it is the config that is new.
pub fn update(work: &mut Work, record: &mut StoredRecord, unseen: Option<&Unseen>) -> Result<bool> {
    if work.catalog.slas.is_empty() && record.clocks_config.is_none() {
        return Ok(true);
    }
    let mut eras = Eras::load(work, record)?;
    let history = unseen.map(|unseen| unseen.history);
    let mut courses = load_courses(work, record, &mut eras, history)?;
    let mut outcome = work_out(work, record, &mut courses)?;
    if outcome == Outcome::NeedsHistory {
        eras = Eras::load(work, record)?;
        courses = load_courses(work, record, &mut eras, Some(UnseenHistory::Whole))?;
        outcome = work_out(work, record, &mut courses)?;
    }
    if outcome != Outcome::Done {
        // This round stopped short of questions that an earlier one asked and the next will ask.
        work.calls.keep_all_answers();
        return Ok(false);
    }
    eras.save(work, record)?;
    for course in courses {
        save_course(work, record, course, unseen)?;
    }
    record.set_clocks_config(work.config);
    Ok(true)
}

/// Gives each course its new clocks.
fn work_out(work: &mut Work, record: &StoredRecord, courses: &mut [Course]) -> Result<Outcome> {
    let begins = record.pruned_until.unwrap_or(Timestamp::MIN);
    let no_history = Timeline::default();
    let history = if courses.iter().any(|course| course.is_replayed) {
        &work.tx.timeline(record, begins)?
    } else {
        &no_history
    };
    let catalog = work.catalog;
    let mut is_complete = true;
    // A missing answer stands in as false, so that one round finds many that are missing.
    let mut run = |source: &str, record_at: RecordAt| {
        let Some(evaluation) = work.calls.answer(&condition_call(source, record_at, catalog))
        else {
            is_complete = false;
            return Ok(false);
        };
        evaluation.verdict()
    };
    replay(courses, history, begins, &mut run);
    let mut corrections = Corrections::new(&no_history, begins);
    for course in courses.iter_mut().filter(|course| !course.is_replayed) {
        let record_at =
            RecordAt { version: record.version, at: record.updated, fields: &record.fields };
        let is_first = course.old.is_empty() && !course.was_pruned;
        course.new.clone_from(&course.old);
        let judge = course.judges.at(record.updated, course.today.as_ref());
        sla::apply_version(&mut course.new, judge, is_first, record_at, &mut corrections, &mut run);
    }
    Ok(if corrections.were_sought() {
        Outcome::NeedsHistory
    } else if is_complete {
        Outcome::Done
    } else {
        Outcome::NeedsScript
    })
}

/// Loads the clocks of each SLA that has something to see.
fn load_courses(
    work: &Work,
    record: &StoredRecord,
    eras: &mut Eras,
    history: Option<UnseenHistory>,
) -> Result<Vec<Course>> {
    let mut current = work.tx.clocks_on(&record.key, false)?;
    let mut names: Vec<String> = work.catalog.slas.names().map(fold_case).collect();
    names.extend(current.iter().map(|clock| fold_case(&clock.sla)));
    names.sort_unstable();
    names.dedup();
    let mut courses = Vec::new();
    for name in names {
        let is_of_sla = |clock: &SlaClock| fold_case(&clock.sla) == name;
        let mut old: Vec<_> = current.extract_if(.., |clock| is_of_sla(clock)).collect();
        let is_new_sla = old.is_empty() && record.clocks_config != work.config;
        let is_only_version = record.version == 1 && history == Some(UnseenHistory::Latest);
        eras.note_new_config(work, record, &name, !old.is_empty())?;
        let today = work.sla_today(&name);
        let is_replayed = history == Some(UnseenHistory::Whole)
            || (history.is_some() && may_be_corrected(work, record, &old, today.as_ref())?)
            || (is_new_sla && !is_only_version)
            || old.iter().any(|clock| clock.doubts.is_damaged);
        // Ended clocks may be left without a latest one, if that was removed with its SLA.
        if is_replayed && record.clocks_config.is_some() {
            old = work.tx.clocks_on(&record.key, true)?;
            old.retain(is_of_sla);
        } else if !is_replayed && history.is_none() {
            continue;
        }
        let was_pruned = record.pruned_slas.iter().any(|sla| fold_case(sla) == name);
        let judges = eras.judges(work, &name)?;
        let mut course =
            Course { old: Vec::new(), new: Vec::new(), today, judges, is_replayed, was_pruned };
        for clock in old {
            let definition = work.sla_of(&clock)?;
            course.old.push((clock, definition));
        }
        courses.push(course);
    }
    Ok(courses)
}

/// Whether the record's latest version may correct a value that these clocks could not use, or
/// move the start of the first.
fn may_be_corrected(
    work: &Work,
    record: &StoredRecord,
    clocks: &[SlaClock],
    today: Option<&Definition>,
) -> Result<bool> {
    let changes = record.unseen().map_or(&[][..], |unseen| &unseen.changes);
    for clock in clocks {
        let own = work.sla_of(clock)?;
        if clock.fault.is_some()
            || own.has_start_field_among(changes)
            || own.may_be_corrected_by(changes, &record.fields)
        {
            return Ok(true);
        }
    }
    Ok(record.version > 1 && today.is_some_and(|today| today.has_start_field_among(changes)))
}

/// Works out the courses that are marked for it from the record's whole history.
fn replay(courses: &mut [Course], history: &Timeline, begins: Timestamp, run: &mut RunCondition) {
    for course in courses.iter_mut().filter(|course| course.is_replayed) {
        let first = course.old.first().map(|(_, own)| own).or(course.today.as_ref());
        let sla = first.map(|first| first.sla.clone());
        let completed = sla.as_deref().and_then(|sla| {
            Some((sla.start_field.as_deref()?, sla::complete_first_versions(history, sla)?))
        });
        let history = completed.as_ref().map_or(history, |(_, (completed, _))| completed);
        let mut corrections = Corrections::new(history, begins);
        if let Some((path, (_, at))) = &completed {
            corrections.note_completion(path, *at);
        }
        replay_course(course, history, begins, &mut corrections, run);
    }
}

fn replay_course(
    course: &mut Course,
    history: &Timeline,
    begins: Timestamp,
    corrections: &mut Corrections,
    run: &mut RunCondition,
) {
    // How many of the old clocks are over, and whether the next has lent its definition.
    let (mut passed, mut has_lent) = (0, false);
    let mut apply = |record_at: RecordAt| {
        while course.old.get(passed).is_some_and(|(clock, _)| is_over(clock, record_at)) {
            (passed, has_lent) = (passed + 1, false);
        }
        // A clock keeps its definition, however often it is worked out. One that a late version
        // splits off it gets the definition of its own time, as if it had come in order.
        let judge = course.judges.at(record_at.at, course.today.as_ref());
        let old = course.old.get(passed);
        let has_begun = old.is_some_and(|(clock, _)| clock.started() <= record_at.at);
        let own = old.map(|(_, definition)| definition);
        let definition = if has_begun && !has_lent { own } else { judge.or(own) };
        let is_first = course.new.is_empty() && !course.was_pruned;
        sla::apply_version(&mut course.new, definition, is_first, record_at, corrections, run);
        has_lent |= has_begun && course.new.last().is_some_and(|(it, _)| it.ended().is_none());
    };
    let (mut fields, first_version) = (history.base.clone(), history.first_version);
    if begins > Timestamp::MIN && first_version > 1 {
        apply(RecordAt { version: first_version - 1, at: begins, fields: &fields });
    }
    for (version, entry) in (first_version..).zip(&history.entries) {
        fields.redo(&entry.changes);
        apply(RecordAt { version, at: entry.at, fields: &fields });
    }
}

/// Gives the clocks that each of `slas` makes of the record's whole history. That is what a replay
/// gives once all of the record's clocks are migrated to them.
pub fn replay_with(
    slas: &[Definition],
    record: &StoredRecord,
    history: &Timeline,
    run: &mut RunCondition,
) -> Vec<Vec<(SlaClock, Definition)>> {
    let mut courses = Vec::new();
    for definition in slas {
        let name = fold_case(&definition.sla.name);
        courses.push(Course {
            old: Vec::new(),
            new: Vec::new(),
            today: Some(definition.clone()),
            judges: Judges::default(),
            is_replayed: true,
            was_pruned: record.pruned_slas.iter().any(|sla| fold_case(sla) == name),
        });
    }
    replay(&mut courses, history, record.pruned_until.unwrap_or(Timestamp::MIN), run);
    courses.into_iter().map(|course| course.new).collect()
}

/// Whether the clock has ended by this version. The numbers decide among those of one instant.
fn is_over(clock: &SlaClock, record_at: RecordAt) -> bool {
    let last = clock.present();
    last.state.has_ended() && (last.from, last.version) <= (record_at.at, record_at.version)
}

fn save_course(
    work: &mut Work,
    record: &StoredRecord,
    course: Course,
    unseen: Option<&Unseen>,
) -> Result<()> {
    let Course { old, mut new, is_replayed, .. } = course;
    let old: Vec<SlaClock> = old.into_iter().map(|(clock, _)| clock).collect();
    let mut sent_in_its_time = None;
    if is_replayed {
        carry_over(&old, &mut new);
        sent_in_its_time = new.last().and_then(|(latest, _)| highest_alert_during(latest, &old));
    }
    let mut old: BTreeMap<_, _> = old.into_iter().map(|clock| (clock.id, clock)).collect();
    let at = unseen.map_or(work.tx.now, |unseen| unseen.at);
    // A new SLA in the config must not send an alert for each old ticket at once.
    let skips_past_alerts = unseen.is_none_or(|unseen| unseen.skips_past_alerts);
    let count = new.len();
    for (index, (mut clock, definition)) in new.into_iter().enumerate() {
        let before = old.remove(&clock.id);
        clock.record.clone_from(&record.key);
        if before.is_none() {
            clock.id = work.tx.new_clock_id()?;
            // One late version may have removed it, and another brought it back.
            if is_replayed && record.clocks_config.is_some() && !clock.state().has_ended() {
                let sent = alerts::highest_sent_since_start(work, &clock, &definition.sla)?;
                sent_in_its_time = sent_in_its_time.max(sent);
            }
        }
        clock.is_latest = index + 1 == count;
        sla::finish(&mut clock, &definition);
        // A clock that a late version has split off an old one does not repeat what that one sent.
        let passed = sla::passed_alert(&clock, &definition.sla.alerts, at);
        if skips_past_alerts || passed.is_some_and(|(percent, _)| Some(percent) <= sent_in_its_time)
        {
            alerts::pass_over(&mut clock, &definition.sla, at);
        }
        log_change(work, before.as_ref(), &clock)?;
        alerts::plan(work, &mut clock, &definition.sla, at)?;
        if before.as_ref() != Some(&clock) {
            work.tx.save_clock(&clock)?;
        }
    }
    for clock in old.into_values() {
        let why = text!("its history no longer has it", "der Verlauf enthält sie nicht mehr");
        remove(work, clock, &Actor::system().because(why))?;
    }
    Ok(())
}

/// Gives each clock that was worked out anew the id and the alerts of the old ones in its time.
pub fn carry_over(old: &[SlaClock], new: &mut [(SlaClock, Definition)]) {
    let mut untaken: VecDeque<&SlaClock> = old.iter().collect();
    for (clock, _) in new {
        // One that only touches it is the clock before or after it.
        while let Some(index) =
            untaken.iter().position(|it| it.started() == clock.started() || overlap(it, clock))
            && let Some(earlier) = untaken.remove(index)
        {
            clock.past_alerts.extend(&earlier.past_alerts);
            if clock.id == 0 {
                clock.id = earlier.id;
                clock.next_alert = earlier.next_alert;
            }
            if earlier.ended() == clock.ended() {
                break;
            }
        }
    }
}

/// The highest alert that the `old` clocks in the time of `clock` are done with.
pub fn highest_alert_during(clock: &SlaClock, old: &[SlaClock]) -> Option<Percent> {
    let alerts = old.iter().filter(|it| overlap(it, clock)).flat_map(|it| &it.past_alerts);
    alerts.filter(|alert| alert.at >= clock.started()).map(|alert| alert.percent).max()
}

fn overlap(one: &SlaClock, other: &SlaClock) -> bool {
    let starts_before_end =
        |a: &SlaClock, b: &SlaClock| b.ended().is_none_or(|end| a.started() < end);
    starts_before_end(one, other) && starts_before_end(other, one)
}

/// The console finds an event's clock by the first `(#ID)`, so the names must not look like one.
fn describe(clock: &SlaClock) -> Text {
    let names = format!("{} {}", clock.sla, excerpt(&clock.record)).replace("(#", "( #");
    Text::verbatim(format!("{names} (#{})", clock.id))
}

/// One event tells the state that a clock has come to, however many versions led there.
fn log_change(work: &mut Work, before: Option<&SlaClock>, clock: &SlaClock) -> Result<()> {
    let mut what = describe(clock);
    let kind = match (&clock.fault, before, clock.state()) {
        (Some(_), Some(before), _) if before.fault == clock.fault => return Ok(()),
        (Some(fault), ..) => {
            what = what.then(&fault.message);
            EventKind::ClockFailed
        }
        (None, Some(before), state) if before.state() == state && before.fault.is_none() => {
            return Ok(());
        }
        (None, None, ClockState::Running | ClockState::Paused) => EventKind::ClockStarted,
        (None, _, ClockState::Running) => EventKind::ClockResumed,
        (None, _, ClockState::Paused) => EventKind::ClockPaused,
        (None, _, ClockState::Stopped) if clock.figures.was_breached => EventKind::ClockMissed,
        (None, _, ClockState::Stopped) => EventKind::ClockMet,
        (None, _, ClockState::Cancelled) => EventKind::ClockCancelled,
    };
    work.tx.log_general(&Actor::system().because(what).event(kind), None)
}

/// Makes the record's live clocks stuck, because they could not be worked out.
pub fn fail(work: &mut Work, record: &mut StoredRecord, error: &Error) -> Result<()> {
    for before in work.tx.clocks_on(&record.key, false)? {
        let mut clock = before.clone();
        clock.doubts.is_damaged = true;
        clock.fault = Some(error.clone().into());
        clock.correction = None;
        if !clock.state().has_ended() {
            log_change(work, Some(&before), &clock)?;
            alerts::cancel(work, &mut clock)?;
            work.tx.save_clock(&clock)?;
        }
    }
    tracing::error!(record = record.key, %error, "a record's clocks cannot be worked out");
    record.set_clocks_config(work.config);
    Ok(())
}

/// Deletes a clock, and cancels the timer of its next alert.
pub fn remove(work: &mut Work, mut clock: SlaClock, actor: &Actor) -> Result<()> {
    alerts::cancel(work, &mut clock)?;
    work.tx.delete_clock(clock.id)?;
    work.tx.log_general(&actor.doing(describe(&clock)).event(EventKind::ClockRemoved), None)
}

/// Gives a clock today's definition, and has it worked out again. A live clock whose SLA has left
/// the config is removed, since nothing else could ever end it.
pub fn migrate_clock(work: &mut Work, id: ClockId, actor: &Actor) -> Result<()> {
    let mut clock = work.tx.clock(id)?;
    let mut record = work.tx.stored_record(&clock.record)?;
    record.check_readable()?;
    let Some(today) = work.sla_today(&clock.sla) else {
        if clock.state().has_ended() && clock.fault.is_none() {
            let sla = &clock.sla;
            return Err(Error::conflict(text!(
                "The config no longer has the SLA {sla}, so clock {id} stays as it is.",
                "Die Konfiguration enthält das SLA {sla} nicht mehr; Uhr {id} bleibt daher unverändert."
            )));
        }
        return remove(work, clock, actor);
    };
    clock.config = today.config;
    work.tx.save_clock(&clock)?;
    eras::note_migration(work, &record, &clock)?;
    work.tx.log_general(&actor.doing(describe(&clock)).event(EventKind::ClockMigrated), None)?;
    record.note_unseen(Unseen::whole_history(work.tx.now));
    work.tx.add_task(Task::Record(record.key.clone()));
    work.tx.save_record(&mut record)
}
