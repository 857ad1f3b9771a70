//! Where the two arms of a choice meet again. The block there takes their value as its parameter.

use quad_ir::{BlockId, Builder, Op, Type, Value};

pub struct Join {
    block: BlockId,
    has_value: bool,
}

impl Join {
    /// The arms give values of type `ty`.
    pub fn new(builder: &mut Builder, ty: Type) -> Join {
        let has_value = ty != Type::Void;
        Join {
            block: builder.block_with_params(has_value.then_some(ty)),
            has_value,
        }
    }

    /// Ends an arm.
    pub fn arrive(&self, builder: &mut Builder, value: Value) {
        if self.has_value {
            builder.jump_with(self.block, &[value]);
        } else {
            builder.jump_with(self.block, &[]);
        }
    }

    /// Goes on after both arms, and gives their value.
    pub fn finish(self, builder: &mut Builder) -> Value {
        builder.start(self.block);
        if self.has_value {
            builder.function.params_of(self.block)[0]
        } else {
            builder.floating(Op::Undefined, Type::I32)
        }
    }
}
