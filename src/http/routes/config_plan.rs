//! What a config that the caller sends would change.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::config::Config;
use crate::http::app::Routes;
use crate::http::input::{self, BulkBody, Query, parse_json};
use crate::http::paging::page_size;
use crate::http::problem::{Problem, Reply};
use crate::http::tokens::Caller;
use crate::model::{ConfigPlan, PlanRequest, ReportQuery};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(plan_config))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct PlanParameters {
    /// The start of the period for the SLAs' attainment: a date, or a duration for that long ago.
    /// With neither `from` nor `to`, the period is the last whole calendar quarter.
    from: Option<String>,
    /// The period's end, which is not included.
    to: Option<String>,
    /// For the quarter, and for dates that have no offset. GMT by default.
    zone: Option<String>,
    /// The most timers and runs to list of each kind. The totals are always whole.
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

/// A config with the files that it names.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SentConfig {
    /// The text of `config.toml`.
    #[schema(example = "[schedules.shop]\nhours = { mon-sat = \"09:00-18:00\" }")]
    config: String,
    /// The text of each include and feed, by its path from the config's folder. A feed of the
    /// server's own config may be left out.
    #[serde(default)]
    files: BTreeMap<String, String>,
}

impl SentConfig {
    /// No TOML begins with a brace, so the content type need not be right.
    fn read(body: Vec<u8>) -> Reply<Self> {
        let refuse = |detail| Problem::new(StatusCode::BAD_REQUEST, detail).at("config");
        match body.trim_ascii_start() {
            // It would be planned as a config that removes everything.
            [] => Err(refuse("The body is empty. Send the config's text.")),
            [b'{', ..] => parse_json(&body),
            _ => match String::from_utf8(body) {
                Ok(config) => Ok(Self { config, files: BTreeMap::new() }),
                Err(_) => Err(refuse("The config is not in UTF-8.")),
            },
        }
    }
}

/// Say what a config would change
///
/// It changes nothing, so a read-only token may ask. The server reads no file and no variable of
/// its environment for it.
#[utoipa::path(post, path = "/v1/config/plan", params(PlanParameters),
    request_body(content((SentConfig = "application/json"), (String = "application/toml"))),
    responses((status = 200, body = ConfigPlan, description = "The plan.")))]
async fn plan_config(
    caller: Caller,
    Query(parameters): Query<PlanParameters>,
    BulkBody(body): BulkBody,
) -> Reply {
    caller.reply(|service| {
        let zone = input::zone(parameters.zone.as_deref())?;
        let (from, to) = (parameters.from.as_deref(), parameters.to.as_deref());
        let query = ReportQuery { from, to, month: None, by: None, filter: None, zone };
        let period = query.read(service.now())?;
        let limit = page_size(parameters.limit)?;
        let request = PlanRequest { from: period.from, to: period.to, zone, limit };

        let sent = SentConfig::read(body)?;
        let config = Config::parse_sent(&sent.config, &sent.files, &service.catalog())
            .map_err(|error| error.at("config"))?;
        let mut plan = service.plan_config(&config.catalog, &request)?;
        plan.warnings.extend(config.warnings);
        Ok(plan)
    })
}
