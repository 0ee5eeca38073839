//! Two routes for each row of the table of operations: for one id, and for many.

use axum::Extension;
use axum::http::StatusCode;
use axum::routing::post;
use serde::{Deserialize, Serialize};
use utoipa::openapi::path::{OperationBuilder, ParameterBuilder, ParameterIn};
use utoipa::openapi::request_body::RequestBodyBuilder;
use utoipa::openapi::schema::{AdditionalProperties, AllOfBuilder, AnyOfBuilder, ArrayBuilder};
use utoipa::openapi::{
    Content, HttpMethod, ObjectBuilder, Paths, Ref, RefOr, Required, ResponseBuilder, Schema,
};
use utoipa::{OpenApi, PartialSchema, ToSchema};
use utoipa_axum::router::UtoipaMethodRouter;
use utoipa_axum::routes;

use super::operation_keys::{self, Key};
use crate::ErrorKind;
use crate::http::app::{App, Routes};
use crate::http::input::{self, Body, Entries, Path};
use crate::http::problem::{Problem, Reply, json};
use crate::http::tokens::Caller;
use crate::model::{
    AnyOperation, ArgumentValues, OPERATIONS, OperationSpec, Run, TargetKind, Timer, Verb,
};
use crate::service::{Consequences, Report, Targets};
use crate::text::Language;
use crate::views::{DryRunJson, FailuresJson, Operated, RefusalJson};

pub fn routes() -> Routes {
    #[derive(OpenApi)]
    #[openapi(components(schemas(Outcomes, DryRunJson, FailedAgain, Operated<Timer>, Operated<Run>)))]
    struct Schemas;

    let mut all = Routes::with_openapi(Schemas::openapi()).routes(routes!(cancel_consequences));
    for spec in OPERATIONS {
        all = all.routes(Route { spec, is_bulk: false }.declare());
        all = all.routes(Route { spec, is_bulk: true }.declare());
    }
    all
}

#[derive(Clone, Copy)]
struct Route {
    spec: &'static OperationSpec,
    is_bulk: bool,
}

impl Route {
    fn keys(self) -> Vec<Key> {
        let mut keys = Vec::new();
        for argument in self.spec.arguments {
            keys.extend(operation_keys::of(argument));
        }
        if self.spec.has_preview() {
            keys.push(Key::switch("dry_run", "Says what would happen, and changes nothing."));
        }
        let has_filters = self.spec.kind().filter_subject().is_some();
        if self.is_bulk {
            let schema = ArrayBuilder::new().items(i64::schema()).into();
            keys.push(Key { name: "ids", is_required: !has_filters, schema });
        }
        if self.is_bulk && has_filters {
            let zone = "For dates in the filter that have no offset. GMT by default.";
            keys.push(Key::optional_text("filter", "Selects as in the list, in place of `ids`."));
            keys.push(Key::optional_text(self.filter_zone_key(), zone));
        }
        keys.push(Key::optional_text("reason", "Goes into the history."));
        keys
    }

    /// In an edit, `zone` is the timer's option.
    fn filter_zone_key(self) -> &'static str {
        if *self.spec.verb == Verb::EDIT { "filter_zone" } else { "zone" }
    }

    fn declare(self) -> UtoipaMethodRouter<App> {
        let verb = self.spec.verb.name;
        let singular = self.spec.kind().noun(1, Language::English);
        let plural = self.spec.kind().noun(2, Language::English);
        let (reply, meaning) = match (self.is_bulk, self.spec.kind()) {
            (false, TargetKind::Timer) => ("Operated_Timer", "The timer afterwards."),
            (false, TargetKind::Run) => ("Operated_Run", "The run afterwards."),
            (false, TargetKind::Delivery | TargetKind::Clock) | (true, _) => {
                ("Outcomes", "What became of each.")
            }
        };
        let mut schema: RefOr<Schema> = Ref::from_schema_name(reply).into();
        if self.spec.may_fail_again() && !self.is_bulk {
            schema =
                AllOfBuilder::new().item(schema).item(Ref::from_schema_name("FailedAgain")).into();
        }
        if self.spec.has_preview() {
            schema = AnyOfBuilder::new().item(schema).item(Ref::from_schema_name("DryRun")).into();
        }
        let reply = Content::new(Some(schema));
        let reply = ResponseBuilder::new().description(meaning).content("application/json", reply);
        let operation = OperationBuilder::new()
            .summary(Some(self.spec.help.get(Language::English)))
            .request_body(Some(self.describe_body().build()))
            .response("200", reply);
        let (path, operation, handler) = if self.is_bulk {
            let operation = operation.operation_id(Some(format!("{verb}_{plural}")));
            (format!("/v1/bulk/{plural}/{verb}"), operation, post(operate_on_many))
        } else {
            let id = ParameterBuilder::new().name("id").parameter_in(ParameterIn::Path);
            let id = id.required(Required::True).schema(Some(i64::schema()));
            let operation = operation.operation_id(Some(format!("{verb}_{singular}")));
            (format!("/v1/{plural}/{{id}}/{verb}"), operation.parameter(id), post(operate_on_one))
        };
        let mut paths = Paths::new();
        paths.add_path_operation(path, vec![HttpMethod::Post], operation);
        (Vec::new(), paths, handler.route_layer(Extension(self)))
    }

    fn describe_body(self) -> RequestBodyBuilder {
        let keys = self.keys();
        let is_required = self.is_bulk || keys.iter().any(|key| key.is_required);
        let mut object =
            ObjectBuilder::new().additional_properties(Some(AdditionalProperties::FreeForm(false)));
        for key in keys {
            object = object.property(key.name, key.schema);
            if key.is_required {
                object = object.required(key.name);
            }
        }
        RequestBodyBuilder::new()
            .content("application/json", Content::new(Some(object)))
            .required(is_required.then_some(Required::True))
    }

    /// Checks the body's keys, and takes the operation's arguments out of it.
    fn read_operation(self, body: &mut Entries) -> Reply<AnyOperation> {
        let keys: Vec<_> = self.keys().iter().map(|key| key.name).collect();
        body.check_keys(&keys)?;
        let mut values = ArgumentValues::default();
        for argument in self.spec.arguments {
            operation_keys::take(body, argument, &mut values)?;
        }
        Ok(self.spec.build(&values)?)
    }
}

/// Each target succeeds or is refused by itself.
#[derive(Serialize, ToSchema)]
struct Outcomes {
    /// The id of the operation. Null if it changed nothing.
    operation: Option<i64>,
    done: Vec<i64>,
    refused: Vec<Refused>,
    #[serde(flatten)]
    failures: FailuresJson,
}

/// The timer or run after an operation on it alone.
#[derive(Serialize)]
struct Afterwards<T> {
    #[serde(flatten)]
    target: T,
    #[serde(flatten)]
    again: FailedAgain,
}

#[derive(Serialize, ToSchema)]
struct FailedAgain {
    /// The cause, if it was set going and has failed again.
    #[serde(skip_serializing_if = "Option::is_none")]
    failed: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Refused {
    #[serde(flatten)]
    refusal: RefusalJson,
    problem: Problem,
}

impl Outcomes {
    fn new(report: Report, spec: &OperationSpec) -> Self {
        let failures = FailuresJson::new(&report, spec);
        let refused = report
            .refused
            .into_iter()
            .map(|refusal| Refused { refusal: (&refusal).into(), problem: refusal.error.into() });
        Self {
            operation: report.operation,
            done: report.done,
            refused: refused.collect(),
            failures,
        }
    }
}

async fn operate_on_one(
    caller: Caller,
    Extension(route): Extension<Route>,
    Path(id): Path<i64>,
    Body(mut body): Body<Entries>,
) -> Reply {
    let operation = route.read_operation(&mut body)?;
    let reason = body.take::<String>("reason")?;
    let is_dry_run = body.take::<bool>("dry_run")? == Some(true);
    caller.call(|service| {
        if is_dry_run {
            let groups = service.dry_run(operation, &[id])?;
            return match groups.first().map(|group| &group.outcome) {
                Some(Err(error)) if error.kind == ErrorKind::NotFound => Err(error.clone().into()),
                _ => Ok(json(StatusCode::OK, &DryRunJson::new(&groups))),
            };
        }
        let mut report = service.operate(operation, &[id], reason.as_deref())?;
        if let Some(refusal) = report.refused.pop() {
            return Err(refusal.error.into());
        }
        let operation = report.operation;
        let again = FailedAgain { failed: report.failed.pop().map(|relapse| relapse.cause.en) };
        Ok(match route.spec.kind() {
            TargetKind::Timer => json(
                StatusCode::OK,
                &Afterwards { target: Operated { target: service.timer(id)?, operation }, again },
            ),
            TargetKind::Run => json(
                StatusCode::OK,
                &Afterwards { target: Operated { target: service.run(id)?, operation }, again },
            ),
            // A migration may do away with a clock.
            TargetKind::Delivery | TargetKind::Clock => {
                json(StatusCode::OK, &Outcomes::new(report, route.spec))
            }
        })
    })
}

async fn operate_on_many(
    caller: Caller,
    Extension(route): Extension<Route>,
    Body(mut body): Body<Entries>,
) -> Reply {
    let operation = route.read_operation(&mut body)?;
    let ids = body.take::<Vec<i64>>("ids")?;
    let reason = body.take::<String>("reason")?;
    let is_dry_run = body.take::<bool>("dry_run")? == Some(true);
    let filter = match route.spec.kind().filter_subject() {
        Some(subject) => {
            let terms = body.take::<String>("filter")?;
            let zone = body.take::<String>(route.filter_zone_key())?;
            let filter = input::filter(terms.as_deref(), subject, zone.as_deref())?;
            // An empty variable in the caller's script must not select everything.
            if filter.is_empty() { None } else { Some(filter) }
        }
        None if ids.is_none() => return Err(Problem::invalid("ids", "\"ids\" is missing.")),
        None => None,
    };
    caller.call(|service| {
        let ids = match (ids, &filter) {
            (Some(ids), None) => ids,
            (None, Some(filter)) => service.select_targets(&operation, filter)?,
            (Some(_), Some(_)) => {
                return Err(Problem::invalid("filter", "Give ids or a filter, not both."));
            }
            (None, None) => {
                let detail = "Give ids, or a filter that is not empty. \"is:live\" selects all that have not ended.";
                return Err(Problem::invalid("filter", detail));
            }
        };
        if is_dry_run {
            return Ok(json(StatusCode::OK, &DryRunJson::new(&service.dry_run(operation, &ids)?)));
        }
        let targets = Targets { ids: &ids, filter: filter.as_ref() };
        let report = service.operate(operation, targets, reason.as_deref())?;
        Ok(json(StatusCode::OK, &Outcomes::new(report, route.spec)))
    })
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct Cancellation {
    timers: Vec<i64>,
    runs: Vec<i64>,
}

/// Tell what a cancellation would take with it, changing nothing
#[utoipa::path(post, path = "/v1/bulk/consequences", request_body = Option<Cancellation>,
    responses((status = 200, body = Consequences, description = "What else would end.")))]
async fn cancel_consequences(caller: Caller, Body(chosen): Body<Cancellation>) -> Reply {
    caller.reply(|service| Ok(service.cancel_consequences(&chosen.timers, &chosen.runs)?))
}
