#include "learners/linear/tiles/layer.h"

static const unsigned CURVE_PIECES[] = {4, 16};

/* ---- Features ---- */

static uint64_t hashed_with(uint64_t key, uint64_t word) {
    key = (key ^ word) * 0x9E3779B97F4A7C15U;
    key = (key ^ key >> 32) * 0xD6E8FEB86659FD93U;
    return key ^ key >> 32;
}

static void append(struct keyed_row *row, uint64_t key, double value) {
    row->keys[row->count] = key;
    row->values[row->count++] = value;
}

static void add_hats(struct keyed_row *row, uint64_t curve, unsigned pieces, double rank) {
    const double place = rank * pieces / RANKS;
    const unsigned left = (unsigned)place;
    append(row, hashed_with(curve, left), 1 - (place - left));
    append(row, hashed_with(curve, left + 1), place - left);
}

void bregman_lay_over(const struct layer *layer, struct keyed_row own, struct keyed_row *row) {
    double ranks[MOST_RANKED_COLUMNS];
    uint16_t whole_ranks[MOST_RANKED_COLUMNS];
    struct keyed_row lifted = *row;
    bregman_rank_row(&layer->ranking, own, ranks);
    for (size_t c = 0; c < layer->ranking.count; c++) {
        whole_ranks[c] = (uint16_t)ranks[c];
        if (layer->ranking.columns[c].has_curve && ranks[c] != MISSING_RANK)
            for (size_t k = 0; k < 2; k++)
                add_hats(&lifted, ~layer->name + ((2 * c + k) << 32), CURVE_PIECES[k], ranks[c]);
    }
    for (size_t t = 0; t < layer->tiling_count; t++) {
        const struct tiling *tiling = &layer->tilings[t];
        uint64_t tile = 0;
        for (const struct axis *axis = tiling->axes; axis < tiling->axes + tiling->axis_count;
             axis++)
            tile = tile << 8 | piece_along(*axis, whole_ranks[axis->column]);
        append(&lifted, hashed_with(layer->name * (2 * t + 1), tile), 1);
    }
    *row = lifted;
}

size_t bregman_curved_columns(const struct layer *layer) {
    size_t count = 0;
    for (size_t c = 0; c < layer->ranking.count; c++)
        count += layer->ranking.columns[c].has_curve != 0;
    return count;
}

/* ---- Keeping ---- */

static uint64_t hashed_with_all(uint64_t key, const void *words, size_t size) {
    for (size_t at = 0; at < size; at += sizeof key) {
        uint64_t word = 0;
        memcpy(&word, (const char *)words + at, sizeof word);
        key = hashed_with(key, word) + 1;
    }
    return key;
}

static bool make_room(struct layer *layer, struct arena *arena) {
    layer->ranking.columns =
        bregman_allocate(arena, layer->ranking.count, sizeof *layer->ranking.columns);
    layer->tilings = bregman_allocate(arena, layer->tiling_count, sizeof *layer->tilings);
    return layer->ranking.columns && layer->tilings;
}

bool bregman_keep_layer(struct layer *kept, const struct layer *layer, struct arena *arena) {
    bool used[MOST_RANKED_COLUMNS] = {0};
    uint16_t moved[MOST_RANKED_COLUMNS] = {0};
    for (size_t t = 0; t < layer->tiling_count; t++)
        for (size_t a = 0; a < layer->tilings[t].axis_count; a++)
            used[layer->tilings[t].axes[a].column] = true;
    *kept = (struct layer){.tiling_count = layer->tiling_count};
    for (size_t c = 0; c < layer->ranking.count; c++) {
        used[c] |= layer->ranking.columns[c].has_curve != 0;
        moved[c] = used[c] ? (uint16_t)kept->ranking.count++ : 0;
    }
    if (!make_room(kept, arena))
        return false;
    for (size_t c = 0; c < layer->ranking.count; c++)
        if (used[c])
            kept->ranking.columns[moved[c]] = layer->ranking.columns[c];
    for (size_t t = 0; t < layer->tiling_count; t++) {
        kept->tilings[t] = layer->tilings[t];
        for (size_t a = 0; a < layer->tilings[t].axis_count; a++)
            kept->tilings[t].axes[a].column = moved[layer->tilings[t].axes[a].column];
    }
    kept->name =
        hashed_with_all(hashed_with_all(0, kept->ranking.columns,
                                        kept->ranking.count * sizeof(struct ranked_column)),
                        kept->tilings, kept->tiling_count * sizeof(struct tiling));
    return bregman_index_columns(&kept->ranking, arena);
}

/* ---- Saving ---- */

static bool is_sound(const struct layer *layer) {
    for (size_t c = 0; c < layer->ranking.count; c++)
        if (!bregman_is_sound_column(&layer->ranking.columns[c]))
            return false;
    for (size_t t = 0; t < layer->tiling_count; t++)
        for (size_t a = 0; a < layer->tilings[t].axis_count; a++)
            if (a == MOST_AXES || layer->tilings[t].axes[a].column >= layer->ranking.count)
                return false;
    return bregman_curved_columns(layer) <= MOST_CURVED;
}

void bregman_layer_archive(struct layer *layer, struct archive *archive, struct arena *arena) {
    bregman_archive_word(archive, &layer->name);
    bregman_archive_count(archive, &layer->ranking.count);
    bregman_archive_count(archive, &layer->tiling_count);
    if (layer->ranking.count > MOST_RANKED_COLUMNS ||
        !bregman_archive_holds(archive, layer->tiling_count))
        archive->damaged = true;
    else if (archive->source && !make_room(layer, arena))
        archive->damaged = archive->arena->failed = true;
    if (archive->damaged)
        return;
    bregman_archive_words(archive, layer->ranking.columns,
                          layer->ranking.count * sizeof(struct ranked_column) / 8);
    bregman_archive_words(archive, layer->tilings, layer->tiling_count * sizeof(struct tiling) / 8);
    if (!archive->source)
        return;
    if (!is_sound(layer))
        archive->damaged = true;
    else if (!bregman_index_columns(&layer->ranking, arena))
        archive->damaged = archive->arena->failed = true;
}
