/* Keeps Go's runtime from changing the program's signal handlers, even for a
 * moment: a JVM takes signals on other threads while the core loads, and checks
 * its handlers. The linker sends the runtime's calls of sigaction here. */
#include <signal.h>
#include <stddef.h>

int __real_sigaction(int signal, const struct sigaction *action, struct sigaction *old);

__attribute__((visibility("hidden"))) int __wrap_sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    (void)action;
    return __real_sigaction(signal, NULL, old);
}
