#include "game.h"

#include <math.h>
#include <string.h>

static void choose_gradient(enum adversary adversary, size_t t, uint64_t *seed, struct game *game) {
    double *z = game->z + t * game->dim;
    const double *w = game->w + t * game->dim;
    double mood = uniform(seed, -1, 1);
    for (size_t i = 0; i < game->dim; i++) {
        double noise = uniform(seed, -1, 1), side = i % 2 ? -1 : 1;
        switch (adversary) {
        case DRIFT:
            z[i] = 0.7 * cos(2.0 * (double)i) + 0.3 * noise;
            break;
        case ZIGZAG:
            z[i] = t == 0 ? side / 2 : side * (t % 2 ? -1 : 1);
            break;
        case TURNCOAT:
            z[i] = 3 * t < game->rounds ? side : -side;
            break;
        case PURSUER:
            z[i] = w[i] > game->w[i] + 1e-6 * noise ? 1 : -1;
            break;
        case TIES:
            z[i] = t > 0 && mood > -0.5 && noise > 0;
            break;
        case SPIKES:
            z[i] = pow(100, mood) * noise;
            break;
        case OFFSET:
            z[i] = 100 + noise;
            break;
        default:
            z[i] = noise;
        }
    }
}

static void note_decision(const bregman_model *model, size_t t, struct game *game) {
    memcpy(game->w + t * game->dim, bregman_decision(model), game->dim * sizeof *game->w);
}

static void finish(bregman_model *model, struct game *game) {
    note_decision(model, game->rounds, game);
    memset(game->total, 0, game->dim * sizeof *game->total);
    for (size_t t = 0; t < game->rounds; t++)
        for (size_t i = 0; i < game->dim; i++)
            game->total[i] += game->z[t * game->dim + i];
    game->figures = certify(model, game->best_fixed);
    bregman_destroy(model);
}

void play(const struct setting *setting, enum adversary adversary, size_t rounds, uint64_t seed,
          struct game *game) {
    static const char *const names[ADVERSARIES] = {"noise",   "drift", "zigzag", "turncoat",
                                                   "pursuer", "ties",  "spikes", "offset"};
    const char *options = spell(setting, WITH_ALL);
    describe_case("%s, against %s for %zu rounds", options, names[adversary], rounds);
    game->rounds = rounds;
    game->dim = setting->k.dim;
    assert_true((rounds + 1) * game->dim <= MAX_CELLS);
    bregman_model *model = create(options, NULL);
    for (size_t t = 0; t < rounds; t++) {
        note_decision(model, t, game);
        choose_gradient(adversary, t, &seed, game);
        update(model, 1, game->z + t * game->dim, NULL);
    }
    finish(model, game);
}

void replay(bregman_model *model, const struct game *original, struct game *game) {
    game->rounds = original->rounds;
    game->dim = original->dim;
    memmove(game->z, original->z, game->rounds * game->dim * sizeof *game->z);
    update(model, game->rounds, game->z, game->w);
    finish(model, game);
}

double regret_against(const struct game *game, const double *u) {
    return dot(game->rounds * game->dim, game->z, game->w) - dot(game->dim, game->total, u);
}

double regret_in(const struct geometry *k, const struct game *game) {
    double best[MAX_DIM];
    extreme_point(k, game->total, best);
    return regret_against(game, best);
}
