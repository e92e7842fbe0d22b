/* Whatever is recorded comes back exactly, and every search finds just what matches. */
#include <stdio.h>
#include <stdlib.h>

#include "common/error.h"
#include "proxy/audit/entry.h"
#include "proxy/audit/search.h"
#include "proxy/base/clock.h"
#include "tests/support/scratch_store.h"
#include "tests/support/unit.h"

#define PICK(model, array) ((array)[below(model, COUNT_OF(array))])
#define FIRST_TIME (INT64_C(1800000000) * SECOND)

enum {
    CALL_COUNT = 6000,
    MAX_OPEN_CALLS = 40,
    SEARCH_COUNT = 150,
};

static const char *const agents[] = { "ada", "bo", "zoë" };
static const char *const runs[] = { "r1", "r2", "r\"3", "r4", "r5" };
static const struct rg_table tables[] = { { .schema = "shop", .name = "orders" },
                                          { .schema = "shop", .name = "order_" },
                                          { .schema = "hr", .name = "orders" } };
static const char *const columns[] = { "id", "to\"tal" };
static const struct rg_read reads[] = { { &tables[0], columns, 2 },
                                        { &tables[1], columns, 1 },
                                        { &tables[2], columns, 0 } };
static const char *const reads_as_json[] = { "{\"shop.orders\":[\"id\",\"to\\\"tal\"]}",
                                             "{\"shop.order_\":[\"id\"]}", "{\"hr.orders\":[]}" };
static const struct parameter parameters[] = {
    { { "\xfe\xff\xff\xff", 4 }, MYSQL_TYPE_LONG, false },
    { { "a\0\"é", 5 }, MYSQL_TYPE_VAR_STRING, false },
    { { NULL, 0 }, MYSQL_TYPE_NULL, false },
    { { "\xff", 1 }, MYSQL_TYPE_BLOB, false },
};
static const char *const parameters_as_json[] = {
    "[]",
    "[-2]",
    "[-2,\"a\\u0000\\\"é\"]",
    "[-2,\"a\\u0000\\\"é\",null]",
    "[-2,\"a\\u0000\\\"é\",null,{\"base64\":\"/w==\"}]",
};

struct modelled_call {
    struct audit_record record;
    struct rg_statement statement;
    struct rg_error error;
    size_t read;
};

struct model {
    uint64_t random;
    struct arena memory;
    struct modelled_call calls[CALL_COUNT];
};

static size_t below(struct model *model, size_t limit)
{
    model->random = model->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(model->random >> 33) % limit;
}

/* Texts that share starts and ends, also in the middle of a character. */
static void make_sql(struct model *model, struct modelled_call *call)
{
    static const char *const starts[] = { "SELECT a FROM t WHERE b = ", "SELECT 'é", "" };
    static const char *const ends[] = { " LIMIT 10", "ü'", "" };
    const struct rg_text pieces[] = { TEXT("1"),  TEXT("22"),   TEXT("é"),    TEXT("è"),
                                      TEXT("ᗨ"),  TEXT("😀"),    TEXT("\"\\"), TEXT("\n\x1b"),
                                      TEXT("\0"), TEXT("\xc3"), TEXT("\xa8") };
    size_t kind = below(model, COUNT_OF(starts));
    size_t length = below(model, 200) == 0 ? 3000 : below(model, 4);
    size_t choice = below(model, 20) == 0 ? COUNT_OF(pieces) : COUNT_OF(pieces) - 3;
    struct buffer sql = { 0 };

    buffer_append_string(&sql, starts[kind]);
    for (size_t i = 0; i < length; i++)
        buffer_append_text(&sql, pieces[below(model, choice)]);
    buffer_append_string(&sql, ends[kind]);
    call->record.sql = arena_text(&model->memory, buffer_text(&sql));
    /* Each difference in length gets a shape, so that outlines are learnt many times over. */
    buffer_printf(&sql, "%*s", (int)below(model, 30), "");
    call->statement.shown_sql = arena_text(&model->memory, buffer_text(&sql));
    buffer_free(&sql);
}

/* Mostly like the one before, as in a real load. */
static void make_call(struct model *model, size_t index)
{
    static const enum call_state states[] = { CALL_SUCCEEDED, CALL_SUCCEEDED, CALL_REJECTED,
                                              CALL_FAILED, CALL_TIMED_OUT };
    static const char *const names[] = { "", "call-1", "call-2" };
    struct modelled_call *call = &model->calls[index];
    struct audit_record *record = &call->record;

    if (index > 0)
        *call = model->calls[index - 1];
    if (index == 0 || below(model, 3) == 0) {
        *record = scratch_record(PICK(model, runs), "");
        record->agent = text_of(PICK(model, agents));
        record->state =
            index > 0 && below(model, 4) > 0 ? call[-1].record.state : PICK(model, states);
        record->tool_call_id = text_of(PICK(model, names));
        record->parameters = parameters;
        record->parameter_count = below(model, COUNT_OF(parameters) + 1);
        record->rows = below(model, 3);
        record->bytes = UINT64_C(1) << below(model, 50);
        record->truncated = below(model, 4) == 0;
        call->read = below(model, COUNT_OF(reads));
        error_set(&call->error, below(model, 2) ? RG_REFUSED : RG_TIMEOUT, "%s",
                  PICK(model, names));
    }
    make_sql(model, call);
    call->statement.reads = &reads[call->read];
    call->statement.read_count = 1;
    record->statement = record->state != CALL_REJECTED ? &call->statement : NULL;
    record->error = record->state != CALL_SUCCEEDED ? &call->error : NULL;
    /* The clock may step back. */
    record->started_at = FIRST_TIME + (int64_t)(index * 50000 + below(model, 20 * SECOND));
    record->duration = (int64_t)below(model, 1000);
}

/* Calls overlap, and end in another order and often in another batch than they began in. */
static struct model *record_model(struct scratch_store *scratch, uint64_t seed)
{
    struct model *model = calloc(1, sizeof *model);
    const struct audit_record *open[MAX_OPEN_CALLS] = { 0 };

    assert_non_null(model);
    model->random = seed;
    scratch_open(scratch);
    for (size_t i = 0; i < CALL_COUNT; i++) {
        size_t slot = below(model, MAX_OPEN_CALLS);
        if (open[slot] != NULL)
            scratch_end(scratch, open[slot]);
        make_call(model, i);
        scratch_begin(scratch, &model->calls[i].record);
        open[slot] = &model->calls[i].record;
        if (below(model, 700) == 0)
            scratch_flush(scratch);
    }
    for (size_t slot = 0; slot < MAX_OPEN_CALLS; slot++)
        scratch_end(scratch, open[slot]);
    scratch_flush(scratch);
    return model;
}

static void free_model(struct model *model)
{
    arena_free(&model->memory);
    free(model);
}

static void assert_column(sqlite3_stmt *stored, int column, struct rg_text expected)
{
    struct rg_text actual = store_column(stored, column);

    if (!text_equal(actual, expected) || (expected.len == 0 && actual.data != NULL))
        fail_msg("%s of record %d is \"%.*s\", not \"%.*s\"", sqlite3_column_name(stored, column),
                 sqlite3_column_int(stored, 0), TEXT_ARGS(actual), TEXT_ARGS(expected));
}

static void assert_stored(const struct scratch_store *scratch, sqlite3_stmt *stored,
                          const struct modelled_call *call)
{
    const struct audit_record *record = &call->record;
    const struct rg_error *error = record->error;
    bool ran = record->statement != NULL;
    char id[INVOCATION_ID_SIZE];

    audit_invocation_id(scratch->audit, record->number, id);
    const struct rg_text texts[] = {
        text_of(id),
        record->run_id,
        record->tool_call_id,
        record->agent,
        record->sql,
        ran ? call->statement.shown_sql : TEXT(""),
        text_of(parameters_as_json[record->parameter_count]),
        text_of(ran ? reads_as_json[call->read] : "{}"),
        text_of(call_state_name(record->state)),
        text_of(error != NULL ? error_code_name(error->code) : ""),
        text_of(error != NULL ? error->message : ""),
        text_of(evidence_status(error != NULL, record->truncated, record->rows)),
    };
    const int64_t numbers[] = { (int64_t)record->rows, (int64_t)record->bytes, record->truncated,
                                record->started_at, record->duration };
    int column = 1;

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_column(stored, column++, texts[i]);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        assert_int_equal(sqlite3_column_int64(stored, column++), numbers[i]);
}

static struct search *open_search(const struct scratch_store *scratch)
{
    struct rg_error error;
    struct search *search = search_open(scratch->path, &error);

    assert_non_null(search);
    return search;
}

static void close_search(struct search *search)
{
    struct rg_error error;

    if (!search_close(search, &error))
        fail_msg("%s", error.message);
}

static void every_field_comes_back_exactly(void **state)
{
    struct scratch_store *scratch = *state;
    struct model *model = record_model(scratch, 1);
    struct search *search = open_search(scratch);

    search_find(search, &(struct search_filter){ 0 },
                "invocation_id, run_id, tool_call_id, agent, sql, sql_run, parameters, tables, "
                "state, error_code, error_message, evidence_status, rows, bytes, truncated, "
                "started_us, duration_us",
                OLDEST_FIRST);
    for (size_t i = 0; i < CALL_COUNT; i++) {
        sqlite3_stmt *stored = search_next(search);
        assert_non_null(stored);
        assert_stored(scratch, stored, &model->calls[i]);
    }
    assert_null(search_next(search));
    close_search(search);
    assert_string_equal(scratch_query(scratch, "SELECT count(*) < 3000 FROM records"), "1");
    free_model(model);
}

static bool reads_table(const struct modelled_call *call, const char *name)
{
    const struct rg_table *table = reads[call->read].table;
    size_t len = strlen(table->schema);

    if (strncmp(name, table->schema, len) == 0 && name[len] == '.')
        name += len + 1;
    return call->record.statement != NULL && strcasecmp(name, table->name) == 0;
}

static bool matches(const struct modelled_call *call, const struct search_filter *filter)
{
    const struct audit_record *record = &call->record;

    return (filter->agent == NULL || text_equal(record->agent, text_of(filter->agent))) &&
           (filter->run_id == NULL || text_equal(record->run_id, text_of(filter->run_id))) &&
           (filter->state == NULL || strcmp(call_state_name(record->state), filter->state) == 0) &&
           (filter->table == NULL || reads_table(call, filter->table)) &&
           record->started_at >= filter->since &&
           (filter->until == 0 || record->started_at < filter->until);
}

static struct search_filter make_filter(struct model *model)
{
    static const char *const names[] = { "orders", "ORDERS", "order_", "hr.orders", "id", "%" };
    static const char *const states[] = { "succeeded", "rejected", "timed_out", "running" };

    return (struct search_filter){
        .agent = below(model, 3) == 0 ? PICK(model, agents) : NULL,
        .run_id = below(model, 3) == 0 ? PICK(model, runs) : NULL,
        .table = below(model, 3) == 0 ? PICK(model, names) : NULL,
        .state = below(model, 3) == 0 ? PICK(model, states) : NULL,
        .since = below(model, 2) == 0 ? PICK(model, model->calls).record.started_at : 0,
        .until = below(model, 2) == 0 ? PICK(model, model->calls).record.started_at : 0,
        .limit = below(model, 4) > 0 ? below(model, 60) : 0,
    };
}

static void check_search(const struct scratch_store *scratch, struct model *model)
{
    struct search_filter filter = make_filter(model);
    enum search_order order = below(model, 2) == 0 ? OLDEST_FIRST : NEWEST_FIRST;
    int64_t expected[CALL_COUNT];
    size_t count = 0;

    for (size_t i = CALL_COUNT; i > 0 && (filter.limit == 0 || count < filter.limit); i--) {
        if (matches(&model->calls[i - 1], &filter))
            expected[count++] = (int64_t)i;
    }
    struct search *search = open_search(scratch);
    assert_int_equal(search_find(search, &filter, "state", order).count, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(sqlite3_column_int64(search_next(search), 0),
                         expected[order == NEWEST_FIRST ? i : count - 1 - i]);
        if (below(model, 10) == 0)
            search_pause(search);
    }
    assert_null(search_next(search));
    close_search(search);
}

static void searches_find_just_what_matches(void **state)
{
    struct model *model = record_model(*state, 2);

    for (int i = 0; i < SEARCH_COUNT; i++)
        check_search(*state, model);
    free_model(model);
}

static void overlong_text_is_cut_and_flagged(void **state)
{
    struct scratch_store *scratch = *state;
    struct buffer sql = { 0 };

    scratch_open(scratch);
    buffer_printf(&sql, "%*s", MAX_RECORDED_TEXT, "");
    scratch_add(scratch, scratch_record("whole", buffer_string(&sql)));
    sql.len--;
    buffer_append_string(&sql, "é");
    scratch_add(scratch, scratch_record("cut", buffer_string(&sql)));
    buffer_free(&sql);
    scratch_flush(scratch);
    assert_string_equal(scratch_query(scratch, "SELECT run_id, length(sql), record_cut FROM calls"),
                        "whole|1048576|0 cut|1048575|1");
}

static void similar_calls_take_few_bytes(void **state)
{
    struct scratch_store *scratch = *state;
    char sql[200];

    scratch_open(scratch);
    for (int i = 0; i < 50000; i++) {
        (void)snprintf(sql, sizeof sql, "SELECT name, email FROM people WHERE id = %d LIMIT 1", i);
        struct rg_statement statement = { .shown_sql = text_of(sql) };
        struct audit_record record = scratch_record("run", sql);
        record.statement = &statement;
        scratch_add(scratch, record);
    }
    scratch_close(scratch);
    assert_string_equal(scratch_query(scratch, "SELECT page_count * page_size < 50000 * 40 "
                                               "FROM pragma_page_count, pragma_page_size"),
                        "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(every_field_comes_back_exactly),
        SCRATCH_TEST(searches_find_just_what_matches),
        SCRATCH_TEST(overlong_text_is_cut_and_flagged),
        SCRATCH_TEST(similar_calls_take_few_bytes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
