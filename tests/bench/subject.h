/* SPDX-License-Identifier: MIT */
/* A subject is a program that measures rows on request, so that several can take turns. */
#ifndef SNUCL_TESTS_BENCH_SUBJECT_H
#define SNUCL_TESTS_BENCH_SUBJECT_H

#include <stddef.h>
#include <time.h>

struct row {
	const char *name;
	/* Returns its figure, mostly seconds for one operation. A wrong result ends the program. */
	double (*measure)(size_t amount);
};

/*
 * Answers the requests "ROW=AMOUNT" in @words, or with "--from FILE" those in
 * that file, each with a line "ROW=AMOUNT FIGURE LOOPBACK_BYTES".
 */
void serve_rows(const struct row *rows, char **words);

/* The loopback interface's traffic is counted between these two. */
void timer_start(void);
double timer_stop(void);

double read_clock(clockid_t clock);
double now(void);
double median_time(void (*operation)(void), size_t count);

/* Every page differs from the others, and from its contents under another @stamp. */
void stamp_pages(void *bytes, size_t size, unsigned int stamp);
void check_pages(const void *bytes, size_t size, unsigned int stamp);
/* Memory as a program's malloc() gives it, with every page present. */
void *host_memory(size_t size);

#endif
