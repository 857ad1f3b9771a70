//! Statements that are not guarded as they seem to be: `-Wmisleading-indentation`, `-Wempty-body`, `-Wdangling-else`
//! and `-Wmultistatement-macros`.

use quad_base::{Diagnostic, Loc, SourceMap, Warning};
use quad_c_preprocess::{Punct, Token, TokenKind};

use super::Linter;
use crate::ast::{StmtId, StmtKind};

/// A keyword, and the statement without braces that it controls.
pub(crate) struct Guard {
    pub keyword: &'static str,
    pub loc: Loc,
    /// The first token of the statement.
    pub first: Token,
    /// The token after the statement, which is not `else`.
    pub next: Token,
}

/// Where a token stands. Columns count tabs to the next multiple of eight.
struct Place {
    line: u32,
    column: usize,
    /// The column of the first token on its line.
    indent: usize,
}

fn place(sources: &SourceMap, loc: Loc) -> Option<Place> {
    let (_, line) = sources.file_and_line(loc)?;
    let (column, indent) = sources.visual_columns(loc)?;
    Some(Place {
        line,
        column,
        indent,
    })
}

pub fn check(lint: &mut Linter, guard: &Guard) {
    let next = guard.next;
    let is_empty = guard.first.is(Punct::Semicolon);
    // A macro that expands to nothing leaves a `;` too, which gcc counts alike.
    if is_empty && matches!(guard.keyword, "if" | "else") {
        let message = format!("this ';' is the whole body of the '{}'", guard.keyword);
        let mut diagnostic = Diagnostic::named(Warning::EmptyBody, guard.first.loc, message);
        let before = lint
            .session
            .sources
            .line_around(guard.first.loc)
            .map(|line| line.0.trim_ascii());
        let follows_guard = before.is_some_and(|before| {
            before.ends_with(guard.keyword.as_bytes()) || before.ends_with(b")")
        });
        let sources = &lint.session.sources;
        if follows_guard
            && sources.latest_expansions().take(8).all(|expansion| {
                expansion.used_at < guard.loc || expansion.used_at > guard.first.loc
            })
        {
            diagnostic = diagnostic
                .with_help("remove it, or write '{}' if nothing is to be done")
                .with_edit(guard.first.loc.into(), "");
        } else if lint.session.warnings.is_unasked(Warning::EmptyBody) {
            return;
        }
        lint.session.report(diagnostic);
    }
    if guard.keyword == "do"
        || next.is(Punct::RightBrace)
        || next.is(Punct::Semicolon)
        || next.kind == TokenKind::End
    {
        return;
    }
    if guard.first.loc.is_expanded() && next.loc.is_expanded() {
        macro_statements(lint, guard, next);
    }
    if lint.session.wants(Warning::MisleadingIndentation)
        && is_misleading(&lint.session.sources, guard, next) == Some(true)
    {
        let message = format!("this '{}' guards only one statement", guard.keyword);
        let diagnostic = Diagnostic::named(
            Warning::MisleadingIndentation,
            guard.loc.span(guard.keyword.len()),
            message,
        );
        let help = if is_empty {
            "remove the ';' that ends it"
        } else {
            "put braces around all that it should guard"
        };
        lint.session.report(
            diagnostic
                .with_note(next.loc, "this one is laid out as if it were guarded too")
                .with_help(help),
        );
    }
}

fn is_misleading(sources: &SourceMap, guard: &Guard, next: Token) -> Option<bool> {
    if guard.loc.is_expanded()
        || guard.first.loc.is_expanded()
            && next.loc.is_expanded()
            && sources.use_site(guard.first.loc) == sources.use_site(next.loc)
    {
        return None;
    }
    let (first_loc, next_loc) = (
        sources.use_site(guard.first.loc),
        sources.use_site(next.loc),
    );
    if first_loc <= guard.loc || next_loc <= first_loc {
        return None;
    }
    let after = place(sources, next_loc)?;
    let keyword = place(sources, guard.loc)?;
    if after.column <= keyword.indent && !next.is(Punct::LeftBrace) {
        return None;
    }
    let body = place(sources, first_loc)?;
    let (_, text) = sources.text_around(guard.loc)?;
    let between = text.get(..next_loc.bytes_after(guard.loc) as usize)?;
    let is_empty = guard.first.is(Punct::Semicolon);
    let looks_guarded = if after.line == body.line {
        // if (x) a(); b();
        body.line > keyword.line || keyword.column == keyword.indent && !is_empty
    } else if after.column != after.indent {
        false
    } else if is_empty {
        // while (x);
        //     a();
        body.line == keyword.line
            && (after.column > keyword.indent
                || next.is(Punct::LeftBrace) && after.column == keyword.indent)
    } else {
        body.column == after.column && body.column > keyword.column
    };
    // A directive, or a line that is set back, makes the layout mean something else.
    let interrupts = |line: &[u8]| {
        let text = line.trim_ascii_start();
        text.starts_with(b"#")
            || !text.is_empty()
                && quad_base::text::visual_width(&line[..line.len() - text.len()])
                    < after.column.min(body.indent)
    };
    Some(looks_guarded && !between.split(|&byte| byte == b'\n').skip(1).any(interrupts))
}

/// `if (x) SWAP(a, b);`, where the macro has several statements and no braces.
fn macro_statements(lint: &mut Linter, guard: &Guard, next: Token) {
    let sources = &lint.session.sources;
    let chain = |loc| {
        std::iter::successors(sources.expansion(loc), |expansion| {
            sources.expansion(expansion.used_at)
        })
    };
    let Some(shared) = sources.expansion(next.loc) else {
        return;
    };
    let holds = |loc| chain(loc).any(|expansion| std::ptr::eq(expansion, shared));
    // A guard in a macro's argument has a place after the macro's name.
    if holds(guard.first.loc) && !guard.loc.is_expanded() && guard.loc < sources.use_site(next.loc)
    {
        let message = format!(
            "this macro has several statements, and the '{}' guards only the first",
            guard.keyword
        );
        lint.advise(
            Warning::MultistatementMacros,
            guard.first.loc,
            message,
            "wrap the macro's body in 'do { ... } while (0)'",
        );
    }
}

/// `if (a) if (b) x(); else y();`
pub fn dangling_else(lint: &mut Linter, mut then: StmtId, loc: Loc) {
    let ast = &lint.unit.ast;
    loop {
        then = match ast.stmts[then].kind {
            StmtKind::While { body, .. } | StmtKind::For { body, .. } => body,
            // A `for` is in a block that has no braces.
            StmtKind::Block { items, .. }
                if let Some(&last) = ast.items[items].last()
                    && ast.stmts[last].loc == ast.stmts[then].loc =>
            {
                last
            }
            StmtKind::If {
                otherwise: Some(_), ..
            } => break,
            _ => return,
        };
    }
    let diagnostic = Diagnostic::named(
        Warning::DanglingElse,
        loc.span("if".len()),
        "the 'else' below does not belong to this 'if'",
    );
    let diagnostic = diagnostic.with_note(
        ast.stmts[then].loc.span("if".len()),
        "it belongs to this one",
    );
    lint.session
        .report(diagnostic.with_help("add braces to show what is meant"));
}
