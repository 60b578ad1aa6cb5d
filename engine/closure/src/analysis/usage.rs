//! Which fields of an argument's rows a closure can tell the absence of. A scan leaves the others out.
//!
//! Each variable gets a [`Fact`] of all that it may hold, wherever it is read, and the routines are
//! gone through until no fact grows.

use foldhash::HashMap;
use rhaisin_summary::Summary;
use rhaisin_value::{Text, Value};

use crate::Subject;
use crate::builtins::BinaryOp;
use crate::ir::*;
use crate::opaque::Function;

#[derive(Clone, Default)]
pub struct Usage {
    /// The fields that it reads or sets by name.
    pub fields: Vec<Text>,
    /// Whether its result may be one of the rows, or an array with some.
    pub returns_rows: bool,
}

/// Gives `None` if the closure may use a row as a whole.
pub(crate) fn usage(
    program: &Program,
    leading: &[Value],
    argument: usize,
    subject: Subject,
) -> Option<Usage> {
    let (facts, fields) = Default::default();
    let mut reader =
        Reader { program, routine: program.root, facts, fields, has_grown: true, callback: None };
    let given =
        Fact { row: subject == Subject::Whole, rows: subject == Subject::Items, ..Fact::OTHER };
    for slot in 0..program.root().parameters.len() {
        let fact = leading.get(slot).map_or(Fact::OTHER, Fact::of);
        reader.set(
            Holder::Slot(program.root, slot),
            if slot == leading.len() + argument { &given } else { &fact },
        );
    }
    while std::mem::take(&mut reader.has_grown) {
        for (id, routine) in program.routines.iter().enumerate() {
            reader.routine = id;
            let result = reader.fact(&routine.body)?;
            reader.set(Holder::Result(id), &result);
        }
    }
    let returns_rows = reader.get(Holder::Result(program.root)).has_rows();
    Some(Usage { fields: reader.fields, returns_rows })
}

/// All that an expression may give.
#[derive(Clone, Default, PartialEq)]
struct Fact {
    /// One of the rows, perhaps with fields changed.
    row: bool,
    /// An array with some of them.
    rows: bool,
    /// Known strings, which may name fields.
    names: Vec<Text>,
    /// Known functions, each with how many leading arguments it carries.
    functions: Vec<(Text, usize)>,
    /// Anything else.
    other: bool,
}

impl Fact {
    const OTHER: Self =
        Self { row: false, rows: false, names: Vec::new(), functions: Vec::new(), other: true };

    fn of(value: &Value) -> Self {
        match (value, value.downcast::<Function>()) {
            (Value::Str(name), _) => Self { names: vec![name.clone()], ..Self::default() },
            (_, Some(function)) => {
                Self::function(function.pointer.fn_name(), function.leading.len())
            }
            _ => Self::OTHER,
        }
    }

    fn function(name: &str, leading: usize) -> Self {
        Self { functions: vec![(name.into(), leading)], ..Self::default() }
    }

    fn has_rows(&self) -> bool {
        self.row || self.rows
    }

    /// For a value that is used in a way which would show all of a row.
    fn plain(&self) -> Option<Self> {
        (!self.has_rows()).then_some(Self::OTHER)
    }

    fn item(&self) -> Option<Self> {
        (!self.row).then_some(Self { row: self.rows, ..Self::OTHER })
    }

    fn array(&self) -> Option<Self> {
        (!self.rows).then_some(Self { rows: self.row, ..Self::OTHER })
    }

    fn or(mut self, more: &Self) -> Self {
        (self.row, self.rows) = (self.row | more.row, self.rows | more.rows);
        self.other |= more.other;
        add_new(&mut self.names, &more.names);
        add_new(&mut self.functions, &more.functions);
        self
    }
}

fn add_new<T: Clone + PartialEq>(all: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !all.contains(item) {
            all.push(item.clone());
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Slot(RoutineId, Slot),
    Result(RoutineId),
    /// The result of a callback that is written in place, by its address.
    Callback(usize),
}

/// Its methods give `None` where a row is used as a whole.
struct Reader<'p> {
    program: &'p Program,
    routine: RoutineId,
    /// The innermost callback, which a `return` ends.
    callback: Option<Holder>,
    facts: HashMap<Holder, Fact>,
    fields: Vec<Text>,
    has_grown: bool,
}

impl Reader<'_> {
    fn get(&self, holder: Holder) -> Fact {
        self.facts.get(&holder).cloned().unwrap_or_default()
    }

    fn set(&mut self, holder: Holder, fact: &Fact) {
        let known = self.facts.entry(holder).or_default();
        let grown = known.clone().or(fact);
        self.has_grown |= grown != *known;
        *known = grown;
    }

    fn bind(&mut self, slot: Slot, fact: &Fact) {
        self.set(Holder::Slot(self.routine, slot), fact);
    }

    fn facts<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Option<Vec<Fact>> {
        exprs.into_iter().map(|expr| self.fact(expr)).collect()
    }

    fn any_of<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Option<Fact> {
        Some(self.facts(exprs)?.iter().fold(Fact::default(), Fact::or))
    }

    fn plain<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Option<Fact> {
        self.any_of(exprs)?.plain()
    }

    fn fact(&mut self, expr: &Expr) -> Option<Fact> {
        match expr {
            Expr::Const(value) => Some(Fact::of(value)),
            Expr::Local(slot) | Expr::Take(slot) => {
                Some(self.get(Holder::Slot(self.routine, *slot)))
            }
            Expr::Field(target, property) => {
                self.fact(target).and_then(|t| self.field(&t, property))
            }
            Expr::Index(sides) => self.fact(&sides[0]).and_then(|t| self.index(&t, &sides[1])),
            Expr::Unary(_, operand) => self.plain([&**operand]),
            Expr::Binary(op, sides, _) => match (op, &**sides) {
                (BinaryOp::Equal | BinaryOp::NotEqual, [side, Expr::Const(Value::Unit)]) => {
                    self.fact(side).map(|side| self.test_for_unit(&side)).and(Some(Fact::OTHER))
                }
                (
                    BinaryOp::Add,
                    [map @ Expr::Record { .. }, side] | [side, map @ Expr::Record { .. }],
                ) => Some(self.fact(side)?.or(&self.fact(map)?)),
                _ => self.plain(&**sides),
            },
            Expr::And(parts) | Expr::Or(parts) | Expr::Interpolate(parts) => self.plain(parts),
            Expr::Record { values, .. } => self.plain(values),
            Expr::Coalesce(operands) => {
                self.any_of(operands).inspect(|any| self.test_for_unit(any))
            }
            Expr::Array(items) => self.any_of(items)?.array(),
            Expr::Closure(closure) => {
                self.plain(&closure.1).map(|_| Fact::function(closure.0.fn_name(), closure.1.len()))
            }
            Expr::Let(slot, value) => {
                self.fact(value).map(|f| self.bind(*slot, &f)).and(Some(Fact::OTHER))
            }
            Expr::Assign(assign) => self.assign(assign),
            Expr::Block(statements) => Some(self.facts(statements)?.pop().unwrap_or(Fact::OTHER)),
            Expr::If(parts) => self.plain(&parts[..1]).and(self.any_of(&parts[1..])),
            Expr::Switch(switch) => {
                self.plain(switch.arms.iter().map(|arm| &arm[0]).chain([&switch.subject]))?;
                Some(self.any_of(switch.arms.iter().map(|arm| &arm[1]))?.or(&Fact::OTHER))
            }
            Expr::While(repeat) => self.fact(&repeat.body).and(self.plain([&repeat.condition])),
            Expr::For(repeat) => {
                let item = self.any_of(repeat.source.operands())?.item()?;
                self.bind(repeat.item, &item);
                repeat.counter.inspect(|&counter| self.bind(counter, &Fact::OTHER));
                self.fact(&repeat.body).and(Some(Fact::OTHER))
            }
            Expr::Try(attempt) => {
                attempt.caught.inspect(|&caught| self.bind(caught, &Fact::OTHER));
                Some(self.any_of([&attempt.body, &attempt.handler])?.or(&Fact::OTHER))
            }
            Expr::Jump(Jump::Return, value) => {
                let result = self.fact(value)?;
                self.set(self.callback.unwrap_or(Holder::Result(self.routine)), &result);
                Some(Fact::default())
            }
            Expr::Jump(_, value) => self.plain([&**value]),
            Expr::Read(call) => self.read(call),
            Expr::Mutate(call) => self.mutate(call),
            Expr::Routine(call) => self.routine_call(call),
            Expr::Call(operands) => {
                let facts = self.facts(operands)?;
                self.call_value(&facts[0], &facts[1..], facts.len() - 1)
            }
            Expr::Each(each) => self.each(each),
            Expr::Observed(_, value) => self.fact(value),
            Expr::Defer => Some(Fact::OTHER),
        }
    }

    fn field(&mut self, target: &Fact, property: &Property) -> Option<Fact> {
        let name = property.name.text();
        self.name_fields(target.row, &Fact::of(&name.clone().into()))?;
        (!target.rows || name == "len" || name == "is_empty").then_some(Fact::OTHER)
    }

    fn index(&mut self, target: &Fact, index: &Expr) -> Option<Fact> {
        let index = self.fact(index).filter(|index| !index.has_rows())?;
        self.name_fields(target.row, &index)?;
        Some(Fact { row: target.rows, ..Fact::OTHER })
    }

    /// If no field is named, a scan may give `()` for each whole row. The empty name prevents that.
    fn test_for_unit(&mut self, tested: &Fact) {
        if tested.row {
            add_new(&mut self.fields, &[Text::new()]);
        }
    }

    fn name_fields(&mut self, is_of_rows: bool, name: &Fact) -> Option<()> {
        if is_of_rows {
            add_new(&mut self.fields, &name.names);
        }
        (!is_of_rows || !name.other).then_some(())
    }

    fn place(&mut self, place: &Place) -> Option<Fact> {
        let root = self.get(Holder::Slot(self.routine, place.slot));
        place.path.iter().try_fold(root, |target, access| match access {
            Access::Field(property) => self.field(&target, property),
            Access::Index(index) => self.index(&target, index),
        })
    }

    /// Rows may be put in a variable, but not within one.
    fn store(&mut self, place: &Place, fact: &Fact) -> Option<Fact> {
        match place.path.is_empty() {
            true => self.bind(place.slot, fact),
            false => self.bind(place.slot, &fact.plain()?),
        }
        Some(Fact::OTHER)
    }

    fn assign(&mut self, Assign { place, op, value, .. }: &Assign) -> Option<Fact> {
        let (old, new) = (self.place(place)?, self.fact(value)?);
        match op {
            None => self.store(place, &new),
            Some(BinaryOp::Add) if matches!(value, Expr::Record { .. }) => self.store(place, &new),
            Some(_) => self.store(place, &old.or(&new).plain()?),
        }
    }

    fn read(&mut self, call: &ReadCall) -> Option<Fact> {
        let facts = self.facts(&call.arguments)?;
        let Some((receiver, others)) = facts.split_first() else { return Some(Fact::OTHER) };
        others.iter().try_for_each(|other| other.plain().map(drop))?;
        let (is_row, are_rows) = (receiver.row && !receiver.rows, receiver.rows && !receiver.row);
        match (call.function.name.as_str(), others) {
            ("get" | "contains", [name]) if is_row => self.name_fields(true, name)?,
            ("len" | "is_empty", []) if are_rows => {}
            ("column" | "counts", [name]) if are_rows && name.functions.is_empty() => {
                self.name_fields(true, name)?;
            }
            ("count", []) if are_rows => {}
            ("quantile", [_, column]) if are_rows => self.column(column)?,
            (name, [_, ..]) if are_rows && Summary::named(name).is_some() => {
                others.iter().try_for_each(|column| self.column(column))?;
            }
            ("top", [_, name]) if are_rows => {
                return self.name_fields(true, name).map(|()| receiver.clone());
            }
            ("extract", _) if are_rows => return Some(receiver.clone()),
            ("get", [_]) if are_rows => return receiver.item(),
            _ => return receiver.plain(),
        }
        Some(Fact::OTHER)
    }

    /// What a summary of the rows is of: a field, or what a closure makes of each.
    fn column(&mut self, column: &Fact) -> Option<()> {
        self.name_fields(true, column)?;
        let function = Fact { functions: column.functions.clone(), ..Fact::default() };
        self.call_value(&function, &[Fact { row: true, ..Fact::OTHER }], 1)?.plain().map(drop)
    }

    fn mutate(&mut self, call: &MutateCall) -> Option<Fact> {
        let (receiver, others) = (self.place(&call.receiver)?, self.facts(&call.arguments)?);
        let any = others.iter().fold(Fact::default(), Fact::or);
        self.store(&call.receiver, &Fact::OTHER)?;
        match (call.function.name.as_str(), &others[..]) {
            ("push", [item]) if !receiver.row => self.store(&call.receiver, &item.array()?),
            ("remove", [name]) if !receiver.rows => {
                self.name_fields(receiver.row, name).and(name.plain())
            }
            ("truncate" | "reverse" | "pop" | "shift", _) => any.plain().and(receiver.item()),
            _ => receiver.or(&any).plain(),
        }
    }

    fn routine_call(&mut self, call: &RoutineCall) -> Option<Fact> {
        let arguments = self.facts(&call.arguments)?;
        if let (Some((place, _)), Some(slot)) =
            (&call.this, self.program.routines[call.routine].this)
        {
            let (this, holder) = (self.place(place)?, Holder::Slot(call.routine, slot));
            self.set(holder, &this);
            if self.program.routines[call.routine].changes_this {
                self.store(place, &self.get(holder))?;
            }
        }
        Some(self.call(call.routine, &arguments))
    }

    fn call(&mut self, routine: RoutineId, arguments: &[Fact]) -> Fact {
        arguments
            .iter()
            .enumerate()
            .for_each(|(slot, fact)| self.set(Holder::Slot(routine, slot), fact));
        self.get(Holder::Result(routine))
    }

    /// The function takes at least `least` of the arguments.
    fn call_value(&mut self, function: &Fact, offered: &[Fact], least: usize) -> Option<Fact> {
        let (program, mut result) = (self.program, Fact::default());
        let mut is_known = !function.other && function.names.is_empty() && !function.has_rows();
        for (name, leading) in &function.functions {
            let callable = program.by_name.get(name.as_str()).filter(|c| !c.is_also_native);
            let ids = callable.map_or(&[][..], |callable| &callable.routines);
            is_known &= !ids.is_empty();
            for &id in ids {
                let taken = program.routines[id].parameters.len().saturating_sub(*leading);
                is_known &= (least..=offered.len()).contains(&taken);
                let arguments =
                    [vec![Fact::OTHER; *leading], offered[..taken.min(offered.len())].to_vec()];
                result = result.or(&self.call(id, &arguments.concat()));
            }
        }
        if is_known { Some(result) } else { offered.iter().fold(result, Fact::or).plain() }
    }

    fn each(&mut self, each: &Each) -> Option<Fact> {
        let (array, holder) =
            (self.place(&each.array)?, Holder::Callback(std::ptr::from_ref(each).addr()));
        let (item, initial) = (array.item()?, self.fact(&each.initial)?);
        let total = initial.clone().or(&self.get(holder));
        let offered = match each.method {
            method if method.is_fold() => vec![total.clone(), item.clone(), Fact::OTHER],
            EachMethod::Zip => vec![item.clone(), initial.item()?, Fact::OTHER],
            EachMethod::Sort => vec![item.clone(), item.clone()],
            _ => vec![item.clone(), Fact::OTHER],
        };
        let result = match &each.callback {
            Callback::Inline { parameters, body } => {
                parameters.iter().zip(&offered).for_each(|(&slot, fact)| self.bind(slot, fact));
                let outer = self.callback.replace(holder);
                let result = self.fact(body);
                self.callback = outer;
                result?
            }
            Callback::Value(function) => {
                let function = self.fact(function)?;
                self.call_value(&function, &offered, each.method.arguments())?
            }
        };
        self.set(holder, &result);
        let result = self.get(holder);
        match (each.method, &each.callback) {
            (EachMethod::Map | EachMethod::Zip, _) => result.array(),
            (method, _) if method.is_fold() => Some(total.or(&result)),
            (EachMethod::FindMap, _) => Some(result.or(&Fact::OTHER)),
            (EachMethod::Find, _) => result.plain().and(Some(item)),
            (EachMethod::Filter | EachMethod::Retain | EachMethod::Drain, _) => {
                result.plain().and(item.array())
            }
            // The callback may put something else in the item's place.
            (EachMethod::ForEach, Callback::Inline { parameters, .. }) => {
                let items = self.get(Holder::Slot(self.routine, parameters[0])).array()?;
                self.store(&each.array, &items)
            }
            _ => result.plain(),
        }
    }
}
