//! What boa asks of its host, and what the text that is inserted into scripts calls.

use boa_engine::builtins::promise::{OperationType, Promise, PromiseState};
use boa_engine::context::HostHooks;
use boa_engine::context::time::{Clock, JsInstant};
use boa_engine::object::builtins::JsPromise;
use boa_engine::realm::Realm;
use boa_engine::{Context, JsArgs, JsObject, JsResult, JsString, JsValue};

use super::native::{Method, object_with, string, to_i32};
use super::tries::with_checked_tries;
use super::unsupported::{stop_if_missing, unsupported};
use super::{date, moment};
use crate::script::host;
use crate::text;

const INSERTED: &[Method] = &[
    ("stopIfMissing", |_, args, context| {
        stop_if_missing(args.get_or_undefined(0), context).map(|()| JsValue::undefined())
    }),
    // A date alone stays as it was typed, and `05.03.2027` does not sort as text.
    ("sortable", |_, args, _| {
        let value = args.get_or_undefined(0);
        let day = value.as_string().and_then(|text| moment::day_alone(&text.to_std_string_lossy()));
        Ok(day.map_or_else(|| value.clone(), |day| string(day.to_string())))
    }),
];

/// Builds the global `$waitdeck`, which the inserted text calls.
pub fn inserted(context: &Context) -> JsObject {
    object_with(INSERTED, context)
}

pub struct Hooks;

impl HostHooks for Hooks {
    fn local_timezone_offset_seconds(&self, unix_time_seconds: i64) -> i32 {
        to_i32(date::offset(unix_time_seconds as f64 * 1000.0) / 1000.0)
    }

    /// A promise takes errors as a `catch` does. The script fails when it has ended.
    fn promise_rejection_tracker(
        &self,
        promise: &JsObject<Promise>,
        _: OperationType,
        context: &mut Context,
    ) {
        if let PromiseState::Rejected(thrown) = JsPromise::from(promise.clone()).state() {
            let _ = stop_if_missing(&thrown, context);
        }
    }

    /// The text of `eval` and `Function` cannot be given the check for missing APIs.
    fn ensure_can_compile_strings(
        &self,
        _: Realm,
        _: &[JsString],
        body: &JsString,
        _: bool,
        _: &mut Context,
    ) -> JsResult<()> {
        let body = body.to_std_string_lossy();
        if with_checked_tries(&body) == body {
            return Ok(());
        }
        Err(unsupported(text!(
            "The text for eval or Function must not hold a try. Put the try around the call.",
            "Der Text für eval oder Function darf kein try enthalten. Setzen Sie das try um den Aufruf."
        )))
    }
}

impl Clock for Hooks {
    /// boa uses this clock only for timeouts, which scripts do not have.
    fn now(&self) -> JsInstant {
        JsInstant::new(0, 0)
    }

    fn system_time_millis(&self) -> i64 {
        host::now().as_millis()
    }
}
