#include "proxy/audit/outline.h"

#include <sys/param.h>

#include "common/utf8.h"
#include "proxy/audit/store.h"

enum {
    MAX_SAMPLE_BYTES = 16 << 10
};

struct outline outline_of(struct rg_text sample, struct arena *arena)
{
    if (sample.len > MAX_SAMPLE_BYTES || !store_is_text(sample))
        return (struct outline){ .sample = TEXT("") };
    return (struct outline){ arena_text(arena, sample), sample.len, sample.len };
}

static struct rg_text last_bytes(struct rg_text text, size_t len)
{
    return (struct rg_text){ text.data + text.len - len, len };
}

struct rg_text outline_head(const struct outline *outline)
{
    return (struct rg_text){ outline->sample.data, outline->head_len };
}

struct rg_text outline_tail(const struct outline *outline)
{
    return last_bytes(outline->sample,
                      MIN(outline->tail_len, outline->sample.len - outline->head_len));
}

struct rg_text outline_middle(const struct outline *outline, struct rg_text text)
{
    return (struct rg_text){ text.data + outline->head_len,
                             text.len - outline->head_len - outline_tail(outline).len };
}

bool outline_fits(const struct outline *outline, struct rg_text text)
{
    struct rg_text head = outline_head(outline);
    struct rg_text tail = outline_tail(outline);

    return text.len >= head.len + tail.len &&
           text_equal(head, (struct rg_text){ text.data, head.len }) &&
           text_equal(tail, last_bytes(text, tail.len));
}

void outline_shrink(struct outline *outline, struct rg_text text)
{
    struct rg_text sample = outline->sample;
    size_t head_len = 0;
    size_t tail_len = 0;

    if (outline_fits(outline, text))
        return;
    while (head_len < MIN(outline->head_len, text.len) &&
           sample.data[head_len] == text.data[head_len])
        head_len++;
    outline->head_len = utf8_cut(sample, head_len).len;

    size_t room = MIN(sample.len, text.len) - outline->head_len;
    while (tail_len < MIN(outline->tail_len, room) &&
           sample.data[sample.len - tail_len - 1] == text.data[text.len - tail_len - 1])
        tail_len++;
    while (!utf8_is_valid(last_bytes(sample, tail_len)))
        tail_len--;
    outline->tail_len = tail_len;
}
