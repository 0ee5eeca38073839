//! Timing, medians, and figures as text.

use std::time::{Duration, Instant};

use crate::Result;

/// Nothing is waited for longer, so a broken build ends a measure and does not hang it.
pub const PATIENCE: Duration = Duration::from_secs(300);

pub fn milliseconds(length: Duration) -> f64 {
    length.as_secs_f64() * 1000.0
}

/// In milliseconds.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(milliseconds(start.elapsed()))
}

pub fn per_second<T>(count: usize, work: impl FnOnce() -> Result<T>) -> Result<f64> {
    Ok(count as f64 * 1000.0 / timed(work)?)
}

/// By nearest rank.
pub fn percentile(mut values: Vec<f64>, share: f64) -> Result<f64> {
    values.sort_by(f64::total_cmp);
    let rank = (values.len() as f64 * share).ceil() as usize;
    Ok(*values.get(rank.saturating_sub(1)).ok_or("nothing was measured")?)
}

/// The median of each of the figures that one run gives. The sides take turns within a run, so
/// that a drift of the machine meets them all.
pub fn medians<const N: usize>(
    runs: usize,
    mut run: impl FnMut() -> Result<[f64; N]>,
) -> Result<[f64; N]> {
    let runs = (0..runs).map(|_| run()).collect::<Result<Vec<_>>>()?;
    let mut medians = [0.0; N];
    for (index, median) in medians.iter_mut().enumerate() {
        *median = percentile(runs.iter().map(|run| run[index]).collect(), 0.5)?;
    }
    Ok(medians)
}

pub fn poll(what: &str, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !is_done()? {
        if start.elapsed() > PATIENCE {
            return Err(format!("gave up waiting for {what}").into());
        }
        // Short waits are seen exactly, and long ones are hardly disturbed.
        std::thread::sleep(start.elapsed() / 20);
    }
    Ok(())
}

/// Three significant digits, or a whole number with commas.
pub fn figure(value: f64) -> String {
    if value < 999.5 {
        let decimals = if value > 0.0 { (2.0 - value.log10().floor()).max(0.0) } else { 0.0 };
        return format!("{value:.*}", decimals as usize);
    }
    let digits = format!("{value:.0}");
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

pub fn table_head(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}
