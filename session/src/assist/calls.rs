//! What a call hands to its closure, and what calls and operators give.

use std::ops::Range;

use rhai::{Array, FnPtr, ImmutableString, Map};
use rhaisin_stdlib::{Group, Handle};

use super::inferred::Inferred;
use crate::Session;

/// Rhai does not tell what its functions give, and the library tells only of handles.
const INTEGERS: &str = "count count_distinct day day_of_year hour index_of int_div len minute month \
    num_edges num_vertices parse_int quarter second sign to_int week weekday year";
const FLOATS: &str = "corr cos cov distance dot exp haversine ln log mean median norm parse_float \
    quantile random sin sqrt std to_float variance";
const TEXTS: &str = "add_time floor_time format format_time input join make_date now pad_end pad_start \
    parse_time replace_all replaced strip sub_string to_date to_datetime to_json to_lower to_string \
    to_title to_upper type_of";
const BOOLEANS: &str =
    "all contains ends_with has_edge has_vertex is_dag is_empty is_match some starts_with";
const ARRAYS_OF_TEXTS: &str = "columns date_range find_all keys split split_rev words";
const OF_THE_SAME_TYPE: &str = "abs bin ceiling drain extract filter floor order order_by order_desc \
    retain round";

pub(super) struct Call<'c> {
    pub(super) name: &'c str,
    /// Those that are complete, starting with any receiver.
    pub(super) arguments: Vec<Inferred>,
    /// The key that came last in a map.
    pub(super) option: &'c str,
    /// How many parameters its last closure has.
    pub(super) arity: usize,
    pub(super) is_in_closure: bool,
}

impl<'c> Call<'c> {
    pub(super) fn new(name: &'c str, arguments: Vec<Inferred>) -> Self {
        Self { name, arguments, option: "", arity: 0, is_in_closure: false }
    }

    pub(super) fn argument(&self, place: usize) -> Inferred {
        self.arguments.get(place).cloned().unwrap_or_default()
    }

    /// An argument that is given in its place, or by name in a last map.
    pub(super) fn option(&self, place: usize, name: &str) -> Inferred {
        let named = self.arguments.last().and_then(|last| last.fields.get(name));
        named
            .or(self.arguments.get(place).filter(|given| !given.is::<Map>()))
            .cloned()
            .unwrap_or_default()
    }

    /// What the last closure gives.
    pub(super) fn closure_result(&self) -> Option<Inferred> {
        self.arguments.iter().rfind(|argument| argument.is::<FnPtr>()).map(Inferred::item)
    }

    /// What the closure that is being read gets.
    pub(super) fn parameters(&self) -> Vec<Inferred> {
        let (subject, other) = (self.argument(0), self.argument(1));
        let (item, row, unknown) = (subject.item(), subject.row(), Inferred::default);
        let is_array = subject.is::<Array>();
        match (self.name, subject.as_handle()) {
            ("vertex_app", _) if self.option == "master" => vec![Inferred::handle(Handle::Master)],
            ("vertex_app", _) => vec![Inferred::handle(Handle::Vertex), Inferred::of::<Array>()],
            ("filter_edges" | "derive_edges", _) => {
                let ends = ["source", "target"].map(|end| (end.to_owned(), row.clone()));
                vec![subject.edge_row().or(Inferred::map(ends.into_iter().collect()))]
            }
            ("pattern_match" | "to_undirected" | "simplify", _) => Vec::new(),
            ("select" | "drop" | "rename", _) => vec![Inferred::of::<ImmutableString>()],
            ("summarize" | "summarise" | "window", _) | ("reduce", Some(Handle::Graph)) => {
                vec![Inferred::array(row)]
            }
            ("pivot" | "map_partitions" | "mapPartitions", _) => vec![Inferred::of::<Array>()],
            ("rolling", _) => vec![subject],
            ("zip" | "join" | "union", _) => vec![item, other.item()],
            ("reduce", Some(Handle::Table)) => vec![item.clone(), item],
            ("aggregate" | "fold", _) if self.arguments.len() > 2 => vec![other.changed(); 2],
            ("aggregate" | "fold", _) => vec![other.changed(), item],
            ("reduce" | "reduce_rev", _) => vec![unknown(), item, Inferred::of::<i64>()],
            ("map_values" | "mapValues", _) => vec![item],
            ("map_reduce", _) if self.arguments.len() > 1 => Vec::new(),
            ("filter" | "map" | "flat_map" | "flatMap" | "map_reduce", Some(Handle::Table))
                if self.arity == 2 =>
            {
                vec![subject.key(), item]
            }
            ("sort" | "sort_by" | "order" | "order_by" | "dedup", _)
                if is_array && self.arity == 2 =>
            {
                vec![item.clone(), item]
            }
            ("derive", _) | (_, Some(_)) => vec![row.clone(), Inferred::array(row)],
            _ if is_array => vec![item, Inferred::of::<i64>()],
            _ if subject.is::<Map>() => {
                vec![Inferred::of::<ImmutableString>(), any_field(&subject)]
            }
            _ => Vec::new(),
        }
    }
}

impl Session {
    pub(super) fn result(&self, call: &Call) -> Inferred {
        let (name, subject, registry) = (call.name, call.argument(0), &self.library.registry);
        if !self.state.overloads(name).is_empty() {
            return Inferred::default();
        }
        let functions =
            subject.type_id.map(|first| registry.find_for(name, first)).unwrap_or_default();
        let free = || registry.find(name).find(|function| function.receiver.is_none());
        let function = functions.first().copied().or_else(free);
        let group = function.map(|function| function.group);
        let handle = function.and_then(|function| function.result);
        let is_verb = match subject.as_handle() {
            // A table's own function of the same name gives way to the verb.
            Some(Handle::Table) if ["filter", "map"].contains(&name) => call.arity == 1,
            Some(Handle::Table) if name == "join" => call.closure_result().is_none(),
            Some(Handle::Groups | Handle::Graph) => function.is_some(),
            Some(_) => group == Some(Group::Verbs),
            None => {
                let is_own = ["filter", "map", "reverse"].contains(&name)
                    || call.arity == 2 && name == "sort_by";
                let has_other = functions.iter().any(|function| function.group != Group::Verbs);
                !is_own
                    && (subject.item().is::<Map>() || !has_other)
                    && functions.iter().any(|function| function.group == Group::Verbs)
            }
        };
        match handle.filter(|_| group != Some(Group::Verbs)) {
            _ if is_verb => call.verb_result(),
            Some(handle) => self.handle_result(call, handle, group),
            None if group == Some(Group::Series) && !has(FLOATS, name) => match name {
                "column" => subject.indexed(&call.argument(1)),
                _ => Inferred::array(subject.item().changed()),
            },
            None => plain_result(call),
        }
    }

    fn handle_result(&self, call: &Call, handle: Handle, group: Option<Group>) -> Inferred {
        let (subject, result) = (call.argument(0), Inferred::handle(handle));
        match call.name {
            _ if group == Some(Group::Files) => {
                // An option could change the columns.
                let path = subject.texts().pop().filter(|_| call.arguments.len() == 1);
                let sample = path.and_then(|path| self.library.sample_file(&path));
                sample.map_or(result, |sample| Inferred::sampled(&self.library, handle, &sample))
            }
            "to_rows" if subject.is::<Map>() => {
                let columns =
                    subject.fields.iter().map(|(name, array)| (name.clone(), array.item()));
                result.with_item(Inferred::map(columns.collect()))
            }
            "to_rows" | "to_table" => result.with_item(subject.row()),
            "parallelize" => Inferred { key: Some(Inferred::of::<i64>().into()), ..result }
                .with_item(subject.item()),
            "map_values" | "mapValues" | "join" => {
                subject.with_item(call.closure_result().unwrap_or_default())
            }
            "map" | "flat_map" | "flatMap" | "map_reduce" | "map_partitions" | "mapPartitions"
            | "glom" => result,
            name if group == Some(Group::Apps) => {
                let usual = match name {
                    "hits" => vec!["hub", "auth"],
                    "degree" => vec![name, "in_degree", "out_degree"],
                    _ => vec![name],
                };
                let usual = usual.into_iter().map(str::to_owned).collect();
                let names =
                    Some(call.option(usize::MAX, "into").texts()).filter(|names| !names.is_empty());
                let added =
                    names.unwrap_or(usual).into_iter().map(|name| (name, Inferred::default()));
                let item = subject.row().or(Inferred::map(added.collect()));
                Inferred { edge: subject.edge, ..result.with_item(item) }
            }
            "vertices" => result.with_item(subject.row()),
            "edges" => result.with_item(subject.edge_row()),
            "derive_vertices" | "join_vertices" => {
                let more = call.closure_result().unwrap_or_else(|| call.argument(1).row());
                subject.clone().with_item(subject.row().or(more))
            }
            "derive_edges" => {
                let edge = subject.edge_row().or(call.closure_result().unwrap_or_default());
                Inferred { edge: Some(edge.into()), ..subject }
            }
            "to_dataframe" if call.arguments.len() == 1 => result.with_item(subject.row()),
            _ if matches!(group, Some(Group::Storage | Group::Computing | Group::Graph)) => {
                Inferred { type_id: result.type_id, ..subject }
            }
            _ => result,
        }
    }
}

fn plain_result(call: &Call) -> Inferred {
    let (subject, text) = (call.argument(0), Inferred::of::<ImmutableString>);
    match call.name {
        "get" | "remove" if subject.is::<Map>() => subject.indexed(&call.argument(1)),
        "vertex" => subject.row(),
        "neighbors" | "shortest_path" | "topological_order" => {
            Inferred::array(subject.row().field("id"))
        }
        "values" => Inferred::array(any_field(&subject)),
        "list" => Inferred::array(subject.looped()),
        "column" => subject.indexed(&call.argument(1)),
        "range" => Inferred::of::<Range<i64>>().with_item(Inferred::of::<i64>()),
        "to_chars" => Inferred::array(Inferred::of::<char>()),
        "call" => subject.item(),
        "map" | "zip" if subject.is::<Array>() => {
            Inferred::array(call.closure_result().unwrap_or_default())
        }
        "get" | "find" | "pop" | "shift" | "remove" if subject.item.is_some() => subject.item(),
        "sum" | "min" | "max" | "mode" => match call.argument(1).texts().first() {
            Some(column) => subject.row().field(column),
            None => call.closure_result().or(subject.item.as_deref().cloned()).unwrap_or(subject),
        }
        .changed(),
        name if has(INTEGERS, name) => Inferred::of::<i64>(),
        name if has(FLOATS, name) => Inferred::of::<f64>(),
        name if has(TEXTS, name) => text(),
        name if has(BOOLEANS, name) => Inferred::of::<bool>(),
        name if has(ARRAYS_OF_TEXTS, name) => Inferred::array(text()),
        name if has(OF_THE_SAME_TYPE, name) => subject.changed(),
        _ => Inferred::default(),
    }
}

pub(super) fn combine(operator: &str, left: Inferred, right: Inferred) -> Inferred {
    match operator {
        "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" | "in" => Inferred::of::<bool>(),
        ".." | "..=" => Inferred::of::<Range<i64>>().with_item(Inferred::of::<i64>()),
        "??" => left.or(right),
        // A range or a test is not changed by the arithmetic on its right.
        _ if left.is::<Range<i64>>() || left.is::<bool>() => left,
        _ if left.is::<i64>() || right.is::<ImmutableString>() => right.changed(),
        _ => left.or(right).changed(),
    }
}

fn any_field(map: &Inferred) -> Inferred {
    map.fields.values().next().map(Inferred::changed).unwrap_or_default()
}

fn has(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| known == name)
}
