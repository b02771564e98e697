/* A contest's saved state. */
#include "models/bandit/contest.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DOUBLINGS = 1024 }; /* more would overflow any range */

static void archive_bets(struct archive *archive, struct bets *bets) {
    bregman_archive_numbers(archive, bets->up, STAKES);
    bregman_archive_numbers(archive, bets->down, STAKES);
}

static void archive_contender(struct archive *archive, struct contender *arm) {
    bregman_archive_count(archive, &arm->offers);
    bregman_archive_count(archive, &arm->decisions);
    archive_number(archive, &arm->total);
    archive_number(archive, &arm->weight);
    archive_number(archive, &arm->weighted_total);
    archive_bets(archive, &arm->lifetime);
    archive_bets(archive, &arm->recent);
    bregman_archive_flag(archive, &arm->on_offer);
    bregman_archive_count(archive, &arm->beaten_at);
    archive_number(archive, &arm->entered);
}

static void archive_terms(struct archive *archive, struct signed_sums *terms) {
    archive_number(archive, &terms->gains.sum);
    archive_number(archive, &terms->gains.squares);
    archive_number(archive, &terms->losses.sum);
    archive_number(archive, &terms->losses.squares);
}

static bool archive_uncounted(struct archive *archive, struct contender *arm) {
    bool has_late = arm->late != NULL;
    bregman_archive_count(archive, &arm->first_round);
    archive_number(archive, &arm->size);
    archive_number(archive, &arm->overflow);
    archive_terms(archive, &arm->excess);
    bregman_archive_flag(archive, &has_late);
    if (has_late && !arm->late)
        arm->late = bregman_allocate(archive->arena, DELAY_CLASSES, sizeof *arm->late);
    for (size_t level = 0; arm->late && level < DELAY_CLASSES; level++)
        archive_terms(archive, &arm->late[level]);
    return !has_late || arm->late;
}

/* What version 1 did not keep of an arm. */
static bool archive_rest(struct archive *archive, struct contender *arm) {
    bool has_heir = arm->heir != NULL;
    archive_number(archive, &arm->received);
    bregman_archive_flag(archive, &has_heir);
    if (has_heir && !arm->heir && !(arm->heir = bregman_allocate(archive->arena, 1, sizeof *arm)))
        return false;
    if (has_heir) {
        archive_contender(archive, arm->heir);
        archive_number(archive, &arm->heir->received);
    }
    return archive_uncounted(archive, arm) && (!has_heir || archive_uncounted(archive, arm->heir));
}

/* What lift needs, and late and large rewards. */
static bool archive_revisions(struct archive *archive, bregman_contest *contest) {
    archive_number(archive, &contest->range.low);
    archive_number(archive, &contest->range.high);
    bregman_archive_count(archive, &contest->doublings);
    archive_number(archive, &contest->latest);
    bregman_archive_numbers(archive, contest->longest, DELAY_CLASSES);
    bregman_archive_count(archive, &contest->favourite);
    bregman_archive_flag(archive, &contest->is_named);
    bregman_archive_count(archive, &contest->revisions);
    archive_number(archive, &contest->age);
    archive_number(archive, &contest->wait);
    archive->damaged |=
        !(contest->range.low < contest->range.high) || contest->doublings > MOST_DOUBLINGS ||
        (contest->favourite != BREGMAN_NOWHERE && contest->favourite >= contest->names.count);
    for (size_t i = 0; i < contest->names.count; i++)
        if (!archive_rest(archive, &contest->arms[i]))
            return false;
    bregman_archive_flag(archive, &contest->has_slates);
    archive_contender(archive, &contest->uniform);
    return archive_rest(archive, &contest->uniform) &&
           archive_uncounted(archive, &contest->served) &&
           bregman_archive_epochs(archive, &contest->epochs);
}

/* If all n arms were in every offer, the product of their wealths is a bet on the sum of their
 * means, since one was drawn at a time. Halvings and a root make it a bet on the mean. */
static void pool_arms(bregman_contest *contest, double n) {
    struct contender *uniform = &contest->uniform;
    struct bets product = {0};
    for (struct contender *arm = contest->arms; arm < contest->arms + contest->names.count; arm++) {
        add_bets(&product, &arm->lifetime, 1);
        uniform->weight += arm->weight / n;
        uniform->weighted_total += arm->weighted_total / n;
    }
    const int halvings = ilogb(n);
    for (int i = 0; i < halvings; i++)
        halve_bets(&product);
    add_bets(&uniform->lifetime, &product, ldexp(1, halvings) / n);
    uniform->offers = uniform->decisions = contest->rounds;
}

/* Version 1 kept what all its rounds had earned, but not what those that offered an arm had. */
static bool recover_lift(bregman_contest *contest) {
    struct contender *const end = contest->arms + contest->names.count;
    double received = 0, steady = 0;
    bool has_varied = false;
    for (struct contender *arm = contest->arms; arm < end; arm++)
        received += arm->total;
    for (struct contender *arm = contest->arms; arm < end; arm++) {
        if (arm->offers == contest->rounds) {
            arm->received = received;
            steady++;
        } else if (arm->offers > 0) {
            has_varied = true;
            arm->heir = bregman_allocate(&contest->arena, 1, sizeof *arm);
        }
    }
    contest->uniform.received = received;
    contest->served.size = fabs(received - zero_of(contest) * (double)contest->rounds);
    if (has_varied || steady == 0)
        contest->uniform.heir = bregman_allocate(&contest->arena, 1, sizeof *end);
    else
        pool_arms(contest, steady);
    return !contest->arena.failed;
}

/* Version 1 kept no times or centres, so its rounds become one epoch, centred on their mean. In
 * the place of `entered` it had a latched confidence, which was unsound. */
static bool migrate_version_1(bregman_contest *contest) {
    contest->range = contest->declared;
    contest->latest = NAN;
    contest->favourite = BREGMAN_NOWHERE;
    for (size_t i = 0; i < contest->names.count; i++) {
        struct contender *arm = &contest->arms[i];
        arm->entered = 0;
        arm->size = fabs(arm->weighted_total - zero_of(contest) * arm->weight);
    }
    const struct epoch whole = {.centre = centre_of(contest), .range = contest->range};
    return contest->rounds == 0 ||
           (recover_lift(contest) && bregman_renew_epoch(&contest->epochs, whole, &contest->arena));
}

/* False if memory has run out. */
static bool archive_contest(struct archive *archive, bregman_contest *contest) {
    const char *kind = "contest";
    archive->arena = &contest->arena;
    bregman_archive_text(archive, &kind);
    archive_number(archive, &contest->declared.low);
    archive_number(archive, &contest->declared.high);
    archive->damaged |= !kind || strcmp(kind, "contest") != 0 || !is_range(contest->declared);
    bregman_archive_count(archive, &contest->rounds);
    bregman_archive_count(archive, &contest->founders);
    archive_number(archive, &contest->total);
    bregman_archive_dictionary(archive, &contest->names);
    size_t count = contest->names.count, paired = contest->paired;
    bregman_archive_count(archive, &paired);
    archive->damaged |= paired > count || paired > BREGMAN_MOST_RIVALS;
    if (archive->damaged || !bregman_archive_holds(archive, STAKES * (count + paired * paired)))
        return true;
    if (!bregman_widen_pairs(contest, paired) ||
        !bregman_grow(&contest->arena, &contest->arms, &contest->room, count,
                      sizeof *contest->arms))
        return false;
    for (size_t i = 0; i < count; i++)
        archive_contender(archive, &contest->arms[i]);
    bregman_archive_numbers(archive, contest->pairs, STAKES * paired * paired);
    return is_version_1(archive) ? migrate_version_1(contest) : archive_revisions(archive, contest);
}

static void write_contest(struct archive *archive, bregman_contest *contest) {
    bregman_archive_begin(archive);
    archive_contest(archive, contest); /* only reading can fail */
    bregman_archive_seal(archive);
}

bregman_status bregman_contest_to_bytes(bregman_contest *contest, const void **bytes, size_t *size,
                                        bregman_error *error) {
    struct archive counter = {0};
    write_contest(&counter, contest);
    bregman_arena_clear(&contest->saved);
    struct archive writer = {.target = bregman_allocate(&contest->saved, counter.position, 1)};
    if (!writer.target)
        return OUT_OF_MEMORY(error);
    write_contest(&writer, contest);
    *bytes = writer.target;
    *size = writer.position;
    return BREGMAN_OK;
}

bregman_status bregman_contest_from_bytes(const void *bytes, size_t size, bregman_contest **contest,
                                          bregman_error *error) {
    struct archive archive;
    *contest = NULL;
    TRY(bregman_archive_open(&archive, bytes, size, error));
    bregman_contest *read = calloc(1, sizeof *read);
    const bool had_memory = read && archive_contest(&archive, read) && !read->arena.failed;
    if (had_memory && !archive.damaged && archive.position == archive.size) {
        *contest = read;
        return BREGMAN_OK;
    }
    bregman_contest_destroy(read);
    return had_memory ? FAIL(error, BREGMAN_BAD_MODEL, "this is not a contest's saved state")
                      : OUT_OF_MEMORY(error);
}
