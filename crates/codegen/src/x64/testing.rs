//! The oracle for our encodings: what GNU `as` makes of the same text, as iced-x86 decodes both.

use iced_x86::{Decoder, DecoderOptions, Formatter, GasFormatter};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::inst::{Address, Base};
use super::register::RSP;
use crate::machine::register::Reg;

/// The same `count` values on every run.
pub fn samples<T>(strategy: impl Strategy<Value = T>, count: usize) -> Vec<T> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect()
}

pub fn general() -> impl Strategy<Value = Reg> + Clone {
    (0..16_u8).prop_map(Reg::general)
}

pub fn vector() -> impl Strategy<Value = Reg> + Clone {
    (0..16_u8).prop_map(Reg::vector)
}

/// Favours the edges between the sizes of immediates and displacements.
pub fn number() -> impl Strategy<Value = i32> + Clone {
    prop_oneof![-2..3, 126..130, -130..-126, any::<i32>()]
}

pub fn address() -> impl Strategy<Value = Address> + Clone {
    let base = prop_oneof![8 => general().prop_map(Base::Reg), 1 => Just(Base::Zero)];
    let index = proptest::option::of((
        general().prop_filter("never an index", |&reg| reg != RSP),
        0..4_u8,
    ));
    (base, index, number()).prop_map(|(base, index, displacement)| Address {
        base,
        index: index.map(|it| it.0),
        shift: index.map_or(0, |it| it.1),
        displacement,
    })
}

pub fn system_assembler(text: &str) -> Vec<u8> {
    crate::machine::testing::system_assembler("as", text)
}

pub fn decode(bytes: &[u8]) -> Vec<String> {
    let mut formatter = GasFormatter::new();
    let instructions = Decoder::new(64, bytes, DecoderOptions::NONE)
        .into_iter()
        .map(|instruction| {
            assert!(
                !instruction.is_invalid(),
                "invalid code at {}",
                instruction.ip()
            );
            let mut text = String::new();
            formatter.format(&instruction, &mut text);
            text
        });
    instructions.collect()
}

/// Checks that each piece of text means what its bytes do.
pub fn assert_same_meaning(cases: &[(String, Vec<u8>)]) {
    let text = Vec::from_iter(cases.iter().map(|(text, _)| &**text)).join("\n");
    let mut expected = decode(&system_assembler(&text)).into_iter();
    for (text, bytes) in cases {
        for actual in decode(bytes) {
            assert_eq!(
                Some(actual),
                expected.next(),
                "for '{text}', encoded as {bytes:02x?}"
            );
        }
    }
    assert_eq!(expected.next(), None);
}
