// SPDX-License-Identifier: MIT
#include "fabric/bounce.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* For a C library that is older than the kernel. */
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

#define MAX_PROBES 128

struct bounce {
	struct bounce *next;
	/* As the caller gave it. */
	struct snucl_transfer transfer;
	char bytes[];
};

static void *address_of(const struct snucl_transfer *transfer)
{
	return (void *)(uintptr_t)transfer->address;
}

/* Reads a byte of each page as a debugger would, and for a region writes it back. */
static bool answers_probes(const struct snucl_transfer *transfer)
{
	uint64_t address = transfer->address, end = address + transfer->size;
	pid_t self = getpid();

	while (address < end) {
		struct iovec probes[MAX_PROBES];
		char bytes[MAX_PROBES];
		struct iovec own = { bytes, 0 };

		for (; address < end && own.iov_len < MAX_PROBES;
		     address = (address | (getpagesize() - 1)) + 1)
			probes[own.iov_len++] = (struct iovec){ (void *)(uintptr_t)address, 1 };
		if (process_vm_readv(self, &own, 1, probes, own.iov_len, 0) != (ssize_t)own.iov_len)
			return false;
		if (transfer->op == SNUCL_EXPOSE &&
		    process_vm_writev(self, &own, 1, probes, own.iov_len, 0) !=
			    (ssize_t)own.iov_len)
			return false;
	}
	return true;
}

/* The kernel would fault the pages in all the same, so asking costs only a second walk. */
static bool is_reachable(const struct snucl_transfer *transfer)
{
	int advice = transfer->op == SNUCL_PUT ? MADV_POPULATE_READ : MADV_POPULATE_WRITE;
	size_t offset = transfer->address % getpagesize();

	if (transfer->op == SNUCL_RETIRE ||
	    !madvise((char *)address_of(transfer) - offset, transfer->size + offset, advice))
		return true;
	/* Before Linux 5.14 the advice is refused even for no memory. */
	return madvise(NULL, 0, advice) && answers_probes(transfer);
}

/* Points @transfer at memory of ours. Without any, the module must try the caller's. */
static void add_bounce(struct bounce **bounces, struct snucl_transfer *transfer)
{
	struct bounce *bounce = malloc(sizeof(*bounce) + transfer->size);

	if (!bounce)
		return;
	bounce->transfer = *transfer;
	if (transfer->op == SNUCL_PUT)
		memcpy(bounce->bytes, address_of(transfer), transfer->size);
	bounce->next = *bounces;
	*bounces = bounce;
	transfer->address = (uintptr_t)bounce->bytes;
}

static void end_bounce(struct bounce **bounces, const struct snucl_completion *completion)
{
	for (struct bounce **place = bounces, *bounce; (bounce = *place); place = &bounce->next) {
		if (bounce->transfer.id != completion->id || bounce->transfer.op != completion->op)
			continue;
		if (completion->op == SNUCL_EXPOSE && !completion->error)
			memcpy(address_of(&bounce->transfer), bounce->bytes, bounce->transfer.size);
		*place = bounce->next;
		free(bounce);
		return;
	}
}

/* NULL if the caller's transfers will do. */
static struct snucl_transfer *redirect(struct bounce **bounces,
				       const struct snucl_exchange *exchange)
{
	const struct snucl_transfer *given = (void *)(uintptr_t)exchange->transfers;
	size_t size = exchange->transfer_count * sizeof(*given);
	struct snucl_transfer *own = NULL;

	for (uint32_t i = 0; i < exchange->transfer_count; i++) {
		if (is_reachable(&given[i]))
			continue;
		if (!own && (own = malloc(size)))
			memcpy(own, given, size);
		if (own)
			add_bounce(bounces, &own[i]);
	}
	return own;
}

int bounce_exchange(struct bounce **bounces, int fd, struct snucl_exchange *exchange)
{
	const struct snucl_completion *completions = (void *)(uintptr_t)exchange->completions;
	struct snucl_transfer *own = redirect(bounces, exchange);
	uint32_t offered = exchange->transfer_count;
	uint64_t given = exchange->transfers;
	int err;

	if (own)
		exchange->transfers = (uintptr_t)own;
	err = ioctl(fd, SNUCL_IOC_EXCHANGE, exchange) ? -errno : 0;
	exchange->transfers = given;
	for (uint32_t i = 0; !err && i < exchange->completion_count; i++)
		end_bounce(bounces, &completions[i]);
	/* The caller will offer again what was not taken. */
	for (uint32_t i = exchange->transfer_count; own && !err && i < offered; i++)
		end_bounce(bounces, &(struct snucl_completion){ own[i].id, own[i].op, ECANCELED });
	free(own);
	return err;
}

void bounces_free(struct bounce **bounces)
{
	for (struct bounce *bounce; (bounce = *bounces); free(bounce))
		*bounces = bounce->next;
}
