#include "proxy/call/document.h"

#include "common/error.h"
#include "common/utf8.h"
#include "proxy/result/json.h"

enum {
    /* As JSON inside a string, which is its longest form. */
    MAX_WARNING_BYTES = 200,
};

static const char longest_ending[] =
    "],\"row_count\":18446744073709551615,\"truncated\":false,\"warning\":\"\","
    "\"evidence_status\":\"PARTIAL_EVIDENCE\",\"invocation_id\":\"\"}";

static size_t size_as_sent(const struct document *document, struct rg_text json)
{
    return json.len + (document->sent_twice ? json_requoted_size(json) : 0);
}

size_t document_size_from(const struct document *document, size_t start)
{
    struct rg_text json = buffer_text(&document->json);

    return size_as_sent(document, (struct rg_text){ json.data + start, json.len - start });
}

size_t document_ending_size(const struct document *document)
{
    size_t copies = document->sent_twice ? 2 : 1;

    return size_as_sent(document, text_of(longest_ending)) +
           copies * (MAX_WARNING_BYTES + INVOCATION_ID_SIZE);
}

static void describe_columns(struct buffer *out, const struct row_layout *layout)
{
    buffer_append_string(out, ",\"column_types\":[");
    for (size_t i = 0; i < layout->column_count; i++) {
        json_separate(out);
        json_append_string(out, text_of(column_type_name(&layout->columns[i])));
    }
    buffer_append_string(out, "],\"masked\":[");
    for (size_t i = 0; i < layout->column_count; i++) {
        if (!layout->columns[i].names.masked)
            continue;
        json_separate(out);
        json_append_string(out, layout->columns[i].names.label);
    }
    buffer_append_byte(out, ']');
}

size_t document_begin(struct document *document, const struct row_layout *layout)
{
    struct buffer *json = &document->json;

    document->layout = layout;
    buffer_append_string(json, "{\"columns\":[");
    for (size_t i = 0; i < layout->column_count; i++) {
        json_separate(json);
        json_append_string(json, layout->columns[i].names.label);
    }
    buffer_append_string(json, "],\"rows\":[");
    describe_columns(&document->column_facts, layout);
    json->failed |= document->column_facts.failed;
    return document_size_from(document, 0) + document_ending_size(document) +
           size_as_sent(document, buffer_text(&document->column_facts));
}

size_t document_add_row(struct document *document, const struct row *row, size_t room)
{
    const struct cell *cells = row_decode(&document->decoder, document->layout, row);

    document->last_row_start = document->json.len;
    if (cells == NULL) {
        document->json.failed = true;
        return 0;
    }
    json_separate(&document->json);
    json_append_row(&document->json, cells, document->layout->column_count);

    size_t size = document_size_from(document, document->last_row_start);
    if (size > room)
        document_undo_row(document);
    return size;
}

void document_undo_row(struct document *document)
{
    document->json.len = document->last_row_start;
}

/* A warning may quote a label or a run id, whose escapes take more room than its bytes. */
static void append_warning(struct buffer *json, struct rg_text warning)
{
    buffer_append_string(json, ",\"warning\":");

    size_t start = json->len;
    for (warning = utf8_cut(warning, MAX_WARNING_BYTES); !json->failed;
         warning = utf8_cut(warning, warning.len - 1)) {
        json->len = start;
        json_append_string(json, warning);
        if (json_requoted_size((struct rg_text){ json->data + start, json->len - start }) <=
            MAX_WARNING_BYTES)
            return;
    }
}

static void end_result(struct document *document, const struct call_outcome *outcome)
{
    struct buffer *json = &document->json;

    buffer_append_string(json, "],\"row_count\":");
    buffer_append_uint(json, outcome->rows);
    buffer_append_string(json, ",\"truncated\":");
    buffer_append_string(json, outcome->truncation != NULL ? "true" : "false");
    if (outcome->truncation != NULL)
        append_warning(json, text_of(outcome->truncation));
    buffer_append_text(json, buffer_text(&document->column_facts));
}

static void replace_by_error(struct buffer *json, const struct rg_error *error)
{
    buffer_clear(json);
    buffer_printf(json, "{\"error\":{\"code\":\"%s\",\"message\":", error_code_name(error->code));
    json_append_string(json, text_of(error->message));
    if (error->position > 0)
        buffer_printf(json, ",\"position\":%zu", error->position);
    json_append_optional(json, "hint", error->hint);
    buffer_append_byte(json, '}');
}

void document_end(struct document *document, const struct audit *audit,
                  const struct call_outcome *outcome)
{
    struct buffer *json = &document->json;
    char invocation_id[INVOCATION_ID_SIZE] = "";

    if (outcome->error != NULL) {
        replace_by_error(json, outcome->error);
    } else {
        if (json->len == 0)
            document_begin(document, &(struct row_layout){ 0 });
        end_result(document, outcome);
    }
    if (outcome->audit_number != 0)
        audit_invocation_id(audit, outcome->audit_number, invocation_id);
    json_append_optional(
        json, "evidence_status",
        evidence_status(outcome->error != NULL, outcome->truncation != NULL, outcome->rows));
    json_append_optional(json, "invocation_id", invocation_id);
    buffer_append_byte(json, '}');
    document->layout = NULL;
}

void document_free(struct document *document)
{
    buffer_free(&document->json);
    buffer_free(&document->column_facts);
    row_decoder_free(&document->decoder);
}
