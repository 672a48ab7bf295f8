// SPDX-License-Identifier: MIT
#include "opencl/api.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/reserve.h"
#include "base/table.h"
#include "protocol/addresses.h"
#include "runtime/graph/loan.h"
#include "runtime/shared/refresh.h"

static __thread const char *current_call;
static __thread struct list deferred;
/* The program is giving up a reference of its own. */
static __thread bool releasing;
static __thread vector(struct allocation *) pinned;
static struct table published;

void api_reach(const void *const *pointers, size_t count)
{
	for (size_t i = 0; pointers && i < count; i++) {
		struct allocation *allocation = is_fine_grained_address(pointers[i]) ?
							allocation_around(pointers[i]) :
							NULL;

		if (allocation)
			allocation_pin(*vector_push(&pinned, allocation));
	}
}

static void unpin_all(void)
{
	while (pinned.count)
		allocation_unpin(vector_pop(&pinned));
	vector_free(&pinned);
}

cl_int api_synchronise(cl_int error)
{
	refresh_all();
	return error ?: loans_collect();
}

const char *api_enter(const char *name, const void *const *pointers, size_t count)
{
	guest_enter();
	runtime_lock();
	list_init(&deferred);
	current_call = name;
	if (pages_may_be_withheld)
		api_reach(pointers, count);
	return name;
}

void api_leave(const char **name)
{
	struct list callbacks = LIST_INIT(callbacks);

	/* Where frames are unwound, a cancelled wait comes here. */
	if (!lock_is_held())
		return;
	if (pinned.count)
		unpin_all();
	/* They may call us again. */
	while (!list_empty(&deferred))
		list_append(&callbacks, list_shift(&deferred));
	current_call = NULL;
	runtime_unlock();
	guest_leave();
	while (!list_empty(&callbacks)) {
		struct errand *callback = list_pop(&callbacks, struct errand, node);

		assert_unlocked();
		callback->run(callback);
	}
}

void api_defer(struct errand *callback)
{
	list_append(&deferred, &callback->node);
}

void log_refusal(cl_int error, const char *format, ...)
{
	va_list arguments;
	char cause[768];

	if (!log_enabled())
		return;
	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	log_line("%s: error %d: %s", current_call ? current_call : "OpenCL", error, cause);
}

void *handle_create(size_t size, enum handle_kind kind, void (*destroy)(struct object *object))
{
	struct handle *handle = must_zalloc(size);

	handle->dispatch = &dispatch;
	handle->kind = kind;
	handle->references = 1;
	object_init(&handle->object, destroy);
	return handle;
}

void handle_free(void *pointer)
{
	struct handle *handle = pointer;

	if (handle->kind == MEM || handle->kind == SAMPLER)
		table_remove(&published, handle->object.id);
	explicit_bzero(&handle->kind, sizeof(handle->kind));
	free(handle);
}

static const char *kind_name(enum handle_kind kind)
{
	switch (kind) {
	case PLATFORM:
		return "platform";
	case DEVICE:
		return "device";
	case CONTEXT:
		return "context";
	case QUEUE:
		return "command queue";
	case MEM:
		return "memory object";
	case SAMPLER:
		return "sampler";
	case PROGRAM:
		return "program";
	case KERNEL:
		return "kernel";
	default:
		return "event";
	}
}

void log_bad_handle(enum handle_kind kind)
{
	log_refusal(kind, "not a live %s of this platform", kind_name(kind));
}

cl_int handle_retain(void *handle, enum handle_kind kind)
{
	cl_int error = handle_check(handle, kind);

	if (!error)
		((struct handle *)hold(handle))->references++;
	return error;
}

static void release(void *handle)
{
	releasing = true;
	drop(handle);
	releasing = false;
}

cl_int handle_release(void *pointer, enum handle_kind kind)
{
	struct handle *handle = pointer;

	if (!handle_is(handle, kind))
		return refuse_handle(kind);
	if (!handle->references)
		return refuse(kind, "the %s was released more often than retained",
			      kind_name(kind));
	handle->references--;
	release(handle);
	return CL_SUCCESS;
}

cl_int check_host_memory(size_t size)
{
	return reserve_has_room(size) ?
		       CL_SUCCESS :
		       refuse(CL_OUT_OF_HOST_MEMORY, "the process is out of memory");
}

void *created(void *handle, cl_int error, cl_int *errcode_ret)
{
	if (!error) {
		error = check_host_memory(0);
		if (error)
			drop(handle);
	}
	return returned(handle, error, errcode_ret);
}

void handle_publish(void *handle)
{
	table_add(&published, ((struct handle *)handle)->object.id, handle);
}

void *handle_find(uint64_t id)
{
	return table_get(&published, id);
}

cl_int answer(const struct query *query, const void *value, size_t size)
{
	if (query->value && query->size < size)
		return refuse(CL_INVALID_VALUE, "the answer needs %zu bytes, and has room for %zu",
			      size, query->size);
	if (query->value && size)
		memcpy(query->value, value, size);
	if (query->size_ret)
		*query->size_ret = size;
	return CL_SUCCESS;
}

cl_int answer_string(const struct query *query, const char *text)
{
	return answer(query, text ? text : "", text ? strlen(text) + 1 : 1);
}

cl_int refuse_query(cl_uint name)
{
	return refuse(CL_INVALID_VALUE, "there is no query %#x", name);
}

struct destructor {
	struct errand callback;
	void (*function)(void *handle, void *data);
	void *handle, *data;
	unsigned int generation;
	/* Held, if there is one. */
	cl_context context;
};

static void run_destructor(struct errand *callback)
{
	struct destructor *destructor = container_of(callback, struct destructor, callback);

	destructor->function(destructor->handle, destructor->data);
	if (destructor->context)
		callback_drop(destructor->context);
	free(destructor);
}

void destructors_add(struct list *destructors, void (*function)(void *handle, void *data),
		     void *data)
{
	struct destructor *destructor = must_zalloc(sizeof(*destructor));

	destructor->callback.run = run_destructor;
	destructor->function = function;
	destructor->data = data;
	destructor->generation = process_generation();
	list_append(destructors->next, &destructor->callback.node);
}

/* A call that merely happens to receive may be holding a lock that the destructor needs. */
void destructors_run(struct list *destructors, void *handle, cl_context context)
{
	while (!list_empty(destructors)) {
		struct destructor *destructor =
			list_pop(destructors, struct destructor, callback.node);

		if (destructor->generation != process_generation()) {
			free(destructor);
			continue;
		}
		destructor->handle = handle;
		destructor->context = context ? hold(context) : NULL;
		if (releasing)
			api_defer(&destructor->callback);
		else
			errand_post(ERRAND_CALLBACK, &destructor->callback);
	}
}

void callback_drop(void *handle)
{
	API_CALL();

	release(handle);
}
