//! Makes a realm with the globals that scripts see. Each is built when a script first reads it.

use std::rc::Rc;

use boa_engine::module::IdleModuleLoader;
use boa_engine::{Context, JsArgs, JsObject, JsResult, JsValue, NativeFunction, js_string};
use boa_gc::{Finalize, Trace};

use super::native::add_accessor;
use super::{
    date, element, glide_schedule, glide_time, hooks, no_intl, record, regexp, system, time_zone,
};

type Builder = fn(&mut Context) -> JsResult<JsObject>;

const GLOBALS: &[(&str, Builder)] = &[
    ("current", record::current),
    ("workflow", system::workflow),
    ("activity", system::activity),
    ("gs", system::gs),
    ("console", |context| Ok(system::console(context))),
    ("JSUtil", |context| Ok(system::js_util(context))),
    ("Date", date::class),
    ("RegExp", |context| Ok(regexp::class(context))),
    ("GlideDateTime", |context| Ok(glide_time::date_time_class(context))),
    ("GlideDate", |context| Ok(glide_time::date_class(context))),
    ("GlideTime", |context| Ok(glide_time::time_class(context))),
    ("GlideDuration", |context| Ok(glide_time::duration_class(context))),
    ("GlideSchedule", |context| Ok(glide_schedule::schedule_class(context))),
    ("DurationCalculator", |context| Ok(glide_schedule::calculator_class(context))),
    ("calculator", glide_schedule::calculator),
    ("GlideSession", |context| Ok(time_zone::session_class(context))),
    ("$TimeZone", |context| Ok(time_zone::zone_class(context))),
    ("$waitdeck", |context| Ok(hooks::inserted(context))),
];

/// The globals that a realm has built or a script has replaced, by their place in `GLOBALS`.
#[derive(Trace, Finalize)]
struct BuiltGlobals(Vec<Option<JsValue>>);

pub fn new_realm() -> JsResult<Context> {
    let mut context = Context::builder()
        .host_hooks(Rc::new(hooks::Hooks))
        .clock(Rc::new(hooks::Hooks))
        .module_loader(Rc::new(IdleModuleLoader))
        .build()?;
    context.insert_data(BuiltGlobals(vec![None; GLOBALS.len()]));
    let global_object = context.global_object();
    for (index, (name, _)) in GLOBALS.iter().enumerate() {
        let get =
            NativeFunction::from_copy_closure(move |_, _, context| get_global(index, context));
        let set = NativeFunction::from_copy_closure(move |_, args, context| {
            set_global(index, args.get_or_undefined(0), context);
            Ok(JsValue::undefined())
        });
        add_accessor(&global_object, name, get, set, &context);
    }
    global_object.set(js_string!("answer"), JsValue::undefined(), true, &mut context)?;
    regexp::install(&mut context)?;
    no_intl::install(&mut context)?;
    element::install(&mut context)?;
    Ok(context)
}

/// Gives the global at `index` in `GLOBALS`, and builds it if this is its first use.
fn get_global(index: usize, context: &mut Context) -> JsResult<JsValue> {
    if let Some(value) = context.get_data::<BuiltGlobals>().and_then(|built| built.0[index].clone())
    {
        return Ok(value);
    }
    let value = GLOBALS[index].1(context)?.into();
    set_global(index, &value, context);
    Ok(value)
}

fn set_global(index: usize, value: &JsValue, context: &mut Context) {
    if let Some(built) = context.host_defined_mut().get_mut::<BuiltGlobals>() {
        built.0[index] = Some(value.clone());
    }
}
