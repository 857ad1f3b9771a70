//! The VM's C library: it has what it says it has, and it agrees with glibc.

use std::process::Command;

fn quad(arguments: &[&str]) -> String {
    let done = Command::new(env!("CARGO_BIN_EXE_quad"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(arguments)
        .output()
        .unwrap();
    assert!(
        done.status.success(),
        "{}",
        String::from_utf8_lossy(&done.stderr)
    );
    String::from_utf8(done.stdout).unwrap()
}

#[test]
fn every_listed_name_links_and_every_header_compiles() {
    let folder = tempfile::tempdir().unwrap();
    let mut names = String::from("int main(void) {}\n");
    for (number, name) in quad_vm::libc::names().enumerate() {
        names += &format!(
            "extern char name{number} __asm__(\"{name}\"); void *use{number} = &name{number};\n"
        );
    }
    let headers = quad_vm::libc::files().filter(|(name, _)| name.ends_with(".h"));
    let headers: String = headers
        .map(|(name, _)| format!("#include <{name}>\n"))
        .collect();
    let paths = [("names.c", names), ("headers.c", headers)].map(|(name, text)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    });
    assert_eq!(quad(&["run", "--vm", "-Werror", &paths[0], &paths[1]]), "");
}

#[cfg(all(host, target_env = "gnu"))]
#[test]
fn it_agrees_with_glibc_on_random_input() {
    for seed in ["1", "2", "3"] {
        let [ours, theirs] = ["--vm", "--native"].map(|way| {
            quad(&[
                "run",
                way,
                "-w",
                "tests/library/random.c",
                "-lm",
                "--",
                seed,
            ])
        });
        let differences = Vec::from_iter(
            ours.lines()
                .zip(theirs.lines())
                .filter(|(ours, theirs)| ours != theirs)
                .take(10),
        );
        assert_eq!(differences, [], "with the seed {seed}");
        assert_eq!(ours.lines().count(), theirs.lines().count());
    }
}
