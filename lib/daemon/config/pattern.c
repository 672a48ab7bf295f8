// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "daemon/config/pattern.h"

#define DIGITS "0123456789"
#define MAX_DIGITS 9

struct range {
	unsigned long first, count;
	int width;
};

size_t pattern_ranges_length(const char *text)
{
	size_t inside = *text == '[' ? strspn(text + 1, DIGITS ",-") : 0;

	return inside && text[inside + 1] == ']' ? inside + 2 : 0;
}

static bool take_number(const char **at, unsigned long *number)
{
	size_t digits = strspn(++*at, DIGITS);

	*number = strtoul(*at, NULL, 10);
	*at += digits;
	return digits && digits <= MAX_DIGITS;
}

/* Moves @at from the bracket or comma before a range to the one after it. */
static bool take_range(const char **at, struct range *range)
{
	unsigned long last;

	*range = (struct range){ .width = (int)strspn(*at + 1, DIGITS) };
	if (!take_number(at, &range->first))
		return false;
	last = range->first;
	if (**at == '-' && !take_number(at, &last))
		return false;
	range->count = last - range->first + 1;
	return last >= range->first && **at != '-';
}

static uint64_t count_numbers(const char *at)
{
	struct range range;
	uint64_t count = 0;

	while (*at != ']') {
		if (!take_range(&at, &range))
			return 0;
		count += range.count;
	}
	return count;
}

unsigned int pattern_count(const char *pattern)
{
	uint64_t count = 1;

	for (; *pattern; pattern++)
		if (pattern_ranges_length(pattern))
			count = min_u64(count * count_numbers(pattern), PATTERN_MAX_WORDS);
	return count;
}

static void put_number(struct bytes *word, const char *at, uint64_t place)
{
	struct range range;

	while (take_range(&at, &range) && place >= range.count)
		place -= range.count;
	bytes_printf(word, "%0*lu", range.width, range.first + place);
}

char *pattern_word(const char *pattern, unsigned int number)
{
	struct bytes word = { 0 };

	bytes_printf(&word, "%s", "");
	while (*pattern) {
		size_t length = pattern_ranges_length(pattern);

		if (length)
			put_number(&word, pattern,
				   number / max_u64(pattern_count(pattern + length), 1) %
					   max_u64(count_numbers(pattern), 1));
		else
			bytes_printf(&word, "%c", *pattern);
		pattern += length ?: 1;
	}
	return word.data;
}
