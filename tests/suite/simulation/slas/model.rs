//! The rules of SLA clocks by brute force. It walks minute by minute and uses none of the product.

use std::collections::BTreeMap;

use super::teams::{HOUR, Minute, Team};

pub const ALERTS: [i64; 4] = [50, 75, 100, 150];

/// Each slip that a ticket may have, and the name that it stands for.
const TYPOS: [(&str, &str); 3] = [("berln", "berlin"), ("sidney", "sydney"), ("leter", "letter")];

/// A record's fields by their dotted paths.
pub type Values = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub at: Minute,
    /// None empties the field and all that is in it. `opened` holds a number of minutes.
    pub values: BTreeMap<&'static str, Option<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Resolve,
    Respond,
}

#[derive(Clone, Copy, Debug)]
pub struct Sla {
    pub kind: Kind,
    pub continues: bool,
    pub has_start_field: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Target {
    /// Hours around the clock.
    Hours(i64),
    TeamHours(i64),
    TeamDays(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Running,
    Paused,
    Stopped,
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct Clock {
    pub state: State,
    pub started: Minute,
    pub ended: Option<Minute>,
    pub allowed: i64,
    pub used: i64,
    pub paused: i64,
    pub breached_at: Option<Minute>,
    /// Some of its time belongs to a team that was never corrected, or a condition threw.
    pub is_stuck: bool,
    /// It was cancelled while it was stuck, so nobody need mend it and it has no figures.
    pub is_given_up: bool,
    /// The record's values at its end, or else the present ones.
    pub values: Values,
    /// The percentage and the time of each alert, if an engine runs and no change is late.
    pub alerts: Vec<(i64, Minute)>,
    target: Target,
    team: Team,
    /// A condition threw, and nothing corrects that.
    is_failing: bool,
    /// The index of the last change that it needs to know its teams so far. It is stuck until then.
    known_from: usize,
}

/// The record after one change.
struct Version {
    at: Minute,
    values: Values,
    opened: Option<Minute>,
    team: Option<Meant>,
    channel: Option<Meant>,
}

/// The value that a field has, or the one to which that is corrected.
#[derive(Clone)]
struct Meant {
    value: String,
    /// The index of the change that tells it.
    known_from: usize,
}

pub fn values_after(changes: &[Change]) -> Values {
    let mut values = Values::new();
    for (path, value) in changes.iter().flat_map(|change| &change.values) {
        values.retain(|known, _| known != path && !known.starts_with(&format!("{path}.")));
        if let Some(value) = value {
            // A text gives way to the object that takes its place.
            values.retain(|known, _| !path.starts_with(&format!("{known}.")));
            values.insert((*path).to_owned(), value.clone());
        }
    }
    values
}

fn text<'a>(values: &'a Values, path: &str) -> &'a str {
    values.get(path).map_or("", String::as_str)
}

fn versions(changes: &[Change], has_start_field: bool) -> Vec<Version> {
    let mut all: Vec<_> =
        (1..=changes.len()).map(|count| values_after(&changes[..count])).collect();
    let mut changes = changes.to_vec();
    if has_start_field && let Some(export) = complete(&mut all, &changes) {
        // What the export says has held since the ticket was opened.
        let mut opening = all[0].clone();
        if changes[export].values.len() > 1 {
            opening.remove("state");
        }
        for (path, value) in changes[export].values.iter().filter(|(path, _)| **path != "opened") {
            opening.insert((*path).to_owned(), value.clone().unwrap());
        }
        all.insert(0, opening);
        changes.insert(0, changes[0].clone());
    }
    let column = |path: &str| -> Vec<(Minute, &str)> {
        changes.iter().zip(&all).map(|(change, values)| (change.at, text(values, path))).collect()
    };
    let (teams, channels) = (column("team"), column("channel"));
    let mut versions = Vec::new();
    for (index, change) in changes.iter().enumerate() {
        versions.push(Version {
            at: change.at,
            values: all[index].clone(),
            opened: opened_at(&all, &changes, index).map(|minute| minute.parse().unwrap()),
            team: meant(&teams, index, |name| Team::named(name).is_some()),
            channel: meant(&channels, index, |name| ["phone", "letter"].contains(&name)),
        });
    }
    versions
}

/// A late change may lie before the first one that has `opened`. If the ticket was open by then, it
/// takes what it lacks from that one, whose index is returned.
fn complete(all: &mut [Values], changes: &[Change]) -> Option<usize> {
    let first = all.iter().position(|values| values.contains_key("opened"))?;
    let mut full = values_after(&changes[first..=first]);
    full.insert("opened".to_owned(), opened_at(all, changes, first).unwrap());
    if first == 0 || full["opened"].parse::<Minute>().unwrap() > changes[0].at {
        return None;
    }
    let is_within = |inner: &str, outer: &str| inner.starts_with(&format!("{outer}."));
    for values in &mut all[..first] {
        let own = values.clone();
        for (path, value) in &full {
            if !own.keys().any(|it| it == path || is_within(it, path) || is_within(path, it)) {
                values.insert(path.clone(), value.clone());
            }
        }
    }
    Some(first)
}

/// The value of `opened` after the last change that has the same time as the one at `index`.
fn opened_at(all: &[Values], changes: &[Change], index: usize) -> Option<String> {
    let last = changes.iter().rposition(|change| change.at == changes[index].at).unwrap();
    all[last].get("opened").cloned()
}

/// `column` has the time of each change, and one field's value after it.
fn meant(column: &[(Minute, &str)], index: usize, is_right: fn(&str) -> bool) -> Option<Meant> {
    let found = |value: &str, known_from| Some(Meant { value: value.to_owned(), known_from });
    let (mut since, mut wrong) = column[index];
    if is_right(wrong) {
        return found(wrong, index);
    }
    // The wrong value may only be repeated after it was corrected at its own time.
    let mut settings = column[..=index].to_vec();
    settings.dedup_by_key(|(_, value)| *value);
    if let [earlier @ .., (at, right), _] = settings.as_slice()
        && is_right(right)
        && earlier.contains(&(*at, wrong))
    {
        return found(right, index);
    }
    for (later, (at, value)) in column.iter().copied().enumerate().skip(index) {
        if value == wrong {
            continue;
        }
        let before_gap = column[..later].iter().rev().find(|(_, value)| !value.is_empty());
        let fills = wrong.is_empty() && before_gap.is_none_or(|(_, before)| *before == value);
        if at != since && !fills && !TYPOS.contains(&(wrong, value)) {
            return None;
        }
        if is_right(value) {
            return found(value, later);
        }
        (since, wrong) = (at, value);
    }
    None
}

impl Sla {
    pub fn name(self) -> &'static str {
        match self.kind {
            Kind::Resolve => "resolve",
            Kind::Respond => "respond",
        }
    }

    fn starts(self, state: &str) -> bool {
        match self.kind {
            Kind::Resolve => state != "draft",
            Kind::Respond => state == "new",
        }
    }

    fn stops(self, state: &str) -> bool {
        state == "resolved" || (self.kind == Kind::Respond && state == "open")
    }

    fn target(self, version: &Version) -> Option<Target> {
        let values = &version.values;
        let is_letter = version.channel.as_ref().is_some_and(|channel| channel.value == "letter");
        match (self.kind, text(values, "priority")) {
            (Kind::Resolve, _) if is_letter => Some(Target::Hours(6)),
            (Kind::Respond, _) if text(values, "caller.rank") == "vip" => Some(Target::Hours(1)),
            (Kind::Respond, _) => Some(Target::TeamHours(2)),
            (Kind::Resolve, "P1") => Some(Target::Hours(4)),
            (Kind::Resolve, "P2") => Some(Target::TeamHours(8)),
            (Kind::Resolve, "P3") => Some(Target::TeamDays(3)),
            (Kind::Resolve, _) => None,
        }
    }

    /// The clocks of a record with these changes, which are in the order of their times.
    pub fn clocks(self, changes: &[Change], now: Minute) -> Vec<Clock> {
        let versions = versions(changes, self.has_start_field);
        let mut clocks: Vec<Clock> = Vec::new();
        // While a condition throws, nobody knows of any clock that follows.
        let mut answered_from = 0;
        for (index, version) in versions.iter().enumerate() {
            self.judge(&mut clocks, version, &mut answered_from);
            if let Some(clock) = clocks.last_mut() {
                clock.note_values(version);
            }
            let until = versions.get(index + 1).map_or(now, |next| next.at);
            if let Some(clock) = clocks.last_mut().filter(|clock| clock.ended.is_none()) {
                let is_silent = index < answered_from.max(clock.known_from);
                clock.alert(version.at, is_silent);
                for minute in version.at..until {
                    clock.pass(minute);
                    clock.alert(minute + 1, is_silent);
                }
            }
        }
        clocks
    }

    fn judge(self, clocks: &mut Vec<Clock>, version: &Version, answered_from: &mut usize) {
        let state = text(&version.values, "state");
        let ending = match state {
            _ if self.stops(state) => Some(State::Stopped),
            "withdrawn" => Some(State::Cancelled),
            _ => None,
        };
        let live = clocks.last_mut().filter(|clock| clock.ended.is_none());
        let is_live = live.is_some();
        if let Some(ending) = ending {
            if let Some(live) = live {
                live.end(ending, version.at);
            }
            return;
        }
        if clocks.last().is_some_and(|last| last.is_failing) || !(is_live || self.starts(state)) {
            return;
        }
        let is_first = clocks.is_empty();
        let goes_on =
            |last: &&mut Clock| is_live || (last.state == State::Stopped && self.continues);
        let going_on = clocks.last_mut().filter(goes_on);
        // Only the first target of the resolve SLA reads the channel.
        if self.kind == Kind::Resolve {
            let known_from = version.channel.as_ref().map_or(usize::MAX, |it| it.known_from);
            *answered_from = known_from.max(*answered_from);
        }
        let throws = self.kind == Kind::Resolve && version.channel.is_none();
        match (going_on, self.target(version)) {
            (Some(clock), _) if throws => clock.fail(),
            (None, _) if throws => {
                let mut clock = Clock::new(version.at, Target::Hours(6));
                clock.fail();
                clocks.push(clock);
            }
            (Some(clock), Some(target)) => clock.follow(version, target),
            (Some(clock), None) if is_live => clock.follow(version, clock.target),
            (None, Some(target)) => {
                let opened = version.opened.filter(|_| self.has_start_field && is_first);
                let mut clock = Clock::new(opened.unwrap_or(version.at), target);
                clock.follow(version, target);
                for minute in clock.started..version.at {
                    clock.pass(minute);
                }
                clocks.push(clock);
            }
            (_, None) => {}
        }
    }
}

impl Clock {
    fn new(started: Minute, target: Target) -> Self {
        Self {
            state: State::Running,
            started,
            ended: None,
            allowed: 0,
            used: 0,
            paused: 0,
            breached_at: None,
            is_stuck: false,
            is_given_up: false,
            values: Values::new(),
            alerts: Vec::new(),
            target,
            team: Team::Always,
            is_failing: false,
            known_from: 0,
        }
    }

    fn fail(&mut self) {
        (self.is_failing, self.is_stuck) = (true, true);
    }

    fn end(&mut self, state: State, at: Minute) {
        (self.state, self.ended) = (state, Some(at));
        if state == State::Cancelled && !self.is_failing {
            (self.is_given_up, self.is_stuck) = (self.is_stuck, false);
        }
    }

    /// An ended clock keeps the values of its last instant, with the team that was meant.
    fn note_values(&mut self, version: &Version) {
        if self.ended.is_some_and(|ended| ended < version.at) {
            return;
        }
        self.values = version.values.clone();
        if self.ended.is_some()
            && let Some(team) = &version.team
        {
            self.values.insert("team".to_owned(), team.value.clone());
        }
    }

    fn follow(&mut self, version: &Version, target: Target) {
        self.team = Team::Always;
        match (target, &version.team) {
            (Target::Hours(_), _) => {}
            (_, Some(team)) => {
                self.team = Team::named(&team.value).unwrap();
                self.known_from = self.known_from.max(team.known_from);
            }
            (_, None) => (self.is_stuck, self.known_from) = (true, usize::MAX),
        }
        self.target = target;
        self.allowed = match target {
            Target::Hours(hours) | Target::TeamHours(hours) => hours * HOUR,
            Target::TeamDays(days) => self.team.minutes_in_working_days(self.started, days),
        };
        if self.allowed < self.used {
            self.breached_at.get_or_insert(version.at);
        }
        let is_waiting = text(&version.values, "state") == "waiting";
        self.state = if is_waiting { State::Paused } else { State::Running };
        self.ended = None;
    }

    /// Lets the minute that begins at `minute` go by.
    fn pass(&mut self, minute: Minute) {
        let worked = i64::from(self.team.works(minute));
        if self.state == State::Paused {
            self.paused += worked;
            return;
        }
        if self.used >= self.allowed && self.breached_at.is_none() {
            self.breached_at = Some(minute);
        }
        self.used += worked;
    }

    fn alert(&mut self, now: Minute, is_silent: bool) {
        let mut highest = 0;
        for percent in ALERTS {
            if self.used * 100 >= self.allowed * percent {
                highest = percent;
            }
        }
        let last_sent = self.alerts.last().map_or(0, |(percent, _)| *percent);
        if highest > last_sent && !is_silent {
            self.alerts.push((highest, now));
        }
    }

    /// When it was breached, or will be if it goes on running from `now`.
    pub fn due(&self, now: Minute) -> Option<Minute> {
        let mut future = self.clone();
        let mut minute = now;
        while future.state == State::Running && future.breached_at.is_none() {
            future.pass(minute);
            minute += 1;
        }
        future.breached_at
    }
}
