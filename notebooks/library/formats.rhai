// A format for reading makes rows of a line, here of `ann -> bo, cy`.
fn arrows(line) {
    let sides = line.split(" -> ");
    #{id: sides[0], edges: if sides.len() > 1 { sides[1].split(", ") } else { [] }}
}

// One for writing makes a line of a row.
fn sentences(v) {
    `${v.id} has ${v.data}`
}
