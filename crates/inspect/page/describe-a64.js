// Says in a sentence what an AArch64 instruction does, and what its addressing mode means.

/**
 * `$1` to `$4` are the operands, each with any shift or extension that follows it. `$B` is the size of an access, and `$C` the
 * condition. The first row that fits is taken.
 * @type {[RegExp, string][]}
 */
const A64 = [
  [/^movk$/, "Puts $2 in sixteen bits of $1, and keeps the rest."],
  [/^(mov[iz]?|fmov)$/, "Copies $2 to $1."],
  [/^adrp$/, "Puts in $1 the address of the 4 KB page that holds $2. The next instruction supplies the rest."],
  [/^adr$/, "Puts the address of $2 in $1."],
  [/^ldp/, "Loads $1 and $2 from neighbouring places in memory."],
  [/^stp$/, "Stores $1 and $2 in neighbouring places in memory."],
  [/^lda?x[rp]/, "Loads $1, and watches that memory for the exclusive store that follows."],
  [/^stlxp$/, "Stores $2 and $3 unless the memory has changed since the exclusive load, and sets $1 to 0 if it has stored."],
  [/^stl?xr/, "Stores $2 unless the memory has changed since the exclusive load, and sets $1 to 0 if it has stored."],
  [/^ldar/, "Loads $1 atomically, before any later access."], [/^stlr/, "Stores $1 atomically, after every earlier access."],
  [/^ldrs/, "Loads $B into $1, filling the new bits with its sign."],
  [/^ldr/, "Loads $B into $1."], [/^str/, "Stores $B from $1."],
  [/^f?adds?$/, "Puts $2 plus $3 in $1."], [/^adc/, "Puts $2 plus $3 plus the carry in $1."],
  [/^f?subs?$/, "Puts $2 minus $3 in $1."], [/^sbc/, "Puts $2 minus $3 minus the borrow in $1."],
  [/^f?negs?$/, "Puts minus $2 in $1."], [/^f?abs$/, "Puts the magnitude of $2 in $1."],
  [/^(f?mul|[su]mull2?)$/, "Puts $2 times $3 in $1."], [/^[su]mulh$/, "Puts the high half of $2 times $3 in $1."],
  [/^(f?madd|[su]maddl)$/, "Puts $4 plus $2 times $3 in $1."], [/^(f?msub|[su]msubl)$/, "Puts $4 minus $2 times $3 in $1."],
  [/^fnmsub$/, "Puts $2 times $3 minus $4 in $1."], [/^mneg$/, "Puts minus $2 times $3 in $1."],
  [/^f?mla$/, "Adds $2 times $3 to $1."], [/^fmls$/, "Takes $2 times $3 from $1."],
  [/^([su]max|fmaxnm)$/, "Puts the larger of $2 and $3 in $1."], [/^([su]min|fminnm)$/, "Puts the smaller of $2 and $3 in $1."],
  [/^sdiv$/, "Puts $2 divided by $3, as signed numbers, in $1."], [/^udiv$/, "Puts $2 divided by $3, as unsigned numbers, in $1."],
  [/^fdiv$/, "Puts $2 divided by $3 in $1."], [/^fsqrt$/, "Puts the square root of $2 in $1."],
  [/^ands?$/, "Puts in $1 the bits that are set in both $2 and $3."], [/^bic$/, "Puts in $1 the bits of $2 that are not set in $3."],
  [/^orr$/, "Puts in $1 the bits that are set in $2 or in $3."], [/^orn$/, "Puts in $1 the bits that are set in $2 or clear in $3."],
  [/^eor$/, "Puts in $1 the bits in which $2 and $3 differ."], [/^eon$/, "Puts in $1 the bits in which $2 and $3 agree."],
  [/^(mvn|movn)$/, "Puts $2 in $1, with every bit flipped."],
  [/^(lsl|shl)$/, "Puts $2 shifted left by $3 bits in $1."],
  [/^(lsr|ushr)$/, "Puts $2 shifted right by $3 bits in $1, filling with zeros."],
  [/^(asr|sshr)$/, "Puts $2 shifted right by $3 bits in $1, keeping its sign."],
  [/^ror$/, "Puts $2 rotated right by $3 places in $1."],
  [/^extr$/, "Joins $2 and $3, and puts in $1 the bits that start at bit $4."],
  [/^sxt/, "Copies the low part of $2 to the wider $1, filling the new bits with its sign."],
  [/^uxt/, "Copies the low part of $2 to the wider $1, filling the new bits with zeros."],
  [/^[su]bfx$/, "Puts in $1 the $4 bits of $2 that start at bit $3."],
  [/^[su]bfiz$/, "Puts the low $4 bits of $2, shifted left by $3, in $1."],
  [/^bfi$/, "Replaces the $4 bits of $1 that start at bit $3 with the low bits of $2."],
  [/^bfxil$/, "Replaces the low $4 bits of $1 with those of $2 that start at bit $3."],
  [/^clz$/, "Puts in $1 the number of zeros above the highest set bit of $2."],
  [/^cls$/, "Puts in $1 the number of bits below the sign of $2 that repeat it."], [/^cnt$/, "Puts in $1 the number of set bits in $2."],
  [/^rbit$/, "Puts the bits of $2 in $1, in the opposite order."], [/^rev/, "Puts the bytes of $2 in $1, in the opposite order."],
  [/^(cmp|fcmpe?)$/, "Compares $1 with $2, and sets the flags for the next conditional instruction."],
  [/^cmn$/, "Compares $1 with minus $2, and sets the flags for the next conditional instruction."],
  [/^ccm[pn]$/, "Compares $1 with $2 if the last comparison found $C, and otherwise sets the flags to $3."],
  [/^tst$/, "Sets the flags from the bits that $1 and $2 have in common."],
  [/^f?csel$/, "Puts $2 in $1 if the last comparison found $C, and otherwise $3."],
  [/^csinc$/, "Puts $2 in $1 if the last comparison found $C, and otherwise $3 plus 1."],
  [/^csinv$/, "Puts $2 in $1 if the last comparison found $C, and otherwise $3 with every bit flipped."],
  [/^csneg$/, "Puts $2 in $1 if the last comparison found $C, and otherwise minus $3."],
  [/^cset$/, "Sets $1 to 1 if the last comparison found $C, and otherwise to 0."],
  [/^csetm$/, "Sets $1 to −1 if the last comparison found $C, and otherwise to 0."],
  [/^cinc$/, "Puts $2 in $1, plus 1 if the last comparison found $C."], [/^cneg$/, "Puts $2 in $1, negated if the last comparison found $C."],
  [/^b$/, "Jumps to $1."], [/^b\./, "Jumps to $1 if the last comparison found $C."], [/^br$/, "Jumps to the address in $1."],
  [/^cbz$/, "Jumps to $2 if $1 is zero."], [/^cbnz$/, "Jumps to $2 unless $1 is zero."],
  [/^tbz$/, "Jumps to $3 if bit $2 of $1 is clear."], [/^tbnz$/, "Jumps to $3 if bit $2 of $1 is set."],
  [/^bl$/, "Puts the return address in x30 and jumps to $1. The first arguments are in x0 to x7."],
  [/^blr$/, "Puts the return address in x30 and jumps to the address in $1. The first arguments are in x0 to x7."],
  [/^ret$/, "Goes back to the address in x30. A result is in x0, or v0 if it is a float."],
  [/^[su]cvtf$/, "Converts the integer $2 to a float in $1."],
  [/^fcvtz/, "Converts the float $2 to an integer in $1, dropping the fraction."],
  [/^fcvt/, "Converts $2 to another floating format in $1."], [/^frint/, "Puts $2, rounded to a whole number, in $1."],
  [/^dup$/, "Copies $2 to every lane of $1."], [/^(ins|umov)$/, "Copies $2 to $1."],
  [/^bsl$/, "Where $1 has ones, it gets the bits of $2, and elsewhere those of $3."],
  [/^f?cmeq$/, "Fills $1 with ones where $2 equals $3, and with zeros elsewhere."],
  [/^(f?cmgt|cmhi)$/, "Fills $1 with ones where $2 is greater than $3, and with zeros elsewhere."],
  [/^(f?cmge|cmhs)$/, "Fills $1 with ones where $2 is at least $3, and with zeros elsewhere."],
  [/^[su]shl$/, "Puts $2 shifted left by $3 bits in $1, or right if that is negative."],
  [/^[su]shll2?$/, "Puts $2, widened and shifted left by $3 bits, in $1."],
  [/^[su]add[lw]2?$/, "Puts $2 plus $3 in the wide lanes of $1."], [/^[su]subl2?$/, "Puts $2 minus $3 in the wide lanes of $1."],
  [/^sqxtu?n2?$/, "Puts in the narrow lanes of $1 the nearest to $2 that fits."], [/^uabd$/, "Puts the distance between $2 and $3 in $1."],
  [/^addp$/, "Adds neighbours in $2 and in $3, and puts the sums in $1."], [/^uaddlp$/, "Adds neighbours in $2, and puts the wider sums in $1."],
  [/^addv$/, "Puts the sum of all the lanes of $2 in $1."],
  [/^uzp1$/, "Puts the even lanes of $2, and then of $3, in $1."], [/^uzp2$/, "Puts the odd lanes of $2, and then of $3, in $1."],
  [/^zip1$/, "Interleaves the low halves of $2 and $3 in $1."], [/^zip2$/, "Interleaves the high halves of $2 and $3 in $1."],
  [/^trn1$/, "Interleaves the even lanes of $2 and $3 in $1."], [/^trn2$/, "Interleaves the odd lanes of $2 and $3 in $1."],
  [/^ext$/, "Joins $2 and $3, and puts in $1 the bytes that start at byte $4."], [/^tbl$/, "Fills $1 with the bytes of $2 that $3 chooses."],
  [/^mrs$/, "Copies the system register $2 to $1."], [/^msr$/, "Copies $2 to the system register $1."],
  [/^d[ms]b$/, "Lets no access to memory pass this point."], [/^isb$/, "Makes the processor fetch the instructions that follow anew."],
  [/^prfm$/, "Asks for memory to be brought into the cache."], [/^svc$/, "Makes the system call whose number is in x8."],
  [/^nop$/, "Does nothing."], [/^(hint|yield)$/, "Gives the processor a hint, which it may ignore."],
  [/^xpaclri$/, "Takes the signature off the return address in x30."],
  [/^paciasp$/, "Signs the return address in x30."], [/^autiasp$/, "Checks the signature of the return address in x30."],
  [/^bti$/, "Marks a place where an indirect jump may land."], [/^brk$/, "Stops the program; control should never get here."],
];

/** @type {Record<string, string>} */
const A64_CONDITIONS = {
  eq: "equal, or zero", ne: "not equal, or not zero", lt: "less (signed)", le: "less or equal (signed)", gt: "greater (signed)",
  ge: "greater or equal (signed)", lo: "lower (unsigned)", ls: "lower or the same (unsigned)", hi: "higher (unsigned)",
  hs: "higher or the same (unsigned)", mi: "a negative result, or a smaller float", pl: "a result that is not negative",
  vs: "overflow, or a NaN", vc: "no overflow, or no NaN",
};

/** What is done to a register on its way in. @type {Record<string, string>} */
const MODIFIERS = {
  lsl: "shifted left by", lsr: "shifted right by", asr: "shifted right, with its sign, by", ror: "rotated right by",
  sxt: "widened with its sign", uxt: "widened with zeros",
};

/** By the letter that ends a mnemonic, or that starts a register's name. @type {Record<string, string>} */
const WIDTHS = { b: "1 byte", h: "2 bytes", w: "4 bytes", s: "4 bytes", x: "8 bytes", d: "8 bytes", q: "16 bytes" };

/** The operands in words, each joined with what modifies it. @param {string[]} operands */
function inWords(operands) {
  /** @type {string[]} */
  const names = [];
  for (const operand of operands) {
    const [, modifier, count] = /^(lsl|lsr|asr|ror|[su]xt)[bhwx]?(?: #(\d+))?$/.exec(operand) ?? [];
    const amount = count ? `${modifier.endsWith("xt") ? ", then shifted left by" : ""} ${count}` : "";
    if (modifier) names.push(`${names.pop()} (${MODIFIERS[modifier]}${amount})`);
    else names.push(operand.replace(/^#/, "").replace(/^[wx]zr$/, "zero").replace(/^:\w*lo12\w*:(.*)/, "the low twelve bits of the address of $1")
      .replace(/^:got:(.*)/, "the entry for $1 in the table of addresses that the loader fills"));
  }
  return names;
}

/** What the memory operand means, or nothing if there is none. @param {string} operands */
function addressingMode(operands) {
  const [whole, inside, movesFirst, step] = /\[([^\]]*[a-z][^\]]*)\](!)?(?:, #(-?\d+))?/.exec(operands) ?? [];
  if (whole === undefined) return "";
  const [base, offset] = inWords(inside.split(", "));
  const sum = [base, offset].filter(Boolean).join(" + ").replace("+ -", "− ");
  const role = base === "sp" || base === "x29" ? ", in the stack frame" : /^[wx]/.test(offset ?? "") ? ", as for an element of an array" : "";
  const change = movesFirst ? ` ${base} keeps that address.` : step ? ` Afterwards ${base} moves by ${step}.` : "";
  return ` ${whole} is the memory at the address ${sum}${role}.${change}`;
}

/** @param {string} text */
export function describeA64(text) {
  const [code, variable] = text.replace(/ \/\/ .*/, "").split(/\s+# /);
  const [, mnemonic = "", rest = ""] = /^(\S+)\s*(.*)$/.exec(code.trim()) ?? [];
  const names = inWords(rest.split(/,\s*(?![^[]*\])/));
  const sentence = A64.find(([pattern]) => pattern.test(mnemonic))?.[1] ?? `Runs the instruction ${mnemonic}.`;
  /** @type {Record<string, string>} */
  const words = {
    ...Object.fromEntries(names.entries()),
    B: WIDTHS[/^(?:ldrs?|str)([bhw])$/.exec(mnemonic)?.[1] ?? rest[0]],
    C: A64_CONDITIONS[mnemonic.split(".")[1] ?? names.at(-1)],
  };
  const filled = sentence.replace(/\$(\w)/g, (_, key) => words[/\d/.test(key) ? String(key - 1) : key] ?? "its operand");
  const lanes = /^v\S+\.\d/.test(rest) ? " It works on each lane of the vectors." : "";
  const half = /[lw]2$/.test(mnemonic) ? " It takes the high half of the narrow lanes." : "";
  return filled + lanes + half + addressingMode(rest) + (variable ? ` That is the variable ${variable}.` : "");
}
