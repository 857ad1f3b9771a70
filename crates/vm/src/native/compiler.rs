//! Compiles one function, an instruction at a time.
//!
//! Temporaries stay in registers. To decline, the code goes back to the last *checkpoint*, at which the frame held
//! everything. That is safe because nothing since then has had an effect.

use super::assembler::{Alu, Assembler, Cc, Label, RAX, RDX};
use super::registers::Registers;
use super::runtime::{FUEL, Runtime};
use crate::bytecode::{Body, Inst, Special, Target};
use crate::image::FunctionId;
use crate::machine::{Machine, Process};

/// What a loop or a call costs in fuel, when steps need no exact count.
const NOMINAL_STEPS: i32 = 16;

/// Code for rare cases, which goes after all the rest.
type Aside<'a> = Box<dyn FnOnce(&mut Assembler) + 'a>;

pub struct Compiler<'a> {
    pub asm: Assembler,
    pub registers: Registers,
    pub machine: &'a mut Machine,
    pub process: &'a Process,
    pub runtime: Runtime,
    pub function: FunctionId,
    pub body: &'a Body,
    /// The instruction being compiled.
    pub index: u32,
    /// A label for each instruction that something jumps to.
    labels: Vec<Option<Label>>,
    checkpoint: u32,
    /// The code that declines at the checkpoint, if anything needs it yet.
    exit: Option<Label>,
    function_exit: Label,
    /// When steps are counted, those before this instruction have been paid for.
    paid_until: u32,
    asides: Vec<Aside<'a>>,
}

/// Gives the code, and the offset of each entry point.
pub fn compile(
    machine: &mut Machine,
    process: &Process,
    runtime: Runtime,
    function: FunctionId,
) -> (Vec<u8>, Box<[Option<u32>]>) {
    let body = process.image.body(function);
    let mut asm = Assembler::new(machine.native.code.next_address(), 64 * body.insts.len());
    let (mut labels, mut starts_loop) =
        (vec![None; body.insts.len()], vec![false; body.insts.len()]);
    (labels[0], starts_loop[0]) = (Some(asm.label()), true);
    for (index, inst) in body.insts.iter().enumerate() {
        inst.for_each_target(|target| {
            labels[target as usize].get_or_insert_with(|| asm.label());
            starts_loop[target as usize] |= target as usize <= index;
        });
    }
    let function_exit = asm.label();
    let (registers, asides) = (Registers::default(), Vec::new());
    let mut compiler = Compiler {
        asm,
        registers,
        machine,
        process,
        runtime,
        function,
        body,
        index: 0,
        labels,
        checkpoint: 0,
        exit: None,
        function_exit,
        paid_until: 0,
        asides,
    };

    let (mut entries, mut was_declined) = (vec![None; body.insts.len()], false);
    for (index, inst) in body.insts.iter().enumerate() {
        compiler.index = index as u32;
        if was_declined || compiler.labels[index].is_some() {
            compiler.start_block();
            entries[index] = Some(compiler.asm.offset());
        }
        compiler.pay(starts_loop[index]);
        compiler.make_room();
        was_declined = compiler.instruction(inst).is_none();
        if was_declined {
            compiler.decline(inst);
        }
        compiler.end_instruction();
    }
    let Compiler {
        mut asm, asides, ..
    } = compiler;
    asides.into_iter().for_each(|aside| aside(&mut asm));
    asm.bind(function_exit);
    asm.constant(RDX, function.index() as u64);
    asm.jump_to(runtime.decline);
    (asm.finish(), entries.into())
}

impl<'a> Compiler<'a> {
    /// Gives `None`, having written nothing, for an instruction that is left to the machine.
    fn instruction(&mut self, inst: &'a Inst) -> Option<()> {
        match *inst {
            Inst::Enter => self.enter(),
            Inst::Leave { has_result } => self.leave(has_result),
            Inst::Call(ref call) => self.call(call),
            Inst::Jump(target) => self.jump(target),
            Inst::Branch {
                op,
                left,
                right,
                when,
                target,
            } => self.branch(op, left, right, when, target),
            Inst::Switch {
                value,
                ref cases,
                default,
            } => self.switch(value, cases, default),
            Inst::Move { to, from } => self.copy_value(to, from),
            Inst::Undefine(extent) => self.undefine(extent),
            Inst::End(local) => self.end(local),
            Inst::Unary { op, to, operand } => self.unary(op, to, operand),
            Inst::Binary {
                op,
                no_overflow,
                to,
                left,
                right,
            } => self.binary(op, no_overflow, to, left, right),
            Inst::Compare {
                op,
                to,
                left,
                right,
            } => self.compare(op, to, left, right),
            Inst::Overflows {
                op,
                to,
                left,
                right,
            } => self.overflows(op, to, left, right),
            Inst::Convert { op, to, operand } => self.convert(op, to, operand),
            Inst::Select {
                to,
                condition,
                if_true,
                if_false,
            } => self.select(to, condition, if_true, if_false),
            Inst::Distance { to, left, right } => self.distance(to, left, right),
            Inst::Locate { to, ref address } => self.locate(to, address),
            Inst::Load {
                to,
                ref address,
                alignment,
            } => self.load(to, address, alignment),
            Inst::Store {
                ref address,
                from,
                alignment,
            } => self.store(address, from, alignment),
            Inst::Copy {
                ref to,
                ref from,
                size,
            } => self.copy(to, from, size),
            Inst::Fill {
                ref address,
                byte,
                size,
            } => self.fill(address, byte, size),
            Inst::Special {
                op: Special::FrameAddress(0),
                to,
                ..
            } => self.frame_address(to),
            Inst::Asm { asm, cells, .. } => self.call_asm(asm, cells),
            Inst::Stop(_)
            | Inst::Wide { .. }
            | Inst::Lanes { .. }
            | Inst::NextArgument { .. }
            | Inst::Special { .. } => None,
        }
    }

    pub fn label(&self, target: Target) -> Label {
        self.labels[target as usize].expect("every target has a label")
    }

    /// Code may come here from anywhere, so nothing is known.
    fn start_block(&mut self) {
        self.save_temporaries();
        self.registers = Registers::default();
        self.set_checkpoint(self.index);
        if let Some(label) = self.labels[self.index as usize] {
            self.asm.bind(label);
        }
        // An instruction that was declined had its steps given back.
        self.paid_until = self.index;
    }

    /// Takes fuel. With a limit on steps, each straight run of instructions pays its exact price in advance.
    fn pay(&mut self, starts_loop: bool) {
        let steps = match self.process.settings.max_steps {
            None if starts_loop => NOMINAL_STEPS,
            Some(_) if self.paid_until <= self.index => {
                self.save_temporaries();
                self.set_checkpoint(self.index);
                self.paid_until = (self.index..)
                    .find(|&index| self.ends_run(index as usize))
                    .unwrap_or(self.index)
                    + 1;
                (self.paid_until - self.index) as i32
            }
            _ => return,
        };
        self.asm.alu(Alu::Sub, 8, FUEL, steps);
        self.decline_if(Cc::SIGN);
    }

    fn ends_run(&self, index: usize) -> bool {
        use Inst::{Branch, Call, Jump, Leave, Switch};
        matches!(
            self.body.insts[index],
            Leave { .. } | Call(_) | Jump(_) | Branch { .. } | Switch { .. }
        ) || self.labels.get(index + 1).is_none_or(Option::is_some)
    }

    /// The frame must hold all that instruction `index` needs.
    pub fn set_checkpoint(&mut self, index: u32) {
        (self.checkpoint, self.exit) = (index, None);
    }

    /// Where to jump to decline.
    pub fn exit(&mut self) -> Label {
        if let Some(exit) = self.exit {
            return exit;
        }
        let (exit, checkpoint, function_exit) =
            (self.asm.label(), self.checkpoint, self.function_exit);
        let refund = self
            .process
            .settings
            .max_steps
            .map(|_| self.paid_until.saturating_sub(checkpoint) as i32);
        self.aside(move |asm| {
            asm.bind(exit);
            refund
                .into_iter()
                .for_each(|refund| asm.alu(Alu::Add, 8, FUEL, refund));
            asm.constant(RAX, checkpoint.into());
            asm.jump(function_exit);
        });
        *self.exit.insert(exit)
    }

    pub fn decline_if(&mut self, cc: Cc) {
        let exit = self.exit();
        self.asm.jump_if(cc, exit);
    }

    fn decline(&mut self, inst: &Inst) {
        // A report can name where an undefined argument came from only if the machine loads it itself.
        if let Inst::Call(_) = inst {
            self.decline_if_any_temporary_is_undefined();
        }
        self.spill();
        let exit = self.exit();
        self.asm.jump(exit);
    }

    pub fn aside(&mut self, code: impl FnOnce(&mut Assembler) + 'a) {
        self.asides.push(Box::new(code));
    }

    /// Runs `code` out of line if `cc` holds, and then goes on here.
    pub fn detour(&mut self, cc: Cc, code: impl FnOnce(&mut Assembler) + 'a) {
        let (away, back) = (self.asm.label(), self.asm.label());
        self.asm.jump_if(cc, away);
        self.asm.bind(back);
        self.aside(move |asm| {
            asm.bind(away);
            code(asm);
            asm.jump(back);
        });
    }
}
