//! Seeded random histories, played on the real service and store.
//!
//! `WAITDECK_SIMULATE=1000000` sets the number of operations for each test, and `WAITDECK_SEED`
//! the first seed.

mod history;
mod hours;
mod mending;
mod model;
mod out_of_turn;
mod outcome;
mod runs;
mod slas;
mod three_ways;
mod timers;
mod workflows;

/// One seed for each episode. `usual` is the number of operations without the variable.
fn seeds(usual: usize, episode: usize) -> impl Iterator<Item = u64> {
    let asked = std::env::var("WAITDECK_SIMULATE").map(|count| count.parse().unwrap());
    let episodes = asked.unwrap_or(usual).div_ceil(episode) as u64;
    let first = std::env::var("WAITDECK_SEED").map_or(0, |seed| seed.parse().unwrap());
    (first..first + episodes).inspect(|seed| println!("seed {seed}"))
}

/// The place in a list of the timer or run with this id. Ids count from 1.
fn index_of(id: i64) -> usize {
    usize::try_from(id - 1).unwrap()
}

/// The highest id among `count` timers or runs.
fn last_id(count: usize) -> i64 {
    i64::try_from(count).unwrap()
}
