//! One subcommand for each row of the table of operations.

use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, Subcommand};
use serde_json::json;
use strum::VariantArray;

use super::arguments::{Reason, id, id_in_place_of_filter};
use super::context::Context;
use super::failure::{Failure, Outcome};
use super::options::naming_the_option;
use super::timers;
use crate::calendar::Zone;
use crate::model::{
    AnyOperation, ArgumentKind, ArgumentValues, DeliveryState, Filter, Operation, OperationSpec,
    RunOperation, TargetKind, Verb,
};
use crate::service::{Report, Service, Targets};
use crate::text::Text;
use crate::views::{self, RefusalJson};
use crate::{Result, text, tr};

/// Refusals beyond this many are counted, not listed.
const REFUSALS_SHOWN: usize = 20;
/// Naming the runs that ended takes a read for each timer, which a larger operation is spared.
const MOST_TIMERS_FOLLOWED: usize = 1000;

pub type OnTimers = Command<{ TargetKind::Timer as usize }>;
pub type OnRuns = Command<{ TargetKind::Run as usize }>;
pub type OnDeliveries = Command<{ TargetKind::Delivery as usize }>;

/// One of the operations on a kind of thing. clap asks a type for its subcommands, so the kind
/// is part of the type.
#[derive(Debug)]
pub struct Command<const KIND: usize> {
    spec: &'static OperationSpec,
    matches: ArgMatches,
}

/// `reschedule` takes one id and prints that timer. All others take many and print a report.
fn is_for_one_timer(spec: &OperationSpec) -> bool {
    *spec.verb == Verb::RESCHEDULE
}

fn target_arguments(spec: &OperationSpec) -> Vec<Arg> {
    let takes_filter = spec.kind().filter_subject().is_some() && !is_for_one_timer(spec);
    let parser = if takes_filter { id_in_place_of_filter } else { id };
    let ids = Arg::new("ids").value_name("ID").value_parser(parser).help("As the lists show it");
    if is_for_one_timer(spec) {
        return vec![ids.required(true)];
    }
    let selection = if spec.kind().filter_subject().is_some() {
        let filter = Arg::new("filter").value_name("FILTER").allow_hyphen_values(true);
        filter.long("filter").help("Everything that matches, in place of ids")
    } else {
        let failed = Arg::new("failed").long("failed").action(ArgAction::SetTrue);
        failed.help("Every delivery whose attempts are used up, in place of ids")
    };
    let yes = Arg::new("yes").long("yes").short('y').action(ArgAction::SetTrue);
    let yes = yes.help(format!("Go ahead; without it, --{} only counts", selection.get_id()));
    let ids = ids.action(ArgAction::Append).required_unless_present(selection.get_id());
    vec![ids, selection.conflicts_with("ids"), yes]
}

fn declare(spec: &OperationSpec) -> clap::Command {
    let mut command = clap::Command::new(spec.verb.name).args(target_arguments(spec));
    for argument in spec.arguments {
        let option = Arg::new(argument.name).long(argument.name).help(argument.help);
        let option = option.required(argument.is_required);
        command = match argument.kind {
            ArgumentKind::Text => command.arg(option.value_name("TEXT")),
            ArgumentKind::Date => {
                let help = format!("The zone of --{}", argument.name);
                let zone = Arg::new("zone").long("zone").value_name("NAME").help(help);
                command.arg(option.value_name("DATE")).arg(zone)
            }
        };
    }
    Reason::augment_args(command).about(spec.help)
}

impl<const KIND: usize> Subcommand for Command<KIND> {
    fn augment_subcommands(parent: clap::Command) -> clap::Command {
        parent.subcommands(OperationSpec::of_kind(TargetKind::VARIANTS[KIND]).map(declare))
    }

    fn augment_subcommands_for_update(parent: clap::Command) -> clap::Command {
        Self::augment_subcommands(parent)
    }

    fn has_subcommand(name: &str) -> bool {
        OperationSpec::find(TargetKind::VARIANTS[KIND], name).is_some()
    }
}

impl<const KIND: usize> FromArgMatches for Command<KIND> {
    fn from_arg_matches(parent: &ArgMatches) -> Result<Self, clap::Error> {
        let missing = || clap::Error::new(clap::error::ErrorKind::MissingSubcommand);
        let (name, matches) = parent.subcommand().ok_or_else(missing)?;
        let spec = OperationSpec::find(TargetKind::VARIANTS[KIND], name).ok_or_else(missing)?;
        Ok(Self { spec, matches: matches.clone() })
    }

    fn update_from_arg_matches(&mut self, parent: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(parent)?;
        Ok(())
    }
}

impl<const KIND: usize> Command<KIND> {
    pub fn run(&self, context: &Context) -> Outcome {
        let operation = self.operation().map_err(naming_the_option)?;
        let service = context.existing_service()?;
        let (ids, filter) = match self.matches.get_many::<i64>("ids") {
            Some(ids) => (ids.copied().collect(), None),
            None => self.select(&operation, &service, context)?,
        };
        let targets = Targets { ids: &ids, filter: filter.as_ref() };
        let mut report = service.operate(operation.clone(), targets, self.option("reason"))?;
        if is_for_one_timer(self.spec) {
            return match report.refused.pop() {
                Some(refusal) => Err(refusal.error.into()),
                None => timers::print_headline(&service.timer(ids[0])?, service.now(), context),
            };
        }
        let printed = print_report(&report, &operation, &service, context);
        // A match may well have moved on, so only an id that was named fails the command.
        if self.matches.contains_id("ids") && !report.refused.is_empty() {
            for refusal in report.refused.iter().take(REFUSALS_SHOWN) {
                context.complain(&refusal.error.message);
            }
            return Err(Failure::Explained);
        }
        printed?;
        for id in report.done {
            if operation == Operation::Retry.into() {
                timers::refuse_error_state(&service.timer(id)?)?;
            } else if operation == RunOperation::Retry.into() {
                service.check_run_has_recovered(id)?;
            }
        }
        Ok(())
    }

    fn option(&self, name: &str) -> Option<&str> {
        self.matches.get_one::<String>(name).map(String::as_str)
    }

    fn operation(&self) -> Result<AnyOperation> {
        let mut values = ArgumentValues::default();
        for argument in self.spec.arguments {
            let Some(value) = self.option(argument.name) else { continue };
            values.set(argument, value);
            if argument.kind == ArgumentKind::Date
                && let Some(zone) = self.option("zone")
            {
                let zone = Zone::parse(zone).map_err(|error| error.at("zone"))?;
                values.set(argument, values.date(argument)?.in_zone(zone).to_string());
            }
        }
        self.spec.build(&values)
    }

    /// What `--filter` or `--failed` selects. Without `--yes`, it says how many and stops.
    fn select(
        &self,
        operation: &AnyOperation,
        service: &Service,
        context: &Context,
    ) -> Outcome<(Vec<i64>, Option<Filter>)> {
        let (ids, filter) = if let Some(subject) = self.spec.kind().filter_subject() {
            let terms = self.option("filter").unwrap_or_default().to_owned();
            let filter = context.filter(&[terms], subject)?;
            // An unset shell variable must not select everything.
            if filter.is_empty() {
                return Err(Failure::Usage(text!(
                    "The filter is empty. To mean everything, write --filter is:live.",
                    "Der Filter ist leer. Für alle schreiben Sie --filter is:live."
                )));
            }
            (service.select_targets(operation, &filter)?, Some(filter))
        } else {
            (service.select_deliveries(Some(DeliveryState::Failed))?, None)
        };
        if self.matches.get_flag("yes") {
            return Ok((ids, filter));
        }
        context.output().json_only(&json!({ "matches": ids.len() }))?;
        Err(Failure::Usage(Text::each(|language| {
            let done = self.spec.count_done(ids.len(), language);
            tr!(
                language,
                "Nothing was changed. Add --yes to have up to {done}.",
                "Nichts wurde geändert. Mit --yes: bis zu {done}."
            )
        })))
    }
}

fn print_report(
    report: &Report,
    operation: &AnyOperation,
    service: &Service,
    context: &Context,
) -> Outcome {
    let refused: Vec<_> = report.refused.iter().map(RefusalJson::from).collect();
    context.output().answer(&json!({ "done": report.done, "refused": refused }), |out| {
        let language = out.style.language;
        let done = operation.spec().count_done(report.done.len(), language);
        out.line(&match refused.len() {
            0 => format!("{done}."),
            count => {
                tr!(language, "{done}, {count} left unchanged.", "{done}, {count} unverändert.")
            }
        })?;
        if *operation == Operation::Cancel.into() && report.done.len() <= MOST_TIMERS_FOLLOWED {
            for run in service.ended_runs_of(&report.done) {
                out.line(&views::run_ended_too(&run, language))?;
            }
        }
        Ok(())
    })
}
