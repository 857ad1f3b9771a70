//! The preprocessor, through its public interface.

mod directives;
mod errors;
mod files;
mod lexing;
mod literals;
mod macros;

use quad_base::Session;
use quad_base::text::source_text;
use quad_c_preprocess::{Dialect, Options, Preprocessor, Standard, Token, TokenKind};

fn strict(standard: Standard) -> Options {
    Options {
        dialect: Dialect {
            standard,
            gnu: false,
        },
        ..Options::default()
    }
}

fn start(source: impl AsRef<[u8]>, options: &Options, session: &mut Session) -> Preprocessor {
    Preprocessor::new(
        "t.c",
        source_text(source.as_ref().to_vec()).unwrap(),
        options,
        session,
    )
}

fn tokens(source: impl AsRef<[u8]>, options: &Options, session: &mut Session) -> Vec<Token> {
    let (mut preprocessor, mut tokens) = (start(source, options, session), Vec::new());
    while tokens
        .pop_if(|token: &mut Token| token.kind == TokenKind::End)
        .is_none()
    {
        preprocessor.next_batch(session, &mut tokens);
    }
    tokens
}

/// The tokens with one space between them; or, if there are diagnostics, those, each as `line: message`.
fn run_with(source: impl AsRef<[u8]>, options: &Options) -> String {
    let mut session = Session::default();
    let tokens = tokens(source, options, &mut session);
    let spell = |token: &Token| match token.kind {
        TokenKind::Pragma => "<pragma".into(),
        TokenKind::PragmaEnd => ">".into(),
        _ => session.names.text(token.symbol),
    };
    match session.diagnostics() {
        [] => tokens.iter().map(spell).collect::<Vec<_>>().join(" "),
        _ => messages(&session),
    }
}

fn messages(session: &Session) -> String {
    let line = |loc| {
        session
            .sources
            .file_and_line(loc)
            .map_or(0, |(_, line)| line)
    };
    session
        .diagnostics()
        .iter()
        .map(|found| format!("{}: {}", line(found.span.start), found.message))
        .collect::<Vec<_>>()
        .join("\n")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(
            run_with(source, &Options::default()),
            *expected,
            "from:\n{source}"
        );
    }
}
