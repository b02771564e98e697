#include "core/losses.h"

#include "base/error.h"
#include "core/audit.h"

#include <math.h>
#include <string.h>

static double squared(const struct loss *loss, double f, double y) {
    (void)loss;
    return (f - y) * (f - y);
}

static double squared_slope(const struct loss *loss, double f, double y) {
    (void)loss;
    return 2 * (f - y);
}

static double absolute_slope(const struct loss *loss, double f, double y) {
    (void)loss;
    return (f > y) - (f < y);
}

static double percentage_slope(const struct loss *loss, double f, double y) {
    return absolute_slope(loss, f, y) / fabs(y);
}

static double pinball_slope(const struct loss *loss, double f, double y) {
    return (f > y) - loss->quantile;
}

/* Any loss that is straight on each side of y. */
static double slope_times_miss(const struct loss *loss, double f, double y) {
    return loss_slope(loss, f, y) * (f - y);
}

static double cross_entropy(const struct loss *loss, double f, double y) {
    (void)loss;
    return -y * log(f) - (1 - y) * log1p(-f);
}

static double cross_entropy_slope(const struct loss *loss, double f, double y) {
    (void)loss;
    return (f - y) / (f * (1 - f));
}

/* Zeros, once the callback has failed. */
static struct tangent ask(const struct loss *loss, const double *f, double y, double *slope) {
    double value = *slope = 0;
    if (*loss->failure == BREGMAN_OK && loss->own->loss(loss->own->user, *f, y, &value, slope) != 0)
        *loss->failure = BREGMAN_STOPPED;
    else if (!isfinite(value) || !isfinite(*slope))
        *loss->failure = BREGMAN_BAD_DATA;
    if (*loss->failure != BREGMAN_OK)
        value = *slope = 0;
    return (struct tangent){f, slope, value};
}

static double own_value(const struct loss *loss, double f, double y) {
    return ask(loss, &f, y, &(double){0}).value;
}

/* Each slope is held against the loss a little nearer to the outcome. */
static double own_slope(const struct loss *loss, double f, double y) {
    const double nearer = f + (y - f) / 64, noise = 1e-12 + 1e-14 * (f * f + y * y);
    double slope = 0, other_slope = 0;
    const struct tangent here = ask(loss, &f, y, &slope);
    const struct tangent there = ask(loss, &nearer, y, &other_slope);
    if (*loss->failure == BREGMAN_OK && bends_down(1, here, there, noise))
        *loss->failure = BREGMAN_BAD_OPTION;
    return *loss->failure == BREGMAN_OK ? slope : 0;
}

const struct loss_kind bregman_squared_loss = {"squared", squared, squared_slope, .of_miss = true};
const struct loss_kind bregman_absolute_loss = {"absolute", slope_times_miss, absolute_slope,
                                                .kinked = true, .of_miss = true};
const struct loss_kind bregman_pinball_loss = {"pinball",      slope_times_miss, pinball_slope,
                                               .kinked = true, .of_miss = true,  .limit = 1};
const struct loss_kind bregman_percentage_loss = {"percentage", slope_times_miss, percentage_slope,
                                                  .kinked = true};
const struct loss_kind bregman_log_loss = {"log", cross_entropy, cross_entropy_slope,
                                           .outcomes = PROBABILITIES};
const struct loss_kind bregman_poisson_loss = {"poisson", .outcomes = COUNTS};
const struct loss_kind bregman_logistic_loss = {"logistic", .outcomes = SIGNS};
const struct loss_kind bregman_hinge_loss = {"hinge", .outcomes = SIGNS, .kinked = true};
const struct loss_kind bregman_softmax_loss = {"softmax", .outcomes = CLASSES};
const struct loss_kind bregman_own_loss = {"own", own_value, .slope = own_slope};

bregman_status bregman_loss_check(const struct loss *loss, bregman_error *error) {
    const bregman_status failure = *loss->failure;
    if (failure == BREGMAN_OK)
        return BREGMAN_OK;
    *loss->failure = BREGMAN_OK;
    if (failure == BREGMAN_STOPPED)
        return STOPPED_BY(error, "loss");
    if (failure == BREGMAN_BAD_OPTION)
        return FAIL(error, failure,
                    "the loss callback falls below one of its tangents: it must be convex in the "
                    "forecast, and the slope must be its own");
    return FAIL(error, failure, "the loss callback gave a number that is not finite");
}
