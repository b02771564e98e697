/* Picks the kernels that this processor can run. */
#include "base/kernels.h"

#include "base/error.h"

#include <string.h>

DECLARE_VARIANTS(const struct kernels, bregman_kernels);

bregman_status bregman_choose_kernels(const char *name, const struct kernels **kernels,
                                      bregman_error *error) {
    const struct kernels *widest_first[] = {
#ifdef BREGMAN_X86_KERNELS
        __builtin_cpu_supports("avx512f") ? &bregman_kernels_avx512 : NULL,
        __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &bregman_kernels_avx2
                                                                        : NULL,
#endif
        &bregman_kernels_portable};
    for (size_t i = 0; i < sizeof widest_first / sizeof(void *); i++) {
        *kernels = widest_first[i];
        if (*kernels && (strcmp(name, "auto") == 0 || strcmp(name, (*kernels)->name) == 0))
            return BREGMAN_OK;
    }
    return FAIL(error, BREGMAN_UNSUPPORTED, "this processor has no %s: use --kernels auto", name);
}
