//! The calls that reach the host: files and clocks.

use quad_fault::words::printable;

use super::{Arguments, SystemCall};
use crate::host::{Reply, Request};
use crate::machine::{Flow, Machine};
use crate::{Host, Limit, Report};

const ACCESS_DENIED: i64 = 13;
const BROKEN_PIPE: u8 = 32;
const MOST_WARNINGS: u32 = 10;
const YEAR_2000: u64 = 946_684_800;
/// On the machine's own clock.
const NANOSECONDS_A_STEP: u64 = 10;
/// What a request for a file by its name is charged, since it takes the host a while.
const STEPS_A_NAME: u64 = 1000;

impl Machine {
    fn ask(&mut self, host: &mut dyn Host, request: Request) -> Reply {
        self.registers.requests += 1;
        host.serve(self.registers.requests - 1, request)
    }

    /// Gives a count, a position or a file, or else minus the value for `errno`.
    pub(super) fn use_file(
        &mut self,
        call: SystemCall,
        [a, b, c, ..]: Arguments,
        host: &mut dyn Host,
    ) -> Flow<i64> {
        let file = a.bits as i32;
        if matches!(call, SystemCall::Open | SystemCall::Rename) {
            self.charge(STEPS_A_NAME)?;
        }
        let reply = match call {
            SystemCall::Open if a.bits == 0 && b.bits as i32 == -1 => {
                self.ask(host, Request::Temporary)
            }
            SystemCall::Open => self.ask(
                host,
                Request::Open {
                    path: &self.string(a)?,
                    flags: b.bits as u32,
                },
            ),
            SystemCall::Close => self.ask(host, Request::Close(file)),
            SystemCall::Seek => self.ask(
                host,
                Request::Seek {
                    file,
                    offset: b.bits as i64,
                    whence: c.bits as u32,
                },
            ),
            SystemCall::Rename if b.bits == 0 => self.ask(host, Request::Remove(&self.string(a)?)),
            SystemCall::Rename => {
                self.ask(host, Request::Rename(&self.string(a)?, &self.string(b)?))
            }
            SystemCall::Read => {
                self.writable(b, c.bits)?;
                self.ask(
                    host,
                    Request::Read {
                        file,
                        size: c.bits as u32,
                    },
                )
            }
            _ => self.write(file, self.readable(b, c.bits)?, c.bits, host)?,
        };
        Ok(match reply {
            Reply::Number(number) => number as i64,
            Reply::Bytes(mut bytes) => {
                bytes.truncate(c.bits as usize);
                let address = self.writable(b, bytes.len() as u64)?;
                self.memory.write_bytes(address, &bytes);
                self.charge(bytes.len() as u64 / 16)?;
                bytes.len() as i64
            }
            Reply::Failed(BROKEN_PIPE) => return Err(self.signalled(13)),
            Reply::Failed(number) => -i64::from(number),
            Reply::Refused(path) => {
                let message = format!(
                    "'{}' fails, since '{}' is outside the folders that the program may see",
                    self.library_function(),
                    printable(&path)
                );
                let report = Report {
                    is_warning: true,
                    ..Report::error(self.place(), message)
                };
                if self.registers.refusals < MOST_WARNINGS {
                    self.registers.refusals += 1;
                    self.warnings
                        .push(report.with_help("allow a folder with '--dir FOLDER'"));
                }
                -ACCESS_DENIED
            }
        })
    }

    /// What fits under the limit is written before the run ends.
    fn write(&mut self, file: i32, address: u32, size: u64, host: &mut dyn Host) -> Flow<Reply> {
        let most = self.settings.max_output.unwrap_or(u64::MAX);
        let allowed = size.min(most - self.registers.output);
        self.charge(allowed / 16)?;
        self.registers.output += allowed;
        let reply = self.ask(
            host,
            Request::Write {
                file,
                bytes: &self.memory.bytes(address, allowed as u32),
            },
        );
        if allowed < size {
            return Err(self.exceeded(
                Limit::Output,
                format!("the program wrote more than {most} bytes"),
            ));
        }
        Ok(reply)
    }

    /// In nanoseconds. The clocks are numbered as in `<time.h>`: the date, the time since the start, and that without sleep.
    pub(super) fn clock(&mut self, clock: u64, host: &mut dyn Host) -> u64 {
        let slept = self.registers.slept;
        let time = match self.settings.seed {
            Some(seed) => {
                let start = if clock == 0 {
                    (YEAR_2000 + u64::from(seed)) * 1_000_000_000
                } else {
                    0
                };
                (start + self.registers.steps * NANOSECONDS_A_STEP).saturating_add(slept)
            }
            None => match self.ask(
                host,
                if clock == 0 {
                    Request::Now
                } else {
                    Request::Elapsed
                },
            ) {
                Reply::Number(time) => time,
                _ => 0,
            },
        };
        if clock > 1 {
            time.saturating_sub(slept)
        } else {
            time
        }
    }

    /// A microsecond counts as a step, so that a limit on steps is one on time too.
    pub(super) fn sleep(&mut self, nanoseconds: u64, host: &mut dyn Host) -> Flow {
        self.registers.slept = self.registers.slept.saturating_add(nanoseconds);
        if self.settings.seed.is_none() {
            self.charge(nanoseconds / 1000)?;
            self.ask(host, Request::Sleep { nanoseconds });
        }
        Ok(())
    }
}
