#include "proxy/source/mysql/handles.h"

#include <stdlib.h>

#include "common/map.h"

enum {
    MAX_HANDLES = 64,
    MAX_BYTES = 256 * 1024
};

void handles_init(struct handles *handles)
{
    *handles = (struct handles){ 0 };
    TAILQ_INIT(&handles->by_recent_use);
}

/* MySQL fits a statement to the types that it was first run with, so the types are in the key:
 * one client's parameters must not shape another's result. */
static char type_key(const struct parameter *parameter)
{
    return (char)(type_is_integer(parameter->type) && parameter->is_unsigned ? parameter->type + 64
                                                                             : parameter->type);
}

static bool has_sql(const struct handle *handle, struct rg_text sql, uint64_t hash)
{
    return handle->hash == hash && handle->key.len == sql.len + handle->parameter_count &&
           memcmp(handle->key.data, sql.data, sql.len) == 0;
}

static char *types_of(const struct handle *handle)
{
    return handle->key.data + handle->key.len - handle->parameter_count;
}

static bool takes_parameters(const struct handle *handle, const struct job *job)
{
    if (handle->parameter_count != job->parameter_count)
        return false;
    for (size_t i = 0; handle->has_run && i < job->parameter_count; i++) {
        if (types_of(handle)[i] != type_key(&job->parameters[i]))
            return false;
    }
    return true;
}

struct handle *handles_find(struct handles *handles, const struct job *job)
{
    uint64_t hash = text_hash(job->sql);
    struct handle *handle;

    TAILQ_FOREACH(handle, &handles->by_recent_use, link) {
        if (has_sql(handle, job->sql, hash) &&
            (job->kind == JOB_DESCRIBE || takes_parameters(handle, job))) {
            TAILQ_REMOVE(&handles->by_recent_use, handle, link);
            TAILQ_INSERT_HEAD(&handles->by_recent_use, handle, link);
            break;
        }
    }
    return handle;
}

void handle_note_run(struct handle *handle, const struct job *job)
{
    for (size_t i = 0; i < job->parameter_count; i++)
        types_of(handle)[i] = type_key(&job->parameters[i]);
    handle->has_run = true;
}

static void free_handle(struct handle *handle)
{
    buffer_free(&handle->key);
    buffer_free(&handle->definitions);
    free(handle);
}

struct handle *handles_add(struct handles *handles, struct rg_text sql, uint32_t id,
                           size_t parameter_count)
{
    struct handle *handle = calloc(1, sizeof *handle);

    if (handle == NULL)
        return NULL;
    handle->id = id;
    handle->hash = text_hash(sql);
    handle->parameter_count = parameter_count;
    buffer_append_text(&handle->key, sql);
    for (size_t i = 0; i < parameter_count; i++)
        buffer_append_byte(&handle->key, 0);
    if (handle->key.failed) {
        free_handle(handle);
        return NULL;
    }
    TAILQ_INSERT_HEAD(&handles->by_recent_use, handle, link);
    handles->count++;
    handles->bytes += handle->key.len;
    return handle;
}

void write_statement_close(struct buffer *output, uint32_t id)
{
    uint8_t sequence = 0;
    size_t packet = packet_begin(output);

    write_uint(output, COM_STMT_CLOSE, 1);
    write_uint(output, id, 4);
    packet_end(output, packet, &sequence);
}

static void close_oldest(struct handles *handles, struct buffer *output)
{
    struct handle *oldest = TAILQ_LAST(&handles->by_recent_use, handle_list);

    TAILQ_REMOVE(&handles->by_recent_use, oldest, link);
    handles->count--;
    handles->bytes -= oldest->key.len;
    write_statement_close(output, oldest->id);
    free_handle(oldest);
}

void handles_trim(struct handles *handles, struct buffer *output)
{
    while (handles->count > MAX_HANDLES || handles->bytes > MAX_BYTES)
        close_oldest(handles, output);
}

void handles_clear(struct handles *handles, struct buffer *output)
{
    while (handles->count > 0)
        close_oldest(handles, output);
}
