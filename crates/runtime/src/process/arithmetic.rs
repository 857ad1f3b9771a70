//! Reports of arithmetic whose result C leaves undefined.

use quad_fault::Check;
use quad_fault::words::{Arithmetic, integer_type};

use super::report;
use crate::interface::Site;

/// [`Task::Arithmetic`](crate::interface::Task::Arithmetic) says what the arguments are.
pub unsafe fn integers(site: &'static Site, [first, second, left, right, last]: [u64; 5]) {
    let joined = |high: u64, low: u64| i128::from(high as i64) << 64 | i128::from(low);
    let (mask, left, right) = match site.b {
        ..=64 => (
            first | second,
            i128::from(left as i64),
            i128::from(right as i64),
        ),
        _ => (first, joined(second, left), joined(last, right)),
    };
    let check = Check::ALL[site.a as usize];
    let operator = site.detail().as_str();
    let is_right = match operator {
        _ if mask != 0 => true,
        // A count that is too large has a check of its own.
        "<<" if check == Check::ShiftOverflow => !(0..site.b.into()).contains(&right),
        "+" if site.b == 128 => left.checked_add(right).is_some(),
        "-" if site.b == 128 => left.checked_sub(right).is_some(),
        "*" if site.b == 128 => left.checked_mul(right).is_some(),
        _ => false,
    };
    if !is_right {
        let arithmetic = Arithmetic {
            check,
            operator,
            width: site.b,
            is_signed: site.has(Site::SIGNED),
            left,
            right,
        };
        report::fault(check, Some(site), format_args!("{arithmetic}"), |_| {});
    }
}

pub unsafe fn conversion(site: &'static Site, mask: u64, bits: u64) {
    // The shortest text for a `float` may hide that it is just too large.
    let number = if site.a == 32 {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits)
    };
    let target = integer_type(site.b, site.has(Site::SIGNED));
    if mask == 0 {
        report::fault(
            Check::FloatCast,
            Some(site),
            format_args!("{number:?} does not fit in {target}"),
            |_| {},
        );
    }
}

/// What is wrong with an undefined value is reported if it comes to matter.
pub unsafe fn violation(site: &'static Site, mask: u64, number: i64) {
    let check = Check::ALL[site.a as usize];
    let problem = quad_fault::words::violation(check, number);
    if mask == 0 {
        report::fault(check, Some(site), format_args!("{problem}"), |_| {});
    }
}
