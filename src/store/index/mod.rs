//! The search index, for words, field terms and orders.
//!
//! A list's ids are cut into blocks. Each block has two parts, one for its live rows and one for its
//! ended ones. A part keeps each field as a column of distinct values, and a Bloom filter that rules
//! out most words without reading those. `ranges.rs` lets the orders of timers pass over most of history.
//!
//! Creating a row costs nothing here, because the engine builds the blocks afterwards. Rows that are
//! newer than the index, or noted as changed, are tested in SQL. So a result never depends on how
//! far the engine has come.

mod build;
mod changes;
mod column;
mod grams;
mod id_set;
mod look_up;
mod part;
mod ranges;
mod sort;
mod upkeep;

pub use id_set::add_sql_function;
pub use look_up::{Found, Search};
