//! What a model of x86-64 may have beyond SSE2, under the names that gcc gives them.

/// Declares each feature with its name, and the features that it brings with it.
macro_rules! features {
    ($($variant:ident $name:literal [$($implied:ident),*],)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Feature { $($variant,)* }

        impl Feature {
            pub const ALL: &[Feature] = &[$(Feature::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Feature::$variant => $name,)* }
            }

            fn implied(self) -> &'static [Feature] {
                match self { $(Feature::$variant => &[$(Feature::$implied),*],)* }
            }
        }
    };
}

features! {
    Sse3 "sse3" [],
    Ssse3 "ssse3" [Sse3],
    Sse41 "sse4.1" [Ssse3],
    Sse42 "sse4.2" [Sse41, Popcnt, Crc32],
    Sse4a "sse4a" [Sse3],
    Popcnt "popcnt" [],
    Crc32 "crc32" [],
    Cx16 "cx16" [],
    Sahf "sahf" [],
    Aes "aes" [],
    Pclmul "pclmul" [],
    Sha "sha" [],
    Gfni "gfni" [],
    Xsave "xsave" [],
    Xsaveopt "xsaveopt" [Xsave],
    Xsavec "xsavec" [Xsave],
    Xsaves "xsaves" [Xsave],
    Avx "avx" [Sse42, Xsave],
    Avx2 "avx2" [Avx],
    Fma "fma" [Avx],
    F16c "f16c" [Avx],
    Fma4 "fma4" [Avx, Sse4a],
    Vaes "vaes" [],
    Vpclmulqdq "vpclmulqdq" [],
    Avxvnni "avxvnni" [Avx2],
    Bmi "bmi" [],
    Bmi2 "bmi2" [],
    Lzcnt "lzcnt" [],
    Movbe "movbe" [],
    Adx "adx" [],
    Rdrnd "rdrnd" [],
    Rdseed "rdseed" [],
    Prfchw "prfchw" [],
    Fsgsbase "fsgsbase" [],
    Clflushopt "clflushopt" [],
    Clwb "clwb" [],
    Rtm "rtm" [],
    Shstk "shstk" [],
    Rdpid "rdpid" [],
    Pku "pku" [],
    Waitpkg "waitpkg" [],
    Movdiri "movdiri" [],
    Movdir64b "movdir64b" [],
    Serialize "serialize" [],
    Cldemote "cldemote" [],
    Clzero "clzero" [],
    Mwaitx "mwaitx" [],
    Wbnoinvd "wbnoinvd" [],
    Tsxldtrk "tsxldtrk" [],
    Avx512f "avx512f" [Avx2],
    Avx512cd "avx512cd" [Avx512f],
    Avx512bw "avx512bw" [Avx512f],
    Avx512dq "avx512dq" [Avx512f],
    Avx512vl "avx512vl" [Avx512f],
    Avx512vbmi "avx512vbmi" [Avx512bw],
    Avx512vnni "avx512vnni" [Avx512f],
    Avx512ifma "avx512ifma" [Avx512f],
    Avx512vpopcntdq "avx512vpopcntdq" [Avx512f],
    Avx512vbmi2 "avx512vbmi2" [Avx512bw],
    Avx512bitalg "avx512bitalg" [Avx512bw],
    // No model has this. A function that has it leaves the vector registers alone.
    NoSse "no-sse" [],
}

impl Feature {
    pub fn named(name: &str) -> Option<Feature> {
        let mut all = Feature::ALL.iter().copied();
        all.find(|feature| feature.name() == name)
    }

    /// The macro that tells a program of it.
    pub fn macro_name(self) -> String {
        match self {
            Feature::Cx16 => "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16".into(),
            Feature::Sahf => "__LAHF_SAHF__".into(),
            Feature::NoSse => "__QUAD_NO_SSE__".into(),
            _ => format!("__{}__", self.name().to_uppercase().replace('.', "_")),
        }
    }

    /// Whether it cannot exist without `other`. SSE4.2 brings two features that it can do without.
    fn needs(self, other: Feature) -> bool {
        if self == other {
            return true;
        }
        !matches!(other, Feature::Popcnt | Feature::Crc32)
            && self.implied().iter().any(|implied| implied.needs(other))
    }
}

fn uses_vector_registers(feature: &str) -> bool {
    let starts = [
        "sse", "ssse", "avx", "fma", "f16c", "aes", "vaes", "pclmul", "vpclmul", "sha", "gfni",
    ];
    starts.iter().any(|start| feature.starts_with(start))
}

/// The models that `-march=` names, and what each has: features, and all of some other model.
/// A name that ends in `*` stands for all that start like it.
#[rustfmt::skip]
const MODELS: &[(&str, &str)] = &[
    ("x86-64 generic intel k8 opteron athlon64 athlon-fx", ""),
    ("x86-64-v2", "sse4.2 cx16 sahf"),
    ("x86-64-v3", "x86-64-v2 avx2 bmi bmi2 f16c fma lzcnt movbe"),
    ("x86-64-v4", "x86-64-v3 avx512bw avx512cd avx512dq avx512vl"),
    ("k8-sse3 opteron-sse3 athlon64-sse3 eden-x*", "sse3"),
    ("nocona", "sse3 cx16"),
    ("nano*", "ssse3"),
    ("core2", "ssse3 cx16 sahf"),
    ("atom bonnell", "core2 movbe"),
    ("nehalem corei7", "x86-64-v2"),
    ("westmere", "nehalem pclmul"),
    ("silvermont slm", "westmere movbe rdrnd prfchw"),
    ("goldmont", "silvermont aes sha rdseed xsavec xsaves xsaveopt clflushopt fsgsbase"),
    ("goldmont-plus", "goldmont rdpid"),
    ("tremont", "goldmont clwb gfni rdpid movdiri movdir64b cldemote waitpkg"),
    ("sandybridge corei7-avx", "westmere avx xsaveopt"),
    ("ivybridge core-avx-i", "sandybridge fsgsbase rdrnd f16c"),
    ("haswell core-avx2", "ivybridge x86-64-v3"),
    ("broadwell", "haswell adx rdseed prfchw"),
    ("skylake", "broadwell aes clflushopt xsavec xsaves"),
    ("alderlake", "skylake tremont vaes vpclmulqdq avxvnni pku serialize"),
    ("knl knm", "broadwell aes avx512cd"),
    ("skylake-avx512", "skylake x86-64-v4 clwb pku"),
    ("cascadelake cooperlake", "skylake-avx512 avx512vnni"),
    ("cannonlake", "skylake x86-64-v4 avx512vbmi avx512ifma sha pku"),
    ("icelake-client rocketlake", "cannonlake avx512vnni avx512vbmi2 avx512bitalg avx512vpopcntdq gfni vaes vpclmulqdq rdpid"),
    ("icelake-server", "icelake-client clwb wbnoinvd"),
    ("tigerlake", "icelake-client clwb movdiri movdir64b"),
    ("sapphirerapids", "icelake-server avxvnni movdiri movdir64b cldemote waitpkg serialize tsxldtrk"),
    ("amdfam10 barcelona", "sse4a cx16 sahf popcnt lzcnt prfchw"),
    ("btver1", "amdfam10 ssse3"),
    ("bdver1", "amdfam10 avx aes pclmul fma4"),
    ("btver2", "btver1 avx aes pclmul bmi f16c movbe xsaveopt"),
    ("bdver2 bdver3", "bdver1 bmi f16c fma"),
    ("bdver4", "bdver2 x86-64-v3 rdrnd fsgsbase xsaveopt mwaitx"),
    ("znver1", "skylake sse4a sha clzero mwaitx"),
    ("znver2", "znver1 clwb rdpid wbnoinvd"),
    ("znver3", "znver2 vaes vpclmulqdq pku"),
    ("znver4 znver5", "znver3 icelake-client"),
];

/// A set of features.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Features(u64);

impl Features {
    /// What every model has.
    pub const BASELINE: Features = Features(0);

    pub fn of_model(model: &str) -> Option<Features> {
        let fits = |name: &str| match name.strip_suffix('*') {
            Some(start) => model.starts_with(start),
            None => model == name,
        };
        let (_, parts) = MODELS.iter().find(|row| row.0.split(' ').any(fits))?;
        let mut features = Features::BASELINE;
        for part in parts.split_whitespace() {
            match Feature::named(part) {
                Some(feature) => features.add(feature),
                None => features.0 |= Features::of_model(part)?.0,
            }
        }
        Some(features)
    }

    #[inline]
    pub const fn has(self, feature: Feature) -> bool {
        self.0 & 1 << feature as u32 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Feature> {
        let all = Feature::ALL.iter().copied();
        all.filter(move |&feature| self.has(feature))
    }

    /// The first feature of `other` that is not here, starting with the newest.
    pub fn first_lacking(self, other: Features) -> Option<Feature> {
        if other.0 & !self.0 == 0 {
            return None;
        }
        Features(other.0 & !self.0).iter().last()
    }

    /// Adds what it implies too.
    pub fn add(&mut self, feature: Feature) {
        self.0 |= 1 << feature as u32;
        for &implied in feature.implied() {
            self.add(implied);
        }
    }

    /// Removes what needs it too.
    pub fn remove(&mut self, feature: Feature) {
        for other in self.iter().filter(|other| other.needs(feature)) {
            self.0 &= !(1 << other as u32);
        }
    }

    /// Obeys `avx2`, `no-avx2` or `arch=haswell`. Gives nothing for any other option.
    pub fn with_option(mut self, option: &str) -> Option<Features> {
        match option {
            "mmx" | "sse" | "sse2" | "fxsr" => {}
            "sse4" => self.add(Feature::Sse42),
            "no-sse4" => self.remove(Feature::Sse41),
            "abm" => return self.with_option("lzcnt")?.with_option("popcnt"),
            _ if let Some(model) = option.strip_prefix("arch=") => {
                return Features::of_model(model);
            }
            _ if let Some(name) = option.strip_prefix("no-") => self.remove(Feature::named(name)?),
            _ => self.add(Feature::named(option)?),
        }
        Some(self)
    }

    /// Obeys the comma-separated options of the attribute `target`, or gives one that cannot be obeyed.
    pub fn with_target(mut self, options: &str) -> Result<Features, &str> {
        // A model comes first, so that the other options change it.
        let mut options = Vec::from_iter(options.split(',').map(str::trim));
        options.sort_by_key(|option| !option.starts_with("arch="));
        for option in options {
            self = self.with_target_option(option).ok_or(option)?;
        }
        Ok(self)
    }

    fn with_target_option(mut self, option: &str) -> Option<Features> {
        if uses_vector_registers(option) {
            self.remove(Feature::NoSse);
        }
        if let Some(changed) = self.with_option(option) {
            return Some(changed);
        }
        match option {
            "no-sse" | "no-sse2" => {
                for &feature in Feature::ALL {
                    if uses_vector_registers(feature.name()) {
                        self.remove(feature);
                    }
                }
                self.add(Feature::NoSse);
                Some(self)
            }
            // Only a flag can take the x87 away.
            "general-regs-only" | "no-80387" => None,
            _ if option.starts_with("fpmath=") && option != "fpmath=sse" => None,
            _ if option.starts_with("arch=") => None,
            // Quad has no instruction of these, but they bring others with them.
            "avx512bf16" | "avx512fp16" => self.with_option("avx512bw"),
            _ if option.starts_with("avx512") => self.with_option("avx512f"),
            "xop" => self.with_option("fma4"),
            // The rest tune the code, or concern instructions that Quad never chooses.
            _ => Some(self),
        }
    }

    /// The size in bytes of the vector registers.
    #[inline]
    pub const fn vector_size(self) -> u32 {
        if self.has(Feature::Avx512f) {
            64
        } else if self.has(Feature::Avx) {
            32
        } else {
            16
        }
    }
}

impl FromIterator<Feature> for Features {
    /// Just these, without what they imply.
    fn from_iter<Listed: IntoIterator<Item = Feature>>(listed: Listed) -> Features {
        let bits = listed.into_iter().map(|feature| 1 << feature as u32);
        Features(bits.fold(0, |all, bit| all | bit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_model_is_made_of_known_parts() {
        for name in MODELS.iter().flat_map(|row| row.0.split(' ')) {
            assert!(Features::of_model(name).is_some(), "{name}");
        }
        assert_eq!(Features::of_model("skylake-"), None);
    }

    #[test]
    fn removing_a_feature_removes_what_needs_it() {
        let all = Features::of_model("x86-64-v4").unwrap();
        assert_eq!(all.vector_size(), 64);
        let rest = all.with_option("no-sse4.1").unwrap();
        assert_eq!(rest.vector_size(), 16);
        assert!(rest.has(Feature::Ssse3) && rest.has(Feature::Bmi2) && !rest.has(Feature::Fma));
        assert_eq!(all.with_option("no-popcnt").unwrap().vector_size(), 64);
    }
}
