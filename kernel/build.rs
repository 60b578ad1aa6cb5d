//! Rebuilds the crate when a file that it installs changes.

fn main() {
    // `include_dir` would not notice a new file.
    println!("cargo::rerun-if-changed=../wheel/data");
}
