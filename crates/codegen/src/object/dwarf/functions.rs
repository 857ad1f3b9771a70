//! The entries for functions: their scopes, the calls that were inlined into them, and the variables of each.

use std::ops::Range;

use gimli::write::{AttributeValue, Expression, UnitEntryId};
use quad_base::limits::with_stack;
use quad_ir::debug::{CallId, Home, Origin, ScopeId, SourceFunction, Variable};
use quad_ir::{GlobalId, SourceType};
use rustc_hash::FxHashMap;

use super::{Reference, Writer};
use crate::debug::{Cell, CodeMap};

/// The scopes of one function that have code, each once for every call that brought it in.
struct Tree<'a> {
    map: &'a CodeMap,
    own: &'a SourceFunction,
    nodes: Vec<Node>,
    positions: FxHashMap<(Option<CallId>, ScopeId), usize>,
}

struct Node {
    entry: UnitEntryId,
    parent: Option<usize>,
    rows: Vec<Range<usize>>,
}

impl Tree<'_> {
    /// Puts `row` in a node and in those around it.
    fn cover(&mut self, node: usize, row: usize) {
        let mut next = Some(node);
        while let Some(node) = next.map(|node| &mut self.nodes[node]) {
            match node.rows.last_mut() {
                Some(last) if last.end == row => last.end += 1,
                _ => node.rows.push(row..row + 1),
            }
            next = node.parent;
        }
    }
}

/// How to find the address of a cell.
pub fn address_of(cell: Cell) -> Expression {
    let mut expression = Expression::new();
    expression.op_fbreg(cell.offset.into());
    if let Some(align) = cell.align {
        expression.op_consts(-i64::from(align));
        expression.op(gimli::DW_OP_and);
    }
    expression
}

impl<'a> Writer<'a> {
    /// `function` is a position among the unit's.
    pub(super) fn function(&mut self, function: usize) {
        let (global, map) = (self.unit.functions[function].global, self.unit.map(function));
        let Some(own) = self.unit.module.source.functions.get(&global) else { return };
        let mut tree = Tree { map, own, nodes: Vec::new(), positions: FxHashMap::default() };
        let root = self.node(&mut tree, None, ScopeId::OUTERMOST);
        for (row, origin) in map.rows.iter().map(|row| row.origin).enumerate() {
            let node = self.node_at(&mut tree, origin);
            tree.cover(node, row);
        }
        for Node { entry, rows, .. } in &tree.nodes {
            if let [only] = &rows[..] {
                for (attribute, row) in [(gimli::DW_AT_low_pc, only.start), (gimli::DW_AT_high_pc, only.end)] {
                    let address = self.address(Reference::Row { function, row });
                    self.set(*entry, attribute, AttributeValue::Address(address));
                }
            } else {
                self.set_range_list(*entry, rows.iter().map(|rows| (function, rows.clone())));
            }
        }
        let (entry, mut base) = (tree.nodes[root].entry, Expression::new());
        base.op(gimli::DW_OP_call_frame_cfa);
        self.set(entry, gimli::DW_AT_frame_base, AttributeValue::Exprloc(base));
    }

    fn source_of(&self, tree: &Tree<'a>, call: Option<CallId>) -> &'a SourceFunction {
        call.map_or(tree.own, |call| &self.unit.module.source.functions[&tree.map.calls[call].callee])
    }

    #[inline]
    fn node_at(&mut self, tree: &mut Tree<'a>, origin: Origin) -> usize {
        let scope = self.source_of(tree, origin.call).scope_of.get(&origin.loc).copied();
        self.node(tree, origin.call, scope.unwrap_or(ScopeId::OUTERMOST))
    }

    #[inline]
    fn node(&mut self, tree: &mut Tree<'a>, call: Option<CallId>, scope: ScopeId) -> usize {
        tree.positions.get(&(call, scope)).copied().unwrap_or_else(|| with_stack(|| self.add_node(tree, call, scope)))
    }

    fn add_node(&mut self, tree: &mut Tree<'a>, call: Option<CallId>, scope: ScopeId) -> usize {
        let source = self.source_of(tree, call);
        let (parent, entry) = match (source.scopes[scope].parent, call.map(|call| tree.map.calls[call])) {
            (Some(outer), _) => {
                let parent = self.node(tree, call, outer);
                (Some(parent), self.dwarf.unit.add(tree.nodes[parent].entry, gimli::DW_TAG_lexical_block))
            }
            (None, Some(call)) => {
                let (parent, origin) = (self.node_at(tree, call.site), self.abstract_function(call.callee));
                let entry = self.dwarf.unit.add(tree.nodes[parent].entry, gimli::DW_TAG_inlined_subroutine);
                self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
                self.set_position(entry, [gimli::DW_AT_call_file, gimli::DW_AT_call_line], call.site.loc);
                (Some(parent), entry)
            }
            (None, None) => (None, self.subprogram(source)),
        };
        for param in source.params.iter().filter(|_| scope == ScopeId::OUTERMOST) {
            self.local(entry, gimli::DW_TAG_formal_parameter, param, tree.map.cell(param.id, call));
        }
        if parent.is_none()
            && matches!(self.unit.module.source_types[source.ty], SourceType::Function { is_variadic: true, .. })
        {
            self.dwarf.unit.add(entry, gimli::DW_TAG_unspecified_parameters);
        }
        for variable in &source.scopes[scope].variables {
            self.local(entry, gimli::DW_TAG_variable, variable, tree.map.cell(variable.id, call));
        }
        tree.positions.insert((call, scope), tree.nodes.len());
        tree.nodes.push(Node { entry, parent, rows: Vec::new() });
        tree.nodes.len() - 1
    }

    fn subprogram(&mut self, source: &SourceFunction) -> UnitEntryId {
        let entry = self.declaration(self.dwarf.unit.root(), gimli::DW_TAG_subprogram, source.name, source.loc);
        if source.is_external {
            self.set_flag(entry, gimli::DW_AT_external);
        }
        self.set_result(entry, source.ty);
        entry
    }

    /// It has no variables, because each inlined call lists its own.
    fn abstract_function(&mut self, global: GlobalId) -> UnitEntryId {
        self.abstracts.get(&global).copied().unwrap_or_else(|| {
            let entry = self.subprogram(&self.unit.module.source.functions[&global]);
            self.set(entry, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            self.abstracts.insert(global, entry);
            entry
        })
    }

    /// An automatic variable without a cell gets no location, which says that it is optimised out.
    fn local(&mut self, parent: UnitEntryId, tag: gimli::DwTag, variable: &Variable, cell: Option<Cell>) {
        let entry = self.variable(parent, tag, variable);
        if let Some(mut location) = cell.map(address_of) {
            if variable.home == Home::BehindSlot {
                location.op(gimli::DW_OP_deref);
            }
            self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
        }
    }
}
