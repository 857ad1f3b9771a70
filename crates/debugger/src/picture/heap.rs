//! Finds out what the blocks of the heap hold.
//!
//! `malloc` knows only a size. So the pointers are followed from the variables, as a garbage collector would, and each
//! lends its type to the block that it reaches. A dangling pointer is followed too, which keeps the rest of a list legible
//! after its head was freed. A block that nothing reaches has the type of the variable that its address first went to, or
//! else that of another block from the same call.

use std::collections::{BTreeMap, HashMap, VecDeque};

use quad_ir::{SourceType, Typed};
use quad_vm::report::Block;

use crate::subject::Subject;
use crate::value::{Place, elements};

/// The search starts from so many of the innermost calls, and ends after it has looked at so many places.
const MOST_FRAMES: usize = 200;
const MOST_PLACES: usize = 20_000;

pub struct Known<'a> {
    pub block: Block,
    /// It holds one of these, or an array.
    pub ty: Option<Typed<'a>>,
    /// How good the reason for the type is: whether the pointer was to the block's start, and the type's size.
    evidence: (bool, u64),
}

struct Survey<'a, S> {
    subject: &'a S,
    /// By rank and id.
    blocks: BTreeMap<(u32, u64), Known<'a>>,
    /// The first of some elements, and how many there are.
    pending: VecDeque<(Place<'a>, u64)>,
    places_left: usize,
}

/// The blocks that are in use and the freed ones that are pointed to, in their lasting order.
pub fn survey<S: Subject>(subject: &S) -> Vec<Known<'_>> {
    let mut survey = Survey {
        subject,
        blocks: BTreeMap::new(),
        pending: VecDeque::new(),
        places_left: MOST_PLACES,
    };
    for block in subject.blocks() {
        survey.known(block);
    }
    let frames = 0..subject.depth().min(MOST_FRAMES);
    let locals = frames.flat_map(|frame| {
        subject
            .locals(frame)
            .into_iter()
            .chain(subject.segments(frame))
    });
    for variable in locals.chain(subject.globals()) {
        survey.pending.push_back((variable.place, 1));
    }
    survey.follow_pending();
    survey.guess_the_rest();
    survey.blocks.into_values().collect()
}

fn has_pointers(ty: Typed) -> bool {
    match ty.kind() {
        SourceType::Pointer(_) => true,
        SourceType::Record { members, .. } => {
            members.iter().any(|member| has_pointers(ty.at(member.ty)))
        }
        _ => ty.element().is_some_and(has_pointers),
    }
}

impl<'a, S: Subject> Survey<'a, S> {
    fn known(&mut self, block: Block) -> &mut Known<'a> {
        self.blocks.entry((block.rank, block.id)).or_insert(Known {
            block,
            ty: None,
            evidence: (false, 0),
        })
    }

    fn follow_pending(&mut self) {
        while let Some((first, count)) = self.pending.pop_front() {
            if !has_pointers(first.ty) {
                continue;
            }
            let size = self.subject.size_of(first.ty);
            for index in 0..count.min(self.places_left as u64) {
                self.places_left -= 1;
                self.look_at(Place::new(first.address + index * size, first.ty));
            }
        }
    }

    fn look_at(&mut self, place: Place<'a>) {
        if let Some((element, length)) = elements(place.ty) {
            let first = Place::new(place.address, element);
            self.pending.push_back((first, length.unwrap_or(0)));
        } else if let Some(ty) = place.ty.pointee() {
            if let Some(pointee) = self.subject.pointee(place)
                && let Some(block) = pointee.block
            {
                self.offer(block, ty, pointee.address.wrapping_sub(block.address));
            }
        } else {
            self.pending
                .extend(place.members().map(|(_, member)| (member, 1)));
        }
    }

    /// Something takes the bytes at `offset` in the block for a `ty`. A struct outweighs a pointer to its first member.
    fn offer(&mut self, block: Block, ty: Typed<'a>, offset: u64) {
        let size = self.subject.size_of(ty);
        let known = self.known(block);
        let fits = size > 0 && size <= block.size && offset.is_multiple_of(size);
        let evidence = (offset == 0, size);
        if !fits || evidence <= known.evidence {
            return;
        }
        known.ty = Some(ty);
        known.evidence = evidence;
        if block.has_contents {
            self.pending
                .push_back((Place::new(block.address, ty), block.size / size));
        }
    }

    fn guess_the_rest(&mut self) {
        let mut of_site = HashMap::new();
        let mut doubtful = Vec::new();
        for known in self.blocks.values() {
            match (known.ty, known.evidence) {
                (Some(ty), (true, _)) => {
                    _ = of_site.insert((known.block.site, known.block.size), ty)
                }
                _ => doubtful.push(known.block),
            }
        }
        for block in doubtful {
            let received = self.subject.allocation(&block).and_then(|(_, ty)| ty);
            let of_sibling = of_site.get(&(block.site, block.size)).copied();
            for ty in [received, of_sibling].into_iter().flatten() {
                self.offer(block, ty, 0);
            }
        }
        self.follow_pending();
    }
}
