//! What each pass is for, in a learner's words.

#[rustfmt::skip]
const PURPOSES: &[(&str, &str)] = &[
    ("", "The function as the front end made it. Every variable is in a stack slot."),
    (super::COPY, "Between its stages, the optimiser copies the function, and leaves out what cannot be reached."),
    ("split", "Splits the structs that travel in registers into their members."),
    ("landings", "Gives each target of a computed goto a block of its own to land in."),
    ("promote", "Turns variables into values. Where paths meet, a variable becomes a parameter of the block."),
    ("scalarize", "Splits structs, unions and small arrays into separate variables."),
    ("stand-in", "Passes a copy of a local struct to a call, so that the struct itself can be split."),
    ("simplify", "Folds constants, applies algebra, reuses values that are already known, and drops decided branches."),
    ("library", "Does the work of small library calls, such as memcpy of a few bytes, in place."),
    ("object-size", "Answers questions about the sizes of objects, where the answer is exact."),
    ("settle-size", "Answers the questions about sizes that are still open."),
    ("fortified", "Drops the size check of a library call that cannot fail it."),
    ("settle", "Answers no wherever the program still asks whether something is a constant."),
    ("dead-code", "Removes instructions whose results nothing uses."),
    ("dead-stores", "Removes stores that nothing reads."),
    ("tidy", "Merges a block with its only successor, and skips empty blocks."),
    ("recursion", "Turns a function's last call of itself into a loop."),
    ("inline", "Puts the body of a small function, or of one with a single caller, in place of its call."),
    ("unroll", "Replaces a loop of a few turns with copies of its body."),
    ("thread", "Sends an edge past a branch whose outcome is known on that edge."),
    ("bytes", "Finds a load or a byte swap that is written byte by byte."),
    ("returns", "Merges the function's returns into one."),
    ("cases", "Turns a chain of tests of one value into a switch."),
    ("divide", "Multiplies and shifts in place of dividing by a constant."),
    ("rotate", "Moves a loop's test to its bottom, which saves a jump in each turn."),
    ("widen", "Makes a loop's counter as wide as an address, so that it need not be extended in each turn."),
    ("hoist", "Moves what is the same in every turn out of the loop."),
    ("carry", "Keeps a word of memory in a register while a loop runs."),
    ("vectorize", "Makes a loop over arrays work on several elements at once."),
    ("factor", "Does once what every arm of a branch in a loop does, before the branch or after it."),
    ("unswitch", "Makes a test that is the same in every turn once, to choose between two copies of the loop."),
    ("loop-calls", "Calls memset or memcpy in place of a loop that only fills or copies an array."),
    ("vectorize-straight", "Does like operations on neighbouring memory at once, in code that has no loop."),
    ("repeat", "Puts several copies of a loop's body between two jumps to its top."),
    ("strength", "Steps a pointer through an array, in place of multiplying an index in each turn."),
    ("reassociate", "Regroups a sum, so that less of it has to wait for the operand that is ready last."),
    ("recipes", "Spells each operation on vectors in the instructions that the processor has."),
    ("masks", "Keeps the masks of AVX-512 in their own registers, and combines them there."),
    ("setjmp-variables", "Keeps in memory the variables that must survive a longjmp back to this function."),
    ("setjmp-values", "Saves in memory the other values that are alive across a call of setjmp."),
    ("mirror", "Keeps a copy of each variable in the frame, where a debugger can find it."),
    ("recycle", "Takes from a register what the loop's last turn has stored, in place of loading it."),
    ("select", "Turns a small branch into a choice between two values, which needs no jump."),
    ("sink", "Moves a computation into the block that needs it, so that other paths are spared it."),
    ("delay", "Moves instructions down to their first uses, so that fewer values are alive at once."),
];

pub fn purpose(pass: &str) -> &'static str {
    let row = PURPOSES.iter().find(|&&(name, _)| name == pass);
    row.map_or("", |&(_, purpose)| purpose)
}

#[test]
fn every_pass_says_what_it_does() {
    for pass in quad_opt::PASSES {
        assert_ne!(purpose(pass.name), "", "'{}' has no row", pass.name);
    }
}
