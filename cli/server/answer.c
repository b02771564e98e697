/* Written directly, as jansson and printf would take longer over it than the decision does. */
#include "answer.h"

#include "io/plain_number.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

static char *put_hex(char *end, uint64_t bits, int digits) {
    while (digits-- > 0)
        *end++ = "0123456789abcdef"[bits >> 4 * digits & 15];
    return end;
}

void make_id(double time, char id[UUID_SIZE]) {
    const uint64_t milliseconds = (uint64_t)(time * 1000);
    uint64_t bits[2];
    sqlite3_randomness(sizeof bits, bits);
    char *end = put_hex(id, milliseconds >> 16, 8);
    end = put_hex(stpcpy(end, "-"), milliseconds, 4);
    end = put_hex(stpcpy(end, "-7"), bits[0], 3);
    end = put_hex(stpcpy(end, "-"), 0x8000 | bits[0] >> 50, 4);
    *put_hex(stpcpy(end, "-"), bits[1], 12) = '\0';
}

static char *put_name(char *end, const char *name) {
    *end++ = '"';
    for (; *name; name++) {
        if (*name == '"' || *name == '\\')
            *end++ = '\\';
        *end++ = *name;
    }
    return stpcpy(end, "\"");
}

static char *put_number(char *end, double number) {
    return end + plain_number_write(number, end);
}

static size_t room_for(const char *name) {
    return sizeof "\"\":," + 2 * strlen(name) + PLAIN_NUMBER_SIZE;
}

char *answer_text(const char *id, const bregman_request *request, const bregman_choice *choice) {
    size_t room = sizeof "{'id':,'arm':,'probability':,'probabilities':{}}" + room_for(id) +
                  room_for(choice->arm);
    for (size_t i = 0; i < request->arm_count; i++)
        room += room_for(request->arms[i].name);
    char *text = malloc(room);
    if (!text)
        return NULL;
    char *end = put_name(stpcpy(text, "{\"id\":"), id);
    end = put_name(stpcpy(end, ",\"arm\":"), choice->arm);
    end = put_number(stpcpy(end, ",\"probability\":"), choice->probability);
    for (size_t i = 0; i < request->arm_count; i++) {
        end = put_name(stpcpy(end, i == 0 ? ",\"probabilities\":{" : ","), request->arms[i].name);
        end = put_number(stpcpy(end, ":"), choice->probabilities[i]);
    }
    stpcpy(end, "}}");
    return text;
}
