// SPDX-License-Identifier: MIT
/* The fabric's requests to snucld, against a thread that plays it. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../support/fabric/rig.h"

static char folder[] = "/tmp/snucl-test-XXXXXX";
static struct sockaddr_un address = { .sun_family = AF_UNIX };
static char reason[SNUCL_REASON_SIZE];

/* Takes one request, and gives the replies. */
static struct {
	int listener;
	pthread_t thread;
	struct local_packet request;
	struct local_packet *replies;
	size_t reply_count;
} mock;

static void *serve_once(void *unused)
{
	int fd = accept(mock.listener, NULL, NULL);

	local_receive(fd, &mock.request);
	for (size_t i = 0; i < mock.reply_count; i++)
		local_send(fd, &mock.replies[i]);
	close(fd);
	return unused;
}

static void start_mock(struct local_packet *replies, size_t count)
{
	mock.replies = replies;
	mock.reply_count = count;
	mock.listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
	assert_return_code(bind(mock.listener, &address, sizeof(address)), errno);
	assert_return_code(listen(mock.listener, 1), errno);
	assert_int_equal(pthread_create(&mock.thread, NULL, serve_once, NULL), 0);
}

static void stop_mock(void)
{
	pthread_join(mock.thread, NULL);
	close(mock.listener);
	unlink(address.sun_path);
}

static void packet_sockets(int fds[2])
{
	assert_return_code(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, fds), errno);
}

/* Puts one end of a channel into @packet, and the other into @far. */
static void attach_sockets(struct local_packet *packet, int far[LOCAL_SOCKET_FDS])
{
	for (packet->fd_count = 0; packet->fd_count < LOCAL_SOCKET_FDS; packet->fd_count++) {
		int fds[2];

		rig_sockets(WIRE_UNIX, fds);
		packet->fds[packet->fd_count] = fds[0];
		far[packet->fd_count] = fds[1];
	}
}

static void close_all(const int fds[LOCAL_SOCKET_FDS])
{
	for (int i = 0; i < LOCAL_SOCKET_FDS; i++)
		close(fds[i]);
}

TEST(without_snucld_there_are_no_devices)
{
	struct fabric_device *devices;

	assert_int_equal(fabric_list_devices(&devices, reason), 0);
	assert_non_null(strstr(reason, "snucld is not running"));
}

TEST(devices_come_in_order)
{
	struct local_packet replies[] = {
		{ .message = { .op = LOCAL_DEVICE, .desc = { .rank = 2 } } },
		{ .message = { .op = LOCAL_DEVICE, .desc = { .rank = 1, .index = 1 } } },
		{ .message = { .op = LOCAL_DEVICE, .desc = { .rank = 1, .info_size = 3 } },
		  .payload = "hi",
		  .payload_size = 3 },
		{ .message.op = LOCAL_END },
	};
	struct fabric_device *devices;

	start_mock(replies, ARRAY_SIZE(replies));
	assert_int_equal(fabric_list_devices(&devices, reason), 3);
	stop_mock();
	assert_string_equal(devices[0].info, "hi");
	assert_true(devices[1].desc.index == 1 && devices[2].desc.rank == 2);
	assert_int_equal(devices[0].minor, -1);
	fabric_free_devices(devices, 3);
}

TEST(a_broken_list_is_an_error)
{
	struct local_packet reply = { .message = { .op = LOCAL_DEVICE, .desc.info_size = 9 } };
	struct fabric_device *devices;

	start_mock(&reply, 1);
	assert_int_equal(fabric_list_devices(&devices, reason), -EPROTO);
	stop_mock();
	reply.message.desc.info_size = 0;
	start_mock(&reply, 1);
	assert_int_equal(fabric_list_devices(&devices, reason), -EPIPE);
	stop_mock();
}

TEST(connecting_through_a_stopped_snucld_times_out)
{
	struct local_packet replies[] = { { .message.op = LOCAL_DEVICE },
					  { .message = { .op = LOCAL_END, .timeout_s = 1 } } };
	const uint8_t job[SNUCL_JOB_SIZE] = { 9 };
	struct fabric_channel *channel;
	struct fabric_device *devices;

	start_mock(replies, ARRAY_SIZE(replies));
	assert_int_equal(fabric_list_devices(&devices, reason), 1);
	assert_int_equal(devices->patience_s, 2);
	/* The mock still listens, but answers only once. */
	assert_int_equal(fabric_connect(devices, job, 1, &channel, reason), -ETIMEDOUT);
	assert_non_null(strstr(reason, "does not answer"));
	stop_mock();
	fabric_free_devices(devices, 1);
}

TEST(connecting_gives_a_channel_or_the_reason)
{
	const struct fabric_device device = { .desc = { .node = "far", .index = 4 }, .minor = -1 };
	struct local_packet reply = {
		.message = { .op = LOCAL_ERROR, .error = EHOSTDOWN, .reason = "far is down" },
	};
	const uint8_t job[SNUCL_JOB_SIZE] = { 9 };
	struct fabric_channel *channel;
	int far[LOCAL_SOCKET_FDS];

	start_mock(&reply, 1);
	assert_int_equal(fabric_connect(&device, job, 5, &channel, reason), -EHOSTDOWN);
	stop_mock();
	assert_string_equal(reason, "far is down");
	assert_string_equal(mock.request.message.desc.node, "far");
	assert_true(mock.request.message.worker == 5 && mock.request.message.job[0] == 9);

	reply = (struct local_packet){ .message.op = LOCAL_CHANNEL };
	attach_sockets(&reply, far);
	start_mock(&reply, 1);
	assert_int_equal(fabric_connect(&device, job, 5, &channel, reason), 0);
	stop_mock();
	close_all(reply.fds);
	close_all(far);
	assert_true(await_failure(channel) < 0);
}

TEST(bad_packets_are_refused)
{
	struct local_message message = { .version = LOCAL_VERSION + 1 };
	struct local_packet packet = { .payload = "long", .payload_size = 5 };
	int fds[2];

	packet_sockets(fds);
	assert_int_equal(local_send(fds[0], &packet), 0);
	assert_int_equal(write(fds[0], &message, 8), 8);
	message.version = LOCAL_VERSION;
	assert_int_equal(write(fds[0], &message, 8), 8);
	memset(message.reason, 'x', sizeof(message.reason));
	assert_int_equal(write(fds[0], &message, sizeof(message)), sizeof(message));
	close(fds[0]);

	packet.payload_size = 0;
	assert_int_equal(local_receive(fds[1], &packet), -EMSGSIZE);
	assert_int_equal(local_receive(fds[1], &packet), -EPROTONOSUPPORT);
	assert_int_equal(local_receive(fds[1], &packet), -EPROTO);
	assert_int_equal(local_receive(fds[1], &packet), 0);
	assert_int_equal(strlen(packet.message.reason), SNUCL_REASON_SIZE - 1);
	assert_int_equal(local_receive(fds[1], &packet), -EPIPE);
	close(fds[1]);
}

TEST(a_worker_dials_and_accepts)
{
	struct local_packet packet = { 0 };
	struct fabric_arrival arrival;
	int fds[2], far[LOCAL_SOCKET_FDS];
	struct fabric *fabric;
	uint32_t key;

	packet_sockets(fds);
	assert_int_equal(fabric_create(&fabric), 0);
	assert_int_equal(fabric_serve(fabric, fds[1], 77), 0);
	assert_int_equal(fabric_accept(fabric, &arrival), -EAGAIN);
	assert_int_equal(fabric_dial(fabric, "far", 1, 2), 0);
	assert_int_equal(local_receive(fds[0], &packet), 0);
	assert_true(packet.message.op == LOCAL_DIAL && packet.message.desc.index == 1);

	packet.message = (struct local_message){ .op = LOCAL_ERROR, .worker = 2, .reason = "no" };
	assert_int_equal(local_send(fds[0], &packet), 0);
	packet.message = (struct local_message){ .op = LOCAL_CHANNEL, .worker = 3 };
	attach_sockets(&packet, far);
	assert_int_equal(local_send(fds[0], &packet), 0);
	close(fds[0]);

	assert_int_equal(fabric_wait(fabric, PATIENCE_MS, &key, 1), 1);
	assert_int_equal(key, 77);
	assert_int_equal(fabric_accept(fabric, &arrival), 0);
	assert_true(arrival.peer == 2 && !arrival.channel && !strcmp(arrival.reason, "no"));
	assert_int_equal(fabric_accept(fabric, &arrival), 0);
	assert_true(arrival.peer == 3 && arrival.channel);
	fabric_close(arrival.channel);
	assert_int_equal(fabric_accept(fabric, &arrival), -EPIPE);
	assert_int_equal(fabric_wait(fabric, 0, &key, 1), 0);
	fabric_destroy(fabric);
	close_all(packet.fds);
	close_all(far);
}

TEST(a_child_abandons_the_fabric_unnoticed)
{
	struct pair pair = rig_pair(kind_named("socket-unix"));
	int fd = pair.ends[0]->fds[0], status;
	struct fabric *fabric;
	char byte = 0;

	assert_int_equal(fabric_create(&fabric), 0);
	for (int i = 0; i < 2; i++)
		assert_int_equal(fabric_attach(fabric, pair.ends[i], i), 0);
	if (!fork()) {
		fabric_abandon(fabric);
		_exit(!close(fd));
	}
	wait(&status);
	assert_int_equal(status, 0);
	expose(pair.ends[0], 1, &byte, 1);
	put(pair.ends[1], 1, 0, "x", 1);
	await_completions(fabric, pair.ends, 2);
	assert_int_equal(byte, 'x');
	rig_close(&pair);
	fabric_destroy(fabric);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_snucld_there_are_no_devices),
		cmocka_unit_test(devices_come_in_order),
		cmocka_unit_test(a_broken_list_is_an_error),
		cmocka_unit_test(connecting_through_a_stopped_snucld_times_out),
		cmocka_unit_test(connecting_gives_a_channel_or_the_reason),
		cmocka_unit_test(bad_packets_are_refused),
		cmocka_unit_test(a_worker_dials_and_accepts),
		cmocka_unit_test(a_child_abandons_the_fabric_unnoticed),
	};
	int failed;

	if (!mkdtemp(folder))
		return 1;
	snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", folder);
	setenv("SNUCL_SOCKET", address.sun_path, 1);
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	rmdir(folder);
	return failed != 0;
}
