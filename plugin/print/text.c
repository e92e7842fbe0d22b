/* text.c: names and values, written so that no byte of theirs is read as SQL. */
#include "plugin/core/names.h"
#include "plugin/core/policy.h"
#include "plugin/print/parts.h"

/* Doubles each `quote` and each `also_doubled`. */
static inline void print_quoted(struct printer *printer, struct rg_text text, char quote,
                                char also_doubled)
{
    char *start = buffer_reserve(printer->out, 2 * text.len + 2);
    char *end = start;

    if (start == NULL)
        return;
    *end++ = quote;
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.data[i];
        *end++ = byte;
        if (byte == quote || byte == also_doubled)
            *end++ = byte;
    }
    *end++ = quote;
    printer->out->len += (size_t)(end - start);
}

/* In backticks on SQLite too, which reads an unknown name in double quotes as a string. */
NEVER_INLINE void print_name(struct printer *printer, struct rg_text name)
{
    print_quoted(printer, name, '`', '`');
}

static lanes nul_lanes(lanes bytes)
{
    return bytes == 0;
}

void print_string(struct printer *printer, struct rg_text value)
{
    if (!any_byte(value, nul_lanes)) {
        print_quoted(printer, value, '\'', printer->flavor == RG_SQLITE ? '\'' : '\\');
        return;
    }
    /* SQLite has no escapes, and a NUL ends its SQL. The sign takes the cast's affinity away. */
    if (printer->flavor == RG_SQLITE) {
        print_sql(printer, "(+CAST(x'");
        buffer_append_hex(printer->out, value);
        print_sql(printer, "' AS TEXT))");
        return;
    }
    print_sql(printer, "'");
    for (size_t i = 0; i < value.len; i++) {
        char byte = value.data[i];
        if (byte == '\0' || byte == '\\' || byte == '\'')
            buffer_append_byte(printer->out, byte == '\'' ? '\'' : '\\');
        buffer_append_byte(printer->out, byte == '\0' ? '0' : byte);
    }
    print_sql(printer, "'");
}

void print_secret(struct printer *printer, struct rg_text value)
{
    printer->wrote_secret = true;
    print_string(printer, printer->hide_secrets ? TEXT("<key>") : value);
}

static void print_prefixed_string(struct printer *printer, struct rg_text prefix,
                                  struct rg_text value)
{
    if (printer->flavor != RG_SQLITE)
        buffer_append_text(printer->out, prefix);
    print_string(printer, value);
}

/* In parentheses if it has a sign, which might make a comment with a minus before it. */
static void print_number(struct printer *printer, struct rg_text digits)
{
    bool is_signed = digits.len > 0 && digits.data[0] == '-';

    if (is_signed)
        print_sql(printer, "(");
    buffer_append_text(printer->out, digits);
    if (is_signed)
        print_sql(printer, ")");
}

static void print_attribute(struct printer *printer, const struct expr *expr)
{
    const struct rg_identity *identity = printer->check->request->identity;
    struct rg_attribute value;

    if (identity == NULL || !identity_value(identity, expr->text, &value)) {
        check_fail(printer->check, NO_OFFSET, RG_BAD_CONFIGURATION,
                   "the agent lacks an attribute that its role needs");
    } else if (value.text != NULL) {
        print_prefixed_string(printer, expr->prefix, text_of(value.text));
    } else {
        print_sql(printer, "(");
        buffer_append_int(printer->out, value.number);
        print_sql(printer, ")");
    }
}

NEVER_INLINE void print_literal(struct printer *printer, const struct expr *expr)
{
    switch (expr->kind) {
    case EXPR_NUMBER:
        print_number(printer, expr->text);
        break;
    case EXPR_STRING:
        print_prefixed_string(printer, expr->prefix, expr->text);
        break;
    case EXPR_BOOLEAN:
        /* To SQLite these are names, which a hidden column might have. */
        if (printer->flavor == RG_SQLITE)
            print_sql(printer, text_equal(expr->text, TEXT("TRUE")) ? "1" : "0");
        else
            buffer_append_text(printer->out, expr->text);
        break;
    case EXPR_BYTES:
        if (expr->prefix.len > 0) {
            buffer_append_text(printer->out, expr->prefix);
            print_sql(printer, " ");
        }
        buffer_append_text(printer->out, expr->text);
        break;
    case EXPR_ATTRIBUTE:
        print_attribute(printer, expr);
        break;
    default:
        print_sql(printer, "NULL");
        break;
    }
}

NEVER_INLINE void print_parameter(struct printer *printer, const struct expr *expr,
                                  enum rg_parameter_use use)
{
    struct rg_parameter *parameters = arena_extend(printer->check->arena, printer->parameters,
                                                   printer->parameter_count, sizeof *parameters);

    if (parameters == NULL) {
        check_out_of_memory(printer->check);
        return;
    }
    parameters[printer->parameter_count++] = (struct rg_parameter){ expr->index, use };
    printer->parameters = parameters;
    print_sql(printer, "?");
}

void print_unique_name(struct printer *printer, const struct item *item)
{
    print_sql(printer, "_c");
    buffer_append_uint(printer->out, item->index + 1);
}

/* Begins with the typed name if that is plain, for those who read a plan or a server's error. */
static NEVER_INLINE void print_made_up_name(struct printer *printer, struct rg_text typed,
                                            uint32_t id, size_t least_len)
{
    const char *mark = typed.len > 0 ? memchr(typed.data, '#', typed.len) : NULL;
    struct rg_text stem = { typed.data, mark != NULL ? (size_t)(mark - typed.data) : typed.len };

    print_sql(printer, "`");

    size_t start = printer->out->len;
    buffer_append_text(printer->out, is_plain_name(stem) ? stem : TEXT("t"));
    print_sql(printer, "#");
    buffer_append_uint(printer->out, id);
    for (size_t len = printer->out->len - start; len < least_len; len++)
        print_sql(printer, "_");
    print_sql(printer, "`");
}

NEVER_INLINE void print_item_name(struct printer *printer, const struct item *item)
{
    /* A name that is too long for any column can mean nothing but the item. */
    if (item->referenced)
        print_made_up_name(printer, item->name, item->name_id, LONGEST_COLUMN_NAME + 1);
    else if (is_plain_name(item->name))
        print_name(printer, item->name);
    else
        print_unique_name(printer, item);
}

void print_cte_name(struct printer *printer, const struct cte *cte)
{
    print_sql(printer, "_w");
    buffer_append_uint(printer->out, cte->name_id);
}

void print_table_name(struct printer *printer, const struct rg_table *table)
{
    print_name(printer, text_of(table->schema));
    print_sql(printer, ".");
    print_name(printer, text_of(table->name));
}

static ALWAYS_INLINE void print_plain_name(struct printer *printer, struct rg_text name)
{
    char *start = buffer_reserve(printer->out, name.len + 2);

    if (start == NULL)
        return;
    printer->out->len += name.len + 2;
    start[0] = '`';
    *text_copy(start + 1, name) = '`';
}

void print_source_alias(struct printer *printer, const struct source *source)
{
    if (source->has_plain_alias) {
        print_plain_name(printer, source->alias);
    } else if (source->name_id == 0) {
        print_name(printer, source->alias);
    } else {
        print_made_up_name(printer, source->alias, source->name_id, 0);
    }
}

NEVER_INLINE void print_column(struct printer *printer, const struct expr *expr)
{
    const struct source *source = expr->column.source;

    if (source != printer->sole_source) {
        print_source_alias(printer, source);
        print_sql(printer, ".");
    }
    if (source->kind == SOURCE_TABLE)
        buffer_append_text(printer->out, source->table->column_names[expr->column.index].quoted);
    else if (source->kind == SOURCE_FUNCTION)
        print_name(printer, expr->column.item->label);
    else
        print_item_name(printer, expr->column.item);
}
