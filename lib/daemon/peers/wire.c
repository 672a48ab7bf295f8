// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "daemon/admin/status.h"
#include "daemon/config/config.h"
#include "daemon/peers/wire.h"

#define MAX_ERRNO 255

/* Reads if it has @in, writes if it has @out, and else measures: each layout is stated once. */
struct codec {
	const uint8_t *in;
	uint8_t *out;
	size_t at;
	size_t size;
	bool bad;
};

static void require(struct codec *codec, bool condition)
{
	if (!condition)
		codec->bad = true;
}

/* Returns where the next @size bytes of input are, or NULL. */
static const void *take(struct codec *codec, size_t size)
{
	require(codec, size <= codec->size - codec->at);
	if (codec->bad)
		return NULL;
	codec->at += size;
	return codec->in + codec->at - size;
}

static void put(struct codec *codec, const void *bytes, size_t size)
{
	if (codec->out && size)
		memcpy(codec->out + codec->at, bytes, size);
	codec->at += size;
}

static void code_bytes(struct codec *codec, void *bytes, size_t size)
{
	const void *input;

	if (!codec->in) {
		put(codec, bytes, size);
		return;
	}
	input = take(codec, size);
	if (input)
		memcpy(bytes, input, size);
}

static void code_u16(struct codec *codec, uint16_t *value)
{
	uint16_t little = htole16(*value);

	code_bytes(codec, &little, sizeof(little));
	*value = le16toh(little);
}

static void code_u32(struct codec *codec, uint32_t *value, uint32_t min, uint32_t max)
{
	uint32_t little = htole32(*value);

	code_bytes(codec, &little, sizeof(little));
	*value = le32toh(little);
	require(codec, *value >= min && *value <= max);
}

static uint64_t code_u64(struct codec *codec, uint64_t value)
{
	uint64_t little = htole64(value);

	code_bytes(codec, &little, sizeof(little));
	return le64toh(little);
}

static void code_text(struct codec *codec, char *text, size_t size)
{
	uint32_t length = strnlen(text, size - 1);

	code_u32(codec, &length, 0, size - 1);
	if (length >= size)
		return;
	code_bytes(codec, text, length);
	text[length] = '\0';
	text_make_plain(text);
}

static void code_name(struct codec *codec, char name[SNUCL_NODE_SIZE])
{
	code_text(codec, name, SNUCL_NODE_SIZE);
	require(codec, node_name_valid(name));
}

static void code_header(struct codec *codec, struct wire_header *header)
{
	code_u32(codec, &header->size, 0, UINT32_MAX);
	code_u16(codec, &header->version);
	code_u16(codec, &header->type);
}

static void code_hello(struct codec *codec, struct wire_hello *hello)
{
	code_name(codec, hello->from);
	code_name(codec, hello->to);
	code_u32(codec, &hello->abilities, 0, UINT32_MAX);
	code_u32(codec, &hello->timeout, 1, CONFIG_MAX_TIMEOUT);
}

static void code_welcome(struct codec *codec, struct wire_welcome *welcome)
{
	welcome->terms.link = code_u64(codec, welcome->terms.link);
	code_u32(codec, &welcome->terms.encrypt, 0, 1);
	code_u32(codec, &welcome->terms.rdma_port, 0, UINT16_MAX);
	code_u32(codec, &welcome->timeout, 1, CONFIG_MAX_TIMEOUT);
	code_u32(codec, &welcome->device_count, 0, WIRE_MAX_DEVICES);
}

static void code_device(struct codec *codec, struct wire_device *device)
{
	struct snucl_device_desc *desc = &device->desc;

	code_text(codec, desc->name, sizeof(desc->name));
	code_text(codec, desc->vendor, sizeof(desc->vendor));
	text_make_ascii(desc->name);
	text_make_ascii(desc->vendor);
	desc->memory = code_u64(codec, desc->memory);
	code_u32(codec, &desc->type, SNUCL_DEVICE_CPU, SNUCL_DEVICE_ACCELERATOR);
	code_u32(codec, &desc->compute_units, 0, UINT32_MAX);
	code_u32(codec, &desc->info_size, 0, SNUCL_MAX_INFO_SIZE);
	if (codec->in)
		device->info = take(codec, desc->info_size);
	else
		put(codec, device->info, desc->info_size);
}

static void code_open(struct codec *codec, struct wire_open *open)
{
	open->link = code_u64(codec, open->link);
	code_bytes(codec, open->token, sizeof(open->token));
	code_u32(codec, &open->leg, 0, WIRE_LEG_COUNT - 1);
	code_u32(codec, &open->rdma, 0, 1);
}

static void code_route(struct codec *codec, struct route *route)
{
	code_bytes(codec, route->job, sizeof(route->job));
	code_u32(codec, &route->uid, 0, UINT32_MAX);
	code_u32(codec, &route->worker, 1, UINT32_MAX);
	code_u32(codec, &route->index, 0, WIRE_MAX_DEVICES - 1);
	code_u32(codec, &route->from_worker, 0, UINT32_MAX);
	code_u32(codec, &route->from_index, 0, WIRE_MAX_DEVICES - 1);
	code_u32(codec, &route->rejoins, 0, 1);
}

static void code_condition(struct codec *codec, struct condition *condition)
{
	code_u32(codec, &condition->draining, 0, 1);
	code_text(codec, condition->why, sizeof(condition->why));
	code_u32(codec, &condition->reading_count, 0, CONDITION_MAX_READINGS);
	for (uint32_t i = 0; i < min_u64(condition->reading_count, CONDITION_MAX_READINGS); i++) {
		struct reading *reading = &condition->readings[i];

		code_u32(codec, &reading->index, 0, WIRE_MAX_DEVICES - 1);
		code_u32(codec, &reading->flags, 0, UINT32_MAX);
		require(codec, !(reading->flags & ~READING_FLAGS));
		code_u32(codec, &reading->load, 0, READING_MAX_LOAD);
		code_u32(codec, &reading->temperature, 0, READING_MAX_TEMPERATURE);
		reading->memory_used = code_u64(codec, reading->memory_used);
	}
}

static void code_order(struct codec *codec, struct order *order)
{
	code_u32(codec, &order->verb, ORDER_REPORT, ORDER_SURVEY);
	code_u32(codec, &order->uid, 0, UINT32_MAX);
	order->job = code_u64(codec, order->job);
	code_text(codec, order->text, sizeof(order->text));
}

static void code_usage(struct codec *codec, struct usage *usage)
{
	uint64_t *const wide[] = { &usage->job,
				   &usage->age_ms,
				   &usage->cpu_ms,
				   &usage->memory,
				   &usage->device_memory,
				   &usage->bytes_to_device,
				   &usage->bytes_from_device };

	code_u32(codec, &usage->kind, USAGE_APPLICATION, USAGE_DEVICE);
	code_u32(codec, &usage->index, 0, WIRE_MAX_DEVICES - 1);
	code_u32(codec, &usage->uid, 0, UINT32_MAX);
	code_u32(codec, &usage->pid, 0, INT32_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(wide); i++)
		*wide[i] = code_u64(codec, *wide[i]);
	require(codec, !(usage->job >> 8 * SNUCL_JOB_TAG_SIZE));
	code_text(codec, usage->command, sizeof(usage->command));
}

static void code_peer(struct codec *codec, struct peer *peer)
{
	code_u32(codec, &peer->kind, USAGE_PEER, USAGE_PEER);
	code_u32(codec, &peer->state, NODE_IDLE, NODE_REFUSED);
	code_name(codec, peer->name);
}

static void code_reason(struct codec *codec, struct reason *reason)
{
	code_text(codec, reason->text, sizeof(reason->text));
}

static void code_error(struct codec *codec, struct wire_message *message)
{
	code_u32(codec, &message->error, message->type != WIRE_OUTCOME, MAX_ERRNO);
	code_reason(codec, &message->reason);
}

static void code_body(struct codec *codec, struct wire_message *message)
{
	switch (message->type) {
	case WIRE_ERROR:
		code_error(codec, message);
		break;
	case WIRE_HELLO:
		code_hello(codec, &message->hello);
		break;
	case WIRE_WELCOME:
		code_welcome(codec, &message->welcome);
		break;
	case WIRE_DEVICE:
		code_device(codec, &message->device);
		break;
	case WIRE_HEARTBEAT:
	case WIRE_RESUME:
		message->resume.link = code_u64(codec, message->resume.link);
		message->resume.received = code_u64(codec, message->resume.received);
		break;
	case WIRE_ACCEPT:
		break;
	case WIRE_OPEN:
		code_open(codec, &message->open);
		code_route(codec, &message->route);
		break;
	case WIRE_RELEASE:
	case WIRE_INQUIRE:
		code_route(codec, &message->route);
		break;
	case WIRE_CALL_BACK:
		code_route(codec, &message->route);
		require(codec, message->route.from_worker);
		break;
	case WIRE_CALL_FAILED:
		code_route(codec, &message->route);
		code_error(codec, message);
		break;
	case WIRE_CONDITION:
		code_condition(codec, &message->condition);
		code_reason(codec, &message->reason);
		break;
	case WIRE_ORDER:
		message->order_id = code_u64(codec, message->order_id);
		code_u32(codec, &message->giver, 0, UINT32_MAX);
		code_order(codec, &message->order);
		break;
	case WIRE_USAGE:
		message->order_id = code_u64(codec, message->order_id);
		code_usage(codec, &message->usage);
		break;
	case WIRE_PEER:
		message->order_id = code_u64(codec, message->order_id);
		code_peer(codec, &message->peer);
		code_reason(codec, &message->reason);
		break;
	case WIRE_OUTCOME:
		message->order_id = code_u64(codec, message->order_id);
		code_error(codec, message);
		break;
	case WIRE_HANG_UP:
		message->channel = code_u64(codec, message->channel);
		require(codec, message->channel);
		break;
	case WIRE_RDMA_PORT:
		code_u32(codec, &message->rdma_port, 0, UINT16_MAX);
		break;
	default:
		codec->bad = true;
	}
}

size_t wire_encode(const struct wire_message *message, uint8_t *frame)
{
	struct wire_header header = { .version = WIRE_VERSION, .type = message->type };
	struct codec codec = { .out = frame, .at = WIRE_HEADER_SIZE };
	struct wire_message copy = *message;

	code_body(&codec, &copy);
	header.size = codec.at - WIRE_HEADER_SIZE;
	code_header(&(struct codec){ .out = frame }, &header);
	return codec.at;
}

int wire_decode_header(struct wire_header *header, const uint8_t bytes[WIRE_HEADER_SIZE])
{
	*header = (struct wire_header){ 0 };
	code_header(&(struct codec){ .in = bytes, .size = WIRE_HEADER_SIZE }, header);
	if (header->version != WIRE_VERSION)
		return -EPROTONOSUPPORT;
	return header->size > WIRE_MAX_BODY_SIZE ? -EMSGSIZE : 0;
}

bool wire_decode(struct wire_message *message, const struct wire_header *header,
		 const uint8_t *body)
{
	struct codec codec = { .in = body, .size = header->size };

	memset(message, 0, sizeof(*message));
	message->type = header->type;
	code_body(&codec, message);
	return !codec.bad && codec.at == codec.size;
}

bool routes_share_worker(const struct route *a, const struct route *b)
{
	return !a->from_worker && !b->from_worker && a->worker == b->worker && a->uid == b->uid &&
	       !memcmp(a->job, b->job, sizeof(a->job));
}

struct route route_reverse(const struct route *route)
{
	struct route reversed = *route;

	reversed.worker = route->from_worker;
	reversed.index = route->from_index;
	reversed.from_worker = route->worker;
	reversed.from_index = route->index;
	return reversed;
}
