//! How copies and fills are cut up.

use quad_ir::Type;

use super::{Select, Selector};
use crate::Level;

/// The offsets and widths of the fewest moves that cover `size` bytes. The last may overlap the one
/// before it.
pub fn chunks(size: u32, widest: u32) -> impl Iterator<Item = (i32, u32)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        if done == size {
            return None;
        }
        let rest = size - done;
        let width = rest.next_power_of_two().min(widest).min(1 << size.ilog2());
        done = size.min(done + width);
        Some(((done - width) as i32, width))
    })
}

pub fn chunk_type(width: u32) -> Type {
    match Type::integer_of_size(width.into()) {
        Some(Type::I128) | None => Type::V128,
        Some(integer) => integer,
    }
}

impl<P: Select> Selector<'_, P> {
    /// The most bytes that are copied or filled without a call.
    pub fn largest_inline(&self) -> u32 {
        if self.options.level == Level::Size {
            64
        } else {
            192
        }
    }
}

#[cfg(test)]
mod tests {
    use super::chunks;

    #[test]
    fn chunks_cover_every_byte_and_no_other() {
        for size in 0..100 {
            let mut covered = vec![false; size as usize];
            for (offset, width) in chunks(size, 16) {
                covered[offset as usize..][..width as usize].fill(true);
            }
            assert!(covered.iter().all(|&is_covered| is_covered), "{size} bytes");
        }
        assert_eq!(Vec::from_iter(chunks(7, 16)), [(0, 4), (3, 4)]);
    }
}
