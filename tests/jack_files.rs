//! Jack's readers, on files as people save them and on files past the limits.

use std::process::{Command, Stdio};

const JACK: &str = "// Prints 42.\nclass Main {\n function void main() {\n do Output.printInt(42);\n return;\n }\n}\n";
const VM: &str =
    "// Prints 42.\nfunction Main.main 0\npush constant 42\ncall Output.printInt 1\nreturn\n";
const ASSEMBLY: &str = "// Stores 42.\n@42\nD=A\n@R0\nM=D\n";
const BINARY: &str = "0000000000101010\n1110110000010000\n0000000000000000\n1110001100001000\n";
const SCRIPT: &str = "load Store.asm, // Then run it.\ncompare-to Store.cmp,\noutput-list RAM[0]%D1.4.1;\n\
                      repeat 4 { ticktock; }\noutput;\n";
const TABLE: &str = "|RAM[0]|\n|   42 |\n";
const KEYS: &str = "// Ends at once.\npress enter\nwait 0\n";

/// Each file, a command that reads it, and a part of what that prints.
const READERS: [(&str, &str, &str, &str); 7] = [
    ("Main.jack", JACK, "run Main.jack --headless", "42"),
    ("Main.vm", VM, "run Main.vm --headless", "42"),
    ("Store.asm", ASSEMBLY, "test Store.tst", "passed"),
    ("Store.hack", BINARY, "show hack Store.hack", "@42"),
    ("Store.tst", SCRIPT, "test Store.tst", "passed"),
    ("Store.cmp", TABLE, "test Store.tst", "passed"),
    (
        "some.keys",
        KEYS,
        "run Main.jack --headless --keys some.keys",
        "42",
    ),
];

/// Runs `quad` among the sample files, with one replaced. Returns its status and all that it printed.
fn quad(name: &str, contents: &[u8], command: &str) -> (Option<i32>, String) {
    let folder = tempfile::Builder::new()
        .prefix("我的 作业")
        .tempdir()
        .unwrap();
    let samples = READERS.iter().map(|reader| (reader.0, reader.1.as_bytes()));
    samples
        .chain([(name, contents)])
        .for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let arguments = command.split(' ').map(|word| {
        if word.contains('.') {
            folder.path().join(word)
        } else {
            word.into()
        }
    });
    let output = Command::new(env!("CARGO_BIN_EXE_quad"))
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

fn assert_refused(name: &str, contents: impl AsRef<[u8]>, command: &str, cause: &str) {
    let (status, printed) = quad(name, contents.as_ref(), command);
    assert!(
        status == Some(1) && printed.contains(cause),
        "{name}: expected '{cause}', got {status:?}: {printed}"
    );
}

#[test]
fn files_are_read_however_they_were_saved() {
    for (name, text, command, expected) in READERS {
        let is_table = name.ends_with(".cmp");
        let forms = [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            format!("\u{feff}{text}").into_bytes(),
            text.trim_end().into(),
            text.replace('\n', " \t\n").into_bytes(),
            if is_table {
                text.into()
            } else {
                text.replace(' ', "\t\x0c").into_bytes()
            },
            if is_table {
                text.into()
            } else {
                [b"// \xd6\xd0\xce\xc4 caf\xe9\n", text.as_bytes()].concat()
            },
        ];
        for form in forms {
            let (status, printed) = quad(name, &form, command);
            assert!(
                status == Some(0) && printed.contains(expected),
                "{}: {printed}",
                form.escape_ascii()
            );
        }
    }
}

#[test]
fn a_file_that_cannot_be_read_has_its_cause_named() {
    for (name, text, command, _) in READERS {
        let utf16: Vec<_> = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        assert_refused(name, utf16, command, "UTF-16");
        assert_refused(name, b"PK\x03\x04\x00\x00", command, "binary file");
        assert_refused(name, format!("{{\\rtf1 {text}}}"), command, "rich text");
        if !name.ends_with(".cmp") {
            assert_refused(name, format!("\u{a0}{text}"), command, "no-break space");
            assert_refused(
                name,
                format!("\x1b[32m{text}"),
                command,
                "control character",
            );
        }
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let main = |body: String| {
        format!("class Main {{ function void main() {{ var int x; {body} return; }} }}")
    };
    assert_refused(
        "Main.jack",
        main(format!("let x = {}1;", "(".repeat(1_000_000))),
        "check Main.jack",
        "nested more",
    );
    assert_refused(
        "Main.jack",
        main(" ".repeat(4 << 20)),
        "check Main.jack",
        "larger than 4 MB",
    );
    assert_refused(
        "Main.vm",
        "add\n".repeat(300_001),
        "build Main.vm",
        "cannot fit",
    );
    assert_refused(
        "Store.asm",
        "D=0\n".repeat(32_769),
        "build Store.asm",
        "the ROM holds 32768",
    );
    assert_refused(
        "Store.hack",
        BINARY.repeat(8_193),
        "show hack Store.hack",
        "longer than the ROM",
    );
    assert_refused(
        "Store.tst",
        "load Store.asm, repeat 9999999999 { ticktock; }",
        "test Store.tst",
        "at most",
    );
}

#[test]
fn a_long_expression_needs_no_deep_stack() {
    let text = JACK.replace("42)", &format!("42{})", "+1-1".repeat(25_000)));
    assert_eq!(
        quad("Main.jack", text.as_bytes(), "run Main.jack --headless"),
        (Some(0), "42\n".into())
    );
}

#[test]
fn a_flood_of_warnings_is_cut_short() {
    let (status, printed) = quad(
        "Store.asm",
        format!("{}@0", "(A)\n".repeat(2_000)).as_bytes(),
        "check Store.asm",
    );
    assert_eq!(
        (status, printed.matches(": warning: ").count()),
        (Some(0), 1_000)
    );
    assert!(printed.ends_with("only the first 1000 warnings are shown\n"));
}
