#include "proxy/settings/text_file.h"

#include <errno.h>

enum {
    CHUNK_BYTES = 64 * 1024
};

struct rg_text without_byte_order_mark(struct rg_text text)
{
    const struct rg_text mark = TEXT("\xef\xbb\xbf");

    if (!text_starts_with(text, mark))
        return text;
    return (struct rg_text){ text.data + mark.len, text.len - mark.len };
}

const char *text_file_read(FILE *file, size_t max_bytes, struct buffer *text)
{
    while (!feof(file)) {
        char *room = buffer_reserve(text, CHUNK_BYTES);
        if (room == NULL)
            return "out of memory";
        text->len += fread(room, 1, CHUNK_BYTES, file);
        if (ferror(file))
            return strerrordesc_np(errno);
        if (text->len > max_bytes)
            return "it is too large";
    }

    struct rg_text whole = buffer_text(text);
    if (text_starts_with(whole, TEXT("\xff\xfe")) || text_starts_with(whole, TEXT("\xfe\xff")))
        return "it is in UTF-16; save it as UTF-8";
    buffer_drop(text, whole.len - without_byte_order_mark(whole).len);
    return NULL;
}

const char *text_file_load(const char *path, size_t max_bytes, struct buffer *text)
{
    FILE *file = fopen(path, "re");

    if (file == NULL)
        return strerrordesc_np(errno);

    const char *problem = text_file_read(file, max_bytes, text);
    (void)fclose(file);
    return problem;
}
