//! What Rhai has in place of habits from Python, R and their libraries.

use crate::scan::{Token, TokenKind};

/// Each is some words, and the advice for any of them.
type Advice = [(&'static str, &'static str)];

const WORDS: &Advice = &[
    ("True", "Rhai writes `true`"),
    ("False", "Rhai writes `false`"),
    ("None null nil", "Rhai writes `()` for no value"),
    ("lambda", "a closure is written `|x| x + 1`"),
    ("var", "a variable is declared with `let`"),
    ("NA NULL nan NaN", "a missing value is `()`, and `is_nan(x)` tests a float"),
    ("TRUE", "Rhai writes `true`"),
    ("FALSE", "Rhai writes `false`"),
    ("inf Inf", "infinity is `INF`"),
    ("def function", "a function is written `fn name(x) { x + 1 }`"),
    ("elif", "Rhai writes `else if`"),
    ("and AND", "Rhai writes `&&`"),
    ("or OR", "Rhai writes `||`"),
    ("not", "Rhai writes `!`, and `!in` for `not in`"),
    ("mod", "Rhai writes `%`"),
    ("is", "compare with `==`, as in `x == ()`"),
    ("str", "`to_string(x)` makes a string"),
    ("float", "`to_float(x)` converts a number, and `parse_float(text)` a string"),
    ("int", "`to_int(x)` converts a number, and `parse_int(text)` a string"),
    ("exit quit", "`:quit` ends the session"),
    (
        "pandas pd polars numpy np networkx nx plt",
        "this is Rhai, and tables, graphs and plots are built in: `help()` lists them",
    ),
];

const FUNCTIONS: &Advice = &[
    ("lower", "Rhai calls it `to_lower`"),
    ("upper", "Rhai calls it `to_upper`"),
    ("title", "Rhai calls it `to_title`"),
    ("zfill rjust ljust", "`pad_start` and `pad_end` fill a text"),
    ("cumsum", "it is called `cum_sum`"),
    ("ffill", "it is called `fill_forward`"),
    ("cut", "`bin(x, edges)` names a number's interval"),
    ("strftime", "`format_time(time, format)` writes a time"),
    ("strptime", "`to_datetime(text, format)` reads a time"),
    ("DataFrame", "`to_rows(#{a: [1, 2], b: [3, 4]})` makes rows of arrays"),
    ("append extend", "`push(item)` adds an item to an array, and `append(array)` many"),
    ("enumerate", "`for (item, index) in array` counts the items"),
    ("items", "a map has `keys()` and `values()`"),
    ("range", "a range is written `0..n`"),
    ("isna isnull notna", "a missing value is `()`: test with `x == ()`"),
    ("savefig", "`picture.save(path)` writes a file"),
    ("show", "`display(x)` shows a value, and a cell shows its last one"),
    ("log10", "write `log(x, 10)`"),
    ("log2", "write `log(x, 2)`"),
    ("pow power", "a power is written `x ** 2`"),
    ("ceil", "it is called `ceiling`"),
    ("clip clamp", "write `min(max(x, least), most)`"),
    ("startswith", "it is called `starts_with`"),
    ("endswith", "it is called `ends_with`"),
    ("length nchar nrow size", "it is called `len`"),
    ("sd stdev", "it is called `std`"),
    ("avg average", "it is called `mean`"),
    ("percentile", "`quantile(p)` takes a share from 0 to 1"),
    ("any", "it is called `some`"),
    ("argmax idxmax", "write `array.index_of(array.max())`"),
    ("argmin idxmin", "write `array.index_of(array.min())`"),
    ("ifelse if_else case_when where", "`if` is an expression: `if x > 0 { a } else { b }`"),
    ("coalesce", "write `a ?? b`"),
    ("paste paste0 sprintf", "a template is written `text ${x}`, in backticks"),
    ("to_numeric", "it is called `to_number`"),
    ("value_counts Counter", "it is called `counts`"),
    ("nunique n_distinct", "it is called `count_distinct`"),
    ("arange seq", "`list(0..n)` makes an array of a range"),
    (
        "read_excel read_table read_feather read_sql read_tsv scan_csv scan_parquet",
        "`read(path)` takes any format",
    ),
    (
        "DiGraph MultiGraph from_pandas_edgelist read_edgelist read_graphml",
        "`load_from(#{edges: rows})` makes a graph, and a path can stand for the rows",
    ),
    ("isinstance type", "`type_of(x)` names a value's type"),
];

/// The members of a frame in pandas, Polars and dplyr.
const OF_ROWS: &Advice = &[
    ("limit slice_head", "`head(n)` gives the first rows"),
    ("shape size height n nrow", "`len()` gives the number of rows, and `columns()` their names"),
    ("dtypes info glimpse", "`schema()` gives each column's type, and `describe()` more"),
    ("groupby", "it is called `group_by`"),
    ("agg", "write `summarize(|g| #{total: g.sum(\"x\")})`"),
    ("transform over", "after `group_by`, `derive(|r, g| ..)` and `window(|g| ..)` keep every row"),
    ("value_counts", "it is called `counts`"),
    ("nunique n_unique n_distinct", "it is called `count_distinct`"),
    ("var", "it is called `variance`"),
    (
        "sort sort_values arrange order_by",
        "write `sort_by(\"x\")`, or `sort_by(\"x\", #{reverse: true})`",
    ),
    ("nlargest top_k slice_max", "write `top(n, \"x\")`"),
    ("nsmallest bottom_k slice_min", "write `bottom(n, \"x\")`"),
    ("apply assign with_columns mutate", "`derive(|r| #{total: r.a + r.b})` adds columns"),
    ("query loc where", "write `filter(|r| r.x > 0)`"),
    ("iloc slice", "`rows[i]` gives a row, and `rows[a..b]` some"),
    ("drop_duplicates unique", "it is called `distinct`"),
    ("dropna drop_na", "it is called `drop_nulls`"),
    ("fillna fill_null replace_na", "write `fill_nulls(#{x: 0})`"),
    ("astype", "write `cast(#{x: \"float\"})`"),
    (
        "merge left_join inner_join merge_asof join_asof",
        "write `join(other, #{on: \"id\", how: \"left\"})`",
    ),
    ("append vstack bind_rows", "it is called `concat`"),
    ("pivot_table pivot_wider crosstab unstack", "it is called `pivot`"),
    ("melt pivot_longer stack", "it is called `unpivot`"),
    (
        "shift cumsum ffill",
        "`window(|g| #{before: g.column(\"x\").lag()})` sees a row's neighbours",
    ),
    ("resample", "write `group_by(|r| #{month: floor_time(r.time, \"month\")})`"),
    ("reset_index set_index", "rows have no index, and the keys of groups are columns"),
    ("plot", "the kind is an option: `plot(rows, #{kind: \"bar\"})`"),
    ("to_csv to_parquet to_excel to_feather", "`write(rows, path)` writes a file"),
    ("transmute", "`map(|r| #{total: r.a + r.b})` makes new rows"),
    ("pull get_column", "`rows[\"x\"]` gives a column"),
    ("tally", "it is called `counts`"),
    ("slice_tail", "`tail(n)` gives the last rows"),
    ("slice_sample sample_n sample_frac", "it is called `sample`"),
    (
        "semi_join anti_join full_join right_join",
        "`join` takes the option `how`, as in `how: \"anti\"`",
    ),
    ("isna isnull notna notnull", "a missing value is `()`: write `filter(|r| r.x == ())`"),
    ("isin is_in", "write `filter(|r| r.x in [1, 2])`"),
    ("between", "write `filter(|r| r.x >= 1 && r.x <= 9)`"),
    ("idxmax", "`top(1, \"x\")` gives the row with the greatest"),
    ("idxmin", "`bottom(1, \"x\")` gives the row with the least"),
    ("duplicated", "write `group_by(\"x\").filter(|r, g| g.len() > 1)`"),
    ("iterrows itertuples iter_rows", "write `for row in rows { .. }`"),
    ("tolist to_list to_dict to_dicts to_numpy values", "`list(rows)` makes an array"),
    ("empty", "it is called `is_empty()`"),
    ("ungroup copy", "there is no need: a verb gives new rows, which have no groups"),
    ("hist", "the kind is an option: `plot(rows, #{kind: \"histogram\"})`"),
];

/// The functions of NetworkX and igraph.
const OF_GRAPHS: &Advice = &[
    ("number_of_nodes order vcount len", "it is called `num_vertices`"),
    ("number_of_edges size ecount", "it is called `num_edges`"),
    ("add_node add_nodes_from", "`add_vertices(rows)` gives a graph with more"),
    (
        "add_edge add_edges_from add_weighted_edges_from",
        "`add_edges(rows)` gives a graph with more",
    ),
    ("connected_components weakly_connected_components", "it is called `wcc`"),
    ("strongly_connected_components", "it is called `scc`"),
    (
        "single_source_dijkstra single_source_dijkstra_path_length shortest_path_length",
        "`sssp(source)` gives the distances",
    ),
    ("dijkstra_path has_path", "`shortest_path(a, b, weight)` gives the path, or `()`"),
    ("neighbours successors adj", "it is called `neighbors`"),
    ("predecessors", "write `neighbors(id, \"in\")`"),
    ("is_connected", "write `largest_component().num_vertices == g.num_vertices`"),
    ("get_edge_data", "write `edges().filter(|e| e.src == a && e.dst == b)`"),
    ("has_node contains", "it is called `has_vertex`"),
    ("ego_graph", "it is called `ego`"),
    ("in_degree out_degree degrees", "`degree()` adds all three as columns"),
    ("minimum_spanning_tree maximum_spanning_tree", "it is called `spanning_tree`"),
    ("topological_sort", "it is called `topological_order`"),
    ("is_directed_acyclic_graph", "it is called `is_dag`"),
    (
        "degree_assortativity_coefficient attribute_assortativity_coefficient",
        "it is called `assortativity`",
    ),
    ("jaccard_coefficient", "`similar_vertices()` gives the most alike"),
    ("set_node_attributes", "`join_vertices(rows)` and `derive_vertices(|v| ..)` add columns"),
    (
        "filter remove_node remove_vertex remove_edge remove_edges",
        "`filter_vertices(|v| ..)` and `filter_edges(|e| ..)` give a smaller graph",
    ),
    ("single_source_shortest_path_length bfs_tree bfs_edges", "`bfs(source)` gives the depths"),
    ("clustering", "it is called `lcc`"),
    ("average_clustering", "it is called `avg_clustering`"),
    ("louvain_communities community_multilevel", "it is called `louvain`"),
    ("label_propagation_communities asyn_lpa_communities", "it is called `cdlp`"),
    ("nodes", "it is called `vertices`"),
    ("to_pandas_edgelist", "it is called `edges`"),
    (
        "write_graphml write_edgelist write_gml write_gexf write_pajek node_link_data",
        "`save_to(path)` writes a file",
    ),
];

fn find(advice: &Advice, word: &str) -> Option<String> {
    let found = advice.iter().find(|(words, _)| words.split(' ').any(|known| known == word));
    found.map(|(_, advice)| (*advice).to_owned())
}

pub(super) fn word(word: &str) -> Option<String> {
    find(WORDS, word)
}

pub(super) fn function(name: &str) -> Option<String> {
    find(FUNCTIONS, name)
        .or_else(|| word(name))
        .or_else(|| of_graphs(name).filter(|_| name.contains('_')))
}

pub(super) fn of_rows(member: &str) -> Option<String> {
    find(OF_ROWS, member)
}

pub(super) fn of_graphs(name: &str) -> Option<String> {
    find(OF_GRAPHS, name)
}

/// For a syntax error at `current`, inside `bracket`.
pub(super) fn syntax(
    before: &[Token],
    current: Option<&Token>,
    bracket: Option<&str>,
) -> Option<String> {
    let mut near = current.into_iter().chain(before.iter().rev().take(2));
    let advice =
        match (before.last().map(|token| token.text), current.map(|t| (t.text, t.kind)), bracket) {
            (Some("f"), Some((_, TokenKind::Text)), _) => {
                "a template is written `text ${x}`, in backticks"
            }
            (Some("%" | "|"), Some((">", _)), _) => {
                "verbs are chained with `.`: `rows.filter(..).head(5)`"
            }
            (None, Some(("%", _)), _) => {
                "commands start with `:`, such as `:time`; `:help` lists them"
            }
            (_, Some(("for", _)), Some("[")) => "write `array.filter(|x| ..).map(|x| ..)`",
            (_, Some((":", _)), Some("[")) => {
                "a slice is `rows[1..3]`, `text[1..3]` or `array.extract(start, length)`"
            }
            _ => return near.find_map(|token| word(token.text)),
        };
    Some(advice.to_owned())
}
