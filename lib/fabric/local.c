// SPDX-License-Identifier: MIT
/* Packets and descriptors between snucld and the processes of its node. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "fabric/local.h"

union rights {
	struct cmsghdr header;
	char room[CMSG_SPACE(LOCAL_MAX_FDS * sizeof(int))];
};

int local_connect(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = strlen(path);
	int fd, err;

	if (length >= sizeof(address.sun_path))
		return -ENAMETOOLONG;
	memcpy(address.sun_path, path, length);

	fd = above_standard_streams(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
	if (fd < 0)
		return -errno;
	if (TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof(address)))) {
		err = -errno;
		close(fd);
		return err;
	}
	return fd;
}

int local_send(int socket, struct local_packet *packet)
{
	struct iovec parts[] = {
		{ &packet->message, sizeof(packet->message) },
		{ packet->payload, packet->payload_size },
	};
	struct msghdr header = { .msg_iov = parts, .msg_iovlen = 2 };
	size_t fds_size = packet->fd_count * sizeof(int);
	union rights rights;

	if (packet->fd_count > LOCAL_MAX_FDS)
		return -EINVAL;
	packet->message.version = LOCAL_VERSION;
	if (fds_size) {
		memset(&rights, 0, sizeof(rights));
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		rights.header.cmsg_len = CMSG_LEN(fds_size);
		memcpy(CMSG_DATA(&rights.header), packet->fds, fds_size);
		header.msg_control = &rights;
		header.msg_controllen = CMSG_SPACE(fds_size);
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

/* Returns -EPROTO if there were too many, which the buffer's padding has room for. */
static int take_fds(struct msghdr *header, struct local_packet *packet)
{
	int err = 0;

	for (struct cmsghdr *part = CMSG_FIRSTHDR(header); part; part = CMSG_NXTHDR(header, part)) {
		if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
			continue;
		for (size_t at = 0; CMSG_LEN(at) < part->cmsg_len; at += sizeof(int)) {
			int fd;

			memcpy(&fd, CMSG_DATA(part) + at, sizeof(fd));
			fd = above_standard_streams(fd);
			if (fd < 0) {
				err = -EMFILE;
			} else if (packet->fd_count < LOCAL_MAX_FDS) {
				packet->fds[packet->fd_count++] = fd;
			} else {
				close(fd);
				err = -EPROTO;
			}
		}
	}
	return err;
}

static int check_packet(const struct local_message *message, size_t size, int flags)
{
	if (!size)
		return -EPIPE;
	/* Another version may have another size, so this comes first. */
	if (size >= sizeof(message->version) && message->version != LOCAL_VERSION)
		return -EPROTONOSUPPORT;
	if (size < sizeof(*message))
		return -EPROTO;
	if (flags & MSG_TRUNC)
		return -EMSGSIZE;
	return flags & MSG_CTRUNC ? -EMFILE : 0;
}

int local_receive(int socket, struct local_packet *packet)
{
	struct local_message *message = &packet->message;
	struct iovec parts[] = {
		{ message, sizeof(*message) },
		{ packet->payload, packet->payload_size },
	};
	union rights rights;
	struct msghdr header = {
		.msg_iov = parts,
		.msg_iovlen = 2,
		.msg_control = &rights,
		.msg_controllen = sizeof(rights),
	};
	ssize_t size;
	int err;

	packet->fd_count = 0;
	/* A reset is reported once, ahead of the packets that are still queued. */
	do
		size = recvmsg(socket, &header, MSG_CMSG_CLOEXEC);
	while (size < 0 && (errno == EINTR || errno == ECONNRESET));
	if (size < 0)
		return -errno;

	err = take_fds(&header, packet);
	if (!err)
		err = check_packet(message, size, header.msg_flags);
	if (err) {
		while (packet->fd_count)
			close(packet->fds[--packet->fd_count]);
		return err;
	}
	packet->payload_size = size - sizeof(*message);
	message->desc.node[sizeof(message->desc.node) - 1] = '\0';
	message->desc.name[sizeof(message->desc.name) - 1] = '\0';
	message->desc.vendor[sizeof(message->desc.vendor) - 1] = '\0';
	message->reason[sizeof(message->reason) - 1] = '\0';
	return 0;
}
