/* outline.h: the start and the end that a series of similar texts have in common. The store keeps
 * those once, and for each text only what lies between them. */
#ifndef PROXY_AUDIT_OUTLINE_H
#define PROXY_AUDIT_OUTLINE_H

#include "common/arena.h"

struct outline {
    struct rg_text sample; /* the first of the texts */
    size_t head_len;
    size_t tail_len; /* may reach into the head, which then takes precedence */
};

/* All of `sample`, which is copied. Long text, and bytes that are not text, give an empty one. */
struct outline outline_of(struct rg_text sample, struct arena *arena);
bool outline_fits(const struct outline *outline, struct rg_text text);
/* Gives up as much as is needed for `text` to fit. */
void outline_shrink(struct outline *outline, struct rg_text text);

/* Neither splits a character. */
struct rg_text outline_head(const struct outline *outline);
struct rg_text outline_tail(const struct outline *outline);
/* Of a text that fits. */
struct rg_text outline_middle(const struct outline *outline, struct rg_text text);

#endif
