/* labels.c: the names that each server gives to the columns of a result. */
#include "common/information_schema.h"
#include "common/latin1.h"
#include "common/utf8.h"
#include "plugin/bind/binder.h"
#include "plugin/vocabulary/vocabulary.h"

enum {
    LONGEST_LABEL = 255, /* in bytes */
    LONGEST_MYSQL_ALIAS = 256,
    NUMBERED_DUPLICATES = 4, /* after these SQLite picks numbers at random */
};

static struct rg_text typed_text(const struct binder *binder, uint32_t start, uint32_t end)
{
    return (struct rg_text){ binder->check->text.data + start, end - start };
}

static struct rg_text numbered(struct binder *binder, struct rg_text stem, const char *infix,
                               size_t number)
{
    const char *name =
        arena_printf(binder->check->arena, "%.*s%s%zu", TEXT_ARGS(stem), infix, number);

    if (name == NULL)
        check_out_of_memory(binder->check);
    return text_of(name);
}

static lanes nul_or_non_ascii_lanes(lanes bytes)
{
    return bytes <= 0;
}

/* The servers keep names in a character set of at most three bytes a character, and without NUL. */
static struct rg_text with_name_characters(struct binder *binder, struct rg_text text)
{
    const struct rg_text escaped_nul = TEXT("\\x00");
    char *name = any_byte(text, nul_or_non_ascii_lanes)
                     ? check_alloc(binder->check, text.len * escaped_nul.len)
                     : NULL;
    size_t len = 0;

    if (name == NULL)
        return text;
    for (size_t at = 0;
         at < text.len && (text.data[at] != '\0' || binder->dialect == RG_MARIADB);) {
        uint32_t code_point;
        size_t size = utf8_decode((struct rg_text){ text.data + at, text.len - at }, &code_point);
        struct rg_text kept = size == 0 || size == UTF8_MAX_BYTES ? TEXT("?")
                              : code_point == 0                   ? escaped_nul
                                                : (struct rg_text){ text.data + at, size };
        memcpy(name + len, kept.data, kept.len);
        len += kept.len;
        at += size > 0 ? size : 1;
    }
    return (struct rg_text){ name, len };
}

static struct rg_text as_server_name(struct binder *binder, struct rg_text text, bool is_alias)
{
    size_t longest = is_alias && binder->dialect == RG_MYSQL ? LONGEST_MYSQL_ALIAS : LONGEST_LABEL;

    while (text.len > 0 && ((unsigned char)text.data[0] <= ' ' || text.data[0] == 0x7f))
        text = (struct rg_text){ text.data + 1, text.len - 1 };
    if (text.len > longest)
        text = utf8_cut(text, longest * UTF8_MAX_BYTES);
    text = with_name_characters(binder, text);
    return text.len > longest ? utf8_cut(text, longest) : text;
}

static bool is_temporal_literal(const struct expr *expr)
{
    return expr->prefix.len > 1 && expr->prefix.data[0] != '_';
}

static struct rg_text ask_for_alias(struct binder *binder, const struct item *item)
{
    check_fail(binder->check, item->start, RG_NOT_SUPPORTED,
               "the label that the server would give to this item is not known");
    error_set_hint(binder->check->error, "Give it an alias with AS.");
    return TEXT("");
}

static struct rg_text read_as_latin1(struct binder *binder, struct rg_text bytes)
{
    char *text = check_alloc(binder->check, bytes.len * UTF8_MAX_BYTES + 1);
    size_t len = 0;

    if (text == NULL)
        return bytes;
    for (size_t i = 0; i < bytes.len; i++)
        len += utf8_encode(latin1_code_point((unsigned char)bytes.data[i]), text + len);
    return (struct rg_text){ text, len };
}

/* The label is the string's bytes, read in the character set of its `prefix`. */
static NEVER_INLINE struct rg_text string_label(struct binder *binder, const struct item *item,
                                                struct rg_text prefix, struct rg_text bytes)
{
    if (prefix.len == 0 || text_equal(prefix, TEXT("_utf8mb4")))
        return bytes;
    if (text_equal(prefix, TEXT("_latin1")))
        return read_as_latin1(binder, bytes);
    if (text_equal(prefix, TEXT("_binary"))) {
        while (bytes.len > 0 && ((signed char)bytes.data[0] <= ' ' || bytes.data[0] == 0x7f))
            bytes = (struct rg_text){ bytes.data + 1, bytes.len - 1 };
    }

    size_t widest = utf8_widest(bytes);
    bool is_utf8mb3 = text_equal(prefix, TEXT("N")) || text_equal(prefix, TEXT("_binary")) ||
                      text_starts_with(prefix, TEXT("_utf8"));
    bool has_ascii = word_in_list((struct rg_text){ prefix.data + 1, prefix.len - 1 },
                                  "swe7 ucs2 utf16 utf16le utf32")
                         .data == NULL;
    if (is_utf8mb3 ? widest < UTF8_MAX_BYTES : has_ascii && widest == 1)
        return bytes;
    return ask_for_alias(binder, item);
}

/* The value of its first argument, as text. */
static NEVER_INLINE struct rg_text name_const_label(struct binder *binder, const struct item *item)
{
    const struct expr *name = item->expr->args;
    uint64_t number;

    if (name != NULL && name->kind == EXPR_STRING && name->prefix.len == 0)
        return name->text;
    if (name != NULL && name->kind == EXPR_NUMBER && text_to_uint(name->text, &number))
        return numbered(binder, TEXT(""), "", number);
    return ask_for_alias(binder, item);
}

/* Literals name themselves, whatever parentheses stand around them. */
static struct rg_text server_label(struct binder *binder, const struct item *item)
{
    const struct expr *expr = item->expr;

    switch (expr->kind) {
    case EXPR_NAME:
        return expr->name.column;
    case EXPR_NULL:
        return TEXT("NULL");
    case EXPR_NUMBER:
        return expr->text;
    case EXPR_PARAMETER:
        return TEXT("?");
    case EXPR_BOOLEAN:
        if (binder->dialect == RG_MARIADB)
            return expr->text;
        break;
    case EXPR_STRING:
        if (is_temporal_literal(expr))
            break;
        /* Of adjacent strings, the parser has set MySQL's label to the first. */
        return string_label(binder, item, expr->prefix,
                            item->label.data != NULL ? item->label : expr->text);
    case EXPR_CALL:
        if (text_equal(expr->call.name, TEXT("NAME_CONST")))
            return name_const_label(binder, item);
        break;
    default:
        break;
    }
    return typed_text(binder, item->start, item->end);
}

static NEVER_INLINE struct rg_text sqlite_name(const struct binder *binder, const struct item *item)
{
    const struct expr *expr = item->expr;

    while (expr->kind == EXPR_OPERATOR && expr->op == OP_COLLATE)
        expr = expr->args;
    return expr->kind == EXPR_NAME ? expr->name.column : typed_text(binder, item->start, item->end);
}

void label_item(struct binder *binder, struct item *item)
{
    bool has_label = item->label.data != NULL;

    if (binder->dialect == RG_SQLITE) {
        item->name = has_label ? item->label : sqlite_name(binder, item);
        if (!has_label)
            item->label = typed_text(binder, item->start, item->end);
        return;
    }
    struct rg_text label = item->label;
    if (item->expr->kind != EXPR_COLUMN)
        label = as_server_name(
            binder, has_label && item->aliased ? label : server_label(binder, item), item->aliased);
    item->label = label;
    item->name = label;
}

bool is_merged(const struct binder *binder, const struct source *source)
{
    if (source->kind == SOURCE_TABLE && information_schema_is_named(source->table->schema.text))
        return binder->dialect == RG_MYSQL;
    if (source->kind == SOURCE_TABLE)
        return source->table->table->is_view;

    const struct query *query = source->query;
    return source->kind != SOURCE_FUNCTION &&
           (source->kind != SOURCE_CTE || !source->cte->recursive) && query->kind == QUERY_SELECT &&
           query->from != NULL && !query->unmergeable && !query->aggregated && !query->windowed &&
           !query->distinct && query->group_by == NULL && query->having == NULL &&
           query->limit == NULL;
}

/* The join in parentheses that SQLite makes a subquery of, if the leaf is in one. */
static struct source *nest_around(const struct source *leaf)
{
    for (struct source *tree = leaf->owner->from; tree->kind == SOURCE_JOIN; tree = tree->left) {
        if (tree->right->kind != SOURCE_JOIN)
            continue;
        for (const struct source *inner = first_leaf(tree->right); inner != leaf_after(tree->right);
             inner = inner->next) {
            if (inner == leaf)
                return tree->right;
        }
    }
    return NULL;
}

static bool is_inside(const struct source *tree, const struct source *join)
{
    return tree == join || (tree->kind == SOURCE_JOIN &&
                            (is_inside(tree->left, join) || is_inside(tree->right, join)));
}

/* In a join in parentheses the second `id` is `id:1`. One that merges columns adds more of their
 * name and moves them, in ways that differ between versions. */
struct rg_text sqlite_label(struct binder *binder, const struct expr *column, struct rg_text name)
{
    struct source *source = column->column.source;
    struct source *nest = binder->has_nests ? nest_around(source) : NULL;
    bool is_passed = false;
    size_t earlier = 0;
    struct column other;

    if (nest == NULL)
        return name;
    for (struct source *leaf = first_leaf(nest); leaf != leaf_after(nest); leaf = leaf->next) {
        is_passed |= leaf == source;
        if (find_column(binder, leaf, leaf->next, &(struct qualifier){ .table = leaf->alias }, name,
                        &other) != FOUND)
            continue;
        earlier += !is_passed;
        if (leaf->merges != NULL && leaf->merges[other.index].first_join != NULL &&
            is_inside(nest, leaf->merges[other.index].first_join) && !is_failed(binder)) {
            check_fail(binder->check, column->start, RG_NOT_SUPPORTED,
                       "'%.*s' needs an alias, since a join in parentheses merges it",
                       TEXT_ARGS(name));
            error_set_hint(binder->check->error, "List the columns with AS, or join with ON.");
        }
    }
    return earlier > 0 ? numbered(binder, name, ":", earlier) : name;
}

void relabel_item(struct binder *binder, struct item *item)
{
    if (item->aliased || item->expr->kind != EXPR_COLUMN)
        return;

    struct rg_text declared = item_column_name(item);
    if (binder->dialect == RG_SQLITE)
        item->label = sqlite_label(binder, item->expr, declared);
    else if (!text_equal(declared, item->label) && is_merged(binder, item->expr->column.source))
        item->label = declared;
}

void label_value(struct binder *binder, struct item *item)
{
    if (binder->dialect == RG_MARIADB)
        label_item(binder, item);
    else if (binder->dialect == RG_MYSQL)
        item->name = item->label = numbered(binder, TEXT("column"), "_", item->index);
    else
        item->name = item->label = numbered(binder, TEXT("column"), "", item->index + 1);
}

void relabel_invalid_names(struct binder *binder, struct query *query)
{
    for (struct item *item = query->items; item != NULL; item = item->next) {
        struct rg_text label = item->label;
        if (!item->aliased && (label.len == 0 || label.data[label.len - 1] == ' ' ||
                               utf8_count(label) > LONGEST_COLUMN_NAME))
            item->label = numbered(binder, TEXT("Name_exp"), "_", item->index + 1);
    }
}

static bool is_taken(struct binder *binder, struct item_search search, const struct item *item,
                     struct rg_text name)
{
    for (const struct item *other; (other = next_item(binder, &search)) != NULL;) {
        if (other->index >= item->index)
            return false;
        if (same_column_name(binder, other->name, name))
            return true;
    }
    return false;
}

/* SQLite calls the second `id` of a subquery `id:1`. */
static void number_duplicate(struct binder *binder, const struct query *query, struct item *item)
{
    struct item_search all = { .unlisted = query->items };

    for (size_t number = 1; number <= NUMBERED_DUPLICATES; number++) {
        struct rg_text name = numbered(binder, item->name, ":", number);
        if (!is_taken(binder, all, item, name)) {
            item->name = name;
            return;
        }
    }
    item->name = numbered(binder, item->name, ":", item->index);
}

static bool is_truth(struct rg_text name)
{
    return text_equal_ignoring_case(name, TEXT("true")) ||
           text_equal_ignoring_case(name, TEXT("false"));
}

static bool take_names(struct binder *binder, struct query *query, const struct item *names,
                       uint32_t start)
{
    struct item *item = query->items;

    for (; item != NULL && names != NULL; item = item->next, names = names->next)
        item->name = names->label;
    if (item != NULL || names != NULL)
        return fail_invalid(binder, start, 1353,
                            "the list of column names must have one for each of the query's %u "
                            "columns",
                            query->item_count);
    return true;
}

bool expose_items(struct binder *binder, struct query *query, const struct item *names,
                  uint32_t start)
{
    bool renumbered = false;

    if (names != NULL && !take_names(binder, query, names, start))
        return false;
    for (struct item *item = query->items; item != NULL; item = item->next) {
        if (binder->dialect != RG_SQLITE && names == NULL)
            item->name = item->label;
        else if (binder->dialect == RG_SQLITE && is_truth(item->name))
            item->name = numbered(binder, TEXT("column"), "", item->index + 1);
    }
    query->item_index = NULL;
    for (struct item *item = query->items; item != NULL; item = item->next) {
        if (!is_taken(binder, search_items(binder, query, item->name), item, item->name))
            continue;
        if (binder->dialect != RG_SQLITE) {
            fail_invalid(binder, item->start, 1060,
                         "a derived table, CTE or JSON_TABLE has two columns named '%.*s'",
                         TEXT_ARGS(item->name));
            error_set_hint(binder->check->error, "Rename one with AS.");
            return false;
        }
        number_duplicate(binder, query, item);
        renumbered = true;
    }
    if (renumbered)
        query->item_index = NULL;
    return !is_failed(binder);
}
