//! The typed syntax tree of C.

use quad_base::limits::with_stack;
use quad_base::{Listing, Loc, RowKind, Session};
use quad_c_frontend::ast::{CastKind, ExprId, ExprKind, InitializerId, StmtId, StmtKind};
use quad_c_frontend::constant::{Constant, Evaluator};
use quad_c_frontend::types::Ty;
use quad_c_frontend::unit::{DeclId, LabelId};
use quad_c_frontend::{FunctionBody, Unit};
use quad_driver::{Compilation, Error, Syntax};
use rustc_hash::FxHashMap;

use crate::View;

/// The most bytes of a string that a node quotes.
const QUOTED_BYTES: usize = 60;

pub fn ast(view: &View, compilation: &Compilation) -> Result<Listing, Error> {
    let Syntax { unit, bodies } = compilation.syntax().valid().ok_or(Error::Reported)?;
    let session = &compilation.syntax().session;
    let mut tree = Tree {
        unit,
        session,
        listing: Listing::default(),
        cases: FxHashMap::default(),
    };
    let is_own = |decl: DeclId| view.shows(unit.decls[decl].loc, session);
    // Ids of declarations in a body grow with its place in the file.
    let mut bodies = bodies.iter().filter(|body| is_own(body.decl)).peekable();
    for &(decl, initializer) in unit.initialized.iter().filter(|(decl, _)| is_own(*decl)) {
        while let Some(body) =
            bodies.next_if(|body| body.decls.iter().next().is_none_or(|first| first < decl))
        {
            tree.function(0, body);
        }
        tree.listing.set_function(None);
        tree.variable(0, decl, Some(initializer));
    }
    for body in bodies {
        tree.function(0, body);
    }
    Ok(tree.listing)
}

struct Tree<'a> {
    unit: &'a Unit,
    session: &'a Session,
    listing: Listing,
    /// What each label of a `switch` says.
    cases: FxHashMap<LabelId, String>,
}

impl Tree<'_> {
    fn type_name(&self, ty: Ty) -> String {
        self.unit.type_name(ty, &self.session.names)
    }

    fn name(&self, decl: DeclId) -> String {
        let name = self.session.names.text(self.unit.decls[decl].name);
        if name.is_empty() {
            "(unnamed)".into()
        } else {
            name.into()
        }
    }

    fn label(&self, label: LabelId) -> String {
        self.session.names.text(self.unit.labels[label].name).into()
    }

    fn declared(&mut self, depth: u32, kind: &str, id: DeclId) {
        let decl = &self.unit.decls[id];
        self.typed(
            depth,
            format!("{kind} {}", self.name(id)),
            decl.ty,
            decl.loc,
        );
    }

    fn typed(&mut self, depth: u32, node: String, ty: Ty, loc: Loc) {
        let ty = self.type_name(ty);
        self.listing
            .push(depth, format!("{node} : {ty}"), loc)
            .field("node", node)
            .field("type", ty);
    }

    fn function(&mut self, depth: u32, body: &FunctionBody) {
        if depth == 0 {
            self.listing.set_function(Some(&self.name(body.decl)));
        }
        self.declared(depth, "function", body.decl);
        if let Some(row) = self.listing.rows.last_mut() {
            row.mark(RowKind::Heading);
        }
        for &param in body.params.iter() {
            self.declared(depth + 1, "parameter", param);
        }
        for nested in &body.nested {
            with_stack(|| self.function(depth + 1, nested));
        }
        self.statement(depth + 1, body.body);
    }

    fn variable(&mut self, depth: u32, decl: DeclId, initializer: Option<InitializerId>) {
        self.declared(depth, "variable", decl);
        if let Some(initializer) = initializer {
            self.initializer(depth + 1, initializer, self.unit.decls[decl].ty);
        }
    }

    fn initializer(&mut self, depth: u32, initializer: InitializerId, whole: Ty) {
        for store in &self.unit.ast.initializers[initializer].stores {
            let bits = store
                .bit_field
                .map_or(String::new(), |field| format!(", bit {}", field.shift));
            let place = format!("at byte {}{bits}", store.offset);
            match store.value {
                Some(value) if store.ty.bare() == whole.bare() => self.expression(depth, value),
                Some(value) => {
                    self.typed(depth, place, store.ty, self.unit.ast.exprs[value].loc);
                    self.expression(depth + 1, value);
                }
                None => self.typed(depth, format!("clear {place}"), store.ty, Loc::NONE),
            }
        }
    }

    fn statement(&mut self, depth: u32, id: StmtId) {
        use StmtKind::*;
        let ast = &self.unit.ast;
        let stmt = ast.stmts[id];
        let (text, exprs, bodies): (String, Vec<ExprId>, Vec<StmtId>) = match stmt.kind {
            Null => ("empty".into(), vec![], vec![]),
            Expr(expr) => return self.expression(depth, expr),
            Block { items, .. } => ("block".into(), vec![], ast.items[items].to_vec()),
            Declare {
                decl, initializer, ..
            } => return self.variable(depth, decl, initializer),
            If {
                condition,
                then,
                otherwise,
            } => {
                let text = if otherwise.is_some() { "if-else" } else { "if" };
                (
                    text.into(),
                    vec![condition],
                    [then].into_iter().chain(otherwise).collect(),
                )
            }
            While { condition, body } => ("while".into(), vec![condition], vec![body]),
            DoWhile { body, condition } => ("do-while".into(), vec![condition], vec![body]),
            For {
                condition,
                step,
                body,
            } => {
                let mut text = "for, with".to_owned();
                if condition.is_some() {
                    text += " condition,";
                }
                if step.is_some() {
                    text += " step,";
                }
                (
                    text + " body",
                    condition.into_iter().chain(step).collect(),
                    vec![body],
                )
            }
            Switch {
                value,
                body,
                switch,
            } => {
                for case in &ast.switches[switch].cases {
                    let high = if case.low == case.high {
                        String::new()
                    } else {
                        format!(" ... {}", case.high)
                    };
                    self.cases
                        .insert(case.label, format!("case {}{high}", case.low));
                }
                if let Some(label) = ast.switches[switch].default {
                    self.cases.insert(label, "default".into());
                }
                ("switch".into(), vec![value], vec![body])
            }
            Label(label) => (
                self.cases
                    .remove(&label)
                    .unwrap_or_else(|| format!("label {}", self.label(label))),
                vec![],
                vec![],
            ),
            Goto(label) => (format!("goto {}", self.label(label)), vec![], vec![]),
            IndirectGoto(target) => ("goto *".into(), vec![target], vec![]),
            Break => ("break".into(), vec![], vec![]),
            Continue => ("continue".into(), vec![], vec![]),
            Return(value) => ("return".into(), value.into_iter().collect(), vec![]),
            Asm(asm) => {
                let asm = &ast.asms[asm];
                (
                    format!("asm {:?}", asm.template),
                    asm.outputs
                        .iter()
                        .chain(&asm.inputs)
                        .map(|operand| operand.expr)
                        .collect(),
                    vec![],
                )
            }
            Yield(value) => ("value of the block".into(), vec![value], vec![]),
        };
        self.listing
            .push(depth, &text, stmt.loc)
            .field("node", text);
        for expr in exprs {
            self.expression(depth + 1, expr);
        }
        for body in bodies {
            with_stack(|| self.statement(depth + 1, body));
        }
    }

    fn expression(&mut self, depth: u32, id: ExprId) {
        let expr = self.unit.ast.exprs[id];
        self.typed(depth, self.describe(id), expr.ty, expr.loc);
        with_stack(|| match expr.kind {
            ExprKind::Statements(block) => self.statement(depth + 1, block),
            ExprKind::CompoundLiteral { initializer, .. } => {
                self.initializer(depth + 1, initializer, expr.ty)
            }
            _ => self
                .unit
                .ast
                .for_each_operand(id, |operand| self.expression(depth + 1, operand)),
        });
    }

    fn describe(&self, id: ExprId) -> String {
        use ExprKind::*;
        let types = &self.unit.types;
        let expr = self.unit.ast.exprs[id];
        match expr.kind {
            Integer(_) | Bits(_) => {
                match (Evaluator::new(self.unit).value(id), types.float(expr.ty)) {
                    (Some(Constant::Number(bits)), Some(kind)) => {
                        format!(
                            "constant {}",
                            quad_ir::eval::format_float(types.format(kind), bits as u128)
                        )
                    }
                    (Some(Constant::Number(bits)), _)
                        if let Some(kind) = types.decimal(expr.ty) =>
                    {
                        format!(
                            "constant {}",
                            quad_c_frontend::constant::Decimal::decode(bits as u128, kind)
                        )
                    }
                    (Some(Constant::Number(number)), _) if types.is_signed(expr.ty) => {
                        format!("constant {number}")
                    }
                    (Some(Constant::Number(number)), _) => format!("constant {}", number as u128),
                    _ => "constant".into(),
                }
            }
            Enumerator(decl) => format!("enumerator {}", self.name(decl)),
            Name(decl) => format!("name {}", self.name(decl)),
            String(string) => {
                let bytes = &self.unit.strings[string];
                let shown = &bytes[..(bytes.len() - 1).min(QUOTED_BYTES)];
                let ellipsis = if shown.len() + 1 < bytes.len() {
                    "..."
                } else {
                    ""
                };
                format!("string \"{}\"{ellipsis}", shown.escape_ascii())
            }
            Member { member, .. } => format!(
                "member .{}",
                types.members[member]
                    .name
                    .map_or("(unnamed)".into(), |name| self.session.names.text(name))
            ),
            Cast {
                is_explicit: true, ..
            } => "cast".into(),
            Cast {
                kind: CastKind::Load,
                ..
            } => "implicit load".into(),
            Cast {
                kind: CastKind::Decay,
                ..
            } => "implicit decay to pointer".into(),
            Cast { .. } => "implicit conversion".into(),
            LabelAddress(label) => format!("address of label {}", self.label(label)),
            Unary(op, _) => format!("unary {}", op.spelling()),
            Binary { op, .. } => format!("binary {}", op.spelling()),
            Compare(op, ..) => format!("comparison {}", op.spelling()),
            PointerOffset { is_subtraction, .. } => {
                format!("pointer {}", if is_subtraction { "-" } else { "+" })
            }
            Part { is_imaginary, .. } => {
                format!("{} part", if is_imaginary { "imaginary" } else { "real" })
            }
            Update { is_postfix, .. } => format!(
                "update, giving the {} value",
                if is_postfix { "old" } else { "new" }
            ),
            Builtin { builtin, .. } => format!("builtin {builtin:?}"),
            SizeOf(ty) => format!("size of {}", self.type_name(ty)),
            Error => "error".into(),
            Deref(_) => "dereference *".into(),
            Subscript { .. } | Lane { .. } => "subscript []".into(),
            CompoundLiteral { .. } => "compound literal".into(),
            AddressOf(_) => "address of &".into(),
            PointerDifference(..) => "pointer difference -".into(),
            And(..) => "logical &&".into(),
            Or(..) => "logical ||".into(),
            Comma(..) => "comma".into(),
            Conditional { .. } => "conditional ?:".into(),
            Assign { .. } => "assignment =".into(),
            Let { .. } => "evaluate once".into(),
            OldValue => "the old value".into(),
            Bound => "the operand".into(),
            Call { .. } => "call".into(),
            Complex(..) => "complex number".into(),
            Statements(_) => "statement expression".into(),
        }
    }
}
