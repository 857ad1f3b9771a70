//! `qsort` and `bsearch`, which must give the comparison real pointers, and move what is known of each element.

use quad_ir::{Signature, Type};

use super::call::{Answer, LibraryCall};
use crate::machine::{Site, Unwind};
use crate::memory::{Datum, Intent, Pointer};

struct Comparison {
    function: Datum,
    context: Option<Datum>,
    signature: Signature,
}

impl Comparison {
    fn new(function: Datum, context: Option<Datum>) -> Comparison {
        Comparison {
            function,
            context,
            signature: Signature::scalar(
                &[Type::Ptr; 3][..2 + usize::from(context.is_some())],
                Type::I32,
            ),
        }
    }

    fn of(&self, call: &mut LibraryCall, left: Pointer, right: Pointer) -> Result<i32, Unwind> {
        let arguments = [left.into(), right.into(), self.context.unwrap_or_default()];
        let result = call.cpu.call_strictly(
            self.function,
            &self.signature,
            &arguments[..self.signature.params.len()],
        )?;
        if !result.is_defined() {
            call.cpu
                .uninitialized(&format!("a comparison in '{}'", call.name));
        }
        Ok(result.bits as i32)
    }
}

/// A stable merge sort, as glibc's is, so that equal elements end up where a native build puts them.
pub fn qsort(call: &mut LibraryCall, context: Option<usize>) -> Answer {
    let (base, count, size) = (call.pointer(0), call.size(1), call.size(2));
    let comparison = Comparison::new(
        call.argument(3),
        context.and_then(|index| call.arguments.get(index).copied()),
    );
    if count < 2 || size == 0 {
        return Ok(Datum::default());
    }
    call.reach(base, count.saturating_mul(size), Intent::Write);
    let mut order: Vec<u64> = (0..count).collect();
    merge_sort(&mut order, &mut Vec::new(), &mut |left, right| {
        comparison.of(call, base.plus(left * size), base.plus(right * size))
    })?;

    // The comparison may have freed the array.
    let array = call.reach(base, count * size, Intent::Write);
    let scratch = call
        .cpu
        .memory
        .provide(size, 16, "an element that 'qsort' is moving");
    let (spare, element) = (Site::ours(scratch.start), |index: usize| {
        array.plus(index as u64 * size)
    });
    for start in 0..order.len() {
        let mut hole = start;
        call.cpu.transfer(spare, element(start), size);
        while order[hole] != start as u64 {
            let next = std::mem::replace(&mut order[hole], hole as u64) as usize;
            call.cpu.transfer(element(hole), element(next), size);
            hole = next;
        }
        order[hole] = hole as u64;
        call.cpu.transfer(element(hole), spare, size);
    }
    call.cpu.memory.free(scratch, [None; 3]);
    Ok(Datum::default())
}

fn merge_sort(
    items: &mut [u64],
    merged: &mut Vec<u64>,
    compare: &mut dyn FnMut(u64, u64) -> Result<i32, Unwind>,
) -> Result<(), Unwind> {
    if items.len() < 2 {
        return Ok(());
    }
    let middle = items.len() / 2;
    merge_sort(&mut items[..middle], merged, compare)?;
    merge_sort(&mut items[middle..], merged, compare)?;
    let (mut left, mut right) = (0, middle);
    merged.clear();
    while left < middle && right < items.len() {
        let side = if compare(items[left], items[right])? <= 0 {
            &mut left
        } else {
            &mut right
        };
        merged.push(items[*side]);
        *side += 1;
    }
    merged.extend(&items[left..middle]);
    items[..right].copy_from_slice(merged);
    Ok(())
}

pub fn bsearch(call: &mut LibraryCall) -> Answer {
    let (key, base, count, size) = (call.pointer(0), call.pointer(1), call.size(2), call.size(3));
    let comparison = Comparison::new(call.argument(4), None);
    call.reach(base, count.saturating_mul(size), Intent::Read);
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        let element = base.plus(middle.wrapping_mul(size));
        match comparison.of(call, key, element)? {
            ..0 => high = middle,
            0 => return Ok(element.into()),
            _ => low = middle + 1,
        }
    }
    Ok(Datum::default())
}
