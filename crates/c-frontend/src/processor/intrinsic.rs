//! x86's intrinsics: what a name such as `_mm256_maskz_add_ps` means, and its type.
//!
//! There are some five thousand names, but they are regular. A prefix gives the width, a word the kind of masking, and
//! `_round` adds a rounding. What is left is the *stem*, which has a row in `intrinsics.txt`. No header declares them, so
//! a file pays only for those that it calls.

use std::sync::LazyLock;

use quad_target::{Feature, table};
use rustc_hash::FxHashMap;

use crate::types::{Qualifiers, Ty, TypeKind, Types};

/// The headers declare this name, to say that the program has asked for the intrinsics.
pub(crate) const MARKER: &[u8] = b"__quad_intrinsics";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Intrinsic {
    row: u16,
    /// In bytes.
    width: u8,
    pub masking: Masking,
    /// A last parameter says how it rounds.
    pub has_rounding: bool,
}

/// Where the lanes come from that a mask leaves out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Masking {
    None,
    /// `mask_`: from a new first parameter, or from the first of three vectors.
    First,
    /// `mask2_` and `mask3_`.
    Second,
    Third,
    /// `maskz_`
    Zero,
}

struct Row {
    stem: String,
    result: u8,
    params: Vec<u8>,
    lane: Option<u32>,
    recipe: String,
    feature: Option<Feature>,
}

struct Table {
    rows: Vec<Row>,
    by_stem: FxHashMap<String, u16>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table {
        rows: Vec::new(),
        by_stem: FxHashMap::default(),
    };
    let mut feature = None;
    for line in table::rows(include_str!("intrinsics.txt")) {
        if let Some(name) = line.strip_prefix("needs ") {
            feature = Feature::named(name);
            continue;
        }
        let row =
            Row::parse(&line, feature).unwrap_or_else(|| panic!("the row '{line}' is malformed"));
        table
            .by_stem
            .insert(row.stem.clone(), table.rows.len() as u16);
        table.rows.push(row);
    }
    table
});

impl Row {
    fn parse(line: &str, feature: Option<Feature>) -> Option<Row> {
        let (stem, rest) = line.split_once(' ')?;
        let (signature, recipe) = rest.split_once(' ')?;
        let mut params = signature.as_bytes().get(2..)?.to_vec();
        let lane = params.pop_if(|last| last.is_ascii_digit());
        Some(Row {
            stem: stem.into(),
            result: signature.as_bytes()[0],
            params,
            lane: lane.map(|digit| u32::from(digit - b'0')),
            recipe: recipe.into(),
            feature,
        })
    }
}

/// The size of the lanes that one word of a stem names by its ending.
fn lane_in(word: &str) -> Option<u32> {
    let endings = [
        ("i8", 1),
        ("u8", 1),
        ("i16", 2),
        ("u16", 2),
        ("ph", 2),
        ("i32", 4),
        ("u32", 4),
        ("ps", 4),
        ("ss", 4),
        ("i64", 8),
        ("u64", 8),
        ("i64x", 8),
        ("pd", 8),
        ("sd", 8),
    ];
    // As in `f32x4`.
    let ending = endings.iter().find(|(ending, _)| word.ends_with(ending));
    let by_group = [("32x", 4), ("64x", 8)]
        .into_iter()
        .find(|(group, _)| word.contains(group));
    ending.copied().or(by_group).map(|(_, size)| size)
}

impl Intrinsic {
    pub(crate) fn named(name: &str) -> Option<Intrinsic> {
        let prefixes = [("_mm_", 16), ("_mm256_", 32), ("_mm512_", 64)];
        let Some((rest, width)) = prefixes
            .iter()
            .find_map(|&(prefix, width)| Some((name.strip_prefix(prefix)?, width)))
        else {
            return if name.starts_with('_') {
                Intrinsic::of_stem(name, 16)
            } else {
                None
            };
        };
        if let Some(plain) = Intrinsic::of_stem(rest, width) {
            return Some(plain);
        }
        let (masking, rest) = match rest.split_once('_')? {
            ("mask", rest) => (Masking::First, rest),
            ("mask2", rest) => (Masking::Second, rest),
            ("mask3", rest) => (Masking::Third, rest),
            ("maskz", rest) => (Masking::Zero, rest),
            _ => (Masking::None, rest),
        };
        let base = |stem: &str| {
            Intrinsic::of_stem(&format!("+{stem}"), width)
                .or_else(|| Intrinsic::of_stem(stem, width))
        };
        let intrinsic = match base(rest) {
            Some(found) if masking != Masking::None => Intrinsic { masking, ..found },
            _ if rest.contains("_round") => Intrinsic {
                masking,
                has_rounding: true,
                ..base(&rest.replacen("_round", "", 1))?
            },
            _ => return None,
        };
        intrinsic.exists().then_some(intrinsic)
    }

    /// The form of a stem without a mask or a rounding.
    pub fn of_stem(stem: &str, width: u8) -> Option<Intrinsic> {
        let bits = 8 * u32::from(width);
        let found = |stem: &str| {
            let &row = TABLE.by_stem.get(stem)?;
            Some(Intrinsic {
                row,
                width,
                masking: Masking::None,
                has_rounding: false,
            })
        };
        let of_any_width = || {
            let general = || Some(format!("{}siN", stem.strip_suffix(&format!("si{bits}"))?));
            let intrinsic = found(stem).or_else(|| found(&general()?))?;
            let follows_width =
                stem.starts_with('_') || intrinsic.letters().any(|letter| b"ifd".contains(&letter));
            (width == 16 || follows_width).then_some(intrinsic)
        };
        found(&format!("{bits}:{stem}")).or_else(of_any_width)
    }

    /// Whether its mask and its rounding make sense.
    fn exists(self) -> bool {
        let can_round = self.width == 64 || self.letters().all(|letter| !b"ifd".contains(&letter));
        let has_lanes = self.vector_size(self.row().result).is_some() || self.row().result == b'k';
        let can_mask = match self.masking {
            Masking::None => true,
            Masking::First | Masking::Zero => has_lanes && !self.row().params.contains(&b'p'),
            Masking::Second | Masking::Third => self.has_three_vectors(),
        };
        can_mask && (can_round || !self.has_rounding)
    }

    fn row(self) -> &'static Row {
        &TABLE.rows[usize::from(self.row)]
    }

    fn letters(self) -> impl Iterator<Item = u8> {
        self.row().params.iter().copied().chain([self.row().result])
    }

    pub fn stem(self) -> &'static str {
        let stem = self.row().stem.trim_start_matches('+');
        stem.split_once(':').map_or(stem, |(_, rest)| rest)
    }

    /// Its name in C.
    pub fn name(self) -> String {
        if self.stem().starts_with('_') {
            return self.stem().into();
        }
        let bits = (8 * self.width()).to_string();
        let mut stem = self.stem().replace("siN", &format!("si{bits}"));
        if self.has_rounding {
            let end = if stem.starts_with("cvt") {
                3 + usize::from(stem.starts_with("cvtt"))
            } else {
                stem.find('_').unwrap_or(0)
            };
            stem.insert_str(end, "_round");
        }
        let masking = ["", "mask_", "mask2_", "mask3_", "maskz_"][self.masking as usize];
        format!(
            "_mm{}_{masking}{stem}",
            if self.width == 16 { "" } else { &bits }
        )
    }

    pub fn width(self) -> u32 {
        self.width.into()
    }

    pub fn recipe(self) -> &'static str {
        &self.row().recipe
    }

    pub fn feature(self) -> Option<Feature> {
        let is_of_avx512 = self.masking != Masking::None || self.has_rounding || self.width == 64;
        match self.row().feature {
            _ if is_of_avx512 => Some(Feature::Avx512f),
            None if self.width == 32 => Some(Feature::Avx),
            feature => feature,
        }
    }

    pub fn gives_mask(self) -> bool {
        self.row().result == b'k'
    }

    /// The size of a lane of its result, or of what it compares or stores.
    pub fn lane_size(self) -> u32 {
        let named = || self.stem().rsplit('_').find_map(lane_in);
        self.row().lane.or_else(named).unwrap_or(8)
    }

    /// The size of an index, in a gather or a scatter.
    pub fn index_size(self) -> Option<u32> {
        let stem = self.stem();
        let has_indices = stem.contains("gather") || stem.contains("scatter");
        has_indices.then(|| {
            if stem.contains("i32g") || stem.contains("i32s") {
                4
            } else {
                8
            }
        })
    }

    /// How many lanes it works on. Those of a conversion have two sizes, and the larger fill the width.
    pub fn lane_count(self) -> u32 {
        let words = || self.stem().split('_');
        if words().any(|word| word == "ss" || word == "sd") {
            return 1;
        }
        let converted = words()
            .filter(|word| word.starts_with("cvt") || word.starts_with("round"))
            .find_map(lane_in);
        let largest = self
            .lane_size()
            .max(converted.or(self.index_size()).unwrap_or(0));
        let room = self.vector_size(self.row().result).unwrap_or(self.width());
        (self.width() / largest).min(room / self.lane_size())
    }

    fn vector_size(self, letter: u8) -> Option<u32> {
        let size = match letter {
            b'i' | b'f' | b'd' => self.width(),
            b'h' | b'g' | b'e' => self.width() / 2,
            b'q' => self.width() / 4,
            b'I' | b'F' | b'D' => 16,
            b'Y' | b'G' | b'E' => 32,
            _ => return None,
        };
        Some(size.max(16))
    }

    fn has_three_vectors(self) -> bool {
        let params = self.row().params.iter();
        params
            .filter(|&&letter| self.vector_size(letter).is_some())
            .count()
            == 3
    }

    /// The position of the mask among its parameters, and that of the vector that gives the other lanes.
    pub fn mask_positions(self) -> Option<(usize, Option<usize>)> {
        Some(match self.masking {
            Masking::None => return None,
            Masking::First if !self.gives_mask() => (1, Some(0)),
            Masking::First | Masking::Zero => (0, None),
            Masking::Second => (2, Some(1)),
            Masking::Third => (3, Some(2)),
        })
    }

    /// Whether the first parameter only gives the lanes that the mask leaves out.
    pub fn has_extra_vector(self) -> bool {
        self.masking == Masking::First && !self.gives_mask() && !self.has_three_vectors()
    }

    fn params(self) -> Vec<u8> {
        let mut params = self.row().params.clone();
        if let [lane, b'*'] = params[..] {
            params = vec![lane; self.lane_count() as usize];
        }
        if self.has_extra_vector() {
            params.insert(0, self.row().result);
        }
        if let Some((position, _)) = self.mask_positions() {
            params.insert(position.min(params.len()), b'k');
        }
        params.extend(self.has_rounding.then_some(b'$'));
        params
    }

    /// Each parameter that is part of the instruction: its position, and how many values it can have.
    pub fn immediates(self) -> impl Iterator<Item = (usize, i64)> {
        let params = self.params().into_iter().enumerate();
        params.filter_map(|(position, letter)| match letter {
            b'#' => Some((position, 256)),
            b'$' => Some((position, 16)),
            b'%' => Some((position, 4)),
            _ => None,
        })
    }

    pub(crate) fn function_type(self, types: &mut Types) -> Ty {
        let result = self.type_of(self.row().result, types);
        let params = self.params().into_iter();
        let params = Vec::from_iter(params.map(|letter| self.type_of(letter, types)));
        types.prototype(result, &params, false)
    }

    fn type_of(self, letter: u8, types: &mut Types) -> Ty {
        if let Some(size) = self.vector_size(letter) {
            return types.intern(match letter.to_ascii_lowercase() {
                b'f' | b'g' => TypeKind::Vector(Ty::FLOAT, size / 4),
                b'd' | b'e' => TypeKind::Vector(Ty::DOUBLE, size / 8),
                _ => TypeKind::Vector(Ty::LONG_LONG, size / 8),
            });
        }
        match (letter, self.lane_count()) {
            (b'm', _) => types.intern(TypeKind::Vector(Ty::INT, 2)),
            (b'c', _) => Ty::CHAR,
            (b's', _) => Ty::SHORT,
            (b'l', _) => Ty::LONG_LONG,
            (b'C', _) | (b'k', ..=8) => Ty::UCHAR,
            (b'S', _) | (b'k', 16) => Ty::USHORT,
            (b'u', _) | (b'k', 32) => Ty::UINT,
            (b'L' | b'k', _) => Ty::ULONG_LONG,
            (b'x', _) => Ty::FLOAT,
            (b'y', _) => Ty::DOUBLE,
            (b'v', _) => Ty::VOID,
            (b'P', _) => Ty::VOID_POINTER,
            (b'p', _) => {
                let target = types.qualified(Ty::VOID, Qualifiers::CONST);
                types.pointer_to(target)
            }
            _ => Ty::INT,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_taken_apart_and_put_together_again() {
        for (name, params) in [
            ("_mm256_and_si256", "ii"),
            ("_mm512_mask_add_round_ps", "fkff$"),
            ("_mm512_maskz_cvtt_roundpd_epi32", "kd$"),
            ("_mm_mask3_fmadd_ps", "fffk"),
            ("_mm_mask_cmp_epi8_mask", "kii$"),
            ("_mm_set_epi32", "nnnn"),
            ("_pdep_u64", "LL"),
        ] {
            let intrinsic = Intrinsic::named(name).unwrap();
            assert_eq!(intrinsic.name(), name);
            assert_eq!(intrinsic.params(), params.as_bytes(), "{name}");
        }
        for name in [
            "_mm256_add_ss",
            "_mm_add_round_ps",
            "_mm256_and_si128",
            "_mm_mov_ps",
            "add_ps",
        ] {
            assert_eq!(Intrinsic::named(name), None, "{name}");
        }
    }
}
