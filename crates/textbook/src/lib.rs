//! The simplest way from a syntax tree to x86-64 assembly. Read this before the real back end.
//!
//! The processor is used as a stack machine. The code for any expression leaves its value in `%rax`. For an operator
//! with two operands, one waits on the stack while the other is worked out. Every variable has a place in the frame, at
//! a fixed distance below `%rbp`.
//!
//! ```text
//! a + 5       mov $5, %rax            the right operand
//!             push %rax
//!             lea -4(%rbp), %rax      the address of a
//!             movslq (%rax), %rax     its value
//!             pop %rdi
//!             add %rdi, %rax
//! ```
//!
//! Two rules hold everywhere. A number fills all of `%rax`, extended as its type says. A struct is too large for that,
//! so its value is its address.
//!
//! This crate is internal to Quad and has no stable interface.

mod data;
mod expression;
mod statement;

use std::collections::HashMap;

use quad_base::{Diagnostic, Listing, Loc, Quoter, RowKind, Session};
use quad_c_frontend::ast::StmtKind;
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::unit::{DeclId, Linkage};
use quad_c_frontend::{FunctionBody, Unit};

/// Where the first arguments of a call travel. The rest are on the stack.
const ARGUMENT_REGISTERS: [&str; 6] = ["%rdi", "%rsi", "%rdx", "%rcx", "%r8", "%r9"];

type Done = Result<(), Box<Diagnostic>>;

/// In a snippet, the value of the last statement of `main` is its result.
pub fn generate(
    unit: &Unit,
    bodies: &[FunctionBody],
    session: &Session,
    is_snippet: bool,
) -> Result<Listing, Box<Diagnostic>> {
    let mut generator = Generator {
        unit,
        session,
        listing: Listing::default(),
        quoter: Quoter::default(),
        loc: Loc::NONE,
        frame: HashMap::new(),
        depth: 0,
        labels: 0,
        function: String::new(),
        breaks: Vec::new(),
        continues: Vec::new(),
        updates: Vec::new(),
        strings: Vec::new(),
    };
    if let Some(&(_, loc)) = unit.asm.first() {
        generator.loc = loc;
        generator.refuse("assembly")?;
    }
    generator.emit(".text");
    for body in bodies
        .iter()
        .filter(|body| !session.sources.is_system(unit.decls[body.decl].loc))
    {
        generator.function(body, is_snippet)?;
    }
    generator.data()?;
    Ok(generator.listing)
}

struct Generator<'a> {
    unit: &'a Unit,
    session: &'a Session,
    listing: Listing,
    quoter: Quoter<'a>,
    /// What the next instruction comes from.
    loc: Loc,
    /// How far below `%rbp` each local variable is.
    frame: HashMap<DeclId, u64>,
    /// How many words are on the stack, below the variables.
    depth: usize,
    labels: u32,
    function: String,
    /// Where `break` and `continue` go, innermost last.
    breaks: Vec<String>,
    continues: Vec<String>,
    /// For each `+=` or the like that is being worked out, the depth at which its old value is.
    updates: Vec<usize>,
    strings: Vec<quad_c_frontend::unit::StringId>,
}

impl Generator<'_> {
    fn emit(&mut self, instruction: impl Into<String>) {
        self.quoter
            .quote(self.loc, 2, &mut self.listing, self.session);
        let instruction = instruction.into();
        self.listing
            .push(2, instruction.clone(), self.loc)
            .field("instruction", instruction)
            .field("variable", "");
    }

    fn new_label(&mut self, purpose: &str) -> String {
        self.labels += 1;
        format!(".L.{purpose}.{}", self.labels)
    }

    fn place(&mut self, label: &str) {
        self.listing
            .push(0, format!("{label}:"), self.loc)
            .mark(RowKind::Label);
    }

    fn push(&mut self) {
        self.emit("push %rax");
        self.depth += 1;
    }

    fn pop(&mut self, register: &str) {
        self.emit(format!("pop {register}"));
        self.depth -= 1;
    }

    fn refuse(&self, what: &str) -> Done {
        let error = Diagnostic::error(self.loc, format!("'--textbook' does not cover {what}"));
        Err(Box::new(
            error.with_help("leave it out to use the full compiler"),
        ))
    }

    fn symbol(&self, id: DeclId) -> String {
        let decl = &self.unit.decls[id];
        let name = self.session.names.text(decl.symbol());
        // Two functions may each have a static variable of this name.
        if decl.linkage == Linkage::None {
            format!(".L.{name}.{}", id.index())
        } else {
            name.into()
        }
    }

    /// Starts the definition of a function or a variable.
    fn define(&mut self, id: DeclId) -> Done {
        let decl = &self.unit.decls[id];
        let symbol = self.symbol(id);
        self.loc = decl.loc;
        // The front end marks a name as unused by itself, where its warning is off.
        if decl
            .attributes
            .iter()
            .any(|attribute| attribute != Attribute::Unused)
        {
            return self.refuse("attributes");
        }
        if decl.linkage == Linkage::External && !decl.is_inline_only() {
            self.emit(format!(".globl {symbol}"));
        }
        self.listing
            .push(0, format!("{symbol}:"), decl.loc)
            .mark(RowKind::Heading);
        Ok(())
    }

    /// Gives each variable an aligned place, and then the size of the frame. Calls need that to be a multiple of 16.
    fn lay_out_frame(&mut self, body: &FunctionBody) -> u64 {
        let mut size = 0;
        for id in body
            .decls
            .iter()
            .filter(|&id| self.unit.decls[id].is_automatic())
        {
            size += self.unit.types.size(self.unit.decls[id].ty);
            size = size.next_multiple_of(self.unit.align_of(id).into());
            self.frame.insert(id, size);
        }
        size.next_multiple_of(16)
    }

    fn function(&mut self, body: &FunctionBody, is_snippet: bool) -> Done {
        self.function = self.symbol(body.decl);
        self.listing.set_function(Some(&self.function));
        self.listing.separate();
        self.define(body.decl)?;
        if !body.nested.is_empty() {
            return self.refuse("nested functions");
        }

        let frame_size = self.lay_out_frame(body);
        if frame_size > i32::MAX as u64 {
            return self.refuse("a frame of 2 GB");
        }
        self.emit("push %rbp");
        self.emit("mov %rsp, %rbp");
        self.emit(format!("sub ${frame_size}, %rsp"));
        for (position, &param) in body.params.iter().enumerate() {
            let ty = self.unit.decls[param].ty;
            self.require_scalar(ty)?;
            match ARGUMENT_REGISTERS.get(position) {
                Some(register) => self.emit(format!("mov {register}, %rax")),
                // Above the saved %rbp and the return address.
                None => self.emit(format!("mov {}(%rbp), %rax", 16 + 8 * (position - 6))),
            }
            self.store_number(ty, &format!("-{}(%rbp)", self.frame[&param]));
        }

        self.statement(body.body)?;
        let ast = &self.unit.ast;
        let mut ends_with_value = false;
        if let StmtKind::Block { items, end } = ast.stmts[body.body].kind {
            self.loc = end;
            if let Some(StmtKind::Expr(last) | StmtKind::Yield(last)) =
                ast.items[items].last().map(|&last| &ast.stmts[last].kind)
            {
                ends_with_value = self.unit.types.is_scalar(ast.exprs[*last].ty);
            }
        }
        if self.function == "main" && !(is_snippet && ends_with_value) {
            self.emit("mov $0, %rax");
        }
        self.place(&format!(".L.return.{}", self.function));
        self.emit("mov %rbp, %rsp");
        self.emit("pop %rbp");
        self.emit("ret");
        Ok(())
    }
}
