// SPDX-License-Identifier: MIT
#include "subject.h"

#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORDS_PER_PAGE 512

static double started_at;
static uint64_t loopback_bytes;

double read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

static uint64_t count_loopback(void)
{
	FILE *file = fopen("/proc/net/dev", "re");
	uint64_t bytes = 0;
	char line[512];

	if (!file)
		err(1, "/proc/net/dev");
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line + strspn(line, " "), "lo:", 3))
			bytes = strtoull(strchr(line, ':') + 1, NULL, 10);
	fclose(file);
	return bytes;
}

void timer_start(void)
{
	loopback_bytes = count_loopback();
	started_at = now();
}

double timer_stop(void)
{
	double elapsed = now() - started_at;

	loopback_bytes = count_loopback() - loopback_bytes;
	return elapsed;
}

static int compare_times(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

double median_time(void (*operation)(void), size_t count)
{
	double *times = host_memory(count * sizeof(*times)), median;

	timer_start();
	for (size_t i = 0; i < count; i++) {
		double start = now();

		operation();
		times[i] = now() - start;
	}
	timer_stop();
	qsort(times, count, sizeof(*times), compare_times);
	median = times[count / 2];
	free(times);
	return median;
}

static uint64_t word_at(size_t index, unsigned int stamp)
{
	return (uint64_t)stamp << 32 | index / WORDS_PER_PAGE;
}

void stamp_pages(void *bytes, size_t size, unsigned int stamp)
{
	for (size_t i = 0; i < size / sizeof(uint64_t); i++)
		((uint64_t *)bytes)[i] = word_at(i, stamp);
}

void check_pages(const void *bytes, size_t size, unsigned int stamp)
{
	for (size_t i = 0; i < size / sizeof(uint64_t); i++)
		if (((const uint64_t *)bytes)[i] != word_at(i, stamp))
			errx(1, "the bytes at %zu are wrong", i * sizeof(uint64_t));
}

void *host_memory(size_t size)
{
	void *memory = malloc(size);

	if (!memory)
		err(1, "%zu bytes", size);
	return memset(memory, 1, size);
}

static void answer(const struct row *row, const char *request)
{
	size_t length = strcspn(request, "=");
	size_t amount = request[length] ? strtoull(request + length + 1, NULL, 10) : 0;
	double figure;

	while (row->name &&
	       (strlen(row->name) != length || memcmp(row->name, request, length) != 0))
		row++;
	if (!row->name || !amount)
		errx(2, "\"%s\" is not ROW=AMOUNT with a known row", request);
	figure = row->measure(amount);
	printf("%s %.9g %lu\n", request, figure, loopback_bytes);
	fflush(stdout);
}

void serve_rows(const struct row *rows, char **words)
{
	char request[64];
	FILE *file;

	if (!words[0] || strcmp(words[0], "--from") != 0 || !words[1]) {
		while (*words)
			answer(rows, *words++);
		return;
	}
	file = fopen(words[1], "re");
	if (!file)
		err(1, "%s", words[1]);
	while (fgets(request, sizeof(request), file)) {
		request[strcspn(request, "\n")] = '\0';
		answer(rows, request);
	}
	fclose(file);
}
