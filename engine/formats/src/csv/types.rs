//! One type for each column, judged on all of its cells.

use indexmap::IndexMap;
use rhaisin_value::{Error, Result, Text, Type, Value};
use serde::{Deserialize, Serialize};

use crate::table::{Cell, Number, number};
use crate::{Decimal, GivenType, ReadOptions};

/// What a column's cells have been so far. Adding cells only ever sets more of these.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Evidence {
    text: bool,
    /// A cell such as `"NA"` in quotes that matter, which is text unless it stands among numbers.
    pub(super) literal: bool,
    bools: bool,
    numbers: bool,
    /// An integer that a float cannot hold.
    long: bool,
    point: Reading,
    comma: Reading,
    /// A cell such as `1,234` whose two readings differ. The comma makes it a fraction.
    fraction_by_comma: bool,
    fraction_by_point: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Reading {
    fails: bool,
    floats: bool,
}

/// How to read a column.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Plan {
    /// No cell has a value.
    Empty,
    Found(Type, Decimal),
    Given(Type, Decimal),
}

impl Evidence {
    #[inline(always)]
    pub(super) fn add(&mut self, cell: Cell) {
        match cell {
            Cell::Empty | Cell::Missing => {}
            Cell::Text => self.text = true,
            Cell::Bool(_) => self.bools = true,
            Cell::Int(n) => {
                self.numbers = true;
                self.long |= n.unsigned_abs() > 1 << 53;
            }
            Cell::Number { point, comma } => {
                self.numbers = true;
                self.point.add(point);
                self.comma.add(comma);
                match (point, comma) {
                    (Some(Number::Int(_)), Some(Number::Float(_))) => self.fraction_by_comma = true,
                    (Some(Number::Float(_)), Some(Number::Int(_))) => self.fraction_by_point = true,
                    _ => {}
                }
            }
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.text |= other.text;
        self.literal |= other.literal;
        self.bools |= other.bools;
        self.numbers |= other.numbers;
        self.long |= other.long;
        self.fraction_by_comma |= other.fraction_by_comma;
        self.fraction_by_point |= other.fraction_by_point;
        for (ours, theirs) in [(&mut self.point, other.point), (&mut self.comma, other.comma)] {
            ours.fails |= theirs.fails;
            ours.floats |= theirs.floats;
        }
    }

    fn allows(self, decimal: Decimal) -> bool {
        self.numbers && !self.text && !self.bools && !self.reading(decimal).fails
    }

    fn demands(self, decimal: Decimal) -> bool {
        self.allows(decimal) && self.point.fails != self.comma.fails
    }

    /// Whether its cells could be read either way, and would then differ.
    fn is_open(self) -> bool {
        self.allows(Decimal::Comma)
            && !self.point.fails
            && (self.fraction_by_comma || self.fraction_by_point)
    }

    fn reading(self, decimal: Decimal) -> Reading {
        if decimal == Decimal::Point { self.point } else { self.comma }
    }

    fn plan(self, decimal: Decimal) -> Plan {
        let column_type = match self.reading(decimal).floats {
            _ if !(self.text || self.bools || self.numbers || self.literal) => return Plan::Empty,
            false if self.allows(decimal) => Type::Int,
            true if self.allows(decimal) && !self.long => Type::Float,
            _ if self.bools && !self.text && !self.numbers => Type::Bool,
            _ => return Plan::Found(Type::Text, Decimal::Point),
        };
        Plan::Found(column_type, decimal)
    }
}

impl Reading {
    fn add(&mut self, number: Option<Number>) {
        self.fails |= number.is_none();
        self.floats |= matches!(number, Some(Number::Float(_)));
    }
}

/// The evidence on every column, by name.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Findings {
    pub(super) columns: IndexMap<Text, Evidence>,
    pub(super) is_comma_separated: bool,
}

impl Findings {
    /// The plan for a column, given what is known so far.
    pub(super) fn plan(&self, name: &str, options: &ReadOptions) -> Plan {
        let decimal = self.decimal(name, options).unwrap_or(Decimal::Point);
        match options.type_of(name) {
            Some(&GivenType::Plain(given @ (Type::Int | Type::Float | Type::Bool))) => {
                Plan::Given(given, decimal)
            }
            // Dates and amounts are made of the text later.
            Some(_) => Plan::Given(Type::Text, decimal),
            None => self.columns.get(name).map_or(Plan::Empty, |column| column.plan(decimal)),
        }
    }

    /// A column's own cells decide if they can, and otherwise those of the other columns.
    fn decimal(&self, name: &str, options: &ReadOptions) -> Option<Decimal> {
        let own = self.columns.get(name).copied().unwrap_or_default();
        let signs = [Decimal::Point, Decimal::Comma];
        if let Some(known) = options.decimal.or(signs.into_iter().find(|&sign| own.demands(sign))) {
            return Some(known);
        }
        let is_open = own.is_open();
        match signs.map(|sign| self.columns.values().any(|column| column.demands(sign))) {
            [false, true] if is_open => Some(Decimal::Comma),
            [true, false] => Some(Decimal::Point),
            _ if is_open && own.fraction_by_comma && !self.is_comma_separated => None,
            _ => Some(Decimal::Point),
        }
    }

    /// Refuses what the whole file has left open.
    pub(super) fn check(&self, options: &ReadOptions) -> Result<()> {
        let is_text = |name: &str| matches!(self.plan(name, options), Plan::Given(Type::Text, _));
        match self
            .columns
            .keys()
            .find(|name| self.decimal(name, options).is_none() && !is_text(name))
        {
            Some(name) => Err(Error::new(format!(
                "in the column {:?}, a comma as in 1,234 could start a fraction or group thousands",
                name.as_str()
            ))
            .with_help("say what starts a fraction: `#{decimal: \",\"}` or `#{decimal: \".\"}`")),
            None => Ok(()),
        }
    }

    /// Whether the plan for some column depends on the cells of the others.
    pub(super) fn has_open_column(&self) -> bool {
        self.columns.values().any(|column| column.is_open())
    }

    /// A note on a column that is text though all its cells are numbers.
    pub(super) fn conflict(&self, name: &str) -> Option<String> {
        let own = self.columns.get(name).filter(|own| own.numbers && !own.text && !own.bools)?;
        let cause = match own.point.fails || own.comma.fails && !own.long {
            true => "numbers with a decimal point and with a decimal comma",
            false => "fractions beside integers that a float would round",
        };
        Some(format!(
            "the column {name:?} has {cause}, so it is text; `types` can confirm the type"
        ))
    }

    /// Whether a column is text only until a number turns up.
    pub(super) fn is_undecided(&self, name: &str) -> bool {
        self.columns
            .get(name)
            .is_some_and(|own| own.literal && !(own.text || own.bools || own.numbers))
    }
}

impl Plan {
    pub(super) fn is_text(self) -> bool {
        matches!(self, Self::Found(Type::Text, _) | Self::Given(Type::Text, _))
    }

    /// The type of a column of numbers, and what starts their fractions.
    pub(super) fn number(self) -> Option<(Type, Decimal)> {
        let (Self::Found(column_type, decimal) | Self::Given(column_type, decimal)) = self else {
            return None;
        };
        matches!(column_type, Type::Int | Type::Float).then_some((column_type, decimal))
    }

    /// Gives `None` for a cell that does not fit. Not for columns of text.
    #[inline]
    pub(super) fn value(self, cell: Cell, text: &str) -> Option<Value> {
        let (column_type, decimal) = match (self, cell) {
            (_, Cell::Empty | Cell::Missing) => return Some(Value::Unit),
            (Self::Empty, _) => return None,
            (Self::Found(column_type, decimal) | Self::Given(column_type, decimal), _) => {
                (column_type, decimal)
            }
        };
        let number = match cell {
            Cell::Bool(b) => return (column_type == Type::Bool).then_some(b.into()),
            Cell::Int(n) => Number::Int(n),
            Cell::Number { point, comma } => if decimal == Decimal::Point { point } else { comma }?,
            _ if column_type == Type::Float
                && let Ok(x) = text.trim().parse() =>
            {
                Number::Float(x)
            }
            _ => number(text.trim(), decimal)?,
        };
        match (column_type, number) {
            (Type::Int, Number::Int(n)) => Some(n.into()),
            (Type::Int, Number::Float(x)) if x.fract() == 0.0 && x.abs() < 1e15 => {
                Some(Value::Int(x as i64))
            }
            (Type::Float, Number::Int(n)) => Some((n as f64).into()),
            (Type::Float, Number::Float(x)) => Some(x.into()),
            (Type::Bool, Number::Int(n @ (0 | 1))) => Some((n == 1).into()),
            _ => None,
        }
    }
}
