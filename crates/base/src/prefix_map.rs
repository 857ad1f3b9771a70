//! The flags `-f…-prefix-map=OLD=NEW`, which keep the build's folder out of its products.

#[derive(Debug, Clone, Default)]
pub struct PrefixMap {
    /// How a path starts, and what to write instead.
    pub pairs: Vec<(String, String)>,
}

impl PrefixMap {
    /// The last pair that fits is used.
    pub fn apply(&self, path: &str) -> String {
        for (old, new) in self.pairs.iter().rev() {
            if let Some(rest) = path.strip_prefix(old) {
                return format!("{new}{rest}");
            }
        }
        path.into()
    }
}
