// Says in a sentence what a quadruple, a VM command or a Hack instruction does.
import { describeA64 } from "./describe-a64.js";
import { describeX64 } from "./describe-x64.js";

/** `$1` and `$2` are the operands, and `$R` is the result. @type {Record<string, string>} */
const QUADRUPLES = {
  slot: "Reserves room in the stack frame for a variable or a temporary.",
  load: "Reads the memory at $1 into $R.", store: "Writes $2 to the memory at $1.",
  copy: "Copies $3 bytes from $2 to $1.", fill: "Sets $3 bytes at $1 to $2.",
  offset: "$R is the address $1 plus $2 elements of $3 bytes.", distance: "$R is the number of bytes from $2 to $1.",
  sext: "$R is $1 made wider, with the same sign.", zext: "$R is $1 made wider, filled with zeros.", trunc: "$R is the low bits of $1.",
  stof: "$R is the signed integer $1 as a float.", utof: "$R is the unsigned integer $1 as a float.", fresize: "$R is the float $1 in another size.",
  ftos: "$R is the float $1 as a signed integer.", ftou: "$R is the float $1 as an unsigned integer.",
  ptrtoint: "$R is the pointer $1 as an integer.", inttoptr: "$R is the integer $1 as a pointer.", bitcast: "$R has the same bits as $1.",
  neg: "$R is minus $1.", fneg: "$R is minus $1.", not: "$R is $1 with every bit flipped.",
  select: "$R is $2 if $1 is not zero, and otherwise $3.", alloca: "$R is the address of $1 new bytes on the stack.",
  jump: "Goes on at the block $1. Values in brackets become its parameters.", branch: "Goes to $2 if $1 is not zero, and otherwise to $3.",
  switch: "Goes to the block listed for the value of $1, or else to $2.", return: "Leaves the function, with the result if there is one.",
  call: "Calls a function. Its arguments are in the brackets.", unreachable: "Control never gets here.",
  output: "$R is one of the results of $1.", asm: "Runs inline assembly.",
};
/** @type {Record<string, string>} */
const OPERATORS = {
  add: "plus", sub: "minus", mul: "times", div: "divided by", rem: "modulo", and: "bitwise and", or: "bitwise or", xor: "exclusive-or",
  shl: "shifted left by", lshr: "shifted right, with zeros, by", ashr: "shifted right, with its sign, by",
};
/** @type {Record<string, string>} */
const RELATIONS = { eq: "equals", ne: "differs from", lt: "is less than", le: "is at most", gt: "is greater than", ge: "is at least" };
/** @type {Record<string, string>} */
const CLASSES = { s: " (signed)", u: " (unsigned)", f: " (floats)" };

/** @param {string} text */
function describeQuadruple(text) {
  const [, result = "", operation = "", rest = ""] = /^[+−<>↱↳\s]*(?:(%\d+)(?:: \w+)? = )?([\w.]+)\s*(.*)$/.exec(text) ?? [];
  if (/^b\d+$/.test(operation)) return "Starts a basic block, which is entered only at its top and left only at its bottom.";
  const operands = rest.replace(/ (nooverflow|volatile|unaligned|likely|unlikely)/g, "").split(/, (?![^(]*\))/);
  const [name, kind] = operation in OPERATORS || operation in RELATIONS ? [operation, ""] : [operation.slice(1), CLASSES[operation[0]] ?? ""];
  const promise = rest.includes("nooverflow") ? " C promises that it does not overflow." : "";
  const sentence = QUADRUPLES[operation] ?? (OPERATORS[name] && `$R is $1 ${OPERATORS[name]} $2${kind}.${promise}`)
    ?? (RELATIONS[name] && `$R is 1 if $1 ${RELATIONS[name]} $2${kind}, and otherwise 0.`) ?? "";
  return sentence.replace(/\$([R\d])/g, (_, key) => (key === "R" ? result : operands[key - 1]));
}

/** @type {Record<string, string>} */
const SEGMENTS = {
  constant: "the number #", local: "local variable #", argument: "argument #", static: "the class's static variable #",
  this: "field # of the current object", that: "the array element that pointer 1 points to", temp: "temporary #",
  pointer: "pointer # (0 is the current object, and 1 an array element)",
};
/** @type {Record<string, string>} */
const COMMANDS = {
  push: "Pushes $S on the stack.", pop: "Pops the top of the stack into $S.", add: "Pops two numbers and pushes their sum.",
  sub: "Pops y, then x, and pushes x − y.", neg: "Negates the top of the stack.", not: "Flips every bit of the top of the stack.",
  and: "Pops two words and pushes their bitwise and.", or: "Pops two words and pushes their bitwise or.",
  eq: "Pops two words and pushes true (−1) if they are equal, or false (0).", lt: "Pops y, then x, and pushes true (−1) if x < y, or false (0).",
  gt: "Pops y, then x, and pushes true (−1) if x > y, or false (0).", label: "Names this place $1.", goto: "Jumps to $1.",
  "if-goto": "Pops a word, and jumps to $1 unless it is zero.", function: "Starts $1, and pushes $2 zeros for its local variables.",
  call: "Calls $1 with the top $2 words of the stack as its arguments.",
  return: "Puts the top of the stack in place of the arguments, restores the caller's frame, and goes back.",
};

/** @param {string} text */
function describeCommand(text) {
  const words = text.split(" ");
  return (COMMANDS[words[0]] ?? "").replace(/\$(\w)/g, (_, key) => (key === "S" ? SEGMENTS[words[1]].replace("#", words[2]) : words[key]));
}

/** @type {Record<string, string>} */
const JUMPS = { JGT: "above", JEQ: "equal to", JGE: "at least", JLT: "below", JNE: "not", JLE: "at most" };

/** @param {string} text */
function describeHack(text) {
  const code = text.trim().split(/\s+/).at(-1) ?? "";
  if (code.startsWith("(")) return "Names the address of the next instruction.";
  if (code.startsWith("@")) return `Puts ${code.slice(1)} in A. M then means the word of RAM at that address.`;
  const [, targets = "", computation = "", jump = ""] = /^(?:(\w+)=)?([^;]+)(?:;(\w+))?$/.exec(code) ?? [];
  const stores = targets && ` and stores it in ${[...targets].join(" and ")}`;
  const jumps = jump && ` Jumps to the address in A${jump === "JMP" ? "" : ` if the result is ${JUMPS[jump]} zero`}.`;
  return `Computes ${computation}${stores}.${jumps}${`${targets}${computation}`.includes("M") ? " M is the word of RAM whose address is in A." : ""}`;
}

/** @type {Record<string, (text: string) => string>} */
const DESCRIBERS = {
  ir: describeQuadruple,
  graph: describeQuadruple,
  "graph-keys": describeQuadruple,
  passes: describeQuadruple,
  vm: describeCommand,
  hack: describeHack,
};

/** @param {import("./selection.js").Choice} choice @param {?string} target */
export function describe({ row, pane }, target) {
  if (row.kind === "comment" || row.isSource) return "";
  if (pane !== "asm" && pane !== "virtual") return DESCRIBERS[pane]?.(row.text) ?? "";
  if (row.kind !== "item") return "Names this place in the code.";
  return target?.startsWith("x86_64") ? describeX64(row.text) : describeA64(row.text);
}
