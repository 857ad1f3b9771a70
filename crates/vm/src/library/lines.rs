//! The functions that read a line of any length.

use quad_host::process::functions;

use super::call::{Answer, LibraryCall};
use super::heap;
use crate::machine::{Pace, Unwind};
use crate::memory::{Datum, Intent};
use crate::report::Kind;

/// The next line of a stream, with its delimiter. At the end there is none.
fn next_line(
    call: &mut LibraryCall,
    delimiter: i32,
    stream: u64,
) -> Result<Option<Vec<u8>>, Unwind> {
    let mut buffer = [0_u64; 2];
    let [address, size] = [0, 1].map(|index| &raw mut buffer[index] as u64);
    let length = call.call_host(
        functions::getdelim as _,
        &[address, size, delimiter as u64, stream],
        Pace::MayBlock,
    )? as i64;
    Ok(Some(heap::take(call, buffer[0], length.max(0) as u64)?).filter(|_| length >= 0))
}

pub fn getdelim(call: &mut LibraryCall) -> Answer {
    let delimiter = call.int(2);
    read_line(call, delimiter, 3)
}

pub fn read_line(call: &mut LibraryCall, delimiter: i32, stream: usize) -> Answer {
    /// As in glibc.
    const FIRST_SIZE: u64 = 120;
    let (line, capacity, stream) = (call.pointer(0), call.pointer(1), call.pointer(stream));
    call.check_stream(stream, Kind::UseAfterFree);
    let mut buffer = call.load(line, 8).pointer();
    let size = if buffer.address == 0 {
        0
    } else {
        call.load(capacity, 8).bits as u64
    };
    let text = next_line(call, delimiter, stream.address)?;
    let needed = text.as_ref().map_or(0, Vec::len) as u64 + 1;
    if needed > size {
        let size = needed.max(2 * size).max(FIRST_SIZE);
        buffer = heap::resize(call, buffer, size)?;
        call.store(line, 8, buffer.into());
        call.store(capacity, 8, size.into());
    }
    let Some(mut text) = text else {
        return Ok(u64::MAX.into());
    };
    text.push(0);
    let site = call.reach(buffer, needed, Intent::Write);
    call.cpu.write_bytes(site, &text);
    Ok((needed - 1).into())
}

pub fn gets(call: &mut LibraryCall) -> Answer {
    let to = call.pointer(0);
    let Some(mut line) = next_line(call, b'\n'.into(), quad_host::process::standard_input())?
    else {
        return Ok(Datum::default());
    };
    line.pop_if(|last| *last == b'\n');
    line.push(0);
    let site = call.reach(to, line.len() as u64, Intent::Write);
    call.cpu.write_bytes(site, &line);
    Ok(to.into())
}
