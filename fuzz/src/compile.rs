//! Takes C or IR text through to an object, at a level that the text's length chooses.

use std::borrow::Cow;

use quad_base::{Style, Text};
use quad_codegen::Product;
use quad_driver::{Language, Options, Pipeline};

pub fn compile(text: &[u8], language: Language) {
    // The fuzzer must not read this machine's files.
    if text.windows(5).any(|word| {
        word == b"embed" || word == b"nclud" || word == b"mport" && language == Language::C
    }) {
        return;
    }
    let options = Options::parse(["-nostdinc", "-Wall", ["-O0", "-O2"][text.len() % 2]])
        .expect("the flags are right");
    let mut pipeline = Pipeline::new(
        "input".into(),
        Text::new(Cow::Owned(text.to_vec())),
        language,
        &options,
    );
    pipeline.code(Product::Object, || 1);
    let diagnostics = pipeline.session.render_diagnostics(Style::Plain);
    assert!(
        !diagnostics.contains("this is a bug in Quad"),
        "{diagnostics}"
    );
}
