//! The part of `workflow show` that tells what a run will do if nothing changes.

use std::io;

use serde::Serialize;

use super::context::Context;
use super::output::Output;
use crate::model::{Run, RunFuture};
use crate::service::Service;
use crate::views::{self, RunDetails};
use crate::{Result, text};

#[derive(Serialize)]
pub struct WithFuture<'a> {
    #[serde(flatten)]
    pub details: RunDetails<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub future: Option<&'a RunFuture>,
}

/// It takes a simulation, so JSON gets it only if that `is_asked_for`.
pub fn find(
    service: &Service,
    run: &Run,
    is_asked_for: bool,
    context: &Context,
) -> Result<Option<RunFuture>> {
    if context.globals.json {
        return is_asked_for.then(|| service.run_future(run.id)).transpose();
    }
    if !run.is_live() {
        return Ok(None);
    }
    // The rest of the page is most needed when something is broken.
    let future = service.run_future(run.id).inspect_err(|error| {
        let unknown =
            text!("What the run will do is unknown.", "Was der Lauf tun wird, ist unbekannt.");
        context.warn(&unknown.then(&error.message));
    });
    Ok(future.ok())
}

pub fn print(out: &mut Output, future: Option<&RunFuture>) -> io::Result<()> {
    let Some(future) = future else { return Ok(()) };
    let style = out.style;
    let rows = views::future_rows(future, style.language).into_iter().map(|row| {
        let at = row.at.map(|at| style.stamp(at)).unwrap_or_default();
        [at, if row.sends.is_empty() { row.text } else { format!("{} · {}", row.text, row.sends) }]
    });
    out.section(views::future_title(style.language), rows)
}
