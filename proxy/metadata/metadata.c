#include "proxy/metadata/metadata.h"

#include <pthread.h>
#include <stdlib.h>

#include "proxy/metadata/collation.h"
#include "proxy/metadata/database.h"
#include "proxy/metadata/functions.h"
#include "proxy/metadata/listing.h"
#include "proxy/source/sqlite/sqlite_source.h"

struct metadata {
    struct sqlite_content content;
    const struct rg_catalog *visible;

    /* The first reader makes these, and all share them. */
    pthread_mutex_t lock;
    locale_t letters;
    struct arena arena;
    struct rg_catalog listing;
    unsigned char *image;
    sqlite3_int64 image_size;
};

static int build_image(struct metadata *metadata)
{
    sqlite3 *db = NULL;

    if (metadata->letters == NULL)
        metadata->letters = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    arena_reset(&metadata->arena);
    if (metadata->letters == NULL ||
        !listing_make(&metadata->listing, metadata->visible, &metadata->arena))
        return SQLITE_NOMEM;

    int status =
        sqlite3_open_v2(":memory:", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (status == SQLITE_OK)
        status = collations_register(db, metadata->letters);
    if (status == SQLITE_OK)
        status = database_write(db, &metadata->listing);
    if (status == SQLITE_OK) {
        metadata->image = sqlite3_serialize(db, "main", &metadata->image_size, 0);
        status = metadata->image != NULL ? SQLITE_OK : SQLITE_NOMEM;
    }
    sqlite3_close(db);
    return status;
}

static int fill(struct sqlite_content *content, sqlite3 *db)
{
    struct metadata *metadata = CONTAINER_OF(content, struct metadata, content);

    pthread_mutex_lock(&metadata->lock);
    int status = metadata->image != NULL ? SQLITE_OK : build_image(metadata);
    pthread_mutex_unlock(&metadata->lock);

    if (status == SQLITE_OK)
        status = functions_register(db, &metadata->listing, metadata->letters);
    if (status == SQLITE_OK)
        status = sqlite3_deserialize(db, "main", metadata->image, metadata->image_size,
                                     metadata->image_size, SQLITE_DESERIALIZE_READONLY);
    if (status == SQLITE_OK)
        status = sqlite3_db_config(db, SQLITE_DBCONFIG_MAINDBNAME, INFORMATION_SCHEMA);
    return status;
}

static void free_metadata(struct sqlite_content *content)
{
    struct metadata *metadata = CONTAINER_OF(content, struct metadata, content);

    if (metadata->letters != NULL)
        freelocale(metadata->letters);
    sqlite3_free(metadata->image);
    arena_free(&metadata->arena);
    pthread_mutex_destroy(&metadata->lock);
    free(metadata);
}

struct source *metadata_source_open(const struct rg_catalog *visible)
{
    struct metadata *metadata = calloc(1, sizeof *metadata);

    if (metadata == NULL)
        return NULL;
    metadata->content = (struct sqlite_content){ fill, free_metadata };
    metadata->visible = visible;
    /* Now, so that it stays loaded from start-up on: glibc never retries a load that has failed. */
    metadata->letters = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    pthread_mutex_init(&metadata->lock, NULL);

    struct source *source = sqlite_source_in_memory(&metadata->content);
    if (source == NULL)
        free_metadata(&metadata->content);
    return source;
}
