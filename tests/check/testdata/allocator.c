/* A malloc of the program's own, which reuses blocks across threads. */
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { HEADER = 4096, CLASSES = 48 };

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static struct block {
    struct block *next;
    int class;
} *unused[CLASSES];

static struct block *block_of(void *p) { return (struct block *)((char *)p - HEADER); }
size_t malloc_usable_size(void *p) { return p ? (size_t)1 << block_of(p)->class : 0; }

static void *allocate(size_t size) {
    int class = 4;
    while ((size_t)1 << class < size) class++;
    pthread_mutex_lock(&guard);
    struct block *b = unused[class];
    if (b) unused[class] = b->next;
    else b = mmap(NULL, HEADER + ((size_t)1 << class), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    b->class = class;
    pthread_mutex_unlock(&guard);
    return (char *)b + HEADER;
}

void free(void *p) {
    if (!p) return;
    struct block *b = block_of(p);
    pthread_mutex_lock(&guard);
    b->next = unused[b->class], unused[b->class] = b;
    pthread_mutex_unlock(&guard);
}

void *malloc(size_t size) { return allocate(size); }
void *calloc(size_t count, size_t size) { return memset(allocate(count * size), 0, count * size); }
void *memalign(size_t alignment, size_t size) { return alignment <= HEADER ? allocate(size) : NULL; }
void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }
int posix_memalign(void **p, size_t alignment, size_t size) { return !(*p = memalign(alignment, size)); }

void *realloc(void *p, size_t size) {
    if (p && size <= malloc_usable_size(p)) return p;
    void *moved = allocate(size);
    if (p) memcpy(moved, p, malloc_usable_size(p)), free(p);
    return moved;
}
