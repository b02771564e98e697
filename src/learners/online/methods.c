#include "learners/online/methods.h"

bregman_status bregman_method_init(struct descent *descent, const struct method_plan *plan,
                                   struct arena *arena, bregman_error *error) {
    const struct method *method = plan->method;
    struct descent_plan engine = plan->engine;
    if (!method)
        return bregman_descent_init(descent, &engine, arena, error);
    if (method->check_size)
        TRY(method->check_size(plan, error));
    if (!(method->takes & TAKES_STEP)) /* never used, and valid on every set */
        engine.step = (struct step){STEP_CONSTANT, 1};
    TRY(bregman_descent_init(descent, &engine, arena, error));
    descent->method = method;
    descent->fast_path = NULL;
    descent->state = bregman_allocate(arena, method->state_size, 1);
    descent->unprojected = new_vector(arena, engine.geometry.dim);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < engine.geometry.dim; i++)
        descent->unprojected[i] = NAN;
    TRY(method->open(descent, plan, arena, error));
    return arena->failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}
