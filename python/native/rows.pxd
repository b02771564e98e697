# <bregman/rows.h>

from libc.stdint cimport uint32_t, uint64_t

from library cimport *

cdef extern from "<bregman/rows.h>" nogil:
    ctypedef struct bregman_name:
        const char *space
        const char *name
    ctypedef struct bregman_row:
        size_t count
        const double *values
        const uint64_t *keys
        const bregman_name *names
        const size_t *columns
        uint32_t *slots
    ctypedef struct bregman_field:
        const char *space
        uint64_t key
        c_bool is_category, expands
    enum: BREGMAN_CATEGORY_SIZE

    bregman_status bregman_linear_feed_rows(bregman_model *, bregman_action,
                                            const bregman_example *, const bregman_row *, size_t,
                                            bregman_table *, bregman_table *, bregman_error *)
    void bregman_linear_expect_stream(bregman_model *)
    bregman_status bregman_linear_foresee(bregman_model *, const bregman_example *,
                                          const bregman_row *, bregman_weights, c_bool,
                                          bregman_prediction *, bregman_error *)
    bregman_status bregman_linear_learn_next(bregman_model *, const bregman_example *,
                                             const bregman_row *, c_bool, bregman_error *)
    bregman_status bregman_linear_predict_row(const bregman_model *, const bregman_example *,
                                              const bregman_row *, bregman_weights,
                                              bregman_scratch *, bregman_prediction *,
                                              bregman_error *)
    bregman_status bregman_linear_rows(bregman_model *, bregman_action, const bregman_table *,
                                       const bregman_example **, const bregman_row **,
                                       bregman_error *)
    c_bool bregman_linear_fields(const bregman_model *, bregman_field *, size_t *)
    uint64_t bregman_linear_category(const bregman_model *, const bregman_field *, const char **,
                                     char *)
    bregman_status bregman_linear_borrow_tiles(bregman_model *, const bregman_model *,
                                               bregman_error *)
    c_bool bregman_linear_may_know(const bregman_model *, uint64_t)
    c_bool bregman_linear_is_plain(const bregman_model *, const char *, const char *, uint64_t)
    bregman_status bregman_linear_expand(bregman_model *, bregman_action, const bregman_feature *,
                                         const bregman_feature **, size_t *, bregman_error *)
