use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use quad_base::Session;
use quad_base::text::source_text;
use quad_c_preprocess::{Options, PrintOptions, Standard, TokenKind, report_stray};

use crate::{check, messages, run_with, start, strict, tokens};

#[test]
fn the_longest_token_wins() {
    check(&[
        ("a+++++b x>>=y..z...w", "a ++ ++ + b x >>= y . . z ... w"),
        ("0xe+1 1.e-x .5p+ 1+2", "0xe+1 1.e-x .5p+ 1 + 2"),
        (
            "L'a' u8\"b\" u8'c' x\"d\\\"\" a$b",
            "L'a' u8\"b\" u8 'c' x \"d\\\"\" a$b",
        ),
        ("a/**/b/*/ */c//d\ne", "a b c e"),
        ("#define caf\\u00e9 1\ncafé 变量", "1 变量"),
        ("a /* b", "1: unterminated comment"),
    ]);
}

#[test]
fn dialects_differ() {
    let source = "??=define a ??/\n??< \"??!\"\na";
    assert_eq!(run_with(source, &strict(Standard::C11)), "{ \"|\"");
    assert_eq!(run_with("\"??!\"", &Options::default()), "\"??!\"");
    assert_eq!(
        run_with("1 //**/ 2 <: u'a'", &strict(Standard::C89)),
        "1 / 2 < : u 'a'"
    );
    assert_eq!(
        run_with("1 // 2\n// 3", &strict(Standard::C89)),
        "1: '//' comments are not allowed in ISO C90"
    );
    assert_eq!(
        run_with("1'000 u8'a'", &strict(Standard::C23)),
        "1'000 u8'a'"
    );
}

#[test]
fn a_trigraph_may_continue_a_token() {
    let source = format!("a |??! b ??'= c??/\nd 1??/\n2 e?f:g{}", " ".repeat(64));
    assert_eq!(
        run_with(source, &strict(Standard::C11)),
        "a || b ^= cd 12 e ? f : g"
    );
}

#[test]
fn a_splice_may_cut_a_universal_character_name() {
    let options = strict(Standard::C11);
    for name in [r"a\u00e9z", r"\u00e9z", r"a\U000000e9", r"1\u00e9"] {
        for at in 1..name.len() {
            let (before, after) = name.split_at(at);
            let spliced = format!("{before}\\\n{after}");
            assert_eq!(
                run_with(&spliced, &options),
                run_with(name, &options),
                "{spliced}"
            );
        }
    }
}

#[test]
fn files_work_as_people_save_them() {
    let clean = "#define a 1 \\\n + 2 // c\n#if a\na __LINE__\n#endif\n";
    for saved in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace("\\\n", "\\ \t\n"),
        clean.replace(' ', "\t\x0c"),
        format!("\u{feff}{}", clean.trim_end()),
        format!("{clean}\x1a"),
    ] {
        check(&[(&saved, "1 + 2 4")]);
    }
    let mut session = Session::default();
    let found = tokens(
        b"/* \xd6\xd0 */ \"\xe9\xff\"",
        &Options::default(),
        &mut session,
    );
    assert_eq!(session.names.bytes(found[0].symbol), b"\"\xe9\xff\"");
}

#[test]
fn other_files_and_characters_are_named() {
    let refusal = |bytes: &[u8]| source_text(bytes.to_vec()).unwrap_err().to_string();
    assert_eq!(
        refusal(b"\xff\xfei\0n\0"),
        "it is in UTF-16; save it as UTF-8"
    );
    assert_eq!(refusal(b"i\0n\0t\0"), "it is in UTF-16; save it as UTF-8");
    assert_eq!(
        refusal(b"\x7fELF\x02\x01\x01\0\0\0\0"),
        "it is a binary file, not source text"
    );

    let mut session = Session::default();
    let found = tokens(
        ["a；\n“\nb\u{a0}\n（\n\"open\n@\n".as_bytes(), b"\xd6\xd0"].concat(),
        &Options::default(),
        &mut session,
    );
    found
        .into_iter()
        .filter(|token| token.kind == TokenKind::Other)
        .for_each(|token| report_stray(&mut session, token));
    let expected = "1: stray full-width semicolon (U+FF1B) in program\n2: stray curly quote (U+201C) in program\n\
        3: stray no-break space (U+00A0) in program\n4: stray full-width '（' in program\n\
        5: missing terminating \" character\n6: stray '@' in program\n7: stray '\\xd6' in program";
    assert_eq!(messages(&session), expected);
}

/// Text made of fragments that readily run together, some of them macros.
fn soup() -> impl Strategy<Value = String> {
    let fragments = "a|L|u8|_123456789_12345|1|e|.|..|+|-|>|<|=|%|:|/|*|&|(|)|,| |        |\n|\"s\"|'\\''|/* c */|// c\n|é|M|F(|F(+)|E|E ";
    let soup = prop::collection::vec(
        prop::sample::select(fragments.split('|').collect::<Vec<_>>()),
        0..80,
    );
    soup.prop_map(|parts| {
        format!(
            "#define M -\n#define F(...) __VA_ARGS__\n#define E\n{} /**/\n{}\n",
            parts.concat(),
            ")".repeat(20)
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn splices_change_nothing(source in soup(), stride in 1..9usize) {
        let spliced = source.chars().enumerate().map(|(at, c)| if at % stride == 0 { format!("\\\n{c}") } else { c.into() });
        let without_lines = |text: String| text.replace(|c: char| c.is_ascii_digit() && text.contains(": "), "");
        let [plain, spliced] = [source.clone(), spliced.collect()].map(|text| without_lines(run_with(text, &Options::default())));
        prop_assert_eq!(plain, spliced);
    }

    /// The lexer's quick way needs room after a token, and sees only what lies right behind it.
    #[test]
    fn one_splice_of_any_spelling_changes_nothing(
        source in soup(),
        place in any::<prop::sample::Index>(),
        splice in prop::sample::select(&["\\\n", "\\ \n", "??/\n", "\\\n??/\n"][..]),
    ) {
        let places = Vec::from_iter(source.char_indices().map(|(at, _)| at));
        let (before, after) = source.split_at(*place.get(&places));
        let options = strict(Standard::C11);
        let plain = run_with(&source, &options);
        prop_assume!(!plain.contains(": "));
        prop_assert_eq!(run_with(format!("{before}{splice}{after}"), &options), plain);
    }

    #[test]
    fn printed_text_has_the_same_tokens(source in soup()) {
        let (options, mut session) = (Options::default(), Session::default());
        let printed = start(&source, &options, &mut session).print(PrintOptions::default(), &mut session);
        if !session.has_errors() {
            prop_assert_eq!(run_with(printed, &options), run_with(source, &options));
        }
    }
}
