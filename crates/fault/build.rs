//! The runtime is compiled apart from the rest of Quad, and so compiles this crate again.

fn main() {
    println!(
        "cargo::metadata=root={}/src/lib.rs",
        env!("CARGO_MANIFEST_DIR")
    );
    println!("cargo::rerun-if-changed=src");
}
