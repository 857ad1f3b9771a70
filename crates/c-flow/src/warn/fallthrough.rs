//! `-Wimplicit-fallthrough`: one case runs on into the next, and nothing says that this is meant.

use quad_base::{Diagnostic, Loc, Symbol, Warning};
use quad_c_frontend::Unit;
use quad_c_frontend::ast::{Ast, StmtId, StmtKind};

use crate::walk::Walk;

/// How many bytes before a case are searched for a comment.
const SEARCHED: usize = 1000;

/// The items of a block are `before` and `after`, and the latter start with a case label.
pub fn check(walk: &mut Walk, before: &[StmtId], after: &[StmtId]) {
    let unit = walk.unit;
    let ast = &unit.ast;
    if !walk.state.is_reachable || !walk.session.may_want(Warning::ImplicitFallthrough) {
        return;
    }
    let Some(last) = last_statement(unit, before) else {
        return;
    };
    let is_case = |stmt: &&StmtId| match ast.stmts[**stmt].kind {
        StmtKind::Label(label) => unit.labels[label].name == Symbol::EMPTY,
        _ => false,
    };
    let next = after.iter().find(|stmt| !is_case(stmt));

    if next.is_none_or(|&next| does_nothing(ast, next)) || ends_with_mark(unit, last) {
        return;
    }
    let place = ast.stmts[culprit(unit, last)].loc;
    let last = ast.stmts[last].loc;
    let case = ast.stmts[after[0]].loc;
    let sources = &walk.session.sources;
    if has_comment(walk, sources.use_site(last), sources.use_site(case))
        || has_comment(walk, sources.spelling(last), sources.spelling(case))
    {
        return;
    }
    let finding = Diagnostic::named(
        Warning::ImplicitFallthrough,
        place,
        "after this, the next case runs too",
    );
    let help = "add 'break;', or the comment '/* fall through */' if it is meant";
    walk.report(
        finding
            .with_note(case, "the next case is here")
            .with_help(help),
    );
}

/// The last of `items`, or of the blocks that end them, apart from needless semicolons.
fn last_statement<'a>(unit: &'a Unit, mut items: &'a [StmtId]) -> Option<StmtId> {
    let ast = &unit.ast;
    let counts = |&&item: &&StmtId| {
        !matches!(ast.stmts[item].kind, StmtKind::Null)
            || unit.fallthroughs.contains(&ast.stmts[item].loc)
    };
    loop {
        let &last = items.iter().rfind(counts)?;
        match ast.stmts[last].kind {
            StmtKind::Block { items: inner, .. }
                if ast.items[inner].iter().any(|item| counts(&item)) =>
            {
                items = &ast.items[inner]
            }
            _ => return Some(last),
        }
    }
}

/// The statement to point at: in a chain of `if` and `else`, the last one, unless that jumps away.
fn culprit(unit: &Unit, mut stmt: StmtId) -> StmtId {
    while let StmtKind::If {
        otherwise: Some(otherwise),
        ..
    } = unit.ast.stmts[stmt].kind
        && let Some(last) = last_statement(unit, &[otherwise])
        && matches!(
            unit.ast.stmts[last].kind,
            StmtKind::Expr(_) | StmtKind::If { .. }
        )
    {
        stmt = last;
    }
    stmt
}

/// Whether some way through `stmt` ends with the attribute `fallthrough`, or with a label that other code jumps to.
fn ends_with_mark(unit: &Unit, stmt: StmtId) -> bool {
    let mut pending = vec![stmt];
    while let Some(stmt) = pending.pop() {
        match last_statement(unit, &[stmt]).map(|last| unit.ast.stmts[last].kind) {
            Some(StmtKind::Null | StmtKind::Label(_)) => return true,
            Some(StmtKind::If {
                then, otherwise, ..
            }) => pending.extend(otherwise.into_iter().chain([then])),
            Some(StmtKind::DoWhile { body, .. }) => pending.push(body),
            _ => {}
        }
    }
    false
}

fn does_nothing(ast: &Ast, mut stmt: StmtId) -> bool {
    loop {
        match ast.stmts[stmt].kind {
            StmtKind::Block { items, .. } if let Some(&first) = ast.items[items].first() => {
                stmt = first
            }
            StmtKind::Block { .. }
            | StmtKind::Null
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Goto(_)
            | StmtKind::Return(None) => return true,
            _ => return false,
        }
    }
}

/// Whether a comment between the two places says "fall through", in any spelling.
fn has_comment(walk: &Walk, start: Loc, end: Loc) -> bool {
    let Some((before, _)) = walk
        .session
        .sources
        .text_around(end)
        .filter(|_| start < end)
    else {
        return false;
    };
    let length = (end.bytes_after(start) as usize)
        .min(SEARCHED)
        .min(before.len());
    let text = String::from_utf8_lossy(&before[before.len() - length..]).to_lowercase();
    let Some(comment) = text.find("/*").into_iter().chain(text.find("//")).min() else {
        return false;
    };
    let says_so = text[comment..].split("fall").skip(1).any(|rest| {
        rest.trim_start_matches(['s', ' ', '\t', '-'])
            .starts_with("thr")
    });
    match walk.session.warnings.fallthrough_level {
        1 => true,
        5 => false,
        _ => says_so,
    }
}
