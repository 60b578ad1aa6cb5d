//! The array methods that call back for each item.

use super::{Expr, Native, Place, Slot};

#[derive(Clone)]
pub(crate) struct Each {
    pub(crate) method: EachMethod,
    pub(crate) array: Place,
    pub(crate) callback: Callback,
    /// What the name means on a type of the library's.
    pub(crate) otherwise: Native,
    /// The start of a `reduce`, or the second array of a `zip`.
    pub(crate) initial: Expr,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EachMethod {
    Map,
    Filter,
    Some,
    All,
    Find,
    FindMap,
    IndexOf,
    Reduce,
    ReduceRev,
    Zip,
    ForEach,
    Retain,
    Drain,
    Sort,
}

impl EachMethod {
    pub(crate) fn changes_array(self) -> bool {
        matches!(self, Self::ForEach | Self::Retain | Self::Drain | Self::Sort)
    }

    pub(crate) fn is_native(self) -> bool {
        !matches!(self, Self::Retain | Self::Drain | Self::Sort | Self::ReduceRev)
    }

    pub(crate) fn is_fold(self) -> bool {
        matches!(self, Self::Reduce | Self::ReduceRev)
    }

    /// How many arguments a callback needs. Most methods offer the item's index as one more.
    pub(crate) fn arguments(self) -> usize {
        if self.is_fold() || matches!(self, Self::Zip | Self::Sort) { 2 } else { 1 }
    }

    /// Which of the method's own arguments is the callback.
    pub(crate) fn callback_place(self) -> usize {
        usize::from(self == Self::Zip)
    }
}

#[derive(Clone)]
pub(crate) enum Callback {
    /// A closure written in place. It runs in its parent's frame, so it captures by reference.
    Inline {
        parameters: Vec<Slot>,
        body: Expr,
    },
    Value(Expr),
}
