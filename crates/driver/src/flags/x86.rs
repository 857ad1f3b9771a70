//! The flags that only x86-64 has, and those that only its back end obeys. For another processor they are refused.

use quad_codegen::{CodeModel, IncomingStack, Profiling};
use quad_ir::{ClearedRegisters, PatchArea};
use quad_target::{Feature, Processor, System, Target};

use super::Reader;
use super::table::Form::{self, Alone, Joined, Switch};
use crate::{Error, Goal, Language};

/// The models that have no 64-bit mode, and so serve only for assembly.
const NARROW_MODELS: &[&str] = &["i386", "i486", "i586", "i686"];

/// What these flags leave to be settled at the end.
#[derive(Default)]
pub struct Flags {
    /// The first that was given.
    pub first: Option<String>,
    /// One that has a meaning only with `-m32` or `-m16`.
    for_narrow_code: Option<String>,
    calls_fentry: bool,
    lacks_mmx: bool,
}

#[rustfmt::skip]
pub const FLAGS: &[(&str, Form)] = &[
    ("-m64", Alone(|r| r.options.narrow_mode = None)),
    ("-m32", Alone(|r| r.options.narrow_mode = Some("-m32"))),
    ("-m16", Alone(|r| r.options.narrow_mode = Some("-m16"))),
    ("-march=i", Joined(narrow_model)),
    ("-mregparm=", Joined(|r, count| only_narrow(r, format!("-mregparm={count}")))),
    ("-mcmodel=", Joined(|r, name| CodeModel::named(name).map(|model| r.options.codegen.code_model = model))),
    ("-masm=att", Alone(|r| r.options.semantics.has_intel_asm = false)),
    ("-masm=intel", Alone(|r| r.options.semantics.has_intel_asm = true)),
    ("-msse2avx", Alone(|r| r.read_next(&["-Wa,-msse2avx"]))),
    ("-mms-bitfields", Switch(|r, on| r.options.semantics.layout.is_microsoft = on)),
    ("-mpc32", Alone(|r| r.options.link.precision_file = Some("crtprec32.o"))),
    ("-mpc64", Alone(|r| r.options.link.precision_file = Some("crtprec64.o"))),
    ("-mpc80", Alone(|r| r.options.link.precision_file = Some("crtprec80.o"))),

    // Registers
    ("-mgeneral-regs-only", Alone(|r| r.read_next(&["-mno-sse", "-mno-mmx", "-mno-80387"]))),
    ("-mno-sse", Alone(remove_sse)),
    ("-mno-sse2", Alone(remove_sse)),
    ("-mmmx", Switch(|r, on| r.x86.lacks_mmx = !on)),
    ("-m80387", Switch(|r, on| r.options.codegen.avoids_x87 = !on)),
    ("-mhard-float", Switch(|r, on| r.options.codegen.avoids_x87 = !on)),
    ("-msoft-float", Switch(|r, on| r.options.codegen.avoids_x87 = on)),
    ("-mno-fp-ret-in-387", Alone(|r| r.options.codegen.avoids_x87 = true)),
    ("-ffixed-", Joined(reserve_register)),

    // The stack
    ("-mstackrealign", Switch(|r, on| r.options.codegen.incoming_stack = if on { IncomingStack::Realigned } else { IncomingStack::Aligned })),
    ("-mincoming-stack-boundary=", Joined(|r, power| stack_boundary(r, power, IncomingStack::Realigned))),
    ("-mpreferred-stack-boundary=", Joined(|r, power| stack_boundary(r, power, IncomingStack::Loose))),

    // Entries and exits
    ("-pg", Alone(|r| r.options.codegen.profiling = Profiling::AfterPrologue)),
    ("-p", Alone(|r| r.options.codegen.profiling = Profiling::AfterPrologue)),
    ("-mfentry", Switch(|r, on| r.x86.calls_fentry = on)),
    ("-fpatchable-function-entry=", Joined(patch_area)),
    ("-fzero-call-used-regs=", Joined(|r, name| ClearedRegisters::chosen_by(name).map(|which| r.options.codegen.cleared_registers = which))),
    ("-mindirect-branch=keep", Alone(|r| r.options.codegen.has_branch_thunks = false)),
    ("-mindirect-branch=thunk-extern", Alone(|r| r.options.codegen.has_branch_thunks = true)),
    ("-mfunction-return=keep", Alone(|r| r.options.codegen.has_return_thunk = false)),
    ("-mfunction-return=thunk-extern", Alone(|r| r.options.codegen.has_return_thunk = true)),
    ("-mharden-sls=", Joined(stop_speculation)),
];

fn only_narrow(reader: &mut Reader, flag: String) -> Option<()> {
    reader.x86.for_narrow_code = Some(flag);
    Some(())
}

/// Other models start with this letter too.
fn narrow_model(reader: &mut Reader, rest: &str) -> Option<()> {
    let model = format!("i{rest}");
    if NARROW_MODELS.contains(&&*model) {
        return only_narrow(reader, format!("-march={model}"));
    }
    super::table::set_model(reader, &model)
}

fn remove_sse(reader: &mut Reader) {
    reader.options.codegen.avoids_vector_registers = true;
    for feature in [
        Feature::Sse3,
        Feature::Aes,
        Feature::Pclmul,
        Feature::Sha,
        Feature::Gfni,
    ] {
        reader
            .feature_options
            .push(format!("no-{}", feature.name()));
    }
}

/// A feature that works on the vector registers gives them back.
pub fn follow_feature(reader: &mut Reader, option: &str) {
    let is_vector = ["sse", "ssse", "avx", "fma", "aes", "pclmul", "sha"]
        .iter()
        .any(|start| option.starts_with(start));
    if is_vector && option != "sse" {
        reader.options.codegen.avoids_vector_registers = false;
    }
}

fn reserve_register(reader: &mut Reader, name: &str) -> Option<()> {
    reader.options.codegen.reserved_registers |=
        1 << Target::X86_64_LINUX.lasting_register(name)?;
    Some(())
}

/// The stack is aligned to two to this `power`.
fn stack_boundary(reader: &mut Reader, power: &str, if_smaller: IncomingStack) -> Option<()> {
    match power {
        "2" => return only_narrow(reader, "a stack boundary of 2".into()),
        "3" => reader.options.codegen.incoming_stack = if_smaller,
        "4" => reader.options.codegen.incoming_stack = IncomingStack::Aligned,
        _ => return None,
    }
    Some(())
}

fn patch_area(reader: &mut Reader, sizes: &str) -> Option<()> {
    let (size, before) = sizes.split_once(',').unwrap_or((sizes, "0"));
    reader.options.codegen.patch_area = PatchArea::new(size.parse().ok()?, before.parse().ok()?)?;
    Some(())
}

/// A trap after one kind of instruction too many does no harm.
fn stop_speculation(reader: &mut Reader, which: &str) -> Option<()> {
    reader.options.codegen.stops_speculation = match which {
        "none" => false,
        "return" | "indirect-jmp" | "all" => true,
        _ => return None,
    };
    Some(())
}

pub fn complete(reader: &mut Reader) -> Result<(), Error> {
    let Reader { options, x86, .. } = reader;
    let codegen = &mut options.codegen;
    let target = codegen.target;
    let needs_elf = codegen.code_model != CodeModel::Small
        || codegen.patch_area.size > 0
        || codegen.profiling != Profiling::None;
    if let Some(flag) = &x86.first
        && (target.processor != Processor::X86_64 || needs_elf && target.system != System::Linux)
    {
        return Err(Error::new(format!(
            "'{flag}' is not supported for {}",
            target.triple()
        )));
    }
    if codegen.code_model == CodeModel::Kernel
        && codegen.relocation_model != quad_codegen::RelocationModel::Static
    {
        return Err(Error::new("'-mcmodel=kernel' needs '-fno-pie'"));
    }
    // Such code holds absolute addresses.
    if codegen.relocation_model == quad_codegen::RelocationModel::Static {
        options.link.pie.get_or_insert(false);
    }
    if x86.calls_fentry && codegen.profiling != Profiling::None {
        codegen.profiling = Profiling::BeforePrologue;
    }
    codegen.avoids_jump_tables |= codegen.has_branch_thunks;
    if codegen.avoids_vector_registers {
        codegen.target.lacks_vectors = true;
        options.optimizer.avoids_vectors = true;
        options
            .optimizer
            .disabled_passes
            .extend(["vectorize", "vectorize-straight"]);
    }

    let Some(mode) = options.narrow_mode else {
        return match &x86.for_narrow_code {
            Some(flag) => Err(Error::new(format!(
                "'{flag}' is not supported in 64-bit code"
            ))),
            None => Ok(()),
        };
    };
    let is_assembly = options
        .sources()
        .all(|source| source.language.is_assembly());
    let is_linked = options.goal == Goal::Linked && !options.inputs.is_empty();
    if !is_assembly
        || is_linked
        || options
            .language
            .is_some_and(|language: Language| !language.is_assembly())
    {
        let error = Error::new(format!("'{mode}' is not supported for C, or for linking"));
        return Err(error.with_help(
            "Quad writes only 64-bit code; with '-c', assembly may be 32-bit or 16-bit",
        ));
    }
    Ok(())
}

/// The macros that these flags take away, and those that they add.
pub fn macros(reader: &Reader) -> (Vec<&'static str>, Vec<String>) {
    let codegen = &reader.options.codegen;
    let mut removed = Vec::new();
    let mut added = Vec::new();
    if codegen.code_model != CodeModel::Small {
        removed.push("__code_model_small__");
        added.push(format!("__code_model_{}__", codegen.code_model.name()));
    }
    let is_narrow = reader.options.narrow_mode.is_some();
    if codegen.avoids_vector_registers || is_narrow {
        removed.extend([
            "__SSE__",
            "__SSE2__",
            "__SSE_MATH__",
            "__SSE2_MATH__",
            "__MMX_WITH_SSE__",
        ]);
    }
    if reader.x86.lacks_mmx || is_narrow {
        removed.push("__MMX__");
    }
    if codegen.avoids_x87 {
        added.push("_SOFT_FLOAT".into());
    }
    if is_narrow {
        removed.extend("__amd64 __amd64__ __x86_64 __x86_64__ __k8 __k8__ __LP64__ _LP64 __SIZEOF_INT128__ __code_model_small__".split(' '));
        added.extend(
            "__i386 __i386__ __ILP32__ _ILP32 __code_model_32__"
                .split(' ')
                .map(String::from),
        );
        for name in [
            "__SIZEOF_POINTER__",
            "__SIZEOF_LONG__",
            "__SIZEOF_SIZE_T__",
            "__SIZEOF_PTRDIFF_T__",
        ] {
            removed.push(name);
            added.push(format!("{name}=4"));
        }
    }
    (removed, added)
}
