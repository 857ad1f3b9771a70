/* What the directives of OpenMP mean, in C that calls libgomp. `meaning.rs` explains the words that start with '$'. */

$$library
void GOMP_parallel(void (*code)(void *), void *data, unsigned threads, unsigned flags);
void GOMP_task(void (*code)(void *), void *data, void (*copy)(void *, void *), long size, long align,
               _Bool may_wait, unsigned flags, void **dependences, int priority, void *event);
void GOMP_barrier(void), GOMP_taskwait(void), GOMP_taskyield(void), GOMP_loop_end_nowait(void);
void GOMP_atomic_start(void), GOMP_atomic_end(void);
void GOMP_critical_start(void), GOMP_critical_end(void);
void GOMP_critical_name_start(void **lock), GOMP_critical_name_end(void **lock);
void GOMP_ordered_start(void), GOMP_ordered_end(void);
void GOMP_taskgroup_start(void), GOMP_taskgroup_end(void);
_Bool GOMP_single_start(void);
void *GOMP_single_copy_start(void);
void GOMP_single_copy_end(void *data);
_Bool GOMP_loop_static_start(long first, long limit, long step, long chunk, long *from, long *to);
_Bool GOMP_loop_runtime_start(long first, long limit, long step, long *from, long *to);
_Bool GOMP_loop_static_next(long *from, long *to);
__typeof__(GOMP_loop_static_start) GOMP_loop_dynamic_start, GOMP_loop_guided_start,
    GOMP_loop_ordered_static_start, GOMP_loop_ordered_dynamic_start, GOMP_loop_ordered_guided_start;
__typeof__(GOMP_loop_runtime_start) GOMP_loop_ordered_runtime_start;
__typeof__(GOMP_loop_static_next) GOMP_loop_dynamic_next, GOMP_loop_guided_next, GOMP_loop_runtime_next,
    GOMP_loop_ordered_static_next, GOMP_loop_ordered_dynamic_next, GOMP_loop_ordered_guided_next,
    GOMP_loop_ordered_runtime_next;
int __omp_thread_number(void) __asm__($thread_number);

/* Regions. $outline makes the next block the function __omp_region, with what it captures in __omp_closure. */

$$parallel {
    unsigned __omp_threads = ($condition) ? ($threads) : 1;
    $before
    $outline { $start $body $finish }
    GOMP_parallel(__omp_region, __omp_closure, __omp_threads, $binding);
}

$$task {
    _Bool __omp_may_wait = ($condition);
    unsigned __omp_flags = $flags | (($final) ? 2 : 0);
    int __omp_priority = ($priority);
    void *__omp_dependences[] = { (void *)$dependences, (void *)$outputs, $addresses };
    $before
    $outline { $start $body }
    GOMP_task(__omp_region, __omp_closure, 0, sizeof __omp_closure, __alignof__(__omp_closure),
              __omp_may_wait, __omp_flags, __omp_dependences, __omp_priority, 0);
}

$$address (void *)&($item),

/* Sharing work. */

$$single {
    if (GOMP_single_start()) { $start $body }
    $finish
}

$$single_that_copies {
    void **__omp_from = GOMP_single_copy_start();
    void *__omp_own[] = { $addresses };
    if (!__omp_from) {
        $start
        $body
        GOMP_single_copy_end(__omp_own);
    } else {
        $copies
    }
    GOMP_barrier();
}

$$copy_private __builtin_memcpy((void *)&$name, __omp_from[$position], sizeof $name);

$$sections {
    _Bool __omp_is_last = 0;
    $start
    $body
    $finish
}

$$section {
    __omp_is_last = GOMP_single_start();
    if (__omp_is_last) $body
}

/* The turns of a nest of loops are numbered from 0, and libgomp hands out ranges of those numbers. */
$$loop {
    long __omp_total = 1, __omp_chunk = ($chunk), __omp_from, __omp_to;
    $levels
    $counts
    {
        _Bool __omp_is_last = 0, __omp_has_turns;
        $start
        __omp_has_turns = $first_range(0, __omp_total, 1, $chunk_argument &__omp_from, &__omp_to);
        for (; __omp_has_turns; __omp_has_turns = $next_range(&__omp_from, &__omp_to)) {
            unsigned long __omp_next = __omp_from, __omp_end = __omp_to;
            __omp_is_last = __omp_to == __omp_total;
            while (__omp_next < __omp_end) {
                unsigned long __omp_rest = __omp_next / $_count, __omp_skipped = __omp_next % $_count;
                unsigned long __omp_turns = $_count - __omp_skipped;
                if (__omp_turns > __omp_end - __omp_next)
                    __omp_turns = __omp_end - __omp_next;
                __omp_next += __omp_turns;
                $outer_values
                $name = $_first + (long)(__omp_skipped * $_step);
                $advice
                for (; __omp_turns != 0; __omp_turns--, $name $update $_amount) $body
            }
        }
        GOMP_loop_end_nowait();
        $final_values
        $finish
    }
}

/* A loop that one thread runs. The vectoriser does the rest. */
$$simd {
    _Bool __omp_is_last = 1;
    $start
    $advice
    $headers $body
    $finish
}

$$header $for ($contents)

$$chunk_argument __omp_chunk,

$$level
$declaration;
_Static_assert(sizeof $name <= 8 && (__builtin_classify_type($name) == 1 || __builtin_classify_type($name) == 5),
               "the variable of an OpenMP loop must be a pointer, or an integer of at most 64 bits");
__auto_type $_bound = (0, ($limit));
__auto_type $_amount = +($amount);
_Static_assert(__builtin_classify_type($_bound) != 8 && __builtin_classify_type($_amount) == 1,
               "the limit and the step of an OpenMP loop cannot be floating");
__typeof__($name) $_first = ($first), $_limit = $_bound;
unsigned long $_step = 0, $_count = 0;
$_step $update $_amount;
if ($_first $test $_limit) {
    _Bool is_rising = $direction > 0 || ($direction == 0 && (long)$_step > 0);
    __typeof__($_first) low = is_rising ? $_first : $_limit, high = is_rising ? $_limit : $_first;
    unsigned long distance = __builtin_choose_expr(__builtin_classify_type(low) == 5,
                                                   high - low, (unsigned long)high - (unsigned long)low);
    unsigned long stride = (is_rising ? $_step : -$_step) & -1UL >> (64 - 8 * sizeof low);
    $_count = (distance - $is_strict) / stride + 1;
}

$$count __omp_total *= $_count;

$$outer_value
$name = $_first + (long)(__omp_rest % $_count * $_step);
__omp_rest /= $_count;

$$final_value $name = $_first + (long)($_count * $_step);

/* Taking turns. */

$$master { if (__omp_thread_number() == 0) $body }

$$between { $start(); $body $end(); }

$$named_critical {
    GOMP_critical_name_start(&$lock);
    $body
    GOMP_critical_name_end(&$lock);
}

$$call $function();

/* Private copies. Each hides the original, which $_original still leads to. */

$$original __auto_type $_original = &$name;

$$private __attribute__((__aligned__(__alignof__($name)))) __typeof__($name) $name;

$$first_private
__auto_type $_value = $name;
__attribute__((__aligned__(__alignof__($name)))) __typeof__($name) $name = $_value;

$$copy_first __builtin_memcpy((void *)&$name, $_original, sizeof $name);

$$copy_last if (__omp_is_last) *$_original = $name;

$$copy_last_array if (__omp_is_last) __builtin_memcpy($_original, &$name, sizeof $name);

$$copy_in if (&$name != $_original) __builtin_memcpy(&$name, $_original, sizeof $name);

/* Reductions. Each thread starts from the operator's identity, and in the end combines its copy with the original. */

$$reduction
__auto_type $_original = &$name;
__typeof__($name) $name = $identity;

$$array_reduction
unsigned long $_skipped = ($first), $_rows = ($length);
__auto_type $_original = (__typeof__($stars $name) *)&$name[$_skipped];
unsigned long $_elements = $_rows * (sizeof *$name / sizeof *$_original), $_index;
$private
__auto_type $_own = (__typeof__($_original))&$name[$_skipped];
for ($_index = 0; $_index < $_elements; $_index++)
    $_own[$_index] = $identity;

$$private_section
__typeof__(*$name) $_room[$_rows + 1];
__typeof__($name) $name = $_room - $_skipped;

$$rest_of_array sizeof $name / sizeof *$name - $_skipped

$$finish_reduction {
    __auto_type __omp_result = $_original;
    __auto_type __omp_part = $name;
    $combine
}

$$finish_array_reduction
for ($_index = 0; $_index < $_elements; $_index++) {
    __auto_type __omp_result = &$_original[$_index];
    __auto_type __omp_part = $_own[$_index];
    $combine
}

$$combine *__omp_result = *__omp_result $operator __omp_part;
$$choose if (__omp_part $operator *__omp_result) *__omp_result = __omp_part;

$$zero 0
$$one 1
$$all_ones -1
$$least_signed -(__int128)(((unsigned __int128)1 << ($bits - 1)) - 1) - 1
$$greatest_signed ((unsigned __int128)1 << ($bits - 1)) - 1
$$least_float -__builtin_inf()
$$greatest_float __builtin_inf()
