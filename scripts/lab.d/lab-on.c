// SPDX-License-Identifier: MIT
/*
 * lab-on NODE COMMAND... runs a command on a guest of the lab, in the same
 * folder, and relays its output and status. lab-on --serve is the other end.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PORT 7700
#define FIRST_NODE 0x0a4d0101 /* 10.77.1.1 */
#define MAX_WORDS 4096
#define FAILED 255

/* The client sends the folder and each argument as a word, then START. */
enum frame_kind {
	WORD,
	OUTPUT = STDOUT_FILENO,
	ERRORS = STDERR_FILENO,
	START,
	STATUS
};

struct frame {
	uint32_t kind;
	uint32_t size;
	char data[128 << 10];
};

#define HEADER_SIZE (2 * sizeof(uint32_t))

static struct frame frame;

static void write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = write(fd, (const char *)data + done, size - done);

		if (count < 0)
			err(FAILED, "write");
		done += count;
	}
}

static void send_frame(int peer, enum frame_kind kind, size_t size)
{
	frame.kind = kind;
	frame.size = size;
	write_all(peer, &frame, HEADER_SIZE + size);
}

static void receive_frame(int peer)
{
	if (recv(peer, &frame, HEADER_SIZE, MSG_WAITALL) != HEADER_SIZE ||
	    frame.size > sizeof(frame.data) ||
	    (frame.size && recv(peer, frame.data, frame.size, MSG_WAITALL) != frame.size))
		errx(FAILED, "the connection was lost");
}

static void send_word(int peer, const char *word)
{
	size_t size = strlen(word);

	if (size > sizeof(frame.data))
		errx(FAILED, "an argument is too long");
	memcpy(frame.data, word, size);
	send_frame(peer, WORD, size);
}

static pid_t start_command(int peer, int output, int errors)
{
	static char *words[MAX_WORDS + 1];
	int count = 0;
	pid_t pid;

	for (receive_frame(peer); frame.kind == WORD; receive_frame(peer)) {
		if (count == MAX_WORDS)
			errx(FAILED, "too many arguments");
		words[count++] = strndup(frame.data, frame.size);
	}
	if (count < 2)
		errx(FAILED, "no command");
	pid = fork();
	if (pid < 0)
		err(FAILED, "fork");
	if (pid)
		return pid;

	setsid();
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	if (chdir(words[0]))
		err(FAILED, "%s", words[0]);
	execvp(words[1], words + 1);
	err(127, "%s", words[1]);
}

/* Sends what the pipe holds now, and so never waits for a background process. */
static void relay(int peer, int pipe, enum frame_kind kind)
{
	int left = 0;

	ioctl(pipe, FIONREAD, &left);
	while (left > 0) {
		ssize_t count = read(pipe, frame.data, sizeof(frame.data));

		if (count <= 0)
			return;
		send_frame(peer, kind, count);
		left -= (int)count;
	}
}

static void serve_one(int peer)
{
	struct pollfd polls[4];
	int output[2], errors[2], status;
	pid_t pid;

	signal(SIGCHLD, SIG_DFL);
	/* The mode lets any user open /dev/stdout. */
	if (pipe2(output, O_CLOEXEC) || pipe2(errors, O_CLOEXEC) || fchmod(output[1], 0666) ||
	    fchmod(errors[1], 0666))
		err(FAILED, "pipe");
	pid = start_command(peer, output[1], errors[1]);

	polls[0] = (struct pollfd){ .fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN };
	polls[1] = (struct pollfd){ .fd = peer, .events = POLLIN };
	polls[2] = (struct pollfd){ .fd = output[0], .events = POLLIN };
	polls[3] = (struct pollfd){ .fd = errors[0], .events = POLLIN };
	do {
		if (poll(polls, 4, -1) < 0 || polls[1].revents) {
			kill(-pid, SIGKILL);
			return;
		}
		relay(peer, output[0], OUTPUT);
		relay(peer, errors[0], ERRORS);
	} while (!polls[0].revents);

	waitpid(pid, &status, 0);
	frame.data[0] = (char)(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
	send_frame(peer, STATUS, 1);
}

static struct sockaddr_in address_of(const char *node)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(PORT) };
	const char *nodes = getenv("LAB_NODES");
	unsigned long number = 0;
	char *end = NULL;

	if (!node || !nodes)
		errx(FAILED, "this works only inside scripts/lab");
	if (strncmp(node, "node", 4) == 0 && node[4])
		number = strtoul(node + 4, &end, 10);
	if (!end || *end || number >= strtoul(nodes, NULL, 10))
		errx(FAILED, "there is no node '%s'", node);
	address.sin_addr.s_addr = htonl(FIRST_NODE + number);
	return address;
}

/* Goes into the background once it listens. */
static int serve(void)
{
	struct sockaddr_in address = address_of(getenv("LAB_NODE"));
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, 64) || daemon(1, 1))
		err(FAILED, "listen");
	signal(SIGCHLD, SIG_IGN);
	for (;;) {
		int peer = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (peer < 0)
			err(FAILED, "accept");
		if (fork() == 0) {
			serve_one(peer);
			return 0;
		}
		close(peer);
	}
}

static int run(const char *node, char **command)
{
	struct sockaddr_in address = address_of(node);
	int peer = socket(AF_INET, SOCK_STREAM, 0);
	static char folder[4096];

	if (!getcwd(folder, sizeof(folder)))
		err(FAILED, "current folder");
	if (peer < 0 || connect(peer, (struct sockaddr *)&address, sizeof(address)))
		err(FAILED, "%s", node);
	send_word(peer, folder);
	while (*command)
		send_word(peer, *command++);
	send_frame(peer, START, 0);

	for (receive_frame(peer); frame.kind != STATUS; receive_frame(peer))
		write_all((int)frame.kind, frame.data, frame.size);
	return (unsigned char)frame.data[0];
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "--serve") == 0)
		return serve();
	if (argc < 3)
		errx(FAILED, "usage: lab-on NODE COMMAND [ARGUMENT]...");
	return run(argv[1], argv + 2);
}
