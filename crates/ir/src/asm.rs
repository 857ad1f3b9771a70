//! Inline assembly, with each operand's constraint narrowed to one choice.

use quad_base::define_id;

use crate::Type;

define_id! { pub struct AsmId; }

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InlineAsm {
    /// In gcc's template syntax, with operands referred to by number only. A literal percent sign is always `%%`.
    pub template: String,
    pub operands: Vec<AsmOperand>,
    /// Register names without a prefix, `memory` and `cc`.
    pub clobbers: Vec<String>,
    /// It may not be dropped or merged, even if its outputs are unused.
    pub is_volatile: bool,
    /// The text is in Intel's syntax for x86, and not in AT&T's.
    pub is_intel: bool,
}

impl InlineAsm {
    /// A statement that the compiler makes up.
    pub fn volatile(template: &str, operands: Vec<AsmOperand>, clobbers: &[&str]) -> InlineAsm {
        InlineAsm {
            template: template.into(),
            operands,
            clobbers: clobbers.iter().map(|&name| name.into()).collect(),
            is_volatile: true,
            is_intel: false,
        }
    }
}

impl InlineAsm {
    /// The constraint of the output that an input is tied to.
    pub fn output_constraint(&self, index: u32) -> Result<&str, String> {
        match self.operands.get(index as usize) {
            Some(AsmOperand::Output { constraint, .. }) => Ok(constraint),
            _ => Err(format!(
                "operand {index} of this asm statement is not an output"
            )),
        }
    }
}

/// Every kind but `Output` consumes the instruction's next operand.
///
/// A constraint is one or more of gcc's register letters, any of which will do (`r`, `a`, `x`, `t`), a register's name
/// in braces (`{r10}`), or for an output a condition (`@ccz`).
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AsmOperand {
    /// [`Op::Output`](crate::Op::Output) names it by its index among the operands.
    Output {
        constraint: String,
        ty: Type,
        is_early_clobber: bool,
    },
    Input {
        constraint: String,
    },
    /// An input that shares the register of the output with this index.
    Tied(u32),
    /// The address of memory that the statement may read and write.
    Memory,
    /// A constant or the address of a global, by the time that the back end sees it.
    Immediate,
}
