#include "threads/threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bridge.h"
#include "base/kernel.h"

bool is_main_thread(void) { return KERNEL(gettid) == KERNEL(getpid); }

/* Reads a decimal number, or a hexadecimal one after 0x, and moves past the character that ends it. */
static long take_number(const char **text) {
    const char *c = *text;
    unsigned long n = 0, base = c[0] == '0' && c[1] == 'x' ? 16 : 10;
    for (c += base == 16 ? 2 : 0; *c > ' '; c++) n = n * base + (unsigned long)(*c <= '9' ? *c - '0' : *c - 'a' + 10);
    *text = c + (*c != 0);
    return (long)n;
}

enum { TEXT_SIZE = 512 };

/* Reads the start of a file in a thread's folder. */
static bool read_about(int id, const char *file, char text[TEXT_SIZE]) {
    char path[48] = THREAD_FOLDER "/", digits[12], *digit = digits, *end = path + sizeof THREAD_FOLDER;
    for (; id > 0; id /= 10) *digit++ = (char)('0' + id % 10);
    while (digit > digits) *end++ = *--digit;
    for (*end++ = '/'; (*end++ = *file++);) continue;
    long fd = KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    long n = KERNEL(read, fd, text, TEXT_SIZE - 1);
    KERNEL(close, fd);
    text[n > 0 ? n : 0] = 0;
    return n > 0;
}

bool read_status(int id, struct thread_status *status) {
    enum { STATE = 3, FLAGS = 9, THREADS = 20 }; /* as proc(5) numbers them */
    char text[TEXT_SIZE] = "";
    const char *next = NULL;
    if (!read_about(id, "stat", text)) return false;
    for (const char *c = text; *c; c++)
        if (*c == ')') next = c + 2; /* the name may hold one too */
    if (!next) return false;
    long fields[THREADS + 1];
    char state = *next;
    for (int i = STATE; i <= THREADS; i++) fields[i] = take_number(&next);
    *status = (struct thread_status){state, fields[FLAGS], fields[THREADS]};
    return true;
}

enum thread_state state_of(int id) {
    struct thread_status status;
    if (!read_status(id, &status) || status.state == 'Z') return GONE; /* the main thread stays listed */
    return status.state == 'R' ? RUNNABLE : status.state == 'D' ? ON_DISK : ASLEEP;
}

/* As pthread_getcpuclockid makes it. */
static clockid_t processor_clock(int id) { return (clockid_t)(~(unsigned)id << 3 | 6); }

int64_t cpu_time_of(int id) { return read_clock(processor_clock(id)); }

enum sighting read_blocked_call(int id, struct blocked_call *call) {
    char text[TEXT_SIZE] = "";
    if (!read_about(id, "syscall", text)) return NOT_READABLE;
    if (text[0] < '0' || text[0] > '9') return IN_NO_CALL; /* "running", or -1 in a page fault */
    const char *next = text;
    call->number = take_number(&next);
    for (int i = 0; i < 6; i++) call->arguments[i] = take_number(&next);
    call->sp = take_number(&next), call->pc = take_number(&next);
    return IN_CALL;
}

bool is_write(long call_number) { return call_number == SYS_write || call_number == SYS_writev; }

struct pipe_search {
    struct stat pipe;
    bool has_reader;
};

static bool look_for_reader(int fd, void *argument) {
    struct pipe_search *search = argument;
    struct stat file = {0};
    KERNEL(fstat, fd, &file);
    search->has_reader = file.st_ino == search->pipe.st_ino && file.st_dev == search->pipe.st_dev && (KERNEL(fcntl, fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
    return !search->has_reader;
}

static bool may_be_read_here(long fd) {
    struct pipe_search search = {0};
    KERNEL(fstat, fd, &search.pipe);
    if (!S_ISFIFO(search.pipe.st_mode)) return S_ISSOCK(search.pipe.st_mode) && fd > STDERR_FILENO;
    int list = (int)KERNEL(openat, AT_FDCWD, "/proc/thread-self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    each_thread(list, look_for_reader, &search); /* that folder is a list of numbers too */
    KERNEL(close, list);
    return search.has_reader;
}

enum destination destination_of(const struct blocked_call *call) {
    long fd = call->arguments[0];
    if (!is_write(call->number) || may_be_read_here(fd)) return NOT_OUTSIDE;
    return fd == STDOUT_FILENO || fd == STDERR_FILENO ? JOB_OUTPUT : OTHER_FILE;
}

static bool starts_with(const char *text, const char *wanted) {
    while (*wanted && *text == *wanted) text++, wanted++;
    return !*wanted;
}

bool is_core_thread(int id) {
    char text[TEXT_SIZE] = "";
    return read_about(id, "comm", text) && starts_with(text, CORE_THREAD_NAME);
}

bool runs_for_core(void) {
    char name[16] = "";
    KERNEL(prctl, PR_GET_NAME, name);
    return starts_with(name, CORE_THREAD_NAME);
}

bool is_debugged(void) {
    char text[TEXT_SIZE] = "";
    read_about((int)KERNEL(gettid), "status", text);
    for (const char *c = text; *c; c++)
        if (starts_with(c, "\nTracerPid:\t0\n")) return false;
    return true;
}

int open_thread_list(void) { return (int)KERNEL(openat, AT_FDCWD, THREAD_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC); }

void each_thread(int list, bool (*visit)(int id, void *argument), void *argument) {
    _Alignas(struct dirent64) char entries[2048] = "";
    KERNEL(lseek, list, 0, SEEK_SET);
    for (long n; (n = KERNEL(getdents64, list, entries, sizeof entries)) > 0;) {
        for (const char *entry = entries; entry < entries + n; entry += ((const struct dirent64 *)entry)->d_reclen) {
            const char *name = ((const struct dirent64 *)entry)->d_name;
            if (name[0] != '.' && !visit((int)take_number(&name), argument)) return;
        }
    }
}
