//! The flags of C++, which builds that mix languages give to C too. As with gcc, they get a warning and change nothing.

use super::is_match;

/// A name that ends in `*` stands for all that start like it.
const FLAGS: &[&str] = &[
    "-std=c++*",
    "-std=gnu++*",
    "-nostdinc++",
    "-faligned-new*",
    "-fchar8_t",
    "-fconcepts",
    "-fconstexpr-*",
    "-fcoroutines",
    "-felide-constructors",
    "-fenforce-eh-specs",
    "-fimplicit-templates",
    "-foperator-names",
    "-fpermissive",
    "-frtti",
    "-fsized-deallocation",
    "-fstrict-enums",
    "-ftemplate-*",
    "-fthreadsafe-statics",
    "-fuse-cxa-atexit",
    "-fvisibility-inlines-hidden",
];

/// `positive` is a flag without any `no-`.
pub fn contains(positive: &str) -> bool {
    FLAGS.iter().any(|name| is_match(name, positive))
}
