//! The rules of SLA clocks by brute force. It walks minute by minute and uses none of the product.

use std::collections::BTreeMap;

use super::teams::{HOUR, Minute, Team};

pub const ALERTS: [i64; 4] = [50, 75, 100, 150];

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
    /// Some of its time belongs to a team that was never corrected.
    pub is_stuck: bool,
    /// It was cancelled while it was stuck, so nobody need mend it and it has no figures.
    pub is_given_up: bool,
    /// The record's values at its end, or else the present ones.
    pub values: Values,
    /// The percentage and the time of each alert, if an engine runs and no change is late.
    pub alerts: Vec<(i64, Minute)>,
    target: Target,
    team: Team,
    /// It is stuck for now, whether or not that is corrected later.
    is_silent: bool,
}

/// The record after one change.
struct Version {
    at: Minute,
    values: Values,
    is_team_known: bool,
    /// Its team, or the one to which that is corrected later.
    team: Option<Team>,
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

fn versions(changes: &[Change]) -> Vec<Version> {
    let mut versions = Vec::new();
    let mut team = None;
    for (index, change) in changes.iter().enumerate().rev() {
        let values = values_after(&changes[..=index]);
        let named = Team::named(text(&values, "team"));
        team = named.or(team);
        versions.push(Version { at: change.at, values, is_team_known: named.is_some(), team });
    }
    versions.reverse();
    versions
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

    fn target(self, values: &Values) -> Option<Target> {
        match (self.kind, text(values, "priority")) {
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
        let versions = versions(changes);
        let mut clocks: Vec<Clock> = Vec::new();
        for (index, version) in versions.iter().enumerate() {
            self.judge(&mut clocks, version);
            let until = versions.get(index + 1).map_or(now, |next| next.at);
            if let Some(clock) = clocks.last_mut().filter(|clock| clock.ended.is_none()) {
                clock.alert(version.at);
                for minute in version.at..until {
                    clock.pass(minute);
                    clock.alert(minute + 1);
                }
            }
        }
        clocks
    }

    fn judge(self, clocks: &mut Vec<Clock>, version: &Version) {
        let state = text(&version.values, "state");
        let target = self.target(&version.values);
        let ending = match state {
            _ if self.stops(state) => Some(State::Stopped),
            "withdrawn" => Some(State::Cancelled),
            _ => None,
        };
        let is_first = clocks.is_empty();
        match (clocks.last_mut(), ending, target) {
            (Some(live), Some(ending), _) if live.ended.is_none() => {
                (live.state, live.ended) = (ending, Some(version.at));
                live.values = version.values.clone();
                if ending == State::Cancelled {
                    live.is_given_up = live.is_silent && !version.is_team_known;
                    live.is_stuck = false;
                }
            }
            (Some(live), None, _) if live.ended.is_none() => {
                live.follow(version, target.unwrap_or(live.target));
            }
            (last, None, Some(target)) if self.starts(state) => {
                if let Some(last) = last.filter(|last| last.state == State::Stopped)
                    && self.continues
                {
                    last.follow(version, target);
                    return;
                }
                let opened = version.values.get("opened").filter(|_| self.has_start_field);
                let opened = opened.filter(|_| is_first).map(|minute| minute.parse().unwrap());
                let mut clock = Clock::new(opened.unwrap_or(version.at), target);
                clock.follow(version, target);
                for minute in clock.started..version.at {
                    clock.pass(minute);
                }
                clocks.push(clock);
            }
            _ => {}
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
            is_silent: false,
        }
    }

    fn follow(&mut self, version: &Version, target: Target) {
        let needs_team = !matches!(target, Target::Hours(_));
        self.is_silent = needs_team && !version.is_team_known;
        self.is_stuck |= needs_team && version.team.is_none();
        self.team = version.team.filter(|_| needs_team).unwrap_or(Team::Always);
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
        self.values = version.values.clone();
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

    fn alert(&mut self, now: Minute) {
        let mut highest = 0;
        for percent in ALERTS {
            if self.used * 100 >= self.allowed * percent {
                highest = percent;
            }
        }
        let last_sent = self.alerts.last().map_or(0, |(percent, _)| *percent);
        if highest > last_sent && !self.is_silent {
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
