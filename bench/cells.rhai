//// n-body
let bodies = [];
for i in 0..5 {
    let k = i.to_float();
    bodies.push(#{x: k, y: k * k / 4.0, z: -k, vx: 0.0, vy: k / 9.0, vz: 0.1, mass: 1.0 + k});
}
for step in 0..100000 {
    for i in 0..bodies.len() {
        for j in i + 1..bodies.len() {
            let dx = bodies[i].x - bodies[j].x;
            let dy = bodies[i].y - bodies[j].y;
            let dz = bodies[i].z - bodies[j].z;
            let square = dx * dx + dy * dy + dz * dz + 0.01;
            let pull = 0.001 / (square * sqrt(square));
            bodies[i].vx -= dx * bodies[j].mass * pull;
            bodies[i].vy -= dy * bodies[j].mass * pull;
            bodies[i].vz -= dz * bodies[j].mass * pull;
            bodies[j].vx += dx * bodies[i].mass * pull;
            bodies[j].vy += dy * bodies[i].mass * pull;
            bodies[j].vz += dz * bodies[i].mass * pull;
        }
    }
    for i in 0..bodies.len() {
        bodies[i].x += 0.001 * bodies[i].vx;
        bodies[i].y += 0.001 * bodies[i].vy;
        bodies[i].z += 0.001 * bodies[i].vz;
    }
}
let answer = bodies[0].x;

//// n-body, as a method with `for_each`
fn advance(dt) {
    for i in 0..this.len() {
        for j in i + 1..this.len() {
            let a = this[i];
            let b = this[j];
            let dx = a.x - b.x;
            let dy = a.y - b.y;
            let dz = a.z - b.z;
            let square = dx * dx + dy * dy + dz * dz + 0.01;
            let pull = dt / (square * sqrt(square));
            a.vx -= dx * b.mass * pull;
            a.vy -= dy * b.mass * pull;
            a.vz -= dz * b.mass * pull;
            b.vx += dx * a.mass * pull;
            b.vy += dy * a.mass * pull;
            b.vz += dz * a.mass * pull;
            this[i] = a;
            this[j] = b;
        }
    }
    this.for_each(|| { this.x += dt * this.vx; this.y += dt * this.vy; this.z += dt * this.vz; });
}
let bodies = [0.0, 1.0, 2.0, 3.0, 4.0]
    .map(|k| #{x: k, y: k * k / 4.0, z: -k, vx: 0.0, vy: k / 9.0, vz: 0.1, mass: 1.0 + k});
for step in 0..100000 { bodies.advance(0.001); }
let answer = bodies[0].x;

//// a sieve
let n = 3000000;
let is_prime = [];
is_prime.pad(n + 1, true);
let answer = 0;
for p in 2..=n {
    if is_prime[p] {
        answer += 1;
        for multiple in range(2 * p, n + 1, p) { is_prime[multiple] = false; }
    }
}

//// a sieve, in a function with `while`
fn count_primes(n) {
    let is_prime = [];
    for i in 0..=n { is_prime.push(true); }
    let count = 0;
    for p in 2..=n {
        if !is_prime[p] { continue; }
        count += 1;
        let multiple = 2 * p;
        while multiple <= n { is_prime[multiple] = false; multiple += p; }
    }
    count
}
let answer = count_primes(3000000);

//// Fibonacci
fn fib(n) { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }
let answer = fib(34);

//// spectral norm
fn entry(i, j) { 1.0 / ((i + j) * (i + j + 1) / 2 + i + 1) }
fn times_matrix(u, is_transposed) {
    let v = [];
    for i in 0..u.len() {
        let sum = 0.0;
        for j in 0..u.len() { sum += u[j] * if is_transposed { entry(j, i) } else { entry(i, j) }; }
        v.push(sum);
    }
    v
}
let u = [];
u.pad(400, 1.0);
let v = [];
for step in 0..10 {
    v = times_matrix(times_matrix(u, false), true);
    u = times_matrix(times_matrix(v, false), true);
}
let answer = sqrt(dot(u, v) / dot(v, v));

//// a `while` loop
let answer = 0;
for start in 1..100000 {
    let n = start;
    while n != 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        answer += 1;
    }
}

//// a common subsequence
let n = 1500;
let a = [];
let b = [];
for i in 0..n { a.push(i * i % 7); b.push(i * i * i % 5); }
let grid = [];
for i in 0..=n { let row = []; row.pad(n + 1, 0); grid.push(row); }
for i in 1..=n {
    for j in 1..=n {
        if a[i - 1] == b[j - 1] {
            grid[i][j] = grid[i - 1][j - 1] + 1;
        } else {
            grid[i][j] = max(grid[i - 1][j], grid[i][j - 1]);
        }
    }
}
let answer = grid[n][n];

//// a matrix product
let n = 200;
let a = list(0..n).map(|i| list(0..n).map(|j| (i * j % 11).to_float()));
let b = list(0..n).map(|i| list(0..n).map(|j| (i + j % 7).to_float()));
let c = [];
for i in 0..n {
    let row = [];
    for j in 0..n {
        let sum = 0.0;
        for k in 0..n { sum += a[i][k] * b[k][j]; }
        row.push(sum);
    }
    c.push(row);
}
let answer = c[n - 1][n - 1] + c[3][5];

//// building strings
let text = "";
for i in 0..1000000 { text += `item ${i % 1000}, `; }
let answer = 0;
for part in text.split(", ") {
    if part.ends_with("7") { answer += part.to_upper().len(); }
}

//// counting in a map
let counts = #{};
for i in 0..2000000 {
    let word = `w${i * i % 5003}`;
    if word in counts { counts[word] += 1; } else { counts[word] = 1; }
}
let answer = counts.len() + counts.w1;

//// counting in a map, with `??`
let counts = #{};
for i in 0..2000000 {
    let word = "w" + i * i % 5003;
    counts[word] = (counts[word] ?? 0) + 1;
}
let answer = counts.len() + counts.w1;

//// an array of maps
let rows = [];
for i in 0..500000 { rows.push(#{id: i, price: i % 100 * 0.5, kind: `k${i % 7}`}); }
let answer = 0.0;
for least in 0..5 {
    let kept = rows.filter(|r| r.price > least && r.kind != "k3");
    answer += kept.map(|r| #{id: r.id, total: r.price * 2}).reduce(|sum, r| sum + r.total, 0.0);
}

//// sorting maps
let rows = [];
for i in 0..200000 { rows.push(#{id: i, score: i * 7919 % 100003}); }
rows.sort(|a, b| a.score - b.score);
let answer = rows[1000].id;

//// binary trees
fn build(depth) {
    if depth == 0 { #{left: (), right: ()} } else { #{left: build(depth - 1), right: build(depth - 1)} }
}
fn size(tree) { if tree.left == () { 1 } else { 1 + size(tree.left) + size(tree.right) } }
let answer = 0;
for i in 0..20 { answer += size(build(15)); }

//// a search tree
fn add(key) {
    if this == () { this = #{key: key, left: (), right: ()}; }
    else if key < this.key { this.left.add(key); }
    else { this.right.add(key); }
}
fn height(tree) { if tree == () { 0 } else { 1 + max(height(tree.left), height(tree.right)) } }
let tree = ();
let key = 1;
for i in 0..200000 { key = key * 48271 % 2147483647; tree.add(key); }
let answer = height(tree);
