/* The floating-point environment: one register of the machine, with the exceptions and the rounding mode.
   Defines: feclearexcept feraiseexcept fetestexcept fegetexceptflag fesetexceptflag fegetround fesetround fegetenv
   feholdexcept fesetenv feupdateenv */
#include <__vm.h>
#include <fenv.h>

int fetestexcept(int which) { return __vm_fenv(-1, 0) & which & FE_ALL_EXCEPT; }
int feclearexcept(int which) { return __vm_fenv(~(which & FE_ALL_EXCEPT), 0), 0; }
int feraiseexcept(int which) { return __vm_fenv(-1, which & FE_ALL_EXCEPT), 0; }
int fegetexceptflag(fexcept_t *flags, int which) { return *flags = fetestexcept(which), 0; }
int fesetexceptflag(const fexcept_t *flags, int which) { return feclearexcept(which), feraiseexcept(*flags & which); }
int fegetround(void) { return __vm_fenv(-1, 0) & FE_TOWARDZERO; }
int fesetround(int mode) { return mode & ~FE_TOWARDZERO ? 1 : (__vm_fenv(~FE_TOWARDZERO, mode), 0); }
int fegetenv(fenv_t *saved) { return saved->__state = __vm_fenv(-1, 0), 0; }
int feholdexcept(fenv_t *saved) { return saved->__state = __vm_fenv(~FE_ALL_EXCEPT, 0), 0; }
int fesetenv(const fenv_t *saved) { return __vm_fenv(0, saved == FE_DFL_ENV ? 0 : saved->__state), 0; }
int feupdateenv(const fenv_t *saved) { return __vm_fenv(FE_ALL_EXCEPT, saved == FE_DFL_ENV ? 0 : saved->__state), 0; }
