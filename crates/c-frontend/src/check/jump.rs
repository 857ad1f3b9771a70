//! Where one function's jumps may go (C17 6.8.4.2, 6.8.6).
//!
//! No jump may enter the scope of a variable-length array, or a statement expression. Statements are numbered in order,
//! so each such region is a range of numbers. A label remembers its innermost region, and a `goto` must lie in that too.
//!
//! ```c
//! goto inside;                 // Statement 0 is outside the region from 1 to 3.
//! { int a[n]; inside: ; }
//! ```
//!
//! The statement of an OpenMP directive is such a region, and is also *sealed*: no jump may leave it.

use std::ops::Range;

use quad_base::{Diagnostic, Loc, Session};
use rustc_hash::FxHashMap;

use crate::Unit;
use crate::ast::{Case, ExprId, StmtId, Switch};
use crate::unit::{LabelId, ScopeId};

#[derive(Default)]
pub(crate) struct Jumps {
    /// Each with the innermost sealed region around it.
    gotos: Vec<(StmtId, LabelId, Option<usize>)>,
    seal: Option<Seal>,
    switches: Vec<OpenSwitch>,
    /// How many loops are open.
    pub loops: u32,
    regions: Vec<Region>,
    open_regions: Vec<usize>,
    /// The innermost region of each label that is in one.
    label_regions: FxHashMap<LabelId, usize>,
}

/// A run of statements that no jump may enter.
struct Region {
    statements: Range<usize>,
    scope: ScopeId,
    loc: Loc,
    description: &'static str,
}

#[derive(Clone, Copy)]
struct Seal {
    region: usize,
    /// How many loops and switches are outside it.
    loops: u32,
    switches: usize,
    is_loop_body: bool,
}

/// What to give back at the end of a sealed region.
pub struct OuterSeal(Option<Seal>);

struct OpenSwitch {
    value: ExprId,
    switch: Switch,
    /// The innermost region around it.
    region: Option<usize>,
}

impl Region {
    fn refuse(&self, jump: Loc, session: &mut Session) {
        let error = Diagnostic::error(jump, format!("cannot jump into {}", self.description));
        session.report(error.with_note(self.loc, "it starts here"));
    }
}

pub fn refuse_leaving(jump: Loc, session: &mut Session) {
    session.error(jump, "cannot jump out of an OpenMP construct");
}

impl Jumps {
    /// Starts a region at the statement numbered `start`. It lasts until `scope` ends.
    pub fn begin_region(
        &mut self,
        start: usize,
        scope: ScopeId,
        loc: Loc,
        description: &'static str,
    ) {
        self.open_regions.push(self.regions.len());
        self.regions.push(Region {
            statements: start..usize::MAX,
            scope,
            loc,
            description,
        });
    }

    #[inline]
    pub fn end_regions_of(&mut self, scope: ScopeId, end: usize) {
        while let Some(&index) = self.open_regions.last()
            && self.regions[index].scope == scope
        {
            self.regions[index].statements.end = end;
            self.open_regions.pop();
        }
    }

    /// Seals the region that has just begun.
    pub fn seal(&mut self, is_loop_body: bool) -> OuterSeal {
        OuterSeal(self.seal.replace(Seal {
            region: self.regions.len() - 1,
            loops: self.loops,
            switches: self.switches.len(),
            is_loop_body,
        }))
    }

    pub fn unseal(&mut self, outer: OuterSeal) {
        self.seal = outer.0;
    }

    pub fn is_sealed(&self) -> bool {
        self.seal.is_some()
    }

    pub fn would_break_seal(&self) -> bool {
        self.seal
            .is_some_and(|seal| seal.loops == self.loops && seal.switches == self.switches.len())
    }

    pub fn would_continue_past_seal(&self) -> bool {
        self.seal
            .is_some_and(|seal| seal.loops == self.loops && !seal.is_loop_body)
    }

    pub fn add_label(&mut self, label: LabelId) {
        if let Some(&region) = self.open_regions.last() {
            self.label_regions.insert(label, region);
        }
    }

    pub fn add_goto(&mut self, goto: StmtId, label: LabelId) {
        self.gotos
            .push((goto, label, self.seal.map(|seal| seal.region)));
    }

    /// For the end of the function, when every label is known.
    pub fn check_gotos(&self, unit: &Unit, session: &mut Session) {
        for (goto, label, sealed) in &self.gotos {
            let target = unit.labels[*label].stmt.map_or(usize::MAX, StmtId::index);
            if sealed.is_some_and(|index| !self.regions[index].statements.contains(&target)) {
                refuse_leaving(unit.ast.stmts[*goto].loc, session);
            }
            if let Some(&index) = self.label_regions.get(label)
                && !self.regions[index].statements.contains(&goto.index())
            {
                self.regions[index].refuse(unit.ast.stmts[*goto].loc, session);
            }
        }
    }

    pub fn can_break(&self) -> bool {
        self.loops > 0 || !self.switches.is_empty()
    }

    pub fn begin_switch(&mut self, value: ExprId) {
        self.switches.push(OpenSwitch {
            value,
            switch: Switch::default(),
            region: self.open_regions.last().copied(),
        });
    }

    /// A `case` has its lowest and highest values, which but for a GNU range are the same. `default` has none.
    pub fn add_case(
        &mut self,
        label: LabelId,
        range: Option<(i128, i128)>,
        unit: &Unit,
        session: &mut Session,
    ) {
        let loc = unit.labels[label].loc;
        let Some(open) = self.switches.last_mut() else {
            let keyword = if range.is_some() { "case" } else { "default" };
            return session.error(loc, format!("'{keyword}' is outside any 'switch'"));
        };
        if let Some(&region) = self.open_regions.last()
            && Some(region) != open.region
        {
            self.regions[region].refuse(loc, session);
        }
        let Some((low, high)) = range else {
            if let Some(earlier) = open.switch.default.replace(label) {
                let error = Diagnostic::error(loc, "this 'switch' already has a 'default'");
                session
                    .report(error.with_note(unit.labels[earlier].loc, "the earlier one is here"));
            }
            return;
        };
        let Some(kind) = unit.types.integer(unit.ast.exprs[open.value].ty) else {
            return;
        };
        let low = kind.wrap(low);
        let high = kind.wrap(high);
        if low <= high {
            open.switch.cases.push(Case { low, high, label });
        } else {
            session.report(Diagnostic::warning(loc, "this range of cases is empty"));
        }
    }

    /// Gives the controlling expression, and the cases in order.
    pub fn finish_switch(
        &mut self,
        unit: &Unit,
        session: &mut Session,
    ) -> Option<(ExprId, Switch)> {
        let mut open = self.switches.pop()?;
        open.switch.cases.sort_by_key(|case| case.low);
        for pair in open.switch.cases.windows(2) {
            if pair[1].low > pair[0].high {
                continue;
            }
            let earlier = unit.labels[pair[0].label.min(pair[1].label)].loc;
            let later = unit.labels[pair[0].label.max(pair[1].label)].loc;
            let message = format!("this 'switch' already has a case for {}", pair[1].low);
            let error = Diagnostic::error(later, message);
            session.report(error.with_note(earlier, "the earlier one is here"));
        }
        Some((open.value, open.switch))
    }
}
