//! The SLA measures, which build without waitdeck's library.

use std::process::ExitCode;

use waitdeck_bench::{Options, Result, slas, table};

fn main() -> ExitCode {
    waitdeck_bench::main(run)
}

fn run(mut options: Options) -> Result<usize> {
    options.take_part("slas");
    if !options.names.is_empty() {
        return Err("the SLA measures build on each other, and take no names".into());
    }
    table::head();
    slas::run(&options)?;
    Ok(0)
}
