/* json_input.h: reading a client's JSON exactly. By itself cJSON rounds numbers, cuts strings at
 * \u0000 and at bad escapes, and takes bad UTF-8 and repeated keys. */
#ifndef PROXY_MCP_JSON_INPUT_H
#define PROXY_MCP_JSON_INPUT_H

#include <cJSON.h>

#include "common/arena.h"

enum {
    MAX_JSON_VALUES = 100000,
    MAX_JSON_DEPTH = 64,
    MAX_JSON_MEMBERS = 256, /* of one object */
};

/* The one problem that is not the text's fault. */
extern const char json_no_memory[];

/* Sets `problem` to NULL, or to why the text must be refused. Even then there may be a tree, which
 * serves only to find the request's id. A number is a cJSON_Raw item that holds its text. */
cJSON *json_parse(struct rg_text text, const char **problem);

/* NULL if `object` is none, or if the member is missing or null. */
const cJSON *json_member(const cJSON *object, const char *name);
/* Absent unless `item` is a string. It may hold NULs, and then lives in `arena`. */
struct rg_text json_text(const cJSON *item, struct arena *arena);
/* Absent unless `item` is a number. */
struct rg_text json_number(const cJSON *item);

#endif
