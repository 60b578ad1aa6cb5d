//! The rules on tables and on `Graph`s. The library shows them its calls, under these names.

use rhai::{ASTNode, Expr, Stmt};
use rhaisin_closure::{Form, Interest, Place, Trigger, variable_name};
use rhaisin_value::{Value, compare_keys, counted, nearest};

use super::{Fate, arity, fate, is_among, note, short, watch};

/// A step has been added to a `Graph`.
pub(crate) const STEP: &str = "a step";
/// With the left and right keys and columns; or with the error that a verb would give, and its help.
pub(crate) const JOIN: &str = "a join";
/// With the paths that two tables were read from, if known.
pub(crate) const ROW_NUMBERS: &str = "row numbers";
/// With its namespace, its name and the list of all tables, if the cell leaves it empty.
pub(crate) const EMPTY_TABLE: &str = "an empty table";

/// In a loop or a function, pairs are more likely built to be compared, as `[distance, index]`.
pub(super) fn summary_of_pairs(place: &Place) -> Option<Interest> {
    let is_loop = |node: &ASTNode| {
        matches!(node, ASTNode::Stmt(Stmt::For(..) | Stmt::While(..) | Stmt::Do(..)))
    };
    let is_plain = place.function.is_none() && !place.path.iter().any(is_loop);
    let is_written_out = match place.form {
        Form::Method(chain, _) => {
            matches!(chain.root, Expr::Array(..))
                || chain.methods().any(|m| is_among(&m.name, "map zip"))
        }
        _ => matches!(place.arguments, [Expr::Array(..)]),
    };
    let is_summary = is_among(place.name, "max min counts mode count_distinct");
    (is_summary && arity(place) == Some(1) && is_plain && !is_written_out).then_some(())?;
    let name = place.name.to_owned();
    watch(place.name, Trigger::NoScalars, move |given| {
        let Value::Array(items) = given[0] else { return None };
        let key = |item: &Value| match item {
            Value::Array(pair) if pair.len() == 2 => Some(pair[0].clone()),
            _ => None,
        };
        let rises = |two: &[Value]| {
            key(&two[0]).zip(key(&two[1])).is_some_and(|(a, b)| compare_keys(&a, &b).is_lt())
        };
        (items.len() > 1 && items.windows(2).all(rises)).then(|| {
            note(
                format!(
                    "these are pairs in key order, such as {}, so `{name}` goes by their keys",
                    short(&items[0])
                ),
                format!(
                    "`table.{name}()` or `pairs.map(|p| p[1]).{name}()` looks at the values, and \
                     `p[0]` in its place at the keys"
                ),
            )
        })
    })
}

/// Steps that are added for one run, or for the sake of another graph.
pub(super) fn changed_graph(place: &Place) -> Option<Interest> {
    let Form::Method(chain, 0) = place.form else { return None };
    let name = variable_name(chain.root)?.to_owned();
    let is_for_another = match fate(place) {
        Fate::Taken(ASTNode::Stmt(Stmt::Var(definition, ..))) => definition.0.name != name,
        Fate::Taken(ASTNode::Stmt(Stmt::Assignment(sides))) => {
            variable_name(&sides.1.lhs) != Some(&name)
        }
        Fate::Taken(_) => true,
        Fate::Dropped | Fate::Returned => false,
    };
    (is_for_another || chain.methods().skip(1).any(|call| call.name == "run")).then_some(())?;
    let step = place.name.to_owned();
    watch(STEP, Trigger::Library, move |_| {
        Some(note(
            format!("this adds `{step}` to `{name}` itself, and so to all its later runs"),
            format!(
                "`Graph({name}).{step}(..)` leaves `{name}` as it is; to change it, add the step in a \
                 statement of its own"
            ),
        ))
    })
}

pub(super) fn join_keys(place: &Place) -> Option<Interest> {
    (place.name == "join").then_some(())?;
    let names_sides = matches!(place.arguments.last(),
        Some(Expr::Map(options, _)) if options.1.contains_key("left_on"));
    watch(JOIN, Trigger::Library, move |given| match *given {
        [Value::Array(left), Value::Array(right), Value::Array(ours), Value::Array(theirs)] => {
            let ([left], [right]) = (&left[..], &right[..]) else { return None };
            let has =
                |names: &[Value], key| names.iter().any(|name| compare_keys(name, key).is_eq());
            let is_doubtful =
                compare_keys(left, right).is_ne() && has(ours, right) && has(theirs, left);
            (is_doubtful && !names_sides).then(|| {
                note(
                    format!(
                        "`key` matches {left} on the left with {right} on the right, though both \
                         sides have both columns"
                    ),
                    format!(
                        "`on: [{left}, {right}]` joins on the two; for what it does now, write \
                         `left_on: {left}, right_on: {right}`"
                    ),
                )
            })
        }
        [Value::Str(message), Value::Str(help)] => Some(note(message.as_str(), help.as_str())),
        _ => None,
    })
}

pub(super) fn row_numbers(place: &Place) -> Option<Interest> {
    is_among(place.name, "join union subtract_by_key subtractByKey").then_some(())?;
    let name = place.name.to_owned();
    let verb = if name == "union" {
        "`concat` puts the rows after each other"
    } else {
        "`join(other, \"id\")` goes by a column"
    };
    watch(ROW_NUMBERS, Trigger::Library, move |paths| {
        let files = match *paths {
            [Value::Str(a), Value::Str(b)] if !a.is_empty() && !b.is_empty() => {
                format!("{a:?} and {b:?}")
            }
            _ => "two files".to_owned(),
        };
        Some(note(
            format!(
                "the keys are the row numbers of {files}, so `{name}` matches rows by their position"
            ),
            format!(
                "{verb}, as do tables read with `#{{key: \"id\"}}`; if position is meant, say so with \
                 `parallelize(to_rows(table))`"
            ),
        ))
    })
}

pub(super) fn empty_table(place: &Place) -> Option<Interest> {
    (place.name == "table").then_some(())?;
    watch(EMPTY_TABLE, Trigger::Library, |given| {
        let [Value::Str(namespace), Value::Str(name), Value::Array(tables)] = *given else {
            return None;
        };
        let (space, other, rows) =
            tables.iter().filter_map(listed).find(|&(space, other, rows)| {
                let is_swapped = (space, other) == (name.as_str(), namespace.as_str());
                rows > 0
                    && (is_swapped
                        || other == name.as_str()
                        || space == namespace.as_str() && is_slip(name, other))
            })?;
        Some(note(
            format!(
                "the table {namespace}/{name} is empty, as `table` makes one that is missing; there is {space}/{other}, with {}",
                counted(rows as usize, "row")
            ),
            format!(
                "`table({other:?}, {space:?})` opens that, and `destroy()` removes the empty one; \
                 `#{{create_if_missing: false}}` never makes one"
            ),
        ))
    })
}

fn listed(table: &Value) -> Option<(&str, &str, i64)> {
    let table = table.as_row().ok()?;
    match ["namespace", "name", "rows"].map(|field| table.get(field)) {
        [Some(Value::Str(space)), Some(Value::Str(name)), Some(Value::Int(rows))] => {
            Some((space, name, *rows))
        }
        _ => None,
    }
}

/// Names in a series, such as `fold2` and `train_y`, are near each other on purpose.
fn is_slip(name: &str, other: &str) -> bool {
    let stem = |name: &str| match name.rsplit_once('_') {
        Some((stem, last)) if last.chars().count() == 1 => stem.replace(char::is_numeric, ""),
        _ => name.replace(char::is_numeric, ""),
    };
    stem(name) != stem(other) && nearest(name, [other]).is_some()
}
