#include "proxy/source/sqlite/sqlite_source.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/error.h"
#include "proxy/base/log.h"
#include "proxy/source/sqlite/confine.h"
#include "proxy/source/sqlite/gathered.h"
#include "proxy/source/sqlite/hash_function.h"
#include "proxy/source/sqlite/heap.h"
#include "proxy/source/sqlite/statement.h"

enum {
    BYTES_PER_TURN = 64 * 1024
};

struct sqlite_source {
    struct source source;
    struct reader_pool *readers;
    struct sqlite_content *content; /* NULL for a file */
    atomic_bool has_stuck_reader;
    char path[];
};

enum stage {
    STAGE_READING,    /* with the pool, or on its way back */
    STAGE_DELIVERING, /* its turn on the loop is posted or under way */
    STAGE_PAUSED,
};

/* One job's state. */
struct reading {
    struct sqlite_source *source;
    struct job *job;
    struct reader_task task;
    struct loop_task turn;
    enum stage stage;
    bool stopped;
    bool retried;
    bool stuck; /* its reader has been given up on, and keeps it */
    /* A copy with its own SQL and parameters, for a reader that may outlast the job. */
    struct job order;
    /* Set by whichever comes first: the reader's return, or the loop's giving up on it. */
    atomic_bool claimed;

    /* Written by the reader's thread before the turn is posted. */
    bool file_was_replaced;
    struct gathered result;
    struct rg_error error;
};

static void explain_failure(int status, sqlite3 *db, struct rg_error *error)
{
    const char *message =
        sqlite3_errcode(db) == status ? sqlite3_errmsg(db) : sqlite3_errstr(status);

    switch (status) {
    case SQLITE_INTERRUPT:
        error_set(error, RG_CANCELLED, "the query was stopped");
        break;
    case SQLITE_BUSY:
        error_set(error, RG_UNAVAILABLE, "the database is locked by a writer");
        error_set_hint(error, "try again; in WAL mode, reads do not wait for writers");
        break;
    case SQLITE_NOMEM:
        error_set(error, RG_OUT_OF_MEMORY, "the query needs too much memory");
        break;
    case SQLITE_TOOBIG:
        error_set(error, RG_OVER_CAP, "a value or row is longer than %d MB", MAX_SQLITE_VALUE_MB);
        break;
    case SQLITE_CANTOPEN:
    case SQLITE_CORRUPT:
    case SQLITE_IOERR:
    case SQLITE_NOTADB:
    case SQLITE_READONLY:
        log_warning("cannot read %s: %s", sqlite3_db_filename(db, "main"), message);
        error_set(error, RG_UNAVAILABLE, "the database file cannot be read");
        break;
    default:
        error_set(error, RG_SERVER_ERROR, "%s", message);
    }
}

/* A connection would go on reading a file that has been renamed over, or that a link has left. */
static bool has_been_replaced(const struct sqlite_source *source, sqlite3 *db)
{
    const char *opened = sqlite3_db_filename(db, "main");
    struct stat wanted_file;
    struct stat opened_file;
    int moved = 0;

    if (source->content != NULL)
        return false;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved != 0 || strcmp(opened, source->path) == 0)
        return moved != 0;
    return stat(source->path, &wanted_file) != 0 || stat(opened, &opened_file) != 0 ||
           wanted_file.st_dev != opened_file.st_dev || wanted_file.st_ino != opened_file.st_ino;
}

static void read_result(struct reader_task *task, struct sqlite_reader *reader,
                        const struct rg_error *open_error)
{
    struct reading *reading = CONTAINER_OF(task, struct reading, task);
    const struct job *job = &reading->order;
    sqlite3_stmt *statement = NULL;

    if (reader == NULL && open_error->code == RG_OUT_OF_MEMORY) {
        error_out_of_memory(&reading->error);
        return;
    }
    if (reader == NULL) {
        log_warning("%s", open_error->message);
        error_set(&reading->error, RG_UNAVAILABLE, "the database file cannot be opened");
        return;
    }
    reading->file_was_replaced =
        !reading->retried && has_been_replaced(reading->source, reader->db);
    if (reading->file_was_replaced)
        return;

    heap_begin_query();
    int status = statement_take(reader, job->sql, &statement);
    if (status == SQLITE_OK && job->kind == JOB_RUN)
        status = statement_bind(statement, job->parameters, job->parameter_count);
    if (status == SQLITE_OK)
        status = gather(&reading->result, statement, job);
    if (status != SQLITE_OK)
        explain_failure(status, reader->db, &reading->error);
    statement_give_back(reader, statement);
    heap_end_query();
}

static void free_reading(struct reading *reading)
{
    gathered_free(&reading->result);
    free(reading);
}

static void return_to_loop(struct reader_task *task)
{
    struct reading *reading = CONTAINER_OF(task, struct reading, task);

    if (!atomic_exchange(&reading->claimed, true))
        loop_post(reading->order.loop, &reading->turn);
}

static void post_turn(struct reading *reading)
{
    reading->stage = STAGE_DELIVERING;
    loop_post(reading->job->loop, &reading->turn);
}

static bool submit(struct reading *reading, struct rg_error *error)
{
    reading->claimed = false;
    return reader_pool_submit(reading->source->readers, &reading->task) ||
           error_set(error, RG_OUT_OF_MEMORY, "out of memory or threads to read the database");
}

static bool is_going_on(const struct reading *reading)
{
    return !reading->stopped && reading->error.code == RG_OK;
}

static void finish(struct reading *reading)
{
    struct job *job = reading->job;
    struct rg_error error;
    struct job_outcome outcome = { .error = &error };

    if (reading->stopped)
        error_set(&error, RG_CANCELLED, "the query was stopped");
    else if (reading->error.code != RG_OK)
        outcome.error = &reading->error;
    else if (reading->result.too_big)
        error_set(&error, RG_OVER_CAP, "the result has too many bytes");
    else
        outcome.error = NULL;
    job->sink->end(job, &outcome);
    if (!reading->stuck)
        free_reading(reading);
}

static void deliver_rows(struct reading *reading)
{
    struct gathered *result = &reading->result;
    struct job *job = reading->job;
    size_t bytes = 0;

    while (is_going_on(reading) && gathered_has_rows_left(result)) {
        struct row row;

        if (bytes >= BYTES_PER_TURN) {
            if (job->sink->idle(job) || reading->stopped)
                post_turn(reading);
            else
                reading->stage = STAGE_PAUSED;
            return;
        }
        if (gathered_take_row(result, &row))
            job->sink->row(job, &row);
        else
            error_out_of_memory(&reading->error);
        bytes += row.payload.len;
    }
    finish(reading);
}

static void take_turn(struct loop_task *turn)
{
    struct reading *reading = CONTAINER_OF(turn, struct reading, turn);
    const struct row_layout *layout = &reading->result.layout;

    if (reading->stage == STAGE_READING && is_going_on(reading)) {
        if (reading->file_was_replaced) {
            reading->retried = true;
            reader_pool_reopen(reading->source->readers);
            if (submit(reading, &reading->error))
                return;
        } else {
            reading->stage = STAGE_DELIVERING;
            reading->job->sink->columns(reading->job, layout->columns, layout->column_count);
        }
    }
    deliver_rows(reading);
}

static bool start_job(struct source *source, struct job *job, struct rg_error *error)
{
    struct reading *reading = calloc(1, sizeof *reading);

    if (reading == NULL)
        return error_out_of_memory(error);
    reading->source = CONTAINER_OF(source, struct sqlite_source, source);
    reading->job = job;
    reading->task.run = read_result;
    reading->task.done = return_to_loop;
    reading->task.owner = job->agent_slot;
    reading->task.has_rivals = job->has_rivals;
    reading->turn.run = take_turn;
    job->state = reading;

    struct arena *arena = &reading->result.arena;
    reading->order = *job;
    reading->order.sql = arena_text(arena, job->sql);
    reading->order.parameters = parameters_copy(arena, job->parameters, job->parameter_count);
    if (arena->failed) {
        free_reading(reading);
        return error_out_of_memory(error);
    }

    /* None of a server's settings applies here. */
    if (job->kind == JOB_CONFIGURE) {
        post_turn(reading);
    } else if (!submit(reading, error)) {
        free_reading(reading);
        return false;
    }
    return true;
}

static void resume_job(struct source *source, struct job *job)
{
    struct reading *reading = job->state;

    (void)source;
    if (reading->stage == STAGE_PAUSED)
        post_turn(reading);
}

/* SQLite looks for an interrupt between functions, and one call of instr() can take hours. */
static void give_up(struct reading *reading)
{
    if (reading->stage != STAGE_READING || atomic_exchange(&reading->claimed, true))
        return;
    reading->stuck = true;
    reading->source->has_stuck_reader = true;
    post_turn(reading);
}

static void stop_job(struct source *source, struct job *job)
{
    struct reading *reading = job->state;

    (void)source;
    if (reading->stopped) {
        give_up(reading);
        return;
    }
    reading->stopped = true;
    if (reading->stage == STAGE_PAUSED ||
        (reading->stage == STAGE_READING &&
         reader_pool_interrupt(reading->source->readers, &reading->task)))
        post_turn(reading);
}

static void close_source(struct source *base)
{
    struct sqlite_source *source = CONTAINER_OF(base, struct sqlite_source, source);

    /* The process is about to end, and must not wait for that thread. */
    if (source->has_stuck_reader)
        return;
    reader_pool_free(source->readers);
    if (source->content != NULL)
        source->content->free(source->content);
    free(source);
}

static int set_up_file(sqlite3 *db)
{
    int status = confine_refuse_audit_store(db);

    if (status == SQLITE_PERM)
        log_warning("%s is an audit store, which cannot be a datasource",
                    sqlite3_db_filename(db, "main"));
    return status == SQLITE_OK ? hash_function_register(db) : status;
}

static int set_up_reader(void *context, struct sqlite_reader *reader)
{
    struct sqlite_content *content = context;
    int status = content != NULL ? content->fill(content, reader->db) : set_up_file(reader->db);

    if (status == SQLITE_OK)
        status = confine_connection(reader->db);
    return status == SQLITE_OK ? statement_cache_open(reader) : status;
}

static void tear_down_reader(void *context, struct sqlite_reader *reader)
{
    (void)context;
    statement_cache_close(reader);
}

static struct source *new_source(const char *path, struct sqlite_content *content)
{
    static const struct source_ops ops = {
        .start = start_job,
        .resume = resume_job,
        .stop = stop_job,
        .close = close_source,
    };
    const struct reader_pool_config config = {
        .path = path,
        .context = content,
        .set_up = set_up_reader,
        .tear_down = tear_down_reader,
    };
    size_t path_size = path != NULL ? strlen(path) + 1 : 0;
    struct sqlite_source *source = calloc(1, sizeof *source + path_size);
    struct reader_pool *readers = source != NULL ? reader_pool_new(&config) : NULL;

    if (readers == NULL) {
        free(source);
        return NULL;
    }
    source->source.ops = &ops;
    source->readers = readers;
    source->content = content;
    if (path != NULL)
        memcpy(source->path, path, path_size);
    return &source->source;
}

struct source *sqlite_source_open(const char *path)
{
    return new_source(path, NULL);
}

struct source *sqlite_source_in_memory(struct sqlite_content *content)
{
    return new_source(NULL, content);
}
