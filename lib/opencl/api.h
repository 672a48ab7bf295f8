/* SPDX-License-Identifier: MIT */
/* What every entry point shares: handles, the lock, errors and queries. */
#ifndef SNUCL_OPENCL_API_H
#define SNUCL_OPENCL_API_H

#include <CL/cl_icd.h>

#include "runtime/errand.h"
#include "runtime/guest.h"
#include "runtime/object.h"

#define EXPORT __attribute__((visibility("default")))

extern const cl_icd_dispatch dispatch;

/* Each kind is named by the error for a handle that is not of it. */
enum handle_kind {
	PLATFORM = CL_INVALID_PLATFORM,
	DEVICE = CL_INVALID_DEVICE,
	CONTEXT = CL_INVALID_CONTEXT,
	QUEUE = CL_INVALID_COMMAND_QUEUE,
	MEM = CL_INVALID_MEM_OBJECT,
	SAMPLER = CL_INVALID_SAMPLER,
	PROGRAM = CL_INVALID_PROGRAM,
	KERNEL = CL_INVALID_KERNEL,
	EVENT = CL_INVALID_EVENT,
};

/* Every OpenCL object starts with one. */
struct handle {
	const cl_icd_dispatch *dispatch;
	enum handle_kind kind;
	/* The application's references; @object counts ours as well. */
	cl_uint references;
	struct object object;
};

void *handle_create(size_t size, enum handle_kind kind, void (*destroy)(struct object *object));
void handle_free(void *handle);

static inline bool handle_is(const void *pointer, enum handle_kind kind)
{
	const struct handle *handle = pointer;

	return handle && handle->dispatch == &dispatch && handle->kind == kind;
}

void log_bad_handle(enum handle_kind kind);

static inline cl_int refuse_handle(enum handle_kind kind)
{
	log_bad_handle(kind);
	return kind;
}

static inline cl_int handle_check(const void *handle, enum handle_kind kind)
{
	return handle_is(handle, kind) ? CL_SUCCESS : refuse_handle(kind);
}

cl_int handle_retain(void *handle, enum handle_kind kind);
cl_int handle_release(void *handle, enum handle_kind kind);

/* Our own references. */
static inline void *hold(void *handle)
{
	object_get(&((struct handle *)handle)->object);
	return handle;
}

static inline void drop(void *handle)
{
	object_put(&((struct handle *)handle)->object);
}

#define handle_of(pointer, type) container_of(pointer, struct type, handle.object)

/* Kernels do not keep their arguments alive, so they look them up by id. */
void handle_publish(void *handle);
void *handle_find(uint64_t id);

/*
 * Holds the runtime's lock to the end of the entry point, and names it in the log. The
 * arguments are all pointers of the program's that the call itself follows: see api_reach().
 */
#define API_CALL(...)                                                      \
	const void *const api_pointers[] = { NULL, __VA_ARGS__ };          \
	const char *api_call __attribute__((cleanup(api_leave), unused)) = \
		api_enter(__func__, api_pointers + 1, ARRAY_SIZE(api_pointers) - 1)

const char *api_enter(const char *name, const void *const *pointers, size_t count);
void api_leave(const char **name);
/*
 * A withheld page of shared memory cannot be fetched for a thread that holds the lock. So any
 * that the pointers, if there are any, may lead to stay present until the call returns. Drops the lock.
 */
void api_reach(const void *const *pointers, size_t count);
/* The program is about to hear that commands have ended, with @error if they failed. Drops the lock. */
cl_int api_synchronise(cl_int error);

/* Runs a callback on the calling thread, as the present call returns. */
void api_defer(struct errand *callback);

/* Without the lock: drops what a callback has held. Destructors that this makes due run at once. */
void callback_drop(void *handle);

void log_refusal(cl_int error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Gives @error, after saying why if $SNUCL_LOG is set. */
#define refuse(error, ...) (log_refusal(error, __VA_ARGS__), error)

/* CL_OUT_OF_HOST_MEMORY unless there is room for new work that copies @size bytes. */
cl_int check_host_memory(size_t size);
/* The end of a function that returns a new object. If memory is short, it takes the object back. */
void *created(void *handle, cl_int error, cl_int *errcode_ret);

static inline void *returned(void *pointer, cl_int error, cl_int *errcode_ret)
{
	if (errcode_ret)
		*errcode_ret = error;
	return error ? NULL : pointer;
}

/* The last three arguments of every clGet...Info(). */
struct query {
	size_t size;
	void *value;
	size_t *size_ret;
};

cl_int answer(const struct query *query, const void *value, size_t size);
cl_int answer_string(const struct query *query, const char *text);
cl_int refuse_query(cl_uint name);

#define answer_as(query, type, ...) answer(query, &(type){ __VA_ARGS__ }, sizeof(type))

/* Destructor callbacks of a context or a memory object; the last added runs first. */
void destructors_add(struct list *destructors, void (*function)(void *handle, void *data),
		     void *data);
/* If @context is given, its own destructors wait until these have run. */
void destructors_run(struct list *destructors, void *handle, cl_context context);

#endif
