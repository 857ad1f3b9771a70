//! Labels, `goto`, `switch`, `break` and `continue` (C17 6.8.1, 6.8.4.2, 6.8.6).

use quad_base::{Diagnostic, Loc, Symbol};
use rustc_hash::FxHashMap;

use super::{Checker, Name};
use crate::ast::{Case, ExprId, ExprKind, FunctionBody, StmtId, StmtKind, Switch};
use crate::types::Ty;
use crate::unit::{Label, LabelId, ScopeId};

/// What one function's jumps need to know.
#[derive(Default)]
pub(super) struct Jumps {
    labels: FxHashMap<Symbol, LabelId>,
    gotos: Vec<(StmtId, LabelId)>,
    switches: Vec<OpenSwitch>,
    loops: u32,
    regions: Vec<Region>,
    open_regions: Vec<usize>,
    /// The innermost region of each label that is in one.
    label_regions: FxHashMap<LabelId, usize>,
}

/// A run of statements that no jump may enter.
struct Region {
    statements: std::ops::Range<usize>,
    scope: ScopeId,
    loc: Loc,
    description: &'static str,
}

struct OpenSwitch {
    value: ExprId,
    switch: Switch,
    region: Option<usize>,
}

impl Checker<'_> {
    /// Statements occur only inside functions.
    fn jumps(&mut self) -> &mut Jumps {
        &mut self.functions.last_mut().expect("a function is open").jumps
    }

    /// Starts a region that lasts until the current scope ends.
    pub fn begin_region(&mut self, loc: Loc, description: &'static str) {
        let (start, scope) = (self.unit.ast.stmts.len(), self.scopes.current());
        let jumps = self.jumps();
        jumps.open_regions.push(jumps.regions.len());
        jumps.regions.push(Region {
            statements: start..usize::MAX,
            scope,
            loc,
            description,
        });
    }

    #[inline]
    pub(super) fn end_regions_of(&mut self, scope: ScopeId) {
        let Some(Jumps {
            regions,
            open_regions,
            ..
        }) = self.functions.last_mut().map(|context| &mut context.jumps)
        else {
            return;
        };
        while let Some(region) = open_regions.pop_if(|&mut region| regions[region].scope == scope) {
            regions[region].statements.end = self.unit.ast.stmts.len();
        }
    }

    fn new_label(&mut self, name: Name) -> LabelId {
        let function = self.functions.last().expect("a function is open").decl;
        let (is_used, is_address_taken, is_nonlocal) = (false, false, false);
        self.unit.labels.push(Label {
            name: name.symbol,
            loc: name.loc,
            function,
            stmt: None,
            is_used,
            is_address_taken,
            is_nonlocal,
        })
    }

    fn label(&mut self, name: Name) -> LabelId {
        let local = self
            .local_labels
            .iter()
            .rev()
            .find(|label| label.0 == name.symbol)
            .map(|label| label.1);
        local
            .or_else(|| self.jumps().labels.get(&name.symbol).copied())
            .unwrap_or_else(|| {
                let label = self.new_label(name);
                self.jumps().labels.insert(name.symbol, label);
                label
            })
    }

    /// `__label__ name;`
    pub fn declare_local_label(&mut self, name: Name) {
        let label = self.new_label(name);
        self.local_labels
            .push((name.symbol, label, self.scopes.current()));
    }

    pub fn define_label(&mut self, name: Name, may_be_unused: bool) -> StmtId {
        let id = self.label(name);
        let Label {
            stmt,
            loc,
            function,
            ..
        } = self.unit.labels[id];
        if stmt.is_some() || self.enclosing_level(Some(function)).is_some() {
            let diagnostic = Diagnostic::error(
                self.span(name),
                format!("the label '{}' is already defined", self.text(name.symbol)),
            );
            self.session
                .report(diagnostic.with_note(loc, "the earlier one is here"));
        }
        if let Some(&region) = self.jumps().open_regions.last() {
            self.jumps().label_regions.insert(id, region);
        }
        self.unit.labels[id].is_used |= may_be_unused;
        self.place_label(id, name.loc)
    }

    fn place_label(&mut self, id: LabelId, loc: Loc) -> StmtId {
        let stmt = self.stmt(StmtKind::Label(id), loc);
        (self.unit.labels[id].stmt, self.unit.labels[id].loc) = (Some(stmt), loc);
        stmt
    }

    /// A label of the current function that something other than `goto` refers to.
    pub fn own_label(&mut self, name: Name) -> LabelId {
        let id = self.label(name);
        self.unit.labels[id].is_used = true;
        if self
            .enclosing_level(Some(self.unit.labels[id].function))
            .is_some()
        {
            self.error(
                self.span(name),
                "a label of an enclosing function is not supported here; only 'goto' can use one",
            );
        }
        id
    }

    pub fn label_address(&mut self, name: Name, loc: Loc) -> ExprId {
        let Some(context) = self.functions.last_mut() else {
            return self.error(loc, "there are no labels outside a function");
        };
        context.is_unique = true;
        self.extension(loc, "ISO C forbids taking the address of a label");
        let id = self.own_label(name);
        self.unit.labels[id].is_address_taken = true;
        self.expr(ExprKind::LabelAddress(id), Ty::VOID_POINTER, loc)
    }

    pub fn goto(&mut self, name: Name, loc: Loc) -> StmtId {
        let id = self.label(name);
        let stmt = self.stmt(StmtKind::Goto(id), loc);
        self.unit.labels[id].is_used = true;
        self.jumps().gotos.push((stmt, id));
        if let Some(level) = self.enclosing_level(Some(self.unit.labels[id].function)) {
            self.unit.labels[id].is_nonlocal = true;
            self.need_chains_above(level);
        }
        stmt
    }

    pub fn indirect_goto(&mut self, target: ExprId, loc: Loc) -> StmtId {
        self.extension(loc, "ISO C forbids 'goto *'");
        let target = self.value(target);
        let ty = self.ty(target);
        if self.unit.types.pointee(ty).is_none() && !self.is_null_constant(target) {
            self.reject(&[ty], loc, |this| {
                format!("'goto *' needs a pointer, not {}", this.quote(ty))
            });
            return self.stmt(StmtKind::Null, loc);
        }
        let target = self.convert(target, Ty::VOID_POINTER);
        self.stmt(StmtKind::IndirectGoto(target), loc)
    }

    pub(super) fn check_jumps(&mut self, definition: &FunctionBody, jumps: &Jumps) {
        for id in definition.labels.iter() {
            let Label {
                name,
                loc,
                function,
                stmt,
                is_used,
                ..
            } = self.unit.labels[id];
            if function == definition.decl && stmt.is_none() && is_used {
                let diagnostic = Diagnostic::error(
                    self.span(Name { symbol: name, loc }),
                    format!("the label '{}' is not defined", self.text(name)),
                );
                let defined = jumps
                    .labels
                    .iter()
                    .filter(|(_, label)| self.unit.labels[**label].stmt.is_some());
                self.session.report(Diagnostic {
                    help: self.did_you_mean(name, defined.map(|(&name, _)| name)),
                    ..diagnostic
                });
            }
        }
        for &(goto, label) in &jumps.gotos {
            let region = jumps
                .label_regions
                .get(&label)
                .map(|&region| &jumps.regions[region]);
            if let Some(region) = region.filter(|region| !region.statements.contains(&goto.index()))
            {
                self.session
                    .report(entering(region, self.unit.ast.stmts[goto].loc));
            }
        }
    }

    pub fn begin_loop(&mut self) {
        self.jumps().loops += 1;
    }

    pub fn end_loop(&mut self) {
        self.jumps().loops -= 1;
    }

    pub fn break_statement(&mut self, loc: Loc) -> StmtId {
        if self.jumps().loops == 0 && self.jumps().switches.is_empty() {
            self.error(loc.span(5), "'break' is outside any loop or 'switch'");
        }
        self.stmt(StmtKind::Break, loc)
    }

    pub fn continue_statement(&mut self, loc: Loc) -> StmtId {
        if self.jumps().loops == 0 {
            self.error(loc.span(8), "'continue' is outside any loop");
        }
        self.stmt(StmtKind::Continue, loc)
    }

    pub fn begin_switch(&mut self, value: ExprId) {
        let mut value = self.value(value);
        let ty = self.ty(value);
        if !self.unit.types.is_integer(ty) {
            value = self.reject(&[ty], self.loc(value), |this| {
                format!("'switch' needs an integer, not {}", this.quote(ty))
            });
        }
        let (value, region) = (
            self.promote(value),
            self.jumps().open_regions.last().copied(),
        );
        self.jumps().switches.push(OpenSwitch {
            value,
            switch: Switch::default(),
            region,
        });
    }

    /// A `case` has its lowest and highest values, which but for a GNU range are the same. `default` has none.
    pub fn case_label(&mut self, range: Option<(i128, i128)>, loc: Loc) -> StmtId {
        let label = self.new_label(Name {
            symbol: Symbol::EMPTY,
            loc,
        });
        let stmt = self.place_label(label, loc);
        let jumps = &mut self.functions.last_mut().expect("a function is open").jumps;
        let Some(open) = jumps.switches.last_mut() else {
            self.error(
                loc,
                format!(
                    "'{}' is outside any 'switch'",
                    if range.is_some() { "case" } else { "default" }
                ),
            );
            return stmt;
        };
        if let Some(&region) = jumps
            .open_regions
            .last()
            .filter(|&&region| Some(region) != open.region)
        {
            self.session.report(entering(&jumps.regions[region], loc));
        }
        match (
            range,
            self.unit.types.integer(self.unit.ast.exprs[open.value].ty),
        ) {
            (Some((low, high)), Some(kind)) if kind.wrap(low) <= kind.wrap(high) => {
                open.switch.cases.push(Case {
                    low: kind.wrap(low),
                    high: kind.wrap(high),
                    label,
                });
            }
            (Some(_), Some(_)) => self
                .session
                .report(Diagnostic::warning(loc, "this range of cases is empty")),
            (Some(_), None) => {}
            (None, _) => {
                if let Some(earlier) = open.switch.default.replace(label) {
                    let diagnostic =
                        Diagnostic::error(loc, "this 'switch' already has a 'default'");
                    self.session.report(
                        diagnostic
                            .with_note(self.unit.labels[earlier].loc, "the earlier one is here"),
                    );
                }
            }
        }
        stmt
    }

    /// The body is missing after a syntax error.
    pub fn finish_switch(&mut self, body: Option<StmtId>, loc: Loc) -> Option<StmtId> {
        let OpenSwitch {
            value, mut switch, ..
        } = self.jumps().switches.pop()?;
        switch.cases.sort_by_key(|case| case.low);
        for pair in switch
            .cases
            .windows(2)
            .filter(|pair| pair[1].low <= pair[0].high)
        {
            let [earlier, later] = [
                pair[0].label.min(pair[1].label),
                pair[0].label.max(pair[1].label),
            ]
            .map(|label| self.unit.labels[label].loc);
            let diagnostic = Diagnostic::error(
                later,
                format!("this 'switch' already has a case for {}", pair[1].low),
            );
            self.session
                .report(diagnostic.with_note(earlier, "the earlier one is here"));
        }
        self.lint_switch(value, &switch, loc);
        let switch = self.unit.ast.switches.push(switch);
        Some(self.stmt(
            StmtKind::Switch {
                value,
                body: body?,
                switch,
            },
            loc,
        ))
    }
}

fn entering(region: &Region, jump: Loc) -> Diagnostic {
    Diagnostic::error(jump, format!("cannot jump into {}", region.description))
        .with_note(region.loc, "it starts here")
}
