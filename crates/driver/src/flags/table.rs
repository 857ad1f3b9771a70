//! Every flag that does something. `inert` has those that need no action.

use std::ffi::OsString;

use quad_base::FlagStatus;
use quad_base::{PrefixMap, os_text};
use quad_c_preprocess::{Dialect, MacroFlag, MacroListing, Standard};
use quad_codegen::{Level, RelocationModel, StackProtector, TlsModel};
use quad_ir::Visibility;
use quad_target::{Features, Target};

use super::{Math, Reader, processors, sanitize, x86};
use crate::options::Folder;
use crate::{Goal, Query, Verbosity, dependencies, query};
use Form::{Alone, Either, Joined, Refused, Separate, Switch};

#[derive(Clone, Copy)]
pub enum Form {
    Alone(fn(&mut Reader)),
    /// `-fNAME` or `-fno-NAME`
    Switch(fn(&mut Reader, bool)),
    /// The value is the rest of the argument. `None` refuses it.
    Joined(fn(&mut Reader, &str) -> Option<()>),
    /// The value is the next argument.
    Separate(fn(&mut Reader, OsString)),
    /// The value is the rest of the argument, or else the next.
    Either(fn(&mut Reader, OsString)),
    /// It has a meaning of its own, and would be mistaken for a shorter flag with a value.
    Refused,
}

fn text(value: OsString) -> String {
    os_text::from_os(value)
}

/// Of the rows that match an argument, the one with the longest name wins.
#[rustfmt::skip]
pub const FLAGS: &[(&str, Form)] = &[
    // What to make
    ("-E", Alone(|r| r.stop_at(Goal::Preprocessed))),
    ("-S", Alone(|r| r.stop_at(Goal::Assembly))),
    ("-c", Alone(|r| r.stop_at(Goal::Object))),
    ("-fsyntax-only", Alone(|r| r.stop_at(Goal::Checked))),
    ("-o", Either(|r, path| r.options.output = Some(path.into()))),
    ("-x", Either(|r, name| r.language = Some(text(name)).filter(|name| name != "none"))),
    ("--target=", Joined(set_target)),
    ("-target", Separate(|r, triple| r.pending.push_front(format!("--target={}", triple.display()).into()))),
    ("-v", Alone(|r| r.options.verbosity = r.options.verbosity.max(Verbosity::Commands))),
    ("-###", Alone(|r| r.options.verbosity = Verbosity::DryRun)),
    ("-specs=", Either(|r, path| r.spec_files.push(path.into()))),
    ("-specs", Separate(|r, path| r.spec_files.push(path.into()))),

    // What else to write
    ("-save-temps", Alone(|r| r.options.extras.stages = Some(Folder::OfOutput))),
    ("-save-temps=obj", Alone(|r| r.options.extras.stages = Some(Folder::OfOutput))),
    ("-save-temps=cwd", Alone(|r| r.options.extras.stages = Some(Folder::Current))),
    ("-H", Alone(|r| r.options.extras.lists_headers = true)),
    ("-fstack-usage", Switch(|r, on| r.options.extras.has_stack_usage = on)),
    ("--compile-commands", Alone(|r| r.options.extras.commands_file = Some("compile_commands.json".into()))),
    ("--compile-commands=", Either(|r, path| r.options.extras.commands_file = Some(path.into()))),
    ("--coverage", Alone(|r| r.read_next(&["-fprofile-arcs", "-ftest-coverage"]))),
    ("-coverage", Alone(|r| r.read_next(&["--coverage"]))),
    ("-fprofile-arcs", Switch(|r, on| r.options.coverage.has_counters = on)),
    ("-ftest-coverage", Switch(|r, on| r.options.coverage.has_notes = on)),
    ("-fprofile-generate", Switch(|r, on| r.options.coverage.has_counters = on)),
    ("-fprofile-generate=", Joined(|r, path| { r.read_next(&["-fprofile-generate"]); set_profile_folder(r, path) })),
    ("-fprofile-dir=", Joined(set_profile_folder)),
    ("-fprofile-update=single", Alone(|r| r.options.coverage.is_atomic = Some(false))),
    ("-fprofile-update=atomic", Alone(|r| r.options.coverage.is_atomic = Some(true))),
    ("-fprofile-update=prefer-atomic", Alone(|r| r.options.coverage.is_atomic = Some(true))),

    // Questions
    ("--help", Alone(|r| r.options.queries.push(Query::Help))),
    ("--version", Alone(|r| r.options.queries.push(Query::Version))),
    ("-dumpversion", Alone(|r| r.options.queries.push(Query::Fact("12")))),
    ("-dumpfullversion", Alone(|r| r.options.queries.push(Query::Fact(query::GCC_VERSION)))),
    ("-dumpmachine", Alone(|r| r.options.queries.push(Query::Target))),
    ("-print-multiarch", Alone(|r| r.options.queries.push(Query::Multiarch))),
    ("-print-multi-directory", Alone(|r| r.options.queries.push(Query::Fact(".")))),
    ("-print-multi-lib", Alone(|r| r.options.queries.push(Query::Fact(".;")))),
    ("-print-multi-os-directory", Alone(|r| r.options.queries.push(Query::Fact("../lib")))),
    ("-print-search-dirs", Alone(|r| r.options.queries.push(Query::SearchFolders))),
    ("-print-sysroot", Alone(|r| r.options.queries.push(Query::Sysroot))),
    ("-print-libgcc-file-name", Alone(|r| r.options.queries.push(Query::FileName("libgcc.a".into())))),
    ("-print-file-name=", Joined(|r, name| ask(r, Query::FileName(name.into())))),
    ("-print-prog-name=", Joined(|r, name| ask(r, Query::ProgramName(name.into())))),
    ("--print-", Joined(|r, rest| Some(format!("-print-{rest}")).map(|flag| r.pending.push_front(os_text::to_os(&flag))))),

    // The preprocessor
    ("-D", Either(|r, name| r.options.preprocessor.macros.push(MacroFlag::Define(text(name))))),
    ("-U", Either(|r, name| r.options.preprocessor.macros.push(MacroFlag::Undefine(text(name))))),
    ("-undef", Alone(|r| r.options.preprocessor.omits_target_macros = true)),
    ("-include", Either(|r, path| r.options.preprocessor.forced_includes.push(text(path)))),
    ("-imacros", Either(|r, path| r.options.preprocessor.macro_files.push(text(path)))),
    ("-I", Either(|r, path| r.options.preprocessor.search_path.user.push(path.into()))),
    ("-I-", Refused),
    ("-iquote", Either(|r, path| r.options.preprocessor.search_path.quoted.push(path.into()))),
    ("-isystem", Either(|r, path| r.options.preprocessor.search_path.system.push(path.into()))),
    ("-idirafter", Either(|r, path| r.last_folders.push(path.into()))),
    ("-nostdinc", Alone(|r| r.options.preprocessor.search_path.omits_own_headers = true)),
    ("--sysroot", Separate(|r, path| r.options.sysroot = Some(path.into()))),
    ("--sysroot=", Either(|r, path| r.options.sysroot = Some(path.into()))),
    ("-isysroot", Either(|r, path| r.header_root = Some(path.into()))),
    ("-trigraphs", Alone(|r| r.options.preprocessor.trigraphs = true)),
    ("-fpreprocessed", Switch(|r, on| r.is_preprocessed = on)),
    ("-fmacro-prefix-map=", Joined(|r, pair| map_prefix(&mut r.options.preprocessor.prefix_map, pair))),
    ("-ffile-prefix-map=", Joined(map_every_prefix)),
    ("-P", Alone(|r| r.options.printing.omits_line_markers = true)),
    ("-C", Alone(|r| r.options.printing.keeps_comments = true)),
    ("-dM", Alone(|r| r.options.printing.macros = MacroListing::Only)),
    ("-dD", Alone(|r| r.options.printing.macros = MacroListing::InPlace)),
    ("-Wp,", Either(|r, list| text(list).split(',').for_each(|word| r.pass_to_preprocessor(word)))),
    ("-Xpreprocessor", Separate(|r, word| r.pass_to_preprocessor(&text(word)))),

    // Dependencies
    ("-M", Alone(|r| r.stop_at(Goal::Dependencies))),
    ("-MM", Alone(|r| { r.stop_at(Goal::Dependencies); r.options.dependencies.omits_system_headers = true })),
    ("-MD", Alone(|r| r.options.dependencies.is_side_effect = true)),
    ("-MMD", Alone(|r| { r.pending.push_front("-MD".into()); r.options.dependencies.omits_system_headers = true })),
    ("-MF", Either(|r, path| r.options.dependencies.file = Some(path.into()))),
    ("-MT", Either(|r, target| r.options.dependencies.targets.push(text(target)))),
    ("-MQ", Either(|r, target| r.options.dependencies.targets.push(dependencies::quote(&text(target))))),
    ("-MP", Alone(|r| r.options.dependencies.has_phony_targets = true)),
    ("-MG", Alone(|r| r.options.preprocessor.allows_missing_headers = true)),

    // The language
    ("-std=", Joined(|r, name| dialect(name).map(|dialect| r.options.preprocessor.dialect = dialect))),
    ("-ansi", Alone(|r| r.pending.push_front("-std=c89".into()))),
    ("-ffreestanding", Switch(set_freestanding)),
    ("-fhosted", Switch(|r, on| set_freestanding(r, !on))),
    ("-fbuiltin", Switch(|r, on| r.options.semantics.no_builtins = !on)),
    ("-fno-builtin-", Either(|r, name| r.options.semantics.disabled_builtins.push(text(name)))),
    ("-fgnu89-inline", Switch(|r, on| r.options.semantics.gnu89_inline = Some(on))),
    ("-ffp-contract=fast", Alone(|r| r.options.semantics.may_fuse = Some(true))),
    ("-ffp-contract=on", Alone(|r| r.options.semantics.may_fuse = Some(false))),
    ("-ffp-contract=off", Alone(|r| r.options.semantics.may_fuse = Some(false))),
    ("-fsigned-char", Switch(|r, on| r.options.semantics.unsigned_char = Some(!on))),
    ("-funsigned-char", Switch(|r, on| r.options.semantics.unsigned_char = Some(on))),
    ("-fsingle-precision-constant", Switch(|r, on| r.options.semantics.has_single_constants = on)),
    ("-fshort-enums", Switch(|r, on| r.options.semantics.short_enums = on)),
    ("-fshort-wchar", Switch(|r, on| r.options.preprocessor.has_short_wchar = on)),
    ("-fpack-struct", Switch(|r, on| r.options.semantics.layout.is_packed = on)),
    ("-fpack-struct=", Joined(pack_structs)),
    ("-fms-extensions", Switch(|r, on| r.options.semantics.embeds_named_records = on)),
    ("-flax-vector-conversions", Switch(|r, on| r.options.semantics.has_lax_vectors = on)),
    ("-fwrapv", Switch(|r, on| { r.options.semantics.wraps = on; r.options.semantics.traps_on_overflow &= !on })),
    ("-ftrapv", Switch(|r, on| { r.options.semantics.traps_on_overflow = on; r.options.semantics.wraps &= !on })),
    ("-ftrivial-auto-var-init=uninitialized", Alone(|r| r.options.semantics.local_filler = None)),
    ("-ftrivial-auto-var-init=zero", Alone(|r| r.options.semantics.local_filler = Some(0))),
    ("-ftrivial-auto-var-init=pattern", Alone(|r| r.options.semantics.local_filler = Some(0xfe))),
    ("-finstrument-functions", Switch(|r, on| r.options.semantics.instruments_functions = on)),
    ("-fexceptions", Switch(|r, on| r.options.semantics.has_exceptions = on)),
    ("-fstrict-overflow", Switch(|r, on| r.options.semantics.wraps = !on)),
    ("-fcommon", Switch(|r, on| r.options.semantics.has_common_symbols = on)),
    ("-fvisibility=", Joined(|r, name| Visibility::named(name).map(|found| r.options.semantics.visibility = found))),

    // Floating point
    ("-ffast-math", Switch(|r, on| r.change_math(on, Math::set_fast))),
    ("-funsafe-math-optimizations", Switch(|r, on| r.change_math(on, Math::set_unsafe))),
    ("-fmath-errno", Switch(|r, on| r.change_math(on, |math, on| math.omits_errno = !on))),
    ("-ftrapping-math", Switch(|r, on| r.change_math(on, |math, on| math.ignores_traps = !on))),
    ("-frounding-math", Switch(|r, on| r.change_math(on, |math, on| math.has_dynamic_rounding = on))),
    ("-fsignaling-nans", Switch(|r, on| r.change_math(on, |math, on| math.has_signaling_nans = on))),
    ("-fsigned-zeros", Switch(|r, on| r.change_math(on, |math, on| math.ignores_sign_of_zero = !on))),
    ("-ffinite-math-only", Switch(|r, on| r.change_math(on, |math, on| math.is_finite = on))),
    ("-fassociative-math", Switch(|r, on| r.change_math(on, |math, on| math.is_associative = on))),
    ("-freciprocal-math", Switch(|r, on| r.change_math(on, |math, on| math.uses_reciprocals = on))),
    ("-fcx-limited-range", Switch(|r, on| r.change_math(on, |math, on| math.has_limited_complex_range = on))),
    ("-fcx-fortran-rules", Switch(|r, on| r.change_math(on, |math, on| math.has_fortran_complex_rules = on))),
    ("-fexcess-precision=fast", Alone(|r| r.change_math(true, |math, on| math.has_fast_precision = on))),
    ("-fexcess-precision=standard", Alone(|r| r.change_math(false, |math, on| math.has_fast_precision = on))),
    ("-fexcess-precision=16", Alone(|r| r.change_math(false, |math, on| math.has_fast_precision = on))),

    // The processor
    ("-march=", Joined(set_model)),
    ("-mtune=", Joined(|_, model| processors::features(model).map(drop))),
    ("-m", Joined(set_feature)),

    // Diagnostics
    ("-w", Alone(|r| r.options.warnings.silent = true)),
    ("-W", Joined(warning)),
    ("-fstrict-aliasing", Switch(|r, on| r.strict_aliasing = Some(on))),
    ("-pedantic", Alone(|r| r.pending.push_front("-Wpedantic".into()))),
    ("-pedantic-errors", Alone(|r| r.options.warnings.make_pedantic_errors())),
    ("-fdiagnostics-color", Switch(|r, on| r.options.colour = Some(on))),
    ("-fdiagnostics-color=", Joined(|r, when| colour(when).map(|choice| r.options.colour = choice))),

    // Code
    ("-O", Joined(optimize)),
    ("-finline", Switch(|r, on| r.options.optimizer.avoids_inlining = !on)),
    ("-ftree-vectorize", Switch(vectorize)),
    ("-ftree-loop-vectorize", Switch(|r, on| r.options.optimizer.loop_vectors = Some(on))),
    ("-ftree-slp-vectorize", Switch(|r, on| r.options.optimizer.straight_vectors = Some(on))),
    ("-ftree-loop-distribute-patterns", Switch(|r, on| r.options.optimizer.library_calls = Some(on))),
    ("-funroll-loops", Switch(|r, on| r.options.optimizer.unrolls_loops = on)),
    ("-fopenmp", Switch(|r, on| r.options.preprocessor.has_openmp = on)),
    ("-fopenmp-simd", Switch(|r, on| r.options.preprocessor.has_openmp_simd = on)),
    ("-mprefer-avx128", Alone(|r| r.read_next(&["-mprefer-vector-width=128"]))),
    ("-mprefer-vector-width=", Joined(prefer_vector_width)),
    ("-fvect-cost-model=", Joined(choose_cost_model)),
    ("-fopt-info", Joined(ask_for_remarks)),
    ("-fdisable-pass=", Joined(disable_pass)),
    ("-foptimize-first=", Joined(|r, count| count.parse().ok().map(|n| r.options.optimizer.function_limit = Some(n)))),
    ("-fchecking", Switch(|r, on| r.options.optimizer.verifies = on)),
    ("-ftime-report", Switch(|r, on| r.options.reports_time = on)),
    ("-fPIC", Switch(|r, on| r.set_relocation_model(RelocationModel::Pic, on, false))),
    ("-fpic", Switch(|r, on| r.set_relocation_model(RelocationModel::Pic, on, true))),
    ("-fPIE", Switch(|r, on| r.set_relocation_model(RelocationModel::Pie, on, false))),
    ("-fpie", Switch(|r, on| r.set_relocation_model(RelocationModel::Pie, on, true))),
    ("-ftls-model=", Joined(|r, name| tls_model(name).map(|model| r.options.codegen.tls_model = Some(model)))),
    ("-fomit-frame-pointer", Switch(|r, on| r.options.codegen.keeps_frame_pointer = !on)),
    ("-foptimize-sibling-calls", Switch(|r, on| r.options.codegen.avoids_tail_calls = !on)),
    ("-fasynchronous-unwind-tables", Switch(|r, on| r.options.codegen.omits_unwind_tables = !on)),
    ("-funwind-tables", Switch(|r, on| r.wants_unwind_tables = on)),
    ("-ffunction-sections", Switch(|r, on| r.options.codegen.function_sections = on)),
    ("-falign-functions", Switch(|r, _| r.options.codegen.function_align = 0)),
    ("-falign-functions=", Joined(align_functions)),
    ("-fjump-tables", Switch(|r, on| r.options.codegen.avoids_jump_tables = !on)),
    ("-fplt", Switch(|r, on| r.options.codegen.avoids_plt = !on)),
    ("-fdata-sections", Switch(|r, on| r.options.codegen.data_sections = on)),
    ("-fno-stack-protector", Alone(|r| r.options.codegen.stack_protector = StackProtector::None)),
    ("-fstack-protector", Alone(|r| r.options.codegen.stack_protector = StackProtector::Buffers)),
    ("-fstack-protector-explicit", Alone(|r| r.options.codegen.stack_protector = StackProtector::Explicit)),
    ("-fstack-protector-strong", Alone(|r| r.options.codegen.stack_protector = StackProtector::Strong)),
    ("-fstack-protector-all", Alone(|r| r.options.codegen.stack_protector = StackProtector::All)),
    ("-fstack-reuse=", Joined(stack_reuse)),
    ("-fstack-clash-protection", Switch(|r, on| r.options.codegen.probes_stack = on)),
    ("-fcf-protection", Joined(protect_control_flow)),
    ("-mred-zone", Switch(|r, on| r.options.codegen.avoids_red_zone = !on)),
    ("--param", Separate(|r, setting| r.pending.push_front(format!("--param={}", text(setting)).into()))),
    ("--param=", Joined(parameter)),
    ("-Wa,", Either(|r, list| r.options.assembler_arguments.extend(text(list).split(',').map(os_text::to_os)))),
    ("-Xassembler", Separate(|r, argument| r.options.assembler_arguments.push(argument))),

    // Checks
    ("-fsanitize=", Joined(sanitize::turn_on)),
    ("-fno-sanitize=", Joined(sanitize::turn_off)),
    ("-fsanitize-recover", Switch(sanitize::set_usual_recovery)),
    ("-fsanitize-recover=", Joined(|r, names| sanitize::set_recovery(r, names, true))),
    ("-fno-sanitize-recover=", Joined(|r, names| sanitize::set_recovery(r, names, false))),
    ("-fsanitize-trap", Switch(sanitize::set_usual_trapping)),
    ("-fsanitize-undefined-trap-on-error", Switch(sanitize::set_usual_trapping)),
    ("-fsanitize-trap=", Joined(|r, names| sanitize::set_trapping(r, names, true))),
    ("-fno-sanitize-trap=", Joined(|r, names| sanitize::set_trapping(r, names, false))),
    ("-fsanitize-address-use-after-scope", Switch(sanitize::set_scopes)),

    // Debugging
    ("-g", Joined(debug_level)),
    ("-ggdb", Joined(debug_level)),
    ("-gdwarf", Alone(|r| r.options.debug.is_on = true)),
    ("-gdwarf-", Joined(dwarf_version)),
    ("-gsplit-dwarf", Alone(|r| r.options.debug.is_split = true)),
    ("-gno-split-dwarf", Alone(|r| r.options.debug.is_split = false)),
    ("-gz", Alone(|r| r.options.debug.compression = Some("zlib"))),
    ("-gz=", Joined(compress_debugging)),
    ("-fdebug-prefix-map=", Joined(|r, pair| map_prefix(&mut r.options.debug.prefix_map, pair))),

    // Linking
    ("-l", Either(|r, name| r.pass_to_linker([OsString::from_iter(["-l".into(), name])]))),
    ("-L", Either(|r, path| r.options.link.folders.push(path.into()))),
    ("-B", Either(|r, path| r.options.link.tool_folders.push(path.into()))),
    ("-Wl,", Either(|r, list| r.pass_to_linker(text(list).split(',').filter(|word| !word.is_empty()).map(os_text::to_os)))),
    ("-Xlinker", Separate(|r, argument| r.pass_to_linker([argument]))),
    ("-T", Either(|r, script| r.pass_to_linker(["-T".into(), script]))),
    ("-u", Either(|r, symbol| r.pass_to_linker(["-u".into(), symbol]))),
    ("-e", Separate(|r, symbol| r.pass_to_linker(["-e".into(), symbol]))),
    ("-z", Either(|r, keyword| r.pass_to_linker(["-z".into(), keyword]))),
    ("-s", Alone(|r| r.pass_to_linker(["-s"]))),
    ("-rdynamic", Alone(|r| r.pass_to_linker(["-export-dynamic"]))),
    ("-export-dynamic", Alone(|r| r.pass_to_linker(["-export-dynamic"]))),
    ("-shared", Alone(|r| r.options.link.is_shared = true)),
    ("-r", Alone(|r| r.options.link.is_relocatable = true)),
    ("-static", Alone(|r| r.options.link.is_static = true)),
    ("-static-pie", Alone(|r| (r.options.link.is_static, r.options.link.pie) = (true, Some(true)))),
    ("-pie", Alone(|r| r.options.link.pie = Some(true).filter(|_| !r.options.link.is_static))),
    ("-no-pie", Alone(|r| r.options.link.pie = Some(false))),
    ("-static-libgcc", Alone(|r| r.options.link.has_static_libgcc = true)),
    ("-shared-libgcc", Alone(|r| r.options.link.has_static_libgcc = false)),
    ("-nostartfiles", Alone(|r| r.options.link.omits_start_files = true)),
    ("-nodefaultlibs", Alone(|r| r.options.link.omits_default_libraries = true)),
    ("-nostdlib", Alone(|r| (r.options.link.omits_start_files, r.options.link.omits_default_libraries) = (true, true))),
    ("-pthread", Alone(|r| r.options.link.has_threads = true)),
    ("-fuse-ld=", Joined(|r, name| linker_flavour(name).map(|name| r.options.link.flavour = Some(name)))),
];

fn ask(reader: &mut Reader, query: Query) -> Option<()> {
    reader.options.queries.push(query);
    Some(())
}

fn set_profile_folder(reader: &mut Reader, path: &str) -> Option<()> {
    reader.options.coverage.folder = Some(os_text::to_os(path).into());
    Some(())
}

/// Keeps the features that `-march=` has asked for, whichever flag comes first.
fn set_target(reader: &mut Reader, triple: &str) -> Option<()> {
    let target = &mut reader.options.codegen.target;
    *target = Target {
        features: target.features,
        ..Target::from_triple(triple)?
    };
    Some(())
}

/// `-mavx2` and `-mno-avx2` change what `-march=` gives, whichever comes first.
fn set_feature(reader: &mut Reader, option: &str) -> Option<()> {
    Features::BASELINE.with_option(option)?;
    reader.feature_options.push(option.into());
    x86::follow_feature(reader, option);
    Some(())
}

pub fn set_model(reader: &mut Reader, model: &str) -> Option<()> {
    let target = &mut reader.options.codegen.target;
    target.features = processors::features(model)?;
    Some(())
}

fn dialect(name: &str) -> Option<Dialect> {
    let (gnu, year) = match name.strip_prefix("gnu") {
        Some(year) => (true, year),
        None => (
            false,
            name.strip_prefix('c')
                .or_else(|| name.strip_prefix("iso9899:")?.get(2..))?,
        ),
    };
    let standard = match year {
        "89" | "90" => Standard::C89,
        "99" | "9x" => Standard::C99,
        "11" | "1x" => Standard::C11,
        "17" | "18" => Standard::C17,
        "23" | "24" | "2x" => Standard::C23,
        _ => return None,
    };
    Some(Dialect { standard, gnu })
}

fn set_freestanding(reader: &mut Reader, is_on: bool) {
    reader.options.preprocessor.is_freestanding = is_on;
    reader.options.semantics.no_builtins = is_on;
}

fn map_prefix(map: &mut PrefixMap, pair: &str) -> Option<()> {
    // A folder's name may have an equals sign, and gcc takes it to be the old one that does.
    let (old, new) = pair.rsplit_once('=')?;
    map.pairs.push((old.into(), new.into()));
    Some(())
}

fn map_every_prefix(reader: &mut Reader, pair: &str) -> Option<()> {
    map_prefix(&mut reader.options.preprocessor.prefix_map, pair)
        .and(map_prefix(&mut reader.options.debug.prefix_map, pair))
}

/// The third level adds macros, and the others are alike. Without a number, the level stays.
fn debug_level(reader: &mut Reader, level: &str) -> Option<()> {
    let debug = &mut reader.options.debug;
    match level {
        "" => {}
        "0" | "1" | "2" | "3" => debug.has_macros = level == "3",
        _ => return None,
    }
    debug.is_on = level != "0";
    Some(())
}

fn compress_debugging(reader: &mut Reader, method: &str) -> Option<()> {
    reader.options.debug.compression = match method {
        "none" => None,
        _ => Some(
            ["zlib", "zlib-gnu", "zstd"]
                .into_iter()
                .find(|&known| known == method)?,
        ),
    };
    Some(())
}

fn pack_structs(reader: &mut Reader, limit: &str) -> Option<()> {
    let limit @ (1 | 2 | 4 | 8 | 16) = limit.parse().ok()? else {
        return None;
    };
    reader.options.semantics.layout.pack = Some(limit);
    Some(())
}

fn dwarf_version(reader: &mut Reader, number: &str) -> Option<()> {
    let version @ 2..=5 = number.parse().ok()? else {
        return None;
    };
    reader.options.debug.version = Some(version);
    debug_level(reader, "")
}

/// Answers as gcc does, since builds try a flag to see whether the compiler has it.
fn warning(reader: &mut Reader, flag: &str) -> Option<()> {
    let is_negative = flag.starts_with("no-");
    let notice = match reader.options.warnings.apply_flag(flag) {
        FlagStatus::Unknown if !is_negative || flag.starts_with("no-error=") => return None,
        FlagStatus::Lacking if flag.starts_with("error=") => {
            format!("'-W{flag}' is not enforced, since Quad lacks this warning")
        }
        FlagStatus::OtherLanguage => format!("'-W{flag}' is for another language than C"),
        _ => return Some(()),
    };
    reader.notice(notice);
    Some(())
}

fn colour(when: &str) -> Option<Option<bool>> {
    match when {
        "always" => Some(Some(true)),
        "never" => Some(Some(false)),
        "auto" => Some(None),
        _ => None,
    }
}

fn optimize(reader: &mut Reader, level: &str) -> Option<()> {
    reader.options.codegen.level = match level {
        "s" | "z" => Level::Size,
        "" | "g" | "fast" => Level::Speed,
        _ if level.parse::<u32>().ok()? == 0 => Level::Unoptimized,
        _ => Level::Speed,
    };
    reader.is_fast_level = level == "fast";
    reader.options.optimizer.keeps_variables = level == "g";
    reader.options.optimizer.is_modest = matches!(level, "" | "1" | "g");
    Some(())
}

fn vectorize(reader: &mut Reader, is_on: bool) {
    reader.options.optimizer.loop_vectors = Some(is_on);
    reader.options.optimizer.straight_vectors = Some(is_on);
}

/// Quad has one model, which can be switched off.
fn choose_cost_model(reader: &mut Reader, model: &str) -> Option<()> {
    reader.options.optimizer.ignores_vector_costs = match model {
        "unlimited" => true,
        "dynamic" | "cheap" | "very-cheap" => false,
        _ => return None,
    };
    Some(())
}

fn prefer_vector_width(reader: &mut Reader, bits: &str) -> Option<()> {
    reader.options.optimizer.widest_vector = match bits {
        "none" => None,
        "128" | "256" | "512" => Some(bits.parse::<u32>().ok()? / 8),
        _ => return None,
    };
    Some(())
}

/// What follows `-fopt-info`: words that each start with `-`, and perhaps `=FILE`. Quad remarks only on vectors and loops.
fn ask_for_remarks(reader: &mut Reader, rest: &str) -> Option<()> {
    let (words, file) = rest.split_once('=').unwrap_or((rest, "stderr"));
    let mut kinds = Vec::new();
    let mut groups = Vec::new();
    for (position, word) in words.split('-').enumerate() {
        match word {
            "" if position == 0 => {}
            "optimized" | "missed" | "note" | "all" if position > 0 => kinds.push(word),
            "vec" | "loop" | "optall" | "inline" | "ipa" | "omp" if position > 0 => {
                groups.push(word)
            }
            "internals" if position > 0 => {}
            _ => return None,
        }
    }
    if groups.is_empty()
        || groups
            .iter()
            .any(|group| matches!(*group, "vec" | "loop" | "optall"))
    {
        let optimizer = &mut reader.options.optimizer;
        let has = |kind| kinds.contains(&kind) || kinds.contains(&"all");
        optimizer.remarks_on_successes |= kinds.is_empty() || has("optimized");
        optimizer.remarks_on_misses |= has("missed");
    }
    if file != "stderr" {
        reader.options.remarks_file = Some(file.into());
    }
    Some(())
}

fn stack_reuse(reader: &mut Reader, which: &str) -> Option<()> {
    reader.options.semantics.keeps_slots_apart = match which {
        "all" => false,
        "named_vars" | "none" => true,
        _ => return None,
    };
    Some(())
}

fn disable_pass(reader: &mut Reader, name: &str) -> Option<()> {
    let pass = quad_opt::PASSES
        .iter()
        .find(|pass| pass.name == name && !pass.is_required())?;
    reader.options.optimizer.disabled_passes.push(pass.name);
    Some(())
}

fn tls_model(name: &str) -> Option<TlsModel> {
    match name {
        "global-dynamic" => Some(TlsModel::GeneralDynamic),
        "local-dynamic" => Some(TlsModel::LocalDynamic),
        "initial-exec" => Some(TlsModel::InitialExec),
        "local-exec" => Some(TlsModel::LocalExec),
        _ => None,
    }
}

fn protect_control_flow(reader: &mut Reader, kind: &str) -> Option<()> {
    let codegen = &mut reader.options.codegen;
    (codegen.marks_branch_targets, codegen.allows_shadow_stack) = match kind {
        "" | "=full" => (true, true),
        "=branch" => (true, false),
        "=return" => (false, true),
        "=none" => (false, false),
        _ => return None,
    };
    Some(())
}

/// After a colon come limits on the padding, and aligning always satisfies those too.
fn align_functions(reader: &mut Reader, value: &str) -> Option<()> {
    const LARGEST: u32 = 1 << 16;
    let bytes: u32 = value.split(':').next()?.parse().ok()?;
    if bytes > LARGEST {
        return None;
    }
    reader.options.codegen.function_align = bytes.next_power_of_two();
    Some(())
}

/// The others bound gcc's passes, belong to flags that Quad refuses, or space stack probes, of which Quad puts one on
/// every page.
fn parameter(reader: &mut Reader, setting: &str) -> Option<()> {
    let (name, value) = setting.split_once('=')?;
    if name == "ssp-buffer-size" {
        reader.smallest_protected_buffer = Some(value.parse().ok()?);
    }
    Some(())
}

fn linker_flavour(name: &str) -> Option<String> {
    matches!(name, "bfd" | "gold" | "lld" | "mold" | "quad").then(|| name.into())
}
