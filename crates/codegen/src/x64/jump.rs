//! The short and long forms of jumps, and padding.

use super::opcode::Condition;
use crate::machine::buffer::Jump;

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

/// The distance is one byte or four, and counts from the end of the instruction.
#[derive(Clone, Copy)]
pub struct JumpForm {
    condition: Option<Condition>,
    is_long: bool,
}

impl JumpForm {
    #[inline]
    pub fn short(condition: Option<Condition>) -> JumpForm {
        JumpForm {
            condition,
            is_long: false,
        }
    }
}

impl Jump for JumpForm {
    #[inline]
    fn size(self) -> u8 {
        match (self.is_long, self.condition) {
            (false, _) => 2,
            (true, None) => 5,
            (true, Some(_)) => 6,
        }
    }

    #[inline]
    fn reaches(self, distance: i32) -> bool {
        self.is_long || i8::try_from(distance - i32::from(self.size())).is_ok()
    }

    #[inline]
    fn longer(self) -> Option<JumpForm> {
        if self.is_long {
            None
        } else {
            Some(JumpForm {
                is_long: true,
                ..self
            })
        }
    }

    #[inline]
    fn write(self, distance: i32, bytes: &mut Vec<u8>) {
        let [a, b, c, d] = (distance - i32::from(self.size())).to_le_bytes();
        match (self.is_long, self.condition.map(Condition::encoding)) {
            (false, None) => bytes.extend([0xeb, a]),
            (false, Some(condition)) => bytes.extend([0x70 | condition, a]),
            (true, None) => bytes.extend([0xe9, a, b, c, d]),
            (true, Some(condition)) => bytes.extend([0x0f, 0x80 | condition, a, b, c, d]),
        }
    }

    fn pad(mut size: usize, bytes: &mut Vec<u8>) {
        while size > 0 {
            let nop = NOPS[size.min(NOPS.len()) - 1];
            bytes.extend_from_slice(nop);
            size -= nop.len();
        }
    }
}
