//! Expressions. `value` puts what one is worth in `%rax`, and `address` puts there where it is.

use quad_base::limits::with_stack;
use quad_c_frontend::ast::{BinaryOp, CastKind, ExprId, ExprKind, UnaryOp};
use quad_c_frontend::constant::Constant;
use quad_c_frontend::types::{IntKind, Ty, TypeKind};
use quad_c_frontend::unit::{DeclId, Linkage};

use crate::{ARGUMENT_REGISTERS, Done, Generator};

impl Generator<'_> {
    fn require_covered(&self, ty: Ty) -> Done {
        match self.unit.types.kind(ty) {
            TypeKind::Float(_) | TypeKind::Decimal(_) | TypeKind::Complex(_) => {
                self.refuse("floating point")
            }
            TypeKind::Vector(..) => self.refuse("vectors"),
            TypeKind::Int(kind) if kind.is_precise() || kind.width() > 64 => {
                self.refuse(&format!("'{}'", kind.name()))
            }
            _ if ty.is(quad_c_frontend::types::Qualifiers::ATOMIC) => self.refuse("atomics"),
            _ if self.unit.types.is_variably_modified(ty) => {
                self.refuse("arrays of variable length")
            }
            _ => Ok(()),
        }
    }

    /// For arguments and results.
    pub(crate) fn require_scalar(&self, ty: Ty) -> Done {
        if self.unit.types.record(ty).is_some() {
            return self.refuse("passing or returning a struct by value");
        }
        self.require_covered(ty)
    }

    /// The instruction that widens a number to all of `%rax`, and the part of `%rax` that the number fills.
    fn widening(&self, ty: Ty) -> (&'static str, &'static str, &'static str) {
        match (self.unit.types.size(ty), self.unit.types.is_signed(ty)) {
            (1, true) => ("movsbq", "%al", "%rax"),
            (1, false) => ("movzbq", "%al", "%rax"),
            (2, true) => ("movswq", "%ax", "%rax"),
            (2, false) => ("movzwq", "%ax", "%rax"),
            (4, true) => ("movslq", "%eax", "%rax"),
            // Writing %eax clears the upper half.
            (4, false) => ("mov", "%eax", "%eax"),
            _ => ("mov", "%rax", "%rax"),
        }
    }

    /// Cuts `%rax` down to a type, and extends it again.
    fn wrap(&mut self, ty: Ty) {
        let (instruction, part, whole) = self.widening(ty);
        if part != "%rax" && self.unit.types.is_integer(ty) {
            self.emit(format!("{instruction} {part}, {whole}"));
        }
    }

    /// Replaces the address in `%rax` with what is there.
    fn load(&mut self, ty: Ty) {
        if self.unit.types.is_scalar(ty) {
            let (instruction, _, whole) = self.widening(ty);
            self.emit(format!("{instruction} (%rax), {whole}"));
        }
    }

    pub(crate) fn store_number(&mut self, ty: Ty, place: &str) {
        self.emit(format!("mov {}, {place}", self.widening(ty).1));
    }

    /// Stores `%rax` at the address on top of the stack.
    pub(crate) fn store(&mut self, ty: Ty) {
        self.pop("%rdi");
        if self.unit.types.is_scalar(ty) {
            return self.store_number(ty, "(%rdi)");
        }
        self.emit("mov %rax, %rsi");
        self.emit(format!("mov ${}, %rcx", self.unit.types.size(ty)));
        self.emit("rep movsb");
    }

    fn address_of_name(&mut self, id: DeclId) -> Done {
        let decl = &self.unit.decls[id];
        if let Some(distance) = self.frame.get(&id) {
            self.emit(format!("lea -{distance}(%rbp), %rax"));
        } else if decl.is_thread_local() {
            self.refuse("thread-local variables")?;
        } else if decl.linkage == Linkage::Internal && self.session.sources.is_system(decl.loc) {
            self.refuse("what a system header defines")?;
        } else if decl.linkage == Linkage::External
            && decl.state != quad_c_frontend::unit::State::Defined
        {
            // It may be in a shared library, so its address is in a table that the loader fills.
            self.emit(format!("mov {}@GOTPCREL(%rip), %rax", self.symbol(id)));
        } else {
            self.emit(format!("lea {}(%rip), %rax", self.symbol(id)));
        }
        Ok(())
    }

    fn address(&mut self, id: ExprId) -> Done {
        match self.unit.ast.exprs[id].kind {
            ExprKind::Name(decl) => self.address_of_name(decl)?,
            ExprKind::String(string) => {
                let label = self.string_label(string);
                self.emit(format!("lea {label}(%rip), %rax"));
            }
            ExprKind::Deref(pointer) => self.value(pointer)?,
            ExprKind::Subscript { pointer, index } => self.step(pointer, index, "add")?,
            ExprKind::Member { base, member, .. } => {
                let member = &self.unit.types.members[member];
                if member.bit_field.is_some() {
                    return self.refuse("bit-fields");
                }
                self.value(base)?;
                self.emit(format!("add ${}, %rax", member.offset));
            }
            ExprKind::CompoundLiteral { .. } => self.refuse("compound literals")?,
            _ => self.refuse("this kind of expression")?,
        }
        Ok(())
    }

    /// Puts the left operand in `%rax`, and the right in `%rdi`.
    fn operands(&mut self, left: ExprId, right: ExprId) -> Done {
        self.value(right)?;
        self.push();
        self.value(left)?;
        self.pop("%rdi");
        Ok(())
    }

    fn pointee_size(&self, pointer: ExprId) -> u64 {
        let types = &self.unit.types;
        let pointee = types.pointee(self.unit.ast.exprs[pointer].ty);
        pointee
            .filter(|&ty| !types.is_void(ty) && !types.is_function(ty))
            .map_or(1, |ty| types.size(ty))
    }

    /// A pointer moves by whole elements.
    fn step(&mut self, pointer: ExprId, index: ExprId, instruction: &str) -> Done {
        self.operands(pointer, index)?;
        self.emit(format!("imul ${}, %rdi", self.pointee_size(pointer)));
        self.emit(format!("{instruction} %rdi, %rax"));
        Ok(())
    }

    fn binary(&mut self, op: BinaryOp, is_signed: bool) {
        let instructions: &[&str] = match op {
            BinaryOp::Add => &["add %rdi, %rax"],
            BinaryOp::Subtract => &["sub %rdi, %rax"],
            BinaryOp::Multiply => &["imul %rdi, %rax"],
            BinaryOp::Divide if is_signed => &["cqo", "idiv %rdi"],
            BinaryOp::Divide => &["mov $0, %rdx", "div %rdi"],
            BinaryOp::Remainder if is_signed => &["cqo", "idiv %rdi", "mov %rdx, %rax"],
            BinaryOp::Remainder => &["mov $0, %rdx", "div %rdi", "mov %rdx, %rax"],
            BinaryOp::ShiftLeft => &["mov %rdi, %rcx", "shl %cl, %rax"],
            BinaryOp::ShiftRight if is_signed => &["mov %rdi, %rcx", "sar %cl, %rax"],
            BinaryOp::ShiftRight => &["mov %rdi, %rcx", "shr %cl, %rax"],
            BinaryOp::BitAnd => &["and %rdi, %rax"],
            BinaryOp::BitOr => &["or %rdi, %rax"],
            BinaryOp::BitXor => &["xor %rdi, %rax"],
        };
        for &instruction in instructions {
            self.emit(instruction);
        }
    }

    /// Compares `%rax` with `other`, and makes the answer 0 or 1.
    fn compare(&mut self, other: &str, condition: &str) {
        self.emit(format!("cmp {other}, %rax"));
        self.emit(format!("set{condition} %al"));
        self.emit("movzbq %al, %rax");
    }

    /// `&&` or `||`. The right operand is skipped if the left decides.
    fn logical(&mut self, left: ExprId, right: ExprId, jump: &str) -> Done {
        let end = self.new_label("decided");
        self.test(left, jump, &end)?;
        self.value(right)?;
        self.place(&end);
        self.compare("$0", "ne");
        Ok(())
    }

    /// `a += b` or `a++`. The stack holds `b`, the address of `a` and its old value while `result` is worked out.
    fn update(
        &mut self,
        target: ExprId,
        operand: ExprId,
        result: ExprId,
        is_postfix: bool,
    ) -> Done {
        let ty = self.unit.ast.exprs[target].ty;
        self.value(operand)?;
        self.push();
        self.value(target)?;
        self.push();
        self.load(ty);
        self.push();
        self.updates.push(self.depth);
        self.value(result)?;
        self.updates.pop();
        self.pop("%rdx");
        self.store(ty);
        self.pop("%rdi");
        if is_postfix {
            self.emit("mov %rdx, %rax");
        }
        Ok(())
    }

    /// Fetches what `update` has pushed, so many words before the old value.
    fn fetch(&mut self, words: usize) {
        let since = self.depth - self.updates[self.updates.len() - 1];
        self.emit(format!("mov {}(%rsp), %rax", 8 * (since + words)));
    }

    fn call(&mut self, callee: ExprId, arguments: &[ExprId]) -> Done {
        // %rsp must be a multiple of 16 at the call.
        let before = self.depth;
        if (before + arguments.len().saturating_sub(6)) % 2 == 1 {
            self.push();
        }
        for &argument in arguments.iter().rev() {
            self.require_scalar(self.unit.ast.exprs[argument].ty)?;
            self.value(argument)?;
            self.push();
        }
        let named = self
            .unit
            .ast
            .named_callee(callee)
            .filter(|&decl| self.unit.decls[decl].linkage == Linkage::External);
        if named.is_none() {
            self.value(callee)?;
            self.emit("mov %rax, %r10");
        }
        for register in ARGUMENT_REGISTERS.iter().take(arguments.len()) {
            self.pop(register);
        }
        // A function such as printf reads here how many arguments are floating.
        self.emit("mov $0, %rax");
        self.emit(format!(
            "call {}",
            named.map_or("*%r10".into(), |decl| self.symbol(decl))
        ));
        if self.depth > before {
            self.emit(format!("add ${}, %rsp", 8 * (self.depth - before)));
            self.depth = before;
        }
        Ok(())
    }

    /// The tree has a node for every load, so a name by itself stands for its address.
    pub(crate) fn value(&mut self, id: ExprId) -> Done {
        let expr = &self.unit.ast.exprs[id];
        let outer = std::mem::replace(&mut self.loc, expr.loc);
        self.require_covered(expr.ty)?;
        with_stack(|| {
            if expr.kind.is_designator() {
                self.address(id)
            } else {
                self.compute(id)
            }
        })?;
        self.loc = outer;
        Ok(())
    }

    fn compute(&mut self, id: ExprId) -> Done {
        let ast = &self.unit.ast;
        let types = &self.unit.types;
        let ty = ast.exprs[id].ty;
        let constant = |number: i128| {
            format!(
                "mov ${}, %rax",
                types.integer(ty).map_or(number, |kind| kind.wrap(number)) as i64
            )
        };
        match ast.exprs[id].kind {
            ExprKind::Integer(number) => self.emit(constant(number.into())),
            ExprKind::Enumerator(decl)
                if let Some(&Constant::Number(number)) = self.unit.constants.get(&decl) =>
            {
                self.emit(constant(number))
            }
            ExprKind::AddressOf(operand) => self.value(operand)?,
            ExprKind::Cast {
                kind: CastKind::ToUnion,
                ..
            } => self.refuse("casts to unions")?,
            ExprKind::Cast { kind, operand, .. } => {
                self.value(operand)?;
                match kind {
                    CastKind::Load => self.load(ty),
                    CastKind::Scalar if types.integer(ty) == Some(IntKind::Bool) => {
                        self.compare("$0", "ne")
                    }
                    CastKind::Scalar | CastKind::Retype => self.wrap(ty),
                    _ => {}
                }
            }
            ExprKind::Unary(op, operand) => {
                self.value(operand)?;
                match op {
                    UnaryOp::Negate => self.emit("neg %rax"),
                    UnaryOp::Complement => self.emit("not %rax"),
                    UnaryOp::Not => self.compare("$0", "e"),
                }
                self.wrap(ty);
            }
            ExprKind::Binary {
                op, left, right, ..
            } => {
                self.operands(left, right)?;
                self.binary(op, types.is_signed(ty));
                self.wrap(ty);
            }
            ExprKind::Compare(op, left, right) => {
                self.operands(left, right)?;
                let is_signed = types.is_signed(ast.exprs[left].ty);
                let conditions = if is_signed {
                    ["e", "ne", "l", "le", "g", "ge"]
                } else {
                    ["e", "ne", "b", "be", "a", "ae"]
                };
                self.compare("%rdi", conditions[op as usize]);
            }
            ExprKind::PointerOffset {
                pointer,
                index,
                is_subtraction,
            } => self.step(pointer, index, if is_subtraction { "sub" } else { "add" })?,
            ExprKind::PointerDifference(left, right) => {
                self.operands(left, right)?;
                self.binary(BinaryOp::Subtract, true);
                self.emit(format!("mov ${}, %rdi", self.pointee_size(left)));
                self.binary(BinaryOp::Divide, true);
            }
            ExprKind::And(left, right) => self.logical(left, right, "je")?,
            ExprKind::Or(left, right) => self.logical(left, right, "jne")?,
            ExprKind::Comma(left, right) => {
                self.value(left)?;
                self.value(right)?;
            }
            ExprKind::Conditional {
                condition,
                if_true,
                if_false,
            } => {
                let otherwise = self.new_label("else");
                let end = self.new_label("end");
                self.test(condition, "je", &otherwise)?;
                self.value(if_true)?;
                self.emit(format!("jmp {end}"));
                self.place(&otherwise);
                self.value(if_false)?;
                self.place(&end);
            }
            ExprKind::Assign { target, value, .. } => {
                self.value(target)?;
                self.push();
                self.value(value)?;
                self.store(ty);
            }
            ExprKind::Update {
                target,
                operand,
                result,
                is_postfix,
            } => self.update(target, operand, result, is_postfix)?,
            ExprKind::OldValue => self.fetch(0),
            ExprKind::Bound => self.fetch(2),
            ExprKind::Call { callee, arguments } => {
                self.require_scalar(ty)?;
                self.call(callee, &ast.arguments[arguments])?;
                self.wrap(ty);
            }
            // glibc's `assert` is one. A jump out of it could not know what is on the stack.
            ExprKind::Statements(block) if self.depth == 0 => self.statement(block)?,
            ExprKind::Statements(_) => self.refuse("statements inside an operand")?,
            ExprKind::Builtin { .. } => {
                self.refuse("builtins, such as those for variable arguments")?
            }
            _ => self.refuse("this kind of expression")?,
        }
        Ok(())
    }
}
