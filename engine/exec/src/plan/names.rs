//! The names that every row of an operator has, where that can be told without running it, and the
//! types that its columns have had in a file.

use rhaisin_closure::Closure;
use rhaisin_value::{Schema, Shape, Text};

use super::{Operator, Step};
use crate::operators::{Layout, Purpose, Reshape};

impl Operator<&Closure<'_>> {
    /// Those of the columns that it passes on. A writer tests each, so one too many does no harm.
    pub fn schema<'s>(
        &self,
        inputs: impl Iterator<Item = &'s Schema>,
        names: Option<&Shape>,
    ) -> Schema {
        let made = match self {
            Self::Step(Step::Derive(f, None)) | Self::Window(f, _) => {
                f.result_names().unwrap_or_default()
            }
            Self::Step(Step::Update(_, name)) => Shape::from_iter([name.clone()]),
            Self::Step(Step::Reshape(cast @ Reshape::Cast { .. })) => {
                cast.columns().into_iter().collect()
            }
            _ => Shape::default(),
        };
        let passed = |name: &Text| match self {
            Self::Reduce { key, .. } | Self::Summarize { key, .. } => {
                key.contains(name).then(|| name.clone())
            }
            Self::Pivot(pivot) => pivot.index.contains(name).then(|| name.clone()),
            Self::Step(Step::Reshape(Reshape::Rename(pairs))) => {
                Some(pairs.iter().find(|pair| pair.0 == *name).map_or(name, |pair| &pair.1).clone())
            }
            _ => (!made.contains(name)).then(|| name.clone()),
        };
        let mut schema = Schema::new();
        for (name, data_type) in inputs.flatten() {
            if let Some(name) =
                passed(name).filter(|name| names.is_none_or(|names| names.contains(name)))
            {
                schema.entry(name).or_insert_with(|| data_type.clone());
            }
        }
        schema
    }

    /// `inputs` has the names of each input.
    pub fn names(&self, inputs: &[Option<Shape>]) -> Option<Shape> {
        let own = || inputs.first()?.clone();
        let extended =
            |first: Shape, more: Shape| first.names().chain(more.names()).cloned().collect();
        let listed = |names: &[Text]| names.iter().cloned().collect::<Shape>();
        match self {
            Self::Scan(scan) => scan.names.clone(),
            Self::Step(Step::Filter(_)) | Self::Limit(_) | Self::Sort(_) | Self::Distinct(_) => {
                own()
            }
            Self::Top(_) | Self::Slice(_) | Self::Step(Step::Update(..)) => own(),
            Self::Window(_, window) if window.purpose == Purpose::Filter => own(),
            Self::Step(Step::Select(columns)) => Some(listed(columns)),
            Self::Step(Step::Map(f) | Step::Project(f)) => f.result_names(),
            Self::Step(Step::Derive(_, Some(name))) => {
                Some(extended(own()?, Shape::from_iter([name.clone()])))
            }
            Self::Step(Step::Derive(f, None)) | Self::Window(f, _) => {
                Some(extended(own()?, f.result_names()?))
            }
            Self::Step(Step::Reshape(reshape)) => reshape.names(&own()?),
            Self::Reduce { reducer, key, keeps_key } => {
                Some(extended(listed(if *keeps_key { key } else { &[] }), reducer.result_names()?))
            }
            Self::Summarize { key, outputs } => {
                Some(key.iter().chain(outputs.iter().map(|o| &o.0)).cloned().collect())
            }
            Self::Join(join) if join.strategy.is_filter() => own(),
            Self::Join(join) if join.is_verb => {
                Some(Layout::new([own()?, inputs[1].clone()?], join).names())
            }
            Self::Concat => own().filter(|names| inputs[1].as_ref() == Some(names)),
            _ => None,
        }
    }
}
