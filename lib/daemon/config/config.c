// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/config/config.h"
#include "daemon/config/key.h"
#include "daemon/config/pattern.h"
#include "fabric/local.h"

#define BLANKS " \t"
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define SPACES BLANKS "\v\f"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"
#define MAX_SETTINGS 20

struct parser {
	struct config *config;
	FILE *file;
	const char *path;
	unsigned int line;
	char *error;
	char section[64];
	/* The setting being read or last read, and how far its line is indented. */
	const struct setting *setting;
	size_t indent;
	/* For each setting, where it first appeared and with what value. */
	unsigned int first_line[MAX_SETTINGS];
	char *first_value[MAX_SETTINGS];
	char name[SNUCL_NODE_SIZE];
	unsigned int name_line;
	bool cpus_given;
	bool gpus_given;
};

struct setting {
	const char *section;
	const char *name;
	bool (*parse)(struct parser *parser, char *value);
	/* A list, which may repeat and continue, is parsed word by word. */
	const char *separators;
};

static const char *const encrypt_words[] = { "auto", "always", "never", NULL };
static const char *const transport_words[] = { "auto", "tcp", NULL };
static const char *const cpus_words[] = { "machine", "numa", "none", NULL };

void config_describe_error(char *error, const char *path, unsigned int line, const char *format,
			   va_list arguments)
{
	char cause[CONFIG_ERROR_SIZE / 2];

	vsnprintf(cause, sizeof(cause), format, arguments);
	text_make_plain(cause);
	if (line)
		snprintf(error, CONFIG_ERROR_SIZE, "%s:%u: %s", path, line, cause);
	else
		snprintf(error, CONFIG_ERROR_SIZE, "%s: %s", path, cause);
}

static PRINTF_LIKE(2, 3) bool fail(struct parser *parser, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	config_describe_error(parser->error, parser->path, parser->line, format, arguments);
	va_end(arguments);
	return false;
}

static bool expected(struct parser *parser, const char *value, const char *what)
{
	return fail(parser, "%s cannot be \"%.80s\"; use %s", parser->setting->name, value, what);
}

static int find_word(const char *const *words, const char *word)
{
	for (int i = 0; words[i]; i++)
		if (!strcasecmp(words[i], word))
			return i;
	return -1;
}

bool node_name_valid(const char *name)
{
	size_t length = strspn(name, ALPHANUMERIC "._-");

	return isalnum((unsigned char)name[0]) && !name[length] && length < SNUCL_NODE_SIZE;
}

static bool copy_name(struct parser *parser, char name[SNUCL_NODE_SIZE], const char *value)
{
	if (!node_name_valid(value))
		return fail(
			parser,
			"\"%.80s\" is not a node name; use up to %d letters, digits, '.', '_' and '-', and give an address as NAME=ADDRESS[:PORT] without spaces",
			value, SNUCL_NODE_SIZE - 1);
	do
		*name++ = (char)tolower(*value);
	while (*value++);
	return true;
}

static bool copy_path(struct parser *parser, char *path, size_t size, const char *value)
{
	const char *slash = strrchr(parser->path, '/');
	int folder = slash && value[0] != '/' ? (int)(slash + 1 - parser->path) : 0;

	if ((size_t)snprintf(path, size, "%.*s%s", folder, parser->path, value) >= size)
		return fail(parser, "the path is longer than %zu bytes", size - 1);
	return true;
}

static bool read_port(struct parser *parser, const char *value, unsigned int *port)
{
	return text_to_number(value, 1, UINT16_MAX, port) ||
	       fail(parser, "\"%.80s\" is not a port; use a number from 1 to 65535", value);
}

/* Splits HOST, HOST:PORT, IPV6, [IPV6] or [IPV6]:PORT in place. Returns the host or NULL. */
static char *split_address(struct parser *parser, char *text, unsigned int *port)
{
	char *colon = strchr(text, ':'), *bracket = strchr(text, ']');
	union address numeric;

	if (text[0] == '[' && bracket && (!bracket[1] || bracket[1] == ':')) {
		text++;
		*bracket = '\0';
		colon = bracket[1] ? bracket + 1 : NULL;
	} else if (colon != strrchr(text, ':')) {
		colon = NULL;
	}
	*port = 0;
	if (colon) {
		*colon = '\0';
		if (!read_port(parser, colon + 1, port))
			return NULL;
	}
	if (strlen(text) < CONFIG_HOST_SIZE && !address_is_shorthand(text) &&
	    (address_parse(&numeric, text, 0) ||
	     (text[strspn(text, "0123456789.")] && !text[strspn(text, ALPHANUMERIC "._-")])))
		return text;
	fail(parser, "\"%.80s\" is not an address; use a host name, 10.0.0.1 or [fd00::1]", text);
	return NULL;
}

static bool parse_key(struct parser *parser, char *value)
{
	return copy_path(parser, parser->config->key, sizeof(parser->config->key), value);
}

static bool parse_port(struct parser *parser, char *value)
{
	return read_port(parser, value, &parser->config->port);
}

static bool parse_rdma_port(struct parser *parser, char *value)
{
	return read_port(parser, value, &parser->config->rdma_port);
}

bool config_set_encrypt(struct config *config, const char *word)
{
	int choice = find_word(encrypt_words, word);

	if (choice >= 0)
		config->encrypt = choice;
	return choice >= 0;
}

static bool parse_encrypt(struct parser *parser, char *value)
{
	return config_set_encrypt(parser->config, value) ||
	       expected(parser, value, "auto, always or never");
}

static bool parse_transport(struct parser *parser, char *value)
{
	int choice = find_word(transport_words, value);

	if (choice < 0)
		return expected(parser, value, "auto (RDMA where both nodes have it) or tcp");
	parser->config->transport = choice;
	return true;
}

static bool parse_timeout(struct parser *parser, char *value)
{
	return text_to_number(value, 1, CONFIG_MAX_TIMEOUT, &parser->config->timeout) ||
	       expected(parser, value, "a number of seconds from 1 to 3600");
}

/* Without a @host, the name is the address. */
static bool add_node(struct parser *parser, const char *name, char *host)
{
	struct config *config = parser->config;
	struct config_node node = { 0 };

	if (!copy_name(parser, node.name, name))
		return false;
	host = host ? split_address(parser, host, &node.port) : node.name;
	if (!host)
		return false;
	text_copy(node.host, sizeof(node.host), host);

	for (unsigned int i = 0; i < config->node_count; i++) {
		const struct config_node *other = &config->nodes[i];

		if (!strcmp(other->name, node.name))
			return (!strcasecmp(other->host, node.host) && other->port == node.port) ||
			       fail(parser, "%s is listed already with another address; keep one",
				    node.name);
	}
	if (config->node_count == CONFIG_MAX_NODES)
		return fail(parser, "more than %d nodes", CONFIG_MAX_NODES);
	config->nodes[config->node_count++] = node;
	return true;
}

static bool parse_node(struct parser *parser, char *word)
{
	char *hosts = word, *names = strsep(&hosts, "=");
	unsigned int count;
	bool valid = true;

	if (strlen(names) + strlen(hosts ?: "") > CONFIG_MAX_ENTRY)
		return fail(parser, "an entry of nodes is longer than %d bytes", CONFIG_MAX_ENTRY);
	count = pattern_count(names);
	if (!count || (hosts && !pattern_count(hosts)))
		return expected(parser, count ? hosts : names, "rising ranges, as in node[0-3,8]");
	if (count > CONFIG_MAX_NODES)
		return fail(parser, "more than %d nodes", CONFIG_MAX_NODES);
	if (hosts && pattern_count(hosts) != count)
		return fail(parser, "%.80s and %.80s differ in number; give each node one address",
			    names, hosts);
	for (unsigned int i = 0; valid && i < count; i++) {
		char *name = pattern_word(names, i), *host = hosts ? pattern_word(hosts, i) : NULL;

		valid = add_node(parser, name, host);
		free(name);
		free(host);
	}
	return valid;
}

static bool parse_name(struct parser *parser, char *value)
{
	parser->name_line = parser->line;
	return copy_name(parser, parser->name, value);
}

static bool parse_listen(struct parser *parser, char *word)
{
	struct config *config = parser->config;
	union address address;
	unsigned int port;
	char *host = split_address(parser, word, &port);

	if (!host)
		return false;
	if (!address_parse(&address, host, port))
		return expected(parser, host, "a numeric address such as 0.0.0.0 or [::]");
	for (unsigned int i = 0; i < config->listen_count; i++)
		if (address_same_host(&config->listen[i], &address) &&
		    address_port(&config->listen[i]) == port)
			return true;
	if (config->listen_count == CONFIG_MAX_LISTEN)
		return fail(parser, "more than %d listen addresses", CONFIG_MAX_LISTEN);
	config->listen[config->listen_count++] = address;
	return true;
}

/* Reads a list such as 0-3,8 of numbers below @limit. */
static bool read_ranges(const char *text, unsigned int limit, cpu_set_t *set)
{
	char *copy = must(strdup(text)), *rest = copy;
	bool valid = true;

	CPU_ZERO(set);
	while (valid && rest) {
		char *high = strsep(&rest, ","), *low = strsep(&high, "-");
		unsigned int first, last;

		valid = text_to_number(low, 0, limit - 1, &first) &&
			text_to_number(high ? high : low, first, limit - 1, &last);
		while (valid && first <= last) {
			CPU_SET(first, set);
			first++;
		}
	}
	free(copy);
	return valid;
}

static bool parse_cpus(struct parser *parser, char *word)
{
	struct config *config = parser->config;
	int choice = find_word(cpus_words, word);
	cpu_set_t group;

	if (choice < 0 && !read_ranges(word, CPU_SETSIZE, &group))
		return expected(
			parser, word,
			"machine, numa, none, or groups of cores below 1024 such as 0-3,8 4-7,9, with commas within a group and spaces between groups");
	if (choice < 0)
		choice = CPUS_LISTED;
	if (parser->cpus_given && choice != (int)config->cpus)
		return fail(parser, "cpus mixes machine, numa, none and core lists; keep one kind");
	parser->cpus_given = true;
	config->cpus = choice;
	if (choice != CPUS_LISTED)
		return true;
	for (unsigned int i = 0; i < config->group_count; i++)
		if (CPU_EQUAL(&config->groups[i], &group))
			return true;
	if (config->group_count == CONFIG_MAX_GROUPS)
		return fail(parser, "more than %d groups of cores", CONFIG_MAX_GROUPS);
	config->groups[config->group_count++] = group;
	return true;
}

static bool parse_gpus(struct parser *parser, char *word)
{
	uint64_t chosen = 0;
	cpu_set_t set;

	if (!strcasecmp(word, "all")) {
		chosen = UINT64_MAX;
	} else if (strcasecmp(word, "none") != 0) {
		if (!read_ranges(word, CONFIG_MAX_GPUS, &set))
			return expected(parser, word,
					"all, none, or indices below 64 such as 0 2-3");
		for (unsigned int i = 0; i < CONFIG_MAX_GPUS; i++)
			chosen |= (uint64_t)CPU_ISSET(i, &set) << i;
	}
	if (!parser->gpus_given)
		parser->config->gpus = chosen;
	else if (!chosen != !parser->config->gpus ||
		 (chosen == UINT64_MAX) != (parser->config->gpus == UINT64_MAX))
		return fail(parser, "gpus mixes all, none and indices; keep one kind");
	parser->gpus_given = true;
	parser->config->gpus |= chosen;
	return true;
}

static bool parse_socket(struct parser *parser, char *value)
{
	return copy_path(parser, parser->config->socket, sizeof(parser->config->socket), value);
}

static bool parse_cache(struct parser *parser, char *value)
{
	return copy_path(parser, parser->config->cache, sizeof(parser->config->cache), value);
}

static bool parse_account(struct parser *parser, char *value)
{
	if (strlen(value) >= sizeof(parser->config->account))
		return expected(parser, value, "a user name");
	text_copy(parser->config->account, sizeof(parser->config->account), value);
	return true;
}

static bool parse_drain_file(struct parser *parser, char *value)
{
	struct config *config = parser->config;

	return copy_path(parser, config->drain_file, sizeof(config->drain_file), value);
}

static bool parse_workers_per_user(struct parser *parser, char *value)
{
	return text_to_number(value, 1, CONFIG_MAX_WORKERS, &parser->config->workers_per_user) ||
	       expected(parser, value, "a number from 1 to 8192");
}

static bool parse_memory_per_user(struct parser *parser, char *value)
{
	static const char *const units[] = { "m",   "mb", "mib", "g",	"gb",
					     "gib", "t",  "tb",	 "tib", NULL };
	size_t digits = strspn(value, "0123456789");
	int unit = find_word(units, value + digits + strspn(value + digits, BLANKS));

	if (!strcasecmp(value, "none"))
		return true;
	if (unit >= 0 && digits <= 7)
		parser->config->memory_per_user = strtoull(value, NULL, 10) << (20 + unit / 3 * 10);
	return parser->config->memory_per_user >= CONFIG_MIN_MEMORY ||
	       expected(parser, value, "none, or a size of 64M or more such as 512M, 16G or 1T");
}

static const struct setting settings[] = {
	{ "cluster", "key", parse_key, NULL },
	{ "cluster", "port", parse_port, NULL },
	{ "cluster", "rdma_port", parse_rdma_port, NULL },
	{ "cluster", "encrypt", parse_encrypt, NULL },
	{ "cluster", "transport", parse_transport, NULL },
	{ "cluster", "timeout", parse_timeout, NULL },
	{ "cluster", "nodes", parse_node, BLANKS "," },
	{ "node", "name", parse_name, NULL },
	{ "node", "listen", parse_listen, BLANKS "," },
	{ "node", "cpus", parse_cpus, BLANKS },
	{ "node", "gpus", parse_gpus, BLANKS "," },
	{ "node", "socket", parse_socket, NULL },
	{ "node", "cache", parse_cache, NULL },
	{ "node", "account", parse_account, NULL },
	{ "node", "drain_file", parse_drain_file, NULL },
	{ "node", "workers_per_user", parse_workers_per_user, NULL },
	{ "node", "memory_per_user", parse_memory_per_user, NULL },
};
_Static_assert(ARRAY_SIZE(settings) <= MAX_SETTINGS, "struct parser has a slot for each setting");

static const struct setting *find_setting(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (strlen(settings[i].name) == length &&
		    !strncasecmp(settings[i].name, name, length))
			return &settings[i];
	return NULL;
}

static bool in_section(const struct setting *setting, const char *section)
{
	size_t length = strlen(setting->section);

	section += strspn(section, BLANKS);
	return !strncasecmp(section, setting->section, length) &&
	       !section[length + strspn(section + length, BLANKS)];
}

static bool unknown_setting(struct parser *parser, const char *section, const char *name)
{
	char known[160] = "";
	size_t used = 0;

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (in_section(&settings[i], section))
			used += snprintf(known + used, sizeof(known) - used, "%s%s",
					 used ? ", " : "", settings[i].name);
	if (!used)
		return fail(parser,
			    "unknown setting \"%.80s\" outside [cluster] and [node]; remove it",
			    name);
	return fail(parser, "unknown setting \"%.80s\" in [%s]; use one of %s", name, section,
		    known);
}

static char *trim_end(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(SPACES, text[length - 1]))
		text[--length] = '\0';
	return text;
}

static bool ends_line(const char *text)
{
	return strchr(";#", text[strspn(text, SPACES)]);
}

/* Where the first of @stops, or a comment, or the end is. */
static size_t span_to(const char *text, const char *stops)
{
	size_t at = 0;

	while (!strchr(stops, text[at]) &&
	       !(at && strchr(SPACES, text[at - 1]) && strchr(";#", text[at])))
		at++;
	return at;
}

/* Strips blanks, the comment and the quotes, within which # starts none. NULL if one is open. */
static char *cut_value(char *text)
{
	char *value = text + strspn(text, SPACES);

	if (*value != '"' && *value != '\'') {
		text[span_to(text, "")] = '\0';
		return trim_end(value);
	}
	for (char *end = value + 1; (end = strchr(end, *value)); end++) {
		if (ends_line(end + 1)) {
			*end = '\0';
			return value + 1;
		}
	}
	return NULL;
}

/* A comma within ranges separates nothing. */
static bool parse_list(struct parser *parser, char *list)
{
	const char *separators = parser->setting->separators;

	while (*(list += strspn(list, separators))) {
		char *word = list;

		while (!strchr(separators, *list))
			list += pattern_ranges_length(list) ?: 1;
		if (*list)
			*list++ = '\0';
		if (!parser->setting->parse(parser, word))
			return false;
	}
	return true;
}

static bool parse_value(struct parser *parser, char *text)
{
	const struct setting *setting = parser->setting;
	size_t slot = setting - settings;
	char *value = cut_value(text);

	if (!value)
		return fail(parser, "the value of %s starts with a quote and does not end with it",
			    setting->name);
	if (strstr(value, NO_BREAK_SPACE))
		return fail(parser, "the value of %s holds a no-break space; type the line again",
			    setting->name);
	if (setting->separators)
		return parse_list(parser, value);
	if (!*value)
		return fail(parser, "%s has no value; give one or remove the line", setting->name);
	if (parser->first_value[slot])
		return !strcmp(parser->first_value[slot], value) ||
		       fail(parser, "%s has another value on line %u; keep one", setting->name,
			    parser->first_line[slot]);
	parser->first_line[slot] = parser->line;
	parser->first_value[slot] = must(strdup(value));
	return setting->parse(parser, value);
}

static bool malformed(struct parser *parser)
{
	return fail(
		parser,
		"expected [section] or name = value; indent a line that continues a list, and start a comment with #");
}

static bool parse_setting(struct parser *parser, char *name)
{
	char *value = name + span_to(name, "=:");

	if (*value != '=' && *value != ':')
		return malformed(parser);
	*value++ = '\0';
	trim_end(name);
	parser->setting = find_setting(name, strlen(name));
	if (!parser->setting)
		return unknown_setting(parser, parser->section, name);
	if (!in_section(parser->setting, parser->section))
		return fail(parser, "%s belongs in [%s]; move it there", parser->setting->name,
			    parser->setting->section);
	return parse_value(parser, value);
}

static bool continues_list(const struct parser *parser, const char *text, size_t indent)
{
	size_t length = strcspn(text, BLANKS "=");
	bool assigns = text[length + strspn(text + length, BLANKS)] == '=';

	return parser->setting && parser->setting->separators && indent > parser->indent &&
	       !(assigns && find_setting(text, length));
}

static bool parse_line(struct parser *parser, char *text)
{
	size_t indent;

	if (parser->line == 1 && !strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	indent = strspn(text, BLANKS);
	text += strspn(text, SPACES);
	/* A list may go on with an IPv6 address, in brackets as a section is. */
	if (*text == '[' && text[strcspn(text, ":]")] == ']') {
		text_copy(parser->section, sizeof(parser->section), strsep(&text, "]") + 1);
		parser->setting = NULL;
		text += strspn(text, SPACES);
	}
	if (ends_line(text))
		return true;
	if (continues_list(parser, text, indent))
		return parse_value(parser, text);
	parser->indent = indent;
	return parse_setting(parser, text);
}

/* Returns false at the end, and on an error. */
static bool read_line(struct parser *parser, char text[CONFIG_MAX_LINE + 1])
{
	size_t length = 0;
	int c;

	parser->line++;
	while ((c = getc(parser->file)) != EOF && c != '\n' && length < CONFIG_MAX_LINE)
		text[length++] = (char)c;
	if (ferror(parser->file))
		return fail(parser, "%s", strerror(errno));
	if (c == EOF && !length)
		return false;
	if (parser->line > CONFIG_MAX_LINES)
		return fail(parser, "more than %d lines", CONFIG_MAX_LINES);
	while (length && text[length - 1] == '\r')
		length--;
	text[length] = '\0';
	if (strcspn(text, "\r") != length)
		return fail(parser,
			    "not plain text; save the file as UTF-8 with LF or CRLF line ends");
	return c == EOF || c == '\n' ||
	       fail(parser, "the line is longer than %d bytes; split it", CONFIG_MAX_LINE);
}

static bool find_rank(struct config *config, const char *name, size_t length)
{
	for (config->rank = 0; config->rank < config->node_count; config->rank++) {
		const char *other = config->nodes[config->rank].name;

		if (!strncasecmp(other, name, length) && !other[length])
			return true;
	}
	return false;
}

static bool find_self(struct parser *parser, const char *host_name)
{
	struct config *config = parser->config;
	const char *name = parser->name_line ? parser->name : host_name;

	parser->line = parser->name_line;
	if (!config->node_count)
		return add_node(parser, name, NULL);
	if (find_rank(config, name, strlen(name)) ||
	    (!parser->name_line && find_rank(config, name, strcspn(name, "."))))
		return true;
	return fail(parser,
		    "this node, %s, is not among the nodes; add it there, or set name in [node]",
		    name);
}

static void fill_in_ports(struct config *config)
{
	unsigned int own;

	for (unsigned int i = 0; i < config->node_count; i++)
		if (!config->nodes[i].port)
			config->nodes[i].port = config->port;
	own = config->nodes[config->rank].port;
	for (unsigned int i = 0; i < config->listen_count; i++)
		if (!address_port(&config->listen[i]))
			address_set_port(&config->listen[i], own);
	/* iWARP takes its ports from TCP's, so the two cannot be the same. */
	if (!config->rdma_port)
		config->rdma_port = own < UINT16_MAX ? own + 1 : own - 1;
}

struct config *config_create(void)
{
	struct config *config = must(calloc(1, sizeof(*config)));

	text_copy(config->key, sizeof(config->key), KEY_DEFAULT_PATH);
	text_copy(config->socket, sizeof(config->socket), LOCAL_SOCKET);
	text_copy(config->cache, sizeof(config->cache), "/var/cache/snucl");
	text_copy(config->drain_file, sizeof(config->drain_file), "/var/lib/snucl/draining");
	config->workers_per_user = 1024;
	config->port = 7470;
	config->timeout = 10;
	config->gpus = UINT64_MAX;
	return config;
}

bool config_parse(struct config *config, FILE *file, const char *path, const char *host_name,
		  char error[CONFIG_ERROR_SIZE])
{
	struct parser parser = { .config = config, .file = file, .path = path, .error = error };
	char text[CONFIG_MAX_LINE + 1];

	error[0] = '\0';
	while (read_line(&parser, text) && parse_line(&parser, text))
		continue;
	for (size_t i = 0; i < MAX_SETTINGS; i++)
		free(parser.first_value[i]);
	if (error[0] || !find_self(&parser, host_name))
		return false;
	fill_in_ports(config);
	return true;
}

bool config_load(struct config *config, const char *path, char error[CONFIG_ERROR_SIZE])
{
	char host_name[HOST_NAME_MAX + 1] = "";
	FILE *file = fopen(path, "re");
	bool valid;

	if (!file) {
		snprintf(error, CONFIG_ERROR_SIZE,
			 "cannot read %s: %s; create it, or name another with --config", path,
			 strerror(errno));
		return false;
	}
	gethostname(host_name, sizeof(host_name) - 1);
	valid = config_parse(config, file, path, host_name, error);
	fclose(file);
	return valid;
}

static void print_group(const cpu_set_t *group, FILE *file)
{
	char separator = ' ';

	for (int first = 0, last; first < CPU_SETSIZE; first = last + 1) {
		last = first;
		if (!CPU_ISSET(first, group))
			continue;
		while (CPU_ISSET(last + 1, group))
			last++;
		fprintf(file, "%c%d", separator, first);
		if (last > first)
			fprintf(file, "-%d", last);
		separator = ',';
	}
}

static void print_devices(const struct config *config, FILE *file)
{
	fputs("cpus =", file);
	if (config->cpus != CPUS_LISTED)
		fprintf(file, " %s", cpus_words[config->cpus]);
	for (unsigned int i = 0; i < config->group_count; i++)
		print_group(&config->groups[i], file);
	fputs("\ngpus =", file);
	if (!config->gpus || config->gpus == UINT64_MAX)
		fputs(config->gpus ? " all" : " none", file);
	else
		for (unsigned int i = 0; i < CONFIG_MAX_GPUS; i++)
			if (config->gpus >> i & 1)
				fprintf(file, " %u", i);
	fputs("\n", file);
}

static void print_path(const char *name, const char *path, FILE *file)
{
	const char *quote = !strpbrk(path, BLANKS) ? "" : strchr(path, '"') ? "'" : "\"";

	fprintf(file, "%s = %s%s%s\n", name, quote, path, quote);
}

void config_print_cluster(const struct config *config, FILE *file)
{
	fputs("[cluster]\n", file);
	print_path("key", config->key, file);
	fprintf(file, "port = %u\nrdma_port = %u\n", config->port, config->rdma_port);
	fprintf(file, "encrypt = %s\ntransport = %s\ntimeout = %u\n",
		encrypt_words[config->encrypt], transport_words[config->transport],
		config->timeout);
	for (unsigned int i = 0; i < config->node_count; i++) {
		const struct config_node *node = &config->nodes[i];
		bool v6 = strchr(node->host, ':');

		fprintf(file, "nodes = %s=%s%s%s:%u\n", node->name, v6 ? "[" : "", node->host,
			v6 ? "]" : "", node->port);
	}
}

void config_print(const struct config *config, FILE *file)
{
	char text[ADDRESS_TEXT_SIZE];

	config_print_cluster(config, file);
	fprintf(file, "\n[node]\nname = %s\n", config->nodes[config->rank].name);
	for (unsigned int i = 0; i < config->listen_count; i++)
		fprintf(file, "listen = %s\n", address_format(&config->listen[i], text));
	print_devices(config, file);
	print_path("socket", config->socket, file);
	print_path("cache", config->cache, file);
	if (config->account[0])
		fprintf(file, "account = %s\n", config->account);
	print_path("drain_file", config->drain_file, file);
	fprintf(file, "workers_per_user = %u\n", config->workers_per_user);
	if (config->memory_per_user)
		fprintf(file, "memory_per_user = %luM\n", config->memory_per_user / MiB);
	else
		fputs("memory_per_user = none\n", file);
}
