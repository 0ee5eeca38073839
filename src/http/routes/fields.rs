//! The record fields of timers, runs and clocks: their names, their values, and groups by them.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::http::app::{App, Routes};
use crate::http::input::{self, Query};
use crate::http::lists;
use crate::http::paging::page_size;
use crate::http::problem::Reply;
use crate::http::tokens::Caller;
use crate::model::{ValueCount, ValueCounts, ViewedList, field_path};
use crate::views::{ListRequest, typed_field};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(group_timers))
        .routes(routes!(list_timer_fields))
        .routes(routes!(list_timer_values))
        .routes(routes!(group_runs))
        .routes(routes!(list_run_fields))
        .routes(routes!(list_run_values))
        .routes(routes!(group_clocks))
        .routes(routes!(list_clock_fields))
        .routes(routes!(list_clock_values))
}

/// Declares the three routes of one list, each with its function and its path.
macro_rules! field_routes {
    ($list:expr, $groups:ident $groups_at:tt, $fields:ident $fields_at:tt, $values:ident $values_at:tt) => {
        /// Count the rows by the values of a record field
        ///
        /// The counts are exact. The value `""` stands for a field that is missing or empty.
        #[utoipa::path(get, path = $groups_at, params(GroupQuery),
            responses((status = 200, body = ValueCounts, description = "Largest first.")))]
        async fn $groups(State(app): State<App>, caller: Caller, query: Query<GroupQuery>) -> Reply {
            groups($list, &query.0, &app, &caller)
        }

        /// List the record fields in use
        ///
        /// They come from a sample of the newest rows.
        #[utoipa::path(get, path = $fields_at,
            responses((status = 200, body = FieldNames, description = "Most used first.")))]
        async fn $fields(caller: Caller) -> Reply {
            caller.reply(|service| Ok(FieldNames { items: service.field_paths($list.subject())? }))
        }

        /// List the values of a record field that are in use
        ///
        /// They come from a sample of the newest rows, so the counts are only a ranking.
        #[utoipa::path(get, path = $values_at, params(ValueQuery),
            responses((status = 200, body = FieldValues, description = "Most used first.")))]
        async fn $values(caller: Caller, query: Query<ValueQuery>) -> Reply {
            values($list, &query.0, &caller)
        }
    };
}

field_routes!(ViewedList::Timers,
    group_timers "/v1/timers/groups",
    list_timer_fields "/v1/timers/fields",
    list_timer_values "/v1/timers/values");
field_routes!(ViewedList::Workflows,
    group_runs "/v1/runs/groups",
    list_run_fields "/v1/runs/fields",
    list_run_values "/v1/runs/values");
field_routes!(ViewedList::Slas,
    group_clocks "/v1/clocks/groups",
    list_clock_fields "/v1/clocks/fields",
    list_clock_values "/v1/clocks/values");

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct GroupQuery {
    /// The record field.
    #[param(example = ".priority")]
    by: String,
    /// Only the rows that match are counted. It narrows a `view`.
    filter: Option<String>,
    /// For dates in the filter that have no offset. GMT by default.
    zone: Option<String>,
    /// A view of the server's config, for its filter.
    view: Option<String>,
    /// The most groups to return.
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

fn groups(list: ViewedList, query: &GroupQuery, app: &App, caller: &Caller) -> Reply {
    caller.reply(|service| {
        let path = typed_field(&query.by, list).map_err(|error| error.at("by"))?;
        let view = lists::view(query.view.as_deref(), app)?;
        let filter = query.filter.as_deref().unwrap_or_default();
        let request = ListRequest { list, view: view.as_ref(), filter, sort: None, reverse: false };
        let filter = request.read(input::zone(query.zone.as_deref())?, service.now())?.filter;
        Ok(service.group_by_field(list.subject(), &filter, &path, page_size(query.limit)?)?)
    })
}

#[derive(Serialize, ToSchema)]
struct FieldNames {
    /// Their paths, without the dot in front.
    items: Vec<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ValueQuery {
    /// The record field.
    #[param(example = ".owner")]
    field: String,
    /// Only the values that start with this, in any letter case.
    prefix: Option<String>,
    /// The most values to return.
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct FieldValues {
    items: Vec<ValueCount>,
}

fn values(list: ViewedList, query: &ValueQuery, caller: &Caller) -> Reply {
    caller.reply(|service| {
        let path = field_path(&query.field).map_err(|error| error.at("field"))?;
        let prefix = query.prefix.as_deref().unwrap_or_default();
        let items = service.field_values(list.subject(), &path, prefix, page_size(query.limit)?)?;
        Ok(FieldValues { items })
    })
}
