// Says in a sentence what an x86-64 instruction does, and what its addressing mode means.

/**
 * `$1`, `$2` and `$3` are the operands in AT&T order, and `$S` is the size. `$L` and `$H` are the registers that hold the low
 * and the high half of a product or a dividend of that size. The first row that fits is taken.
 * @type {[RegExp, string][]}
 */
const X64 = [
  [/^movabsq?$/, "Puts the 64-bit constant $1 in $2."],
  [/^movs[bwl][wlq]$/, "Copies $1 to the wider $2, filling the new bits with its sign."],
  [/^movz[bw][wlq]$/, "Copies $1 to the wider $2, filling the new bits with zeros."],
  [/^movs[sd]$/, "Copies $S from $1 to $2."],
  [/^mov(aps|ups|apd|upd|dqa|dqu)$/, "Copies 16 bytes from $1 to $2."],
  [/^mov[bwlqd]?$/, "Copies $1 to $2$B."],
  [/^lea[lq]?$/, "Computes the address of $1 and puts it in $2, without reading memory."],
  [/^add([bwlq]|[sp][sd])?$/, "Adds $1 to $2$B."],
  [/^adc/, "Adds $1 and the carry to $2."],
  [/^sub([bwlq]|[sp][sd])?$/, "Subtracts $1 from $2$B."],
  [/^sbb/, "Subtracts $1 and the borrow from $2."],
  [/^(imul[bwlq]?|mul[sp][sd])$/, "Multiplies $2 by $1$B."],
  [/^mul/, "Multiplies $L by $1, giving the low half in $L and the high half in $H."],
  [/^div[sp][sd]$/, "Divides $2 by $1$B."],
  [/^idiv/, "Divides $H:$L by $1 as signed numbers, giving the quotient in $L and the remainder in $H."],
  [/^div/, "Divides $H:$L by $1 as unsigned numbers, giving the quotient in $L and the remainder in $H."],
  [/^cwtd$/, "Fills %dx with the sign of %ax, ready for a signed division."],
  [/^(cltd|cdq)$/, "Fills %edx with the sign of %eax, ready for a signed division."],
  [/^(cqto|cqo)$/, "Fills %rdx with the sign of %rax, ready for a signed division."],
  [/^cltq$/, "Widens %eax to %rax, keeping its sign."],
  [/^inc/, "Adds 1 to $1."], [/^dec/, "Subtracts 1 from $1."], [/^neg/, "Negates $1."], [/^not/, "Flips every bit of $1."],
  [/^p?and/, "Keeps in $2 only the bits that are also set in $1."],
  [/^p?or/, "Sets in $2 the bits that are set in $1."],
  [/^p?xor/, "Flips in $2 the bits that are set in $1."],
  [/^s[ah]l/, "Shifts $2 left by $1 bits."],
  [/^sar/, "Shifts $2 right by $1 bits, keeping its sign."],
  [/^shr/, "Shifts $2 right by $1 bits, filling with zeros."],
  [/^ro[lr]/, "Rotates the bits of $2 by $1 places."],
  [/^cmpxchg/, "If $2 equals $L, stores $1 there; otherwise loads it into $L."],
  [/^(cmp|u?comis)/, "Compares $2 with $1, and sets the flags for the next conditional instruction."],
  [/^test/, "Sets the flags from the bits that $1 and $2 have in common."],
  [/^bt/, "Copies bit number $1 of $2 to the carry flag."],
  [/^jmp/, "Jumps to $1."],
  [/^j/, "Jumps to $1 if the last comparison found $C."],
  [/^set/, "Sets $1 to 1 if the last comparison found $C, and otherwise to 0."],
  [/^cmov/, "Copies $1 to $2 if the last comparison found $C."],
  [/^call/, "Pushes the return address and jumps to $1. The first arguments are in %rdi, %rsi, %rdx, %rcx, %r8 and %r9."],
  [/^ret/, "Pops the return address and goes back to the caller. A result is in %rax, or %xmm0 if it is a float."],
  [/^push/, "Moves the stack pointer down 8 bytes and stores $1 there."],
  [/^pop/, "Loads $1 from the top of the stack and moves the stack pointer up 8 bytes."],
  [/^leave/, "Gives up the frame: restores the stack pointer, then the caller's %rbp."],
  [/^cvtsi2/, "Converts the integer $1 to a float in $2."],
  [/^cvtts[sd]2si/, "Converts the float $1 to an integer in $2, dropping the fraction."],
  [/^cvt/, "Converts $1 to another floating format in $2."],
  [/^sqrt/, "Puts the square root of $1 in $2."],
  [/^(bsf|tzcnt)/, "Puts the position of the lowest set bit of $1 in $2."],
  [/^bsr/, "Puts the position of the highest set bit of $1 in $2."],
  [/^bswap/, "Reverses the order of the bytes of $1."],
  [/^xchg/, "Exchanges $1 and $2."], [/^xadd/, "Adds $1 to $2, and leaves the old value in $1."],
  [/^rep/, "Repeats a copy or a fill, %rcx times, at the address in %rdi."],
  [/^fld/, "Pushes a number on the x87's stack, where long double is computed."],
  [/^fi?st/, "Stores the top of the x87's stack."], [/^f/, "Computes with the top of the x87's stack of long doubles."],
  [/^ud2$/, "Stops the program; control should never get here."], [/^endbr64$/, "Marks a place where an indirect jump may land."],
];

/** @type {Record<string, string>} */
const CONDITIONS = {
  e: "equal, or zero", ne: "not equal, or not zero", l: "less (signed)", le: "less or equal (signed)", g: "greater (signed)",
  ge: "greater or equal (signed)", b: "below (unsigned)", be: "below or equal (unsigned)", a: "above (unsigned)",
  ae: "above or equal (unsigned)", s: "a negative result", ns: "a result that is not negative", o: "overflow", no: "no overflow",
  p: "a NaN", np: "no NaN",
};
/** @type {Record<string, string>} */
const SIZES = { b: "1 byte", w: "2 bytes", l: "4 bytes", q: "8 bytes", ss: "a float", sd: "a double", ps: "4 floats", pd: "2 doubles" };

/** @type {Record<string, string[]>} */
const HALVES = { b: ["%al", "%ah"], w: ["%ax", "%dx"], l: ["%eax", "%edx"], q: ["%rax", "%rdx"] };

/** The low and the high register, by the mnemonic's suffix or else by the operand. @param {string} mnemonic @param {string} operand */
function halves(mnemonic, operand) {
  const suffix = /^(?:i?mul|i?div|cmpxchg)([bwlq])$/.exec(mnemonic)?.[1];
  return HALVES[suffix ?? (/^%(e..|r\d+d)$/.test(operand) ? "l" : "q")];
}

/** What a memory operand means, or nothing for another. @param {string} operand */
function addressing(operand) {
  const [, displacement, base, index, scale = "1"] = /^\*?([^(]*)\(([^,)]*)(?:,\s*([^,)]+))?(?:,\s*(\d))?\)$/.exec(operand) ?? [];
  if (displacement === undefined) return operand.startsWith("%fs:") ? ` ${operand} is in this thread's own storage.` : "";
  if (base === "%rip") {
    const [name, table] = displacement.split("@");
    return ` ${operand} is ${table ? `the entry for ${name} in the table of addresses that the loader fills` : name}, found relative to this instruction.`;
  }
  const sum = [base, index && (scale === "1" ? index : `${index} × ${scale}`), displacement].filter(Boolean).join(" + ").replace("+ -", "− ");
  const role = base === "%rbp" || base === "%rsp" ? ", in the stack frame" : index ? ", as for an element of an array" : "";
  return ` ${operand} is the memory at the address ${sum}${role}.`;
}

/** @param {string} text */
export function describeX64(text) {
  const [code, variable] = text.replace(/^lock /, "").split(/\s+# /);
  const [mnemonic, ...rest] = code.trim().split(/\s+/);
  const operands = rest.join(" ").split(/,\s*(?![^(]*\))/).filter(Boolean);
  const names = operands.map((operand) => operand.replace(/^\$/, "").replace(/^\*/, "the address in ").replace("@PLT", ""));
  let sentence = X64.find(([pattern]) => pattern.test(mnemonic))?.[1] ?? `Runs the instruction ${mnemonic}.`;
  if (/^p?xor/.test(mnemonic) && operands[0] === operands[1]) sentence = "Sets $2 to zero: anything exclusive-or itself is zero.";
  if (mnemonic.startsWith("test") && operands[0] === operands[1]) sentence = "Compares $1 with zero, and sets the flags.";
  if (mnemonic.startsWith("imul") && operands.length !== 2) sentence = operands.length === 3 ? "Puts $2 times $1 in $3." : "Multiplies $L by $1 into $H:$L.";
  if (/^(s[ah][lr]|ro[lr])/.test(mnemonic) && names.length === 1) names.unshift("1");
  const size = SIZES[mnemonic.slice(-2)] ?? (/^(sub|imul)$/.test(mnemonic) ? "" : SIZES[mnemonic.slice(-1)]) ?? "";
  const condition = mnemonic.replace(/^(j|set|cmov)/, "");
  const [L, H] = halves(mnemonic, operands[0] ?? "");
  /** @type {Record<string, string>} */
  const words = { ...Object.fromEntries(names.entries()), L, H, S: size, B: size && ` (${size})`, C: CONDITIONS[condition] ?? CONDITIONS[condition.slice(0, -1)] ?? condition };
  const filled = sentence.replace(/\$(\w)/g, (_, key) => words[/\d/.test(key) ? String(key - 1) : key] ?? "its operand");
  return filled + operands.map(addressing).join("") + (variable ? ` That is the variable ${variable}.` : "");
}
