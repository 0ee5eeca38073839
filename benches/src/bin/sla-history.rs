//! Writes the files that the SLA measures use, and measures nothing.

use std::fs;
use std::path::PathBuf;

use clap::Parser;
use waitdeck_bench::Result;
use waitdeck_bench::slas::history;

#[derive(Parser)]
#[command(bin_name = "benches/run sla-history")]
struct Options {
    /// Where history.csv and config.toml are written
    folder: PathBuf,
    /// Each ticket has ten versions on average
    #[arg(long, default_value_t = 100_000)]
    desk_tickets: u32,
}

fn main() -> Result<()> {
    let Options { folder, desk_tickets } = Options::parse();
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("config.toml"), history::CONFIG)?;
    history::write(&folder.join("history.csv"), desk_tickets)
}
