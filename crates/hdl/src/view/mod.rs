//! What `quad show chip` prints.

mod path;
mod truth_table;

use quad_base::{Listing, RowKind, Session, Span, counted};
use rustc_hash::FxHashMap;

use crate::Library;
use crate::chip::{Chip, ChipId, Chips};

/// The most input bits for which the truth table is part of the summary.
const MOST_BITS_IN_SUMMARY: usize = 8;

/// The chip's pins, size, parts and longest path, and its truth table if that is short.
pub fn summary(library: &Library, id: ChipId) -> Listing {
    let chips = &library.chips;
    let chip = &chips[id];
    let mut listing = Listing::default();
    let title = format!("CHIP {} {{ {} }}", chip.name, chip.pins.describe());
    listing
        .push(0, title, chip.span)
        .mark(RowKind::Heading)
        .field("chip", &chip.name);
    add_size(&mut listing, chip);
    add_parts(&mut listing, chips, chip);
    path::add(&mut listing, chips, id);
    listing.separate();
    if let Err(reason) = truth_table::add(&mut listing, chips, id, MOST_BITS_IN_SUMMARY) {
        listing.comment(0, reason, Span::default());
    }
    listing
}

/// The truth table alone. Returns `None` after reporting that there is none, or that it is too long.
pub fn truth_table(session: &mut Session, library: &Library, id: ChipId) -> Option<Listing> {
    let mut listing = Listing::default();
    if let Err(reason) = truth_table::add(&mut listing, &library.chips, id, truth_table::MOST_BITS)
    {
        session.error(library.chips[id].span, reason);
        return None;
    }
    Some(listing)
}

fn add_size(listing: &mut Listing, chip: &Chip) {
    let size = chip.size;
    let mut text = counted(size.nands, "Nand");
    if size.flip_flops > 0 {
        text += &format!(", {}", counted(size.flip_flops, "DFF"));
    }
    if size.memory_words > 0 {
        text += &format!(
            ", {} of built-in memory",
            counted(size.memory_words, "word")
        );
    }
    listing
        .push(1, text, chip.span)
        .field("nands", size.nands)
        .field("dffs", size.flip_flops)
        .field("memory_words", size.memory_words);
}

/// One row for each kind of part, in the order of first use.
fn add_parts(listing: &mut Listing, chips: &Chips, chip: &Chip) {
    let mut counts = FxHashMap::<ChipId, u64>::default();
    for part in chip.parts() {
        *counts.entry(part.chip).or_default() += 1;
    }
    let mut rows = Vec::new();
    for part in chip.parts() {
        let Some(count) = counts.remove(&part.chip) else {
            continue;
        };
        let kind = &chips[part.chip];
        let origin = if kind.is_built_in { "built-in" } else { "file" };
        let cells = [
            kind.name.clone(),
            count.to_string(),
            kind.size.nands.to_string(),
            (count * kind.size.nands).to_string(),
            origin.into(),
        ];
        rows.push((cells, part.span));
    }
    if rows.is_empty() || chip.is_built_in {
        return;
    }
    add_table(
        listing,
        "parts".into(),
        ["part", "count", "nands_each", "nands", "from"],
        rows,
    );
}

/// A section whose columns are headed by the names of their fields.
fn add_table<const N: usize>(
    listing: &mut Listing,
    title: String,
    names: [&'static str; N],
    mut rows: Vec<([String; N], Span)>,
) {
    listing.separate();
    listing
        .push(0, title, Span::default())
        .mark(RowKind::Heading);
    let first = listing.rows.len();
    rows.insert(
        0,
        (names.map(|name| name.replace('_', " ")), Span::default()),
    );
    listing.push_table(1, names, &rows);
    listing.rows[first].mark(RowKind::Comment).fields.clear();
}
