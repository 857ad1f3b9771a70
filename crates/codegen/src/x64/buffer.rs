//! Collects a function's bytes, and gives each jump its shortest form.
//!
//! Jumps and padding are left out as gaps. Once every label is known the gaps get their sizes, and are filled in as
//! the bytes are copied out.

use quad_base::IdVec;

use super::inst::Label;
use super::opcode::Condition;
use crate::machine_code::{MachineCode, Relocation, RelocationKind, Target, Unwind};

/// After this many rounds of lengthening jumps, all are made long, which keeps the cost linear.
const MOST_ROUNDS: u32 = 12;

/// The no-ops that Intel's manual recommends, by length.
const NOPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

/// A place in the code: so many bytes and so many gaps in.
#[derive(Debug, Clone, Copy, Default)]
pub struct Place {
    bytes: u32,
    gaps: u32,
}

#[derive(Debug, Clone, Copy)]
struct Gap {
    bytes_before: u32,
    size: u8,
    filling: Filling,
}

#[derive(Debug, Clone, Copy)]
enum Filling {
    Jump {
        condition: Option<Condition>,
        target: Label,
    },
    Padding {
        power: u8,
        limit: u8,
    },
}

const SHORT_JUMP: u8 = 2;

fn long_jump(condition: Option<Condition>) -> u8 {
    if condition.is_some() { 6 } else { 5 }
}

#[derive(Default)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    align: u32,
    gaps: Vec<Gap>,
    /// The total size of the first so many gaps.
    shifts: Vec<u32>,
    labels: IdVec<Label, Place>,
    /// Their offsets ignore the gaps, whose count stands beside them.
    relocations: Vec<(Relocation, u32)>,
    /// Four bytes that hold the distance from themselves to a label, plus an addend.
    label_uses: Vec<(Place, Label, i32)>,
    unwind: Vec<(Place, Unwind)>,
}

impl Buffer {
    pub fn reset(&mut self, label_count: usize) {
        self.bytes.clear();
        self.align = 1;
        self.gaps.clear();
        self.labels.reset(Place::default(), label_count);
        self.relocations.clear();
        self.label_uses.clear();
        self.unwind.clear();
    }

    #[inline]
    pub fn here(&self) -> Place {
        Place {
            bytes: self.bytes.len() as u32,
            gaps: self.gaps.len() as u32,
        }
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    #[inline]
    pub fn long(&mut self, long: i32) {
        self.bytes.extend_from_slice(&long.to_le_bytes());
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(Place::default())
    }

    #[inline]
    pub fn bind(&mut self, label: Label) {
        self.labels[label] = self.here();
    }

    #[inline]
    pub fn jump(&mut self, condition: Option<Condition>, target: Label) {
        self.gap(SHORT_JUMP, Filling::Jump { condition, target });
    }

    pub fn align(&mut self, power: u8, limit: u8) {
        self.align = self.align.max(1 << power);
        self.gap(0, Filling::Padding { power, limit });
    }

    #[inline]
    fn gap(&mut self, size: u8, filling: Filling) {
        self.gaps.push(Gap {
            bytes_before: self.bytes.len() as u32,
            size,
            filling,
        });
    }

    /// Appends four bytes for the linker to fill in.
    #[inline]
    pub fn relocation(&mut self, kind: RelocationKind, target: Target, addend: i32) {
        let here = self.here();
        self.relocations.push((
            Relocation {
                offset: here.bytes,
                kind,
                target,
                addend,
            },
            here.gaps,
        ));
        self.long(0);
    }

    /// Appends four bytes that hold the distance from their start to `label`, plus `addend`.
    pub fn distance_to(&mut self, label: Label, addend: i32) {
        self.label_uses.push((self.here(), label, addend));
        self.long(0);
    }

    #[inline]
    pub fn unwind(&mut self, rule: Unwind) {
        self.unwind.push((self.here(), rule));
    }

    /// Where a place is, once the gaps have their sizes.
    #[inline]
    pub fn offset(&self, place: Place) -> u32 {
        place.bytes + self.shifts[place.gaps as usize]
    }

    /// Where a label is, after [`Buffer::finish`].
    #[inline]
    pub fn label_offset(&self, label: Label) -> u32 {
        self.offset(self.labels[label])
    }

    /// Sizes the padding for the jumps as they stand.
    fn measure(&mut self) {
        self.shifts.clear();
        self.shifts.push(0);
        let mut shift = 0;
        self.shifts.extend(self.gaps.iter_mut().map(|gap| {
            if let Filling::Padding { power, limit } = gap.filling {
                let needed = (gap.bytes_before + shift).wrapping_neg() & ((1 << power) - 1);
                gap.size = if needed <= limit.into() {
                    needed as u8
                } else {
                    0
                };
            }
            shift += u32::from(gap.size);
            shift
        }));
    }

    /// The distance from the end of a gap to a label.
    #[inline]
    fn distance(&self, gap: usize, target: Label) -> i32 {
        self.label_offset(target)
            .wrapping_sub(self.gaps[gap].bytes_before + self.shifts[gap + 1]) as i32
    }

    /// Starts with every jump short, and lengthens those that cannot reach until all can.
    fn relax(&mut self) {
        for round in 0.. {
            self.measure();
            let mut is_settled = true;
            for index in 0..self.gaps.len() {
                if let Gap {
                    size: SHORT_JUMP,
                    filling: Filling::Jump { condition, target },
                    ..
                } = self.gaps[index]
                    && (round == MOST_ROUNDS || i8::try_from(self.distance(index, target)).is_err())
                {
                    self.gaps[index].size = long_jump(condition);
                    is_settled = false;
                }
            }
            if is_settled {
                return;
            }
        }
    }

    pub fn finish(&mut self) -> MachineCode {
        self.relax();
        for &(place, label, addend) in &self.label_uses {
            let distance = (self.label_offset(label).wrapping_sub(self.offset(place)) as i32)
                .wrapping_add(addend);
            self.bytes[place.bytes as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        let mut bytes = Vec::with_capacity(self.offset(self.here()) as usize);
        let mut copied = 0;
        for (index, gap) in self.gaps.iter().enumerate() {
            bytes.extend_from_slice(&self.bytes[copied..gap.bytes_before as usize]);
            copied = gap.bytes_before as usize;
            match gap.filling {
                Filling::Padding { .. } => pad(&mut bytes, gap.size.into()),
                Filling::Jump { condition, target } => {
                    let [a, b, c, d] = self.distance(index, target).to_le_bytes();
                    match (condition, gap.size) {
                        (None, SHORT_JUMP) => bytes.extend([0xeb, a]),
                        (None, _) => bytes.extend([0xe9, a, b, c, d]),
                        (Some(condition), SHORT_JUMP) => {
                            bytes.extend([0x70 | condition.encoding(), a])
                        }
                        (Some(condition), _) => {
                            bytes.extend([0x0f, 0x80 | condition.encoding(), a, b, c, d])
                        }
                    }
                }
            }
        }
        bytes.extend_from_slice(&self.bytes[copied..]);
        let shifted = |&(relocation, gaps): &(Relocation, u32)| Relocation {
            offset: self.offset(Place {
                bytes: relocation.offset,
                gaps,
            }),
            ..relocation
        };
        MachineCode {
            bytes,
            align: self.align,
            relocations: self.relocations.iter().map(shifted).collect(),
            unwind: self
                .unwind
                .iter()
                .map(|&(place, rule)| (self.offset(place), rule))
                .collect(),
            ..MachineCode::default()
        }
    }
}

/// Appends `size` bytes of no-ops.
fn pad(bytes: &mut Vec<u8>, mut size: usize) {
    while size > 0 {
        let nop = NOPS[size.min(NOPS.len()) - 1];
        bytes.extend_from_slice(nop);
        size -= nop.len();
    }
}
