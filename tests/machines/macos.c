/* Preloaded, this gives Linux two habits of macOS. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>

/* A descriptor of which nothing is asked tells of no hang-up. */
int poll(struct pollfd *entries, nfds_t count, int timeout) {
    int (*real)(struct pollfd *, nfds_t, int) = dlsym(RTLD_NEXT, "poll");
    if (count == 1 && !entries->events) {
        entries->revents = 0;
        return real(entries, 0, timeout);
    }
    return real(entries, count, timeout);
}

/* A group with only zombies refuses a signal. Here, every group says so after taking it. */
int killpg(pid_t group, int number) {
    kill(-group, number);
    errno = EPERM;
    return -1;
}
