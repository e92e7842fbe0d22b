#include "proxy/audit/journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "proxy/audit/ownership.h"
#include "proxy/base/clock.h"
#include "proxy/base/log.h"

#define SUFFIX ".journal"
#define MAGIC UINT64_C(0x01006c6e726a6772) /* "rgjrnl", 0, and the format's version */
#define WRITER_PATIENCE (3 * SECOND)

enum {
    STEP = 64 << 10,       /* of allocation; a multiple of every page size */
    KEPT_SIZE = 28 * STEP, /* of each half stays in memory after a burst */
    FULL_SIZE = 6 << 20,   /* a half this full takes only reserved ends */
    HALF_SIZE = 24 << 20,
    CACHE_LINE = 64,
    PREFETCHED_SIZE = 6 * CACHE_LINE,
    MAPPED_SIZE = STEP + 2 * HALF_SIZE,
};

/* The start of the file. The halves follow, sparse beyond what has been allocated. */
struct header {
    _Atomic uint64_t magic;  /* written last */
    _Atomic uint64_t active; /* the half that is appended to */
    _Atomic uint64_t used[2];
    _Atomic uint64_t prompts;
    _Atomic uint64_t answered_prompts;
    sem_t wake_up;
};

struct frame_head {
    uint64_t number;
    uint32_t size;
    uint32_t check; /* after a power cut, any page may be an older one */
};

enum {
    RESERVED_SIZE = sizeof(struct frame_head) + JOURNAL_RESERVED_END
};

struct journal {
    int64_t token;
    int fd;
    char path[PATH_MAX];
    struct header *header;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t allocated[2];
    size_t wanted[2]; /* more than is allocated after a failure */
    uint64_t begun;
    uint64_t taken; /* `begun` as it was at the last change of halves */
    uint64_t stored;
    size_t open_calls;
    bool accepting;
};

static size_t half_offset(uint64_t half)
{
    return STEP + half * HALF_SIZE;
}

static char *half_data(const struct journal *journal, uint64_t half)
{
    return (char *)journal->header + half_offset(half);
}

/* It only has to tell an entry from older bytes, so it can be far cheaper than a hash. */
static uint64_t checksum(struct rg_text entry)
{
    uint64_t sum = entry.len;
    uint64_t sum_of_sums = 0;
    uint64_t word = 0;

    for (size_t at = 0; at + sizeof word <= entry.len; at += sizeof word) {
        memcpy(&word, entry.data + at, sizeof word);
        sum += word;
        sum_of_sums += sum;
    }
    for (size_t at = entry.len - entry.len % sizeof word; at < entry.len; at++)
        sum = sum * 31 + (unsigned char)entry.data[at];
    return sum + (sum_of_sums << 1);
}

static uint32_t frame_check(uint64_t sum, uint64_t number)
{
    return (uint32_t)((sum + number) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

bool frame_next(struct rg_text *frames, struct frame *frame)
{
    struct frame_head head;

    if (frames->len < sizeof head)
        return false;
    memcpy(&head, frames->data, sizeof head);
    if (head.size > frames->len - sizeof head)
        return false;
    *frame = (struct frame){ head.number, { frames->data + sizeof head, head.size } };
    frames->data += sizeof head + head.size;
    frames->len -= sizeof head + head.size;
    return true;
}

static void make_path(char path[PATH_MAX], const char *folder, int64_t token)
{
    (void)snprintf(path, PATH_MAX, "%s/%016" PRIx64 SUFFIX, folder, (uint64_t)token);
}

static bool is_deleted(int fd)
{
    struct stat status;

    return fstat(fd, &status) != 0 || status.st_nlink == 0;
}

/* Whoever held the lock before may have removed the file. */
static bool lock_file(int fd)
{
    struct flock lock = { .l_type = F_WRLCK };

    if (fcntl(fd, F_OFD_SETLK, &lock) != 0)
        return false;
    errno = EAGAIN;
    return !is_deleted(fd);
}

static bool is_locked(int fd)
{
    struct flock lock = { .l_type = F_WRLCK };

    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Another process may take the new file for a dead one's before it is locked; then try again. */
static bool create_file(struct journal *journal, const char *folder)
{
    for (;;) {
        if (getrandom(&journal->token, sizeof journal->token, 0) < 0)
            return false;
        journal->token &= INT64_MAX;
        make_path(journal->path, folder, journal->token);
        journal->fd = open(journal->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (journal->fd < 0)
            return false;
        take_owner_from(journal->fd, folder);
        if (lock_file(journal->fd))
            return true;
        if (errno != EAGAIN)
            return false;
        close(journal->fd);
    }
}

static bool map_file(struct journal *journal)
{
    errno = posix_fallocate(journal->fd, 0, STEP);
    if (errno != 0)
        return false;

    void *memory = mmap(NULL, MAPPED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, journal->fd, 0);
    if (memory == MAP_FAILED)
        return false;
    /* Reading ahead would fill memory with pages that are not needed. */
    (void)madvise(memory, MAPPED_SIZE, MADV_RANDOM);
    journal->header = memory;
    sem_init(&journal->header->wake_up, 1, 0);
    journal->header->magic = MAGIC;
    return true;
}

struct journal *journal_create(const char *folder, struct rg_error *error)
{
    struct journal *journal = calloc(1, sizeof *journal);

    if (journal == NULL) {
        error_out_of_memory(error);
        return NULL;
    }
    journal->fd = -1;
    if (!create_file(journal, folder) || !map_file(journal)) {
        error_set(error, RG_AUDIT_UNAVAILABLE, "cannot make an audit journal in %s: %s", folder,
                  strerror(errno));
        if (journal->fd >= 0) {
            unlink(journal->path);
            close(journal->fd);
        }
        free(journal);
        return NULL;
    }

    /* It is held for the time of one memcpy, so a worker that finds it taken spins. */
    pthread_mutexattr_t spinning;
    pthread_mutexattr_init(&spinning);
    pthread_mutexattr_settype(&spinning, PTHREAD_MUTEX_ADAPTIVE_NP);
    pthread_mutex_init(&journal->lock, &spinning);
    pthread_mutexattr_destroy(&spinning);
    pthread_cond_init(&journal->changed, NULL);
    journal->wanted[0] = journal->wanted[1] = STEP;
    journal->accepting = true;
    return journal;
}

void journal_close(struct journal *journal)
{
    if (journal == NULL)
        return;
    if (journal->header->used[0] == 0 && journal->header->used[1] == 0 && journal->open_calls == 0)
        unlink(journal->path);
    munmap(journal->header, MAPPED_SIZE);
    close(journal->fd);
    pthread_cond_destroy(&journal->changed);
    pthread_mutex_destroy(&journal->lock);
    free(journal);
}

int64_t journal_token(const struct journal *journal)
{
    return journal->token;
}

/* Touching a page that the file system cannot back would be SIGBUS. */
static bool allocate(struct journal *journal, uint64_t half, size_t size)
{
    size_t allocated = journal->allocated[half];

    if (size <= allocated)
        return true;
    size = (size + STEP - 1) / STEP * STEP;
    if (size > HALF_SIZE)
        return false;
    journal->wanted[half] = size;
    errno = posix_fallocate(journal->fd, (off_t)(half_offset(half) + allocated),
                            (off_t)(size - allocated));
    if (errno == 0)
        journal->allocated[half] = size;
    return errno == 0;
}

int journal_check_space(struct journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    bool allocated =
        allocate(journal, 0, journal->wanted[0]) && allocate(journal, 1, journal->wanted[1]);
    int cause = allocated ? 0 : errno;
    pthread_mutex_unlock(&journal->lock);
    return cause;
}

/* After one wait in vain, calls are refused at once until the writer is back. */
static bool wait_for_writer(struct journal *journal)
{
    const struct header *header = journal->header;
    struct timespec deadline = clock_timespec(clock_steady() + WRITER_PATIENCE);

    while (journal->accepting && header->used[header->active] >= FULL_SIZE) {
        if (pthread_cond_clockwait(&journal->changed, &journal->lock, CLOCK_MONOTONIC, &deadline) ==
            ETIMEDOUT)
            journal->accepting = false;
    }
    return journal->accepting;
}

/* Makes room for an entry, and in either half for the end of every open call and of one more. */
static bool make_room(struct journal *journal, size_t size)
{
    const struct header *header = journal->header;

    if (size > JOURNAL_MAX_ENTRY ||
        (header->used[header->active] >= FULL_SIZE && !wait_for_writer(journal)))
        return false;

    uint64_t half = header->active;
    size_t reserved = (journal->open_calls + 1) * RESERVED_SIZE;
    return allocate(journal, half,
                    header->used[half] + sizeof(struct frame_head) + size + reserved) &&
           allocate(journal, 1 - half, reserved);
}

static void append(struct journal *journal, uint64_t number, struct rg_text entry, uint64_t sum)
{
    struct header *header = journal->header;
    struct frame_head head = { number, (uint32_t)entry.len, frame_check(sum, number) };
    uint64_t half = header->active;
    size_t before = header->used[half];
    size_t after = before + sizeof head + entry.len;

    memcpy(half_data(journal, half) + before, &head, sizeof head);
    memcpy(half_data(journal, half) + before + sizeof head, entry.data, entry.len);
    atomic_store_explicit(&header->used[half], after, memory_order_release);
    /* The writer's core has the lines that come next, and unlocking would wait for them. */
    for (size_t ahead = CACHE_LINE; ahead <= PREFETCHED_SIZE; ahead += CACHE_LINE)
        __builtin_prefetch(half_data(journal, half) + after + ahead, 1);
    if (before < JOURNAL_WAKE_SIZE && after >= JOURNAL_WAKE_SIZE)
        journal_wake(journal);
}

uint64_t journal_begin(struct journal *journal, struct rg_text entry)
{
    uint64_t sum = checksum(entry);
    uint64_t number = 0;

    pthread_mutex_lock(&journal->lock);
    if (journal->accepting && make_room(journal, entry.len)) {
        number = ++journal->begun;
        journal->open_calls++;
        append(journal, number, entry, sum);
    }
    pthread_mutex_unlock(&journal->lock);
    return number;
}

bool journal_end(struct journal *journal, uint64_t number, struct rg_text entry)
{
    uint64_t sum = checksum(entry);

    pthread_mutex_lock(&journal->lock);
    bool fits = entry.len <= JOURNAL_RESERVED_END || make_room(journal, entry.len);
    if (fits) {
        journal->open_calls--;
        append(journal, number, entry, sum);
    }
    pthread_mutex_unlock(&journal->lock);
    return fits;
}

bool journal_is_accepting(struct journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    bool accepting = journal->accepting;
    pthread_mutex_unlock(&journal->lock);
    return accepting;
}

uint64_t journal_backlog(struct journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    uint64_t backlog = journal->begun - journal->stored;
    pthread_mutex_unlock(&journal->lock);
    return backlog;
}

void journal_wake(struct journal *journal)
{
    sem_post(&journal->header->wake_up);
}

uint64_t journal_sleep(struct journal *journal, int64_t deadline)
{
    struct timespec until = clock_timespec(deadline);

    (void)sem_clockwait(&journal->header->wake_up, CLOCK_MONOTONIC, &until);
    return journal->header->prompts;
}

void journal_answer_prompts(struct journal *journal, uint64_t receipt)
{
    journal->header->answered_prompts = receipt;
}

struct rg_text journal_take(struct journal *journal)
{
    struct header *header = journal->header;

    pthread_mutex_lock(&journal->lock);
    if (header->used[1 - header->active] == 0 && header->used[header->active] > 0) {
        header->active = 1 - header->active;
        journal->taken = journal->begun;
        pthread_cond_broadcast(&journal->changed);
    }
    uint64_t half = 1 - header->active;
    pthread_mutex_unlock(&journal->lock);
    return (struct rg_text){ half_data(journal, half), header->used[half] };
}

struct rg_text journal_peek(const struct journal *journal)
{
    uint64_t half = journal->header->active;

    return (struct rg_text){ half_data(journal, half), journal->header->used[half] };
}

void journal_release(struct journal *journal)
{
    uint64_t half = 1 - journal->header->active;

    if (atomic_exchange(&journal->header->used[half], 0) > KEPT_SIZE)
        (void)madvise(half_data(journal, half) + KEPT_SIZE, HALF_SIZE - KEPT_SIZE, MADV_DONTNEED);
    pthread_mutex_lock(&journal->lock);
    journal->stored = journal->taken;
    pthread_mutex_unlock(&journal->lock);
}

void journal_set_accepting(struct journal *journal, bool accepting)
{
    pthread_mutex_lock(&journal->lock);
    journal->accepting = accepting;
    pthread_cond_broadcast(&journal->changed);
    pthread_mutex_unlock(&journal->lock);
}

bool journal_is_deleted(const struct journal *journal)
{
    return is_deleted(journal->fd);
}

void journal_list(const char *folder, void (*visit)(void *context, int64_t token), void *context)
{
    DIR *listing = opendir(folder);
    const struct dirent *file;

    if (listing == NULL)
        return;
    while ((file = readdir(listing)) != NULL) {
        char *end;
        int64_t token = strtoll(file->d_name, &end, 16);
        if (end == file->d_name + TOKEN_DIGITS && strcmp(end, SUFFIX) == 0)
            visit(context, token);
    }
    closedir(listing);
}

static int open_journal(const char *folder, int64_t token)
{
    char path[PATH_MAX];

    make_path(path, folder, token);
    return open(path, O_RDWR | O_CLOEXEC);
}

bool journal_is_missing(const char *folder, int64_t token)
{
    char path[PATH_MAX];

    make_path(path, folder, token);
    return access(path, F_OK) != 0 && errno == ENOENT;
}

bool journal_is_alive(const char *folder, int64_t token)
{
    int fd = open_journal(folder, token);

    if (fd < 0)
        return false;
    bool alive = is_locked(fd);
    close(fd);
    return alive;
}

/* What a short file lacks reads as zero. */
static bool read_header(int fd, struct header *header)
{
    memset(header, 0, sizeof *header);
    return pread(fd, header, sizeof *header, 0) >= 0;
}

static bool prompt(int fd, int64_t deadline)
{
    struct header *header = mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    const struct timespec pause = clock_timespec(MILLISECOND);

    if (header == MAP_FAILED)
        return false;
    uint64_t receipt = ++header->prompts;
    sem_post(&header->wake_up);
    while (header->answered_prompts < receipt && is_locked(fd) && clock_steady() < deadline)
        nanosleep(&pause, NULL);
    bool answered = header->answered_prompts >= receipt || !is_locked(fd);
    munmap(header, sizeof *header);
    return answered;
}

bool journal_prompt(const char *folder, int64_t token, int64_t deadline)
{
    int fd = open_journal(folder, token);
    struct header header;

    if (fd < 0)
        return errno == ENOENT;
    /* A process that has not written its header yet has yet to read the cancelled runs, too. */
    bool answered = !is_locked(fd) || !read_header(fd, &header) || header.magic != MAGIC ||
                    prompt(fd, deadline);
    close(fd);
    return answered;
}

/* How many bytes at the start are frames that pass their check. */
static size_t sound_prefix(struct rg_text frames)
{
    struct rg_text rest = frames;
    struct frame frame;
    size_t sound = 0;

    while (frame_next(&rest, &frame)) {
        struct frame_head head;
        memcpy(&head, frames.data + sound, sizeof head);
        if (head.check != frame_check(checksum(frame.entry), frame.number))
            break;
        sound = frames.len - rest.len;
    }
    return sound;
}

static bool read_half(int fd, const struct header *header, uint64_t half, struct buffer *frames)
{
    size_t used = header->used[half] < HALF_SIZE ? header->used[half] : HALF_SIZE;
    char *data = buffer_reserve(frames, used);
    ssize_t len = data != NULL ? pread(fd, data, used, (off_t)half_offset(half)) : -1;

    frames->len = len > 0 ? (size_t)len : 0;
    return len >= 0;
}

static bool replay(int fd, int64_t token,
                   bool (*store)(void *context, int64_t token, struct rg_text frames),
                   void *context)
{
    struct header header;

    /* One of another format is left for the version that wrote it. */
    if (!read_header(fd, &header) || (header.magic != MAGIC && header.magic != 0))
        return false;

    bool stored = true;
    for (uint64_t age = 1; age <= 2 && stored; age++) {
        uint64_t half = (header.active + age) % 2;
        struct buffer frames = { 0 };

        stored = read_half(fd, &header, half, &frames);
        frames.len = sound_prefix(buffer_text(&frames));
        stored = stored && (frames.len == 0 || store(context, token, buffer_text(&frames)));
        if (stored && frames.len < header.used[half])
            log_warning("audit journal %016" PRIx64 " is damaged: %" PRIu64 " bytes are lost",
                        (uint64_t)token, header.used[half] - frames.len);
        buffer_free(&frames);
    }
    return stored;
}

void journal_replay(const char *folder, int64_t token,
                    bool (*store)(void *context, int64_t token, struct rg_text frames),
                    void *context)
{
    char path[PATH_MAX];
    int fd = open_journal(folder, token);

    if (fd < 0)
        return;
    make_path(path, folder, token);
    if (lock_file(fd) && replay(fd, token, store, context))
        unlink(path);
    close(fd);
}
