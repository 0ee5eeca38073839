//! The parts of `/openapi.json` that all routes share: tokens, refusals and tags.

use utoipa::OpenApi as _;
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};

use super::problem::{PROBLEM_TYPE, Problem};
use super::tokens::needs_token;
use crate::model::{DeliveryState, Event};

#[derive(utoipa::OpenApi)]
#[openapi(info(title = "waitdeck"), components(schemas(Problem, Event, DeliveryState)))]
struct Base;

/// The title, the security scheme, and the schemas that only parameters and refusals use.
pub fn base() -> OpenApi {
    let mut description = Base::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    description
}

/// Adds to each route what follows from its path and its method.
pub fn complete(description: &mut OpenApi) {
    for (path, item) in &mut description.paths.paths {
        if let Some(operation) = &mut item.get {
            complete_route(path, false, operation);
        }
        let writing = [&mut item.post, &mut item.put, &mut item.patch, &mut item.delete];
        for operation in writing.into_iter().flatten() {
            complete_route(path, true, operation);
        }
    }
}

fn complete_route(path: &str, has_body: bool, operation: &mut Operation) {
    operation.tags = path.split('/').nth(2).map(|subject| vec![subject.to_owned()]);
    let needs_token = needs_token(path);
    if needs_token {
        operation.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
    }
    let refusals = [
        ("400", needs_token, "The input is wrong; `field` names the place."),
        ("401", needs_token, "The token is missing or wrong."),
        ("403", has_body, "The token is read-only."),
        ("404", has_body || path.contains('{'), "What the request names does not exist."),
        ("408", has_body, "The body arrived too slowly."),
        ("409", has_body, "The present state forbids it."),
        ("413", needs_token, "The input is past a limit."),
        ("503", true, "The store or the engine is failing, or the server is full."),
    ];
    for (status, _, meaning) in refusals.into_iter().filter(|(_, applies, _)| *applies) {
        let content = Content::new(Some(Ref::from_schema_name("Problem")));
        let response = ResponseBuilder::new().description(meaning).content(PROBLEM_TYPE, content);
        operation.responses.responses.insert(status.to_owned(), response.build().into());
    }
}
