//! The Hack computer's memory map.

pub const SP: u16 = 0;
pub const LCL: u16 = 1;
pub const ARG: u16 = 2;
pub const THIS: u16 = 3;
pub const THAT: u16 = 4;
pub const TEMP: u16 = 5;
pub const TEMP_WORDS: u16 = 8;
pub const STATICS: u16 = 16;
pub const STACK: u16 = 256;
pub const HEAP: u16 = 2048;
pub const SCREEN: u16 = 16384;
/// The last address that exists.
pub const KEYBOARD: u16 = 24576;

pub const STATIC_WORDS: usize = (STACK - STATICS) as usize;
pub const ROM_WORDS: usize = 1 << 15;
/// The largest number that an A-instruction or `push constant` can hold.
pub const MAX_CONSTANT: u16 = i16::MAX as u16;
/// What a call puts on the stack: the return address, LCL, ARG, THIS and THAT.
pub const FRAME_WORDS: u16 = 5;

/// Data memory. It has a word for every `u16`, so that no access needs a bounds check.
#[derive(Clone)]
pub struct Ram([i16; 1 << 16]);

impl Ram {
    pub fn zeroed() -> Box<Ram> {
        Box::new(Ram([0; 1 << 16]))
    }

    /// The words that the hardware has.
    pub fn words(&self) -> &[i16] {
        &self.0[..=usize::from(KEYBOARD)]
    }

    /// The word at `address`, taken as an address.
    #[inline(always)]
    pub fn pointer(&self, address: u16) -> u16 {
        self[address] as u16
    }

    /// Where the frame of each unfinished call starts, with its return address, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = u16> {
        let first = self.pointer(LCL).wrapping_sub(FRAME_WORDS);
        let outer = |&frame: &u16| {
            let caller_locals = self.pointer(frame.wrapping_add(LCL));
            let next = caller_locals.wrapping_sub(FRAME_WORDS);
            if next < frame { Some(next) } else { None }
        };
        std::iter::successors(Some(first), outer).take_while(|frame| (STACK..HEAP).contains(frame))
    }
}

impl std::ops::Index<u16> for Ram {
    type Output = i16;

    #[inline(always)]
    fn index(&self, address: u16) -> &i16 {
        &self.0[usize::from(address)]
    }
}

impl std::ops::IndexMut<u16> for Ram {
    #[inline(always)]
    fn index_mut(&mut self, address: u16) -> &mut i16 {
        &mut self.0[usize::from(address)]
    }
}
