//! gcc's own names for x86's intrinsics, such as `__builtin_ia32_pmovmskb128`, which need no header.

use std::sync::LazyLock;

use quad_target::table;
use rustc_hash::FxHashMap;

use super::intrinsic::Intrinsic;
use crate::types::Ty;

#[derive(Clone, Copy)]
pub(crate) struct Alias {
    pub intrinsic: Intrinsic,
    /// Of its result, if that differs from the intrinsic's.
    pub lane: Option<Ty>,
}

static ROWS: LazyLock<FxHashMap<String, String>> = LazyLock::new(|| {
    let mut rows = FxHashMap::default();
    for row in table::rows(include_str!("aliases.txt")) {
        let (name, rest) = row.split_once(' ').expect("a row has three columns");
        rows.insert(name.to_owned(), rest.to_owned());
    }
    rows
});

pub(crate) fn named(builtin: &str) -> Option<Alias> {
    let name = builtin.strip_prefix("__builtin_ia32_")?;
    let (intrinsic, lane) = ROWS.get(name)?.split_once(' ')?;
    let lane = match lane {
        "c" => Some(Ty::CHAR),
        "s" => Some(Ty::SHORT),
        "n" => Some(Ty::INT),
        "l" => Some(Ty::LONG_LONG),
        "x" => Some(Ty::FLOAT),
        "y" => Some(Ty::DOUBLE),
        _ => None,
    };
    Some(Alias {
        intrinsic: Intrinsic::named(intrinsic)?,
        lane,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_row_names_an_intrinsic() {
        let is_unknown = |name: &&String| super::named(&format!("__builtin_ia32_{name}")).is_none();
        assert_eq!(
            Vec::from_iter(super::ROWS.keys().filter(is_unknown)),
            [""; 0]
        );
    }
}
