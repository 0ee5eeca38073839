//! One subcommand for each row of the table of operations.

use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, Subcommand};
use serde_json::json;
use strum::VariantArray;

use super::arguments::{Reason, id, id_in_place_of_filter};
use super::context::Context;
use super::failure::{Failure, Outcome};
use super::help::{self, say};
use super::options::naming_the_option;
use super::{mending, operation_arguments, undo};
use crate::model::{
    AnyOperation, Argument, ArgumentKind, ArgumentValues, DeliveryState, Filter, Operation,
    OperationSpec, TargetKind, Verb,
};
use crate::service::{Report, Service, Targets};
use crate::text::Text;
use crate::views::{self, FailuresJson, Operated, RefusalJson};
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

/// The argument that follows the ids, if the operation has one.
fn destination(spec: &OperationSpec) -> Option<&'static Argument> {
    spec.arguments.iter().find(|argument| argument.kind == ArgumentKind::Destination)
}

fn target_arguments(spec: &OperationSpec) -> Vec<Arg> {
    let language = help::language();
    let takes_filter = spec.kind().filter_subject().is_some() && !is_for_one_timer(spec);
    let parser = if takes_filter { id_in_place_of_filter } else { id };
    let ids = Arg::new("ids").value_name("ID").value_parser(parser);
    let ids = ids.help(say("As the lists show it", "Wie die Listen sie zeigen"));
    if is_for_one_timer(spec) {
        return vec![ids.required(true)];
    }
    let selection = if spec.kind().filter_subject().is_some() {
        let filter = Arg::new("filter").value_name("FILTER").allow_hyphen_values(true);
        filter.long("filter").help(say(
            "Everything that matches, in place of ids",
            "Alles, was passt, anstelle von IDs",
        ))
    } else {
        let failed = Arg::new("failed").long("failed").action(ArgAction::SetTrue);
        failed.help(say(
            "Every delivery whose attempts are used up, in place of ids",
            "Jede Zustellung, deren Versuche aufgebraucht sind, anstelle von IDs",
        ))
    };
    let yes = Arg::new("yes").long("yes").short('y').action(ArgAction::SetTrue);
    let yes = yes.help(tr!(
        language,
        "Go ahead; without it, --{} only counts",
        "Ausführen; sonst zählt --{} nur",
        selection.get_id()
    ));
    if let Some(argument) = destination(spec) {
        // clap cannot tell the ids from the word after them while the ids may be missing.
        let words = Arg::new("words").value_name("[ID]... STEP").action(ArgAction::Append);
        let last = argument.help.get(language);
        let help = language.pick(
            format!("The ids, as the lists show them. Then: {}", last.to_lowercase()),
            format!("Die IDs, wie die Listen sie zeigen. Dann: {last}"),
        );
        return vec![words.help(help).required(true), selection, yes];
    }
    let ids = ids.action(ArgAction::Append).required_unless_present(selection.get_id());
    if spec.kind() == TargetKind::Delivery {
        let cause = Arg::new("cause").long("cause").value_name("ID");
        let cause = cause.help(say(
            "Those of a group of the stuck list, in place of ids",
            "Die einer Gruppe aus der Liste von stuck, anstelle von IDs",
        ));
        let ids = ids.required_unless_present("cause");
        let cause = cause.conflicts_with_all(["ids", "failed"]);
        return vec![ids, selection.conflicts_with("ids"), cause, yes];
    }
    vec![ids, selection.conflicts_with("ids"), yes]
}

fn declare(spec: &OperationSpec) -> clap::Command {
    let mut command = clap::Command::new(spec.verb.name).args(target_arguments(spec));
    for argument in spec.arguments {
        command = operation_arguments::declare(command, argument);
    }
    if destination(spec).is_some() {
        let usage = format!("waitdeck workflow {} [OPTIONS]", spec.verb.name);
        let step = say("<STEP>", "<SCHRITT>");
        command = command.override_usage(format!(
            "{usage} <ID>... {step}\n       {usage} --filter <FILTER> {step}"
        ));
    }
    if spec.has_preview() {
        let dry_run = Arg::new("dry-run").long("dry-run").action(ArgAction::SetTrue);
        command = command.arg(dry_run.help(say(
            "Say what would happen to each, and change nothing",
            "Für jeden sagen, was geschähe, und nichts ändern",
        )));
    }
    Reason::augment_args(command).about(spec.help.get(help::language()))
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
        let named = self.named_ids()?;
        let service = context.existing_service()?;
        let by_id = named.is_some();
        let (ids, filter) = match named {
            Some(ids) => (ids, None),
            None => self.select(&operation, &service, context)?,
        };
        if self.is_dry_run() {
            let groups = service.dry_run(operation, &ids)?;
            return mending::print_dry_run(&groups, self.spec, context);
        }
        let targets = Targets { ids: &ids, filter: filter.as_ref() };
        let mut report = service.operate(operation.clone(), targets, self.option("reason"))?;
        if is_for_one_timer(self.spec) {
            return match report.refused.pop() {
                Some(refusal) => Err(refusal.error.into()),
                None => print_timer(ids[0], &report, &service, context),
            };
        }
        let printed = print_report(&report, &operation, &service, context);
        mending::complain_of_relapses(&report, self.spec, context);
        undo::note_operation(report.operation, service.is_worth_undoing(&report), context);
        mending::complain_of_obstacles(&report, self.spec, context);
        // A match may well have moved on, which fails the command only if its id was named.
        let others = report.refused.iter().filter(|refusal| refusal.obstacle.is_none());
        if by_id {
            others.take(REFUSALS_SHOWN).for_each(|it| context.complain(&it.error.message));
        }
        let is_refused = report.refused.iter().any(|it| by_id || it.obstacle.is_some());
        if is_refused || !report.failed.is_empty() {
            return Err(Failure::Explained);
        }
        printed
    }

    fn is_dry_run(&self) -> bool {
        self.spec.has_preview() && self.matches.get_flag("dry-run")
    }

    /// The ids on the command line. There are none if a filter selects the targets.
    fn named_ids(&self) -> Outcome<Option<Vec<i64>>> {
        if destination(self.spec).is_none() {
            return Ok(self.matches.get_many::<i64>("ids").map(|ids| ids.copied().collect()));
        }
        let mut words: Vec<_> =
            self.matches.get_many::<String>("words").into_iter().flatten().collect();
        words.pop();
        let ids: Option<Vec<i64>> = words.into_iter().map(|word| id(word).ok()).collect();
        match (ids, self.option("filter")) {
            (Some(ids), None) if !ids.is_empty() => Ok(Some(ids)),
            (Some(ids), Some(_)) if ids.is_empty() => Ok(None),
            _ => Err(Failure::Usage(text!(
                "Give either ids or --filter, and then one step. Put a name with spaces in quotes.",
                "Geben Sie entweder IDs oder --filter an, und dann einen Schritt. Setzen Sie einen Namen mit Leerzeichen in Anführungszeichen."
            ))),
        }
    }

    fn option(&self, name: &str) -> Option<&str> {
        self.matches.get_one::<String>(name).map(String::as_str)
    }

    fn operation(&self) -> Result<AnyOperation> {
        let mut values = ArgumentValues::default();
        for argument in self.spec.arguments {
            operation_arguments::read(&self.matches, argument, &mut values)?;
        }
        if let Some(argument) = destination(self.spec)
            && let Some(step) = self.matches.get_many::<String>("words").and_then(Iterator::last)
        {
            values.set(argument, step);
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
        } else if let Some(cause) = self.option("cause") {
            let members = service.stuck_with_cause(cause, usize::MAX)?;
            (members.iter().filter_map(|stuck| stuck.delivery).collect(), None)
        } else {
            (service.select_deliveries(Some(DeliveryState::Failed))?, None)
        };
        if self.matches.get_flag("yes") || self.is_dry_run() {
            return Ok((ids, filter));
        }
        context.output().json_only(&json!({ "matches": ids.len() }))?;
        Err(Failure::Usage(Text::each(|language| {
            let done = self.spec.count_done(ids.len(), language);
            let mut message = tr!(
                language,
                "Nothing was changed. Add --yes to have up to {done}.",
                "Nichts wurde geändert. Mit --yes: bis zu {done}."
            );
            if self.spec.has_preview() {
                message += language
                    .pick(" --dry-run says what would happen.", " --dry-run zeigt, was geschähe.");
            }
            message
        })))
    }
}

fn print_timer(id: i64, report: &Report, service: &Service, context: &Context) -> Outcome {
    let timer = service.timer(id)?;
    let headline =
        views::timer_headline(&timer, service.now(), context.viewer_zone(), context.language());
    let json = Operated { target: &timer, operation: report.operation };
    let printed = context.output().answer(&json, |out| out.line(&headline));
    undo::note_operation(report.operation, service.is_worth_undoing(report), context);
    printed
}

fn print_report(
    report: &Report,
    operation: &AnyOperation,
    service: &Service,
    context: &Context,
) -> Outcome {
    let refused: Vec<_> = report.refused.iter().map(RefusalJson::from).collect();
    let mut answer = json!(FailuresJson::new(report, operation.spec()));
    answer["done"] = json!(report.done);
    answer["refused"] = json!(refused);
    answer["operation"] = json!(report.operation);
    context.output().answer(&answer, |out| {
        let language = out.style.language;
        let mut done = operation.spec().count_done(report.done.len(), language);
        let count = report.pending.len();
        if count > 0 {
            done += &tr!(language, " ({count} still being tried)", " ({count} noch in Arbeit)");
        }
        let count = report.failed.len();
        if count > 0 {
            done += &tr!(language, ", {count} failed again", ", {count} erneut fehlgeschlagen");
        }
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
        for sentence in views::aftermath(&report.aftermath, language) {
            out.line(&sentence)?;
        }
        let &[id] = report.done.as_slice() else { return Ok(()) };
        let headline = match operation {
            AnyOperation::Mend(_) => {
                service.run(id).ok().map(|run| mending::run_headline(&run, out.style))
            }
            AnyOperation::Edit(_) | AnyOperation::Timer(Operation::Skip) => {
                service.timer(id).ok().map(|timer| {
                    views::timer_headline(&timer, service.now(), out.style.zone, language)
                })
            }
            _ => None,
        };
        headline.map_or(Ok(()), |headline| out.line(&headline))
    })
}
