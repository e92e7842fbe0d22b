#include "proxy/session/sql_mode.h"

#define MODE(number) (UINT64_C(1) << (8 + (number)))

#define ONLY_FULL_GROUP_BY MODE(0)
#define ANSI MODE(1)
#define STRICT_TRANS_TABLES MODE(2)
#define STRICT_ALL_TABLES MODE(3)
#define NO_ZERO_IN_DATE MODE(4)
#define NO_ZERO_DATE MODE(5)
#define ERROR_FOR_DIVISION_BY_ZERO MODE(6)
#define TRADITIONAL MODE(7)
#define NO_AUTO_CREATE_USER MODE(8)
#define NO_ENGINE_SUBSTITUTION MODE(9)

enum availability {
    EVERYWHERE, /* SQLite behaves so already, or the mode concerns only writes */
    ONLY_SERVERS,
    ONLY_MARIADB,
    ONLY_MYSQL,
};

/* In the order in which the servers list them. A mode that is missing here, such as ORACLE,
 * EMPTY_STRING_IS_NULL or PAD_CHAR_TO_FULL_LENGTH, changes the grammar, the layout of metadata or
 * what a row filter means. */
static const struct mode {
    const char *name;
    uint64_t bit;
    enum availability availability;
} modes[] = {
    { "REAL_AS_FLOAT", RG_MODE_REAL_AS_FLOAT, ONLY_SERVERS },
    { "PIPES_AS_CONCAT", RG_MODE_PIPES_AS_CONCAT, EVERYWHERE },
    { "ANSI_QUOTES", RG_MODE_ANSI_QUOTES, EVERYWHERE },
    { "IGNORE_SPACE", RG_MODE_IGNORE_SPACE, EVERYWHERE },
    { "IGNORE_BAD_TABLE_OPTIONS", MODE(10), ONLY_MARIADB },
    { "ONLY_FULL_GROUP_BY", ONLY_FULL_GROUP_BY, ONLY_SERVERS },
    { "NO_UNSIGNED_SUBTRACTION", MODE(11), EVERYWHERE },
    { "NO_DIR_IN_CREATE", MODE(12), EVERYWHERE },
    { "ANSI", ANSI, ONLY_SERVERS },
    { "NO_AUTO_VALUE_ON_ZERO", MODE(13), EVERYWHERE },
    { "NO_BACKSLASH_ESCAPES", RG_MODE_NO_BACKSLASH_ESCAPES, EVERYWHERE },
    { "STRICT_TRANS_TABLES", STRICT_TRANS_TABLES, EVERYWHERE },
    { "STRICT_ALL_TABLES", STRICT_ALL_TABLES, EVERYWHERE },
    { "NO_ZERO_IN_DATE", NO_ZERO_IN_DATE, EVERYWHERE },
    { "NO_ZERO_DATE", NO_ZERO_DATE, EVERYWHERE },
    { "ALLOW_INVALID_DATES", MODE(14), EVERYWHERE },
    { "ERROR_FOR_DIVISION_BY_ZERO", ERROR_FOR_DIVISION_BY_ZERO, EVERYWHERE },
    { "TRADITIONAL", TRADITIONAL, EVERYWHERE },
    { "NO_AUTO_CREATE_USER", NO_AUTO_CREATE_USER, EVERYWHERE },
    { "HIGH_NOT_PRECEDENCE", RG_MODE_HIGH_NOT_PRECEDENCE, ONLY_SERVERS },
    { "NO_ENGINE_SUBSTITUTION", NO_ENGINE_SUBSTITUTION, EVERYWHERE },
    { "SIMULTANEOUS_ASSIGNMENT", MODE(15), ONLY_MARIADB },
    { "TIME_ROUND_FRACTIONAL", MODE(16), ONLY_MARIADB },
    { "TIME_TRUNCATE_FRACTIONAL", MODE(17), ONLY_MYSQL },
};

static uint64_t find_mode(struct rg_text name, enum rg_flavor flavor)
{
    for (const struct mode *mode = modes; mode < modes + COUNT_OF(modes); mode++) {
        if (ascii_lower(name.data[0]) != ascii_lower(mode->name[0]) ||
            !text_equal_ignoring_case(name, text_of(mode->name)))
            continue;
        if (mode->availability != EVERYWHERE && flavor == RG_SQLITE)
            return 0;
        if (mode->availability == ONLY_MARIADB && flavor == RG_MYSQL)
            return 0;
        if (mode->availability == ONLY_MYSQL && flavor == RG_MARIADB)
            return 0;
        return mode->bit;
    }
    return 0;
}

static uint64_t expand(uint64_t mode, enum rg_flavor flavor)
{
    if (mode & ANSI) {
        mode |= RG_MODE_REAL_AS_FLOAT | RG_MODE_PIPES_AS_CONCAT | RG_MODE_ANSI_QUOTES |
                RG_MODE_IGNORE_SPACE;
        mode |= flavor == RG_MYSQL ? ONLY_FULL_GROUP_BY : 0;
    }
    if (mode & TRADITIONAL) {
        mode |= STRICT_TRANS_TABLES | STRICT_ALL_TABLES | NO_ZERO_IN_DATE | NO_ZERO_DATE |
                ERROR_FOR_DIVISION_BY_ZERO | NO_ENGINE_SUBSTITUTION;
        mode |= flavor == RG_MARIADB ? NO_AUTO_CREATE_USER : 0;
    }
    return mode;
}

uint64_t sql_mode_parse(struct rg_text list, enum rg_flavor flavor, struct rg_text *refused)
{
    uint64_t mode = 0;

    *refused = (struct rg_text){ 0 };
    for (size_t start = 0, end = 0; start < list.len; start = ++end) {
        while (end < list.len && list.data[end] != ',')
            end++;

        struct rg_text name = { list.data + start, end - start };
        while (name.len > 0 && name.data[name.len - 1] == ' ')
            name.len--;
        if (name.len == 0)
            continue;

        uint64_t bit = find_mode(name, flavor);
        if (bit == 0 && refused->data == NULL)
            *refused = name;
        mode |= bit;
    }
    return expand(mode, flavor);
}

void sql_mode_append(struct buffer *out, uint64_t mode)
{
    const char *separator = "";

    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (mode & modes[i].bit) {
            buffer_append_string(out, separator);
            buffer_append_string(out, modes[i].name);
            separator = ",";
        }
    }
}

uint64_t sql_mode_for_server(uint64_t mode)
{
    /* ANSI would bring the lexical flags back. NO_AUTO_CREATE_USER concerns only GRANT, and
     * MySQL 8 refuses it. */
    return mode & ~(SQL_MODE_LEXICAL | ANSI | NO_AUTO_CREATE_USER);
}
