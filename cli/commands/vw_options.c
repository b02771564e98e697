/* Vowpal Wabbit's options, and what stands in their place here. docs/vowpal-wabbit.md says more. */
#include "learn.h"

#include <string.h>

static const struct {
    const char *theirs, *ours; /* each of theirs is followed by a space */
} OPTIONS[] = {
    {"-d --data ", "name the file without an option"},
    {"-f --final_regressor ", "use --save FILE"},
    {"-i --initial_regressor ", "use --load FILE to learn on, or bregman predict MODEL FILE"},
    {"-t --testonly ", "use bregman predict MODEL FILE"},
    {"-p --predictions -r --raw_predictions ", "use -o FILE"},
    {"--loss_function ", "use --loss"},
    {"--quantile_tau ", "use --loss pinball:TAU"},
    {"--oaa --ect --log_multi ", "use --loss softmax"},
    {"--named_labels ", "use --classes A,B, or leave it out: labels may be text"},
    {"--probabilities --link ", "leave it out: -o writes probabilities under --loss logistic or "
                                "softmax, and counts under poisson"},
    {"--binary ", "use --loss hinge for labels, or --loss logistic for probabilities"},
    {"--bit_precision ", "use --bits N"},
    {"--interactions --cubic ", "use --quadratic, which crosses pairs only"},
    {"--noconstant ", "use --no-bias"},
    {"-l --learning_rate --power_t --initial_t --decay_learning_rate ",
     "leave it out, as the default finds its own rate; or use --rule ogd with --step"},
    {"--normalized --invariant --coin --pistol ",
     "leave it out: the default, --rule auto, is scale-free and needs no rate"},
    {"--adaptive ", "leave it out, or use --rule adagrad"},
    {"--sgd ", "use --rule ogd"},
    {"--ftrl ", "use --rule ftrl"},
    {"--ftrl_alpha --ftrl_beta ", "use --rule ftrl with --step sqrt:ALPHA"},
    {"--bfgs ", "use --passes N"},
    {"-c --cache --cache_file -k --kill_cache --holdout_off --holdout_period --early_terminate ",
     "leave it out: --passes N needs no cache, and holds no rows out"},
    {"--save_resume --predict_only_model ", "leave it out: --save keeps the whole state"},
    {"--readable_model --invert_hash -a --audit ", "use bregman inspect MODEL -o FILE"},
    {"--random_seed ", "use --seed N"},
    {"--compressed ", "leave it out: gzip and zstd are recognised by content"},
    {"--csv ", "use --format csv, or leave it out"},
    {"--hash ", "leave it out: every name is hashed as text"},
    {"--min_prediction --max_prediction ", "leave it out: saved models are never clipped"},
    {"--skips ", "use --ngram N, which has no skips"},
    {"--keep --ignore_linear ", "use --ignore A,B on a table's columns"},
    {"-P --progress ", "use --trace FILE"},
    {"--cb --cb_adf --cb_explore --cb_explore_adf --cbify ", "use bregman bandit"},
    {"--daemon --port ", "use bregman predict MODEL - -o -, which answers line by line"},
    {"--span_server --total --node --unique_id ", "learn each shard, then use bregman merge"},
};

const char *instead_of_vw_option(const char *typed, size_t length) {
    for (size_t i = 0; i < sizeof OPTIONS / sizeof *OPTIONS; i++)
        for (const char *name = OPTIONS[i].theirs; *name; name = strchr(name, ' ') + 1)
            if (strncmp(name, typed, length) == 0 && name[length] == ' ')
                return OPTIONS[i].ours;
    return NULL;
}
