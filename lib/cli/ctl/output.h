/* SPDX-License-Identifier: MIT */
/* Tables for people, and JSON for programs. */
#ifndef SNUCL_CLI_CTL_OUTPUT_H
#define SNUCL_CLI_CTL_OUTPUT_H

#include <json-c/json_object.h>

#include "base/bytes.h"

/* Its text is rows that end in a newline, of cells that tabs divide. */
struct table {
	struct bytes text;
};

#define table_add(table, ...) bytes_printf(&(table)->text, __VA_ARGS__)

/* Aligns the columns, and frees the table. */
void table_print(struct table *table);

/* Returned by value, to stand among the arguments of a printf. */
struct word {
	char text[40];
};

struct word size_word(uint64_t bytes);
struct word duration_word(uint64_t ms);
struct word job_word(uint64_t tag);
/* The number, if the user has no name here. */
struct word user_word(uint32_t uid);

/* An empty text is null. */
void json_text(json_object *object, const char *key, const char *text);
void json_count(json_object *object, const char *key, uint64_t count);
void json_real(json_object *object, const char *key, double value);
void json_flag(json_object *object, const char *key, bool flag);
/* These return a new array in @object, and a new object at the end of @array. */
json_object *json_array(json_object *object, const char *key);
json_object *json_item(json_object *array);
/* On one line, and frees it. */
void json_print(json_object *object);

#endif
