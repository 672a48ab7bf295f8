/* SPDX-License-Identifier: MIT */
/*
 * A worker serves one job on one device. One thread owns all of its state and
 * never blocks; builds run on threads of their own and hand back a result.
 */
#ifndef SNUCL_WORKER_H
#define SNUCL_WORKER_H

#include "base/pool.h"
#include "base/sha256.h"
#include "protocol/link.h"
#include "worker/driver.h"

struct worker {
	struct fabric *fabric;
	struct link *application;
	cl_device_id device;
	/* Shared by all of the application's contexts. */
	cl_context context;
	/* The device computes in our own memory, so transfers need no driver. */
	bool shares_memory;
	/* The driver takes our own mappings of allocations. */
	bool takes_addresses;
	/* It does not, and the job has an allocation; see svm/svm.h. */
	bool has_slabs;
	size_t alignment;
	struct pool pool;
};

extern struct worker worker;

int probe_devices(bool cpu);

/* traits.c */
bool driver_is_nvidias(cl_device_id device);
bool driver_shares_memory(cl_device_id device);
bool driver_takes_addresses(cl_device_id device);

/* environment.c: of the variables that may change how the driver compiles. */
void environment_digest(uint8_t digest[SHA256_SIZE]);
void serve(const char *selector) __attribute__((noreturn));

/* Tells the application why something failed. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);

/* peer.c */

/* Attaches the application's channel, as soon as snucld has handed it over. */
bool peers_start(const message_handler *application_handlers);
/* NULL for a peer that the application never introduced. */
struct link *peer_link(uint64_t id);
/* Returns whether anything had happened. */
bool peers_poll(int timeout_ms);
void peers_flush(void);
bool peers_include_workers(void);
bool on_peer(struct link *link, struct reader *body);
bool on_peer_lost(struct link *link, struct reader *body);

/* object.c: the library releases an object only after its last task is reported. */

struct object;

struct object_type {
	void (*destroy)(struct object *object);
};

struct object {
	const struct object_type *type;
	/* Tasks, questions and views. Releasing it meanwhile breaks the protocol. */
	unsigned int users;
};

/* False if the id is taken. */
bool object_add(uint64_t id, struct object *object, const struct object_type *type);
/* NULL unless @id is of that type. Objects start with their struct object. */
void *object_find(uint64_t id, const struct object_type *type);
DEFINE_VECTOR(object_list, struct object *);

/* Counts a use, which is noted in @held until objects_let_go(). */
void object_hold(struct object *object, struct object_list *held);
void objects_let_go(struct object_list *held);
bool on_release(struct link *link, struct reader *body);

/* sampler.c */

bool on_sampler(struct link *link, struct reader *body);
cl_int sampler_handle(uint64_t id, cl_sampler *handle);

/* output.c */

bool output_capture(void);
/* A kernel that may print has ended. */
void output_expect(void);
void output_forward(void);

#endif
