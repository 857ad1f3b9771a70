//! The OS against what it should compute, on the VM emulator and as Hack code.

mod support;

use quad_base::Style;
use quad_hack::Screen;
use quad_hack::memory::{HEAP, SCREEN};
use quad_hack::run::End;
use quad_jack::Dialect;

use self::support::Outcome;

const EDGES: [i16; 16] = [
    i16::MIN,
    -32767,
    -20000,
    -257,
    -10,
    -2,
    -1,
    0,
    1,
    2,
    7,
    181,
    182,
    16384,
    32761,
    i16::MAX,
];

/// Runs `body` as `Main.main`, which has some variables, and can call `Main.show` to print a number on a line.
fn run(body: &str) -> Outcome {
    let text = format!(
        "class Main {{
            function void show(int value) {{ do Output.printInt(value); do Output.println(); return; }}
            function void main() {{ var int i, j; var Array a, b, c; var String s; {body} return; }}
        }}"
    );
    let (mut session, program) = support::build(
        &[("Main.jack".into(), text)],
        Dialect {
            extensions: true,
            precedence: false,
        },
    );
    let program = program.unwrap_or_else(|| panic!("{}", session.render_diagnostics(Style::Plain)));
    let outcome = support::run(&mut session, &program, None, "");
    support::assert_hack_agrees(&mut session, &program, "", &outcome, body);
    outcome
}

fn numbers(body: &str) -> Vec<i16> {
    let outcome = run(body);
    assert_eq!(outcome.end, End::Halted, "{body}");
    outcome
        .text
        .lines()
        .map(|line| line.parse().unwrap())
        .collect()
}

/// Runs `statement` with `a[i]` and `a[j]` as every pair of edges.
fn for_pairs(statement: &str) -> Vec<i16> {
    let fill: String = (0..)
        .zip(EDGES)
        .map(|(index, edge)| format!("let a[{index}] = {edge:#x};"))
        .collect();
    let count = EDGES.len();
    numbers(&format!(
        "let a = Array.new({count}); {fill}
        for (i = 0; i < {count}; i = i + 1) {{ for (j = 0; j < {count}; j = j + 1) {{ {statement} }} }}"
    ))
}

fn assert_operation(expression: &str, expected: fn(i16, i16) -> i16) {
    let pairs = EDGES.iter().flat_map(|&x| {
        EDGES
            .iter()
            .filter(|&&y| y != 0)
            .map(move |&y| expected(x, y))
    });
    let actual = for_pairs(&format!("if (a[j]) {{ do Main.show({expression}); }}"));
    assert_eq!(actual, pairs.collect::<Vec<_>>(), "{expression}");
}

#[test]
fn arithmetic_wraps_and_truncates() {
    assert_operation("a[i] * a[j]", i16::wrapping_mul);
    assert_operation("a[i] / a[j]", i16::wrapping_div);
    assert_operation("Math.abs(a[i])", |x, _| x.wrapping_abs());
    assert_operation("Math.min(a[i], a[j])", i16::min);
    assert_operation("Math.max(a[i], a[j])", i16::max);
    assert_operation("Math.sqrt((a[i] + a[j]) & 32767)", |x, y| {
        (x.wrapping_add(y) & i16::MAX).isqrt()
    });
}

#[test]
fn comparisons_survive_overflow() {
    assert_operation("a[i] < a[j]", |x, y| -i16::from(x < y));
    assert_operation("a[i] > a[j]", |x, y| -i16::from(x > y));
    assert_operation("a[i] < 20000", |x, _| -i16::from(x < 20000));
    assert_operation("a[i] > -20000", |x, _| -i16::from(x > -20000));
}

#[test]
fn numbers_go_through_strings() {
    let through =
        "let s = String.new(6); do s.setInt(a[i]); do Main.show(s.intValue()); do s.dispose();";
    assert_eq!(for_pairs(&format!("if (j = 0) {{ {through} }}")), EDGES);
    assert_eq!(
        numbers(r#"do Main.show("-12x3".intValue()); do Main.show("".intValue());"#),
        [-12, 0]
    );
}

#[test]
fn freed_blocks_are_merged_in_any_order() {
    for order in ["abc", "acb", "bac", "bca", "cab", "cba"] {
        let free: String = order
            .chars()
            .map(|block| format!("do {block}.dispose();"))
            .collect();
        let body = format!(
            "let a = Array.new(4000); let b = Array.new(4000); let c = Array.new(4000); let i = Array.new(1);
            {free} do Main.show(Array.new(12000) - a);"
        );
        assert_eq!(numbers(&body), [0], "{order}");
    }
}

#[test]
fn misuse_gives_the_courses_codes() {
    let cases = [
        (1, "Sys.wait(-1)"),
        (2, "Array.new(0)"),
        (3, "Math.divide(1, 0)"),
        (4, "Math.sqrt(-1)"),
        (5, "Memory.alloc(-1)"),
        (6, "Memory.alloc(32767)"),
        (7, "Screen.drawPixel(512, 0)"),
        (8, "Screen.drawLine(0, 0, 0, -1)"),
        (9, "Screen.drawRectangle(5, 5, 4, 5)"),
        (12, "Screen.drawCircle(0, 256, 1)"),
        (13, "Screen.drawCircle(9, 9, 10)"),
        (14, "String.new(-1)"),
        (15, r#""ab".charAt(2)"#),
        (16, r#""ab".setCharAt(-1, 0)"#),
        (17, r#""ab".appendChar(65)"#),
        (18, r#""".eraseLastChar()"#),
        (19, r#""ab".setInt(-10)"#),
        (20, "Output.moveCursor(23, 0)"),
    ];
    for (code, call) in cases {
        let End::Fault(fault) = run(&format!("do {call};")).end else {
            panic!("{call} was allowed")
        };
        assert!(
            fault.message.ends_with(&format!("(Sys.error {code})")),
            "{call}: {}",
            fault.message
        );
    }
}

/// The black pixels after `body`, row by row.
fn drawn(body: &str) -> Vec<(usize, usize)> {
    let memory = run(body).memory;
    let is_black = |at: &usize| memory[usize::from(SCREEN - HEAP) + at / 16] >> (at % 16) & 1 == 1;
    (0..Screen::WIDTH * Screen::HEIGHT)
        .filter(is_black)
        .map(|at| (at % Screen::WIDTH, at / Screen::WIDTH))
        .collect()
}

#[test]
fn rectangles_cover_exactly_their_pixels() {
    for (left, right) in [(0, 511), (3, 3), (15, 16), (16, 31), (17, 30), (5, 70)] {
        let expected: Vec<_> = (254..256)
            .flat_map(|y| (left..=right).map(move |x| (x, y)))
            .collect();
        assert_eq!(
            drawn(&format!(
                "do Screen.drawRectangle({left}, 254, {right}, 255);"
            )),
            expected
        );
    }
    let erase = "do Screen.setColor(false); do Screen.drawRectangle(1, 0, 39, 0);";
    assert_eq!(
        drawn(&format!("do Screen.drawLine(40, 0, 0, 0); {erase}")),
        [(0, 0), (40, 0)]
    );
}

#[test]
fn a_line_is_the_same_from_either_end() {
    let shallow = [(14, 0), (15, 1), (16, 1), (17, 2), (18, 2)];
    assert_eq!(drawn("do Screen.drawLine(14, 0, 18, 2);"), shallow);
    assert_eq!(drawn("do Screen.drawLine(18, 2, 14, 0);"), shallow);
    assert_eq!(
        drawn("do Screen.drawLine(14, 4, 16, 0);"),
        [(16, 0), (15, 1), (15, 2), (14, 3), (14, 4)]
    );
}
