/* types.c: types, character sets, collations and units of time, as text that is safe to print. */
#include "common/affinity.h"
#include "plugin/syntax/grammar.h"
#include "plugin/vocabulary/vocabulary.h"

enum {
    MAX_TYPE_ATTRIBUTES = 4,
    MAX_COLLATION_BYTES = 64,
};

#define CHARSETS                                                                                \
    "utf8mb4 binary latin1 utf8 utf8mb3 ascii armscii8 big5 cp1250 cp1251 cp1256 cp1257 cp850 " \
    "cp852 cp866 cp932 dec8 eucjpms euckr gb18030 gb2312 gbk geostd8 greek hebrew hp8 keybcs2 " \
    "koi8r koi8u latin2 latin5 latin7 macce macroman sjis swe7 tis620 ucs2 ujis utf16 utf16le " \
    "utf32"

#define SIMPLE_UNITS "DAY MONTH YEAR HOUR MINUTE SECOND WEEK QUARTER MICROSECOND"
#define COMPOUND_UNITS                                                                   \
    "YEAR_MONTH DAY_HOUR DAY_MINUTE DAY_SECOND DAY_MICROSECOND HOUR_MINUTE HOUR_SECOND " \
    "HOUR_MICROSECOND MINUTE_SECOND MINUTE_MICROSECOND SECOND_MICROSECOND"
#define ODBC_UNIT_PREFIX "SQL_TSI_"

/* A type comes before any other that its name begins with. */
static const struct {
    const char *words;
    unsigned dialects;
} cast_types[] = {
    { "CHAR", IN_SERVERS },
    { "DECIMAL", IN_SERVERS },
    { "SIGNED INTEGER", IN_SERVERS },
    { "SIGNED INT", IN_SERVERS },
    { "SIGNED INT4", IN_SERVERS },
    { "SIGNED", IN_SERVERS },
    { "UNSIGNED INTEGER", IN_SERVERS },
    { "UNSIGNED INT", IN_SERVERS },
    { "UNSIGNED INT4", IN_SERVERS },
    { "UNSIGNED", IN_SERVERS },
    { "DATE", IN_SERVERS },
    { "DATETIME", IN_SERVERS },
    { "TIME", IN_SERVERS },
    { "DOUBLE PRECISION", IN_MYSQL },
    { "DOUBLE", IN_SERVERS },
    { "FLOAT", IN_SERVERS },
    { "FLOAT4", IN_SERVERS },
    { "FLOAT8", IN_SERVERS },
    { "BINARY", IN_SERVERS },
    { "CHARACTER", IN_SERVERS },
    { "DEC", IN_SERVERS },
    { "NCHAR", IN_SERVERS },
    { "NATIONAL CHAR", IN_MYSQL },
    { "NATIONAL CHARACTER", IN_MYSQL },
    { "INT", IN_MARIADB },
    { "INT4", IN_MARIADB },
    { "INTEGER", IN_MARIADB },
    { "VARCHAR", IN_MARIADB },
    { "INET4", IN_MARIADB },
    { "INET6", IN_MARIADB },
    { "UUID", IN_MARIADB },
    { "INTERVAL DAY_SECOND", IN_MARIADB },
    { "JSON", IN_MYSQL },
    { "YEAR", IN_MYSQL },
    { "POINT", IN_MYSQL },
    { "LINESTRING", IN_MYSQL },
    { "POLYGON", IN_MYSQL },
    { "MULTIPOINT", IN_MYSQL },
    { "MULTILINESTRING", IN_MYSQL },
    { "MULTIPOLYGON", IN_MYSQL },
    { "GEOMETRYCOLLECTION", IN_MYSQL },
    { "GEOMCOLLECTION", IN_MYSQL },
};

/* The further types of JSON_TABLE's columns. */
#define COLUMN_TYPES                                                                             \
    "BIGINT BIT BLOB BOOL BOOLEAN FIXED GEOMETRY INT1 INT2 INT3 INT8 LONGBLOB LONGTEXT "         \
    "MEDIUMBLOB MEDIUMINT MEDIUMTEXT NUMERIC NVARCHAR SMALLINT TEXT TIMESTAMP TINYBLOB TINYINT " \
    "TINYTEXT VARBINARY VARCHARACTER MIDDLEINT SERIAL LONG NATIONAL"

struct rg_text known_charset(struct rg_text name)
{
    return word_in_list(name, CHARSETS);
}

struct rg_text read_charset(struct parser *parser)
{
    uint32_t start = parser->token->start;
    struct rg_text charset = known_charset(parse_name_or_string(parser));

    if (charset.data == NULL)
        parser_refuse(parser, start, RG_INVALID_QUERY, "the usual one is utf8mb4",
                      "unknown character set");
    return charset;
}

struct rg_text read_collation(struct parser *parser)
{
    uint32_t start = parser->token->start;
    struct rg_text collation = parse_name_or_string(parser);

    if (!text_is_plain(collation) || collation.len > MAX_COLLATION_BYTES)
        parser_refuse(parser, start, RG_INVALID_QUERY, NULL, "unknown collation");
    return collation;
}

struct rg_text read_time_unit(struct parser *parser)
{
    struct rg_text unit = accept_listed(parser, SIMPLE_UNITS " " COMPOUND_UNITS);
    struct rg_text word = token_text(parser, parser->token);
    size_t skipped = strlen(ODBC_UNIT_PREFIX);

    if (unit.data != NULL)
        return unit;
    if (parser_at(parser, TOKEN_WORD) && word.len > skipped &&
        word_spells((struct rg_text){ word.data, skipped }, ODBC_UNIT_PREFIX))
        unit =
            word_in_list((struct rg_text){ word.data + skipped, word.len - skipped }, SIMPLE_UNITS);
    if (unit.data == NULL)
        parser_refuse(parser, parser->token->start, RG_SYNTAX_ERROR,
                      "write INTERVAL 3 DAY, EXTRACT(YEAR FROM d) or TIMESTAMPDIFF(DAY, a, b); for "
                      "EPOCH, UNIX_TIMESTAMP(d); for DOW, DAYOFWEEK(d)",
                      "syntax error: expected a unit of time, unquoted and singular: %s",
                      SIMPLE_UNITS);
    parser_take(parser);
    return unit;
}

static struct rg_text read_digits(struct parser *parser)
{
    struct rg_text digits = token_text(parser, parser->token);

    parser_expect(parser, TOKEN_INTEGER);
    return digits;
}

struct rg_text read_size(struct parser *parser, struct rg_text text)
{
    if (!parser_accept(parser, TOKEN_OPEN))
        return text;
    text = join_texts(parser, text, "(", read_digits(parser));
    if (parser_accept(parser, TOKEN_COMMA))
        text = join_texts(parser, text, ",", read_digits(parser));
    parser_expect(parser, TOKEN_CLOSE);
    return join_texts(parser, text, ")", TEXT(""));
}

struct rg_text read_type_attributes(struct parser *parser, struct rg_text type)
{
    type = read_size(parser, type);
    for (int count = 0; count < MAX_TYPE_ATTRIBUTES && parser->token->type >= TOKEN_WORD; count++) {
        struct rg_text word =
            accept_listed(parser, "UNSIGNED SIGNED ZEROFILL BINARY ASCII UNICODE BYTE");

        if (word.data != NULL) {
            type = join_texts(parser, type, " ", word);
        } else if (parser_accept_words(parser, "CHARACTER SET") ||
                   parser_accept_words(parser, "CHAR SET") ||
                   parser_accept_words(parser, "CHARSET")) {
            type = join_texts(parser, type, " CHARACTER SET ", read_charset(parser));
        } else if (parser_accept_words(parser, "COLLATE DEFAULT")) {
            type = join_texts(parser, type, " ", TEXT("COLLATE DEFAULT"));
        } else if (parser_accept(parser, KEYWORD_COLLATE)) {
            type = join_texts(parser, type, " COLLATE `", read_collation(parser));
            type = join_texts(parser, type, "`", TEXT(""));
        }
    }
    return type;
}

/* Absent if the cursor is at none of `dialects`. */
static struct rg_text accept_cast_type(struct parser *parser, unsigned dialects)
{
    for (size_t i = 0; i < COUNT_OF(cast_types); i++) {
        if ((cast_types[i].dialects & dialects) != 0 &&
            parser_accept_words(parser, cast_types[i].words))
            return text_of(cast_types[i].words);
    }
    if ((dialects & IN_MYSQL) != 0 && parser_accept_words(parser, "REAL"))
        return parser->check->request->modes & RG_MODE_REAL_AS_FLOAT ? TEXT("FLOAT")
                                                                     : TEXT("DOUBLE");
    return (struct rg_text){ NULL, 0 };
}

static struct rg_text read_affinity(struct parser *parser)
{
    enum affinity first = AFFINITY_NUMERIC;

    do {
        enum affinity hinted = affinity_of(parse_name(parser));
        first = hinted < first ? hinted : first;
    } while (token_is_name(parser->token));
    read_size(parser, TEXT(""));
    return text_of(affinity_names[first]);
}

struct rg_text read_cast_type(struct parser *parser)
{
    if (parser_in(parser, IN_SQLITE))
        return read_affinity(parser);

    struct rg_text type = accept_cast_type(parser, 1U << parser->check->dialect);
    if (type.data == NULL)
        parser_refuse(parser, parser->token->start, RG_SYNTAX_ERROR,
                      "cast to SIGNED for integers, CHAR for text, DECIMAL(10, 2) or DOUBLE for "
                      "other numbers, and DATETIME for timestamps",
                      "syntax error: this server cannot cast to that type");
    return read_type_attributes(parser, type);
}

struct rg_text read_column_type(struct parser *parser)
{
    struct rg_text type = accept_cast_type(parser, IN_SERVERS);

    if (type.data == NULL)
        type = accept_listed(parser, COLUMN_TYPES);
    if (type.data == NULL)
        parser_unexpected(parser, "a type, such as INT or VARCHAR(100)");

    struct rg_text second = accept_listed(parser, "VARYING VARCHAR VARCHARACTER VARBINARY");
    if (second.data != NULL)
        type = join_texts(parser, type, " ", second);
    return read_type_attributes(parser, type);
}
