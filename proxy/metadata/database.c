/* Rows are written as lists of cells, in the order of common/information_schema.c. Statistics are
 * NULL, since they count hidden rows. */
#include "proxy/metadata/database.h"

#include "common/buffer.h"
#include "common/information_schema.h"
#include "proxy/metadata/shown.h"

struct writer {
    sqlite3 *db;
    const struct rg_catalog *catalog;
    sqlite3_stmt *insert; /* into the table that is being filled */
    struct arena scratch;
    int status;
};

struct cell {
    const char *text;
    int64_t number;
    bool is_number;
};

#define INSERT(writer, ...)                          \
    do {                                             \
        const struct cell cells[] = { __VA_ARGS__ }; \
        insert(writer, cells, COUNT_OF(cells));      \
    } while (0)

static struct cell text(const char *value)
{
    return (struct cell){ .text = value };
}

static struct cell null(void)
{
    return text(NULL);
}

/* NULL if it is negative, as in the catalog. */
static struct cell number(int64_t value)
{
    return (struct cell){ .number = value, .is_number = value >= 0 };
}

static struct cell position(size_t index)
{
    return number((int64_t)index + 1);
}

static struct cell yes_or_no(bool value)
{
    return text(value ? "YES" : "NO");
}

static void insert(struct writer *writer, const struct cell *cells, size_t count)
{
    int status = writer->scratch.failed ? SQLITE_NOMEM : writer->status;

    if (status == SQLITE_OK && (size_t)sqlite3_bind_parameter_count(writer->insert) != count)
        status = SQLITE_RANGE;
    for (size_t i = 0; i < count && status == SQLITE_OK; i++) {
        status = cells[i].is_number
                     ? sqlite3_bind_int64(writer->insert, (int)i + 1, cells[i].number)
                     : sqlite3_bind_text(writer->insert, (int)i + 1, cells[i].text, -1, NULL);
    }
    if (status == SQLITE_OK) {
        sqlite3_step(writer->insert);
        status = sqlite3_reset(writer->insert);
    }
    writer->status = status;
}

static bool is_system_view(const struct rg_table *table)
{
    return strcmp(table->schema, INFORMATION_SCHEMA) == 0;
}

static void fill_tables(struct writer *writer, const struct rg_table *table)
{
    bool system = is_system_view(table);
    const char *view_type = system ? "SYSTEM VIEW" : "VIEW";

    INSERT(writer, text("def"), text(table->schema), text(table->name),
           text(table->is_view ? view_type : "BASE TABLE"), text(table->engine), null(), null(),
           null(), null(), null(), null(), null(), null(), null(), null(), null(), null(),
           text(shown_table_collation(writer->catalog, table)), null(),
           text(table->is_view ? NULL : ""),
           text(table->is_view && !system ? "VIEW" : table->comment), null(),
           text(table->is_view ? NULL : "N"));
}

static void fill_views(struct writer *writer, const struct rg_table *table)
{
    if (table->is_view && !is_system_view(table))
        INSERT(writer, text("def"), text(table->schema), text(table->name), text(""), text("NONE"),
               text("NO"), text(SHOWN_DEFINER "@%"), text("DEFINER"), text(DEFAULT_CHARSET),
               text(DEFAULT_COLLATION), text("UNDEFINED"));
}

static void fill_columns(struct writer *writer, const struct rg_table *table)
{
    bool mariadb = writer->catalog->flavor == RG_MARIADB;

    for (size_t i = 0; i < table->column_count; i++) {
        struct rg_column column =
            shown_column(writer->catalog, &table->columns[i], &writer->scratch);
        const char *plain_default = shown_default(writer->catalog, &column, &writer->scratch);
        const char *expression = column.generation_expression;

        INSERT(writer, text("def"), text(table->schema), text(table->name), text(column.name),
               position(i), text(mariadb ? column.default_value : plain_default),
               yes_or_no(column.nullable), text(column.data_type), number(column.character_length),
               number(column.octet_length), number(column.numeric_precision),
               number(column.numeric_scale), number(column.datetime_precision),
               text(column.charset), text(column.collation), text(column.column_type),
               text(shown_key(table, &column)), text(column.extra), text("select"),
               text(column.comment), text(expression != NULL ? "ALWAYS" : "NEVER"),
               text(expression != NULL || mariadb ? expression : ""), null(), text(plain_default));
    }
}

static void insert_index_part(struct writer *writer, const struct rg_table *table,
                              const struct rg_index *index, size_t place)
{
    const struct rg_index_part *part = &index->parts[place];
    const struct rg_column *column = table_column(table, part->column);
    bool sorted = strcmp(index->type, "FULLTEXT") != 0 && strcmp(index->type, "HASH") != 0;
    const char *direction = part->descending ? "D" : "A";

    INSERT(writer, text("def"), text(table->schema), text(table->name),
           number(!index_is_unique(index)), text(table->schema), text(index->name), position(place),
           text(part->column), text(sorted ? direction : NULL), null(),
           part->prefix_length > 0 ? number(part->prefix_length) : null(), null(),
           text(column != NULL && column->nullable ? "YES" : ""), text(index->type), text(""),
           text(""), yes_or_no(index->ignored), yes_or_no(!index->ignored), null());
}

static void fill_statistics(struct writer *writer, const struct rg_table *table)
{
    for (size_t i = 0; i < table->index_count; i++) {
        const struct rg_index *index = &table->indexes[i];

        for (size_t place = 0; index_is_shown(index) && place < index->part_count; place++)
            insert_index_part(writer, table, index, place);
    }
}

static bool is_constraint(const struct rg_index *index)
{
    return index_is_unique(index) && index_is_shown(index);
}

static void insert_constraint(struct writer *writer, const struct rg_table *table, const char *name,
                              const char *type)
{
    INSERT(writer, text("def"), text(table->schema), text(name), text(table->schema),
           text(table->name), text(type), text("YES"));
}

static void fill_table_constraints(struct writer *writer, const struct rg_table *table)
{
    for (size_t i = 0; i < table->index_count; i++) {
        const struct rg_index *index = &table->indexes[i];

        if (is_constraint(index))
            insert_constraint(writer, table, index->name,
                              index->primary ? "PRIMARY KEY" : "UNIQUE");
    }
    for (size_t i = 0; i < table->foreign_key_count; i++)
        insert_constraint(writer, table, table->foreign_keys[i].name, "FOREIGN KEY");
}

static void fill_key_column_usage(struct writer *writer, const struct rg_table *table)
{
    for (size_t i = 0; i < table->index_count; i++) {
        const struct rg_index *index = &table->indexes[i];

        for (size_t place = 0; is_constraint(index) && place < index->part_count; place++)
            INSERT(writer, text("def"), text(table->schema), text(index->name), text("def"),
                   text(table->schema), text(table->name), text(index->parts[place].column),
                   position(place), null(), null(), null(), null());
    }
    for (size_t i = 0; i < table->foreign_key_count; i++) {
        const struct rg_foreign_key *key = &table->foreign_keys[i];

        for (size_t place = 0; place < key->column_count; place++)
            INSERT(writer, text("def"), text(table->schema), text(key->name), text("def"),
                   text(table->schema), text(table->name), text(key->columns[place]),
                   position(place), position(place), text(key->referenced_schema),
                   text(key->referenced_table), text(key->referenced_columns[place]));
    }
}

static void fill_referential_constraints(struct writer *writer, const struct rg_table *table)
{
    for (size_t i = 0; i < table->foreign_key_count; i++) {
        const struct rg_foreign_key *key = &table->foreign_keys[i];

        INSERT(writer, text("def"), text(table->schema), text(key->name), text("def"),
               text(key->referenced_schema), text(key->referenced_index), text("NONE"),
               text(key->on_update), text(key->on_delete), text(table->name),
               text(key->referenced_table));
    }
}

static void fill_schemata(struct writer *writer)
{
    for (size_t i = 0; i < writer->catalog->schema_count; i++) {
        const struct rg_schema *schema = &writer->catalog->schemas[i];

        INSERT(writer, text("def"), text(schema->name), text(schema->charset),
               text(schema->collation), null(), text(""), text("NO"));
    }
}

static struct cell default_mark(const struct rg_collation *collation)
{
    return text(collation->is_default ? "Yes" : "");
}

static void fill_collations(struct writer *writer)
{
    for (size_t i = 0; i < writer->catalog->collation_count; i++) {
        const struct rg_collation *collation = &writer->catalog->collations[i];
        bool pads =
            strstr(collation->name, "_0900_") == NULL && strcmp(collation->name, "binary") != 0;

        INSERT(writer, text(collation->name), text(collation->charset), number(collation->id),
               default_mark(collation), text("Yes"), null(), text(pads ? "PAD SPACE" : "NO PAD"));
    }
}

static void fill_applicability(struct writer *writer)
{
    for (size_t i = 0; i < writer->catalog->collation_count; i++) {
        const struct rg_collation *collation = &writer->catalog->collations[i];

        INSERT(writer, text(collation->name), text(collation->charset), text(collation->name),
               number(collation->id), default_mark(collation));
    }
}

static int longest_character(const char *charset)
{
    static const char *const charsets_by_length[] = {
        [2] = " big5 cp932 euckr gb2312 gbk sjis ucs2 ",
        [3] = " eucjpms ujis utf8 utf8mb3 ",
        [4] = " gb18030 utf16 utf16le utf32 utf8mb4 ",
    };
    char word[32];

    sqlite3_snprintf(sizeof word, word, " %s ", charset);
    for (int length = 2; length < (int)COUNT_OF(charsets_by_length); length++) {
        if (strstr(charsets_by_length[length], word) != NULL)
            return length;
    }
    return 1;
}

static void fill_character_sets(struct writer *writer)
{
    for (size_t i = 0; i < writer->catalog->collation_count; i++) {
        const struct rg_collation *collation = &writer->catalog->collations[i];

        if (collation->is_default)
            INSERT(writer, text(collation->charset), text(collation->name), text(""),
                   number(longest_character(collation->charset)));
    }
}

/* Tables that are not here stay empty. */
static const struct content {
    const char *table;
    void (*fill)(struct writer *writer);
    void (*fill_for)(struct writer *writer, const struct rg_table *table);
} contents[] = {
    { "CHARACTER_SETS", fill_character_sets, NULL },
    { "COLLATIONS", fill_collations, NULL },
    { "COLLATION_CHARACTER_SET_APPLICABILITY", fill_applicability, NULL },
    { "COLUMNS", NULL, fill_columns },
    { "KEY_COLUMN_USAGE", NULL, fill_key_column_usage },
    { "REFERENTIAL_CONSTRAINTS", NULL, fill_referential_constraints },
    { "SCHEMATA", fill_schemata, NULL },
    { "STATISTICS", NULL, fill_statistics },
    { "TABLES", NULL, fill_tables },
    { "TABLE_CONSTRAINTS", NULL, fill_table_constraints },
    { "VIEWS", NULL, fill_views },
};

/* Takes the buffer. */
static void execute(struct writer *writer, struct buffer *sql)
{
    const char *statements = buffer_string(sql);

    if (writer->status == SQLITE_OK)
        writer->status = statements != NULL ? sqlite3_exec(writer->db, statements, NULL, NULL, NULL)
                                            : SQLITE_NOMEM;
    buffer_free(sql);
}

/* A column has the collation with which `=` compares it, so that its index serves. */
static void create_table(struct writer *writer, const struct information_table *table)
{
    struct buffer sql = { 0 };

    buffer_printf(&sql, "CREATE TABLE \"%s\"", table->name);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct information_column *column = &table->columns[i];
        enum information_collation collation =
            information_is_looked_up(writer->catalog, column->name)
                ? INFO_COLLATE_EXACT
                : information_collation_of(writer->catalog, column->traits);

        buffer_printf(&sql, "%c\"%s\" ", i == 0 ? '(' : ',', column->name);
        if (column->traits & INFO_NUMBER)
            buffer_append_string(&sql, "INTEGER");
        else
            buffer_printf(&sql, "TEXT COLLATE %s", information_collation_name(collation));
    }
    buffer_append_byte(&sql, ')');
    execute(writer, &sql);
}

static void create_indexes(struct writer *writer, const struct information_table *table)
{
    struct buffer sql = { 0 };

    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].traits & INFO_INDEXED)
            buffer_printf(&sql, "CREATE INDEX \"%s_%zu\" ON \"%s\" (\"%s\");", table->name, i,
                          table->name, table->columns[i].name);
    }
    execute(writer, &sql);
}

static void prepare_insert(struct writer *writer, const struct information_table *table)
{
    struct buffer sql = { 0 };

    buffer_printf(&sql, "INSERT INTO \"%s\" VALUES (?", table->name);
    for (size_t i = 1; i < table->column_count; i++)
        buffer_append_string(&sql, ",?");
    buffer_append_byte(&sql, ')');
    if (writer->status == SQLITE_OK)
        writer->status = sql.failed ? SQLITE_NOMEM
                                    : sqlite3_prepare_v2(writer->db, sql.data, (int)sql.len,
                                                         &writer->insert, NULL);
    buffer_free(&sql);
}

static void fill(struct writer *writer, const struct content *content)
{
    const struct information_table *table = information_find_table(text_of(content->table));

    prepare_insert(writer, table);
    if (content->fill != NULL)
        content->fill(writer);
    for (size_t i = 0; content->fill_for != NULL && i < writer->catalog->table_count; i++) {
        content->fill_for(writer, &writer->catalog->tables[i]);
        arena_reset(&writer->scratch);
    }
    sqlite3_finalize(writer->insert);
    writer->insert = NULL;
    create_indexes(writer, table);
}

int database_write(sqlite3 *db, const struct rg_catalog *listing)
{
    struct writer writer = { db, listing, .status = sqlite3_exec(db, "BEGIN", NULL, NULL, NULL) };
    size_t count;
    const struct information_table *tables = information_tables(&count);

    for (size_t i = 0; i < count; i++)
        create_table(&writer, &tables[i]);
    for (size_t i = 0; i < COUNT_OF(contents); i++)
        fill(&writer, &contents[i]);
    arena_free(&writer.scratch);
    return writer.status != SQLITE_OK ? writer.status
                                      : sqlite3_exec(db, "COMMIT", NULL, NULL, NULL);
}
