//! Statements become tests and jumps. The stack is empty between them.

use quad_base::limits::with_stack;
use quad_c_frontend::ast::{ExprId, InitializerId, StmtId, StmtKind};
use quad_c_frontend::unit::{DeclId, LabelId};

use crate::{Done, Generator};

fn user_label(label: LabelId) -> String {
    format!(".L.label.{}", label.index())
}

impl Generator<'_> {
    /// Jumps if the condition is false (`je`), or if it is true (`jne`).
    pub(crate) fn test(&mut self, condition: ExprId, jump: &str, target: &str) -> Done {
        self.value(condition)?;
        self.emit("cmp $0, %rax");
        self.emit(format!("{jump} {target}"));
        Ok(())
    }

    pub(crate) fn statement(&mut self, id: StmtId) -> Done {
        let ast = &self.unit.ast;
        self.loc = ast.stmts[id].loc;
        match ast.stmts[id].kind {
            StmtKind::Null => {}
            StmtKind::Expr(expr) | StmtKind::Yield(expr) => self.value(expr)?,
            StmtKind::Block { items, .. } => {
                for &item in &ast.items[items] {
                    with_stack(|| self.statement(item))?;
                }
            }
            StmtKind::Declare {
                cleanup: Some(_), ..
            } => self.refuse("attributes")?,
            StmtKind::Declare {
                decl, initializer, ..
            } => self.declare(decl, initializer)?,
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                let skip = self.new_label("else");
                self.test(condition, "je", &skip)?;
                self.statement(then)?;
                let Some(otherwise) = otherwise else {
                    self.place(&skip);
                    return Ok(());
                };
                let end = self.new_label("end");
                self.emit(format!("jmp {end}"));
                self.place(&skip);
                with_stack(|| self.statement(otherwise))?;
                self.place(&end);
            }
            StmtKind::While { condition, body } => {
                self.repeat(Some(condition), body, None, None)?
            }
            StmtKind::For {
                condition,
                step,
                body,
            } => self.repeat(condition, body, step, None)?,
            StmtKind::DoWhile { body, condition } => {
                self.repeat(None, body, None, Some(condition))?
            }
            StmtKind::Switch {
                value,
                body,
                switch,
            } => {
                let end = self.new_label("break");
                self.value(value)?;
                for case in &ast.switches[switch].cases {
                    if case.low != case.high {
                        return self.refuse("ranges of cases");
                    }
                    self.emit(format!("mov ${}, %rdi", case.low as i64));
                    self.emit("cmp %rdi, %rax");
                    self.emit(format!("je {}", user_label(case.label)));
                }
                self.emit(format!(
                    "jmp {}",
                    ast.switches[switch].default.map_or(end.clone(), user_label)
                ));
                self.breaks.push(end.clone());
                self.statement(body)?;
                self.breaks.pop();
                self.place(&end);
            }
            StmtKind::Label(label) => self.place(&user_label(label)),
            StmtKind::Goto(label) => self.emit(format!("jmp {}", user_label(label))),
            StmtKind::Break => self.emit(format!("jmp {}", self.breaks[self.breaks.len() - 1])),
            StmtKind::Continue => {
                self.emit(format!("jmp {}", self.continues[self.continues.len() - 1]))
            }
            StmtKind::Return(result) => {
                if let Some(result) = result {
                    self.require_scalar(ast.exprs[result].ty)?;
                    self.value(result)?;
                }
                self.emit(format!("jmp .L.return.{}", self.function));
            }
            StmtKind::IndirectGoto(_) => self.refuse("computed goto")?,
            StmtKind::Asm(_) => self.refuse("assembly")?,
        }
        Ok(())
    }

    /// Any of C's three loops. It tests `before` ahead of each turn, and `after` behind it.
    fn repeat(
        &mut self,
        before: Option<ExprId>,
        body: StmtId,
        step: Option<ExprId>,
        after: Option<ExprId>,
    ) -> Done {
        let start = self.new_label("loop");
        let next = self.new_label("continue");
        let end = self.new_label("break");
        self.place(&start);
        if let Some(condition) = before {
            self.test(condition, "je", &end)?;
        }
        self.breaks.push(end.clone());
        self.continues.push(next.clone());
        self.statement(body)?;
        self.breaks.pop();
        self.continues.pop();
        self.place(&next);
        if let Some(step) = step {
            self.value(step)?;
        }
        match after {
            Some(condition) => self.test(condition, "jne", &start)?,
            None => self.emit(format!("jmp {start}")),
        }
        self.place(&end);
        Ok(())
    }

    /// The front end has turned the braces of an initialiser into a list of stores.
    fn declare(&mut self, decl: DeclId, initializer: Option<InitializerId>) -> Done {
        let types = &self.unit.types;
        let ty = self.unit.decls[decl].ty;
        if types.is_variably_modified(ty) {
            return self.refuse("arrays of variable length");
        }
        if self.unit.align_of(decl) > 16 {
            return self.refuse("alignment beyond 16 bytes");
        }
        let (Some(initializer), Some(&distance)) = (initializer, self.frame.get(&decl)) else {
            return Ok(());
        };
        let initializer = &self.unit.ast.initializers[initializer];
        if initializer.repeats_values {
            return self.refuse("ranges in initialisers");
        }
        if !types.is_scalar(ty) {
            self.clear(distance, types.size(ty));
        }
        for store in &initializer.stores {
            let distance = distance - store.offset;
            let Some(value) = store.value else {
                self.clear(distance, types.size(store.ty));
                continue;
            };
            if store.bit_field.is_some() {
                return self.refuse("bit-fields");
            }
            self.emit(format!("lea -{distance}(%rbp), %rax"));
            self.push();
            self.value(value)?;
            // A string may be shorter or longer than the array that it fills.
            let is_shorter = types.size(self.unit.ast.exprs[value].ty) < types.size(store.ty);
            self.store(if is_shorter && types.is_array(store.ty) {
                self.unit.ast.exprs[value].ty
            } else {
                store.ty
            });
        }
        Ok(())
    }

    fn clear(&mut self, distance: u64, size: u64) {
        self.emit(format!("lea -{distance}(%rbp), %rdi"));
        self.emit(format!("mov ${size}, %rcx"));
        self.emit("mov $0, %al");
        self.emit("rep stosb");
    }
}
