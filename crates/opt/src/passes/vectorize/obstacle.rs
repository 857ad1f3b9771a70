//! Why a loop was not vectorised, in words that say what to change.

use crate::support::loops::counted::Uncounted;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Forbidden,
    Uncounted(Uncounted),
    TooLarge,
    Switch,
    Call,
    MathCall,
    Effect,
    StrictFloats,
    Division,
    Operation,
    Recurrence,
    FloatOrder,
    IrregularAddress,
    SteadyStore,
    Stride,
    StoreGaps,
    Dependence,
    Overlap,
    ConditionalLoad,
    ConditionalStore,
    NoWork,
    MinorCopy,
    FewTurns,
    Slower,
}

impl From<Uncounted> for Obstacle {
    fn from(reason: Uncounted) -> Obstacle {
        Obstacle::Uncounted(reason)
    }
}

impl Obstacle {
    pub fn text(self) -> &'static str {
        use Obstacle::*;
        match self {
            Forbidden => "a pragma says not to",
            Uncounted(self::Uncounted::Shape) => {
                "it can end early, by 'break', 'return', 'goto' or a second condition; find the end first, and then loop up to it"
            }
            Uncounted(self::Uncounted::Test) => {
                "its number of turns is not known when it starts; step a counter by a constant, up to a limit that the loop does not change"
            }
            TooLarge => "its body is too large; split it into several loops",
            Switch => "it has a 'switch' or a computed jump; use 'if' or '?:'",
            Call => {
                "it calls a function that is not inlined; make that 'static inline', or move the call out"
            }
            MathCall => {
                "it calls the math library, which takes one number at a time; with '-ffast-math', 'sqrt', 'fmin' and 'fmax' need no call"
            }
            Effect => {
                "it has an access that is volatile or atomic, an asm statement, or a copy of a whole struct; use plain scalars"
            }
            StrictFloats => {
                "'-frounding-math' or 'FENV_ACCESS' keeps each operation on floats in its place"
            }
            Division => "it divides integers by a variable; divide by a constant, or use floats",
            Operation => {
                "the processor cannot do one of its operations on vectors; use narrower types, or allow more with '-march'"
            }
            Recurrence => {
                "each turn needs a value from the turn before, other than a plain sum, product, minimum or maximum"
            }
            FloatOrder => {
                "it combines floats in order, and another order could give another result; allow that with '-ffast-math', or with '#pragma omp simd reduction' and '-fopenmp-simd'"
            }
            IrregularAddress => {
                "an address does not move by a constant on each turn; walk arrays in order, with the last index innermost"
            }
            SteadyStore => {
                "each turn stores to the same place; keep the value in a local variable, and store it after the loop"
            }
            Stride => {
                "it takes elements that lie too far apart; walk arrays in order, with the last index innermost"
            }
            StoreGaps => {
                "it stores only some of the members or elements that it passes; store them all, or give those an array of their own"
            }
            Dependence => {
                "a turn uses memory that a turn just before it has written, or will overwrite; write to another array"
            }
            Overlap => {
                "too many of its pointers may overlap; make them 'restrict' parameters, or put '#pragma GCC ivdep' before it"
            }
            ConditionalLoad => {
                "it loads under a condition, from memory that may not exist; load before the 'if', or allow masked loads with '-mavx2'"
            }
            ConditionalStore => {
                "it stores under a condition; store on every turn, as in 'a[i] = c ? x : a[i]', or allow masked stores with '-mavx2'"
            }
            MinorCopy => {
                "it only moves bytes, in much larger code or by long steps of its counter, and so is taken to be short; if it is long, call 'memcpy' or 'memset'"
            }
            NoWork => "it has nothing that vectors would speed up",
            FewTurns => "it has too few turns",
            Slower => {
                "vectors would be no faster; use one width of element throughout, or allow more with '-march'"
            }
        }
    }
}
