/* The text is copied for cJSON, with what it would spoil spelt in bytes that UTF-8 never has: a
 * number becomes a string that starts with NUMBER_MARK, and \u0000 becomes NUL_MARK. */
#include "proxy/mcp/json_input.h"

#include <errno.h>
#include <openssl/crypto.h>

#include "common/buffer.h"
#include "common/utf8.h"
#include "proxy/result/json.h"

#define NUMBER_MARK '\xff'
#define NUL_MARK '\xfe'

enum {
    ESCAPE_LEN = sizeof "\\u0000" - 1
};

static const char not_json[] = "the message is not valid JSON";
const char json_no_memory[] = "out of memory";

struct scan {
    struct rg_text rest;
    struct buffer copy;
    size_t depth;
    size_t values;
    const char *problem;
    bool hopeless;
};

static void complain(struct scan *scan, const char *problem)
{
    if (scan->problem == NULL)
        scan->problem = problem;
}

static void give_up(struct scan *scan, const char *problem)
{
    scan->problem = problem;
    scan->hopeless = true;
}

static void skip(struct scan *scan, size_t len)
{
    scan->rest.data += len;
    scan->rest.len -= len;
}

static void keep(struct scan *scan, size_t len)
{
    buffer_append(&scan->copy, scan->rest.data, len);
    skip(scan, len);
}

/* The UTF-16 unit of a \u escape at `at`, or -1. */
static int escaped_unit(struct rg_text text, size_t at)
{
    int unit = 0;

    if (text.len < at + ESCAPE_LEN || text.data[at] != '\\' || text.data[at + 1] != 'u')
        return -1;
    for (size_t i = 2; i < ESCAPE_LEN; i++) {
        int digit = OPENSSL_hexchar2int((unsigned char)text.data[at + i]);
        if (digit < 0)
            return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

static void scan_escape(struct scan *scan)
{
    int unit = escaped_unit(scan->rest, 0);
    int next = escaped_unit(scan->rest, ESCAPE_LEN);

    if (unit == 0) {
        buffer_append_byte(&scan->copy, NUL_MARK);
        skip(scan, ESCAPE_LEN);
    } else if (unit >= 0xd800 && unit < 0xdc00 && next >= 0xdc00 && next < 0xe000) {
        keep(scan, 2 * ESCAPE_LEN);
    } else if (unit >= 0xd800 && unit < 0xe000) {
        complain(scan, "a string holds half of a surrogate pair");
        skip(scan, ESCAPE_LEN);
    } else if (unit > 0) {
        keep(scan, ESCAPE_LEN);
    } else if (scan->rest.len > 1 && memchr("\"\\/bfnrt", scan->rest.data[1], 8) != NULL) {
        keep(scan, 2);
    } else {
        complain(scan, "a string holds an escape that JSON does not have");
        skip(scan, 1);
    }
}

static void scan_string(struct scan *scan)
{
    keep(scan, 1);
    while (scan->rest.len > 0 && scan->rest.data[0] != '"') {
        struct rg_text run = { scan->rest.data, 0 };
        uint32_t code_point = 0;

        while (run.len < scan->rest.len && json_is_plain(run.data[run.len]))
            run.len++;
        if (run.len == 0 && (unsigned char)run.data[0] >= 0x7f)
            run.len = utf8_decode(scan->rest, &code_point);
        if (run.len > 0) {
            keep(scan, run.len);
        } else if (run.data[0] == '\\') {
            scan_escape(scan);
        } else {
            complain(scan, "a string holds a bare control character, or is not UTF-8");
            skip(scan, 1);
        }
    }
    keep(scan, scan->rest.len > 0);
}

static void scan_number(struct scan *scan)
{
    size_t len = json_number_length(scan->rest);

    if (len == 0) {
        give_up(scan, not_json);
        return;
    }
    buffer_append_byte(&scan->copy, '"');
    buffer_append_byte(&scan->copy, NUMBER_MARK);
    keep(scan, len);
    buffer_append_byte(&scan->copy, '"');
}

static void scan_punctuation(struct scan *scan, char byte)
{
    bool opens = byte == '[' || byte == '{';

    scan->values += opens || byte == ',';
    scan->depth += opens;
    scan->depth -= (byte == ']' || byte == '}') && scan->depth > 0;
    if (scan->values > MAX_JSON_VALUES)
        give_up(scan, "the message has more than 100000 values");
    else if (scan->depth > MAX_JSON_DEPTH)
        give_up(scan, "the message is nested more than 64 deep");
    else if ((unsigned char)byte < ' ' && byte != '\t' && byte != '\r' && byte != '\n')
        give_up(scan, not_json);
    keep(scan, 1);
}

static void check_keys(struct scan *scan, const cJSON *object)
{
    size_t count = 0;

    for (const cJSON *member = object->child; member != NULL; member = member->next) {
        if (++count > MAX_JSON_MEMBERS) {
            complain(scan, "an object has more than 256 members");
            return;
        }
        if (member->string[0] == NUMBER_MARK)
            complain(scan, not_json);
        else if (cJSON_GetObjectItemCaseSensitive(object, member->string) != member)
            complain(scan, "an object has the same key twice");
    }
}

static void restore_numbers(struct scan *scan, cJSON *item)
{
    if (cJSON_IsString(item) && item->valuestring[0] == NUMBER_MARK)
        item->type = cJSON_Raw;
    if (cJSON_IsObject(item))
        check_keys(scan, item);
    for (cJSON *child = item->child; child != NULL; child = child->next)
        restore_numbers(scan, child);
}

cJSON *json_parse(struct rg_text text, const char **problem)
{
    struct scan scan = { .rest = text };

    buffer_reserve(&scan.copy, text.len + text.len / 8);
    while (scan.rest.len > 0 && !scan.hopeless && !scan.copy.failed) {
        char byte = scan.rest.data[0];

        if (byte == '"')
            scan_string(&scan);
        else if (byte == '-' || (byte >= '0' && byte <= '9'))
            scan_number(&scan);
        else
            scan_punctuation(&scan, byte);
    }

    const char *copy = scan.hopeless ? NULL : buffer_string(&scan.copy);
    errno = 0; /* cJSON fails in one way for bad text and for lack of memory */
    cJSON *root = copy != NULL ? cJSON_ParseWithLengthOpts(copy, scan.copy.len + 1, NULL, 1) : NULL;
    if (root != NULL)
        restore_numbers(&scan, root);
    else if (scan.copy.failed || errno == ENOMEM)
        complain(&scan, json_no_memory);
    else
        complain(&scan, not_json);
    buffer_free(&scan.copy);
    *problem = scan.problem;
    return root;
}

const cJSON *json_member(const cJSON *object, const char *name)
{
    const cJSON *member =
        cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;

    return cJSON_IsNull(member) ? NULL : member;
}

struct rg_text json_text(const cJSON *item, struct arena *arena)
{
    struct rg_text text = text_of(cJSON_GetStringValue(item));

    if (text.data == NULL || memchr(text.data, NUL_MARK, text.len) == NULL)
        return text;

    char *copy = arena_string(arena, text);
    if (copy == NULL)
        return text_of(NULL);
    for (size_t i = 0; i < text.len; i++) {
        if (copy[i] == NUL_MARK)
            copy[i] = '\0';
    }
    return (struct rg_text){ copy, text.len };
}

struct rg_text json_number(const cJSON *item)
{
    return text_of(cJSON_IsRaw(item) ? item->valuestring + 1 : NULL);
}
