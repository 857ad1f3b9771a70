//! The attribute `target_clones`: a copy of a function for each of some features, and a resolver that chooses one when the
//! program is loaded.
//!
//! ```c
//! __attribute__((target_clones("avx2", "default"))) int f(void);
//! // becomes
//! int f(void) __attribute__((ifunc("f.resolver")));    // It returns f.avx2 or f.default.
//! ```

use std::sync::Arc;

use quad_c_frontend::FunctionBody;
use quad_c_frontend::builtin::{Machine, feature_test};
use quad_c_frontend::types::Ty;
use quad_ir::{Definition, Function, Global, GlobalId, Likelihood, Linkage, Signature, Type};
use quad_target::{Feature, Features, System};

use super::Context;
use crate::emit::Emitter;
use crate::processor;

/// Replaces the last of `functions`, which is `body`'s, with its copies and their resolver. A function that cannot be copied
/// stays as it is, which is only slower.
pub fn add(
    body: &FunctionBody,
    wanted: Features,
    context: &mut Context,
    functions: &mut Vec<Function>,
) {
    let options = context.globals.options;
    let decl = &context.unit.decls[body.decl];
    let is_single =
        body.is_unique || !body.nested.is_empty() || decl.needs_chain() || decl.is_inline_only();
    // A resolver runs before the checks are ready, and Darwin has none.
    let has_resolvers = !options.is_instrumented
        && options.purpose != crate::Purpose::Checked
        && options.target.system == System::Linux;
    let Some(plain) =
        functions.pop_if(|plain| has_resolvers && !is_single && plain.labels.is_empty())
    else {
        return;
    };
    let own = plain.global;
    let resolver = new_global(context, own, "resolver");
    context.globals.table[own].definition = Definition::Resolved(resolver);

    let mut choices = Vec::new();
    let mut wanted = Vec::from_iter(wanted.iter());
    wanted.sort_by_key(|&feature| std::cmp::Reverse(priority(feature)));
    for feature in wanted {
        let Some(test) = feature_test(feature.name(), options.target) else {
            continue;
        };
        let mut copy = plain.clone();
        copy.global = new_global(context, own, feature.name());
        let features = copy.rules.features.get_or_insert(options.target.features);
        features.add(feature);
        choices.push((test, copy.global));
        functions.push(copy);
    }
    let fallback = new_global(context, own, "default");

    let signature = Arc::new(Signature::scalar(&[], Type::Ptr));
    let function = Function::new(resolver, signature, plain.loc);
    let mut out = context.emitter(function, options);
    processor::builtin(&mut out, Machine::DetectProcessor, &[], Ty::INT);
    for (test, copy) in choices {
        let is_present = processor::builtin(&mut out, test, &[], Ty::INT);
        let chosen = out.builder.block();
        let next = out.builder.block();
        out.builder
            .branch(is_present, Likelihood::Unknown, chosen, next);
        out.builder.start(chosen);
        return_address(&mut out, copy);
        out.builder.start(next);
    }
    return_address(&mut out, fallback);
    functions.push(out.finish());
    functions.push(Function {
        global: fallback,
        ..plain
    });
}

/// Wider vectors count first, and then newer features.
fn priority(feature: Feature) -> (u32, bool, u8) {
    let mut implied = Features::BASELINE;
    implied.add(feature);
    (
        implied.vector_size(),
        implied.has(Feature::Avx2),
        feature as u8,
    )
}

fn new_global(context: &mut Context, model: GlobalId, suffix: &str) -> GlobalId {
    let name = format!(
        "{}.{}",
        context.globals.table[model].name,
        suffix.replace('.', "_")
    );
    context
        .globals
        .table
        .push(Global::new(name, Linkage::Internal, Definition::Function))
}

fn return_address(out: &mut Emitter, function: GlobalId) {
    let address = out.address_of_private(function);
    out.builder.return_values(&[address]);
}
