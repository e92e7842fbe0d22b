/*
 * mask.c: the SQL that computes a mask from a stored column.
 *
 * Each mask is NULL for NULL, and neither fails nor warns on any value. None is a constant,
 * which a server that merges it would also show for the missing side of an outer join.
 */
#include "plugin/guard/mask.h"
#include "plugin/core/policy.h"
#include "plugin/guard/shape.h"
#include "plugin/print/parts.h"

/* In these forms {c} is the column, {t} its value as text, {u} as bytes, and {k} the key. */
#define SERVER_DOMAIN "SUBSTRING_INDEX({t}, '@', -1)"
#define SQLITE_DOMAIN "substr({c}, instr({c}, '@') + 1)"
#define DOMAIN_CHARACTERS "-._0-9A-Za-z"

static const struct mask_forms {
    const char *server;
    const char *sqlite;
} forms[] = {
    [RG_MASK_REDACT] = { "CONCAT('" MASK_STARS "', LEFT(LENGTH({c}), 0))",
                         "CASE WHEN {c} IS NOT NULL THEN '" MASK_STARS "' END" },
    [RG_MASK_NULL] = { "CAST(NULL AS CHAR)", "CAST(NULL AS TEXT)" },
    /* A value of four characters or fewer would be shown whole. */
    [RG_MASK_LAST4] = { "CONCAT('" MASK_STARS "', RIGHT({t}, 4 * (CHAR_LENGTH({t}) > 4)))",
                        "CASE WHEN typeof({c}) <> 'blob' AND length({c}) > 4"
                        " THEN '" MASK_STARS "' || substr({c}, -4)"
                        " WHEN {c} IS NOT NULL THEN '" MASK_STARS "' END" },
    /* Only an address is shown in part: in other text, anything may follow an `@`. */
    [RG_MASK_EMAIL] = { "IF(LENGTH(SUBSTRING_INDEX({t}, '@', 1)) = LENGTH({t})"
                        " OR LENGTH(SUBSTRING_INDEX({t}, '@', 2)) < LENGTH({t})"
                        " OR CHAR_LENGTH(" SERVER_DOMAIN ") NOT BETWEEN 1 AND 255"
                        " OR LEFT(" SERVER_DOMAIN ", 255) REGEXP '[^" DOMAIN_CHARACTERS "]',"
                        " '" MASK_STARS "', CONCAT(LEFT({t}, 1), '" MASK_STARS "@', " SERVER_DOMAIN
                        "))",
                        "CASE WHEN typeof({c}) = 'text' AND instr({c}, '@') > 0"
                        " AND length(" SQLITE_DOMAIN ") BETWEEN 1 AND 255"
                        " AND " SQLITE_DOMAIN " NOT GLOB '*[^" DOMAIN_CHARACTERS "]*'"
                        " THEN substr({c}, 1, 1) || '" MASK_STARS "@' || " SQLITE_DOMAIN
                        " WHEN {c} IS NOT NULL THEN '" MASK_STARS "' END" },
    /* The inner digest has a fixed length, so no hash can be extended into another. */
    [RG_MASK_HASH] = { "LEFT(SHA2(CONCAT(_binary{k}, SHA2({u}, 256)), 256), 32)",
                       "readgate_hash({k}, {c})" },
};

struct masked {
    const struct rg_table *table;
    const struct rg_column *column;
};

static bool has_type(const struct rg_column *column, const char *type)
{
    return strcmp(column->data_type, type) == 0;
}

/* The same whatever the session's time zone and sql_mode, which the agent can set. */
static const char *text_form(const struct rg_column *column)
{
    if (has_type(column, "timestamp"))
        return "UNIX_TIMESTAMP({c})";
    return has_type(column, "char") ? "RTRIM({c})" : "{c}";
}

/* Equal values give equal bytes, in columns of any character set and display width. */
static const char *bytes_form(const struct rg_column *column)
{
    if (column->charset != NULL)
        return "CONVERT({t} USING utf8mb4)";
    return strstr(column->column_type, "zerofill") != NULL ? "{c} + 0" : "{t}";
}

static void print_form(struct printer *printer, const char *form, const struct masked *masked)
{
    for (const char *hole; (hole = strchr(form, '{')) != NULL; form = hole + strlen("{c}")) {
        buffer_append(printer->out, form, (size_t)(hole - form));
        if (hole[1] == 't') {
            print_form(printer, text_form(masked->column), masked);
        } else if (hole[1] == 'u') {
            print_form(printer, bytes_form(masked->column), masked);
        } else if (hole[1] == 'k') {
            print_secret(printer, text_of(printer->check->policy->role->mask_key));
        } else {
            print_name(printer, text_of(masked->table->name));
            print_sql(printer, ".");
            print_name(printer, text_of(masked->column->name));
        }
    }
    print_sql(printer, form);
}

/* Bytes, geometry and the like have no characters to show. */
static bool can_show_part(const struct rg_column *column, enum rg_mask mask)
{
    enum value_type type = shape_of_column(RG_MYSQL, column).type;

    if (mask == RG_MASK_EMAIL)
        return type == TYPE_TEXT;
    return type == TYPE_TEXT || type == TYPE_DATE || type_is_number(type) ||
           (type == TYPE_OPAQUE && !has_type(column, "bit"));
}

void print_masked(struct printer *printer, const struct rg_table *table,
                  const struct rg_column *column, enum rg_mask mask)
{
    struct masked masked = { table, column };

    if (printer->flavor == RG_SQLITE) {
        print_form(printer, forms[mask].sqlite, &masked);
        return;
    }
    if ((mask == RG_MASK_LAST4 || mask == RG_MASK_EMAIL) && !can_show_part(column, mask))
        mask = RG_MASK_REDACT;
    print_form(printer, forms[mask].server, &masked);
}
