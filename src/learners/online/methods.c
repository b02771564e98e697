#include "learners/online/methods.h"

#define LIST_METHOD(method, forms) {forms, &(method)},

static const struct {
    const char *forms;
    const struct method *method;
} METHODS[] = {EACH_METHOD(LIST_METHOD)};

const struct method *bregman_find_method(const char *name) {
    for (size_t i = 0; i < sizeof METHODS / sizeof *METHODS; i++) {
        const size_t length = strcspn(METHODS[i].forms, ": ");
        if (strncmp(METHODS[i].forms, name, length) == 0 && name[length] == '\0')
            return METHODS[i].method;
    }
    return NULL;
}

static const char *unwanted_option(const struct method *method, const struct descent_plan *plan) {
    if (!(method->takes & TAKES_STEP) && strcmp(plan->step.name, "adaptive") != 0)
        return "step";
    if (!(method->takes & TAKES_UPDATE) && strcmp(plan->update, "active") != 0)
        return "update";
    return !(method->takes & TAKES_START) && plan->start ? "start" : NULL;
}

bregman_status bregman_method_init(struct descent *descent, const struct method_plan *plan,
                                   struct arena *arena, bregman_error *error) {
    const char *name = plan->rule.name;
    const struct method *method = bregman_find_method(name);
    struct descent_plan engine = plan->engine;
    if (!method)
        return bregman_descent_init(descent, &engine, arena, error);
    const char *unwanted = unwanted_option(method, &engine);
    if (unwanted)
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule %s takes no --%s: leave one of them out",
                    name, unwanted);
    if (method->map && strcmp(method->map, engine.geometry.map) != 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule %s needs --map %s", name, method->map);
    if (method->check_size)
        TRY(method->check_size(plan, error));
    if (!(method->takes & TAKES_STEP)) /* never used, and valid on every set */
        engine.step = (struct choice){"constant", {1}};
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
