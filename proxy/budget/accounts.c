#include "proxy/budget/accounts.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/map.h"

#define MAGIC UINT64_C(0x010072676c646772) /* "rgdlgr", 0, and the format's version */

enum {
    BUCKET_ACCOUNTS = 16,
    BUCKET_SIZE = BUCKET_ACCOUNTS * sizeof(struct account),
    /* The header and level 0 take this much each; every further level is four times the last. */
    UNIT_SIZE = 64 << 10,
    MAX_LEVELS = 6,
    SMALL_LEVELS = 3,
    ADDITIONS_BETWEEN_DROPS = 32,
};

struct header {
    uint64_t magic;
    uint64_t seeds[2]; /* secret, so that an agent cannot choose names that collide */
    _Atomic uint64_t level_count;
};

struct accounts {
    int fd;
    struct header *header;
    pthread_mutex_t lock;
    unsigned lock_depth;
    unsigned additions;
};

static size_t level_offset(uint64_t level)
{
    return (1 + (((size_t)1 << 2 * level) - 1) / 3) * UNIT_SIZE;
}

void accounts_lock(struct accounts *accounts)
{
    pthread_mutex_lock(&accounts->lock);
    if (accounts->lock_depth++ > 0)
        return;
    while (flock(accounts->fd, LOCK_EX) != 0 && errno == EINTR)
        continue;
}

void accounts_unlock(struct accounts *accounts)
{
    int cause = errno;

    if (--accounts->lock_depth == 0)
        flock(accounts->fd, LOCK_UN);
    pthread_mutex_unlock(&accounts->lock);
    errno = cause;
}

/* The space is really allocated, so that a full disk is an error here and no SIGBUS later. */
static bool allocate(const struct accounts *accounts, uint64_t level_count)
{
    errno = posix_fallocate(accounts->fd, 0, (off_t)level_offset(level_count));
    return errno == 0;
}

static bool set_up(struct accounts *accounts)
{
    struct header *header = accounts->header;

    if (!allocate(accounts, 1))
        return false;
    if (header->magic == 0) {
        if (getrandom(header->seeds, sizeof header->seeds, 0) < 0)
            return false;
        header->level_count = 1;
        header->magic = MAGIC;
    }
    if (header->magic != MAGIC || header->level_count < 1 || header->level_count > MAX_LEVELS) {
        errno = EINVAL;
        return false;
    }
    return allocate(accounts, header->level_count);
}

static bool map_file(struct accounts *accounts)
{
    void *memory =
        mmap(NULL, level_offset(MAX_LEVELS), PROT_READ | PROT_WRITE, MAP_SHARED, accounts->fd, 0);

    if (memory == MAP_FAILED)
        return false;
    (void)madvise(memory, level_offset(MAX_LEVELS), MADV_RANDOM);
    accounts->header = memory;

    accounts_lock(accounts);
    bool ready = set_up(accounts);
    accounts_unlock(accounts);
    return ready;
}

struct accounts *accounts_open(const char *path)
{
    struct accounts *accounts = calloc(1, sizeof *accounts);
    pthread_mutexattr_t recursive;

    if (accounts == NULL)
        return NULL;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&accounts->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);

    accounts->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (accounts->fd >= 0 && map_file(accounts))
        return accounts;

    int cause = errno;
    accounts_close(accounts);
    errno = cause;
    return NULL;
}

void accounts_close(struct accounts *accounts)
{
    if (accounts == NULL)
        return;
    if (accounts->header != NULL)
        munmap(accounts->header, level_offset(MAX_LEVELS));
    if (accounts->fd >= 0)
        close(accounts->fd);
    pthread_mutex_destroy(&accounts->lock);
    free(accounts);
}

/* Keeps the process small however many accounts are made. Dropped pages come back when touched. */
static void count_addition(struct accounts *accounts)
{
    if (++accounts->additions % ADDITIONS_BETWEEN_DROPS == 0 &&
        accounts->header->level_count > SMALL_LEVELS)
        (void)madvise((char *)accounts->header + level_offset(SMALL_LEVELS),
                      level_offset(MAX_LEVELS) - level_offset(SMALL_LEVELS), MADV_DONTNEED);
}

static struct account *find_bucket(struct accounts *accounts, const uint64_t key[2], uint64_t level)
{
    size_t bucket_count = ((size_t)UNIT_SIZE << 2 * level) / BUCKET_SIZE;
    size_t offset = level_offset(level) + (key[1] >> 8 * level) % bucket_count * BUCKET_SIZE;

    return (void *)((char *)accounts->header + offset);
}

/* The account with this key; or else the first free slot; or else the one longest unused. */
static struct account *find_slot(struct accounts *accounts, const uint64_t key[2])
{
    uint64_t level_count = accounts->header->level_count;
    struct account *oldest = NULL;

    for (uint64_t level = 0; level < level_count; level++) {
        struct account *bucket = find_bucket(accounts, key, level);
        for (struct account *slot = bucket; slot < bucket + BUCKET_ACCOUNTS; slot++) {
            uint64_t first = slot->key[0];
            if (first == 0 || (first == key[0] && slot->key[1] == key[1]))
                return slot;
            if (oldest == NULL || slot->used_at < oldest->used_at)
                oldest = slot;
        }
    }
    return oldest;
}

static bool has_key(const struct account *account, const uint64_t key[2])
{
    return account->key[0] == key[0] && account->key[1] == key[1];
}

/* The key's first half is written last: until then, nobody takes the slot for this account. */
static struct account *add_account(struct accounts *accounts, const uint64_t key[2], int64_t minute)
{
    struct header *header = accounts->header;
    struct account *slot = find_slot(accounts, key);

    if (has_key(slot, key))
        return slot;
    if (slot->key[0] != 0 && header->level_count < MAX_LEVELS) {
        if (!allocate(accounts, header->level_count + 1))
            return NULL;
        header->level_count++;
        slot = find_slot(accounts, key);
    }
    count_addition(accounts);
    slot->key[1] = key[1];
    slot->used_at = minute;
    slot->as_of = 0;
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        slot->spent[i] = 0;
    slot->key[0] = key[0];
    return slot;
}

static uint64_t hash_name(const struct account_name *name, uint64_t seed)
{
    uint64_t hash =
        text_hash_seeded((struct rg_text){ (const char *)&name->kind, sizeof name->kind }, seed);

    return text_hash_seeded(name->run_id, text_hash_seeded(name->agent, hash));
}

struct account *accounts_get(struct accounts *accounts, const struct account_name *name,
                             int64_t minute)
{
    const uint64_t *seeds = accounts->header->seeds;
    const uint64_t key[2] = { hash_name(name, seeds[0]) | 1, hash_name(name, seeds[1]) };
    struct account *account = find_slot(accounts, key);

    if (!has_key(account, key)) {
        accounts_lock(accounts);
        account = add_account(accounts, key, minute);
        accounts_unlock(accounts);
    } else if (account->used_at != minute) {
        account->used_at = minute;
    }
    return account;
}
