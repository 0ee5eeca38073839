//! Adding working time, in waitdeck and in ule-hours.

use std::hint::black_box;
use std::path::Path;

use ule_hours::jiff::{self, SignedDuration, civil};
use waitdeck::calendar::Zone;
use waitdeck::clock::{Duration, Timestamp};
use waitdeck::config::Config;

use crate::Result;
use crate::figures::timed;

/// Microseconds for one addition: ours and theirs. Both have Monday to Friday 08:00-17:00 in
/// Berlin with the same 45 holidays, start at the same scattered instants, and must agree.
pub fn add(hours: i64, additions: usize) -> Result<[f64; 2]> {
    let national = ule_hours::germany_national();
    let days = civil::date(2026, 1, 1).series(jiff::Span::new().days(1));
    let holidays = days.filter(|day| national.iter().any(|rule| rule.matches(*day))).take(45);
    let holidays: Vec<_> = holidays.collect();

    let theirs = ule_hours::Schedule::builder("Europe/Berlin")?.mon_fri("08:00-17:00")?;
    let theirs = holidays.iter().fold(theirs, |it, day| it.closed_on(*day)).build();
    let dates: Vec<_> = holidays.iter().map(ToString::to_string).collect();
    let config =
        format!("[schedules.office]\nhours.mon-fri = ['08:00-17:00']\nholidays = {dates:?}");
    let catalog = Config::parse(&config, Path::new("."))?.catalog;
    let ours = catalog.schedule("office")?.calendar(Zone::parse("Europe/Berlin")?);

    let first: Timestamp = "2026-01-01T00:00:00Z".parse()?;
    let mut random = fastrand::Rng::with_seed(1);
    let starts: Vec<_> =
        (0..1000).map(|_| first + Duration::seconds(random.i64(0..94_608_000))).collect();
    let their_starts =
        starts.iter().map(|start| jiff::Timestamp::from_millisecond(start.as_millis()));
    let their_starts = their_starts.collect::<std::result::Result<Vec<_>, _>>()?;

    let add_ours = |start| -> Result<_> {
        Ok(ours.add(start, black_box(Duration::hours(hours)))?.as_millis())
    };
    let add_theirs = |start| -> Result<_> {
        Ok(theirs.add(start, black_box(SignedDuration::from_hours(hours)))?)
    };
    for (start, their_start) in starts.iter().zip(&their_starts) {
        if add_ours(*start)? != add_theirs(*their_start)?.as_millisecond() {
            return Err(format!("the two disagree on {start} plus {hours} h").into());
        }
    }
    Ok([time_each(&starts, additions, add_ours)?, time_each(&their_starts, additions, add_theirs)?])
}

fn time_each<S: Copy, T>(starts: &[S], count: usize, add: impl Fn(S) -> Result<T>) -> Result<f64> {
    let mut starts = starts.iter().cycle().take(count);
    let total = timed(|| starts.try_for_each(|start| black_box(add(black_box(*start))).map(drop)))?;
    Ok(total * 1000.0 / count as f64)
}
