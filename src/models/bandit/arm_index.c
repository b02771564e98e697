#include "models/bandit/arm_index.h"

#include "base/error.h"

#include <string.h>

static bregman_status number_arms(struct arm_index *index, const struct dictionary *names,
                                  const bregman_request *request, struct arena *passing,
                                  bregman_error *error) {
    struct dictionary newcomers = {0};
    index->calls++;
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
        if (was_requested(index, arm))
            return FAIL(error, BREGMAN_BAD_DATA, "the arm '%.100s' is offered twice: keep one",
                        name);
        index->stamps[arm] = index->calls;
        index->numbers[i] = arm;
    }
    index->total = names->count + newcomers.count;
    return BREGMAN_OK;
}

bregman_status bregman_index_arms(struct arm_index *index, const struct dictionary *names,
                                  const bregman_request *request, struct arena *arena,
                                  bregman_error *error) {
    const size_t count = request->arm_count;
    if (!bregman_grow(arena, &index->numbers, &index->number_room, count, sizeof(size_t)) ||
        !bregman_grow(arena, &index->stamps, &index->stamp_room, names->count + count,
                      sizeof(size_t)))
        return OUT_OF_MEMORY(error);
    struct arena passing = {0};
    const bregman_status status = number_arms(index, names, request, &passing, error);
    bregman_arena_clear(&passing);
    return status;
}

bool bregman_enter_newcomers(const struct arm_index *index, struct dictionary *names,
                             const bregman_request *request, struct arena *arena) {
    for (size_t i = 0; names->count < index->total; i++) {
        const char *name = request->arms[i].name;
        if (index->numbers[i] == names->count &&
            bregman_enter(names, name, strlen(name), arena) == BREGMAN_NOWHERE)
            return false;
    }
    return true;
}
