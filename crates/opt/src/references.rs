//! The graph of which globals refer to which. It is the call graph, with data and addresses too.
//!
//! Marking from the globals that other units can see finds the static functions and data that can be dropped. A post-order
//! puts callees before their callers, for inlining.

use quad_base::IdVec;
use quad_ir::{Definition, Function, GlobalId, Linkage, Module, Op, Program};

pub struct References {
    /// The globals that each one's code or data mentions, once for each mention.
    mentions: IdVec<GlobalId, Vec<GlobalId>>,
}

impl References {
    pub fn of(module: &Module, functions: &[Function]) -> References {
        let mentioned_by = |global: &quad_ir::Global| match &global.definition {
            Definition::Data(data) => data
                .relocations
                .iter()
                .flat_map(|it| [it.target].into_iter().chain(it.minus))
                .collect(),
            &(Definition::Alias(target)
            | Definition::Resolved(target)
            | Definition::Label(target)) => vec![target],
            Definition::Imported | Definition::Function => Vec::new(),
        };
        let mut mentions: IdVec<GlobalId, _> =
            module.globals.as_slice().iter().map(mentioned_by).collect();
        for function in functions {
            let list = &mut mentions[function.global];
            list.extend(function.labels.iter().map(|&(label, _)| label));
            for &block in &function.layout {
                function.for_each_use(block, |value| {
                    if let Op::GlobalAddress { global, .. } = function.op(value) {
                        list.push(global.id);
                    }
                });
            }
        }
        References { mentions }
    }

    /// How often each global is mentioned by what the program can reach. What other units can reach counts as once.
    pub fn count(&self, module: &Module) -> IdVec<GlobalId, u32> {
        let is_root = |global: &quad_ir::Global| {
            (global.linkage != Linkage::Internal || global.is_kept)
                && global.definition != Definition::Imported
        };
        let mut pending = Vec::new();
        for (id, global) in module.globals.iter() {
            if is_root(global) {
                pending.push(id);
            }
        }
        for initializer in module.constructors.iter().chain(&module.destructors) {
            pending.push(initializer.function);
        }
        let mut counts = IdVec::filled(0, module.globals.len());
        while let Some(global) = pending.pop() {
            counts[global] += 1;
            if counts[global] == 1 {
                pending.extend(&self.mentions[global]);
            }
        }
        counts
    }

    /// Sorts functions so that each comes after those that it mentions, except in a cycle. Those that mention only
    /// the earliest come first, so that neighbours seldom wait for each other.
    pub fn sort_bottom_up(&self, functions: &mut [Function]) {
        let mut is_function = IdVec::filled(false, self.mentions.len());
        for function in functions.iter() {
            is_function[function.global] = true;
        }
        let mut heights: IdVec<GlobalId, Option<u32>> = IdVec::filled(None, self.mentions.len());
        let mut path = Vec::new();
        for function in functions.iter() {
            if heights[function.global].is_none() {
                heights[function.global] = Some(0);
                path.push((function.global, self.mentions[function.global].iter()));
            }
            while let Some((global, rest)) = path.last_mut() {
                if let Some(&next) =
                    rest.find(|&&next| is_function[next] && heights[next].is_none())
                {
                    heights[next] = Some(0);
                    path.push((next, self.mentions[next].iter()));
                } else {
                    let highest = self.mentions[*global]
                        .iter()
                        .filter_map(|&other| heights[other])
                        .max();
                    heights[*global] = Some(highest.unwrap_or(0) + 1);
                    path.pop();
                }
            }
        }
        functions.sort_by_cached_key(|function| heights[function.global]);
    }
}

/// Drops the static functions and data that nothing can reach, and gives the references with their counts.
pub fn drop_unreferenced(program: &mut Program) -> (References, IdVec<GlobalId, u32>) {
    let references = References::of(&program.module, &program.functions);
    let counts = references.count(&program.module);
    program
        .functions
        .retain(|function| counts[function.global] > 0);
    for (id, &count) in counts.iter() {
        if count == 0 {
            program.module.globals[id].definition = Definition::Imported;
        }
    }
    (references, counts)
}
