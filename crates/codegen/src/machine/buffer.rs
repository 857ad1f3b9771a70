//! Collects a function's bytes, and gives each jump its shortest form.
//!
//! How far a jump must reach depends on the sizes of the jumps that it passes over, and theirs may
//! depend on it. So jumps and padding are left out as *gaps*. Once every label is known, all jumps
//! start short, and those that cannot reach are lengthened until all can. A jump never shrinks, so
//! this ends. It is known as branch relaxation; see Szymanski, "Assembling code for machines with
//! span-dependent instructions" (1978).
//!
//! ```text
//!                      round 1          round 2
//!     jump a           short            too far, now that the next is long
//!     jump b           too far          long
//!     ...
//! a:
//! ```

use quad_base::IdVec;
use quad_object::{Field, MachineCode, Relocation, RelocationKind, RelocationTarget, Unwind};

use super::code::Label;

/// After this many rounds, every jump gets its longest form, which keeps the cost linear.
const MOST_ROUNDS: u32 = 12;

/// One form of a processor's jump to a label. Distances count from its first byte.
pub trait Jump: Copy {
    fn size(self) -> u8;
    fn reaches(self, distance: i32) -> bool;
    /// The next form, which reaches further. The last reaches across any function.
    fn longer(self) -> Option<Self>;
    fn write(self, distance: i32, bytes: &mut Vec<u8>);
    /// Appends `size` bytes of instructions that do nothing.
    fn pad(size: usize, bytes: &mut Vec<u8>);
}

/// A position in the code, before the gaps have sizes: so many bytes and so many gaps in.
#[derive(Debug, Clone, Copy, Default)]
pub struct Mark {
    bytes: u32,
    gaps: u32,
}

#[derive(Clone, Copy)]
struct Gap<J> {
    bytes_before: u32,
    size: u8,
    filling: Filling<J>,
}

#[derive(Clone, Copy)]
enum Filling<J> {
    Jump {
        form: J,
        target: Label,
    },
    /// To a multiple of `1 << power` bytes, unless that takes more than `limit`.
    Padding {
        power: u8,
        limit: u8,
    },
}

/// A field of an instruction that holds the distance from itself to a label, plus an addend.
struct LabelUse {
    at: Mark,
    field: &'static Field,
    label: Label,
    addend: i32,
}

pub struct Buffer<J> {
    pub bytes: Vec<u8>,
    align: u32,
    gaps: Vec<Gap<J>>,
    /// The total size of the first so many gaps.
    shifts: Vec<u32>,
    labels: IdVec<Label, Mark>,
    /// Their offsets ignore the gaps, whose count stands beside them.
    relocations: Vec<(Relocation, u32)>,
    label_uses: Vec<LabelUse>,
    unwind: Vec<(Mark, Unwind)>,
}

impl<J> Default for Buffer<J> {
    fn default() -> Self {
        Buffer {
            bytes: Vec::new(),
            align: 1,
            gaps: Vec::new(),
            shifts: Vec::new(),
            labels: IdVec::new(),
            relocations: Vec::new(),
            label_uses: Vec::new(),
            unwind: Vec::new(),
        }
    }
}

impl<J: Jump> Buffer<J> {
    pub fn reset(&mut self, label_count: usize) {
        self.bytes.clear();
        self.align = 1;
        self.gaps.clear();
        self.labels.reset(Mark::default(), label_count);
        self.relocations.clear();
        self.label_uses.clear();
        self.unwind.clear();
    }

    #[inline]
    pub fn here(&self) -> Mark {
        Mark {
            bytes: self.bytes.len() as u32,
            gaps: self.gaps.len() as u32,
        }
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    /// Appends four bytes, the lowest first.
    #[inline]
    pub fn long(&mut self, long: i32) {
        self.bytes.extend_from_slice(&long.to_le_bytes());
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(Mark::default())
    }

    #[inline]
    pub fn bind(&mut self, label: Label) {
        self.labels[label] = self.here();
    }

    /// `form` is the shortest.
    #[inline]
    pub fn jump(&mut self, form: J, target: Label) {
        self.gap(form.size(), Filling::Jump { form, target });
    }

    pub fn align(&mut self, power: u8, limit: u8) {
        self.align = self.align.max(1 << power);
        self.gap(0, Filling::Padding { power, limit });
    }

    #[inline]
    fn gap(&mut self, size: u8, filling: Filling<J>) {
        self.gaps.push(Gap {
            bytes_before: self.bytes.len() as u32,
            size,
            filling,
        });
    }

    /// Has the linker patch the bytes that are appended next.
    #[inline]
    pub fn relocate(
        &mut self,
        kind: &'static RelocationKind,
        target: RelocationTarget,
        addend: i32,
    ) {
        let here = self.here();
        let relocation = Relocation {
            offset: here.bytes,
            kind,
            target,
            addend,
        };
        self.relocations.push((relocation, here.gaps));
    }

    /// Patches the bytes that are appended next with the distance from there to `label`, plus
    /// `addend`.
    pub fn use_label(&mut self, field: &'static Field, label: Label, addend: i32) {
        self.label_uses.push(LabelUse {
            at: self.here(),
            field,
            label,
            addend,
        });
    }

    #[inline]
    pub fn unwind(&mut self, rule: Unwind) {
        self.unwind.push((self.here(), rule));
    }

    /// Where a mark is, once the gaps have their sizes.
    #[inline]
    pub fn offset(&self, mark: Mark) -> u32 {
        mark.bytes + self.shifts[mark.gaps as usize]
    }

    #[inline]
    pub fn label_offset(&self, label: Label) -> u32 {
        self.offset(self.labels[label])
    }

    /// The distance from the start of a gap to a label.
    #[inline]
    fn distance(&self, gap: usize, target: Label) -> i32 {
        let start = self.gaps[gap].bytes_before + self.shifts[gap];
        self.label_offset(target).wrapping_sub(start) as i32
    }

    /// Sizes the padding for the jumps as they stand.
    fn measure(&mut self) {
        self.shifts.clear();
        self.shifts.push(0);
        let mut shift = 0;
        for gap in &mut self.gaps {
            if let Filling::Padding { power, limit } = gap.filling {
                let offset = gap.bytes_before + shift;
                let needed = offset.next_multiple_of(1 << power) - offset;
                gap.size = if needed <= limit.into() {
                    needed as u8
                } else {
                    0
                };
            }
            shift += u32::from(gap.size);
            self.shifts.push(shift);
        }
    }

    fn relax(&mut self) {
        for round in 0.. {
            self.measure();
            let mut is_settled = true;
            for index in 0..self.gaps.len() {
                if let Filling::Jump { form, target } = self.gaps[index].filling
                    && let Some(longer) = form.longer()
                    && (round >= MOST_ROUNDS || !form.reaches(self.distance(index, target)))
                {
                    self.gaps[index].filling = Filling::Jump {
                        form: longer,
                        target,
                    };
                    self.gaps[index].size = longer.size();
                    is_settled = false;
                }
            }
            if is_settled {
                return;
            }
        }
    }

    /// Gives `None` if a label is out of the range of a field that refers to it.
    pub fn finish(&mut self) -> Option<MachineCode> {
        self.relax();
        for &LabelUse {
            at,
            field,
            label,
            addend,
        } in &self.label_uses
        {
            let distance = i64::from(self.label_offset(label)) - i64::from(self.offset(at));
            field.fill(
                &mut self.bytes[at.bytes as usize..],
                distance + i64::from(addend),
            )?;
        }
        let relocations = self
            .relocations
            .iter()
            .map(|&(relocation, gaps)| Relocation {
                offset: self.offset(Mark {
                    bytes: relocation.offset,
                    gaps,
                }),
                ..relocation
            });
        let unwind = self
            .unwind
            .iter()
            .map(|&(mark, rule)| (self.offset(mark), rule));
        Some(MachineCode {
            bytes: self.fill_gaps(),
            align: self.align,
            relocations: relocations.collect(),
            unwind: unwind.collect(),
            ..MachineCode::default()
        })
    }

    fn fill_gaps(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.offset(self.here()) as usize);
        let mut copied = 0;
        for (index, gap) in self.gaps.iter().enumerate() {
            bytes.extend_from_slice(&self.bytes[copied..gap.bytes_before as usize]);
            copied = gap.bytes_before as usize;
            match gap.filling {
                Filling::Padding { .. } => J::pad(gap.size.into(), &mut bytes),
                Filling::Jump { form, target } => {
                    form.write(self.distance(index, target), &mut bytes)
                }
            }
        }
        bytes.extend_from_slice(&self.bytes[copied..]);
        bytes
    }
}
