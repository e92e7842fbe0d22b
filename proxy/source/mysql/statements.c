#include "proxy/source/mysql/statements.h"

#include <stdlib.h>

#include "common/map.h"

enum {
    MAX_STATEMENTS = 64,
    MAX_BYTES = 256 * 1024
};

void statements_init(struct statements *statements)
{
    *statements = (struct statements){ 0 };
    TAILQ_INIT(&statements->by_recent_use);
}

/* MySQL fits a statement to the types that it was first run with, so the types are in the key:
 * one client's parameters must not shape another's result. */
static char type_key(const struct parameter *parameter)
{
    return (char)(type_is_integer(parameter->type) && parameter->is_unsigned ? parameter->type + 64
                                                                             : parameter->type);
}

static bool is_for(const struct statement *statement, const struct job *job)
{
    const char *key = statement->key.data;

    if (statement->key.len != job->sql.len + job->parameter_count ||
        memcmp(key, job->sql.data, job->sql.len) != 0)
        return false;
    for (size_t i = 0; i < job->parameter_count; i++) {
        if (key[job->sql.len + i] != type_key(&job->parameters[i]))
            return false;
    }
    return true;
}

struct statement *statements_find(struct statements *statements, const struct job *job)
{
    uint64_t hash = text_hash(job->sql);
    struct statement *statement;

    TAILQ_FOREACH(statement, &statements->by_recent_use, link) {
        if (statement->hash == hash && is_for(statement, job)) {
            TAILQ_REMOVE(&statements->by_recent_use, statement, link);
            TAILQ_INSERT_HEAD(&statements->by_recent_use, statement, link);
            break;
        }
    }
    return statement;
}

static void free_statement(struct statement *statement)
{
    buffer_free(&statement->key);
    buffer_free(&statement->definitions);
    free(statement);
}

struct statement *statements_add(struct statements *statements, const struct job *job, uint32_t id)
{
    struct statement *statement = calloc(1, sizeof *statement);

    if (statement == NULL)
        return NULL;
    statement->id = id;
    statement->hash = text_hash(job->sql);
    buffer_append_text(&statement->key, job->sql);
    for (size_t i = 0; i < job->parameter_count; i++)
        buffer_append_byte(&statement->key, type_key(&job->parameters[i]));
    if (statement->key.failed) {
        free_statement(statement);
        return NULL;
    }
    TAILQ_INSERT_HEAD(&statements->by_recent_use, statement, link);
    statements->count++;
    statements->bytes += statement->key.len;
    return statement;
}

void write_statement_close(struct buffer *output, uint32_t id)
{
    uint8_t sequence = 0;
    size_t packet = packet_begin(output);

    write_uint(output, COM_STMT_CLOSE, 1);
    write_uint(output, id, 4);
    packet_end(output, packet, &sequence);
}

static void close_oldest(struct statements *statements, struct buffer *output)
{
    struct statement *oldest = TAILQ_LAST(&statements->by_recent_use, statement_list);

    TAILQ_REMOVE(&statements->by_recent_use, oldest, link);
    statements->count--;
    statements->bytes -= oldest->key.len;
    write_statement_close(output, oldest->id);
    free_statement(oldest);
}

void statements_trim(struct statements *statements, struct buffer *output)
{
    while (statements->count > MAX_STATEMENTS || statements->bytes > MAX_BYTES)
        close_oldest(statements, output);
}

void statements_clear(struct statements *statements, struct buffer *output)
{
    while (statements->count > 0)
        close_oldest(statements, output);
}
