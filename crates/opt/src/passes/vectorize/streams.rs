//! Sorts the loads and stores of a loop into *streams*: those whose addresses are a constant apart on every turn.
//!
//! ```c
//! for (i = 0; i < n; i++) mono[i] = stereo[2 * i] + stereo[2 * i + 1];    // two streams
//! ```
//!
//! Where a stream's stride is a few elements, its accesses are *interleaved*. Each load then reads whole vectors and picks its
//! own lanes from them. Stores wait until the last of them has its value, and together write whole vectors.

use quad_ir::Function;

use super::flatten::Transfer;
use super::obstacle::Obstacle;
use crate::support::loops::counted::CountedLoop;
use crate::support::loops::linear::Linear;

/// The most elements in a stride.
const MOST_MEMBERS: i64 = 8;
/// Addresses that are further apart than this are not counted from one base.
const FARTHEST: i64 = 1 << 28;

pub struct Access {
    pub transfer: Transfer,
    pub stream: usize,
    /// In bytes from the stream's address.
    pub offset: i64,
    /// Where the group of interleaved elements starts that this one is in.
    pub group_offset: i64,
    /// The access at whose place in the body this one happens.
    pub position: usize,
}

impl Access {
    pub fn size(&self) -> i64 {
        self.transfer.lane.size().into()
    }
}

pub struct Streams {
    pub addresses: Vec<Linear>,
    /// In the order of the body.
    pub accesses: Vec<Access>,
    /// Some vector load reads past the last element that its turns need, up to the first that the next turn does.
    pub reads_ahead: bool,
}

impl Streams {
    pub fn of(
        function: &Function,
        counted: &CountedLoop,
        transfers: &[Transfer],
    ) -> Result<Streams, Obstacle> {
        let mut streams = Streams {
            addresses: Vec::new(),
            accesses: Vec::new(),
            reads_ahead: false,
        };
        for &transfer in transfers {
            let address = counted
                .linear(function, transfer.address)
                .ok_or(Obstacle::IrregularAddress)?;
            streams.add(function, transfer, address);
        }
        for index in 0..transfers.len() {
            streams.drop_needless_guard(index);
        }
        for index in 0..transfers.len() {
            streams.find_group(index)?;
        }
        Ok(streams)
    }

    pub fn stride(&self, access: &Access) -> i64 {
        self.addresses[access.stream].stride
    }

    fn add(&mut self, function: &Function, transfer: Transfer, address: Linear) {
        let distance = |known: &Linear| address.constant.wrapping_sub(known.constant);
        let is_near = |known: &Linear| {
            known.is_parallel_to(function, &address)
                && (-FARTHEST..FARTHEST).contains(&distance(known))
        };
        let stream = self.addresses.iter().position(is_near).unwrap_or_else(|| {
            self.addresses.push(address.clone());
            self.addresses.len() - 1
        });
        let offset = distance(&self.addresses[stream]) + i64::from(transfer.offset);
        self.accesses.push(Access {
            transfer,
            stream,
            offset,
            group_offset: offset,
            position: self.accesses.len(),
        });
    }

    /// Memory that every turn touches can be loaded in every lane.
    fn drop_needless_guard(&mut self, index: usize) {
        let load = &self.accesses[index];
        let covers = |other: &Access| {
            other.transfer.guard.is_none()
                && other.stream == load.stream
                && other.offset <= load.offset
                && load.offset + load.size() <= other.offset + other.size()
        };
        if !load.transfer.is_store && self.accesses.iter().any(covers) {
            self.accesses[index].transfer.guard = None;
        }
    }

    fn find_group(&mut self, index: usize) -> Result<(), Obstacle> {
        let access = &self.accesses[index];
        let Transfer {
            is_store, guard, ..
        } = access.transfer;
        let stride = self.stride(access);
        let size = access.size();
        match stride {
            0 if is_store => return Err(Obstacle::SteadyStore),
            _ if guard.is_some() && stride != size && is_store => {
                return Err(Obstacle::ConditionalStore);
            }
            _ if guard.is_some() && stride != size => return Err(Obstacle::ConditionalLoad),
            _ if stride == 0 || stride.abs() == size => return Ok(()),
            _ if stride % size != 0 || stride.abs() / size > MOST_MEMBERS => {
                return Err(Obstacle::Stride);
            }
            _ if access.offset.abs() > FARTHEST => return Err(Obstacle::Stride),
            _ => {}
        }
        let is_alike = |other: &Access| {
            other.stream == access.stream
                && other.size() == size
                && other.transfer.is_store == is_store
                && (other.offset - access.offset) % size == 0
        };
        // Groups are counted from the first element that the loop reaches, so no vector starts before that.
        let along = |offset: i64| offset * stride.signum();
        let mut places = Vec::from_iter(
            self.accesses
                .iter()
                .filter(|other| is_alike(other))
                .map(|other| along(other.offset)),
        );
        places.sort_unstable();
        let mut start = places[0];
        for &place in places
            .iter()
            .take_while(|&&place| place <= along(access.offset))
        {
            if place - start >= stride.abs() {
                start = place;
            }
        }
        let end = start + stride.abs() - size;
        places.retain(|place| (start..=end).contains(place));
        let group_offset = along(start).min(along(end));
        let is_member =
            |other: &Access| is_alike(other) && (start..=end).contains(&along(other.offset));
        let last = self.accesses.iter().rposition(is_member).unwrap_or(index);
        if is_store {
            let is_complete = places
                .iter()
                .copied()
                .eq((start..=end).step_by(size as usize));
            if !is_complete {
                return Err(Obstacle::StoreGaps);
            }
            self.accesses[index].position = last;
        } else {
            self.reads_ahead |= !places.contains(&end);
        }
        self.accesses[index].group_offset = group_offset;
        Ok(())
    }
}
