/* SPDX-License-Identifier: MIT */
/*
 * Collective operations on buffers. Link with -lsnucl after -lOpenCL, or look
 * them up with clGetExtensionFunctionAddressForPlatform().
 *
 * Queue i and event i belong to destination i. @size is the bytes for one pair
 * of source and destination. A NULL list of offsets means zeros.
 */
#ifndef CL_EXT_COLLECTIVE_H
#define CL_EXT_COLLECTIVE_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

#define cl_snucl_collective 1

/* cl_channel_type; sums also take CL_SIGNED_INT32, CL_UNSIGNED_INT32 and CL_FLOAT. */
#define CL_DOUBLE 0x10DF

/* cl_command_type */
#define CL_COMMAND_ALLTOALL_BUFFER 0x1300
#define CL_COMMAND_BROADCAST_BUFFER 0x1301
#define CL_COMMAND_SCATTER_BUFFER 0x1302
#define CL_COMMAND_GATHER_BUFFER 0x1303
#define CL_COMMAND_ALLGATHER_BUFFER 0x1304
#define CL_COMMAND_REDUCE_BUFFER 0x1305
#define CL_COMMAND_ALLREDUCE_BUFFER 0x1306
#define CL_COMMAND_REDUCESCATTER_BUFFER 0x1307
#define CL_COMMAND_SCAN_BUFFER 0x1308

/* The five shapes of argument list. A pointer to one suits a function that was looked up. */

typedef cl_int CL_API_CALL cl_one_to_all_snucl(const cl_command_queue *queues, cl_mem source,
					       cl_uint count, const cl_mem *targets,
					       size_t source_offset, const size_t *target_offsets,
					       size_t size, cl_uint wait_count,
					       const cl_event *wait_list, cl_event *events);

typedef cl_int CL_API_CALL cl_all_to_one_snucl(cl_command_queue queue, cl_uint count,
					       const cl_mem *sources, cl_mem target,
					       const size_t *source_offsets, size_t target_offset,
					       size_t size, cl_uint wait_count,
					       const cl_event *wait_list, cl_event *event);

typedef cl_int CL_API_CALL cl_all_to_all_snucl(const cl_command_queue *queues, cl_uint count,
					       const cl_mem *sources, const cl_mem *targets,
					       const size_t *source_offsets,
					       const size_t *target_offsets, size_t size,
					       cl_uint wait_count, const cl_event *wait_list,
					       cl_event *events);

typedef cl_int CL_API_CALL cl_sum_to_one_snucl(cl_command_queue queue, cl_uint count,
					       const cl_mem *sources, cl_mem target,
					       const size_t *source_offsets, size_t target_offset,
					       size_t size, cl_channel_type type,
					       cl_uint wait_count, const cl_event *wait_list,
					       cl_event *event);

typedef cl_int CL_API_CALL cl_sum_to_all_snucl(const cl_command_queue *queues, cl_uint count,
					       const cl_mem *sources, const cl_mem *targets,
					       const size_t *source_offsets,
					       const size_t *target_offsets, size_t size,
					       cl_channel_type type, cl_uint wait_count,
					       const cl_event *wait_list, cl_event *events);

/* Every target gets the source. */
extern cl_one_to_all_snucl clEnqueueBroadcastBuffer;
/* Target i gets piece i of the source. */
extern cl_one_to_all_snucl clEnqueueScatterBuffer;
/* Piece i of the target gets source i. */
extern cl_all_to_one_snucl clEnqueueGatherBuffer;
/* Piece i of every target gets source i. */
extern cl_all_to_all_snucl clEnqueueAllGatherBuffer;
/* Piece i of target j gets piece j of source i. */
extern cl_all_to_all_snucl clEnqueueAlltoAllBuffer;
/* The target gets the sum of the sources, element by element. */
extern cl_sum_to_one_snucl clEnqueueReduceBuffer;
/* Every target gets that sum. */
extern cl_sum_to_all_snucl clEnqueueAllReduceBuffer;
/* Target i gets the sum of piece i of the sources. */
extern cl_sum_to_all_snucl clEnqueueReduceScatterBuffer;
/* Target i gets the sum of sources 0 to i. */
extern cl_sum_to_all_snucl clEnqueueScanBuffer;

#ifdef __cplusplus
}
#endif

#endif
