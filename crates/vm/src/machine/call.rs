//! Calls that need care, and returns.

use quad_fault::Check;
use quad_fault::words::counted;
use quad_ir::Passing;
use quad_target::Target;

use super::{Flow, Machine};
use crate::bytecode::{Cell, Inst, Pc, Site, cells_of};
use crate::image::{Function, FunctionId};
use crate::memory::{TEXT, Word};
use crate::{Image, Place, Report};

/// The first word of a trampoline. The function and the static chain follow.
const TRAMPOLINE: u64 = 0x7472_616d_706f_6c69;

pub fn describe(passing: &Passing) -> String {
    match passing {
        Passing::Aggregate(layout) => {
            format!("a struct of {}", counted(layout.size.into(), "byte"))
        }
        _ => passing.class(Target::X86_64_LINUX).to_string(),
    }
}

fn agree(one: &Passing, other: &Passing) -> bool {
    match (one, other) {
        (Passing::Aggregate(one), Passing::Aggregate(other)) => one.size == other.size,
        _ => one
            .class(Target::X86_64_LINUX)
            .agrees_with(other.class(Target::X86_64_LINUX)),
    }
}

/// What is wrong with calling the function in this way, if anything.
fn disagreement(site: &Site, callee: &Function) -> Option<String> {
    let given = &site.signature;
    let wanted = &callee.signature;
    let has_enough = if wanted.fixed_params.is_some() {
        given.params.len() >= wanted.params.len()
    } else {
        given.params.len() == wanted.params.len()
    };
    if !has_enough {
        return Some(format!(
            "takes {}, but is called with {}",
            counted(wanted.params.len() as u64, "argument"),
            given.params.len()
        ));
    }
    for (position, (given, wanted)) in given.params.iter().zip(&wanted.params).enumerate() {
        if !agree(given, wanted) {
            return Some(format!(
                "takes {} as argument {}, but is called with {}",
                describe(wanted),
                position + 1,
                describe(given)
            ));
        }
    }
    let matters = site.uses_result || given.has_aggregate_result() || wanted.has_aggregate_result();
    let is_wrong = matters && !agree(&given.result, &wanted.result);
    is_wrong.then(|| {
        format!(
            "returns {}, but is called as if it returned {}",
            describe(&wanted.result),
            describe(&given.result)
        )
    })
}

impl Machine {
    /// Gives the next PC, as do the other functions here.
    pub(super) fn call(
        &mut self,
        image: &Image,
        function: FunctionId,
        inst: &Inst,
        chain: Option<Word>,
    ) -> Flow<Pc> {
        let site = &image.sites[inst.extra as usize];
        let callee = &image.functions[function];
        if let Some(problem) = disagreement(site, callee) {
            self.fault(Check::BadCall, || {
                let report = Report::new(format!("'{}' {problem}", callee.name));
                report.with_notes((!image.is_library(function)).then(|| {
                    (
                        Place::new(callee.unit, callee.loc),
                        format!("'{}' is defined here", callee.name),
                    )
                }))
            })?;
        }
        let mut arguments = Vec::from_iter(
            site.arguments
                .iter()
                .map(|&argument| self.operand(argument)),
        );
        let extra = callee
            .signature
            .fixed_params
            .map(|_| self.pack_arguments(site, callee.signature.params.len(), &arguments))
            .transpose()?;
        let chain = chain.or(arguments
            .last()
            .copied()
            .filter(|_| site.signature.has_static_chain));

        let call = self.push_frame(
            image,
            function,
            extra.as_ref().map_or(0, |extra| 8 * extra.len() as u64),
        )?;
        let types = Vec::from_iter(callee.signature.value_types());
        arguments.resize(
            types.iter().map(|&ty| usize::from(cells_of(ty))).sum(),
            Word::undefined(0),
        );
        if let (true, Some(chain), Some(last)) = (
            callee.signature.has_static_chain,
            chain,
            arguments.last_mut(),
        ) {
            *last = chain;
        }
        let mut cell = 1;
        for ty in types {
            for _ in 0..cells_of(ty) {
                let word = arguments[usize::from(cell) - 1];
                self.set_cell(cell, received(word, ty));
                cell += 1;
            }
        }
        if let Some(extra) = extra {
            self.place_arguments(call, &extra);
        }
        Ok(callee.body.entry)
    }

    pub(super) fn call_indirect(&mut self, image: &Image, inst: &Inst) -> Flow<Pc> {
        let pointer = self.cell(inst.left);
        if !pointer.is_defined() {
            self.undefined("this call", &[inst.left])?;
        }
        if let Some(function) = image.function_with_address(pointer.bits) {
            return self.call(image, function, inst, None);
        }
        if pointer.bits < TEXT.into() {
            return Err(self.fatal(Check::NullDeref, Report::new("call through a null pointer")));
        }
        let object = self.memory.objects.live(self.identified(pointer));
        if object.is_some_and(|object| object.holds(pointer.bits, 24)) {
            let [mark, function, chain] =
                [0, 8, 16].map(|offset| self.memory.read_pointer(pointer.bits as u32 + offset));
            if let (TRAMPOLINE, Some(function)) =
                (mark.bits, image.function_with_address(function.bits))
            {
                return self.call(image, function, inst, Some(chain));
            }
        }
        let what = object.map_or(format!("the address {:#x}", pointer.bits), |object| {
            self.narrator().describe(object)
        });
        Err(self.fatal(
            Check::BadCall,
            Report::new(format!("call of {what}, which is no function")),
        ))
    }

    pub(super) fn make_trampoline(&mut self, inst: &Inst) -> Flow {
        let buffer = self.writable(self.cell(inst.to), 24)?;
        for (offset, word) in [
            (0, Word::number(TRAMPOLINE)),
            (8, self.cell(inst.left)),
            (16, self.cell(inst.right)),
        ] {
            self.memory.write_pointer(buffer + offset, word);
        }
        Ok(())
    }

    /// The result is in `width` cells.
    pub(super) fn leave(&mut self, image: &Image, result: Cell, width: u16) -> Flow<Pc> {
        let low = self.cell(result);
        let high = self.cell(result + 1);
        if self.depth() == 1 {
            self.note_status(image, result)?;
        }
        Ok(self.come_back(image, low, (width > 1).then_some(high)))
    }

    pub(super) fn leave_with_nothing(&mut self, image: &Image) -> Flow<Pc> {
        let end = self.place();
        let Some(&call) = self.registers.calls.last().filter(|call| call.site != 0) else {
            return self.leave(image, 0, 1);
        };
        let next = self.come_back(image, Word::default(), Some(Word::default()));
        if image.sites[image.code[call.site as usize].extra as usize].uses_result {
            self.registers.pc = call.site;
            let name = &image.functions[call.function].name;
            self.fault(Check::MissingReturn, || {
                Report::new(format!(
                    "the result of '{name}' is used, but it returned none"
                ))
                .with_note(end, "it ended here")
            })?;
        }
        Ok(next)
    }

    fn come_back(&mut self, image: &Image, low: Word, high: Option<Word>) -> Pc {
        let site = self.pop_frame() as usize;
        if site != 0 {
            let to = image.code[site].to;
            self.set_cell(to, low);
            if let Some(high) = high.filter(|_| image.meanings[site].ty.size() > 8) {
                self.set_cell(to + 1, high);
            }
        }
        site as Pc + 1
    }
}

/// A pointer that is taken as a number has no identity.
pub fn received(word: Word, ty: quad_ir::Type) -> Word {
    if ty == quad_ir::Type::Ptr {
        word
    } else {
        Word {
            shadow: word.undefined_bits(),
            ..word
        }
    }
}
