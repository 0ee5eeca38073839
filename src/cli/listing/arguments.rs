//! The arguments that the three lists share.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, Command};

use crate::cli::context::Context;
use crate::cli::help::{self, say};
use crate::cli::options::naming_the_option;
use crate::cli::table_format::TableFormat;
use crate::clock::Timestamp;
use crate::model::{ListColumn, Order, OrderKey, Subject, ViewedList};
use crate::views::{ListQuery, ListRequest};
use crate::{Result, tr};

// The texts that differ between the lists are in `describe`.
#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    filter: Vec<String>,
    #[arg(long, value_name = "NAME")]
    #[arg(help = say(
        "A view of the config; FILTER narrows it, and --sort and --columns replace its own",
        "Eine Ansicht der Konfiguration; FILTER engt sie ein, --sort und --columns gehen ihr vor"
    ))]
    view: Option<String>,
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    columns: Vec<String>,
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    sort: Option<String>,
    #[arg(long)]
    #[arg(help = say("Turn the order round", "Die Reihenfolge umkehren"))]
    reverse: bool,
    #[arg(long, value_name = ".FIELD", conflicts_with_all = ["columns", "sort", "reverse"])]
    #[arg(help = say(
        "Count the rows by the values of this record field, largest group first",
        "Die Zeilen nach den Werten dieses Felds zählen, die größte Gruppe zuerst"
    ))]
    pub(super) group_by: Option<String>,
    #[arg(long, value_name = "N")]
    #[arg(help = say(
        "List at most this many [default: 200 on a terminal, else all]",
        "Höchstens so viele auflisten [Standard: 200 im Terminal, sonst alle]"
    ))]
    pub(super) limit: Option<usize>,
    #[command(flatten)]
    pub(super) format: TableFormat,
}

impl Args {
    pub(super) fn query(
        &self,
        list: ViewedList,
        now: Timestamp,
        context: &Context,
    ) -> Result<ListQuery> {
        let request = ListRequest {
            list,
            view: self.view.as_deref().map(|name| context.config.view(name)).transpose()?,
            filter: &self.filter.join(" "),
            sort: self.sort.as_deref(),
            reverse: self.reverse,
        };
        let mut query = request.read(context.viewer_zone(), now)?;
        if !self.columns.is_empty() {
            let columns = self.columns.iter().map(|name| ListColumn::parse(name, list));
            let columns = columns.collect::<Result<_>>();
            query.columns = columns.map_err(|error| naming_the_option(error.at("columns")))?;
        }
        Ok(query)
    }
}

/// Gives an argument the examples and choices that it has in `list`.
pub fn describe(argument: Arg, list: ViewedList) -> Arg {
    let language = help::language();
    match argument.get_id().as_str() {
        "filter" => {
            let example = match list {
                ViewedList::Timers => {
                    "invoice state:waiting,error .priority:P1 'due:<2h' -is:stuck"
                }
                ViewedList::Workflows => "workflow:incident state:running .priority:P1 is:stuck",
                ViewedList::Slas => "is:live sla:resolve .priority:P1,P2 'due:<2h' -is:paused",
            };
            argument.help(tr!(language, "Such as: {example}", "Etwa: {example}"))
        }
        "columns" => {
            let names: Vec<&str> = list.own_columns().iter().map(Into::into).collect();
            argument.help(tr!(
                language,
                "Record fields such as .owner, and any of: {}. JSON gets the fields in addition",
                "Felder des Datensatzes wie .owner, und nach Wahl: {}. JSON erhält die Felder zusätzlich",
                names.join(", ")
            ))
        }
        "sort" => {
            let subject = list.subject();
            let usual = Order::usual(subject).text(subject);
            argument.value_parser(SortParser(subject)).help(tr!(
                language,
                "A key, or a record field such as .priority; a - in front descends [default: {usual}]",
                "Ein Schlüssel, oder ein Feld wie .priority; ein - davor sortiert absteigend [Standard: {usual}]"
            ))
        }
        _ => argument,
    }
}

/// Checks an order, and offers its keys to the help and to completions.
#[derive(Clone)]
struct SortParser(Subject);

impl TypedValueParser for SortParser {
    type Value = String;

    fn parse_ref(
        &self,
        command: &Command,
        argument: Option<&Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        let subject = self.0;
        let check = move |text: &str| {
            Order::parse(text.trim(), subject, Timestamp::default()).map(|_| text.to_owned())
        };
        check.parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let keys = OrderKey::columns(self.0).into_iter();
        Some(Box::new(keys.map(|key| PossibleValue::new(key.text(self.0)))))
    }
}
