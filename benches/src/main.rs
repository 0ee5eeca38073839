//! Measures waitdeck from outside its process, beside its peers, and prints Markdown.

mod bare_sqlite;
mod console;
mod features;
mod headline;
mod lateness;
mod search;
mod wide;
mod working_time;
mod workload;

use std::process::ExitCode;

use waitdeck_bench::{Options, Result, client, figures, peers, process, product, table, tickets};

fn main() -> ExitCode {
    waitdeck_bench::main(|mut options| {
        if options.take_part("wide") {
            wide::run(&options)
        } else if options.take_part("search") {
            search::run(&options)
        } else {
            headline::run(&options)
        }
    })
}
