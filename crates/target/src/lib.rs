//! The machine that a program is compiled for.
//!
//! A [`Target`] is a small value that each stage gets as an argument. Nothing in the compiler asks which machine it is
//! running on, so any build of Quad can compile for any target.
//!
//! This crate is internal to Quad and has no stable interface.

pub mod aarch64;
mod c_types;
mod system;
pub mod table;
pub mod x86_64;

pub use c_types::{CTypes, FloatFormat, Integer, Rank, VaList, VaListMember};
pub use system::{System, VERBATIM};
pub use x86_64::{Feature, Features};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Target {
    pub processor: Processor,
    pub system: System,
    pub features: Features,
    /// A flag has taken the vector registers away.
    pub lacks_vectors: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Processor {
    #[default]
    X86_64,
    Aarch64,
}

impl Target {
    pub const X86_64_LINUX: Target = Target::baseline(Processor::X86_64, System::Linux);
    pub const X86_64_DARWIN: Target = Target::baseline(Processor::X86_64, System::Darwin);
    pub const AARCH64_LINUX: Target = Target::baseline(Processor::Aarch64, System::Linux);
    /// What the programs and the library compile for, unless they are told otherwise.
    pub const HOST: Target = if cfg!(all(target_arch = "aarch64", target_os = "linux")) {
        Target::AARCH64_LINUX
    } else {
        Target::X86_64_LINUX
    };

    const fn baseline(processor: Processor, system: System) -> Target {
        Target {
            processor,
            system,
            features: Features::BASELINE,
            lacks_vectors: false,
        }
    }

    /// The target that `--target=` names.
    pub fn from_triple(triple: &str) -> Option<Target> {
        let (processor, system) = triple.split_once('-')?;
        let system = System::from_name(system)?;
        let processor = match (processor, system) {
            ("x86_64", _) => Processor::X86_64,
            ("aarch64" | "arm64", System::Linux) => Processor::Aarch64,
            _ => return None,
        };
        Some(Target::baseline(processor, system))
    }

    pub fn triple(self) -> &'static str {
        match (self.processor, self.system) {
            (Processor::X86_64, System::Linux) => "x86_64-linux-gnu",
            (Processor::X86_64, System::Darwin) => "x86_64-apple-darwin",
            (Processor::Aarch64, _) => "aarch64-linux-gnu",
        }
    }

    /// The sizes, signs and formats of C's types.
    #[inline]
    pub const fn c_types(self) -> &'static CTypes {
        match (self.processor, self.system) {
            (Processor::X86_64, System::Linux) => &x86_64::LINUX_TYPES,
            (Processor::X86_64, System::Darwin) => &x86_64::DARWIN_TYPES,
            (Processor::Aarch64, _) => &aarch64::LINUX_TYPES,
        }
    }

    /// The size in bytes of a general register, and of a slot for arguments on the stack.
    #[inline]
    pub const fn register_size(self) -> u32 {
        match self.processor {
            Processor::X86_64 | Processor::Aarch64 => 8,
        }
    }

    /// The alignment of the stack pointer at a call.
    pub const fn stack_align(self) -> u32 {
        match self.processor {
            Processor::X86_64 | Processor::Aarch64 => 16,
        }
    }

    /// The number of the register with this name, if calls preserve it and Quad can leave it to a global variable.
    pub fn lasting_register(self, name: &str) -> Option<u8> {
        if self.processor != Processor::X86_64 {
            return None;
        }
        let name = name.trim_start_matches('%');
        let row = x86_64::LASTING_REGISTERS
            .iter()
            .find(|(_, names)| names.contains(&name))?;
        Some(row.0)
    }

    /// The inverse of [`Target::lasting_register`].
    pub fn lasting_register_name(self, number: u8) -> &'static str {
        let row = x86_64::LASTING_REGISTERS.iter().find(|row| row.0 == number);
        row.map_or("", |(_, names)| names[0])
    }

    /// Whether that register is the stack pointer or the frame pointer.
    pub fn holds_frames(self, number: u8) -> bool {
        matches!(self.lasting_register_name(number), "rsp" | "rbp")
    }

    /// Whether the ABI has `_Decimal32` and its kin, and libgcc their arithmetic.
    pub const fn has_decimal_floats(self) -> bool {
        matches!(
            (self.processor, self.system),
            (Processor::X86_64, System::Linux)
        )
    }

    /// The room for the instructions that call a nested function with its static chain.
    pub const fn trampoline_size(self) -> u32 {
        match self.processor {
            Processor::X86_64 | Processor::Aarch64 => 32,
        }
    }

    /// The features under the comma-separated options of the attribute `target`, or an option that cannot be obeyed.
    pub fn features_with(self, options: &str) -> Result<Features, &str> {
        match self.processor {
            Processor::X86_64 => self.features.with_target(options),
            Processor::Aarch64 => match options
                .split(',')
                .map(str::trim)
                .find(|it| !aarch64::only_tunes(it))
            {
                Some(option) => Err(option),
                None => Ok(self.features),
            },
        }
    }

    /// Whether one instruction can multiply and add floats.
    pub const fn can_fuse(self) -> bool {
        match self.processor {
            Processor::X86_64 => {
                self.features.has(Feature::Fma) || self.features.has(Feature::Avx512f)
            }
            Processor::Aarch64 => true,
        }
    }

    /// Whether an atomic update keeps every other access on its own side, as gcc's `__sync` builtins promise.
    pub const fn updates_are_barriers(self) -> bool {
        matches!(self.processor, Processor::X86_64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_found_by_its_own_triple() {
        for target in [
            Target::X86_64_LINUX,
            Target::X86_64_DARWIN,
            Target::AARCH64_LINUX,
        ] {
            assert_eq!(Target::from_triple(target.triple()), Some(target));
        }
    }

    #[test]
    fn a_triple_may_have_a_vendor_or_a_version() {
        let linux = Target::from_triple("x86_64-pc-linux-gnu");
        assert_eq!(linux, Some(Target::X86_64_LINUX));
        let darwin = Target::from_triple("x86_64-apple-macosx10.15");
        assert_eq!(darwin, Some(Target::X86_64_DARWIN));
        assert_eq!(Target::from_triple("x86_64-w64-mingw32"), None);
        assert_eq!(Target::from_triple("i686-linux-gnu"), None);
    }
}
