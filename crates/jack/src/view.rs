//! The compiler's stages as listings, for `quad show`.

use quad_base::{Interner, Listing, Positions, RowKind, Session, Span, limits};
use quad_hack::translate::SourceComments;
use quad_hack::vm::{Command, Module, Origin};

use crate::Syntax;
use crate::ast::{Block, Class, Declaration, ExprId, ExprKind, Statement, StatementKind, UnaryOp};
use crate::symbols::{SymbolTable, Symbols};
use crate::token::{Keyword, TokenKind};

pub fn tokens(session: &Session, syntax: &Syntax) -> Listing {
    let mut listing = Listing::default();
    let mut positions = Positions::new(&session.sources);
    let word = |position: usize| {
        syntax
            .tokens
            .get(position)
            .map_or(String::new(), |token| token.kind.text(&session.names))
    };
    for (position, token) in syntax
        .tokens
        .iter()
        .enumerate()
        .filter(|(_, token)| token.kind != TokenKind::End)
    {
        match token.kind {
            // The class's name is its second token, and a subroutine's name its third.
            TokenKind::Keyword(Keyword::Constructor | Keyword::Function | Keyword::Method) => {
                listing.set_function(Some(&format!("{}.{}", word(1), word(position + 2))));
            }
            _ if position + 2 == syntax.tokens.len() => listing.set_function(None),
            _ => {}
        }
        let text = token.kind.text(&session.names);
        let text = if matches!(token.kind, TokenKind::String(_)) {
            format!("{text:?}")
        } else {
            text
        };
        let row = listing.push(
            0,
            format!(
                "{:<8} {:<16} {text}",
                positions.text(token.span.start),
                token.kind.category()
            ),
            token.span,
        );
        row.field("category", token.kind.category())
            .field("spelling", text);
    }
    listing
}

pub fn symbols(names: &Interner, class: &Class, symbols: &Symbols) -> Listing {
    let mut listing = Listing::default();
    let class_name = names.text(class.name.symbol);
    listing
        .push(0, format!("class {class_name}"), class.name.span)
        .mark(RowKind::Heading)
        .field("level", 0)
        .field("owner", &class_name);
    table(&mut listing, names, 1, &symbols.class);
    for (subroutine, variables) in class.subroutines.iter().zip(&symbols.subroutines) {
        let kind = subroutine.kind.text();
        let result = subroutine.result.text(names);
        let name = subroutine.name;
        let owner = format!("{class_name}.{}", names.text(name.symbol));
        listing.set_function(Some(&owner));
        listing
            .push(1, format!("{kind} {result} {owner}"), name.span)
            .mark(RowKind::Heading)
            .field("level", 1)
            .field("owner", owner);
        table(&mut listing, names, 2, variables);
    }
    listing
}

fn table(listing: &mut Listing, names: &Interner, depth: u32, table: &SymbolTable) {
    let row = |name: &str, ty: &str, kind: &str, index: &str| {
        format!("{name:<16} {ty:<12} {kind:<9} {index}")
    };
    if !table.variables.is_empty() {
        listing.comment(depth, row("name", "type", "kind", "index"), Span::default());
    }
    for variable in &table.variables {
        let name = names.text(variable.name.symbol);
        let ty = variable.ty.text(names);
        listing
            .push(
                depth,
                row(
                    &name,
                    &ty,
                    variable.kind.text(),
                    &variable.index.to_string(),
                ),
                variable.name.span,
            )
            .field("name", name)
            .field("type", ty)
            .field("storage", variable.kind.text())
            .field("place", variable.index);
    }
}

/// VM code, under the lines of Jack that made it.
pub fn vm(session: &Session, module: &Module) -> Listing {
    let mut listing = Listing::default();
    let mut comments = SourceComments::default();
    for line in &module.lines {
        if let Command::Function { name, .. } = line.command {
            listing.set_function(Some(&session.names.text(name)));
        }
        if module.origin != Origin::Text
            && !matches!(line.command, Command::Label(_))
            && let Some(comment) = comments.before(session, line.span)
        {
            listing.comment(0, comment, line.span);
        }
        let (depth, kind) = match line.command {
            Command::Function { .. } => (0, RowKind::Heading),
            Command::Label(_) => (0, RowKind::Label),
            _ => (2, RowKind::Item),
        };
        listing
            .push(depth, line.command.text(&session.names), line.span)
            .mark(kind);
    }
    listing
}

pub fn ast(session: &Session, class: &Class) -> Listing {
    let mut tree = Tree {
        names: &session.names,
        class,
        positions: Positions::new(&session.sources),
        listing: Listing::default(),
    };
    tree.node(
        0,
        format!("class {}", tree.names.text(class.name.symbol)),
        class.name.span,
    );
    tree.declarations(1, &class.variables);
    for subroutine in &class.subroutines {
        let result = subroutine.result.text(tree.names);
        let name = tree.names.text(subroutine.name.symbol);
        tree.listing.set_function(Some(&format!(
            "{}.{name}",
            tree.names.text(class.name.symbol)
        )));
        tree.node(
            1,
            format!("{} {result} {name}", subroutine.kind.text()),
            subroutine.name.span,
        );
        tree.declarations(2, &subroutine.parameters);
        tree.declarations(2, &subroutine.locals);
        for statement in &subroutine.body {
            tree.statement(2, statement);
        }
    }
    tree.listing
}

struct Tree<'a> {
    names: &'a Interner,
    class: &'a Class,
    positions: Positions<'a>,
    listing: Listing,
}

impl Tree<'_> {
    fn node(&mut self, depth: u32, text: impl std::fmt::Display, span: Span) {
        self.listing
            .push(
                depth,
                format!("{text}  <{}>", self.positions.text(span.start)),
                span,
            )
            .field("node", text);
    }

    fn declarations(&mut self, depth: u32, declarations: &[Declaration]) {
        for Declaration { kind, ty, name } in declarations {
            self.node(
                depth,
                format!(
                    "{} {} {}",
                    kind.text(),
                    ty.text(self.names),
                    self.names.text(name.symbol)
                ),
                name.span,
            );
        }
    }

    fn block(&mut self, depth: u32, role: &str, block: &Block, span: Span) {
        self.listing.push(depth, role, span).field("node", role);
        for statement in block {
            limits::with_stack(|| self.statement(depth + 1, statement));
        }
    }

    /// A node whose children are expressions.
    fn parent(
        &mut self,
        depth: u32,
        text: impl std::fmt::Display,
        span: Span,
        children: impl IntoIterator<Item = ExprId>,
    ) {
        self.node(depth, text, span);
        for child in children {
            limits::with_stack(|| self.expression(depth + 1, child));
        }
    }

    fn statement(&mut self, depth: u32, &Statement { ref kind, span }: &Statement) {
        match kind {
            StatementKind::Let { target, value } => {
                self.parent(depth, "let", span, [*target, *value])
            }
            StatementKind::Do(call) => self.parent(depth, "do", span, [*call]),
            StatementKind::Return(value) => self.parent(depth, "return", span, *value),
            StatementKind::Break => self.node(depth, "break", span),
            StatementKind::Continue => self.node(depth, "continue", span),
            StatementKind::If { arms, otherwise } => {
                for (position, arm) in arms.iter().enumerate() {
                    self.parent(
                        depth,
                        if position == 0 { "if" } else { "else if" },
                        arm.span,
                        [arm.condition],
                    );
                    self.block(depth + 1, "then", &arm.body, arm.span);
                }
                if let Some(block) = otherwise {
                    self.block(depth + 1, "else", block, span);
                }
            }
            StatementKind::While { condition, body } => {
                self.parent(depth, "while", span, [*condition]);
                self.block(depth + 1, "body", body, span);
            }
            StatementKind::For {
                start,
                condition,
                step,
                body,
            } => {
                self.parent(depth, "for", span, *condition);
                for (role, block) in [("start", start), ("step", step), ("body", body)] {
                    self.block(depth + 1, role, block, span);
                }
            }
        }
    }

    fn expression(&mut self, depth: u32, id: ExprId) {
        let expression = &self.class.expressions[id];
        let (text, children) = match expression.kind {
            ExprKind::Integer(value) => (format!("integer {value}"), vec![]),
            ExprKind::String(text) => (format!("string {:?}", self.names.text(text)), vec![]),
            ExprKind::Boolean(value) => (value.to_string(), vec![]),
            ExprKind::Null => ("null".into(), vec![]),
            ExprKind::This => ("this".into(), vec![]),
            ExprKind::Variable(name) => (format!("variable {}", self.names.text(name)), vec![]),
            ExprKind::Element { array, index } => ("element".into(), vec![array, index]),
            ExprKind::Unary(UnaryOp::Not, operand) => ("unary ~".into(), vec![operand]),
            ExprKind::Unary(UnaryOp::Negate, operand) => ("unary -".into(), vec![operand]),
            ExprKind::Binary(op, left, right) => {
                (format!("binary {}", op.text()), vec![left, right])
            }
            ExprKind::Call {
                receiver,
                name,
                ref arguments,
            } => {
                let (prefix, receiver) =
                    match receiver.map(|receiver| &self.class.expressions[receiver].kind) {
                        Some(ExprKind::Variable(prefix)) => {
                            (format!("{}.", self.names.text(*prefix)), None)
                        }
                        Some(_) => (".".into(), receiver),
                        None => (String::new(), None),
                    };
                (
                    format!("call {prefix}{}", self.names.text(name)),
                    receiver.iter().chain(arguments).copied().collect(),
                )
            }
        };
        self.parent(depth, text, expression.span, children);
    }
}
