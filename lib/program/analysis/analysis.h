/* SPDX-License-Identifier: MIT */
/* Asks snuclc which bytes of its arguments a kernel may read and write. */
#ifndef SNUCL_PROGRAM_ANALYSIS_H
#define SNUCL_PROGRAM_ANALYSIS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/byte_set.h"
#include "program/bundle/bundle.h"
#include "program/compiler.h"

struct analysis;
struct kernel_analysis;

/* What decides how the device's own compiler will read the source. */
struct analysis_target {
	/* CL_DEVICE_VERSION, CL_DEVICE_OPENCL_C_VERSION and CL_DEVICE_EXTENSIONS. */
	const char *version;
	const char *c_version;
	const char *extensions;
	/* The names in CL_DEVICE_OPENCL_C_FEATURES, separated by spaces. */
	const char *features;
	unsigned int address_bits;
	bool little_endian;
	bool images;
};

/* The sources that are linked into one program. Starts zeroed. */
struct analysis_input {
	struct bytes units;
	/* Why it cannot be analysed, or NULL. */
	char *obstacle;
};

/*
 * @report is the driver's answer to the bundle's survey (program/survey.h). Only
 * where no driver will compile the source may it be empty: clang then decides.
 */
void analysis_input_add(struct analysis_input *input, const struct bundle *bundle,
			const struct analysis_target *target, const char *report);
void analysis_input_refuse(struct analysis_input *input, const char *obstacle);
void analysis_input_join(struct analysis_input *input, const struct analysis_input *other);
void analysis_input_free(struct analysis_input *input);

/*
 * Starts snuclc, unless the result is in the cache, and returns without waiting;
 * @input need not outlive the call, and must have no obstacle. analysis_finish()
 * waits and frees the run. If snuclc is missing or fails it gives NULL, which means
 * "nothing is known", and the cause in @input. Both are thread-safe.
 */
struct compiler_run *analysis_start(const struct analysis_input *input);
struct analysis *analysis_finish(struct compiler_run *run, struct analysis_input *input);
void analysis_free(struct analysis *analysis);

/* The versioned form that program binaries store; it lives as long as @analysis. */
const void *analysis_bytes(const struct analysis *analysis, size_t *size);
/* NULL for bytes that are damaged or of an unknown version. */
struct analysis *analysis_load(const void *bytes, size_t size);

/* A line for each argument on which the analysis gave up, or this and why it did on all. */
#define ANALYSIS_REFUSAL "nothing is known: "
const char *analysis_notes(const struct analysis *analysis);

/* NULL if @analysis is NULL, or has no kernel of this name and number of arguments. */
const struct kernel_analysis *analysis_kernel(const struct analysis *analysis, const char *name,
					      unsigned int argument_count);

/*
 * False only if it is proven that the kernel reaches global memory through its
 * pointer arguments and inner pointers alone, and so stays within their allocations.
 * @kernel may be NULL.
 */
bool analysis_follows_pointers(const struct kernel_analysis *kernel);

/* A pointer within the value of an argument, as in a structure. */
struct inner_pointer {
	uint32_t argument, byte;
};

#define MAX_INNER_POINTERS 62

/*
 * Lists those that the kernel uses; none for NULL. In footprints, touches and conduct they are
 * further arguments, after the kernel's own. If one is not NULL and points into no known
 * allocation, nothing that the analysis says holds for that launch.
 */
size_t analysis_inner_pointers(const struct kernel_analysis *kernel,
			       const struct inner_pointer **pointers);

struct launch_argument {
	/* The bytes of an argument passed by value; NULL for any other kind. */
	const void *value;
	size_t size;
	/* How far into its buffer a pointer points. Footprints count from the buffer's start. */
	uint64_t offset;
	/* If set: all @size bytes of that buffer, which stay so throughout the launch. */
	const void *contents;
};

struct launch_geometry {
	unsigned int dimensions;
	/* Unused dimensions have offset 0 and size 1. */
	uint64_t offset[3];
	uint64_t global[3];
	/* All 0 when the driver chooses. */
	uint64_t local[3];
	/* The work-groups that count; all of them when group_count[0] is 0. */
	uint64_t first_group[3];
	uint64_t group_count[3];
};

struct footprint {
	/* The bytes that may be read, and those that may be written. */
	struct byte_set read, write;
	/* Bytes that are certainly written. */
	struct byte_set overwritten;
};

/*
 * The footprint of pointer argument @index, within a buffer of @buffer_size
 * bytes. What is not proven is the whole buffer, as is everything when @kernel
 * is NULL. It runs at every launch: no allocation, no system call.
 */
void analysis_footprint(const struct kernel_analysis *kernel, unsigned int index,
			const struct launch_geometry *geometry,
			const struct launch_argument *arguments, uint64_t buffer_size,
			struct footprint *footprint);

#endif
