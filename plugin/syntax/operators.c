/* operators.c: prefix, infix and postfix operators, with each dialect's precedence. */
#include "plugin/syntax/grammar.h"
#include "plugin/vocabulary/allowlist.h"

struct infix {
    uint8_t op;
    uint8_t level;
};

// clang-format off
#define SHARED_INFIXES \
    [KEYWORD_OR] = { OP_OR, LEVEL_OR }, \
    [KEYWORD_AND] = { OP_AND, LEVEL_AND }, \
    [TOKEN_EQUAL] = { OP_EQUAL, LEVEL_EQUALITY }, \
    [TOKEN_NOT_EQUAL] = { OP_NOT_EQUAL, LEVEL_EQUALITY }, \
    [KEYWORD_IS] = { OP_IS_NULL, LEVEL_EQUALITY }, \
    [TOKEN_PIPE] = { OP_BIT_OR, LEVEL_BIT_OR }, \
    [TOKEN_PLUS] = { OP_ADD, LEVEL_SUM }, \
    [TOKEN_MINUS] = { OP_SUBTRACT, LEVEL_SUM }, \
    [TOKEN_STAR] = { OP_MULTIPLY, LEVEL_PRODUCT }, \
    [TOKEN_SLASH] = { OP_DIVIDE, LEVEL_PRODUCT }, \
    [TOKEN_PERCENT] = { OP_MODULO, LEVEL_PRODUCT }, \
    [TOKEN_CONCAT] = { OP_CONCAT, LEVEL_CONCAT }, \
    [KEYWORD_COLLATE] = { OP_COLLATE, LEVEL_COLLATE }

#define SERVER_INFIXES \
    SHARED_INFIXES, \
    [TOKEN_OR_OR] = { OP_OR, LEVEL_OR }, \
    [KEYWORD_XOR] = { OP_XOR, LEVEL_XOR }, \
    [TOKEN_AND_AND] = { OP_AND, LEVEL_AND }, \
    [TOKEN_NULL_SAFE_EQUAL] = { OP_NULL_SAFE_EQUAL, LEVEL_EQUALITY }, \
    [TOKEN_LESS] = { OP_LESS, LEVEL_EQUALITY }, \
    [TOKEN_LESS_EQUAL] = { OP_LESS_EQUAL, LEVEL_EQUALITY }, \
    [TOKEN_GREATER] = { OP_GREATER, LEVEL_EQUALITY }, \
    [TOKEN_GREATER_EQUAL] = { OP_GREATER_EQUAL, LEVEL_EQUALITY }, \
    [KEYWORD_BETWEEN] = { OP_BETWEEN, LEVEL_BETWEEN }, \
    [KEYWORD_IN] = { OP_IN, LEVEL_PREDICATE }, \
    [KEYWORD_LIKE] = { OP_LIKE, LEVEL_PREDICATE }, \
    [KEYWORD_REGEXP] = { OP_REGEXP, LEVEL_PREDICATE }, \
    [KEYWORD_SOUNDS] = { OP_SOUNDS_LIKE, LEVEL_PREDICATE }, \
    [TOKEN_AMPERSAND] = { OP_BIT_AND, LEVEL_BIT_AND }, \
    [TOKEN_SHIFT_LEFT] = { OP_SHIFT_LEFT, LEVEL_SHIFT }, \
    [TOKEN_SHIFT_RIGHT] = { OP_SHIFT_RIGHT, LEVEL_SHIFT }, \
    [KEYWORD_DIV] = { OP_INTEGER_DIVIDE, LEVEL_PRODUCT }, \
    [KEYWORD_MOD] = { OP_MODULO, LEVEL_PRODUCT }, \
    [TOKEN_CARET] = { OP_BIT_XOR, LEVEL_BIT_XOR }
// clang-format on

/* After an operand, OP_NOT begins NOT IN and the like, and OP_IS_NULL any form of IS. */
static const struct infix infixes[][TOKEN_TYPE_COUNT] = {
    [RG_MARIADB] = { SERVER_INFIXES, [KEYWORD_NOT] = { OP_NOT, LEVEL_NEGATED } },
    [RG_MYSQL] = {
        SERVER_INFIXES,
        [KEYWORD_NOT] = { OP_NOT, LEVEL_PREDICATE },
        [KEYWORD_MEMBER] = { OP_MEMBER_OF, LEVEL_PREDICATE },
    },
    [RG_SQLITE] = {
        SHARED_INFIXES,
        [KEYWORD_BETWEEN] = { OP_BETWEEN, LEVEL_EQUALITY },
        [KEYWORD_NOT] = { OP_NOT, LEVEL_EQUALITY },
        [KEYWORD_IN] = { OP_IN, LEVEL_EQUALITY },
        [KEYWORD_LIKE] = { OP_LIKE, LEVEL_EQUALITY },
        [KEYWORD_GLOB] = { OP_GLOB, LEVEL_EQUALITY },
        [KEYWORD_ISNULL] = { OP_IS_NULL, LEVEL_EQUALITY },
        [KEYWORD_NOTNULL] = { OP_IS_NULL, LEVEL_EQUALITY },
        [TOKEN_LESS] = { OP_LESS, LEVEL_ORDERING },
        [TOKEN_LESS_EQUAL] = { OP_LESS_EQUAL, LEVEL_ORDERING },
        [TOKEN_GREATER] = { OP_GREATER, LEVEL_ORDERING },
        [TOKEN_GREATER_EQUAL] = { OP_GREATER_EQUAL, LEVEL_ORDERING },
        [TOKEN_AMPERSAND] = { OP_BIT_AND, LEVEL_BIT_OR },
        [TOKEN_SHIFT_LEFT] = { OP_SHIFT_LEFT, LEVEL_BIT_OR },
        [TOKEN_SHIFT_RIGHT] = { OP_SHIFT_RIGHT, LEVEL_BIT_OR },
        [TOKEN_ARROW] = { OP_JSON_EXTRACT, LEVEL_CONCAT },
        [TOKEN_LONG_ARROW] = { OP_JSON_UNQUOTE, LEVEL_CONCAT },
    },
};

static struct infix infix_at(const struct parser *parser)
{
    return infixes[parser->check->dialect][parser->token->type];
}

static struct draft begin_operator(struct parser *parser, enum expr_op op, uint32_t start)
{
    struct draft draft = draft_begin(parser, EXPR_OPERATOR, start);

    draft.expr->op = (uint8_t)op;
    return draft;
}

static enum level above(enum level level)
{
    return (enum level)(level + 1);
}

/* The level of an operand to the right of BETWEEN, REGEXP or SOUNDS LIKE. */
static enum level predicate_operand_level(const struct parser *parser)
{
    return parser_in(parser, IN_SQLITE) ? above(LEVEL_EQUALITY) : above(LEVEL_PREDICATE);
}

static void add_compared(struct draft *draft, enum level level)
{
    struct parser *parser = draft->parser;
    bool all = parser_at(parser, KEYWORD_ALL);

    if ((all || parser_at(parser, KEYWORD_ANY)) && next_is(parser, TOKEN_OPEN) &&
        parser_in(parser, IN_SERVERS) && draft->expr->op != OP_NULL_SAFE_EQUAL) {
        parser_take(parser);
        draft->expr->flags |= all ? EXPR_ALL : EXPR_ANY;
        draft_add(draft, read_subquery(parser));
    } else {
        draft_add(draft, read_level(parser, above(level)));
    }
}

static void finish_is(struct draft *draft)
{
    struct parser *parser = draft->parser;

    if (parser_accept(parser, KEYWORD_NOT))
        draft->expr->flags |= EXPR_NEGATED;
    if (parser_accept(parser, KEYWORD_TRUE))
        draft->expr->op = OP_IS_TRUE;
    else if (parser_accept(parser, KEYWORD_FALSE))
        draft->expr->op = OP_IS_FALSE;
    else if (parser_accept_words(parser, "UNKNOWN"))
        draft->expr->op = OP_IS_UNKNOWN;
    else if (!parser_accept(parser, KEYWORD_NULL))
        parser_unexpected(parser, "NULL, TRUE, FALSE or UNKNOWN");
}

/* SQLite's IS compares with any expression, and only then gives three of them a meaning. */
static void finish_sqlite_is(struct draft *draft)
{
    struct parser *parser = draft->parser;
    bool negated = parser_accept(parser, KEYWORD_NOT);

    if (negated != parser_accept_words(parser, "DISTINCT FROM"))
        draft->expr->flags |= EXPR_NEGATED;

    struct expr *right = read_level(parser, above(LEVEL_EQUALITY));
    const struct expr *bare = right;
    while (!parser->check->failed && bare->kind == EXPR_OPERATOR && bare->op == OP_COLLATE)
        bare = bare->args;
    if (bare->kind == EXPR_BOOLEAN) {
        draft->expr->op = text_equal(bare->text, TEXT("TRUE")) ? OP_IS_TRUE : OP_IS_FALSE;
    } else if (right->kind != EXPR_NULL) {
        draft->expr->op = OP_NULL_SAFE_EQUAL;
        draft_add(draft, right);
    }
}

/* SQLite's x IN table */
static void add_table_as_subquery(struct draft *draft)
{
    struct parser *parser = draft->parser;
    struct draft subquery = draft_begin(parser, EXPR_SUBQUERY, parser->token->start);

    subquery.expr->query = read_whole_table(parser);
    subquery.expr->height = parser->tallest;
    draft->expr->op = OP_IN_QUERY;
    draft_add(draft, draft_end(&subquery));
}

static void add_members(struct draft *draft)
{
    struct parser *parser = draft->parser;
    bool sqlite = parser_in(parser, IN_SQLITE);
    uint32_t start = parser->token->start;

    if (sqlite && token_is_name(parser->token)) {
        add_table_as_subquery(draft);
        return;
    }
    if (!parser_expect(parser, TOKEN_OPEN) || (sqlite && parser_accept(parser, TOKEN_CLOSE)))
        return;

    bool bare_query = at_bare_query(parser);
    struct expr *first = read_first_in_parentheses(parser, start);
    draft_add(draft, first);
    /* The servers see through further parentheses and `+`. SQLite differs between versions. */
    if (first->kind == EXPR_SUBQUERY && parser_at(parser, TOKEN_CLOSE) && (bare_query || !sqlite))
        draft->expr->op = OP_IN_QUERY;
    else if (!bare_query && parser_accept(parser, TOKEN_COMMA))
        draft_add_list(draft);
    parser_expect(parser, TOKEN_CLOSE);
}

static void add_bounds(struct draft *draft)
{
    struct parser *parser = draft->parser;
    enum level high = parser_in(parser, IN_SQLITE) ? above(LEVEL_EQUALITY) : LEVEL_BETWEEN;
    enum level low = parser_in(parser, IN_SQLITE)  ? LEVEL_NOT
                     : parser_in(parser, IN_MYSQL) ? above(LEVEL_PREDICATE)
                                                   : LEVEL_BETWEEN;

    draft_add(draft, read_level(parser, low));
    parser_expect(parser, KEYWORD_AND);
    draft_add(draft, read_level(parser, high));
}

static void add_pattern(struct draft *draft)
{
    struct parser *parser = draft->parser;
    enum level level = parser_in(parser, IN_MYSQL) ? LEVEL_CONCAT : predicate_operand_level(parser);

    draft_add(draft, read_level(parser, level));
    if (parser_accept(parser, KEYWORD_ESCAPE))
        draft_add(draft, read_level(parser, level));
}

static void add_json_array(struct draft *draft)
{
    parser_accept_words(draft->parser, "OF");
    parser_expect(draft->parser, TOKEN_OPEN);
    draft_add(draft, read_level(draft->parser, LEVEL_CONCAT));
    parser_expect(draft->parser, TOKEN_CLOSE);
}

/* Returns whether it was an interval. */
static bool add_term(struct draft *draft)
{
    struct parser *parser = draft->parser;
    uint32_t start = parser->token->start;

    if (!parser_at(parser, KEYWORD_INTERVAL) || parser_in(parser, IN_SQLITE)) {
        draft_add(draft, read_level(parser, above(LEVEL_SUM)));
        return false;
    }

    struct expr *term = read_interval(parser, true);
    if (term->kind != EXPR_INTERVAL)
        term = read_operators(parser, term, start, above(LEVEL_SUM));
    draft_add(draft, term);
    return term->kind == EXPR_INTERVAL;
}

/* After an operand and NOT. Gives the operator that is negated, and takes its word. */
static struct infix take_negated(struct parser *parser)
{
    struct infix infix = infix_at(parser);

    if (parser_in(parser, IN_SQLITE) && parser_accept(parser, KEYWORD_NULL))
        return (struct infix){ OP_IS_NULL, LEVEL_EQUALITY };
    if (infix.op == OP_IN || infix.op == OP_BETWEEN || infix.op == OP_LIKE ||
        infix.op == OP_REGEXP || infix.op == OP_GLOB)
        parser_take(parser);
    else
        parser_unexpected(parser, "IN, LIKE or BETWEEN");
    return infix;
}

/* Reads what follows the operator's word. Returns the level that the next operator may have at
 * most: one that binds more tightly has no place in the servers' grammars. */
static enum level finish_operator(struct draft *draft, const struct token *word, enum level level)
{
    struct parser *parser = draft->parser;
    uint8_t op = draft->expr->op;

    switch (op) {
    case OP_OR:
    case OP_AND:
        draft_add(draft, read_level(parser, above(level)));
        while (infix_at(parser).op == op) {
            parser_take(parser);
            draft_add(draft, read_level(parser, above(level)));
        }
        return level;
    case OP_IS_NULL:
        if (parser_in(parser, IN_SERVERS))
            finish_is(draft);
        else if (word->type == KEYWORD_IS)
            finish_sqlite_is(draft);
        return parser_in(parser, IN_MYSQL) && draft->expr->op != OP_IS_NULL ? LEVEL_AND : level;
    case OP_IN:
        add_members(draft);
        break;
    case OP_BETWEEN:
        add_bounds(draft);
        break;
    case OP_LIKE:
    case OP_GLOB:
        add_pattern(draft);
        break;
    case OP_REGEXP:
    case OP_SOUNDS_LIKE:
        if (op == OP_REGEXP ? operator_is_allowed(parser->check, "REGEXP", word->start)
                            : parser_expect(parser, KEYWORD_LIKE))
            draft_add(draft, read_level(parser, predicate_operand_level(parser)));
        break;
    case OP_MEMBER_OF:
        add_json_array(draft);
        break;
    case OP_ADD:
    case OP_SUBTRACT:
        return add_term(draft) ? LEVEL_BIT_XOR : level;
    case OP_COLLATE:
        draft->expr->text = read_collation(parser);
        return level;
    default:
        if (level == LEVEL_EQUALITY)
            add_compared(draft, level);
        else
            draft_add(draft, read_level(parser, above(level)));
        return level;
    }
    return parser_in(parser, IN_MYSQL) ? LEVEL_EQUALITY : LEVEL_NEGATED;
}

struct expr *read_operators(struct parser *parser, struct expr *left, uint32_t start,
                            enum level level)
{
    enum level ceiling = LEVEL_OPERAND;

    for (struct infix infix = infix_at(parser); infix.level >= level && infix.level <= ceiling;
         infix = infix_at(parser)) {
        const struct token *word = parser_take(parser);

        if (infix.op == OP_NOT)
            infix = take_negated(parser);

        struct draft draft = begin_operator(parser, infix.op, start);
        if (word->type == KEYWORD_NOT || word->type == KEYWORD_NOTNULL)
            draft.expr->flags = EXPR_NEGATED;
        draft_add(&draft, left);
        ceiling = finish_operator(&draft, word, infix.level);
        if (parser_in(parser, IN_SQLITE))
            ceiling = LEVEL_OPERAND;
        left = draft_end(&draft);
    }
    return left;
}

/* The servers' NOT stands only where a whole condition does; SQLite's may begin any operand. */
static bool at_loose_not(const struct parser *parser, enum level level)
{
    return parser_at(parser, KEYWORD_NOT) &&
           (parser_in(parser, IN_SQLITE) ||
            (level <= LEVEL_NOT &&
             (parser->check->request->modes & RG_MODE_HIGH_NOT_PRECEDENCE) == 0));
}

static struct expr *read_unary(struct parser *parser, enum expr_op op, enum level operand_level)
{
    struct draft draft = begin_operator(parser, op, parser_take(parser)->start);

    draft_add(&draft, read_level(parser, operand_level));
    return draft_end(&draft);
}

struct expr *read_level(struct parser *parser, enum level level)
{
    uint32_t start = parser->token->start;

    enter_nesting(parser);
    bool negation = at_loose_not(parser, level);
    struct expr *expr = negation ? read_unary(parser, OP_NOT, LEVEL_NOT) : read_operand(parser);
    enum level next = infix_at(parser).level;
    /* What NOT's operand has left over does not fit after it either. */
    if (next >= level && !(negation && next > LEVEL_NOT))
        expr = read_operators(parser, expr, start, level);
    leave_nesting(parser);
    return expr;
}

/* Leaves -INTERVAL(n, a, b) as it is. */
static struct expr *subtract_interval(struct expr *negation)
{
    struct expr *sum = negation->args;

    if (sum->kind != EXPR_OPERATOR || sum->op != OP_ADD)
        return negation;
    sum->op = OP_SUBTRACT;
    sum->start = negation->start;
    return sum;
}

struct expr *read_prefixed(struct parser *parser)
{
    bool sqlite = parser_in(parser, IN_SQLITE);
    enum level level = sqlite ? LEVEL_OPERAND : above(LEVEL_PREFIX);

    /* To MariaDB, -INTERVAL 1 DAY + d is the day before d, and no negative number. */
    if (parser_in(parser, IN_MARIADB) && next_is(parser, KEYWORD_INTERVAL) &&
        parser_at(parser, TOKEN_MINUS))
        return subtract_interval(read_unary(parser, OP_NEGATE, level));
    switch (parser->token->type) {
    case TOKEN_MINUS:
        return read_unary(parser, OP_NEGATE, level);
    case TOKEN_TILDE:
        return read_unary(parser, OP_BIT_NOT, level);
    case KEYWORD_BINARY:
        return read_unary(parser, OP_BINARY, level);
    case TOKEN_PLUS:
        if (sqlite)
            return read_unary(parser, OP_PLUS, level);
        parser_take(parser);

        struct expr *operand = read_level(parser, level);
        operand->flags |= EXPR_SIGNED;
        return operand;
    default:
        return read_unary(parser, OP_NOT, level);
    }
}

/* INTERVAL(n, a, b) was read as the word and a row. */
static struct expr *row_as_interval_call(struct parser *parser, struct expr *row, uint32_t start)
{
    const struct function *function = allowed_function(parser->check, TEXT("INTERVAL"), start);

    if (function != NULL) {
        row->kind = EXPR_CALL;
        row->start = start;
        row->call.name = text_of(function->name);
        row->call.function = function;
    }
    return row;
}

struct expr *read_interval(struct parser *parser, bool or_call)
{
    uint32_t start = parser_take(parser)->start;
    uint32_t amount_start = parser->token->start;
    struct expr *amount;

    enter_nesting(parser);
    if (parser_at(parser, TOKEN_OPEN)) {
        amount = read_parenthesized(parser);
        if (or_call && amount->kind == EXPR_ROW && amount->start == amount_start) {
            leave_nesting(parser);
            return row_as_interval_call(parser, amount, start);
        }
        amount = read_operators(parser, amount, amount_start, LEVEL_OR);
    } else {
        amount = read_expr(parser);
    }
    leave_nesting(parser);

    struct draft draft = draft_begin(parser, EXPR_INTERVAL, start);
    draft_add(&draft, amount);
    draft.expr->text = read_time_unit(parser);
    return draft_end(&draft);
}

struct expr *read_interval_first(struct parser *parser)
{
    struct expr *interval = read_interval(parser, true);

    if (interval->kind != EXPR_INTERVAL)
        return interval;
    if (!parser_accept(parser, TOKEN_PLUS))
        parser_refuse(parser, interval->start, RG_SYNTAX_ERROR,
                      "write d + INTERVAL 1 DAY, or TIMESTAMPDIFF(DAY, a, b) to compare a span",
                      "syntax error: an interval can only be added to a date or taken from one");

    /* The servers take all that follows, up to a logical operator, for the date. */
    struct draft sum = begin_operator(parser, OP_ADD, interval->start);
    draft_add(&sum, read_level(parser, LEVEL_NOT));
    draft_add(&sum, interval);
    return draft_end(&sum);
}
