// SPDX-License-Identifier: MIT
/* What calls cost the application, in waits, system calls and bytes. */
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/gate.h"
#include "uapi/snucl.h"

#define INTERPOSED __attribute__((visibility("default")))

/*
 * The system calls that either fabric makes once it is connected. Each thread counts its own,
 * since how often the library's wake up depends on the scheduler.
 */
static __thread unsigned long calls;
/* What those of all threads have moved. */
static atomic_ulong bytes;
/* Bytes that the library copied itself, or had the module copy as part of the stream. */
static atomic_ulong copied;

static long counted(long result, bool moves_bytes)
{
	calls++;
	if (moves_bytes && result > 0)
		bytes += result;
	return result;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

INTERPOSED ssize_t send(int fd, const void *data, size_t size, int flags)
{
	return counted(syscall(SYS_sendto, fd, data, size, flags, NULL, 0), true);
}

INTERPOSED ssize_t recv(int fd, void *data, size_t size, int flags)
{
	return counted(syscall(SYS_recvfrom, fd, data, size, flags, NULL, NULL), true);
}

INTERPOSED ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
	return counted(syscall(SYS_sendmsg, fd, message, flags), true);
}

INTERPOSED ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
	return counted(syscall(SYS_recvmsg, fd, message, flags), true);
}

INTERPOSED int epoll_wait(int fd, struct epoll_event *events, int room, int timeout)
{
	return (int)counted(syscall(SYS_epoll_pwait, fd, events, room, timeout, NULL, 0), false);
}

INTERPOSED int epoll_ctl(int fd, int op, int target, struct epoll_event *event)
{
	return (int)counted(syscall(SYS_epoll_ctl, fd, op, target, event), false);
}

INTERPOSED int eventfd_read(int fd, eventfd_t *value)
{
	return counted(read(fd, value, sizeof(*value)), false) < 0 ? -1 : 0;
}

INTERPOSED int eventfd_write(int fd, eventfd_t value)
{
	return counted(write(fd, &value, sizeof(value)), false) < 0 ? -1 : 0;
}

INTERPOSED int ioctl(int fd, unsigned long request, ...)
{
	const struct snucl_exchange *exchange;
	const struct snucl_transfer *transfers;
	va_list arguments;
	long result;

	va_start(arguments, request);
	exchange = va_arg(arguments, void *);
	va_end(arguments);
	result = counted(syscall(SYS_ioctl, fd, request, exchange), false);
	if (request != SNUCL_IOC_EXCHANGE || result)
		return (int)result;
	bytes += exchange->send_size + exchange->receive_size;
	copied += exchange->send_size + exchange->receive_size;
	transfers = (const void *)(uintptr_t)exchange->transfers;
	for (uint32_t i = 0; i < exchange->transfer_count; i++)
		bytes += transfers[i].size;
	return 0;
}

INTERPOSED void *memcpy(void *to, const void *from, size_t size)
{
	static void *(*volatile const move)(void *, const void *, size_t) = memmove;

	copied += size;
	return move(to, from, size);
}

INTERPOSED void *mempcpy(void *to, const void *from, size_t size)
{
	return (char *)memcpy(to, from, size) + size;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void a_thousand_launches_cost_one_wait(void **state)
{
	cl_mem sum = counting_buffer(1, 0);
	unsigned long calls_before, calls_made;
	cl_ulong waits_before;
	struct gate gate;

	launch(rig.queues[0], "add", sum, .count = 1, .value = 1);
	gate = close_gate();
	calls_before = calls;
	waits_before = network_waits();
	for (int i = 0; i < 1000; i++)
		launch(rig.queues[0], "add", sum, .count = 1, .value = 1);
	assert_int_equal(network_waits(), waits_before);
	calls_made = calls - calls_before;
	open_gate(&gate);
	ok(clFinish(rig.queues[0]));

	print_message("# %lu system calls\n", calls_made);
	assert_in_range(network_waits() - waits_before, 0, 1);
	/* One for each full batch. */
	assert_in_range(calls_made, 0, 50);
	assert_int_equal(word_at(rig.queues[0], sum, 0), 1001);
	ok(clReleaseMemObject(sum));
}

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore)
{
	sem_post(semaphore);
}

static void launches_run_without_a_flush(void **state)
{
	cl_mem sum = counting_buffer(1, 0);
	sem_t complete;

	sem_init(&complete, 0, 0);
	for (int count = 1; count <= 3; count++) {
		cl_event event;

		for (int i = 1; i <= count; i++)
			launch(rig.queues[1], "add", sum, .count = 1, .value = 1,
			       .event = i == count ? &event : NULL);
		ok(clSetEventCallback(event, CL_COMPLETE, post, &complete));
		assert_int_equal(sem_wait(&complete), 0);
		ok(clReleaseEvent(event));
	}
	assert_int_equal(word_at(rig.queues[1], sum, 0), 6);
	ok(clReleaseMemObject(sum));
}

/* The library has come to expect a blocking read behind each launch. */
static void a_launch_runs_though_its_read_never_comes(void **state)
{
	cl_mem sum = counting_buffer(1, 0);
	cl_kernel kernel = kernel_for(&(struct work){ "add", sum, .count = 1, .value = 1 });
	cl_command_queue queue = rig.queues[0];
	const size_t items = 1;
	sem_t complete;
	cl_event event;

	sem_init(&complete, 0, 0);
	for (cl_uint i = 1; i <= 400; i++) {
		ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
		assert_int_equal(word_at(queue, sum, 0), i);
	}
	ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &event));
	ok(clSetEventCallback(event, CL_COMPLETE, post, &complete));
	assert_int_equal(sem_wait(&complete), 0);
	ok(clReleaseEvent(event));
	ok(clReleaseKernel(kernel));
	ok(clReleaseMemObject(sum));
}

static void objects_cost_no_round_trip(void **state)
{
	cl_mem used = counting_buffer(1, 0);
	unsigned long calls_before, bytes_before;
	cl_ulong waits_before;

	launch(rig.queues[0], "add", used, .count = 1);
	finish_all();
	calls_before = calls;
	bytes_before = bytes;
	waits_before = network_waits();
	for (int i = 0; i < 100; i++) {
		cl_mem plain = buffer_of(MiB), seeded = counting_buffer(KiB, 0);

		ok(clReleaseKernel(kernel_for(&(struct work){ "set", plain, seeded, .count = 1 })));
		ok(clReleaseCommandQueue(
			made(clCreateCommandQueue, rig.context, rig.devices[0], 0)));
		ok(clReleaseMemObject(plain));
		ok(clReleaseMemObject(seeded));
	}
	ok(clReleaseMemObject(used));
	assert_int_equal(network_waits(), waits_before);
	/* The one release that a worker hears of. */
	assert_in_range(calls - calls_before, 0, 4);
	assert_in_range(bytes - bytes_before, 0, KiB);
}

static void a_move_between_devices_bypasses_the_application(void **state)
{
	cl_mem from = counting_buffer(2 * MiB, 0), to = buffer_of(8 * MiB);
	unsigned long before = bytes;
	cl_ulong received;

	launch(rig.queues[0], "add", from, .count = 2 * MiB, .value = 5);
	received = bytes_received(1);
	assert_true(bytes - before >= 8 * MiB);

	before = bytes;
	launch(rig.queues[1], "set", to, from, .count = 2 * MiB);
	assert_int_equal(bytes_received(1) - received, 8 * MiB);
	assert_in_range(bytes - before, 1, 8 * KiB);
	assert_int_equal(word_at(rig.queues[1], to, 2 * MiB - 1), 2 * MiB + 4);
	ok(clReleaseMemObject(from));
	ok(clReleaseMemObject(to));
}

static void a_large_transfer_is_not_copied(void **state)
{
	static char host[8 * MiB];
	cl_mem buffer = buffer_of(sizeof(host));
	unsigned long before = copied;

	ok(clReleaseMemObject(made(clCreateBuffer, rig.context, CL_MEM_COPY_HOST_PTR, MiB, host)));
	assert_true(copied - before >= MiB);

	before = copied;
	ok(clEnqueueWriteBuffer(rig.queues[0], buffer, CL_TRUE, 0, sizeof(host), host, 0, NULL,
				NULL));
	ok(clEnqueueReadBuffer(rig.queues[0], buffer, CL_TRUE, 0, sizeof(host), host, 0, NULL,
			       NULL));
	assert_in_range(copied - before, 1, 8 * KiB);
	ok(clReleaseMemObject(buffer));
}

/* Sizes and places straddle the slots and the pieces. The scripts check what it prints. */
static void odd_transfers_arrive_whole(void **state)
{
	static const size_t sizes[] = { 32 * KiB + 1, 512 * KiB - 1, 512 * KiB + 1, 9 * MiB + 3 };
	static unsigned char sent[10 * MiB], back[10 * MiB];
	cl_mem buffer = buffer_of(sizeof(sent));
	unsigned int shared = 0;
	uint64_t random = 1;

	for (cl_uint device = 0; device < rig.count; device++) {
		unsigned long before = bytes;

		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
			for (size_t at = 0; at < sizes[i] + 8; at += 61)
				sent[at] = next_random(&random);
			back[6] = back[7 + sizes[i]] = 0xAA;
			ok(clEnqueueWriteBuffer(rig.queues[device], buffer, CL_FALSE, 5, sizes[i],
						sent + 3, 0, NULL, NULL));
			ok(clEnqueueReadBuffer(rig.queues[device], buffer, CL_TRUE, 5, sizes[i],
					       back + 7, 0, NULL, NULL));
			assert_int_equal(memcmp(back + 7, sent + 3, sizes[i]), 0);
			assert_true(back[6] == 0xAA && back[7 + sizes[i]] == 0xAA);
		}
		shared += bytes - before < 32 * KiB;
	}
	print_message("# %u of the devices got them past the channel\n", shared);
	ok(clReleaseMemObject(buffer));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(launches_run_without_a_flush),
		cmocka_unit_test(a_launch_runs_though_its_read_never_comes),
		cmocka_unit_test(a_thousand_launches_cost_one_wait),
		cmocka_unit_test(objects_cost_no_round_trip),
		cmocka_unit_test(a_move_between_devices_bypasses_the_application),
		cmocka_unit_test(a_large_transfer_is_not_copied),
		cmocka_unit_test(odd_transfers_arrive_whole),
	};

	return cmocka_run_group_tests(tests, rig_open, rig_close);
}
