//! Follows one of Rhai's errors through its call frames to the source that it lies in.

use std::sync::Arc;

use rhai::{EvalAltResult, Position};
use rhaisin_stdlib::{HELP_PREFIX, INTERNAL, ROW_PREFIX, TASKS};

use super::hints::Scene;
use super::{Failure, Kind, Parts, Spot, syntax, wording};
use crate::Session;
use crate::scan::significant;
use crate::source::Source;
use crate::state::is_closure_name;

/// Of a longer chain of calls, the innermost and the outermost are shown.
const SHOWN_CALLS: usize = 3;

/// A position, with the function that is called there.
struct Frame<'a> {
    source: Arc<Source>,
    position: Position,
    callee: &'a str,
}

impl Session {
    pub(crate) fn failure(&self, error: &EvalAltResult, cell: &Arc<Source>) -> Failure {
        let (mut parts, mut frames) = (Parts::default(), Vec::new());
        let (mut error, mut source, mut function) = (error, Some(cell.clone()), None);
        let (mut is_lookup, mut callees) = (false, Vec::new());
        loop {
            let (callee, origin, inner) = match error {
                EvalAltResult::ErrorInFunctionCall(name, origin, inner, _) => (name, origin, inner),
                EvalAltResult::ErrorInModule(path, inner, _) => (path, path, inner),
                _ => break,
            };
            frames.extend(frame(&source, error.position(), callee));
            is_lookup |= callee == "[]";
            callees.push(callee.as_str());
            if let Some(help) = origin.strip_prefix(HELP_PREFIX) {
                parts.help = Some(help.to_owned());
            } else if let Some(row) = origin.strip_prefix(ROW_PREFIX) {
                parts.row.get_or_insert_with(|| row.to_owned());
            } else if let Some(defined) = self.state.source_of(callee, inner.position())
                && (origin.is_empty() || is_closure_name(callee))
            {
                (source, function) = (Some(defined.clone()), Some(callee.as_str()));
            } else if !origin.is_empty() {
                source = self.module_source(origin);
            }
            error = inner;
        }
        frames.extend(frame(&source, error.position(), ""));

        parts.spots = spots(&frames);
        if let (EvalAltResult::ErrorDataRace(text, Position::NONE), Some(source)) = (error, source)
        {
            parts.spots.splice(..0, racing_call(text, source));
        }
        if self.interrupt.is_raised() {
            parts = Parts { kind: Kind::Interrupted, spots: parts.spots, ..Parts::default() };
            parts.message = "interrupted".to_owned();
            return Failure(parts.into());
        }
        if let EvalAltResult::ErrorSystem(mark, panic) = error
            && mark == INTERNAL
        {
            return Failure(
                Parts { spots: parts.spots, ..Parts::of_panic(&panic.to_string()) }.into(),
            );
        }
        if matches!(error, EvalAltResult::ErrorParsing(..)) {
            parts.kind = Kind::Syntax;
        }
        parts.message = wording::message(error, &self.library, &self.engine);
        if parts.kind == Kind::Syntax && syntax::diagnose(&mut parts) {
            return Failure(parts.into());
        }
        let is_in_array_reduce = parts.row.is_none()
            && callees.iter().rev().take(2).any(|name| matches!(*name, "reduce" | "reduce_rev"));
        let scene =
            Scene { session: self, spot: parts.spots.first(), function, is_in_array_reduce };
        let habit = is_lookup.then(|| scene.no_column()).flatten();
        parts.help = habit.or(parts.help.take()).or_else(|| scene.hint(error));
        Failure(parts.into())
    }

    fn module_source(&self, path: &str) -> Option<Arc<Source>> {
        let built_in = || (path == TASKS.0).then(|| Source::new(TASKS.0, TASKS.1));
        if let Some(text) = self.library.added_source(path) {
            return Some(Source::new(path, &text).into());
        }
        Source::read(&self.modules.get_file_path(path, None)).ok().or_else(built_in).map(Arc::new)
    }
}

fn frame<'a>(
    source: &Option<Arc<Source>>,
    position: Position,
    callee: &'a str,
) -> Option<Frame<'a>> {
    Some(Frame { source: source.clone().filter(|_| !position.is_none())?, position, callee })
}

/// Rhai names only the method. Of its calls, one whose closure has its receiver is the likeliest.
fn racing_call(text: &str, source: Arc<Source>) -> Option<Spot> {
    let (method, tokens) = (text.split('\'').nth(1)?, significant(&source.text));
    let is_call = |&at: &usize| tokens[at].text == method && tokens[at - 1].text == ".";
    let has_receiver = |&at: &usize| {
        let mut rest = tokens[at + 1..].iter().take_while(|token| token.text != ";");
        rest.any(|token| token.text == tokens[at - 2].text)
    };
    let mut calls = (2..tokens.len()).filter(is_call);
    let span = tokens[calls.clone().find(has_receiver).or(calls.next_back())?].span.clone();
    Some(Spot { source, span, label: None })
}

/// A closure that stands in the call that runs it needs no second mark.
fn spots(frames: &[Frame]) -> Vec<Spot> {
    let spot = |frame: &Frame, label| Spot {
        source: frame.source.clone(),
        span: frame.source.span(frame.position),
        label,
    };
    let Some(innermost) = frames.last() else { return Vec::new() };
    let mut calls: Vec<&Frame> = Vec::new();
    for pair in frames.windows(2).rev() {
        let [call, inner] = pair else { continue };
        let is_in_place = Arc::ptr_eq(&call.source, &inner.source)
            && call.position.line().zip(inner.position.line()).is_some_and(|(a, b)| a <= b);
        let repeats = calls.last().is_some_and(|last| last.position == call.position);
        if !is_in_place && !repeats {
            calls.push(call);
        }
    }
    if calls.len() > SHOWN_CALLS {
        calls.drain(SHOWN_CALLS - 1..calls.len() - 1);
    }
    let label = |call: &Frame| match is_closure_name(call.callee) {
        true => "the closure is called here".to_owned(),
        false => "reached from here".to_owned(),
    };
    let calls = calls.into_iter().map(|call| spot(call, Some(label(call))));
    std::iter::once(spot(innermost, None)).chain(calls).collect()
}
