#include "proxy/mcp/schema.h"

#include "common/error.h"
#include "common/mask_names.h"
#include "proxy/mcp/message.h"
#include "proxy/mcp/tool.h"
#include "proxy/metadata/shown.h"
#include "proxy/result/json.h"

enum {
    /* With more than this in all, several tables are only named: they would crowd a model. */
    MAX_DESCRIBED_COLUMNS = 300,
    MAX_SEARCH_BYTES = 256,
};

struct selection {
    struct rg_text table;
    bool ignores_case;     /* since no table has exactly that name */
    struct rg_text search; /* empty matches all */
};

static bool same_name(const struct selection *selection, struct rg_text wanted, const char *name)
{
    return selection->ignores_case ? text_equal_ignoring_case(wanted, text_of(name))
                                   : text_equal(wanted, text_of(name));
}

/* By its bare name, or as schema.table. */
static bool is_named(const struct selection *selection, const struct rg_table *table)
{
    struct rg_text wanted = selection->table;
    size_t dot = strlen(table->schema);

    if (same_name(selection, wanted, table->name))
        return true;
    return wanted.len > dot && wanted.data[dot] == '.' &&
           same_name(selection, (struct rg_text){ wanted.data, dot }, table->schema) &&
           same_name(selection, (struct rg_text){ wanted.data + dot + 1, wanted.len - dot - 1 },
                     table->name);
}

static bool column_mentions(const struct rg_column *column, struct rg_text search)
{
    return text_mentions(text_of(column->name), search) ||
           text_mentions(text_of(column->comment), search);
}

static bool is_selected(const struct selection *selection, const struct rg_table *table)
{
    struct rg_text search = selection->search;

    if (selection->table.data != NULL && !is_named(selection, table))
        return false;
    if (text_mentions(text_of(table->name), search) ||
        text_mentions(text_of(table->comment), search))
        return true;
    for (size_t i = 0; i < table->column_count; i++) {
        if (column_mentions(&table->columns[i], search))
            return true;
    }
    return false;
}

static void append_name(struct buffer *out, const char *name)
{
    json_separate(out);
    json_append_string(out, text_of(name));
}

static void append_names(struct buffer *out, const char *const *names, size_t count)
{
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < count; i++)
        append_name(out, names[i]);
    buffer_append_byte(out, ']');
}

/* Starts the next element of an object's array, and the array itself before the first. */
static void begin_element(struct buffer *out, const char *array, size_t *count)
{
    if ((*count)++ == 0)
        buffer_printf(out, ",\"%s\":[", array);
    else
        buffer_append_byte(out, ',');
}

static void end_elements(struct buffer *out, size_t count)
{
    buffer_append(out, "]", count > 0);
}

static void append_column(struct buffer *out, const struct rg_column *column)
{
    buffer_append_string(out, "{\"name\":");
    json_append_string(out, text_of(column->name));
    json_append_optional(out, "type", column->column_type);
    if (column->nullable)
        buffer_append_string(out, ",\"nullable\":true");
    if (column->mask != RG_MASK_NONE)
        json_append_optional(out, "masked", mask_names[column->mask]);
    json_append_optional(out, "comment", column->comment);
    buffer_append_byte(out, '}');
}

static const char *group_of(const struct rg_index *index)
{
    if (index->primary)
        return "primary_key";
    if (index_is_unique(index))
        return "unique_keys";
    return strcmp(index->type, "FULLTEXT") == 0 ? "fulltext_indexes" : "indexes";
}

static void append_indexes(struct buffer *out, const struct rg_table *table, const char *group)
{
    size_t count = 0;

    for (size_t i = 0; i < table->index_count; i++) {
        const struct rg_index *index = &table->indexes[i];
        bool nested = !index->primary;

        if (strcmp(group_of(index), group) != 0 || !index_is_shown(index))
            continue;
        begin_element(out, group, &count);
        buffer_append(out, "[", nested);
        for (size_t part = 0; part < index->part_count; part++)
            append_name(out, index->parts[part].column);
        buffer_append(out, "]", nested);
    }
    end_elements(out, count);
}

static void append_foreign_keys(struct buffer *out, const struct rg_table *table)
{
    size_t count = 0;

    for (size_t i = 0; i < table->foreign_key_count; i++) {
        const struct rg_foreign_key *key = &table->foreign_keys[i];

        begin_element(out, "foreign_keys", &count);
        buffer_append_string(out, "{\"columns\":");
        append_names(out, key->columns, key->column_count);
        if (strcmp(key->referenced_schema, table->schema) != 0)
            json_append_optional(out, "schema", key->referenced_schema);
        json_append_optional(out, "table", key->referenced_table);
        buffer_append_string(out, ",\"references\":");
        append_names(out, key->referenced_columns, key->column_count);
        buffer_append_byte(out, '}');
    }
    end_elements(out, count);
}

static void append_details(struct buffer *out, const struct rg_table *table)
{
    size_t count = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        begin_element(out, "columns", &count);
        append_column(out, &table->columns[i]);
    }
    end_elements(out, count);
    append_indexes(out, table, "primary_key");
    append_indexes(out, table, "unique_keys");
    append_indexes(out, table, "indexes");
    append_indexes(out, table, "fulltext_indexes");
    append_foreign_keys(out, table);
}

static void append_matching_columns(struct buffer *out, const struct rg_table *table,
                                    struct rg_text search)
{
    size_t count = 0;

    for (size_t i = 0; i < table->column_count && search.len > 0; i++) {
        if (!column_mentions(&table->columns[i], search))
            continue;
        begin_element(out, "matching_columns", &count);
        json_append_string(out, text_of(table->columns[i].name));
    }
    end_elements(out, count);
}

static void append_table(struct buffer *out, const struct rg_table *table,
                         const struct selection *selection, bool in_detail)
{
    json_separate(out);
    buffer_append_string(out, "{\"schema\":");
    json_append_string(out, text_of(table->schema));
    json_append_optional(out, "name", table->name);
    if (table->is_view)
        buffer_append_string(out, ",\"view\":true");
    /* The servers give every view the comment "VIEW". */
    if (!table->is_view || !text_equal(text_of(table->comment), TEXT("VIEW")))
        json_append_optional(out, "comment", table->comment);
    if (in_detail)
        append_details(out, table);
    else
        append_matching_columns(out, table, selection->search);
    buffer_append_byte(out, '}');
}

struct tally {
    size_t tables;
    size_t columns;
};

static struct tally tally_selected(const struct rg_catalog *catalog,
                                   const struct selection *selection)
{
    struct tally tally = { 0 };

    for (size_t i = 0; i < catalog->table_count; i++) {
        if (!is_selected(selection, &catalog->tables[i]))
            continue;
        tally.tables++;
        tally.columns += catalog->tables[i].column_count;
    }
    return tally;
}

static void refuse_table(const struct rg_catalog *catalog, struct rg_text wanted,
                         struct rg_error *error)
{
    struct nearest nearest = { .wanted = fault_excerpt(wanted) };

    error_set(error, RG_NO_SUCH_TABLE, "no such table: %.*s", TEXT_ARGS(nearest.wanted));
    for (size_t i = 0; i < catalog->table_count; i++)
        nearest_offer(&nearest, text_of(catalog->tables[i].name));
    if (nearest.best.data != NULL)
        error_set_hint(error, "did you mean %.*s?", TEXT_ARGS(nearest.best));
    else
        error_set_hint(error, "leave out 'table' to list them all");
}

static bool select_tables(struct selection *selection, const struct rg_catalog *catalog,
                          const struct schema_request *request, struct rg_error *error)
{
    struct rg_text search = request->search;

    *selection = (struct selection){ .table = request->table };
    if (search.len > MAX_SEARCH_BYTES)
        return error_set(error, RG_TOO_COMPLEX, "'search' has at most %d bytes", MAX_SEARCH_BYTES);
    if (selection->table.data != NULL && tally_selected(catalog, selection).tables == 0) {
        selection->ignores_case = true;
        if (tally_selected(catalog, selection).tables == 0) {
            refuse_table(catalog, selection->table, error);
            return false;
        }
    }
    selection->search = search;
    return true;
}

static void append_heading(struct buffer *out, const struct access_role *role, bool in_detail)
{
    buffer_append_string(out, "{\"datasource\":");
    json_append_string(out, text_of(role->datasource->settings->id));
    buffer_append_string(out, ",\"dialect\":\"");
    append_dialect(out, role->datasource);
    buffer_append_byte(out, '"');
    if (!in_detail)
        json_append_optional(out, "note", "for columns and keys, pass 'table' or narrow 'search'");
    buffer_append_string(out, ",\"tables\":[");
}

bool schema_list(struct document *document, const struct access_role *role,
                 const struct schema_request *request, size_t room, struct lookup *listing,
                 struct rg_error *error)
{
    const struct rg_catalog *catalog = role->visible;
    struct buffer *out = &document->json;
    struct selection selection;

    if (!select_tables(&selection, catalog, request, error))
        return false;

    struct tally tally = tally_selected(catalog, &selection);
    bool in_detail =
        request->table.data != NULL || tally.tables == 1 || tally.columns <= MAX_DESCRIBED_COLUMNS;
    append_heading(out, role, in_detail);

    size_t size = document_size_from(document, 0) + document_ending_size(document);
    for (size_t i = 0; i < catalog->table_count && listing->truncation == NULL; i++) {
        size_t start = out->len;

        if (!is_selected(&selection, &catalog->tables[i]))
            continue;
        append_table(out, &catalog->tables[i], &selection, in_detail);
        size += document_size_from(document, start);
        if (request->limit > 0 && listing->rows == request->limit)
            listing->truncation = "there are more tables than 'limit'";
        else if (size > room)
            listing->truncation = "the tables are over max_result_bytes; pass 'table' or 'search'";
        if (listing->truncation != NULL)
            out->len = start;
        else
            listing->rows++;
    }
    if (listing->truncation != NULL && listing->rows == 0)
        return error_set(error, RG_OVER_CAP, "one table's entry is over max_result_bytes");
    return true;
}

struct rg_text schema_describe_request(const struct schema_request *request, struct arena *arena)
{
    struct buffer text = { 0 };

    buffer_append_string(&text, "schema");
    if (request->table.data != NULL) {
        buffer_append_string(&text, " table=");
        json_append_string(&text, request->table);
    }
    if (request->search.data != NULL) {
        buffer_append_string(&text, " search=");
        json_append_string(&text, request->search);
    }

    struct rg_text description = arena_text(arena, buffer_text(&text));
    arena->failed |= text.failed;
    buffer_free(&text);
    return description;
}
