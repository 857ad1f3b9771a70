//! Remembers a host's replies, so that a machine that runs the same steps again neither reads nor writes again.

use std::collections::BTreeMap;

use super::{Host, Reply, Request};

pub struct Journal<H> {
    pub host: H,
    /// How many requests the host has served.
    served: u64,
    /// The replies that cannot be told from their requests.
    replies: BTreeMap<u64, Reply>,
}

fn usual_reply(request: Request) -> Reply {
    match request {
        Request::Write { bytes, .. } => Reply::Number(bytes.len() as u64),
        _ => Reply::Number(0),
    }
}

impl<H> Journal<H> {
    pub fn new(host: H) -> Self {
        Journal {
            host,
            served: 0,
            replies: BTreeMap::new(),
        }
    }
}

impl<H: Host> Host for Journal<H> {
    fn serve(&mut self, number: u64, request: Request) -> Reply {
        if number < self.served {
            return self
                .replies
                .get(&number)
                .cloned()
                .unwrap_or_else(|| usual_reply(request));
        }
        self.served = number + 1;
        let reply = self.host.serve(number, request);
        if reply != usual_reply(request) {
            self.replies.insert(number, reply.clone());
        }
        reply
    }

    fn must_wait(&self, number: u64, file: i32) -> bool {
        number >= self.served && self.host.must_wait(number, file)
    }
}
