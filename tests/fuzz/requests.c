/* Each line is a method, a path and a body, for a new service without sockets. */
#include "target.h"

#include "server/service.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void serve_line(struct service *service, char *line) {
    char *body = NULL, allowed[100];
    const char *method = strtok_r(line, " ", &body), *path = strtok_r(NULL, " ", &body);
    if (!path)
        return;
    struct call call = {.body = strdup(body), .size = strlen(body)};
    if (find_route(&call, method, path, allowed, sizeof allowed) &&
        (call.route->change || call.route->show)) {
        if (check_call(&call))
            do
                serve_batch(service, &call);
            while (call.is_held);
        if (call.reply.status == 0 || call.reply.status >= 500)
            abort();
    }
    free_call(&call);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char path[] = "/dev/shm/bregman-fuzz-XXXXXX", *text = as_text(data, size), *rest = NULL;
    close(mkstemp(path));
    struct service *service = calloc(1, sizeof *service);
    problem failure;
    if (!service || !open_service(service, path, 0, &failure))
        abort();
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        serve_line(service, line);
    close_service(service);
    unlink(path);
    free(service);
    free(text);
    return 0;
}
