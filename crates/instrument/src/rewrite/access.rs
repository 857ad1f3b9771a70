//! Checks that an access stays within its object and its member, and is aligned.
//!
//! An access to a variable that the function names is checked against a constant. Any other asks the entry of its pointer's
//! identity. Only its last byte is checked there, since an aligned access cannot straddle an object's start. Once one member
//! of a struct has been checked, another costs a comparison with a constant, or nothing if it lies between two that have.

use std::mem::offset_of;

use quad_fault::Check;
use quad_fault::words::Intent;
use quad_ir::{BinaryOp, Comparison, Conversion, GlobalId, Linkage, Op, Type, Typed, Value};
use quad_runtime::interface::{ENTRIES, Entry, READ_ONLY, Site, TAG_MASK, Task};

use super::{Facts, Rewriter, State};
use crate::inline;
use crate::registration::bounded_data;
use crate::survey::{Epoch, Touch};
use crate::tables::{Request, VariableRef};

#[derive(Default)]
pub struct Accesses {
    /// By root.
    entries: Facts<Value, Bounds>,
    /// By base and root.
    checked: Facts<(Value, Value), Checked>,
    writable: Facts<Value, ()>,
    aligned: Facts<Value, u32>,
    not_null: Facts<Value, ()>,
}

/// What an entry has said.
#[derive(Clone, Copy)]
struct Bounds {
    epoch: Epoch,
    biased: Value,
    limit: Value,
    /// Where the object starts, if that has been worked out for a loop.
    start: Option<Value>,
}

/// What is known of the bytes near some base.
#[derive(Clone, Copy)]
struct Checked {
    epoch: Epoch,
    /// The byte at the offset `anchor` is `position` bytes into its object, and `room` bytes from its end.
    anchor: i64,
    position: Value,
    room: Value,
    /// The bytes at these offsets are inside.
    lowest: i64,
    highest: i64,
}

#[derive(Clone, Copy)]
pub struct Attempt {
    pub instruction: Value,
    pub touch: Touch,
    pub intent: Intent,
    /// What the address must be a multiple of.
    pub align: u32,
}

impl Attempt {
    fn request(self, task: Task) -> Request {
        let flags = if self.intent == Intent::Write {
            Site::WRITES
        } else {
            0
        };
        Request {
            flags,
            a: self.touch.size,
            ..task.into()
        }
    }
}

/// The distance from one pointer to another: `constant + index * scale`.
struct Distance {
    constant: i64,
    term: Option<(Value, i64)>,
}

impl Rewriter<'_, '_, '_> {
    pub(super) fn check_access(&mut self, attempt: Attempt) {
        let pointer = attempt.touch.address;
        let root = self.survey.pointers.object_root(self.function(), pointer);
        self.check_alignment(attempt);
        let is_late = self
            .survey
            .slots
            .late_accesses
            .contains(&attempt.instruction);
        match self.op(root) {
            Op::SlotAddress(slot) if !is_late => {
                let is_forbidden = attempt.intent == Intent::Write
                    && self.body.note(attempt.instruction).is_indirect
                    && self.emit.checks(Check::WriteToConst)
                    && self
                        .named_variable(slot)
                        .is_some_and(|variable| variable.is_constant);
                let size = if is_forbidden {
                    0
                } else {
                    self.state.locals.size(slot)
                };
                if self.is_outside_possible(attempt, root, size.into()) {
                    let variable = self.variable_of_slot(slot);
                    self.check_variable(attempt, root, size.into(), variable);
                }
            }
            Op::GlobalAddress { global, .. } => self.check_global(attempt, root, global.id),
            // The address of an aggregate that is passed or returned.
            Op::Param if self.state.frame.is_trusted(root) => {}
            _ if self.options.tracks_identities() => self.check_by_entry(attempt, root),
            _ => self.check_not_null(attempt, root),
        }
        if self.emit.checks(Check::MemberBounds) {
            self.check_members(attempt);
        }
    }

    fn accessed_address(&mut self, touch: Touch) -> Value {
        self.emit
            .builder
            .offset_by(touch.address, touch.offset.into())
    }

    fn distance(&self, start: Value, mut pointer: Value) -> Option<Distance> {
        const MOST_STEPS: usize = 8;
        let mut distance = Distance {
            constant: 0,
            term: None,
        };
        for _ in 0..MOST_STEPS {
            match (self.op(pointer), self.op(start)) {
                _ if pointer == start && !matches!(self.op(start), Op::GlobalAddress { .. }) => {
                    return Some(distance);
                }
                (Op::SlotAddress(slot), Op::SlotAddress(other)) if slot == other => {
                    return Some(distance);
                }
                // The start of a global is meant, whatever offset this value of it has.
                (Op::GlobalAddress { offset, .. }, Op::GlobalAddress { .. }) => {
                    distance.constant = distance.constant.checked_add(offset.into())?;
                    return Some(distance);
                }
                (Op::Offset { base, index, scale }, _) => {
                    match self.function().integer(index) {
                        Some(index) => {
                            distance.constant = distance
                                .constant
                                .checked_add(index.checked_mul(scale.into())?)?
                        }
                        None if distance.term.is_none() => {
                            distance.term = Some((index, scale.into()))
                        }
                        None => return None,
                    }
                    pointer = base;
                }
                (Op::Bound { address, .. } | Op::Unbound(address), _) => pointer = address,
                _ => return None,
            }
        }
        None
    }

    fn is_outside_possible(&self, attempt: Attempt, start: Value, size: u64) -> bool {
        let Some(Distance {
            constant,
            term: None,
        }) = self.distance(start, attempt.touch.address)
        else {
            return true;
        };
        let first = constant.saturating_add(attempt.touch.offset.into());
        first < 0 || first as u64 + u64::from(attempt.touch.size) > size
    }

    /// The address of what `start` stands for.
    fn start_address(&mut self, start: Value) -> Value {
        match self.op(start) {
            Op::GlobalAddress { global, .. } => self.emit.global(global, 0),
            _ => start,
        }
    }

    /// Whether the access is outside the `size` bytes at `start`.
    fn is_outside(&mut self, attempt: Attempt, start: Value, size: u64) -> Value {
        let touch = attempt.touch;
        let Some(last_start) = size.checked_sub(touch.size.into()) else {
            return self.emit.builder.integer(Type::I32, 1);
        };
        if let Some(Distance {
            constant,
            term: Some((index, scale)),
        }) = self.distance(start, touch.address)
        {
            let constant = constant.saturating_add(touch.offset.into());
            if (0..scale).contains(&constant) && constant as u64 <= last_start {
                return self.emit.builder.compare_with(
                    Comparison::UGreater,
                    index,
                    (last_start as i64 - constant) / scale,
                );
            }
        }
        let offset = self.offset_from(start, touch);
        self.emit
            .builder
            .compare_with(Comparison::UGreater, offset, last_start as i64)
    }

    fn offset_from(&mut self, start: Value, touch: Touch) -> Value {
        if let Some(Distance { constant, term }) = self.distance(start, touch.address) {
            let constant = constant.wrapping_add(touch.offset.into());
            let Some((index, scale)) = term else {
                return self.emit.word(constant as u64);
            };
            let product = self.emit.builder.binary_with(BinaryOp::Mul, index, scale);
            return self
                .emit
                .builder
                .binary_with(BinaryOp::Add, product, constant);
        }
        let left = self.accessed_address(touch);
        let right = self.start_address(start);
        self.emit
            .builder
            .emit(Op::Distance { left, right }, Type::I64)
    }

    fn check_variable(&mut self, attempt: Attempt, start: Value, size: u64, variable: VariableRef) {
        // Code without identities checks the arrays that it names, and reports them as members are.
        if self.emit.checks(Check::ObjectBounds) || self.emit.checks(Check::MemberBounds) {
            let is_outside = self.is_outside(attempt, start, size);
            let offset = self.offset_from(start, attempt.touch);
            let request = Request {
                detail: Some(variable.at),
                ..attempt.request(Task::OutsideVariable)
            };
            self.emit
                .check(Check::MemberBounds, is_outside, request, &[offset]);
        }
    }

    pub(super) fn declared_size(&self, id: GlobalId) -> Option<u64> {
        Typed::new(
            &self.module.source_types,
            self.module.globals[id].source_type,
        )?
        .size()
    }

    fn check_global(&mut self, attempt: Attempt, root: Value, id: GlobalId) {
        let global = &self.module.globals[id];
        let is_own =
            global.linkage != Linkage::Common && inline::is_final(id, self.module, self.options);
        let Some(data) = bounded_data(global).filter(|_| is_own) else {
            let is_inside = self
                .declared_size(id)
                .is_some_and(|size| !self.is_outside_possible(attempt, root, size));
            let is_constant = Typed::new(&self.module.source_types, global.source_type)
                .is_some_and(Typed::is_const);
            if self.options.tracks_identities()
                && (!is_inside || is_constant && attempt.intent == Intent::Write)
            {
                self.check_by_entry(attempt, root);
            }
            return;
        };
        let is_forbidden = data.is_read_only
            && attempt.intent == Intent::Write
            && self.emit.checks(Check::WriteToConst);
        if !is_forbidden && !self.is_outside_possible(attempt, root, data.size) {
            return;
        }
        let shared = &mut *self.emit.shared;
        let variable = shared
            .registration
            .variable(id, self.module, shared.tables)
            .expect("it has bounds");
        self.check_variable(
            attempt,
            root,
            if is_forbidden { 0 } else { data.size },
            variable,
        );
    }

    fn check_members(&mut self, attempt: Attempt) {
        let mut root = self.survey.pointers.root(attempt.touch.address);
        while let Op::Bound {
            address,
            size,
            name,
            padding,
        } = self.op(root)
        {
            if self.is_outside_possible(attempt, root, size.into()) {
                let padding = padding.filter(|&padding| {
                    !self.ends_variable(address, u64::from(size) + u64::from(padding))
                });
                let is_outside = match padding {
                    None => self.is_outside(attempt, root, size.into()),
                    // Past its padding, only the whole object bounds a last member.
                    Some(padding) => {
                        let offset = self.offset_from(root, attempt.touch);
                        let past =
                            self.emit
                                .builder
                                .binary_with(BinaryOp::Sub, offset, size.into());
                        self.emit
                            .builder
                            .compare_with(Comparison::ULess, past, padding.into())
                    }
                };
                // Without identities, nothing can tell whether a last member is meant to be longer.
                if padding.is_none() || self.options.tracks_identities() {
                    let detail = Some(self.emit.shared.tables.member(name, padding));
                    let request = Request {
                        b: size,
                        detail,
                        ..attempt.request(Task::OutsideMember)
                    };
                    let accessed = self.accessed_address(attempt.touch);
                    let whole = self.identity_if_known(address);
                    self.emit.check(
                        Check::MemberBounds,
                        is_outside,
                        request,
                        &[accessed, address, whole],
                    );
                }
            }
            root = self.survey.pointers.root(address);
        }
    }

    /// Whether the `size` bytes at `address` are surely the last of a variable, which leaves no room for more.
    fn ends_variable(&self, address: Value, size: u64) -> bool {
        let root = self.survey.pointers.object_root(self.function(), address);
        let whole = match self.op(root) {
            Op::SlotAddress(slot) => Some(self.state.locals.size(slot).into()),
            Op::GlobalAddress { global, .. } => {
                bounded_data(&self.module.globals[global.id]).map(|data| data.size)
            }
            _ => None,
        };
        let Some(Distance {
            constant,
            term: None,
        }) = self.distance(root, address)
        else {
            return false;
        };
        whole == Some(size.wrapping_add_signed(constant))
    }

    /// The identity of the whole object if that is at hand. The runtime can look for the others.
    fn identity_if_known(&mut self, pointer: Value) -> Value {
        let root = self.survey.pointers.object_root(self.function(), pointer);
        match self.state.companions.get(root) {
            Some(&Some(identity)) => identity,
            _ => self.emit.word(quad_runtime::interface::UNKNOWN),
        }
    }

    fn check_alignment(&mut self, attempt: Attempt) {
        let align = attempt.align;
        if align == 1 || !self.emit.checks(Check::Misaligned) {
            return;
        }
        // Steps that are multiples of the alignment change nothing.
        let (mut base, mut offset) = (attempt.touch.address, i64::from(attempt.touch.offset));
        for _ in 0..8 {
            let (inner, step) = self.survey.pointers.base(base);
            (base, offset) = (inner, offset.wrapping_add(step));
            match self.op(base) {
                Op::Offset {
                    base: inner, scale, ..
                } if scale.unsigned_abs().is_multiple_of(align) => base = inner,
                _ => break,
            }
        }
        let block = self.state.block;
        let known = match self.op(base) {
            Op::SlotAddress(slot) => self.function().slots[slot].align,
            Op::GlobalAddress {
                global,
                offset: own,
            } => {
                offset = offset.wrapping_add(own.into());
                self.module.globals[global.id].align
            }
            Op::Param if self.state.frame.is_trusted(base) => align,
            _ => self
                .state
                .accesses
                .aligned
                .get(base, block, &self.survey.dominators)
                .unwrap_or(1),
        };
        let is_plain = offset.unsigned_abs().is_multiple_of(align.into());
        if is_plain && known >= align {
            return;
        }
        let address = self.accessed_address(attempt.touch);
        let is_base_tested = is_plain && !self.op(base).is_floating();
        let bits = self.emit.bits(if is_base_tested { base } else { address });
        let low_bits = self
            .emit
            .builder
            .binary_with(BinaryOp::And, bits, i64::from(align) - 1);
        self.emit.check(
            Check::Misaligned,
            low_bits,
            Request {
                b: align,
                ..attempt.request(Task::Misaligned)
            },
            &[address],
        );
        if is_base_tested {
            self.state.accesses.aligned.add(base, block, align);
        }
    }

    fn check_not_null(&mut self, attempt: Attempt, root: Value) {
        let block = self.state.block;
        let (base, _) = self.survey.pointers.base(attempt.touch.address);
        let is_known = matches!(self.op(root), Op::Alloca { .. })
            || self
                .state
                .accesses
                .not_null
                .get(base, block, &self.survey.dominators)
                .is_some();
        if self.emit.checks(Check::NullDeref) && !is_known {
            let is_null = self
                .emit
                .builder
                .compare_with(Comparison::ULess, base, 4096);
            self.emit
                .check(Check::NullDeref, is_null, attempt.request(Task::Null), &[]);
            self.state.accesses.not_null.add(base, block, ());
        }
    }

    pub(super) fn entry_address(&mut self, identity: Value) -> Value {
        let index = self
            .emit
            .builder
            .convert(Conversion::Truncate, identity, Type::I32);
        let index = self.emit.bits(index);
        let table = self.emit.address(ENTRIES);
        self.emit.add_scaled(table, index, 2)
    }

    fn bounds(&mut self, root: Value, identity: Value) -> Bounds {
        let State { block, epoch, .. } = *self.state;
        let known = self
            .state
            .accesses
            .entries
            .get(root, block, &self.survey.dominators);
        if let Some(bounds) = known.filter(|bounds| bounds.epoch == epoch && bounds.start.is_some())
        {
            return bounds;
        }
        // Outside loops, reading the entry again is cheaper than keeping it in registers.
        let entry = self.entry_address(identity);
        let biased = self.emit.load_word(entry, offset_of!(Entry, biased));
        let limit = self.emit.load_word(entry, offset_of!(Entry, limit));
        Bounds {
            epoch,
            biased,
            limit,
            start: None,
        }
    }

    pub(super) fn read_entry_before_loop(&mut self, root: Value) {
        let State { block, epoch, .. } = *self.state;
        let known = self
            .state
            .accesses
            .entries
            .get(root, block, &self.survey.dominators);
        if known.is_some_and(|bounds| bounds.epoch == epoch) || self.state.frame.is_trusted(root) {
            return;
        }
        let mut identity = self.identity(root);
        // If unchecked code has stored the pointer, every access in the loop would take the slow path.
        if matches!(self.op(root), Op::Load { .. } | Op::Param)
            && self.function().integer(identity).is_none()
        {
            let entry = self.entry_address(identity);
            let builder = &mut *self.emit.builder;
            let tag = builder.load(
                Type::I32,
                entry,
                offset_of!(Entry, tag) as i32,
                quad_ir::Access::UNALIGNED,
            );
            let own = builder.binary_with(BinaryOp::LShr, identity, 32);
            let own = builder.convert(Conversion::Truncate, own, Type::I32);
            let own = builder.binary_with(BinaryOp::And, own, TAG_MASK.into());
            let differs = builder.compare(Comparison::NotEqual, tag, own);
            identity = self
                .emit
                .guard_or(differs, identity, Task::Identify, &[root, identity]);
            self.replace_identity(root, identity);
        }
        let mut bounds = self.bounds(root, identity);
        let twice = self.emit.builder.binary_with(BinaryOp::Shl, identity, 1);
        bounds.start = Some(
            self.emit
                .builder
                .binary(BinaryOp::Sub, bounds.biased, twice),
        );
        self.state.accesses.entries.add(root, block, bounds);
    }

    fn check_by_entry(&mut self, attempt: Attempt, root: Value) {
        let of_objects = [
            Check::ObjectBounds,
            Check::UseAfterFree,
            Check::UseAfterScope,
            Check::WriteToConst,
        ];
        if !of_objects.iter().any(|&check| self.emit.checks(check)) {
            return self.check_not_null(attempt, root);
        }
        let touch = attempt.touch;
        let identity = self.identity(root);
        let (base, offset) = self.survey.pointers.base(touch.address);
        let first = offset + i64::from(touch.offset);
        let last = first + i64::from(touch.size) - 1;
        // One that may be out of line may straddle the start.
        let needs_both_ends = attempt.align < touch.size;

        let mut failures = smallvec::SmallVec::<[Value; 3]>::new();
        failures.extend(self.is_byte_outside(base, last, root, identity));
        if needs_both_ends {
            failures.extend(self.is_byte_outside(base, first, root, identity));
        }
        let block = self.state.block;
        if attempt.intent == Intent::Write
            && self.emit.checks(Check::WriteToConst)
            && self
                .state
                .accesses
                .writable
                .get(root, block, &self.survey.dominators)
                .is_none()
        {
            failures.push(
                self.emit
                    .builder
                    .binary_with(BinaryOp::And, identity, READ_ONLY as i64),
            );
            self.state.accesses.writable.add(root, block, ());
        }
        let stride = match self.op(base) {
            Op::Offset { scale, .. } if scale > 1 => scale as u32,
            _ => 0,
        };
        for has_failed in failures {
            let address = self.accessed_address(touch);
            let size = self.emit.word(touch.size.into());
            self.emit.guard(
                has_failed,
                Request {
                    a: stride,
                    ..attempt.request(Task::Access)
                },
                &[address, identity, size],
            );
        }
    }

    /// Whether the byte at `offset` from `base` is outside its object, unless it is known not to be.
    fn is_byte_outside(
        &mut self,
        base: Value,
        offset: i64,
        root: Value,
        identity: Value,
    ) -> Option<Value> {
        let State { block, epoch, .. } = *self.state;
        let known = self
            .state
            .accesses
            .checked
            .get((base, root), block, &self.survey.dominators);
        if let Some(known) = known.filter(|known| known.epoch == epoch) {
            if (known.lowest..=known.highest).contains(&offset) {
                return None;
            }
            let widened = Checked {
                lowest: known.lowest.min(offset),
                highest: known.highest.max(offset),
                ..known
            };
            self.state
                .accesses
                .checked
                .add((base, root), block, widened);
            return Some(match offset - known.anchor {
                distance @ 0.. => {
                    self.emit
                        .builder
                        .compare_with(Comparison::ULessEqual, known.room, distance)
                }
                distance => {
                    self.emit
                        .builder
                        .compare_with(Comparison::ULess, known.position, -distance)
                }
            });
        }
        let bounds = self.bounds(root, identity);
        let (pointer, start) = match bounds.start {
            Some(start) => (base, start),
            None => (self.emit.add_scaled(base, identity, 2), bounds.biased),
        };
        let byte = self.emit.builder.offset_by(pointer, offset);
        let byte = self.emit.bits(byte);
        let position = self.emit.builder.binary(BinaryOp::Sub, byte, start);
        let room = self
            .emit
            .builder
            .binary(BinaryOp::Sub, bounds.limit, position);
        let checked = Checked {
            epoch,
            anchor: offset,
            position,
            room,
            lowest: offset,
            highest: offset,
        };
        self.state
            .accesses
            .checked
            .add((base, root), block, checked);
        Some(
            self.emit
                .builder
                .compare(Comparison::UGreaterEqual, position, bounds.limit),
        )
    }
}
