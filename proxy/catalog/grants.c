#include "proxy/catalog/grants.h"

#include "common/text.h"

static const char *write_privilege_at(const char *text)
{
    static const char *const privileges[] = {
        "ALL PRIVILEGES", "INSERT",  "UPDATE", "DELETE", "CREATE", "DROP",   "ALTER",
        "INDEX",          "TRIGGER", "EVENT",  "FILE",   "SUPER",  "RELOAD", "SHUTDOWN",
    };

    for (size_t i = 0; i < COUNT_OF(privileges); i++) {
        if (string_starts_with(text, privileges[i]) &&
            strchr(" ,", text[strlen(privileges[i])]) != NULL)
            return privileges[i];
    }
    return NULL;
}

/* `object` starts at " ON ". What follows the grantee's name may be a password's hash. */
static const char *describe(const char *privilege, const char *object, struct arena *arena)
{
    const char *end = object;

    for (bool quoted = false; *end != '\0' && (quoted || !string_starts_with(end, " TO ")); end++)
        quoted ^= *end == '`';
    return arena_printf(arena, "%s%.*s%s", privilege, (int)(end - object), object,
                        string_starts_with(end, " TO PUBLIC") ? " through PUBLIC" : "");
}

/* GRANT SELECT, UPDATE (`a`, `b`) ON `shop`.`orders` TO `reader`@`%` */
const char *grant_write_privilege(const char *line, struct arena *arena)
{
    const char *found = NULL;
    bool quoted = false;

    if (!string_starts_with(line, "GRANT "))
        return NULL;
    for (const char *at = line + strlen("GRANT"); *at != '\0'; at++) {
        quoted ^= *at == '`';
        if (quoted)
            continue;
        if (string_starts_with(at, " ON "))
            return found != NULL ? describe(found, at, arena) : NULL;
        if (found == NULL && *at == ' ' && (at[-1] == ',' || at == line + strlen("GRANT")))
            found = write_privilege_at(at + 1);
    }
    return NULL;
}
