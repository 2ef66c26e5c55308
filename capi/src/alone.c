/* Whether anything else in the program could end a wait. */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "job.h"

/* core/threads.c gives the runtime's threads this name. */
static const char core_thread_name[] = "farside-core";

static bool handles(int signal) {
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

/* A blocked thread raises none of these. */
static bool is_fault(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGTRAP || signal == SIGSYS ||
           signal == SIGABRT || signal == SIGPIPE;
}

static bool is_core_thread(const char *task) {
    char path[300], name[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", task);
    FILE *comm = fopen(path, "re");
    if (comm) {
        if (!fgets(name, sizeof name, comm)) name[0] = 0;
        fclose(comm);
    }
    return strncmp(name, core_thread_name, strlen(core_thread_name)) == 0;
}

/* Reports whether the program has neither another thread nor a handler that could end a wait. */
bool thread_is_alone(void) {
    for (int signal = 1; signal <= SIGRTMAX; signal++)
        if (!is_fault(signal) && handles(signal)) return false;
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) return false;
    int threads = 0;
    for (struct dirent *task; threads < 2 && (task = readdir(tasks));)
        threads += task->d_name[0] != '.' && !is_core_thread(task->d_name);
    closedir(tasks);
    return threads == 1;
}
