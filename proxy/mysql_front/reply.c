#include "proxy/mysql_front/reply.h"

#include "proxy/mysql_front/client.h"

enum {
    COLUMN_NAME_COUNT = 6,
    COLUMN_FIXED_FIELDS_SIZE = 12,
};

void reply_ok(struct client *client, uint16_t status)
{
    char payload[] = { MARK_OK, 0, 0, 0, 0, 0, 0 };

    uint_to_bytes(payload + 3, client->session->status | status, 2);
    uint_to_bytes(payload + 5, client->session->warning_count, 2);
    packet_write(client_output(client), (struct rg_text){ payload, sizeof payload },
                 &client->sequence);
}

void reply_eof_with_warnings(struct client *client, uint16_t warning_count, uint16_t status)
{
    char packet[] = { 5, 0, 0, (char)client->sequence++, (char)MARK_EOF, 0, 0, 0, 0 };

    uint_to_bytes(packet + 5, warning_count, 2);
    uint_to_bytes(packet + 7, client->session->status | status, 2);
    buffer_append(client_output(client), packet, sizeof packet);
}

void reply_eof(struct client *client, uint16_t status)
{
    reply_eof_with_warnings(client, client->session->warning_count, status);
}

static void write_error(struct buffer *out, enum charset charset, const struct rg_error *error)
{
    write_uint(out, MARK_ERROR, 1);
    write_uint(out, error->number, 2);
    buffer_append_byte(out, '#');
    buffer_append(out, error->sqlstate, sizeof error->sqlstate - 1);
    charset_encode(out, charset, text_of(error->message));
    if (error->position > 0)
        buffer_printf(out, " (at character %zu)", error->position);
    if (error->hint[0] != '\0') {
        buffer_append_string(out, "; hint: ");
        charset_encode(out, charset, text_of(error->hint));
    }
}

void reply_error(struct client *client, const struct rg_error *error)
{
    struct buffer *out = client_output(client);
    size_t begun = packet_begin(out);

    write_error(out, client->session != NULL ? client->session->results_charset : CHARSET_UTF8MB4,
                error);
    packet_end(out, begun, &client->sequence);
}

static ALWAYS_INLINE char *put_name(char *at, struct rg_text name)
{
    return text_copy(put_length(at, name.len), name);
}

/* One reservation for all of it, since a result may have hundreds of columns. */
static void write_column(struct buffer *out, const struct rg_output *names,
                         const struct column *column)
{
    const struct rg_text catalog = TEXT("def");
    size_t text_len = catalog.len + names->schema.len + names->table_alias.len + names->table.len +
                      names->label.len + names->column.len;
    char *start = buffer_reserve(out, text_len + (size_t)COLUMN_NAME_COUNT * MAX_LENGTH_SIZE + 1 +
                                          COLUMN_FIXED_FIELDS_SIZE);

    if (start == NULL)
        return;

    char *at = put_name(start, catalog);
    at = put_name(at, names->schema);
    at = put_name(at, names->table_alias);
    at = put_name(at, names->table);
    at = put_name(at, names->label);
    at = put_name(at, names->column);
    at = put_length(at, COLUMN_FIXED_FIELDS_SIZE);
    uint_to_bytes(at, column->collation, 2);
    uint_to_bytes(at + 2, column->length, 4);
    uint_to_bytes(at + 6, column->type, 1);
    uint_to_bytes(at + 7, column->flags, 2);
    uint_to_bytes(at + 9, column->decimals, 3); /* and a filler */
    out->len += (size_t)(at - start) + COLUMN_FIXED_FIELDS_SIZE;
}

static void write_column_in_charset(struct buffer *out, enum charset charset,
                                    const struct column *column)
{
    struct rg_output names = column->names;
    struct rg_text *each[] = { &names.schema, &names.table_alias, &names.table, &names.label,
                               &names.column };
    struct buffer encoded[COUNT_OF(each)] = { 0 };

    for (size_t i = 0; i < COUNT_OF(each); i++) {
        if (text_is_ascii(*each[i]))
            continue;
        charset_encode(&encoded[i], charset, *each[i]);
        *each[i] = buffer_text(&encoded[i]);
    }
    write_column(out, &names, column);
    for (size_t i = 0; i < COUNT_OF(each); i++) {
        out->failed |= encoded[i].failed;
        buffer_free(&encoded[i]);
    }
}

static void reply_column(struct client *client, const struct column *column, bool with_default)
{
    struct buffer *out = client_output(client);
    enum charset charset = client->session->results_charset;
    size_t begun = packet_begin(out);

    if (charset == CHARSET_UTF8MB4)
        write_column(out, &column->names, column);
    else
        write_column_in_charset(out, charset, column);
    if (with_default)
        write_uint(out, MARK_NULL, 1);
    packet_end(out, begun, &client->sequence);
}

static void reply_columns(struct client *client, const struct row_layout *layout,
                          bool with_defaults, uint16_t status)
{
    for (size_t i = 0; i < layout->column_count; i++)
        reply_column(client, &layout->columns[i], with_defaults);
    reply_eof_with_warnings(client, 0, status);
}

void reply_result_header(struct client *client, const struct row_layout *layout, uint16_t status)
{
    struct buffer *out = client_output(client);
    size_t begun = packet_begin(out);

    write_length(out, layout->column_count);
    packet_end(out, begun, &client->sequence);
    reply_columns(client, layout, false, status);
}

void reply_field_list(struct client *client, const struct row_layout *layout)
{
    reply_columns(client, layout, true, 0);
}

void reply_prepared(struct client *client, uint32_t id, size_t parameter_count,
                    const struct row_layout *layout)
{
    const struct column placeholder = {
        .names.label = TEXT("?"),
        .collation = COLLATION_BINARY,
        .flags = BINARY_FLAG,
        .type = MYSQL_TYPE_VAR_STRING,
    };
    size_t column_count = layout != NULL ? layout->column_count : 0;
    struct buffer *out = client_output(client);
    size_t begun = packet_begin(out);

    write_uint(out, MARK_OK, 1);
    write_uint(out, id, 4);
    write_uint(out, column_count, 2);
    write_uint(out, parameter_count, 2);
    write_uint(out, 0, 3); /* a filler, and no warnings */
    packet_end(out, begun, &client->sequence);

    for (size_t i = 0; i < parameter_count; i++)
        reply_column(client, &placeholder, false);
    if (parameter_count > 0)
        reply_eof_with_warnings(client, 0, 0);
    if (column_count > 0)
        reply_columns(client, layout, false, 0);
}
