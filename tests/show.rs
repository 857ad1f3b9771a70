//! Snippets, and the options of `quad show`.

use std::process::Command;

/// The exit status, standard output and standard error.
fn quad(arguments: &[&str]) -> (i32, String, String) {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
    let output = Command::new(env!("CARGO_BIN_EXE_quad"))
        .args(arguments)
        .current_dir(examples)
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
#[cfg(host)]
fn snippets_run_in_the_vm_and_natively() {
    let cases = [
        ("a = 3; z = 5; a + z;", 0, "8\n"),
        ("foo123 = 3; bar = 5; foo123 + bar", 0, "8\n"),
        ("1; return 2; 3;", 2, ""),
        ("{ ;;; return 5; }", 5, ""),
        (
            "for (i = 0; i < 3; i++) index = i * 4.5; sqrt(index)",
            0,
            "3\n",
        ),
        ("a = b = \"text\"; a + 1", 0, "ext\n"),
        ("printf(\"%d\\n\", 7)", 0, "7\n"),
        ("if (1) a = 2", 0, ""),
        ("-1ul", 0, "18446744073709551615\n"),
        ("a + 1", 1, ""),
        ("} int f(void) {", 1, ""),
    ];
    for (code, status, printed) in cases {
        for route in [
            &["run", "-e", code][..],
            &["run", "--native", "-O2", "-e", code],
        ] {
            let (actual, stdout, _) = quad(route);
            assert_eq!((actual, &*stdout), (status, printed), "{route:?}");
        }
    }
}

#[test]
fn files_take_no_liberties() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.c");
    std::fs::write(&path, "int main(void) { a = 3; }").unwrap();
    assert!(
        quad(&["check", path.to_str().unwrap()])
            .2
            .contains("'a' is not declared")
    );
}

#[test]
fn every_stage_has_json_for_one_function() {
    let of_c = ["tokens", "ast", "symbols", "ir", "frame", "asm"]
        .map(|stage| (stage, "sum.c", "sum", "sum"));
    let of_jack = ["tokens", "ast", "symbols", "vm", "asm", "hack"]
        .map(|stage| (stage, "Double", "double", "Main.double"));
    for (stage, input, asked, function) in of_c.into_iter().chain(of_jack) {
        let json: serde_json::Value =
            serde_json::from_str(&quad(&["show", stage, input, "--json", "--function", asked]).1)
                .unwrap();
        let rows = json["rows"].as_array().unwrap();
        assert_eq!(
            (&json["version"], &json["stage"]),
            (&1.into(), &stage.into())
        );
        assert!(
            rows.iter().all(|row| row["function"] == function
                && row["text"].is_string()
                && row["depth"].is_u64()),
            "{stage}"
        );
        assert!(
            rows.iter().any(|row| row["location"]["line"].is_u64()),
            "{stage} of {input}"
        );
        assert_eq!(
            quad(&["show", stage, input, "--function", "absent"]).0,
            1,
            "{stage} of {input}"
        );
    }
}

#[test]
fn headers_and_the_os_are_left_out_unless_asked_for() {
    for (stage, input, name) in [
        ("symbols", "sum.c", "fopen"),
        ("tokens", "sum.c", "fopen"),
        ("asm", "Double", "(Output.printInt)"),
    ] {
        assert!(!quad(&["show", stage, input]).1.contains(name));
        assert!(quad(&["show", stage, input, "--headers"]).1.contains(name));
    }
}

#[test]
fn options_that_do_not_suit_the_stage_are_refused() {
    assert_eq!(quad(&["show", "ast", "sum.c", "--table"]).0, 2);
    assert!(
        quad(&["show", "ir", "sum.c", "--after", "nonsense"])
            .2
            .contains("promote")
    );
    assert!(
        quad(&["explain", "sum.c", "-o", "sum.c"])
            .2
            .contains("overwrite")
    );
}

#[test]
fn completions_and_the_manual_page_know_the_commands() {
    assert!(quad(&["completions", "bash"]).1.contains("--max-steps"));
    assert!(quad(&["man"]).1.contains("QUAD EXPLAIN"));
}
