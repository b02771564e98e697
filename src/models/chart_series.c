#include "models/chart_series.h"

#include "base/error.h"

#include <bregman/course.h>

#include <math.h>
#include <string.h>

enum { MOST_SHARES_SHOWN = 9, MOST_CHART_KEYS = 8 };

/* ---- Marks ---- */

static void thin_out(struct chart_series *chart_series) {
    size_t kept = 0;
    chart_series->stride *= 3;
    for (size_t i = 0; i < chart_series->count; i++) {
        const struct mark mark = chart_series->marks[i];
        if (!is_due(chart_series, mark.round))
            continue;
        chart_series->marks[i] =
            chart_series->marks[kept]; /* a swap, so that no two share their notes */
        chart_series->marks[kept++] = mark;
    }
    chart_series->count = kept;
}

struct mark *bregman_new_mark(struct chart_series *chart_series, size_t round) {
    while (chart_series->count > 0 &&
           (chart_series->marks[chart_series->count - 1].round >= round ||
            !is_due(chart_series, chart_series->marks[chart_series->count - 1].round)))
        chart_series->count--;
    if (chart_series->count == MOST_MARKS)
        thin_out(chart_series);
    struct mark *mark = &chart_series->marks[chart_series->count++];
    *mark = (struct mark){chart_series, round, .notes = mark->notes};
    for (size_t i = 0; i < MOST_FIGURES; i++)
        mark->figures[i] = NAN;
    return mark;
}

static size_t place_of(const struct chart_series *chart_series, const char *name) {
    size_t place = 0;
    while (place < chart_series->figure_count &&
           strcmp(chart_series->figure_names[place], name) != 0)
        place++;
    return place;
}

void bregman_note(struct mark *mark, const char *name, double value) {
    struct chart_series *chart_series = mark->of;
    const size_t place = place_of(chart_series, name);
    if (place == MOST_FIGURES) {
        chart_series->arena.failed = true;
        return;
    }
    chart_series->figure_count += place == chart_series->figure_count;
    chart_series->figure_names[place] = name;
    mark->figures[place] = value;
}

double bregman_noted(const struct mark *mark, const char *name) {
    const size_t place = place_of(mark->of, name);
    return place < mark->of->figure_count ? mark->figures[place] : NAN;
}

void bregman_note_guarantee(struct mark *mark, const bregman_guarantee *guarantee) {
    bregman_note(mark, "regret", guarantee->regret.value);
    bregman_note(mark, "linearized_regret", guarantee->linearized_regret.value);
    bregman_note(mark, "bound", guarantee->bound.value);
    bregman_note(mark, "worst_case_bound", guarantee->worst_case_bound.value);
}

/* Some jobs note a mark's regret long after its bounds, so the guard comes last. */
static void check_marks(struct chart_series *chart_series, enum promise promise) {
    if (place_of(chart_series, "worst_case_bound") == chart_series->figure_count)
        return;
    for (struct mark *mark = chart_series->marks; mark < chart_series->marks + chart_series->count;
         mark++) {
        bregman_guarantee noted = {
            .regret.value = bregman_noted(mark, "regret"),
            .linearized_regret.value = bregman_noted(mark, "linearized_regret"),
            .bound.value = bregman_noted(mark, "bound"),
            .worst_case_bound.value = bregman_noted(mark, "worst_case_bound")};
        bregman_check_regret(&noted, promise);
        bregman_note_guarantee(mark, &noted);
    }
}

/* ---- Shares ---- */

size_t bregman_rank(struct share *top, size_t count, size_t most, struct share item) {
    size_t place = count;
    for (; place > 0 && top[place - 1].part < item.part; place--)
        if (place < most)
            top[place] = top[place - 1];
    if (place < most)
        top[place] = item;
    return count + (count < most);
}

void bregman_note_share(struct mark *mark, size_t owner, double part) {
    if (!(part > 0))
        return;
    mark->whole += part;
    mark->share_count = bregman_rank(mark->shares, mark->share_count, SHARES_IN_A_MARK,
                                     (struct share){owner, part});
}

static double share_in(const struct mark *mark, size_t owner) {
    for (size_t i = 0; i < mark->share_count; i++)
        if (mark->shares[i].owner == owner)
            return mark->shares[i].part / mark->whole;
    return mark->share_count > 0 ? 0 : NAN;
}

void bregman_add_shares(bregman_model *model, size_t owners,
                        const char *(*name_of)(bregman_model *, size_t owner),
                        struct branch *root) {
    const struct chart_series *chart_series = model->chart_series;
    double *totals = new_vector(root->arena, owners);
    if (!totals)
        return;
    for (const struct mark *mark = chart_series->marks;
         mark < chart_series->marks + chart_series->count; mark++)
        for (size_t i = 0; i < mark->share_count; i++)
            totals[mark->shares[i].owner] +=
                mark->shares[i].part / mark->whole * (double)mark->round;
    struct share top[MOST_SHARES_SHOWN];
    size_t shown = 0;
    for (size_t owner = 0; owner < owners; owner++)
        if (totals[owner] > 0)
            shown =
                bregman_rank(top, shown, MOST_SHARES_SHOWN, (struct share){owner, totals[owner]});

    struct branch shares = bregman_add_branch(root, "shares", BREGMAN_OBJECT, 3);
    struct branch names = bregman_add_branch(&shares, "names", BREGMAN_LIST, shown);
    struct branch values = bregman_add_branch(&shares, "values", BREGMAN_LIST, shown);
    bregman_add_count(&shares, "others", owners - shown);
    for (size_t k = 0; k < shown; k++) {
        bregman_add_text(&names, NULL, name_of(model, top[k].owner));
        struct branch list = bregman_add_branch(&values, NULL, BREGMAN_LIST, chart_series->count);
        for (size_t i = 0; i < chart_series->count; i++)
            bregman_add_number(&list, NULL, share_in(&chart_series->marks[i], top[k].owner));
    }
}

/* ---- The public calls ---- */

bregman_status bregman_keep_course(bregman_model *model, bregman_error *error) {
    TRY(bregman_begin_call(model, NULL, error));
    if (!model->job->chart)
        return FAIL(error, BREGMAN_UNSUPPORTED, "a model of kind %s keeps no course",
                    model->job->kind);
    if (model->chart_series)
        return BREGMAN_OK;
    model->chart_series = bregman_allocate(&model->lasting, 1, sizeof *model->chart_series);
    if (!model->chart_series)
        return OUT_OF_MEMORY(error);
    model->chart_series->stride = 1;
    return BREGMAN_OK;
}

static void add_figures(const struct chart_series *chart_series, struct branch *root) {
    struct branch figures = bregman_add_branch(root, "figures", BREGMAN_OBJECT, 1 + MOST_FIGURES);
    struct branch list = bregman_add_branch(&figures, "round", BREGMAN_LIST, chart_series->count);
    for (size_t i = 0; i < chart_series->count; i++)
        bregman_add_count(&list, NULL, chart_series->marks[i].round);
    for (size_t k = 0; k < chart_series->figure_count; k++) {
        list = bregman_add_branch(&figures, chart_series->figure_names[k], BREGMAN_LIST,
                                  chart_series->count);
        for (size_t i = 0; i < chart_series->count; i++)
            bregman_add_number(&list, NULL, chart_series->marks[i].figures[k]);
    }
}

bregman_status bregman_course(bregman_model *model, const bregman_value **chart_series,
                              bregman_error *error) {
    TRY(bregman_begin_call(model, NULL, error));
    if (!model->chart_series)
        return FAIL(error, BREGMAN_UNSUPPORTED, "call bregman_keep_course before the first round");
    struct branch root = bregman_summary_root(&model->passing, MOST_CHART_KEYS);
    TRY(model->job->chart(model, &root, error));
    check_marks(model->chart_series, promise_of(model));
    add_figures(model->chart_series, &root);
    if (model->passing.failed || model->chart_series->arena.failed)
        return OUT_OF_MEMORY(error);
    if (chart_series)
        *chart_series = root.value;
    return BREGMAN_OK;
}
