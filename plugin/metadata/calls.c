/* calls.c: the functions and casts that a query on information_schema may use. */
#include "plugin/metadata/translation.h"

enum {
    ANY_NUMBER = 100, /* of arguments; SQLite takes no more than 127 */
    MAX_DIGITS = 30,
};

struct mapping;

struct call_site {
    struct translation *translation;
    struct check *check;
    const struct mapping *mapping;
    struct expr *call;
    struct operands args;
};

struct mapping {
    const char *name;
    const char *sqlite_name;
    size_t least;
    size_t most;
    struct value_type (*translate)(struct call_site *site);
    /* A letter for each argument, of which the last repeats: t for text, i for an integer. */
    const char *conversions;
};

static void rename_call(struct call_site *site)
{
    become_call(site->call, site->mapping->sqlite_name, site->call->args);
}

static struct value_type convert_arguments(struct call_site *site)
{
    const char *conversion = site->mapping->conversions;
    struct value_type type = type_of_kind(VALUE_TEXT);

    for (size_t i = 0; i < site->args.count; i++) {
        (*conversion == 't' ? as_text : as_integer)(site->translation, &site->args.list[i]);
        type = merge_types(type, site->args.list[i].type);
        conversion += conversion[1] != '\0';
    }
    return type;
}

static struct value_type gives_text(struct call_site *site)
{
    rename_call(site);
    return convert_arguments(site);
}

static struct value_type gives_integer(struct call_site *site)
{
    if (site->mapping->conversions != NULL)
        convert_arguments(site);
    rename_call(site);
    return type_of_kind(VALUE_INTEGER);
}

/* Chains the arguments without the keywords between them. */
static struct expr *plain_arguments(struct operands args)
{
    struct expr *list = NULL;

    for (size_t i = args.count; i > 0; i--)
        list = chain(args.list[i - 1].expr, list);
    return list;
}

static struct value_type search(struct call_site *site)
{
    int collation = (int)collation_of(site->translation, convert_arguments(site));

    become_call(site->call, site->mapping->sqlite_name,
                chain(new_integer(site->check, collation), plain_arguments(site->args)));
    return type_of_kind(VALUE_INTEGER);
}

static struct value_type search_swapped(struct call_site *site)
{
    struct operand text = site->args.list[0];

    site->args.list[0] = site->args.list[1];
    site->args.list[1] = text;
    return search(site);
}

static struct value_type trim(struct call_site *site)
{
    struct value_type type = convert_arguments(site);
    const struct expr *first = site->call->args;
    const char *side = first->kind == EXPR_WORDS ? first->text.data : site->mapping->name;
    struct expr *text = site->args.list[site->args.count - 1].expr;
    struct expr *removed =
        site->args.count > 1 ? site->args.list[0].expr : new_string(site->check, TEXT(" "));
    bool only_start = side[0] == 'L';
    bool only_end = side[0] == 'R' || strncmp(side, "TRAILING", strlen("TRAILING")) == 0;
    struct expr *sides =
        chain(new_integer(site->check, !only_end), new_integer(site->check, !only_start));

    become_call(site->call, "mysql_trim", chain(text, chain(removed, sides)));
    return type;
}

static struct value_type choice(struct call_site *site)
{
    rename_call(site);
    return unify_results(site->translation, site->args);
}

static struct value_type coalesce(struct call_site *site)
{
    struct value_type type = choice(site);

    if (site->args.count == 1)
        unwrap(site->call, site->call->args);
    return type;
}

static struct value_type conditional(struct call_site *site)
{
    site->args = (struct operands){ site->args.list + 1, site->args.count - 1 };
    return choice(site);
}

static struct value_type is_null(struct call_site *site)
{
    unwrap(site->call, site->call->args);
    wrap_in_operator(site->check, site->call, OP_IS_NULL);
    return type_of_kind(VALUE_INTEGER);
}

/* The value is one of the arguments, so comparing must not convert it. */
static struct value_type comparing_choice(struct call_site *site)
{
    bool has_text = false;

    for (size_t i = 0; i < site->args.count; i++)
        has_text |= site->args.list[i].type.kind == VALUE_TEXT;

    struct value_type type = make_comparable(site->translation, site->args);
    if (has_text && type.kind != VALUE_TEXT)
        return refuse(site->translation, site->call, TEXT("choosing between text and numbers"));
    rename_call(site);
    return type;
}

static struct expr *new_words(struct check *check, struct rg_text text)
{
    struct expr *words = new_string(check, text);

    if (words != NULL)
        words->kind = EXPR_WORDS;
    return words;
}

/* FIELD(x, a, b) is CASE x WHEN a THEN 1 WHEN b THEN 2 ELSE 0 END. */
static struct value_type field(struct call_site *site)
{
    struct check *check = site->check;
    struct expr *phrase = chain(new_words(check, TEXT("ELSE")), new_integer(check, 0));

    make_comparable(site->translation, site->args);
    for (size_t i = site->args.count - 1; i > 0; i--) {
        phrase = chain(new_words(check, TEXT("THEN")), chain(new_integer(check, (int)i), phrase));
        phrase = chain(new_words(check, TEXT("WHEN")), chain(site->args.list[i].expr, phrase));
    }
    become_call(site->call, "", chain(site->args.list[0].expr, phrase));
    site->call->kind = EXPR_CASE;
    return type_of_kind(VALUE_INTEGER);
}

static struct value_type of_number(struct call_site *site)
{
    as_number(site->translation, &site->args.list[0]);
    rename_call(site);
    return site->args.list[0].type;
}

static struct value_type average(struct call_site *site)
{
    struct value_type type = merge_types(of_number(site), type_of_kind(VALUE_DECIMAL));

    type.scale = scale_after_division(site->translation, type.scale);
    return type;
}

static struct value_type whole_part(struct call_site *site)
{
    as_number(site->translation, &site->args.list[0]);
    make_sortable(site->translation, &site->args.list[0]);
    rename_call(site);
    wrap_in_cast(site->check, site->call, "INTEGER");
    return type_of_kind(VALUE_INTEGER);
}

/* In place. */
static struct value_type round_to(struct translation *translation, struct operand *number,
                                  unsigned digits)
{
    as_number(translation, number);
    make_sortable(translation, number);
    if (digits == 0) {
        as_integer(translation, number);
        return number->type;
    }
    round_to_digits(translation, number, digits);
    return (struct value_type){ .kind = VALUE_DECIMAL, .scale = digits };
}

static struct value_type round_number(struct call_site *site)
{
    struct operand *number = &site->args.list[0];
    const struct expr *places = number->expr->next;
    uint64_t digits = 0;

    if (places != NULL && (places->kind != EXPR_NUMBER || !text_to_uint(places->text, &digits) ||
                           digits > MAX_DIGITS))
        return refuse(site->translation, places, TEXT("this number of digits"));

    struct value_type type = round_to(site->translation, number,
                                      number->type.kind == VALUE_INTEGER ? 0 : (unsigned)digits);
    unwrap(site->call, number->expr);
    return type;
}

static struct value_type modulo(struct call_site *site)
{
    if (merge_types(site->args.list[0].type, site->args.list[1].type).kind != VALUE_INTEGER)
        return refuse(site->translation, site->call, TEXT("MOD of anything but whole numbers"));
    site->call->kind = EXPR_OPERATOR;
    site->call->op = OP_MODULO;
    return type_of_kind(VALUE_INTEGER);
}

static struct value_type of_sorted(struct call_site *site)
{
    make_sortable(site->translation, &site->args.list[0]);
    rename_call(site);
    return site->args.list[0].type;
}

static struct value_type count(struct call_site *site)
{
    of_sorted(site);
    return type_of_kind(VALUE_INTEGER);
}

static struct value_type of_other_row(struct call_site *site)
{
    rename_call(site);
    return site->args.list[0].type;
}

static struct value_type convert_using(struct call_site *site)
{
    struct rg_text using = site->call->args->next->text;
    struct value_type type = { VALUE_TEXT, 0, INFO_COLLATE_GENERAL, FROM_COLUMN };

    if (memmem(using.data, using.len, "utf8", strlen("utf8")) == NULL)
        return refuse(site->translation, site->call, using);
    as_text(site->translation, &site->args.list[0]);
    unwrap(site->call, site->call->args);
    return type;
}

static size_t count_after(struct operands args, size_t start, struct rg_text words)
{
    size_t end = start;

    while (end < args.count && text_equal(args.list[end].words, words))
        end++;
    return end - start;
}

/* An order and a value, as proxy/metadata/group_concat.c takes them, in front of `rest`. */
static struct expr *sort_key(struct call_site *site, struct operand key, struct operands values,
                             struct expr *rest)
{
    bool descending = key.expr->flags & EXPR_DESCENDING;
    uint64_t position;

    if (key.expr->kind == EXPR_NUMBER && text_to_uint(key.expr->text, &position)) {
        /* It is printed again, so nesting must not multiply it. */
        if (position == 0 || position > values.count ||
            values.list[position - 1].expr->kind != EXPR_COLUMN)
            refuse(site->translation, key.expr, TEXT("a position that is not of a column"));
        else
            key = values.list[position - 1];
    }
    int order = key.type.kind == VALUE_TEXT ? (int)collation_of(site->translation, key.type) : 0;
    return chain(new_integer(site->check, descending ? -order - 1 : order),
                 chain(copy_node(site->check, key.expr), rest));
}

static struct value_type group_concat(struct call_site *site)
{
    struct check *check = site->check;
    struct operands args = site->args;
    struct operands values = { args.list, count_after(args, 0, args.list[0].words) };
    size_t end_of_keys = values.count + count_after(args, values.count, TEXT("ORDER BY"));
    size_t separators = count_after(args, end_of_keys, TEXT("SEPARATOR"));
    bool distinct = site->call->flags & EXPR_DISTINCT;
    struct expr *keys = NULL;

    if (end_of_keys + separators != args.count || (distinct && values.count > 1))
        return refuse(site->translation, site->call, TEXT("this form of GROUP_CONCAT"));
    for (size_t i = end_of_keys; i > values.count; i--)
        keys = sort_key(site, args.list[i - 1], values, keys);
    site->args = values;

    struct value_type type = convert_arguments(site);
    struct expr *order =
        distinct ? new_integer(check, (int)collation_of(site->translation, type)) : new_null(check);
    struct expr *separator =
        separators > 0 ? args.list[end_of_keys].expr : new_string(check, TEXT(","));
    struct expr *value = new_null(check);
    if (value != NULL)
        become_call(value, "mysql_concat", plain_arguments(values));
    become_call(site->call, "mysql_group_concat",
                chain(separator, chain(order, chain(value, keys))));
    return type;
}

static const struct mapping mappings[] = {
    { "ABS", "abs", 1, 1, of_number, NULL },
    { "ANY_VALUE", "min", 1, 1, of_sorted, NULL },
    { "AVG", "avg", 1, 1, average, NULL },
    { "CEIL", "mysql_ceiling", 1, 1, whole_part, NULL },
    { "CEILING", "mysql_ceiling", 1, 1, whole_part, NULL },
    { "CHARACTER_LENGTH", "length", 1, 1, gives_integer, "t" },
    { "CHAR_LENGTH", "length", 1, 1, gives_integer, "t" },
    { "COALESCE", "coalesce", 1, ANY_NUMBER, coalesce, NULL },
    { "CONCAT", "mysql_concat", 1, ANY_NUMBER, gives_text, "t" },
    { "CONCAT_WS", "mysql_concat_ws", 2, ANY_NUMBER, gives_text, "t" },
    { "CONVERT", NULL, 1, 1, convert_using, NULL },
    { "COUNT", "count", 1, 1, count, NULL },
    { "DENSE_RANK", "dense_rank", 0, 0, gives_integer, NULL },
    { "FIELD", NULL, 2, ANY_NUMBER, field, NULL },
    { "FIND_IN_SET", "mysql_find_in_set", 2, 2, search, "t" },
    { "FIRST_VALUE", "first_value", 1, 1, of_other_row, NULL },
    { "FLOOR", "mysql_floor", 1, 1, whole_part, NULL },
    { "GREATEST", "max", 2, ANY_NUMBER, comparing_choice, NULL },
    { "GROUP_CONCAT", NULL, 1, ANY_NUMBER / 2, group_concat, "t" },
    { "IF", "iif", 3, 3, conditional, NULL },
    { "IFNULL", "ifnull", 2, 2, choice, NULL },
    { "INSTR", "mysql_locate", 2, 2, search_swapped, "t" },
    { "ISNULL", NULL, 1, 1, is_null, NULL },
    { "LAG", "lag", 1, 2, of_other_row, NULL },
    { "LAST_VALUE", "last_value", 1, 1, of_other_row, NULL },
    { "LCASE", "mysql_lower", 1, 1, gives_text, "t" },
    { "LEAD", "lead", 1, 2, of_other_row, NULL },
    { "LEAST", "min", 2, ANY_NUMBER, comparing_choice, NULL },
    { "LEFT", "mysql_left", 2, 2, gives_text, "ti" },
    { "LENGTH", "mysql_length", 1, 1, gives_integer, "t" },
    { "LOCATE", "mysql_locate", 2, 3, search, "tti" },
    { "LOWER", "mysql_lower", 1, 1, gives_text, "t" },
    { "LTRIM", NULL, 1, 1, trim, "t" },
    { "MAX", "max", 1, 1, of_sorted, NULL },
    { "MID", "mysql_substring", 3, 3, gives_text, "ti" },
    { "MIN", "min", 1, 1, of_sorted, NULL },
    { "MOD", NULL, 2, 2, modulo, NULL },
    { "NULLIF", "nullif", 2, 2, comparing_choice, NULL },
    { "OCTET_LENGTH", "mysql_length", 1, 1, gives_integer, "t" },
    { "POSITION", "mysql_locate", 2, 2, search, "t" },
    { "RANK", "rank", 0, 0, gives_integer, NULL },
    { "REPLACE", "replace", 3, 3, gives_text, "t" },
    { "RIGHT", "mysql_right", 2, 2, gives_text, "ti" },
    { "ROUND", NULL, 1, 2, round_number, NULL },
    { "ROW_NUMBER", "row_number", 0, 0, gives_integer, NULL },
    { "RTRIM", NULL, 1, 1, trim, "t" },
    { "SUBSTR", "mysql_substring", 2, 3, gives_text, "ti" },
    { "SUBSTRING", "mysql_substring", 2, 3, gives_text, "ti" },
    { "SUBSTRING_INDEX", "mysql_substring_index", 3, 3, gives_text, "tti" },
    { "SUM", "sum", 1, 1, of_number, NULL },
    { "TRIM", NULL, 1, 2, trim, "t" },
    { "UCASE", "mysql_upper", 1, 1, gives_text, "t" },
    { "UPPER", "mysql_upper", 1, 1, gives_text, "t" },
};

struct value_type translate_call(struct translation *translation, struct expr *call)
{
    struct call_site site = { .translation = translation,
                              .check = translation->check,
                              .call = call };

    for (size_t i = 0; i < COUNT_OF(mappings) && site.mapping == NULL; i++) {
        if (text_equal(call->call.name, text_of(mappings[i].name)))
            site.mapping = &mappings[i];
    }
    if (site.mapping == NULL)
        return refuse(translation, call, call->call.name);
    site.args = translate_operands(translation, call);
    if (site.args.count < site.mapping->least || site.args.count > site.mapping->most)
        check_fail(site.check, call->start, RG_NOT_SUPPORTED,
                   "%s with %zu arguments is not supported in a query on information_schema",
                   site.mapping->name, site.args.count);
    return site.check->failed ? type_of_kind(VALUE_NULL) : site.mapping->translate(&site);
}

static bool has_word(struct rg_text type, const char *word)
{
    return memmem(type.data, type.len, word, strlen(word)) != NULL;
}

/* The number between `mark` and the next `)`. False if there is none. */
static bool number_after(struct rg_text type, char mark, uint64_t *number)
{
    const char *start = memchr(type.data, mark, type.len);
    const char *end = memchr(type.data, ')', type.len);

    if (start == NULL || end == NULL)
        return false;
    start += start[1] == ' ' ? 2 : 1;
    return text_to_uint((struct rg_text){ start, (size_t)(end - start) }, number) &&
           *number <= INT32_MAX;
}

static struct value_type cast_to_text(struct translation *translation, struct operand *value,
                                      struct rg_text type)
{
    uint64_t length;

    as_text(translation, value);
    if (number_after(type, '(', &length))
        wrap_in_call(translation->check, value->expr, "mysql_left",
                     new_integer(translation->check, (int)length));
    return (struct value_type){ VALUE_TEXT, 0, collation_of(translation, type_of_kind(VALUE_TEXT)),
                                FROM_COLUMN };
}

struct value_type translate_cast(struct translation *translation, struct expr *cast)
{
    struct operand value = { .expr = cast->args, .type = translate_expr(translation, cast->args) };
    struct rg_text type = cast->text;
    uint64_t scale = 0;

    if (has_word(type, "SIGNED") || has_word(type, "INTEGER") || text_equal(type, TEXT("INT"))) {
        as_integer(translation, &value);
        if (has_word(type, "UNSIGNED"))
            wrap_in_call(translation->check, value.expr, "mysql_unsigned", NULL);
    } else if (text_equal(type, TEXT("BINARY"))) {
        as_text(translation, &value);
        value.type = (struct value_type){ VALUE_TEXT, 0, INFO_COLLATE_BYTES, FROM_COLLATE };
    } else if (has_word(type, "CHAR") && !has_word(type, "BINARY") && !has_word(type, "COLLATE") &&
               (has_word(type, "utf8") || !has_word(type, "SET"))) {
        value.type = cast_to_text(translation, &value, type);
    } else if (has_word(type, "DECIMAL") &&
               (!number_after(type, ',', &scale) || scale <= MAX_DIGITS)) {
        value.type = round_to(translation, &value, (unsigned)scale);
    } else {
        return refuse(translation, cast, TEXT("a CAST to this type"));
    }
    unwrap(cast, value.expr);
    return value.type;
}
