// SPDX-License-Identifier: MIT
#include "base/reserve.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "base/base.h"

#define RESERVE_SIZE (16 * MiB)

/* It is never touched, so it takes address space and commitment, but no pages. */
static void *_Atomic reserve;
static _Atomic size_t owed;

static void *set_aside(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static bool could_allocate(size_t size)
{
	void *memory = set_aside(size);

	return memory && !munmap(memory, size);
}

bool reserve_keep(void)
{
	void *none = NULL, *memory;

	if (owed && !could_allocate(owed))
		return false;
	if (owed)
		owed = 0;
	if (reserve)
		return true;
	memory = set_aside(RESERVE_SIZE);
	if (memory && !atomic_compare_exchange_strong(&reserve, &none, memory))
		munmap(memory, RESERVE_SIZE);
	return memory;
}

bool reserve_has_room(size_t size)
{
	return reserve_keep() && (size <= RESERVE_SIZE / 16 || could_allocate(size));
}

void reserve_owe(size_t size)
{
	owed = size;
}

bool reserve_spend(void)
{
	void *memory = atomic_exchange(&reserve, NULL);

	return memory && !munmap(memory, RESERVE_SIZE);
}
