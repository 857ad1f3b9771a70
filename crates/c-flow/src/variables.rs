//! Where each local variable is changed, and from where on it can be changed unseen.
//!
//! Nodes are numbered in the order of the text, operands first. So a loop is a range of numbers, and one pass over the
//! nodes finds all that any loop assigns, without a walk of the tree.

use quad_base::IdRange;
use quad_c_frontend::ast::{CastKind, ExprId, ExprKind};
use quad_c_frontend::attribute::FormatFamily;
use quad_c_frontend::unit::DeclId;
use quad_c_frontend::{FunctionBody, Unit};
use smallvec::SmallVec;

#[derive(Clone, Default)]
pub struct Variable {
    /// Its place among the facts, while it is followed.
    pub slot: Option<usize>,
    pub is_scalar: bool,
    pub declared_at: u32,
    /// How many branches are around its declaration.
    pub depth: u32,
    /// The first node that takes the address of a scalar.
    pub escape: Option<ExprId>,
    /// The nodes that may change it, last first.
    writes: SmallVec<[ExprId; 4]>,
    /// Its value came from outside and no condition has read it, so a condition on it is unrelated to earlier ones.
    pub is_fresh: bool,
    /// A branch has assigned it, so it may be a flag that remembers the branch.
    pub is_flag: bool,
    pub is_reported: bool,
}

impl Variable {
    /// How many nodes after `start`, and up to `end`, may change it.
    pub fn writes_between(&self, start: Option<ExprId>, end: ExprId) -> usize {
        let later = self.writes.partition_point(|&write| write > end);
        self.writes[later..].partition_point(|&write| Some(write) > start)
    }

    pub fn is_ever_written(&self) -> bool {
        !self.writes.is_empty() || self.escape.is_some()
    }
}

/// The default has none.
#[derive(Default)]
pub struct Variables {
    decls: IdRange<DeclId>,
    list: Vec<Variable>,
}

impl Variables {
    pub fn survey(definition: &FunctionBody, unit: &Unit) -> Variables {
        let mut variables = Variables {
            decls: definition.decls,
            list: vec![Variable::default(); definition.decls.len()],
        };
        // The addresses that the node above them does not keep. Going backwards, that node comes first.
        let mut only_read: Vec<ExprId> = Vec::new();
        let mut only_written: Vec<ExprId> = Vec::new();
        for expr in unit.ast.exprs_of(definition).iter().rev() {
            match unit.ast.exprs[expr].kind {
                ExprKind::Assign { target, .. } | ExprKind::Update { target, .. } => {
                    if let Some(variable) = variables.holder(unit, target) {
                        variable.writes.push(expr);
                    }
                }
                ExprKind::Cast {
                    kind: CastKind::Load,
                    operand,
                    ..
                } => {
                    if let ExprKind::Subscript { pointer, .. } = unit.ast.exprs[operand].kind
                        && unit.ast.decayed(pointer).is_some()
                    {
                        only_read.push(pointer);
                    }
                }
                ExprKind::Cast {
                    kind: CastKind::Decay,
                    operand: object,
                    ..
                }
                | ExprKind::AddressOf(object) => {
                    let is_read = only_read.pop_if(|read| *read == expr).is_some();
                    let is_written = only_written.pop_if(|written| *written == expr).is_some();
                    if !is_read && let Some(variable) = variables.holder(unit, object) {
                        variable.writes.push(expr);
                        if !is_written {
                            variable.escape = Some(expr);
                        }
                    }
                }
                ExprKind::Call { callee, arguments } if is_scan(unit, callee) => {
                    let is_address = |&&argument: &&ExprId| {
                        matches!(unit.ast.exprs[argument].kind, ExprKind::AddressOf(_))
                    };
                    only_written.extend(unit.ast.arguments[arguments].iter().filter(is_address));
                }
                _ => {}
            }
        }
        variables
    }

    /// The variable that `object` is a part of.
    #[inline]
    pub fn holder(&mut self, unit: &Unit, object: ExprId) -> Option<&mut Variable> {
        self.get_mut(unit.whole_variable(object)?)
    }

    #[inline]
    pub fn get(&self, id: DeclId) -> Option<&Variable> {
        Some(&self.list[self.decls.position(id)?])
    }

    #[inline]
    pub fn get_mut(&mut self, id: DeclId) -> Option<&mut Variable> {
        Some(&mut self.list[self.decls.position(id)?])
    }
}

fn is_scan(unit: &Unit, callee: ExprId) -> bool {
    let format = unit
        .ast
        .named_callee(callee)
        .and_then(|function| unit.decls[function].attributes.format());
    format.is_some_and(|format| format.family == FormatFamily::Scanf)
}
