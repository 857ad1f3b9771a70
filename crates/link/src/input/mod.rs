//! The kinds of file that a linker reads.

pub mod library;
pub mod object;
pub mod script;

use ::object::LittleEndian;
use ::object::elf::{self, FileHeader64};
use ::object::read::elf::FileHeader;

use crate::{Outcome, decline};

pub type Header = FileHeader64<LittleEndian>;
pub type Symbol = elf::Sym64<LittleEndian>;
pub type Relocation = elf::Rela64<LittleEndian>;

pub const LE: LittleEndian = LittleEndian;

pub fn header(bytes: &[u8]) -> Outcome<&Header> {
    let header = Header::parse(bytes)?;
    if header.e_machine(header.endian()?) != elf::EM_X86_64 {
        return decline("a file for another processor");
    }
    Ok(header)
}
