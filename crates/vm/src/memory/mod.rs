//! The machine's memory: one space of 32-bit addresses, with the textbook's four segments.
//!
//! ```text
//! 0        TEXT         DATA         heap ->                       <- stack   2^32
//! | nothing | functions | variables | blocks ...          ... frames |
//! ```
//!
//! It is kept in one array, which starts with the stack: adding the stack's size to an address, modulo 2^32, gives its
//! place. So the heap can grow at the array's end. Nothing here checks an access against its object.

mod frozen;
pub mod heap;
pub mod objects;
mod reach;
pub mod word;

use quad_ir::Type;

pub use self::frozen::Frozen;
use self::heap::Heap;
use self::objects::{Object, Objects};
use self::word::Stored;
pub use self::word::{Datum, Word};

pub const TEXT: u32 = 0x1_0000;
/// Each function, and each label whose address is taken, has this many addresses of the text segment.
pub const TEXT_STRIDE: u32 = 16;
pub const DATA: u32 = 0x20_0000;
/// What the data and the heap may take together, whatever limit is given.
pub const MOST_MEMORY: u64 = 1 << 30;
/// Twice what a program may use, since the machine's temporaries are there too.
pub const STACK_SIZE: u32 = 16 << 20;
pub const STACK_BOTTOM: u32 = STACK_SIZE.wrapping_neg();
pub const STACK_TOP: u32 = 0xffff_f000;

/// The index of the word that holds `address`.
#[inline]
pub fn index(address: u32) -> usize {
    (address.wrapping_add(STACK_SIZE) / 8) as usize
}

pub struct Memory {
    pub words: Vec<Stored>,
    pub objects: Objects,
    pub heap: Heap,
    /// The live objects on the stack, oldest first.
    pub locals: Vec<u32>,
    /// The variables are the objects from 1 to this, in the order of their addresses.
    pub variables: usize,
}

impl Memory {
    pub fn new(end_of_data: u32) -> Memory {
        let heap = Heap::new(end_of_data);
        Memory {
            words: vec![[0; 2]; index(heap.end()) + index(heap::FIRST_EXTENT) - index(0)],
            objects: Objects::new(),
            heap,
            locals: Vec::new(),
            variables: 0,
        }
    }

    #[inline]
    pub fn word(&self, address: u32) -> Word {
        self.words[index(address)].into()
    }

    #[inline]
    pub fn set_word(&mut self, address: u32, word: Word) {
        self.words[index(address)] = word.into();
    }

    /// Whether these bytes exist, be they in an object or not.
    pub fn is_mapped(&self, address: u64, size: u64) -> bool {
        let end = address.saturating_add(size);
        let is_low = address >= DATA.into() && end <= self.heap.end().into();
        is_low || address >= STACK_BOTTOM.into() && end <= STACK_TOP.into()
    }

    /// The live object that holds the byte at `address`.
    pub fn object_at(&self, address: u64) -> Option<&Object> {
        let address = u32::try_from(address).ok()?;
        let object = if address >= STACK_BOTTOM {
            let mut locals = self.locals.iter().rev().map(|&row| self.objects.row(row));
            locals.find(|object| object.holds(address.into(), 1))?
        } else if let Some(header) = self.heap.header_of(address) {
            self.objects.live(self.word(header))?
        } else {
            let variables = &self.objects.rows[1..=self.variables];
            variables[..variables.partition_point(|object| object.start <= address)].last()?
        };
        object.holds(address.into(), 1).then_some(object)
    }

    #[inline]
    pub fn byte(&self, address: u32) -> (u8, u8) {
        let word = self.word(address);
        let shift = address % 8 * 8;
        (
            (word.bits >> shift) as u8,
            (word.undefined_bits() >> shift) as u8,
        )
    }

    /// Undefined bits read as zero.
    pub fn bytes(&self, address: u32, size: u32) -> Vec<u8> {
        let bytes = (address..address + size).map(|address| self.byte(address));
        bytes.map(|(bits, undefined)| bits & !undefined).collect()
    }

    /// Up to eight bytes, in the low end of a word whose other bytes mean nothing.
    #[inline]
    fn gather(&self, address: u32, size: u32) -> Word {
        let shift = address % 8 * 8;
        let low = self.word(address);
        let mut bits = low.bits >> shift;
        let mut shadow = low.undefined_bits() >> shift;
        if address % 8 + size > 8 {
            let high = self.word(address + 8);
            bits |= high.bits << (64 - shift);
            shadow |= high.undefined_bits() << (64 - shift);
        }
        Word { bits, shadow }
    }

    /// Writes `size` bytes a word at a time. `piece` gets an offset and a length, and gives those bytes.
    #[inline]
    fn scatter(&mut self, address: u32, size: u32, piece: impl Fn(&Memory, u32, u32) -> Word) {
        let mut done = 0;
        while done < size {
            let at = address + done;
            let length = (8 - at % 8).min(size - done);
            let shift = at % 8 * 8;
            let Word { bits, shadow } = piece(self, done, length);
            let moved = Word {
                bits: bits << shift,
                shadow: shadow << shift,
            };
            let mask = u64::MAX >> (64 - length * 8) << shift;
            self.set_word(at, self.word(at).merged(moved, mask));
            done += length;
        }
    }

    /// Reads up to 16 bytes.
    pub fn read(&self, address: u32, size: u32) -> Datum {
        let mut datum = Datum::default();
        for offset in (0..size).step_by(8) {
            let length = (size - offset).min(8);
            let word = self.gather(address + offset, length);
            let mask = u64::MAX >> (64 - length * 8);
            datum.bits |= u128::from(word.bits & mask) << (offset * 8);
            datum.undefined |= u128::from(word.shadow & mask) << (offset * 8);
        }
        datum
    }

    pub fn write(&mut self, address: u32, size: u32, datum: Datum) {
        self.scatter(address, size, |_, offset, _| Word {
            bits: (datum.bits >> (offset * 8)) as u64,
            shadow: (datum.undefined >> (offset * 8)) as u64,
        });
    }

    /// A pointer keeps its identity only where it is aligned.
    pub fn read_pointer(&self, address: u32) -> Word {
        if address.is_multiple_of(8) {
            return self.word(address);
        }
        self.read(address, 8).to_words(Type::Ptr)[0]
    }

    pub fn write_pointer(&mut self, address: u32, pointer: Word) {
        if address.is_multiple_of(8) {
            return self.set_word(address, pointer);
        }
        self.write(
            address,
            8,
            Datum {
                bits: pointer.bits.into(),
                undefined: pointer.undefined_bits().into(),
            },
        );
    }

    pub fn write_bytes(&mut self, address: u32, bytes: &[u8]) {
        self.scatter(address, bytes.len() as u32, |_, offset, length| {
            let piece = &bytes[offset as usize..][..length as usize];
            Word::number(
                piece
                    .iter()
                    .rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            )
        });
    }

    /// `pattern` has the same byte eight times.
    pub fn fill(&mut self, address: u32, size: u32, pattern: Word) {
        self.scatter(address, size, |_, _, _| pattern);
    }

    /// Makes whole words undefined. They hold `stamp`, so that a debugger can see when it happened.
    pub fn undefine(&mut self, address: u32, size: u32, stamp: u64) {
        self.words[index(address)..][..size.div_ceil(8) as usize]
            .fill(Word::undefined(stamp).into());
    }

    /// The ranges may overlap.
    pub fn copy(&mut self, to: u32, from: u32, size: u32) {
        if to % 8 != from % 8 {
            return self.copy_bytes(to, from, size);
        }
        let head = (to.wrapping_neg() % 8).min(size);
        let body = (size - head) / 8;
        let tail = head + body * 8;
        let first = self.read(from, head);
        let last = self.read(from + tail, size - tail);
        let source = index(from + head);
        self.words
            .copy_within(source..source + body as usize, index(to + head));
        self.write(to, head, first);
        self.write(to + tail, size - tail, last);
    }

    fn copy_bytes(&mut self, to: u32, from: u32, size: u32) {
        if to.wrapping_sub(from) >= size {
            return self.scatter(to, size, |memory, offset, length| {
                memory.gather(from + offset, length)
            });
        }
        for offset in (0..size).step_by(16).rev() {
            let length = (size - offset).min(16);
            self.write(to + offset, length, self.read(from + offset, length));
        }
    }
}
