//! A function as the textbook's table of (operation, argument, argument, result). It is for reading, and does not parse.

use quad_base::{Interner, Loc};

use super::form::{self, ANY, Part};
use super::print_body::Printer;
use crate::{BlockId, Edge, Function, Inst, Module, Op, Value};

pub struct Quadruple {
    /// The operation, the two arguments and the result. Those that are not used are empty.
    pub cells: [String; 4],
    pub loc: Loc,
}

pub fn quadruples(function: &Function, module: &Module, names: &Interner) -> Vec<Quadruple> {
    let mut table = Table {
        printer: Printer::new(function, module, names),
        function,
        rows: Vec::new(),
        loc: function.loc,
    };
    for &block in &function.layout {
        table.block(block);
    }
    table.rows
}

struct Table<'a> {
    printer: Printer<'a>,
    function: &'a Function,
    rows: Vec<Quadruple>,
    loc: Loc,
}

impl Table<'_> {
    fn add(&mut self, cells: [&str; 4]) {
        self.rows.push(Quadruple {
            cells: cells.map(String::from),
            loc: self.loc,
        });
    }

    fn value(&self, value: Value) -> String {
        self.printer.value(value, self.function.ty(value))
    }

    fn block(&mut self, block: BlockId) {
        self.loc = Loc::NONE;
        self.add(["label", "", "", &self.printer.block(block)]);
        for (position, &param) in self.function.params_of(block).iter().enumerate() {
            self.add(["receive", &position.to_string(), "", &self.value(param)]);
        }
        for &value in self.function.insts_of(block) {
            self.instruction(value, self.function.edges_of(block));
        }
    }

    /// Operands that do not fit go before the instruction, each in a `param` row, as a call's do.
    fn instruction(&mut self, value: Value, edges: &[Edge]) {
        let Inst { mut op, ty, .. } = self.function.insts[value];
        let mnemonic = form::mnemonic(op);
        let mut result = self.printer.name(value).unwrap_or_default();
        self.loc = self.function.source_loc(value);
        let mut arguments: Vec<String> = match op {
            Op::Call { operands, .. } => {
                let values = &self.function.operands[operands];
                for &argument in &values[1..] {
                    self.add(["param", &self.value(argument), "", ""]);
                }
                vec![self.value(values[0]), (values.len() - 1).to_string()]
            }
            Op::Branch { condition, .. } => {
                self.add([
                    "if",
                    &self.value(condition),
                    "",
                    &self.printer.edge(&edges[0]),
                ]);
                return self.add(["jump", "", "", &self.printer.edge(&edges[1])]);
            }
            _ => {
                let parts = form::parts(&mut op, ty)
                    .into_iter()
                    .filter(|part| !matches!(part, Part::Flag(..) | Part::Access(_)));
                parts
                    .map(|part| match part {
                        Part::Value(operand, usual) if usual == ANY => self.value(*operand),
                        part => self.printer.part(part, edges),
                    })
                    .collect()
            }
        };
        match op {
            Op::Store { .. } | Op::Copy { .. } | Op::Fill { .. } => result = arguments.remove(0),
            _ if op.is_terminator() && !edges.is_empty() => {
                result = arguments.pop().unwrap_or_default()
            }
            _ => {}
        }
        let excess = arguments.len().saturating_sub(2);
        for argument in arguments.drain(..excess) {
            self.add(["param", &argument, "", ""]);
        }
        let argument = |position: usize| arguments.get(position).map_or("", String::as_str);
        self.add([&mnemonic, argument(0), argument(1), &result]);
    }
}
