// SPDX-License-Identifier: MIT
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <cmocka.h>

#include "daemon/peers/wire.h"

#define ROUTE                                                                              \
	{                                                                                  \
		.job = { 1, 2, 3 }, .uid = 1000, .worker = 2, .index = 3, .from_worker = 4 \
	}

static const struct wire_message samples[] = {
	{ .type = WIRE_ERROR, .error = EPERM, .reason = { "no" } },
	{ .type = WIRE_HELLO, .hello = { "a", "bc", WIRE_HAS_RDMA, 258 } },
	{ .type = WIRE_WELCOME, .welcome = { { 1ULL << 40, 1, 7471 }, 10, 2 } },
	{ .type = WIRE_DEVICE,
	  .device = { { .name = "n", .memory = 1ULL << 36, .type = 2, .info_size = 4 }, "info" } },
	{ .type = WIRE_HEARTBEAT, .resume = { 1, 2 } },
	{ .type = WIRE_RESUME, .resume = { 1ULL << 50, 1ULL << 34 } },
	{ .type = WIRE_OPEN, .open = { 7, { 9, 8 }, WIRE_LEG_BULK, 1 }, .route = ROUTE },
	{ .type = WIRE_ACCEPT },
	{ .type = WIRE_RELEASE, .route = ROUTE },
	{ .type = WIRE_INQUIRE, .route = ROUTE },
	{ .type = WIRE_CALL_BACK, .route = ROUTE },
	{ .type = WIRE_CALL_FAILED, .route = ROUTE, .error = ESRCH, .reason = { "gone" } },
	{ .type = WIRE_CONDITION,
	  .condition = { 1, "why", 1, { { 3, READING_FLAGS, 4, 5, 1ULL << 33 } } },
	  .reason = { "note" } },
	{ .type = WIRE_ORDER,
	  .order_id = 1ULL << 35,
	  .giver = 7,
	  .order = { ORDER_KILL, 1000, { 1ULL << 47 }, "text" } },
	{ .type = WIRE_PEER, .order_id = 4, .peer = { USAGE_PEER, 3, "b" }, .reason = { "off" } },
	{ .type = WIRE_USAGE,
	  .order_id = 2,
	  .usage = { USAGE_WORKER, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, "name" } },
	{ .type = WIRE_OUTCOME, .order_id = 3, .reason = { "remark" } },
	{ .type = WIRE_HANG_UP, .channel = 1ULL << 63 },
	{ .type = WIRE_RDMA_PORT, .rdma_port = 7471 },
};

static uint8_t frame[WIRE_HEADER_SIZE + 2 * WIRE_MAX_BODY_SIZE];
static uint8_t *const body = frame + WIRE_HEADER_SIZE;

static struct wire_header encode(const struct wire_message *message)
{
	size_t size = wire_encode(message, frame);
	struct wire_header header;

	assert_int_equal(wire_encode(message, NULL), size);
	assert_int_equal(wire_decode_header(&header, frame), 0);
	assert_int_equal(WIRE_HEADER_SIZE + header.size, size);
	return header;
}

static void layout_is_little_endian(void **state)
{
	static const char expected[] = "\x13\0\0\0\2\0\2\0"
				       "\1\0\0\0a\2\0\0\0bc\4\0\0\0\2\1\0\0";

	(void)state;
	assert_int_equal(wire_encode(&samples[1], frame), sizeof(expected) - 1);
	assert_memory_equal(frame, expected, sizeof(expected) - 1);
}

static void messages_survive_the_trip(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		struct wire_header header = encode(&samples[i]);
		struct wire_message message;

		assert_true(wire_decode(&message, &header, body));
		if (message.type == WIRE_DEVICE) {
			assert_memory_equal(message.device.info, "info", 4);
			message.device.info = samples[i].device.info;
		}
		assert_memory_equal(&message, &samples[i], sizeof(message));
	}
}

static void other_sizes_are_refused(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		struct wire_header header = encode(&samples[i]);
		struct wire_message message;
		uint32_t size = header.size;

		for (header.size = 0; header.size < size + 8; header.size++)
			assert_int_equal(wire_decode(&message, &header, body), header.size == size);
	}
}

static void fields_out_of_range_are_refused(void **state)
{
	static const struct wire_message bad[] = {
		{ .type = 0 },
		{ .type = WIRE_INQUIRE + 1 },
		{ .type = WIRE_PEER, .peer = { USAGE_WORKER, 0, "b" } },
		{ .type = WIRE_RDMA_PORT, .rdma_port = 65536 },
		{ .type = WIRE_HANG_UP, .channel = 0 },
		{ .type = WIRE_CONDITION, .condition.reading_count = CONDITION_MAX_READINGS + 1 },
		{ .type = WIRE_CONDITION,
		  .condition = { .reading_count = 1, .readings[0].load = 101 } },
		{ .type = WIRE_ORDER, .order.verb = ORDER_SURVEY + 1 },
		{ .type = WIRE_USAGE, .usage = { .kind = USAGE_WORKER, .job = 1ULL << 48 } },
		{ .type = WIRE_ERROR, .error = 0 },
		{ .type = WIRE_ERROR, .error = 4096 },
		{ .type = WIRE_HELLO, .hello = { "../a", "b", 0, 10 } },
		{ .type = WIRE_HELLO, .hello = { "a", "", 0, 10 } },
		{ .type = WIRE_HELLO, .hello = { "a", "b", 0, 0 } },
		{ .type = WIRE_WELCOME, .welcome = { .timeout = 1, .terms.rdma_port = 65536 } },
		{ .type = WIRE_WELCOME, .welcome = { .timeout = 1, .device_count = 321 } },
		{ .type = WIRE_DEVICE, .device.desc.type = 4 },
		{ .type = WIRE_OPEN, .open.leg = WIRE_LEG_COUNT, .route = ROUTE },
		{ .type = WIRE_RELEASE, .route.worker = 0 },
		{ .type = WIRE_RELEASE, .route = { .worker = 1, .index = WIRE_MAX_DEVICES } },
		{ .type = WIRE_CALL_BACK, .route = { .worker = 1, .from_worker = 0 } },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct wire_header header = encode(&bad[i]);
		struct wire_message message;

		if (wire_decode(&message, &header, body))
			fail_msg("case %zu was accepted", i);
	}
}

static void text_is_bounded_and_plain(void **state)
{
	struct wire_header header = { 8 + SNUCL_REASON_SIZE, WIRE_VERSION, WIRE_ERROR };
	struct wire_message message;

	(void)state;
	memset(body, 'a', header.size);
	memcpy(body, (uint8_t[]){ 1, 0, 0, 0, 0, 1, 0, 0 }, 8);
	assert_false(wire_decode(&message, &header, body));

	memcpy(body + 4, (uint8_t[]){ 5, 0, 0, 0, 'a', '\n', 0x1b, 0x9b, 'b' }, 9);
	header.size = 13;
	assert_true(wire_decode(&message, &header, body));
	assert_string_equal(message.reason.text, "a???b");
}

static void printable_utf8_survives(void **state)
{
	static const char *const cases[][2] = {
		{ "L\xC3\xBC\xEA\xB5\x90\xF0\x9F\x94\xA7",
		  "L\xC3\xBC\xEA\xB5\x90\xF0\x9F\x94\xA7" },
		/* An escape of eight bits, a line separator, and an override of direction. */
		{ "\xC2\x9B,\xE2\x80\xA8,\xE2\x80\xAE,\xE2\x80\xAC", "??,???,???,???" },
		/* Too long a form, a surrogate, beyond Unicode, and cut short. */
		{ "\xC0\xAF,\xED\xA0\x80,\xF4\x90\x80\x80,\xEA\xB5", "??,???,????,??" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct wire_message message = { .type = WIRE_ERROR, .error = 1 };
		struct wire_header header;

		text_copy(message.reason.text, sizeof(message.reason.text), cases[i][0]);
		header = encode(&message);
		assert_true(wire_decode(&message, &header, body));
		assert_string_equal(message.reason.text, cases[i][1]);
	}
}

static void headers_are_checked(void **state)
{
	struct wire_header header;

	(void)state;
	assert_int_equal(wire_decode_header(&header, (uint8_t[]){ 0, 0, 0, 0, 2, 1, 2, 0 }),
			 -EPROTONOSUPPORT);
	assert_int_equal(header.version, 258);
	assert_int_equal(
		wire_decode_header(&header, (uint8_t[]){ 0, 0, 2, 0, WIRE_VERSION, 0, 2, 0 }),
		-EMSGSIZE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(layout_is_little_endian),
		cmocka_unit_test(messages_survive_the_trip),
		cmocka_unit_test(other_sizes_are_refused),
		cmocka_unit_test(fields_out_of_range_are_refused),
		cmocka_unit_test(text_is_bounded_and_plain),
		cmocka_unit_test(printable_utf8_survives),
		cmocka_unit_test(headers_are_checked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
