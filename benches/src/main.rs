//! Measures waitdeck from outside its process, beside its peers, and prints Markdown.

mod client;
mod console;
mod features;
mod figures;
mod headline;
mod lateness;
mod peers;
mod process;
mod product;
mod wide;
mod working_time;
mod workload;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(bin_name = "benches/run")]
struct Options {
    /// `wide` for the second part; then the measures to take, by the start of their names
    names: Vec<String>,
    /// Small sizes and one run: shows that each measure works, and not how fast anything is
    #[arg(long)]
    quick: bool,
    /// Runs for each median
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Waiting timers in the stores of the wide part
    #[arg(long, value_delimiter = ',', default_value = "1000,100000,1000000")]
    sizes: Vec<usize>,
    /// Ended timers for each waiting one, in the wide part
    #[arg(long, default_value_t = 10)]
    history: usize,
    #[arg(long, env = "WAITDECK_BINARY")]
    binary: PathBuf,
    /// Where stores are made. It must be a real disk, or fsync costs nothing
    #[arg(long, overrides_with = "folder")]
    folder: PathBuf,
}

impl Options {
    fn wants(&self, measure: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|name| measure.starts_with(name))
    }

    fn check_names(&self, known: &[&str]) -> Result<()> {
        match self.names.iter().find(|name| !known.iter().any(|it| it.starts_with(*name))) {
            Some(name) => {
                Err(format!("no measure {name}; choose from {}", known.join(", ")).into())
            }
            None => Ok(()),
        }
    }

    fn size(&self, full: usize) -> usize {
        if self.quick { full / 100 } else { full }
    }

    fn scratch(&self) -> Result<tempfile::TempDir> {
        Ok(tempfile::tempdir_in(self.folder.canonicalize()?)?)
    }
}

fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(mut options: Options) -> Result<()> {
    options.binary = options.binary.canonicalize()?;
    if options.quick {
        (options.runs, options.sizes) = (1, vec![200, 1000]);
        println!("Quick run at small sizes: these figures say nothing about speed.\n");
    }
    println!("{}\n", machine(&options)?);
    let is_wide = options.names.first().is_some_and(|name| name == "wide");
    let failures = if is_wide {
        options.names.remove(0);
        wide::run(&options)?
    } else {
        headline::run(&options)?
    };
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
