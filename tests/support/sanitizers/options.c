// SPDX-License-Identifier: MIT
/* For snuclc, which the library starts with no environment, and whose messages it keeps. */

#define DEFAULT_OPTIONS(function)                                                   \
	__attribute__((visibility("default"))) const char *function(void)           \
	{                                                                           \
		return "log_path=" REPORTS "/report:log_exe_name=1:handle_abort=1:" \
		       "external_symbolizer_path=/usr/bin/llvm-symbolizer-15";      \
	}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
DEFAULT_OPTIONS(__asan_default_options)
DEFAULT_OPTIONS(__tsan_default_options)
/* NOLINTEND(bugprone-reserved-identifier) */
