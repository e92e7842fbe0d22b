#include "proxy/mysql_front/bindings.h"

#include <stdlib.h>

#include "common/error.h"
#include "common/utf8.h"

enum {
    TYPE_SIZE = 2,
    TYPE_FLAG_UNSIGNED = 0x8000,
    /* About the least that a buffer allocates. */
    LONG_DATA_OVERHEAD = 320,
};

size_t bindings_long_data_size(const struct bindings *bindings)
{
    if (bindings->long_data == NULL)
        return 0;
    return bindings->long_data_len + bindings->count * LONG_DATA_OVERHEAD;
}

bool bindings_add_long_data(struct bindings *bindings, size_t index, struct rg_text piece)
{
    if (bindings->long_data == NULL)
        bindings->long_data = calloc(bindings->count, sizeof *bindings->long_data);
    if (bindings->long_data == NULL)
        return false;
    bindings->long_data_len += piece.len;
    buffer_append_text(&bindings->long_data[index], piece);
    return !bindings->long_data[index].failed;
}

void bindings_drop_long_data(struct bindings *bindings)
{
    if (bindings->long_data == NULL)
        return;
    for (size_t i = 0; i < bindings->count; i++)
        buffer_free(&bindings->long_data[i]);
    free(bindings->long_data);
    bindings->long_data = NULL;
    bindings->long_data_len = 0;
}

void bindings_free(struct bindings *bindings)
{
    bindings_drop_long_data(bindings);
    free(bindings->types);
    bindings->types = NULL;
}

static bool mismatch(const struct bindings *bindings, struct rg_error *error)
{
    return error_set(error, RG_PARAMETER_MISMATCH,
                     "the statement has %zu placeholder%s, and the values sent do not match",
                     bindings->count, bindings->count == 1 ? "" : "s");
}

static bool read_types(struct bindings *bindings, struct reader *arguments, struct rg_error *error)
{
    if (reader_uint(arguments, 1) == 0)
        return bindings->types != NULL || mismatch(bindings, error);

    if (arguments->left < bindings->count * TYPE_SIZE)
        return mismatch(bindings, error);
    if (bindings->types == NULL)
        bindings->types = calloc(bindings->count, sizeof *bindings->types);
    if (bindings->types == NULL)
        return error_out_of_memory(error);
    for (size_t i = 0; i < bindings->count; i++)
        bindings->types[i] = (uint16_t)reader_uint(arguments, TYPE_SIZE);
    return true;
}

/* Some drivers send bytes as strings: what is not text in the client's character set is bytes. */
static void decode_string(struct parameter *parameter, enum charset charset, struct arena *arena)
{
    struct buffer scratch = { 0 };
    struct rg_text text = charset_decode(&scratch, charset, parameter->value);

    if (!utf8_is_valid(text))
        parameter->type = MYSQL_TYPE_BLOB;
    else if (text.data != parameter->value.data)
        parameter->value = (struct rg_text){ arena_string(arena, text), text.len };
    arena->failed |= scratch.failed;
    buffer_free(&scratch);
}

static struct parameter read_parameter(const struct bindings *bindings, size_t index, bool is_null,
                                       struct reader *arguments)
{
    uint16_t type = bindings->types[index];
    struct parameter parameter = {
        .type = (uint8_t)type,
        .is_unsigned = (type & TYPE_FLAG_UNSIGNED) != 0,
    };

    if (bindings->long_data != NULL && bindings->long_data[index].data != NULL) {
        parameter.value = buffer_text(&bindings->long_data[index]);
        if (!type_is_string(parameter.type))
            parameter.type = MYSQL_TYPE_VAR_STRING;
    } else if (is_null || parameter.type == MYSQL_TYPE_NULL) {
        parameter.type = MYSQL_TYPE_NULL;
    } else {
        parameter.value = reader_value(arguments, parameter.type);
    }
    return parameter;
}

static bool read_parameters(struct bindings *bindings, struct reader *arguments,
                            struct parameter *parameters, struct rg_error *error)
{
    /* Some drivers say "new types follow" even when there are none. */
    if (bindings->count == 0)
        return arguments->left <= 1 || mismatch(bindings, error);

    struct rg_text nulls = reader_bytes(arguments, (bindings->count + 7) / 8);
    if (arguments->failed)
        return mismatch(bindings, error);
    if (!read_types(bindings, arguments, error))
        return false;
    for (size_t i = 0; i < bindings->count; i++) {
        bool is_null = (((unsigned char)nulls.data[i / 8] >> (i % 8)) & 1) != 0;
        parameters[i] = read_parameter(bindings, i, is_null, arguments);
    }
    return (!arguments->failed && arguments->left == 0) || mismatch(bindings, error);
}

const struct parameter *bindings_read(struct bindings *bindings, struct reader *arguments,
                                      enum charset charset, struct arena *arena,
                                      struct rg_error *error)
{
    struct parameter *parameters = ARENA_ARRAY(arena, struct parameter, bindings->count);

    if (parameters == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    if (!read_parameters(bindings, arguments, parameters, error))
        return NULL;
    for (size_t i = 0; i < bindings->count; i++) {
        struct parameter *parameter = &parameters[i];
        if (parameter->value.len > 0 && type_is_string(parameter->type) &&
            !type_is_blob(parameter->type))
            decode_string(parameter, charset, arena);
    }
    if (arena->failed) {
        error_out_of_memory(error);
        return NULL;
    }
    return parameters;
}
