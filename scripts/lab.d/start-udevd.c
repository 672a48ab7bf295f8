// SPDX-License-Identifier: MIT
/*
 * Starts udevd on a control socket that passes credentials, as systemd does. With a socket of its
 * own, udevd asks for them only after accept(), and hangs up on a udevadm that wrote in between.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define UDEVD "/lib/systemd/systemd-udevd"
/* See sd_listen_fds(3). */
#define PASSED_FD 3

int main(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = "/run/udev/control" };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0), on = 1;
	char pid[16];

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, SOMAXCONN) ||
	    dup2(fd, PASSED_FD) < 0)
		err(1, "%s", address.sun_path);
	if (fd != PASSED_FD)
		close(fd);

	snprintf(pid, sizeof(pid), "%d", getpid());
	setenv("LISTEN_PID", pid, 1);
	setenv("LISTEN_FDS", "1", 1);
	execl(UDEVD, UDEVD, "--daemon", NULL);
	err(1, UDEVD);
}
