//! The directives of OpenMP, and the clauses that each takes.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Construct {
    Parallel,
    For,
    Simd,
    Sections,
    Section,
    Single,
    Task,
    Master,
    Critical,
    Ordered,
    TaskGroup,
    Atomic,
    /// It takes no statement, and only calls this function.
    Call(&'static str),
    ThreadPrivate,
}

const PARALLEL: &str =
    "if num_threads proc_bind default shared private firstprivate reduction copyin";
const FOR: &str = "schedule collapse ordered private firstprivate lastprivate reduction";
const SECTIONS: &str = "private firstprivate lastprivate reduction";
const SIMD: &str = "safelen simdlen aligned nontemporal order";
pub const SIMD_ALONE: &[&str] = &[SIMD, "if collapse private lastprivate linear reduction"];
const TASK: &str = "if final priority untied mergeable depend default shared private firstprivate";

/// The words of each directive, and the lists of its clauses. The first row that fits is used.
#[rustfmt::skip]
pub const DIRECTIVES: &[(&str, Construct, &[&str])] = &[
    ("parallel for simd", Construct::For, &[PARALLEL, FOR, SIMD]),
    ("parallel for", Construct::For, &[PARALLEL, FOR]),
    ("parallel sections", Construct::Sections, &[PARALLEL, SECTIONS]),
    ("parallel", Construct::Parallel, &[PARALLEL]),
    ("for simd", Construct::For, &[FOR, SIMD, "nowait"]),
    ("for", Construct::For, &[FOR, "nowait"]),
    ("simd", Construct::Simd, SIMD_ALONE),
    ("sections", Construct::Sections, &[SECTIONS, "nowait"]),
    ("section", Construct::Section, &[]),
    ("single", Construct::Single, &["private firstprivate copyprivate nowait"]),
    ("task", Construct::Task, &[TASK]),
    ("master", Construct::Master, &[]),
    ("critical", Construct::Critical, &["hint"]),
    ("ordered", Construct::Ordered, &["threads"]),
    ("taskgroup", Construct::TaskGroup, &[]),
    ("atomic", Construct::Atomic, &["read write update capture seq_cst acq_rel acquire release relaxed hint"]),
    ("barrier", Construct::Call("GOMP_barrier"), &[]),
    ("taskwait", Construct::Call("GOMP_taskwait"), &[]),
    ("taskyield", Construct::Call("GOMP_taskyield"), &[]),
    ("flush", Construct::Call("__sync_synchronize"), &["acq_rel acquire release"]),
    ("threadprivate", Construct::ThreadPrivate, &[]),
];
