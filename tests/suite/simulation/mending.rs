//! Does a migration, skip or goto to the product, and holds it to its own preview.

use waitdeck::model::{Mending, StepMap};
use waitdeck::service::{Report, Service};

use super::model::Mend;

fn mending(mend: Mend) -> Mending {
    match mend {
        Mend::Migrate(map) => {
            Mending::Migrate(StepMap::parse(map.map(|(old, new)| format!("{old}={new}"))).unwrap())
        }
        Mend::Skip(step, outcome) => {
            Mending::Skip { step: Some(step.into()), outcome: Some(outcome.into()), force: true }
        }
        Mend::Goto(from, to) => {
            Mending::Goto { step: to.into(), from: Some(from.into()), force: true }
        }
    }
}

pub fn perform(service: &Service, id: i64, mend: Mend) -> waitdeck::Result<Report> {
    let last_event = service.last_event()?;
    let foreseen = service.dry_run(mending(mend), &[id])?.remove(0).outcome.unwrap();
    assert_eq!(service.last_event()?, last_event, "a preview changes nothing");

    let report = service.operate(mending(mend), &[id], None)?;
    let run = service.run(id)?;
    let mut steps = Vec::new();
    for name in run.progress.branches.iter().map(|branch| run.step_name(branch)) {
        if !steps.contains(&name) {
            steps.push(name);
        }
    }
    assert_eq!(foreseen.to, steps, "{mend:?}");
    assert_eq!(foreseen.is_paused, run.is_paused(), "{mend:?}");
    assert_eq!(foreseen.ended, (!run.is_live()).then_some(run.state), "{mend:?}");
    assert_eq!(foreseen.failure, report.failed.first().map(|it| it.cause.clone()), "{mend:?}");
    Ok(report)
}
