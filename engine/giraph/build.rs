//! Has the crate built again when its Java changes.

fn main() {
    // `include_dir` would not notice a new file.
    println!("cargo::rerun-if-changed=java");
}
