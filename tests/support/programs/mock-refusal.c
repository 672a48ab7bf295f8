// SPDX-License-Identifier: MIT
/* Preloaded into snucld: the module seems to refuse every device while $MOCK_REFUSAL exists. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/snucl.h"

__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
	const char *flag = getenv("MOCK_REFUSAL");
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if (request == SNUCL_CTL_ADD_DEVICE && flag && !access(flag, F_OK)) {
		errno = ENOMEM;
		return -1;
	}
	return (int)syscall(SYS_ioctl, fd, request, argument);
}
