/* journal.h: a process's queue of entries on their way to the store, in a memory-mapped file that
 * outlives kill -9. It has two halves: workers append to one while the writer stores the other. The
 * process holds a lock on the file, so a journal that can be locked is a dead process's. */
#ifndef PROXY_AUDIT_JOURNAL_H
#define PROXY_AUDIT_JOURNAL_H

#include <readgate/error.h>

#include "common/buffer.h"

enum {
    JOURNAL_MAX_ENTRY = 5 << 20,
    JOURNAL_RESERVED_END = 640,     /* an end up to this size always fits */
    JOURNAL_WAKE_SIZE = 1280 << 10, /* a half this full wakes the writer */
    TOKEN_DIGITS = 16,
};

struct journal;

/* An entry with the number of its call. Beginnings are numbered 1, 2, 3 and so on. */
struct frame {
    uint64_t number;
    struct rg_text entry;
};

/* Takes the first frame off `frames`. False if there is none. */
MUST_CHECK bool frame_next(struct rg_text *frames, struct frame *frame);

/* The journal is named after a random token of 63 bits, which stands for this process. */
struct journal *journal_create(const char *folder, struct rg_error *error);
/* Removes the file, unless it holds something or a call has not ended. Accepts NULL. */
void journal_close(struct journal *journal);
int64_t journal_token(const struct journal *journal);

/* From any thread. While the journal is full, both wait a few seconds for the writer. */

/* Returns the call's number, or 0 if the entry was not taken. */
MUST_CHECK uint64_t journal_begin(struct journal *journal, struct rg_text entry);
MUST_CHECK bool journal_end(struct journal *journal, uint64_t number, struct rg_text entry);
bool journal_is_accepting(struct journal *journal);
/* How many beginnings the writer has yet to store. */
uint64_t journal_backlog(struct journal *journal);
void journal_wake(struct journal *journal);

/* For the writer. */

/* Sleeps until `deadline` (clock_steady), or until woken or prompted. Returns a receipt for the
 * prompts so far. */
uint64_t journal_sleep(struct journal *journal, int64_t deadline);
void journal_answer_prompts(struct journal *journal, uint64_t receipt);
/* The oldest frames; the same ones until journal_release. */
struct rg_text journal_take(struct journal *journal);
/* The frames that have not been taken. */
struct rg_text journal_peek(const struct journal *journal);
void journal_release(struct journal *journal);
void journal_set_accepting(struct journal *journal, bool accepting);
/* Tries again for the disk space that an entry could not get. Returns 0 or an errno. */
int journal_check_space(struct journal *journal);
bool journal_is_deleted(const struct journal *journal);

/* The journals of other processes. */

/* Calls `visit` for each journal in `folder`. */
void journal_list(const char *folder, void (*visit)(void *context, int64_t token), void *context);
bool journal_is_missing(const char *folder, int64_t token);
bool journal_is_alive(const char *folder, int64_t token);
/* Has a live process store what it has queued and look for cancelled runs. Waits for that until
 * `deadline`, and returns whether it has happened. */
bool journal_prompt(const char *folder, int64_t token, int64_t deadline);
/* Does nothing if the process lives. Otherwise hands `store` the sound frames, oldest first, and
 * removes the journal if it always returned true. */
void journal_replay(const char *folder, int64_t token,
                    bool (*store)(void *context, int64_t token, struct rg_text frames),
                    void *context);

#endif
