//! Rewrites the addresses through which a loaded library calls other libraries.

use std::ffi::{CStr, c_void};
use std::fs::File;
use std::os::unix::fs::FileExt;

// The tags of the dynamic section's entries, and the kinds of relocation, that matter here.
const DT_PLTRELSZ: u64 = 2;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_RELA: u64 = 7;
const DT_RELASZ: u64 = 8;
const DT_JMPREL: u64 = 23;
const R_X86_64_64: u32 = 1;
const R_X86_64_GLOB_DAT: u32 = 6;
const R_X86_64_JUMP_SLOT: u32 = 7;

/// The start of the dynamic linker's record of a library.
#[repr(C)]
struct LinkMap {
    base: u64,
    name: u64,
    dynamic: *const [u64; 2],
}

/// # Safety
/// `handle` must be an open library, and each address that of a function which can stand for the named one.
pub unsafe fn redirect(handle: *mut c_void, replacements: &[(&str, u64)]) {
    // SAFETY: the dynamic linker has made these tables, with their addresses already relocated, and keeps them.
    unsafe {
        let mut map: *const LinkMap = std::ptr::null();
        if libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut map).cast()) != 0 {
            return;
        }
        let entries = (0..)
            .map(|index| *(*map).dynamic.add(index))
            .take_while(|&[tag, _]| tag != 0);
        let value = |wanted| {
            entries
                .clone()
                .find(|&[tag, _]| tag == wanted)
                .map(|[_, value]| value)
        };
        let (Some(symbols), Some(names)) = (value(DT_SYMTAB), value(DT_STRTAB)) else {
            return;
        };
        for (table, size) in [(DT_RELA, DT_RELASZ), (DT_JMPREL, DT_PLTRELSZ)] {
            let (Some(table), Some(size)) = (value(table), value(size)) else {
                continue;
            };
            for &[offset, info, _] in
                std::slice::from_raw_parts(table as *const [u64; 3], size as usize / 24)
            {
                if [R_X86_64_64, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT].contains(&(info as u32)) {
                    let symbol = *(symbols as *const libc::Elf64_Sym).add((info >> 32) as usize);
                    let name =
                        CStr::from_ptr((names + u64::from(symbol.st_name)) as *const _).to_bytes();
                    if let Some(&(_, address)) =
                        replacements.iter().find(|row| row.0.as_bytes() == name)
                    {
                        overwrite((*map).base + offset, address);
                    }
                }
            }
        }
    }
}

/// The table may be read-only by now. Writing through this file leaves its protection as it is.
///
/// # Safety
/// The word at `entry` must be one that may be changed to `address`.
unsafe fn overwrite(entry: u64, address: u64) {
    if let Ok(memory) = File::options().write(true).open("/proc/self/mem") {
        let _ = memory.write_at(&address.to_le_bytes(), entry);
    }
}
