/* macOS, with Mach-O objects. */
#define __APPLE_CC__ 1
#define __APPLE__ 1
#define __DYNAMIC__ 1
#define __MACH__ 1
#define __STDC_NO_THREADS__ 1
