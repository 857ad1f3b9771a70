//! The system call behind `<math.h>`.

use super::float_of_size;
use crate::machine::{Flow, Machine, floats};
use crate::math;
use crate::memory::Word;

impl Machine {
    /// Applies a function to an array of three numbers, each of `size` bytes. The result replaces the first.
    /// Gives the exceptions that it has raised.
    pub(super) fn math(&mut self, name: Word, numbers: Word, size: u64) -> Flow<u64> {
        let name = self.string(name)?;
        let ty = float_of_size(size);
        let start = self.writable(numbers, 3 * u64::from(ty.size()))?;
        let [x, y, z] = [0, 1, 2].map(|position| {
            let address = start + position * ty.size();
            self.memory.read(address, ty.bits() / 8).bits
        });
        let before = floats::without_exceptions(self.registers.fenv);
        let mut fenv = before;
        let (result, steps) = match floats::exact(&name, ty, [x, y, z], &mut fenv) {
            Some(result) => (result, 0),
            None => math::approximate(&name, ty, [x, y], &mut fenv),
        };
        self.registers.fenv |= fenv;
        self.charge(steps)?;
        self.write_number(numbers, ty.bits() / 8, result)?;
        Ok((fenv ^ before).into())
    }
}
