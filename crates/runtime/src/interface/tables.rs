//! The constant tables in which a checked file describes itself. They link to each other by distances, and so need no
//! relocations. Each is made of 32-bit words.

use core::marker::PhantomData;

use quad_fault::Checks;
use quad_fault::words::Class;

/// The distance from itself to a `T`, or zero for none.
#[repr(transparent)]
pub struct Link<T>(i32, PhantomData<T>);

impl<T: 'static> Link<T> {
    pub fn get(&self) -> Option<&'static T> {
        let address = (&raw const self.0 as usize).wrapping_add_signed(self.0 as isize);
        // SAFETY: a link cannot be made or moved, so this one is in a table of the compiler's, as its target is.
        (self.0 != 0).then(|| unsafe { &*(address as *const T) })
    }
}

/// A count, and then that many items.
#[repr(C)]
pub struct List<T> {
    count: u32,
    items: [T; 0],
}

impl<T: 'static> Link<List<T>> {
    pub fn items(&self) -> &'static [T] {
        match self.get() {
            // SAFETY: the compiler has written that many items there.
            Some(list) => unsafe {
                core::slice::from_raw_parts(list.items.as_ptr(), list.count as usize)
            },
            None => &[],
        }
    }
}

pub type Text = Link<List<u8>>;

impl Text {
    pub fn as_str(&self) -> &'static str {
        core::str::from_utf8(self.items()).unwrap_or("?")
    }
}

/// What the runtime is asked to do. The arguments follow each name, and `a`, `b` and `detail` are the [`Site`]'s.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Task {
    /// Nothing: it is a place for reports to name.
    Place,
    /// It is the [`Frame::site`](super::Frame::site) of a call, and `detail` is a [`Signature`]. If the callee has a contract,
    /// `a` is its [number](crate::contracts::number), and `(frame)` checks the arguments. `setjmp` has the stack pointer too.
    Call,

    /// `(address, identity, size)`: the quick check has failed. `a` is the size of the elements that are indexed.
    Access,
    /// `(address, start, identity)`: an access of `a` bytes is outside the `b` bytes of the array member at `start`.
    /// `detail` is a [`Member`].
    OutsideMember,
    /// `(offset)`: an access of `a` bytes is outside the [`Variable`] in `detail`, or writes to it though it is constant.
    OutsideVariable,
    /// `(address)`: an access of `a` bytes is not aligned to `b`.
    Misaligned,
    /// `(address)`: an access of `a` bytes is near address zero. This is for code that has no identities.
    Null,
    /// `(left, its identity, right, its identity)`: two pointers are ordered, or if `a` is 1 subtracted.
    Apart,
    /// `(destination, source)`: the `a` bytes of a `memcpy` overlap.
    Overlap,

    /// `(pointer)` gives an identity for a pointer that was made from an integer.
    IdentifyInteger,
    /// `(address, cell)` gives the identity of the global at `address`, and remembers it in `cell`.
    IdentifyGlobal,
    /// `(pointer, identity)` gives a real identity in place of one that may be garbage.
    Identify,
    /// `(identity, start)` gives the identity of the array member of `b` bytes at `start`. `detail` is a [`Member`].
    Narrow,
    /// `(identity)` gives that of the whole object around a member.
    Widen,
    /// `(the low half of an identity)` ends the members of a local object that has died.
    EndMembers,
    /// `(address, size)` gives the identity of a new array on the stack. `detail` is a [`Variable`].
    Allocate,
    /// `(low, high)` ends the objects in that part of the stack.
    Release,

    /// `(address)` gives the mask of the `a` bytes there, whose shadow is not zero.
    Decode,
    /// `(address, mask)` gives the shadow for the `a` bytes that have just been stored there.
    Encode,
    /// `(value)`: something undefined is read from offset `a` of the [`Variable`] in `detail`.
    Blame,
    /// `()`: the [`Text`] in `detail` depends on an undefined value.
    Undefined,
    /// `(left, right, their masks together)`: the same, if those bits could change the [`Relation`] `a` between integers of `b` bits.
    UndefinedComparison,
    /// `(pointer)`: the same, if this pointer holds a pattern.
    UndefinedPointer,
    /// `(address, size)` makes the bytes of the [`Variable`] in `detail` undefined.
    Unset,
    /// `(address, size)` makes the bytes defined.
    Set,
    /// `(destination, source, size)` copies both shadows. `source` may be [`NO_SHADOWS`](super::NO_SHADOWS).
    CopyShadows,

    /// `(left's mask, right's mask, left, right)`: arithmetic of `b` bits fails the check whose number is `a`. `detail` is the
    /// operator's [`Text`]. For 128 bits it only may fail, and has `(both masks, left's high half, left, right, right's high half)`.
    Arithmetic,
    /// `(mask, bits)`: a float of `a` bits does not fit in an integer of `b` bits.
    FloatCast,
    Unreachable,
    /// `()`: there are no steps left.
    OutOfSteps,

    /// `(the function's address, its first pointer arguments)`: the caller's stamp is not for this function, whose
    /// [`Signature`] is in `detail`. Gives the frame to take companions from.
    Enter,
    /// `(the caller's frame)`: the function ends without the value that it should return.
    NoResult,
    /// `(frame, result)` comes after a call whose callee may not be checked, and puts the result's companion in the frame.
    /// The site is like that of the call.
    AfterCall,
    /// `(identity)`: inline assembly has had a pointer into this object.
    Believe,
    /// `(list, the caller's frame)` is `va_start`, after `a` values.
    StartList,
    /// `(list)` is `va_arg` of the [`Class`] `a`, and gives the companion.
    NextInList,
    /// `(the caller's frame)`: `main` returns.
    EndMain,
    /// `(arguments, default)` is one of valgrind's client requests, and gives its answer.
    ClientRequest,
    /// `(mask, number)`: a value fails the check whose number is `a`.
    Violation,
    /// `(size)`: a large array is about to be made on the stack.
    Reserve,
    /// `(address)` gives the identity of this thread's copy of the [`Variable`] in `detail`.
    IdentifyThreadLocal,
    /// `(pointer)` gives a mask of ones if the pointer holds a pattern.
    MaskOfPointer,
}

/// What a comparison asks, or the opposite.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Equality,
    Less,
    Greater,
}

#[repr(C)]
pub struct Site {
    pub line: u32,
    pub column: u16,
    pub task: Task,
    pub flags: u8,
    pub context: Link<Context>,
    pub a: u32,
    pub b: u32,
    /// What this is depends on the task.
    pub detail: Link<()>,
}

impl Site {
    /// The access is a write.
    pub const WRITES: u8 = 1;
    /// The arithmetic or the integer is signed.
    pub const SIGNED: u8 = 2;
    /// The frame holds the values of the call's arguments, after their companions.
    pub const HAS_VALUES: u8 = 4;
    /// The call's result is used.
    pub const USES_RESULT: u8 = 8;
    /// The runtime is told of the call before it is made, though the callee may have no contract.
    pub const IS_ANNOUNCED: u8 = 16;

    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn context(&self) -> &'static Context {
        self.context.get().expect("a site has a context")
    }

    /// # Safety
    ///
    /// `T` must be what the site's task says.
    pub unsafe fn detail<T: 'static>(&self) -> &Link<T> {
        // SAFETY: all links are alike.
        unsafe { &*(&raw const self.detail).cast() }
    }
}

/// What many sites share.
#[repr(C)]
pub struct Context {
    pub file: Link<File>,
    pub function: Link<Function>,
    /// The call that this code was inlined into.
    pub inlined_at: Link<Site>,
    checks: [u32; 2],
    recovers: [u32; 2],
}

impl Context {
    pub fn checks(&self) -> Checks {
        joined(self.checks)
    }

    /// The checks after whose reports the program goes on.
    pub fn recovers(&self) -> Checks {
        joined(self.recovers)
    }
}

fn joined([low, high]: [u32; 2]) -> Checks {
    Checks(u64::from(high) << 32 | u64::from(low))
}

#[repr(C)]
pub struct File {
    /// As messages give it.
    pub name: Text,
    /// The compiler's working folder.
    pub folder: Text,
    /// Present if the text came from no file.
    pub text: Text,
    pub is_system: u32,
    /// Of its name.
    pub hash: u32,
}

#[repr(C)]
pub struct Function {
    pub name: Text,
    /// Those whose values are below its frame.
    pub parameters: Link<List<Parameter>>,
    /// One that calls nothing may do without.
    pub has_frame: u32,
}

#[repr(C)]
pub struct Parameter {
    pub name: Text,
    pub shape: Link<Shape>,
}

#[repr(C)]
pub struct Signature {
    /// Of the result and the fixed arguments, in 24 bits.
    pub hash: u32,
    /// The result, and then each value that is passed.
    pub classes: Link<List<Class>>,
    /// How many of those values are fixed, or `u32::MAX` if there can be no more.
    pub fixed: u32,
    /// Of the callee, if it is called by name.
    pub name: Text,
}

#[repr(C)]
pub struct Variable {
    pub origin: u32,
    pub size: u32,
    /// Empty for a temporary or a literal.
    pub name: Text,
    /// Such as `int scores[10]`.
    pub declaration: Text,
    pub site: Link<Site>,
    pub shape: Link<Shape>,
    pub storage: Storage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Storage {
    Local,
    ConstantLocal,
    /// From `alloca`, or of variable length.
    StackArray,
    Static,
    ConstantStatic,
    StringLiteral,
    /// The largest local of a function whose frame is huge. A [`Unit`] lists it with the address of that function.
    LargestLocal,
}

#[repr(C)]
pub struct Member {
    pub name: Text,
    /// For the last one in a struct, which may be longer than it says: how much padding follows. Or `u32::MAX`.
    pub padding: u32,
}

/// What reports need to know of a type.
#[repr(C)]
pub struct Shape {
    pub form: Form,
    pub size: u32,
    pub element: Link<Shape>,
    /// Sorted by offset.
    pub parts: Link<List<Part>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Form {
    Other,
    Signed,
    Unsigned,
    Character,
    Float,
    Pointer,
    /// A pointer to `char`.
    String,
    Array,
    Struct,
}

#[repr(C)]
pub struct Part {
    pub offset: u32,
    pub name: Text,
    pub shape: Link<Shape>,
}

/// The head of a file's tables.
#[repr(C)]
pub struct Contents {
    pub size: u32,
    pub variables: Link<List<Link<Variable>>>,
    /// One for each global that the [`Unit`] lists.
    pub globals: Link<List<Link<Variable>>>,
    checks: [u32; 2],
}

impl Contents {
    /// Those that any function has.
    pub fn checks(&self) -> Checks {
        joined(self.checks)
    }
}

/// The part of a file's description that the linker fills in.
#[repr(C)]
pub struct Unit {
    pub contents: &'static Contents,
    pub pointer_count: usize,
    /// The address of each global. Then, for each pointer that static data starts with, its own address and that of the
    /// global that it belongs to.
    pub addresses: [usize; 0],
}
