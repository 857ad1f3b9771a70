//! Coverage: counts how often each part of a function runs, in the forms that `gcov` and gcc's library for it read.
//!
//! The compiler writes each function's graph to a file of *notes* (`.gcno`), and adds counters to the code. When the
//! program ends, `libgcov` adds those to a file of *data* (`.gcda`). `graph` chooses what is counted, `notes` writes the
//! first file, and `registration` makes the tables by which the library finds the counters.

mod graph;
mod notes;
mod registration;

use std::hash::Hasher;

use quad_base::Session;
use quad_ir::{
    Access, BinaryOp, Binding, Builder, Data, Definition, Function, Global, GlobalId, GlobalRef,
    Linkage, Op, Program, Type, edit,
};
use rustc_hash::FxHashMap;

use self::graph::{Graph, Place};

/// The format of gcc 12.2. The library refuses any but its own.
const VERSION: u32 = u32::from_be_bytes(*b"B22*");
const COUNTER_SIZE: u32 = 8;

/// The library's wrappers keep a new process from counting again what its parent has, and save the counts before `exec`.
const WRAPPED: &[&str] = &[
    "fork", "execl", "execle", "execlp", "execv", "execve", "execvp",
];

pub struct Options<'a> {
    /// `-fprofile-arcs`: where the data goes. Without it, there are only notes.
    pub data_path: Option<&'a str>,
    /// The folder that the names of sources count from.
    pub folder: &'a str,
    /// Threads lose no counts.
    pub is_atomic: bool,
}

/// What the two files know a function by.
struct Counted {
    id: u32,
    checksum: u32,
    /// Its counters, among those of the file.
    first_counter: u32,
    counter_count: u32,
}

/// Gives the notes.
pub fn add_coverage(program: &mut Program, options: &Options, session: &Session) -> Vec<u8> {
    let globals = &mut program.module.globals;
    let counters = globals.push(Global::new(
        "__gcov0.counters".into(),
        Linkage::Internal,
        Definition::Imported,
    ));
    let mut records = notes::Records::default();
    let mut counted = Vec::new();
    let mut total = 0;
    for function in &mut program.functions {
        if function.is_inline_only || function.rules.is_uncounted || function.rules.is_naked {
            continue;
        }
        let Some(start) = session.sources.position(function.loc) else {
            continue;
        };
        let graph = Graph::of(function, &session.sources);
        let places = graph.counted_places();
        let own = Counted {
            id: counted.len() as u32 + 1,
            checksum: checksum(&graph.outline()),
            first_counter: total,
            counter_count: places.len() as u32,
        };
        records.function(&own, &globals[function.global].name, &start, &graph);
        if options.data_path.is_some() {
            let first = total * COUNTER_SIZE;
            edit::transform(function, |function| {
                count(function, &places, counters, first, options)
            });
        }
        total += own.counter_count;
        counted.push(own);
    }

    // The two files belong together if they have the same stamp. A rebuild of the same source keeps it.
    let stamp = checksum(records.bytes());
    if let Some(path) = options.data_path
        && !counted.is_empty()
    {
        globals[counters].definition = Definition::Data(Data {
            size: u64::from(total * COUNTER_SIZE),
            ..Data::default()
        });
        globals[counters].align = COUNTER_SIZE;
        for global in globals.as_mut_slice() {
            if global.definition == Definition::Imported && WRAPPED.contains(&&*global.name) {
                global.name = format!("__gcov_{}", global.name);
            }
        }
        registration::register(program, &counted, counters, stamp, path);
    }
    records.into_file(stamp, options.folder)
}

fn checksum(bytes: &[u8]) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(bytes);
    hasher.finish() as u32
}

/// Adds one to a counter at each of `places`. Their counters start `first` bytes into `counters`.
fn count(
    mut function: Function,
    places: &[Place],
    counters: GlobalId,
    first: u32,
    options: &Options,
) -> Function {
    let mut offsets_before: FxHashMap<_, Vec<i32>> = FxHashMap::default();
    for (index, &place) in (0..).zip(places) {
        let inst = match place {
            Place::Before(inst) => inst,
            Place::Edge(edge) => {
                let target = function.edges[edge].target;
                let block = edit::add_forwarder(&mut function, target);
                function.layout.push(block);
                function.edges[edge].target = block;
                function.terminator(block)
            }
        };
        offsets_before
            .entry(inst)
            .or_default()
            .push((first + index * COUNTER_SIZE) as i32);
    }
    Builder::rewrite(function, |builder, inst| {
        for offset in offsets_before.remove(&inst).unwrap_or_default() {
            let global = GlobalRef {
                id: counters,
                binding: Binding::Local,
            };
            let address = builder.floating(Op::GlobalAddress { global, offset }, Type::Ptr);
            let one = builder.integer(Type::I64, 1);
            if options.is_atomic {
                builder.emit(
                    Op::AtomicAdd {
                        address,
                        value: one,
                    },
                    Type::I64,
                );
            } else {
                let old = builder.load(Type::I64, address, 0, Access::PLAIN);
                let new = builder.binary(BinaryOp::Add, old, one);
                builder.store(new, address, 0, Access::PLAIN);
            }
        }
        builder.keep(inst);
    })
}
