//! Calls: finding the callee, checking that the call suits it, and passing the arguments.

use quad_base::counted;
use quad_ir::{Passing, Signature};
use smallvec::SmallVec;

use super::stack::TRAMPOLINE_MARK;
use super::{Cpu, Flow, Unwind};
use crate::bytecode::frame::{self, Class};
use crate::bytecode::{Argument, Call, Callee};
use crate::image::{FunctionId, ImportId, Symbol};
use crate::library;
use crate::memory::{Datum, Owner, Pointer};
use crate::report::{Kind, Report, describe};

/// A value for each of a signature's parameters. That of an aggregate is its address in the VM's memory.
pub type Arguments = SmallVec<[Datum; 6]>;

#[derive(Debug, Clone, Copy)]
pub(super) enum Target {
    Function {
        function: FunctionId,
        chain: Option<Pointer>,
    },
    Library(library::Callee),
}

impl Cpu {
    pub(super) fn target_of_stub(&self, index: usize) -> Target {
        match index.checked_sub(self.image.functions.len()) {
            Some(import) => Target::Library(library::Callee::Import(ImportId::new(import))),
            None => Target::Function {
                function: FunctionId::new(index),
                chain: self.chains.get(&FunctionId::new(index)).copied(),
            },
        }
    }

    /// The nested function and chain that a pointer into the stack stands for, if it is a trampoline.
    pub(super) fn trampoline_at(&self, address: u64) -> Option<(FunctionId, Pointer)> {
        if !self.memory.is_in_stack(address) || self.memory.word(address) != TRAMPOLINE_MARK {
            return None;
        }
        let index = self
            .process
            .stubs
            .index(self.memory.word(address + 8))
            .filter(|&index| index < self.image.functions.len())?;
        Some((
            FunctionId::new(index),
            self.memory.read(address + 16, 8).pointer(),
        ))
    }

    fn target_of(&mut self, callee: Datum) -> Target {
        let pointer = callee.pointer();
        if !callee.is_defined() {
            self.uninitialized("the function that this calls");
        }
        if let Some(index) = self.process.stubs.index(pointer.address) {
            return self.target_of_stub(index);
        }
        let (kind, message) = match (
            self.memory.owner(pointer),
            self.trampoline_at(pointer.address),
        ) {
            (Ok(Owner::Foreign), _) => {
                let import = self
                    .process
                    .imports
                    .iter()
                    .find(|(_, linked)| linked.address == pointer.address);
                return Target::Library(
                    import.map_or(library::Callee::Address(pointer.address), |(id, _)| {
                        library::Callee::Import(id)
                    }),
                );
            }
            (Ok(_), Some((function, chain))) => {
                return Target::Function {
                    function,
                    chain: Some(chain),
                };
            }
            (Ok(Owner::Object(object)), _) => (
                Kind::BadCall,
                format!(
                    "call of {}, which is no function",
                    self.narrator().describe(object)
                ),
            ),
            _ if pointer.address == 0 => (Kind::NullDeref, "call through a null pointer".into()),
            _ => (
                Kind::BadCall,
                format!(
                    "call of the address {:#x}, which is no function",
                    pointer.address
                ),
            ),
        };
        self.raise(Report::fault(kind, message));
        self.die(
            libc::SIGSEGV,
            "the program called something that is no function",
        )
    }

    #[inline]
    pub(super) fn call(&mut self, call: &'static Call) -> Result<Flow, Unwind> {
        let target = match call.callee {
            Callee::Symbol(Symbol::Function(function)) => Target::Function {
                function,
                chain: call.chain.map(|chain| self.get(chain).pointer()),
            },
            Callee::Symbol(Symbol::Import(import))
                if !self.process.imports[import].is_missing() =>
            {
                Target::Library(library::Callee::Import(import))
            }
            Callee::Symbol(symbol) => self.target_of(self.address_of(symbol, self.process).into()),
            Callee::Pointer(pointer) => {
                let pointer = self.get(pointer);
                self.target_of(pointer)
            }
        };
        let mut arguments = Arguments::new();
        for argument in &call.arguments {
            arguments.push(match *argument {
                Argument::Scalar(operand) => self.get(operand),
                Argument::Aggregate(extent) => self.frame_address(extent.offset).into(),
            });
        }
        let callee = match target {
            Target::Library(callee) => callee,
            Target::Function { function, chain } => {
                self.check_call(function, &call.signature, call.result.is_some());
                self.start_call(function, chain, &call.signature, &arguments);
                return Ok(Flow::Jumped);
            }
        };
        let place = call.result.map(|result| self.frame_address(result.offset));
        let result = library::call(self, callee, &call.signature, arguments, place)?;
        if let (Some(place), Passing::Scalar(ty)) = (place, &call.signature.result) {
            self.memory.write(place, ty.size(), result);
        }
        Ok(Flow::Next)
    }

    /// Calls a function pointer on behalf of the VM or a library function. The callee may ignore arguments.
    pub fn call_pointer(
        &mut self,
        callee: Datum,
        signature: &Signature,
        arguments: &[Datum],
    ) -> Result<Datum, Unwind> {
        match self.target_of(callee) {
            Target::Function { function, chain } => {
                let bp = self.start_call(function, chain, signature, arguments);
                self.thread.lacks_result = None;
                self.run_activation()?;
                let size = signature.result_type().size().min(frame::size_of(
                    &self.image.functions[function].ir.signature.result,
                ));
                Ok(if size == 0 {
                    Datum::default()
                } else {
                    self.memory.read(bp + frame::RESULT as u64, size)
                })
            }
            Target::Library(callee) => {
                library::call(self, callee, signature, arguments.into(), None)
            }
        }
    }

    /// As [`call_pointer`](Self::call_pointer), for a callback that must have exactly this signature, and give a result.
    pub fn call_strictly(
        &mut self,
        callee: Datum,
        signature: &Signature,
        arguments: &[Datum],
    ) -> Result<Datum, Unwind> {
        let Target::Function { function, .. } = self.target_of(callee) else {
            return self.call_pointer(callee, signature, arguments);
        };
        self.check_call(function, signature, true);
        let bp = self.sp() - u64::from(frame::linkage_size(signature));
        let result = self.call_pointer(callee, signature, arguments)?;
        if let Some((_, end)) = self.thread.lacks_result.filter(|lack| lack.0 == bp) {
            self.missing_return(function, end);
        }
        Ok(result)
    }

    #[inline]
    fn check_call(&mut self, function: FunctionId, call: &Signature, uses_result: bool) {
        let defined = &*self.image.functions[function].ir.signature;
        if std::ptr::eq(defined, call) {
            return;
        }
        let (wanted, given) = (defined.params.len(), call.params.len());
        let mismatch = defined
            .params
            .iter()
            .zip(&call.params)
            .position(|(wanted, given)| Class::of(wanted) != Class::of(given));
        let problem = match mismatch {
            _ if given < wanted || (given > wanted && defined.fixed_params.is_none()) => {
                format!(
                    "takes {}, but is called with {given}",
                    counted(wanted, "argument")
                )
            }
            Some(index) => {
                let (wanted, given) = (
                    describe(&defined.params[index]),
                    describe(&call.params[index]),
                );
                format!(
                    "takes {wanted} as argument {}, but is called with {given}",
                    index + 1
                )
            }
            None if uses_result && Class::of(&defined.result) != Class::of(&call.result) => {
                format!(
                    "returns {}, but is called as if it returned {}",
                    describe(&defined.result),
                    describe(&call.result)
                )
            }
            None => return,
        };
        let (name, place) = (
            self.image.function_name(function),
            self.image
                .place_in(function, self.image.functions[function].ir.loc),
        );
        let report = Report::fault(Kind::BadCall, format!("'{name}' {problem}"));
        self.raise(report.with_note(place, format!("'{name}' is defined here")));
    }

    /// Makes a frame for `function` the current one, and gives its BP.
    #[inline]
    fn start_call(
        &mut self,
        function: FunctionId,
        chain: Option<Pointer>,
        call: &Signature,
        arguments: &[Datum],
    ) -> u64 {
        let routine = &self.image.functions[function];
        let (defined, fixed) = (
            &routine.ir.signature,
            routine.ir.signature.params.len().min(arguments.len()),
        );
        let extra = if routine.reads_variable_arguments {
            super::varargs::area_size(&call.params[fixed..])
        } else {
            0
        };
        let bp = self.push_frame(function, extra);
        for (index, place) in frame::parameters(defined)
            .take(defined.params.len())
            .enumerate()
        {
            let address = frame::address(bp, place.offset);
            match call.params.get(index) {
                Some(passing) if frame::size_of(passing) == place.size => {
                    self.pass(address, passing, arguments[index])
                }
                Some(Passing::Scalar(_)) if place.size <= 16 && place.size > 0 => {
                    self.memory.write(address, place.size, arguments[index])
                }
                _ => self.memory.fill(address, 0, place.size.into()),
            }
        }
        if routine.reads_variable_arguments {
            self.pass_variable_arguments(bp, defined, call, arguments);
        }
        if let Some(chain) = chain {
            self.memory.write(bp + frame::CHAIN as u64, 8, chain.into());
        }
        self.activate(function, bp);
        bp
    }

    #[inline]
    pub(super) fn pass(&mut self, address: u64, passing: &Passing, value: Datum) {
        match passing {
            Passing::Scalar(ty) => self.memory.write(address, ty.size(), value),
            _ => self
                .memory
                .copy(address, value.bits as u64, frame::size_of(passing).into()),
        }
    }
}
