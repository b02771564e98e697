#include "child.h"

#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

struct child {
    const struct program *program;
    const char *name;
    pid_t id; /* also of its process group; 0 once it has ended */
    int output;
    FILE *errors; /* a file, so that it never waits for us to read them */
};

static volatile sig_atomic_t running;

void end_any_child(void) {
    if (running)
        kill(-running, SIGKILL);
}

/* Returns errno's value. A group of its own lets us end a wrapper with the program that it runs. */
static int spawn(struct child *child, int input, int output) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all, usual;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    const int streams[] = {input, output, fileno(child->errors)};
    int error = 0;
    for (int i = 0; i < 3 && !error; i++)
        error = posix_spawn_file_actions_adddup2(&files, streams[i], i);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the exit status would be lost */
    const char *const *words = child->program->words;
    pid_t id = 0;
    pthread_sigmask(SIG_BLOCK, &all, &usual); /* until a handler would know whom to end */
    if (!error)
        error = posix_spawnp(&id, words[0], &files, &attributes, (char *const *)words, environ);
    running = child->id = error ? 0 : id;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

static bool start(struct child *child, int input, problem *failure) {
    const struct program *program = child->program;
    int ends[2];
    if (!(child->errors = scratch_open(failure)))
        return false;
    int error = pipe(ends) == 0 ? 0 : errno;
    if (!error) {
        fcntl(ends[0], F_SETFD, FD_CLOEXEC);
        fcntl(ends[1], F_SETFD, FD_CLOEXEC);
        child->output = ends[0];
        error = spawn(child, input, ends[1]);
        close(ends[1]);
    }
    return !error ||
           complain(failure, EXIT_BAD_INPUT,
                    "%s is read with the program %s, which cannot be run (%s); install it with "
                    "`pipx install %s` or `pip install %s`, or save the table as CSV",
                    program->reads, program->words[0],
                    error == ENOENT ? "it is not on PATH" : strerror(error), program->package,
                    program->package);
}

void *child_start(const struct program *program, int input, const char *name, problem *failure) {
    struct child *child = malloc(sizeof *child);
    if (child)
        *child = (struct child){program, name, .output = -1};
    if (child ? start(child, input, failure) : out_of_memory(failure))
        return child;
    child_close(child);
    return NULL;
}

static bool has_succeeded(struct child *child) {
    int status = 0;
    const bool ended = waitpid(child->id, &status, 0) == child->id;
    running = child->id = 0;
    return ended && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static bool begins(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* The cause is the first line of its errors, but for Python's tracebacks and usage. */
static bool report(const struct child *child, problem *failure) {
    const struct program *program = child->program;
    char errors[8192] = "";
    if (pread(fileno(child->errors), errors, sizeof errors - 1, 0) < 0)
        errors[0] = '\0';
    const char *cause = errors;
    while (*cause == ' ' || *cause == '\n' || begins(cause, "Traceback") || begins(cause, "usage:"))
        cause += *cause == '\n' ? 1 : strcspn(cause, "\n");
    cause = *cause ? cause : "it gave no cause";
    return complain_at(failure, (place){.file = child->name},
                       "%s failed to read it as %s (%.*s); fetch the file again, upgrade with `pip "
                       "install -U %s`, or save the table as CSV",
                       program->words[0], program->reads, (int)strcspn(cause, "\n"), cause,
                       program->package);
}

bool child_read(void *source, char *buffer, size_t capacity, size_t *count, problem *failure) {
    struct child *child = source;
    const ssize_t result = read(child->output, buffer, capacity);
    if (result < 0)
        return complain(failure, EXIT_BAD_INPUT, "cannot read it: %s", strerror(errno));
    *count = (size_t)result;
    return result > 0 || !child->id || has_succeeded(child) || report(child, failure);
}

void child_close(void *source) {
    struct child *child = source;
    if (!child)
        return;
    if (child->id) {
        kill(-child->id, SIGKILL);
        has_succeeded(child);
    }
    if (child->output >= 0)
        close(child->output);
    scratch_close(child->errors);
    free(child);
}
