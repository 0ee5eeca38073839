//! A `Math.random` that gives the same numbers each time, for simulations.

use boa_engine::{Context, JsResult, JsValue};

use super::native::{add_methods, global};

pub fn seed_random(seed: u64, context: &mut Context) -> JsResult<()> {
    fastrand::seed(seed);
    let math = global("Math", context)?;
    add_methods(&math, &[("random", |_, _, _| Ok(JsValue::from(fastrand::f64())))], context);
    Ok(())
}
