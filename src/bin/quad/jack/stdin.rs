//! Standard input as typed text. A game polls the keyboard and must go on when there is nothing to read, so the
//! reading is done by another thread.

use std::collections::VecDeque;
use std::io::{self, IsTerminal, Read};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use quad_hack::input::BYTE_ORDER_MARK;
use quad_hack::run::Typing;

/// How long a file or a pipe is given to deliver more. Input that is ready always arrives in time, so such a run
/// takes the same steps every time.
const PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Stdin {
    /// Standard input is left alone until the program reads the keyboard.
    chunks: Option<Receiver<Vec<u8>>>,
    bytes: VecDeque<u8>,
    is_slow: bool,
    has_begun: bool,
}

impl Stdin {
    fn chunks(&mut self) -> &Receiver<Vec<u8>> {
        self.chunks.get_or_insert_with(|| {
            self.is_slow = io::stdin().is_terminal();
            let (sender, receiver) = sync_channel(1);
            std::thread::spawn(move || {
                let mut buffer = vec![0; 1 << 16];
                while let Ok(length @ 1..) = io::stdin().read(&mut buffer)
                    && sender.send(buffer[..length].to_vec()).is_ok()
                {}
            });
            receiver
        })
    }

    fn receive(&mut self, chunk: Option<Vec<u8>>) -> bool {
        let Some(chunk) = chunk else { return false };
        let mut bytes = &chunk[..];
        if !self.has_begun {
            bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        }
        self.has_begun = true;
        self.bytes.extend(bytes);
        true
    }
}

impl Typing for Stdin {
    fn next(&mut self) -> Option<u8> {
        if self.bytes.is_empty() {
            self.chunks();
            let chunk = if self.is_slow {
                self.chunks().try_recv().ok()
            } else {
                self.chunks().recv_timeout(PATIENCE).ok()
            };
            self.is_slow |= !self.receive(chunk);
        }
        self.bytes.pop_front()
    }

    fn wait(&mut self) -> bool {
        if !self.bytes.is_empty() {
            return true;
        }
        let chunk = self.chunks().recv().ok();
        self.receive(chunk)
    }
}
