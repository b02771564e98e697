/* Which path does what. web/openapi.json describes the same. */
#include "service.h"

#include <string.h>

extern const char dashboard_html[], dashboard_js[], dashboard_css[], openapi_json[];
extern const char controls_js[], dygraphs_js[], dygraphs_css[];

#define EXPERIMENT "/v1/experiments/*"
#define PUBLIC_FILE(path, text, type)                                                              \
    { "GET", path, .is_public = true, .file = (text), .file_type = (type) }

static const struct route ROUTES[] = {
    {"POST", EXPERIMENT "/decide", JSON_TYPE, .counts_refusals = true, check_offer, decide},
    {"POST", EXPERIMENT "/reward", JSON_TYPE, .counts_refusals = true, check_reward, reward},
    {"GET", "/healthz", .is_public = true},
    {"GET", EXPERIMENT, .show = show_status},
    {"PUT", EXPERIMENT, JSON_TYPE, .check = check_settings, put_settings},
    {"DELETE", EXPERIMENT, .change = delete_experiment},
    {"GET", EXPERIMENT "/model", .show = show_model, .is_bulky = true},
    {"PUT", EXPERIMENT "/model", MODEL_TYPE, .change = put_model, .is_bulky = true},
    {"GET", EXPERIMENT "/history", .show = show_history},
    {"GET", "/v1/experiments", .show = show_experiments},
    {"GET", "/metrics", .show = show_metrics},
    {"GET", "/", .file = dashboard_html, "text/html; charset=utf-8"},
    PUBLIC_FILE("/openapi.json", openapi_json, JSON_TYPE),
    PUBLIC_FILE("/dashboard.js", dashboard_js, "text/javascript; charset=utf-8"),
    PUBLIC_FILE("/controls.js", controls_js, "text/javascript; charset=utf-8"),
    PUBLIC_FILE("/dashboard.css", dashboard_css, "text/css; charset=utf-8"),
    PUBLIC_FILE("/dygraph.js", dygraphs_js, "text/javascript; charset=utf-8"),
    PUBLIC_FILE("/dygraph.css", dygraphs_css, "text/css; charset=utf-8"),
};

/* Sets *name to where the pattern's * begins in the path, if it has one. */
static bool matches(const char *pattern, const char *path, const char **name) {
    const size_t start = strcspn(pattern, "*");
    *name = NULL;
    if (!pattern[start])
        return strcmp(pattern, path) == 0;
    if (strncmp(pattern, path, start) != 0)
        return false;
    *name = path + start;
    return strcmp(pattern + start + 1, *name + strcspn(*name, "/")) == 0;
}

static bool take_name(struct call *call, const char *name) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    const size_t length = strcspn(name, "/");
    if (length == 0 || length > LONGEST_EXPERIMENT_NAME || strspn(name, letters) != length ||
        name[0] == '.')
        return refuse(call, 400,
                      "an experiment's name has 1 to %d ASCII letters, digits, _, - and dots, and "
                      "does not begin with a dot",
                      LONGEST_EXPERIMENT_NAME);
    memcpy(call->experiment, name, length);
    return true;
}

bool find_route(struct call *call, const char *method, const char *path, char *allowed,
                size_t size) {
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    allowed[0] = '\0';
    for (size_t i = 0; i < sizeof ROUTES / sizeof *ROUTES; i++) {
        const char *name = NULL;
        if (!matches(ROUTES[i].path, path, &name))
            continue;
        if (strcmp(ROUTES[i].method, wanted) == 0) {
            call->route = &ROUTES[i];
            return !name || take_name(call, name);
        }
        const size_t used = strlen(allowed);
        snprintf(allowed + used, size - used, "%s%s", used ? ", " : "", ROUTES[i].method);
    }
    return allowed[0] ? refuse(call, 405, "this path takes %s", allowed)
                      : refuse(call, 404, "there is no such path: see /openapi.json");
}
