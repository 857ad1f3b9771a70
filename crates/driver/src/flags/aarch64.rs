//! The `-m` flags of AArch64.
//!
//! Quad's code is for Armv8.0, which every later model runs. So a newer architecture is news only to the assembler.

use quad_codegen::ReturnSigning;

use super::{Reader, is_match, unsupported};
use crate::Error;

/// These tune the code, allow what Quad never chooses, or ask for what it does anyway.
const INERT: &[&str] = &[
    "-mabi=lp64",
    "-mlittle-endian",
    "-mcmodel=small",
    "-mcmodel=tiny",
    "-mtune=*",
    "-mtls-dialect=desc",
    "-mtls-size=12",
    "-mtls-size=24",
    "-moutline-atomics",
    "-mno-outline-atomics",
    "-momit-leaf-frame-pointer",
    "-mno-strict-align",
    "-mfix-cortex-a53-843419",
    "-mno-fix-cortex-a53-843419",
    "-mno-fix-cortex-a53-835769",
    "-mstack-protector-guard=global",
    "-mharden-sls=none",
    "-msve-vector-bits=*",
];

/// Obeys or refuses `flag`, if its meaning depends on the processor.
pub fn claim(reader: &mut Reader, flag: &str) -> Option<Result<(), Error>> {
    if flag.starts_with("-fcf-protection") && flag != "-fcf-protection=none" {
        let help = "on AArch64, use '-mbranch-protection=standard'";
        return Some(Err(unsupported(flag).with_help(help)));
    }
    flag.starts_with("-m")
        .then(|| read(reader, flag).ok_or_else(|| unsupported(flag)))
}

/// Gives `None` for a flag that cannot be obeyed.
fn read(reader: &mut Reader, flag: &str) -> Option<()> {
    let codegen = &mut reader.options.codegen;
    match flag.split_once('=') {
        Some(("-mbranch-protection", kinds)) => {
            (codegen.marks_branch_targets, codegen.return_signing) = protection(kinds)?;
        }
        Some(("-msign-return-address", "none")) => codegen.return_signing = ReturnSigning::None,
        Some(("-msign-return-address", "non-leaf")) => {
            codegen.return_signing = ReturnSigning::NonLeaf
        }
        Some(("-msign-return-address", "all")) => codegen.return_signing = ReturnSigning::All,
        Some(("-march" | "-mcpu", "native")) => {}
        Some((kind @ ("-march" | "-mcpu"), model)) => {
            // These take away registers that Quad's code uses.
            let is_reduced = model
                .split('+')
                .any(|part| matches!(part, "nofp" | "nosimd"));
            if is_reduced
                || kind == "-march" && !model.starts_with("armv8") && !model.starts_with("armv9")
            {
                return None;
            }
            reader.options.assembler_model = Some(flag.into());
        }
        _ if INERT.iter().any(|pattern| is_match(pattern, flag)) => {}
        _ => return None,
    }
    Some(())
}

/// Whether there are landing pads, and which return addresses are signed.
fn protection(kinds: &str) -> Option<(bool, ReturnSigning)> {
    let kinds = match kinds {
        "none" => return Some((false, ReturnSigning::None)),
        "standard" => "bti+pac-ret",
        _ => kinds,
    };
    let mut has_pads = false;
    let mut signing = ReturnSigning::None;
    for kind in kinds.split('+') {
        match kind {
            "bti" => has_pads = true,
            "pac-ret" => signing = ReturnSigning::NonLeaf,
            "leaf" if signing != ReturnSigning::None => signing = ReturnSigning::All,
            _ => return None,
        }
    }
    Some((has_pads, signing))
}

/// The macros that tell of the protections.
pub fn macros(reader: &Reader) -> impl Iterator<Item = &'static str> {
    let codegen = &reader.options.codegen;
    let signing = match codegen.return_signing {
        ReturnSigning::None => None,
        ReturnSigning::NonLeaf => Some("__ARM_FEATURE_PAC_DEFAULT=1"),
        ReturnSigning::All => Some("__ARM_FEATURE_PAC_DEFAULT=5"),
    };
    let pads = codegen
        .marks_branch_targets
        .then_some("__ARM_FEATURE_BTI_DEFAULT");
    signing.into_iter().chain(pads)
}
