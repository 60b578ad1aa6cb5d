//! Moves the variables that a piece uses into its frame, and back.

use std::sync::Arc;
use std::time::Duration;

use rhai::{Dynamic, EvalContext, ImmutableString};
use rhaisin_value::Value;

use super::held::weight_of;
use super::piece::{Piece, Variable};
use super::site::Site;
use super::{Held, weight};
use crate::lower::{Code, OuterVariable};
use crate::syntax::{Survey, THIS};
use crate::timings::Tier;
use crate::{Converter, Host};

/// For each unit of weight.
pub(super) const CONVERTING: Duration = Duration::from_nanos(40);

/// A lighter value is converted in less time than a statement takes to lower.
const MIN_HELD: usize = 512;

/// Those of some variables together.
#[derive(Default)]
pub(super) struct Weights {
    pub(super) held: usize,
    pub(super) plain: usize,
}

impl Weights {
    pub(super) fn of(context: &EvalContext, names: &[ImmutableString]) -> Self {
        let mut weights = Self::default();
        for variable in names.iter().filter_map(|name| find(context, name)) {
            let sum = if Host::is_held(variable) { &mut weights.held } else { &mut weights.plain };
            *sum = sum.saturating_add(weight(variable));
        }
        weights
    }
}

/// Gives the piece and its frame, or else tells why the site cannot be compiled and moves nothing.
pub(super) fn move_in(
    site: &Site,
    host: &Host,
    context: &mut EvalContext,
    code: Code,
) -> Result<(Arc<Piece>, Vec<Value>), String> {
    let describe = |name: &ImmutableString| {
        let variable = find(context, name)?;
        let (is_constant, is_shared) = (variable.is_read_only(), variable.is_shared());
        Some(OuterVariable { name: name.clone(), is_constant, is_shared, captures: Vec::new() })
    };
    let mut outer = Vec::from_iter(site.variables.iter().filter_map(describe));
    let mut piece = Piece::find(site, host, context, code, outer.clone())?;

    let _span = site.span(host, Tier::Moving);
    let (mut converter, mut values, mut functions) = (Converter::for_cell(host), vec![], vec![]);
    for Variable { outer: OuterVariable { name, .. }, slot, .. } in &piece.variables {
        let value = converter.value(find(context, name).unwrap_or(&Dynamic::UNIT));
        let value = value.map_err(|error| format!("`{name}` cannot be moved: {error}"))?;
        let met = converter.met.as_mut().map(std::mem::take).unwrap_or_default();
        let is_captured = |other: &&Variable| {
            let shared = other.outer.is_shared.then(|| find(context, &other.outer.name)).flatten();
            let inner = shared.and_then(Dynamic::read_lock::<Dynamic>);
            inner.is_some_and(|inner| met.captured.contains(&(&raw const *inner).addr()))
        };
        for Variable { outer: captured, is_changed, .. } in
            piece.variables.iter().filter(is_captured)
        {
            if *is_changed {
                return Err(format!("`{name}` has captured `{}`, which changes", captured.name));
            }
            let holder = outer.iter_mut().filter(|holder| holder.name == *name);
            holder.for_each(|holder| holder.captures.push(captured.name.to_string()));
        }
        values.push((*slot, value, !met.functions.is_empty()));
        functions.extend(met.functions);
    }
    if !functions.is_empty() {
        let environment = &piece.program.environments[0];
        if functions.iter().filter(|function| function.captured > 0).any(|function| {
            Survey::of(function, environment).map_or(true, |survey| survey.may_change_captured)
        }) {
            return Err("a stored closure changes what it has captured".to_owned());
        }
        piece = Piece::new(site, host, context, code, &outer, &functions)?;
    }

    let mut frame = vec![Value::Unit; piece.program.root().slots];
    for (variable, (slot, value, has_functions)) in piece.variables.iter().zip(values) {
        if variable.is_changed {
            set(context, &variable.outer.name, Dynamic::UNIT);
        } else if !has_functions && can_hold(variable) && is_worth_holding(host, &value) {
            let held = Held { value: value.clone(), may_have_functions: false };
            set(context, &variable.outer.name, Dynamic::from(held));
        }
        frame[slot] = value;
    }
    Ok((piece, frame))
}

pub(super) fn move_out(
    host: &Host,
    context: &mut EvalContext,
    piece: &Piece,
    mut frame: Vec<Value>,
) {
    for variable in piece.variables.iter().filter(|variable| variable.is_changed) {
        let value = frame[variable.slot].take();
        let dynamic = match can_hold(variable) {
            true => result(host, piece, value.clone(), true).unwrap_or_else(|| hold(piece, value)),
            false => {
                let mut converter = Converter::for_cell(host);
                converter.ignores_interrupts = true;
                converter.dynamic(&value)
            }
        };
        set(context, &variable.outer.name, dynamic);
    }
}

/// Gives `None` after an interrupt.
pub(super) fn result(host: &Host, piece: &Piece, value: Value, may_hold: bool) -> Option<Dynamic> {
    match value {
        _ if may_hold && is_worth_holding(host, &value) => Some(hold(piece, value)),
        Value::Array(_) | Value::Record(_) | Value::Opaque(_) => host.rhai_form(&value).ok(),
        _ => Some(Converter::for_cell(host).dynamic(&value)),
    }
}

fn hold(piece: &Piece, value: Value) -> Dynamic {
    Dynamic::from(Held { value, may_have_functions: !piece.program.by_name.is_empty() })
}

/// Rhai reads `this` without asking, and a constant cannot be replaced.
fn can_hold(variable: &Variable) -> bool {
    variable.outer.name != THIS && !variable.outer.is_constant
}

fn is_worth_holding(host: &Host, value: &Value) -> bool {
    matches!(value, Value::Array(_) | Value::Record(_))
        && (host.is_eager() || weight_of(value) >= MIN_HELD)
}

/// Rhai panics if it is asked about a locked variable. The interpreter reports the race.
fn find<'c>(context: &'c EvalContext, name: &str) -> Option<&'c Dynamic> {
    let variable = if name == THIS { context.this_ptr() } else { context.scope().get(name) };
    variable.filter(|variable| !variable.is_shared() || !variable.is_locked())
}

/// A variable that closures have captured stays theirs too.
fn set(context: &mut EvalContext, name: &str, value: Dynamic) {
    let variable =
        if name == THIS { context.this_ptr_mut() } else { context.scope_mut().get_mut(name) };
    if let Some(mut variable) = variable.and_then(Dynamic::write_lock::<Dynamic>) {
        *variable = value;
    }
}
