/* text_file.h: reading a file that a person has saved. */
#ifndef PROXY_SETTINGS_TEXT_FILE_H
#define PROXY_SETTINGS_TEXT_FILE_H

#include <stdio.h>

#include "common/buffer.h"

struct rg_text without_byte_order_mark(struct rg_text text);

/* Reads all of `file` into `text`, which is empty, without a UTF-8 byte order mark. Returns NULL,
 * or the reason why it could not. */
const char *text_file_read(FILE *file, size_t max_bytes, struct buffer *text);
/* The same for the file at `path`. */
const char *text_file_load(const char *path, size_t max_bytes, struct buffer *text);

#endif
