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
const CHIP: &str =
    "// Not bit 0.\nCHIP Flip {\n IN in[2];\n OUT out;\n PARTS:\n Not(in=in[0], out=out);\n}\n";
const KEYS: &str = "// Ends at once.\npress enter\nwait 0\n";

/// Each file, a command that reads it, and a part of what that prints.
const READERS: [(&str, &str, &str, &str); 8] = [
    ("Main.jack", JACK, "run Main.jack --headless", "42"),
    ("Main.vm", VM, "run Main.vm --headless", "42"),
    ("Store.asm", ASSEMBLY, "test Store.tst", "passed"),
    ("Store.hack", BINARY, "show hack Store.hack", "@42"),
    ("Store.tst", SCRIPT, "test Store.tst", "passed"),
    ("Flip.hdl", CHIP, "show chip Flip.hdl", "| 10 |  1  |"),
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
    for (name, bytes) in samples.chain([(name, contents)]) {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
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

fn main_with(body: &str) -> String {
    format!("class Main {{ function void main() {{ var int x; {body} return; }} }}")
}

#[test]
fn jack_past_a_limit_is_refused() {
    let names: Vec<_> = (0..32_768).map(|number| format!("v{number}")).collect();
    for (body, cause) in [
        (
            format!("let x = {}1;", "(".repeat(1_000_000)),
            "this is nested more than 5000 deep",
        ),
        (" ".repeat(4 << 20), "is larger than 4 MB"),
        (
            format!("let x = \"{}\";", "a".repeat(32_768)),
            "a string holds at most 32767 characters",
        ),
        (
            format!("do Main.f({}1);", "1,".repeat(32_767)),
            "a call has fewer than 32767 arguments",
        ),
        (
            format!("var int {};", names.join(",")),
            "there can be at most 32767",
        ),
    ] {
        assert_refused("Main.jack", main_with(&body), "check Main.jack -w", cause);
    }
    let large = main_with(&"let x = x + x;".repeat(3_000));
    for cause in [
        "the largest classes are Main",
        "help: -O makes a program less than half as large",
    ] {
        assert_refused("Main.jack", &large, "build Main.jack --emit hack", cause);
    }
}

#[test]
fn code_past_a_limit_is_refused() {
    let variables: String = (0..16_400).map(|number| format!("@v{number}\n")).collect();
    for (name, text, command, cause) in [
        (
            "Main.vm",
            "add\n".repeat(300_001),
            "build",
            "VM commands cannot fit in",
        ),
        (
            "Main.vm",
            "call F.f 0\n".repeat(65_535),
            "run",
            "the emulator takes at most 65534",
        ),
        (
            "Store.asm",
            "D=0\n".repeat(32_769),
            "build",
            "words, but the ROM holds 32768",
        ),
        (
            "Store.asm",
            "@END\n".repeat(32_768) + "(END)",
            "build",
            "lies past the last address",
        ),
        ("Store.asm", variables, "build", "would lie in the screen"),
        (
            "Store.hack",
            BINARY.repeat(8_193),
            "check",
            "the program is longer than the ROM's",
        ),
    ] {
        assert_refused(name, text, &format!("{command} {name}"), cause);
    }
}

#[test]
fn a_script_past_a_limit_is_refused() {
    let echo = format!("repeat 99999 {{ echo \"{}\"; }}", "a".repeat(100_000));
    for (script, cause) in [
        (
            "load Store.asm, repeat 9999999999 { ticktock; }",
            "a script may take at most",
        ),
        (
            "repeat 9999999999 {}",
            "the script has not ended after 50000000 commands",
        ),
        (&echo, "the script has printed more than 32 MB"),
    ] {
        assert_refused("Store.tst", script, "test Store.tst", cause);
    }
}

#[test]
fn each_error_of_the_os_is_put_in_words() {
    for (call, words) in [
        ("Sys.wait(-1)", "Sys.wait was given a negative duration"),
        (
            "Array.new(0)",
            "Array.new was given a size that is not positive",
        ),
        ("Math.sqrt(-1)", "Math.sqrt was given a negative number"),
        (
            "Memory.alloc(-1)",
            "Memory.alloc was given a size that is not positive",
        ),
        (
            "Screen.drawPixel(512, 0)",
            "Screen.drawPixel was given coordinates outside the screen",
        ),
        (
            "Screen.drawLine(0, 0, 0, 256)",
            "Screen.drawLine was given coordinates outside the screen",
        ),
        (
            "Screen.drawRectangle(1, 0, 0, 0)",
            "or corners in the wrong order",
        ),
        (
            "Screen.drawCircle(-1, 0, 0)",
            "Screen.drawCircle was given a centre outside the screen",
        ),
        (
            "Screen.drawCircle(0, 0, 1)",
            "Screen.drawCircle was given a radius that leaves the screen",
        ),
        ("String.new(-1)", "String.new was given a negative length"),
        (
            "\"\".charAt(0)",
            "String.charAt was given an index out of bounds",
        ),
        (
            "\"\".setCharAt(0, 65)",
            "String.setCharAt was given an index out of bounds",
        ),
        (
            "\"\".appendChar(65)",
            "String.appendChar was called on a string that is full",
        ),
        (
            "\"\".eraseLastChar()",
            "String.eraseLastChar was called on a string that is empty",
        ),
        (
            "\"a\".setInt(10)",
            "String.setInt was given a number too long for the string",
        ),
        (
            "Output.moveCursor(23, 0)",
            "Output.moveCursor was given a position outside the screen",
        ),
        (
            "Sys.error(99)",
            "the program reported an error (Sys.error 99)",
        ),
    ] {
        let text = main_with(&format!("do {call};"));
        let command = "run Main.jack --headless --extensions";
        let (status, printed) = quad("Main.jack", text.as_bytes(), command);
        assert!(
            status == Some(70) && printed.contains(words),
            "{call}: {printed}"
        );
    }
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
