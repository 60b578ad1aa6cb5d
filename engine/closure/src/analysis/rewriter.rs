//! Rewrites a reducer as an [`Aggregation`].
//!
//! Each summary of the group, such as `rows.filter(..).sum("x")`, becomes an aggregate of a view of
//! the rows. What is left of the reducer is the finisher, which gets an array of those results in
//! place of the rows. Every expression that stood for a view then gives that same array, and a
//! summary becomes an index into it.
//!
//! None of the new closures has an interpreter behind it. Where one would need it, it bails out, and
//! the reducer must be given its rows after all.

use foldhash::{HashMap, HashSet};
use rhaisin_summary::Aggregate;
use rhaisin_value::{Text, Value};

use super::constants::Constants;
use super::{Aggregated, Aggregation, View, ViewKind};
use crate::Closure;
use crate::builtins::BinaryOp;
use crate::ir::*;
use crate::opaque::Function;

impl<'a> Closure<'a> {
    pub(super) fn split(&self, is_window: bool) -> Result<Aggregation<'a>, String> {
        let program = self.program.clone().map_err(|_| "it is interpreted")?;
        if !self.is_pure() {
            return Err("it prints, or has another effect".to_owned());
        }
        let (root, leading) = (program.root, &self.function.leading);
        let (views, aggregates, series) = Default::default();
        let mut rewriter = Rewriter { program, views, aggregates, series, is_window, depth: 0 };
        let mut arguments: Vec<_> = leading.iter().cloned().map(Argument::Constant).collect();
        arguments.extend((1..self.arguments).map(|_| Argument::Other));
        arguments.push(Argument::Group(Group::View(0)));
        let (finisher, result) = rewriter.specialise(root, arguments.into_iter().enumerate())?;
        let mut body = call(finisher, leading, (0..self.arguments).map(Expr::Local));
        rewriter.materialise(&mut body, result)?;
        // A column of arrays needs an item.
        let has_summaries = !rewriter.aggregates.is_empty();
        if !has_summaries {
            rewriter.aggregate(0, Vec::new(), Aggregate::Len);
        }
        let Rewriter { program, views, aggregates, series, .. } = rewriter;
        let view = |View { parent, kind }| {
            let kind = match kind {
                ViewKind::Filter(body) => ViewKind::Filter(self.derive(&program, 1, body)),
                ViewKind::Map(body) => ViewKind::Map(self.derive(&program, 1, body)),
                ViewKind::Column(name) => ViewKind::Column(name),
                ViewKind::Zip(other) => ViewKind::Zip(other),
                ViewKind::Arithmetic(operator) => ViewKind::Arithmetic(operator),
                ViewKind::Constant(value) => ViewKind::Constant(value),
                ViewKind::Series(series) => ViewKind::Series(series),
                ViewKind::Rolling { size, least, closure } => {
                    ViewKind::Rolling { size, least, closure: self.derive(&program, 1, closure) }
                }
            };
            View { parent, kind }
        };
        let views = views.into_iter().map(view).collect();
        Ok(Aggregation {
            views,
            aggregates,
            finisher: self.derive(&program, self.arguments, body),
            series,
            has_summaries,
        })
    }
}

/// A value that the finisher does not have. Its expression gives the array of results.
#[derive(Clone, Copy)]
pub(super) enum Group {
    View(usize),
    /// The first item of a view that is not empty, or else the last.
    Item {
        view: usize,
        is_first: bool,
    },
}

enum Argument {
    Group(Group),
    Constant(Value),
    Other,
}

pub(super) type Rewritten<T = Option<Group>> = Result<T, String>;

pub(super) struct Rewriter {
    pub(super) program: Program,
    /// Each with the body of a closure whose argument is in slot 0.
    pub(super) views: Vec<View<Expr>>,
    aggregates: Vec<Aggregated>,
    series: Vec<(Text, usize)>,
    pub(super) is_window: bool,
    depth: usize,
}

/// What is known within one routine.
pub(super) struct Frame {
    pub(super) constants: Constants,
    groups: HashMap<Slot, Group>,
    changed: HashSet<Slot>,
    pub(super) slots: usize,
    has_return: bool,
}

const MAX_CALL_DEPTH: usize = 8;
const MAX_AGGREGATES: usize = 1024;

impl Rewriter {
    /// Adds a copy of a routine for some arguments, and tells what it gives.
    fn specialise(
        &mut self,
        id: RoutineId,
        arguments: impl Iterator<Item = (Slot, Argument)>,
    ) -> Rewritten<(RoutineId, Option<Group>)> {
        if self.depth == MAX_CALL_DEPTH || self.aggregates.len() > MAX_AGGREGATES {
            return Err("it passes its rows through too many calls".to_owned());
        }
        let mut routine = self.program.routines[id].clone();
        let changed = routine.body.changed_slots(&self.program);
        let (constants, groups) = Default::default();
        let mut frame =
            Frame { constants, groups, changed, slots: routine.slots, has_return: false };
        for (slot, argument) in arguments {
            frame.bind(slot, argument)?;
        }
        self.depth += 1;
        let mut result = match self.is_window && self.depth == 1 {
            true => self.window_fields(&mut frame, &mut routine.body)?,
            false => self.rewrite(&mut frame, &mut routine.body)?,
        };
        self.depth -= 1;
        if frame.has_return {
            self.materialise(&mut routine.body, result.take())?;
        }
        self.program.routines.push(Routine { slots: frame.slots, ..routine });
        Ok((self.program.routines.len() - 1, result))
    }

    /// Takes the views out of the map that a window ends with.
    fn window_fields(&mut self, frame: &mut Frame, body: &mut Expr) -> Rewritten {
        match body {
            Expr::Block(statements) => {
                let Some((last, others)) = statements.split_last_mut() else { return Ok(None) };
                others
                    .iter_mut()
                    .try_for_each(|statement| self.rewrite(frame, statement).map(drop))?;
                self.window_fields(frame, last)
            }
            Expr::Record { shape, values } => {
                for (name, value) in self.program.shapes[*shape].clone().names().zip(values) {
                    match self.rewrite(frame, value)? {
                        Some(Group::View(view)) if self.last_filter(view) == 0 => {
                            self.series.push((name.clone(), view));
                            *value = Expr::Block(vec![std::mem::take(value), Expr::UNIT]);
                        }
                        group => self.materialise(value, group)?,
                    }
                }
                if frame.has_return { Err("it has a `return`".to_owned()) } else { Ok(None) }
            }
            _ => self.rewrite(frame, body),
        }
    }

    pub(super) fn rewrite(&mut self, frame: &mut Frame, expr: &mut Expr) -> Rewritten {
        frame.read_places_first(expr);
        match expr {
            Expr::Local(slot) | Expr::Take(slot) => Ok(frame.groups.get(slot).copied()),
            Expr::Let(slot, value) => {
                let argument = self.argument(frame, value, frame.changed.contains(slot))?;
                frame.bind(*slot, argument).map(|()| None)
            }
            Expr::Block(statements) => {
                statements.iter_mut().try_fold(None, |_, s| self.rewrite(frame, s))
            }
            Expr::Field(..) | Expr::Index(_) | Expr::Read(_) => self.member(frame, expr),
            Expr::Each(each)
                if let Some(&Group::View(view)) = frame.groups.get(&each.array.slot) =>
            {
                let (rows, method) = (Expr::Local(each.array.slot), each.method);
                let made = self.add_view(frame, view, each)?;
                *expr = self.searched(rows, method, [view, made]);
                Ok(matches!(method, EachMethod::Map | EachMethod::Filter | EachMethod::Zip)
                    .then_some(Group::View(made)))
            }
            Expr::Routine(call) => self.routine_call(frame, call),
            Expr::Call(operands) if let Some(direct) = self.direct_call(frame, operands) => {
                *expr = direct;
                self.rewrite(frame, expr)
            }
            Expr::For(each)
                if each.source.operands().iter().any(|source| frame.is_group(source)) =>
            {
                Err("it loops over its rows".to_owned())
            }
            _ => {
                frame.has_return |= matches!(expr, Expr::Jump(Jump::Return, _));
                expr.operands_mut()
                    .into_iter()
                    .try_for_each(|operand| self.plain(frame, operand))?;
                Ok(None)
            }
        }
    }

    /// Rewrites an expression whose own value is needed.
    pub(super) fn plain(&mut self, frame: &mut Frame, expr: &mut Expr) -> Rewritten<()> {
        let group = self.rewrite(frame, expr)?;
        self.materialise(expr, group)
    }

    pub(super) fn materialise(&mut self, expr: &mut Expr, group: Option<Group>) -> Rewritten<()> {
        match group {
            None => {}
            Some(Group::View(_)) => return Err("it uses its rows as an array".to_owned()),
            Some(Group::Item { view, is_first }) => {
                *expr = self.result(std::mem::take(expr), view, Vec::new(), pick(is_first));
            }
        }
        Ok(())
    }

    /// The value of a variable. One that `changes` needs its own copy of a row.
    fn argument(
        &mut self,
        frame: &mut Frame,
        expr: &mut Expr,
        changes: bool,
    ) -> Rewritten<Argument> {
        if let Some(value) = frame.constants.of(expr) {
            return Ok(Argument::Constant(value));
        }
        match self.rewrite(frame, expr)? {
            row @ Some(Group::Item { .. }) if changes => {
                self.materialise(expr, row).map(|()| Argument::Other)
            }
            group => Ok(group.map_or(Argument::Other, Argument::Group)),
        }
    }

    /// A property, an index or a call of a function, whose first operand may be a group.
    fn member(&mut self, frame: &mut Frame, expr: &mut Expr) -> Rewritten {
        let name: Text = match &*expr {
            Expr::Field(_, property) => format!(".{}", property.name.text()).into(),
            Expr::Read(call) => call.function.name.clone(),
            _ => "[]".into(),
        };
        let mut operands = expr.operands_mut();
        let Some((target, others)) = operands.split_first_mut() else { return Ok(None) };
        let given: Option<Vec<_>> = others.iter().map(|other| frame.constants.of(other)).collect();
        let group = self.rewrite(frame, target)?;
        if let Some(Group::View(view)) = group
            && let Some(made) = self.derived_view(frame, view, &name, others)?
        {
            *expr = std::mem::take(*target);
            return Ok(Some(Group::View(made)));
        }
        others.iter_mut().try_for_each(|other| self.plain(frame, other))?;
        let (view, fields, aggregate) = match (group, given.as_deref()) {
            (Some(Group::Item { view, is_first }), Some(given))
                if let Some(field) =
                    named_field(&name, given).filter(|_| self.has_own_rows(view)) =>
            {
                (view, vec![field], pick(is_first))
            }
            (Some(Group::View(view)), Some(&[Value::Int(index @ (0 | -1))])) if name == "[]" => {
                *expr = self.unless_empty(frame, std::mem::take(*target), view);
                return Ok(Some(Group::Item { view, is_first: index == 0 }));
            }
            (Some(Group::View(view)), given) => self.summary(view, &name, given)?,
            (group, _) => return self.materialise(target, group).map(|()| None),
        };
        let is_test = aggregate == Aggregate::Len && name.ends_with("is_empty");
        *expr = self.result(std::mem::take(*target), view, fields, aggregate);
        if is_test {
            *expr = binary(BinaryOp::Equal, std::mem::take(expr), Expr::Const(Value::Int(0)));
        }
        Ok(None)
    }

    fn routine_call(&mut self, frame: &mut Frame, call: &mut RoutineCall) -> Rewritten {
        let mut body = self.program.routines[call.routine].body.clone();
        let (changed, mut arguments) = (body.changed_slots(&self.program), Vec::new());
        for (slot, argument) in call.arguments.iter_mut().enumerate() {
            arguments.push((slot, self.argument(frame, argument, changed.contains(&slot))?));
        }
        if let Some((place, _)) = &mut call.this {
            place.indexes_mut().try_for_each(|index| self.plain(frame, index))?;
            let this = self.program.routines[call.routine].this.zip(frame.groups.get(&place.slot));
            arguments.extend(this.map(|(slot, &group)| (slot, Argument::Group(group))));
        }
        if !arguments.iter().any(|(_, argument)| matches!(argument, Argument::Group(_))) {
            return Ok(None);
        }
        let result;
        (call.routine, result) = self.specialise(call.routine, arguments.into_iter())?;
        Ok(result)
    }

    /// `f.call(..)` as a call of its routine, if `f` is known.
    fn direct_call(&self, frame: &Frame, operands: &[Expr]) -> Option<Expr> {
        let function = frame.constants.of(&operands[0])?;
        let Function { pointer, leading, .. } = function.downcast()?;
        let arguments: Vec<_> =
            leading.iter().cloned().map(Expr::Const).chain(operands[1..].to_vec()).collect();
        let overloads = &self.program.by_name.get(pointer.fn_name())?.routines;
        let takes_them =
            |id: &&RoutineId| self.program.routines[**id].parameters.len() == arguments.len();
        let routine = *overloads.iter().find(takes_them)?;
        Some(Expr::Routine(RoutineCall { routine, this: None, arguments }.into()))
    }

    /// What an array method gives, from the view that it was called on and the one that it made.
    fn searched(&mut self, results: Expr, method: EachMethod, [whole, made]: [usize; 2]) -> Expr {
        let mut length = |view| self.result(results.clone(), view, Vec::new(), Aggregate::Len);
        match method {
            EachMethod::Some => binary(BinaryOp::Greater, length(made), Expr::Const(Value::Int(0))),
            EachMethod::All => binary(BinaryOp::Equal, length(made), length(whole)),
            EachMethod::Find => self.result(results, made, Vec::new(), Aggregate::First),
            _ => results,
        }
    }

    /// An index into an empty array is an error, which is the interpreter's to report.
    fn unless_empty(&mut self, frame: &mut Frame, results: Expr, view: usize) -> Expr {
        if view == 0 {
            return results;
        }
        let slot = frame.temporary();
        let length = self.result(Expr::Local(slot), view, Vec::new(), Aggregate::Len);
        let is_empty = binary(BinaryOp::Equal, length, Expr::Const(Value::Int(0)));
        let checked = Expr::If([is_empty, Expr::Defer, Expr::Local(slot)].into());
        Expr::Block(vec![Expr::Let(slot, results.into()), checked])
    }

    /// Whether a view's items are rows of the group, and so maps.
    fn has_own_rows(&self, view: usize) -> bool {
        view.checked_sub(1)
            .map(|index| &self.views[index])
            .is_none_or(|v| matches!(v.kind, ViewKind::Filter(_)) && self.has_own_rows(v.parent))
    }

    /// Reads an aggregate from the array of results.
    fn result(
        &mut self,
        results: Expr,
        view: usize,
        fields: Vec<Text>,
        aggregate: Aggregate,
    ) -> Expr {
        Expr::Index([results, Expr::Const(self.aggregate(view, fields, aggregate).into())].into())
    }

    fn aggregate(&mut self, view: usize, fields: Vec<Text>, aggregate: Aggregate) -> usize {
        let wanted = Aggregated { view, fields, aggregate };
        self.aggregates.iter().position(|known| *known == wanted).unwrap_or_else(|| {
            self.aggregates.push(wanted);
            self.aggregates.len() - 1
        })
    }
}

impl Frame {
    fn bind(&mut self, slot: Slot, argument: Argument) -> Rewritten<()> {
        match (argument, self.changed.contains(&slot)) {
            (Argument::Group(_), true) => return Err("it changes its rows".to_owned()),
            (Argument::Group(group), false) => drop(self.groups.insert(slot, group)),
            (Argument::Constant(value), false) => drop(self.constants.0.insert(slot, value)),
            _ => {}
        }
        Ok(())
    }

    fn is_group(&self, expr: &Expr) -> bool {
        expr.slot().is_some_and(|slot| self.groups.contains_key(&slot))
    }

    fn temporary(&mut self) -> Slot {
        self.slots += 1;
        self.slots - 1
    }

    /// Turns a method call on a part of a group, as in `rows[0].tags.map(..)`, into one on a variable.
    fn read_places_first(&mut self, expr: &mut Expr) {
        let is_each = matches!(expr, Expr::Each(_));
        let Some(place) = expr.place_mut() else { return };
        match self.groups.get(&place.slot) {
            Some(Group::View(_)) if place.path.is_empty() => return,
            Some(Group::Item { .. }) if place.path.is_empty() && !is_each => return,
            Some(_) => {}
            None => return,
        }
        let slot = self.temporary();
        let value = std::mem::replace(place, Place { slot, path: Vec::new() }).into_value();
        // A coalescing needs the value itself, which keeps the variable from being a group.
        let value = Expr::Coalesce(vec![value]);
        *expr = Expr::Block(vec![Expr::Let(slot, value.into()), std::mem::take(expr)]);
    }
}

/// The field of a row that `.name` or `["name"]` reads.
fn named_field(member: &str, given: &[Value]) -> Option<Text> {
    match (member, given) {
        ("[]", [Value::Str(name)]) => Some(name.clone()),
        _ => member.strip_prefix('.').map(Text::from),
    }
}

fn pick(is_first: bool) -> Aggregate {
    if is_first { Aggregate::First } else { Aggregate::Last }
}

pub(super) fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    Expr::Binary(op, [left, right].into(), None)
}

pub(super) fn call(
    routine: RoutineId,
    leading: &[Value],
    others: impl IntoIterator<Item = Expr>,
) -> Expr {
    let arguments = leading.iter().cloned().map(Expr::Const).chain(others).collect();
    Expr::Routine(RoutineCall { routine, this: None, arguments }.into())
}
