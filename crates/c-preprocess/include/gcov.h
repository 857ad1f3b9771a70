/* Control over the counters of --coverage. */

#pragma once

/* Sets all counters to zero. */
void __gcov_reset(void);

/* Adds the counters to the .gcda files now. */
void __gcov_dump(void);
