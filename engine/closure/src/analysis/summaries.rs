//! The methods of a group's view that give an aggregate, or another view.

use rhaisin_summary::{Aggregate, Arithmetic, Rolling, Series, Summary};
use rhaisin_value::{Text, Value};

use super::ViewKind;
use super::rewriter::{Frame, Group, Rewriter, Rewritten};
use crate::ir::Expr;
use crate::opaque::is_function;

impl Rewriter {
    /// The view, the fields and the aggregate that a member is, with its arguments if they are constant.
    pub(super) fn summary(
        &mut self,
        view: usize,
        member: &str,
        given: Option<&[Value]>,
    ) -> Rewritten<(usize, Vec<Text>, Aggregate)> {
        let name = member.trim_start_matches('.');
        let unknown = || format!("it calls `{name}` on its rows");
        let aggregate = match (name, given) {
            ("[]", _) => return Err("it reads a row other than the first or the last".to_owned()),
            (_, None) => {
                return Err(format!("the arguments of `{name}` may differ from group to group"));
            }
            ("len" | "is_empty", Some([])) => Aggregate::Len,
            _ if name != member => return Err(unknown()),
            ("get", Some([Value::Int(0)])) => Aggregate::First,
            ("top", Some(&[Value::Int(count @ 0..)])) => {
                Aggregate::Top { count: count as usize, field: None }
            }
            ("top", Some([Value::Int(count @ 0..), Value::Str(field)])) => {
                Aggregate::Top { count: *count as usize, field: Some(field.clone()) }
            }
            (_, Some(given)) => {
                let (summary, columns) = Summary::called(name, given).map_err(|_| unknown())?;
                let (view, fields) = self.columns(view, summary, columns)?.ok_or_else(unknown)?;
                return Ok((view, fields, Aggregate::Summary(summary)));
            }
        };
        Ok((view, Vec::new(), aggregate))
    }

    /// What a summary is of, given names and closures.
    fn columns(
        &mut self,
        view: usize,
        summary: Summary,
        given: &[Value],
    ) -> Rewritten<Option<(usize, Vec<Text>)>> {
        let name =
            |column: &Value| if let Value::Str(name) = column { Some(name.clone()) } else { None };
        if given.len() != summary.columns() {
            return Ok((given.is_empty() && summary.columns() == 1).then(|| (view, Vec::new())));
        } else if let Some(names) = given.iter().map(name).collect() {
            return Ok(Some((view, names)));
        }
        let mut parts = Vec::new();
        for column in given {
            parts.push(match column {
                Value::Str(_) => Expr::Index([Expr::Local(0), Expr::Const(column.clone())].into()),
                _ if is_function(column) => self.call_known(column, vec![Expr::Local(0)])?,
                _ => return Ok(None),
            });
        }
        let body = if parts.len() == 1 { parts.swap_remove(0) } else { Expr::Array(parts) };
        Ok(Some((self.push_view(view, ViewKind::Map(body)), Vec::new())))
    }

    /// The view that a method makes of another, if it is one of those that do.
    pub(super) fn derived_view(
        &mut self,
        frame: &mut Frame,
        view: usize,
        name: &str,
        others: &mut [&mut Expr],
    ) -> Rewritten<Option<usize>> {
        let given: Vec<_> = others.iter().map(|other| frame.constants.of(other)).collect();
        let kind = match (name, Arithmetic::named(name), &given[..]) {
            ("column", _, [Some(Value::Str(column))]) => ViewKind::Column(column.clone()),
            (_, Some(operator), [number]) => {
                let other = match number {
                    Some(number @ (Value::Int(_) | Value::Float(_))) => {
                        self.push_view(view, ViewKind::Constant(number.clone()))
                    }
                    _ => self.partner(frame, view, others[0])?,
                };
                let pairs = self.push_view(view, ViewKind::Zip(other));
                return Ok(Some(self.push_view(pairs, ViewKind::Arithmetic(operator))));
            }
            ("rolling", _, [_, Some(function), ..]) if self.is_window && is_function(function) => {
                let given = given.iter().cloned().collect::<Option<Vec<_>>>();
                let Some(Ok((size, least))) = given.map(|given| Rolling::sizes(&given)) else {
                    return Ok(None);
                };
                ViewKind::Rolling {
                    size,
                    least,
                    closure: self.call_known(function, vec![Expr::Local(0)])?,
                }
            }
            ("zip", _, [_, Some(function)]) => {
                let side =
                    |index| Expr::Index([Expr::Local(0), Expr::Const(Value::Int(index))].into());
                let (body, other) = (
                    self.call_known(function, vec![side(0), side(1)])?,
                    self.partner(frame, view, others[0])?,
                );
                let pairs = self.push_view(view, ViewKind::Zip(other));
                return Ok(Some(self.push_view(pairs, ViewKind::Map(body))));
            }
            _ => {
                let given =
                    given.iter().cloned().collect::<Option<Vec<_>>>().filter(|_| self.is_window);
                match given.and_then(|given| Series::called(name, &given)) {
                    Some(Ok(series)) => ViewKind::Series(series),
                    _ => return Ok(None),
                }
            }
        };
        Ok(Some(self.push_view(view, kind)))
    }

    /// Another view with as many items in each group.
    pub(super) fn partner(
        &mut self,
        frame: &mut Frame,
        view: usize,
        other: &mut Expr,
    ) -> Rewritten<usize> {
        match self.rewrite(frame, other)? {
            Some(Group::View(other)) if self.last_filter(other) == self.last_filter(view) => {
                Ok(other)
            }
            _ => {
                Err("it combines its rows with a value that differs from group to group".to_owned())
            }
        }
    }

    /// The view whose rows this one has, which is 0 if it has all of the group's.
    pub(super) fn last_filter(&self, view: usize) -> usize {
        match view.checked_sub(1).map(|index| &self.views[index]) {
            Some(step) if !matches!(step.kind, ViewKind::Filter(_)) => {
                self.last_filter(step.parent)
            }
            _ => view,
        }
    }
}
