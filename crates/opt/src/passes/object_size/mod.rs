//! Answers `__builtin_object_size` and `__builtin_dynamic_object_size`, on which `_FORTIFY_SOURCE` rests.
//!
//! The question is how many bytes lie between a pointer and the end of its object. The answer comes from following the
//! pointer back, through offsets and choices, to where its objects start: a slot, a global, an allocation, or a mark
//! that lowering left on a member.
//!
//! ```text
//! p = malloc(24)                       p = malloc(24)
//! q = p + 8                 becomes    q = p + 8
//! __strcpy_chk(q, s, size(q))          __strcpy_chk(q, s, 16)
//! ```
//!
//! Inlining shows more of where a pointer comes from, so a question stays open until its answer can get no better, or
//! until the last stage. An answer that is too small would stop a correct program, so every doubt makes it unknown.
//! The marks hide addresses from the other passes, and go as soon as no question needs them.

mod constant;
mod dynamic;
mod origin;

use quad_ir::edit::{self, Replacements};
use quad_ir::object_size::Question;
use quad_ir::{Function, Op, Type, Value};

use self::dynamic::Measurer;
use self::origin::{Origins, arguments};
use super::library::Routine;
use crate::Context;
use crate::unit::Unit;

/// Answers the questions that more inlining could not answer better.
pub fn run(function: &mut Function, context: &Context) -> bool {
    resolve(function, context, false)
}

/// Answers all questions, and removes all marks.
pub fn settle(function: &mut Function, context: &Context) -> bool {
    resolve(function, context, true)
}

fn resolve(function: &mut Function, context: &Context, is_last: bool) -> bool {
    let unit = context.unit;
    let mut questions = Vec::new();
    let mut marks = Vec::new();
    for value in function.all_insts() {
        if let Some((pointer, question)) = question_of(function, unit, value) {
            questions.push((value, pointer, question));
        } else if let Some(pointer) = marked_pointer(function, unit, value) {
            marks.push((value, pointer));
        }
    }
    if questions.is_empty() && marks.is_empty() {
        return false;
    }

    let mut replaced = answer(function, context, &questions, is_last);
    if replaced.len() == questions.len() {
        // A caller may ask about the result.
        let returned = returned_values(function);
        marks.retain(|(mark, _)| is_last || returned.binary_search(mark).is_err());
        replaced.extend(marks);
    }
    let mut replacements = Replacements::default();
    for &(old, new) in &replaced {
        replacements.insert(old, new);
    }
    for block in function.layout.clone() {
        edit::retain_insts(function, block, |_, value| !replacements.contains(value));
    }
    replacements.apply(function);
    !replaced.is_empty()
}

/// Gives each question that is answered now, with its answer.
fn answer(
    function: &mut Function,
    context: &Context,
    questions: &[(Value, Value, Question)],
    is_last: bool,
) -> Vec<(Value, Value)> {
    let origins = Origins::of(function, context);
    let mut measurer = Measurer::new(&origins);
    let mut answers = Vec::new();
    for &(call, pointer, question) in questions {
        let estimate = constant::estimate(function, &origins, pointer, question);
        if !estimate.is_exact && !is_last {
            continue;
        }
        let mut answer = function.add_constant(Type::I64, estimate.room.into());
        if question.is_dynamic && !estimate.is_exact {
            answer = measurer.improve(function, call, pointer, question, answer);
        }
        answers.push((call, answer));
    }
    measurer.finish(function);
    answers
}

fn question_of(function: &Function, unit: &Unit, value: Value) -> Option<(Value, Question)> {
    if unit.routine(function, value)? != Routine::AskSize || function.ty(value) != Type::I64 {
        return None;
    }
    let [pointer, bits] = arguments(function, value, [Type::Ptr, Type::I32])?;
    Some((pointer, Question::from_bits(function.integer(bits)?)))
}

fn marked_pointer(function: &Function, unit: &Unit, value: Value) -> Option<Value> {
    if let Op::Bound { address, .. } = function.op(value) {
        return Some(address);
    }
    if unit.routine(function, value)? != Routine::PromiseSize || function.ty(value) != Type::Ptr {
        return None;
    }
    let [pointer, _] = arguments(function, value, [Type::Ptr, Type::I64])?;
    Some(pointer)
}

/// They are sorted.
fn returned_values(function: &Function) -> Vec<Value> {
    let mut values = Vec::new();
    for &block in &function.layout {
        if let Some(results) = function.returned_after(block) {
            values.extend(results);
        }
    }
    values.sort_unstable();
    values
}
