//! Stories: commands with their times, played on a throwaway store and clock.

mod check;
mod ending;
mod lines;
mod player;
mod simulate;
mod transcript;
mod words;

pub use simulate::{play_request, run};
