//! The parts of an expression, for the passes that treat most kinds alike.

use foldhash::HashSet;

use super::{Access, Callback, Expr, Place, Program, Slot, Source};

impl Expr {
    /// The variable, if the expression is one.
    pub(crate) fn slot(&self) -> Option<Slot> {
        if let Self::Local(slot) | Self::Take(slot) = self { Some(*slot) } else { None }
    }

    /// The place that the expression changes, or calls a method on.
    pub(crate) fn place_mut(&mut self) -> Option<&mut Place> {
        match self {
            Self::Assign(assign) => Some(&mut assign.place),
            Self::Mutate(call) => Some(&mut call.receiver),
            Self::Routine(call) => call.this.as_mut().map(|(place, _)| place),
            Self::Each(each) => Some(&mut each.array),
            _ => None,
        }
    }

    /// The variables that it reads or changes.
    pub(crate) fn used_slots(&mut self) -> HashSet<Slot> {
        let mut used = HashSet::default();
        self.visit_mut(&mut |expr| used.extend(expr.slot().or(expr.place_mut().map(|p| p.slot))));
        used
    }

    /// The variables that may change after they are declared.
    pub(crate) fn changed_slots(&mut self, program: &Program) -> HashSet<Slot> {
        let mut changed = HashSet::default();
        self.visit_mut(&mut |expr| {
            let changes = match &*expr {
                Self::Each(each) => each.method.changes_array(),
                Self::Routine(call) => program.routines[call.routine].changes_this,
                _ => true,
            };
            changed.extend(expr.place_mut().filter(|_| changes).map(|place| place.slot));
        });
        changed
    }

    pub(crate) fn declared_slots(&self) -> Vec<Slot> {
        match self {
            Self::Let(slot, _) => vec![*slot],
            Self::For(each) => each.counter.into_iter().chain([each.item]).collect(),
            Self::Try(attempt) => attempt.caught.into_iter().collect(),
            Self::Each(each) if let Callback::Inline { parameters, .. } = &each.callback => {
                parameters.clone()
            }
            _ => Vec::new(),
        }
    }

    /// The expressions directly within this one. A target or a receiver comes first.
    pub(crate) fn operands_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Const(_) | Self::Local(_) | Self::Take(_) | Self::Defer => Vec::new(),
            Self::Field(only, _)
            | Self::Unary(_, only)
            | Self::Let(_, only)
            | Self::Observed(_, only)
            | Self::Jump(_, only) => {
                vec![only]
            }
            Self::Index(sides) | Self::Binary(_, sides, _) => sides.iter_mut().collect(),
            Self::And(all)
            | Self::Or(all)
            | Self::Coalesce(all)
            | Self::Array(all)
            | Self::Interpolate(all)
            | Self::Block(all)
            | Self::Call(all) => all.iter_mut().collect(),
            Self::Record { values, .. } => values.iter_mut().collect(),
            Self::Closure(closure) => closure.1.iter_mut().collect(),
            Self::Assign(assign) => assign.place.indexes_mut().chain([&mut assign.value]).collect(),
            Self::If(parts) => parts.iter_mut().collect(),
            Self::Switch(switch) => {
                [&mut switch.subject].into_iter().chain(switch.arms.iter_mut().flatten()).collect()
            }
            Self::While(repeat) => vec![&mut repeat.condition, &mut repeat.body],
            Self::For(each) => {
                each.source.operands_mut().iter_mut().chain([&mut each.body]).collect()
            }
            Self::Try(attempt) => vec![&mut attempt.body, &mut attempt.handler],
            Self::Read(call) => call.arguments.iter_mut().collect(),
            Self::Mutate(call) => call.receiver.indexes_mut().chain(&mut call.arguments).collect(),
            Self::Routine(call) => {
                let indexes = call.this.iter_mut().flat_map(|(place, _)| place.indexes_mut());
                indexes.chain(&mut call.arguments).collect()
            }
            Self::Each(each) => {
                let (Callback::Inline { body: callback, .. } | Callback::Value(callback)) =
                    &mut each.callback;
                each.array.indexes_mut().chain([&mut each.initial, callback]).collect()
            }
        }
    }

    /// Visits this expression and all within it.
    pub(crate) fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        visit(self);
        self.operands_mut().into_iter().for_each(|operand| operand.visit_mut(visit));
    }
}

impl Source {
    pub(crate) fn operands(&self) -> &[Expr] {
        match self {
            Self::Range { ends, .. } => ends,
            Self::Stepped(numbers) => numbers,
            Self::Chars(only) | Self::Value(only) => std::slice::from_ref(only),
        }
    }

    fn operands_mut(&mut self) -> &mut [Expr] {
        match self {
            Self::Range { ends, .. } => ends,
            Self::Stepped(numbers) => numbers,
            Self::Chars(only) | Self::Value(only) => std::slice::from_mut(only),
        }
    }
}

impl Place {
    pub(crate) fn indexes_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.path.iter_mut().filter_map(|access| match access {
            Access::Index(index) => Some(index),
            Access::Field(_) => None,
        })
    }

    /// An expression that reads it.
    pub(crate) fn into_value(self) -> Expr {
        self.path.into_iter().fold(Expr::Local(self.slot), |target, access| access.read(target))
    }
}

impl Access {
    pub(crate) fn read(self, target: Expr) -> Expr {
        match self {
            Self::Field(property) => Expr::Field(target.into(), property),
            Self::Index(index) => Expr::Index(Box::new([target, index])),
        }
    }
}
