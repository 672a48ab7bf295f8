// SPDX-License-Identifier: MIT
/*
 * Preloaded into snucld: the module seems to refuse every device while $MOCK_REFUSAL exists, and
 * with $MOCK_FIRST_RELEASE to know only the control calls that it had then.
 */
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
	if (_IOC_TYPE(request) == SNUCL_IOC_MAGIC &&
	    _IOC_NR(request) > _IOC_NR(SNUCL_CTL_HANG_UP) && getenv("MOCK_FIRST_RELEASE")) {
		errno = ENOTTY;
		return -1;
	}
	return (int)syscall(SYS_ioctl, fd, request, argument);
}
