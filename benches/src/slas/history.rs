//! A service desk's year, as its ticket system would export it. It is the same on every run.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use fastrand::Rng;
use jiff::Timestamp;

use crate::Result;

pub const CONFIG: &str = include_str!("config.toml");

/// How many versions a ticket has on average.
pub const VERSIONS: u32 = 10;

const HEADER: &str =
    "number,updated,updated_by,opened,state,priority,team,assignee,category,summary";
/// 2026-01-01T00:00:00Z, in seconds.
const FIRST_DAY: i64 = 1_767_225_600;
/// The tickets are opened within this many seconds, so that the last one ends within the year.
const OPENING_TIME: i64 = 345 * 86_400;
const TEAMS: [&str; 2] = ["munich", "boston"];
const CATEGORIES: [&str; 6] = ["Network", "Laptop", "Mail", "Printer", "Access", "Phone"];
/// The longest time between two versions, for each priority.
const LONGEST_STEP_SECONDS: [i64; 4] = [3000, 12_000, 50_000, 80_000];

#[derive(Clone, Copy)]
struct Version {
    ticket: u32,
    at: i64,
    opened: i64,
    state: &'static str,
    /// From 0, which is P1.
    priority: usize,
    team: usize,
    agent: u8,
}

pub fn key(ticket: u32) -> String {
    format!("INC{ticket:07}")
}

/// When one of `tickets` was opened, in seconds.
pub fn opened(ticket: u32, tickets: u32) -> i64 {
    FIRST_DAY + OPENING_TIME * i64::from(ticket) / i64::from(tickets)
}

/// Writes CSV in the order of time, and waits for the disk so that no later fsync pays for it.
pub fn write(path: &Path, tickets: u32) -> Result<()> {
    let mut random = Rng::with_seed(0);
    let mut versions = Vec::new();
    for ticket in 0..tickets {
        add_ticket(&mut versions, ticket, tickets, &mut random);
    }
    versions.sort_by_key(|version| version.at);
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "{HEADER}")?;
    for Version { ticket, at, opened, state, priority, team, agent } in versions {
        let category = CATEGORIES[ticket as usize % CATEGORIES.len()];
        let team = TEAMS[team];
        writeln!(
            file,
            "{},{},{team}-{agent},{},{state},P{},{team},{team}-{agent},{category},\"{category} fails, room {}\"",
            key(ticket),
            Timestamp::from_second(at)?,
            Timestamp::from_second(opened)?,
            priority + 1,
            ticket % 900 + 100,
        )?;
    }
    Ok(file.into_inner()?.sync_all()?)
}

fn add_ticket(versions: &mut Vec<Version>, ticket: u32, tickets: u32, random: &mut Rng) {
    // Ten tickets in a row have 100 versions between them.
    const COUNTS: [u32; 10] = [4, 16, 7, 13, 10, 6, 14, 9, 11, VERSIONS];
    let opened = opened(ticket, tickets);
    let priority = match random.u8(..100) {
        ..5 => 0,
        5..25 => 1,
        25..75 => 2,
        _ => 3,
    };
    let team = random.usize(..TEAMS.len());
    let mut version =
        Version { ticket, at: opened, opened, state: "new", priority, team, agent: 0 };
    versions.push(version);
    for left in (1..COUNTS[ticket as usize % COUNTS.len()]).rev() {
        version.at += random.i64(120..LONGEST_STEP_SECONDS[version.priority]);
        if left == 1 {
            version.state = last_state(random);
        } else {
            change(&mut version, random);
        }
        versions.push(version);
    }
}

fn change(version: &mut Version, random: &mut Rng) {
    if version.state != "active" {
        version.state = "active";
        return;
    }
    match random.u8(..100) {
        ..35 => version.state = "waiting",
        35..42 => version.state = "resolved",
        42..55 => version.team = (version.team + 1) % TEAMS.len(),
        55..60 => version.priority = version.priority.saturating_sub(1),
        _ => version.agent = random.u8(1..=20),
    }
}

fn last_state(random: &mut Rng) -> &'static str {
    match random.u8(..100) {
        ..95 => "resolved",
        95..97 => "withdrawn",
        97 => "waiting",
        _ => "active",
    }
}
