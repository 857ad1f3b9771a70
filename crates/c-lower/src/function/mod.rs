//! Lowers one function: its parameters, its body, and the functions nested in it.
//!
//! [`Lowering`] is the walk over the tree, and nothing else. What it has to remember is kept by types of their own:
//! [`Variables`], [`Labels`], [`Cleanups`], [`Environment`] and [`Recorder`]. The instructions come from [`crate::emit`].

mod asm;
mod call;
mod cleanups;
mod clones;
mod closure;
mod condition;
mod expression;
mod initializer;
mod inline;
mod labels;
mod nested;
mod query;
mod recorder;
mod rules;
mod statement;
mod switch;
mod unwinding;
mod variables;

use std::sync::Arc;

use quad_base::{Diagnostic, Session, limits};
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::types::Qualifiers;
use quad_c_frontend::types::{FunctionType, Ty};
use quad_c_frontend::unit::DeclId;
use quad_c_frontend::{FunctionBody, Unit};
use quad_ir::{Definition, Function, Inlining, Op, Signature, Type, Value};
use rustc_hash::FxHashMap;

use self::cleanups::{Action, Cleanups, SavedStacks};
use self::expression::Placeholders;
use self::labels::{ComputedGoto, Labels};
use self::nested::Environment;
use self::recorder::Recorder;
use self::unwinding::CleanupTable;
use self::variables::{Local, Variables};
use crate::emit::conversion::{convert, from_argument};
use crate::emit::{Emitter, Lvalue};
use crate::globals::Globals;
use crate::microsoft;
use crate::shape::Shapes;

/// What the functions of a file share.
pub struct Context<'a> {
    pub unit: &'a Unit,
    pub session: &'a mut Session,
    pub globals: &'a mut Globals,
    pub shapes: &'a mut Shapes,
    /// The bodies that can be inlined.
    pub kept: &'a FxHashMap<DeclId, FunctionBody>,
}

impl Context<'_> {
    fn emitter(&mut self, function: Function, options: crate::Options) -> Emitter<'_> {
        Emitter::new(
            function,
            options,
            self.unit,
            self.session,
            self.globals,
            self.shapes,
        )
    }
}

struct Lowering<'a> {
    out: Emitter<'a>,
    frame: Frame<'a>,
    kept: &'a FxHashMap<DeclId, FunctionBody>,
    /// The functions that are being inlined, outermost first.
    inlining: Vec<DeclId>,
    computed_goto: ComputedGoto,
    saved_stacks: SavedStacks,
    cleanup_table: CleanupTable,
    placeholders: Placeholders,
    /// The value of the latest statement expression.
    yielded: Option<Value>,
    /// Present with `-g`.
    recorder: Option<Box<Recorder>>,
}

/// What belongs to one body: that of the function itself, or of one that is being inlined.
struct Frame<'a> {
    body: &'a FunctionBody,
    variables: Variables<'a>,
    labels: Labels<'a>,
    cleanups: Cleanups,
    /// Present in an inlined body.
    caller: Option<inline::Caller>,
}

impl<'a> Frame<'a> {
    fn new(body: &'a FunctionBody, environment: Environment<'a>, is_recorded: bool) -> Frame<'a> {
        Frame {
            body,
            variables: Variables::new(body, environment, is_recorded),
            labels: Labels::new(body),
            cleanups: Cleanups::new(body),
            caller: None,
        }
    }

    /// The function's type, in which the parameters are as they arrive.
    fn signature(&self, out: &Emitter) -> FunctionType {
        out.types
            .function(self.body.ty)
            .expect("a definition has a function type")
    }

    /// Lets nested functions jump back here, with the stack as it is now.
    fn save_contexts(&mut self, out: &mut Emitter) {
        self.variables
            .environment
            .save_contexts(out, &mut self.labels);
    }

    /// Gives the parameters the values that the entry block receives.
    fn receive_parameters(&mut self, out: &mut Emitter, recorder: Option<&mut Recorder>) {
        let function = &out.builder.function;
        let values = function.params_of(function.entry()).to_vec();
        let first = usize::from(function.signature.has_aggregate_result());
        let (arguments, chain) = values[first..].split_at(self.body.params.len());
        let signature = self.signature(out);
        let passed = &out.types.params[signature.params];
        for (position, &param) in self.body.params.iter().enumerate() {
            // To a debugger, the prologue is the code that has the function's own location.
            if !out.options.debugs {
                out.builder.loc = out.unit.decls[param].loc;
            }
            // Checked code must do what the source says, even where that breaks its promise.
            let is_restricted = out.unit.decls[param]
                .ty
                .qualifiers()
                .has(Qualifiers::RESTRICT);
            if is_restricted
                && out.options.purpose == crate::Purpose::Optimized
                && !out.options.is_instrumented
            {
                out.builder.function.rules.restricted |=
                    1_u32.checked_shl((first + position) as u32).unwrap_or(0);
            }
            let argument = if signature.is_microsoft
                && (microsoft::is_by_reference(out.types, passed[position])
                    || out.scalar(passed[position]) == Some(quad_ir::Type::V64))
            {
                Lvalue::at(arguments[position], passed[position]).load(out)
            } else {
                from_argument(out, arguments[position], passed[position])
            };
            self.receive(out, param, argument, passed[position]);
        }

        if !self.body.closure.is_empty() {
            closure::open(out, &mut self.variables, recorder, self.body, arguments[0]);
        }
        if self.variables.environment.open(out, chain.first().copied()) {
            self.variables.publish_captured(out);
            self.save_contexts(out);
        }
    }

    /// Makes `argument`, which was `passed` as that type, the value of a parameter.
    fn receive(&mut self, out: &mut Emitter, param: DeclId, argument: Value, passed: Ty) {
        // The caller's copy of an aggregate is the callee's to keep, if a slot for arguments is aligned well enough.
        if out.scalar(passed).is_none()
            && out.unit.align_of(param) <= out.options.target.register_size()
            && !out.is_checked()
        {
            recorder::record_aggregate(out, param, argument);
            self.variables.set(param, Local::At(argument));
            return;
        }
        let ty = out.unit.decls[param].ty;
        let value = convert(out, argument, passed, ty);
        let address = self.variables.allocate(out, param);
        Lvalue::at(address, ty).initialize(out, value);
    }
}

/// Gives the function, and then those nested in it.
pub fn lower(body: &FunctionBody, mut context: Context) -> Vec<Function> {
    let mut functions = Vec::with_capacity(1);
    lower_within(body, &mut Vec::new(), &mut context, &mut functions);
    functions
}

/// `enclosing` has the functions around a nested one, outermost first.
fn lower_within<'b>(
    body: &'b FunctionBody,
    enclosing: &mut Vec<&'b FunctionBody>,
    context: &mut Context,
    functions: &mut Vec<Function>,
) {
    let (options, rules) = rules::of(body.decl, enclosing, context.unit, context.globals.options);
    let function = Function {
        rules,
        ..declare(body, options.target.features.vector_size(), context)
    };
    let kept = context.kept;
    let mut out = context.emitter(function, options);
    let mut recorder = None;
    if options.debugs {
        recorder = Some(Box::new(Recorder::start(&mut out, body)));
    }
    let lowering = Lowering {
        out,
        frame: Frame::new(body, Environment::new(body, enclosing), options.debugs),
        kept,
        inlining: Vec::new(),
        computed_goto: ComputedGoto::default(),
        saved_stacks: SavedStacks::default(),
        cleanup_table: CleanupTable::default(),
        placeholders: Placeholders::default(),
        yielded: None,
        recorder,
    };
    let mut function = lowering.function();
    if function.rules.has_cleanups {
        unwinding::clear_on_entry(&mut function);
        functions.extend(unwinding::personality(context));
    }
    functions.push(function);
    if let Some(wanted) = context.unit.decls[body.decl].attributes.target_clones() {
        clones::add(body, wanted, context, functions);
    }

    for nested in &body.nested {
        enclosing.push(body);
        limits::with_stack(|| lower_within(nested, enclosing, context, functions));
        enclosing.pop();
    }
}

/// The function without its blocks.
fn declare(body: &FunctionBody, vector_size: u32, context: &mut Context) -> Function {
    let decl = &context.unit.decls[body.decl];
    let global = context
        .globals
        .of_decl(body.decl, context.unit, &context.session.names);
    if !decl.is_inline_only() {
        context.globals.table[global].definition = Definition::Function;
    }
    let mut signature = context
        .shapes
        .declared(&context.unit.types, body.ty, vector_size);
    if decl.needs_chain() {
        signature = with_static_chain(&signature);
    }
    let inlining =
        if decl.attributes.has(Attribute::Opaque) || decl.attributes.has(Attribute::Naked) {
            Inlining::Opaque
        } else if decl.attributes.has(Attribute::NoInline) {
            Inlining::Never
        } else if decl.attributes.has(Attribute::AlwaysInline) {
            Inlining::Always
        } else if decl.inline.is_requested {
            Inlining::Hinted
        } else {
            Inlining::Allowed
        };
    Function {
        inlining,
        ..Function::new(global, signature, decl.loc)
    }
}

fn with_static_chain(signature: &Signature) -> Arc<Signature> {
    Arc::new(Signature {
        has_static_chain: true,
        ..signature.clone()
    })
}

/// `-finstrument-functions`
fn call_profiler(out: &mut Emitter, name: &str, function: DeclId) {
    let function = out.address_of_global(function);
    let site = out.builder.emit(Op::ReturnAddress(0), Type::Ptr);
    out.call_library(name, &[function, site], Type::Void);
}

impl Lowering<'_> {
    fn function(mut self) -> Function {
        let body = self.frame.body;
        let decl = &self.out.unit.decls[body.decl];
        // The asm statements of a naked function find the arguments, and return.
        if self.out.builder.function.rules.is_naked {
            self.outermost_block();
            self.out.builder.unreachable();
            return self.finish();
        }
        self.frame
            .receive_parameters(&mut self.out, self.recorder.as_deref_mut());
        if self.out.options.instruments_functions && !decl.attributes.has(Attribute::NoInstrument) {
            call_profiler(&mut self.out, "__cyg_profile_func_enter", body.decl);
            self.frame.cleanups.add_to_function(Action::Profile);
        }

        self.outermost_block();

        // Reaching the end of `main` returns 0 (C17 5.1.2.2.3).
        let result = self.frame.signature(&self.out).result;
        let mut status = None;
        if self.out.session.names.bytes(decl.name) == b"main"
            && self.out.scalar(result) == Some(Type::I32)
        {
            status = Some(self.out.builder.integer(Type::I32, 0));
        }
        self.leave_function(status);
        self.finish()
    }

    fn finish(mut self) -> Function {
        let mut out = self.out;
        if out.is_too_large() {
            let limit = limits::FUNCTION_SIZE;
            let message = format!("this function is past the limit of {limit} instructions");
            out.session
                .fatal(Diagnostic::error(out.builder.function.loc, message));
        }
        self.frame.labels.list_address_taken(&mut out);
        self.computed_goto.finish(&mut out.builder);
        if let Some(recorder) = self.recorder {
            recorder.finish(&mut out);
        }
        out.finish()
    }
}
