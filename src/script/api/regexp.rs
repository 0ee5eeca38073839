//! `RegExp.$1` and the other traces of the last match, which boa does not keep.

use boa_engine::object::builtins::JsArray;
use boa_engine::{Context, JsObject, JsResult, JsString, JsValue, NativeFunction, js_string};

use super::native::{add_accessor, add_function, string};

#[derive(Clone, Default)]
struct LastMatch {
    /// The whole match, and then each group. A group that took no part is empty.
    groups: Vec<JsString>,
    start: usize,
    input: JsString,
}

type Part = fn(&LastMatch) -> Option<JsString>;

const PARTS: [([&str; 2], Part); 5] = [
    (["input", "$_"], |last| Some(last.input.clone())),
    (["lastMatch", "$&"], |last| last.groups.first().cloned()),
    (["lastParen", "$+"], |last| last.groups.get(1..)?.last().cloned()),
    (["leftContext", "$`"], |last| Some(last.input.to_vec().get(..last.start)?.into())),
    (["rightContext", "$'"], |last| {
        Some(last.input.to_vec().get(last.start + last.groups.first()?.len()..)?.into())
    }),
];

/// Notes each match. This cannot wait until a script reads `RegExp`, which comes after the match.
pub fn install(context: &mut Context) -> JsResult<()> {
    let prototype = context.intrinsics().constructors().regexp().prototype();
    let built_in = prototype.get(js_string!("exec"), context)?.to_object(context)?;
    let noting = NativeFunction::from_copy_closure_with_captures(exec, built_in);
    add_function(&prototype, "exec", noting, context);
    Ok(())
}

pub fn class(context: &Context) -> JsObject {
    let class = context.intrinsics().constructors().regexp().constructor();
    for number in 1..=9 {
        add_part(
            &class,
            &format!("${number}"),
            move |last| last.groups.get(number).cloned(),
            context,
        );
    }
    for (names, part) in PARTS {
        for name in names {
            add_part(&class, name, part, context);
        }
    }
    class
}

fn add_part(
    class: &JsObject,
    name: &str,
    part: impl Fn(&LastMatch) -> Option<JsString> + Copy + 'static,
    context: &Context,
) {
    let get = NativeFunction::from_copy_closure(move |_, _, context| {
        Ok(context.get_data::<LastMatch>().and_then(part).map_or_else(|| string(""), Into::into))
    });
    let ignore = NativeFunction::from_fn_ptr(|_, _, _| Ok(JsValue::undefined()));
    add_accessor(class, name, get, ignore, context);
}

fn exec(
    this: &JsValue,
    args: &[JsValue],
    built_in: &JsObject,
    context: &mut Context,
) -> JsResult<JsValue> {
    let result = built_in.call(this, args, context)?;
    if let Some(found) = result.as_object() {
        let count = JsArray::from_object(found.clone())?.length(context)?;
        let groups = (0..count).map(|at| found.get(at, context)).collect::<JsResult<Vec<_>>>()?;
        let start = found.get(js_string!("index"), context)?;
        let input = found.get(js_string!("input"), context)?;
        let last_match = LastMatch {
            groups: groups.iter().map(|group| group.as_string().unwrap_or_default()).collect(),
            start: usize::try_from(start.to_length(context)?).unwrap_or_default(),
            input: input.as_string().unwrap_or_default(),
        };
        context.insert_data(last_match);
    }
    Ok(result)
}
