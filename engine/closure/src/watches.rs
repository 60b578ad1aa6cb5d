//! Lets a rule see the values at a place in a script, in every tier, until it has given its note.
//!
//! The rules are the library's. Each tier tests a watch's [`Trigger`] in a few instructions, and only
//! then calls the rule.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};
use rhai::{AST, Dynamic, ImmutableString, Position, ScriptFuncDef};
use rhaisin_value::Value;
use serde::{Deserialize, Serialize};

use crate::syntax::{Place, places};
use crate::{Closure, Host};

/// A remark on code that runs, but hardly does what was meant.
#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    pub message: String,
    pub help: String,
}

/// Which operands a rule is shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    /// Two integers, of which the second does not divide the first.
    Remainder,
    /// Two values of types that never compare, of which neither is `()`.
    Unlike,
    /// Also two `()`.
    UnlikeOrMissing,
    /// An integer in first place.
    Integer,
    /// No number, boolean or `()`.
    NoScalars,
    /// Whatever a function of the library shows.
    Library,
}

pub type Judge = Box<dyn Fn(&[&Value]) -> Option<Note> + Send + Sync>;

/// What a rule wants to see at a place.
pub struct Interest {
    /// The operator or the function whose operands it is, as the tiers ask for it.
    pub event: ImmutableString,
    pub trigger: Trigger,
    pub judge: Judge,
}

/// Where the notes on one script go.
pub type Sink = Arc<dyn Fn(Position, &str, Note) + Send + Sync>;

pub struct Watch {
    position: Position,
    /// That of the place.
    name: ImmutableString,
    event: ImmutableString,
    pub(crate) trigger: Trigger,
    /// Without one, it only hides the watch of older code at the same position.
    judge: Option<Judge>,
    sink: Sink,
    /// How many more times the judge is asked. Native code reads it.
    pub(crate) patience: AtomicI32,
    /// The function that it lies in, which must hold it for as long as that can run.
    function: Option<Weak<ScriptFuncDef>>,
}

/// Code that triggers a watch so often without a note does so on purpose, and then pays no more.
const PATIENCE: i32 = 1000;

impl Watch {
    #[inline]
    pub fn is_open(&self) -> bool {
        self.patience.load(Relaxed) > 0
    }

    #[inline]
    pub fn observe(&self, operands: &[&Value]) {
        if self.is_open() && self.trigger.fires(operands) {
            self.ask(operands);
        }
    }

    #[cold]
    fn ask(&self, operands: &[&Value]) {
        match self.judge.as_ref().and_then(|judge| judge(operands)) {
            Some(note) => self.give(note),
            None => drop(self.patience.fetch_sub(1, Relaxed)),
        }
    }

    fn give(&self, note: Note) {
        if self.patience.swap(0, Relaxed) > 0 {
            (self.sink)(self.position, &self.event, note);
        }
    }

    pub fn lies_in(&self, function: &Arc<ScriptFuncDef>) -> bool {
        self.function.as_ref().is_some_and(|own| own.as_ptr() == Arc::as_ptr(function))
    }
}

impl Trigger {
    #[inline]
    fn fires(self, operands: &[&Value]) -> bool {
        let is_scalar = |value: &&Value| {
            matches!(value, Value::Unit | Value::Bool(_) | Value::Int(_) | Value::Float(_))
        };
        match (self, operands) {
            (Self::Remainder, [Value::Int(a), Value::Int(b)]) => {
                a.checked_rem(*b).unwrap_or(0) != 0
            }
            (Self::UnlikeOrMissing, [Value::Unit, Value::Unit]) => true,
            (Self::Unlike | Self::UnlikeOrMissing, [a, b]) => are_unlike(a, b),
            (Self::Integer, [Value::Int(_), ..]) | (Self::Library, _) => true,
            (Self::NoScalars, all) => !all.iter().any(is_scalar),
            _ => false,
        }
    }
}

#[inline]
pub(crate) fn are_unlike(a: &Value, b: &Value) -> bool {
    use Value::*;
    match (a, b) {
        (Unit, _) | (_, Unit) | (Int(_) | Float(_), Int(_) | Float(_)) => false,
        (Str(_) | Char(_), Str(_) | Char(_)) => false,
        _ => std::mem::discriminant(a) != std::mem::discriminant(b),
    }
}

/// The watches of all code that can still run. Rhai's positions name no source, so at one position
/// the newest code is taken to be meant.
#[derive(Default)]
pub struct Watches {
    /// Oldest first.
    by_position: RwLock<HashMap<Position, Vec<Weak<Watch>>>>,
    pub(crate) rules: Option<fn(&Place) -> Vec<Interest>>,
    /// In a worker, the notes, which go to the driver.
    travelling: Arc<Mutex<Vec<PackedNote>>>,
}

#[derive(Serialize, Deserialize)]
pub struct PackedNote {
    line: u16,
    column: u16,
    event: String,
    note: Note,
}

impl Watches {
    /// The watches last for as long as the caller keeps them.
    pub fn add(&self, ast: &AST, sink: &Sink) -> Vec<Arc<Watch>> {
        let (mut known, mut added) = (self.by_position.write(), Vec::new());
        known.retain(|_, watches| {
            watches.retain(|watch| watch.strong_count() > 0);
            !watches.is_empty()
        });
        places(ast, &mut |place| {
            let watch = |event, trigger, judge: Option<Judge>| Watch {
                position: place.position,
                name: place.name.into(),
                event,
                trigger,
                patience: (if judge.is_some() { PATIENCE } else { 0 }).into(),
                judge,
                sink: sink.clone(),
                function: place.function.map(Arc::downgrade),
            };
            let interests = self.rules.map(|rules| rules(place)).unwrap_or_default().into_iter();
            let mut own =
                Vec::from_iter(interests.map(|i| watch(i.event, i.trigger, Some(i.judge))));
            for old in known.get(&place.position).into_iter().flatten().filter_map(Weak::upgrade) {
                if old.name == place.name && own.iter().all(|new| new.event != old.event) {
                    own.push(watch(old.event.clone(), old.trigger, None));
                }
            }
            for watch in own.into_iter().map(Arc::new) {
                known.entry(place.position).or_default().push(Arc::downgrade(&watch));
                added.push(watch);
            }
        });
        added
    }

    /// Gives it only while it is open.
    pub fn find(&self, position: Position, event: &str) -> Option<Arc<Watch>> {
        let known = self.by_position.read();
        let mut living = known.get(&position)?.iter().rev().filter_map(Weak::upgrade);
        living.find(|watch| watch.event == event).filter(|watch| watch.is_open())
    }

    pub(crate) fn add_for_task(&self, ast: &AST) -> Vec<Arc<Watch>> {
        let travelling = self.travelling.clone();
        let sink: Sink = Arc::new(move |position, event, note| {
            let [line, column] =
                [position.line(), position.position()].map(|n| n.unwrap_or(1) as u16);
            travelling.lock().push(PackedNote { line, column, event: event.to_owned(), note });
        });
        self.add(ast, &sink)
    }

    pub(crate) fn clear(&self) {
        self.by_position.write().clear();
    }

    /// Makes some watches the newest again, as if they had never given a note.
    pub(crate) fn reopen(&self, watches: &[Arc<Watch>]) {
        let mut known = self.by_position.write();
        for watch in watches {
            watch.patience.store(if watch.judge.is_some() { PATIENCE } else { 0 }, Relaxed);
            known.entry(watch.position).or_default().push(Arc::downgrade(watch));
        }
    }

    pub fn take_packed_notes(&self) -> Vec<PackedNote> {
        std::mem::take(&mut self.travelling.lock())
    }
}

impl Host {
    pub fn set_rules(&mut self, rules: fn(&Place) -> Vec<Interest>) {
        self.watches.rules = Some(rules);
    }

    /// As [`Watch::observe`], for the interpreter's values.
    pub(crate) fn show(&self, watch: &Watch, operands: &[&Dynamic]) {
        let mut converter = self.converter();
        let values = Vec::from_iter(operands.iter().filter_map(|side| converter.value(side).ok()));
        watch.observe(&Vec::from_iter(&values));
    }
}

impl Closure<'_> {
    /// Gives a note that arose in a worker.
    pub fn give_note(&self, PackedNote { line, column, event, note }: &PackedNote) {
        let watch = self.host.watches.find(Position::new(*line, *column), event);
        watch.inspect(|watch| watch.give(note.clone()));
    }
}
