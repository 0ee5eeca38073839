//! The standard methods that take a locale. boa is built without its locale data, and would ignore it.

use boa_engine::{Context, JsArgs, JsObject, JsResult, JsString, JsValue, NativeFunction};

use super::native::{add_function, add_methods, text_of};
use super::unsupported::unsupported;
use crate::text;

/// The order in which Unicode's collation puts the signs of ASCII, before digits and letters.
const SIGNS: &str = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

pub fn install(context: &mut Context) -> JsResult<()> {
    let classes = context.intrinsics().constructors();
    let strings = classes.string().prototype();
    for (prototype, name) in [
        (classes.number().prototype(), "toLocaleString"),
        (classes.array().prototype(), "toLocaleString"),
        (strings.clone(), "toLocaleLowerCase"),
        (strings.clone(), "toLocaleUpperCase"),
    ] {
        let built_in = prototype.get(JsString::from(name), context)?.to_object(context)?;
        let call = move |this: &_, args: &_, built_in: &JsObject, context: &mut _| {
            refuse_locale(name, args)?;
            built_in.call(this, &[], context)
        };
        let call = NativeFunction::from_copy_closure_with_captures(call, built_in);
        add_function(&prototype, name, call, context);
    }
    add_methods(&strings, &[("localeCompare", locale_compare)], context);
    Ok(())
}

pub fn refuse_locale(method: &str, args: &[JsValue]) -> JsResult<()> {
    if args.iter().all(JsValue::is_undefined) {
        return Ok(());
    }
    Err(unsupported(text!(
        "{method} does not support a locale or options. Call it without them.",
        "{method} unterstützt weder Gebietsschema noch Optionen. Rufen Sie es ohne sie auf."
    )))
}

/// Letter case counts only between texts that are otherwise equal, and small letters come first.
fn locale_compare(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    refuse_locale("localeCompare", args.get(1..).unwrap_or_default())?;
    let own = text_of(this, context)?;
    let other = text_of(args.get_or_undefined(0), context)?;
    if own != other && !(own.is_ascii() && other.is_ascii()) {
        return Err(unsupported(text!(
            "localeCompare can order only ASCII text. Compare with < and >.",
            "localeCompare kann nur ASCII-Text ordnen. Vergleichen Sie mit < und >."
        )));
    }
    let key = |text: &str| {
        let rank = |c: char| SIGNS.find(c).unwrap_or(SIGNS.len() + c.to_ascii_lowercase() as usize);
        let ranks: Vec<_> = text.chars().map(rank).collect();
        let capitals: Vec<_> = text.chars().map(char::is_uppercase).collect();
        (ranks, capitals)
    };
    Ok((key(&own).cmp(&key(&other)) as i32).into())
}
