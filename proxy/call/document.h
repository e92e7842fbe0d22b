/* document.h: a call's answer as one JSON object, the same over MCP and from `query --json`. */
#ifndef PROXY_CALL_DOCUMENT_H
#define PROXY_CALL_DOCUMENT_H

#include "proxy/call/call.h"
#include "proxy/result/cell.h"

/* Zero it first. The sizes that its functions return are those of `struct caller_ops`. */
struct document {
    struct buffer json;
    bool sent_twice; /* as JSON and inside a string, so that sizes count both */

    const struct row_layout *layout;
    struct row_decoder decoder;
    struct buffer column_facts; /* these follow the rows */
    size_t last_row_start;
};

/* Counts all but the rows, with the longest ending that there can be. */
size_t document_begin(struct document *document, const struct row_layout *layout);
size_t document_add_row(struct document *document, const struct row *row, size_t room);
void document_undo_row(struct document *document);
/* An error replaces all that came before. */
void document_end(struct document *document, const struct audit *audit,
                  const struct call_outcome *outcome);
void document_free(struct document *document);

/* For a document whose first members someone else has written into `json`. */
size_t document_size_from(const struct document *document, size_t start);
size_t document_ending_size(const struct document *document);

#endif
