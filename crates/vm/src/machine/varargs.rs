//! Variable arguments. They are an object on the stack, just above the callee's frame, and a `va_list` points into it.
//!
//! Each argument is a word that gives its class and size, and then its value in whole words. A zero word ends the list.

use quad_fault::Check;
use quad_fault::words::{Class, counted};
use quad_ir::{Passing, Type};
use quad_target::Target;

use super::call::received;
use super::{Activation, Flow, Machine};
use crate::bytecode::{Inst, Pc, Site, cells_of};
use crate::memory::Word;
use crate::memory::objects::Origin;
use crate::{Place, Report};

/// One of the variable arguments.
#[derive(Clone, Copy)]
pub struct Argument {
    pub class: Class,
    size: u32,
    pub value: Word,
    /// Points to its value.
    pub place: Word,
}

impl Argument {
    /// Where the next one is.
    pub fn end(self) -> Word {
        self.place.plus(self.size.next_multiple_of(8).into())
    }
}

fn describe(class: Class, size: u32) -> String {
    if class == Class::Struct {
        format!("a struct of {}", counted(size.into(), "byte"))
    } else {
        class.to_string()
    }
}

impl Machine {
    /// The words for all but the first `fixed` arguments.
    pub(super) fn pack_arguments(
        &self,
        site: &Site,
        fixed: usize,
        arguments: &[Word],
    ) -> Flow<Vec<Word>> {
        let mut words = Vec::new();
        let mut rest = &arguments[site.signature.has_aggregate_result().into()..];
        for (position, passing) in site.signature.params.iter().enumerate() {
            let own;
            (own, rest) = rest.split_at(cells_of(passing.value_type()).into());
            match passing {
                _ if position < fixed => {}
                Passing::Aggregate(layout) => {
                    let start = self.readable(own[0], layout.size.into())?;
                    words.push(Word::number(u64::from(layout.size) << 8 | 0xff));
                    words.extend(
                        (0..layout.size)
                            .step_by(8)
                            .map(|offset| self.memory.read_pointer(start + offset)),
                    );
                }
                _ => {
                    let ty = passing.value_type();
                    words.push(Word::number(u64::from(ty.size()) << 8 | ty as u64));
                    words.extend(own);
                }
            }
        }
        words.resize((words.len() + 1).next_multiple_of(2), Word::default());
        Ok(words)
    }

    pub(super) fn place_arguments(&mut self, call: Activation, words: &[Word]) {
        let start = call.bp + 16;
        self.add_local(start, 8 * words.len() as u32, Origin::Arguments(call.site));
        for (position, &word) in words.iter().enumerate() {
            self.memory.set_word(start + 8 * position as u32, word);
        }
    }

    pub(super) fn va_start(&mut self, list: Word) -> Flow {
        let list = self.writable(list, 8)?;
        let first = self
            .registers
            .calls
            .last()
            .and_then(|call| self.memory.locals.get(call.first_object as usize));
        let pointer = first.map(|&row| self.memory.objects.row(row).pointer());
        self.memory.write_pointer(list, pointer.unwrap_or_default());
        Ok(())
    }

    /// The argument that a `va_list` with this pointer would give next.
    pub(crate) fn argument_at(&self, pointer: Word) -> Flow<Option<Argument>> {
        let mark = self.memory.read_pointer(self.readable(pointer, 8)?).bits;
        if mark == 0 {
            return Ok(None);
        }
        let class = Type::ALL
            .get(mark as usize & 0xff)
            .map_or(Class::Struct, |&ty| ty.class(Target::X86_64_LINUX));
        let place = pointer.plus(8);
        let value = self.memory.read_pointer(self.readable(place, 8)?);
        Ok(Some(Argument {
            class,
            size: (mark >> 8) as u32 & 0xfff_ffff,
            value,
            place,
        }))
    }

    /// The call that gave the arguments that `pointer` points into.
    pub(crate) fn origin_of_arguments(&self, pointer: Word) -> Option<Pc> {
        match self.memory.objects.live(pointer)?.origin {
            Origin::Arguments(pc) => Some(pc),
            _ => None,
        }
    }

    pub(super) fn va_arg(&mut self, inst: &Inst, ty: Type) -> Flow {
        let list = self.writable(self.cell(inst.left), 8)?;
        let pointer = self.memory.read_pointer(list);
        let (class, size) = if ty == Type::Void {
            (Class::Struct, inst.extra)
        } else {
            (ty.class(Target::X86_64_LINUX), ty.size())
        };
        let next = self.argument_at(pointer)?;
        let is_right = next.is_some_and(|next| {
            next.class.agrees_with(class) && (class != Class::Struct || next.size == size)
        });
        // The library's `va_arg` follows a format, which has been checked.
        if !is_right && self.agent().is_none() {
            self.fault(Check::BadCall, || {
                let problem = next.map_or("there are no more arguments".into(), |next| {
                    format!("the next argument is {}", describe(next.class, next.size))
                });
                let call = self
                    .origin_of_arguments(pointer)
                    .map_or(Place::NONE, |pc| self.image.place_of(pc));
                Report::new(format!(
                    "'va_arg' reads {}, but {problem}",
                    describe(class, size)
                ))
                .with_note(call, "the call is here")
            })?;
        }
        if let Some(next) = next {
            self.memory.write_pointer(list, next.end());
        }
        let place = next.map_or(pointer, |next| next.place);
        if ty == Type::Void {
            return self.copy(self.cell(inst.right), place, size.into());
        }
        for half in 0..cells_of(ty) {
            let word = self
                .memory
                .read_pointer(self.readable(place.plus(8 * u64::from(half)), 8)?);
            self.set_cell(inst.to + half, received(word, ty));
        }
        if ty.size() < 8 {
            self.set_datum(inst.to, ty, self.datum(inst.to, 0, ty));
        }
        Ok(())
    }
}
