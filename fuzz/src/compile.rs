//! Takes C or IR text through to an object, at a level that the text's length chooses.

use std::borrow::Cow;

use quad_base::files::Memory;
use quad_base::{Files, Style, Text};
use quad_codegen::Product;
use quad_driver::{Compilation, Language, Options};

pub fn compile(text: &[u8], language: Language) {
    let level = ["-O0", "-O2"][text.len() % 2];
    let mut options = Options::parse(["-nostdinc", "-Wall", level]).expect("the flags are right");
    // The fuzzer must not read this machine's files.
    options.files = Files::new(Memory::default());
    let text = Text::new(Cow::Owned(text.to_vec()));
    let compilation = Compilation::new("input".into(), text, language, &options);
    let outcome = compilation.into_code(Product::Object, || 1);
    let diagnostics = outcome.session.render_diagnostics(Style::Plain);
    assert!(
        !diagnostics.contains("this is a bug in Quad"),
        "{diagnostics}"
    );
}
