#include "proxy/report/summary.h"

#include <cJSON.h>
#include <errno.h>
#include <stdlib.h>

#include "proxy/base/clock.h"

enum {
    MAX_ERROR_GROUPS = 10000,
    MAX_RUNS = 200,
    MAX_MARKS_PER_RUN = 2000,
    MAX_KNOWN_READS = 4096,
};

enum {
    COLUMN_ID,
    COLUMN_STARTED_AT,
    COLUMN_DURATION,
    COLUMN_STATE,
    COLUMN_ROWS,
    COLUMN_BYTES,
    COLUMN_AGENT,
    COLUMN_RUN_ID,
    COLUMN_TABLES,
    COLUMN_ERROR_CODE,
    COLUMN_ERROR_MESSAGE,
};

static const char columns_sql[] = "started_us, duration_us, state, rows, bytes, agent, run_id, "
                                  "tables, error_code, error_message";

struct gathering {
    struct summary *summary;
    struct buffer key;
    struct map columns; /* those that each table_use has */
    /* From an agent and its `tables` to an array of their table_uses that ends in NULL. */
    struct arena reads_memory;
    struct map known_reads;

    sqlite3_stmt *record;
    struct call_mark call;
    struct rg_text agent;
};

int64_t round_time_step(int64_t span, int64_t count, int64_t unit)
{
    static const int64_t seconds[] = { 1,   2,   5,    10,   15,   30,    60,    120,   300,
                                       600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400 };
    int64_t step = 0;

    for (size_t i = 0; i == 0 || span / step >= count || step % unit != 0; i++)
        step = i < COUNT_OF(seconds) ? seconds[i] * SECOND : 2 * step;
    return step;
}

/* Valid until the next call. */
static struct rg_text make_key(struct gathering *gathering, struct rg_text a, struct rg_text b)
{
    struct buffer *key = &gathering->key;

    buffer_clear(key);
    buffer_append(key, &a.len, sizeof a.len);
    buffer_append_text(key, a);
    buffer_append_text(key, b);
    gathering->summary->memory.failed |= key->failed;
    return buffer_text(key);
}

/* Zeroed, or NULL. */
static void *add_group(struct summary *summary, struct groups *groups, struct rg_text key,
                       size_t size)
{
    struct arena *memory = &summary->memory;
    void **items = arena_extend(memory, groups->items, groups->count, sizeof *items);
    void *group = arena_alloc(memory, size);

    key = arena_text(memory, key);
    groups->by_key.arena = memory;
    if (memory->failed || !map_put(&groups->by_key, key, group))
        return NULL;
    groups->items = items;
    items[groups->count++] = group;
    return group;
}

static void count_call(const struct gathering *gathering, struct totals *totals)
{
    totals->calls++;
    totals->by_state[gathering->call.state]++;
    totals->rows += (uint64_t)sqlite3_column_int64(gathering->record, COLUMN_ROWS);
    totals->bytes += (uint64_t)sqlite3_column_int64(gathering->record, COLUMN_BYTES);
}

static void add_column(struct gathering *gathering, struct table_use *use, const char *column)
{
    struct arena *memory = &gathering->summary->memory;
    uintptr_t address = (uintptr_t)use;
    struct rg_text key = make_key(
        gathering, (struct rg_text){ (const char *)&address, sizeof address }, text_of(column));

    if (map_get(&gathering->columns, key) != NULL)
        return;

    const char **columns = arena_extend(memory, use->columns, use->column_count, sizeof *columns);
    column = arena_string(memory, text_of(column));
    key = arena_text(memory, key);
    if (memory->failed || !map_put(&gathering->columns, key, use))
        return;
    use->columns = columns;
    columns[use->column_count++] = column;
}

static struct table_use *use_table(struct gathering *gathering, const cJSON *table)
{
    struct summary *summary = gathering->summary;
    struct rg_text key = make_key(gathering, gathering->agent, text_of(table->string));
    struct table_use *use = map_get(&summary->tables.by_key, key);

    if (use == NULL && (use = add_group(summary, &summary->tables, key, sizeof *use)) != NULL) {
        use->agent = arena_text(&summary->memory, gathering->agent);
        use->table = arena_text(&summary->memory, text_of(table->string));
    }
    for (const cJSON *column = table->child; column != NULL && use != NULL; column = column->next) {
        if (cJSON_IsString(column))
            add_column(gathering, use, column->valuestring);
    }
    return use;
}

static struct table_use **learn_reads(struct gathering *gathering, struct rg_text json)
{
    struct arena *memory = &gathering->reads_memory;

    if (gathering->known_reads.count == MAX_KNOWN_READS) {
        map_free(&gathering->known_reads);
        arena_reset(memory);
    }
    errno = 0;
    cJSON *tables = cJSON_ParseWithLength(json.data, json.len);
    memory->failed |= tables == NULL && errno == ENOMEM;
    size_t count = (size_t)cJSON_GetArraySize(tables);
    struct table_use **uses = ARENA_ARRAY(memory, struct table_use *, count + 1);
    struct rg_text key = arena_text(memory, make_key(gathering, gathering->agent, json));
    if (memory->failed || !map_put(&gathering->known_reads, key, uses)) {
        gathering->summary->memory.failed = true;
        uses = NULL;
    }
    const cJSON *table = count > 0 ? tables->child : NULL;
    for (size_t i = 0; table != NULL && uses != NULL; table = table->next)
        uses[i++] = use_table(gathering, table);
    cJSON_Delete(tables);
    return uses;
}

static void count_tables(struct gathering *gathering)
{
    struct rg_text json = store_column(gathering->record, COLUMN_TABLES);
    struct table_use **uses =
        map_get(&gathering->known_reads, make_key(gathering, gathering->agent, json));

    if (uses == NULL)
        uses = learn_reads(gathering, json);
    for (; uses != NULL && *uses != NULL; uses++)
        count_call(gathering, &(*uses)->totals);
}

static void count_error(struct gathering *gathering, struct groups *groups)
{
    struct summary *summary = gathering->summary;
    struct rg_text code = store_column(gathering->record, COLUMN_ERROR_CODE);
    struct rg_text message = store_column(gathering->record, COLUMN_ERROR_MESSAGE);
    struct rg_text key = make_key(gathering, code, message);
    struct error_group *group = map_get(&groups->by_key, key);

    if (group == NULL && groups->count >= MAX_ERROR_GROUPS) {
        message = text_of(NULL);
        key = make_key(gathering, code, message);
        group = map_get(&groups->by_key, key);
    }
    if (group == NULL) {
        group = add_group(summary, groups, key, sizeof *group);
        if (group == NULL)
            return;
        group->code = arena_text(&summary->memory, code);
        group->message = arena_text(&summary->memory, message);
        group->agent = arena_text(&summary->memory, gathering->agent);
        group->newest_id = gathering->call.id;
    }
    group->calls++;
    group->has_other_agents |= !text_equal(group->agent, gathering->agent);
}

static struct run *find_run(struct gathering *gathering, struct rg_text run_id)
{
    struct summary *summary = gathering->summary;
    struct rg_text key = make_key(gathering, gathering->agent, run_id);
    struct run *run = map_get(&summary->runs.by_key, key);

    if (run != NULL || summary->runs.count == MAX_RUNS)
        return run;
    run = add_group(summary, &summary->runs, key, sizeof *run);
    if (run != NULL)
        *run = (struct run){ .agent = arena_text(&summary->memory, gathering->agent),
                             .run_id = arena_text(&summary->memory, run_id),
                             .first_time = INT64_MAX };
    return run;
}

static void count_in_run(struct gathering *gathering, struct rg_text run_id)
{
    const struct call_mark *call = &gathering->call;
    struct run *run = find_run(gathering, run_id);

    if (run == NULL) {
        gathering->summary->calls_of_other_runs++;
        return;
    }
    count_call(gathering, &run->totals);
    if (call->started_at < run->first_time)
        run->first_time = call->started_at;
    if (call->started_at + call->duration > run->last_time)
        run->last_time = call->started_at + call->duration;
    if (run->mark_count == MAX_MARKS_PER_RUN)
        return;

    struct call_mark *marks =
        arena_extend(&gathering->summary->memory, run->marks, run->mark_count, sizeof *marks);
    if (marks == NULL)
        return;
    run->marks = marks;
    marks[run->mark_count++] = *call;
}

static void rank_by_duration(struct summary *summary, const struct call_mark *call)
{
    size_t place = summary->slowest_count;

    if (place < TOP_COUNT)
        summary->slowest_count++;
    for (; place > 0 && summary->slowest[place - 1].duration < call->duration; place--) {
        if (place < TOP_COUNT)
            summary->slowest[place] = summary->slowest[place - 1];
    }
    if (place < TOP_COUNT)
        summary->slowest[place] = *call;
}

static void gather_record(struct gathering *gathering)
{
    struct summary *summary = gathering->summary;
    sqlite3_stmt *record = gathering->record;
    struct rg_text run_id = store_column(record, COLUMN_RUN_ID);
    struct call_mark call = {
        .id = sqlite3_column_int64(record, COLUMN_ID),
        .started_at = sqlite3_column_int64(record, COLUMN_STARTED_AT),
        .duration = sqlite3_column_int64(record, COLUMN_DURATION),
        .state = call_state_of(store_column(record, COLUMN_STATE)),
    };
    size_t bucket =
        (size_t)((call.started_at - summary->first_bucket_time) / summary->bucket_length);

    if (call.state == CALL_STATE_COUNT || bucket >= summary->bucket_count)
        return;
    gathering->call = call;
    gathering->agent = store_column(record, COLUMN_AGENT);
    count_call(gathering, &summary->totals);
    count_call(gathering, &summary->buckets[bucket]);
    count_tables(gathering);
    if (sqlite3_column_type(record, COLUMN_ERROR_CODE) != SQLITE_NULL)
        count_error(gathering,
                    call.state == CALL_REJECTED ? &summary->refusals : &summary->failures);
    if (run_id.len > 0)
        count_in_run(gathering, run_id);
    if (call.state != CALL_REJECTED && call.duration > 0)
        rank_by_duration(summary, &call);
}

static int descending(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int compare_texts(struct rg_text a, struct rg_text b)
{
    return strcmp(a.data != NULL ? a.data : "", b.data != NULL ? b.data : "");
}

static int compare_table_uses(const void *left, const void *right)
{
    const struct table_use *a = *(void *const *)left;
    const struct table_use *b = *(void *const *)right;
    int order = compare_texts(a->agent, b->agent);

    if (order == 0)
        order = descending(a->totals.calls, b->totals.calls);
    return order != 0 ? order : compare_texts(a->table, b->table);
}

static int compare_error_groups(const void *left, const void *right)
{
    const struct error_group *a = *(void *const *)left;
    const struct error_group *b = *(void *const *)right;
    int order = descending(a->calls, b->calls);

    return order != 0 ? order : descending((uint64_t)a->newest_id, (uint64_t)b->newest_id);
}

static void sort_groups(struct groups *groups, int (*compare)(const void *, const void *))
{
    if (groups->count > 0)
        qsort(groups->items, groups->count, sizeof *groups->items, compare);
}

void summary_gather(struct summary *summary, struct search *search,
                    const struct search_filter *filter)
{
    struct gathering gathering = { .summary = summary, .columns.arena = &summary->memory };
    struct search_result found = search_find(search, filter, columns_sql, NEWEST_FIRST);

    summary->found = found;
    if (found.count == 0)
        return;
    int64_t length = round_time_step(found.last_time - found.first_time, MAX_BUCKETS - 1, SECOND);
    summary->bucket_length = length;
    summary->first_bucket_time = found.first_time / length * length;
    summary->bucket_count = (size_t)((found.last_time - summary->first_bucket_time) / length) + 1;

    while ((gathering.record = search_next(search)) != NULL)
        gather_record(&gathering);
    sort_groups(&summary->tables, compare_table_uses);
    sort_groups(&summary->refusals, compare_error_groups);
    sort_groups(&summary->failures, compare_error_groups);

    buffer_free(&gathering.key);
    map_free(&gathering.known_reads);
    arena_free(&gathering.reads_memory);
}
