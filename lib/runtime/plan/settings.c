// SPDX-License-Identifier: MIT
#include "runtime/plan/settings.h"

#include <string.h>

#include "runtime/log.h"

#define MAX_SHARE 1000000
#define BLANKS " \t\r\n"

static enum split_mode read_mode(const char *text)
{
	static const char *const names[] = { "auto", "never", "always", "check" };
	const char *word = text + strspn(text, BLANKS);
	size_t length = strcspn(word, BLANKS);
	bool is_alone = !word[length + strspn(word + length, BLANKS)];

	if (!length)
		return SPLIT_AUTO;
	for (size_t i = 0; is_alone && i < ARRAY_SIZE(names); i++)
		if (strlen(names[i]) == length && !strncasecmp(word, names[i], length))
			return i;
	log_line("SNUCL_SPLIT is \"%s\", and not auto, never, always or check; nothing is split",
		 text);
	return SPLIT_NEVER;
}

static void read_shares(struct split_settings *settings, const char *text)
{
	for (const char *at = text; *(at += strspn(at, "," BLANKS));) {
		size_t digits = strspn(at, "0123456789");
		unsigned long share = digits ? strtoul(at, NULL, 10) : 0;

		if (!share || share > MAX_SHARE) {
			log_line(
				"SNUCL_SHARES is \"%s\", and not whole numbers from 1 to %d; ignoring it",
				text, MAX_SHARE);
			vector_free(&settings->shares);
			return;
		}
		vector_push(&settings->shares, share);
		at += digits;
	}
}

void split_settings_read(struct split_settings *settings)
{
	settings->mode = read_mode(getenv("SNUCL_SPLIT") ?: "");
	read_shares(settings, getenv("SNUCL_SHARES") ?: "");
}
