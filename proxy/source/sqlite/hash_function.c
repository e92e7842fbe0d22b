#include "proxy/source/sqlite/hash_function.h"

#include "common/buffer.h"
#include "proxy/base/digest.h"

enum {
    SHOWN_DIGEST_BYTES = 16
};

static struct rg_text bytes_of(sqlite3_value *value)
{
    /* Asking for a blob's text would convert it in a UTF-16 database. */
    const void *data = sqlite3_value_type(value) == SQLITE_BLOB ? sqlite3_value_blob(value)
                                                                : sqlite3_value_text(value);

    return (struct rg_text){ data, (size_t)sqlite3_value_bytes(value) };
}

static void append_digest(struct buffer *out, struct rg_text bytes, size_t digest_len)
{
    uint8_t digest[SHA256_SIZE];

    if (bytes.data == NULL && bytes.len > 0) {
        out->failed = true;
        return;
    }
    digest_sha256(bytes.data, bytes.len, digest);
    buffer_append_hex(out, (struct rg_text){ (const char *)digest, digest_len });
}

static void hash(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct buffer text = { 0 };

    (void)count;
    if (sqlite3_value_type(arguments[1]) == SQLITE_NULL)
        return;
    buffer_append_text(&text, bytes_of(arguments[0]));
    append_digest(&text, bytes_of(arguments[1]), SHA256_SIZE);

    size_t start = text.len;
    append_digest(&text, buffer_text(&text), SHOWN_DIGEST_BYTES);
    if (text.failed)
        sqlite3_result_error_nomem(context);
    else
        sqlite3_result_text(context, text.data + start, (int)(text.len - start), SQLITE_TRANSIENT);
    buffer_free(&text);
}

int hash_function_register(sqlite3 *db)
{
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY;

    return sqlite3_create_function(db, "readgate_hash", 2, flags, NULL, hash, NULL, NULL);
}
