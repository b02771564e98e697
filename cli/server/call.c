#include "call.h"

#include "messages.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void reply_with(struct call *call, unsigned status, const char *type, char *bytes, size_t size) {
    free(call->reply.bytes);
    call->reply = (struct reply){bytes ? status : 503, type, NULL, bytes ? size : 0};
    call->reply.bytes = bytes;
}

void reply_text(struct call *call, unsigned status, const char *type, char *text) {
    reply_with(call, status, type, text, text ? strlen(text) : 0);
}

void reply_json(struct call *call, unsigned status, json_t *json) {
    reply_text(call, status, JSON_TYPE, json_text(json));
}

bool refuse(struct call *call, unsigned status, const char *format, ...) {
    char message[1400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    mend_letters(message); /* a quotation need not be UTF-8 */
    reply_json(call, status, json_pack("{ss}", "error", message));
    return false;
}

bool check_call(struct call *call) {
    if (!call->route->check || call->route->check(call))
        return true;
    json_decref(call->json); /* it can be a hundred times the size of its text */
    call->json = NULL;
    return call->route->counts_refusals;
}

void forget_request(struct call *call) {
    free(call->body);
    free_offer(&call->offer);
    json_decref(call->json);
    call->body = NULL;
    call->size = 0;
    call->offer = (struct offer){0};
    call->json = NULL;
}

void free_call(struct call *call) {
    forget_request(call);
    free(call->reply.bytes);
}
