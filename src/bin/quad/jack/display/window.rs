//! The screen and keyboard in a window.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, channel};

use minifb::{InputCallback, Scale, ScaleMode, WindowOptions};
use quad_hack::Screen;
use quad_hack::run::Key;

use super::{Surface, key_for};

const BLACK: u32 = 0x00_00_00;
const WHITE: u32 = 0xff_ff_ff;

pub struct Window {
    window: minifb::Window,
    title: String,
    events: Receiver<Event>,
    /// The keys that are down, latest last. A key that types a character is known by it only after a second event.
    held: Vec<(minifb::Key, Option<Key>)>,
    has_ended: bool,
}

enum Event {
    Key { key: minifb::Key, is_down: bool },
    Character(char),
}

struct Listener(Sender<Event>);

impl InputCallback for Listener {
    fn add_char(&mut self, code: u32) {
        if let Some(character) = char::from_u32(code) {
            let _ = self.0.send(Event::Character(character));
        }
    }

    fn set_key_state(&mut self, key: minifb::Key, is_down: bool) {
        let _ = self.0.send(Event::Key { key, is_down });
    }
}

impl Window {
    /// Returns `None` if there is no display.
    pub fn open(name: &str) -> Option<Window> {
        let title = format!("{name} - Quad");
        let options = WindowOptions {
            resize: true,
            scale: Scale::X2,
            scale_mode: ScaleMode::AspectRatioStretch,
            ..Default::default()
        };
        let mut window =
            minifb::Window::new(&title, Screen::WIDTH, Screen::HEIGHT, options).ok()?;
        let (sender, events) = channel();
        window.set_input_callback(Box::new(Listener(sender)));
        window.set_target_fps(0);
        Some(Window {
            window,
            title,
            events,
            held: Vec::new(),
            has_ended: false,
        })
    }

    fn current(&self) -> Key {
        self.held
            .iter()
            .rev()
            .find_map(|held| held.1)
            .unwrap_or(Key::NONE)
    }

    fn handle(&mut self, event: Event, changes: &mut VecDeque<Key>) {
        let before = self.current();
        match event {
            Event::Key {
                key,
                is_down: false,
            } => self.held.retain(|held| held.0 != key),
            Event::Key { key, .. }
                if self.held.iter().any(|held| held.0 == key) || is_modifier(key) => {}
            Event::Key { key, .. } => self.held.push((key, special_key(key))),
            Event::Character(character) => match (self.held.last_mut(), key_for(character)) {
                (Some((_, key @ None)), typed) => *key = typed,
                // The window system does not know this key, so its release will not be heard of.
                (None, Some(typed)) => changes.extend([typed, Key::NONE]),
                _ => {}
            },
        }
        let after = self.current();
        if after != before {
            // Programs find the end of a keystroke by seeing no key.
            if before != Key::NONE && after != Key::NONE {
                changes.push_back(Key::NONE);
            }
            changes.push_back(after);
        }
    }
}

impl Surface for Window {
    fn read_keys(&mut self, changes: &mut VecDeque<Key>) -> bool {
        while let Ok(event) = self.events.try_recv() {
            if self.has_ended
                && matches!(
                    event,
                    Event::Key {
                        key: minifb::Key::Escape,
                        is_down: true
                    }
                )
                && self.held.is_empty()
            {
                return false;
            }
            self.handle(event, changes);
        }
        self.window.is_open()
    }

    fn draw(&mut self, screen: Screen, ending: Option<&str>) {
        if let Some(ending) = ending
            && !self.has_ended
        {
            self.window
                .set_title(&format!("{}: {ending} (Esc closes)", self.title));
            self.has_ended = true;
        }
        let pixel = |at| {
            if screen.is_black(at % Screen::WIDTH, at / Screen::WIDTH) {
                BLACK
            } else {
                WHITE
            }
        };
        let pixels: Vec<_> = (0..Screen::WIDTH * Screen::HEIGHT).map(pixel).collect();
        // The only failure is a buffer of the wrong size.
        let _ = self
            .window
            .update_with_buffer(&pixels, Screen::WIDTH, Screen::HEIGHT);
    }
}

fn is_modifier(key: minifb::Key) -> bool {
    use minifb::Key::{
        CapsLock, LeftAlt, LeftCtrl, LeftShift, LeftSuper, RightAlt, RightCtrl, RightShift,
        RightSuper,
    };
    [
        LeftShift, RightShift, LeftCtrl, RightCtrl, LeftAlt, RightAlt, LeftSuper, RightSuper,
        CapsLock,
    ]
    .contains(&key)
}

/// The window library's names for these keys are Hack's.
fn special_key(key: minifb::Key) -> Option<Key> {
    Key::named(format!("{key:?}").trim_start_matches("NumPad")).filter(|key| key.0 >= Key::ENTER.0)
}
