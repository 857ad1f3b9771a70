//! Keeps a function's analyses for as long as its graph stays the same.
//!
//! Most passes need predecessors or dominators, and most runs of a pass change no edge. Asking each pass to say when it
//! has changed one would make a forgotten line a wrong program. So the cache keeps a copy of the graph, and compares it
//! with the function: one scan of flat arrays, which costs far less than any of the analyses.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use quad_base::IdRange;

use super::{ControlFlow, Dominators, Loops};
use crate::{BlockId, EdgeId, Function};

/// Serves one function at a time.
#[derive(Default)]
pub struct AnalysisCache(RefCell<Option<Rc<Analyses>>>);

impl AnalysisCache {
    /// The analyses of the function as it is now. They do not follow later changes.
    pub fn get(&self, function: &Function) -> Rc<Analyses> {
        let mut kept = self.0.borrow_mut();
        if let Some(analyses) = &*kept
            && analyses.graph.is_of(function)
        {
            return analyses.clone();
        }
        kept.insert(Rc::new(Analyses::of(function))).clone()
    }
}

/// The analyses of one graph, each made when it is first asked for.
pub struct Analyses {
    graph: Graph,
    flow: ControlFlow,
    dominators: OnceCell<Dominators>,
    loops: OnceCell<Loops>,
}

impl Analyses {
    fn of(function: &Function) -> Analyses {
        Analyses {
            graph: Graph::of(function),
            flow: ControlFlow::of(function),
            dominators: OnceCell::new(),
            loops: OnceCell::new(),
        }
    }

    #[inline]
    pub fn flow(&self) -> &ControlFlow {
        &self.flow
    }

    #[inline]
    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::of(&self.flow))
    }

    #[inline]
    pub fn loops(&self) -> &Loops {
        self.loops
            .get_or_init(|| Loops::of(&self.flow, self.dominators()))
    }
}

/// All that the analyses read of a function.
struct Graph {
    entry: BlockId,
    labels: Vec<BlockId>,
    edges_of_blocks: Vec<IdRange<EdgeId>>,
    targets: Vec<BlockId>,
}

impl Graph {
    fn of(function: &Function) -> Graph {
        Graph {
            entry: function.entry(),
            labels: labels(function).collect(),
            edges_of_blocks: edges_of_blocks(function).collect(),
            targets: targets(function).collect(),
        }
    }

    fn is_of(&self, function: &Function) -> bool {
        self.entry == function.entry()
            && self.targets.len() == function.edges.len()
            && labels(function).eq(self.labels.iter().copied())
            && edges_of_blocks(function).eq(self.edges_of_blocks.iter().copied())
            && targets(function).eq(self.targets.iter().copied())
    }
}

fn labels(function: &Function) -> impl Iterator<Item = BlockId> {
    function.labels.iter().map(|&(_, block)| block)
}

fn edges_of_blocks(function: &Function) -> impl Iterator<Item = IdRange<EdgeId>> {
    function.blocks.as_slice().iter().map(|block| block.edges)
}

fn targets(function: &Function) -> impl Iterator<Item = BlockId> {
    function.edges.as_slice().iter().map(|edge| edge.target)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use quad_base::Loc;

    use super::*;
    use crate::{Builder, GlobalId, Likelihood, Signature, Type, edit};

    #[test]
    fn analyses_last_until_an_edge_changes() {
        let signature = Arc::new(Signature::scalar(&[Type::I32], Type::Void));
        let mut builder = Builder::new(Function::new(GlobalId::new(0), signature, Loc::NONE));
        let entry = builder.function.entry();
        let condition = builder.function.params_of(entry)[0];
        let [arm, join] = [builder.block(), builder.block()];
        builder.branch(condition, Likelihood::Unknown, arm, join);
        builder.start(arm);
        builder.start(join);
        builder.return_values(&[]);
        let mut function = builder.finish();

        let cache = AnalysisCache::default();
        let first = cache.get(&function);
        assert_eq!(first.dominators().immediate(join), Some(entry));
        function.add_constant(Type::I32, 1);
        assert!(Rc::ptr_eq(&first, &cache.get(&function)));

        let edges = function.blocks[entry].edges;
        function.edges[edges.at(1)].target = arm;
        assert_eq!(cache.get(&function).dominators().immediate(join), Some(arm));
        assert_eq!(cache.get(&function).flow().predecessors(arm).len(), 2);
        edit::jump_along(&mut function, entry, edges.at(0));
        assert_eq!(cache.get(&function).flow().predecessors(arm).len(), 1);
    }
}
