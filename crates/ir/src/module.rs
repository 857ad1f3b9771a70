//! The things in a translation unit that have symbols.

use quad_base::{IdVec, Loc, define_id, named_enum};

use crate::{Function, SourceType, SourceTypeId, debug};

define_id! { pub struct GlobalId; }

/// The name of a function that only the optimiser knows. It replaces each call with an `i32`: whether it has found the
/// one argument to be a constant.
pub const IS_CONSTANT: &str = "__builtin_constant_p";

/// The name of the function that stands for a check until the optimiser is done: `(condition, otherwise, arguments...)`.
/// It gives `otherwise` unless `condition` holds. If that does, it may read any memory, and may end the program.
pub const GUARD: &str = "__builtin_guard";

/// The name of the function by which a front end asks for a check that only it can see the need for:
/// `(condition: i32, check: i32, number: i64)`. The check fails if `condition` holds, and `number` goes in the report.
pub const VIOLATION: &str = "__builtin_violation";

/// Everything but the bodies of functions, which can be compiled before it is complete.
#[derive(Debug, Clone, Default)]
pub struct Module {
    pub globals: IdVec<GlobalId, Global>,
    pub constructors: Vec<Initializer>,
    pub destructors: Vec<Initializer>,
    /// The text of asm statements outside functions.
    pub asm: Vec<(String, Loc)>,
    pub source_types: IdVec<SourceTypeId, SourceType>,
    /// One for each source type, if foreign callers have asked.
    pub representations: IdVec<SourceTypeId, Option<crate::Representation>>,
    pub source: debug::Source,
    /// For the locations of the branches that test a loop's condition.
    pub advice: rustc_hash::FxHashMap<Loc, crate::Advice>,
}

/// A module with its functions.
#[derive(Debug, Clone, Default)]
pub struct Program {
    pub module: Module,
    pub functions: Vec<Function>,
}

/// A function that runs before `main` or after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Initializer {
    pub function: GlobalId,
    pub priority: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Global {
    /// The symbol, unique in the module. One that starts with `.L` is private, and stays out of the symbol table.
    pub name: String,
    pub definition: Definition,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub is_thread_local: bool,
    /// It stays even if nothing refers to it.
    pub is_kept: bool,
    /// The linker keeps it too, when it collects unused sections.
    pub is_retained: bool,
    pub section: Option<String>,
    pub align: u32,
    /// What calling it can do, as its declaration promises.
    pub effects: Effects,
    /// It is seldom called.
    pub is_cold: bool,
    /// It is like `setjmp`.
    pub returns_twice: bool,
    pub loc: Loc,
    pub source_type: Option<SourceTypeId>,
}

impl Global {
    /// Whether the definition here is the one that the program will use. In a shared library, the dynamic linker may
    /// interpose another for any that is visible.
    pub fn is_final(&self, may_be_in_library: bool) -> bool {
        let is_interposable = may_be_in_library && self.visibility == Visibility::Default;
        self.definition != Definition::Imported
            && (self.linkage == Linkage::Internal
                || self.linkage == Linkage::External && !is_interposable)
    }

    pub fn new(name: String, linkage: Linkage, definition: Definition) -> Global {
        Global {
            name,
            definition,
            linkage,
            visibility: Visibility::Default,
            is_thread_local: false,
            is_kept: false,
            is_retained: false,
            section: None,
            align: 1,
            effects: Effects::Any,
            is_cold: false,
            returns_twice: false,
            loc: Loc::NONE,
            source_type: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Definition {
    /// Defined elsewhere. It gets a symbol only if code or data refers to it.
    Imported,
    Function,
    Data(Data),
    /// Another name for a global that this module defines.
    Alias(GlobalId),
    /// A function that the dynamic linker finds by calling this resolver.
    Resolved(GlobalId),
    /// A place in this function, which lists it among its `labels`.
    Label(GlobalId),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Data {
    pub size: u64,
    /// The first bytes. The rest are zero.
    pub bytes: Vec<u8>,
    /// Sorted by offset. The bytes under them are zero.
    pub relocations: Vec<Relocation>,
    pub is_read_only: bool,
}

impl Data {
    pub fn is_zero(&self) -> bool {
        self.relocations.is_empty() && self.bytes.iter().all(|&byte| byte == 0)
    }
}

/// Puts `target + addend - minus` in `size` bytes at `offset`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
    pub addend: i64,
    /// A label in the same function as the label `target`. Without one, `size` is that of a pointer.
    pub minus: Option<GlobalId>,
    pub size: u8,
}

named_enum! {
    pub enum Linkage {
        Internal = "internal",
        External = "external",
        Weak = "weak",
        /// Zeroed data that the linker merges with others of its name.
        Common = "common",
    }
}

named_enum! {
    #[derive(Default)]
    pub enum Visibility {
        #[default]
        Default = "default",
        Protected = "protected",
        Hidden = "hidden",
        Internal = "internal",
    }
}

named_enum! {
    #[derive(PartialOrd, Ord)]
    pub enum Effects {
        None = "const",
        ReadsMemory = "pure",
        Any = "any",
    }
}

/// A global as an instruction sees it, which is enough to compile a function without the module.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct GlobalRef {
    pub id: GlobalId,
    pub binding: Binding,
}

named_enum! {
    /// Where the symbol may turn out to be. The preemptible forms are always correct, and the local ones are faster.
    pub enum Binding {
        /// In the executable or shared library that this code ends up in.
        Local = "local",
        /// Perhaps in another, or if it is weak, nowhere.
        Preemptible = "preemptible",
        ThreadLocal = "localtls",
        PreemptibleThreadLocal = "preemptibletls",
        /// A thread-local that the source wants reached by this model, whatever the options say.
        Dynamic = "dynamictls",
        InitialExec = "initialexec",
        LocalExec = "localexec",
    }
}

named_enum! {
    /// The ways to reach a thread-local, from the most general to the fastest.
    #[derive(PartialOrd, Ord)]
    pub enum TlsModel {
        GeneralDynamic = "global-dynamic",
        LocalDynamic = "local-dynamic",
        InitialExec = "initial-exec",
        LocalExec = "local-exec",
    }
}

impl Binding {
    pub fn is_thread_local(self) -> bool {
        !matches!(self, Binding::Local | Binding::Preemptible)
    }
}
