// SPDX-License-Identifier: MIT
/*
 * Has clSVMAlloc return an address of our choosing. Unless the driver has enough addresses to spare,
 * it reserves the size and almost one block more, and keeps the whole blocks of that for the device.
 * Then it maps as much pinned memory there, for which it makes a second reservation. The worker
 * defines mmap, and so decides where the first one lies.
 */

/* Or else mmap would be another name for mmap64. */
#undef _FILE_OFFSET_BITS

#include <stdatomic.h>

#include "protocol/addresses.h"
#include "worker/svm/svm.h"

static _Thread_local struct {
	/* NULL once the driver has chosen. */
	char *address;
	size_t size;
	/* Whether it asked for new addresses, and whether ours were free. */
	bool asked, granted;
} wish;

static atomic_uint reservations;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) void *mmap(void *address, size_t size, int protection,
						  int flags, int fd, off_t offset)
{
	bool reserves = !address && protection == PROT_NONE && size >= SHARED_BLOCK;
	void *wanted = wish.address, *mapped = MAP_FAILED;

	if (reserves)
		reservations++;
	if (wanted && reserves && size - wish.size <= SHARED_BLOCK) {
		wish.address = NULL;
		mapped = mmap64(wanted, size, protection, flags | MAP_FIXED_NOREPLACE, fd, offset);
		wish.asked = true;
		wish.granted = mapped == wanted;
	} else if (wanted && flags & MAP_FIXED && size == wish.size) {
		wish.address = NULL;
	}
	return mapped != MAP_FAILED ? mapped : mmap64(address, size, protection, flags, fd, offset);
}

unsigned int steering_reservations(void)
{
	return reservations;
}

int steered_alloc(cl_context context, char *address, size_t size)
{
	void *given;

	wish = (typeof(wish)){ .address = address, .size = size };
	given = cl->clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
	wish.address = NULL;
	if (given == address)
		return 0;
	if (given)
		cl->clSVMFree(context, given);
	if (wish.granted)
		munmap(address, size);
	if (!given)
		return ENOMEM;
	return wish.asked ? EEXIST : EAGAIN;
}

void steered_free(cl_context context, char *address, size_t size)
{
	cl->clSVMFree(context, address);
	/* The driver gives up the reservation, then maps the range once more and forgets it. */
	munmap(address, size);
}

bool steering_suits(cl_device_id device)
{
	cl_device_svm_capabilities capabilities = 0;

	cl->clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof(capabilities), &capabilities,
			    NULL);
	return driver_is_nvidias(device) && capabilities & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
}

/* A buffer that was a copy of those bytes would hide what kernels write through pointers. */
static bool buffer_lies_at(cl_context context, char *address)
{
	cl_mem buffer = cl->clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 1, address, NULL);
	cl_bool is_there = CL_FALSE;

	if (!buffer)
		return false;
	cl->clGetMemObjectInfo(buffer, CL_MEM_USES_SVM_POINTER, sizeof(is_there), &is_there, NULL);
	cl->clReleaseMemObject(buffer);
	return is_there;
}

bool steering_works(cl_context context)
{
	/* An odd block, which a driver with larger ones would miss. */
	char *address = (char *)(uintptr_t)(SHARED_START + SHARED_BLOCK);
	bool works = true;

	/* The second round shows that a free gives the address back. */
	for (int round = 0; round < 2 && works; round++) {
		if (steered_alloc(context, address, SHARED_BLOCK))
			return false;
		works = buffer_lies_at(context, address + SHARED_UNIT);
		steered_free(context, address, SHARED_BLOCK);
	}
	return works;
}
