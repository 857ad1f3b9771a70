//! Loads a program, and calls its constructors, `main` and `exit`.

use std::sync::Arc;

use quad_fault::Check;
use quad_ir::Definition;

use super::{Flow, Machine, Registers};
use crate::bytecode::{Cell, cells_of};
use crate::memory::objects::Origin;
use crate::memory::{DATA, Datum, MOST_MEMORY, Memory, STACK_TOP, Word};
use crate::{Ending, Image, Limit, Settings};

impl Machine {
    /// A machine that has taken no step. The image must have linked without an error.
    pub fn new(image: Arc<Image>, settings: Settings) -> Machine {
        let fits = settings
            .max_memory
            .is_none_or(|most| u64::from(image.end_of_data - DATA) <= most);
        let mut machine = Machine {
            memory: Memory::new(if fits { image.end_of_data } else { DATA }),
            registers: Registers {
                sp: STACK_TOP,
                ..Registers::default()
            },
            image: image.clone(),
            settings,
            ending: None,
            warnings: Vec::new(),
            culprit: Default::default(),
        };
        if fits {
            machine.load_data(&image);
        }
        if !fits || machine.load_arguments().is_none() {
            machine.ending = Some(*machine.out_of_memory());
        }
        machine
    }

    pub(crate) fn memory_limit(&self) -> u64 {
        self.settings
            .max_memory
            .unwrap_or(MOST_MEMORY)
            .min(MOST_MEMORY)
    }

    pub(crate) fn out_of_memory(&self) -> Box<Ending> {
        self.exceeded(
            Limit::Memory,
            format!(
                "the program needs more than {} bytes of memory",
                self.memory_limit()
            ),
        )
    }

    fn load_data(&mut self, image: &Image) {
        self.memory.variables = image.variables.len();
        for (id, variable) in image.variables.iter() {
            self.memory
                .objects
                .add(variable.address, variable.size, Origin::Variable(id))
                .is_read_only = variable.is_read_only;
            let Definition::Data(data) = &image.global_of(variable).definition else {
                continue;
            };
            self.memory.write_bytes(variable.address, &data.bytes);
            let address_of = |global: quad_ir::GlobalId| {
                image.units[variable.unit].targets[global]
                    .map(|target| image.address_of(target))
                    .unwrap_or_default()
            };
            for relocation in &data.relocations {
                let place = variable.address + relocation.offset as u32;
                let pointer = address_of(relocation.target).plus(relocation.addend as u64);
                match relocation.minus {
                    None => self.memory.write_pointer(place, pointer),
                    Some(other) => {
                        let difference = pointer.bits.wrapping_sub(address_of(other).bits);
                        self.memory.write(
                            place,
                            relocation.size.into(),
                            Datum::defined(difference.into()),
                        );
                    }
                }
            }
        }
    }

    /// A block that is no leak, and that the program may not free.
    fn provide(&mut self, bytes: &[u8]) -> Option<Word> {
        let pointer = self
            .memory
            .allocate(bytes.len() as u64, 1, self.memory_limit(), [0; 3])?;
        self.memory.write_bytes(pointer.bits as u32, bytes);
        self.memory.objects.rows.last_mut()?.origin = Origin::Provided;
        Some(pointer)
    }

    fn load_arguments(&mut self) -> Option<()> {
        let arguments = std::mem::take(&mut self.settings.arguments);
        let vector = self.provide(&vec![0; 8 * (arguments.len() + 1)])?;
        for (position, argument) in arguments.iter().enumerate() {
            let text = self.provide(&[argument, &[0][..]].concat())?;
            self.memory
                .write_pointer(vector.bits as u32 + 8 * position as u32, text);
        }
        // The environment is empty.
        self.registers.handed_on = [
            Word::number(arguments.len() as u64),
            vector,
            self.provide(&[0; 8])?,
        ];
        Some(())
    }

    pub(super) fn follow_agenda(&mut self, image: &Image) -> Flow {
        let Some(&function) = image.agenda.get(self.registers.agenda) else {
            return Err(self.exit(0));
        };
        self.registers.agenda += 1;
        self.push_frame(image, function, 0)?;
        let cells: u16 = image.functions[function]
            .signature
            .value_types()
            .map(cells_of)
            .sum();
        for cell in 0..cells {
            let given = self.registers.handed_on.get(usize::from(cell));
            self.set_cell(cell + 1, given.copied().unwrap_or(Word::undefined(0)));
        }
        self.registers.pc = image.functions[function].body.entry;
        Ok(())
    }

    /// For a function of the agenda that is about to return. The result of `main` goes to `exit`.
    pub(super) fn note_status(&mut self, image: &Image, result: Cell) -> Flow {
        if self.registers.agenda + 1 == image.agenda.len() {
            let status = self.cell(result);
            if status.undefined_bits() & 0xff != 0 {
                self.undefined("the exit status", &[result])?;
            }
            self.registers.handed_on[0] = Word::number(status.bits as i32 as u64);
        }
        Ok(())
    }

    pub(crate) fn exit(&self, status: i32) -> Box<Ending> {
        // Once `main` has returned, what it left on the stack keeps nothing alive.
        let has_returned = self.registers.agenda == self.image.agenda.len();
        let sp = if has_returned {
            STACK_TOP
        } else {
            self.registers.sp
        };
        let leaked = if self.is_checking(Check::Leak) {
            self.memory.leaked(sp)
        } else {
            Vec::new()
        };
        Box::new(Ending::Exited {
            status,
            leaks: self.narrator().leaks(&leaked),
        })
    }
}
