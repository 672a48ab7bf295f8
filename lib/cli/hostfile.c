// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "cli/hostfile.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define BLANKS " \t"

struct parser {
	struct hosts *hosts;
	const char *path;
	unsigned int line;
	char *error;
};

static PRINTF_LIKE(2, 3) bool fail(struct parser *parser, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	config_describe_error(parser->error, parser->path, parser->line, format, arguments);
	va_end(arguments);
	return false;
}

bool host_to_node_name(char name[SNUCL_NODE_SIZE], const char *host)
{
	bool v6 = strchr(host, ':');
	size_t length = strlen(host) < SNUCL_NODE_SIZE ? strlen(host) : strcspn(host, ".");

	if (snprintf(name, SNUCL_NODE_SIZE, "%s%.*s", v6 ? "ip-" : "", (int)length, host) >=
	    SNUCL_NODE_SIZE)
		return false;
	for (char *c = name; *c; c++)
		*c = (char)(*c == ':' || *c == '%' ? '-' : tolower((unsigned char)*c));
	return node_name_valid(name);
}

static bool is_name(const char *text, size_t size)
{
	return *text && *text != '-' && !text[strspn(text, NAME_CHARACTERS)] && strlen(text) < size;
}

/* They say how many of MPI's processes fit. A node offers all its devices whatever they are. */
static bool skip_slots(struct parser *parser, const char *number)
{
	unsigned int slots;

	return (number && text_to_number(number, 1, INT_MAX, &slots)) ||
	       fail(parser, "\"%.80s\" is not a number of slots; use 1 or more",
		    number ? number : "");
}

/* [USER@]HOST[:SLOTS] */
static bool parse_host(struct parser *parser, struct host *host, char *word)
{
	char *at = strchr(word, '@'), *colon, dotted[ADDRESS_TEXT_SIZE];
	union address numeric;

	if (at) {
		*at = '\0';
		if (!is_name(word, sizeof(host->user)))
			return fail(parser, "\"%.80s\" is not a user name", word);
		text_copy(host->user, sizeof(host->user), word);
		word = at + 1;
	}
	colon = strchr(word, ':');
	if (colon && colon == strrchr(word, ':')) {
		*colon = '\0';
		if (!skip_slots(parser, colon + 1))
			return false;
	}
	if (!(strchr(word, ':') ? address_parse(&numeric, word, 0) :
				  is_name(word, sizeof(host->address))) ||
	    address_is_shorthand(word) || !host_to_node_name(host->node, word))
		return fail(
			parser,
			"\"%.80s\" is not a host; write one name or address on each line, with no ranges",
			word);
	/* ssh would read a leading zero as octal. */
	if (!strchr(word, ':') && address_parse(&numeric, word, 0))
		text_copy(host->address, sizeof(host->address), address_format(&numeric, dotted));
	else
		text_copy(host->address, sizeof(host->address), word);
	return true;
}

static bool add_host(struct parser *parser, const struct host *host)
{
	struct hosts *hosts = parser->hosts;

	for (unsigned int i = 0; i < hosts->count; i++) {
		const struct host *other = &hosts->list[i];

		if (strcmp(other->node, host->node) != 0)
			continue;
		if (strcasecmp(other->address, host->address) != 0)
			return fail(
				parser,
				"this host and %.80s would both be the node %s; name one by its address",
				other->address, host->node);
		return !strcmp(other->user, host->user) ||
		       fail(parser, "%s is listed already with another user; keep one", host->node);
	}
	if (hosts->count == HOSTFILE_MAX_HOSTS)
		return fail(parser, "more than %d hosts", HOSTFILE_MAX_HOSTS);
	hosts->list[hosts->count++] = *host;
	return true;
}

static bool parse_line(struct parser *parser, char *text)
{
	struct host host = { 0 };
	char *word, *rest;

	text[strcspn(text, "#")] = '\0';
	word = strtok_r(text, BLANKS, &rest);
	if (!word)
		return true;
	if (!parse_host(parser, &host, word))
		return false;
	while ((word = strtok_r(NULL, BLANKS "=", &rest))) {
		if (strcasecmp(word, "slots") != 0 && strcasecmp(word, "max_slots") != 0 &&
		    strcasecmp(word, "max-slots") != 0)
			return fail(
				parser,
				"unexpected \"%.80s\"; write one host on each line, followed at most by slots=N and max_slots=N",
				word);
		if (!skip_slots(parser, strtok_r(NULL, BLANKS "=", &rest)))
			return false;
	}
	return add_host(parser, &host);
}

/* Returns false at the end, and on an error. */
static bool read_line(struct parser *parser, FILE *file, char text[HOSTFILE_MAX_LINE + 1])
{
	size_t length = 0;
	int c;

	while ((c = getc(file)) != EOF && c != '\n' && length < HOSTFILE_MAX_LINE)
		text[length++] = (char)c;
	if (c == EOF && !length && !ferror(file))
		return false;
	parser->line++;
	if (ferror(file))
		return fail(parser, "%s", strerror(errno));
	if (parser->line > HOSTFILE_MAX_LINES)
		return fail(parser, "more than %d lines", HOSTFILE_MAX_LINES);
	if (c != EOF && c != '\n')
		return fail(parser, "the line is longer than %d bytes", HOSTFILE_MAX_LINE);
	while (length && text[length - 1] == '\r')
		length--;
	text[length] = '\0';
	return strcspn(text, "\r") == length ||
	       fail(parser, "not plain text; save the file as UTF-8 with LF or CRLF line ends");
}

bool hostfile_parse(struct hosts *hosts, FILE *file, const char *path,
		    char error[CONFIG_ERROR_SIZE])
{
	struct parser parser = { .hosts = hosts, .path = path, .error = error };
	char text[HOSTFILE_MAX_LINE + 1];

	hosts->count = 0;
	error[0] = '\0';
	while (read_line(&parser, file, text)) {
		bool marked = parser.line == 1 &&
			      !strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK));

		if (!parse_line(&parser, marked ? text + strlen(BYTE_ORDER_MARK) : text))
			return false;
	}
	if (!error[0] && !hosts->count)
		snprintf(error, CONFIG_ERROR_SIZE, "%s: it names no host; write one on each line",
			 path);
	return !error[0];
}
