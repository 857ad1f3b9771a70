//! The optional words that end a function's heading and a slot's line, both printed and read.

use quad_target::Feature;

use super::cursor::{Cursor, Parsed};
use crate::{
    ClearedRegisters, Contents, FloatRules, PatchArea, Period, Rules, Slot, StackProtector,
};

/// Each flag's word and field, in the order of the text.
fn flags(rules: &mut Rules) -> [(&'static str, &mut bool); 18] {
    [
        ("wantscanary", &mut rules.wants_canary),
        ("unoptimized", &mut rules.is_unoptimized),
        ("probesstack", &mut rules.probes_stack),
        ("slotsapart", &mut rules.keeps_slots_apart),
        ("framepointer", &mut rules.keeps_frame_pointer),
        ("notailcalls", &mut rules.avoids_tail_calls),
        ("fuses", &mut rules.may_fuse),
        ("reorders", &mut rules.may_reorder),
        ("savesacross", &mut rules.saves_across_setjmp),
        ("finite", &mut rules.has_only_finite_floats),
        ("nojumptables", &mut rules.avoids_jump_tables),
        ("cleanups", &mut rules.has_cleanups),
        ("naked", &mut rules.is_naked),
        ("realigns", &mut rules.realigns_stack),
        ("plainbranches", &mut rules.keeps_indirect_branches),
        ("plainreturns", &mut rules.keeps_returns),
        ("unprofiled", &mut rules.is_unprofiled),
        ("uncounted", &mut rules.is_uncounted),
    ]
}

pub fn print_rules(mut rules: Rules) -> String {
    let mut text = String::new();
    if let Some(features) = rules.features {
        let names = Vec::from_iter(features.iter().map(Feature::name));
        text += &format!(" target \"{}\"", names.join(","));
    }
    if rules.floats != FloatRules::default() {
        text += &format!(" floats {}", rules.floats.name());
    }
    if let Some(protector) = rules.protector {
        text += &format!(" protector {}", protector.name());
    }
    if rules.restricted != 0 {
        text += &format!(" restricted {}", rules.restricted);
    }
    if let Some(which) = rules.cleared_registers {
        text += &format!(" clears {}", which.name());
    }
    if let Some(PatchArea { size, before }) = rules.patch_area {
        text += &format!(" patchable {size} before {before}");
    }
    if rules.reserved_registers != 0 {
        text += &format!(" reserves {}", rules.reserved_registers);
    }
    for (word, is_set) in flags(&mut rules) {
        if *is_set {
            text += &format!(" {word}");
        }
    }
    text
}

pub fn parse_rules(line: &mut Cursor) -> Parsed<Rules> {
    let mut rules = Rules::default();
    if line.accept("target") {
        let names = line.string()?;
        rules.features = names.split_terminator(',').map(Feature::named).collect();
        if rules.features.is_none() {
            return line.fail("one of these features is unknown");
        }
    }
    if line.accept("floats") {
        let Some(floats) = line.keyword(FloatRules::named) else {
            return line.expected("'free', 'trapping' or 'strict'");
        };
        rules.floats = floats;
    }
    if line.accept("protector") {
        rules.protector = line.keyword(StackProtector::named);
        if rules.protector.is_none() {
            return line.expected("a kind of stack protector");
        }
    }
    if line.accept("restricted") {
        rules.restricted = line.number()?;
    }
    if line.accept("clears") {
        rules.cleared_registers = line.keyword(ClearedRegisters::named);
        if rules.cleared_registers.is_none() {
            return line.expected("'none', 'general', 'used' or 'all'");
        }
    }
    if line.accept("patchable") {
        rules.patch_area = PatchArea::new(line.number()?, line.labelled("before")?);
        if rules.patch_area.is_none() {
            return line.fail("more of the area cannot come before the function than there is");
        }
    }
    if line.accept("reserves") {
        rules.reserved_registers = line.number()?;
    }
    for (word, is_set) in flags(&mut rules) {
        *is_set = line.accept(word);
    }
    Ok(rules)
}

pub fn print_slot(slot: &Slot) -> String {
    let mut text = String::new();
    if slot.contents != Contents::default() {
        text += &format!(" {}", slot.contents.name());
    }
    for (word, period) in [("call", slot.life.call), ("block", slot.life.block)] {
        if period != Period::ALWAYS {
            text += &format!(" {word} {} to {}", period.start, period.end);
        }
    }
    text
}

pub fn parse_slot(line: &mut Cursor, slot: &mut Slot) -> Parsed<()> {
    slot.contents = line.keyword(Contents::named).unwrap_or_default();
    for (word, period) in [
        ("call", &mut slot.life.call),
        ("block", &mut slot.life.block),
    ] {
        if line.accept(word) {
            period.start = line.number()?;
            period.end = line.labelled("to")?;
            if period.end <= period.start {
                return line.fail("this period is empty");
            }
        }
    }
    Ok(())
}
