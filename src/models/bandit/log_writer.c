/* The log of a played table. */
#include "models/bandit/feed.h"

#include <bregman/host.h>

enum { LOG_COLUMNS = 7 };

static const char **add_text(struct table_maker *maker, const char *name) {
    const char **text = bregman_allocate(maker->arena, maker->rows, sizeof *text);
    bregman_add_column(maker, (bregman_column){name, NULL, text});
    return text;
}

static double *add_numbers(struct table_maker *maker, const char *name) {
    return bregman_add_columns(maker, "", &name, 1);
}

static void repeat(struct table_maker *maker, const char *name, const struct bound_column *column) {
    bregman_add_column(maker, (bregman_column){name, column->numbers, column->text});
}

void bregman_start_log(struct log_writer *log, const struct table_reading *reading, bool losses,
                       struct arena *arena) {
    const struct binding *table = &reading->binding;
    const struct bound_column *id = table->of[TABLE_ID], *time = table->of[TABLE_TIME];
    *log = (struct log_writer){
        .maker = bregman_start_table(arena, table->rows, LOG_COLUMNS + table->width)};
    if (id) {
        repeat(&log->maker, "id", id);
    } else {
        log->ids = add_text(&log->maker, "id");
        log->id_text = bregman_allocate(arena, table->rows, MADE_ID_SIZE);
    }
    if (time)
        repeat(&log->maker, "time", time);
    else
        log->rounds = add_numbers(&log->maker, "time");
    log->offers = add_text(&log->maker, "arms");
    log->arms = add_text(&log->maker, "arm");
    log->probabilities = add_numbers(&log->maker, "probability");
    log->values = add_numbers(&log->maker, losses ? "cost" : "reward");
    log->least = add_numbers(&log->maker, "least_probability");
    for (size_t i = 0; i < reading->context.count; i++) {
        const struct bound_column *column = reading->context.columns[i].cells;
        repeat(&log->maker, bregman_context_name(column->name), column);
    }
}

static const char *list_offer(struct log_writer *log, size_t row, const bregman_request *request) {
    char short_list[1024];
    const size_t size = bregman_list_arms(request, short_list, sizeof short_list) + 1;
    if (row > 0 && log->offers[row - 1] && size <= sizeof short_list &&
        strcmp(short_list, log->offers[row - 1]) == 0)
        return log->offers[row - 1];
    char *list = bregman_allocate(log->maker.arena, size, 1);
    if (list)
        bregman_list_arms(request, list, size);
    return list;
}

void bregman_log_round(struct log_writer *log, size_t row, const struct bandit *bandit,
                       const bregman_request *request, size_t place, double value) {
    if (log->ids) {
        bregman_make_id(bandit, bandit->policy.decisions, log->id_text + row * MADE_ID_SIZE);
        log->ids[row] = log->id_text + row * MADE_ID_SIZE;
    }
    if (log->rounds)
        log->rounds[row] = (double)bandit->policy.decisions;
    log->offers[row] = list_offer(log, row, request);
    log->arms[row] = arm_name(bandit, bandit->offer.arms[place]);
    log->probabilities[row] = bandit->probabilities[place];
    log->values[row] = value;
    log->least[row] = 1;
    for (size_t i = 0; i < request->arm_count; i++)
        log->least[row] = fmin(log->least[row], bandit->probabilities[i]);
}
