//! The playground's requests, without a browser.

use std::cell::Cell;

use quad_web::Playground;
use serde_json::{Value, json};

thread_local! {
    /// Time passes only when a test says so.
    static NOW: Cell<f64> = const { Cell::new(1e12) };
}

struct Tab(Playground);

impl Tab {
    fn ask(&mut self, request: Value) -> Value {
        let mut reply: Value =
            serde_json::from_str(&self.0.answer(request.to_string().as_bytes())).unwrap();
        assert_eq!(reply["problems"], Value::Null);
        reply["value"].take()
    }

    /// The first file is the one in the editor.
    fn start(files: &[(&str, &str)]) -> Tab {
        let mut tab = Tab(Playground::new(|| NOW.get()));
        let texts = Value::from_iter(files.iter().copied());
        let project = json!({ "files": texts, "path": files[0].0, "level": "-O0", "target": "" });
        tab.ask(json!({ "kind": "start", "project": project }));
        tab
    }

    fn run(&mut self, command: Value) -> Value {
        self.ask(json!({ "kind": "run", "command": command }))
    }

    fn go(&mut self, motion: &str, is_backwards: bool) -> Value {
        self.run(json!({ "name": "go", "motion": motion, "isBackwards": is_backwards }))
    }

    fn output(&mut self) -> Value {
        self.run(json!({ "name": "wholeOutput" }))
    }

    /// The globals, frames or heap, as `name note (parts)` or `name note=value`.
    fn picture(&mut self, region: &str) -> String {
        fn flat(positions: &Value, cells: &Value) -> String {
            let text = |position: &Value| {
                let cell = &cells[position.as_u64().unwrap() as usize];
                let words = ["name", "note"].map(|key| cell[key].as_str().unwrap_or_default());
                match (cell["value"].as_str(), &cell["parts"]) {
                    (Some(value), _) => format!("{}={value}", words.join(" ").trim()),
                    (None, Value::Null) => format!("{}(closed)", words.join(" ").trim()),
                    (None, parts) => format!("{}({})", words.join(" ").trim(), flat(parts, cells)),
                }
            };
            Vec::from_iter(positions.as_array().unwrap().iter().map(text)).join(", ")
        }
        let picture = self.run(json!({ "name": "picture", "opened": [] }));
        flat(&picture[region], &picture["cells"])
    }
}

#[test]
fn a_program_has_copies_of_the_files() {
    let program = r#"#include <stdio.h>
        int main(void) {
            char line[20] = "";
            FILE *file = fopen("../data.txt", "a+");
            fputs("two", file);
            rewind(file);
            fread(line, 1, 19, file);
            fclose(file);
            rename("../data.txt", "moved");
            printf("%s %d %d", line, !fopen("../data.txt", "r"), fgetc(fopen("./moved", "r")));
        }"#;
    let mut tab = Tab::start(&[("src/a.c", program), ("data.txt", "one ")]);
    tab.go("continue", false);
    assert_eq!(tab.output(), "one two 1 111");
}

#[test]
fn another_file_with_a_main_is_another_program() {
    let mut tab = Tab::start(&[
        ("b.c", "int f(void); int main(void) { return f(); }"),
        ("a.c", "int main(void) { return 1; }"),
        ("f.c", "int f(void) { return 7; }"),
    ]);
    assert_eq!(
        tab.go("continue", false)["ending"],
        "The program has ended with status 7.\n"
    );
}

#[test]
fn sleep_takes_real_time_once() {
    let program =
        "#include <stdio.h>\n#include <unistd.h>\nint main(void) {\nsleep(2);\nputs(\"up\");\n}";
    let mut tab = Tab::start(&[("a.c", program)]);
    assert_eq!(tab.go("continue", false)["rest"], 2000.0);
    NOW.set(NOW.get() + 1999.0);
    assert_eq!(tab.run(json!({ "name": "resume" }))["progress"], "underWay");
    assert_eq!(tab.output(), "");
    NOW.set(NOW.get() + 1.0);
    assert_eq!(tab.run(json!({ "name": "resume" }))["progress"], "arrived");
    tab.go("continue", true);
    assert_eq!(tab.go("continue", false)["progress"], "arrived");
    assert_eq!(tab.output(), "up\n");
}

#[test]
fn jack_keeps_pace_with_real_time() {
    let program = "class Main { static int turns; function void main() {
        while (true) { do Sys.wait(100); let turns = turns + 1; } return; } }";
    let mut tab = Tab::start(&[("Main.jack", program)]);
    tab.go("continue", false);
    for _ in 0..100 {
        NOW.set(NOW.get() + 10.0);
        tab.run(json!({ "name": "resume" }));
    }
    assert_eq!(tab.picture("globals"), "turns in Main=10, RAM(closed)");
}

#[test]
fn unusual_values_are_shown_as_they_are() {
    let program = "#include <stdlib.h>
        struct bits { int low : 3; enum { OFF, ON } state : 2; };
        struct text { int length; short letters[]; };
        int main(void) {
            static int calls = 4;
            struct bits bits = {-2, ON};
            _Complex double z = 1.5 + 2i;
            int x = calls - 3;
            struct text *text = calloc(1, sizeof *text + 4);
            void *raw = calloc(1, 2);
            int *lost = calloc(2, sizeof *lost);
            text = raw = lost = 0;
            { int x = 2; abort(); }
        }";
    let mut tab = Tab::start(&[("a.c", program)]);
    tab.go("continue", false);
    assert_eq!(tab.picture("globals"), "calls in main=4");
    assert_eq!(
        tab.picture("frames"),
        "main(bits(low=-2, state=ON), z=1.5 + 2.0i, x hidden=1, text=NULL, raw=NULL, lost=NULL, x=2)"
    );
    assert_eq!(
        tab.picture("heap"),
        "struct text from line 9((length=0, letters([0]=0, [1]=0))), 2 bytes from line 10(closed), \
         int[2] from line 11(([0]=0, [1]=0))"
    );
}

/// Each checkpoint takes 16 MB here, so most are dropped.
#[test]
fn any_moment_of_a_long_run_can_be_reached_again() {
    let program = "// The loop is on line 4.
        static char big[8 << 20];
        int main(void) {
            for (int round = 0; round < 14; round++) {
                for (int i = 0; i < 8 << 20; i += 4096) *(int *)&big[i] = i + round;
                for (int i = 0; i < 300000; i++) big[5] += i;
            }
        }";
    let mut tab = Tab::start(&[("a.c", program)]);
    tab.run(json!({ "name": "breakpoints", "lines": [["a.c", 4]] }));
    let mut moments = Vec::new();
    while tab.go("continue", false)["progress"] == "atBreakpoint" {
        moments.push(tab.picture("frames"));
    }
    assert_eq!(moments.len(), 14);
    while let Some(expected) = moments.pop() {
        assert_eq!(tab.go("continue", true)["progress"], "atBreakpoint");
        assert_eq!(tab.picture("frames"), expected);
    }
}
