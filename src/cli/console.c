#include "cli/console.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { QUIET_MS = 300, REDRAW_MS = 80, BAR_WIDTH = 30 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t next_draw_ms;
static bool bar_is_drawn;

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static void erase_bar(void)
{
    if (bar_is_drawn)
        fputs("\r\033[K", stderr);
    bar_is_drawn = false;
}

void cli_console_clear(void)
{
    pthread_mutex_lock(&lock);
    erase_bar();
    pthread_mutex_unlock(&lock);
}

/* Finished work takes its bar away, since results may follow on the same terminal. */
static void draw_progress(void *context, const char *activity, uint64_t done, uint64_t total)
{
    (void)context;
    pthread_mutex_lock(&lock);
    if (done >= total) {
        erase_bar();
    } else if (now_ms() >= next_draw_ms) {
        double share = (double)done / (double)total;
        fprintf(stderr, "\r%s [%-*.*s] %3.0f%%\033[K", activity, BAR_WIDTH,
                (int)(share * BAR_WIDTH), "##############################", 100 * share);
        bar_is_drawn = true;
        next_draw_ms = now_ms() + REDRAW_MS;
    }
    pthread_mutex_unlock(&lock);
}

/* Messages quote names from profiles, whose control bytes must not reach a terminal. */
static void print_line(const char *label, const char *text)
{
    cli_console_clear();
    flockfile(stderr); /* two profiles that load at once may both warn */
    fputs(label, stderr);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if ((*c < ' ' && *c != '\n' && *c != '\t') || *c == 0x7f)
            fprintf(stderr, "\\x%02x", *c);
        else
            fputc(*c, stderr);
    }
    fputc('\n', stderr);
    funlockfile(stderr);
}

static void print_message(void *context, pgo_severity severity, const char *text)
{
    (void)context;
    print_line(severity == PGO_WARNING ? "warning: " : "", text);
}

void cli_console_error(const char *message)
{
    print_line("error: ", message);
}

const pgo_observer *cli_console_open(void)
{
    static const pgo_observer plain = {.message = print_message};
    static const pgo_observer terminal = {.message = print_message, .progress = draw_progress};
    bool is_terminal = isatty(STDERR_FILENO);
    static char line[BUFSIZ];
    setvbuf(stderr, line, is_terminal ? _IONBF : _IOLBF, sizeof line);
    next_draw_ms = now_ms() + QUIET_MS;
    return is_terminal ? &terminal : &plain;
}
