//! Alias analysis: which instructions may touch the same memory.
//!
//! An address is followed back through its offsets to the object that it points into. Two accesses are apart if they are in
//! different objects, or at known, different distances from one address. A pointer of unknown origin can lead only to an
//! object whose address has *escaped*: been stored, passed, or used for anything but an access.
//!
//! ```c
//! int a[2], b;  f(&b);
//! a[0] = 1;  *p = 2;    // p cannot point into a, though it may point to b.
//! ```
//!
//! Only addresses and `restrict` are looked at, never the types of the source. Every doubt gives "may overlap". This is what is often
//! called basic alias analysis, with an escape analysis that ignores the order of execution.

use quad_base::IdVec;
use quad_ir::{AsmOperand, Definition, Effects, Function, GlobalId, Life, Op, SlotId, Type, Value};
use rustc_hash::FxHashSet;

use crate::passes::library::Routine;
use crate::unit::Unit;

/// With so many short-lived slots in reach of pointers, a pointer is taken to lead into the room of any other.
const MOST_LIVES: usize = 64;

/// The longest chain of offsets that is followed back to its object.
const MOST_OFFSETS: usize = 16;

/// What an address points into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Object {
    Slot(SlotId),
    Global(GlobalId),
    /// What this call gave.
    Returned(Value),
    /// What a parameter of the function that is `restrict` points into. While the function runs, no pointer that is not made
    /// from that one leads to anything there that changes.
    Restricted(Value),
    /// Something whose address has escaped.
    Escaped,
    Unknown,
}

/// `size` bytes at `offset` from `base`, or without a base from the start of `object`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Region {
    pub object: Object,
    pub base: Option<Value>,
    pub offset: i64,
    pub size: u32,
}

impl Region {
    pub fn at(function: &Function, mut address: Value, offset: i32, size: u32) -> Region {
        let mut region = Region {
            object: Object::Unknown,
            base: None,
            offset: offset.into(),
            size,
        };
        // Constant offsets add up until the first variable one, whose result is the base.
        for _ in 0..MOST_OFFSETS {
            match function.op(address) {
                Op::Offset { base, index, scale } => {
                    if region.base.is_none() {
                        match function.integer(index) {
                            Some(count) => region.advance(count.wrapping_mul(scale.into())),
                            None => region.base = Some(address),
                        }
                    }
                    address = base;
                }
                Op::SlotAddress(slot) => {
                    region.object = Object::Slot(slot);
                    return region;
                }
                Op::GlobalAddress { global, offset } => {
                    if region.base.is_none() {
                        region.advance(offset.into());
                    }
                    region.object = Object::Global(global.id);
                    return region;
                }
                Op::Call { .. } => {
                    region.object = Object::Returned(address);
                    break;
                }
                Op::Param if function.is_restricted(address) => {
                    region.object = Object::Restricted(address);
                    break;
                }
                _ => {
                    region.object = Object::Escaped;
                    break;
                }
            }
        }
        region.base.get_or_insert(address);
        region
    }

    fn advance(&mut self, bytes: i64) {
        self.offset = self.offset.wrapping_add(bytes);
    }

    /// What an instruction writes, if it is a store, a copy or a fill.
    pub fn written_by(function: &Function, value: Value) -> Option<Region> {
        match function.op(value) {
            Op::Store {
                address,
                offset,
                value,
                ..
            } => {
                let size = extent(function.ty(value));
                Some(Region::at(function, address, offset, size))
            }
            Op::Copy {
                destination, size, ..
            }
            | Op::Fill {
                destination, size, ..
            } => Some(Region::at(function, destination, 0, size)),
            _ => None,
        }
    }

    /// What an instruction reads, if it is a load or a copy.
    pub fn read_by(function: &Function, value: Value) -> Option<Region> {
        match function.op(value) {
            Op::Load {
                address, offset, ..
            } => {
                let size = extent(function.ty(value));
                Some(Region::at(function, address, offset, size))
            }
            Op::Copy { source, size, .. } => Some(Region::at(function, source, 0, size)),
            _ => None,
        }
    }

    /// How far `other` starts after this region's start, if both are counted from one place.
    pub fn distance_to(self, other: Region) -> Option<i64> {
        if self.base != other.base || self.object != other.object {
            return None;
        }
        Some(other.offset.wrapping_sub(self.offset))
    }

    pub fn covers(self, other: Region) -> bool {
        self.distance_to(other).is_some_and(|start| {
            (0..=i64::from(self.size) - i64::from(other.size)).contains(&start)
        })
    }
}

/// The bytes that a load or store of this type touches.
pub fn extent(ty: Type) -> u32 {
    ty.bits() / 8
}

/// Visits each object whose address is used for more than ordinary loads, stores, copies, fills and comparisons.
pub fn for_each_escape(function: &Function, mut visit: impl FnMut(Object)) {
    let mut is_lost = false;
    let mut escape = |value| {
        if function.ty(value) == Type::Ptr {
            match Region::at(function, value, 0, 0).object {
                Object::Unknown => is_lost = true,
                object => visit(object),
            }
        }
    };
    for &block in &function.layout {
        for &value in function.insts_of(block) {
            match function.op(value) {
                Op::Load { access, .. } if access.is_ordinary() => {}
                Op::Store { value, access, .. } if access.is_ordinary() => escape(value),
                Op::Copy {
                    is_volatile: false, ..
                }
                | Op::Fill { .. }
                | Op::Compare { .. } => {}
                // Checking that the chain can be followed keeps an access through it from going unseen.
                Op::Offset { .. }
                    if Region::at(function, value, 0, 0).object != Object::Unknown => {}
                Op::Offset { .. } => escape(value),
                _ => function.for_each_operand(value, &mut escape),
            }
        }
        for arg in function.outgoing_args(block) {
            escape(arg);
        }
    }
    // An address that could not be followed back may be that of any object.
    if is_lost {
        for value in function.insts.ids() {
            if function.op(value).is_floating() || function.is_restricted(value) {
                visit(Region::at(function, value, 0, 0).object);
            }
        }
    }
}

/// Whether an instruction may change memory, or make another thread's changes visible.
pub fn writes_memory(function: &Function, unit: &Unit, value: Value) -> bool {
    match function.op(value) {
        Op::Load { access, .. } => access.ordering != quad_ir::Ordering::Plain,
        Op::Call { .. } => unit.effects_of_call(function, value) == Effects::Any,
        Op::Asm { asm, .. } | Op::AsmGoto { asm, .. } => {
            let asm = &function.asms[asm];
            asm.operands.contains(&AsmOperand::Memory)
                || asm.clobbers.iter().any(|name| name == "memory")
        }
        Op::Output { .. } | Op::Prefetch { .. } => false,
        op => !op.is_pure() && !op.is_terminator(),
    }
}

pub struct Aliases<'a> {
    unit: &'a Unit<'a>,
    has_escaped: IdVec<SlotId, bool>,
    /// Those of the first slots that have escaped and may share their room.
    exposed_lives: Vec<Life>,
    /// Restricted pointers that have escaped, and private globals whose addresses a pass has since sent through a block's parameter.
    leaked: FxHashSet<Object>,
}

impl<'a> Aliases<'a> {
    pub fn of(function: &Function, unit: &'a Unit<'a>) -> Self {
        let mut has_escaped = IdVec::filled(false, function.slots.len());
        let mut leaked = FxHashSet::default();
        for_each_escape(function, |object| match object {
            Object::Slot(slot) => has_escaped[slot] = true,
            Object::Global(global) if unit.is_private(global) => _ = leaked.insert(object),
            Object::Restricted(_) => _ = leaked.insert(object),
            _ => {}
        });
        let exposed_lives = function
            .slots
            .iter()
            .filter(|&(id, slot)| has_escaped[id] && slot.life != Life::ALWAYS)
            .map(|(_, slot)| slot.life)
            .take(MOST_LIVES)
            .collect();
        Aliases {
            unit,
            exposed_lives,
            has_escaped,
            leaked,
        }
    }

    /// Whether a pointer of unknown origin may lead to the object.
    pub fn is_exposed(&self, object: Object) -> bool {
        match object {
            Object::Slot(slot) => self.has_escaped[slot],
            Object::Global(global) => {
                !self.unit.is_private(global) || self.leaked.contains(&object)
            }
            Object::Restricted(_) => self.leaked.contains(&object),
            Object::Returned(_) | Object::Escaped | Object::Unknown => true,
        }
    }

    pub fn may_overlap(&self, function: &Function, one: Region, other: Region) -> bool {
        if let Some(distance) = one.distance_to(other) {
            return distance < one.size.into() && distance > -i64::from(other.size);
        }
        self.may_be_same(function, one.object, other.object)
    }

    pub fn may_be_same(&self, function: &Function, one: Object, other: Object) -> bool {
        // Only what an allocator gives is an object of its own.
        let known = |object| match object {
            Object::Returned(call)
                if self.unit.routine(function, call) != Some(Routine::Allocate) =>
            {
                Object::Escaped
            }
            _ => object,
        };
        match (known(one), known(other)) {
            (Object::Unknown, _) | (_, Object::Unknown) => true,
            (Object::Escaped, object) | (object, Object::Escaped) => self.is_exposed(object),
            (Object::Global(one), Object::Global(other)) => {
                let is_alias = |global: GlobalId| {
                    matches!(
                        self.unit.module.globals[global].definition,
                        Definition::Alias(_)
                    )
                };
                one == other || is_alias(one) || is_alias(other)
            }
            (one, other) => one == other,
        }
    }

    /// Whether the region may be in a slot that shares its room. No instruction shows where one life of such a slot
    /// ends and the next begins, so a store to it is needed even if it seems to change nothing.
    pub fn may_lose_contents(&self, function: &Function, region: Region) -> bool {
        match region.object {
            Object::Slot(slot) => function.slots[slot].life != Life::ALWAYS,
            Object::Global(_) | Object::Restricted(_) => false,
            Object::Returned(_) | Object::Escaped => !self.exposed_lives.is_empty(),
            Object::Unknown => true,
        }
    }

    /// Whether two objects may have the same room at different times. Accesses to them must then stay in order.
    pub fn may_take_turns(&self, function: &Function, one: Object, other: Object) -> bool {
        let life = |slot: SlotId| function.slots[slot].life;
        match (one, other) {
            (Object::Slot(one), Object::Slot(other)) => {
                one != other && life(one).may_share_room_with(life(other))
            }
            (Object::Slot(_), Object::Global(_)) | (Object::Global(_), Object::Slot(_)) => false,
            (Object::Slot(slot), _) | (_, Object::Slot(slot)) => {
                let is_neighbour = |&other: &Life| life(slot).may_share_room_with(other);
                self.exposed_lives.iter().any(is_neighbour)
                    || self.exposed_lives.len() == MOST_LIVES && life(slot) != Life::ALWAYS
            }
            _ => false,
        }
    }

    /// Whether code that this function does not show may touch the region.
    pub fn is_shared(&self, region: Region) -> bool {
        !matches!(region.object, Object::Slot(slot) if !self.has_escaped[slot])
    }

    /// Whether an instruction that [`writes_memory`] may change the region.
    pub fn may_change(&self, function: &Function, writer: Value, region: Region) -> bool {
        if let Object::Global(global) = region.object
            && self.unit.constant_data(global).is_some()
        {
            return false;
        }
        // An atomic store may make other threads' changes visible.
        let orders = match function.op(writer) {
            Op::Store { access, .. } => access.ordering != quad_ir::Ordering::Plain,
            _ => false,
        };
        match Region::written_by(function, writer) {
            Some(written) if !orders => self.may_overlap(function, written, region),
            _ => self.is_shared(region),
        }
    }
}
