//! Which fields of a row hold a vertex's id, or the ends of an edge.

use std::sync::OnceLock;

use rhaisin_value::{Abbreviated, Error, Result, Shape, Text, Value};
use serde::{Deserialize, Serialize};

/// The names that files and rows commonly give to ids, in lower case.
pub(crate) const VERTEX_IDS: &[&str] = &["id", "vid", "vertex", "node", "node_id", "vertex_id"];
pub(crate) const EDGE_ENDS: [&[&str]; 2] = [
    &[
        "src",
        "source",
        "from",
        "src_id",
        "source_id",
        "from_id",
        "fromnodeid",
        "node1",
        "node_1",
        "from_node",
    ],
    &[
        "dst",
        "target",
        "to",
        "dst_id",
        "target_id",
        "to_id",
        "tonodeid",
        "node2",
        "node_2",
        "to_node",
        "dest",
        "destination",
    ],
];

/// A source only beside a named target, as alone it could be any other property.
pub(crate) const ORIGIN: &[&str] = &["origin"];

pub(crate) fn is_one_of(name: &str, known: &[&str]) -> bool {
    known.iter().any(|known| known.eq_ignore_ascii_case(name))
}

#[derive(Default, Serialize, Deserialize)]
pub struct Fields {
    /// A name or a position, if one is given.
    pub id: Option<Value>,
    pub ends: [Option<Value>; 2],
    /// The fields of a script's maps have no order to go by.
    pub are_unordered: bool,
    /// Tells of the first choice that was made by position.
    #[serde(skip)]
    pub guess: OnceLock<String>,
}

impl Fields {
    pub fn are_given(&self) -> bool {
        self.ends.iter().chain([&self.id]).any(Option::is_some)
    }

    /// A row that has a key needs no field.
    pub(crate) fn id(&self, shape: &Shape, has_key: bool) -> Result<Option<usize>> {
        match self.find(shape, &self.id, VERTEX_IDS)? {
            None if !has_key && !shape.is_empty() => {
                self.by_position(shape, &[0], "the id", "`vid_field`").map(|()| Some(0))
            }
            found => Ok(found),
        }
    }

    pub(crate) fn ends(&self, shape: &Shape) -> Result<[usize; 2]> {
        let [from, to] = [0, 1].map(|end| self.find(shape, &self.ends[end], EDGE_ENDS[end]));
        let named = match [from?, to?] {
            [None, to @ Some(_)] => {
                [self.find(shape, &None, ORIGIN)?.filter(|&at| Some(at) != to), to]
            }
            named => named,
        };
        if let [Some(from), Some(to)] = named {
            return Ok([from, to]);
        }
        // pandas writes its index first, and without a name.
        let has_index = shape.len() > 2
            && shape.names().take(2).enumerate().all(|(at, name)| is_unnamed(name) == (at == 0));
        let mut free =
            (usize::from(has_index)..shape.len()).filter(|&index| !named.contains(&Some(index)));
        let [Some(from), Some(to)] = named.map(|index| index.or_else(|| free.next())) else {
            return Err(Error::new("an edge needs a source and a target")
                .with_help("write it as `#{src: 1, dst: 2}`"));
        };
        self.by_position(
            shape,
            &[from, to],
            "the source and the target",
            "`src_field` and `dst_field`",
        )?;
        Ok([from, to])
    }

    fn by_position(
        &self,
        shape: &Shape,
        chosen: &[usize],
        parts: &str,
        options: &str,
    ) -> Result<()> {
        if self.are_unordered && shape.len() > 1 {
            return Err(Error::new(format!("no field of the rows is known for {parts}"))
                .with_help(format!("choose with {options}; the rows have {}", listed(shape))));
        }
        let names = || chosen.iter().filter_map(|&index| shape.names().nth(index));
        if shape.len() > 1 && !shape.names().all(is_unnamed) {
            self.guess.get_or_init(|| {
                let names: Vec<String> = names().map(|name| format!("`{name}`")).collect();
                format!("taking {} for {parts}; {options} can choose", names.join(" and "))
            });
        }
        Ok(())
    }

    fn find(&self, shape: &Shape, given: &Option<Value>, usual: &[&str]) -> Result<Option<usize>> {
        let Some(given) = given else {
            let named = |usual: &&str| shape.names().position(|name| is_one_of(name, &[usual]));
            return Ok(usual.iter().find_map(named));
        };
        let index = match given {
            Value::Str(name) => shape.index_of(name),
            Value::Int(index) if !self.are_unordered => {
                usize::try_from(*index).ok().filter(|&index| index < shape.len())
            }
            _ => None,
        };
        index.map(Some).ok_or_else(|| {
            Error::new(format!("the rows have no field {}", Abbreviated(given, 60)))
                .with_help(format!("they have {}", listed(shape)))
        })
    }
}

/// As the readers call a column that a header does not name.
fn is_unnamed(name: &Text) -> bool {
    name.strip_prefix("column_").is_some_and(|number| number.parse::<usize>().is_ok())
}

fn listed(shape: &Shape) -> String {
    shape.names().map(Text::as_str).collect::<Vec<_>>().join(", ")
}
