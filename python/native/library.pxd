# The library's public headers, as Cython needs them.

from libc.stdint cimport int64_t, uint64_t

cdef extern from "<stdbool.h>":
    ctypedef bint c_bool "bool"

cdef extern from "<bregman/bregman.h>" nogil:
    const char *BREGMAN_VERSION
    const size_t BREGMAN_NOWHERE

    ctypedef enum bregman_status:
        BREGMAN_OK, BREGMAN_UNSUPPORTED, BREGMAN_NO_MEMORY, BREGMAN_IO
    ctypedef struct bregman_error:
        size_t row, column
        char message[512]

    ctypedef struct bregman_option:
        const char *name
        const char *accepts
        const char *preset
        const char *help
    const bregman_option *bregman_option_at(const char *, size_t)

    ctypedef struct bregman_callbacks:
        size_t size
        void *user
        int (*map)(void *, size_t, const double *, double *, double *) noexcept nogil
        int (*inverse)(void *, size_t, const double *, double *) noexcept nogil
        int (*project)(void *, size_t, const double *, double *) noexcept nogil
        int (*extreme)(void *, size_t, const double *, double *) noexcept nogil
        double diameter
        int (*step)(void *, size_t, double *) noexcept nogil
        int (*objective)(void *, size_t, size_t, const double *, double *, double *) noexcept nogil
        int (*loss)(void *, double, double, double *, double *) noexcept nogil
        int (*progress)(void *, size_t, size_t) noexcept nogil

    ctypedef struct bregman_model
    bregman_status bregman_create(const char *, const char **, const bregman_callbacks *,
                                  bregman_model **, bregman_error *)
    bregman_status bregman_load(const char *, const char *, const char **,
                                const bregman_callbacks *, bregman_model **, bregman_error *)
    bregman_status bregman_from_bytes(const void *, size_t, const char *, const char **,
                                      const bregman_callbacks *, bregman_model **, bregman_error *)
    bregman_status bregman_compare(bregman_model *, size_t, const double *, void *,
                                   const bregman_value **, bregman_error *)
    bregman_status bregman_to_bytes(bregman_model *, const void **, size_t *, bregman_error *)
    bregman_status bregman_save(bregman_model *, const char *, bregman_error *)
    void bregman_destroy(bregman_model *)
    const char *bregman_kind(const bregman_model *)
    const char *bregman_option_value(const bregman_model *, const char *)

    ctypedef struct bregman_figure:
        double value
        const char *why_missing
    ctypedef struct bregman_minimum:
        const double *point
        size_t rounds
        bregman_figure gap
    size_t bregman_dim(const bregman_model *)
    const double *bregman_decision(const bregman_model *)
    bregman_status bregman_update(bregman_model *, size_t, size_t, const double *, double *,
                                  bregman_error *)
    bregman_status bregman_hint(bregman_model *, size_t, const double *, bregman_error *)
    bregman_status bregman_tell(bregman_model *, double, bregman_error *)
    bregman_status bregman_run(bregman_model *, size_t, double *, bregman_error *)
    bregman_status bregman_minimize(bregman_model *, size_t, c_bool, double, bregman_minimum *,
                                    bregman_error *)

    ctypedef struct bregman_column:
        const char *name
        const double *numbers
        const char **text
    ctypedef struct bregman_table:
        size_t rows, width
        const bregman_column *columns
    ctypedef enum bregman_use:
        BREGMAN_USE_ANY, BREGMAN_USE_NUMBERS, BREGMAN_USE_LABEL, BREGMAN_USE_TEXT
    bregman_use bregman_column_use(const bregman_model *, const char *, size_t)
    bregman_status bregman_guess(bregman_model *, const bregman_table *, bregman_error *)
    bregman_status bregman_feed(bregman_model *, const bregman_table *, bregman_table *,
                                bregman_table *, bregman_error *)

    ctypedef enum bregman_type:
        BREGMAN_COUNT, BREGMAN_NUMBER, BREGMAN_TEXT, BREGMAN_LIST, BREGMAN_OBJECT
    ctypedef struct bregman_value:
        bregman_type type
        const char *key
        const char *text
        double number
        size_t count
        const bregman_value *items

cdef extern from "<bregman/arrow.h>" nogil:
    struct ArrowArrayStream
    ctypedef struct bregman_arrow
    ctypedef int (*bregman_zones)(void *, const char *, int64_t, int *) noexcept nogil
    bregman_status bregman_arrow_open(ArrowArrayStream *, bregman_zones, void *, bregman_arrow **,
                                      bregman_error *)
    void bregman_arrow_close(bregman_arrow *)
    bregman_status bregman_arrow_next(bregman_arrow *, size_t, bregman_table *, bregman_error *)
    bregman_status bregman_arrow_convert(bregman_arrow *, size_t, bregman_use, bregman_error *)
    const char *bregman_arrow_format(const bregman_arrow *, size_t)

cdef extern from "<bregman/experts.h>" nogil:
    ctypedef struct bregman_combination:
        size_t count
        const bregman_table *tables
        const bregman_table *outcomes
        bregman_table *results
        bregman_table *weights
        bregman_table *trace
        size_t culprit
    bregman_status bregman_combine(bregman_model *, bregman_combination *, bregman_error *)
    bregman_status bregman_forecast(bregman_model *, const char *, size_t, const char **,
                                    const double *, double *, bregman_error *)
    bregman_status bregman_interval(bregman_model *, const char *, double *, double *,
                                    bregman_error *)
    bregman_status bregman_observe(bregman_model *, const char *, double, bregman_error *)

cdef extern from "<bregman/linear.h>" nogil:
    ctypedef struct bregman_feature:
        const char *space
        const char *name
        double value
        uint64_t key
    ctypedef struct bregman_example:
        const bregman_feature *features
        size_t count
        double label
        const char *label_text
        double weight, initial
        const char *tag
    ctypedef struct bregman_prediction:
        double value
        size_t classes
        const double *probabilities
        const double *scores
    ctypedef struct bregman_label_facts:
        c_bool sorted
    ctypedef struct bregman_coefficient:
        const char *name
        const char *of_class
        double weight, effect
    ctypedef enum bregman_weights:
        BREGMAN_SAVED_WEIGHTS, BREGMAN_LIVE_WEIGHTS
    ctypedef enum bregman_action:
        BREGMAN_LEARN, BREGMAN_RELEARN, BREGMAN_PREDICT, BREGMAN_SURVEY
    ctypedef struct bregman_scratch

    uint64_t bregman_feature_key(uint64_t, const char *, size_t)
    bregman_scratch *bregman_scratch_create()
    void bregman_scratch_destroy(bregman_scratch *)
    bregman_status bregman_linear_learn(bregman_model *, const bregman_example *,
                                        bregman_prediction *, bregman_error *)
    bregman_status bregman_linear_predict(const bregman_model *, const bregman_example *,
                                          bregman_weights, bregman_scratch *, bregman_prediction *,
                                          bregman_error *)
    bregman_status bregman_linear_feed(bregman_model *, bregman_action, const bregman_example *,
                                       size_t, bregman_table *, bregman_table *, bregman_error *)
    bregman_status bregman_linear_examples(bregman_model *, bregman_action, const bregman_table *,
                                           const bregman_example **, bregman_error *)
    const char *bregman_linear_class(const bregman_model *, size_t)
    bregman_label_facts bregman_linear_labels(const bregman_model *)
    bregman_status bregman_linear_restart_if_spoiled(bregman_model *, c_bool *, bregman_error *)
    bregman_status bregman_linear_coefficients(bregman_model *, size_t,
                                               const bregman_coefficient **, size_t *,
                                               bregman_error *)
    bregman_status bregman_linear_merge(const bregman_model **, size_t, bregman_model **,
                                        bregman_error *)

cdef extern from "<bregman/bandit.h>" nogil:
    ctypedef struct bregman_arm:
        const char *name
        size_t feature_count
        const bregman_feature *features
    ctypedef struct bregman_request:
        size_t arm_count
        const bregman_arm *arms
        const char *id
        size_t feature_count
        const bregman_feature *context
    ctypedef struct bregman_choice:
        const char *id
        size_t index
        const double *probabilities
    bregman_status bregman_decide(bregman_model *, const bregman_request *, bregman_choice *,
                                  bregman_error *)
    bregman_status bregman_reward(bregman_model *, const char *, double, bregman_error *)
    ctypedef struct bregman_layout:
        size_t slots
        c_bool unordered
    ctypedef struct bregman_slate:
        size_t slots
        const bregman_choice *choices
    bregman_status bregman_decide_slate(bregman_model *, const bregman_request *, bregman_layout,
                                        bregman_slate *, bregman_error *)
    bregman_status bregman_reward_slot(bregman_model *, const char *, size_t, double,
                                       bregman_error *)
    bregman_status bregman_expire(bregman_model *, const char *, bregman_error *)
    bregman_status bregman_set_policy(bregman_model *, bregman_model *, bregman_error *)

cdef extern from "<bregman/host.h>" nogil:
    void bregman_note_header(bregman_model *, const bregman_table *)
    bint bregman_column_has_role(const bregman_model *, const char *)
    const char *BREGMAN_LEVEL_JOINT
    const char *const *bregman_json_columns()
    ctypedef struct bregman_feature_store
    bregman_status bregman_flatten(bregman_feature_store **, const char *, const bregman_feature **,
                                   size_t *, bregman_error *)
    void bregman_free_features(bregman_feature_store *)
    ctypedef struct bregman_mark:
        double number
    ctypedef struct bregman_reading:
        bregman_mark marks[16]
        c_bool as_written
        size_t mark_count
    const bregman_reading *bregman_reading_of(const bregman_model *)
    c_bool bregman_marks_text(const bregman_reading *, const char *, size_t, c_bool)
    c_bool bregman_marks_number(const bregman_reading *, double)
    bregman_status bregman_infer_cells(const bregman_reading *, const char **, size_t,
                                       bregman_use *, double *, bregman_error *)
    void bregman_arrow_read_as(bregman_arrow *, const bregman_reading *)
    bregman_status bregman_check_unit(bregman_model *, const char *, size_t, const char *,
                                      bregman_error *)
    size_t bregman_fold_case(char *, size_t)
    bregman_status bregman_brief_summary(bregman_model *, const bregman_value **, bregman_error *)
    bregman_status bregman_finish_summary(bregman_model *, const double *note, size_t count,
                                          const bregman_value **, bregman_error *)
    bregman_status bregman_inherit_files(bregman_model *, const bregman_model *, bregman_error *)
    bregman_status bregman_trace_open_round(bregman_model *, bregman_table *, bregman_error *)
    void bregman_shuffle(size_t *, size_t, uint64_t, uint64_t)
    c_bool bregman_linear_indices(const bregman_model *, size_t *, size_t *)

cdef extern from "<bregman/cells.h>" nogil:
    bregman_status bregman_watch_numbers(bregman_model *, const char *, const double *, size_t,
                                         bregman_error *)

cdef extern from "reader.h" nogil:
    c_bool read_amount(const char *, double *, const char **)

cdef extern from "<bregman/simulate.h>" nogil:
    bregman_status bregman_simulate(bregman_model *, const char *, bregman_table *, bregman_error *)
