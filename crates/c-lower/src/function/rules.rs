//! The options of one function: those of the command line, as its attributes and the pragmas change them.

use quad_c_frontend::attribute::{Attribute, Tuning};
use quad_c_frontend::unit::DeclId;
use quad_c_frontend::{FunctionBody, Unit};
use quad_fault::Checks;
use quad_ir::{FloatRules, Rules, StackProtector};

use quad_target::Features;

use crate::Options;

/// Gives the options for lowering `function`, and the rules for its IR. It inherits from the functions around it.
pub fn of(
    function: DeclId,
    enclosing: &[&FunctionBody],
    unit: &Unit,
    mut options: Options,
) -> (Options, Rules) {
    let usual = options.target.features;
    let mut tuning = Tuning::default();
    let mut accesses_environment = false;
    let mut unchecked = Checks::NONE;
    for id in enclosing.iter().map(|body| body.decl).chain([function]) {
        let attributes = &unit.decls[id].attributes;
        tuning = tuning.then(Tuning::of(attributes));
        options.target.features = attributes.target().unwrap_or(options.target.features);
        accesses_environment |= attributes.has(Attribute::FloatEnvironment);
        for attribute in attributes.iter() {
            if let Attribute::NoSanitize(checks) = attribute {
                unchecked = unchecked | checks & options.checks;
            }
        }
    }
    options.checks = options.checks - unchecked;
    for (option, wish) in [
        (&mut options.wraps, tuning.wraps),
        (&mut options.may_fuse, tuning.may_fuse),
        (&mut options.traps_on_overflow, tuning.traps_on_overflow),
        (&mut options.has_signaling_nans, tuning.has_signaling_nans),
        (&mut options.ignores_float_traps, tuning.ignores_float_traps),
        (
            &mut options.has_dynamic_rounding,
            tuning.has_dynamic_rounding,
        ),
        (&mut options.may_reorder, tuning.may_reorder),
        (&mut options.omits_math_errno, tuning.omits_math_errno),
        (
            &mut options.has_limited_complex_range,
            tuning.has_limited_complex_range,
        ),
        (&mut options.keeps_slots_apart, tuning.keeps_slots_apart),
    ] {
        *option = wish.unwrap_or(*option);
    }
    options.protects_stack |= tuning.protector.is_some();

    options.traps_on_overflow &= tuning.wraps != Some(true);

    let floats =
        if accesses_environment || options.has_dynamic_rounding || options.has_signaling_nans {
            FloatRules::Strict
        } else if options.ignores_float_traps {
            FloatRules::Free
        } else {
            FloatRules::Trapping
        };
    let attributes = &unit.decls[function].attributes;
    let features = options.target.features;
    let mut rules = Rules {
        floats,
        features: (features != usual || features != Features::BASELINE).then_some(features),
        may_fuse: options.may_fuse && options.target.can_fuse(),
        may_reorder: options.may_reorder && floats == FloatRules::Free,
        has_only_finite_floats: options.has_only_finite_floats && floats == FloatRules::Free,
        restricted: 0,
        saves_across_setjmp: false,
        is_unoptimized: tuning.optimizes == Some(false),
        protector: tuning.protector,
        wants_canary: attributes.has(Attribute::StackProtect),
        probes_stack: tuning.probes_stack == Some(true),
        keeps_slots_apart: options.keeps_slots_apart,
        keeps_frame_pointer: tuning.keeps_frame_pointer == Some(true),
        avoids_tail_calls: tuning.avoids_tail_calls == Some(true),
        avoids_jump_tables: tuning.avoids_jump_tables == Some(true),
        has_cleanups: false,
        is_naked: attributes.has(Attribute::Naked),
        realigns_stack: attributes.has(Attribute::RealignsStack),
        keeps_indirect_branches: attributes.has(Attribute::KeepsIndirectBranches),
        keeps_returns: attributes.has(Attribute::KeepsReturns),
        is_unprofiled: attributes.has(Attribute::NoInstrument),
        is_uncounted: attributes.has(Attribute::NoCoverage),
        cleared_registers: attributes.cleared_registers(),
        patch_area: attributes.patch_area(),
        reserved_registers: unit.global_registers,
        unchecked: unchecked.0,
    };
    if rules.is_naked || attributes.has(Attribute::NoStackProtector) {
        rules.protector = Some(StackProtector::None);
    }
    (options, rules)
}
