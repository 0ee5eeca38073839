//! The tickets of the example desk: two months of ended ones, and some that are live.

use fastrand::Rng;
use serde_json::{Value, json};

use super::actors::{Actors, from_json};
use crate::Result;
use crate::calendar::{Calendar, Zone};
use crate::clock::{Duration, Timestamp};
use crate::service::{RecordImport, RecordImportOptions, RecordRow, Service};

const FIRST_NUMBER: u64 = 3101;
const ENDED_TICKETS: i64 = 50;
const TEAMS: [&str; 2] = ["munich", "chicago"];
const SUMMARIES: [&str; 17] = [
    "Shared mailbox does not sync",
    "Label printer skips pages",
    "Payroll export is empty",
    "Scanners lose Wi-Fi",
    "Access to the finance drive",
    "Invoices are sent twice",
    "Badge reader at the dock",
    "Laptop does not start",
    "Single sign-on loops",
    "Stock figures lag behind",
    "Meeting room display is dark",
    "Phone queue drops calls",
    "Backup job fails",
    "Licence has expired",
    "Calendar invitations vanish",
    "Disk is full on the file server",
    "Order confirmations bounce",
];

#[derive(Clone, Copy)]
struct Priority {
    name: &'static str,
    /// Its targets in desk.toml, in minutes. Three working days count as Chicago's.
    respond: i64,
    resolve: i64,
}

const P1: Priority = Priority { name: "P1", respond: 30, resolve: 4 * 60 };
const P2: Priority = Priority { name: "P2", respond: 60, resolve: 8 * 60 };
const P3: Priority = Priority { name: "P3", respond: 4 * 60, resolve: 24 * 60 };

/// A ticket that has not ended. Its times are working minutes ago, so that its clocks look the same
/// at any day and hour.
struct LiveTicket {
    priority: Priority,
    team: &'static str,
    summary: &'static str,
    opened: i64,
    /// When a field got which value.
    changes: &'static [(i64, &'static str, &'static str)],
}

const LIVE_TICKETS: [LiveTicket; 11] = [
    // Breached.
    LiveTicket {
        priority: P2,
        team: "chicago",
        summary: "Freight rates are out of date",
        opened: 665,
        changes: &[(630, "state", "open"), (480, "state", "waiting"), (420, "state", "open")],
    },
    LiveTicket {
        priority: P1,
        team: "munich",
        summary: "Card payments are declined",
        opened: 272,
        changes: &[(261, "state", "open")],
    },
    // At risk. The first is breached a few minutes after the console opens.
    LiveTicket {
        priority: P1,
        team: "chicago",
        summary: "Warehouse cannot print picks",
        opened: 234,
        changes: &[(226, "state", "open")],
    },
    LiveTicket {
        priority: P3,
        team: "munich",
        summary: "Month-end report times out",
        opened: 410,
        changes: &[(365, "state", "open"), (190, "priority", "P2")],
    },
    // Running. The last two have had no response.
    LiveTicket {
        priority: P2,
        team: "munich",
        summary: "Supplier portal rejects uploads",
        opened: 170,
        changes: &[(148, "state", "open")],
    },
    LiveTicket {
        priority: P3,
        team: "chicago",
        summary: "New starter needs a laptop",
        opened: 520,
        changes: &[(425, "state", "open")],
    },
    LiveTicket {
        priority: P2,
        team: "chicago",
        summary: "Sales cannot open quotes",
        opened: 49,
        changes: &[],
    },
    LiveTicket {
        priority: P3,
        team: "munich",
        summary: "Headset crackles",
        opened: 35,
        changes: &[],
    },
    // Paused.
    LiveTicket {
        priority: P2,
        team: "munich",
        summary: "Customs form shows a wrong code",
        opened: 600,
        changes: &[(575, "state", "open"), (390, "state", "waiting")],
    },
    LiveTicket {
        priority: P3,
        team: "chicago",
        summary: "Monitor arm is broken",
        opened: 900,
        changes: &[(810, "state", "open"), (300, "state", "waiting")],
    },
    // Stuck, because its new team is misspelt.
    LiveTicket {
        priority: P3,
        team: "munich",
        summary: "Time clock is ten minutes slow",
        opened: 310,
        changes: &[(270, "state", "open"), (95, "team", "chicgo")],
    },
];

/// What each ticket of the traffic goes through.
pub const STATES_IN_TRAFFIC: [&str; 5] = ["new", "open", "waiting", "open", "resolved"];

/// Imports the tickets as a history. Ended clocks then leave no timers, and live ones one at most.
pub fn import_tickets(service: &Service) -> Result<()> {
    let options = RecordImportOptions {
        is_history: true,
        skips_past_alerts: true,
        ..RecordImportOptions::default()
    };
    let mut export = Export {
        service,
        import: Actors::of(service).ticket_system.import_records(options)?,
        random: Rng::with_seed(15),
        tickets: 0,
        rows: 0,
    };
    for index in 0..ENDED_TICKETS {
        export.add_ended(index)?;
    }
    for ticket in &LIVE_TICKETS {
        export.add_live(ticket)?;
    }
    export.import.commit(|_, _| {}).map(drop)
}

/// Takes a new ticket one state further with each step, and then begins the next.
pub fn work_on_ticket(actors: &Actors, random: &mut Rng, step: u64) -> Result<()> {
    let steps_per_ticket = STATES_IN_TRAFFIC.len() as u64;
    let key = key(100 + step / steps_per_ticket);
    let stage = usize::try_from(step % steps_per_ticket).unwrap_or_default();
    if stage > 0 {
        return actors.set(&key, json!({ "state": STATES_IN_TRAFFIC[stage] }));
    }
    let priority = if random.bool() { P1 } else { P2 };
    let team = TEAMS[random.usize(..TEAMS.len())];
    let summary = SUMMARIES[random.usize(..SUMMARIES.len())];
    actors.set(&key, new_ticket(actors.ticket_system.now(), priority, team, summary))
}

fn key(ticket: u64) -> String {
    format!("INC-{}", FIRST_NUMBER + ticket)
}

fn new_ticket(opened: Timestamp, priority: Priority, team: &str, summary: &str) -> Value {
    json!({
        "state": "new", "opened": opened, "priority": priority.name, "team": team,
        "summary": summary,
    })
}

/// Writes the ticket system's history, one ticket after the other.
struct Export<'a> {
    service: &'a Service,
    import: RecordImport,
    random: Rng,
    tickets: u64,
    rows: u64,
}

impl Export<'_> {
    /// The index decides how a ticket ends, so that both teams have some breaches of each SLA.
    fn add_ended(&mut self, index: i64) -> Result<()> {
        let priority = [P2, P3, P2, P1, P3, P2, P3][self.random.usize(..7)];
        let team = if index % 2 == 0 { TEAMS[0] } else { TEAMS[1] };
        let summary = SUMMARIES[self.random.usize(..SUMMARIES.len())];
        let calendar = self.calendar(priority, team)?;
        let share_to_respond = if index % 9 == 4 { 110..190 } else { 10..90 };
        let share_to_resolve = if index % 7 == 2 { 120..170 } else { 35..95 };
        let respond = priority.respond * self.random.i64(share_to_respond) / 100;
        let resolve = priority.resolve * self.random.i64(share_to_resolve) / 100;
        let mut states = vec![(respond, "open")];
        match index % 5 {
            _ if index % 23 == 11 => states.push((respond + 20, "withdrawn")),
            1 => {
                let waits_from = i64::midpoint(respond, resolve);
                let pause = self.random.i64(45..400);
                states.push((waits_from, "waiting"));
                states.push((waits_from + pause, "open"));
                states.push((resolve + pause, "resolved"));
            }
            _ => states.push((resolve, "resolved")),
        }

        // Counting back from its end keeps every change in the past.
        let days_ago = Duration::hours(24 + (ENDED_TICKETS - 1 - index) * 28);
        let length = states.last().map_or(0, |(minutes, _)| *minutes) + self.random.i64(5..300);
        let opened = calendar.add(self.this_minute() - days_ago, -Duration::minutes(length))?;
        self.add_row(opened, new_ticket(opened, priority, team, summary), "portal")?;
        for (minutes, state) in states {
            let at = calendar.add(opened, Duration::minutes(minutes))?;
            self.add_row(at, json!({ "state": state }), &format!("{team} queue"))?;
        }
        self.tickets += 1;
        Ok(())
    }

    fn add_live(&mut self, ticket: &LiveTicket) -> Result<()> {
        let LiveTicket { priority, team, summary, opened, changes } = *ticket;
        let calendar = self.calendar(priority, team)?;
        let now = self.this_minute();
        let minutes_ago = |minutes| calendar.add(now, -Duration::minutes(minutes));
        let opened = minutes_ago(opened)?;
        self.add_row(opened, new_ticket(opened, priority, team, summary), "portal")?;
        for &(minutes, field, value) in changes {
            self.add_row(minutes_ago(minutes)?, json!({ field: value }), &format!("{team} queue"))?;
        }
        self.tickets += 1;
        Ok(())
    }

    fn add_row(&mut self, at: Timestamp, values: Value, actor: &str) -> Result<()> {
        self.rows += 1;
        self.import.push(&RecordRow {
            number: self.rows,
            key: key(self.tickets),
            values: from_json(values)?,
            at: Some(at),
            actor: Some(actor.to_owned()),
        })
    }

    fn calendar(&self, priority: Priority, team: &str) -> Result<Calendar> {
        if priority.name == P1.name {
            return Ok(Calendar::elapsed(Zone::GMT));
        }
        Ok(self.service.catalog().schedule(team)?.calendar(Zone::GMT))
    }

    fn this_minute(&self) -> Timestamp {
        let now = self.service.now();
        now - Duration::millis(now.as_millis().rem_euclid(Duration::minutes(1).as_millis()))
    }
}
