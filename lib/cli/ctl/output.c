// SPDX-License-Identifier: MIT
#include <pwd.h>
#include <stdio.h>
#include <string.h>

#include "cli/ctl/output.h"
#include "daemon/admin/order.h"

#define MAX_COLUMNS 16

static int count_characters(const char *text, int length)
{
	int count = 0;

	for (int i = 0; i < length; i++)
		count += (text[i] & 0xc0) != 0x80;
	return count;
}

void table_print(struct table *table)
{
	int widths[MAX_COLUMNS] = { 0 };

	for (int printing = 0; printing <= 1; printing++) {
		const char *cell = table->text.data;

		for (int column = 0, length; *cell; cell += length + 1) {
			int width;

			length = (int)strcspn(cell, "\t\n");
			width = count_characters(cell, length);
			if (width > widths[column])
				widths[column] = width;
			if (printing && cell[length] == '\n')
				printf("%.*s\n", length, cell);
			else if (printing)
				printf("%-*.*s  ", widths[column] + length - width, length, cell);
			column = cell[length] == '\n' ? 0 : (column + 1) % MAX_COLUMNS;
		}
	}
	bytes_free(&table->text);
}

struct word size_word(uint64_t bytes)
{
	const char *unit = "KMGTPE";
	double value = (double)bytes / KiB;
	struct word word = { "0" };

	for (; value >= 1000; unit++)
		value /= KiB;
	if (bytes)
		snprintf(word.text, sizeof(word.text), "%.1f%c", value, *unit);
	return word;
}

struct word duration_word(uint64_t ms)
{
	uint64_t seconds = ms / 1000;
	struct word word;

	snprintf(word.text, sizeof(word.text), "%lu:%02lu:%02lu", seconds / 3600, seconds / 60 % 60,
		 seconds % 60);
	return word;
}

struct word job_word(uint64_t tag)
{
	struct word word;

	snprintf(word.text, sizeof(word.text), "%0*lx", JOB_TAG_DIGITS, tag);
	return word;
}

struct word user_word(uint32_t uid)
{
	const struct passwd *user = getpwuid(uid);
	struct word word;

	if (user && strlen(user->pw_name) < sizeof(word.text))
		text_copy(word.text, sizeof(word.text), user->pw_name);
	else
		snprintf(word.text, sizeof(word.text), "%u", uid);
	text_make_plain(word.text);
	return word;
}

void json_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, *text ? must(json_object_new_string(text)) : NULL);
}

void json_count(json_object *object, const char *key, uint64_t count)
{
	json_object_object_add(object, key, must(json_object_new_uint64(count)));
}

void json_real(json_object *object, const char *key, double value)
{
	char text[64];

	snprintf(text, sizeof(text), "%.1f", value);
	json_object_object_add(object, key, must(json_object_new_double_s(value, text)));
}

void json_flag(json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, must(json_object_new_boolean(flag)));
}

json_object *json_array(json_object *object, const char *key)
{
	json_object *array = must(json_object_new_array());

	json_object_object_add(object, key, array);
	return array;
}

json_object *json_item(json_object *array)
{
	json_object *item = must(json_object_new_object());

	json_object_array_add(array, item);
	return item;
}

void json_print(json_object *object)
{
	puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}
