#include "proxy/audit/pack.h"

#include "proxy/result/json.h"

enum {
    MAX_FOLLOWERS_BYTES = 1940, /* four full rows fill a page */
    KEPT_CAPACITY = 64 << 10,
};

/* The parameters of both statements; those of the fields come first. */
enum {
    PARAMETER_ID = FIELD_COUNT + 1,
    PARAMETER_STATE,
    PARAMETER_RESULTS,
    PARAMETER_FOLLOWERS,
};

/* OR FAIL spares SQLite the journal that could undo half a statement. */
static const char insert_sql[] =
    "INSERT OR FAIL INTO records (started_at, duration, sql, sql_run, origin, previous, "
    "parameters, row_count, byte_count, shape, tool_call_id, flags, error_code, error_message, "
    "id, state, results, followers) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";
static const char update_sql[] =
    "UPDATE OR FAIL records SET duration = ?2, row_count = ?8, byte_count = ?9, "
    "flags = flags | ?12, error_code = ?13, error_message = ?14, state = ?16, results = ?17 "
    "WHERE id = ?15 AND duration IS NULL";

static bool is_text(enum record_field field)
{
    return field == FIELD_SQL || field == FIELD_SQL_RUN || field == FIELD_PARAMETERS ||
           field == FIELD_TOOL_CALL_ID || field == FIELD_ERROR_CODE || field == FIELD_ERROR_MESSAGE;
}

static enum record_field last_difference(const union field_value *a, const union field_value *b)
{
    enum record_field field = FIELD_COUNT - 1;

    while (field > FIELD_STARTED_AT && (is_text(field) ? text_equal(a[field].text, b[field].text)
                                                       : a[field].number == b[field].number))
        field--;
    return field;
}

/* False if the value is too long, or SQLite could not read it back from JSON. */
static bool append_field(struct pack *pack, enum record_field field, const union field_value *value)
{
    if (!is_text(field)) {
        buffer_append_int(&pack->followers, value->number);
        return true;
    }
    if (value->text.len > MAX_FOLLOWERS_BYTES)
        return false;
    if (field == FIELD_PARAMETERS) {
        parameters_to_json(&pack->followers, value->text, &pack->scratch);
        return true;
    }
    json_append_string(&pack->followers, value->text);
    return store_is_text(value->text);
}

static bool append_follower(struct pack *pack, const struct packed_record *record)
{
    const union field_value *first = pack->first.fields;
    enum record_field last = last_difference(first, record->fields);
    struct buffer *out = &pack->followers;

    /* The first element stands for the row's own record. */
    if (out->len == 0)
        buffer_append_text(out, TEXT("[[]"));
    buffer_append_text(out, TEXT(",["));
    buffer_append_int(out,
                      record->fields[FIELD_STARTED_AT].number - first[FIELD_STARTED_AT].number);
    for (enum record_field field = FIELD_STARTED_AT + 1; field <= last; field++) {
        buffer_append_byte(out, ',');
        if (!append_field(pack, field, &record->fields[field]))
            return false;
    }
    buffer_append_byte(out, ']');
    return out->len < MAX_FOLLOWERS_BYTES;
}

static bool may_share_row(const struct packed_record *record)
{
    return record->state != CALL_RUNNING && record->results.len == 0;
}

void pack_add(struct pack *pack, struct store *store, const struct packed_record *record)
{
    size_t len = pack->followers.len;

    if (pack->first.id != 0 && record->state == pack->first.state && may_share_row(record) &&
        may_share_row(&pack->first) && append_follower(pack, record))
        return;
    pack->followers.len = len;
    pack_store(pack, store);
    pack->first = *record;
}

static void bind_record(struct pack *pack, struct store *store, sqlite3_stmt *statement,
                        const struct packed_record *record)
{
    struct rg_text parameters = record->fields[FIELD_PARAMETERS].text;

    buffer_recycle(&pack->parameters, KEPT_CAPACITY);
    buffer_recycle(&pack->results, KEPT_CAPACITY);
    if (parameters.len > 0)
        parameters_to_json(&pack->parameters, parameters, &pack->scratch);
    if (record->results.len > 0)
        results_to_json(&pack->results, record->results);
    buffer_recycle(&pack->scratch, KEPT_CAPACITY);

    for (enum record_field field = 0; field < FIELD_COUNT; field++) {
        int position = (int)field + 1;
        if (field == FIELD_PARAMETERS)
            store_bind_buffer(store, statement, position, &pack->parameters);
        else if (is_text(field))
            store_bind_text(statement, position, record->fields[field].text);
        else if (field == FIELD_DURATION && record->state == CALL_RUNNING)
            sqlite3_bind_null(statement, position);
        else
            sqlite3_bind_int64(statement, position, record->fields[field].number);
    }
    sqlite3_bind_int64(statement, PARAMETER_ID, record->id);
    sqlite3_bind_int64(statement, PARAMETER_STATE, record->state);
    store_bind_buffer(store, statement, PARAMETER_RESULTS, &pack->results);
}

void pack_store(struct pack *pack, struct store *store)
{
    if (pack->first.id == 0)
        return;

    sqlite3_stmt *insert = store_prepare(store, insert_sql);
    if (pack->followers.len > 0)
        buffer_append_byte(&pack->followers, ']');
    bind_record(pack, store, insert, &pack->first);
    store_bind_buffer(store, insert, PARAMETER_FOLLOWERS, &pack->followers);
    store_run(store, insert, NO_INTEGERS);
    buffer_clear(&pack->followers);
    pack->first.id = 0;
}

void pack_store_end(struct pack *pack, struct store *store, const struct packed_record *record)
{
    sqlite3_stmt *update = store_prepare(store, update_sql);

    bind_record(pack, store, update, record);
    store_run(store, update, NO_INTEGERS);
}

void pack_free(struct pack *pack)
{
    buffer_free(&pack->followers);
    buffer_free(&pack->parameters);
    buffer_free(&pack->results);
    buffer_free(&pack->scratch);
}
