//! `serve`: the engine without a screen, and the HTTP API.

use super::Context;
use crate::Result;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Serve the HTTP API on this address, such as 127.0.0.1:8080
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
}

/// `context.open_store()` gives the service; `context.config` is loaded from `context.config_path()`.
pub fn run(args: Args, context: &Context) -> Result<()> {
    todo!("serve {:?} on {:?}", args.listen, context.open_store()?.path())
}
