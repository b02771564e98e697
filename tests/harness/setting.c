#include "setting.h"

#include "check.h"

#include <math.h>
#include <stdio.h>

static void spell_set(FILE *line, struct set set) {
    if (set.shape == ALL)
        fprintf(line, " set=all");
    else if (set.shape == BOX)
        fprintf(line, " set=box:%.17g,%.17g", set.low, set.high);
    else if (set.shape != SIMPLEX)
        fprintf(line, " set=%s:%.17g", set.shape == BALL ? "ball" : "l1", set.high);
    else if (set.high < 1)
        fprintf(line, " set=capped-simplex:%.17g", set.high);
    else
        fprintf(line, " set=simplex");
}

const char *spell(const struct setting *setting, int parts) {
    static const char *const maps[] = {"euclidean", "entropy", "tsallis", "log-barrier"};
    static const char *const updates[] = {"active", "lazy", "active-plain"};
    static const char *const rules[] = {"constant", "sqrt", "lipschitz", "adaptive"};
    static char text[1024];
    FILE *line = fmemopen(text, sizeof text, "w");
    assert_non_null(line);
    fprintf(line, "dim=%zu update=%s", setting->k.dim, updates[setting->update]);
    if (parts & WITH_MAP)
        fprintf(line, " map=%s", maps[setting->k.map]);
    if (parts & WITH_SET)
        spell_set(line, setting->k.set);
    if (parts & WITH_STEP)
        fprintf(line, " step=%s", rules[setting->rule]);
    if ((parts & WITH_STEP) && setting->rule != ADAPTIVE)
        fprintf(line, ":%.17g", setting->step);
    for (size_t i = 0; setting->start && i < setting->k.dim; i++)
        fprintf(line, "%s%.17g", i ? "," : " start=", setting->start[i]);
    if (setting->extra)
        fprintf(line, " %s", setting->extra);
    assert_int_equal(fclose(line), 0);
    return text;
}

bool geometry_at(size_t index, size_t dim, struct geometry *k) {
    /* One cap leaves a rest at the vertices. The other, where there is room for it, does not. */
    double uneven_cap = fmin(1, 1.7 / (double)dim), even_cap = dim > 4 ? 0.25 : 0.75;
    const struct set sets[] = {{ALL, 0, 0},
                               {BALL, 0, 1.5},
                               {L1_BALL, 0, 2},
                               {BOX, -1, 0.5},
                               {BOX, 0, 2},
                               {BOX, 0.125, 0.75},
                               {SIMPLEX, 0, 1},
                               {SIMPLEX, 0, uneven_cap},
                               {SIMPLEX, 0, dim > 1 ? even_cap : 1}};
    for (size_t pair = 0; pair < COUNT(sets) * MAPS; pair++) {
        *k = (struct geometry){(enum map)(pair % MAPS), sets[pair / MAPS], dim};
        bool positive = k->set.shape == SIMPLEX || (k->set.shape == BOX && k->set.low >= 0);
        if ((positive || k->map == EUCLIDEAN) && index-- == 0)
            return true;
    }
    return false;
}

bool setting_at(size_t index, size_t dim, struct setting *setting) {
    struct geometry k;
    for (size_t pair = 0; geometry_at(pair, dim, &k); pair++) {
        size_t rules = k.set.shape == ALL ? LIPSCHITZ : RULES;
        if (index < rules * UPDATES) {
            const double steps[RULES] = {0.25, 1.5, k.map == EUCLIDEAN ? sqrt((double)dim) : 1, 0};
            enum rule rule = (enum rule)(index / UPDATES);
            *setting = (struct setting){.k = k,
                                        .update = (enum update)(index % UPDATES),
                                        .rule = rule,
                                        .step = steps[rule]};
            return true;
        }
        index -= rules * UPDATES;
    }
    return false;
}

void random_start(const struct geometry *k, uint64_t *seed, double *start) {
    for (size_t i = 0; i < k->dim; i++)
        start[i] = uniform(seed, k->map == EUCLIDEAN ? -3 : 0.05, 3);
}
