//! What happened before the demo opened, played on a manual clock.

use fastrand::Rng;
use serde_json::json;

use super::cast::{Cast, REASONS, errand};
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
    cast: Cast,
    clock: &'a Clock,
    present: Timestamp,
    random: Rng,
}

/// `clock` is the service's. It stands at the present before and after.
pub fn play(service: &Service, clock: &Clock) -> Result<()> {
    let mut past =
        Past { cast: Cast::of(service), clock, present: clock.now(), random: Rng::with_seed(7) };
    clock.advance(-Duration::days(22));
    past.weeks_ago()?;
    past.hours_ago()?;
    past.last_hour()
}

impl Past<'_> {
    fn weeks_ago(&mut self) -> Result<()> {
        // Nobody answers this one, so it ends up at the manual step.
        let request = json!({ "approval": "requested", "item": "Rack server", "cost": 8400 });
        self.cast.start("approval", "REQ-1042", None, request)?;

        self.minutes_ago(5 * 24 * 60)?;
        for (invoice, days, amount) in [("INV-7731", 1, 1280.5), ("INV-7748", 4, 310.0)] {
            let due_date = self.cast.date_in(Duration::days(days));
            let fields = json!({ "status": "open", "due_date": due_date, "amount": amount });
            self.cast.start("dunning", invoice, None, fields)?;
        }
        self.cast.add(json!({
            "name": "Contract review CTR-88", "duration": "80h", "schedule": "service-desk",
            "action": "notify-lead",
        }))?;
        self.cast.add(json!({
            "name": "Certificate renewal", "at": self.cast.date_in(Duration::days(45)),
            "before": "14d", "zone": "UTC", "action": "notify-lead",
        }))?;
        Ok(())
    }

    fn hours_ago(&mut self) -> Result<()> {
        self.minutes_ago(7 * 60)?;
        self.incident("INC-2190", "Mail is delayed", 3, Duration::days(5), None)?;
        self.incident("INC-2198", "VPN drops at the branch", 1, Duration::hours(12), Some("24x7"))?;
        self.errands(8)?;

        self.minutes_ago(5 * 60)?;
        self.incident("INC-2203", "Printer queue stalls", 4, Duration::days(6), None)?;
        let request = json!({ "approval": "requested", "item": "Design licence", "cost": 620 });
        self.cast.start("approval", "REQ-1077", None, request)?;
        self.cast
            .add(json!({ "name": "Tokyo handover", "duration": "8h", "schedule": "tokyo" }))?;
        self.cast.add(json!({
            "name": "Patch window CHG-310", "field": "change.window", "schedule_field": "change.shift",
            "record": "CHG-310", "set": { "change": { "window": "11h", "shift": "night-shift" } },
        }))?;
        self.errands(8)?;

        self.minutes_ago(3 * 60)?;
        self.cast.set("INV-7748", json!({ "status": "disputed" }))?;
        self.cast.add(json!({
            "name": "Reply to complaint CS-512", "relative": "2 business days by 4pm", "before": "2h",
            "schedule": "approvers", "action": "notify-lead",
        }))?;
        let pickup = self.cast.add(
            json!({ "name": "Pickup reminder ORD-874", "duration": "9h", "schedule": "shop" }),
        )?;
        self.errands(8)?;

        self.minutes_ago(2 * 60)?;
        self.cast.set(
            "INC-2190",
            json!({ "priority": 2, "resolve_by": self.cast.date_in(Duration::days(4)) }),
        )?;
        self.cast.set("INC-2203", json!({ "state": "closed" }))?;
        let later = DateInput::parse(&self.cast.date_in(Duration::hours(26)))?;
        self.cast.operate(Operation::Reschedule(later), pickup, "customer asked for tomorrow")?;
        self.errands(8)
    }

    fn last_hour(&mut self) -> Result<()> {
        self.minutes_ago(58)?;
        self.cast.add(json!({
            "name": "End-of-day report", "script": END_OF_DAY, "zone": "Europe/Berlin", "action": "notify-lead",
        }))?;
        let freeze = self.cast.add(json!({ "name": "Deploy freeze ends", "duration": "4h" }))?;
        self.cast.start("checkout", "ORD-879", None, json!({ "status": "new", "hold": "15m" }))?;
        self.errands(8)?;

        self.minutes_ago(35)?;
        self.cast.operate(Operation::Pause, freeze, "waiting for the change board")?;
        self.cast.add(json!({
            "name": "Retry billing sync", "script": BACKOFF, "record": "JOB-61", "set": { "attempts": 2 },
        }))?;
        self.errands(8)?;

        self.minutes_ago(15)?;
        self.incident("INC-2207", "Checkout is slow", 1, Duration::minutes(34), Some("24x7"))?;
        self.cast.add(json!({
            "name": "Vendor follow-up", "script": BROKEN, "record": "PO-5520", "set": { "vendor": "cabling" },
        }))?;
        self.cast.add(json!({
            "name": "Warranty check AST-93", "field": "warranty.ends", "before": "30d",
            "record": "AST-93", "set": { "model": "edge router" },
        }))?;
        self.errands(6)?;

        self.minutes_ago(2)?;
        // The first of these fires moments after the console opens.
        let soon = [124, 131, 146, 175, 260].map(|seconds| errand(&mut self.random, seconds));
        self.cast.desk.create_all(&soon)?;
        self.minutes_ago(0)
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
            "resolve_by": self.cast.date_in(within),
        });
        self.cast.start("incident", key, schedule, fields)
    }

    /// Short timers, of which an operator cancels one. They share due times, as each costs commits.
    fn errands(&mut self, count: i64) -> Result<()> {
        let span = ((self.present - self.clock.now()).as_millis() / 1000 / 3).min(3000);
        let requests: Vec<_> =
            (0..count).map(|n| errand(&mut self.random, span * (n / 2 + 1) / 4)).collect();
        let created = self.cast.desk.create_all(&requests)?;
        self.clock.advance(Duration::seconds(self.random.i64(20..60)));
        let reason = REASONS[self.random.usize(..REASONS.len())];
        created
            .last()
            .map_or(Ok(()), |last| self.cast.operate(Operation::Cancel, last.timer.id, reason))
    }

    /// Lets time pass, firing what is due on the way as an engine would.
    fn minutes_ago(&mut self, minutes: i64) -> Result<()> {
        let until = self.present - Duration::minutes(minutes);
        loop {
            let next = self.cast.desk.tick()?;
            self.cast.desk.deliver()?;
            let Some(due) = next.filter(|due| *due < until) else { break };
            self.clock.set(due.max(self.clock.now()) + Duration::millis(self.random.i64(1..4)));
        }
        self.clock.set(until.max(self.clock.now()));
        Ok(())
    }
}
