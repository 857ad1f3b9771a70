use quad_base::Session;
use quad_c_preprocess::literal::{self, Encoding, IntegerLiteral, Length};
use quad_c_preprocess::{Standard, Token};

use crate::{messages, strict, tokens};

fn read<T>(source: &str, value: impl Fn(Token, &mut Session) -> T) -> (T, String) {
    let mut session = Session::default();
    let token = tokens(source, &strict(Standard::C23), &mut session)[0];
    (value(token, &mut session), messages(&session))
}

#[test]
fn integers_have_values_and_suffixes() {
    let expected = IntegerLiteral {
        value: 1000,
        is_decimal: true,
        is_unsigned: true,
        length: Length::LongLong,
        is_imaginary: false,
    };
    assert_eq!(
        read("1'000LLu", literal::integer),
        (expected, String::new())
    );
    for (source, value, message) in [
        ("0", 0, ""),
        ("0XfF", 255, ""),
        ("0x10000000000000000wb", 1 << 64, ""),
        (
            "0x10000000000000001",
            1,
            "1: integer constant is too large for its type",
        ),
        ("08", 0, "1: invalid digit '8' in octal constant"),
        ("1lL", 0, "1: invalid suffix 'lL' on integer constant"),
        ("0x", 0, "1: invalid suffix 'x' on integer constant"),
    ] {
        assert_eq!(
            read(source, |token, session| literal::integer(token, session)
                .value),
            (value, message.into())
        );
    }
    assert_eq!(
        ["09.", "1e3", "0x1p0", "0x1e3", "1L"].map(|text| literal::is_floating(text.as_bytes())),
        [true, true, true, false, false]
    );
}

#[test]
fn characters_have_values() {
    for (source, value, message) in [
        (r"'\n'", 10, ""),
        (r"'\xff'", -1, ""),
        (r"u8'\xff'", 255, ""),
        (r"L'\xffffffff'", -1, ""),
        ("U'😀'", 0x1f600, ""),
        ("'ab'", 0x6162, "1: multi-character character constant"),
        (r"'\400'", 0, "1: escape sequence is out of range"),
        (r"'\q'", 113, r"1: unknown escape sequence '\q'"),
        ("''", 0, "1: empty character constant"),
    ] {
        assert_eq!(
            read(source, |token, session| literal::character(
                token, false, session
            )
            .1),
            (value, message.into())
        );
    }
}

#[test]
fn strings_are_encoded() {
    let decode = |source, encoding| {
        read(source, |token, session| {
            let mut units = Vec::new();
            literal::decode(token, encoding, session, &mut units);
            units
        })
    };
    assert_eq!(
        decode(r#""\1012\u00e9""#, Encoding::Plain).0,
        "A2é".as_bytes()
    );
    assert_eq!(
        decode(r#"u"😀\x1234""#, Encoding::Utf16).0,
        [0x3d, 0xd8, 0x00, 0xde, 0x34, 0x12]
    );
    assert_eq!(decode(r#""é""#, Encoding::Wide).0, [0xe9, 0, 0, 0]);
    assert_eq!(
        decode(r#""\ud800""#, Encoding::Plain).1,
        r"1: '\ud800' is not a valid universal character"
    );
}
