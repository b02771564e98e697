#include "models/bandit/arm_index.h"

#include "base/error.h"

#include <string.h>

static bregman_status number_arms(struct roll *roll, const struct dictionary *names,
                                  const bregman_request *request, struct arena *passing,
                                  bregman_error *error) {
    struct dictionary newcomers = {0};
    roll->calls++;
    for (size_t i = 0; i < request->arm_count; i++) {
        const char *name = request->arms[i].name;
        if (!name || !name[0])
            return FAIL(error, BREGMAN_BAD_DATA, "an arm has no name");
        size_t arm = bregman_look_up(names, name, strlen(name));
        if (arm == BREGMAN_NOWHERE) {
            const size_t place = bregman_enter(&newcomers, name, strlen(name), passing);
            if (place == BREGMAN_NOWHERE)
                return OUT_OF_MEMORY(error);
            arm = names->count + place;
        }
        if (was_called(roll, arm))
            return FAIL(error, BREGMAN_BAD_DATA, "the arm '%.100s' is offered twice: keep one",
                        name);
        roll->stamps[arm] = roll->calls;
        roll->numbers[i] = arm;
    }
    roll->total = names->count + newcomers.count;
    return BREGMAN_OK;
}

bregman_status bregman_call_roll(struct roll *roll, const struct dictionary *names,
                                 const bregman_request *request, struct arena *arena,
                                 bregman_error *error) {
    const size_t count = request->arm_count;
    if (!bregman_grow(arena, &roll->numbers, &roll->number_room, count, sizeof(size_t)) ||
        !bregman_grow(arena, &roll->stamps, &roll->stamp_room, names->count + count,
                      sizeof(size_t)))
        return OUT_OF_MEMORY(error);
    struct arena passing = {0};
    const bregman_status status = number_arms(roll, names, request, &passing, error);
    bregman_arena_clear(&passing);
    return status;
}

bool bregman_enter_newcomers(const struct roll *roll, struct dictionary *names,
                             const bregman_request *request, struct arena *arena) {
    for (size_t i = 0; names->count < roll->total; i++) {
        const char *name = request->arms[i].name;
        if (roll->numbers[i] == names->count &&
            bregman_enter(names, name, strlen(name), arena) == BREGMAN_NOWHERE)
            return false;
    }
    return true;
}
