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

/// The approximated functions of `<math.h>`, where glibc has the VM's `long double`.
#[cfg(all(host, target_env = "gnu", target_arch = "x86_64"))]
mod math {
    use std::collections::BTreeMap;

    /// The percentage of results in which each function of `double` may differ. Any other may differ in 1.
    const ROUGH: [(&str, usize); 5] = [
        ("cbrt", 60),
        ("erf", 6),
        ("erfc", 25),
        ("lgamma", 6),
        ("tgamma", 60),
    ];

    /// A normal number's place among those of `long double`, from its text for `%La`.
    fn place(text: &str) -> Option<i128> {
        let (digits, power) = text.split_once("0x")?.1.split_once('p')?;
        let digits = format!("{:0<16}", digits.replace('.', ""));
        let significand = i128::from_str_radix(&digits, 16).ok()?;
        let place = ((power.parse::<i128>().ok()? + 20_000) << 63) + significand;
        Some(if text.starts_with('-') { -place } else { place })
    }

    fn precision(name: &str) -> u32 {
        match name.as_bytes() {
            b"erf" => 53,
            [.., b'f'] => 24,
            [.., b'l'] => 64,
            _ => 53,
        }
    }

    #[test]
    fn results_are_those_of_glibc_or_next_to_them() {
        let [ours, theirs] = ["--vm", "--native"]
            .map(|way| super::quad(&["run", way, "tests/library/math.c", "-lm", "--", "1", "300"]));
        assert_eq!(ours.lines().count(), theirs.lines().count());
        let mut differences = BTreeMap::<&str, usize>::new();
        for (our_line, their_line) in ours.lines().zip(theirs.lines()) {
            if our_line == their_line {
                continue;
            }
            let [ours, theirs] = [our_line, their_line].map(|line| Vec::from_iter(line.split(' ')));
            let name = ours[0];
            // A subnormal `float` has too few bits to count units in.
            let is_subnormal =
                place(ours[3]).is_some_and(|ours| Some(ours.abs()) < place("0x8p-129"));
            if precision(name) == 24 && is_subnormal {
                continue;
            }
            let distance = place(ours[3])
                .zip(place(theirs[3]))
                .map(|(ours, theirs)| ours.abs_diff(theirs));
            let is_near = distance.is_some_and(|distance| distance >> (64 - precision(name)) <= 8);
            assert!(
                is_near && ours[4] == theirs[4],
                "{our_line}, not {their_line}"
            );
            if precision(name) == 53 {
                *differences.entry(name).or_default() += 1;
            }
        }
        for (name, count) in differences {
            let rough = ROUGH.iter().find(|(rough, _)| *rough == name);
            let percentage = rough.map_or(1, |&(_, percentage)| percentage);
            assert!(
                count <= 3 * percentage,
                "{name} differs {count} times in 300"
            );
        }
    }
}
