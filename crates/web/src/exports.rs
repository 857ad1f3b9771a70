//! What `site/worker.js` calls. It writes a request into the buffer, asks for the answer, and reads that from the buffer.

// Exporting a function under its own name counts as unsafe. Nothing here follows a raw pointer.
#![allow(unsafe_code)]

use std::cell::RefCell;

use quad_base::limits::with_stack;

use crate::Playground;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn now() -> f64;
}

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static PLAYGROUND: RefCell<Playground> = RefCell::new(Playground::new(|| now()));
}

/// Gives the buffer this length, and tells where it is.
#[unsafe(no_mangle)]
extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

#[unsafe(no_mangle)]
extern "C" fn buffer_length() -> usize {
    BUFFER.with_borrow(Vec::len)
}

/// A panic traps, and leaves its message in the buffer.
#[unsafe(no_mangle)]
extern "C" fn answer() {
    std::panic::set_hook(Box::new(|panic| BUFFER.set(panic.to_string().into())));
    let request = BUFFER.take();
    let reply = with_stack(|| PLAYGROUND.with_borrow_mut(|playground| playground.answer(&request)));
    BUFFER.set(reply.into());
}
