//! Has the crate built again when the driver's Python changes.

fn main() {
    // `include_dir` would not notice a new file.
    println!("cargo::rerun-if-changed=python");
}
