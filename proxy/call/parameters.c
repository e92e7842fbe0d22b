#include "proxy/call/parameters.h"

#include <sys/param.h>

#include "common/error.h"
#include "common/modes.h"

/* Drivers send a count as an integer, as a string or, from JavaScript, as a double. */
static bool read_count(const struct parameter *parameter, uint64_t *count, struct arena *arena)
{
    struct buffer text = { 0 };

    if (parameter->value.data != NULL)
        append_value_as_text(&text, parameter, NULL);
    bool whole = text_to_uint(buffer_text(&text), count);
    arena->failed |= text.failed;
    buffer_free(&text);
    return whole;
}

bool parameter_is_bytes(const struct parameter *parameter, unsigned modes)
{
    return type_is_blob(parameter->type) ||
           (type_is_string(parameter->type) && exceeds_charset(modes, parameter->value));
}

const struct parameter *parameters_bind(struct arena *arena, const struct rg_statement *statement,
                                        const struct parameter *given, unsigned modes,
                                        uint64_t row_limit, struct rg_error *error)
{
    struct parameter *bound = ARENA_ARRAY(arena, struct parameter, statement->parameter_count);

    for (size_t i = 0; i < statement->parameter_count && !arena->failed; i++) {
        const struct rg_parameter *wanted = &statement->parameters[i];
        uint64_t count = 0;

        bound[i] = given[wanted->source];
        if (!type_is_blob(bound[i].type) && parameter_is_bytes(&bound[i], modes))
            bound[i].type = MYSQL_TYPE_BLOB;
        if (wanted->use == RG_PARAMETER_VALUE)
            continue;
        if (!read_count(&bound[i], &count, arena) && !arena->failed) {
            error_set(error, RG_PARAMETER_MISMATCH,
                      "parameter %zu is a LIMIT or OFFSET, so it must be a whole number, 0 or more",
                      wanted->source + 1);
            return NULL;
        }
        if (wanted->use == RG_PARAMETER_ROW_LIMIT && count > row_limit)
            count = row_limit;
        bound[i] = parameter_of_bits(MIN(count, INT64_MAX), MYSQL_TYPE_LONGLONG, arena);
    }
    if (!arena->failed)
        return bound;
    error_out_of_memory(error);
    return NULL;
}
