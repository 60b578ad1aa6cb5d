//// logistic regression, with `zip`
let w = first[0].map(|x| 0.0);
for step in 0..steps {
    let gradient = t
        .map_values(|r| {
            let error = 1.0 / (1.0 + exp(-r.x.zip(w, |a, b| a * b).sum())) - r.y;
            r.x.map(|x| x * error)
        })
        .reduce(|a, b| a.zip(b, |p, q| p + q));
    w = w.zip(gradient, |w, g| w - g / n);
}
let answer = w;

//// logistic regression, with `dot`
let w = first[0] * 0.0;
for step in 0..steps {
    let gradient = t
        .map_values(|r| r.x * (1.0 / (1.0 + exp(-dot(r.x, w))) - r.y))
        .reduce(|a, b| a.plus(b));
    w = w.minus(gradient / n);
}
let answer = w;

//// logistic regression, with loops and `push`
fn sigmoid(z) { 1.0 / (1.0 + exp(-z)) }
let w = first[0] * 0.0;
for step in 0..steps {
    let gradient = t
        .map_values(|r| {
            let z = 0.0;
            for j in 0..r.x.len() { z += r.x[j] * w[j]; }
            let error = sigmoid(z) - r.y;
            let g = [];
            for x in r.x { g.push(x * error); }
            g
        })
        .reduce(|a, b| { for j in 0..a.len() { a[j] += b[j]; } a });
    for j in 0..w.len() { w[j] -= gradient[j] / n; }
}
let answer = w;

//// k-means, with `zip`
let centres = first;
for step in 0..steps {
    let sums = t.map_reduce(
        |k, r| {
            let best = 0;
            let least = INF;
            for (c, i) in centres {
                let d = r.x.zip(c, |a, b| (a - b) * (a - b)).sum();
                if d < least { least = d; best = i; }
            }
            [[best, #{sum: r.x, n: 1}]]
        },
        |a, b| #{sum: a.sum.zip(b.sum, |p, q| p + q), n: a.n + b.n},
    );
    centres = list(sums).map(|pair| pair[1].sum / pair[1].n);
}
let answer = centres;

//// k-means, with `distance`
let centres = first;
for step in 0..steps {
    let sums = t.map_reduce(
        |k, r| {
            let gaps = centres.map(|c| distance(r.x, c));
            [[gaps.index_of(gaps.min()), #{sum: r.x, n: 1}]]
        },
        |a, b| #{sum: a.sum.plus(b.sum), n: a.n + b.n},
    );
    centres = list(sums).map(|pair| pair[1].sum / pair[1].n);
}
let answer = centres;
