//! The part of the benchmark that needs only waitdeck's binary, and not its library.

pub mod client;
pub mod figures;
mod options;
pub mod peers;
pub mod process;
pub mod product;
pub mod slas;
pub mod table;
pub mod tickets;

use std::process::{Command, ExitCode};

use clap::Parser;

pub use crate::options::Options;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// `measure` returns how many measures failed.
pub fn main(measure: fn(Options) -> Result<usize>) -> ExitCode {
    match run(Options::parse(), measure) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(mut options: Options, measure: fn(Options) -> Result<usize>) -> Result<()> {
    options.binary = options.binary.canonicalize()?;
    if options.quick {
        (options.runs, options.sizes, options.tickets) = (1, vec![200, 1000], 100);
        options.desk_tickets = 200;
        println!("Quick run at small sizes: these figures say nothing about speed.\n");
    }
    println!("{}\n", machine(&options)?);
    let failures = measure(options)?;
    if failures == 0 { Ok(()) } else { Err(format!("{failures} measures failed").into()) }
}

fn machine(options: &Options) -> Result<String> {
    let cpu = process::proc_value("/proc/cpuinfo", "model name").unwrap_or("unknown CPU".into());
    let memory = process::proc_mebibytes("/proc/meminfo", "MemTotal")? / 1024.0;
    let cores = std::thread::available_parallelism()?;
    let system = process::output(Command::new("uname").arg("-srm"))?;
    let disk = process::output(Command::new("df").arg("--output=fstype").arg(&options.folder))?;
    let disk = disk.lines().last().unwrap_or_default();
    let version = process::output(Command::new(&options.binary).arg("--version"))?;
    Ok(format!("{version} on {cpu}, {cores} cores, {memory:.0} GiB, {system}, {disk}."))
}
