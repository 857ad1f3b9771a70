//! Calls, variable arguments and inline assembly.

use quad_fault::Check;
use quad_fault::words::{Class, Intent};
use quad_ir::{AsmOperand, Op, Passing, Type, Value};
use quad_runtime::contracts::{self, Contract, Gives, Special};
use quad_runtime::interface::{MOST_COMPANIONS, MOST_RESULTS, Site, Task};

use super::Rewriter;
use super::frame::{self, COMPANIONS, RESULTS, SITE, STAMP};
use crate::callees::Callee;
use crate::tables::Request;

/// The instructions by which a program makes a request of valgrind, without their spaces.
const CLIENT_REQUEST: &str =
    "rolq$3,%%rdi;rolq$13,%%rdirolq$61,%%rdi;rolq$51,%%rdixchgq%%rbx,%%rbx";

impl Rewriter<'_, '_, '_> {
    pub(super) fn call(&mut self, value: Value) {
        let Op::Call {
            signature,
            operands,
        } = self.op(value)
        else {
            unreachable!("it is a call");
        };
        let global = self.function().callee(value);
        let mut kind = self.emit.shared.callees.kind(global);
        let signature = self.function().signatures[signature].clone();
        let operands = self.function().operands[operands].to_vec();
        let (&callee, arguments) = operands.split_first().expect("a call has a callee");
        if global.is_some_and(|id| self.module.globals[id].name == quad_ir::VIOLATION) {
            return self.check_violation(arguments);
        }
        if kind == Callee::Builtin || self.own_frame(0).is_none() {
            return self.emit.builder.keep(value);
        }
        if !self.options.stamps_calls() {
            kind = Callee::Private;
        }
        let classes = frame::classes_of(&signature, self.options.target);
        let fixed = frame::fixed_values(&signature);
        let has_pointers = classes
            .iter()
            .any(|class| matches!(class, Class::Pointer | Class::Struct));
        if global.is_none() {
            self.require_defined(callee, "this call");
        }
        if kind == Callee::Library {
            self.require_defined_numbers(
                &arguments[..fixed.map_or(arguments.len(), |fixed| fixed as usize)],
                value,
            );
        }

        let is_announced = matches!(kind, Callee::Contract(_))
            || kind == Callee::Library && has_pointers && self.options.tracks_definedness();
        let has_values = is_announced || fixed.is_some() && self.options.stamps_calls();
        let mut flags = if has_values { Site::HAS_VALUES } else { 0 };
        if is_announced {
            flags |= Site::IS_ANNOUNCED;
        }
        if self.survey.is_used[value]
            || self.body.note(value).is_result_used
            || signature.has_aggregate_result()
        {
            flags |= Site::USES_RESULT;
        }
        let named = global.map(|id| &self.module.globals[id]);
        let (detail, hash) = self.emit.shared.tables.signature(&classes, fixed, named);
        let contract = match (kind, named) {
            (Callee::Contract(_), Some(global)) => contracts::number(&global.name),
            _ => 0,
        };
        let request = Request {
            task: Task::Call,
            flags,
            a: contract,
            b: 0,
            detail: Some(detail),
        };

        // What a library does with plain numbers needs no more.
        let is_plain = kind == Callee::Library && !has_pointers;
        let passed = if is_plain || !self.options.stamps_calls() {
            &[]
        } else {
            &arguments[..arguments.len().min(MOST_COMPANIONS)]
        };
        let words = self.words_for(value, passed, &signature, has_values);
        let frame = self
            .own_frame(words.len())
            .expect("a function that calls has a frame");
        let site = self.emit.site(request);
        self.emit.store(site, frame, SITE);
        for (index, &word) in words.iter().enumerate() {
            self.emit.store(word, frame, COMPANIONS + 8 * index);
        }
        if is_announced {
            let mut arguments = vec![frame];
            if matches!(kind, Callee::Contract(row) if contracts::TABLE[row].special == Some(Special::SetJump))
            {
                arguments.push(self.emit.builder.emit(Op::StackSave, Type::Ptr));
            }
            self.emit.perform_at(site, &arguments);
        }
        if kind != Callee::Private && !is_plain {
            let stamp = self.stamp(callee, hash);
            self.emit.store(stamp, frame, STAMP);
            self.clear_results(value, frame, &signature.result);
        }
        self.emit.builder.keep(value);
        self.state.shadows.forget_addresses();
        if self.function().calls_returns_twice {
            self.claim_innermost();
        }
        if is_plain || !self.options.stamps_calls() {
            return;
        }

        if let Callee::Contract(row) = kind
            && self.finish_simple_call(value, &contracts::TABLE[row], arguments, frame)
        {
            return;
        }
        // Afterwards the runtime has work only if the callee was not checked, and so has left the stamp.
        if contract != 0 || has_pointers && matches!(kind, Callee::Unknown | Callee::Library) {
            let request = Request {
                task: Task::AfterCall,
                ..request
            };
            let result = self.emit.as_word(value, quad_ir::Conversion::SignExtend);
            if kind == Callee::Unknown {
                let stamp = self.emit.load_word(frame, STAMP);
                self.emit.guard(stamp, request, &[frame, result]);
            } else {
                self.emit.perform(request, &[frame, result]);
            }
        }
        if self.wants_companion(value) {
            let companion = self.emit.load_word(frame, RESULTS);
            self.take_companion(value, companion);
        }
    }

    /// Gives the result of a library function its companion, if the runtime need not. Tells whether it has.
    fn finish_simple_call(
        &mut self,
        call: Value,
        contract: &Contract,
        arguments: &[Value],
        frame: Value,
    ) -> bool {
        let has_other_pointers = arguments
            .iter()
            .skip(contract.rules.len())
            .any(|&argument| self.ty(argument) == Type::Ptr);
        if has_other_pointers || !contract.is_done_before() {
            return false;
        }
        if !self.wants_companion(call) {
            return true;
        }
        let companion = match (self.ty(call), contract.gives) {
            (Type::Ptr, Gives::Into(index))
                if arguments
                    .get(index)
                    .is_some_and(|&argument| self.ty(argument) == Type::Ptr) =>
            {
                let identity = self.identity(arguments[index]);
                let none = self.emit.word(0);
                let bits = self.emit.bits(call);
                self.emit.builder.select(bits, identity, none)
            }
            (Type::Ptr, _) => return false,
            _ => self.emit.load_word(frame, RESULTS),
        };
        self.take_companion(call, companion);
        true
    }

    fn require_defined_numbers(&mut self, arguments: &[Value], call: Value) {
        let Some(id) = self.function().callee(call) else {
            return;
        };
        for (index, &argument) in arguments.iter().enumerate() {
            if self.mask(argument).is_some()
                && self.emit.checks(Check::Uninitialized)
                && !self.is_part_of_struct(argument)
            {
                self.require_defined(
                    argument,
                    &format!(
                        "argument {} of '{}'",
                        index + 1,
                        self.module.globals[id].name
                    ),
                );
            }
        }
    }

    /// Whether an argument is a piece of an aggregate, which may have padding or be a union.
    fn is_part_of_struct(&self, argument: Value) -> bool {
        match self.op(argument) {
            Op::Load { access, .. } => access.is_unaligned,
            _ => false,
        }
    }

    /// The companions of the arguments, and then their values if those are wanted.
    fn words_for(
        &mut self,
        call: Value,
        arguments: &[Value],
        signature: &quad_ir::Signature,
        has_values: bool,
    ) -> Vec<Value> {
        let result = signature
            .has_aggregate_result()
            .then_some(&signature.result);
        let mut passings = result.into_iter().chain(&signature.params);
        let mut words = Vec::with_capacity(2 * arguments.len());
        for (index, &argument) in arguments.iter().enumerate() {
            words.push(match passings.next() {
                // An unchecked callee writes its result without telling the shadow.
                Some(Passing::Aggregate(layout)) if index == 0 && result.is_some() => {
                    self.define(self.cell(argument, 0), layout.size);
                    argument
                }
                Some(Passing::Aggregate(layout)) => {
                    self.check_range(call, argument, layout.size, Intent::Read);
                    argument
                }
                _ => self.companion(argument).expect("calls are stamped"),
            });
        }
        for &argument in arguments.iter().filter(|_| has_values) {
            words.push(self.emit.as_word(argument, quad_ir::Conversion::SignExtend));
        }
        words
    }

    fn wants_companion(&self, value: Value) -> bool {
        match self.ty(value) {
            Type::Void => false,
            Type::Ptr => self.survey.pointers.is_wanted[value],
            _ => self.options.tracks_definedness() && self.survey.is_used[value],
        }
    }

    fn take_companion(&mut self, value: Value, word: Value) {
        self.state.companions[value] = Some(match self.ty(value) {
            Type::Ptr => word,
            ty => self.mask_from_word(word, ty),
        });
    }

    /// An unchecked callee leaves the companions of its results as they are.
    fn clear_results(&mut self, call: Value, frame: Value, result: &Passing) {
        let types = match *result {
            Passing::Tuple(tuple) => tuple.as_slice().to_vec(),
            _ if self.wants_companion(call) => vec![self.ty(call)],
            _ => Vec::new(),
        };
        for (index, ty) in types.into_iter().enumerate().take(MOST_RESULTS) {
            let word = self.emit.word(if ty == Type::Ptr {
                quad_runtime::interface::UNKNOWN
            } else {
                0
            });
            self.emit.store(word, frame, RESULTS + 8 * index);
        }
    }

    /// One of the results of a call or an asm statement.
    pub(super) fn output(&mut self, value: Value, of: Value, index: u32) {
        if let Some(answer) =
            self.state.companions[of].filter(|_| matches!(self.op(of), Op::Asm { .. }))
        {
            let answer =
                self.emit
                    .builder
                    .resize(answer, self.ty(value), quad_ir::Conversion::Truncate);
            let zero = self.emit.builder.integer(self.ty(value), 0);
            let op = Op::Binary {
                op: quad_ir::BinaryOp::Or,
                no_overflow: false,
                left: answer,
                right: zero,
            };
            return self.emit.builder.redefine(value, op);
        }
        self.emit.builder.keep(value);
        if !self.wants_companion(value) {
            return;
        }
        if matches!(self.op(of), Op::Call { .. })
            && (index as usize) < MOST_RESULTS
            && let Some(frame) = self.own_frame(0)
        {
            let word = self.emit.load_word(frame, RESULTS + 8 * index as usize);
            self.take_companion(value, word);
        } else if self.ty(value) == Type::Ptr {
            self.state.companions[value] = Some(self.emit.perform(Task::IdentifyInteger, &[value]));
        }
    }

    /// Assembly is believed, as unchecked code is.
    pub(super) fn asm(&mut self, value: Value) {
        let Op::Asm { asm, operands } = self.op(value) else {
            unreachable!("it is an asm statement");
        };
        let asm = self.function().asms[asm].clone();
        let operands = self.function().operands[operands].to_vec();
        let is_request = asm
            .template
            .chars()
            .filter(|character| !character.is_whitespace())
            .eq(CLIENT_REQUEST.chars());
        if is_request && self.options.tracks_identities() && operands.len() == 2 {
            self.state.companions[value] = Some(self.emit.perform(Task::ClientRequest, &operands));
            return;
        }
        let may_write_any = asm.clobbers.iter().any(|clobber| clobber == "memory");
        let inputs = asm
            .operands
            .iter()
            .filter(|operand| !matches!(operand, AsmOperand::Output { .. }));
        for (kind, &operand) in inputs.zip(&operands) {
            if self.ty(operand) == Type::Ptr
                && (may_write_any || *kind == AsmOperand::Memory)
                && self.options.tracks_definedness()
            {
                let identity = self.identity(operand);
                self.emit.perform(Task::Believe, &[identity]);
            }
        }
        self.emit.builder.keep(value);
    }

    pub(super) fn variable_argument(&mut self, value: Value) {
        self.emit.builder.keep(value);
        if !self.options.stamps_calls() {
            return;
        }
        match self.op(value) {
            Op::VaStart(list) => {
                let fixed = frame::fixed_values(&self.function().signature).unwrap_or(0);
                let source = self.source_frame();
                self.emit.perform(
                    Request {
                        a: fixed,
                        ..Task::StartList.into()
                    },
                    &[list, source],
                );
            }
            Op::VaArg(list) => {
                let class = self.ty(value).class(self.options.target);
                let word = self.emit.perform(
                    Request {
                        a: class as u32,
                        ..Task::NextInList.into()
                    },
                    &[list],
                );
                if self.wants_companion(value) {
                    self.take_companion(value, word);
                }
            }
            Op::VaArgAggregate {
                list,
                destination,
                layout,
            } => {
                self.emit.perform(
                    Request {
                        a: Class::Struct as u32,
                        ..Task::NextInList.into()
                    },
                    &[list],
                );
                self.define(
                    self.cell(destination, 0),
                    self.function().layouts[layout].size,
                );
            }
            _ => unreachable!("it takes a list of arguments"),
        }
    }
}
