//! Addresses that foreign code can call, all of which lead to one guest.

use std::arch::naked_asm;
use std::io;
use std::mem::offset_of;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use crate::call::{VECTORS, X87, X87_COUNT};
use crate::excursion::{self, Abandoned};
use crate::{CodeSpace, PAGE, Registers};

/// A program that has taken over the process. `Break` abandons the innermost excursion.
pub trait Guest: Sync {
    fn called(&'static self, stub: usize, registers: &mut Registers) -> ControlFlow<()>;

    /// `arguments` are those of a handler with `SA_SIGINFO`.
    fn signalled(&'static self, signal: i32, arguments: [u64; 3]) -> ControlFlow<()>;
}

/// Signal handlers belong to the whole process, so there can be only one.
pub(crate) static GUEST: OnceLock<&'static dyn Guest> = OnceLock::new();

/// Gives the process to `guest`, and runs `start` as its code. Gives `None` if the process has a guest already.
pub fn admit<T>(guest: &'static dyn Guest, start: impl FnOnce() -> T) -> Option<T> {
    GUEST.set(guest).ok()?;
    Some(excursion::at_home(start))
}

/// A row of functions. Each calls the guest with its own index.
pub struct Stubs {
    _code: CodeSpace,
    first: u64,
    count: usize,
}

impl Stubs {
    /// The distance from one to the next.
    pub const STRIDE: u64 = 16;

    pub fn new(count: usize) -> io::Result<Stubs> {
        // jmp *2(%rip), and the address that it reads
        let mut code = [
            [0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc],
            (receive as *const () as u64).to_le_bytes(),
        ]
        .concat();
        for index in 0..count as u32 {
            // mov $index, %r11d; jmp start
            code.extend(
                [0x41, 0xbb]
                    .into_iter()
                    .chain(index.to_le_bytes())
                    .chain([0xe9]),
            );
            code.extend((-4 - code.len() as i32).to_le_bytes());
            code.resize(code.len().next_multiple_of(Self::STRIDE as usize), 0xcc);
        }
        let mut space = CodeSpace::new((code.len() as u64).next_multiple_of(PAGE))?;
        Ok(Stubs {
            first: space.append(&code)? + Self::STRIDE,
            _code: space,
            count,
        })
    }

    pub fn address(&self, index: usize) -> u64 {
        self.first + index as u64 * Self::STRIDE
    }

    pub fn index(&self, address: u64) -> Option<usize> {
        let distance = address.wrapping_sub(self.first);
        let index = (distance / Self::STRIDE) as usize;
        (index < self.count && self.address(index) == address).then_some(index)
    }
}

#[unsafe(naked)]
#[rustfmt::skip]
unsafe extern "C" fn receive() {
    naked_asm!(
        "push rbp", "mov rbp, rsp", "sub rsp, {size}",
        "mov [rsp], rdi", "mov [rsp + 8], rsi", "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx", "mov [rsp + 32], r8", "mov [rsp + 40], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7", "movups [rsp + {vectors} + 16 * \\n], xmm\\n", ".endr",
        "xorps xmm0, xmm0",
        ".irp n, 0, 1, 2", "movups [rsp + {x87} + 16 * \\n], xmm0", ".endr",
        "lea rax, [rbp + 16]", "mov [rsp + {stack}], rax",
        "mov rdi, r11", "mov rsi, rsp",
        "call {dispatch}",
        "mov rax, [rsp]", "mov rdx, [rsp + 8]",
        "movups xmm0, [rsp + {vectors}]", "movups xmm1, [rsp + {vectors} + 16]",
        "cmp qword ptr [rsp + {x87_count}], 1", "jb 3f", "je 2f",
        "fld tbyte ptr [rsp + {x87} + 16]",
        "2:", "fld tbyte ptr [rsp + {x87}]",
        "3:", "leave", "ret",
        size = const size_of::<Registers>(), stack = const offset_of!(Registers, stack),
        vectors = const VECTORS, x87 = const X87, x87_count = const X87_COUNT, dispatch = sym dispatch,
    )
}

extern "C" fn dispatch(stub: usize, registers: &mut Registers) {
    let guest = GUEST.get().expect("only a guest hands out stubs");
    if excursion::at_home(|| guest.called(stub, registers)).is_break() {
        // SAFETY: the guest has returned, and only foreign frames lie between here and the excursion.
        unsafe { excursion::abandon(Abandoned::Unwound) }
    }
}
