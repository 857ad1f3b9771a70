//! Lowers one function: its parameters, its body, and the functions nested in it.

mod arithmetic;
mod asm;
mod atomic;
mod bit_field;
mod builtin;
mod call;
mod complex;
mod condition;
mod debug;
mod expression;
mod initializer;
mod inline;
mod life;
mod nested;
mod place;
mod rules;
mod scope;
mod statement;
mod switch;
mod variable;
mod vector;

use std::sync::Arc;

use quad_base::{Diagnostic, IdVec, Loc, Session, limits};
use quad_c_frontend::ast::{Expr, ExprId};
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::types::{Ty, Types};
use quad_c_frontend::unit::{DeclId, DeclKind};
use quad_c_frontend::{FunctionBody, Unit};
use quad_ir::{BlockId, Builder, Definition, Function, Inlining, Op, Signature, Type, Value};
use rustc_hash::FxHashMap;

use crate::globals::Globals;
use crate::shape::{self, Shapes};
use crate::{Options, Purpose};
use scope::{Exit, ExitAction};
use variable::{Local, Temporaries};

/// What the functions of a file share.
pub struct Context<'a> {
    pub unit: &'a Unit,
    pub session: &'a mut Session,
    /// Those of the function that is being lowered.
    pub options: Options,
    pub globals: &'a mut Globals,
    pub shapes: &'a mut Shapes,
    /// The bodies that can be inlined.
    pub kept: &'a FxHashMap<DeclId, FunctionBody>,
}

struct Lowering<'a, 'c> {
    context: &'c mut Context<'a>,
    unit: &'a Unit,
    types: &'a Types,
    builder: Builder,
    frame: Frame<'a>,
    /// The functions around a nested one, outermost first.
    enclosing: &'c [&'a FunctionBody],
    /// The functions that are being inlined, outermost first, with the places of their calls.
    inlining: Vec<(DeclId, Loc)>,
    /// Holds the addresses that nested functions need, starting with this function's own static chain.
    environment: Option<Value>,
    /// Where every `goto *` goes first.
    dispatch: Option<BlockId>,
    temporaries: Temporaries,
    lives: life::Lives,
    /// For each variable-length array in scope, the slot that says where its scope leaves the stack pointer.
    saved_stacks: Vec<Value>,
    /// What the placeholders `OldValue` and `Bound` stand for, and the value of the latest statement expression.
    old_value: Option<Value>,
    bound: Option<Value>,
    yielded: Option<Value>,
    /// Uses of functions that count only if their block turns out to be live.
    references: Vec<(BlockId, DeclId, Loc)>,
    /// Likewise, errors: dead code may hold an asm statement whose operand is not the constant that it needs.
    refusals: Vec<(BlockId, Diagnostic)>,
    recorder: Option<Box<debug::Recorder>>,
}

/// What belongs to one body: that of the function itself, or of one that is being inlined.
struct Frame<'a> {
    body: &'a FunctionBody,
    /// By position among the body's declarations and labels.
    locals: Vec<Local>,
    labels: Vec<Option<BlockId>>,
    /// What must happen when the open scopes are left, outermost first.
    exits: Vec<Exit>,
    break_target: Option<statement::Target>,
    continue_target: Option<statement::Target>,
    scope: scope::Scope,
    caller: Option<inline::Caller>,
    wraps: bool,
}

impl<'a> Frame<'a> {
    fn new(body: &'a FunctionBody, context: &Context) -> Frame<'a> {
        Frame {
            body,
            locals: vec![Local::Unplaced; body.decls.len()],
            labels: vec![None; body.labels.len()],
            exits: Vec::new(),
            break_target: None,
            continue_target: None,
            scope: scope::Scope::of_function(body),
            caller: None,
            wraps: context.options.wraps,
        }
    }
}

/// Gives the function, and then those nested in it.
pub fn lower<'a>(body: &'a FunctionBody, mut context: Context<'a>) -> Vec<Function> {
    let mut functions = Vec::with_capacity(1);
    lower_within(body, &mut Vec::new(), &mut context, &mut functions);
    functions
}

fn lower_within<'a>(
    body: &'a FunctionBody,
    enclosing: &mut Vec<&'a FunctionBody>,
    context: &mut Context<'a>,
    functions: &mut Vec<Function>,
) {
    let (options, rules) = rules::of(body.decl, enclosing, context.unit, context.globals.options);
    context.options = options;
    let mut lowering = Lowering {
        builder: Builder::new(Function {
            rules,
            ..declare(body, context)
        }),
        frame: Frame::new(body, context),
        unit: context.unit,
        types: &context.unit.types,
        context,
        enclosing,
        inlining: Vec::new(),
        environment: None,
        dispatch: None,
        temporaries: Temporaries::default(),
        lives: life::Lives::default(),
        saved_stacks: Vec::new(),
        old_value: None,
        bound: None,
        yielded: None,
        references: Vec::new(),
        refusals: Vec::new(),
        recorder: None,
    };
    lowering.start_recording();
    lowering.prologue();
    lowering.body();
    functions.push(lowering.finish());
    for nested in &body.nested {
        enclosing.push(body);
        quad_base::limits::with_stack(|| lower_within(nested, enclosing, context, functions));
        enclosing.pop();
    }
}

/// The function without its blocks.
fn declare(body: &FunctionBody, context: &mut Context) -> Function {
    let decl = &context.unit.decls[body.decl];
    let global = context
        .globals
        .of_decl(body.decl, context.unit, &context.session.names);
    if !decl.is_inline_only() {
        context.globals.table[global].definition = Definition::Function;
    }
    let mut signature = context.shapes.declared(&context.unit.types, body.ty);
    if decl.kind == (DeclKind::NestedFunction { needs_chain: true }) {
        signature = Arc::new(Signature {
            has_static_chain: true,
            ..(*signature).clone()
        });
    }
    let inlining = match decl.inline.is_requested {
        _ if decl.attributes.has(Attribute::NoInline) => Inlining::Never,
        _ if decl.attributes.has(Attribute::AlwaysInline) => Inlining::Always,
        true => Inlining::Hinted,
        false => Inlining::Allowed,
    };
    Function {
        inlining,
        ..Function::new(global, signature, decl.loc)
    }
}

impl<'a> Lowering<'a, '_> {
    fn prologue(&mut self) {
        let (body, function) = (self.frame.body, &self.builder.function);
        let values = function.params_of(function.entry()).to_vec();
        let (arguments, chain) = values[usize::from(function.signature.has_aggregate_result())..]
            .split_at(body.params.len());
        for ((&param, &argument), &passed) in body
            .params
            .iter()
            .zip(arguments)
            .zip(self.passed_types(body))
        {
            // To a debugger, the prologue is the code that has the function's own location.
            if self.recorder.is_none() {
                self.builder.loc = self.unit.decls[param].loc;
            }
            let argument = self.argument_value(argument, passed);
            self.receive(param, argument, passed);
        }
        self.refuse_wide_vectors(self.result_type(), self.passed_types(body).iter().copied());
        self.open_environment(chain.first().copied());
        if self.context.options.instruments_functions
            && !self.unit.decls[body.decl]
                .attributes
                .has(Attribute::NoInstrument)
        {
            self.call_profiler("__cyg_profile_func_enter");
            self.frame
                .exits
                .push(Exit::of_function(ExitAction::Profile));
        }
    }

    /// The types in which the parameters arrive.
    fn passed_types(&self, body: &FunctionBody) -> &'a [Ty] {
        &self.types.params[self
            .types
            .function(body.ty)
            .expect("a definition has a function type")
            .params]
    }

    fn result_type(&self) -> Ty {
        self.types
            .function(self.frame.body.ty)
            .map_or(Ty::VOID, |function| function.result)
    }

    fn body(&mut self) {
        let body = self.frame.body;
        self.outermost_block();
        // C17 5.1.2.2.3
        let is_main = self
            .context
            .session
            .names
            .bytes(self.unit.decls[body.decl].name)
            == b"main";
        let status = (is_main && self.scalar(self.result_type()) == Some(Type::I32))
            .then(|| self.builder.integer(Type::I32, 0));
        self.leave_function(status);
    }

    /// What can make far more instructions than it has text asks this first, and gives up.
    fn is_too_large(&self) -> bool {
        self.builder.function.insts.len() > limits::FUNCTION_SIZE
    }

    fn finish(mut self) -> Function {
        if self.is_too_large() {
            let message = format!(
                "this function is past the limit of {} instructions",
                limits::FUNCTION_SIZE
            );
            self.context
                .session
                .fatal(Diagnostic::error(self.builder.function.loc, message));
        }
        self.finish_labels();
        self.finish_recording();
        let function = self.builder.finish();
        if self.references.is_empty() && self.refusals.is_empty() {
            return function;
        }
        let mut is_live = IdVec::filled(false, function.blocks.len());
        function
            .layout
            .iter()
            .for_each(|&block| is_live[block] = true);
        for (_, diagnostic) in self
            .refusals
            .into_iter()
            .filter(|refusal| is_live[refusal.0])
        {
            self.context.session.report(diagnostic);
        }
        for (_, id, loc) in self
            .references
            .into_iter()
            .filter(|reference| is_live[reference.0])
        {
            let (decl, session) = (&self.unit.decls[id], &mut *self.context.session);
            match decl.attributes.find(|attribute| {
                if let Attribute::Error(text) = attribute {
                    Some(text)
                } else {
                    None
                }
            }) {
                // The optimiser may yet remove the call. If it cannot, the linker finds no definition.
                Some(text) if self.context.options.purpose != Purpose::Optimized => {
                    session.error(
                        loc,
                        format!(
                            "'{}' must not be called: {}",
                            session.names.text(decl.name),
                            session.names.text(text)
                        ),
                    );
                }
                _ => self.context.globals.want(id),
            }
        }
        function
    }

    #[inline]
    fn node(&self, expr: ExprId) -> &'a Expr {
        &self.unit.ast.exprs[expr]
    }

    #[inline]
    fn scalar(&self, ty: Ty) -> Option<Type> {
        shape::scalar(self.types, ty)
    }

    /// The type of the value that stands for a `ty`.
    #[inline]
    fn value_type(&self, ty: Ty) -> Type {
        self.scalar(ty).unwrap_or(Type::Ptr)
    }

    fn is_checked(&self) -> bool {
        self.context.options.purpose == Purpose::Checked
    }

    /// Stands for the value of a `void` expression.
    fn nothing(&mut self) -> Value {
        self.builder.floating(Op::Undefined, Type::I32)
    }

    /// Reports what cannot be lowered, and gives something to stand for its value.
    #[cold]
    fn refuse(&mut self, ty: Ty, message: impl Into<String>) -> Value {
        let mut diagnostic = Diagnostic::error(self.builder.loc, message);
        if let Some(&(callee, call)) = self.inlining.first() {
            let name = self
                .context
                .session
                .names
                .text(self.unit.decls[callee].name);
            diagnostic = diagnostic.with_note(call, format!("in this call of '{name}'"));
        }
        self.refusals.push((self.builder.open_block(), diagnostic));
        if self.types.is_void(ty) {
            self.nothing()
        } else {
            self.builder.floating(Op::Undefined, self.value_type(ty))
        }
    }
}
