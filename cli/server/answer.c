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

/* The chances of so many arms follow, if any. */
static char *put_choice(char *end, const bregman_choice *choice, const bregman_arm *arms,
                        size_t count) {
    end = put_name(stpcpy(end, "\"arm\":"), choice->arm);
    end = put_number(stpcpy(end, ",\"probability\":"), choice->probability);
    for (size_t i = 0; i < count; i++) {
        end = put_name(stpcpy(end, i == 0 ? ",\"probabilities\":{" : ","), arms[i].name);
        end = put_number(stpcpy(end, ":"), choice->probabilities[i]);
    }
    return stpcpy(end, count > 0 ? "}}" : "}");
}

char *answer_text(const char *id, const struct offer *offer, const bregman_slate *slate,
                  bool in_full) {
    const bool is_slate = offer->layout.slots > 0;
    const size_t listed = in_full || !is_slate ? offer->request.arm_count : 0;
    size_t room = sizeof "{'id':,'slate':[]}" + (id ? room_for(id) : 0);
    for (size_t i = 0; i < listed; i++)
        room += slate->slots * room_for(offer->arms[i].name);
    for (size_t slot = 0; slot < slate->slots; slot++)
        room += sizeof "{'arm':,'probability':,'probabilities':{}}," +
                room_for(slate->choices[slot].arm);
    char *text = malloc(room);
    if (!text)
        return NULL;
    char *end = stpcpy(text, "{");
    if (id)
        end = stpcpy(put_name(stpcpy(end, "\"id\":"), id), ",");
    for (size_t slot = 0; slot < slate->slots; slot++) {
        if (is_slate)
            end = stpcpy(end, slot == 0 ? "\"slate\":[{" : ",{");
        end = put_choice(end, &slate->choices[slot], offer->arms, listed);
    }
    stpcpy(end, is_slate ? "]}" : "");
    return text;
}

json_t *brief_answer(json_t *answer) {
    const json_t *slate = json_object_get(answer, "slate");
    for (size_t slot = 0; slot < json_array_size(slate); slot++)
        json_object_del(json_array_get(slate, slot), "probabilities");
    return answer;
}

json_t *slot_in(json_t *answer, size_t slot) {
    const json_t *slate = json_object_get(answer, "slate");
    return slate || slot > 0 ? json_array_get(slate, slot) : answer;
}

const char *arm_in(json_t *answer, size_t slot) {
    return json_string_value(json_object_get(slot_in(answer, slot), "arm"));
}
