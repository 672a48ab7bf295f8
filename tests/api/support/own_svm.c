// SPDX-License-Identifier: MIT
/*
 * Gives a discrete driver the SVM of NVIDIA's, as version 580 behaves. STAND_IN_SVM changes that:
 *
 *   deaf   a program's own mmap hears nothing of it
 *   stuck  a free keeps the addresses
 *   small  it has no memory for more than four blocks at once, and keeps their mapping
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/base.h"
#include "stand_in.h"

#define BLOCK (32 * MiB)
#define MAX_OBJECTS 256
#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS)

static cl_icd_dispatch real;

/* Blocks that the driver has to spare, which it uses before it reserves others. */
static size_t hole;

/* Allocations, and buffers of a block or more that a migration has given addresses. */
static struct tenant {
	void *key;
	size_t size;
	bool is_allocation, is_in_hole;
} tenants[MAX_OBJECTS];

/* Kernels that were given pointers. Only the worker's main thread has those. */
static struct user {
	cl_kernel kernel;
	/* A bit for each argument. */
	uint64_t was_pointer, is_refused;
	void *listed;
} users[MAX_OBJECTS];

static bool is_mode(const char *mode)
{
	return !strcmp(getenv("STAND_IN_SVM") ?: "", mode);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
			      size_t *size_ret)
{
	cl_int error = real.clGetDeviceInfo(device, name, size, value, size_ret);

	if (!error && value && name == CL_DEVICE_VENDOR_ID)
		*(cl_uint *)value = 0x10de;
	if (!error && value && name == CL_DEVICE_SVM_CAPABILITIES)
		*(cl_device_svm_capabilities *)value = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
	return error;
}

static char *map(void *address, size_t size, int protection, int flags, bool is_heard)
{
	if (is_heard && !is_mode("deaf"))
		return mmap(address, size, protection, flags, -1, 0);
	return (char *)syscall(SYS_mmap, address, size, protection, flags, -1, 0);
}

static char *reserve(size_t size, bool is_heard)
{
	size_t kept = ALIGN_UP(size, BLOCK), length = kept + BLOCK - 4 * KiB;
	char *mapped = map(NULL, length, PROT_NONE, PRIVATE, is_heard);
	size_t before = -(uintptr_t)mapped % BLOCK;

	munmap(mapped, before);
	munmap(mapped + before + kept, length - before - kept);
	return mapped + before;
}

static struct tenant *find_tenant(const void *key)
{
	for (size_t i = 0; i < MAX_OBJECTS; i++)
		if (tenants[i].key == key)
			return &tenants[i];
	return NULL;
}

static struct tenant *add_tenant(void *key, size_t size)
{
	struct tenant *tenant = find_tenant(NULL);

	*tenant = (struct tenant){ key, size, .is_in_hole = size < BLOCK || size <= hole };
	if (size >= BLOCK && tenant->is_in_hole)
		hole -= size;
	return tenant;
}

/* As if a small buffer had settled behind each large one that leaves room for that. */
static void remove_tenant(struct tenant *tenant)
{
	if (tenant->size >= BLOCK && (tenant->is_in_hole || tenant->size % BLOCK))
		hole += tenant->size;
	*tenant = (struct tenant){};
}

static bool is_allocated(const void *pointer)
{
	for (const struct tenant *each = tenants; each < tenants + MAX_OBJECTS; each++)
		if (each->is_allocation && (uintptr_t)pointer - (uintptr_t)each->key < each->size)
			return true;
	return false;
}

static void *allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
	struct tenant *tenant = add_tenant(NULL, size);

	tenant->key = reserve(size, !tenant->is_in_hole);
	if (is_mode("small") && size > 4 * BLOCK) {
		*tenant = (struct tenant){};
		return NULL;
	}
	tenant->is_allocation = true;
	map(tenant->key, size, PROT_READ | PROT_WRITE, PRIVATE | MAP_FIXED, true);
	memset(tenant->key, 0xa5, min_u64(size, MiB));
	/* For the pinned copy. */
	munmap(reserve(size, true), ALIGN_UP(size, BLOCK));
	return tenant->key;
}

static void release(cl_context context, void *pointer)
{
	struct tenant *tenant = find_tenant(pointer);

	for (size_t i = 0; i < MAX_OBJECTS; i++)
		if (users[i].listed == pointer)
			abort();
	map(pointer, tenant->size, PROT_NONE, PRIVATE | MAP_FIXED, true);
	tenant->is_in_hole |= is_mode("stuck");
	remove_tenant(tenant);
}

static cl_int migrate(cl_command_queue queue, cl_uint buffer_count, const cl_mem *buffers,
		      cl_mem_migration_flags flags, WAITS)
{
	size_t size = 0;

	real.clGetMemObjectInfo(buffers[0], CL_MEM_SIZE, sizeof(size), &size, NULL);
	if (size >= BLOCK && !find_tenant(buffers[0]) && !add_tenant(buffers[0], size)->is_in_hole)
		munmap(reserve(size, true), ALIGN_UP(size, BLOCK));
	return real.clEnqueueMigrateMemObjects(queue, buffer_count, buffers, flags, count, waits,
					       event);
}

static cl_int release_memory(cl_mem memory)
{
	if (find_tenant(memory))
		remove_tenant(find_tenant(memory));
	return real.clReleaseMemObject(memory);
}

static bool lies_over_allocation(cl_mem buffer)
{
	void *host = NULL;

	real.clGetMemObjectInfo(buffer, CL_MEM_HOST_PTR, sizeof(host), &host, NULL);
	return is_allocated(host);
}

static cl_int get_memory_info(cl_mem memory, cl_mem_info name, size_t size, void *value,
			      size_t *size_ret)
{
	cl_int error = real.clGetMemObjectInfo(memory, name, size, value, size_ret);

	if (!error && value && name == CL_MEM_USES_SVM_POINTER)
		*(cl_bool *)value = lies_over_allocation(memory);
	return error;
}

/* The real driver makes such an image, and refuses every use of it. */
static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
			   const cl_image_desc *desc, void *host, cl_int *error)
{
	if (desc->buffer && lies_over_allocation(desc->buffer))
		abort();
	return real.clCreateImage(context, flags, format, desc, host, error);
}

static struct user *find_user(cl_kernel kernel)
{
	for (size_t i = 0; i < MAX_OBJECTS; i++)
		if (users[i].kernel == kernel)
			return &users[i];
	return NULL;
}

static struct user *add_user(cl_kernel kernel)
{
	struct user *user = find_user(kernel) ?: find_user(NULL);

	user->kernel = kernel;
	return user;
}

static cl_int set_pointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
	struct user *user = add_user(kernel);
	uint64_t bit = 1ULL << index;

	user->was_pointer |= bit;
	user->is_refused = is_allocated(pointer) ? user->is_refused & ~bit : user->is_refused | bit;
	return real.clSetKernelArgSVMPointer(kernel, index, pointer);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
	struct user *user = find_user(kernel);

	if (user)
		user->is_refused |= user->was_pointer & 1ULL << index;
	return real.clSetKernelArg(kernel, index, size, value);
}

static cl_int set_list(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value)
{
	void *const *pointers = value;

	if (!size)
		return CL_INVALID_VALUE;
	for (size_t i = 0; i < size / sizeof(*pointers); i++)
		if (!is_allocated(pointers[i]))
			abort();
	add_user(kernel)->listed = pointers[0];
	return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
		     const size_t *offset, const size_t *global, const size_t *local, WAITS)
{
	const struct user *user = find_user(kernel);

	if (user && user->is_refused)
		return CL_INVALID_KERNEL_ARGS;
	return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count,
					   waits, event);
}

static cl_int release_kernel(cl_kernel kernel)
{
	if (find_user(kernel))
		*find_user(kernel) = (struct user){};
	return real.clReleaseKernel(kernel);
}

void make_own_svm(cl_icd_dispatch *table)
{
	real = *table;
	table->clGetDeviceInfo = get_device_info;
	table->clSVMAlloc = allocate;
	table->clSVMFree = release;
	table->clEnqueueMigrateMemObjects = migrate;
	table->clReleaseMemObject = release_memory;
	table->clGetMemObjectInfo = get_memory_info;
	table->clCreateImage = create_image;
	table->clSetKernelArgSVMPointer = set_pointer;
	table->clSetKernelArg = set_argument;
	table->clSetKernelExecInfo = set_list;
	table->clEnqueueNDRangeKernel = launch;
	table->clReleaseKernel = release_kernel;
}
