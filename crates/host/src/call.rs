//! Calls to foreign functions, with the arguments already placed as the ABI says.

use std::arch::naked_asm;
use std::mem::offset_of;

/// The registers that carry arguments into a call, and then its results out.
#[derive(Debug, Clone, Default)]
#[repr(C)]
pub struct Registers {
    /// In: `rdi`, `rsi`, `rdx`, `rcx`, `r8`, `r9`. Out: `rax`, `rdx`.
    pub integers: [u64; 6],
    pub vectors: [u128; 8],
    /// Results only.
    pub x87: [u128; 2],
    /// How many x87 results there are. A caller sets it before the call.
    pub x87_count: u64,
    /// In a callback, the address of the arguments on the stack.
    pub stack: u64,
}

pub(crate) const VECTORS: usize = offset_of!(Registers, vectors);
pub(crate) const X87: usize = offset_of!(Registers, x87);
pub(crate) const X87_COUNT: usize = offset_of!(Registers, x87_count);

/// Calls `function` with `registers`, and with `stack` at the top of the stack.
///
/// # Safety
/// `function` must be code that is safe to run with these arguments.
#[inline]
pub unsafe fn call(function: u64, registers: &mut Registers, stack: &[u8]) {
    // SAFETY: the caller vouches for the function, and the trampoline keeps to the ABI.
    unsafe { trampoline(function, registers, stack.as_ptr(), stack.len()) }
}

#[unsafe(naked)]
#[rustfmt::skip]
unsafe extern "C" fn trampoline(function: u64, registers: *mut Registers, stack: *const u8, size: usize) {
    naked_asm!(
        "push rbp", "mov rbp, rsp", "push rbx",
        "mov rbx, rsi", "mov r11, rdi",
        "sub rsp, rcx", "and rsp, -64",
        "jrcxz 2f",
        "mov rsi, rdx", "mov rdi, rsp", "rep movsb",
        "2:",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7", "movups xmm\\n, [rbx + {vectors} + 16 * \\n]", ".endr",
        "mov rdi, [rbx]", "mov rsi, [rbx + 8]", "mov rdx, [rbx + 16]",
        "mov rcx, [rbx + 24]", "mov r8, [rbx + 32]", "mov r9, [rbx + 40]",
        // A function with variable arguments needs an upper bound on the vector registers in use.
        "mov eax, 8",
        "call r11",
        "mov [rbx], rax", "mov [rbx + 8], rdx",
        "movups [rbx + {vectors}], xmm0", "movups [rbx + {vectors} + 16], xmm1",
        "cmp qword ptr [rbx + {x87_count}], 1", "jb 3f",
        "fstp tbyte ptr [rbx + {x87}]", "je 3f",
        "fstp tbyte ptr [rbx + {x87} + 16]",
        "3:",
        "mov rbx, [rbp - 8]", "leave", "ret",
        vectors = const VECTORS, x87 = const X87, x87_count = const X87_COUNT,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_travel_in_registers_and_on_the_stack() {
        let mut text = [0_u8; 40];
        let format = c"%d %d %d %.1f %d";
        let integers = [
            text.as_mut_ptr() as u64,
            text.len() as u64,
            format.as_ptr() as u64,
            1,
            2,
            3,
        ];
        let mut registers = Registers {
            integers,
            ..Registers::default()
        };
        registers.vectors[0] = 4.5_f64.to_bits().into();
        // SAFETY: the arguments match the format, and the size is the buffer's.
        unsafe {
            call(
                libc::snprintf as *const () as u64,
                &mut registers,
                &6_u64.to_le_bytes(),
            )
        };
        assert_eq!(&text[..registers.integers[0] as usize], b"1 2 3 4.5 6");
    }
}
