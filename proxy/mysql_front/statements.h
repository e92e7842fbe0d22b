/* statements.h: a client's prepared statements, their long data and cursors, within bounds. */
#ifndef PROXY_MYSQL_FRONT_STATEMENTS_H
#define PROXY_MYSQL_FRONT_STATEMENTS_H

#include "common/map.h"
#include "proxy/call/call.h"
#include "proxy/mysql_front/bindings.h"

/* The whole capped result is gathered, so an open cursor holds no upstream connection. */
struct cursor {
    struct buffer rows; /* length-encoded payloads */
    size_t fetched;     /* bytes of `rows` */
    size_t last_row_at;
    uint64_t generation;  /* of the last access that is known to allow its rows */
    uint64_t fingerprint; /* of the statement under that access */
    uint16_t warning_count;
    bool open;
    bool too_large;
};

/* COM_STMT_SEND_LONG_DATA has no answer, so the next execution reports what went wrong. */
enum long_data_fault {
    LONG_DATA_FINE,
    LONG_DATA_NO_SUCH_PARAMETER,
    LONG_DATA_TOO_LONG,
    LONG_DATA_NO_ROOM,
    LONG_DATA_OUT_OF_MEMORY,
};

struct statement {
    uint32_t id;
    struct prepared *prepared;
    size_t size; /* without long data and cursor */
    struct bindings bindings;
    enum long_data_fault long_data_fault;
    struct cursor cursor;
};

/* Zero it and set `agent_bytes`. */
struct statements {
    struct map by_id;
    size_t bytes;
    size_t *agent_bytes; /* the sum of `bytes` over the agent's connections on this worker */
    uint32_t last_id;
    uint32_t newest_id; /* 0 if the last PREPARE failed */
};

/* Takes `prepared`, even if it fails and returns NULL. */
struct statement *statements_add(struct statements *statements, struct prepared *prepared,
                                 struct rg_error *error);
/* Id 0xFFFFFFFF stands for the statement last prepared. NULL if there is none. */
struct statement *statements_find(const struct statements *statements, uint32_t id);
void statements_remove(struct statements *statements, struct statement *statement);
void statements_clear(struct statements *statements);

void long_data_add(struct statements *statements, struct statement *statement, size_t index,
                   struct rg_text piece, uint64_t max_bytes);
/* False if some piece could not be taken. */
MUST_CHECK bool long_data_check(const struct statement *statement, struct rg_error *error);
void long_data_drop(struct statements *statements, struct statement *statement);

void cursor_add(struct statements *statements, struct statement *statement, struct rg_text row);
/* Takes back the row that was just added. */
void cursor_undo(struct statements *statements, struct statement *statement);
/* After the last row. False if the rows could not all be kept. */
MUST_CHECK bool cursor_open(struct statements *statements, struct statement *statement,
                            uint16_t warning_count, struct rg_error *error);
/* Absent after the last row. */
struct rg_text cursor_next(struct cursor *cursor);
void cursor_close(struct statements *statements, struct statement *statement);

#endif
