//! Both allocators on a processor with four registers, and what the checker makes of their work
//! once it has been damaged.

use quad_base::{IdRange, Loc};
use quad_ir::SlotId;

use super::check;
use crate::Options;
use crate::machine::allocate::{Binds, Location, Move, local, priority};
use crate::machine::code::{Code, Label, Located, RegId};
use crate::machine::flow::Flow;
use crate::machine::frame::Anchor;
use crate::machine::frequency::{self, Test};
use crate::machine::isa::{Basic, Commuted, Instruction, Kind, Registers};
use crate::machine::operands::{BindingPool, Substitution, Visitor};
use crate::machine::pipeline::checked;
use crate::machine::register::{Class, Reg, RegSet};

const R0: Reg = Reg::general(0);
const R1: Reg = Reg::general(1);
const R3: Reg = Reg::general(3);
const CALLER_SAVED: RegSet = RegSet::from_bits(Class::General, 0b0111);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Toy {
    Load(Reg),
    Store(Reg),
    Add { dst: Reg, left: Reg, right: Reg },
    Call { result: Reg, argument: Reg },
    Copy { dst: Reg, src: Reg },
    Move(Move),
    Jump(Label, IdRange<RegId>),
    Branch(Label, Label),
    Stop,
}

impl From<Basic> for Toy {
    fn from(basic: Basic) -> Toy {
        match basic {
            Basic::Move(movement) => Toy::Move(movement),
            Basic::Jump(target) => Toy::Jump(target, IdRange::EMPTY),
            _ => unreachable!("no allocator makes {basic:?}"),
        }
    }
}

impl Instruction for Toy {
    type Asm = ();

    const REGISTERS: Registers = Registers {
        allocatable: CALLER_SAVED.union(RegSet::of(R3)),
        caller_saved: CALLER_SAVED,
        callee_saved: RegSet::of(R3),
        frame_pointer: RegSet::of(Reg::general(4)),
        link: None,
        spare: Reg::general(5),
        spill_sizes: [8; 3],
        save_sizes: [8; 3],
        most_hoisted: 0,
        has_red_zone: true,
        entry_anchor: Anchor {
            reg: Reg::general(6),
            depth: 0,
        },
        name: |_| "",
        dwarf_number: |_| 0,
    };

    fn kind(&self) -> Kind {
        match *self {
            Toy::Copy { dst, src } => Kind::Copy { dst, src },
            Toy::Move(movement) => Kind::Move(movement),
            Toy::Jump(target, args) => Kind::Jump { target, args },
            Toy::Branch(if_true, if_false) => Kind::Branch { if_true, if_false },
            _ => Kind::Ordinary,
        }
    }

    fn visit(&mut self, _: &mut BindingPool, visitor: &mut impl Visitor) {
        match self {
            Toy::Load(dst) => visitor.write(dst),
            Toy::Store(src) => visitor.read(src),
            Toy::Copy { dst, src } => visitor.overwrite(dst, src),
            Toy::Add { dst, left, right } => {
                visitor.overwrite(dst, left);
                visitor.read(right);
            }
            Toy::Call { result, argument } => {
                visitor.write_in(result, R0);
                visitor.clobber(CALLER_SAVED);
                visitor.read_in(argument, R1);
            }
            _ => {}
        }
    }

    fn retarget(&mut self, _: impl Fn(Label) -> Label) {
        unreachable!("no allocator changes a jump")
    }

    fn slot(&self) -> Option<SlotId> {
        None
    }

    fn needs_frame(&self) -> bool {
        true
    }

    fn with_slot_operand(&self, _: Reg, _: SlotId) -> Option<Toy> {
        None
    }

    fn commuted(&self) -> Option<Commuted<Toy>> {
        None
    }

    fn constant_result(&mut self) -> Option<&mut Reg> {
        None
    }

    fn test(_: &[Located<Toy>], _: Label) -> Option<Test> {
        None
    }
}

fn set_block(code: &mut Code<Toy>, label: Label, insts: &[Toy]) {
    let start = code.insts.len();
    code.insts.extend(insts.iter().map(|&inst| Located {
        inst,
        loc: Loc::NONE,
    }));
    code.blocks[label].set_range(start..code.insts.len());
}

/// A loop with a call, round which two values change places and a third stays the same.
fn program() -> Code<Toy> {
    let mut code = Code::default();
    code.frame.has_frame_pointer = true;
    let [a, b, step, x, y, result, sum, copy] = [(); 8].map(|()| code.new_reg(Class::General));
    for reg in [step, x, y, sum] {
        code.virtuals[reg.index()].is_shared = true;
    }
    let [entry, head, latch, exit] = [(); 4].map(|()| code.new_label());
    code.order = vec![entry, head, latch, exit];
    code.blocks[head].params = code.regs.push_all([x, y]);
    let first = Toy::Jump(head, code.regs.push_all([a, b]));
    let again = Toy::Jump(head, code.regs.push_all([sum, copy]));
    let call = Toy::Call {
        result,
        argument: y,
    };
    let add = Toy::Add {
        dst: sum,
        left: result,
        right: step,
    };
    set_block(
        &mut code,
        entry,
        &[Toy::Load(a), Toy::Load(b), Toy::Load(step), first],
    );
    set_block(&mut code, head, &[call, add, Toy::Branch(latch, exit)]);
    set_block(&mut code, latch, &[Toy::Copy { dst: copy, src: x }, again]);
    set_block(&mut code, exit, &[Toy::Store(x), Toy::Store(y), Toy::Stop]);
    code
}

/// The program as each allocator leaves it.
fn allocations() -> [Code<Toy>; 2] {
    let mut quick = program();
    let scratch = &mut local::Scratch::default();
    local::allocate(&mut quick, true, Binds::Kept, scratch, &mut Vec::new());

    let mut thorough = program();
    let mut flow = Flow::default();
    flow.analyze(&mut thorough);
    frequency::guess(&thorough, &mut flow);
    let mut allocator = priority::Allocator::default();
    assert!(allocator.analyze(&mut thorough, &flow).is_ok());
    allocator.allocate(&mut thorough, &flow, Binds::Kept, &mut Vec::new());
    [quick, thorough]
}

#[test]
fn both_allocators_are_proved_right() {
    for code in allocations() {
        assert_eq!(check(program(), &code), Ok(()));
    }
}

/// Damages each move in turn, if `damage` gives something for it.
fn assert_damage_is_caught(damage: impl Fn(Move) -> Option<Move>) {
    for code in allocations() {
        let mut count = 0;
        for (position, located) in code.insts.iter().enumerate() {
            if let Toy::Move(movement) = located.inst
                && let Some(damaged) = damage(movement)
            {
                let mut broken = code.clone();
                broken.insts[position].inst = Toy::Move(damaged);
                assert!(check(program(), &broken).is_err(), "{movement:?}");
                count += 1;
            }
        }
        assert!(count >= 2, "the program needs such moves");
    }
}

#[test]
fn a_move_from_the_wrong_location_is_caught() {
    let from = Location::Slot(SlotId::new(99));
    assert_damage_is_caught(|movement| Some(Move { from, ..movement }));
}

#[test]
fn a_lost_spill_is_caught() {
    assert_damage_is_caught(|movement| match movement.to {
        Location::Slot(_) => Some(Move {
            to: movement.from,
            ..movement
        }),
        Location::Reg(_) => None,
    });
}

#[test]
fn a_result_in_the_wrong_register_is_caught() {
    for code in allocations() {
        let mut count = 0;
        for position in 0..code.insts.len() {
            let mut broken = code.clone();
            let mut misplace = Substitution(|reg: Reg, is_written| {
                if is_written {
                    Reg::general((reg.position() + 1) % 3)
                } else {
                    reg
                }
            });
            broken.insts[position]
                .inst
                .visit(&mut broken.bindings, &mut misplace);
            if broken.insts != code.insts {
                assert!(
                    check(program(), &broken).is_err(),
                    "{:?}",
                    broken.insts[position]
                );
                count += 1;
            }
        }
        assert_eq!(count, 5);
    }
}

/// Checks an allocation of `v0 = load; v1 = call(v0); store v0`.
fn verdict(allocated: &[Toy], saved: RegSet) -> Result<(), String> {
    let mut before = Code::default();
    before.frame.has_frame_pointer = true;
    let [argument, result] = [(); 2].map(|()| before.new_reg(Class::General));
    let entry = before.new_label();
    before.order.push(entry);
    let mut after = before.clone();
    let call = Toy::Call { result, argument };
    set_block(
        &mut before,
        entry,
        &[Toy::Load(argument), call, Toy::Store(argument)],
    );
    set_block(&mut after, entry, allocated);
    after.frame.saved = saved;
    check(before, &after)
}

#[test]
fn each_kind_of_fault_is_named() {
    let load = Toy::Load(R1);
    let keep = Toy::Move(Move::between(R3, R1));
    let call = Toy::Call {
        result: R0,
        argument: R1,
    };
    let store = Toy::Store(R3);
    assert_eq!(verdict(&[load, keep, call, store], RegSet::of(R3)), Ok(()));

    let unsaved = verdict(&[load, keep, call, store], RegSet::EMPTY);
    assert_eq!(
        unsaved,
        Err("in block 0, General3 is written but not saved".into())
    );

    let wrong_call = Toy::Call {
        result: R0,
        argument: R3,
    };
    let cases: [(&[Toy], &str); 7] = [
        (
            &[load, call, Toy::Store(R1)],
            "reads v0 from Reg(General1), but in block 0 General1 is clobbered",
        ),
        (
            &[load, call, Toy::Store(R0)],
            "v1 is written to Reg(General0)",
        ),
        (&[load, call, store], "v0 is written to Reg(General1)"),
        (
            &[load, keep, wrong_call, store],
            "cannot have v0 in General3",
        ),
        (&[load, keep, call], "Store(v0) is lost"),
        (
            &[load, keep, call, Toy::Load(R3)],
            "Store(v0) has become Load(General3)",
        ),
        (&[load, keep, call, store, keep], "follows the terminator"),
    ];
    for (allocated, expected) in cases {
        let fault = verdict(allocated, RegSet::of(R3)).unwrap_err();
        assert!(fault.contains(expected), "{fault}");
    }
}

#[test]
fn a_value_that_is_right_only_on_the_first_turn_is_caught() {
    let [mut code, _] = allocations();
    // The entry stores `step` as soon as it has loaded it. Have the latch store over that.
    let step_slot = code.virtuals[2].slot.unwrap();
    let latch = code.order[2];
    let mut insts = Vec::from_iter(code.insts_of(latch).iter().map(|located| located.inst));
    let spoil = Move {
        to: Location::Slot(step_slot),
        from: Location::Reg(R0),
        class: Class::General,
    };
    insts.insert(insts.len() - 1, Toy::Move(spoil));
    set_block(&mut code, latch, &insts);
    let fault = check(program(), &code).unwrap_err();
    assert!(fault.starts_with("block 1 reads v2"), "{fault}");
}

#[test]
fn a_value_that_nothing_defines_is_caught() {
    let mut before = program();
    let mut after = program();
    let entry = before.entry();
    set_block(
        &mut before,
        entry,
        &[Toy::Store(Reg::new_virtual(0)), Toy::Stop],
    );
    set_block(&mut after, entry, &[Toy::Store(R0), Toy::Stop]);
    let fault = check(before, &after).unwrap_err();
    assert!(
        fault.ends_with("on some path nothing puts it there"),
        "{fault}"
    );
}

#[test]
fn a_wrong_allocation_is_an_error() {
    let options = Options {
        checks_allocation: true,
        ..Options::default()
    };
    let error = checked(&mut program(), &options, |_, _| {}).unwrap_err();
    assert!(
        error
            .message
            .starts_with("internal error: register allocation is wrong: in block 0")
    );
}
