#include "proxy/mysql_front/reply.h"

#include "proxy/mysql_front/client.h"

enum {
    COLUMN_FIXED_FIELDS_SIZE = 12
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

static bool is_ascii(struct rg_text text)
{
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.data[i] > 0x7f)
            return false;
    }
    return true;
}

static void write_name(struct buffer *out, enum charset charset, struct rg_text name)
{
    if (charset == CHARSET_UTF8MB4 || is_ascii(name)) {
        write_text(out, name);
        return;
    }

    struct buffer encoded = { 0 };
    charset_encode(&encoded, charset, name);
    write_text(out, buffer_text(&encoded));
    out->failed |= encoded.failed;
    buffer_free(&encoded);
}

static void write_column(struct buffer *out, enum charset charset, const struct column *column)
{
    char fixed[1 + COLUMN_FIXED_FIELDS_SIZE] = { COLUMN_FIXED_FIELDS_SIZE };

    buffer_append_text(out, TEXT("\003def"));
    write_name(out, charset, column->names.schema);
    write_name(out, charset, column->names.table_alias);
    write_name(out, charset, column->names.table);
    write_name(out, charset, column->names.label);
    write_name(out, charset, column->names.column);
    uint_to_bytes(fixed + 1, column->collation, 2);
    uint_to_bytes(fixed + 3, column->length, 4);
    uint_to_bytes(fixed + 7, column->type, 1);
    uint_to_bytes(fixed + 8, column->flags, 2);
    uint_to_bytes(fixed + 10, column->decimals, 1);
    buffer_append(out, fixed, sizeof fixed);
}

static void reply_column(struct client *client, const struct column *column, bool with_default)
{
    struct buffer *out = client_output(client);
    size_t begun = packet_begin(out);

    write_column(out, client->session->results_charset, column);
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
