#include "models/chart_series.h"

#include "base/error.h"

#include <bregman/course.h>

#include <math.h>
#include <string.h>

enum { MOST_SHARES_SHOWN = 9, MOST_COURSE_KEYS = 8 };

/* ---- Marks ---- */

static void thin_out(struct course *course) {
    size_t kept = 0;
    course->stride *= 3;
    for (size_t i = 0; i < course->count; i++) {
        const struct mark mark = course->marks[i];
        if (!is_due(course, mark.round))
            continue;
        course->marks[i] = course->marks[kept]; /* a swap, so that no two share their notes */
        course->marks[kept++] = mark;
    }
    course->count = kept;
}

struct mark *bregman_new_mark(struct course *course, size_t round) {
    while (course->count > 0 && (course->marks[course->count - 1].round >= round ||
                                 !is_due(course, course->marks[course->count - 1].round)))
        course->count--;
    if (course->count == MOST_MARKS)
        thin_out(course);
    struct mark *mark = &course->marks[course->count++];
    *mark = (struct mark){round, .notes = mark->notes};
    for (size_t i = 0; i < MOST_FIGURES; i++)
        mark->figures[i] = NAN;
    return mark;
}

static size_t place_of(const struct course *course, const char *name) {
    size_t place = 0;
    while (place < course->figure_count && strcmp(course->figure_names[place], name) != 0)
        place++;
    return place;
}

void bregman_note(struct course *course, struct mark *mark, const char *name, double value) {
    const size_t place = place_of(course, name);
    if (place == MOST_FIGURES) {
        course->arena.failed = true;
        return;
    }
    course->figure_count += place == course->figure_count;
    course->figure_names[place] = name;
    mark->figures[place] = value;
}

double bregman_noted(const struct course *course, const struct mark *mark, const char *name) {
    const size_t place = place_of(course, name);
    return place < course->figure_count ? mark->figures[place] : NAN;
}

void bregman_note_guarantee(struct course *course, struct mark *mark,
                            const bregman_guarantee *guarantee) {
    bregman_note(course, mark, "regret", guarantee->regret.value);
    bregman_note(course, mark, "linearized_regret", guarantee->linearized_regret.value);
    bregman_note(course, mark, "bound", guarantee->bound.value);
    bregman_note(course, mark, "worst_case_bound", guarantee->worst_case_bound.value);
}

/* Some jobs note a mark's regret long after its bounds, so the guard comes last. */
static void guard_marks(struct course *course, enum promise promise) {
    if (place_of(course, "worst_case_bound") == course->figure_count)
        return;
    for (struct mark *mark = course->marks; mark < course->marks + course->count; mark++) {
        bregman_guarantee noted = {
            .regret.value = bregman_noted(course, mark, "regret"),
            .linearized_regret.value = bregman_noted(course, mark, "linearized_regret"),
            .bound.value = bregman_noted(course, mark, "bound"),
            .worst_case_bound.value = bregman_noted(course, mark, "worst_case_bound")};
        bregman_guard(&noted, promise);
        bregman_note_guarantee(course, mark, &noted);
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
    const struct course *course = model->course;
    double *totals = new_vector(root->arena, owners);
    if (!totals)
        return;
    for (const struct mark *mark = course->marks; mark < course->marks + course->count; mark++)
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
        struct branch list = bregman_add_branch(&values, NULL, BREGMAN_LIST, course->count);
        for (size_t i = 0; i < course->count; i++)
            bregman_add_number(&list, NULL, share_in(&course->marks[i], top[k].owner));
    }
}

/* ---- The public calls ---- */

bregman_status bregman_keep_course(bregman_model *model, bregman_error *error) {
    TRY(bregman_begin_call(model, NULL, error));
    if (!model->job->chart)
        return FAIL(error, BREGMAN_UNSUPPORTED, "a model of kind %s keeps no course",
                    model->job->kind);
    if (model->course)
        return BREGMAN_OK;
    model->course = bregman_allocate(&model->lasting, 1, sizeof *model->course);
    if (!model->course)
        return OUT_OF_MEMORY(error);
    model->course->stride = 1;
    return BREGMAN_OK;
}

static void add_figures(const struct course *course, struct branch *root) {
    struct branch figures = bregman_add_branch(root, "figures", BREGMAN_OBJECT, 1 + MOST_FIGURES);
    struct branch list = bregman_add_branch(&figures, "round", BREGMAN_LIST, course->count);
    for (size_t i = 0; i < course->count; i++)
        bregman_add_count(&list, NULL, course->marks[i].round);
    for (size_t k = 0; k < course->figure_count; k++) {
        list = bregman_add_branch(&figures, course->figure_names[k], BREGMAN_LIST, course->count);
        for (size_t i = 0; i < course->count; i++)
            bregman_add_number(&list, NULL, course->marks[i].figures[k]);
    }
}

bregman_status bregman_course(bregman_model *model, const bregman_value **course,
                              bregman_error *error) {
    TRY(bregman_begin_call(model, NULL, error));
    if (!model->course)
        return FAIL(error, BREGMAN_UNSUPPORTED, "call bregman_keep_course before the first round");
    struct branch root = bregman_summary_root(&model->passing, MOST_COURSE_KEYS);
    TRY(model->job->chart(model, &root, error));
    guard_marks(model->course, promise_of(model));
    add_figures(model->course, &root);
    if (model->passing.failed || model->course->arena.failed)
        return OUT_OF_MEMORY(error);
    if (course)
        *course = root.value;
    return BREGMAN_OK;
}
