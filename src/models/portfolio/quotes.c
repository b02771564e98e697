/* A download of quotes has several fields for each ticker, of which one is the price. A column's
 * name is a field alone, or joins one to a ticker in either order: `Close / AAA`, `AAA_Close`,
 * `AAA.Adjusted`, or `('Close', 'AAA')` as pandas flattens two levels. */
#include "base/error.h"
#include "base/text.h"
#include "models/portfolio/portfolio.h"

#include <bregman/host.h>

/* As --field lists them, and then those that are no prices. An AMOUNT is never an asset. */
enum field { ADJUSTED, CLOSE, PRICE, OPEN, HIGH, LOW, AMOUNT, OTHER, NO_FIELD };
static const char *const CHOICES[] = {"adjusted", "close", "price", "open", "high", "low"};

/* Of two that a name could begin or end with, the longer comes first. */
static const struct spelling {
    const char *words;
    enum field field;
} SPELLINGS[] = {{"adj close", ADJUSTED},
                 {"adj. close", ADJUSTED},
                 {"adjclose", ADJUSTED},
                 {"adjusted close", ADJUSTED},
                 {"adjusted", ADJUSTED},
                 {"close last", CLOSE},
                 {"close price", CLOSE},
                 {"open price", OPEN},
                 {"high price", HIGH},
                 {"low price", LOW},
                 {"close", CLOSE},
                 {"price", PRICE},
                 {"last", PRICE},
                 {"open", OPEN},
                 {"high", HIGH},
                 {"low", LOW},
                 {"volume", AMOUNT},
                 {"vol.", AMOUNT},
                 {"dividends", AMOUNT},
                 {"stock splits", AMOUNT},
                 {"capital gains", AMOUNT},
                 {"repaired?", OTHER},
                 {"vol", OTHER},
                 {NULL, NO_FIELD}};

enum { LONGEST_TICKER = 200 };
#define FOR_BEING_NO_PRICE "quotes other than the price"

static const char JOINTS[] = " _.-/:|,'\"()[]<>";

struct part {
    const char *text;
    size_t length;
};

struct ticker {
    const char *name;
    size_t columns;
    struct bound_column *of[NO_FIELD];
};

struct quotes {
    struct dictionary folded;
    struct ticker *tickers;
    size_t *owners; /* each column's ticker, or BREGMAN_NOWHERE */
    size_t priced;  /* how many columns belong to a ticker that has a price */
};

/* ---- Names ---- */

static bool is_joint(char letter) {
    return letter && strchr(JOINTS, letter);
}

static struct part trimmed(struct part part, const char *marks) {
    while (part.length > 0 && strchr(marks, part.text[0]))
        part = (struct part){part.text + 1, part.length - 1};
    while (part.length > 0 && strchr(marks, part.text[part.length - 1]))
        part.length--;
    return part;
}

static bool is_capital(char letter) {
    return letter >= 'A' && letter <= 'Z';
}

static bool is_small(char letter) {
    return letter >= 'a' && letter <= 'z';
}

/* Whether two words meet just before this letter, as in AAA_Close, AAAClose and CloseAAA. */
static bool is_seam(const char *at) {
    return is_joint(at[-1]) || is_joint(at[0]) ||
           (is_capital(at[0]) && (is_small(at[-1]) || is_small(at[1])));
}

/* A space in `words` stands for any joint. */
static bool spells(const char *text, const char *words) {
    for (; *words; text++, words++)
        if (*words == ' ' ? !is_joint(*text)
                          : *words != (is_capital(*text) ? *text - 'A' + 'a' : *text))
            return false;
    return true;
}

/* Whether the name is these words, or has them as words at that end. */
static bool take_words(const char *name, const char *words, bool in_front, struct part *rest) {
    const struct part whole = trimmed((struct part){name, strlen(name)}, " '\"()[]<>");
    const size_t length = strlen(words), left = whole.length - length;
    if (length > whole.length || !spells(whole.text + (in_front ? 0 : left), words) ||
        (left > 0 && !is_seam(whole.text + (in_front ? length : left))))
        return false;
    *rest = trimmed((struct part){whole.text + (in_front ? length : 0), left}, JOINTS);
    return true;
}

/* The order matters for a name such as `Close / LOW`. */
static enum field split(const char *name, bool field_first, struct part *ticker) {
    for (const struct spelling *field = SPELLINGS; field->words; field++)
        if (take_words(name, field->words, true, ticker) && ticker->length == 0)
            return field->field;
    for (size_t turn = 0; turn < 2; turn++)
        for (const struct spelling *field = SPELLINGS; field->words; field++)
            if (take_words(name, field->words, field_first == (turn == 0), ticker))
                return field->field;
    return NO_FIELD;
}

/* ---- Tickers ---- */

static struct bound_column *price_of(const struct ticker *ticker) {
    return ticker->of[ADJUSTED] ? ticker->of[ADJUSTED]
           : ticker->of[CLOSE]  ? ticker->of[CLOSE]
                                : ticker->of[PRICE];
}

static size_t find_ticker(const struct quotes *quotes, struct part name, struct arena *arena) {
    const char *folded = bregman_fold(arena, name.text, name.length);
    return folded ? bregman_look_up(&quotes->folded, folded, strlen(folded)) : BREGMAN_NOWHERE;
}

/* If memory runs out, the arena remembers. */
static struct quotes gather(struct binding *bound, bool field_first, struct arena *arena) {
    struct quotes quotes = {.tickers = bregman_allocate(arena, bound->width, sizeof(struct ticker)),
                            .owners = bregman_allocate(arena, bound->width, sizeof(size_t))};
    for (size_t i = 0; i < bound->width && !arena->failed; i++) {
        struct bound_column *column = &bound->columns[i];
        struct part name;
        const enum field field =
            column->role == ROLE_ASSETS ? split(column->name, field_first, &name) : NO_FIELD;
        const char *folded = field != NO_FIELD ? bregman_fold(arena, name.text, name.length) : NULL;
        quotes.owners[i] =
            folded ? bregman_enter(&quotes.folded, folded, strlen(folded), arena) : BREGMAN_NOWHERE;
        if (quotes.owners[i] == BREGMAN_NOWHERE)
            continue;
        struct ticker *ticker = &quotes.tickers[quotes.owners[i]];
        ticker->name = bregman_format(arena, "%.*s", (int)name.length, name.text);
        ticker->of[field] = ticker->of[field] ? ticker->of[field] : column;
        ticker->columns++;
    }
    for (size_t t = 0; t < quotes.folded.count && !arena->failed; t++)
        quotes.priced += price_of(&quotes.tickers[t]) ? quotes.tickers[t].columns : 0;
    return quotes;
}

/* "Gold price" and "SPX close" are just names, and so are "High beta" and "Low beta". */
static bool are_quotes(const struct quotes *quotes) {
    for (const struct ticker *ticker = quotes->tickers;
         ticker < quotes->tickers + quotes->folded.count; ticker++) {
        const struct bound_column *price = price_of(ticker);
        if (price && (ticker->columns > 1 || strstr(price->name, BREGMAN_LEVEL_JOINT) ||
                      strstr(price->name, "', '")))
            return true;
    }
    return false;
}

/* The first that the most tickers have. yfinance gives a failed download an empty Adj Close. */
static enum field best_field(const struct quotes *quotes) {
    size_t filled[OPEN] = {0};
    enum field best = ADJUSTED;
    for (enum field field = 0; field < OPEN; field++) {
        for (size_t t = 0; t < quotes->folded.count; t++) {
            const struct bound_column *column = quotes->tickers[t].of[field];
            filled[field] += !column                            ? 0
                             : column->content == HOLDS_NOTHING ? 1
                                                                : 1 + quotes->folded.count;
        }
        best = filled[field] > filled[best] ? field : best;
    }
    return best;
}

/* Whether a name that has no known field, such as AAA_VWAP, still joins one to a ticker. */
static bool names_a_ticker(const struct quotes *quotes, const char *name, struct arena *arena) {
    const struct part whole = trimmed((struct part){name, strlen(name)}, JOINTS);
    for (size_t i = 0; i < whole.length && i < LONGEST_TICKER; i++) {
        const struct part sides[] = {{whole.text, i}, {whole.text + whole.length - i, i}};
        const char joints[] = {whole.text[i], whole.text[whole.length - i - 1]};
        for (size_t side = 0; side < 2 && i > 0; side++) {
            const size_t t =
                is_joint(joints[side]) ? find_ticker(quotes, sides[side], arena) : BREGMAN_NOWHERE;
            if (t != BREGMAN_NOWHERE && price_of(&quotes->tickers[t]))
                return true;
        }
    }
    return false;
}

static bregman_status refuse_mixture(const struct bound_column *column, bregman_error *error) {
    return at_cell(error, BREGMAN_NOWHERE, column->index,
                   FAIL(error, BREGMAN_BAD_DATA,
                        "columns such as Open, Close and Volume describe one asset: give each "
                        "asset its closing prices under its own name, or use --ignore"));
}

static bregman_status keep_prices(const struct quotes *quotes, enum field field,
                                  struct binding *bound, const char **names, struct arena *arena,
                                  bregman_error *error) {
    const size_t bare = bregman_look_up(&quotes->folded, "", 0);
    const bool is_one_asset = bare != BREGMAN_NOWHERE && price_of(&quotes->tickers[bare]);
    for (struct bound_column *column = bound->columns; column < bound->columns + bound->width;
         column++) {
        const size_t owner = quotes->owners[column->index];
        const struct ticker *ticker = owner != BREGMAN_NOWHERE ? &quotes->tickers[owner] : NULL;
        if (ticker && ticker->of[field] == column) {
            names[column->index] = owner == bare ? column->name : ticker->name;
        } else if (ticker && price_of(ticker) && !ticker->of[field]) {
            return at_cell(error, BREGMAN_NOWHERE, column->index,
                           FAIL(error, BREGMAN_BAD_DATA,
                                "the prices are those of --field %s, which this asset lacks: add "
                                "them, or start afresh with another --field",
                                CHOICES[field]));
        } else if ((ticker && (price_of(ticker) || ticker->of[field])) ||
                   (column->role == ROLE_ASSETS && !holds_text(column) &&
                    ((is_one_asset && quotes->tickers[bare].columns > 2) ||
                     names_a_ticker(quotes, column->name, arena)))) {
            leave_out(column, FOR_BEING_NO_PRICE);
        }
    }
    return BREGMAN_OK;
}

/* Whatever the layout, no volume is bought, and a lone Close is not one asset among others. */
static bregman_status check_the_rest(const struct quotes *quotes, struct binding *bound,
                                     bregman_error *error) {
    size_t unclaimed = 0;
    for (size_t i = 0; i < bound->width; i++)
        unclaimed += bound->columns[i].role == ROLE_ASSETS && !holds_text(&bound->columns[i]) &&
                     quotes->owners[i] == BREGMAN_NOWHERE;
    for (size_t t = 0; t < quotes->folded.count; t++) {
        const struct ticker *ticker = &quotes->tickers[t];
        const char *folded = quotes->folded.entries[t].key;
        struct bound_column *amount = ticker->of[AMOUNT], *close = ticker->of[CLOSE];
        if (!folded[0] && close && close->role == ROLE_ASSETS && unclaimed > 0)
            return refuse_mixture(close, error);
        const struct bound_column *open = ticker->of[OPEN], *high = ticker->of[HIGH];
        if (folded[0] && open && high && open->role == ROLE_ASSETS && high->role == ROLE_ASSETS)
            return refuse_mixture(open, error);
        if (!amount || amount->role != ROLE_ASSETS || holds_text(amount) ||
            bregman_is_among(NAMES("high", "low", "mid*", "med*"), folded))
            continue;
        if (!folded[0] || !bregman_column_named(bound, folded))
            return refuse_mixture(amount, error);
        for (size_t i = 0; i < bound->width; i++)
            if (quotes->owners[i] == t)
                leave_out(&bound->columns[i], FOR_BEING_NO_PRICE);
    }
    return BREGMAN_OK;
}

/* Whether earlier tables were taken by their names as they stand, and this one has only those. */
static bool is_familiar(const struct portfolio *portfolio, const struct binding *bound) {
    for (size_t i = 0; i < bound->width; i++)
        if (bound->columns[i].role == ROLE_ASSETS && !holds_text(&bound->columns[i]) &&
            bregman_names_find(&portfolio->assets, bound->columns[i].folded) == BREGMAN_NOWHERE)
            return false;
    return portfolio->assets.count > 0;
}

bregman_status bregman_read_quotes(bregman_model *model, struct binding *bound, const char **names,
                                   bregman_error *error) {
    struct arena *arena = &model->passing;
    const bool is_chosen = bregman_options_text(&model->options, "field");
    if (!bound->has_names || (!is_chosen && is_familiar(model->state, bound)))
        return BREGMAN_OK;
    const struct quotes first = gather(bound, true, arena), last = gather(bound, false, arena);
    const struct quotes *quotes = first.priced > last.priced ? &first : &last;
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    if (is_chosen || are_quotes(quotes)) {
        const enum field field =
            is_chosen ? (enum field)bregman_options_choice(&model->options, "field").place
                      : best_field(quotes);
        TRY(keep_prices(quotes, field, bound, names, arena, error));
        if (bound->rows > 0)
            TRY(bregman_options_settle(&model->options, "field", CHOICES[field], error));
    }
    return arena->failed ? OUT_OF_MEMORY(error) : check_the_rest(quotes, bound, error);
}
