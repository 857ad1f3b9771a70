//! Chooses and fills the templates for each directive that has a statement.

use quad_c_preprocess::Token;

use super::MARKER;
use super::directive::{Clauses, Directive, Sharing};
use super::loops::Header;
use super::meaning::{Tokens, Writer, identifier};
use super::sharing::Copies;
use super::table::Construct;
use crate::check::region;

impl Writer<'_, '_> {
    /// The C for `directive`. The last marker in it stands for the statement.
    pub fn construct(&mut self, directive: &Directive, headers: &[Header]) -> Tokens {
        let clauses = &directive.clauses;
        let body = [MARKER];
        let inner = match directive.construct {
            Construct::Parallel => {
                let copies = self.copies(clauses);
                return self.parallel(clauses, copies, &body);
            }
            Construct::For => {
                let copies = self.shared_work(directive);
                self.shared_loop(directive, headers, copies, &body)
            }
            Construct::Simd => self.simd_loop(directive, headers, &body),
            Construct::Sections => {
                let Copies { start, finish } = self.shared_work(directive);
                self.fill(
                    "sections",
                    &[("start", &start), ("body", &body), ("finish", &finish)],
                )
            }
            Construct::Section => self.fill("section", &[("body", &body)]),
            Construct::Single => self.single(clauses),
            Construct::Task => self.task(clauses),
            Construct::Master => self.fill("master", &[("body", &body)]),
            Construct::Critical if let [name] = directive.operand[..] => {
                let lock = identifier(region::named_lock(self.check, name.symbol, self.loc));
                self.fill("named_critical", &[("lock", &[lock]), ("body", &body)])
            }
            Construct::Critical => self.between("GOMP_critical", &body),
            Construct::Ordered => self.between("GOMP_ordered", &body),
            Construct::TaskGroup => self.between("GOMP_taskgroup", &body),
            Construct::Atomic | Construct::Call(_) | Construct::ThreadPrivate => {
                unreachable!("the parser handles this itself")
            }
        };
        if directive.is_parallel {
            self.parallel(clauses, Copies::default(), &inner)
        } else {
            inner
        }
    }

    /// `body`, between calls of the two functions whose names start with `stem`.
    pub fn between(&mut self, stem: &str, body: &[Token]) -> Tokens {
        let start = self.word(&format!("{stem}_start"));
        let end = self.word(&format!("{stem}_end"));
        self.fill(
            "between",
            &[("start", &[start]), ("body", body), ("end", &[end])],
        )
    }

    /// What surrounds work that a team shares. The team then waits, unless it is about to end.
    fn shared_work(&mut self, directive: &Directive) -> Copies {
        let mut copies = self.copies(&directive.clauses);
        if !directive.clauses.is_nowait && !directive.is_parallel {
            copies.finish.extend(self.call("GOMP_barrier"));
        }
        copies
    }

    fn parallel(&mut self, clauses: &Clauses, copies: Copies, body: &[Token]) -> Tokens {
        let mut before = Vec::new();
        let mut start = Vec::new();
        for variable in &clauses.variables {
            if matches!(variable.sharing, Sharing::CopyIn) {
                before.extend(self.about("original", variable.name));
                start.extend(self.about("copy_in", variable.name));
            }
        }
        if !start.is_empty() {
            start.extend(self.call("GOMP_barrier"));
        }
        start.extend(copies.start);
        let holes = [
            ("condition", &self.given_or(&clauses.condition, 1)[..]),
            ("threads", &self.given_or(&clauses.threads, 0)),
            ("binding", &[self.number(clauses.binding)]),
            ("before", &before),
            ("outline", &[MARKER]),
            ("start", &start),
            ("body", body),
            ("finish", &copies.finish),
        ];
        self.fill("parallel", &holes)
    }

    fn single(&mut self, clauses: &Clauses) -> Tokens {
        let start = self.copies(clauses).start;
        let mut addresses = Vec::new();
        let mut copies = Vec::new();
        let mut handed_on = Vec::from_iter(&clauses.variables);
        handed_on.retain(|variable| matches!(variable.sharing, Sharing::CopyPrivate));
        for (position, variable) in handed_on.iter().enumerate() {
            let name = [identifier(variable.name)];
            let position = [self.number(position)];
            addresses.extend(self.fill("address", &[("item", &name)]));
            copies.extend(self.fill("copy_private", &[("name", &name), ("position", &position)]));
        }
        let mut finish = Vec::new();
        if !clauses.is_nowait {
            finish = self.call("GOMP_barrier");
        }
        let holes = [
            ("start", &start[..]),
            ("body", &[MARKER]),
            ("finish", &finish),
            ("addresses", &addresses),
            ("copies", &copies),
        ];
        self.fill(
            if handed_on.is_empty() {
                "single"
            } else {
                "single_that_copies"
            },
            &holes,
        )
    }

    /// A task may run later, so its closure holds the values of its `firstprivate` variables. Only automatic ones are captured.
    fn task(&mut self, clauses: &Clauses) -> Tokens {
        const HAS_DEPENDENCES: u32 = 8;
        const HAS_PRIORITY: u32 = 16;
        let mut before = Copies::default();
        let mut inside = Copies::default();
        for variable in &clauses.variables {
            match variable.sharing {
                Sharing::Private {
                    is_first: false, ..
                } => self.private_copy(variable.name, false, false, &mut inside),
                Sharing::Private { .. } if !self.check.unit.decls[variable.decl].is_automatic() => {
                    self.private_copy(variable.name, true, false, &mut before)
                }
                _ => {}
            }
        }
        let mut addresses = Vec::new();
        for item in clauses.outputs.iter().chain(&clauses.inputs) {
            addresses.extend(self.fill("address", &[("item", item)]));
        }
        let mut flags = 0;
        if !addresses.is_empty() {
            flags |= HAS_DEPENDENCES;
        }
        if clauses.priority.is_some() {
            flags |= HAS_PRIORITY;
        }
        let holes = [
            ("condition", &self.given_or(&clauses.condition, 1)[..]),
            ("final", &self.given_or(&clauses.is_final, 0)),
            ("priority", &self.given_or(&clauses.priority, 0)),
            ("flags", &[self.number(flags)]),
            (
                "dependences",
                &[self.number(clauses.outputs.len() + clauses.inputs.len())],
            ),
            ("outputs", &[self.number(clauses.outputs.len())]),
            ("addresses", &addresses),
            ("before", &before.start),
            ("outline", &[MARKER]),
            ("start", &inside.start),
            ("body", &[MARKER]),
        ];
        self.fill("task", &holes)
    }
}
