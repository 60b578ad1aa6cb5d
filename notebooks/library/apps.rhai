// An exported `vertex_app` is an app: the number of edges from `src`.
export let hops = vertex_app(#{
    name: "hops",
    combine: "min",
    master: |master| if master.params.src == () { throw "`hops` needs the option `src`" },
    compute: |v, messages| {
        let nearest = if v.id == v.params.src { 0 } else { messages.get(0) };
        if v.value == () && nearest != () {
            v.value = nearest;
            v.send_to_all(nearest + 1);
        }
        v.vote_to_halt();
    },
});

// PageRank. An aggregator gathers the rank of the vertices that have no edges to pass it along.
export let rank = vertex_app(#{
    name: "rank",
    params: #{rounds: 10},
    combine: |a, b| a + b,
    aggregators: #{stranded: "sum"},
    init: |v| 1.0 / v.num_vertices,
    compute: |v, messages| {
        if v.superstep > 0 {
            let received = messages.get(0) ?? 0.0;
            v.value = 0.85 * received + (0.15 + 0.85 * v.aggregated("stranded")) / v.num_vertices;
        }
        if v.out_degree > 0 {
            v.send_to_all(v.value / v.out_degree);
        } else {
            v.aggregate("stranded", v.value);
        }
    },
    master: |master| if master.superstep > master.params.rounds { master.halt() },
});

// So is a function of a graph, or of a graph and options.
fn profile(g) {
    g.wcc().core_number().pagerank()
}

// A partitioner is a function of a vertex and the number of parts.
fn by_degree(v, parts) {
    min(v.degree / 2, parts - 1)
}
