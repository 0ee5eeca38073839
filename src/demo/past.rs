//! What happened before the demo opened, played on a manual clock.

use fastrand::Rng;
use serde_json::json;

use super::actors::{Actors, CANCEL_REASONS, short_timer};
use crate::Result;
use crate::calendar::DateInput;
use crate::clock::{Clock, Duration, Timestamp};
use crate::model::Operation;
use crate::service::Service;

const END_OF_DAY: &str = "\
// Wait for 17:00, tomorrow if today's has passed.
var eod = new Date();
eod.setHours(17, 0, 0, 0);
if (eod <= new Date()) eod.setDate(eod.getDate() + 1);
answer = (eod - new Date()) / 1000;
workflow.info('The report is due at ' + eod);";

const BACKOFF: &str = "\
var wait = Number(gs.getProperty('retry.wait'));
answer = wait * Math.pow(2, current.attempts);
workflow.debug('Attempt ' + current.attempts + ' waits ' + answer + ' s');";

const BROKEN: &str = "\
var now = new Date();
workflow.info('Following up with ' + current.vendor);
answer = (eod.getTime() - now.getTime()) / 1000;";

struct Past<'a> {
    actors: Actors,
    clock: &'a Clock,
    present: Timestamp,
    random: Rng,
}

/// Fills the store with three weeks of history. `clock` is the service's, and stands at the present
/// before and after.
pub fn play(service: &Service, clock: &Clock) -> Result<()> {
    let mut past = Past {
        actors: Actors::of(service),
        clock,
        present: clock.now(),
        random: Rng::with_seed(7),
    };
    clock.advance(-Duration::days(22));
    past.weeks_ago()?;
    past.hours_ago()?;
    past.last_hour()
}

impl Past<'_> {
    fn weeks_ago(&mut self) -> Result<()> {
        // Nobody answers this one, so it ends up at the manual step.
        let request = json!({ "approval": "requested", "item": "Rack server", "cost": 8400 });
        self.actors.start("approval", "REQ-1042", None, request)?;

        self.advance_to_minutes_ago(5 * 24 * 60)?;
        for (invoice, days, amount) in [("INV-7731", 1, 1280.5), ("INV-7748", 4, 310.0)] {
            let due_date = self.actors.date_in(Duration::days(days));
            let fields = json!({ "status": "open", "due_date": due_date, "amount": amount });
            self.actors.start("dunning", invoice, None, fields)?;
        }
        self.actors.add(json!({
            "name": "Contract review CTR-88", "duration": "80h", "schedule": "service-desk",
            "action": "notify-lead",
        }))?;
        self.actors.add(json!({
            "name": "Certificate renewal", "at": self.actors.date_in(Duration::days(45)),
            "before": "14d", "zone": "UTC", "action": "notify-lead",
        }))?;
        Ok(())
    }

    fn hours_ago(&mut self) -> Result<()> {
        self.advance_to_minutes_ago(7 * 60)?;
        self.incident("INC-2190", "Mail is delayed", 3, Duration::days(5), None)?;
        self.incident("INC-2198", "VPN drops at the branch", 1, Duration::hours(12), Some("24x7"))?;
        self.add_short_timers(8)?;

        self.advance_to_minutes_ago(5 * 60)?;
        self.incident("INC-2203", "Printer queue stalls", 4, Duration::days(6), None)?;
        let request = json!({ "approval": "requested", "item": "Design licence", "cost": 620 });
        self.actors.start("approval", "REQ-1077", None, request)?;
        self.actors
            .add(json!({ "name": "Tokyo handover", "duration": "8h", "schedule": "tokyo" }))?;
        self.actors.add(json!({
            "name": "Patch window CHG-310", "field": "change.window", "schedule_field": "change.shift",
            "record": "CHG-310", "set": { "change": { "window": "11h", "shift": "night-shift" } },
        }))?;
        self.add_short_timers(8)?;

        self.advance_to_minutes_ago(3 * 60)?;
        self.actors.set("INV-7748", json!({ "status": "disputed" }))?;
        self.actors.add(json!({
            "name": "Reply to complaint CS-512", "relative": "2 business days by 4pm", "before": "2h",
            "schedule": "approvers", "action": "notify-lead",
        }))?;
        let pickup = self.actors.add(
            json!({ "name": "Pickup reminder ORD-874", "duration": "9h", "schedule": "shop" }),
        )?;
        self.add_short_timers(8)?;

        self.advance_to_minutes_ago(2 * 60)?;
        self.actors.set(
            "INC-2190",
            json!({ "priority": 2, "resolve_by": self.actors.date_in(Duration::days(4)) }),
        )?;
        self.actors.set("INC-2203", json!({ "state": "closed" }))?;
        let later = DateInput::parse(&self.actors.date_in(Duration::hours(26)))?;
        self.actors.operate(Operation::Reschedule(later), pickup, "customer asked for tomorrow")?;
        self.add_short_timers(8)
    }

    fn last_hour(&mut self) -> Result<()> {
        self.advance_to_minutes_ago(58)?;
        self.actors.add(json!({
            "name": "End-of-day report", "script": END_OF_DAY, "zone": "Europe/Berlin", "action": "notify-lead",
        }))?;
        let freeze = self.actors.add(json!({ "name": "Deploy freeze ends", "duration": "4h" }))?;
        self.actors.start(
            "checkout",
            "ORD-879",
            None,
            json!({ "status": "new", "hold": "15m" }),
        )?;
        self.add_short_timers(8)?;

        self.advance_to_minutes_ago(35)?;
        self.actors.operate(Operation::Pause, freeze, "waiting for the change board")?;
        self.actors.add(json!({
            "name": "Retry billing sync", "script": BACKOFF, "record": "JOB-61", "set": { "attempts": 2 },
        }))?;
        self.add_short_timers(8)?;

        self.advance_to_minutes_ago(15)?;
        self.incident("INC-2207", "Checkout is slow", 1, Duration::minutes(34), Some("24x7"))?;
        self.actors.add(json!({
            "name": "Vendor follow-up", "script": BROKEN, "record": "PO-5520", "set": { "vendor": "cabling" },
        }))?;
        self.actors.add(json!({
            "name": "Warranty check AST-93", "field": "warranty.ends", "before": "30d",
            "record": "AST-93", "set": { "model": "edge router" },
        }))?;
        self.add_short_timers(6)?;

        self.advance_to_minutes_ago(2)?;
        // The first of these fires moments after the console opens.
        let soon = [124, 131, 146, 175, 260].map(|seconds| short_timer(&mut self.random, seconds));
        self.actors.ticket_system.create_all(&soon)?;
        self.advance_to_minutes_ago(0)
    }

    fn incident(
        &self,
        key: &str,
        summary: &str,
        priority: u8,
        within: Duration,
        schedule: Option<&str>,
    ) -> Result<()> {
        let fields = json!({
            "state": "open", "summary": summary, "priority": priority,
            "resolve_by": self.actors.date_in(within),
        });
        self.actors.start("incident", key, schedule, fields)
    }

    /// Adds short timers, of which an operator cancels one. Pairs share a due time, because each
    /// due time costs commits.
    fn add_short_timers(&mut self, count: i64) -> Result<()> {
        let span = ((self.present - self.clock.now()).as_millis() / 1000 / 3).min(3000);
        let requests: Vec<_> =
            (0..count).map(|n| short_timer(&mut self.random, span * (n / 2 + 1) / 4)).collect();
        let created = self.actors.ticket_system.create_all(&requests)?;
        self.clock.advance(Duration::seconds(self.random.i64(20..60)));
        let reason = CANCEL_REASONS[self.random.usize(..CANCEL_REASONS.len())];
        let Some(last) = created.last() else { return Ok(()) };
        self.actors.operate(Operation::Cancel, last.timer.id, reason)
    }

    /// Lets time pass, firing what is due on the way as an engine would.
    fn advance_to_minutes_ago(&mut self, minutes: i64) -> Result<()> {
        let until = self.present - Duration::minutes(minutes);
        loop {
            let next = self.actors.ticket_system.tick()?;
            self.actors.ticket_system.deliver()?;
            let Some(due) = next.filter(|due| *due < until) else { break };
            self.clock.set(due.max(self.clock.now()) + Duration::millis(self.random.i64(1..4)));
        }
        self.clock.set(until.max(self.clock.now()));
        Ok(())
    }
}
